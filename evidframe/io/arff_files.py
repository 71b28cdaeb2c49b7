"""Weka's ARFF files, parsed by liac-arff."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from evidframe.errors import DataError
from evidframe.io.grid import Grid, Row
from evidframe.io.numbers import unambiguous

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|(?<=\s))%.*")
# The parser knows no dates, and would cut the decimals off an "integer".
_TYPE = re.compile(rf"(?i)^(\s*@attribute\s+(?:{_QUOTED}|\S+))\s+(date|integer)\b")
_VALUE = re.compile(rf"{_QUOTED}|\S+")
_PROBLEMS = {
    "BadNominalValue": "a value is not among those that its attribute declares",
    "BadNumericalValue": "a numeric attribute has a value that is not a number",
    "BadDataFormat": "the row does not have one value for each attribute",
    "BadAttributeType": "the attribute is not numeric, nominal or a string",
    "BadAttributeName": "two attributes have this name",
}


def split_arff(lines: Iterator[str], origin: str) -> Grid:
    """The rows of data, with the names and kinds of the attributes."""
    import arff

    line = 0

    def plain() -> Iterator[str]:
        """The lines without what only Weka reads: dates, late comments, blanks as separators."""
        nonlocal line
        is_data = False
        for line, text in enumerate(lines, 1):  # noqa: B007  # the rows and errors read it
            if not is_data and (found := _TYPE.match(text)):
                text = f"{found[1]} {'string' if found[2].lower() == 'date' else 'real'}"
            text = _COMMENT.sub(r"\1", text) if "%" in text else text
            if is_data and "," not in text and not text.lstrip().startswith("{"):
                text = ",".join(_VALUE.findall(text))
            is_data = is_data or text.strip().lower() == "@data"
            yield text

    @contextmanager
    def parsing() -> Iterator[None]:
        try:
            yield
        except (arff.ArffException, ValueError) as error:
            if isinstance(error, DataError):
                raise
            problem = _PROBLEMS.get(type(error).__name__, "it is not valid ARFF")
            raise DataError(f"{origin}, line {line}: {problem}. Correct the line.") from None

    def rows() -> Iterator[Row]:
        with parsing():
            for values in parsed["data"]:
                yield Row(
                    line, [unambiguous(v) if isinstance(v, float) else v or "" for v in values]
                )

    with parsing():
        parsed = arff.load(plain(), return_type=arff.DENSE_GEN)
    numeric = ("NUMERIC", "REAL", "INTEGER")
    declared = [(name, kind not in numeric) for name, kind in parsed["attributes"]]
    return Grid(origin, rows(), separator=",", declared=declared)
