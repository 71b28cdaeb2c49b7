"""Read the masses that experts or sensors give, from a table or from JSON."""

import cmath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import get_args

import attrs

from evidframe._storage import Assignment
from evidframe.errors import DataError, EvidframeError, require_choice
from evidframe.io import documents, files
from evidframe.io.layouts import RELIABILITY, Entry, json_entries, table_entries
from evidframe.io.numbers import read_mass
from evidframe.io.output import PathLike
from evidframe.io.sets import SetReader, labels_in, may_be_one_label, members, other_reading
from evidframe.io.spelling import fold, respell, tidy
from evidframe.io.table import SUMMARIES, SUMS
from evidframe.values.display import format_number
from evidframe.values.frames import Frame, Label
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import narrowest_kind, widened
from evidframe.values.validation import TOLERANCE, Repair

MAX_BYTES = 50_000_000

_ROUNDING = 0.01  # how far a typed total may be from the sum of its rounded terms

_TRUST = ("weight", "weights", "trust", "confidence", "credibility", "importance", "discount")

_Sources = dict[str, list[tuple[Entry, complex]]]


@attrs.frozen
class RepairedSource:
    """A source whose masses did not sum to 1, and what was done about it.

    Attributes:
        line: The source's first line in the file, if the file is a table.
        total: What the masses summed to.
    """

    source: str
    line: int | None
    total: complex
    method: Repair

    def __str__(self) -> str:
        total, rest = format_number(self.total, 7), format_number(1 - self.total, 7)
        done = {
            "rescale": "they were divided by that sum",
            "remainder": f"Θ was given the other {rest}",
        }
        return f"The masses of {self.source} summed to {total}, so {done[self.method]}."


@attrs.frozen
class SourceTable:
    """The sources of a file.

    Attributes:
        names: The name of each source.
        masses: Their mass functions, of one kind and on one frame; repaired, but not discounted.
        reliabilities: Each source's reliability, if the file gives any.
        repairs: The repairs that were made.
    """

    names: tuple[str, ...]
    masses: tuple[MassFunction, ...]
    reliabilities: tuple[float, ...] | None = None
    repairs: tuple[RepairedSource, ...] = ()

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


def read_sources(
    path: PathLike,
    *,
    sheet: str | None = None,
    frame: Frame | Iterable[Label] | None = None,
    repair: Repair | None = None,
) -> SourceTable:
    """Read sources from a text file, a workbook or JSON.

    In the wide layout a row is a source, the first column is its name, and each other header is
    a set. The long layout has the columns source, set and mass. The masses are of the narrowest
    kind that holds them all.

    Args:
        path: The file.
        sheet: The sheet of a workbook that has several tables.
        frame: The hypotheses. The default is those that the file names.
        repair: For a source that does not sum to 1: `"rescale"` divides by the sum, and
            `"remainder"` gives the rest to Θ. By default it is refused.

    Raises:
        DataError: The file cannot be read as it stands; the message names the line and the cause.
        TooLargeError: The file is past a limit.
    """
    if repair is not None:
        require_choice("repair", repair, get_args(Repair))
    if frame is not None and not isinstance(frame, Frame):
        frame = Frame.of(frame)
    origin, content = str(path), files.read_bytes(path, MAX_BYTES)
    if sheet is None and files.is_json(content):
        parsed = documents.parse("".join(files.decode(content, origin)), origin)
        if documents.is_document(parsed):
            return _saved_sources(documents.build(parsed, origin), frame, origin)
        entries = json_entries(parsed, origin)
    else:
        entries = table_entries(files.split(content, origin, sheet))

    if not entries:
        raise DataError(f"{origin} holds no sources.")
    return _typed_sources(entries, frame, repair, origin)


