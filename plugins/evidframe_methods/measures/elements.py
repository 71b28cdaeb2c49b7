"""From focal sets to the elements of the frame, and back."""

import math
from typing import cast

import numpy as np

from evidframe import ComplexMass, MassFunction, OpenComplexMass
from evidframe.errors import UndefinedError, in_rows
from evidframe.primitives import Assignment, FloatArray, Sets, WideArray, blocks, unpack_sets


def within_frame(mass: MassFunction) -> Assignment:
    """Real masses given that the truth is in the frame. Complex ones give their commitment."""
    real: MassFunction = mass
    if mass.is_complex:  # quicker than `isinstance`, which asks the abstract base class
        real = cast("ComplexMass | OpenComplexMass", mass).commitment()
    return given_inside(real.assignment) if mass.is_open else real.assignment


def given_inside(masses: Assignment) -> Assignment:
    """Drop the mass of ∅ and rescale the rest."""
    inside = masses.without_empty()
    if not (defined := inside.total().nonzero).all():
        raise UndefinedError(
            f"All the mass is on ∅{in_rows(~defined)}, which leaves no probability for any label."
        )
    return inside.rescaled()


def normalized_contour(masses: Assignment) -> FloatArray:
    """The plausibility of each element over their sum, with shape `(width, *batch)`."""
    contour = masses.contour().relative()
    probabilities: FloatArray = contour / np.add.reduce(contour)
    return probabilities


def totals_within(sets: Sets, by_element: WideArray) -> WideArray:
    """Add up numbers of shape `(width, *batch)` within each set, giving `(entries, *batch)`."""
    width = len(by_element)
    if by_element.is_plain and sets.size == len(sets):
        flat, batch = by_element.array.reshape(width, -1), by_element.shape[1:]
        sums = [unpack_sets(sets.ravel()[b], width).T @ flat for b in blocks(len(sets), width)]
        return WideArray(np.concatenate(sums).reshape(len(sets), *batch))
    parts = blocks(len(sets), math.prod(by_element.shape))
    return WideArray.concatenate(
        [(by_element[:, None] * unpack_sets(sets[part], width)).sum() for part in parts]
    )
