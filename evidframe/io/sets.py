"""Sets as text: `a`, `a,b`, `{a, b}`, `a|b`, `m(a)`, `Θ` and `∅`."""

import functools
import json
import operator
import re
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from evidframe._storage import elements
from evidframe.errors import DataError, TooLargeError, nearest
from evidframe.io.spelling import fold, tidy, word_key
from evidframe.values.frames import Frame

MAX_LABELS = 10_000

_T = TypeVar("_T")
_THETA = frozenset({"θ", "theta", "ω", "omega", "ignorance"})
_EMPTY = frozenset({"∅", "ø", "⌀", "{}"})
_PERHAPS_THETA = re.compile(  # in folded spelling
    r"either|both|(?:either|any|all) (?:one|of (?:them|these))|(?:could be )?anything|no clue"
    r"|unknown|uncertain(?:ty)?|all|any|(?:i )?do(?:n['’]?t| not) know|unsure|not sure|no idea"
    r"|no opinion|un(?:decided|assigned|committed|determined)|can(?:not|['’]t) (?:say|tell)"
    r"|\w+ (?:ignorance|uncertainty)|abstain|dk|(?:whole )?frame|universe"
    r"|weiss nicht|unbekannt|(?:je )?ne sai[st] pas|inconnu|no s(?:é|abe)|desconocido|non so"
    r"|não s(?:ei|abe)|weet niet|nie wiem|не знаю|不知道|不确定|未知|わからない|不明"
)
_JOINERS = r"((?i:\s*(?:[+/&∩∨-]|\b(?:or|and|u|v)\b)?\s*))"
_OF_A_UNION = ("", "+", "/", "∨", "or", "u", "v")
NEGATION = re.compile(r"(?i)(?:not |[¬~] ?)(.+)")
_MEMBER = re.compile(
    r"""\s*(?:("(?:[^"\\\n]|\\["\\nrtbf]|\\u[\da-f]{4})*")|'([^']*)'|([^,;|∪{}]+))\s*([,;|∪]|\Z)"""
)


def spell(frame: Frame, mask: int) -> str:
    """A set in full, in a form that `SetReader` reads back whatever the labels hold."""
    if mask == 0 or (mask == frame.full and frame.width > 1):
        return "Θ" if mask else "∅"
    names = (str(frame.atoms[bit]) for bit in elements(mask))
    return "{" + ", ".join(map(_quoted_if_need_be, names)) + "}"


def _quoted_if_need_be(name: str) -> str:
    is_plain = (
        re.fullmatch(r"\w([\w .-]*\w)?", name) and fold(word_key(name)) not in _THETA | _EMPTY
    )
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def members(text: str) -> list[str] | None:
    """The labels that a text names, or None for the whole frame.

    >>> members("m({a, 'forest, wet'})"), members("a|b"), members("∅"), members("Theta")
    (['a', 'forest, wet'], ['a', 'b'], [], None)
    """
    inner = re.sub(r"(?s)^m ?\((.+)\)$|\s*[(\[]%[)\]]$", r"\1", text.strip())
    inner = re.sub(
        r"(?s)^\{(.+)\}$|^\[([^][]+|['\"].+)\]$|^\(([^()]+)\)$", r"\1\2\3", inner
    ).strip()
    if (word := fold(word_key(inner))) in _THETA | _EMPTY:
        return None if word in _THETA else []
    found, at = [], 0
    while match := _MEMBER.match(inner, at):
        bare = match[3]
        if bare and (fold(bare) in {"", *_THETA, *_EMPTY} or bare.count("(") != bare.count(")")):
            break
        quoted = json.loads(match[1], strict=False) if match[1] else match[2]
        found.append(tidy(bare) if bare else quoted)
        if not match[4]:
            return found
        at = match.end()
    raise DataError(
        f"{text[:60]!r} is not a set. Write one as a, a|b, {{a, b}}, Θ or ∅; in a CSV file, put "
        "quotation marks around a cell that holds a comma."
    )


class _Spellings(Generic[_T]):
    """A look-up by name that forgives letter case where it cannot matter."""

    def __init__(self) -> None:
        self._by_form: list[dict[str, _T]] = [{}, {}, {}]

    def add(self, name: str, value: _T) -> None:
        for known, form in zip(self._by_form, self._forms(name), strict=True):
            known.setdefault(form, value)

    def get(self, name: str, *, any_case: bool = True) -> _T | None:
        tables = self._by_form if any_case else self._by_form[:-1]
        tried = zip(tables, self._forms(name), strict=False)
        return next((known[form] for known, form in tried if form in known), None)

    @staticmethod
    def _forms(name: str) -> tuple[str, str, str]:
        key = word_key(tidy(name))
        return name, key, fold(key)


