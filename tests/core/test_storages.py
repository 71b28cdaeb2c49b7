"""Every storage gives the same answers, and a batch gives those of the loop over its rows."""

import math
import operator
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidframe import Frame, RealMass, io, registry
from evidframe._storage import assignment, wide
from evidframe._storage.small import SmallAssignment
from evidframe.errors import FrameError, TotalConflictError
from evidframe.primitives import (
    Assignment,
    WideArray,
    align,
    conjunction,
    conjunctive_contour,
    conjunctive_shares,
    disjunction,
    set_sizes,
    stack,
    weighted_sum,
)


def aligned_second(a, b):
    sets, amounts = align([a, b])
    return Assignment(a.width, sets, amounts[:, 1])


OPERATIONS = {
    "conjunction": lambda a, b: conjunction([a, b, a]),
    "disjunction": lambda a, b: disjunction([a, b]),
    "contour of the conjunction": lambda a, b: conjunctive_contour([a, b]),
    "pair": lambda a, b: a.pair(b, operator.xor),
    "weighted pair": lambda a, b: a.pair(b, operator.or_, lambda x, y: set_sizes(x & y)),
    "redistribute": lambda a, b: a.redistribute(b, lambda x, y: x * y * x),
    "map_sets": lambda a, _: a.map_sets(lambda sets: sets >> 1),
    "keep": lambda a, _: a.keep(a.sizes > 1),
    "with_amounts": lambda a, _: a.with_amounts(a.amounts * (a.sizes - 2)),
    "sum": lambda a, b: a * 0.25 + b,
    "difference": lambda a, b: (a + b * 0.0) + a * -1.0,
    "weighted_sum": lambda a, b: weighted_sum([a, b, a], np.array([0.5, 0.25, 0])),
    "align": aligned_second,
    "with_conflict_on": lambda a, b: a.with_conflict_on(b),
    "discounted": lambda a, _: a.discounted(0.75),
    "normalized": lambda a, _: a.normalized(),
    "total": lambda a, b: a * b.total(b.sizes == 1),
    "amount_on": lambda a, b: a * b.amount_on(1),
    "containing": lambda a, b: a * b.containing(1),
    "conflict_with": lambda a, b: Assignment.of(a.width, {1: a.conflict_with(b)}),
    "sum_by_size": lambda a, b: a * b.sum_by_size(math.log2),
    "contour": lambda a, b: a * b.contour()[1],
    "shares": lambda a, b: a * b.shares()[1],
    "on_singletons": lambda a, b: a * b.on_singletons()[1],
    "to_dense": lambda a, _: Assignment.from_dense(a.to_dense()),
}
EIGHTHS = st.integers(-8, 8).map(lambda count: count / 8)  # so that sums cancel exactly
NUMBERS = [
    EIGHTHS.map(abs),
    EIGHTHS,
    st.builds(complex, EIGHTHS, EIGHTHS),
    st.sampled_from([1e-140, 1e-100, 0.5]),
]
SMALL = st.sampled_from(NUMBERS).flatmap(
    lambda numbers: st.dictionaries(st.integers(0, 7), numbers.filter(bool), min_size=1, max_size=5)
)


def outcome(operation, *operands):
    """The logarithm and the phase of each amount of the first row, or the refusal."""
    try:
        row = next(operation(*operands).rows())
    except TotalConflictError:
        return "total conflict"
    phases = np.exp(1j * np.angle(row.amounts.split()[0]))
    return dict(zip(row.sets.tolist(), (row.amounts.log() + 9 * phases).tolist(), strict=True))


@given(SMALL, SMALL)
def test_dictionaries_and_short_stacks_give_what_tables_give(left, right):
    small = Assignment.of(3, left), Assignment.of(3, right)
    assert all(isinstance(each, SmallAssignment) for each in small)
    tables = [each.broadcast_to((2,)) for each in small]
    stacks = [stack([each, each]) for each in small]
    for name, operation in OPERATIONS.items():
        expected = outcome(operation, *tables)
        for operands in small, stacks, (stacks[0], small[1]):
            assert outcome(operation, *operands) == pytest.approx(expected, abs=1e-9), name


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("unit", [1, 1 + 1j])
def test_small_masses_never_become_tables(monkeypatch, name, unit):
    a, b = Assignment.of(3, {1: 0.5 * unit, 6: 0.2, 7: 0.3}), Assignment.of(3, {2: 0.4, 7: 0.6})
    if name not in ("align", "to_dense", "difference", "contour of the conjunction"):
        monkeypatch.setattr(assignment.Table, "__new__", None)
    assert isinstance(OPERATIONS[name](a, b), SmallAssignment)


def test_complex_terms_that_cancel_leave_no_phantom():
    a = Assignment.of(2, {0b01: 0.1 + 0.2j, 0b11: 0.2 + 0.1j, 0b10: -0.3 - 0.3j})
    assert conjunction([a, Assignment.of(2, {0: 1.0})]).entries() == {}
    assert a.map_sets(lambda sets: sets * 0).entries() == {}
    with pytest.raises(TotalConflictError):
        a.rescaled()


def test_operands_need_frames_of_one_size():
    a, b = Assignment.vacuous(2), Assignment.vacuous(3)
    for operation in "conjunction", "pair", "redistribute", "sum", "align", "conflict_with":
        with pytest.raises(FrameError):
            OPERATIONS[operation](a, b)


