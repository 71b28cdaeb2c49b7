"""Gradients at masses of exactly zero, and at masses that a double cannot multiply."""

import itertools
import math
from decimal import Decimal, localcontext

import attrs
import numpy as np
import pytest
import torch

from evidframe import FusionPipeline, RealMass, SimpleRule, SimpleWeighting, methods
from evidframe.torch import TensorMass, fuse
from tests.torch.inputs import FRAME, assert_same, detached, normal

FACTORS = np.cos(np.arange(3.0))


@attrs.frozen
class Squares(SimpleWeighting[RealMass]):
    name = "squares"
    vectorized = True

    def one_case(self, sources):
        return [sum(m * (1 + m * len(s)) for s, m in x.to_dict().items()) for x in sources]


@attrs.frozen
class Votes(SimpleRule[RealMass, RealMass]):
    """It jumps as a set becomes focal."""

    name = "votes"
    normalize = True
    vectorized = True

    def one_case(self, sources):
        return {focal: 1 + mass for focal, mass in sources[0].to_dict().items()}


RULES = {
    "pcr5": methods.PCR5(),
    "pcr5_plus": methods.PCR5Plus(),
    "pcr6_plus": methods.PCR6Plus(),
    "weighted_product": methods.WeightedProduct(),
    "row by row": type("RowByRow", (methods.WeightedProduct,), {"vectorized": False})(),
    "weighting": FusionPipeline(methods.Dempster(), Squares()),
    "cwac": methods.CWAC(),
}


def sources_of(make, values):
    return [make(FRAME, x) for x in torch.as_tensor(values)]


