import copy
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

from evidframe import ComplexMass, Frame, OpenMass, RealMass, conflict
from evidframe.errors import (
    FrameError,
    InvalidMassError,
    KindError,
    SettingError,
    TooLargeError,
    UndefinedError,
    UnknownLabelError,
)
from evidframe.methods import Dempster
from evidframe.primitives import KINDS, Assignment
from tests.exact import assert_masses, betp, build, exact_masses, exact_sources, subsets

ABC = Frame.of(list("abc"))
THETA = ABC.theta


def fuse(*sources):
    return Dempster().combine(sources)


@given(exact_sources("abc", max_size=3, is_open=True).filter(lambda s: all(map(any, s))))
def test_queries_match_their_definitions_singly_and_in_a_batch(sources):
    singles = [build(OpenMass, ABC, exact) for exact in sources]
    batch = OpenMass.stack(singles)
    for row, (exact, single) in enumerate(zip(sources, singles, strict=True)):
        for asked in subsets("abc")[1:]:
            expected = {
                "mass": exact.get(asked, 0),
                "bel": sum(v for s, v in exact.items() if s and s <= asked),
                "pl": sum(v for s, v in exact.items() if s & asked),
                "commonality": sum(v for s, v in exact.items() if s >= asked),
            }
            for query, value in expected.items():
                assert getattr(single, query)(asked) == pytest.approx(value)
                assert getattr(batch, query)(asked)[row] == pytest.approx(value)
        assert single.pignistic() == pytest.approx(betp(exact, "abc"))
        assert batch.pignistic()[row] == pytest.approx(betp(exact, "abc"))
        assert batch.contour()[row] == pytest.approx([single.pl(x) for x in "abc"])
        assert batch[row] == single


@given(exact_masses("abc"))
def test_discounting_singly_and_in_a_batch(exact):
    mass, shares = build(RealMass, ABC, exact), [Fraction(0), Fraction(3, 4), Fraction(1)]
    batch = mass.discount(reliability=np.array(shares, dtype=float))
    for row, share in enumerate(shares):
        expected = {focal: value * share for focal, value in exact.items()}
        expected[THETA] = expected.get(THETA, 0) + 1 - share
        assert_masses(mass.discount(reliability=float(share)), expected)
        assert_masses(batch[row], expected)
    assert_masses(mass, exact)


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize("amounts", [[0.0, 1.0], [1.0, 0.0]])
def test_discounting_leaves_padding_on_theta_alone(rows, amounts):
    padded = Assignment(3, [ABC.full] * 2, np.outer(amounts, np.ones(rows)), distinct=True)
    discounted = RealMass.from_assignment(ABC, padded).discount(reliability=0.5)
    assert discounted.to_dict()[THETA].tolist() == [1] * rows


@pytest.mark.parametrize("reliability", [1.1, -0.1, math.nan, "high", 1j, [0.5, 2]])
def test_a_reliability_lies_between_0_and_1(reliability):
    with pytest.raises(SettingError, match="reliability"):
        RealMass.vacuous(ABC).discount(reliability=reliability)


@pytest.mark.parametrize(
    ("masses", "message"),
    [
        ({"a": 0.333, "b": 0.333, "c": 0.333}, "sum to 0.999.*rescale.*remainder"),
        ({"a": 60, THETA: 40}, "sum to 100.*rescale"),
        ({"a": 1.1, "b": -0.1}, r"\{b\} is -0.1"),
        ({"a": math.nan, THETA: 0.5}, r"\{a\} is nan"),
        ({"a": math.inf}, r"\{a\} is inf"),
        ({"a": [0.5, math.nan], "b": 0.5}, r"\{a\} is nan in row 1"),
        ({"a": [0.5, 0.4], "b": 0.5}, "0.9 in row 1"),
        ({"a": "1"}, "not a number"),
        ({"a": None}, "not a number"),
        ({"a": 0.5 + 0.5j, "b": 0.5 - 0.5j}, "ComplexMass"),
        ({(): 0.5, "a": 0.5}, "OpenMass"),
        ({"a": 0.5, ("a",): 0.5}, "more than once"),
        ({"a": np.ma.array([1.0, 1.0], mask=[False, True])}, "masked"),
        ({}, "sum to 0"),
    ],
)
def test_bad_masses_are_refused_by_name(masses, message):
    with pytest.raises(InvalidMassError, match=message):
        RealMass(ABC, masses)


