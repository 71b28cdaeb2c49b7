"""Masses carried to another frame, so that sources that speak of different things can be fused.

Refinement, coarsening, extension and marginalisation are those of Shafer (1976), *A Mathematical
Theory of Evidence*.
"""

from collections.abc import Sequence

import numpy as np

from evidframe._storage import (
    Assignment,
    as_sets,
    blocks,
    elements,
    factorize,
    pack_sets,
    unpack_sets,
)
from evidframe.arrays import IntArray, Sets
from evidframe.errors import FrameError
from evidframe.roles.kinds import Mass
from evidframe.toolbox.assembly import FEW_NUMBERS
from evidframe.toolbox.revision import decondition
from evidframe.values.frames import Frame
from evidframe.values.products import ProductFrame, shafer_frame
from evidframe.values.refinements import Refinement

_FLAGS_AT_A_TIME = 2**22


def refine(mass: Mass, refinement: Refinement) -> Mass:
    """Move each mass from a coarse set to all of its parts. It adds no information.

    Examples:
        >>> from evidframe import RealMass
        >>> parts = Refinement({"mechanical": ["bearing", "gear"], "electrical": "winding"})
        >>> refine(RealMass(parts.coarse, {"mechanical": 0.75, "electrical": 0.25}), parts)
        RealMass on {bearing, gear, winding}
          {winding}        0.25
          {bearing, gear}  0.75
    """
    return _to_children(mass.reordered(refinement.coarse), refinement.fine, refinement.parents)


def coarsen(mass: Mass, refinement: Refinement) -> Mass:
    """Move each mass to the coarse labels that its set touches. It undoes `refine`.

    Every coarse set keeps the belief and the plausibility of its parts.

    Examples:
        >>> from evidframe import RealMass
        >>> parts = Refinement({"mechanical": ["bearing", "gear"], "electrical": "winding"})
        >>> coarsen(RealMass(parts.fine, {"gear": 0.75, ("gear", "winding"): 0.25}), parts)
        RealMass on {mechanical, electrical}
          {mechanical}  0.75
          Θ             0.25
    """
    return _to_parents(mass.reordered(refinement.fine), refinement.coarse, refinement.parents)


def extend(mass: Mass, frame: ProductFrame, variable: str | None = None) -> Mass:
    """The vacuous extension to a product frame, which says nothing of the other variables.

    Args:
        mass: Masses on one of the variables, or on a product of some of them.
        frame: The product.
        variable: The variable that the masses are about. Give it if several variables have the
            same labels.

    Examples:
        >>> from evidframe import RealMass
        >>> frame = ProductFrame({"sky": ["clear", "rain"], "road": ["dry", "wet"]})
        >>> wet = extend(RealMass(frame.variable("road"), {"wet": 1}), frame)
        >>> wet.bel(frame.where(road="wet")), wet.bel(frame.where(sky="rain"))
        (1.0, 0.0)
    """
    variables, own = _product(frame).variables, mass.frame
    if variable is not None:
        names = [variable]
    elif isinstance(own, ProductFrame):
        names = list(own.variables)
        return _to_children(mass.reordered(_part(frame, names)), frame, _places(frame, names))
    else:
        names = [name for name, labels in variables.items() if set(labels) == set(own)]
    if not names:
        raise FrameError(f"No variable of {frame} has the labels {own}.")
    if names[1:]:
        raise FrameError(
            f"The variables {' and '.join(names)} have the same labels, {own}. Say which one the "
            "masses are about, with variable=."
        )
    return _to_children(mass.reordered(frame.variable(names[0])), frame, _places(frame, names))


def marginalize(mass: Mass, variable: str, *others: str) -> Mass:
    """What masses on a product frame say of some of its variables. It undoes `extend`.

    The result is on the variable's own frame, or on the product of several.

    Examples:
        >>> from evidframe import RealMass
        >>> frame = ProductFrame({"sky": ["clear", "rain"], "road": ["dry", "wet"]})
        >>> marginalize(RealMass(frame, {frame.cell(sky="rain", road="wet"): 1}), "road")
        RealMass on {dry, wet}
          {wet}  1
    """
    frame, names = _product(mass.frame), list(dict.fromkeys([variable, *others]))
    target = _part(frame, names) if others else frame.variable(variable)
    return _to_parents(mass, target, _places(frame, names))


