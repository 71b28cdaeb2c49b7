import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidframe import DSmFrame, Frame, OpenMass, ProductFrame, RealMass, conflict, toolbox
from evidframe.errors import (
    FrameError,
    SettingError,
    TooLargeError,
    UndefinedError,
    UnknownLabelError,
)
from evidframe.methods import Dempster
from evidframe.primitives import KINDS
from evidframe.toolbox import from_dirichlet, from_labels, from_likelihoods, from_probabilities
from tests.exact import assert_masses, build, dempster, exact_masses, subsets

AB, ABC, WIDE = Frame.of(["a", "b"]), Frame.of(["a", "b", "c"]), Frame.of(range(100))
SHARES = st.sampled_from(sorted({Fraction(n, d) for d in range(1, 7) for n in range(d + 1)}))
ROWS = st.lists(st.tuples(SHARES, SHARES, SHARES), min_size=1, max_size=4)


def test_probabilities_with_a_reliability():
    expected = {"a": 0.56, "b": 0.24, "ab": 0.2}
    assert_masses(from_probabilities(AB, [0.7, 0.3], reliability=0.8), expected)
    assert_masses(from_probabilities(AB, {"b": 0.3, "a": 0.7}, reliability=[1, 0.8])[1], expected)
    rows = from_probabilities(AB, [[0.5, 0.5], [0.7, 0.3]], reliability=[0, 0.8])
    assert_masses(rows[0], {"ab": 1})
    assert_masses(rows[1], expected)


def test_labelled_columns_are_read_by_name():
    table = pd.DataFrame({"b": [0.3, 0.1], "a": [0.7, 0.9]})
    assert from_probabilities(AB, table).mass("a").tolist() == [0.7, 0.9]
    assert toolbox.bayesian(AB, table.iloc[0]).mass("a") == 0.7
    assert from_labels(AB, "a", precision=table.iloc[0]).mass("a") == 0.7
    counts = pd.DataFrame([[8, 1], [2, 9]], index=["b", "a"], columns=["b", "a"])
    assert from_labels(AB, "a", confusion=counts).mass("a") == 0.9


def test_dirichlet_evidence():
    m = from_dirichlet(ABC, [4, 1, 0])
    assert_masses(m, {"a": 1 / 2, "b": 1 / 8, "abc": 3 / 8})
    assert m.pignistic() == pytest.approx([5 / 8, 1 / 4, 1 / 8])
    assert_masses(from_dirichlet(AB, [0, 0]), {"ab": 1})
    assert from_dirichlet(AB, [1e308, 1e308]).mass("a") == 0.5
    assert from_dirichlet(AB, [1e300, 1e-300]).log_mass("b") == pytest.approx(-600 * math.log(10))


def test_hard_labels_of_three_classifiers():
    sources = [from_labels(ABC, x, precision=p) for x, p in [("a", 0.9), ("b", 0.8), (None, 0.7)]]
    assert_masses(Dempster().combine(sources), {"a": 9 / 14, "b": 2 / 7, "c": 1 / 14})


def test_a_confusion_matrix_is_read_by_column():
    counts = [[9, 4, 0], [1, 4, 0], [0, 2, 0]]
    expected = [{"a": 0.9, "bc": 0.1}, {"b": 0.4, "ac": 0.6}, {"abc": 1}]
    for row, masses in zip(from_labels(ABC, list("abc"), confusion=counts), expected, strict=True):
        assert_masses(row, masses)
    assert_masses(
        from_labels(ABC, "b", confusion=counts, remainder="theta"), {"b": 0.4, "abc": 0.6}
    )


@pytest.mark.parametrize(
    "labels",
    [
        [99, None],
        [99, float("nan")],
        np.array([99.0, np.nan]),
        np.ma.masked_equal([99, -1], -1),
        pd.Series([99, None], dtype="Int64"),
        pd.Series([99, pd.NA], dtype=object),
    ],
)
def test_a_missing_prediction_is_vacuous(labels):
    said, silent = from_labels(WIDE, labels, precision=0.75)
    assert said.to_dict() == {frozenset([99]): 0.75, frozenset(range(99)): 0.25}
    assert silent == RealMass.vacuous(WIDE)


def test_constructors_keep_shapes_and_copy_their_input():
    for make in [
        toolbox.bayesian,
        toolbox.from_possibility,
        toolbox.generalized_bayes,
        from_likelihoods,
        from_probabilities,
        from_dirichlet,
    ]:
        for size, shape in [(1, (2,)), (3, ()), (3, (0,)), (70, (2, 3))]:
            values = np.zeros((*shape, size))
            values[..., -1] = 1
            m = make(Frame.of(range(size)), values)
            before = np.copy(m.bel(size - 1))
            values[...] = 0
            assert m.shape == shape
            assert np.all(m.pl(size - 1) == pytest.approx(1))
            assert np.array_equal(m.bel(size - 1), before)
    assert from_labels(AB, np.full((2, 3), "a"), precision=0.9).shape == (2, 3)
    assert from_labels(Frame.of(["a"]), "a", precision=0.9).mass("a") == 1


