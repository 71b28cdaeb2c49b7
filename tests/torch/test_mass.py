"""A tensor mass answers as the ordinary one does, and refuses what that refuses."""

import copy
import math

import numpy as np
import pytest
import torch
from torch.autograd import gradcheck

from evidframe import ComplexMass, DSmFrame, Frame, OpenMass, RealMass, toolbox
from evidframe.errors import InvalidMassError, SettingError, UndefinedError
from evidframe.torch import LearnableDiscount, PrototypeLayer, TensorMass
from tests.torch.inputs import FRAME, assert_same, dense, normal

SETS = ["a", ("a", "b"), (), FRAME.theta]


def answers(mass):
    by_set = [f(s) for f in (mass.mass, mass.bel, mass.pl, mass.commonality) for s in SETS]
    return [*by_set, mass.contour(), mass.pignistic(), mass.to_dense(), mass.log_mass("a")]


@pytest.mark.parametrize("kind", [RealMass, OpenMass, ComplexMass])
@pytest.mark.parametrize("shape", [(), (2, 3)])
@pytest.mark.parametrize("is_double", [False, True])
def test_every_answer_equals_the_ordinary_one(kind, shape, is_double, device):
    ordinary = toolbox.random_mass(
        FRAME, seed=0, focal_sets=7 + kind.is_open, shape=shape, kind=kind
    )
    real = torch.float64 if is_double else torch.float32
    dtype = real.to_complex() if kind.is_complex else real
    values = torch.tensor(ordinary.to_dense(), dtype=dtype, device=device, requires_grad=True)
    mass = TensorMass.from_dense(FRAME, values).discount(reliability=0.9)
    ordinary = ordinary.discount(reliability=0.9)
    assert (mass.kind, mass.shape, mass.dtype) == (kind, shape, dtype)
    found = [*answers(mass), *mass.to_dict().values(), mass.log_pignistic()]
    expected = [*answers(ordinary), *ordinary.to_dict().values(), np.log(ordinary.pignistic())]
    for tensor, array in zip(found, expected, strict=True):
        assert tensor.requires_grad
        assert (tensor.device.type, tensor.dtype.to_real()) == (device.type, real)
        np.testing.assert_allclose(
            tensor.numpy(force=True), array, rtol=1e-12 if is_double else 1e-5
        )
    assert mass.detach().isclose(ordinary, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "prepare"),
    [("logits", torch.clone), ("dirichlet", torch.exp), ("probabilities", lambda x: x.softmax(-1))],
)
@pytest.mark.parametrize("width", [1, 3])
def test_the_constructors_equal_those_of_the_toolbox(name, prepare, width):
    frame, values = Frame.of(range(width)), normal(2, width)
    build, ordinary = (getattr(owner, f"from_{name}") for owner in (TensorMass, toolbox))
    assert_same(build(frame, prepare(values)), ordinary(frame, prepare(values).detach().numpy()))
    assert gradcheck(lambda x: build(frame, prepare(x)).to_dense(), values)


def test_gradients_of_every_answer_and_of_the_reliability():
    def everything(logits, kept):
        mass = dense(logits)[0].discount(reliability=kept.sigmoid())
        return (*answers(mass), mass.log_pignistic())

    assert gradcheck(everything, (normal(1, 7), normal(2)), fast_mode=True)


def test_a_reliability_of_one_has_a_gradient():
    kept = torch.tensor(1.0, requires_grad=True)
    TensorMass.from_probabilities(FRAME, torch.eye(3)[0], reliability=kept).pl("b").backward()
    assert kept.grad == -1


def test_logits_of_any_size():
    logits = torch.tensor([5001.0, 5000.0, -math.inf], requires_grad=True)
    mass, first = TensorMass.from_logits(FRAME, logits), 1 / (1 + math.exp(-1))
    assert mass.pignistic().tolist() == pytest.approx([first, 1 - first, 0])
    assert mass.log_pignistic()[2].item() == pytest.approx(math.log(first) - 5001)
    mass.log_pignistic()[2].backward()
    assert logits.grad.tolist() == pytest.approx([-first, first - 1, 0])


def test_the_round_off_of_a_remainder_counts_as_zero_and_keeps_its_gradient():
    a, b = torch.tensor(0.6, requires_grad=True), torch.tensor(0.4)
    assert 1 - a - b < 0
    doubt = TensorMass(FRAME, {"a": a, "b": b, FRAME.theta: 1 - a - b}).mass(FRAME.theta)
    doubt.backward()
    assert (doubt.item(), a.grad.item()) == (0, pytest.approx(-1))