def test_repairs_are_chosen_and_change_the_result():
    typed, other = {"a": 0.333, "b": 0.333, "c": 0.333}, RealMass(ABC, {"a": 0.9, THETA: 0.1})
    rescaled, filled = (RealMass(ABC, typed, repair=how) for how in ("rescale", "remainder"))
    assert_masses(fuse(rescaled, other), {"a": 5 / 6, "b": 1 / 12, "c": 1 / 12})
    expected = {"a": 3339 / 4006, "b": 333 / 4006, "c": 333 / 4006, "abc": 1 / 4006}
    assert_masses(fuse(filled, other), expected, rel=1e-11)
    with pytest.raises(InvalidMassError, match="no remainder"):
        RealMass(ABC, {"a": 0.334, "b": 0.334, "c": 0.333}, repair="remainder")
    with pytest.raises(SettingError, match="rescale"):
        RealMass(ABC, typed, repair="fix")


def test_round_off_is_accepted_and_small_masses_are_kept():
    assert RealMass(Frame.of(range(10)), dict.fromkeys(range(10), 0.1)).bel(3) == 0.1
    assert RealMass(ABC, {"a": 1}).mass("a") == 1
    loose = RealMass(ABC, {"a": 0.994, "b": 0.004, "c": 0.001}, tolerance=0.002)
    assert loose.mass("c") == pytest.approx(1 / 999)
    assert_masses(RealMass(ABC, {"a": 0.9, "b": 0.1, THETA: 1 - 0.9 - 0.1}), {"a": 0.9, "b": 0.1})
    a = np.linspace(0, 1, 101, dtype=np.float32)
    b = np.float32(1) - a
    assert RealMass(ABC, {"a": a, "b": b, THETA: 1 - b - a}).mass(THETA).min() == 0


def test_labels_are_never_split_or_guessed():
    frame = Frame.of(["a", "b", "ab", "forest, wet", "猫", 1])
    assert RealMass(frame, {"ab": 1}).pignistic().tolist() == [0, 0, 1, 0, 0, 0]
    assert RealMass(frame, {("forest, wet", 1): 1}).pl(1) == 1
    with pytest.raises(UnknownLabelError, match="numbers differ from labels that are text"):
        RealMass(frame, {"1": 1})
    with pytest.raises(UnknownLabelError, match="Did you mean 'forest, wet'"):
        RealMass.vacuous(frame).bel("forest wet")


@pytest.mark.parametrize("labels", [["a", "a"], [], "abc", [("a", "b")], [1.5], [True]])
def test_bad_frames_are_refused(labels):
    with pytest.raises(FrameError):
        Frame.of(labels)


def test_frames_align_by_label_and_differences_are_listed():
    first = RealMass(ABC, {"a": 0.8, THETA: 0.2})
    second = RealMass(Frame.of(list("cba")), {"a": 0.5, THETA: 0.5})
    assert_masses(fuse(first, second), {"a": 0.9, "abc": 0.1})
    with pytest.raises(FrameError, match=r"first has 'c'.*second has 'd'"):
        fuse(first, RealMass.vacuous(Frame.of(list("abd"))))


@pytest.mark.parametrize("n", [17, 62, 63, 64, 65, 1000])
@pytest.mark.parametrize("shape", [(), (2,)])
def test_frames_of_any_size(n, shape):
    frame, z = Frame.of(range(n)), n - 1
    first = RealMass(frame, {z: 0.5, frame.theta: 0.5}).broadcast_to(shape)
    second = RealMass(Frame.of(range(n)[::-1]), {0: 0.25, (0, z): 0.25, frame.theta: 0.5})
    assert conflict([first, second]) == pytest.approx(1 / 8)
    assert first.pignistic()[..., z] == pytest.approx((n + 1) / (2 * n))
    for row in fuse(first, second).rows():
        assert_masses(row, {(0,): 1 / 7, (z,): 3 / 7, (0, z): 1 / 7, frame.theta: 2 / 7})


def test_a_dense_array_of_a_large_frame_is_refused():
    with pytest.raises(TooLargeError):
        RealMass.vacuous(Frame.of(range(40))).to_dense()


def test_nothing_that_went_in_or_came_out_can_change_a_mass():
    values, dense = np.array([0.25, 0.5]), np.array([[0, 0.25, 0.75, 0], [0, 0.5, 0.5, 0]])
    frame = Frame.of(["a", "b"])
    made = [RealMass(frame, {"a": values, "b": 1 - values}), RealMass.from_dense(frame, dense)]
    made += [pickle.loads(pickle.dumps(made[0])), copy.deepcopy(made[0])]
    values[:] = dense[:] = 9
    for mass in made:
        outputs = [mass.mass("a"), mass.bel("a"), mass.pignistic(), mass.contour(), mass.to_dense()]
        for output in [*outputs, *mass.to_dict().values(), mass.assignment.values]:
            if output.flags.writeable:
                output[...] = 9
        mass.discount(reliability=1.0), mass.discount(reliability=0.5), fuse(mass)
        assert mass.mass("a").tolist() == [0.25, 0.5]
    with pytest.raises(AttributeError):
        made[0].frame = ABC


