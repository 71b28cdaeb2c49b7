"""Dempster's rule on focal sets: the exact algebra for any network."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from evidframe._storage import (
    Assignment,
    conjunction,
    disjunction,
)
from evidframe.errors import TooLargeError
from evidframe.networks.cells import reshaped
from evidframe.networks.factors import Factor, Sizes
from evidframe.networks.join_tree import Scope

MAX_PAIRS = 1_000_000
_CELLS_PER_PAIR = 512  # a pair of larger sets counts as several pairs
_PAIRS_PER_ROW_SET = 4  # one set of a row, applied to one incoming set, costs as much as this
_DENSE_CELLS = 16  # up to here, `conjunction` takes all subsets at once and forms no pairs
_FEW_ROWS = 4
_FEW_JOINT_SETS = 16  # rows that make no more joint sets than this are quicker as one valuation
_LEAST = 1e-300


class Valuation(NamedTuple):
    """Masses that sum to 1, and the logarithm of the mass that survived on the way to them."""

    scope: Scope
    masses: Assignment
    log_kept: float = 0.0


class Conditional(NamedTuple):
    """Masses on the `children` for some settings of the `parents`, each under its cell index."""

    scope: Scope
    parents: Scope
    children: Scope
    rows: dict[int, Assignment]


_NOTHING = Valuation((), Assignment.vacuous(1))


class FocalSets:
    """The algebra of mass functions. `bayesian` are variables with only single focal labels."""

    def __init__(self, sizes: Sizes, bayesian: frozenset[int]) -> None:
        self._sizes, self._bayesian = sizes, bayesian

    def prepare(self, factors: Sequence[Factor], scope: Scope) -> list[Valuation | Conditional]:
        parts: list[Valuation | Conditional] = []
        tables: dict[tuple[Scope, Scope], dict[int, Assignment]] = defaultdict(dict)
        for factor in factors:
            masses = Assignment.of(self._cells(factor.scope), factor.masses)
            if not factor.parents:
                parts.append(Valuation(factor.scope, masses))
                continue
            rows, index = tables[factor.parents, factor.scope], 0
            for parent, label in zip(factor.parents, factor.setting, strict=True):
                index = index * self._sizes[parent] + label
            if index in rows:
                _refuse_too_many_pairs(rows[index], masses, masses.width)
                masses = conjunction([rows[index], masses])
            rows[index] = masses
        for key, rows in tables.items():
            table = Conditional(_union(*key), *key, rows)
            is_small = math.prod(len(row.entries()) for row in rows.values()) <= _FEW_JOINT_SETS
            parts.append(self._through_rows(_NOTHING, table, table.scope) if is_small else table)
        return parts

    def fuse(self, parts: list[Valuation | Conditional], scope: Scope, target: Scope) -> Valuation:
        """Take in valuations in turn and conditionals last, removing each variable early."""
        by_scope: dict[Scope, Valuation] = {}
        conditionals = []
        for part in parts:
            if isinstance(part, Conditional):
                conditionals.append(part)
                alike = self._splits(part)
            else:
                alike = [part]
            for one in alike:
                other = by_scope.get(one.scope)
                by_scope[one.scope] = self._combined(other, one, one.scope) if other else one
        log_kept = by_scope.pop((), _NOTHING).log_kept
        valuations = sorted(by_scope.values(), key=_turn)
        result, *queue = valuations or [_NOTHING]
        pending: list[Valuation | Conditional] = [*queue, *conditionals]
        for done, part in enumerate(pending, 1):
            needed = set(target).union(*[later.scope for later in pending[done:]])
            if isinstance(part, Conditional):
                result = self._through_rows(result, part, needed)
            else:
                result = self._combined(result, part, needed)
        masses = self._moved(result.masses, result.scope, target)
        return Valuation(target, masses, log_kept + result.log_kept)

    def _splits(self, conditional: Conditional) -> list[Valuation]:
        """A weight of 1 on each label of each Bayesian parent.

        These change no result, since such a parent ends up with single labels anyway. But they
        let each focal set meet one row, where k rows together could make 2^k sets.
        """
        splits = []
        for parent in conditional.parents if len(conditional.rows) > _FEW_ROWS else ():
            if parent in self._bayesian:
                size = self._sizes[parent]
                uniform = Assignment.of(size, {1 << label: 1 / size for label in range(size)})
                splits.append(Valuation((parent,), uniform, math.log(size)))
        return splits

    def _combined(self, left: Valuation, right: Valuation, needed: Collection[int]) -> Valuation:
        scope = _union(left.scope, right.scope)
        _refuse_too_many_pairs(left.masses, right.masses, self._cells(scope))
        both = conjunction([self._moved(part.masses, part.scope, scope) for part in (left, right)])
        target = tuple([variable for variable in scope if variable in needed])
        return _normalized(target, self._moved(both, scope, target), left.log_kept + right.log_kept)

    def _through_rows(
        self, known: Valuation, table: Conditional, needed: Collection[int]
    ) -> Valuation:
        """Combine with a conditional and project, without building its joint masses.

        Each row cuts its own slice of an incoming focal set, and the projection of the set is
        the union of the projections of its slices. So the rows combine disjunctively on the
        target. Toward the parents this is the generalised Bayesian theorem.
        """
        scope = _union(known.scope, table.scope)
        target = tuple(variable for variable in scope if variable in needed)
        cells, width = self._cells(scope), self._cells(target)
        incoming = known.masses.entries()
        _refuse_above_limit(len(incoming) * len(table.rows), cells)
        slices = self._images([1 << index for index in table.rows], table.parents, scope)
        rows = [
            (where, row, self._images(list(row.entries()), table.children, scope))
            for where, row in zip(slices, table.rows.values(), strict=True)
        ]
        unstated = ~functools.reduce(operator.or_, slices)
        focal_sets = self._images(list(incoming), known.scope, scope)
        met = [[row for row in rows if row[0] & focal] for focal in focal_sets]
        row_sets = sum(len(sets) for some in met for _, _, sets in some)
        _refuse_above_limit(_PAIRS_PER_ROW_SET * row_sets, cells)

        cuts = []
        for focal, some in zip(focal_sets, met, strict=True):
            cuts.append(focal & unstated)
            cuts += [focal & where & mask for where, _, sets in some for mask in sets]
        images = iter(self._images(cuts, scope, target))
        terms, pairs = [], 0
        for at, (some, mass) in enumerate(zip(met, incoming.values(), strict=True)):
            weight = mass if mass > _LEAST else known.masses.amounts[at]
            term, most = [Assignment.of(width, {next(images): weight})], 1
            for _, row, sets in some:
                term.append(_relabelled(row, list(itertools.islice(images, len(sets))), width))
                pairs += (most := most * len(term[-1].entries()))
                most = min(most, 2 ** min(width, 62))
            _refuse_above_limit(pairs, width)
            terms.append(term)
        sums = list(map(disjunction, terms))
        while len(sums) > 1:  # in pairs, so that no long list of sets is merged again and again
            sums = [functools.reduce(operator.add, sums[i : i + 2]) for i in range(0, len(sums), 2)]
        return _normalized(target, sums[0], known.log_kept)

    def _cells(self, scope: Scope) -> int:
        return math.prod(map(self._sizes.__getitem__, scope))

    def _moved(self, masses: Assignment, source: Scope, target: Scope) -> Assignment:
        if source == target:
            return masses
        images = self._images(masses.entries(), source, target)
        return _relabelled(masses, images, self._cells(target))

    def _images(self, masks: Collection[int], source: Scope, target: Scope) -> list[int]:
        axes = _union(source, target)
        old = tuple([self._sizes[axis] if axis in source else 1 for axis in axes])
        new = tuple([self._sizes[axis] if axis in target else 1 for axis in axes])
        return reshaped(masks, old, new)


def _turn(part: Valuation) -> tuple[bool, int]:
    """What is certain comes first, since it adds no focal sets, and then the widest."""
    return len(part.masses.entries()) > 1, -len(part.scope)


def _union(one: Scope, other: Scope) -> Scope:
    return one if one == other else tuple(sorted({*one, *other}))


def _relabelled(masses: Assignment, images: Sequence[int], width: int) -> Assignment:
    """The masses, each moved to its image. For a few sets, a loop is faster than NumPy."""
    values = masses.entries().values()
    if min(values) < _LEAST:
        return Assignment(width, images, masses.amounts)
    merged: dict[int, float] = {}
    for image, value in zip(images, values, strict=True):
        merged[image] = merged.get(image, 0.0) + value
    return Assignment.of(width, merged)


def _normalized(scope: Scope, masses: Assignment, log_kept: float) -> Valuation:
    """Drop the empty set. The logarithm comes from the smaller side, so nothing cancels."""
    normalized = masses.normalized()
    if (lost := masses.on(0)) < 0.5:
        return Valuation(scope, normalized, log_kept + math.log1p(-lost))
    kept = masses.within(masses.full)
    step = math.log(kept) if kept > _LEAST else float(masses.without_empty().total().log())
    return Valuation(scope, normalized, log_kept + step)


def _refuse_too_many_pairs(left: Assignment, right: Assignment, cells: int) -> None:
    if cells > _DENSE_CELLS:
        _refuse_above_limit(len(left.entries()) * len(right.entries()), cells)


def _refuse_above_limit(pairs: int, cells: int) -> None:
    if pairs > (limit := MAX_PAIRS * _CELLS_PER_PAIR // max(cells, _CELLS_PER_PAIR)):
        raise TooLargeError(
            f"One step of the exact answer needs {pairs:,} or more pairs of focal sets on "
            f"{cells:,} cells, and the limit is {limit:,}. Estimate the answer with "
            "network.sample(seed=0)."
        )
