"""Frames of discernment."""

from __future__ import annotations

import numbers
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np

from evidframe._storage import as_sets, elements, unpack_sets
from evidframe.arrays import Numbers
from evidframe.errors import FrameError, UnknownLabelError, nearest

_MAX_REMEMBERED = 2**12
_MAX_LISTED = 12


class CompoundLabel:
    """Base of labels made from others, such as a cell of a product frame. Must be hashable."""

    __slots__ = ()

    def __lt__(self, other: Any) -> bool:  # so that labels sort; Any, for subclasses by attrs
        return repr(self) < repr(other)


Label: TypeAlias = str | int | CompoundLabel
"""The name of one hypothesis."""
Hypothesis: TypeAlias = Label | np.integer | Iterable[Label | np.integer]
"""One label, or a collection of labels for their union. `()` is the empty set."""
FocalSet: TypeAlias = frozenset[Label]
"""A set as the frame gives it back."""


class Frame(ABC):
    """The hypotheses that evidence speaks about. Build one with `Frame.of`.

    A frame is a list of exclusive *atoms*, and each *label* names a set of them. In Shafer's
    model the labels are the atoms. In a DSm model the labels overlap, and the atoms are the
    regions of their Venn diagram. A set is stored as a bitmask with one bit for each atom.

    Examples:
        >>> frame = Frame.of(["bearing", "gear", "shaft"])
        >>> frame.encode(("bearing", "shaft"))
        5
        >>> frame.describe(5)
        '{bearing, shaft}'
    """

    def __new__(cls, *_: object, **__: object) -> Self:
        if cls is Frame:
            raise FrameError("Build a frame with Frame.of, as in Frame.of(['a', 'b']).")
        return super().__new__(cls)

    def __init__(self, members: Mapping[Label, int], atoms: Sequence[Label]) -> None:
        """Take the bitmask of each label, and the atom that each bit stands for."""
        self._labels = tuple(members)
        self._atoms = tuple(atoms)
        self._width = len(self._atoms)
        self._exclusive = self._labels == self._atoms
        self._masks: dict[object, int] = {atom: 1 << bit for bit, atom in enumerate(self._atoms)}
        self._masks.update(members.items())
        self._remembered: dict[object, int] = {}
        self._theta = self.decode(self.full)

    @staticmethod
    def of(labels: Iterable[Label | np.integer]) -> ShaferFrame:
        """Shafer's model: exactly one of the labels is true."""
        return ShaferFrame(labels)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The hypotheses, in the order of every array that has one number for each."""
        return self._labels

    @property
    def atoms(self) -> tuple[Label, ...]:
        """The exclusive elements, in the order of their bits."""
        return self._atoms

    @property
    def width(self) -> int:
        """The number of atoms."""
        return self._width

    @property
    def theta(self) -> FocalSet:
        """The whole frame as a set: mass on it is ignorance."""
        return self._theta

    @property
    def full(self) -> int:
        """The bitmask of the whole frame."""
        return (1 << self._width) - 1

    @property
    def exclusive(self) -> bool:
        """Whether the labels are the atoms, as in Shafer's model."""
        return self._exclusive

    def encode(self, hypothesis: Hypothesis) -> int:
        """The bitmask of a label or of a collection of labels."""
        try:
            return self._remembered[hypothesis]
        except (KeyError, TypeError):
            pass
        if isinstance(hypothesis, str) or not isinstance(hypothesis, Iterable):
            mask = self._mask_of(hypothesis)
        else:
            mask = 0
            for label in hypothesis:
                mask |= self._mask_of(label)
        is_constant = isinstance(hypothesis, str | int | tuple | frozenset)
        if is_constant and len(self._remembered) < _MAX_REMEMBERED:
            self._remembered[hypothesis] = mask
        return mask

    def _mask_of(self, label: object) -> int:
        try:
            return self._masks[label]
        except (KeyError, TypeError):
            hint = nearest(str(label), map(str, self._labels))
            if str(label) in map(str, self._labels):
                hint = " Labels that are numbers differ from labels that are text."
            elif str(label).casefold() in ("theta", "θ", "omega", "ω"):
                hint = " For the whole frame, write frame.theta."
            elif all(part.strip() in self._masks for part in str(label).split(",")):
                hint = " For a set of labels, write a tuple, as in ('a', 'b')."
            raise UnknownLabelError(f"{label!r} is not in the frame {self}.{hint}") from None

    def decode(self, mask: int) -> FocalSet:
        """The set of atoms that a bitmask stands for."""
        return frozenset(self._atoms[bit] for bit in elements(mask))

    def by_label(self, by_atom: Numbers) -> Numbers:
        """Add up numbers of shape `(width, ...)` within each label, giving `(labels, ...)`."""
        if self._exclusive:
            return by_atom
        masks = as_sets([self._masks[label] for label in self._labels], self._width)
        return np.tensordot(unpack_sets(masks, self._width).T, by_atom, axes=1)

    def describe(self, mask: int) -> str:
        """A set as a paper would print it."""
        if mask == self.full:
            return "Θ"
        return self._written(mask) if mask else "∅"

    def _written(self, mask: int) -> str:
        return braces([self._atoms[bit] for bit in elements(mask)])

    def bit_order_of(self, other: Frame) -> list[int]:
        """Where each atom of `other`, the same frame in another order, lies in this one."""
        if type(other) is not type(self) or other._masks.keys() != self._masks.keys():
            sides = (("first", self, other), ("second", other, self))
            only = [
                f"only the {name} has {', '.join(extra)}"
                for name, one, two in sides
                if (extra := [repr(label) for label in one if label not in two][:_MAX_LISTED])
            ]
            cause = "; ".join(only) or "the labels agree but the models do not"
            raise FrameError(f"The frames {self} and {other} differ: {cause}.")
        return [self._masks[atom].bit_length() - 1 for atom in other._atoms]

    def __len__(self) -> int:
        return len(self._labels)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._labels)

    def __contains__(self, label: object) -> bool:
        return label in self._labels

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Frame):
            return NotImplemented
        return (type(self), self._labels, self._atoms) == (type(other), other._labels, other._atoms)

    def __hash__(self) -> int:
        return hash((self._labels, self._atoms))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_remembered": {}}

    def __str__(self) -> str:
        return braces(self._labels)

    @abstractmethod
    def __repr__(self) -> str:
        """How to build this frame."""


