"""Read the masses that experts or sensors give, from tables or from JSON.

First every column gets one role (`layouts`, `traits`, `hypotheses`), and what could be read in two
ways is refused. Only then are the values read (`amounts`).
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

import attrs

from evidframe.errors import DataError, SettingError, require_choice
from evidframe.io import amounts, documents, files
from evidframe.io.column_roles import NAMING, TRAITS, GivenRoles, Role, option
from evidframe.io.entries import Entries, Parts, entries_of, joined
from evidframe.io.hypotheses import Hypotheses
from evidframe.io.layouts import Layout
from evidframe.io.output import PathLike
from evidframe.io.sheets import Sheet, json_sheet, table_sheet
from evidframe.io.source_table import SourceTable
from evidframe.io.traits import trait_roles
from evidframe.text_table import counted, first_few
from evidframe.values.frames import Frame, Label
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import narrowest_kind, widened
from evidframe.values.validation import Repair

MAX_BYTES = 200_000_000

_MAX_LISTED = 8


def read_sources(
    path: PathLike | Sequence[PathLike],
    *,
    sheet: str | None = None,
    frame: Frame | Iterable[Label] | None = None,
    repair: Repair | None = None,
    roles: Mapping[str, str] | None = None,
    parts: Parts | None = None,
    overlap: bool = False,
    encoding: str | None = None,
) -> SourceTable:
    """Read sources from text files, workbooks or JSON.

    In the wide layout a row is a source, the first column is its name, and each other header is
    a set. The long layout has the columns source, set and mass. Either may have columns for the
    case, the group, the weight and the reliability. `SourceTable.reading` says what was found.

    Args:
        path: The file, or several.
        sheet: The sheet of a workbook that has several tables.
        frame: The hypotheses. The default is those that the file names.
        repair: For a source that does not sum to 1: `"rescale"` divides by the sum, and
            `"remainder"` gives the rest to Θ. By default it is refused.
        roles: What some columns or names of sets are, as in `{"U": "whole-frame"}`.
        parts: Whether several files, or the titled blocks of one, are `"cases"`, or hold
            `"sources"` to be fused together.
        overlap: Read `a&b` as an intersection, on a frame whose hypotheses may overlap.
        encoding: The encoding of a text file. By default it is detected.

    Raises:
        DataError: The file cannot be read as it stands, or can be read in two ways. The message
            names the place, the cause and the option for each reading.
        TooLargeError: The file is past a limit.
    """
    if repair is not None:
        require_choice("repair", repair, get_args(Repair))
    if parts is not None:
        require_choice("parts", parts, get_args(Parts))
    if frame is not None and not isinstance(frame, Frame):
        frame = Frame.of(frame)
    given = GivenRoles(roles or {})
    opened = {name: _opened(file, sheet, encoding) for name, file in _by_name(path).items()}
    sheets = {name: found for name, found in opened.items() if isinstance(found, Sheet)}
    if not sheets:
        given.refuse_unused([])
        return _saved_sources({n: s for n, s in opened.items() if isinstance(s, dict)}, frame)
    if len(sheets) < len(opened):
        raise DataError("Saved mass functions cannot be fused with tables. Give one kind of file.")
    if frame is None and (listed := [label for s in sheets.values() for label in s.frame or ()]):
        frame = Frame.of(dict.fromkeys(listed))

    labels = list(map(str, frame or ()))
    layouts = [Layout(found, given, labels, repair is not None) for found in sheets.values()]
    each = {name: entries_of(layout, parts) for name, layout in zip(sheets, layouts, strict=True)}
    entries = joined(each, parts)
    keys = entries.key.words
    known = {
        layout.called(column): role
        for layout in layouts
        for column, role in layout.roles.items()
        if role in TRAITS
    }
    known |= {keys[at]: role for at, role in given.among(keys).items()}
    given.refuse_unused([*keys, *(c.name for layout in layouts for c in layout.columns)])
    return _table(entries, layouts, trait_roles(entries, known, labels), frame, repair, overlap)


def _table(
    entries: Entries,
    layouts: list[Layout],
    roles: dict[str, Role],
    frame: Frame | None,
    repair: Repair | None,
    overlap: bool,
) -> SourceTable:
    times = None
    if clocks := layouts[0].having(Role.TIME):
        entries, times = amounts.in_time_order(entries, layouts[0].called(clocks[0]))
    others = {key: role for key, role in roles.items() if role in (*TRAITS, Role.NOTE)}
    masses = entries.without(list(others))
    sets = Hypotheses(masses, {key: roles[key] for key in roles.keys() - others}, frame, overlap)
    amounts.refuse_second_masses(masses, sets)

    notes, repairs = list(sets.notes), []
    is_long = all(layout.having(Role.SET) and not layout.sources_in_columns for layout in layouts)
    if is_long and repair is None and amounts.are_votes(masses):
        repair = "remainder"
        notes.append("Each source names one set, and the rest of its mass goes to Θ.")
    else:
        repairs = amounts.repairs_of(masses, repair, layouts[0].other_way_round)
        notes += [layouts[0].other_way_round] if repairs and layouts[0].other_way_round else []
    if (shared := amounts.with_shared_sources(entries, roles)) is not entries:
        entries, masses = shared, shared.without(list(others))
        notes.append("The cases share few sources, so those of each case are numbered.")

    table = amounts.with_traits(entries, roles)
    functions = amounts.mass_functions(masses, sets, table, repair)
    table = attrs.evolve(table, masses=functions, repairs=tuple(repairs), times=times)
    reading = [
        *(sentence for layout in layouts[:_MAX_LISTED] for sentence in _about_layout(layout)),
        *_about_table(table),
        *_about_keys(masses.key.words, sets, others, has_no_rest=repair != "remainder"),
        *notes[:_MAX_LISTED],
    ]
    return attrs.evolve(table, reading=tuple(reading))


def _by_name(path: PathLike | Sequence[PathLike]) -> dict[str, PathLike]:
    """Each file by its short name, or by its path if two share one."""
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    if not paths or len({Path(file).resolve() for file in paths}) < len(paths):
        raise SettingError("Give at least one file, and each only once.")
    stems = {Path(file).stem: file for file in paths}
    return stems if len(stems) == len(paths) else {str(file): file for file in paths}


def _opened(
    path: PathLike, sheet: str | None, encoding: str | None
) -> Sheet | dict[str, MassFunction]:
    """The columns of a file, or the masses in one that `save` wrote."""
    origin, content = str(path), files.read_bytes(path, MAX_BYTES)
    if sheet is not None or not files.is_json(content):
        return table_sheet(files.split(content, origin, sheet, encoding, merges=True))
    encoding, notes = files.encoding_of(content, encoding)
    parsed = documents.parse("".join(files.decode(content, origin, encoding)), origin)
    if not documents.is_document(parsed):
        found = json_sheet(parsed, origin)
        return attrs.evolve(found, notes=(*notes, *found.notes))
    saved = documents.build(parsed, origin)
    if isinstance(saved, MassFunction):
        saved = {f"source {number}": row for number, row in enumerate(saved.rows(), 1)}
    if not isinstance(saved, dict) or not saved or any(mass.shape for mass in saved.values()):
        raise DataError(f"{origin} holds neither named mass functions nor one batch of them.")
    return saved


def _saved_sources(saved: dict[str, dict[str, MassFunction]], frame: Frame | None) -> SourceTable:
    masses = {
        name if len(saved) == 1 else f"{file} / {name}": mass
        for file, named in saved.items()
        for name, mass in named.items()
    }
    frame = next(iter(masses.values())).frame if frame is None else frame
    kind = narrowest_kind(
        is_open=any(mass.is_open for mass in masses.values()),
        is_complex=any(mass.is_complex for mass in masses.values()),
    )
    alike = tuple(widened(mass.reordered(frame), kind) for mass in masses.values())
    table = SourceTable(tuple(masses), alike)
    return attrs.evolve(table, reading=tuple(_about_table(table)))


def _about_layout(layout: Layout) -> Iterator[str]:
    if layout.sources_in_columns:
        shape = "a column for each source"
    else:
        shape = "an entry for each mass" if layout.having(Role.SET) else "a row for each source"
    columns = [
        f"the {layout.roles[column]} under {layout.called(column)!r}"
        for column in layout.having(*NAMING)
        if column.name and column.name.lower() != layout.roles[column]
    ]
    yield f"{layout.sheet.origin} has {shape}{', with ' * bool(columns)}{' and '.join(columns)}."
    yield from layout.sheet.notes
    if skipped := [layout.called(column) for column in layout.having(Role.NOTE)]:
        noun = "columns" if skipped[1:] else "column"
        yield f"Skipped {noun}: {first_few(skipped, _MAX_LISTED)}."


def _about_table(table: SourceTable) -> Iterator[str]:
    def listed(what: str, names: Iterable[object]) -> str:
        texts = list(map(str, names))
        rest = f" and {len(texts) - _MAX_LISTED:,} more" if len(texts) > _MAX_LISTED else ""
        count = counted(len(texts), what).replace("hypothesiss", "hypotheses")
        separator = "; " if any("," in text for text in texts[:_MAX_LISTED]) else ", "
        return f"{count}: {separator.join(texts[:_MAX_LISTED])}{rest}."

    noun = "case" if table.times is None else "time"
    if table.cases:
        yield listed(noun, table.cases)
    yield listed("source", table.names)
    if table.present is not None:
        yield f"Some are absent from {(~table.present).any(axis=0).sum():,} of the {noun}s."
    if table.groups:
        yield listed("group", (f"{g} ({len(members)})" for g, members in table.groups.items()))
    yield listed("hypothesis", table.frame)


def _about_keys(
    keys: Sequence[str], sets: Hypotheses, others: dict[str, Role], has_no_rest: bool
) -> Iterator[str]:
    meanings = {sets.frame.full: 'Θ ("I do not know")', 0: '∅ ("none of these")'}
    for mask, meaning in meanings.items():
        if spellings := [key for key, its in zip(keys, sets.masks, strict=True) if its == mask]:
            yield f"{meaning} is written {first_few(spellings, _MAX_LISTED)}."
        elif mask and has_no_rest:
            yield f"Nothing stands for {meaning}; {option('NAME', Role.WHOLE_FRAME)} changes that."
    for key, role in others.items():
        what = role.replace("-", " ")
        yield f"Skipped: {key!r}." if role is Role.NOTE else f"The {what} is under {key!r}."