def embed(mass: Mass, frame: Frame) -> Mass:
    """The same masses on a frame with more labels, which they then **rule out**.

    If the source never considered the new labels, `balloon` is the safe choice.

    Examples:
        >>> from evidframe import RealMass
        >>> embed(RealMass(Frame.of(["a", "b"]), {"a": 0.5, ("a", "b"): 0.5}), Frame.of([*"abc"]))
        RealMass on {a, b, c}
          {a}     0.5
          {a, b}  0.5
    """
    images = [elements(frame.encode(label)) for label in shafer_frame(mass.frame)]
    origins = np.repeat(np.arange(len(images)), [len(image) for image in images])
    targets = np.array([bit for image in images for bit in image], dtype=np.int64)
    return _carried(mass, frame, origins, targets)


def balloon(mass: Mass, frame: Frame) -> Mass:
    """The masses on a frame with more labels, all of which stay fully plausible (Smets, 1993).

    Examples:
        >>> from evidframe import RealMass
        >>> balloon(RealMass(Frame.of(["a", "b"]), {"a": 0.5, ("a", "b"): 0.5}), Frame.of([*"abc"]))
        RealMass on {a, b, c}
          {a, c}  0.5
          Θ       0.5
    """
    return decondition(embed(mass, frame), mass.frame.labels)


def _product(frame: Frame) -> ProductFrame:
    if not isinstance(frame, ProductFrame):
        raise FrameError(f"Extending and marginalising need a ProductFrame, but this is {frame}.")
    return frame


def _part(frame: ProductFrame, names: list[str]) -> ProductFrame:
    return ProductFrame({name: frame.variable(name) for name in names})


def _places(frame: ProductFrame, names: list[str]) -> IntArray:
    """For each cell, its place in the product of some of the variables."""
    sizes = [len(frame.variable(name)) for name in names]
    return np.asarray(np.ravel_multi_index([frame.positions(name) for name in names], sizes))


def _to_children(mass: Mass, frame: Frame, parents: Sequence[int] | IntArray) -> Mass:
    return _carried(mass, frame, np.asarray(parents), np.arange(len(parents)))


def _to_parents(mass: Mass, frame: Frame, parents: Sequence[int] | IntArray) -> Mass:
    return _carried(mass, frame, np.arange(len(parents)), np.asarray(parents))


def _carried(mass: Mass, frame: Frame, origins: IntArray, targets: IntArray) -> Mass:
    """Move each mass to the set of the targets of its atoms; the two arrays list the links."""
    old = mass.assignment
    order = np.argsort(targets, kind="stable")
    origins, targets = origins[order], targets[order]
    starts = np.concatenate([[True], targets[1:] != targets[:-1]]).nonzero()[0]

    def image(sets: Sets) -> Sets:
        members = np.zeros((frame.width, len(sets)), dtype=bool)
        linked = unpack_sets(as_sets(sets, old.width), old.width)[origins]
        members[targets[starts]] = np.logical_or.reduceat(linked, starts, axis=0)
        return pack_sets(members)

    if not old.shape and len(old.sets) <= FEW_NUMBERS and len(origins) <= FEW_NUMBERS:
        return mass.from_assignment(frame, old.map_sets(image, width=frame.width))
    distinct, places = factorize(old.sets.ravel(), old.width)
    parts = blocks(len(distinct), max(len(origins), frame.width), _FLAGS_AT_A_TIME)
    images = as_sets(np.concatenate([image(distinct[part]) for part in parts]), frame.width)
    is_distinct = len(set(images.tolist())) == len(images)
    sets = images[places].reshape(old.sets.shape)
    moved = Assignment(frame.width, sets, old.amounts, distinct=is_distinct)
    return mass.from_assignment(frame, moved)
