"""Changes to a mass function on its own frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, WideArray, conjunction, disjunction
from evidframe.arrays import BoolArray
from evidframe.errors import (
    InvalidMassError,
    SettingError,
    TooLargeError,
    TotalConflictError,
    UndefinedError,
    in_rows,
)
from evidframe.roles.kinds import Mass
from evidframe.roles.sources import uniform
from evidframe.toolbox.checks import RealKind, whole_number
from evidframe.toolbox.lattice import (
    NEGLIGIBLE_DEFICIT,
    Lattice,
    chosen,
    in_all_rows,
    in_shape,
    on_lattice,
)
from evidframe.values.frames import Hypothesis
from evidframe.values.mass_function import checked_reliability
from evidframe.values.masses import OpenMass, RealMass

MAX_CONTEXTS = 20
_TIE = 1e-12
_INPUT_ERROR = 8  # fused masses carry more round-off than typed ones
_FAINT = 1e-8  # a mass this small against its set's commonality has lost half its digits
_DWARFED = 1e-4  # a fused mass this small against that commonality tells much more


def condition(mass: Mass, given: Hypothesis) -> Mass:
    r"""Learn that the truth lies in a set $B$: Dempster's rule of conditioning (Shafer, 1976).

    $$m(A \mid B) \propto \sum_{C \cap B = A} m(C)$$

    Closed kinds are normalised. Open kinds keep the mass that falls on ∅.

    Raises:
        UndefinedError: In a closed world, the masses rule the set out.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> condition(RealMass(frame, {"a": 0.5, "b": 0.1, frame.theta: 0.4}), ("b", "c"))
        RealMass on {a, b, c}
          {b}     0.2
          {b, c}  0.8
    """
    frame, mask = mass.frame, mass.frame.encode(given)
    joint = conjunction([mass, Assignment.of(frame.width, {mask: 1.0})])
    try:
        return mass.from_assignment(frame, joint if mass.is_open else joint.normalized())
    except TotalConflictError as error:
        raise UndefinedError(
            f"The masses rule out {frame.describe(mask)}{in_rows(error.where)}, so they cannot be "
            "conditioned on it. Discount them first, or widen them with to_open()."
        ) from None


def decondition(mass: Mass, given: Hypothesis) -> Mass:
    r"""Read the masses as valid only if the truth lies in $B$, and as silent otherwise.

    Each mass moves from $A$ to $A \cup \bar B$. Of the mass functions that give these when
    conditioned on $B$, it is the least committed: the ballooning extension of Smets (1993).

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> decondition(RealMass(frame, {"b": 0.2, ("b", "c"): 0.8}), ("b", "c"))
        RealMass on {a, b, c}
          {a, b}  0.2
          Θ       0.8
    """
    frame = mass.frame
    otherwise = Assignment.of(frame.width, {frame.full ^ frame.encode(given): 1.0})
    return mass.from_assignment(frame, disjunction([mass, otherwise]))


def decombine(mass: RealKind, source: RealKind) -> RealKind:
    r"""Take a source back out of a fusion, by dividing commonalities: Smets's decombination.

    $$q_1(A) \propto q_{12}(A) / q_2(A)$$

    It undoes Dempster's rule for `RealMass`, and the conjunctive rule for `OpenMass`. Its limit
    is that of `conjunctive_weights`. A small mass comes back unless the source moved some 1e13
    times as much onto the same set, in which case the fused mass no longer records it.

    Raises:
        UndefinedError: The source has no mass on Θ, so it has erased some of the rest.
        InvalidMassError: The source cannot have been part of the fusion.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> fused = RealMass(frame, {"a": 0.84, frame.theta: 0.16})
        >>> decombine(fused, RealMass(frame, {"a": 0.6, frame.theta: 0.4}))
        RealMass on {a, b}
          {a}  0.6
          Θ    0.4
    """
    mass, source = uniform([mass, source], (RealMass, OpenMass), "decombine", may_mix=False)
    lattice, both = on_lattice([mass.assignment, source.assignment])
    if not (defined := both.nonzero[0, 1]).all():
        raise UndefinedError(
            f"A source with no mass on Θ{in_rows(~defined.reshape(mass.shape))} cannot be taken "
            "out again: it has erased what the others said of the sets that it rules out."
        )
    common = both + lattice.above_each(both)
    divisor, removed = common[:, 1:], both[:, 1:]
    ratio, most = common[:, :1] / divisor, both[:, :1] / divisor
    precision = _INPUT_ERROR * lattice.round_off
    coarse, faint, deficit = ratio * precision, ratio * _FAINT, ratio * -NEGLIGIBLE_DEFICIT
    is_dwarfed = most.nonzero & (most < ratio * _DWARFED)
    errors, rest = chosen(coarse < most, coarse, most), ratio[:1]
    for level, at in lattice.lower_levels():
        masses, error = ratio[at] - lattice.above(rest, level), errors[at]
        if not mass.is_open:  # normalising has dropped the mass of ∅
            masses = masses * (lattice.sets[at] != 0)
        if (negative := masses < deficit[at]).any():
            culprit = mass.frame.describe(lattice.first(at, negative))
            raise InvalidMassError(
                f"This source cannot have been part of the fusion: without it, {culprit} would "
                f"have a negative mass{in_rows(negative.any(axis=0).reshape(mass.shape))}."
            )
        if (is_faint := is_dwarfed[at] & (masses < faint[at])).any():
            # A commonality hides a faint mass. The set's own fused mass shows it, less the part
            # that the source moved there from larger sets.
            rows = np.asarray(is_faint.any(axis=(0, 1)))
            moved, doubt = (
                _moved(lattice, known, removed, rows)[at] / divisor[at]
                for known in (rest, errors[: at.start])
            )
            doubt = doubt + most[at] * precision[at]
            is_better = is_faint & (doubt < coarse[at])
            masses = chosen(is_better, most[at] - moved, masses)
            error = chosen(is_better, doubt, error)
            errors = WideArray.concatenate([errors[: at.start], error, errors[at.stop :]])
        rest = WideArray.concatenate([rest, abs(masses) * ((masses > error) & (error < most[at]))])
    remaining = in_shape(lattice.assignment(rest), mass.shape)
    return mass.from_assignment(mass.frame, remaining.rescaled())


def _moved(lattice: Lattice, masses: WideArray, source: WideArray, rows: BoolArray) -> WideArray:
    """The conjunction of masses on the first sets of a lattice with a source, in some rows."""
    part = lattice.of_rows(rows)
    joint = conjunction([part.assignment(each[:, :, rows]) for each in (masses, source)])
    return in_all_rows(part.spread(joint), rows)


# Any, because the keys of a Mapping are invariant.
def contextual_discount(mass: Mass, *, reliability: Mapping[Any, ArrayLike]) -> Mass:
    r"""Discount a source whose reliability depends on what is true.

    For each context $C$, a share $1 - \beta_C$ of every mass moves from $A$ to $A \cup C$. So a
    low reliability for "occupied" weakens the belief in "free", and leaves that in "occupied"
    alone. With Θ as the one context this is `mass.discount`. See Mercier, Quost and Denœux
    (2008), *Refined modeling of sensor reliability in the belief function framework using
    contextual discounting*.

    Args:
        mass: The source.
        reliability: For each context, a label or a set, how reliable the source is when the
            truth lies in it: a number, or one for each row. Each context can double the focal
            sets, so there may be 20 at most.

    Examples:
        >>> from evidframe import Frame
        >>> m = RealMass(Frame.of(["free", "occupied"]), {"free": 0.5, "occupied": 0.5})
        >>> contextual_discount(m, reliability={"occupied": 0.8})
        RealMass on {free, occupied}
          {free}      0.4
          {occupied}  0.5
          Θ           0.1
    """
    if not isinstance(reliability, Mapping):
        raise SettingError(
            "Give a reliability for each context, as in {'a': 0.9}. To use one reliability for all "
            "of them, call mass.discount."
        )
    frame, doubts = mass.frame, []
    for context, given in reliability.items():
        mask, kept = frame.encode(context), checked_reliability(given)
        if mask and (np.ndim(kept) or kept < 1):
            doubts.append(Assignment.of(frame.width, {0: kept, mask: 1 - kept}))
    if min(len(doubts), frame.width) > MAX_CONTEXTS:
        raise TooLargeError(
            f"{len(doubts)} contexts can give 2^{len(doubts)} focal sets, and the limit is "
            f"{MAX_CONTEXTS} contexts. Group the labels into fewer contexts."
        )
    return mass.from_assignment(frame, disjunction([mass, *doubts]))


def summarize(mass: Mass, focal_sets: int) -> Mass:
    """Keep the largest masses, and give all the others to the union of their sets.

    No belief rises and no plausibility falls. Masses that tie for the last place are all merged,
    so the order of the labels never matters. Complex masses rank by modulus. See Lowrance,
    Garvey and Strat (1986), *A framework for evidential-reasoning systems*.

    Args:
        mass: One mass function or a batch; each row keeps its own sets.
        focal_sets: The most that a row may have afterwards, the union included and ∅ aside.

    Examples:
        >>> from evidframe import Frame
        >>> summarize(RealMass(Frame.of(["a", "b", "c"]), {"a": 0.7, "b": 0.2, "c": 0.1}), 2)
        RealMass on {a, b, c}
          {a}     0.7
          {b, c}  0.3
    """
    count, whole = whole_number(focal_sets, "focal_sets"), mass.assignment.without_empty()
    amounts = whole.amounts
    if len(amounts) <= count:
        return mass
    focal, sizes = amounts.nonzero, amounts.log()
    top = np.argpartition(-sizes, count - 1, axis=0)[:count]
    is_short = focal.sum(axis=0) <= count
    last = np.take_along_axis(sizes, top[-1:], axis=0)
    merged = focal & (sizes <= last + _TIE) & ~is_short
    sets = np.broadcast_to(whole.sets, focal.shape)
    union = np.bitwise_or.reduce(sets * merged, axis=0, keepdims=True)
    kept = (amounts * ~merged).rearranged(lambda array: np.take_along_axis(array, top, axis=0))
    summary = Assignment(
        whole.width,
        np.concatenate([np.take_along_axis(sets, top, axis=0), union]),
        WideArray.concatenate([kept, (amounts * merged).sum().reshape(union.shape)]),
    )
    if mass.is_open:
        summary += mass.assignment.keep(mass.assignment.sets == 0)
    return mass.from_assignment(mass.frame, summary)
