"""Give each column of a sheet one role, by what it holds and only then by its header.

A table is *wide* if its headers are sets. If one column names the sets, it is *long*, or it has a
column of masses for each source.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

import attrs
import numpy as np

from evidframe.arrays import IntArray, Numbers
from evidframe.errors import DataError
from evidframe.io.column_roles import (
    NAMING,
    PERCENT,
    ROUNDING,
    SOURCE_WORDS,
    TRAITS,
    GivenRoles,
    Role,
    choices,
    is_about_whole,
    option,
    suggested_role,
)
from evidframe.io.numbers import NOT_A_MASS
from evidframe.io.sheets import Column, Sheet, distinct_rows, with_percentages
from evidframe.io.spelling import fold
from evidframe.io.table import SUMS

_SET_MARKS = re.compile(r"(?i)[|∪{]|^(?:θ|theta)$")
_ROW_NUMBER = re.compile(r"(?i)|id|no\.?|nr\.?|#|row|index|unnamed: 0")
_ANSWER = re.compile(r"grade|rating|verdict|diagnosis|answer|vote|choice")
_OUTLINE = re.compile(r"[1-9]\d*(?:\.\d+)?")  # as in 1.1, 1.2, 2
_NUMBERED_SOURCE = re.compile(rf"(?:{SOURCE_WORDS})[ _]?(?:\d+|\b\w)")


class Layout:
    """The role of each column of a sheet.

    Attributes:
        roles: The columns of a wide table that hold figures have no role yet, unless the user gave
            one. Their headers are read later, in the same way as the cells of a column of sets.
    """

    def __init__(
        self, sheet: Sheet, given: GivenRoles, hypotheses: Collection[str], may_repair: bool
    ) -> None:
        self.sheet, self._may_repair = sheet, may_repair
        self._hypotheses = set(map(fold, hypotheses))
        columns = _in_fractions(sheet.columns)
        named = given.among((column.name for column in columns), are_columns=True)
        self.roles = {columns[at]: role for at, role in named.items()}
        self._given = set(self.roles)
        self._positions = {column: at for at, column in enumerate(columns, 1)}
        self.columns = [column for column in columns if column.name or any(column.words)]
        self._suggested = {column: suggested_role(column.name) for column in self.columns}

        figures = self._figures()
        is_long = {Role.SET, Role.MASS} <= {*self._suggested.values(), *self.roles.values()}
        # An id of 1 is within the rounding of a sum of 100.
        has_id = figures and figures[0].numbers.any() and _rows_fit(figures[1:])
        self._all_are_masses = _rows_fit(figures) and not (
            is_long or (has_id and figures[0].is_whole)
        )
        self._follow_headers()
        self._refuse_numbered_answers()
        self._are_plain_votes = self._complete_plain_votes()
        labels = self._labels()
        if not self.having(Role.SET) and (sets := self._column_of_sets(labels)):
            self.roles[sets] = Role.SET
        if self.having(Role.SET):
            self._find_masses(labels)
        self._find_sources_and_cases([column for column in labels if column not in self.roles])
        self._refuse_if_turned()
        self._check()

    def having(self, *roles: Role | None) -> list[Column]:
        """The columns that have one of some roles."""
        return [column for column in self.columns if self.roles.get(column) in roles]

    def called(self, column: Column) -> str:
        """What names a column in an option: its header, or else its position."""
        return column.name or str(self._positions[column])

    @property
    def sources_in_columns(self) -> bool:
        """Whether each column of masses is a source."""
        masses = self.having(Role.MASS)
        is_lone_source = not self.having(Role.SOURCE) and any(
            self._suggested[column] is not Role.MASS for column in masses
        )
        return len(masses) > 1 or is_lone_source

    @property
    def other_way_round(self) -> str:
        """For a wide table whose columns could be the sources, a sentence that says so."""
        sources = self.having(Role.SOURCE)
        if self.having(Role.SET) or len(sources) != 1 or sources[0] in self._given:
            return ""
        sums = np.array([column.numbers.sum() for column in self._figures()]).real
        could_be_masses = len(self.sheet.lines) > 1 and sums.max(initial=0) <= 1 + ROUNDING
        if not could_be_masses or self.having(Role.CASE, Role.TIME):
            return ""
        if self._suggested[sources[0]] or any(_SET_MARKS.search(c.name) for c in self.columns):
            return ""
        way = option(self.called(sources[0]), Role.SET)
        return f"If each column is a source and each row a hypothesis, add {way}."

    def _figures(self, without: Collection[Column] = ()) -> list[Column]:
        """The columns that could hold masses."""
        without = set(without)
        return [
            column
            for column in self.having(None, Role.HYPOTHESIS, Role.WHOLE_FRAME, Role.EMPTY_SET)
            if column.holds_numbers and column not in without
            if self._suggested[column] not in TRAITS and fold(column.name) not in SUMS
        ]

    def _follow_headers(self) -> None:
        """Take a header at its word, unless the sums show that it is a hypothesis."""
        unsure = []
        for column in self.having(None):
            role = self._suggested[column]
            if role is None or role not in (*NAMING, Role.NOTE):
                continue
            if column.holds_numbers and fold(column.name) in self._hypotheses:
                continue
            if not any(column.words):
                self.roles[column] = Role.NOTE
            elif column.holds_numbers and self._all_are_masses and column.numbers.any():
                continue
            elif role is Role.NOTE or not self.having(role):
                self.roles[column] = role
                may_be_skipped = role is Role.TIME or (role is Role.NOTE and not column.is_whole)
                if may_be_skipped and column.holds_numbers and not np.isnan(column.numbers).any():
                    unsure.append(column)
        for column in unsure:  # a date can be a fruit
            is_apart = column is self.columns[0] or self.having(Role.SET)
            if not (is_apart or abs(column.numbers).max() > 100 or _rows_fit(self._figures())):
                ways = choices(self.called(column), Role.HYPOTHESIS, self.roles[column])
                raise self._error(f"the numbers under {column.name!r} could be masses. {ways}")

    def _refuse_numbered_answers(self) -> None:
        """Grades from 1 to 5 name hypotheses, but look like masses that need rescaling."""
        if len(figures := self._figures()) != 1 or self.having(Role.SET, Role.MASS):
            return
        (column,) = figures
        if _ANSWER.fullmatch(fold(column.name)) and column.is_whole and column not in self.roles:
            ways = choices(column.name, Role.SET, Role.MASS)
            raise self._error(
                f"the numbers under {column.name!r} could be grades or masses. {ways}"
            )

    def _complete_plain_votes(self) -> bool:
        """Say whether each source names one set with no number. If so, add a column of ones."""
        if self._figures() or self.having(Role.MASS):
            return False
        words = [column for column in self.having(None) if not column.holds_numbers]
        for column in words:
            if self._suggested[column] is Role.MASS:
                raise self._not_a_mass(column)
        sets = self.having(Role.SET) or [c for c in words if _ANSWER.fullmatch(fold(c.name))]
        if words and not sets:
            raise self._not_a_mass(
                words[-1],
                "If each row is a source that names a hypothesis or a grade, say where with "
                f"{option('COLUMN', Role.SET)}. If each column is such a source, retype the table "
                "with a row for each cell, under the headers case, source and set.",
            )
        names = [column for column in (*self.having(*NAMING), *words) if column not in sets]
        if len(sets) != 1 or not names or self._repeat(names):
            return False
        ones = attrs.evolve(Column.constant("1", len(self.sheet.lines)), name="mass")
        self.columns.append(ones)
        self._positions[ones], self._suggested[ones] = len(self._positions) + 1, Role.MASS
        self.roles |= {sets[0]: Role.SET, ones: Role.MASS}
        note = "No column holds masses, so each source gives 1 to the set that it names."
        self.sheet = attrs.evolve(self.sheet, notes=(*self.sheet.notes, note))
        return True

    def _labels(self) -> list[Column]:
        """The columns without a role that name things, in words or by whole numbers."""
        figures = self._figures()
        words = [column for column in self.having(None) if not column.holds_numbers]
        if self._all_are_masses or not figures:
            return words
        first, has_sets = self.columns[0], bool(self.having(Role.SET))
        numbered = [
            column
            for column in figures
            if column not in self.roles and fold(column.name) not in self._hypotheses
            if column.is_whole or (column is first and all(map(_OUTLINE.fullmatch, first.words)))
            if not (has_sets and self._suggested[column] is Role.MASS)
        ]
        rest = self.having(Role.MASS) or self._figures(without=numbered)
        masses = [c for c in rest if Role.MASS in (self._suggested[c], self.roles.get(c))]
        is_long = len(masses) == len(rest) == 1 and (has_sets or not _rows_fit(numbered))
        if not is_long:
            numbered = self._numbers_that_name(numbered, words, figures)
        labels = sorted([*words, *numbered], key=self._positions.__getitem__)
        is_index = first in numbered and _ROW_NUMBER.fullmatch(first.name)
        has_other_names = labels[1:] or self.having(Role.SOURCE, Role.SET)
        if is_index and has_other_names and not self._repeat([first]):
            self.roles[labels.pop(0)] = Role.NOTE
        return labels

    def _numbers_that_name(
        self, numbered: list[Column], words: list[Column], figures: list[Column]
    ) -> list[Column]:
        """Whole numbers are counts, unless they come before other names or the rest sum to 1."""
        naming, at = [*self.having(*NAMING), *words], self._positions
        last = max((at[column] for column in naming if at[column] < at[figures[-1]]), default=0)
        found = [column for column in numbered if at[column] < last]
        surplus = [
            column
            for column in numbered[:5]
            if column.numbers.any() and _rows_fit(self._figures(without=[column, *found]))
        ]
        if not (words or self.having(Role.SOURCE, Role.SET)):  # the sources need names
            is_name = figures[0] is self.columns[0] or figures[0] in surplus
            return [*found, figures[0]] if is_name and figures[0] in numbered else found
        lacks_cases = self.having(Role.SOURCE) and self._repeat(naming + found)
        return found + surplus[:1] if lacks_cases else found

    def _column_of_sets(self, labels: list[Column]) -> Column | None:
        """The column that names sets, if the table has one."""
        figures = self.having(Role.MASS) or self._figures(without=labels)
        has_sources = bool(self.having(Role.SOURCE))
        if not (labels and figures):
            return None
        if any(
            self._names_set(c.name) or self.roles.get(c) not in (None, Role.MASS) for c in figures
        ):
            return None  # the headers are the sets
        if len(labels) + has_sources > 1 and len(self.sheet.lines) > 1:
            masses = figures
            if len(figures) > 1:  # beside the masses may be other numbers, such as ages
                masses = [] if _rows_fit(figures) else self._likely_masses(figures, labels)
            if masses:
                return self._sets_of_long(labels, masses[0])
        with_theta = (c for c in labels if any(fold(word) in ("θ", "theta") for word in c.words))
        if (column := next(with_theta, None)) or has_sources:
            return column
        fitting = is_about_whole(sum(column.numbers for column in figures)).mean()
        # Under a repair, or if many rows sum to 1 as well, the sums of the columns may be chance.
        may_turn = len(labels) == 1 and fitting < 0.5 and not self._may_repair
        is_turned = (
            all(_NUMBERED_SOURCE.fullmatch(fold(column.name)) for column in figures)
            or (fitting < 1 and any(map(self._names_set, labels[-1].words)))
            or (may_turn and _is_turned(labels[0], figures))
        )
        return labels[-1] if is_turned else None

    def _names_set(self, text: str) -> bool:
        return _SET_MARKS.search(text) is not None or fold(text) in self._hypotheses

    def _refuse_if_turned(self) -> None:
        """A repair of the rows would hide that the sources are the columns."""
        figures = self._figures()
        if self.having(Role.SET) or any(self._names_set(column.name) for column in figures):
            return
        for column in self.having(Role.SOURCE):
            if column not in self._given and _is_turned(column, figures):
                ways = choices(self.called(column), Role.SET, Role.SOURCE)
                raise self._error(
                    "the columns sum to 1, but the rows do not, so each column could be a source. "
                    f"Say what column {self.called(column)!r} holds. {ways}"
                )

    def _likely_masses(self, figures: list[Column], sets: list[Column]) -> list[Column]:
        """The columns that sum to 1 over one that could name sets, or else are headed as masses."""
        whole = [c for c in figures if any(self._sum_to_one(c, over, sets) for over in sets)]
        return whole or [column for column in figures if self._suggested[column] is Role.MASS]

    def _sum_to_one(self, masses: Column, sets: Column, labels: list[Column]) -> bool:
        """Whether the masses sum to 1 in the rows that differ only in their set."""
        others = [c.names for c in (*labels, *self.having(*NAMING)) if c is not sets]
        sources = distinct_rows(others)[0] if others else np.zeros_like(self.sheet.lines)
        return bool(is_about_whole(sums_by(sources, masses.numbers)).all())

    def _sets_of_long(self, labels: list[Column], masses: Column) -> Column:
        def others(column: Column) -> list[Column]:
            return [other for other in (*labels, *self.having(*NAMING)) if other is not column]

        clues: list[Callable[[Column], bool]] = [
            lambda column: True,  # there may be only one
            lambda column: any(map(self._names_set, column.words)),
            lambda column: self._sum_to_one(masses, column, labels),
            lambda column: _ANSWER.fullmatch(fold(column.name)) is not None,
            lambda column: not self._repeat(others(column)),  # each source votes once
            lambda column: any(re.search(r"\w,\w", word) for word in column.words),
        ]
        for clue in clues:
            if len(found := list(filter(clue, labels))) == 1:
                return found[0]
        ways = " or ".join(option(self.called(column), Role.SET) for column in labels)
        raise self._error(f"it is not clear which column names the hypotheses. Add {ways}.")

    def _find_masses(self, labels: list[Column]) -> None:
        """Beside a column of sets is one column of masses, or one for each source."""
        numeric = [column for column in self.having(None) if column not in labels]
        plain = [column for column in numeric if self._suggested[column] not in TRAITS]
        if not self.having(Role.MASS):
            masses = numeric
            if self.having(Role.SOURCE) or Role.MASS in map(self._suggested.get, plain):
                likely = self._likely_masses(plain, self.having(Role.SET)) if plain[1:] else []
                masses = (likely or plain)[:1]
            self.roles |= dict.fromkeys(masses, Role.MASS)
        for column in numeric:
            if column in self.roles:
                continue
            if (role := self._suggested[column]) is None or role not in TRAITS:
                masses = self.having(Role.MASS)
                is_sure = masses[0] in self._given or self._suggested[masses[0]] is Role.MASS
                first = Role.CASE if is_sure else Role.MASS
                ways = choices(self.called(column), Role.RELIABILITY, Role.WEIGHT, first, Role.NOTE)
                raise self._error(
                    f"the masses seem to be under {self.called(masses[0])!r}, but it is not clear "
                    f"what the numbers under {self.called(column)!r} are. {ways}"
                )
            self.roles[column] = role

    def _find_sources_and_cases(self, labels: list[Column]) -> None:
        if not self.having(Role.SOURCE) and len(self.having(Role.MASS)) < 2:
            groups = [column for column in self.having(Role.GROUP) if column not in self._given]
            naming = self.having(*NAMING)
            enough = [column for column in labels if not self._repeat([column, *naming])]
            if len(labels) > 1 and not enough:
                first, second = (self.called(column) for column in labels[:2])
                raise self._error(
                    f"either {first!r} or {second!r} could name the sources, and the other the "
                    f"cases. Add {option(second, Role.SOURCE)} or {option(first, Role.SOURCE)}."
                )
            for source in (enough or labels or groups)[:1]:
                self.roles[source] = Role.SOURCE
                labels = [column for column in labels if column is not source]
        if len(labels) == 1 and not self.having(Role.CASE):
            sets = self.having(Role.SET) if self._are_plain_votes else []
            naming = [column for column in self.having(*NAMING) if column not in sets]
            if naming and self._repeat(naming) and not self._repeat([*naming, *labels]):
                self.roles[labels.pop()] = Role.CASE
        for column in sorted(labels, key=lambda label: not label.holds_numbers):
            raise self._unexplained(column)
        for column in self.having(Role.TIME):  # when each source spoke once is only a note
            others = [other for other in self.having(*NAMING) if other is not column]
            if column not in self._given and self.having(Role.SOURCE) and not self._repeat(others):
                self.roles[column] = Role.NOTE

    def _unexplained(self, column: Column) -> DataError:
        name, weight = self.called(column), (Role.WEIGHT,) * column.holds_numbers
        ways = choices(name, *weight, Role.CASE, Role.GROUP, Role.NOTE)
        if self.having(Role.SET) or self._repeat([column]):
            return self._error(f"it is not clear what column {name!r} is for. {ways}")
        return self._not_a_mass(
            column, f"If the column holds no masses, say what it is for. {ways}"
        )

    def _not_a_mass(self, column: Column, advice: str = "") -> DataError:
        row = int(np.argmin(column.is_blank))
        problem = f"{column[row][:60]!r} under {self.called(column)!r} is not a mass."
        return self.sheet.error(row, f"{problem} {NOT_A_MASS} {advice}".rstrip())

    def _check(self) -> None:
        if self.having(Role.CASE) and (times := self.having(Role.TIME)):
            raise self._error(
                "a table can have cases or times, but not both. Split it by case, or add "
                f"{option(self.called(times[0]), Role.CASE)} to fuse each time of each case apart."
            )
        if bool(self.having(Role.SET)) != bool(self.having(Role.MASS)):
            lacking = Role.MASS if self.having(Role.SET) else Role.SET
            raise self._error(
                "a long table needs a column of sets and a column of masses. Name the one that is "
                f"missing with {option('COLUMN', lacking)}."
            )
        if len(self.having(Role.SET)) > 1:
            raise self._error("only one column can name the sets.")
        if not self.having(None, Role.MASS, Role.HYPOTHESIS, Role.WHOLE_FRAME):
            raise self._error("no column holds masses. Add a column of numbers for each set.")
        for column in self.having(None):
            if not column.name:
                position = self.called(column)
                raise self._error(
                    f"column {position} has no name. Name its set, or skip it with "
                    f"{option(position, Role.NOTE)}."
                )

    def _repeat(self, columns: Iterable[Column]) -> bool:
        """Whether some two rows are equal in all of these columns."""
        names = [c if self.roles.get(c) is Role.SET else c.names for c in columns]
        return len(distinct_rows(names)[1]) < len(self.sheet.lines)

    def _error(self, problem: str) -> DataError:
        return DataError(f"{self.sheet.origin}: {problem}")


def sums_by(codes: IntArray, values: Numbers) -> Numbers:
    """The sum of the values that have each code."""
    sums = np.bincount(codes, values.real)
    return sums + 1j * np.bincount(codes, values.imag) if np.iscomplexobj(values) else sums


def _in_fractions(columns: list[Column]) -> list[Column]:
    """Read the columns that are headed (%). The masses share one scale; each trait has one."""
    scales: dict[Role | None, list[Column]] = {}
    for column in columns:
        if PERCENT.search(column.name):
            scales.setdefault(suggested_role(column.name), []).append(column)
    read: dict[Column, Column] = {}
    for together in scales.values():
        read |= zip(together, with_percentages(together), strict=True)
    return [read.get(column, column) for column in columns]


def _rows_fit(columns: Sequence[Column]) -> bool:
    return bool(is_about_whole(sum(column.numbers for column in columns)).all())


def _is_turned(names: Column, figures: Sequence[Column]) -> bool:
    """Whether the columns sum to 1, and the rows do not."""
    if not figures or _rows_fit(figures):
        return False
    is_mass = [suggested_role(w) not in TRAITS and fold(w) not in SUMS for w in names.words]
    rows = np.array(is_mass)[names.codes]
    return bool(is_about_whole([column.numbers[rows].sum() for column in figures]).all())
