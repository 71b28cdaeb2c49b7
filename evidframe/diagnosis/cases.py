"""Fuse many cases as one batch, and say which of them are in doubt."""

# Any stands for JSON, and for columns of text or numbers.

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from evidframe.arrays import FloatArray, IntArray
from evidframe.diagnosis import wording
from evidframe.diagnosis.diagnosis import Diagnosis, documents
from evidframe.diagnosis.outcomes import TOO_LARGE, Outcomes
from evidframe.diagnosis.preparation import Pipelines, Result, run_each, weighs_sources
from evidframe.diagnosis.presentation import Presentation, as_rows, listed, text_table
from evidframe.diagnosis.ranking import Ranking
from evidframe.errors import SettingError, TotalConflictError, nearest
from evidframe.io import SourceTable
from evidframe.lazy import lazy
from evidframe.plotting.cases import plot_cases, plot_ranking
from evidframe.report import Section
from evidframe.roles.selection import Selection
from evidframe.text_table import counted
from evidframe.values.frames import Label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DIAGNOSED = 100
"""Of more cases than this, only the most doubtful get their findings in the JSON."""

_CLOSE = 0.1  # the lead in probability below which a decision is doubtful
_MAX_OVERLAPS = 5


@attrs.frozen(eq=False, repr=False, slots=False)
class CaseDiagnoses(Presentation):
    """The decision for each case of a table. Print it, or index it by a case's name.

    Attributes:
        table: The sources as they were given.
        results: The result of each pipeline by name, as a batch with a row for each case.
        utilities: The utility of each hypothesis, if the cases are ranked.
    """

    table: SourceTable
    results: Mapping[str, Result]
    utilities: Mapping[Label, float] | None = None

    @lazy
    def outcomes(self) -> dict[str, Outcomes]:
        """What each pipeline came to. The first gives the decisions and the ranking."""
        return {name: Outcomes.of(result) for name, result in self.results.items()}

    @property
    def _main(self) -> Outcomes:
        return next(iter(self.outcomes.values()))

    @lazy
    def decisions(self) -> dict[str, str]:
        """The decision for each case, in words."""
        return dict(zip(self.table.cases, self._main.words(), strict=True))

    @lazy
    def ranking(self) -> Ranking | None:
        """The cases by their expected utility, if there are utilities."""
        return Ranking.of(self.table.cases, self._main, self.utilities) if self.utilities else None

    @lazy
    def leads(self) -> FloatArray:
        """How far each case's best probability is ahead of its second; 0 if none was chosen."""
        main = self._main
        scores = main.decision.scores if main.pignistic is None else main.pignistic
        second, best = np.sort(np.pad(scores, ((0, 0), (1, 0))), axis=-1)[:, -2:].T
        is_decided = (main.decision.index >= 0) & ~main.decision.outside & ~main.undefined
        return np.where(is_decided, np.nan_to_num(best - second), 0)

    @lazy
    def _by_doubt(self) -> IntArray:
        return np.lexsort((self.leads, ~self._main.undefined))

    def __getitem__(self, case: str) -> Diagnosis:
        """The full diagnosis of one case, on the sources that it has."""
        table = self.table
        if case not in table.cases:
            raise SettingError(f"There is no case {case!r}.{nearest(case, table.cases[:1000])}")
        row = table.cases.index(case)
        flags = np.any([result.present[:, row] for result in self.results.values()], axis=0)
        kept = np.flatnonzero(flags).tolist()

        def picked(values: Sequence[Any] | None) -> Any:
            return values and tuple(
                values[at][row] if np.ndim(values[at]) else values[at] for at in kept
            )

        def alone(result: Result) -> Result:
            pipeline = result.pipeline.selected(Selection(table.names, kept))
            sources = {table.names[at]: result.sources[at][row] for at in kept}
            return pipeline.run(sources, present=result.present[kept, row])

        one = SourceTable(
            tuple(table.names[at] for at in kept),
            tuple(table.masses[at][row] for at in kept),
            picked(table.reliabilities),
            tuple(repair for repair in table.repairs if repair.case == case),
            weights=picked(table.weights),
            groups=table.groups,
            reading=(*table.reading, f"Only the case {case} is shown."),
        )
        return Diagnosis.of(
            one, {name: alone(r) for name, r in self.results.items()}, self.utilities
        )

    def findings(self) -> list[str]:
        """In plain words, what a reader should know before trusting the decisions."""
        return list(self._findings())

    def _findings(self) -> Iterator[str]:
        main, cases = self._main, self.table.cases
        first, *others = self.outcomes
        if self.ranking is not None:
            yield from _overlaps(self.ranking)
        yield from wording.repairs(self.table)
        if main.fused is None:
            yield TOO_LARGE
        if main.undefined.any():
            which = listed([cases[at] for at in np.flatnonzero(main.undefined).tolist()], "and")
            yield (
                f"The sources of {which} are in total conflict, so {first} is undefined there. "
                "Give them a reliability below 1, or try the rule pcr6."
            )
        for name in others:
            pairs = zip(self.decisions.items(), self.outcomes[name].words(), strict=True)
            differing = [case for (case, word), other in pairs if word != other]
            verdict = f"differently for {listed(differing, 'and')}" if differing else "alike"
            yield f"{first} and {name} decide {verdict}."
        if len(cases) > 1 and self.ranking is None and not main.undefined.any():
            at, close = self._by_doubt[0], np.count_nonzero(self.leads < _CLOSE)
            why = (
                f"leads by {self.leads[at]:.3g}" if self.leads[at] else "is not a single hypothesis"
            )
            yield f"The most doubtful case is {cases[at]}, whose decision {why}."
            if close > 1:
                yield f"In {close:,} cases no hypothesis leads by {_CLOSE} or more."

    def _columns(self) -> dict[str, Any]:
        main, (_, *others) = self._main, self.outcomes
        doubts = np.where(self.leads < _CLOSE, "doubtful", "").tolist()
        if len(doubts) > 1:
            doubts[self._by_doubt[0]] = "most doubtful"
        return {
            "case": self.table.cases,
            "decision": list(self.decisions.values()),
            "probability": main.probabilities(),
            **{f"decision by {name}": self.outcomes[name].words() for name in others},
            **main.figures(),
            "doubt": doubts,
        }

    def rows(self) -> Iterator[Sequence[object]]:
        """A header, and a row for each case: what `evidframe fuse -o` writes."""
        columns = self._columns()
        if self.ranking is not None:
            for name, values in _ranking_columns(self.ranking).items():
                listing = iter(values.tolist())
                columns[name] = [None if skip else next(listing) for skip in self._main.undefined]
        return as_rows(columns)

    def _sections(self, most: int | None) -> Iterator[Section]:
        count, ranking = len(self.table.cases), self.ranking
        shown = count if most is None else min(most, count)
        methods = tuple(wording.other_methods(next(iter(self.results.values())).pipeline))
        yield Section(self._headline(), notes=(*self.findings(), *methods))
        if ranking is not None and ranking.cases:
            best, worst = ranking.possible_ranks
            spans = [f"{a} to {b}" if a < b else "" for a, b in zip(best, worst, strict=True)]
            figures = _ranking_columns(ranking)
            columns = {"rank": list(map(str, figures.pop("rank"))), "case": ranking.cases}
            if np.array_equal(ranking.least, ranking.greatest):
                figures = {"expected utility": ranking.least}
            table = text_table(
                columns | figures | {"could rank": spans}, ranking.order[:shown].tolist()
            )
            yield Section("Ranking", table, (f"These are the best {shown:,}.",) * (shown < count))
        hidden = ["conflict"] if weighs_sources(next(iter(self.results.values())).pipeline) else []
        columns = {
            name: column
            for name, column in self._columns().items()
            if not name.startswith("P(") and name not in hidden
        }
        rows = np.arange(count) if shown == count else self._by_doubt[:shown]
        notes = (f"These are the {shown:,} most doubtful of {count:,} cases.",) * (shown < count)
        yield Section("Cases", text_table(columns, rows.tolist()), notes)

    def _headline(self) -> str:
        if self.ranking is not None and self.ranking.cases:
            ranking, top = self.ranking, self.ranking.order[0]
            best = [ranking.cases[at] for at in np.flatnonzero(ranking.ranks == 1).tolist()]
            ends = dict.fromkeys(f"{end[top]:.3g}" for end in (ranking.least, ranking.greatest))
            return f"Best: {listed(best, 'and')} (expected utility {' to '.join(ends)})"
        tally = Counter(word if word[:4] != "tie " else "a tie" for word in self.decisions.values())
        counts = [f"{word} in {counted(n, 'case')}" for word, n in tally.most_common()]
        return f"Decisions: {listed(counts, 'and')}"

    def plots(self) -> Iterator[tuple[str, Figure]]:
        """The ranking, if there is one, and the fused masses of the cases."""
        main, ranking = self._main, self.ranking
        if ranking is not None and ranking.cases:
            yield "Ranking", plot_ranking(ranking.cases, ranking.least, ranking.greatest)
        if (
            main.fused is not None
            and (rows := self._by_doubt[~main.undefined[self._by_doubt]]).size
        ):
            rows = np.sort(rows[:30])
            yield "Cases", plot_cases([self.table.cases[at] for at in rows], main.fused[rows])

    def to_dict(self) -> dict[str, Any]:
        """What `evidframe fuse --json` prints."""
        cases, ranking = self.table.cases, self.ranking
        objects = documents(self.table, self.results, self.outcomes, self.utilities)
        by_case = dict(zip(cases, objects, strict=True))
        for at in self._by_doubt[:MAX_DIAGNOSED]:
            try:
                by_case[cases[at]]["findings"] = self[cases[at]].findings()
            except TotalConflictError:
                by_case[cases[at]]["findings"] = ["The sources are in total conflict."]
        document = {
            "reading": list(self.table.reading),
            "findings": self.findings(),
            "most_doubtful": cases[self._by_doubt[0]],
        }
        if ranking is not None:
            document |= {
                "ranking": ranking.names,
                "overlaps": dict(ranking.overlaps(_MAX_OVERLAPS * 4)),
            }
        return document | {"cases": by_case}


