"""Run a method's `one_case` over a batch: row by row, or on groups of rows if it is vectorized."""

from __future__ import annotations

import contextlib
import functools
import math
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from evidframe._storage import (
    Assignment,
    WideArray,
    as_array,
    factorize,
    filled,
    stack,
    without_underflow,
)
from evidframe.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    Shape,
)
from evidframe.errors import EvidframeError, TotalConflictError
from evidframe.roles.beside_zero import masses_with_slopes, numbers_with_slopes
from evidframe.roles.kinds import Mass
from evidframe.roles.method import Method
from evidframe.roles.rows import alike_rows, assembled, some_rows
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction
from evidframe.values.validation import Masses, encoded

_SECONDS_TO_JUDGE, _SECONDS_WORTH_A_WARNING = 3, 60
SPARE_FACTORS = 2  # a formula may use a mass more than once, as in x * x * y / (x + y)
_TINY_SCORE = 2.0**-900  # below any threshold, with room for the digits of smaller scores
_Case = TypeVar("_Case")
_Result = TypeVar("_Result")


def masses_by_row(
    method: Method,
    one_case: Callable[[Sequence[Mass]], Masses | MassFunction],
    sources: Sequence[Mass],
    frame: Frame,
) -> Assignment:
    """The masses on `frame` that `one_case` gives for each row of the sources."""
    return masses_with_slopes(functools.partial(_masses, method, one_case, frame), sources)


def _masses(
    method: Method,
    one_case: Callable[[Sequence[Mass]], Masses | MassFunction],
    frame: Frame,
    sources: Sequence[Mass],
) -> Assignment:
    shape = sources[0].shape
    if not (method.vectorized and shape):
        return batch_of(method, frame, _row_by_row(one_case, sources), shape)

    def compute(group: Sequence[Mass]) -> Assignment:
        return _assignment(method, frame, _on_group(one_case, group))

    groups = _by_focal_sets(sources)
    return assembled(
        ((rows, functools.partial(compute, x)) for rows, x in groups), frame.width, shape
    )


def numbers_by_row(
    method: Method, one_case: Callable[[Sequence[Mass]], Any], sources: Sequence[Mass], *each: int
) -> FloatArray:  # Any: one number, or a list of as many as `each` says
    """The numbers that `one_case` gives for each row, with shape `(*batch, *each)`."""
    return numbers_with_slopes(functools.partial(_numbers, method, one_case, each), sources)


def _numbers(
    method: Method, one_case: Callable[[Sequence[Mass]], Any], each: Shape, sources: Sequence[Mass]
) -> FloatArray:
    shape = sources[0].shape
    if not (method.vectorized and shape):
        return _array(method, [*map(_nearest, _row_by_row(one_case, sources))], shape, *each)
    numbers = np.empty((math.prod(shape), *each))
    for rows, group in _by_focal_sets(sources):
        result = _nearest(_on_group(one_case, group))
        try:
            lined_up = [np.broadcast_to(x, len(rows)) for x in (result if each else [result])]
        except (TypeError, ValueError):
            raise method._fault(
                f"{result!r:.60} in place of numbers for {len(rows)} rows"
            ) from None
        found = np.stack(lined_up, axis=1) if each else lined_up[0]
        numbers = filled(numbers, rows, method._numbers(found, (len(rows), *each)))
    return numbers.reshape(*shape, *each)


def _nearest(result: Any) -> Any:  # Any: whatever `one_case` returned
    """Wide numbers as the nearest floats, which may be 0 or infinite."""
    if isinstance(result, list | tuple):
        return [*map(_nearest, result)]
    if type(result) is float or not isinstance(result, float):
        return result
    with np.errstate(over="ignore"):
        return float(WideArray.of(result).array)


def in_proportion(scores: object) -> object:
    """One row's scores, scaled up together if even the largest is too small for a float."""
    if not isinstance(scores, list | tuple):
        return scores
    if not all(isinstance(score, float | int) and abs(score) < _TINY_SCORE for score in scores):
        return scores
    wide = WideArray.of(list(scores))
    return scores if wide.is_plain else (wide.relative() * _TINY_SCORE).tolist()


def _row_by_row(
    one_case: Callable[[Sequence[Mass]], _Result], sources: Sequence[Mass]
) -> list[_Result]:
    rows = zip(*(source.rows() for source in sources), strict=True)
    with without_underflow(len(sources) + SPARE_FACTORS):
        return each_case(one_case, rows, sources[0].shape)


