"""Every kernel against exact fractions, and that the primitives pick the kernel that suits."""

import functools
import math
import operator
import random
import tracemalloc
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidframe._storage.kernels import dense, folding, pairing, ragged, summaries
from evidframe.errors import TooLargeError
from evidframe.primitives import (
    Assignment,
    WideArray,
    align,
    conjunction,
    conjunctive_contour,
    conjunctive_shares,
    disjunction,
    factorize,
    stack,
    weighted_sum,
)


def draw_sets(rng, width, count, style):
    full = (1 << width) - 1
    if style == "simple":
        return [*[1 << bit for bit in range(width)][: count - 1], full]
    if count >= full:
        return list(range(1, full + 1))
    return list({full, *(rng.randint(1, full) | rng.randint(0, full) for _ in range(count - 1))})


def draw_rows(rng, width, count, rows, style):
    """Masses that doubles hold exactly. `steep` ones span hundreds of orders of magnitude."""
    sets, drawn = draw_sets(rng, width, count, style), []
    for _ in range(rows):
        if style in ("own", "steep own"):
            sets = draw_sets(rng, width, count, style)
        shift = 700 if style.startswith("steep") else 0
        values = [Fraction(rng.randint(1, 63), 64 << rng.randint(0, shift)) for _ in sets]
        drawn.append(dict(zip(sets, values, strict=True)))
    return drawn


def as_table(singles):
    """A stack that is a table, as it would be anyway with more rows."""
    return stack(singles).take(np.arange(len(singles)))


def as_batch(width, rows):
    singles = [Assignment.of(width, {s: float(v) for s, v in row.items()}) for row in rows]
    return as_table(singles) if len(rows) > 1 else singles[0]


def paired(left, right, to=operator.and_):
    joint = defaultdict(int)
    for a, x in left.items():
        for b, y in right.items():
            joint[to(a, b)] += x * y
    return joint


def log(fraction):
    return math.log(fraction.numerator) - math.log(fraction.denominator)


def in_units(row, bits):
    """Whole multiples of `2**-bits`, which are as exact as fractions and far quicker."""
    return {mask: int(value * 2**bits) for mask, value in row.items()}


def assert_rows(assignment, expected, bits=0):
    """The same sets and the same logarithms, so that no mass is too small to be checked."""
    for row, exact in zip(assignment.rows(), expected, strict=True):
        found = dict(zip(row.sets.tolist(), row.amounts.log().tolist(), strict=True))
        wanted = {mask: log(value) - bits * math.log(2) for mask, value in exact.items() if value}
        assert found == pytest.approx(wanted, rel=1e-14, abs=1e-10)


def proportions(values):
    total = sum(values)
    return [value / total for value in values]