def assert_slopes(rule, make, values, step):
    """The loss and its gradients are those of NumPy's masses, by differences to the right."""

    def loss(at):
        fused = rule.combine(detached(sources_of(make, at))).assignment.without_empty()
        shares = fused.with_amounts(fused.amounts / np.maximum(fused.sizes, 1)).contour()
        return FACTORS @ (shares / shares.sum()).log()

    leaf, start = torch.tensor(values, requires_grad=True), loss(values)
    found = fuse(rule, sources_of(make, leaf)).log_pignistic() @ torch.tensor(FACTORS)
    found.sum().backward()
    np.testing.assert_allclose(found.detach(), start, rtol=1e-9, atol=1e-9)
    for source, label in itertools.product(range(len(values)), range(3)):
        moved = values.copy()
        moved[source, ..., label] += step
        slopes = (loss(moved) - start) / step
        np.testing.assert_allclose(leaf.grad[source, ..., label], slopes, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("shape", [(), (6,)])
def test_evidence_of_zero_has_the_slope_beside_it(name, shape):
    evidence = normal(3, *shape, 3).detach().relu().numpy()
    assert not evidence.all()
    assert_slopes(RULES[name], TensorMass.from_dirichlet, evidence, 1e-7)


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("count", [2, 3])
def test_logits_of_several_hundred(name, count):
    noise = normal(count, 12, 3).detach().numpy()
    logits = noise + 400 * np.sign(normal(count, 12, 3, seed=1).detach().numpy())
    logits[:, 0] = noise[:, 0] + 800 * np.eye(3)[:count] - 400  # each is sure of another label
    assert_slopes(RULES[name], TensorMass.from_logits, logits, 1e-5)


@pytest.mark.parametrize("small", [1e-9, 1e-20, 1e-200])
def test_cwac_keeps_dempsters_share_where_the_distance_rounds_to_one(small):
    first, second = ({label: 1 - small, "c": small} for label in "ab")
    fused = methods.CWAC().combine([RealMass(FRAME, first), RealMass(FRAME, second)])
    # The distance is 1 - small, and Dempster's rule is sure of c.
    with localcontext(prec=500):
        expected = Decimal(small) ** 2 * (1 - Decimal(small)) + Decimal(small)
    assert fused.mass("c") == pytest.approx(float(expected), rel=1e-12, abs=0)


def test_a_method_that_jumps_at_zero_keeps_its_values_and_its_other_gradients():
    evidence = torch.tensor([[[1.0, 0, 2], [1, 1, 1]]], dtype=torch.float64, requires_grad=True)
    sources = sources_of(TensorMass.from_dirichlet, evidence)
    fused = fuse(Votes(), sources)
    assert_same(fused, Votes().combine(detached(sources)))
    fused.mass("a").sum().backward()
    # The result is (1 + e / S) / (1 + the number of focal sets), with S = 6.
    assert evidence.grad[0, :, 0].tolist() == pytest.approx([5 / 36 / 4, 5 / 36 / 5])


def test_rows_with_different_zeros_take_one_run_on_tensors():
    runs = []

    class Counted(methods.PCR6Plus):
        vectorized = True

        def one_case(self, sources):
            runs.append(sources[0].assignment.amounts.has_gradients)
            return super().one_case(sources)

    sources = sources_of(TensorMass.from_dirichlet, normal(3, 30, 3).relu())
    assert_same(fuse(Counted(), sources), methods.PCR6Plus().combine(detached(sources)))
    with torch.no_grad():
        assert_same(fuse(Counted(), sources), methods.PCR6Plus().combine(detached(sources)))
    assert sum(runs) == 1


def test_a_parameter_of_a_method_has_its_gradient_where_the_sources_have_zeros():
    power = torch.tensor(2.0, dtype=torch.float64, requires_grad=True)

    class Powers(Votes):
        def one_case(self, sources):
            return {s: torch.pow(m, power) for s, m in sources[0].to_dict().items()}

    for is_learnt in True, False:
        evidence = torch.tensor([[[6.0, 0, 0]] * 2], requires_grad=is_learnt)
        fused = fuse(Powers(), sources_of(TensorMass.from_dirichlet, evidence))
        (slope,) = torch.autograd.grad(fused.mass("a")[0], power)
        assert slope.item() == pytest.approx(0.8 * 0.2 * math.log(2))  # of 2^p / (2^p + 1)


@pytest.mark.parametrize("rule", [methods.Dempster(), methods.PCR6()])
def test_a_batch_in_which_no_source_is_present_gives_gradients_of_zero(rule):
    logits = normal(2, 4, 3)
    fused = fuse(rule, sources_of(TensorMass.from_logits, logits), present=[False, False])
    fused.log_pignistic()[:, 0].sum().backward()
    assert fused.mass(FRAME.theta).tolist() == [1] * 4
    assert not logits.grad.any()


def _overwritten(x):
    x = x * 1
    x[0] = 2 * x[1]
    return x


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * x * x / (x * x),
        lambda x: np.sqrt(np.square(x) ** 1.5),
        lambda x: abs(-np.log(x * x)),
        lambda x: (x * x > 0) * (x * x <= x) * (np.ones(2) * x - x / 2),
        lambda x: np.maximum(x, 0) + np.tanh(x),
        _overwritten,
    ],
)
def test_a_one_case_computes_with_tiny_masses_as_with_any(function):
    """The reference is the same function on NumPy's long doubles, which hold 1e-4000."""
    if np.finfo(np.longdouble).minexp > -10_000:
        pytest.skip("long doubles are doubles here")

    class Mine(Votes):
        vectorized = True

        def one_case(self, sources):
            return {"a": function(sources[0].mass("a")), "b": sources[0].mass("b")}

    def expected(logits):
        evidence = np.exp(logits.astype(np.longdouble))
        masses = evidence / (3 + evidence.sum(-1, keepdims=True))
        return np.log(function(masses[:, 0]) / masses[:, 1])

    values, step = np.array([[-500.0, 0, 1], [-450, 1, 0]]), np.array([1e-4, 0, 0])
    logits = torch.tensor(values, requires_grad=True)
    fused = fuse(Mine(), [TensorMass.from_logits(FRAME, logits)])
    odds = fused.log_mass("a") - fused.log_mass("b")
    odds.sum().backward()
    np.testing.assert_allclose(odds.detach(), expected(values).astype(float), rtol=1e-9)
    slope = (expected(values + step) - expected(values - step)).sum() / 2e-4
    assert logits.grad[:, 0].sum().item() == pytest.approx(float(slope), rel=1e-5)
