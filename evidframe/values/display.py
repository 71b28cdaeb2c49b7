"""Masses as a paper prints them."""

import cmath
import math

import numpy as np

from evidframe._storage import Assignment, WideArray, elements
from evidframe.text_table import Number, TextTable, escape_terminal
from evidframe.values.frames import Frame

_MAX_ROWS_SHOWN = 4


def reading_key(mask: int) -> tuple[int, list[int]]:
    """Sorts sets by size, and then in frame order."""
    return mask.bit_count(), elements(mask)


def in_reading_order(assignment: Assignment) -> tuple[list[int], WideArray]:
    """The focal sets, sorted by `reading_key`, and their amounts."""
    masks, amounts = assignment.by_set()
    order = sorted(range(len(masks)), key=lambda at: reading_key(masks[at]))
    return [masks[at] for at in order], amounts[np.array(order, dtype=int)]


def format_number(value: complex, digits: int = 4, *, polar: bool = False) -> str:
    """A number to some significant digits.

    >>> format_number(1 / 3), format_number(0.5 - 0.25j), format_number(1j, polar=True)
    ('0.3333', '0.5-0.25i', '1∠1.571')
    """
    if polar:
        modulus, phase = cmath.polar(value)
        return Number(f"{modulus:.{digits}g}∠{phase + 0:.{digits}g}")
    real = f"{value.real + 0:.{digits}g}"  # adding 0 drops the sign of -0.0
    text = f"{real}{value.imag + 0:+.{digits}g}i" if isinstance(value, complex) else real
    return Number(text, value, digits) if cmath.isfinite(value) else text


def _format_amount(amount: WideArray, digits: int, polar: bool) -> str:
    if amount.narrowed().is_plain:
        return format_number(amount.array.item(), digits, polar=polar)
    power = math.floor(float(amount.log()) / math.log(10))
    leading = (amount * WideArray.exp(-power * math.log(10))).array.item()
    text = format_number(leading, digits, polar=polar)
    return Number(f"({text})e{power}" if amount.is_complex else f"{text}e{power}")


def tabulate(
    frame: Frame, assignment: Assignment, digits: int, polar: bool, most: int | None = None
) -> TextTable:
    """A line for each focal set, up to `most` of them, and a column for the first few rows."""
    shape, header = assignment.shape, ["set", "mass"]
    shown = np.arange(min(math.prod(shape), _MAX_ROWS_SHOWN))
    if shape:
        places = zip(*np.unravel_index(shown, shape), strict=True) if len(shown) else []
        header[1:] = [f"[{', '.join(map(str, place))}]" for place in places]
    masks, amounts = in_reading_order(assignment.take(shown).detached())
    lines = [
        [frame.describe(mask), *(_format_amount(amounts[at, row], digits, polar) for row in shown)]
        for at, mask in enumerate(masks[:most])
    ]
    if len(masks) > len(lines):
        lines.append([f"… {len(masks) - len(lines):,} more", *[""] * len(shown)])
    return TextTable(header, lines)


def as_columns(lines: list[tuple[str, ...]]) -> str:
    """Indented text with the cells of each column under one another."""
    lines = [tuple(map(escape_terminal, line)) for line in lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"  {'  '.join(map(str.ljust, line, widths))}".rstrip() for line in lines)
