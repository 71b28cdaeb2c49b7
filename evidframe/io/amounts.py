"""Read the values of entries whose roles are known, into checked mass functions."""

import datetime
import math
import re

import attrs
import numpy as np

from evidframe._storage import Assignment
from evidframe.arrays import FloatArray, IntArray, Real, unwrap
from evidframe.errors import EvidframeError, TooLargeError
from evidframe.io.column_roles import Role, option
from evidframe.io.entries import Entries, ranks_within
from evidframe.io.hypotheses import Hypotheses
from evidframe.io.sheets import Column, distinct_rows
from evidframe.io.source_table import RepairedSource, SourceTable
from evidframe.io.traits import trait_values
from evidframe.values.display import format_number
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import narrowest_kind
from evidframe.values.validation import TOLERANCE, Repair

MAX_NUMBERS = 60_000_000

_SPARSE = 10  # of so many sources, a case has fewer than one
_FEW_SLOTS = 100_000


def repairs_of(masses: Entries, repair: Repair | None, other_way: str) -> list[RepairedSource]:
    """The repairs to make, or an error that offers those that would serve."""
    totals, firsts = masses.totals(), masses.records[1]
    off = np.flatnonzero(np.abs(totals - 1) > TOLERANCE)
    off = off[np.argsort(firsts[off])]
    blank = firsts[off[totals[off] == 0]]
    if len(blank) > 1 and blank[0] == 0 and not masses.case[0]:
        raise masses.error(
            0,
            f"{masses.who(0)} and {masses.who(blank[1])} have no masses, as the titles of cases "
            "would. Name the cases in a column 'case'. If they are sources that know nothing, give "
            "them 1 under Θ.",
        )
    made = []
    for at, total in zip(firsts[off].tolist(), totals[off].tolist(), strict=True):
        total = total if total.imag else total.real
        serves = {"rescale": total != 0, "remainder": total.imag or total.real < 1}
        if repair is None or not serves[repair]:
            figure, rest = format_number(total, 7), format_number(1 - total, 7)
            effects = {
                "rescale": "to divide them by their sum",
                "remainder": f"to give the other {rest} to Θ",
            }
            ways = ", or ".join(f"--repair {way} {effects[way]}" for way in serves if serves[way])
            sentences = [
                f"the masses of {masses.who(at)} sum to {figure}, not 1.",
                "They look like percentages." if abs(total - 100) <= 1 else "",
                other_way,
                f"{'Otherwise correct' if other_way else 'Correct'} them, or use {ways}.",
                "" if total else "If the row is the title of a case, use a column 'case' instead.",
                f"In all, {len(off):,} sources do not sum to 1." * (len(off) > 1 and not repair),
            ]
            raise masses.error(at, " ".join(filter(None, sentences)))
        line = int(masses.line[at]) if masses.sheets[masses.file[at]].unit else None
        made.append(RepairedSource(masses.source[at], line, total, repair, masses.case[at] or None))
    return made


def are_votes(masses: Entries) -> bool:
    """Whether each of several sources names one set, with a confidence that leaves a rest."""
    if not 1 < len(masses.line) == len(masses.records[1]):
        return False
    if (over := masses.value.real > 1 + TOLERANCE).any():
        at = over.argmax()
        raise masses.error(
            at,
            f"{masses.who(at)} gives {masses.value[at].real:g} to {masses.key[at]!r}, but a "
            "confidence lies between 0 and 1. For percentages, end the header in (%).",
        )
    return bool((masses.value != 1).any())


def in_time_order(entries: Entries, column: str) -> tuple[Entries, tuple[float, ...]]:
    """The entries with their cases sorted as times, and those times as numbers."""
    words, codes = entries.case.words, entries.case.codes
    moments = np.array(list(map(_moment, words)))
    if (flawed := np.isnan(moments)[codes]).any():
        raise entries.error(
            flawed.argmax(),
            f"{entries.case[flawed.argmax()]!r} is not a time. Write times as numbers, as 14:05 or "
            f"as 2026-03-31 14:05, or fuse each apart with {option(column, Role.CASE)}.",
        )
    times, firsts, places = np.unique(moments, return_index=True, return_inverse=True)
    case = Column(column, [words[at] for at in firsts], places[codes])
    return attrs.evolve(entries, case=case), tuple(times.tolist())