@pytest.fixture
def marked(monkeypatch):
    """A further storage with nothing but the required hooks, for arrays of a marked type."""
    monkeypatch.setattr(assignment, "_STORAGES", list(assignment._STORAGES))
    monkeypatch.setattr(wide, "_SUBCLASSES", list(wide._SUBCLASSES))

    class Marked(WideArray):
        @classmethod
        def _wrapping(cls, numbers):
            return None

        @classmethod
        def _joining(cls, parts, axis):
            return cls(np.concatenate([part.array for part in parts], axis))

    def keeping_the_mark(method):
        return lambda self, *arguments: Marked(method(WideArray(self.array), *arguments).array)

    for name in [
        "reshape",
        "rearranged",
        "sum",
        "scatter",
        "__mul__",
        "__rmul__",
        "__truediv__",
        "__add__",
    ]:
        setattr(Marked, name, keeping_the_mark(getattr(WideArray, name)))

    class MarkedAssignment(Assignment):
        _generality = 9
        _table = None

        @classmethod
        def _holding(cls, table, shape):
            if not isinstance(table.amounts, Marked):
                return None
            self = object.__new__(cls)
            self.width, self.shape, self._table = table.width, shape, table
            return self

    return Marked, MarkedAssignment


def test_a_further_storage_inherits_every_operation_and_takes_the_lead(marked):
    amounts, storage = marked
    plain = Assignment.of(3, {1: 0.5, 6: 0.2, 7: 0.3}), Assignment.of(3, {2: 0.4, 7: 0.6})
    own = plain[0].with_amounts(amounts(plain[0].values))
    for name, operation in OPERATIONS.items():
        assert isinstance(operation(own, plain[1]), storage) or name == "conflict_with", name
        found = {s: v for s, v in operation(own, plain[1]).entries().items() if v}
        assert found == pytest.approx(operation(*plain).entries()), name
    for operation in conjunction, conjunctive_shares, stack, sum:
        assert isinstance(operation([plain[1], own]), storage)


def random_mass(rng, frame, style):
    width, full = frame.width, frame.full
    sets = {
        "support": lambda: [full ^ 1 << rng.randrange(width) or full],
        "labels": lambda: [1 << rng.randrange(width) for _ in range(3)],
        "nested": lambda: [(1 << rng.randint(1, width)) - 1 for _ in range(3)],
        "uneven": lambda: [rng.randint(1, full) for _ in range(20 if rng.random() < 0.1 else 1)],
    }[style]()
    masses = Assignment.of(width, {mask: rng.uniform(0.1, 1) for mask in [*sets, full]})
    return RealMass.from_assignment(frame, masses.rescaled())


RULES = ["dempster", "yager", "disjunctive", "dubois_prade", "mean", "pcr5", "pcr6", "zhang"]


@pytest.mark.parametrize("seed", range(64))
def test_a_stacked_batch_equals_the_loop_over_its_rows(seed):
    rng, rule = random.Random(seed), registry.rule(RULES[seed % len(RULES)])
    frame = Frame.of(range(rng.choice([2, 3, 5, 9, 16, 30, 32, 58, 62, 70])))
    style, rows = rng.choice(["support", "labels", "nested", "uneven"]), rng.choice([2, 7, 33, 40])
    count = rng.randint(2, 3 if style == "uneven" else 5)
    sources = [[random_mass(rng, frame, style) for _ in range(rows)] for _ in range(count)]
    batches, cases = [RealMass.stack(each) for each in sources], list(zip(*sources, strict=True))
    for row, case in zip(rule.combine(batches), cases, strict=True):
        assert row.isclose(rule.combine(case), atol=0)
    expected = [registry.rule("dempster").combine(case).pignistic() for case in cases]
    assert np.allclose(conjunctive_shares(batches).rescaled().shares().T, expected, atol=0)


@pytest.mark.parametrize("rule", [*RULES, "sampled_dempster"])
def test_a_batch_without_rows_fuses_to_one_without_rows(rule):
    rng, frame = random.Random(0), Frame.of(range(12))
    batches = [
        RealMass.stack([random_mass(rng, frame, "labels") for _ in range(20)]) for _ in "abc"
    ]
    for count in 2, 3:
        result = registry.pipeline(rule).run([batch[:0] for batch in batches[:count]])
        assert (result.fused.shape, result.pignistic.shape) == ((0,), (0, 12))


def test_a_short_stack_names_every_row_in_total_conflict():
    a, b = Assignment.of(2, {1: 1.0}), Assignment.of(2, {2: 1.0})
    with pytest.raises(TotalConflictError) as caught:
        conjunction([stack([a, a, b]), stack([b, a, a])]).normalized()
    assert caught.value.rows == [0, 2]


def test_a_mass_function_cannot_be_changed():
    mass = RealMass.vacuous(Frame.of(["a", "b"]))
    for name in "frame", "assignment", "shape":
        with pytest.raises(AttributeError, match="immutable"):
            setattr(mass, name, None)
        with pytest.raises(AttributeError, match="immutable"):
            delattr(mass, name)
    assert pickle.loads(pickle.dumps(mass)) == mass


@pytest.mark.parametrize(("count", "shape"), [(6, ()), (6, (3,)), (100, ())])
def test_masses_typed_to_twelve_decimals_are_saved_bit_for_bit(count, shape):
    rng, frame = np.random.default_rng(0), Frame.of(range(count))
    for _ in range(60):
        typed = rng.dirichlet(np.ones(count), shape).round(12).T
        mass = RealMass(frame, {label: typed[label] for label in reversed(range(count))})
        assert io.from_json(io.to_json(mass)) == mass
