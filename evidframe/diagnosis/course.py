"""Follow a table of readings over time."""

# Any stands for JSON, for kinds of mass known only at run time, and for columns.

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress, groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from evidframe.diagnosis import wording
from evidframe.diagnosis.outcomes import Outcomes, labels_json, pignistic_of
from evidframe.diagnosis.preparation import Pipeline, run_each
from evidframe.diagnosis.presentation import Presentation, as_rows, listed, text_table
from evidframe.errors import DataError, SettingError, TotalConflictError
from evidframe.io import SourceTable
from evidframe.io.numbers import read_mass
from evidframe.lazy import lazy
from evidframe.plotting.streams import plot_stream
from evidframe.report import Section
from evidframe.streams import Tracker, TrackerState
from evidframe.values.decision import Decision

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@attrs.frozen(eq=False, repr=False, slots=False)
class Course(Presentation):
    """The belief at each time of a table, and the trust in each source. Print it.

    Attributes:
        table: The readings as they were given.
        states: The tracker's state after each time.
    """

    table: SourceTable
    states: Sequence[TrackerState[Any]]

    @lazy
    def outcomes(self) -> Outcomes:
        """The belief and the decision, as a batch with a row for each time."""
        fused = self.states[0].fused.stack([state.fused for state in self.states])
        decision: Decision = self.states[0].decision_rule.decide(fused)
        conflict = np.array([state.conflict for state in self.states])
        undefined = np.zeros(len(self.states), dtype=bool)
        return Outcomes(fused.frame, decision, fused, pignistic_of(fused), conflict, undefined)

    def findings(self) -> list[str]:
        """When the decision changed, and when each source was doubted."""
        times, found = self.table.cases, list(wording.repairs(self.table))
        words = self.outcomes.words()
        changes = [
            f"{words[at]} at {times[at]}"
            for at in range(1, len(words))
            if words[at] != words[at - 1]
        ]
        if changes:
            found.append(
                f"The decision starts as {words[0]}, and becomes {listed(changes, 'and')}."
            )
        doubted = [state.doubted for state in self.states]
        for name in dict.fromkeys(name for names in doubted for name in names):
            runs = groupby(
                zip(times, (name in names for names in doubted), strict=True), itemgetter(1)
            )
            spells = [[time for time, _ in steps] for is_doubted, steps in runs if is_doubted]
            when = [f"from {run[0]} to {run[-1]}" if run[1:] else f"at {run[0]}" for run in spells]
            found.append(f"{name} disagrees with the others, and is doubted {listed(when, 'and')}.")
        return found

    def _columns(self) -> dict[str, Any]:
        return {
            "time": self.table.cases,
            "decision": self.outcomes.words(),
            "probability": self.outcomes.probabilities(),
            **self.outcomes.figures(),
            "doubted": [", ".join(state.doubted) for state in self.states],
        }

    def rows(self) -> Iterator[Sequence[object]]:
        """A header, and a row for each time: what `evidframe fuse -o` writes."""
        trust = {
            f"reliability of {name}": [state.reliabilities.get(name) for state in self.states]
            for name in self.table.names
        }
        return as_rows(self._columns() | trust)

    def _sections(self, most: int | None) -> Iterator[Section]:
        count = len(self.states)
        verdict = wording.verdict(self.outcomes.words()[-1], self.outcomes.probabilities()[-1])
        yield Section(
            f"Decision at {self.table.cases[-1]}: {verdict}", notes=tuple(self.findings())
        )
        columns = {name: column for name, column in self._columns().items() if name[:2] != "P("}
        rows = range(count)[-(most or count) :]
        notes = (f"These are the last {len(rows):,} of {count:,} times.",) * (len(rows) < count)
        yield Section("Times", text_table(columns, list(rows)), notes)

    def plots(self) -> Iterator[tuple[str, Figure]]:
        """The belief and the reliabilities over time."""
        times = np.array(self.table.times)
        are_dates = read_mass(self.table.cases[0]) is None
        yield (
            "Times",
            plot_stream(
                self.states, times=(1000 * times).astype("datetime64[ms]") if are_dates else times
            ),
        )

    def to_dict(self) -> dict[str, Any]:
        """What `evidframe fuse --json` prints."""
        outcomes = self.outcomes
        steps = zip(
            self.table.cases, outcomes.documents(), outcomes.conflicts(), self.states, strict=True
        )
        return {
            "reading": list(self.table.reading),
            "frame": labels_json(outcomes.frame),
            "findings": self.findings(),
            "times": {
                time: (document or {})
                | {
                    "conflict": conflict,
                    "reliabilities": dict(state.reliabilities),
                    "doubted": list(state.doubted),
                }
                for time, document, conflict, state in steps
            },
        }


def follow(
    table: SourceTable, pipeline: Pipeline | None = None, *, memory: float = 0.9, watch: bool = True
) -> Course:
    """Run a `Tracker` through a table that has a column of times.

    Args:
        table: What `read_sources` gives for such a file.
        pipeline: Fuses the readings of one time, and decides.
        memory: The share of belief that survives one step, which is the median gap between times.
        watch: Whether to discount the sources that stop agreeing with the others.
    """
    if table.times is None:
        raise SettingError("The table has no column of times.")
    gaps = np.diff(table.times)
    clock = np.cumsum([0, *gaps]) / (np.median(gaps) if gaps.size else 1)
    table, results = run_each(table, pipeline)
    [result] = results.values()
    tracker = Tracker(table.frame, result.pipeline, memory=memory, watch=watch)
    states = []
    rows = zip(*(mass.rows() for mass in result.sources), strict=True)
    for name, time, masses, flags in zip(table.cases, clock, rows, result.present.T, strict=True):
        readings = dict(compress(zip(table.names, masses, strict=True), flags))
        try:
            states.append(tracker.update(readings, time=time))
        except TotalConflictError:
            raise DataError(
                f"At {name} the readings rule each other out. Give the sources a reliability below "
                "1, or try the rule pcr6."
            ) from None
    note = (
        f"Of the belief, {memory:g} survives each step, which is the median gap between the times."
    )
    return Course(attrs.evolve(table, reading=(*table.reading, note)), states)
