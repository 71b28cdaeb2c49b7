"""Checks on the tensors that masses are built from."""

import functools
import math
from collections.abc import Iterable

import torch
from torch import Tensor

from evidframe._storage.tensors import WideTensor
from evidframe.errors import InvalidMassError, SettingError, in_rows

_TOLERANCE = 1e-5  # above the step with which gradients are checked by differences


def common_dtype(tensors: Iterable[Tensor]) -> torch.dtype:
    """The type of number that results get. Whole numbers count as PyTorch's default."""
    dtypes = [t.dtype for t in tensors if t.is_floating_point() or t.is_complex()]
    return functools.reduce(torch.promote_types, dtypes) if dtypes else torch.get_default_dtype()


def common_device(devices: Iterable[torch.device]) -> torch.device:
    """The one device that all the tensors are on."""
    found = set(devices) or {torch.get_default_device()}
    if len(found) > 1:
        listed = " and ".join(sorted(map(str, found)))
        raise SettingError(f"The tensors must be on one device, but they are on {listed}.")
    return found.pop()


def require_tensor(values: object, what: str, *, is_real: bool = True) -> None:
    """Refuse anything but a tensor."""
    if not isinstance(values, Tensor):
        raise SettingError(
            f"The {what} must be a tensor, not {type(values).__name__}. Use torch.as_tensor."
        )
    if is_real and values.is_complex():
        raise SettingError(f"The {what} must be real numbers, not {values.dtype}.")


def last_axis_first(values: Tensor, length: int, what: str, each: str, of: object) -> Tensor:
    """Turn `(..., length)`, the layout of networks, into `(length, ...)`, that of formulas."""
    if values.shape[-1:] != (length,):
        raise SettingError(
            f"The {what} need a last axis of {length:,}, one for each {each} of {of}, but their "
            f"shape is {tuple(values.shape)}."
        )
    return values.movedim(-1, 0)


def require_between(values: Tensor, low: float, high: float, rule: str) -> None:
    """Refuse numbers of shape `(entries, *batch)` that are NaN, `+inf` or outside a range."""
    if not values.numel():
        return
    least, most = (x.item() for x in values.detach().aminmax())
    if not (low <= least and most <= high and most < math.inf):
        flawed = ~((values >= low) & (values <= high) & (values < math.inf))
        rows = in_rows(flawed.any(0).numpy(force=True))
        raise SettingError(f"{rule}, but one is {values[flawed][0].item():g}{rows}.")


def summing_to_one(amounts: WideTensor, dtype: torch.dtype, what: str) -> WideTensor:
    """The amounts over their sum, which must be 1 up to round-off.

    Dividing in every case keeps the gradient from depending on how the sum happened to round.
    """
    total = amounts.sum()
    tolerance = max(_TOLERANCE, 4 * torch.finfo(dtype).eps)
    if total.is_between(1 - tolerance, 1 + tolerance):
        return amounts.over(total)
    sums = total.detached().array
    if amounts.is_complex:  # large moduli cancel, and their round-off does not
        tolerance *= abs(amounts.detached()).sum().array.clip(1)
    if (off := abs(sums - 1) > tolerance).any():
        raise InvalidMassError(
            f"The {what} sum to {sums[off].flat[0]:.9g}{in_rows(off)}, not 1. Divide them by their "
            "sum if that is what you mean, or make them with a softmax."
        )
    return amounts.over(total)