class SetReader:
    """Reads the sets of one frame."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._masks = _Spellings[int]()
        for label in (*frame.labels, *frame.atoms):
            self._masks.add(str(label), frame.encode(label))

    def mask(self, text: str) -> int:
        """The bitmask of a set. A label of the frame wins over any other reading."""
        is_notation = text.startswith("{") or text in ("Θ", "∅")
        if not is_notation and (label := self._masks.get(text, any_case=False)):
            return label
        if may_mean_unknown(text) or (names := members(text)) is None:
            return self._frame.full
        return functools.reduce(operator.or_, map(self.label, names), 0)

    def loosely(self, text: str) -> int | None:
        """The bitmask of `ab`, `a or b` or `not c`, or None if the text is nothing of the kind."""
        if (negated := NEGATION.fullmatch(text)) and (mask := self._masks.get(negated[1])):
            return self._frame.full & ~mask if self._frame.exclusive else None
        inner = (members(text) or [""])[0] if re.fullmatch(r"m?[({]\w+[)}]", text) else text
        parts, joiner = run_together(inner, [str(label) for label in self._frame])
        if not parts or joiner.strip().lower() not in _OF_A_UNION:
            return None
        return functools.reduce(operator.or_, map(self.label, parts))

    def label(self, name: str) -> int:
        """The bitmask of one hypothesis or, where they overlap, of an intersection."""
        if (mask := self._masks.get(name)) is not None:
            return mask
        if len(parts := re.split("[&∩]", name.strip("()"))) > 1 and not self._frame.exclusive:
            return functools.reduce(operator.and_, map(self.label, parts))
        hint = nearest(name, map(str, self._frame))
        raise DataError(f"{name!r} is not in the frame {self._frame}.{hint}")


def labels_in(sets: Iterable[list[str]]) -> list[str]:
    """The hypotheses that typed sets name, each in its first spelling; lone ones come first."""
    seen = _Spellings[str]()
    labels: list[str] = []
    for names in sorted(sets, key=lambda names: len(names) > 1):
        for name in names:
            if seen.get(name, any_case=len(names) > 1) is None:
                labels.append(name)
                seen.add(name, name)
    if len(labels) > MAX_LABELS:
        raise TooLargeError(f"{len(labels):,} hypotheses are over the limit of {MAX_LABELS:,}.")
    return labels


def may_be_one_label(text: str, lone: set[str]) -> bool:
    """Whether words between commas could be one name, given the folded labels that stand alone.

    >>> [may_be_one_label(text, {"gear"}) for text in ("forest, wet", "gear, shaft", "a, b")]
    [True, False, False]
    """
    parts = fold(text).split(", ")
    are_words = all(re.search(r"[^\W\d]{3}", part) for part in parts)
    is_marked = re.search(r"""[|∪{["]|^['(]|^m ?\(""", text) is not None
    return len(parts) > 1 and are_words and not is_marked and lone.isdisjoint(parts)


def may_mean_unknown(text: str) -> bool:
    """Whether a text is one of the ways to say "I do not know", which can be labels too."""
    return _PERHAPS_THETA.fullmatch(fold(text)) is not None


def run_together(text: str, labels: Sequence[str]) -> tuple[list[str], str]:
    """The other labels that a text is made of, if it is, and what joins them.

    >>> [run_together(text, ["a", "c", "1", "2"]) for text in ("ac", "a or c", "12")]
    [(['a', 'c'], ''), (['a', 'c'], ' or '), ([], '')]
    """
    if text.isdecimal() or len(text) > 200:
        return [], ""
    inside = [label for label in labels if label in text and label not in (text, "")]
    if len(inside) < 2:
        return [], ""
    longest_first = "|".join(map(re.escape, sorted(inside, key=len, reverse=True)))
    parts, joiners = zip(*re.findall(rf"({longest_first}){_JOINERS}|(?s:.)", text), strict=True)
    if not (all(parts) and len(set(parts)) == len(parts) > 1):
        return [], ""
    return list(parts), max(joiners, key=lambda joiner: joiner.strip().lower() not in _OF_A_UNION)
