"""Train through the fusion: masses that hold PyTorch tensors, for the same rules and pipelines."""

from importlib.util import find_spec

from evidframe.errors import MissingExtraError, NotDifferentiableError

if find_spec("torch") is None:
    raise MissingExtraError("Gradients need PyTorch: pip install 'evidframe[torch]'")

from evidframe.torch.fusion import fuse
from evidframe.torch.layers import LearnableDiscount, PrototypeLayer
from evidframe.torch.mass import TensorMass

__all__ = ["LearnableDiscount", "NotDifferentiableError", "PrototypeLayer", "TensorMass", "fuse"]
