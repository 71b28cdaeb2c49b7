"""Kernels on the amounts of all `2**n` subsets, in the order of their bitmasks."""

import functools

import numpy as np

from evidframe._storage.kernels.table import CACHE_CELLS, Table
from evidframe._storage.wide import WideArray
from evidframe.arrays import BoolArray, FloatArray, Numbers

_BITS_PER_PRODUCT = 4
_MAX_BITS_LOST = 18  # of a mass's 53. Any inversion loses about one for each element.


def superset_sums(values: Numbers, *, inverse: bool = False) -> Numbers:
    """For each subset, the sum over its supersets; or the Möbius inverse of that.

    Args:
        values: One value for each subset along the first axis, in bitmask order.
        inverse: Undo the sums. This subtracts, so a small result may be round-off.

    Examples:
        >>> superset_sums(np.array([0.0, 0.5, 0.25, 0.25]))
        array([1.  , 0.75, 0.5 , 0.25])
    """
    width, result, done = len(values).bit_length() - 1, values, 0
    for products_left in range(-(-width // _BITS_PER_PRODUCT), 0, -1):
        bits = (width - done) // products_left
        matrix = _superset_matrix(bits, inverse)
        trailing = values.size >> (done + bits)
        if trailing == 1:
            result = result.reshape(-1, 1 << bits) @ matrix.T
        else:
            result = matrix @ result.reshape(1 << done, 1 << bits, trailing)
        done += bits
    return result.reshape(values.shape)


@functools.cache
def _superset_matrix(bits: int, inverse: bool) -> FloatArray:
    one_bit = np.array([[1.0, -1.0 if inverse else 1.0], [0.0, 1.0]])
    return np.asarray(functools.reduce(np.kron, [one_bit] * bits), dtype=float)


def commonality(table: Table) -> Numbers:
    """For each subset and column of a table of plain doubles, the total on its supersets."""
    width, low = table.width, table.width // 2
    if width < 2 * _BITS_PER_PRODUCT or table.entries > width:
        return superset_sums(table.dense().array)
    # A subset lies in a set if both its halves do, so each entry adds one outer product.
    sets = np.broadcast_to(table.set_matrix, table.amounts.shape).T
    in_high = _superset_matrix(width - low, False).T[sets >> low] * table.amounts.array.T[..., None]
    in_low = _superset_matrix(low, False).T[sets & (1 << low) - 1]
    sums: Numbers = in_high.swapaxes(1, 2) @ in_low
    return sums.reshape(table.columns, 1 << width).T


def is_ordinary(amounts: WideArray) -> bool:
    """Whether the amounts are real doubles that are not negative, so that no sum cancels."""
    return amounts.is_plain and not amounts.is_complex and amounts.array.min(initial=0) >= 0


def invert(commonality: WideArray) -> tuple[WideArray, BoolArray]:
    """The masses of a commonality, and which of them lost too many digits to be trusted."""
    width = len(commonality).bit_length() - 1
    if commonality.is_plain:
        values, exponent = commonality.array, None
        masses, terms = superset_sums(values, inverse=True), superset_sums(values)
    else:
        values, exponent = commonality.split()
        masses, terms = values.copy(), values.copy()
        for bit in range(width):  # a superset's commonality is no larger, so each keeps its scale
            shape = (len(values) >> (bit + 1), 2, values.size * 2**bit // len(values))
            powers = exponent.reshape(shape)
            scale = np.ldexp(1.0, np.maximum(powers[:, 1] - powers[:, 0], -1100).astype(np.intc))
            for sums, sign in (masses.reshape(shape), -1), (terms.reshape(shape), 1):
                sums[:, 0] += sign * scale * sums[:, 1]
    return WideArray(masses, exponent), masses * 2.0 ** min(width + 6, _MAX_BITS_LOST) < terms


def intersect_by_commonality(left: WideArray, right: WideArray) -> WideArray | None:
    """Multiply commonalities and invert; None where the inversion could lose a mass."""
    if not (is_ordinary(left) and is_ordinary(right)):
        return None
    masses, doubtful = invert(WideArray(superset_sums(left.array)) * superset_sums(right.array))
    if not doubtful.any():
        return masses
    focal = _intersections(left.nonzero, right.nonzero)
    return None if (doubtful & focal).any() else masses * focal


def _intersections(left: BoolArray, right: BoolArray) -> BoolArray:
    """Which subsets are the intersection of a pair. Counting the pairs has no round-off."""
    counts = superset_sums(left.astype(float)) * superset_sums(right.astype(float))
    return superset_sums(counts, inverse=True) > 0.5


def intersect_by_halves(left: WideArray, right: WideArray) -> WideArray:
    """Intersect with `3**n` products and no subtraction.

    The last element is in an intersection only when it is in both sets. That leaves three
    problems on a frame without it.
    """
    half, columns = len(left) // 2, left.shape[1]
    if not half:
        return left * right
    lefts = [left[:half], left[half:], left[half:]]
    rights = [right[:half] + right[half:], right[:half], right[half:]]
    if 3 ** half.bit_length() * columns > CACHE_CELLS:
        parts = [intersect_by_halves(a, b) for a, b in zip(lefts, rights, strict=True)]
    else:
        joint = intersect_by_halves(*(WideArray.concatenate(x, axis=1) for x in (lefts, rights)))
        parts = [joint[:, i * columns : (i + 1) * columns] for i in range(3)]
    return WideArray.concatenate([parts[0] + parts[1], parts[2]])
