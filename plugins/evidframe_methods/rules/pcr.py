"""Proportional conflict redistribution: each conflict goes back to the sets that caused it."""

import math
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from evidframe import CombinationRule, Property, RealMass
from evidframe.errors import TooLargeError
from evidframe.primitives import Assignment, WideArray, blocks, conjunction, refuse_long_wait
from evidframe_methods.citations import DSMT
from evidframe_methods.rules.focal_lists import FocalList, in_even_groups, log_tuples
from evidframe_methods.rules.pcr_integral import integrated_gains, is_worth_integrating

MAX_PCR5_WORK = 2 * 10**8
"""The most tuples of focal sets, times the square of the number of sources, that PCR5 lists."""

_SECONDS_PER_PCR5_STEP = 5e-9
_LOG_OF_NO_CLAIM = -1e9
_INSTEAD = (
    "Use pcr6, whose cost is linear in the sources, or fuse two at a time with "
    "Sequential(PCR5()), which is named 'sequential:rule=pcr5'."
)


@attrs.frozen
class PCR6(CombinationRule[RealMass, RealMass]):
    r"""PCR6: split each conflicting product among its sets, in proportion to their masses.

    $$m(A) = q(A) + \sum_{A_1 \cap \dots \cap A_t = \emptyset} m_1(A_1) \cdots m_t(A_t)\,
    \frac{\sum_{j : A_j = A} m_j(A_j)}{\sum_j m_j(A_j)}$$

    Choose it for sources in high conflict when you still want a sharp answer. Certain sources
    act as votes. A vacuous source takes a share of the conflict between two others, so mark a
    missing reading with `present=`. The cost is linear in the number of sources.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> PCR6().combine([a, a, a, b])
        RealMass on {a, b}
          {a}  0.75
          {b}  0.25
    """

    name = "pcr6"
    citation = f"Martin and Osswald's rule, as in {DSMT}"
    properties = Property.COMMUTATIVE

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        masses = [source.assignment for source in sources]
        if len(masses) == 2:
            return masses[0].redistribute(masses[1], lambda x, y: x * y * (x / (x + y)))
        return in_even_groups(_pcr6, masses)


@attrs.frozen
class PCR5(CombinationRule[RealMass, RealMass]):
    r"""PCR5: as PCR6, but a set that several sources chose claims the product of their masses.

    $$m(A) = q(A) + \sum_{A_1 \cap \dots \cap A_t = \emptyset} m_1(A_1) \cdots m_t(A_t)\,
    \frac{p(A)}{\sum_{B \in \{A_1, \dots, A_t\}} p(B)}, \quad p(A) = \prod_{j : A_j = A} m_j(A_j)$$

    For two sources it is PCR6. For more, choose it only to reproduce published work: agreement
    lowers a set's claim, and every tuple of focal sets must be listed. It takes up to 10 sources
    of 4 focal sets, 12 of 3, or 19 of 2, and refuses more at once.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> m1 = RealMass(frame, {"a": 0.6, frame.theta: 0.4})
        >>> m2 = RealMass(frame, {"b": 0.3, frame.theta: 0.7})
        >>> PCR5().combine([m1, m2])
        RealMass on {a, b}
          {a}  0.54
          {b}  0.18
          Θ    0.28
    """

    name = "pcr5"
    citation = "Smarandache and Dezert (2004), Proportional conflict redistribution rules"
    properties = Property.COMMUTATIVE

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        if len(sources) <= 2:
            return PCR6().formula(sources)
        masses = [source.assignment for source in sources]
        tuples, count = log_tuples(masses), len(masses)
        if (most := tuples.max(initial=0)) > math.log(MAX_PCR5_WORK / count**2):
            raise TooLargeError(
                f"PCR5 of these {count:,} sources would list about 10^{most / math.log(10):.0f} "
                f"tuples of focal sets, and its limit is {MAX_PCR5_WORK // count**2:,}. {_INSTEAD}"
            )
        seconds = np.exp(tuples).sum() * count**2 * _SECONDS_PER_PCR5_STEP
        refuse_long_wait(seconds, len(tuples), _INSTEAD)
        return in_even_groups(_pcr5, masses)