def test_a_mass_shares_no_memory_with_its_input_or_its_answers():
    values = torch.tensor([0, 0.5, 0.5, 0, 0, 0, 0, 0], dtype=torch.float64)
    mass = TensorMass.from_dense(FRAME, values)
    for tensor in values, mass.mass("a"), *mass.to_dict().values():
        tensor.zero_()
    assert copy.deepcopy(mass).mass("a") == 0.5


def test_rows_and_text():
    mass = dense(normal(1, 3, 7))[0]
    for index in 1, slice(None, None, -1), torch.tensor([2, 0]), torch.tensor([True, False, True]):
        plain = index.numpy() if isinstance(index, torch.Tensor) else index
        assert_same(mass[index], mass.detach()[plain])
    assert len(list(mass)) == 3
    assert "RealMass on {a, b, c}, a batch of shape (3,)" in repr(mass)


def test_a_dsm_frame():
    frame, share = DSmFrame(["a", "b"]), torch.tensor(0.25, dtype=torch.float64)
    mass = TensorMass(frame, {"a": share, "b": 1 - share})
    np.testing.assert_allclose(mass.pignistic(), mass.detach().pignistic())
    np.testing.assert_allclose(mass.contour(), mass.detach().contour())


def row(*values):
    return torch.tensor([[0.5, 0.25, 0.25], values])


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (
            lambda: TensorMass(FRAME, {"a": torch.tensor([1, 0.9])}),
            InvalidMassError,
            "0.89.* row 1",
        ),
        (lambda: TensorMass(FRAME, {"a": 1.5, "b": -0.5}), InvalidMassError, r"\{b\} is -0.5"),
        (lambda: TensorMass(FRAME, {"a": torch.tensor(math.nan)}), InvalidMassError, "is nan"),
        (lambda: TensorMass(FRAME, {"a": torch.tensor(math.inf)}), InvalidMassError, "inf"),
        (lambda: TensorMass(FRAME, {"a": 0.5, ("a",): 0.5}), InvalidMassError, "more than once"),
        (lambda: TensorMass(FRAME, {"a": "one"}), SettingError, "tensor or a number"),
        (lambda: TensorMass(FRAME, {(): 1.0}, kind=RealMass), InvalidMassError, "closed world"),
        (lambda: TensorMass(FRAME, {(): 1.0}).log_pignistic(), UndefinedError, "undefined"),
        (lambda: TensorMass(FRAME, {"a": 1}).discount(reliability=2), SettingError, "one is 2"),
        (lambda: TensorMass.from_dense(FRAME, torch.ones(7) / 7), SettingError, "last axis of 8"),
        (lambda: TensorMass.from_dirichlet(FRAME, [1, 2, 3]), SettingError, "must be a tensor"),
        (lambda: TensorMass.from_dirichlet(FRAME, row(1, -1, 0)), SettingError, "-1 in row 1"),
        (lambda: TensorMass.from_logits(FRAME, row(1, math.nan, 0)), SettingError, "nan in row 1"),
        (lambda: TensorMass.from_logits(FRAME, row(1, 1e20, 0)), SettingError, "below 1e14"),
        (lambda: TensorMass.from_logits(FRAME, row(1, math.inf, 0)), SettingError, "inf in row 1"),
        (lambda: TensorMass.from_probabilities(FRAME, row(1, 1, 0)), InvalidMassError, "sum to 2"),
        (lambda: RealMass(FRAME, {"a": normal(1)}), InvalidMassError, "evidframe.torch.TensorMass"),
        (lambda: LearnableDiscount(2, reliability=1), SettingError, "below 1"),
        (
            lambda: LearnableDiscount(2)(dense(normal(3, 7))),
            SettingError,
            "2 sources, but it got 3",
        ),
        (lambda: PrototypeLayer(FRAME, 3, torch.ones(4, 2)), SettingError, r"\(prototypes, 3\)"),
        (lambda: PrototypeLayer(FRAME, 3)(row(0, math.nan, 0)), SettingError, "nan in row 1"),
    ],
)
def test_bad_input(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_tensors_on_two_devices_are_refused():
    with pytest.raises(SettingError, match="cpu and meta"):
        TensorMass(FRAME, {"a": torch.ones(2), "b": torch.zeros(2, device="meta")})
