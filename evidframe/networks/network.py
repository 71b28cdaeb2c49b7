"""A belief network and the questions that it answers."""

from __future__ import annotations

import contextlib
import copy
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import attrs
import numpy as np

from evidframe.errors import (
    EvidframeError,
    SettingError,
    TooLargeError,
    TotalConflictError,
    UndefinedError,
    nearest,
)
from evidframe.lookup.registry import registry
from evidframe.networks.clashes import find_clash
from evidframe.networks.factors import Variables
from evidframe.networks.pieces import NO, YES, Gate, Joint, Pending, Piece, evidence
from evidframe.networks.sampling import Estimate, sampled
from evidframe.networks.solver import Solver
from evidframe.text_table import counted
from evidframe.values.frames import Frame, Hypothesis, Label
from evidframe.values.masses import RealMass
from evidframe.values.validation import Masses


@attrs.frozen
class Influence:
    """What a marginal owes to one piece, found by leaving that piece out.

    Attributes:
        name: The name of the piece.
        position: Its place in `Network.pieces`.
        distance: Jousselme's distance between the marginals with and without it, from 0 to 1.
        weight_of_conflict: How much the piece adds to the network's weight of conflict.
        without: The marginal without the piece.
    """

    name: str
    position: int
    distance: float
    weight_of_conflict: float
    without: RealMass = attrs.field(repr=False)


