"""How much sources disagree, by the mass that their conjunction leaves on the empty set."""

from collections.abc import Sequence
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, conjunction
from evidframe.arrays import Real, RealOrComplex, unwrap
from evidframe.roles.presence import vacuous_where_absent, with_presence
from evidframe.roles.uniform import uniform
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import KINDS, OpenMass, RealMass

_LISTS = list, tuple
_NEARLY_TOTAL = 0.999


@overload
def conflict(
    sources: Sequence[RealMass | OpenMass], *, present: ArrayLike | None = None
) -> Real: ...
@overload
def conflict(
    sources: Sequence[MassFunction], *, present: ArrayLike | None = None
) -> RealOrComplex: ...
def conflict(sources: Sequence[MassFunction], *, present: ArrayLike | None = None) -> RealOrComplex:
    """K: the total of the products whose sets have nothing in common.

    It lies between 0 and 1 for real masses, and is complex for complex ones.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> conflict([RealMass(frame, {"a": 0.5, ("a", "b"): 0.5}), RealMass(frame, {"b": 1})])
        0.5
    """
    if present is None and type(sources) in _LISTS and len(sources) == 2:
        a, b = sources
        if type(a) is RealMass is type(b) and a.frame is b.frame and not (a.shape or b.shape):
            lost = a.assignment.conflict_with(b.assignment)
            if lost < _NEARLY_TOTAL:
                return lost
    joint = _joint(sources, present)
    lost = joint.on(0)
    if joint.is_complex:
        return lost
    # Against the total, so that round-off can neither pass 1 nor hide a total conflict.
    return lost / (lost + joint.meeting(joint.full))


def weight_of_conflict(
    sources: Sequence[MassFunction], *, present: ArrayLike | None = None
) -> Real:
    """`-ln|1 - K|` in nats. It stays exact where K rounds to 1, and is infinite only at K = 1."""
    joint = _joint(sources, present)
    lost, kept = joint.amount_on(0), joint.without_empty().total()
    if joint.is_complex:
        return unwrap(0 - kept.log())
    return unwrap(np.logaddexp(0, lost.log() - kept.log()))


def _joint(sources: Sequence[MassFunction], present: ArrayLike | None) -> Assignment:
    sources = uniform(sources, KINDS, "conflict", may_mix=True)
    if present is not None:
        sources = vacuous_where_absent(*with_presence(sources, present))
    return conjunction(sources)
