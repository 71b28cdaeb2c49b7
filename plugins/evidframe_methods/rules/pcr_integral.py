"""PCR6 in time linear in the number of sources.

Only the denominator `s`, the sum of a tuple's masses, ties the sources together, and `1/s` is the
integral of `exp(-u s)` over `u > 0`. For each `u`, tilting every mass to `m exp(-u m)` makes the
sources independent again. One pass forwards through the intersections so far, and one backwards,
then give the tilted mass of the conflicts that each focal set takes part in. Nothing is
subtracted, so a small gain is as exact as a large one.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evidframe.errors import TooLargeError
from evidframe.primitives import BoolArray, FloatArray, IntArray, WideArray, blocks, factorize
from evidframe_methods.rules.focal_lists import FocalList

MAX_PAIRS = 2**23
"""The most pairs of an intersection and a focal set, over all the sources of one fusion."""

MAX_WORK = 2**31
_USUAL_NODES = 50
_STEP = 0.27  # the trapezoid rule then has a relative error of 3e-15
_BLOCK_CELLS = 2**17
_LOG_LEAST = -640  # what underflows in a double cannot matter beside a sum this large


class _Step(NamedTuple):
    """How the intersections so far, the states, meet the focal sets of one more source."""

    entries: slice
    group: IntArray  # of each state: its row, or 0 where the rows share their states
    targets: IntArray  # (entries, states): the state that each pair leads to
    reached: int


def is_worth_integrating(lists: Sequence[FocalList], width: int) -> bool:
    """Whether the integral costs less than listing the tuples."""
    tuples = math.prod(len(focal.sets) for focal in lists)
    return tuples > min(MAX_PAIRS, _USUAL_NODES * sum(_most_pairs(lists, width)))


def _most_pairs(lists: Sequence[FocalList], width: int) -> list[int]:
    states, pairs = 1, []
    for focal in lists:
        pairs.append(states * len(focal.sets))
        states = min(pairs[-1], 1 << width)
    return pairs


def integrated_gains(lists: Sequence[FocalList], width: int) -> WideArray:
    """What each entry of the lists gains from the conflicts, with shape `(entries, rows)`."""
    every, lengths = FocalList.joined(lists), [len(focal.sets) for focal in lists]
    pairs = max(_most_pairs(lists, width))
    cells = pairs * _USUAL_NODES if every.sets.shape[1] == 1 else pairs
    parts = blocks(every.rows, max(cells, len(every.sets) * _USUAL_NODES // 4), _BLOCK_CELLS)
    return WideArray.concatenate([_gains(every.select(p), lengths, width) for p in parts], axis=1)


def _gains(every: FocalList, lengths: list[int], width: int) -> WideArray:
    masses, starts = every.masses, np.cumsum(lengths) - lengths
    steps, is_conflict = _trellis(every, lengths, width)
    sizes = masses.detached()  # they only place the nodes
    log_least = np.minimum.reduceat(np.where(sizes.nonzero, sizes.log(), 0), starts)
    log_low = np.maximum(np.logaddexp.reduce(log_least), _log_negligible_sum(lengths, width))
    high = np.maximum.reduceat(sizes.array, starts).sum(axis=0)
    nodes, weights = _quadrature(log_low, high, sum(step.targets.size for step in steps))
    groups = every.sets.shape[1]

    def integrate(times: Callable[[WideArray, WideArray], WideArray]) -> WideArray:
        total = WideArray.of(0.0)
        cells = max(step.targets.size for step in steps) * every.rows // groups
        for part in blocks(len(nodes), cells, _BLOCK_CELLS):
            with np.errstate(over="ignore", under="ignore"):
                exponents = masses[..., None] * nodes[part].rearranged(np.transpose)
                tilt = WideArray.of(np.exp(-exponents.array))
                tilted = times(masses[..., None], tilt).reshape((len(masses), groups, -1))
                others = _conflicts(tilted, steps, is_conflict, times).reshape(tilt.shape)
                terms = times(others, tilt).rearranged(lambda array: np.moveaxis(array, 2, 0))
                total += times(terms, weights[part, None]).sum()
        return total

    # Doubles do unless a set can only conflict through masses whose product is out of range. At
    # most `width` other sources are needed for a conflict, which bounds that product.
    if weights.is_plain:
        rates = integrate(lambda a, b: WideArray.of(a.array * b.array))
        log_safe = _LOG_LEAST + np.maximum(weights[-1].log(), 0)
        may_underflow = np.sort(log_least, axis=0)[:width].sum(axis=0) < log_safe
        if not ((rates.log() < log_safe) & masses.nonzero & may_underflow).any():
            return rates * masses * masses
    return integrate(operator.mul) * masses * masses


def _trellis(every: FocalList, lengths: list[int], width: int) -> tuple[list[_Step], BoolArray]:
    """The step of each source, and which of the last states are the empty set."""
    groups = every.sets.shape[1]
    states = np.full(groups, (1 << width) - 1, dtype=every.sets.dtype)
    group, steps, start, pairs = np.arange(groups), [], 0, 0
    for length in lengths:
        entries, start = slice(start, start + length), start + length
        if (pairs := pairs + length * len(states)) > MAX_PAIRS * groups:
            raise _too_large(f"more than {MAX_PAIRS:,} pairs of sets")
        meets = every.sets[entries, group] & states
        states, targets = factorize(meets.ravel(), width)
        owners = np.zeros(len(states), dtype=np.int64)
        if groups > 1:
            keys = targets.reshape(meets.shape) + group * len(states)
            keys, targets = factorize(keys.ravel(), (groups * len(states)).bit_length())
            owners, states = keys // len(states), states[keys % len(states)]
        steps.append(_Step(entries, group, targets.reshape(meets.shape), len(states)))
        group = owners
    return steps, states == 0


def _conflicts(
    tilted: WideArray,
    steps: Sequence[_Step],
    is_conflict: BoolArray,
    times: Callable[[WideArray, WideArray], WideArray],
) -> WideArray:
    """For each entry, the total product of the other sources' choices that conflict with it."""
    _, groups, columns = tilted.shape

    def choices(step: _Step) -> WideArray:
        return tilted[step.entries] if groups == 1 else tilted[step.entries, step.group]

    reaching = [WideArray(np.ones((groups, columns)))]
    for step in steps[:-1]:
        products = times(choices(step), reaching[-1]).reshape((step.targets.size, columns))
        reaching.append(products.scatter(step.targets.ravel(), step.reached))
    failing, parts = WideArray.of(is_conflict[:, None]), []
    for step in reversed(steps):
        ahead = failing[step.targets]
        through = times(ahead, reaching.pop()).rearranged(lambda array: array.swapaxes(0, 1))
        by_state = through.reshape((len(through), -1))
        by_group = by_state.sum() if groups == 1 else by_state.scatter(step.group, groups)
        parts.append(by_group.reshape((groups, -1, columns)).rearranged(lambda a: a.swapaxes(0, 1)))
        failing = times(ahead, choices(step)).sum()
    return WideArray.concatenate(parts[::-1])


