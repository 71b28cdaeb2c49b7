"""Inner products of mass functions, under the Jaccard index of their sets or another."""

import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from evidframe.errors import TooLargeError
from evidframe.primitives import (
    Aligned,
    FloatArray,
    IntArray,
    Numbers,
    Sets,
    blocks,
    set_sizes,
    superset_sums,
)

SetIndex: TypeAlias = Callable[[IntArray, IntArray], FloatArray]
"""A symmetric number for each two sets, given as words."""

MAX_SETS = 2**16
_MAX_DENSE_WIDTH = 24
_WORD = 63
_TABULATED = 64
_FEW_DIFFERENCES = 2**12
_CANCELLING = 1e-6  # a squared distance this small against its terms has lost too many digits


def as_words(sets: Sets) -> IntArray:
    """Bitmasks cut into machine words along a new last axis, so that pairing them is fast."""
    if sets.dtype != object:
        return sets[..., None]
    shifts = range(0, sets.max(initial=1).bit_length(), _WORD)
    return np.stack([(sets >> shift & (1 << _WORD) - 1).astype(np.int64) for shift in shifts], -1)


def overlap(first: IntArray, second: IntArray) -> FloatArray:
    """The size of the intersection of sets that are given as words."""
    sizes: FloatArray = np.bitwise_count(first[..., 0] & second[..., 0]).astype(float)
    for word in range(1, first.shape[-1]):
        sizes += np.bitwise_count(first[..., word] & second[..., word])
    return sizes


def jaccard(first: IntArray, second: IntArray) -> FloatArray:
    """The size of the intersection over that of the union, with `J(∅, ∅) = 1`."""
    both = overlap(first, second)
    either = overlap(first, first) + overlap(second, second) - both
    return np.divide(both, either, out=np.ones_like(both), where=either > 0)


def applied(sets: Sets, vectors: Numbers, index: SetIndex = jaccard) -> Numbers:
    """For each set A, the sum over B of `index(A, B) x(B)`.

    Args:
        sets: As `align` gives them: `(entries, *batch)`, with axes of length 1 if shared.
        vectors: Shape `(entries, count, *batch)`, which the result has too.
        index: The number for two sets.
    """
    entries, size = len(sets), math.prod(sets.shape[1:])
    if size == 1:
        shared, flat = sets.reshape(entries), vectors.reshape(entries, math.prod(vectors.shape[1:]))
        if entries <= _TABULATED and max(shared.tolist(), default=0) < _TABULATED:
            places = shared.astype(int, copy=False)
            images: Numbers = np.dot(_table(index).take(places, 0).take(places, 1), flat)
            return images.reshape(vectors.shape)
        if (
            index is jaccard
            and isinstance(flat, np.ndarray)
            and _suits_transforms(shared, flat.shape[1])
        ):
            return _jaccard_by_transforms(shared, flat).reshape(vectors.shape)
        refuse_too_many(entries)
        words, times = as_words(shared), _multiplier(flat.T)
        parts = [times(index(words[:, None], words[rows])).T for rows in blocks(entries, entries)]
        return np.concatenate(parts).reshape(vectors.shape)
    refuse_too_many(entries)
    own = as_words(sets.reshape(entries, size).T)
    stacked = vectors.reshape(entries, vectors.shape[1], size).transpose(2, 0, 1)
    result = np.empty(stacked.shape, dtype=vectors.dtype)
    for columns in blocks(size, entries**2):
        for rows in blocks(entries, entries):
            indices = index(own[columns, rows, None], own[columns, None])
            result[columns, rows] = indices @ stacked[columns]
    return result.transpose(1, 2, 0).reshape(vectors.shape)


@functools.cache
def _table(index: SetIndex) -> FloatArray:
    """The index of every two subsets of a small frame."""
    words = as_words(np.arange(_TABULATED))
    return index(words[:, None], words)


def _multiplier(matrix: Numbers) -> Callable[[Numbers], Numbers]:
    """Multiplication by a matrix, which is mostly zeros if many sources each have a few sets."""
    is_small = matrix.size < 2**18
    if (
        is_small
        or not isinstance(matrix, np.ndarray)
        or 32 * np.count_nonzero(matrix) > matrix.size
    ):
        return matrix.__matmul__
    from scipy.sparse import csr_array

    return csr_array(matrix).__matmul__


def refuse_too_many(entries: int) -> None:
    """Raise an error if there are too many focal sets to compare every two."""
    if entries > MAX_SETS:
        raise TooLargeError(
            f"This measure compares every two of {entries:,} focal sets, and its limit is "
            f"{MAX_SETS:,} focal sets. Reduce them with toolbox.summarize, or use a measure that "
            "does not compare sets, such as difbetp."
        )


