"""Titled tables and notes, for a terminal, Markdown, LaTeX or HTML."""

import textwrap
from collections.abc import Callable, Iterable

import attrs

from evidframe.text_table import (
    TextTable,
    escape_html,
    escape_latex,
    escape_markdown,
    escape_terminal,
)

_LATEX_LINE = 72  # the characters that fit between the margins of the class `article`


@attrs.frozen
class Section:
    """A table under its title, and the sentences that follow it."""

    title: str
    table: TextTable | None = None
    notes: tuple[str, ...] = ()

    def to_html(self) -> str:
        """The section as a heading, a table and paragraphs."""
        table = "" if self.table is None else self.table.to_html()
        notes = "".join(f"<p>{escape_html(note)}</p>\n" for note in self.notes)
        return f"<h2>{escape_html(self.title)}</h2>\n{table}{notes}"


def _wrapped(text: str) -> str:
    return textwrap.fill(escape_terminal(text), 100, break_long_words=False, break_on_hyphens=False)


def _within_margins(table: TextTable) -> str:
    parts = table.split(_LATEX_LINE)
    return "\n".join(f"\\noindent{part.to_latex()}\\medskip\n" for part in parts)


def _sections(sections: Iterable[Section]) -> tuple[Section, ...]:
    return tuple(sections)


@attrs.frozen
class Report:
    """Sections in order. Printing it gives plain text, and `+` joins two."""

    sections: tuple[Section, ...] = attrs.field(converter=_sections)

    def __add__(self, other: "Report") -> "Report":
        return Report(self.sections + other.sections)

    def __str__(self) -> str:
        return self._written("{}", TextTable.to_text, _wrapped).rstrip()

    def to_markdown(self) -> str:
        """The report as Markdown, with a heading for each section."""
        return self._written("## {}", TextTable.to_markdown, escape_markdown)

    def to_latex(self) -> str:
        r"""The report as LaTeX to `\input`, which needs no package. Wide tables come in parts."""
        return self._written(r"\subsection*{{{}}}", _within_margins, escape_latex)

    def to_html(self) -> str:
        """The report as part of a web page."""
        return "".join(section.to_html() for section in self.sections)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _written(
        self, heading: str, table: Callable[[TextTable], str], escape: Callable[[str], str]
    ) -> str:
        blocks = []
        for section in self.sections:
            blocks.append(heading.format(escape(section.title)))
            if section.table is not None:
                blocks.append(table(section.table).rstrip())
            blocks.extend(map(escape, section.notes))
        return "\n\n".join(blocks) + "\n"