def _log_negligible_sum(lengths: list[int], width: int) -> float:
    """The logarithm of a sum of masses below which tuples cannot matter.

    A conflict needs at most `width` sources. If two more are to spare, the tuples in which those
    choose their largest masses outweigh the tuples of tiny masses alone.
    """
    spare = len(lengths) - width - 1
    if spare < 2:
        return -math.inf
    crowding = 2 * math.log(max(lengths) ** 2 * len(lengths))
    return math.log(1e-17 / len(lengths)) / (spare - 1) - crowding


def _quadrature(log_low: FloatArray, high: FloatArray, pairs: int) -> tuple[WideArray, WideArray]:
    """Nodes `u` and weights `w`, by node and row, so that `sum(w exp(-u s))` is `1/s` in a range.

    It is the trapezoid rule in `x`, with `u = exp(x - exp(-x))`, which cuts the tail at 0 short.
    """
    log_span = float((np.log(high) - log_low).max())
    count = math.ceil((log_span + 7.4) / _STEP) + 1
    if count * max(pairs / len(high), 256) > MAX_WORK:
        raise _too_large(f"{count:,} passes, as the masses span 10^{log_span / math.log(10):.0f}")
    x = -3.7 + _STEP * np.arange(count)[:, None]
    nodes = WideArray.exp(x - np.exp(-np.minimum(x, 700))) / high
    return nodes, nodes * (_STEP * (1 + np.exp(-np.minimum(x, 700))))


def _too_large(need: str) -> TooLargeError:
    return TooLargeError(
        f"PCR6 of these sources would need {need}. Summarise them to fewer focal sets, or fuse "
        "fewer at a time."
    )
