"""Sources that are absent from some rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, common_shape
from evidframe.arrays import BoolArray, IntArray, broadcast_batch
from evidframe.errors import SettingError, nearest
from evidframe.roles.kinds import Mass
from evidframe.roles.rows import alike_rows, some_rows
from evidframe.roles.selection import by_name

Presence: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
"""Flags of shape `(sources, *batch)`, or the flags of some of the sources by name."""


def in_order(present: Presence, names: Sequence[str] | None) -> ArrayLike:
    """The flags in the order of the sources. A source that a dictionary leaves out is present."""
    if (named := by_name(present)) is None:
        return cast("ArrayLike", present)  # it is no dictionary
    for name in named:
        if name not in (names or ()):
            hint = nearest(str(name), names) if names else " The sources have no names."
            raise SettingError(f"`present` names {name!r}, which is not a source.{hint}")
    return _as_flags([np.asarray(named.get(name, True)) for name in names or ()])


def with_presence(
    sources: Sequence[Mass], present: ArrayLike | None
) -> tuple[Sequence[Mass], BoolArray]:
    """Uniform sources and flags of shape `(sources, *batch)`, broadcast to one batch."""
    count, shape = len(sources), sources[0].shape
    if present is None:
        return sources, np.broadcast_to(True, (count, *shape))
    flags = _as_flags(present)
    if flags.dtype != bool or flags.shape[:1] != (count,):
        raise SettingError(
            f"`present` needs True or False by source and row, of shape {(count, *shape)}, but it "
            f"holds {flags.dtype} of shape {flags.shape}."
        )
    batch = common_shape(shape, flags.shape[1:])
    if batch != shape:
        sources = [source.broadcast_to(batch) for source in sources]
    return sources, broadcast_batch(flags, batch)


def _as_flags(present: ArrayLike) -> BoolArray:
    """One array, also from a list whose sources' flags differ in shape, as in `[True, seen]`."""
    try:
        return np.asarray(present)
    except ValueError:
        if not isinstance(present, list | tuple):
            raise
    parts = [np.asarray(part) for part in present]
    shape = common_shape(*(part.shape for part in parts))
    return np.stack([np.broadcast_to(part, shape) for part in parts])


def vacuous_where_absent(sources: Sequence[Mass], present: BoolArray) -> list[Mass]:
    """The sources, each in its place, with total ignorance in their absent rows."""
    kind, frame = type(sources[0]), sources[0].frame
    vacuous = Assignment.vacuous(frame.width)

    def filled(source: Mass, flags: BoolArray) -> Mass:
        if not flags.any():
            return kind.vacuous(frame, source.shape)
        return kind.from_assignment(frame, source.assignment.where(flags, vacuous))

    return [
        m if flags.all() else filled(m, flags) for m, flags in zip(sources, present, strict=True)
    ]


def by_count(
    sources: Sequence[Mass], present: BoolArray
) -> Iterator[tuple[IntArray, IntArray, list[Mass]]]:
    """Group the rows by how many sources they have, so that each group is a full batch.

    Yields:
        The rows of the flattened batch; which sources they have, of shape `(count, rows)`; and
        those sources, in their order. Rows without a source are left out.
    """
    flags = present.reshape(len(sources), -1)
    counts, size = flags.sum(axis=0), flags.shape[1]
    stacked = type(sources[0]).stack(sources)
    for count in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == count)
        which = flags[:, rows].T.nonzero()[1].reshape(len(rows), count).T
        cells = (stacked.assignment.take(numbers * size + rows) for numbers in which)
        yield rows, which, [stacked.from_assignment(stacked.frame, cell) for cell in cells]


def by_pattern(
    sources: Sequence[Mass], present: BoolArray
) -> Iterator[tuple[IntArray, IntArray, list[Mass]]]:
    """Like `by_count`, in smaller groups whose rows have the very same sources."""
    flags = present.reshape(len(sources), -1)
    for rows in alike_rows(flags):
        if kept := np.flatnonzero(flags[:, rows[0]]).tolist():
            which = np.repeat(np.array(kept)[:, None], len(rows), axis=1)
            yield rows, which, [some_rows(sources[at], rows) for at in kept]