class Network:
    """Variables, and independent pieces of evidence that each speak about a few of them.

    Its answers are those of Dempster's rule on all combinations of labels, found by local
    computation (after Shenoy and Shafer, 1990). It is immutable. Pieces have no direction, and
    they may form loops.

    Args:
        variables: The labels, or the frame, of each variable.
        pieces: What `evidence`, `relation`, `joint`, `event` and the gates give.

    Examples:
        >>> from evidframe.networks import relation
        >>> def birds_fly(bird, flies):
        ...     return bird == "no" or flies == "yes"
        >>> rule = relation(["bird", "flies"], birds_fly, reliability=0.9)
        >>> network = Network({"bird": ["no", "yes"], "flies": ["no", "yes"]}, [rule])
        >>> network.observe("bird", "yes").marginal("flies")
        RealMass on {no, yes}
          {yes}  0.9
          Θ      0.1
    """

    def __init__(
        self, variables: Mapping[str, Frame | Iterable[Label]], pieces: Iterable[Piece] = ()
    ) -> None:
        self._variables = Variables(variables)
        self._pieces: tuple[Joint | Gate, ...] = ()
        self._solver = Solver([], list(map(len, self._variables.frames.values())))
        self._add(pieces)

    def _add(self, pieces: Iterable[Piece]) -> None:
        if not isinstance(pieces, Iterable):
            raise SettingError(f"Give the pieces as a list, not {pieces!r:.60}.")
        listed, factors, sizes = list(self._pieces), [], list(self._solver.sizes)
        for place, piece in enumerate(pieces, len(listed)):
            if not isinstance(piece, Piece):
                raise SettingError(
                    f"Piece {place} is {piece!r:.60}. Make each piece with evidence, relation, "
                    "joint, event or a gate."
                )
            try:
                if isinstance(piece, Pending):
                    focal = piece.focal(list(map(self._variables.frame, piece.variables)))
                    piece = Joint(piece.name, piece.variables, focal, piece.given)
                factors += self._variables.factors(piece, place, sizes)
            except EvidframeError as error:
                error.args = (f"In {piece.name!r} (piece {place}): {error}",)
                raise
            except Exception as error:
                error.add_note(f"This happened in {piece.name!r} (piece {place}).")
                raise
            listed.append(piece)
        self._pieces, self._solver = tuple(listed), self._solver.changed(sizes, added=factors)

    @property
    def variables(self) -> dict[str, Frame]:
        """The frame of each variable."""
        return dict(self._variables.frames)

    @property
    def pieces(self) -> tuple[Joint | Gate, ...]:
        """The pieces in their order, as plain data: a relation has become its cells."""
        return self._pieces

    def with_pieces(self, pieces: Iterable[Piece]) -> Network:
        """A new network with more pieces. It reuses the results that they leave unchanged."""
        new = copy.copy(self)
        new._add(pieces)
        return new

    def observe(
        self, variable: str, masses: Masses | RealMass | Hypothesis, *, name: str | None = None
    ) -> Network:
        """A new network that also has `evidence(variable, masses)`, such as one observed label."""
        return self.with_pieces([evidence(variable, masses, name=name)])

    def marginal(self, variable: str) -> RealMass:
        """What all the pieces together say about one variable.

        Raises:
            ClashError: The pieces are in total conflict.
            TooLargeError: The exact answer needs too many focal sets; see `sample`.
        """
        with self._naming_clashes():
            return self._marginal(self._solver, variable)

    def marginals(self) -> dict[str, RealMass]:
        """The marginal of every variable, from one pass in and one pass out."""
        with self._naming_clashes():
            return {name: self._marginal(self._solver, name) for name in self._variables.frames}

    @property
    def conflict(self) -> float:
        """K, the mass that the combination of all pieces gives to the empty set."""
        return 0.0 - math.expm1(-self.weight_of_conflict)

    @property
    def weight_of_conflict(self) -> float:
        """−ln(1 − K), which stays informative in large networks, where K rounds to 1."""
        with self._naming_clashes():
            return 0.0 - self._solver.log_kept

    def influences(self, variable: str, *, among: Iterable[str] | None = None) -> list[Influence]:
        """What the marginal of a variable owes to each piece, the largest influence first.

        Influences do not add up: of two pieces that say the same for certain, each has none.

        Args:
            variable: The variable in question.
            among: The names of the pieces to leave out in turn. By default it tries them all.
        """
        answer, weight = self.marginal(variable), self.weight_of_conflict
        known = {piece.name for piece in self._pieces}
        names = known if among is None else {among} if isinstance(among, str) else set(among)
        for name in names - known:
            raise SettingError(f"No piece has the name {name!r}.{nearest(str(name), known)}")
        factors = defaultdict(list)
        for factor in self._solver.factors:
            factors[factor.piece].append(factor)
        measure, found = registry.pairwise("jousselme"), []
        for place, piece in enumerate(self._pieces):
            if piece.name in names:
                solver = self._solver.changed(self._solver.sizes, removed=factors[place])
                try:
                    without = self._marginal(solver, variable)
                except TooLargeError as error:
                    raise TooLargeError(
                        f"Without {piece.name!r} (piece {place}), the network is too large to "
                        "solve exactly. Choose other pieces with among=."
                    ) from error
                distance = float(measure(answer, without))
                added = max(weight + solver.log_kept, 0.0)
                found.append(Influence(piece.name, place, distance, added, without))
        return sorted(found, key=lambda influence: -round(influence.distance, 12))

    def sample(
        self,
        variables: Iterable[str] | None = None,
        *,
        draws: int = 100_000,
        seed: int | np.random.Generator,
    ) -> Estimate:
        """Estimate the marginals of some variables, or of all, where `marginal` is refused.

        A draw takes one focal set from each piece, and is dropped if these contradict each other.

        Raises:
            UndefinedError: No draw was kept, because the conflict is too high.
        """
        chosen = self._variables.frames if variables is None else variables
        names = [chosen] if isinstance(chosen, str) else list(chosen)
        kept, counts = sampled(self._solver, list(map(self._variables.number, names)), draws, seed)
        if not kept:
            raise self._clash() or UndefinedError(
                f"None of the {draws:,} draws was free of conflict, so there is no estimate. The "
                "conflict of this network is too high for sampling with so few draws."
            )
        marginals = {
            name: RealMass.from_assignment(self._variables.frames[name], count.rescaled())
            for name, count in zip(names, counts, strict=True)
        }
        return Estimate(marginals, draws, kept)

    def _marginal(self, solver: Solver, variable: str) -> RealMass:
        masses = solver.marginal(self._variables.number(variable))
        return RealMass.from_assignment(self._variables.frames[variable], masses)

    def _clash(self) -> TotalConflictError | None:
        return find_clash(self._solver, [piece.name for piece in self._pieces])

    @contextlib.contextmanager
    def _naming_clashes(self) -> Iterator[None]:
        try:
            yield
        except TotalConflictError as error:
            raise self._clash() or error from None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Network):
            return NotImplemented
        return (self.variables, self._pieces) == (other.variables, other._pieces)

    def __hash__(self) -> int:
        return hash(self._pieces)

    def __repr__(self) -> str:
        variables = counted(len(self._variables.frames), "variable")
        return f"<Network of {variables} and {counted(len(self._pieces), 'piece')}>"


def fault_tree(pieces: Iterable[Piece]) -> Network:
    """A network whose variables are the events and the gates' outputs, each "no" or "yes".

    An event may feed several gates, and is counted once. An input that is neither an event nor
    an output is an error.

    Examples:
        >>> from evidframe.networks import event, or_gate
        >>> tree = fault_tree([event("a", 0.5), event("b", 0, 0.5), or_gate("top", ["a", "b"])])
        >>> top = tree.marginal("top")
        >>> top.bel("yes"), top.pl("yes")
        (0.5, 0.75)
    """
    listed, names = list(pieces), list[str]()
    for piece in listed:
        if isinstance(piece, Piece):
            names += [piece.output] if isinstance(piece, Gate) else piece.variables
    return Network(dict.fromkeys(names, (NO, YES)), listed)
