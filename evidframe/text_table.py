"""Tables for people to read, in which users' text stays text."""

import csv
import html
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import attrs

from evidframe.errors import DataError

_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_FIGURE = re.compile(rf"[<>]?[-+]?{_DECIMAL}(?:%|[ij]| ?[-+±] ?{_DECIMAL}[ij%]?)?(?!\w)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN_MARK = re.compile(
    r"[\\`*|\[\]~$]|(?<![^\W_])_|_(?![^\W_])"  # emphasis, code, links, cells and mathematics
    r"|^#|#$|^[-+](?=\s|$)|^-(?=-)"  # headings, lists and horizontal lines
)
_GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi "
    "ρrho σsigma τtau υupsilon φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi "
    "ΣSigma ΦPhi ΨPsi ΩOmega"
)
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # at the start of a row they would belong to `\\`
    | {word[0]: f"$\\{word[1:]}$" for word in _GREEK.split()}
    | {"′": "$'$", "⊕": r"$\oplus$", "∅": r"$\emptyset$", "∪": r"$\cup$"}
    | {"∩": r"$\cap$", "×": r"$\times$", "∠": r"$\angle$", "∞": r"$\infty$"}
    | {"∈": r"$\in$", "⊆": r"$\subseteq$", "≠": r"$\neq$", "≈": r"$\approx$", "`": "{`}"}
    | {"±": r"$\pm$", "−": "$-$", "≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\to$"}
)

_LATEX_NUMBER = str.maketrans({"±": r"\pm", "∠": r"\angle ", "∞": r"\infty", "<": "{<}"})


class Math(str):
    r"""A header, a cell or a name that its author marks as mathematics.

    LaTeX, Markdown and plots typeset `latex`, which is written without dollar signs. Plain text,
    CSV and HTML show `text`, or the LaTeX itself if there is none. All other text is escaped.

    Examples:
        >>> table = TextTable(["x_1", Math(r"m_1(\Theta)")], [])
        >>> print(table.to_latex().splitlines()[2])
        x\_1 & $m_1(\Theta)$ \\
    """

    latex: str

    def __new__(cls, latex: str, text: str | None = None) -> Self:
        """Mark `latex` as mathematics."""
        marked = super().__new__(cls, latex if text is None else text)
        marked.latex = latex
        return marked

    def __str__(self) -> str:
        return self  # `str(name)` must not drop the mark


class Number(str):
    """A number as text. LaTeX sets it with a true minus sign and a power of ten.

    If its `value` is given, LaTeX writes it anew, so that its whole column has one format.
    """

    value: complex | None
    digits: int

    def __new__(cls, text: str, value: complex | None = None, digits: int = 4) -> Self:
        """Mark `text` as a number."""
        marked = super().__new__(cls, text)
        marked.value, marked.digits = value, digits
        return marked

    def __str__(self) -> str:
        return self


def in_one_format(values: Sequence[complex], digits: int = 4) -> list[Number]:
    """Numbers with the same count of decimals, or all with exponents if that would hide them.

    >>> in_one_format([0.5, 1 / 3, 1e-9, 0]), in_one_format([2e-7, 3.25e-9], digits=3)
    (['0.5000', '0.3333', '<0.0001', '0.0000'], ['2.00e-07', '3.25e-09'])
    """
    largest, step = max(map(abs, values), default=0), 10.0**-digits
    is_fixed = largest == 0 or min(10 * step, 0.1) <= largest < 1e9
    form = f"z.{digits}f" if is_fixed else f"z.{max(digits - 1, 0)}e"
    if any(value.imag for value in values):
        return [Number(f"{value.real:{form}}{value.imag:+{form}}i") for value in values]
    reals = (value.real for value in values)
    return [
        Number(f"<{step:{form}}" if is_fixed and 0 < real < step / 2 else f"{real:{form}}")
        for real in reals
    ]


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    >>> escape_cell("=1+1"), escape_cell("-0.5"), escape_cell("gear")
    ("'=1+1", '-0.5', 'gear')
    """
    runs = text.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + text if runs and not re.fullmatch(rf"[-+]{_DECIMAL}%?|[-+]", text) else text


def escape_latex(text: str) -> str:
    r"""Make text print as itself in LaTeX.

    >>> print(escape_latex("50% of {a_1}"))
    50\% of \{a\_1\}
    """
    if isinstance(text, Math):
        return f"${text.latex}$"
    if isinstance(text, Number):
        powers = re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", text)
        return text if re.fullmatch(r"[\d.]*", text) else f"${powers.translate(_LATEX_NUMBER)}$"
    return re.sub("-(?=-)", "-{}", escape_terminal(text).translate(_LATEX))  # -- is a dash


def escape_markdown(text: str) -> str:
    r"""Make text print as itself in Markdown, inside a table or outside.

    >>> print(escape_markdown("*a*|<b> dubois_prade"))
    \*a\*\|&lt;b&gt; dubois_prade
    """
    if isinstance(text, Math):
        return "${}$".format(text.latex.replace(r"\|", r"\Vert ").replace("|", r"\vert "))
    marked = _MARKDOWN_MARK.sub(r"\\\g<0>", escape_terminal(text).strip())
    return html.escape(re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", marked), quote=False)


def escape_html(text: str) -> str:
    r"""Make text print as itself on a web page, in an element or in an attribute.

    >>> print(escape_html("<b>\u202e"))
    &lt;b&gt;\u202e
    """
    return html.escape(escape_terminal(text))


def escape_terminal(text: str) -> str:
    r"""Put text on one line, with the characters that would command a terminal spelt out.

    >>> print(escape_terminal("\x1b[31mred"))
    \x1b[31mred
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], " ".join(text.splitlines()))


