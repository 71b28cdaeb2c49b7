"""Frames of several variables."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import final

import attrs
import numpy as np

from evidframe._storage import as_sets, pack_sets, unpack_sets
from evidframe.arrays import IntArray
from evidframe.errors import FrameError, TooLargeError, nearest
from evidframe.values.frames import (
    CompoundLabel,
    FocalSet,
    Frame,
    Hypothesis,
    Label,
    ShaferFrame,
)

MAX_CELLS = 2**14


@attrs.frozen(repr=False, cache_hash=True)
class Cell(CompoundLabel):
    """A label of a product frame: one value for each variable, read as `cell["variable"]`."""

    values: tuple[tuple[str, Label], ...] = attrs.field(eq=frozenset)

    def __getitem__(self, variable: str) -> Label:
        return dict(self.values)[variable]

    def __repr__(self) -> str:
        return f"({', '.join(f'{variable}={value}' for variable, value in self.values)})"


@final
class ProductFrame(Frame):
    """Every combination of the values of some named variables, up to 16,384 in all.

    Args:
        variables: The frame, or the labels, of each variable.

    Examples:
        >>> frame = ProductFrame({"sky": ["clear", "rain"], "road": ["dry", "wet"]})
        >>> frame.cell(sky="rain", road="wet")
        (sky=rain, road=wet)
        >>> rain_wets = frame.where(sky="clear") | frame.where(road="wet")
        >>> len(rain_wets)
        3
    """

    def __init__(self, variables: Mapping[str, Frame | Iterable[Label]]) -> None:
        if not isinstance(variables, Mapping) or {type(name) for name in variables} != {str}:
            raise FrameError("Name each variable, as in ProductFrame({'sky': ['clear', 'rain']}).")
        self._variables = {name: shafer_frame(values) for name, values in variables.items()}
        if (size := math.prod(map(len, self._variables.values()))) > MAX_CELLS:
            raise TooLargeError(
                f"This product has {size:,} cells, and the limit is {MAX_CELLS:,}. Fuse a few "
                "variables at a time, and marginalise those that no other source speaks of."
            )
        choices = ([(name, label) for label in frame] for name, frame in self._variables.items())
        cells = [Cell(values) for values in itertools.product(*choices)]
        super().__init__({cell: 1 << bit for bit, cell in enumerate(cells)}, cells)

    @property
    def variables(self) -> dict[str, Frame]:
        """The frame of each variable."""
        return dict(self._variables)

    def variable(self, name: str) -> Frame:
        """The frame of one variable."""
        if name not in self._variables:
            hint = nearest(str(name), self._variables)
            raise FrameError(f"{name!r} is not a variable of {self}.{hint}")
        return self._variables[name]

    def positions(self, name: str) -> IntArray:
        """For each cell, the place of its value in the frame of a variable."""
        size, names = len(self.variable(name)), list(self._variables)
        stride = math.prod(len(self._variables[later]) for later in names[names.index(name) + 1 :])
        return np.arange(self.width) // stride % size

    def cell(self, /, **values: Label) -> Cell:
        """The label that gives each variable one value."""
        cells = self.where(**values)
        if len(cells) != 1 or not isinstance(cell := next(iter(cells)), Cell):
            raise FrameError(f"A cell has one value for each variable of {self}; see `where`.")
        return cell

    def where(self, /, **values: Hypothesis) -> FocalSet:
        """The cells in which each named variable has this value, or one of these."""
        chosen = np.ones(self.width, dtype=bool)
        for name, hypothesis in values.items():
            frame = self.variable(name)
            allowed = unpack_sets(as_sets(frame.encode(hypothesis), frame.width), frame.width)
            chosen &= allowed[self.positions(name)]
        return self.decode(int(pack_sets(chosen)))

    def __str__(self) -> str:
        return " × ".join(f"{name} {frame}" for name, frame in self._variables.items())

    def __repr__(self) -> str:
        return f"ProductFrame({ {name: list(frame) for name, frame in self._variables.items()} })"


def shafer_frame(labels: Frame | Iterable[Label]) -> Frame:
    """A frame of exclusive labels, from one or from its labels."""
    if not isinstance(labels, Frame):
        return ShaferFrame(labels)
    if not labels.exclusive:
        raise FrameError(f"This needs labels that exclude one another, not the DSm frame {labels}.")
    return labels