@final
class ShaferFrame(Frame):
    """A frame whose labels exclude one another."""

    def __init__(self, labels: Iterable[Label | np.integer]) -> None:
        checked = checked_labels(labels)
        super().__init__({label: 1 << bit for bit, label in enumerate(checked)}, checked)

    def __repr__(self) -> str:
        return f"Frame.of({list(self.labels)!r})"


def checked_labels(labels: Iterable[Label | np.integer]) -> list[Label]:
    """The labels of a new frame as plain values, or an error that names the bad one."""
    if isinstance(labels, str):
        raise FrameError(f"Give the labels as a list, not as the one string {labels!r}.")
    ordered = sorted(labels, key=repr) if isinstance(labels, set | frozenset) else labels
    checked = [_plain(label) for label in ordered]
    if not checked:
        raise FrameError("A frame needs at least one label.")
    if repeated := [repr(label) for label, count in Counter(checked).items() if count > 1]:
        raise FrameError(f"A frame cannot repeat a label: {', '.join(repeated)}.")
    return checked


def _plain(label: object) -> Label:
    if isinstance(label, CompoundLabel):
        return label
    if isinstance(label, str):
        return str.__str__(label)  # not NumPy's or an enumeration's subclass
    if isinstance(label, numbers.Integral) and not isinstance(label, bool):
        return int(label)
    is_number = isinstance(label, numbers.Real | np.bool_)
    way = " Convert truth values and whole floats with int or .astype(int)." if is_number else ""
    raise FrameError(f"A label is a string or an integer, but {label!r} is neither.{way}")


def braces(labels: Sequence[Label]) -> str:
    """Labels between braces, quoted where they could be misread, and cut short if many."""
    names = [repr(x) if isinstance(x, str) and ("," in x or not x) else str(x) for x in labels]
    if len(names) > 2 * _MAX_LISTED:
        names[_MAX_LISTED:-1] = [f"… {len(names) - _MAX_LISTED - 1} more"]
    return "{" + ", ".join(names) + "}"