def escape_lines(text: str) -> str:
    """Like `escape_terminal`, for text of several lines, which stay lines."""
    return "\n".join(map(escape_terminal, text.split("\n")))


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    """Write rows as CSV: text is escaped for spreadsheets, and numbers keep every digit."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(
        [escape_cell(cell.replace("\r", "\n")) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    return buffer.getvalue()


def counted(count: int, noun: str) -> str:
    """A number and its noun, for a message.

    >>> counted(1, "cell"), counted(1200, "cell")
    ('1 cell', '1,200 cells')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(names: Sequence[str], most: int) -> str:
    """The first names of a list, in quotes, for a message.

    >>> first_few(["a", "b", "c"], 2)
    "'a', 'b', ..."
    """
    return ", ".join(map(repr, names[:most])) + (", ..." if len(names) > most else "")


def _bold_latex(cell: str) -> str:
    return rf"\textbf{{\boldmath{cell}}}" if cell.startswith("$") else rf"\textbf{{{cell}}}"


def _width(text: str) -> int:
    """How many columns of a terminal the text takes."""
    spacing = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def _texts(cells: Iterable[object]) -> tuple[str, ...]:
    return tuple("" if cell is None else str(cell) for cell in cells)


def _rows_of_texts(rows: Iterable[Iterable[object]]) -> tuple[tuple[str, ...], ...]:
    return tuple(map(_texts, rows))


