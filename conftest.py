"""PyTorch is optional, so the code and the tests that import it are left out without it."""

from importlib.util import find_spec

_NEED_TORCH = ["evidframe/torch", "evidframe/_storage/tensors", "tests/torch"]

collect_ignore = [] if find_spec("torch") else _NEED_TORCH
