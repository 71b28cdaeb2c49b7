"""The modules compute their formulas, and learn."""

import numpy as np
import pytest
import torch
from torch.autograd import gradcheck
from torch.func import functional_call

from evidframe import RealMass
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