def _pcr6(sources: Sequence[Assignment], lists: list[FocalList]) -> Assignment:
    width = sources[0].width
    if is_worth_integrating(lists, width):
        return _restored(conjunction(sources), lists, integrated_gains(lists, width))
    return _restored(conjunction(sources), lists, _by_rows(_pcr6_gains, lists))


def _pcr5(sources: Sequence[Assignment], lists: list[FocalList]) -> Assignment:
    return _restored(conjunction(sources), lists, _by_rows(_pcr5_gains, lists))


def _restored(joint: Assignment, lists: Sequence[FocalList], gains: WideArray) -> Assignment:
    """The conjunction, with its conflict replaced by what each entry of the lists gains."""
    sets = FocalList.joined(lists).sets
    sets = sets.reshape(len(sets), *(joint.shape if sets.shape[1] > 1 else ()))
    gained = Assignment(joint.width, sets, gains.reshape((len(gains), *joint.shape)))
    return (joint + gained).without_empty()


def _tuples(lists: Sequence[FocalList]) -> int:
    return math.prod(len(focal.sets) for focal in lists)


def _by_rows(gains: Callable[[list[FocalList]], WideArray], lists: list[FocalList]) -> WideArray:
    """Apply a formula that lists the tuples to as many rows at a time as fit in the cache."""
    parts = blocks(lists[0].rows, _tuples(lists))
    return WideArray.concatenate([gains([x.select(rows) for x in lists]) for rows in parts], axis=1)


def _pcr6_gains(lists: list[FocalList]) -> WideArray:
    """List the tuples with the last source's choice varying slowest, and add up by choice."""
    meet, product = lists[0]
    total, rows = product, lists[0].rows
    for sets, masses in lists[1:]:
        count = len(sets) * len(meet)
        meet = (sets[:, None] & meet).reshape(count, max(sets.shape[1], meet.shape[1]))
        product = (masses[:, None] * product).reshape((count, rows))
        total = (masses[:, None] + total).reshape((count, rows))
    rates, gains = product * (meet == 0) / (total + ~total.nonzero), []
    for sets, masses in reversed(lists):
        by_choice = rates.reshape((len(sets), len(rates) // len(sets), rows))
        gains.append(masses * by_choice.rearranged(lambda a: a.swapaxes(0, 1)).sum())
        rates = by_choice.sum()
    return WideArray.concatenate(gains[::-1])


def _pcr5_gains(lists: list[FocalList]) -> WideArray:
    every = FocalList.joined(lists)
    lengths = np.array([len(focal.sets) for focal in lists])[:, None]
    starts, strides = np.cumsum(lengths)[:, None] - lengths, np.cumprod(lengths)[:, None] // lengths
    # A zero's product is zero, so its claim matters only for its gradient.
    log_of_zero = _LOG_OF_NO_CLAIM if every.masses.has_gradients else 0
    logs = np.where(every.masses.nonzero, every.masses.log(), log_of_zero)
    count, gains = _tuples(lists), WideArray.of(0.0)
    for block in blocks(count, len(lists) * every.rows):
        chosen = starts + np.arange(*block.indices(count)) // strides % lengths
        chosen = chosen[:, (np.bitwise_and.reduce(every.sets[chosen]) == 0).any(axis=1)]
        sets, claims, repeats = every.sets[chosen], np.zeros((*chosen.shape, every.rows)), 0
        for choice in chosen:
            is_same = sets == every.sets[choice]
            claims, repeats = claims + is_same * logs[choice], repeats + is_same
        shares = WideArray.exp(claims) / repeats
        product = WideArray.product(every.masses[choice] for choice in chosen)
        shares = shares * (product * (np.bitwise_and.reduce(sets) == 0) / shares.sum())
        gains += shares.reshape((chosen.size, every.rows)).scatter(chosen.ravel(), len(logs))
    return gains