def _typed_sources(
    entries: list[Entry], frame: Frame | None, repair: Repair | None, origin: str
) -> SourceTable:
    spellings = respell([tidy(entry.source) for entry in entries])
    entries = [
        entry if name in (None, entry.source) else entry._replace(source=name or "")
        for entry, name in zip(entries, spellings, strict=True)
    ]
    firsts = {entry.source: entry for entry in reversed(entries)}
    sources, reliabilities = _by_source(entries)
    sources = _without_sums(sources)
    _refuse_sources_in_columns(sources, origin)
    if frame is None:
        _refuse_other_figures(sources, origin)
        frame = _frame_of(sources, origin)
    amounts = _on_sets(sources, frame)
    kind = narrowest_kind(
        is_open=any(0 in masses for masses in amounts.values()),
        is_complex=any(value.imag for masses in amounts.values() for value in masses.values()),
    )
    for entry, value in chain.from_iterable(sources.values()):
        if value.real < 0 and not kind.is_complex:
            raise DataError(
                f"{entry.place}: {entry.source!r} has {entry.cell} under {entry.key!r}, but a "
                "real mass cannot be negative."
            )
    repairs = _repairs(sources, firsts, repair)
    masses = []
    for name, by_mask in amounts.items():
        with _at(firsts[name]):
            assignment = Assignment.of(frame.width, by_mask or {frame.full: 0.0})
            method = None if _is_one(_total(sources[name])) else repair
            masses.append(kind.from_assignment(frame, assignment, repair=method))
    given = tuple(reliabilities.get(name, 1.0) for name in sources) if reliabilities else None
    return SourceTable(tuple(sources), tuple(masses), given, repairs)


@contextmanager
def _at(entry: Entry) -> Iterator[None]:
    """Put the place of an entry before the message of an error."""
    try:
        yield
    except EvidframeError as error:
        raise DataError(f"{entry.place}: {error}") from None


def _by_source(entries: list[Entry]) -> tuple[_Sources, dict[str, float]]:
    """Each source's masses, and the reliabilities that are given."""
    sources: _Sources = {}
    reliabilities: dict[str, float] = {}
    for entry in entries:
        name, masses = entry.source, sources.setdefault(entry.source, [])
        if not masses and fold(name) in (*SUMMARIES, "fused", "combined"):
            raise DataError(
                f"{entry.place}: {name!r} looks like a summary of the other sources. Delete it, "
                "or rename it if it is a source."
            )
        if (value := read_mass(entry.cell)) is None:
            raise DataError(
                f"{entry.place}: {name!r} has {entry.cell[:60]!r} under {entry.key!r}, which is "
                "not a mass. Write one as 0.25, 25%, 1/4 or 0.2+0.1i, or leave it blank for zero. "
                "If the column holds no masses, head it 'notes'."
            )
        if entry.key != RELIABILITY:
            masses.append((entry, value))
        elif entry.cell:
            if value.imag or not 0 <= value.real <= 1:
                raise DataError(
                    f"{entry.place}: the reliability of {name!r} is {entry.cell}, but it must lie "
                    "between 0 and 1, or between 0% and 100%."
                )
            if reliabilities.setdefault(name, value.real) != value.real:
                raise DataError(f"{entry.place}: {name!r} has two reliabilities. Give one.")
    return sources, reliabilities


def _without_sums(sources: _Sources) -> _Sources:
    """Leave out a column that only adds up the others."""
    kept = {
        name: [(entry, value) for entry, value in masses if fold(entry.key) not in SUMS]
        for name, masses in sources.items()
    }
    totals = [(_total(sources[name]), _total(kept[name])) for name in sources]
    adds_up = all(abs(whole - 2 * rest) <= _ROUNDING for whole, rest in totals)
    return kept if adds_up and not all(_is_one(whole) for whole, _ in totals) else sources


def _refuse_sources_in_columns(sources: _Sources, origin: str) -> None:
    """Rescaling the rows of a transposed table would hide the mistake."""
    by_set: defaultdict[str, complex] = defaultdict(float)
    for masses in sources.values():
        for entry, value in masses:
            by_set[entry.key] += value
    rows_fit = all(abs(_total(masses) - 1) <= _ROUNDING for masses in sources.values())
    if not rows_fit and by_set and all(abs(total - 1) <= _ROUNDING for total in by_set.values()):
        raise DataError(
            f"{origin}: the columns sum to 1, but the rows do not. If each column is a source, "
            "head the first column 'set'."
        )


def _refuse_other_figures(sources: _Sources, origin: str) -> None:
    """Rescaling would turn a column of weights, totals or ages into a hypothesis."""
    totals = [_total(masses) for masses in sources.values()]
    if any(map(_is_about_whole, totals)):
        return
    rests: defaultdict[str, list[complex]] = defaultdict(list)
    for masses, total in zip(sources.values(), totals, strict=True):
        for entry, value in masses:
            rests[entry.key].append(total - value)
    for key, without in rests.items():
        is_surplus = len(without) == len(sources) > 1 and all(map(_is_about_whole, without))
        if is_surplus or fold(key) in _TRUST:
            raise DataError(
                f"{origin}: {key!r} does not look like a column of masses. Head it 'reliability' "
                "if it says how far to trust each source, from 0 to 1, or 'notes' to skip it. If "
                "it does hold masses, list the hypotheses with --frame."
            )


