"""Checks on parsed JSON, so that nothing in a document is ignored or read as something else."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np

from evidframe.arrays import FloatArray, IntArray, Shape
from evidframe.errors import DataError, EvidframeError, nearest
from evidframe.values.portable import Json


@contextlib.contextmanager
def inside(place: str) -> Iterator[None]:
    """Put a place in the document before the message of any error that arises there."""
    try:
        yield
    except EvidframeError as error:
        message = str(error)
        is_placed = message.startswith("In ")
        raise DataError(
            f"In {place}, {message[3:]}" if is_placed else f"In {place}: {message}"
        ) from error


def fields(saved: Json, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Json]:
    """An object that has every required key, and no key that is neither required nor optional."""
    known = [*required, *optional]
    for key in by_name(saved):
        if key not in known:
            hint = nearest(key, known) or f" The keys here are {', '.join(map(repr, known))}."
            raise DataError(f"The key {key!r:.60} is unknown.{hint}")
    for key in required:
        if key not in saved:
            raise DataError(f"The key {key!r} is missing.")
    return dict(saved)


def by_name(saved: Json) -> dict[str, Json]:
    """An object with any keys."""
    if not isinstance(saved, dict):
        raise DataError(f"There should be an object in braces, not {saved!r:.60}.")
    return saved


def items(saved: Json, key: str) -> list[Json]:
    """The value of a key that holds a list."""
    if not isinstance(value := saved[key], list):
        raise DataError(f"{key!r} should be a list, not {value!r:.60}.")
    return value


def text(saved: Json, key: str) -> str:
    """The value of a key that holds text."""
    if not isinstance(value := saved[key], str):
        raise DataError(f"{key!r} should be text, not {value!r:.60}.")
    return value


def shape_in(saved: Json) -> Shape:
    """The value of the key `shape`."""
    lengths = items(saved, "shape")
    if not all(type(length) is int and length >= 0 for length in lengths):
        raise DataError(f"{lengths!r:.60} is not a shape.")
    return tuple(lengths)


def reals(saved: Json, key: str, count: int | None) -> FloatArray:
    """The finite numbers under a key: a list of `count`, or for None one that is in no list."""
    numbers = np.array(_numbers(saved, key, count, {int, float}, "number"), dtype=float)
    if not np.isfinite(numbers).all():
        raise DataError(f"A value of {key!r} is not a finite number.")
    return numbers


def integers(saved: Json, key: str, count: int | None) -> IntArray:
    """Like `reals`, for whole numbers."""
    return np.array(_numbers(saved, key, count, {int}, "whole number"), dtype=np.int64)


def _numbers(saved: Json, key: str, count: int | None, types: set[type], noun: str) -> list[Json]:
    values = [saved[key]] if count is None else items(saved, key)
    if not set(map(type, values)) <= types:
        stray = next(value for value in values if type(value) not in types)
        raise DataError(f"{key!r} holds {stray!r:.60} where a {noun} belongs.")
    if count not in (None, len(values)):
        raise DataError(f"{key!r} should have {count:,} numbers, but it has {len(values):,}.")
    return values
