"""The conjunction of many tables."""

from collections.abc import Iterator, Sequence

import numpy as np

from evidframe._storage.bitsets import as_sets, set_sizes
from evidframe._storage.kernels import dense, pairing
from evidframe._storage.kernels.limits import (
    MAX_BYTES,
    MAX_PRODUCTS,
    refuse_above_limit,
    refuse_explosion,
    refuse_long_wait,
)
from evidframe._storage.kernels.pairing import MAX_DENSE_WIDTH, TINY_WIDTH, intersect
from evidframe._storage.kernels.ragged import Ragged
from evidframe._storage.kernels.table import CACHE_CELLS, Table, blocks, from_dense, join
from evidframe._storage.wide import WideArray
from evidframe.arrays import FloatArray, Sets

_FORECAST_FROM = 2**17
_MAX_COMMONALITY_WIDTH = 16
_CHEAP_COMMONALITY_WIDTH = 8  # a transform of this size costs no more than one small fusion
_COST_OF_SORTING = 8  # a product that is merged by itself, against one subset of a transform
_FEW_ENTRIES = 8
_PROBED_COLUMNS = 4


def conjoin(tables: Sequence[Table]) -> Table:
    """The conjunction, by the kernel that suits the tables."""
    width, columns = tables[0].width, tables[0].columns
    if columns > _PROBED_COLUMNS and most_entries(tables) * columns * 32 > MAX_BYTES:
        probe = conjoin(_probed(tables))  # so that a result too large to hold is refused at once
        refuse_above_limit(int(probe.lengths().max()), columns, probe.cell_bytes)
    # Inverting may fail in some columns, so it must promise much more than folding.
    if len(tables) < 3 or not all(t.shared for t in tables) or not suits_commonalities(tables, 4):
        return fold(tables)
    parts = []
    for block in blocks(columns, 1 << width, CACHE_CELLS // 2):
        selected = [table.select(block) for table in tables]
        amounts, doubtful = dense.invert(commonality(selected))
        if len(again := np.flatnonzero(doubtful.any(axis=0))):
            exact = fold([table.select(again) for table in selected]).dense()
            order = np.arange(amounts.shape[1])
            order[again] = len(order) + np.arange(len(again))
            amounts = WideArray.concatenate([amounts, exact], axis=1)[:, order]
        parts.append(amounts)
    return from_dense(WideArray.concatenate(parts, axis=1))


def most_entries(tables: Sequence[Table]) -> int:
    """A bound on the entries of the conjunction."""
    entries, subsets = 1, 1 << min(tables[0].width, 40)
    for table in tables:
        entries = min(entries * table.entries, subsets)
    return entries


def _probed(tables: Sequence[Table]) -> list[Table]:
    """A few columns from all over the batch."""
    step = max(1, -(-tables[0].columns // _PROBED_COLUMNS))
    return [table.select(slice(None, None, step)) for table in tables]


def commonality(tables: Sequence[Table]) -> WideArray:
    """The commonality of the conjunction, which is the product of the commonalities."""
    return WideArray.product(WideArray(dense.commonality(table)) for table in tables)


def suits_commonalities(tables: Sequence[Table], gain: float) -> bool:
    """Whether `commonality` can be used, and is at least `gain` times cheaper than `fold`."""
    width, columns = tables[0].width, tables[0].columns
    if width > _MAX_COMMONALITY_WIDTH or not all(dense.is_ordinary(t.amounts) for t in tables):
        return False
    enough, entries, cost = gain * (len(tables) << width), tables[0].entries, 0
    for table in tables[1:]:
        products = entries * table.entries
        cost += products if table.shared else products * _COST_OF_SORTING
        entries = max(entries, table.entries) if table.shared else min(products, 1 << width)
    if cost < enough or width <= _CHEAP_COMMONALITY_WIDTH or columns < 2:
        return cost >= enough
    # That was a bound, which padding and nested sets stay far below. A few columns tell the truth.
    first, *others = _probed(tables)
    running, cost = first.ragged(), 0
    for table in others:
        table = table.compacted() if table.entries > _FEW_ENTRIES else table
        cost += len(running.keys) * table.entries * _COST_OF_SORTING
        if cost >= enough * first.columns:
            return True
        running = running.intersected(table.set_matrix, table.amounts).merged()
    return False


def fold(tables: Sequence[Table]) -> Table:
    """Intersect from the left."""
    parts = []
    for run in folded_runs(tables):
        parts.append(run if isinstance(run, Table) else Table(run.width, *run.merged().padded()))
        refuse_above_limit(parts[-1].entries, tables[0].columns, parts[-1].cell_bytes)
    return join(parts)


def folded_runs(tables: Sequence[Table]) -> Iterator[Table | Ragged]:
    """The conjunction, a run of columns at a time. A ragged run is not yet merged.

    The columns go together for as long as that is cheaper than what each needs by itself.
    """
    running = tables[0]
    for done, source in enumerate(tables[1:], start=1):
        if _goes_apart(running, source):
            rest = [t.compacted() if t.entries > _FEW_ENTRIES else t for t in tables[done:]]
            yield from _ragged_runs(running.ragged(), rest, 0, _Forecast(running, rest))
            return
        running = _intersected(running, source, tables[done + 1 :])
    yield running


def _goes_apart(running: Table, source: Table) -> bool:
    width, columns = running.width, running.columns
    if width <= TINY_WIDTH or columns < 2:
        return False
    if pairing.is_cheaper_apart(running, source):
        return True
    may_be_refused = running.entries * source.entries > _FORECAST_FROM and width > MAX_DENSE_WIDTH
    return may_be_refused and pairing.is_mostly_padding(running, source, any_counts=True)


def _intersected(running: Table, source: Table, remaining: Sequence[Table]) -> Table:
    joint = intersect(running, source)
    _refuse_if_exploding(joint.width, joint.sets, running.entries, remaining)
    return joint


class _Forecast:
    """Refuses a batch once its first columns show that the rest would take too long."""

    def __init__(self, running: Table, sources: Sequence[Table]) -> None:
        self._tables = running, sources
        self._unit = pairing.cost_of_merging(running.width) * pairing.SECONDS_PER_COST
        self._spent, self._next_look = 0.0, 0.25

    def charge(self, products: int, reached: int) -> None:
        """Count the products of a step on a run that ends before the column `reached`."""
        self._spent += products * self._unit
        if self._spent > self._next_look:
            self._next_look = 1.5 * self._spent
            bounds = self._most_products() * self._unit
            refuse_long_wait(np.minimum(bounds[reached:], self._spent / reached).sum(), len(bounds))

    def _most_products(self) -> FloatArray:
        running, sources = self._tables
        entries, total = running.lengths().astype(float), np.zeros(running.columns)
        for source in sources:
            products = entries * source.lengths()
            total, entries = total + products, np.minimum(products, 2.0 ** min(running.width, 25))
        return total


def _ragged_runs(
    running: Ragged, tables: Sequence[Table], start: int, forecast: _Forecast
) -> Iterator[Table | Ragged]:
    """Halve a run whenever it outgrows the cache, so memory stays bounded.

    A column that outgrows it alone goes on as a single mass function would, with the same
    kernels and the same limits.
    """
    columns = running.columns
    for done, source in enumerate(tables):
        if done:
            running = running.merged()
        products = len(running.keys) * source.entries
        if products <= CACHE_CELLS:
            forecast.charge(products, start + columns)
            running = running.intersected(source.set_matrix, source.amounts)
        elif columns == 1:
            single = Table(running.width, as_sets(running.sets, running.width), running.amounts)
            yield _fold_column(single, [t.compacted() for t in tables[done:]], start, forecast)
            return
        else:
            for half, first in zip(running.halves(), (0, columns // 2), strict=True):
                run = slice(first, first + half.columns)
                rest = [_trimmed(table.select(run)) for table in tables[done:]]
                yield from _ragged_runs(half, rest, start + first, forecast)
            return
    yield running


def _trimmed(table: Table) -> Table:
    """Without the entries that are padding in every column, if there may be many."""
    if table.entries <= _FEW_ENTRIES:
        return table
    return table.keep(np.asarray(table.amounts.nonzero.any(axis=1)))


def _fold_column(running: Table, tables: Sequence[Table], at: int, forecast: _Forecast) -> Table:
    for done, source in enumerate(tables, start=1):
        cost = pairing.cost_of_intersecting(running, source)
        running = _intersected(running, source, tables[done:])
        forecast.charge(cost // pairing.cost_of_merging(running.width), at + 1)
    return running


def _refuse_if_exploding(width: int, sets: Sets, before: int, remaining: Sequence[Table]) -> None:
    """Follow the present growth for as long as the sets are large enough to be split."""
    if not remaining or len(sets) <= _FORECAST_FROM or width <= MAX_DENSE_WIDTH:
        return
    entries, growth = float(len(sets)), len(sets) / before
    splits_left = np.log2(max(1, set_sizes(sets).mean()))
    for step, source in enumerate(remaining):
        products = entries * int(source.lengths().max())
        if products > MAX_PRODUCTS:
            refuse_explosion(int(products))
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