def _is_about_whole(total: complex) -> bool:
    return any(abs(total / whole - 1) <= _ROUNDING for whole in (1, 100))


def _total(masses: list[tuple[Entry, complex]]) -> complex:
    return sum(value for _, value in masses)


def _is_one(total: complex) -> bool:
    return cmath.isclose(total, 1, abs_tol=TOLERANCE)


def _frame_of(sources: _Sources, origin: str) -> Frame:
    """The hypotheses that the sets name."""
    named: dict[str, list[str]] = {}
    for masses in sources.values():
        for entry, _ in masses:
            if entry.key not in named:
                with _at(entry):
                    named[entry.key] = members(entry.key) or []
    if len(labels := labels_in(named.values())) < 2:
        raise DataError(f"{origin} names fewer than two hypotheses. List them with --frame.")
    lone = {fold(names[0]) for names in named.values() if len(names) == 1}
    for key, names in named.items():
        if may_be_one_label(key, lone):
            raise DataError(
                f"{origin}: {key!r} could be one hypothesis or a set of {len(names)}. Write "
                f"{'|'.join(names)} for the set. If it is one, list the hypotheses between "
                f'vertical bars: --frame "{key}|..."'
            )
    known = set(labels)
    for label in labels:
        if reading := other_reading(label, known):
            raise DataError(
                f"{origin}: {label!r} could be a hypothesis of its own or the set {reading}. "
                f"Write {reading} for the set. If it is a hypothesis, list them all with --frame."
            )
    return Frame.of(labels)


def _on_sets(sources: _Sources, frame: Frame) -> dict[str, dict[int, complex]]:
    """Each source's masses by bitmask."""
    reader = SetReader(frame)
    masks: dict[str, int] = {}
    amounts: dict[str, dict[int, complex]] = {name: {} for name in sources}
    for name, masses in sources.items():
        keys = set()
        for entry, value in masses:
            if entry.key not in masks:
                with _at(entry):
                    masks[entry.key] = reader.mask(entry.key)
            mask = masks[entry.key]
            if entry.key in keys or (value and mask in amounts[name]):
                raise DataError(
                    f"{entry.place}: {name!r} has a second mass for {frame.describe(mask)}. Give "
                    "each source its own name and each set once; in a CSV file, write a|b for a,b."
                )
            keys.add(entry.key)
            if value:
                amounts[name][mask] = value
    return amounts


def _repairs(
    sources: _Sources, firsts: dict[str, Entry], repair: Repair | None
) -> tuple[RepairedSource, ...]:
    """The repairs to make, or an error that offers those that would serve."""
    totals = {name: _total(masses) for name, masses in sources.items()}
    off = {name: total for name, total in totals.items() if not _is_one(total)}
    made = []
    for name, total in off.items():
        offers = {"rescale": "to divide them by their sum"} if total else {}
        if total.imag or total.real < 1:
            offers["remainder"] = f"to give the other {format_number(1 - total, 7)} to Θ"
        if repair is None or repair not in offers:
            ways = ", or ".join(f"--repair {method} {effect}" for method, effect in offers.items())
            percentages = " They look like percentages." if abs(total - 100) <= 1 else ""
            is_one_of_many = len(off) > 1 and not repair
            others = f" In all, {len(off)} sources do not sum to 1." if is_one_of_many else ""
            raise DataError(
                f"{firsts[name].place}: the masses of {name!r} sum to {format_number(total, 7)}, "
                f"not 1.{percentages} Correct them, or use {ways}.{others}"
            )
        made.append(RepairedSource(name, firsts[name].line, total, repair))
    return tuple(made)


def _saved_sources(saved: object, frame: Frame | None, origin: str) -> SourceTable:
    """The sources in a file that `save` wrote: by name, or the rows of a batch."""
    if isinstance(saved, MassFunction):
        saved = {f"source {number}": row for number, row in enumerate(saved.rows(), 1)}
    if not isinstance(saved, dict) or not saved or any(mass.shape for mass in saved.values()):
        raise DataError(f"{origin} holds neither named mass functions nor one batch of them.")
    masses: list[MassFunction] = list(saved.values())
    frame = masses[0].frame if frame is None else frame
    kind = narrowest_kind(
        is_open=any(mass.is_open for mass in masses),
        is_complex=any(mass.is_complex for mass in masses),
    )
    return SourceTable(tuple(saved), tuple(widened(mass.reordered(frame), kind) for mass in masses))
