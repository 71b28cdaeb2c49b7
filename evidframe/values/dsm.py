"""Frames of Dezert-Smarandache theory, whose hypotheses may overlap."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Self, final

import attrs
import numpy as np

from evidframe._storage import elements, pack_sets, unpack_sets
from evidframe.arrays import Sets
from evidframe.errors import FrameError, TooLargeError
from evidframe.values.frames import CompoundLabel, Frame, Hypothesis, Label, checked_labels

MAX_LABELS = 12
MAX_COUNTED_REGIONS = 63


@attrs.frozen(repr=False, cache_hash=True)
class Region(CompoundLabel):
    """The part of a Venn diagram that lies inside these labels and outside all others."""

    labels: frozenset[Label]

    def __repr__(self) -> str:
        return f"only {'∩'.join(sorted(map(str, self.labels)))}"


@attrs.frozen
class Term:
    """The intersection of some labels and of the complements of others."""

    inside: tuple[Label, ...]
    outside: tuple[Label, ...] = ()

    def __str__(self) -> str:
        return "∩".join([*map(_name, self.inside), *(f"¬{_name(x)}" for x in self.outside)])


def _name(label: Label) -> str:
    return repr(label) if set(str(label)) & set("∩∪¬()Θ∅") or label == "" else str(label)


@final
class Proposition(frozenset[Label]):
    """A set of regions of a DSm frame. Join propositions with `&`, `|` and `~`.

    It serves wherever a set does, and prints in reduced form. Its `len` is its DSm cardinality.
    """

    __slots__ = ("_frame", "_mask")
    _frame: DSmFrame
    _mask: int

    def __new__(cls, frame: DSmFrame, mask: int) -> Self:
        """Propositions come from a frame: see `DSmFrame.propositions`."""
        atoms = frame.atoms
        self = super().__new__(cls, [atoms[bit] for bit in elements(mask)])
        self._frame, self._mask = frame, mask
        return self

    @property
    def terms(self) -> list[Term]:
        """The reduced form: intersections whose union this is."""
        return self._frame.terms(self._mask)

    # The ignores: a frozenset takes a set of anything, but these take sets of the frame.
    def __and__(self, other: Hypothesis) -> Proposition:  # type: ignore[override]
        return Proposition(self._frame, self._mask & self._frame.encode(other))

    def __or__(self, other: Hypothesis) -> Proposition:  # type: ignore[override]
        return Proposition(self._frame, self._mask | self._frame.encode(other))

    def __invert__(self) -> Proposition:
        return Proposition(self._frame, self._mask ^ self._frame.full)

    def __reduce__(self) -> tuple[type[Self], tuple[DSmFrame, int]]:
        return type(self), (self._frame, self._mask)

    def __repr__(self) -> str:
        return self._frame.describe(self._mask)


@final
class DSmFrame(Frame):
    """A frame whose labels may overlap: the free DSm model, or a hybrid one.

    The atoms are the regions of the labels' Venn diagram, of which the free model has
    $2^n - 1$, so there may be 12 labels at most. A hybrid model deletes the regions that its
    constraints call empty. See Dezert and Smarandache, *An introduction to DSmT*.

    Args:
        labels: The hypotheses.
        empty: What cannot be true: labels, or propositions of the free model.

    Examples:
        >>> free = DSmFrame(["A", "B", "C"])
        >>> a, b, c = free.propositions
        >>> (a | b) & c, len(a), a & ~b
        ((A∩C)∪(B∩C), 4, A∩¬B)
        >>> model = free.with_empty(a & c, b & c)
        >>> model.proposition((a | b) & c), model.cardinality(a)
        (∅, 2)
    """

    def __init__(self, labels: Iterable[Label], empty: Iterable[Hypothesis] = ()) -> None:
        names = checked_labels(labels)
        if len(names) > MAX_LABELS:
            raise TooLargeError(
                f"A DSm frame has up to 2^n - 1 regions, so it takes at most {MAX_LABELS} labels, "
                f"not {len(names)}. If the labels exclude one another, use Frame.of."
            )
        if isinstance(empty, str | Proposition):
            empty = [empty]
        constraints = list(empty)
        self._free = DSmFrame(names) if constraints else self
        deleted = _union(map(self._free.encode, constraints))
        # Bit i of a region's code says that it lies in label i. Its own bit in the free model
        # is the code less one.
        self._codes = [code for code in range(1, 1 << len(names)) if not deleted >> (code - 1) & 1]
        if not self._codes:
            raise FrameError("These constraints leave nothing that could be true.")
        inside = unpack_sets(np.array(self._codes), len(names))
        masks = np.asarray(pack_sets(inside.T)).tolist()
        regions = [Region(frozenset(itertools.compress(names, row))) for row in inside.T.tolist()]
        super().__init__(dict(zip(names, masks, strict=True)), regions)

    @classmethod
    def shafer(cls, labels: Iterable[Label]) -> Self:
        """The hybrid model in which no two labels overlap."""
        free = DSmFrame(labels)
        return cls(free.labels, [a & b for a, b in itertools.combinations(free.propositions, 2)])

    def with_empty(self, *empty: Hypothesis) -> DSmFrame:
        """The hybrid model in which these propositions are empty too."""
        deleted = self.decode(_union(map(self.encode, empty)))
        return DSmFrame(self.labels, [self.constraints, frozenset(deleted)])

    @property
    def free(self) -> DSmFrame:
        """The model with the same labels and no constraints."""
        return self._free

    @property
    def constraints(self) -> Proposition:
        """All that this model calls empty, as a proposition of the free model."""
        return ~self._free.proposition(self.atoms)

    @property
    def propositions(self) -> tuple[Proposition, ...]:
        """Each label as a proposition, in frame order."""
        return tuple(map(self.proposition, self.labels))

    def proposition(self, hypothesis: Hypothesis) -> Proposition:
        """A label, a union of labels or a proposition of a freer model, in this model."""
        return self.decode(self.encode(hypothesis))

    def from_terms(self, terms: Iterable[Term]) -> Proposition:
        """The union of some intersections: the inverse of `Proposition.terms`."""
        return self.decode(_union(self._mask_of_term(t.inside, t.outside) for t in terms))

    def cardinality(self, hypothesis: Hypothesis) -> int:
        """The DSm cardinality: how many regions a proposition covers in this model."""
        return self.encode(hypothesis).bit_count()

    def encode(self, hypothesis: Hypothesis) -> int:
        if not isinstance(hypothesis, Proposition):
            return super().encode(hypothesis)
        origin = hypothesis._frame
        if origin is self or origin == self:
            return hypothesis._mask
        if set(origin) != set(self) or not self.theta <= origin.theta:
            raise FrameError(
                f"{hypothesis} is a proposition of {origin}, which does not say what it covers in "
                f"{self}. Write it with this frame's propositions, or those of its free model."
            )
        return _union(self._masks.get(region, 0) for region in hypothesis)

    def decode(self, mask: int) -> Proposition:
        return Proposition(self, mask)

    def terms(self, mask: int) -> list[Term]:
        """A set in reduced form, from which no label and no intersection can be dropped."""
        found: dict[Term, int] = {}
        covered = 0
        for bit in sorted(elements(mask), key=lambda at: self._codes[at].bit_count()):
            if not covered >> bit & 1:
                term = self._widest_term(self._codes[bit], mask)
                found[term] = self._mask_of_term(term.inside, term.outside)
                covered |= found[term]
        for term in [term for term in found if term.outside or self._free is not self]:
            if _union(regions for other, regions in found.items() if other is not term) == mask:
                del found[term]
        return list(found)

    def _widest_term(self, code: int, within: int) -> Term:
        inside = [label for at, label in enumerate(self.labels) if code >> at & 1]
        outside = [label for label in self.labels if label not in inside]
        for side in (outside, inside):
            for label in side[::-1]:
                at = side.index(label)
                del side[at]
                if not (inside or outside) or self._mask_of_term(inside, outside) & ~within:
                    side.insert(at, label)
        return Term(tuple(inside), tuple(outside))

    def _mask_of_term(self, inside: Iterable[Label], outside: Iterable[Label]) -> int:
        mask = functools.reduce(operator.and_, map(self._mask_of, inside), self.full)
        return mask & ~_union(map(self._mask_of, outside))

    def _written(self, mask: int) -> str:
        terms = self.terms(mask)
        return "∪".join(
            f"({term})" if terms[1:] and len(term.inside + term.outside) > 1 else str(term)
            for term in terms
        )

    def from_free(self, sets: Sets) -> Sets:
        """Bitmasks of the free model as bitmasks of this one: 0 for those that it calls empty."""
        kept = np.array(self._codes) - 1
        return pack_sets(unpack_sets(sets, self._free.width)[kept])

    def named_in(self, sets: Sets) -> Sets:
        """For each bitmask of the free model, the union of the labels in its reduced form.

        This is $u(X)$ of the hybrid DSm rule, for $X$ in the hyper-power set.
        """
        by_code, union = sets << 1, np.zeros_like(sets)
        for at, label in enumerate(self.labels):
            mask = self._free._masks[label]
            # A label is named if entering it, from some region, changes what the set says.
            matters = ((by_code ^ (by_code << (1 << at))) & (mask << 1)) != 0
            union[matters] |= mask
        return union

    def hyper_power_set(self) -> Iterator[Proposition]:
        """Every proposition that `&` and `|` make from the labels, starting with ∅."""
        above, below = self._order()
        pending = [(0, self.full)]
        while pending:
            chosen, undecided = pending.pop()
            if not undecided:
                yield self.decode(chosen)
                continue
            bit = undecided.bit_length() - 1
            pending.append((chosen | above[bit], undecided & ~above[bit]))
            pending.append((chosen, undecided & ~below[bit]))

    def hyper_power_set_size(self) -> int:
        """How many propositions `hyper_power_set` has, for models of up to 63 regions."""
        if self.width > MAX_COUNTED_REGIONS:
            raise TooLargeError(
                f"The hyper-power set can be counted for up to {MAX_COUNTED_REGIONS} regions "
                f"(6 free labels), but {self} has {self.width}."
            )
        above, below = self._order()

        @functools.cache
        def count(undecided: int) -> int:
            if not undecided:
                return 1
            bit = undecided.bit_length() - 1
            return count(undecided & ~above[bit]) + count(undecided & ~below[bit])

        return count(self.full)

    def _order(self) -> tuple[list[int], list[int]]:
        """For each region, those in all of its labels, and those in none but its labels."""
        codes = np.array(self._codes)
        within = codes[:, None] & codes == codes
        return pack_sets(within).tolist(), pack_sets(within.T).tolist()

    def super_power_set(self) -> Iterator[Proposition]:
        """Every proposition that `&`, `|` and `~` make from the labels, starting with ∅."""
        return map(self.decode, range(self.super_power_set_size()))

    def super_power_set_size(self) -> int:
        """How many propositions `super_power_set` has."""
        return 1 << self.width

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return type(self), (self.labels, [] if self._free is self else [self.constraints])

    def __str__(self) -> str:
        limits = f"{self.constraints} empty" if self.constraints else "any overlap"
        return f"{super().__str__()} with {limits}"

    def __repr__(self) -> str:
        empty = f", empty=[{self.constraints}]" if self.constraints else ""
        return f"DSmFrame({list(self.labels)!r}{empty})"


def _union(masks: Iterable[int]) -> int:
    return functools.reduce(operator.or_, masks, 0)
