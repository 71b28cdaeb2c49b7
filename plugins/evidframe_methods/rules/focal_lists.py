"""The focal sets of each source as plain lists, for rules that go through them themselves."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evidframe.primitives import Assignment, FloatArray, IntArray, Sets, WideArray, concatenate

_FEW_SOURCES = 10
_LOG_FEW_TUPLES = math.log(2**14)
_LOG_MOST_WASTE = math.log(4)


class FocalList(NamedTuple):
    """Masses of shape `(entries, rows)`, on sets that have one column if the rows share them."""

    sets: Sets
    masses: WideArray

    @property
    def rows(self) -> int:
        """The size of the flattened batch."""
        return self.masses.shape[1]

    def select(self, rows: slice | IntArray) -> FocalList:
        """Some of the rows."""
        sets = self.sets if self.sets.shape[1] == 1 else self.sets[:, rows]
        return FocalList(sets, self.masses[:, rows])

    @staticmethod
    def joined(lists: Sequence[FocalList]) -> FocalList:
        """The entries of all the lists, end to end."""
        sets = [focal.sets for focal in lists]
        if len({part.shape[1] for part in sets}) > 1:
            sets = [np.broadcast_to(focal.sets, focal.masses.shape) for focal in lists]
        return FocalList(np.concatenate(sets), WideArray.concatenate([x.masses for x in lists]))

    def without_padding(self) -> FocalList:
        """Only as many entries as the longest row needs."""
        is_focal = self.masses.nonzero
        if is_focal.all() or self.masses.has_gradients:
            return self
        longest = int(is_focal.sum(axis=0).max())
        if longest == np.count_nonzero(used := np.asarray(is_focal.any(axis=1))):
            return FocalList(self.sets[used], self.masses[used])
        cells = np.argsort(~is_focal, axis=0, kind="stable")[:longest], np.arange(self.rows)
        return FocalList(np.broadcast_to(self.sets, is_focal.shape)[cells], self.masses[cells])


def focal_lists(sources: Sequence[Assignment]) -> list[FocalList]:
    """The list of each source, without padding."""
    rows, lists = math.prod(sources[0].shape), []
    for source in sources:
        sets, masses = source.sets, source.amounts
        flat = sets.reshape(len(sets), math.prod(sets.shape[1:]))
        lists.append(FocalList(flat, masses.reshape((len(sets), rows))).without_padding())
    return lists


def log_tuples(sources: Sequence[Assignment]) -> FloatArray:
    """For each row, the logarithm of the number of ways to pick a focal set from every source."""
    lengths = [np.count_nonzero(source.amounts.nonzero, axis=0) for source in sources]
    return np.asarray(np.log(lengths).reshape(len(sources), -1).sum(axis=0))


def in_even_groups(
    fuse: Callable[[Sequence[Assignment], list[FocalList]], Assignment],
    sources: Sequence[Assignment],
) -> Assignment:
    """Fuse the sources with their lists, in groups of rows if a few long rows pad the rest."""
    lists = focal_lists(sources)
    rows, padded = lists[0].rows, sum(math.log(len(focal.sets)) for focal in lists)
    if rows < 2 or lists[0].masses.has_gradients or padded + math.log(rows) < _LOG_FEW_TUPLES:
        return fuse(sources, lists)
    needed = log_tuples(sources)
    # Over many sources the cost is linear, so what counts is the padding of a few of them.
    waste = (padded - needed.mean()) * min(1, _FEW_SOURCES / len(sources))
    if waste < _LOG_MOST_WASTE:
        return fuse(sources, lists)
    order = np.argsort(needed, kind="stable")
    halves = ([source.take(half) for source in sources] for half in np.array_split(order, 2))
    fused = concatenate([in_even_groups(fuse, half) for half in halves])
    return fused.take(np.argsort(order).reshape(sources[0].shape))
