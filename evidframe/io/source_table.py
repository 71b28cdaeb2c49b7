"""What a file of sources holds."""

from __future__ import annotations

from collections.abc import Mapping

import attrs

from evidframe.arrays import BoolArray, Real
from evidframe.values.display import format_number
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.validation import Repair


@attrs.frozen
class RepairedSource:
    """A source whose masses did not sum to 1, and what was done about it.

    Attributes:
        line: The source's first line in the file, if the file is a table.
        total: What the masses summed to.
        case: The case in which they did, if the file has cases.
    """

    source: str
    line: int | None
    total: complex
    method: Repair
    case: str | None = None

    def __str__(self) -> str:
        total, rest = format_number(self.total, 7), format_number(1 - self.total, 7)
        done = {
            "rescale": "they were divided by that sum",
            "remainder": f"Θ was given the other {rest}",
        }
        where = f" for {self.case}" if self.case else ""
        return f"The masses of {self.source}{where} summed to {total}, so {done[self.method]}."


@attrs.frozen
class SourceTable:
    """The sources of a file, for one case or for many.

    Attributes:
        names: The name of each source.
        masses: Their mass functions, of one kind and on one frame; repaired, but not discounted.
            If there are cases, each is a batch with a row for each case.
        reliabilities: Each source's reliability, if the file gives any. It is an array where it
            differs between the cases.
        repairs: The repairs that were made.
        cases: The name of each case or time. It is empty if the file has neither.
        times: If the cases are times, each as a number, in rising order. Dates count in seconds.
        present: Which sources each case has, with shape `(sources, cases)`; None if all have all.
        weights: How much each source counts, on the file's scale, if it gives weights.
        groups: The names of the sources in each group, if the file has groups.
        group_weights: How much each group counts, if the file says so.
        reading: Sentences that say how the file was read.
    """

    names: tuple[str, ...]
    masses: tuple[MassFunction, ...]
    reliabilities: tuple[Real, ...] | None = None
    repairs: tuple[RepairedSource, ...] = ()
    cases: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    times: tuple[float, ...] | None = attrs.field(default=None, kw_only=True)
    present: BoolArray | None = attrs.field(default=None, kw_only=True, eq=False)
    weights: tuple[float, ...] | None = attrs.field(default=None, kw_only=True)
    groups: Mapping[str, tuple[str, ...]] = attrs.field(factory=dict, kw_only=True, hash=False)
    group_weights: tuple[float, ...] | None = attrs.field(default=None, kw_only=True)
    reading: tuple[str, ...] = attrs.field(default=(), kw_only=True, eq=False)

    @property
    def frame(self) -> Frame:
        """The hypotheses."""
        return self.masses[0].frame

    def discounted(self) -> tuple[MassFunction, ...]:
        """The masses to fuse: each discounted by its reliability, if the file gives any."""
        if self.reliabilities is None:
            return self.masses
        pairs = zip(self.masses, self.reliabilities, strict=True)
        return tuple(mass.discount(reliability=reliability) for mass, reliability in pairs)
