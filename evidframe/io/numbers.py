"""Numbers as people type them: decimal commas, thousands marks, percentages, currencies."""

import cmath
import math
import re
import unicodedata
from decimal import Decimal

from evidframe.errors import DataError

# Among numbers these mean "no value". Among words only a blank and `?` do.
MISSING = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "<na>", "none", "null"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)

NOT_A_MASS = "Write one as 0.25, 25%, 1/4 or 0.2+0.1i, or leave it blank for zero."

_PLAIN = re.compile(r"[0-9]{1,9}(?:[.,][0-9]{1,30})?")
_LOOKS_NUMERIC = re.compile(r"[-+−(]?[$€£¥]?[.,]?\d[-+−\d.,eEij/'’\u00a0\u202f]*\)?\s?[%$€£¥]?")
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d{1,9})?"
    )
    for mark, other in (".,", ",.")
}


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a figure of some sort, which a column's name seldom is."""
    return _LOOKS_NUMERIC.fullmatch(cell) is not None


def looks_like_mass(cell: str) -> bool:
    """Whether a cell is a fraction of 1, which the name of a source or a set seldom is."""
    return re.fullmatch(r"0?[.,]\d+|[\d.,]+ ?%", cell) is not None


def unambiguous(value: float) -> str:
    """Spell a number so that its point cannot be taken for a thousands mark."""
    text = repr(value).removesuffix(".0")
    return text + "0" if _AMBIGUOUS.fullmatch(text) else text


def parse(cell: str, mark: str) -> Decimal | None:
    """The number in a cell whose decimal mark is `mark`, or None if there is none.

    >>> parse("1.234,5", ","), parse("12.5 %", "."), parse("1,5", ".")
    (Decimal('1234.5'), Decimal('0.125'), None)
    """
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)  # negatives as accountants write them
    shift = -2 if text.endswith("%") else 0
    text = re.sub(r"^([-+]?)[$€£¥] ?| ?[%$€£¥]$", r"\1", text)
    if not _SPELLINGS[mark].fullmatch(text):
        return None
    sign, digits, exponent = Decimal(
        re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", ".")
    ).as_tuple()
    return Decimal((sign, digits, int(exponent) + shift))


def read_number(cell: str, mark: str | None) -> Decimal | None:
    """The number in a cell, with either decimal mark; `mark` settles a cell that allows both.

    Raises:
        DataError: The cell allows both and there is no `mark`.
    """
    with_point = parse(cell, ".")
    if "," not in cell and mark != ",":
        return with_point if with_point is not None else parse(cell, ",")
    with_comma = parse(cell, ",")
    if with_point is None or with_comma is None:
        return with_point if with_comma is None else with_comma
    if mark is None and with_point != with_comma:
        raise DataError(f"which could be {with_point} or {with_comma}. Write it without a comma")
    return with_comma if mark == "," else with_point


def read_mass(cell: str) -> complex | None:
    """A mass as a float or a complex number, or None if the cell holds none that a double can.

    No mass runs to thousands, so a point or a comma is always the decimal mark.

    >>> [read_mass(cell) for cell in ("", "12,5 %", "1/4", "0.5 - 0.25i", "2∠0", "n/a")]
    [0.0, 0.125, 0.25, (0.5-0.25j), 2.0, None]
    """
    if _PLAIN.fullmatch(cell):
        return float(cell.replace(",", "."))
    if cell in ("", "-", "–", "—"):
        return 0.0
    text = unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-")
    value: complex
    try:
        if (number := parse(text, ".")) is not None:
            value = float(number) if float(number) or not number else math.nan
        elif parts := re.fullmatch(r"(.+)([/⁄∠])(.+)", text):
            left, right = float(parts[1]), float(parts[3])
            value = cmath.rect(left, right) if parts[2] == "∠" else left / right
        else:
            value = complex(re.sub(r"\s*([-+])\s*", r"\1", re.sub(r"\s*i(?=\)?$)", "j", text)))
    except (ValueError, ZeroDivisionError):
        return None
    if not (cmath.isfinite(value) and re.search(r"\d", text)):
        return None
    return value if value.imag else value.real