@given(ROWS)
def test_a_possibility_distribution_is_the_contour_of_nested_sets(rows):
    found = toolbox.from_possibility(ABC, np.array(rows, float), kind=OpenMass)
    for m, row in zip(found, rows, strict=True):
        cuts = [
            frozenset(x for x, p in zip("abc", row, strict=True) if p * 60 > level)
            for level in range(60)
        ]
        assert_masses(m, {cut: Fraction(cuts.count(cut), 60) for cut in cuts})
    if all(map(any, rows)):
        values = np.array(rows, float)
        with np.errstate(divide="ignore"):
            logs = np.log(values) - 5000
        for m in (from_likelihoods(ABC, values * 1e-9), from_likelihoods(ABC, logs, log=True)):
            assert m.isclose(found.normalized())


@given(ROWS)
def test_the_generalized_bayesian_theorem_matches_its_formula(rows):
    found = toolbox.generalized_bayes(ABC, np.array(rows, float), kind=OpenMass)
    for m, row in zip(found, rows, strict=True):
        pairs = list(zip("abc", row, strict=True))
        exact = {s: math.prod(p if x in s else 1 - p for x, p in pairs) for s in subsets("abc")}
        assert_masses(m, exact)
        if any(row):
            closed = toolbox.generalized_bayes(ABC, np.array(row, float))
            assert_masses(closed, dempster([exact]))


@given(st.lists(exact_masses("xy"), min_size=3, max_size=3))
def test_the_theorem_follows_from_ballooning_and_conditioning(models):
    frame = ProductFrame({"cause": ABC, "sign": ["x", "y"]})
    models = [build(RealMass, frame.variable("sign"), m).discount(reliability=0.9) for m in models]
    links = [
        toolbox.decondition(toolbox.extend(m, frame), frame.where(cause=cause))
        for cause, m in zip(ABC, models, strict=True)
    ]
    seen = toolbox.condition(Dempster().combine(links), frame.where(sign="x"))
    direct = toolbox.generalized_bayes(ABC, [m.pl("x") for m in models])
    assert toolbox.marginalize(seen, "cause").isclose(direct)


def test_the_theorem_keeps_tiny_products_and_takes_wide_frames():
    m = toolbox.generalized_bayes(ABC, [1e-200] * 3)
    assert m.log_mass(ABC.theta) == pytest.approx(math.log(1 / 3) - 400 * math.log(10))
    assert_masses(toolbox.generalized_bayes(WIDE, {99: 0.25}), {range(99): 0.75, range(100): 0.25})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("size", "count"), [(1, 1), (3, 1), (3, 5), (3, 7), (62, 9), (63, 9)])
def test_random_masses_are_seeded_and_have_the_sets_asked_for(kind, size, count):
    def draw(seed):
        frame = Frame.of(range(size))
        return toolbox.random_mass(frame, seed=seed, focal_sets=count, shape=(4, 5), kind=kind)

    assert draw(0) == draw(0)
    assert size == 1 or draw(0) != draw(1)
    assert {len(row.to_dict()) for row in draw(0).rows()} == {count}


@pytest.mark.parametrize("count", [1, 3])
def test_random_sets_are_equally_likely(count):
    m = toolbox.random_mass(ABC, seed=0, focal_sets=count, shape=20_000, kind=OpenMass)
    assert m.to_dense().mean(axis=0) == pytest.approx([1 / 8] * 8, abs=0.01)


