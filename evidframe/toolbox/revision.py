"""Changes to a mass function on its own frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, WideArray, conjunction, disjunction
from evidframe.errors import (
    SettingError,
    TooLargeError,
    TotalConflictError,
    UndefinedError,
    in_rows,
)
from evidframe.roles.kinds import Mass
from evidframe.toolbox.assembly import certainty
from evidframe.toolbox.checks import whole_number
from evidframe.values.frames import Hypothesis
from evidframe.values.mass_function import checked_reliability

MAX_CONTEXTS = 20
_TIE = 1e-12


def condition(mass: Mass, given: Hypothesis) -> Mass:
    r"""Learn that the truth lies in a set $B$: Dempster's rule of conditioning (Shafer, 1976).

    $$m(A \mid B) \propto \sum_{C \cap B = A} m(C)$$

    Closed kinds are normalised. Open kinds keep the mass that falls on ∅.

    Raises:
        UndefinedError: In a closed world, the masses rule the set out.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> frame = Frame.of(["a", "b", "c"])
        >>> condition(RealMass(frame, {"a": 0.5, "b": 0.1, frame.theta: 0.4}), ("b", "c"))
        RealMass on {a, b, c}
          {b}     0.2
          {b, c}  0.8
    """
    frame = mass.frame
    mask = frame.encode(given)
    joint = conjunction([mass.assignment, certainty(frame.width, mask)])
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
        >>> from evidframe import Frame, RealMass
        >>> frame = Frame.of(["a", "b", "c"])
        >>> decondition(RealMass(frame, {"b": 0.2, ("b", "c"): 0.8}), ("b", "c"))
        RealMass on {a, b, c}
          {a, b}  0.2
          Θ       0.8
    """
    frame = mass.frame
    otherwise = certainty(frame.width, frame.full ^ frame.encode(given))
    return mass.from_assignment(frame, disjunction([mass, otherwise]))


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
        >>> from evidframe import Frame, RealMass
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
        focal_sets: The most focal sets that a row may have afterwards. The union counts as one,
            and ∅ does not count.

    Examples:
        >>> from evidframe import Frame, RealMass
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
