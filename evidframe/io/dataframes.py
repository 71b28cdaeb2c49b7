"""Batches to and from pandas and polars data frames, with a column for each set."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

import numpy as np

from evidframe._storage import Assignment
from evidframe.arrays import Numbers
from evidframe.errors import DataError, KindError, MissingExtraError, TooLargeError, require_choice
from evidframe.io.mass_json import MAX_ENTRIES
from evidframe.io.sets import SetReader, members, spell
from evidframe.values.display import in_reading_order
from evidframe.values.frames import Frame, Label
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import narrowest_kind
from evidframe.values.validation import TOLERANCE, Repair

if TYPE_CHECKING:
    from narwhals.typing import IntoDataFrame

_Mass = TypeVar("_Mass", bound=MassFunction)
_PART = re.compile(r"(?s)(Re|Im) (\{.*\}|Θ|∅)")


# Any: neither backend need be installed, so their types cannot be named.
def to_dataframe(mass: MassFunction, backend: Literal["pandas", "polars"] = "pandas") -> Any:
    """A data frame with a row for each mass function, in row-major order.

    There is a column for each single hypothesis, such as `{a}`, and then one for each other focal
    set. Complex masses take two: `Re {a}` and `Im {a}`. The result's type is the backend's.

    Raises:
        DataError: A mass is too small for a double, and would become zero.
        TooLargeError: The rows have too many different focal sets between them.
    """
    import narwhals

    require_choice("The backend", backend, ("pandas", "polars"))
    frame, count = mass.frame, math.prod(mass.shape)
    if (len(np.unique(mass.assignment.sets)) + frame.width) * count > MAX_ENTRIES:
        raise TooLargeError(
            f"A column for each focal set would take over {MAX_ENTRIES:,} numbers. Convert fewer "
            "rows at a time, or use evidframe.io.save."
        )
    masks, amounts = in_reading_order(mass.assignment)
    values = amounts.array.reshape(len(masks), count)
    if np.count_nonzero(values) < np.count_nonzero(amounts.nonzero):
        raise DataError("A mass is too small for a double. evidframe.io.save keeps it.")
    by_mask = dict.fromkeys((1 << bit for bit in range(frame.width)), np.zeros(count))
    parts = {"Re ": np.real, "Im ": np.imag} if mass.is_complex else {"": np.real}
    columns = {
        prefix + spell(frame, mask): np.array(part(column))
        for mask, column in (by_mask | dict(zip(masks, values, strict=True))).items()
        for prefix, part in parts.items()
    }
    try:
        return narwhals.from_dict(columns, backend=backend).to_native()
    except ImportError as error:
        raise MissingExtraError(f"This needs {backend}: pip install {backend}") from error


@overload
def from_dataframe(
    table: IntoDataFrame,
    kind: type[_Mass],
    *,
    frame: Frame | Iterable[Label] | None = ...,
    repair: Repair | None = ...,
    tolerance: float = ...,
) -> _Mass: ...
@overload
def from_dataframe(
    table: IntoDataFrame,
    *,
    frame: Frame | Iterable[Label] | None = ...,
    repair: Repair | None = ...,
    tolerance: float = ...,
) -> MassFunction: ...
def from_dataframe(
    table: IntoDataFrame,
    kind: type[MassFunction] | None = None,
    *,
    frame: Frame | Iterable[Label] | None = None,
    repair: Repair | None = None,
    tolerance: float = TOLERANCE,
) -> MassFunction:
    """A batch from a data frame whose columns are all named by sets, such as `a`, `a|b` or `Θ`.

    Args:
        table: A row for each mass function. A missing value is refused.
        kind: The default is the narrowest that the columns allow.
        frame: The default is the labels that the columns name, as strings.
        repair: As for a mass function's constructor.
        tolerance: As for a mass function's constructor.
    """
    import narwhals

    try:
        data = narwhals.from_native(table, eager_only=True)
    except (TypeError, ValueError) as error:
        raise KindError(f"This needs a pandas or polars data frame: {error}") from None
    columns: dict[str, Numbers] = {}
    for series in data.iter_columns():
        name, values = str(series.name), series.to_numpy()
        if values.dtype.kind not in "iufc":
            raise DataError(
                f"The column {name!r} does not hold numbers only. Keep only columns of masses, "
                "with zeros for their gaps."
            )
        if part := _PART.fullmatch(name):
            name, values = part[2], values * (1j if part[1] == "Im" else 1 + 0j)
        columns[name] = columns[name] + values if name in columns else values
    if frame is None:
        frame = dict.fromkeys(label for name in columns for label in members(name) or ())
    frame = frame if isinstance(frame, Frame) else Frame.of(frame)
    reader = SetReader(frame)
    by_mask = {reader.mask(name): values for name, values in columns.items()}
    if len(by_mask) < len(columns) or not columns:
        raise DataError(f"Each set needs one column, but the columns are {list(columns)!r:.200}.")
    kind = kind or narrowest_kind(
        is_open=0 in by_mask, is_complex=any(map(np.iscomplexobj, columns.values()))
    )
    assignment = Assignment.of(frame.width, by_mask)
    return kind.from_assignment(frame, assignment, repair=repair, tolerance=tolerance)
