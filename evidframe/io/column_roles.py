"""The roles that a column of a file of sources can have, and the headers that suggest them."""

import enum
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import BoolArray
from evidframe.errors import SettingError, nearest
from evidframe.io.spelling import fold

PERCENT = re.compile(r" ?[(\[]%[)\]]$")
ROUNDING = 0.0101  # how far a typed total may be from the sum of its rounded terms


class Role(enum.StrEnum):
    """What a column holds. The roles from `WEIGHT` on also serve for a name in a column of sets."""

    CASE = "case"
    TIME = "time"
    SOURCE = "source"
    GROUP = "group"
    SET = "set"
    MASS = "mass"
    WEIGHT = "weight"
    GROUP_WEIGHT = "group-weight"
    RELIABILITY = "reliability"
    NOTE = "note"
    HYPOTHESIS = "hypothesis"
    WHOLE_FRAME = "whole-frame"
    EMPTY_SET = "empty-set"


NAMING = (Role.CASE, Role.TIME, Role.GROUP, Role.SOURCE, Role.SET)
"""The roles whose columns together tell the rows apart."""
TRAITS = (Role.WEIGHT, Role.GROUP_WEIGHT, Role.RELIABILITY)
"""The roles of figures that describe a source, and are no masses."""


class _Meaning(NamedTuple):
    condition: str
    headers: str = "(?!)"


SOURCE_WORDS = "sources?|experts?|sensors?|evidences?|raters?|criteri(?:on|a)"
_NAMED = "(?: (?:name|id))?"
_MEANINGS = {
    Role.CASE: _Meaning(
        "it names cases, each to be fused apart", f"(?:case|alternative)s?{_NAMED}"
    ),
    Role.TIME: _Meaning("it gives the time of each reading", "(?:date ?)?time(?: ?stamp)?|date"),
    Role.SOURCE: _Meaning("it names the sources", f"(?:{SOURCE_WORDS}){_NAMED}|name"),
    Role.GROUP: _Meaning("it names groups of sources, to be fused first", f"groups?{_NAMED}"),
    Role.SET: _Meaning(
        "it names the hypotheses or their sets",
        "(?:focal ?)?(?:set|element)s?|subset|hypothes[ie]s|proposition",
    ),
    Role.MASS: _Meaning(
        "it holds the masses", "(?:belief )?mass(?:es)?|m|bpa|bba|value|belief|confidence"
    ),
    Role.GROUP_WEIGHT: _Meaning("it says how much each group counts", "group weights?"),
    Role.WEIGHT: _Meaning(
        "it says how much each source counts", f"(?:(?:{SOURCE_WORDS}) )?weights?"
    ),
    Role.RELIABILITY: _Meaning(
        "it says how far to trust each source, from 0 to 1",
        f"(?:(?:{SOURCE_WORDS}) )?reliabilit(?:y|ies)",
    ),
    Role.NOTE: _Meaning("it is to be skipped", "(?:note|comment|remark)s?|description"),
    Role.HYPOTHESIS: _Meaning("it is a hypothesis"),
    Role.WHOLE_FRAME: _Meaning('it means "I do not know"'),
    Role.EMPTY_SET: _Meaning('it means "none of the hypotheses"'),
}


def suggested_role(header: str) -> Role | None:
    """The role that a header names. What the column holds may still speak against it.

    >>> suggested_role("Expert reliability (%)").value, suggested_role("leak")
    ('reliability', None)
    """
    word = PERCENT.sub("", fold(header.replace("_", " ")))
    return next((role for role, its in _MEANINGS.items() if re.fullmatch(its.headers, word)), None)


def quoted(argument: str) -> str:
    """An argument as it is typed in a shell."""
    if re.fullmatch(r"[\w=,.:/+-]+", argument):
        return argument
    return f"'{argument}'" if re.search(r'["$`!\\]', argument) else f'"{argument}"'


def option(name: str, role: Role) -> str:
    """The option that gives a column its role."""
    return f"--role {quoted(f'{name}={role}')}"


def frame_option(labels: Sequence[str]) -> str:
    """The option that lists the hypotheses."""
    shown = [*labels[:12], "..."] if len(labels) > 13 else labels
    separator = "|" if any("," in label for label in shown) else ","
    return f"--frame {quoted(separator.join(shown))}"


def choices(name: str, *roles: Role) -> str:
    """A sentence that offers the option for each of several readings."""
    *first, last = (f"{option(name, role)} if {_MEANINGS[role].condition}" for role in roles)
    return f"Add {'; '.join(first)}; or {last}." if first else f"Add {last}."


class GivenRoles:
    """The roles that the user names outright. A name that nothing has is an error."""

    def __init__(self, roles: Mapping[str, str]) -> None:
        self._roles: dict[str, Role] = {}
        for name, role in roles.items():
            word = re.sub("[ _]", "-", fold(role))
            word = Role.WHOLE_FRAME if word in ("theta", "θ") else word
            if word not in list(Role):
                raise SettingError(
                    f"{role!r} is not a role.{nearest(word, map(str, Role))} "
                    f"The roles are {', '.join(Role)}."
                )
            self._roles[str(name)] = Role(word)
        self._unused = set(self._roles)

    def among(self, names: Iterable[str], *, are_columns: bool = False) -> dict[int, Role]:
        """The role of each name that has one, by its place. Letter case counts only if it must."""
        listed, found = list(names), dict[int, Role]()
        for name, role in self._roles.items():
            if not are_columns and role in (*NAMING, Role.MASS):
                continue  # only a column can have these
            places = [at for at, known in enumerate(listed) if known == name]
            places = places or [at for at, known in enumerate(listed) if fold(known) == fold(name)]
            is_position = are_columns and role in (*NAMING, *TRAITS, Role.MASS, Role.NOTE)
            if not places and is_position and name.isdecimal() and 0 < int(name) <= len(listed):
                places = [int(name) - 1]
            if places:
                found |= dict.fromkeys(places, role)
                self._unused.discard(name)
        return found

    def refuse_unused(self, known: Iterable[str]) -> None:
        """Refuse a role for something that no file has, which is likely a typing mistake."""
        for name in sorted(self._unused):
            raise SettingError(f"No column or set is named {name!r}.{nearest(name, known)}")


def is_about_whole(totals: ArrayLike) -> BoolArray:
    """Which sums are 1, or 100 for percentages, up to the rounding of their terms."""
    sums = np.asarray(totals)
    return np.asarray((np.abs(sums - 1) <= ROUNDING) | (np.abs(sums / 100 - 1) <= ROUNDING))
