"""Pieces as the solver takes them: variables are numbers, and focal sets are bitmasks."""

from __future__ import annotations

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from evidframe.errors import FrameError, SettingError, nearest
from evidframe.networks.join_tree import MAX_CELLS, Scope, too_many_cells
from evidframe.networks.pieces import NO, YES, Gate, Joint
from evidframe.values.frames import Frame, Label
from evidframe.values.products import shafer_frame

Sizes: TypeAlias = Sequence[int]
"""How many labels each variable has."""


class Factor(NamedTuple):
    """Masses on the cells of `scope`, for one setting of the `parents`.

    Bit `i` of a mask stands for cell `i`, with the last variable changing fastest. The factor
    leaves a single label to each variable that it `fixes`, once its other variables have one.
    """

    piece: int
    scope: Scope
    masses: dict[int, float]
    fixes: Scope = ()
    parents: Scope = ()
    setting: tuple[int, ...] = ()


class Variables:
    """The named variables of a network, numbered in the order in which they were given."""

    def __init__(self, variables: Mapping[str, Frame | Iterable[Label]]) -> None:
        if not isinstance(variables, Mapping) or not all(isinstance(x, str) for x in variables):
            raise SettingError("Name each variable, as in Network({'bird': ['no', 'yes']}, ...).")
        self.frames: dict[str, Frame] = {}
        shared: dict[str, Frame] = {}  # thousands of variables often have the same labels
        for name, labels in variables.items():
            if not isinstance(labels, Iterable):
                raise FrameError(f"The variable {name!r} needs a list of labels, not {labels!r}.")
            key = repr(labels) if isinstance(labels, list | tuple | range) else None
            try:
                self.frames[name] = shared[key] if key in shared else shafer_frame(labels)
            except FrameError as error:
                raise FrameError(f"In the variable {name!r}: {error}") from None
            if key:
                shared[key] = self.frames[name]
        self._numbers = {name: number for number, name in enumerate(self.frames)}

    def number(self, name: str) -> int:
        """The number of a variable, or an error that suggests the nearest name."""
        if not isinstance(name, str) or name not in self._numbers:
            hint = nearest(str(name), self.frames)
            raise FrameError(f"{name!r} is not a variable of the network.{hint}")
        return self._numbers[name]

    def frame(self, name: str) -> Frame:
        """The frame of a variable."""
        self.number(name)
        return self.frames[name]

    def factors(self, piece: Joint | Gate, place: int, sizes: list[int]) -> list[Factor]:
        """The factors of a piece. A gate appends its hidden variables to `sizes`."""
        if isinstance(piece, Gate):
            return list(self._counting_steps(piece, place, sizes))
        numbers = list(map(self.number, piece.variables))
        strides = _strides(numbers, sizes)
        masses: dict[int, float] = {}
        for cells, mass in piece.focal:
            if cells == "all":
                mask = (1 << math.prod(sizes[number] for number in numbers)) - 1
            else:
                mask = _mask(self._index(piece.variables, strides, cell) for cell in cells)
            if mass:
                masses[mask] = masses.get(mask, 0.0) + mass
        scope = tuple(sorted(numbers))
        fixes = scope if all(mask.bit_count() == 1 for mask in masses) else ()
        given = sorted((self.number(x), self._index([x], [1], [label])) for x, label in piece.given)
        return [Factor(place, scope, masses, fixes, *zip(*given, strict=True))]

    def _index(self, names: Sequence[str], strides: Sequence[int], cell: Sequence[Label]) -> int:
        index = 0
        for name, stride, label in zip(names, strides, cell, strict=True):
            index += stride * (self.frames[name].encode((label,)).bit_length() - 1)
        return index

    def _counting_steps(self, gate: Gate, place: int, sizes: list[int]) -> Iterator[Factor]:
        """A gate as a running count, so that its cost is linear in the number of inputs.

        It counts the inputs that are "yes" or those that are "no", whichever decides sooner.
        """
        by_no = len(gate.inputs) - gate.k + 1
        enough, order = (gate.k, (NO, YES)) if gate.k <= by_no else (by_no, (YES, NO))

        def counts(name: str) -> tuple[int, ...]:
            if set(frame := self.frame(name)) != {NO, YES}:
                raise FrameError(f"A gate needs the labels 'no' and 'yes', but {name} has {frame}.")
            return tuple(map(order.index, map(str, frame)))

        terms = {self.number(gate.inputs[0]): counts(gate.inputs[0])}
        for name in gate.inputs[1:]:
            if len(terms) == 2:
                most = min(enough, sum(map(max, terms.values())))
                sizes.append(most + 1)
                yield _sum(place, terms, len(sizes) - 1, tuple(range(most + 1)), sizes)
                terms = {len(sizes) - 1: tuple(range(most + 1))}
            terms[self.number(name)] = counts(name)
        reached = tuple(map(counts(gate.output).index, [0] * enough + [1]))
        yield _sum(place, terms, self.number(gate.output), reached, sizes)