def test_a_grid_cell_with_decay():
    cells = Frame.of(["f", "o"])
    occupied, free = (
        toolbox.simple_support(cells, "o", 0.7),
        toolbox.simple_support(cells, "f", 0.6),
    )
    decayed = occupied.discount(reliability=0.95)
    assert_masses(decayed, {"o": 133 / 200, "fo": 67 / 200})
    assert conflict([decayed, free]) == pytest.approx(0.399)
    assert_masses(
        Dempster().combine([decayed, free]), {"f": 201 / 601, "o": 266 / 601, "fo": 134 / 601}
    )
    cell, grid = RealMass.vacuous(cells), RealMass.vacuous(cells, (2,))
    for step, reading in enumerate([occupied, free] * 50):
        present = [[True, True], [True, step == 0]]
        grid = Dempster().combine([grid.discount(reliability=0.95), reading], present=present)
        cell = Dempster().combine([cell.discount(reliability=0.95), reading])
        if step == 0:
            assert_masses(grid[0], {"o": 0.7, "fo": 0.3})
    assert_masses(grid[0], {"f": 0.3114856300, "o": 0.6174449984, "fo": 0.0710693717}, rel=1e-9)
    assert cell.isclose(grid[0])
    assert grid[1].mass("o") == pytest.approx(0.7 * 0.95**99)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (SettingError, r"0\.9 in row 1", lambda: from_probabilities(AB, [[0.5, 0.5], [0.5, 0.4]])),
        (SettingError, "nan", lambda: from_probabilities(AB, [np.nan, 1])),
        (SettingError, "last axis of 2", lambda: from_probabilities(AB, [0.2, 0.3, 0.5])),
        (SettingError, "real numbers", lambda: from_probabilities(AB, ["a", "b"])),
        (UnknownLabelError, "'z'", lambda: from_probabilities(AB, {"z": 1})),
        (SettingError, "not for the set", lambda: toolbox.bayesian(AB, {("a", "b"): 1})),
        (FrameError, "exclude one another", lambda: toolbox.bayesian(DSmFrame(AB), [1, 0])),
        (SettingError, "not negative", lambda: from_dirichlet(AB, [-1, 2])),
        (SettingError, "finite", lambda: from_dirichlet(AB, [np.inf, 2])),
        (UnknownLabelError, "'z'", lambda: from_labels(AB, ["a", "z"], precision=0.9)),
        (SettingError, "either", lambda: from_labels(AB, "a")),
        (SettingError, "between 0 and 1", lambda: from_labels(AB, "a", precision=90)),
        (SettingError, "no precision for 'b'", lambda: from_labels(AB, "a", precision={"a": 0.9})),
        (SettingError, "shape", lambda: from_labels(AB, "a", confusion=np.eye(3))),
        (SettingError, "between 0 and 1", lambda: toolbox.simple_support(AB, "a", 1.5)),
        (SettingError, "from_likelihoods", lambda: toolbox.from_possibility(AB, [0.5, 0.2])),
        (UndefinedError, "is zero", lambda: from_likelihoods(AB, [0, 0])),
        (SettingError, "NaN", lambda: from_likelihoods(AB, [0, np.nan], log=True)),
        (UndefinedError, "impossible", lambda: toolbox.generalized_bayes(AB, [0, 0])),
        (TooLargeError, r"2\^100", lambda: toolbox.generalized_bayes(WIDE, [0.5] * 100)),
        (SettingError, "has only 3 sets", lambda: toolbox.random_mass(AB, seed=0, focal_sets=4)),
    ],
)
def test_bad_input_is_refused(error, message, call):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(("size", "count"), [(1, 1), (2, 3), (3, 1), (3, 4), (5, 3), (70, 3)])
def test_non_dogmatic_masses_have_theta_among_their_focal_sets(size, count):
    frame = Frame.of(range(size))
    m = toolbox.random_mass(frame, seed=0, focal_sets=count, non_dogmatic=True, shape=200)
    assert m.mass(frame.theta).min() > 0
    assert {len(row.to_dict()) for row in m.rows()} == {count}


@pytest.mark.parametrize("count", [2, 4])
def test_the_other_sets_of_non_dogmatic_masses_are_equally_likely(count):
    m = toolbox.random_mass(ABC, seed=0, focal_sets=count, non_dogmatic=True, shape=20_000)
    expected = [0, *[(1 - 1 / count) / 6] * 6, 1 / count]
    assert m.to_dense().mean(axis=0) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("size", [1, 3, 70])
@pytest.mark.parametrize("second", [0.0, 0.25, 1e-300])
def test_a_list_an_array_and_a_batch_build_the_same_masses(size, second):
    frame, p = (
        Frame.of(range(size)),
        [1 - second, second, *[0.0] * size][:size] if size > 1 else [1.0],
    )
    top = [x / max(p) for x in p]
    for function, numbers, settings in [
        (toolbox.bayesian, p, {}),
        (from_probabilities, p, {"reliability": 1e-200}),
        (from_dirichlet, [1e308 * x for x in top], {}),
        (toolbox.from_possibility, top, {}),
        (toolbox.generalized_bayes, p, {}),
    ]:
        wanted = function(frame, [numbers] * 2, **settings)[1]
        for form in numbers, np.array(numbers), dict(enumerate(numbers)):
            found = function(frame, form, **settings)
            assert set(found.to_dict()) == set(wanted.to_dict())
            for focal in wanted.to_dict():
                assert found.log_mass(focal) == pytest.approx(wanted.log_mass(focal), abs=1e-12)
