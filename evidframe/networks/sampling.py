"""Estimates for networks whose exact answer has too many focal sets."""

from __future__ import annotations

import math
import numbers
from collections import Counter
from collections.abc import Mapping

import attrs
import numpy as np

from evidframe._storage import Assignment, pack_sets
from evidframe.arrays import IntArray
from evidframe.errors import FrameError, SettingError, nearest
from evidframe.networks.factors import Factor
from evidframe.networks.propagation import Propagation
from evidframe.networks.solver import Solver
from evidframe.networks.tables import SingleSets
from evidframe.values.masses import RealMass

MAX_DRAWS = 10**9
_BITS_AT_A_TIME = 2**29
_FEWEST_AT_A_TIME, _MOST_AT_A_TIME = 8, 2**16


@attrs.frozen
class Estimate:
    """Marginals estimated from random draws, as `Network.sample` gives them.

    Attributes:
        draws: How many draws were made.
        kept: How many of them were free of conflict. The marginals rest on these alone.
    """

    _marginals: Mapping[str, RealMass] = attrs.field(repr=False)
    draws: int
    kept: int

    def marginal(self, variable: str) -> RealMass:
        """The estimated masses of one variable."""
        if variable not in self._marginals:
            hint = nearest(str(variable), self._marginals)
            raise FrameError(f"{variable!r} is not among the variables that were sampled.{hint}")
        return self._marginals[variable]

    def marginals(self) -> dict[str, RealMass]:
        """The estimated masses of each variable that was sampled."""
        return dict(self._marginals)

    def standard_error(self, value: float) -> float:
        """The standard error of a mass, a belief or a plausibility of one of the marginals.

        It is √(p (1 − p) / kept), where p counts one more draw for and one more against. So an
        event too rare to have been drawn does not get an error of zero.
        """
        if not -1e-9 <= value <= 1 + 1e-9:
            raise SettingError(f"A mass, belief or plausibility lies in [0, 1], not at {value}.")
        return _standard_error(value, self.kept)

    @property
    def conflict(self) -> float:
        """The share of the draws that were dropped, which estimates the conflict K."""
        return (self.draws - self.kept) / self.draws

    @property
    def conflict_error(self) -> float:
        """The standard error of `conflict`."""
        return _standard_error(self.conflict, self.draws)


def _standard_error(share: float, count: int) -> float:
    smoothed = (share * count + 1) / (count + 2)
    return math.sqrt(smoothed * (1 - smoothed) / count)


def sampled(
    solver: Solver, variables: list[int], draws: int, seed: int | np.random.Generator
) -> tuple[int, list[Assignment]]:
    """How many draws survive, and how often each set of each variable comes up among those."""
    if not isinstance(draws, numbers.Integral) or not 1 <= draws <= MAX_DRAWS:
        raise SettingError(f"draws is a whole number from 1 to {MAX_DRAWS:,}, not {draws!r}.")
    if not (
        isinstance(seed, np.random.Generator) or (isinstance(seed, numbers.Integral) and seed >= 0)
    ):
        raise SettingError(f"seed is a whole number from 0 up or a NumPy Generator, not {seed!r}.")
    random, tree = np.random.default_rng(seed), solver.tree
    step = min(max(_BITS_AT_A_TIME // tree.cells, _FEWEST_AT_A_TIME), _MOST_AT_A_TIME)
    counts: dict[int, Counter[int]] = {x: Counter() for x in variables if x in tree.home}
    kept = 0
    for start in range(0, draws, step):
        cases = min(step, draws - start)

        def draw(factor: Factor, cases: int = cases) -> tuple[tuple[int, ...], IntArray]:
            bounds = np.cumsum(list(factor.masses.values()))[:-1]
            return tuple(factor.masses), bounds.searchsorted(random.random(cases), side="right")

        algebra = SingleSets(solver.sizes, cases, draw)
        propagation = Propagation(tree, solver.factors, algebra)
        survives = algebra.flags(propagation.belief(()))
        kept += int(survives.sum())
        for variable, count in counts.items() if survives.any() else ():
            sets = pack_sets(algebra.flags(propagation.belief((variable,))))[survives]
            masks, times = np.unique(sets, return_counts=True)
            count.update(dict(zip(masks.tolist(), times.tolist(), strict=True)))
    return kept, [
        Assignment.of(solver.sizes[x], counts[x])
        if counts.get(x)
        else Assignment.vacuous(solver.sizes[x])
        for x in variables
    ]