def _sum(
    place: int, terms: dict[int, tuple[int, ...]], total: int, labels: tuple[int, ...], sizes: Sizes
) -> Factor:
    """The factor in which `total` has the label `labels[n]` when the terms add up to `n`."""
    numbers = [*terms, total]
    mask = _sum_mask(tuple(terms.values()), labels, _strides(numbers, sizes))
    return Factor(place, tuple(sorted(numbers)), {mask: 1.0}, (total,))


@functools.lru_cache(maxsize=256)
def _sum_mask(
    terms: tuple[tuple[int, ...], ...], labels: tuple[int, ...], strides: tuple[int, ...]
) -> int:
    indices = []
    for choice in itertools.product(*map(enumerate, terms)):
        places, values = zip(*choice, strict=True)
        cell = (*places, labels[min(sum(values), len(labels) - 1)])
        indices.append(sum(place * stride for place, stride in zip(cell, strides, strict=True)))
    return _mask(indices)


def _strides(numbers: Sequence[int], sizes: Sizes) -> tuple[int, ...]:
    """How far a cell's index moves with the label of each variable."""
    strides, cells = {}, 1
    for number in sorted(numbers, reverse=True):
        strides[number], cells = cells, cells * sizes[number]
    if cells > MAX_CELLS:
        raise too_many_cells(len(numbers), cells)
    return tuple(map(strides.__getitem__, numbers))


def _mask(indices: Iterable[int]) -> int:
    listed = list(indices)
    octets = bytearray(max(listed, default=0) // 8 + 1)  # shifting a long integer would copy it
    for index in listed:
        octets[index >> 3] |= 1 << (index & 7)
    return int.from_bytes(octets, "little")


def bayesian_part(factors: Sequence[Factor], sizes: Sizes) -> tuple[frozenset[int], bool]:
    """The variables with only single labels as focal sets, and whether conflict is ruled out.

    They are those with a Bayesian prior or an observed label, and those that follow from such
    variables by a gate or by a full table of Bayesian rows. Conflict is ruled out when the
    factors do nothing but fix each variable once.
    """
    fixing = [factor for factor in factors if factor.fixes]
    tables = defaultdict(set)
    for _, scope, _, fixes, parents, setting in fixing:
        tables[fixes, scope, parents].add(setting)
    waiting, ready, rows, fixings = defaultdict(list), list[int](), 0, 0
    for (fixes, scope, parents), settings in tables.items():
        if len(settings) == math.prod([sizes[parent] for parent in parents]):
            rows, fixings = rows + len(settings), fixings + len(fixes)
            if needs := {*scope, *parents}.difference(fixes):
                for variable in needs:
                    waiting[variable].append((needs, fixes))
            else:
                ready += fixes
    for variable in ready:  # the list grows on the way
        for needs, fixes in waiting.pop(variable, ()):
            needs.remove(variable)
            if not needs:
                ready += fixes
    fixed = frozenset(ready)
    return fixed, rows == len(factors) and fixings == len(fixed)