def _by_focal_sets(sources: Sequence[Mass]) -> Iterator[tuple[IntArray, Sequence[Mass]]]:
    """Groups of rows with the same focal sets, so that no row meets a set that it does not have."""
    size, features = math.prod(sources[0].shape), []
    for source in sources:
        masses = source.assignment
        is_focal = masses.amounts.nonzero.reshape(len(masses.sets), size)
        if masses.sets.size > len(is_focal):
            codes = factorize(masses.sets.ravel(), masses.width)[1].reshape(is_focal.shape)
            features.append(np.sort(np.where(is_focal, codes, -1), axis=0))
        else:
            features.append(is_focal)
    may_underflow = _may_underflow(sources).reshape(size)
    for alike in alike_rows(np.concatenate(features)):
        is_alone = may_underflow[alike] | (len(alike) == 1)  # floats are then safer or quicker
        if len(rows := alike[~is_alone]):
            yield rows, [some_rows(source, rows) for source in sources]
        for row in alike[is_alone, None]:
            yield row, [some_rows(source, row.reshape(())) for source in sources]


def _may_underflow(sources: Sequence[Mass]) -> BoolArray:
    """The rows in which a product of one mass from each source could underflow in an array."""
    amounts = [source.assignment.amounts for source in sources]
    if any(type(each) is not WideArray for each in amounts):
        return np.zeros(sources[0].shape, dtype=bool)
    least = np.array([np.where(x.nonzero, x.log(), 0).min(axis=0, initial=0) for x in amounts])
    return np.asarray(least.sum(axis=0) + SPARE_FACTORS * least.min(axis=0) < math.log(1e-300))


def _on_group(one_case: Callable[[Sequence[Mass]], _Result], group: Sequence[Mass]) -> _Result:
    try:
        with without_underflow(len(group) + SPARE_FACTORS):
            return one_case(group)
    except Exception as error:
        error.add_note(
            "one_case is vectorized, so it got arrays in place of floats. It failed on:\n"
            + _shown(group)
        )
        raise


def each_case(
    one_case: Callable[[_Case], _Result], cases: Iterable[_Case], shape: Shape
) -> list[_Result]:
    """The result for each row of a batch. An error says in which row it arose."""
    results, conflicted = [], np.zeros(shape, dtype=bool)
    start = time.monotonic()
    for row, case in enumerate(cases):
        spent = time.monotonic() - start
        if spent > _SECONDS_TO_JUDGE and spent * conflicted.size > _SECONDS_WORTH_A_WARNING * row:
            start = math.inf  # once is enough
            warnings.warn(
                "one_case will take minutes or more on this batch. Write the method on the batch "
                "primitives or set vectorized = True; a rule over many sources can also "
                "fuse in pairs, as sequential:rule=NAME.",
                stacklevel=2,
            )
        try:
            results.append(one_case(case))
        except TotalConflictError:  # it knows nothing of the batch, whose other rows may be fine
            conflicted.flat[row] = True
        except Exception as error:
            place = f" in row {row}," if shape else ""
            error.add_note(f"one_case failed{place} on:\n{_shown(case)}")
            raise
    if conflicted.any():
        raise TotalConflictError(conflicted)
    return results


def _shown(case: object) -> str:
    return "\n".join(map(repr, case)) if isinstance(case, list | tuple) else repr(case)


def _array(method: Method, results: Sequence[object], shape: Shape, *each: int) -> FloatArray:
    """The results of all rows, which are numbers of the shape `each` if the author is right."""
    with contextlib.suppress(ValueError):  # the rows differ in shape
        if (array := as_array(results)).shape[1:] == each or not results:
            return method._numbers(array.reshape((*shape, *each)), (*shape, *each))
    wanted = f"a list of {each[0]} numbers" if each else "a number"
    odd = next((x for x in results if np.array(x, dtype=object).shape != each), results[0])
    raise method._fault(f"{odd!r:.60} in place of {wanted}")


def batch_of(
    method: Method, frame: Frame, results: Sequence[Masses | MassFunction], shape: Shape
) -> Assignment:
    """One batch from the masses that a method gave for each row."""
    rows = [_assignment(method, frame, result) for result in results]
    if not shape:
        return rows[0]
    if not rows:
        return Assignment.vacuous(frame.width).broadcast_to(shape)
    return stack(rows).take(np.arange(len(rows)).reshape(shape))


def _assignment(method: Method, frame: Frame, result: Masses | MassFunction) -> Assignment:
    try:
        if isinstance(result, MassFunction):
            return result.reordered(frame).assignment
        if hasattr(result, "items"):  # an empty one has kept no mass, as in a total conflict
            return encoded(frame, result if len(result) else {frame.theta: 0.0})
    except EvidframeError as error:
        raise method._fault(f"no valid masses. {error}") from error
    raise method._fault(f"{result!r:.60} in place of a dictionary from sets to masses")
