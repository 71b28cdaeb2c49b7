"""The conjunction of many tables."""

from collections.abc import Iterator, Sequence

import numpy as np

from evidframe._storage.bitsets import MACHINE_WIDTH, as_sets, set_sizes
from evidframe._storage.kernels import dense
from evidframe._storage.kernels.pairing import (
    MAX_DENSE_WIDTH,
    MAX_PRODUCTS,
    TINY_WIDTH,
    intersect,
    refuse_explosion,
)
from evidframe._storage.kernels.ragged import Ragged
from evidframe._storage.kernels.table import CACHE_CELLS, Table, blocks, from_dense, join
from evidframe._storage.wide import WideArray
from evidframe.arrays import Sets

_MAX_BATCH_PRODUCTS = 2**31  # shared out among the columns, and over the steps that remain
_LARGE_BATCH = 128  # more columns than this do not make each one's share smaller
_COST_OF_WIDE_SETS = 32  # Python integers against machine ones
_FORECAST_FROM = 2**17
_MAX_COMMONALITY_WIDTH = 16
_COST_OF_SORTING = 8  # a product that is merged by sorting, against one subset of a transform
_FEW_ENTRIES = 16


def conjoin(tables: Sequence[Table]) -> Table:
    """The conjunction, by the kernel that suits the tables."""
    # Inverting may fail in some columns, so it must promise much more than folding.
    if len(tables) < 3 or not all(t.shared for t in tables) or gain_of_commonalities(tables) < 4:
        return fold(tables)
    parts = []
    for block in blocks(tables[0].columns, 1 << tables[0].width, CACHE_CELLS // 2):
        selected = [table.select(block) for table in tables]
        amounts, doubtful = dense.invert(commonality(selected))
        if len(again := np.flatnonzero(doubtful.any(axis=0))):
            exact = fold([table.select(again) for table in selected]).dense()
            order = np.arange(amounts.shape[1])
            order[again] = len(order) + np.arange(len(again))
            amounts = WideArray.concatenate([amounts, exact], axis=1)[:, order]
        parts.append(amounts)
    return from_dense(WideArray.concatenate(parts, axis=1))


def commonality(tables: Sequence[Table]) -> WideArray:
    """The commonality of the conjunction, which is the product of the commonalities."""
    return WideArray.product(WideArray(dense.superset_sums(t.dense().array)) for t in tables)


def gain_of_commonalities(tables: Sequence[Table]) -> float:
    """About how many times cheaper `commonality` is than `fold`; 0 if it cannot be used."""
    width = tables[0].width
    if width > _MAX_COMMONALITY_WIDTH or not all(dense.is_ordinary(t.amounts) for t in tables):
        return 0
    entries, cost = tables[0].entries, 0
    for table in tables[1:]:
        products = entries * table.entries
        cost += products if table.shared else products * _COST_OF_SORTING
        entries = max(entries, table.entries) if table.shared else min(products, 1 << width)
    return cost / (len(tables) << width)


def fold(tables: Sequence[Table]) -> Table:
    """Intersect from the left."""
    if suits_ragged(tables):
        return join([Table(part.width, *part.merged().padded()) for part in fold_ragged(tables)])
    running = tables[0]
    for done, source in enumerate(tables[1:], start=2):
        before, running = running.entries, intersect(running, source)
        _refuse_if_exploding(running.width, running.sets, before, tables[done:])
    return running


def suits_ragged(tables: Sequence[Table]) -> bool:
    """Whether the columns have short lists of their own, which will grow apart."""
    width = tables[0].width
    if len(tables) == 1 or width <= TINY_WIDTH or all(table.shared for table in tables):
        return False
    return width > MAX_DENSE_WIDTH or max(table.entries for table in tables) <= _FEW_ENTRIES * width


def fold_ragged(tables: Sequence[Table]) -> Iterator[Ragged]:
    """Intersect from the left, yielding the last products unmerged, a run of columns at a time.

    A run is halved whenever it outgrows the cache. Memory stays bounded, and a fusion that
    explodes is found on its first column.
    """
    first = tables[0]
    # Every column pays for itself, so a batch may not spend on each what one mass function may.
    budget = _MAX_BATCH_PRODUCTS // min(max(first.columns, 1), _LARGE_BATCH)
    budget //= 1 if first.width <= MACHINE_WIDTH else _COST_OF_WIDE_SETS
    return _fold_runs(first.ragged().merged(), tables[1:], budget)


def _fold_runs(running: Ragged, tables: Sequence[Table], budget: int) -> Iterator[Ragged]:
    for done, source in enumerate(tables):
        before = len(running.sets)
        if running.columns > 1 and before * source.entries > CACHE_CELLS:
            middle = running.columns // 2
            for run in (0, middle), (middle, running.columns):
                halves = [table.select(slice(*run)) for table in tables[done:]]
                yield from _fold_runs(running.select(*run), halves, budget)
            return
        limit = min(MAX_PRODUCTS, budget // (len(tables) - done))
        if before * source.entries > max(limit, CACHE_CELLS):
            refuse_explosion(before * source.entries, limit)
        running = running.intersected(source.set_matrix, source.amounts)
        if remaining := tables[done + 1 :]:
            running = running.merged()
            _refuse_if_exploding(running.width, running.sets, before, remaining)
    yield running


def _refuse_if_exploding(width: int, sets: Sets, before: int, remaining: Sequence[Table]) -> None:
    """Follow the present growth for as long as the sets are large enough to be split."""
    if len(sets) <= _FORECAST_FROM or width <= MAX_DENSE_WIDTH:
        return
    entries, growth = float(len(sets)), len(sets) / before
    splits_left = np.log2(max(1, set_sizes(sets[:: len(sets) // 1000]).mean()))
    for step, source in enumerate(remaining):
        if entries * source.entries > MAX_PRODUCTS:
            refuse_explosion(int(entries * source.entries))
        if step < 2 * splits_left:
            entries = min(entries * growth, 2.0 ** min(width, 100))


def conjoin_stacked(stacked: Table, columns: int) -> Table:
    """The conjunction of many sources that lie side by side, each with a few columns.

    A thousand small sources cost one product of commonalities, or else ten rounds in which half
    of them are intersected with the other half.
    """
    width = stacked.width
    if dense.is_ordinary(stacked.amounts):
        factors = dense.superset_sums(stacked.dense().array).reshape(1 << width, -1, columns)
        amounts, doubtful = dense.invert(WideArray(factors.swapaxes(0, 1)).prod())
        if not doubtful.any():
            return from_dense(amounts)
    vacuous = Table(width, as_sets([(1 << width) - 1], width), WideArray(np.ones((1, columns))))
    while stacked.columns > columns:
        if stacked.columns // columns % 2:
            stacked = join([stacked, vacuous])
        middle = stacked.columns // 2
        stacked = intersect(stacked.select(slice(middle)), stacked.select(slice(middle, None)))
    return stacked
