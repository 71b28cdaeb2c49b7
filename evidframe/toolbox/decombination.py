"""Take a source back out of a fusion."""

import numpy as np

from evidframe._storage import WideArray, conjunction
from evidframe.arrays import BoolArray
from evidframe.errors import InvalidMassError, UndefinedError, in_rows
from evidframe.roles.uniform import uniform
from evidframe.toolbox.checks import RealKind
from evidframe.toolbox.intersections import in_shape, on_lattice
from evidframe.toolbox.lattice import NEGLIGIBLE_DEFICIT, Lattice
from evidframe.toolbox.reals import Reals, chosen, joined, nonzero, with_rows
from evidframe.values.masses import OpenMass, RealMass

_INPUT_ERROR = 8  # fused masses carry more round-off than typed ones
_FAINT = 1e-8  # a mass this small against its set's commonality has lost half its digits
_DWARFED = 1e-4  # a fused mass this small against that commonality tells much more


def decombine(mass: RealKind, source: RealKind) -> RealKind:
    r"""Take a source back out of a fusion, by dividing commonalities: Smets's decombination.

    $$q_1(A) \propto q_{12}(A) / q_2(A)$$

    It undoes Dempster's rule for `RealMass`, and the conjunctive rule for `OpenMass`. Above 20
    labels, the focal sets may have 4,096 intersections at most. A small mass comes back unless the
    source moved about 1e13 times as much onto the same set, in which case the fused mass no
    longer records it.

    Raises:
        UndefinedError: The source has no mass on Θ, so fusing it erased part of the other evidence.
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
    if np.count_nonzero(defined := nonzero(both[0, 1])) < defined.size:
        raise UndefinedError(
            f"A source with no mass on Θ{in_rows(~defined.reshape(mass.shape))} cannot be taken "
            "out again, because fusing it erased what the other sources said about the sets that "
            "it rules out."
        )
    common = both + lattice.above(both)
    ratio, most = common[:, :1] / common[:, 1:], both[:, :1] / common[:, 1:]
    masses = ratio - lattice.inherited(ratio)
    negative = masses < ratio * -NEGLIGIBLE_DEFICIT
    if not mass.is_open:  # normalising has dropped the mass of ∅
        negative &= lattice.sets.astype(bool)
    if np.count_nonzero(negative):
        mask, rows = lattice.first(negative)
        raise InvalidMassError(
            "This source cannot have been part of the fusion: without it, "
            f"{mass.frame.describe(mask)} would have a negative "
            f"mass{in_rows(rows.reshape(mass.shape))}."
        )
    error = ratio * (_INPUT_ERROR * lattice.round_off)
    rest = masses * ((masses > error) & (most > error))
    is_faint = nonzero(most) & (most < ratio * _DWARFED)
    if np.count_nonzero(is_faint):
        is_faint &= masses < ratio * _FAINT
        if (rows := np.asarray(is_faint.any(axis=(0, 1)))).any():
            known = (each[:, :, rows] for each in (both, rest, error))
            found = _with_faint_masses(lattice.of_rows(rows), is_faint[:, :, rows], *known)
            rest = with_rows(rest, rows, found)
    remaining = in_shape(lattice.assignment(rest), mass.shape)
    return mass.from_assignment(mass.frame, remaining.rescaled())


def _with_faint_masses(
    lattice: Lattice, is_faint: BoolArray, both: Reals, rough: Reals, coarse: Reals
) -> Reals:
    """Find again the masses that their sets' commonalities hide, from the largest sets down.

    A set's own fused mass shows such a mass, less the part that the source moved there from
    larger sets.

    Args:
        lattice: The sets.
        is_faint: Which masses to find again.
        both: The fused masses and those of the source, along the second axis.
        rough: The masses that the commonalities gave.
        coarse: A bound on their error.
    """
    removed = WideArray.of(both[:, 1:])
    source, divisor = lattice.assignment(removed), removed + lattice.above(removed)
    most = both[:, :1] / divisor
    bounds = chosen(coarse < most, coarse, most)
    rest, errors = rough[:1], bounds[:1]
    for at in lattice.lower_levels:
        masses, error = rough[at], bounds[at]
        if is_faint[at].any():
            moved, doubt = (
                lattice.spread(conjunction([lattice.assignment(known), source]))[at] / divisor[at]
                for known in (rest, errors)
            )
            doubt = doubt + most[at] * (_INPUT_ERROR * lattice.round_off[at])
            is_better, left = is_faint[at] & (doubt < coarse[at]), most[at] - moved
            masses = chosen(is_better, left * (left > doubt), masses)
            error = chosen(is_better, doubt, error)
        rest, errors = joined([rest, masses]), joined([errors, error])
    return rest
