"""Seeded inputs as tensors, and the ordinary masses that go with them."""

import numpy as np
import torch

from evidframe import Frame
from evidframe.torch import TensorMass

FRAME = Frame.of(["a", "b", "c"])


def normal(*shape, device="cpu", dtype=torch.float64, seed=0):
    numbers = np.random.default_rng(seed).normal(size=shape)
    return torch.tensor(numbers, dtype=dtype, device=device, requires_grad=True)


def dense(logits, frame=FRAME):
    """A source with mass on every subset but ∅, for each row of `(sources, *batch, 2**n - 1)`."""
    masses = torch.nn.functional.pad(logits.softmax(-1), (1, 0))
    return [TensorMass.from_dense(frame, m) for m in masses]


def detached(sources):
    return [source.detach() for source in sources]


def assert_same(found, expected, rtol=1e-9):
    assert found.kind is type(expected)
    values = found.to_dense().numpy(force=True)
    np.testing.assert_allclose(values, expected.to_dense(), rtol=rtol, atol=0)