@pytest.mark.parametrize("kind", KINDS)
def test_equality_hashing_and_copies(kind):
    masses = {"a": 0.5, ("a", "b"): 0.3, THETA: 0.2}
    mass, turned = kind(ABC, masses), kind(Frame.of(list("cab")), masses)
    assert len({mass, turned, pickle.loads(pickle.dumps(mass)), copy.deepcopy(mass)}) == 1
    nearly = kind(ABC, {"a": 0.5 + 1e-14, ("a", "b"): 0.3, THETA: 0.2})
    assert mass != nearly
    assert mass.isclose(nearly)
    assert not mass.isclose(kind.vacuous(ABC))
    assert [other for other in KINDS if other(ABC, masses) == mass] == [kind]


def test_batches_broadcast_and_index_like_arrays():
    free = np.arange(6).reshape(2, 3) / 10
    grid = RealMass(ABC, {"a": free, "b": [0.1, 0.2, 0.3], THETA: 0.9 - free - [0, 0.1, 0.2]})
    assert grid.pignistic().shape == (2, 3, 3)
    for index in [(1, 2), 0, (..., 1), (slice(None), [2, 0]), free > 0.25, (None, -1)]:
        assert np.array_equal(grid[index].mass("a"), free[index])
    column = RealMass(ABC, {"a": [[0.5], [0.2]], THETA: [[0.5], [0.8]]})
    assert fuse(grid, column)[1, 2].isclose(fuse(grid[1, 2], column[1, 0]))
    assert RealMass.from_dense(ABC, grid.to_dense()) == grid
    assert fuse(grid[:0], grid[:0]).pignistic().shape == (0, 3, 3)
    with pytest.raises(SettingError, match="broadcast"):
        fuse(grid, grid[:, :2])
    with pytest.raises(KindError, match=r"\.mass"):
        grid[0, 0]["a"]


def test_widening_is_explicit_and_keeps_the_masses():
    mass = RealMass(ABC, {"a": 0.25, THETA: 0.75})
    assert mass.to_open().to_complex() == mass.to_complex().to_open()
    assert mass.to_complex().mass("a") == 0.25 + 0j
    assert mass.to_complex().commitment() == mass == mass.to_open().normalized()


def test_complex_masses_in_polar_form():
    mass = ComplexMass.from_polar(ABC, {"a": (1, math.pi / 3), "b": (1, -math.pi / 3)})
    assert mass.mass("a") == pytest.approx(0.5 + 0.75**0.5 * 1j)
    assert mass.to_polar()[frozenset("b")] == pytest.approx((1, -math.pi / 3))
    assert mass.table(polar=True).rows[0] == ("{a}", "1∠1.047")


def test_betp_is_undefined_with_all_mass_on_the_empty_set():
    with pytest.raises(UndefinedError, match="row 1"):
        OpenMass(ABC, {(): [0.5, 1], "a": [0.5, 0]}).pignistic()


def test_labels_stay_text_in_html_and_latex():
    mass = RealMass(Frame.of(["<b>", "50%_a"]), {"<b>": 0.5, "50%_a": 0.5})
    assert "<b>" not in mass._repr_html_()
    assert r"50\%\_a" in mass.to_latex()


def test_a_large_frame_is_not_spelled_out_unless_there_is_an_error(monkeypatch):
    frame = Frame.of(range(100))
    monkeypatch.setattr(type(frame), "describe", lambda *_: pytest.fail("A set was described."))
    for number in np.float64, np.float32:
        assert RealMass(frame, dict.fromkeys(frame, number(0.01))).mass(7) == pytest.approx(0.01)


def test_a_newcomer_s_mistakes_name_the_way_out():
    frame = Frame.of(["flu", "cold"])
    with pytest.raises(FrameError, match=r"Frame\.of"):
        Frame(["flu", "cold"])
    with pytest.raises(FrameError, match=r"write frame\.theta"):
        RealMass(frame, {"theta": 1})
    with pytest.raises(FrameError, match="write a tuple"):
        RealMass(frame, {"flu, cold": 1})
