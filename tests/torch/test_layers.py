"""The modules compute their formulas, and learn."""

import numpy as np
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.func import functional_call

from evidframe import RealMass
from evidframe.errors import KindError
from evidframe.methods import Dempster
from evidframe.torch import LearnableDiscount, PrototypeLayer, TensorMass, fuse
from tests.torch.inputs import FRAME, assert_same, normal


@pytest.mark.parametrize("count", [1, 5])
def test_the_prototype_layer_is_dempsters_rule_on_a_mass_for_each_prototype(count, device):
    layer = PrototypeLayer(FRAME, 2, normal(count, 2, device=device))
    rows = normal(4, 2, device=device, seed=1)
    places, scales, strengths, memberships = (x.numpy(force=True) for x in layer.parameters())
    sources = []
    for place, scale, strength, logits in zip(places, scales, strengths, memberships, strict=True):
        squares = np.square(rows.numpy(force=True) - place).sum(axis=1)
        support = np.exp(-(scale**2) * squares) / (1 + np.exp(-strength))
        shares = np.exp(logits)[:, None] / np.exp(logits).sum() * support
        masses = dict(zip(FRAME, shares, strict=True)) | {FRAME.theta: 1 - support}
        sources.append(RealMass(FRAME, masses))
    assert_same(layer(rows), Dempster().combine(sources))


def test_the_gradients_of_the_prototype_layer_on_a_prototype_and_far_from_all():
    layer = PrototypeLayer(FRAME, 2, normal(3, 2))
    rows = torch.cat([layer.prototypes[:1], normal(1, 2, seed=1), 30 * normal(1, 2) + 20]).detach()
    names = dict(layer.named_parameters())

    def masses(features, *parameters):
        return functional_call(
            layer, dict(zip(names, parameters, strict=True)), features
        ).to_dense()

    assert gradcheck(masses, (rows.requires_grad_(), *names.values()), fast_mode=True)
    assert layer(rows[2]).mass(FRAME.theta) == 1


def test_discounting_learns_to_ignore_a_source_that_guesses():
    random = np.random.default_rng(0)
    truth, guesses = torch.tensor(random.integers(0, 3, (2, 300)))
    sources = [TensorMass.from_dirichlet(FRAME, 20 * torch.eye(3)[x]) for x in (truth, guesses)]
    discount = LearnableDiscount(2)
    optimizer = torch.optim.SGD(discount.parameters(), lr=10)
    for _ in range(30):
        optimizer.zero_grad()
        logs = fuse(Dempster(), discount(sources)).log_pignistic()
        torch.nn.functional.nll_loss(logs, truth).backward()
        optimizer.step()
    assert discount.reliabilities[0] > 0.95
    assert discount.reliabilities[1] < 0.3


def test_a_row_far_from_every_prototype_keeps_the_logarithm_of_its_mass():
    layer = PrototypeLayer(FRAME, 1, torch.tensor([[1e6]]))
    layer.memberships.data.zero_()
    logarithm = layer(torch.tensor([1e6 + 100])).log_mass("a")
    logarithm.backward()
    assert logarithm.item() == pytest.approx(np.log(0.5 / 3) - 100**2)
    assert layer.prototypes.grad.item() == pytest.approx(200)


def test_the_prototype_layer_has_second_derivatives_for_a_gradient_penalty():
    layer = PrototypeLayer(FRAME, 2, normal(3, 2))
    assert gradgradcheck(lambda rows: layer(rows).pignistic(), normal(2, 2))


def test_discounting_keeps_the_names_of_the_sources():
    sure = TensorMass(FRAME, {"a": torch.tensor(1.0)})
    discount = LearnableDiscount(2)
    discount.load_state_dict({"logits": torch.tensor([0.25, 0.5]).logit()})
    found = {name: m.mass("a").item() for name, m in discount({"y": sure, "x": sure}).items()}
    assert found == pytest.approx({"y": 0.25, "x": 0.5})
    with pytest.raises(KindError, match="source 1 is RealMass"):
        discount([sure, sure.detach()])
