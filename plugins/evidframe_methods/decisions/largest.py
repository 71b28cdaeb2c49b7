"""Decisions for the label with the largest belief, plausibility, mass or probability."""

from collections.abc import Callable

import attrs

from evidframe import MassFunction, ProbabilityTransform, ScoringDecision, Shortcut
from evidframe.errors import KindError
from evidframe.primitives import (
    BoolArray,
    FloatArray,
    In_contra,
    Kinds,
    Sets,
    WideArray,
    first_axis_last,
)
from evidframe_methods.citations import CET_PAPER, COBB_SHENOY, SHAFER, SMETS_KENNES
from evidframe_methods.measures.elements import normalized_contour, within_frame


def _totals(mass: MassFunction, counts: Callable[[Sets, int], BoolArray]) -> WideArray:
    """For each label of a DSm frame, the total of the masses that count for it."""
    masses, frame = within_frame(mass), mass.frame
    totals = (masses.total(counts(masses.sets, frame.encode(label))) for label in frame)
    return WideArray.concatenate([total.reshape((1, *mass.shape)) for total in totals])


def _as_scores(by_label: WideArray) -> FloatArray | WideArray:
    """The labels on the last axis, as doubles unless those would lose a tiny mass."""
    if by_label.is_plain:
        return first_axis_last(by_label.array)
    return by_label.rearranged(first_axis_last)


@attrs.frozen
class MaxPignistic(ScoringDecision[MassFunction]):
    r"""Choose the label with the largest pignistic probability.

    $$\mathrm{BetP}(x) = \sum_{A \ni x} \frac{m(A)}{|A|\,(1 - m(\emptyset))}$$

    This is the default, and the choice of a fair bet. With a `threshold`, a best probability
    below it gives "cannot be determined". Complex masses are decided by the moduli of CBet.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> m = RealMass(Frame.of(["a", "b"]), {"a": 0.2, ("a", "b"): 0.8})
        >>> MaxPignistic().decide(m), MaxPignistic(threshold=0.7).decide(m)
        (<Decision: a>, <Decision: cannot be determined>)
    """

    name = "pignistic"
    citation = SMETS_KENNES
    gives_probabilities = True

    @property
    def shortcut(self) -> Shortcut:
        return Shortcut.PIGNISTIC

    def scores(self, mass: MassFunction) -> FloatArray:
        return mass.pignistic()


@attrs.frozen
class MaxBelief(ScoringDecision[MassFunction]):
    r"""Choose the label with the largest belief.

    $$\mathrm{score}(x) = \frac{Bel(x)}{1 - m(\emptyset)}$$

    Choose it to count only the evidence that points to a label for certain. Where no label has
    any, all tie. Complex masses are decided by their commitment.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> m = RealMass(Frame.of(["a", "b", "c"]), {"a": 0.2, ("b", "c"): 0.8})
        >>> MaxBelief().decide(m)
        <Decision: a>
    """

    name = "belief"
    citation = SHAFER

    def scores(self, mass: MassFunction) -> FloatArray | WideArray:
        if mass.frame.exclusive:
            return _as_scores(within_frame(mass).on_singletons())
        return _as_scores(_totals(mass, lambda sets, label: sets | label == label))


@attrs.frozen
class MaxMass(ScoringDecision[MassFunction]):
    r"""Choose the label that has the largest mass of its own.

    $$\mathrm{score}(x) = \frac{m(x)}{1 - m(\emptyset)}$$

    Choose it to follow a paper that decides by the fused masses. It differs from `belief` only
    on a DSm frame, where the belief in a label includes the masses of its intersections.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> MaxMass().decide(RealMass(Frame.of(["a", "b"]), {"b": 0.2, ("a", "b"): 0.8}))
        <Decision: b>
    """

    name = "mass"
    citation = SHAFER

    def scores(self, mass: MassFunction) -> FloatArray | WideArray:
        if mass.frame.exclusive:
            return _as_scores(within_frame(mass).on_singletons())
        return _as_scores(_totals(mass, lambda sets, label: sets == label))


@attrs.frozen
class MaxPlausibility(ScoringDecision[MassFunction]):
    r"""Choose the label that the evidence contradicts least.

    $$\mathrm{score}(x) = \frac{Pl(x)}{\sum_y Pl(y)}$$

    Choose it for many labels. Dempster's rule multiplies plausibilities, so a pipeline decides
    in time linear in the labels and never builds the fused mass. The scores are normalised, and
    a classifier reports them as its probabilities. Complex masses are decided by their
    commitment.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> m = RealMass(Frame.of(["a", "b", "c"]), {"a": 0.4, ("b", "c"): 0.6})
        >>> MaxPlausibility().decide(m)
        <Decision: tie between {b, c}>
    """

    name = "plausibility"
    citation = COBB_SHENOY
    gives_probabilities = True

    @property
    def shortcut(self) -> Shortcut:
        return Shortcut.CONTOUR

    def scores(self, mass: MassFunction) -> FloatArray:
        if mass.frame.exclusive:
            return first_axis_last(normalized_contour(within_frame(mass)))
        contour = _totals(mass, lambda sets, label: sets & label != 0)
        return first_axis_last((contour / contour.sum()).array)


@attrs.frozen
class MaxProbability(ScoringDecision[In_contra]):
    r"""Choose the label to which a probability transform gives most.

    $$\mathrm{score}(x) = P_m(x)$$

    The registry builds it wherever a transform is named as a decision, so
    `"dsmp:epsilon=0,threshold=0.7"` is a decision rule, and so is the transform of any plugin.

    Attributes:
        transform: Gives the probabilities.

    Examples:
        >>> from evidframe import Frame, RealMass, registry
        >>> m = RealMass(Frame.of(["a", "b"]), {"a": 0.3, "b": 0.1, ("a", "b"): 0.6})
        >>> registry.decision("dsmp", threshold=0.7).decide(m)
        <Decision: a>
    """

    name = "probability"
    citation = CET_PAPER
    gives_probabilities = True

    transform: ProbabilityTransform[In_contra] = attrs.field()

    @transform.validator
    def _check_transform(self, _: object, value: object) -> None:
        if not isinstance(value, ProbabilityTransform):
            raise KindError(f"MaxProbability takes a transform, such as DSmP(), not {value!r}.")

    @property
    def accepts(self) -> Kinds:
        return self.transform.accepts

    @property
    def shortcut(self) -> Shortcut | None:
        return self.transform.shortcut

    def scores(self, mass: In_contra) -> FloatArray:
        return self.transform(mass)