SIZES = [
    # width, focal sets, sources, rows
    (1, 1, 3, 2),
    (3, 3, 2, 1),
    (3, 3, 5, 9),
    (3, 7, 6, 9),
    (2, 3, 40, 1),
    (4, 4, 21, 3),
    (5, 31, 4, 3),
    (7, 127, 2, 1),
    (7, 127, 2, 2),
    (9, 3, 6, 70),
    (12, 13, 3, 2),
    (26, 3, 5, 40),
    (26, 4, 5, 3),
    (40, 12, 3, 3),
    (30, 40, 2, 1),
    (61, 3, 3, 40),
    (62, 30, 2, 1),
    (63, 3, 3, 40),
    (200, 18, 2, 1),
]
STYLES = ["shared", "own", "simple", "steep", "steep own"]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("width", "count", "sources", "rows"), SIZES)
def test_conjunction_and_its_summaries(width, count, sources, rows, style):
    rng = random.Random(f"{width} {count} {sources} {style}")
    exact = [draw_rows(rng, width, count, rows, style) for _ in range(sources)]
    batches = [as_batch(width, source) for source in exact]
    bits = 706 if style.startswith("steep") else 6
    cases = ([in_units(row, bits) for row in case] for case in zip(*exact, strict=True))
    joints = [functools.reduce(paired, case) for case in cases]
    assert_rows(conjunction(batches), joints, bits * sources)

    common = math.lcm(*range(1, width + 1))
    for summary, divisor in [(conjunctive_contour, bool), (conjunctive_shares, int.bit_count)]:
        found = summary(batches).rescaled().shares().reshape(width, rows)
        for row, joint in list(enumerate(joints))[:4]:
            each = {mask: value * common // divisor(mask) for mask, value in joint.items() if mask}
            totals = [sum(each[mask] for mask in each if mask >> bit & 1) for bit in range(width)]
            assert found[:, row] == pytest.approx(proportions(totals), rel=1e-10, abs=1e-280)


@pytest.mark.parametrize("style", ["shared", "own", "steep own"])
@pytest.mark.parametrize("width", [3, 9, 62, 70])
def test_other_operations(width, style):
    rng, rows = random.Random(f"{width} {style}"), 40
    exact = [draw_rows(rng, width, 3, rows, style) for _ in range(2)]
    left, right = batches = [as_batch(width, source) for source in exact]
    cases = list(zip(*exact, strict=True))
    assert_rows(disjunction(batches), [paired(*case, operator.or_) for case in cases])
    assert_rows(left.pair(right, operator.xor), [paired(*case, operator.xor) for case in cases])

    mixed = [{s: a.get(s, 0) / 4 + b.get(s, 0) * Fraction(2) for s in a | b} for a, b in cases]
    mixed = [{s: Fraction(value) for s, value in row.items()} for row in mixed]
    assert_rows(weighted_sum(batches, np.array([0.25, 2.0])), mixed)
    assert_rows(left * 0.25 + right * 2.0, mixed)

    aligned = align(batches)
    for at, source in enumerate(exact):
        assert_rows(Assignment(width, aligned.sets, aligned.amounts[:, at]), source)


def test_a_dense_fusion_keeps_a_mass_that_inversion_would_lose():
    rng = random.Random(0)
    left, right = (draw_rows(rng, 7, 127, 1, "shared")[0] for _ in range(2))
    for masses in left, right:
        masses.update({mask: masses[mask] / 2**80 for mask in masses if not mask & 1})
    assert_rows(conjunction([as_batch(7, [left]), as_batch(7, [right])]), [paired(left, right)])


def test_an_explosion_is_refused_with_the_way_out():
    rng = random.Random(0)
    sources = [as_batch(50, draw_rows(rng, 50, 6000, 1, "shared")) for _ in range(2)]
    with pytest.raises(TooLargeError, match=r"sampled_dempster.*plausibility"):
        conjunction(sources)


KERNELS = {
    "shared": (pairing, "_pair_shared"),
    "simple": (pairing, "_intersect_simple"),
    "dense": (dense, "intersect_by_commonality"),
    "halves": (dense, "intersect_by_halves"),
    "commonalities": (folding, "commonality"),
    "shares by commonalities": (summaries, "_shares_by_commonality"),
    "rounds": (folding, "conjoin_stacked"),
    "ragged": (ragged.Ragged, "intersected"),
    "one column": (folding, "_fold_column"),
}


def kernels_of(monkeypatch, operation, sources):
    """The result of an operation, and the names of the kernels that it ran."""
    ran = set()

    def spy(name, kernel):
        def noted(*arguments):
            ran.add(name)
            return kernel(*arguments)

        return noted

    with monkeypatch.context() as patch:
        for name, (home, attribute) in KERNELS.items():
            patch.setattr(home, attribute, spy(name, getattr(home, attribute)))
        result = operation(sources)
    return result, ran or {"dictionary"}  # the one way that needs no kernel for tables


@pytest.mark.parametrize(
    ("kernels", "width", "count", "sources", "rows", "style"),
    [
        ({"dictionary"}, 3, 3, 5, 1, "shared"),
        ({"dictionary"}, 200, 18, 2, 1, "shared"),
        ({"shared"}, 3, 3, 5, 1, "steep"),
        ({"shared"}, 30, 40, 2, 1, "shared"),
        ({"shared"}, 26, 3, 5, 40, "shared"),
        ({"shared"}, 3, 3, 5, 9, "own"),
        ({"simple"}, 12, 13, 3, 2, "simple"),
        ({"dense"}, 7, 127, 2, 2, "shared"),
        ({"dense", "halves"}, 7, 127, 2, 2, "steep"),
        ({"commonalities"}, 5, 31, 4, 3, "shared"),
        ({"rounds"}, 4, 4, 21, 3, "shared"),
        ({"ragged"}, 26, 3, 5, 40, "own"),
    ],
)
def test_each_kernel_is_picked_and_exact(monkeypatch, kernels, width, count, sources, rows, style):
    rng = random.Random(0)
    exact = [draw_rows(rng, width, count, rows, style) for _ in range(sources)]
    joint, ran = kernels_of(monkeypatch, conjunction, [as_batch(width, each) for each in exact])
    assert ran == kernels
    bits = 706 if style == "steep" else 6
    cases = ([in_units(row, bits) for row in case] for case in zip(*exact, strict=True))
    assert_rows(joint, [functools.reduce(paired, case) for case in cases], bits * sources)


def supports(rng, width, size, rows):
    """Simple supports, each on a set of its own."""
    sets = (sum(1 << bit for bit in rng.sample(range(width), size)) for _ in range(rows))
    return [{focal: Fraction(5, 8), (1 << width) - 1: Fraction(3, 8)} for focal in sets]


@pytest.mark.parametrize(
    ("width", "size", "rows", "sources"), [(30, 22, 20, 6), (20, 15, 50, 8), (30, 22, 12, 8)]
)
def test_a_stack_forms_only_the_products_that_its_rows_need(
    monkeypatch, width, size, rows, sources
):
    rng = random.Random(0)
    exact = [supports(rng, width, size, rows) for _ in range(sources)]
    joint, ran = kernels_of(monkeypatch, conjunction, [as_batch(width, each) for each in exact])
    assert ran == {"ragged"}
    assert len(joint.sets) <= 2**sources
    assert_rows(joint, [functools.reduce(paired, case) for case in zip(*exact, strict=True)])


def test_a_short_stack_stays_dictionaries(monkeypatch):
    rng = random.Random(0)
    exact = [supports(rng, 30, 22, 20) for _ in range(6)]
    stacks = [stack(list(as_batch(30, each).rows())) for each in exact]
    joint, ran = kernels_of(monkeypatch, conjunction, stacks)
    assert ran == {"dictionary"}
    assert_rows(joint, [functools.reduce(paired, case) for case in zip(*exact, strict=True)])


def test_shares_take_commonalities_only_where_the_rows_fill_the_frame(monkeypatch):
    rng = random.Random(0)
    growing = [as_batch(10, draw_rows(rng, 10, 4, 9, "own")) for _ in range(30)]
    nested = [[{(1 << rng.randint(1, 9)) - 1: 0.5, 1023: 0.5} for _ in range(40)] for _ in growing]
    assert "shares by commonalities" in kernels_of(monkeypatch, conjunctive_shares, growing)[1]
    chains = [
        stack([Assignment.of(10, row).map_sets(rolled(at)) for at, row in enumerate(rows)])
        for rows in nested
    ]
    assert kernels_of(monkeypatch, conjunctive_shares, chains)[1] == {"ragged"}


def rolled(by):
    return lambda sets: (sets << by % 10 | sets >> 10 - by % 10) & 1023


def test_one_long_row_among_short_ones_goes_by_itself(monkeypatch):
    """Paired as it stands, the dense row would be over the limit; alone it is transformed."""
    rng = np.random.default_rng(0)
    long = [Assignment.from_dense(rng.uniform(0.5, 1, 2**13)) for _ in range(2)]
    short = [Assignment.of(13, {int(s): 0.5, 2**13 - 1: 0.5}) for s in rng.integers(1, 999, 200)]
    rows = [[each, *short] for each in long]
    joint, ran = kernels_of(monkeypatch, conjunction, [stack(each) for each in rows])
    assert {"one column", "dense", "ragged"} <= ran
    assert_same_rows(joint, [conjunction(case) for case in zip(*rows, strict=True)])


def test_rows_that_are_long_in_different_sources_are_not_refused():
    rng = random.Random(0)
    long, short = (as_batch(50, draw_rows(rng, 50, count, 1, "shared")) for count in (6000, 2))
    left, right = stack([long, short]), stack([short, long])
    for fuse in conjunction, lambda pair: pair[0].pair(pair[1], operator.xor):
        assert_same_rows(fuse([left, right]), [fuse([long, short]), fuse([short, long])])


def assert_same_rows(batch, singles):
    for row, single in zip(batch.rows(), singles, strict=True):
        assert row.entries() == pytest.approx(single.entries(), rel=1e-10, abs=0)


def test_a_result_too_large_for_memory_is_refused_before_it_is_built():
    rows, full = np.full(100_000, 0.5), 2**30 - 1
    sources = [Assignment.of(30, {full ^ 1 << bit: rows, full: rows}) for bit in range(12)]
    tracemalloc.start()
    with pytest.raises(TooLargeError, match="4,096 sets for each of 100,000"):
        conjunction(sources)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**7


def test_a_batch_that_would_take_many_minutes_is_refused_though_each_row_fits():
    rng = random.Random(0)
    rows = [as_batch(100, supports(rng, 100, 80, 50)) for _ in range(15)]
    sources = [each.take(np.arange(20_000) % 50) for each in rows]
    assert len(conjunction([source[0] for source in sources]).sets) > 10_000
    with pytest.raises(TooLargeError, match=r"20,000 rows would take.*sampled_dempster"):
        conjunctive_shares(sources)


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(-900, 900)), min_size=1, max_size=8))
def test_wide_products_and_sums_keep_their_range(parts):
    exact = [count * Fraction(2) ** power for count, power in parts]
    factors = [WideArray.of([float(value)]) for value in exact]
    product = WideArray.product(factors)
    assert product.log()[0] == pytest.approx(log(math.prod(exact)), abs=1e-9)
    total = product + product * factors[0]
    assert total.log()[0] == pytest.approx(log(math.prod(exact) * (1 + exact[0])), abs=1e-9)


def test_many_wide_sets_with_equal_hashes_stay_apart():
    distinct = [base + offset * (2**61 - 1) for base in range(1, 7000) for offset in range(3)]
    sets = np.array(distinct + distinct[1:4], dtype=object)
    found, places = factorize(sets, 70)
    assert sorted(found) == sorted(distinct)
    assert (found[places] == sets).all()
