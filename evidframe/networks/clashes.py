"""Which pieces of a network contradict each other outright."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence

import numpy as np

from evidframe.arrays import BoolArray, IntArray
from evidframe.errors import TotalConflictError
from evidframe.networks.factors import Factor
from evidframe.networks.propagation import Propagation
from evidframe.networks.solver import Solver
from evidframe.networks.tables import SingleSets

_MAX_NAMED = 10
_TRIALS_AT_A_TIME = 256
_BITS_AT_A_TIME = 2**29


class ClashError(TotalConflictError):
    """The pieces of a network are in total conflict.

    Attributes:
        pieces: The name of each piece that clashes, by its position in `Network.pieces`.
        is_complete: Whether these pieces clash on their own. None of them can then be spared.
            Of a longer contradiction, only ten pieces are named.
    """

    def __init__(self, pieces: dict[int, str], is_complete: bool) -> None:
        super().__init__()
        self.pieces, self.is_complete = pieces, is_complete
        self.args = pieces, is_complete

    def __str__(self) -> str:
        listed = ", ".join(f"{name!r} (piece {place})" for place, name in self.pieces.items())
        return (
            "The network is in total conflict (K = 1), because these pieces cannot all be true: "
            f"{listed}{'' if self.is_complete else ', and more'}. Correct one of them, or make "
            "it less than certain."
        )


def find_clash(solver: Solver, names: Sequence[str]) -> ClashError | None:
    """The error for some pieces that leave no cell possible, if there are any.

    The shortest run of pieces that clashes needs its last piece. That piece is set aside, and the
    search goes on among those before it, until the pieces set aside clash on their own.
    """
    most = min(max(_BITS_AT_A_TIME // solver.tree.cells, 8), _TRIALS_AT_A_TIME)
    needed: list[int] = []
    low, high = 0, len(names)
    while True:
        lengths = np.unique(np.linspace(low, high, most).round().astype(np.int64))
        possible = _is_possible(solver, needed, lengths)
        if possible.all():
            return None
        first = int(possible.argmin())
        if not lengths[first] or len(needed) == _MAX_NAMED:
            return ClashError({at: names[at] for at in sorted(needed)}, not lengths[first])
        low, high = int(lengths[first - 1]), int(lengths[first])
        if high == low + 1:
            needed.append(low)
            low, high = 0, low


def _is_possible(solver: Solver, needed: list[int], lengths: IntArray) -> BoolArray:
    """For each length, whether that many first pieces and the needed ones leave a cell possible."""

    def choose(factor: Factor) -> tuple[tuple[int, ...], IntArray]:
        anything = (1 << math.prod(solver.sizes[x] for x in factor.scope)) - 1
        is_used = (lengths > factor.piece) | (factor.piece in needed)
        return (anything, functools.reduce(operator.or_, factor.masses)), is_used.astype(np.int64)

    algebra = SingleSets(solver.sizes, len(lengths), choose)
    return algebra.flags(Propagation(solver.tree, solver.factors, algebra).belief(()))
