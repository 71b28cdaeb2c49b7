"""The storage whose amounts are PyTorch tensors. Only `evidframe.torch` imports it.

`array` and `functions` let NumPy's functions work on a tensor, `wide` adds the unlimited range,
and `assignment` is the storage itself, with the kernels of `conjunction`.
"""

from evidframe._storage.tensors.assignment import TensorAssignment, labels_and_theta
from evidframe._storage.tensors.functions import in_doubles
from evidframe._storage.tensors.wide import WideTensor

__all__ = ["TensorAssignment", "WideTensor", "in_doubles", "labels_and_theta"]