def _moment(text: str) -> float:
    """A number as it is, a date or a time of day in seconds, and NaN for anything else."""
    if re.fullmatch(r"-?\d*[.,]?\d+(?:[eE][-+]?\d+)?", text):
        return float(text.replace(",", "."))
    text = re.sub(r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1", text).replace("/", "-")
    text = re.sub(r"^(?=\d\d?:)", "1970-01-01 ", text)
    try:
        moment = datetime.datetime.fromisoformat(re.sub(r"(?<=[- ])(?=\d\b)", "0", text))
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


def with_traits(entries: Entries, roles: dict[str, Role]) -> SourceTable:
    """The names, cases, groups, weights and reliabilities, in a table that has no masses yet."""
    names, sources, cases = entries.source.words, entries.source.codes, entries.case.codes
    records, firsts = entries.records
    present = np.zeros((len(names), len(entries.case.words)), dtype=bool)
    present[sources, cases] = True

    reliabilities = None
    if (given := trait_values(entries, roles, Role.RELIABILITY, records)) is not None:
        by_case = np.full(present.shape, np.nan)
        by_case[sources[firsts], cases[firsts]] = given
        reliabilities = tuple(map(_reliability, by_case))

    groups: dict[str, list[str]] = {}
    group_weights = None
    if any(entries.group.words):
        of_source = np.zeros(len(names), dtype=int)
        of_source[sources] = entries.group.codes
        if (moved := of_source[sources] != entries.group.codes).any():
            raise entries.error(moved.argmax(), f"{entries.who(moved.argmax())} is in two groups.")
        # A source outside every group is a group of its own.
        group_names = [
            entries.group.words[at] or name for at, name in zip(of_source, names, strict=True)
        ]
        for group, name in zip(group_names, names, strict=True):
            groups.setdefault(group, []).append(name)
        owners = Column.of("", group_names, sources).codes
        group_weights = _weights(entries, roles, Role.GROUP_WEIGHT, owners)
    elif Role.GROUP_WEIGHT in roles.values():
        raise entries.error(0, "there are group weights, but no column 'group'.")
    return SourceTable(
        tuple(names),
        (),
        reliabilities,
        cases=tuple(filter(None, entries.case.words)),
        present=None if present.all() else present,
        weights=_weights(entries, roles, Role.WEIGHT, sources),
        groups={group: tuple(members) for group, members in groups.items()},
        group_weights=group_weights,
    )


def _reliability(by_case: FloatArray) -> Real:
    """One that is given for some cases only holds for all; else a blank is 1."""
    given = np.unique(by_case[~np.isnan(by_case)])
    return unwrap(
        np.nan_to_num(by_case, nan=1.0) if len(given) > 1 else np.asarray(given.min(initial=1))
    )


def _weights(
    entries: Entries, roles: dict[str, Role], role: Role, owners: IntArray
) -> tuple[float, ...] | None:
    if (weights := trait_values(entries, roles, role, owners)) is None:
        return None
    what = role.replace("-", " ")
    if (lacking := np.isnan(weights)[owners]).any():
        at = lacking.argmax()
        raise entries.error(at, f"{entries.who(at)} has no {what}, but others have. Give it one.")
    if not weights.any():
        raise entries.error(0, f"every {what} is 0. At least one must be larger.")
    return tuple(weights.tolist())


def with_shared_sources(entries: Entries, roles: dict[str, Role]) -> Entries:
    """Number the sources within each case, if each case has its own few among very many."""
    records, firsts = entries.records
    slots = len(entries.source.words) * len(entries.case.words)
    if slots <= max(_FEW_SLOTS, _SPARSE * len(firsts)):
        return entries
    if any(entries.group.words) or Role.WEIGHT in roles.values():
        _require_room(slots)
        return entries
    ranks = ranks_within(entries.case.codes[firsts])
    names = [f"source {rank + 1}" for rank in range(ranks.max() + 1)]
    return attrs.evolve(entries, source=Column("", names, ranks[records]))


def refuse_second_masses(masses: Entries, sets: Hypotheses) -> None:
    """Two spellings of a set may both be listed only if one has no mass."""
    same = Column.of("", map(hex, sets.masks), masses.key.codes)
    every = np.arange(len(masses.line))
    checks = [(masses.key, every)]
    if len(same.words) < len(masses.key.words):
        checks.append((same, np.flatnonzero(masses.value)))
    for column, among in checks:
        pairs = masses.records[0][among] * len(column.words) + column.codes[among]
        if (again := among[ranks_within(pairs) > 0]).size:
            at, mask = again[0], sets.masks[masses.key.codes[again[0]]]
            if column is masses.key:
                advice = (
                    "Delete one of them if it is a repeat, give two sources two names, or tell two "
                    "cases apart by a column 'case'. If a comma split a set such as a,b into two "
                    "cells, write it as a|b."
                )
            else:
                spelt = zip(masses.key.words, sets.masks, strict=True)
                first, second, *_ = (key for key, its in spelt if its == mask)
                advice = f"{first!r} and {second!r} are the same set, so add up their masses."
                if mask == sets.frame.full:
                    advice += " If there are more hypotheses, list them all with --frame."
            focal = sets.frame.describe(mask)
            raise masses.error(at, f"{masses.who(at)} has a second mass for {focal}. {advice}")


def mass_functions(
    masses: Entries, sets: Hypotheses, table: SourceTable, repair: Repair | None
) -> tuple[MassFunction, ...]:
    """A mass function for each source of a table, or a batch with a row for each of its cases."""
    frame, values, filled = sets.frame, masses.value, masses.value != 0
    is_empty = np.array([mask == 0 for mask in sets.masks])[masses.key.codes]
    kind = narrowest_kind(is_open=(filled & is_empty).any(), is_complex=bool(values.imag.any()))
    if not kind.is_complex and (negative := values.real < 0).any():
        at = negative.argmax()
        raise masses.error(
            at,
            f"{masses.who(at)} has {values[at].real:g} under {masses.key[at]!r}, but a real mass "
            "cannot be negative.",
        )
    count = len(masses.case.words)
    _require_room(count * len(distinct_rows([masses.source, masses.key])[1]))
    order = np.argsort(masses.source.codes, kind="stable")
    ends = np.cumsum(np.bincount(masses.source.codes))[:-1]
    functions = []
    for source, own in enumerate(np.split(order, ends)):
        keys, places = np.unique(masses.key.codes[own], return_inverse=True)
        amounts = np.zeros((len(keys), count), dtype=values.dtype)
        amounts[places, masses.case.codes[own]] = values[own]
        by_mask = {} if table.present is None else {frame.full: 1.0 - table.present[source]}
        for key, row in zip(keys.tolist(), amounts, strict=True):
            by_mask[sets.masks[key]] = by_mask.get(sets.masks[key], 0) + row
        focal = {
            mask: row if table.cases else row.item() for mask, row in by_mask.items() if row.any()
        }
        nothing = {frame.full: np.zeros(count) if table.cases else 0.0}
        is_off = (np.abs(sum(by_mask.values()) - 1) > TOLERANCE).any()
        try:
            assignment = Assignment.of(frame.width, focal or nothing)
            functions.append(
                kind.from_assignment(frame, assignment, repair=repair if is_off else None)
            )
        except EvidframeError as error:
            raise masses.error(own[0], str(error)) from None
    return tuple(functions)


def _require_room(numbers: int) -> None:
    if numbers > MAX_NUMBERS:
        raise TooLargeError(
            f"The cases times the sets of all sources are {numbers:,} numbers, and the limit is "
            f"{MAX_NUMBERS:,}. Split the file by its cases."
        )