def _suits_transforms(sets: Sets, vectors: int) -> bool:
    if len(sets) <= 64 or (width := int(sets.max()).bit_length()) > _MAX_DENSE_WIDTH:
        return False
    return len(sets) ** 2 * (1 + vectors / 128) > vectors * (8 << width)


def _jaccard_by_transforms(sets: Sets, vectors: Numbers) -> Numbers:
    """Apply the Jaccard index with `n 2**n` operations in place of `4**n`.

    `J(A, B) + 1` is `(|A| + |B|) / |A ∪ B|`, and `1 / |A ∪ B|` is a sum of weights over the sets
    that contain both. So sum over subsets, weight, and sum over supersets.
    """
    width = int(sets.max()).bit_length()
    sizes, complements = set_sizes(sets)[:, None], sets ^ ((1 << width) - 1)
    weights = _union_weights(width)[set_sizes(np.arange(1 << width))][:, None]

    def over_unions(values: Numbers) -> Numbers:
        dense = np.zeros((1 << width, values.shape[1]), dtype=values.dtype)
        dense[complements] = values
        return superset_sums(superset_sums(dense)[::-1] * weights)[sets]

    result = np.empty_like(vectors)
    for columns in blocks(vectors.shape[1], 1 << width):
        own = vectors[:, columns] * (sizes > 0)
        sums = sizes * over_unions(own) + over_unions(sizes * own) - own.sum(axis=0)
        sums[np.abs(sums) < 1e-14 * np.abs(own).sum(axis=0)] = 0  # sets that meet no other
        result[:, columns] = np.where(sizes > 0, sums, vectors[:, columns])
    return result


@functools.cache
def _union_weights(width: int) -> FloatArray:
    """By size, the weights whose sum over the supersets of a set is 1 over its size."""
    return np.array([0, *(1 / (size * math.comb(width, size)) for size in range(1, width + 1))])


def gram(sets: Sets, vectors: Numbers, index: SetIndex = jaccard) -> Numbers:
    """The inner product of every two vectors, with shape `(count, count, *batch)`."""
    images = applied(sets, vectors, index).conj()
    entries, count, *shape = vectors.shape
    if math.prod(shape) == 1:
        times = _multiplier(vectors.reshape(entries, count).T)
        return times(images.reshape(entries, count)).reshape(count, count, *shape)
    if math.prod(shape) > 8 * count:  # many small products
        products: Numbers = np.einsum("ei...,ej...->ij...", vectors, images)
        return products
    products = np.moveaxis(vectors, (0, 1), (-1, -2)) @ np.moveaxis(images, (0, 1), (-2, -1))
    return np.moveaxis(products, (-2, -1), (0, 1))


def squared_norms(sets: Sets, vectors: Numbers) -> FloatArray:
    """The inner product of each vector with itself, with shape `(count, *batch)`."""
    squares: FloatArray = np.einsum("e...,e...->...", vectors.conj(), applied(sets, vectors)).real
    return np.abs(squares)


def squared_distance(pair: Aligned) -> FloatArray:
    """The squared norm of the difference of two sources."""
    values = pair.values
    square: FloatArray = squared_norms(pair.sets, values[:, :1] - values[:, 1:])[0]
    return square


def squared_distances(sources: Aligned) -> FloatArray:
    """`squared_distance` for every two sources, with shape `(count, count, *batch)`."""
    values = sources.values
    entries, count, *shape = values.shape
    if values.size * count <= _FEW_DIFFERENCES:  # every difference is quick, and nothing cancels
        pairs = (values[:, :, None] - values[:, None]).reshape(entries, count * count, *shape)
        return squared_norms(sources.sets, pairs).reshape(count, count, *shape)
    values = values.reshape(entries, count, math.prod(shape))
    sets = sources.sets.reshape(entries, math.prod(sources.sets.shape[1:]))
    products = gram(sets, values - values[:, :1]).real  # centred, so that less cancels
    norms = products.diagonal().T
    terms = norms + norms[:, None]
    squares: FloatArray = terms - (products + products.swapaxes(0, 1))

    terms *= _CANCELLING
    is_doubtful = squares < terms
    is_doubtful &= ~np.tri(count, dtype=bool)[..., None]
    doubtful = np.flatnonzero(is_doubtful)
    for block in blocks(len(doubtful), entries) if len(doubtful) else ():
        i, j, row = np.unravel_index(doubtful[block], squares.shape)
        differences = (values[:, i, row] - values[:, j, row])[:, None]
        used = differences.any(axis=(1, 2))
        own = sets[used] if sets.shape[1] == 1 else sets[used][:, row]
        exact = squared_norms(own, differences[used])
        squares[i, j, row] = squares[j, i, row] = exact[0]
    return squares.reshape(count, count, *shape)
