"""Readings of credal partitions, against their definitions."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import rand_score

from evidframe import Frame, OpenMass, RealMass
from evidframe.errors import DataError, KindError
from evidframe.sklearn import (
    credal_rand_index,
    fuzzy_partition,
    hard_partition,
    partition_nonspecificity,
    rough_partition,
)

FRAME = Frame.of(["a", "b", "c"])
ROWS = [
    {"a": 0.5, ("a", "b"): 0.3, (): 0.2},
    {"b": 0.1 + 0.3, "c": 0.4, FRAME.theta: 0.2},
    {(): 1.0},
    {"c": 0.3, ("a", "b"): 0.7},
]
MASSES = OpenMass.stack([OpenMass(FRAME, row) for row in ROWS])


def test_the_hard_and_fuzzy_readings():
    assert hard_partition(MASSES).tolist() == [0, 1, -1, 0]
    by_plausibility = np.array([[8, 3, 0], [2, 6, 6], [1, 1, 1], [7, 7, 3]])
    pignistic = np.array([[13, 3, 0], [1, 7, 7], [1, 1, 1], [7, 7, 6]])
    for by, shares in [("plausibility", by_plausibility), ("pignistic", pignistic)]:
        np.testing.assert_allclose(fuzzy_partition(MASSES, by), shares / shares.sum(1)[:, None])


def test_the_rough_reading_joins_sets_that_tie():
    rough = rough_partition(MASSES)
    assert rough.upper.tolist() == [[1, 0, 0], [0, 1, 1], [0, 0, 0], [1, 1, 0]]
    assert np.argwhere(rough.lower).tolist() == [[0, 0]]
    assert rough.ambiguous.tolist() == [0, 1, 0, 1]
    assert rough.outliers.tolist() == [0, 0, 1, 0]
    cautious = rough_partition(MASSES, "interval_dominance")
    assert cautious.upper.tolist() == [[1, 0, 0], [0, 1, 1], [1, 1, 1], [1, 1, 1]]


def test_nonspecificity():
    expected = (0.2 + 0.2 + 1 + (0.3 + 0.7) * np.log(2) / np.log(3)) / 4
    assert partition_nonspecificity(MASSES) == pytest.approx(expected)


def test_the_rand_index_of_the_reference_case():
    path = Path(__file__).parents[1] / "cases" / "clustering" / "credal_rand.json"
    case, partitions = json.loads(path.read_text(encoding="utf-8")), []
    for listed in case["partitions"]:
        sets, masses = listed["focal_sets"], np.transpose(listed["masses"])
        by_set = dict(zip(map(tuple, sets), masses, strict=True))
        partitions.append(OpenMass(Frame.of(sets[-1]), by_set))
    expected = pytest.approx(case["expected"]["consistency"], abs=case["tolerance"])
    assert credal_rand_index(*partitions) == expected
    assert credal_rand_index(*partitions[::-1]) == expected


def pairwise(one, two):
    """The masses of "one is an outlier", "same cluster" and "different clusters"."""
    products = [(a, b, x * y) for a, x in one.to_dict().items() for b, y in two.to_dict().items()]
    return (
        sum(p for a, b, p in products if not (a and b)),
        sum(p for a, b, p in products if a == b and len(a) == 1),
        sum(p for a, b, p in products if a and b and not a & b),
    )


@pytest.mark.parametrize(
    "other",
    [
        MASSES[[2, 0, 3, 1]],
        OpenMass(FRAME, {(): np.ones(4)}),
        RealMass.vacuous(FRAME, (4,)),
        RealMass(Frame.of(range(70)), {69: [0.2, 0.9, 0, 1], (0, 1): [0.8, 0.1, 1, 0]}),
    ],
)
def test_the_rand_index_is_one_minus_the_mean_conflict(other):
    conflicts = []
    for i, j in itertools.combinations(range(4), 2):
        (e1, s1, d1), (e2, s2, d2) = (pairwise(m[i], m[j]) for m in (MASSES, other))
        conflicts.append(e1 + e2 - e1 * e2 + s1 * d2 + d1 * s2)
    assert credal_rand_index(MASSES, other) == pytest.approx(1 - np.mean(conflicts))


def test_on_labels_it_is_the_rand_index():
    one, two = np.random.default_rng(0).integers([[3], [100]], size=(2, 20_000))
    certain = RealMass(Frame.of(range(3)), {label: one == label for label in range(3)})
    assert credal_rand_index(one, two) == pytest.approx(rand_score(one, two), abs=1e-12)
    assert credal_rand_index(certain, two) == pytest.approx(rand_score(one, two), abs=1e-12)


def test_what_is_no_partition_is_refused():
    with pytest.raises(KindError, match="not ndarray"):
        hard_partition(np.ones((2, 2)))
    with pytest.raises(DataError, match=r"shape \(\)"):
        rough_partition(MASSES[0])
    with pytest.raises(DataError, match="4 and 3 rows"):
        credal_rand_index(MASSES, [0, 1, 1])