@attrs.frozen
class TextTable:
    r"""A header and rows of cells, to be written as plain text, CSV, Markdown, LaTeX or HTML.

    Cells are turned into text with `str`, and None is blank. Columns of figures align right.

    Attributes:
        bold: The (row, column) of each cell that Markdown, LaTeX and HTML set in bold.

    Examples:
        >>> print(TextTable(["set", "mass"], [["a|b", 0.25]]).to_markdown())
        | set  | mass |
        | :--- | ---: |
        | a\|b | 0.25 |
    """

    header: tuple[str, ...] = attrs.field(converter=_texts)
    rows: tuple[tuple[str, ...], ...] = attrs.field(converter=_rows_of_texts)
    bold: frozenset[tuple[int, int]] = frozenset()

    def __attrs_post_init__(self) -> None:
        for number, row in enumerate(self.rows, 1):
            if len(row) != len(self.header):
                raise DataError(
                    f"Row {number} has {len(row)} cells, but the header has {len(self.header)}."
                )

    @property
    def numeric(self) -> tuple[bool, ...]:
        """For each column, whether most of its filled cells start with a figure."""
        columns = ([row[at] for row in self.rows if row[at]] for at in range(len(self.header)))
        return tuple(
            2 * sum(bool(_FIGURE.match(cell)) for cell in cells) > len(cells) for cells in columns
        )

    def to_csv(self) -> str:
        """The table as comma-separated lines, safe to open in a spreadsheet."""
        return csv_lines([self.header, *self.rows])

    def to_text(self) -> str:
        """The table in aligned columns for a terminal. Nothing is cut short."""
        rows = self._padded(self._escaped(escape_terminal, str), least=0)
        return "".join("  ".join(row).rstrip() + "\n" for row in rows)

    def to_markdown(self) -> str:
        """The table as a Markdown pipe table."""
        header, *rows = self._padded(self._escaped(escape_markdown, "**{}**".format), least=4)
        rule = [
            ":".rjust(_width(cell), "-") if right else ":".ljust(_width(cell), "-")
            for cell, right in zip(header, self.numeric, strict=True)
        ]
        return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])

    def to_latex(self, caption: str | None = None, label: str | None = None) -> str:
        r"""The table as a LaTeX `tabular`, which needs no package.

        With a `caption` or a `label`, it is a floating `table`. Write both in LaTeX.
        """
        cells = self._with_even_columns()._escaped(escape_latex, _bold_latex)
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        columns = "".join("r" if right else "l" for right in self.numeric)
        begin = r"\begin{tabular}{" + columns + "}"
        rule = r"\hline"
        lines = [begin, rule, header, rule, *rows, rule, r"\end{tabular}"]
        if caption is not None or label is not None:
            title = rf"\caption{{{caption or ''}}}" + (rf"\label{{{label}}}" if label else "")
            lines = [r"\begin{table}", r"\centering", title, r"\smallskip", *lines, r"\end{table}"]
        return "\n".join([*lines, ""])

    def with_header(self, header: Iterable[str]) -> "TextTable":
        """The same table under other headings, of which any may be `Math`."""
        return TextTable(header, self.rows, self.bold)

    def split(self, width: int) -> list["TextTable"]:
        """Tables of about `width` characters at most, each of which repeats the first column."""
        needs = [max(map(_width, cells)) + 2 for cells in zip(self.header, *self.rows, strict=True)]
        groups = [[0]]
        for column in range(1, len(needs)):
            if groups[-1][1:] and sum(needs[at] for at in groups[-1]) + needs[column] > width:
                groups.append([0])
            groups[-1].append(column)
        return [
            TextTable(
                [self.header[at] for at in group],
                [[row[at] for at in group] for row in self.rows],
                frozenset((row, group.index(at)) for row, at in self.bold if at in group),
            )
            for group in groups
        ]

    def to_html(self) -> str:
        """The table as an HTML `<table>` element."""
        styles = [f' style="text-align: {"right" if right else "left"}"' for right in self.numeric]

        def line(tag: str, row: list[str]) -> str:
            cells = zip(styles, row, strict=True)
            return f"<tr>{''.join(f'<{tag}{style}>{cell}</{tag}>' for style, cell in cells)}</tr>\n"

        header, *rows = self._escaped(escape_html, "<b>{}</b>".format)
        body = "".join(line("td", row) for row in rows)
        return (
            f"<table>\n<thead>\n{line('th', header)}</thead>\n<tbody>\n{body}</tbody>\n</table>\n"
        )

    __str__ = to_text

    def _repr_html_(self) -> str:
        return self.to_html()

    def _with_even_columns(self) -> "TextTable":
        """The table with one format for the numbers in each column."""
        rows = [list(row) for row in self.rows]
        for at, column in enumerate(zip(*self.rows, strict=True)):
            numbers = {row: cell for row, cell in enumerate(column) if isinstance(cell, Number)}
            values = {row: cell.value for row, cell in numbers.items() if cell.value is not None}
            digits = max((numbers[row].digits for row in values), default=0)
            for row, text in zip(values, in_one_format([*values.values()], digits), strict=True):
                rows[row][at] = text
        return TextTable(self.header, rows, self.bold)

    def _escaped(self, escape: Callable[[str], str], bold: Callable[[str], str]) -> list[list[str]]:
        header, *rows = (list(map(escape, row)) for row in (self.header, *self.rows))
        for row, column in self.bold:
            rows[row][column] = bold(rows[row][column])
        return [header, *rows]

    def _padded(self, rows: list[list[str]], least: int) -> list[list[str]]:
        widths = [max(least, *map(_width, column)) for column in zip(*rows, strict=True)]
        layout = list(zip(widths, self.numeric, strict=True))
        return [
            [
                (str.rjust if right else str.ljust)(cell, width + len(cell) - _width(cell))
                for cell, (width, right) in zip(row, layout, strict=True)
            ]
            for row in rows
        ]
