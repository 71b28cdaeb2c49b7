"""BetP of a conjunction by sampling, for when the conjunction has too many sets to build.

BetP(x) is in proportion to `pl(x) E[1/|A|]`. The contour `pl` is exact, and A is the intersection
of one set from each source, drawn among its sets that hold x. So no draw is lost to conflict.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from evidframe._storage.bitsets import set_sizes, unpack_sets
from evidframe._storage.kernels.limits import refuse_above_limit, refuse_long_wait
from evidframe._storage.kernels.table import CACHE_CELLS, Table, blocks, join
from evidframe.arrays import FloatArray, IntArray, Sets

_SECONDS_PER_WORD = 2e-9
_PREPARED_CELLS = 2**20


def sampled_pignistic(
    tables: Sequence[Table], contour: FloatArray, draws: int, seed: int
) -> tuple[FloatArray, FloatArray]:
    """BetP and its standard error, of the shape `(width, columns)` that the contour has.

    All columns and elements use the same random numbers, so a column's answer does not depend on
    the others, and elements that no source tells apart stay tied.
    """
    (width, columns), count = contour.shape, len(tables)
    if not columns:
        return contour, contour
    refuse_above_limit(draws, max(count, width), 16)
    words = count * width * draws * -(-width // 64)
    refuse_long_wait(words * columns * _SECONDS_PER_WORD, columns, "Or lower the number of draws.")
    uniforms = np.random.default_rng(seed).random((count, draws))
    entries, parts = sum(table.entries for table in tables), []
    for block in blocks(columns, width * max(entries, draws // 4), _PREPARED_CELLS):
        side_by_side = join([table.select(block) for table in tables]).compacted()
        sizes = _drawn_sizes(side_by_side, uniforms)
        parts.append(_estimate(contour[:, block].T, 1 / sizes))
    probabilities, errors = np.concatenate(parts, axis=1)
    return probabilities.T, errors.T


def _drawn_sizes(table: Table, uniforms: FloatArray) -> IntArray:
    """The size of each drawn intersection, with the shape `(rows, width, draws)`."""
    (count, draws), width = uniforms.shape, table.width
    rows = table.columns // count
    sets, shares = _in_fixed_order(table, count)
    ranks = uniforms.argsort(axis=1).argsort(axis=1)
    # In rising order, the random numbers pick each set for a run of draws. This is its length.
    reached = [
        np.searchsorted(np.sort(u), share) for u, share in zip(uniforms, shares, strict=True)
    ]
    runs = np.diff(reached, prepend=0).reshape(count, rows * width, -1)
    sizes = np.empty((rows * width, draws), dtype=np.int64)
    for cells in blocks(rows * width, draws * sets.shape[-1], CACHE_CELLS // 2):
        row = np.arange(*cells.indices(rows * width)) // width
        drawn = _drawn_sets(sets[:, row], runs[:, cells], ranks)
        meet = next(drawn)
        for each in drawn:
            meet &= each
        sizes[cells] = np.einsum("cdw->cd", np.bitwise_count(meet), dtype=np.int64)
    return np.maximum(sizes, 1).reshape(rows, width, draws)


def _drawn_sets(sets: Sets, runs: IntArray, ranks: IntArray) -> Iterator[Sets]:
    """For each source, the set that each cell draws, as words of shape `(cells, draws, words)`."""
    _, cells, _, words = sets.shape
    for own_sets, own_runs, own_ranks in zip(sets, runs, ranks, strict=True):
        rising = own_sets.reshape(-1, words).repeat(own_runs.ravel(), axis=0)
        yield rising.reshape(cells, -1, words).take(own_ranks, axis=1, mode="wrap")


def _in_fixed_order(table: Table, count: int) -> tuple[Sets, FloatArray]:
    """Sort each row's sources and their sets, so that the order they came in does not matter.

    Returns:
        The sets as 64-bit words, of shape `(sources, rows, entries, words)`; and for each element
        the running share of the sets that hold it, of shape `(sources, rows, width, entries)`.
    """
    width, columns = table.width, np.arange(table.columns)
    sets = np.broadcast_to(table.set_matrix, table.amounts.shape)
    members = np.moveaxis(unpack_sets(sets, width), 0, -1)
    padded = np.pad(members, [(0, 0), (0, 0), (0, -width % 64)])
    words = np.ascontiguousarray(np.packbits(padded, axis=-1, bitorder="little")).view(np.uint64)
    sizes = set_sizes(sets)
    order = np.lexsort((*np.moveaxis(words, -1, 0), sizes, -table.amounts.log()), axis=0), columns
    amounts = table.amounts[order]
    # A vacuous source excludes nothing and comes last, so it leaves the others their numbers.
    excluded = np.cumsum(amounts.array * (width - sizes[order]), axis=0)[-1].reshape(count, -1)
    by_source = np.argsort(-excluded, axis=0, kind="stable")
    placed = columns.reshape(count, -1)[by_source, np.arange(by_source.shape[1])]
    totals = np.cumsum((amounts[:, :, None] * members[order]).relative(), axis=0)
    # An element that no set holds has no plausibility, so any set will do for it.
    shares = np.divide(totals, totals[-1], out=np.ones_like(totals), where=totals[-1] > 0)
    return words[order].swapaxes(0, 1)[placed], np.moveaxis(shares, 0, -1)[placed]


def _estimate(contour: FloatArray, inverse_sizes: FloatArray) -> FloatArray:
    """The ratio of two means and its error by the delta method; shape `(2, rows, width)`."""
    draws = inverse_sizes.shape[-1]
    terms = contour[..., None] * inverse_sizes
    totals = terms.sum(axis=1, keepdims=True)
    scale = totals.sum(axis=-1)
    probabilities = terms.sum(axis=-1) / scale
    terms -= probabilities[..., None] * totals
    # One more draw, as far off as a draw can be, stands for the rare sets that none has met.
    others = contour.sum(axis=1, keepdims=True) - contour
    unseen = np.maximum(contour * (1 - probabilities), probabilities * others)
    spread = np.sqrt(np.einsum("rxd,rxd->rx", terms, terms) * draws / (draws - 1))
    return np.stack([probabilities, np.hypot(spread, unseen) / scale])
