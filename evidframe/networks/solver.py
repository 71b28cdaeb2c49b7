"""Exact answers, by the cheapest algebra that is right for the factors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from evidframe._storage import Assignment, WideArray, singletons
from evidframe.lazy import lazy
from evidframe.networks.factors import Factor, Sizes, bayesian_part
from evidframe.networks.focal_sets import FocalSets
from evidframe.networks.join_tree import JoinTree
from evidframe.networks.propagation import Algebra, Propagation
from evidframe.networks.tables import Probabilities, Table


class Solver:
    """The marginals and the conflict of some factors. It computes nothing until it is asked."""

    def __init__(self, factors: Sequence[Factor], sizes: Sizes) -> None:
        self.factors, self.sizes = factors, sizes

    @lazy
    def tree(self) -> JoinTree:
        """The join tree of the variables that some factor mentions."""
        return JoinTree({factor.scope + factor.parents for factor in self.factors}, self.sizes)

    @lazy
    def _bayesian(self) -> tuple[frozenset[int], bool]:
        return bayesian_part(self.factors, self.sizes)

    @lazy
    def _algebra(self) -> Algebra[Any]:  # Any: tables or valuations
        fixed, _ = self._bayesian
        if len(fixed) == len(self.tree.home):
            return Probabilities(self.sizes)
        return FocalSets(self.sizes, fixed)

    @lazy
    def _propagation(self) -> Propagation[Any]:
        return Propagation(self.tree, self.factors, self._algebra)

    @lazy
    def log_kept(self) -> float:
        """ln(1 − K)."""
        _, is_without_conflict = self._bayesian
        return 0.0 if is_without_conflict else min(self._propagation.belief(()).log_kept, 0.0)

    def marginal(self, variable: int) -> Assignment:
        """The normalised masses of one variable."""
        size = self.sizes[variable]
        if variable not in self.tree.home:
            _ = self.log_kept  # total conflict elsewhere leaves this variable undefined too
            return Assignment.vacuous(size)
        belief = self._propagation.belief((variable,))
        if isinstance(belief, Table):
            masses = WideArray.exp(belief.values[:, 0])
            return Assignment(size, singletons(size), masses, distinct=True).rescaled()
        found: Assignment = belief.masses
        return found

    def changed(
        self, sizes: Sizes, added: Sequence[Factor] = (), removed: Sequence[Factor] = ()
    ) -> Solver:
        """A solver for other factors, with the tree and the messages that still hold."""
        gone = set(map(id, removed))
        kept = [x for x in self.factors if id(x) not in gone] if gone else self.factors
        new = Solver([*kept, *added], sizes)
        is_started = "_propagation" in vars(self)
        if is_started and all(self.tree.holds(x.scope + x.parents) for x in added):
            new.tree = self.tree
            # Messages rely on the Bayesian variables, so none of these may be lost.
            if type(new._algebra) is type(self._algebra) and new._bayesian[0] >= self._bayesian[0]:
                new._propagation = self._propagation.changed(new._algebra, added, removed)
        return new