def diagnose_cases(
    table: SourceTable,
    pipeline: Pipelines = None,
    *,
    utilities: Mapping[Label, float] | None = None,
) -> CaseDiagnoses:
    """Fuse each case of a table, as one batch.

    Args:
        table: What `read_sources` gives for a file with cases.
        pipeline: As for `diagnose`.
        utilities: What each hypothesis is worth, to rank the cases by.
    """
    if not table.cases:
        raise SettingError("The table has no cases. For one case, use diagnose.")
    return CaseDiagnoses(*run_each(table, pipeline, is_ranked=bool(utilities)), utilities)


def _ranking_columns(ranking: Ranking) -> dict[str, Any]:
    return {
        "rank": ranking.ranks,
        "least utility": ranking.least,
        "middle utility": ranking.middle,
        "greatest utility": ranking.greatest,
    }


def _overlaps(ranking: Ranking) -> Iterator[str]:
    if len(ranking.cases) < 2:
        return
    if not ranking.overlapping.any():
        yield "No two intervals of utility overlap, so what is unknown cannot change the order."
        return
    for case, others in ranking.overlaps(_MAX_OVERLAPS):
        yield (
            f"The interval of {case} overlaps with that of {listed(others, 'and')}, so the "
            "evidence does not settle their order."
        )
    if len(ranking.cases) > _MAX_OVERLAPS + 1:
        yield f"In all, {ranking.overlapping.sum():,} cases overlap with another."
