"""Reliabilities that are learnt from labelled sources."""

from collections.abc import Sequence
from typing import Literal

import attrs
import numpy as np

from evidframe import LabelledSources, MassFunction, Step
from evidframe.errors import SettingError, UndefinedError, require_choice
from evidframe.primitives import Assignment, BoolArray, FloatArray
from evidframe_methods.steps.contextual_discount import ContextualDiscount
from evidframe_methods.steps.discount import Discount

_MAX_NUMBERS = 2**23  # of sources times rows times labels; past it, a sample of the rows serves
_PULL = 2.0  # in rows' worth of loss: draws a source's classes together where rows are few


@attrs.frozen
class LearnedDiscount(Step[MassFunction]):
    r"""Learn how far to rely on each source, and discount it by that.

    A reliability $r_j$ turns the plausibility that source $j$ gives to a label $x$ into

    $$pl'_j(x) = 1 - r_j + r_j\, pl_j(x)$$

    `pipeline.fit` finds the reliabilities that minimise the log loss of the normalised product of
    these, which is the prediction of Dempster's rule, plus the mean log loss of the sources alone.
    So a source that talks nonsense gets a reliability near 0, and one that only repeats another
    counts for less. The fitted pipeline holds a `Discount` or a `ContextualDiscount` in its place.

    Choose it when you have rows whose truth is known, and do not know how good the sources are.

    Attributes:
        by_class: Learn a reliability $r_j(x)$ for each true label, for sources that know some
            labels better than others.
        probabilities: The probabilities whose log loss counts. `"plausibility"` is the product
            above. `"pignistic"` first splits the fused mass of Θ evenly among the labels, which
            gives exactly BetP for sources with masses on single labels and Θ, such as classifiers.
            Choose it to calibrate their BetP. It does not go with `by_class`.

    Examples:
        >>> from evidframe import Frame, FusionPipeline, RealMass
        >>> from evidframe.methods import Dempster
        >>> frame, truth = Frame.of(["a", "b"]), ["a", "b"] * 50
        >>> right = RealMass.stack([RealMass(frame, {label: 1}) for label in truth])
        >>> stuck = RealMass(frame, {"a": 1})
        >>> pipeline = FusionPipeline(Dempster(), steps=[LearnedDiscount()])
        >>> (step,) = pipeline.fit({"right": right, "stuck": stuck}, truth).steps
        >>> {name: round(share, 2) for name, share in step.reliability.items()}
        {'right': 0.99, 'stuck': 0.0}
    """

    name = "learned_discount"
    citation = (
        "After Denœux, Kanjanatarakul and Sriboonchitta (2019), A new evidential K-nearest "
        "neighbor rule based on contextual discounting with partially supervised learning"
    )

    by_class: bool = False
    probabilities: Literal["plausibility", "pignistic"] = attrs.field(
        default="plausibility", kw_only=True
    )

    @probabilities.validator
    def _check_probabilities(self, _: object, value: str) -> None:
        require_choice("probabilities", value, ("plausibility", "pignistic"))
        if self.by_class and value == "pignistic":
            raise SettingError('LearnedDiscount learns by class only from "plausibility".')

    def formula(self, sources: Sequence[MassFunction], present: BoolArray) -> list[Assignment]:
        raise UndefinedError(
            "LearnedDiscount has learnt nothing yet. Call pipeline.fit(sources, truth), and use "
            "the pipeline that it returns."
        )

    def learn(self, data: LabelledSources[MassFunction]) -> Step[MassFunction]:
        frame, truth = data.masses[0].frame, data.truth
        most_rows = max(_MAX_NUMBERS // (len(data.masses) * len(frame)), 1000)
        rows = np.sort(np.random.default_rng(0).permutation(len(truth))[:most_rows])
        present, masses = data.present[:, rows], [mass[rows] for mass in data.masses]
        weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
        contours = np.array([mass.contour() for mass in masses]).clip(0, 1)
        if self.probabilities == "pignistic":  # discounting treats m(Θ) like one more plausibility
            ignorance = np.array([mass.commonality(frame.theta) for mass in masses])
            contours = np.dstack([contours, ignorance.clip(0, contours.min(axis=-1))])
        contours[~present] = 1
        hits = np.eye(len(frame))[truth[rows]] * weights[:, None]
        shares = _reliabilities(contours, present @ weights, hits, by_class=self.by_class).tolist()
        if not self.by_class:
            return Discount(reliability=data.per_source(share for (share,) in shares))
        by_label = (dict(zip(frame, each, strict=True)) for each in shares)
        return ContextualDiscount(reliability=data.per_source(by_label))


def _reliabilities(
    contours: FloatArray, tests: FloatArray, hits: FloatArray, *, by_class: bool
) -> FloatArray:
    """Reliabilities of shape `(sources, 1 or labels)`.

    Args:
        contours: Shape `(sources, rows, labels)`, and perhaps one more column for the mass of Θ.
        tests: For each source, the weight of the rows that it has.
        hits: Shape `(rows, labels)`, with each row's weight at its true label.
        by_class: Whether each label has a reliability of its own.
    """
    from scipy.optimize import minimize

    count, rows = len(contours), float(hits.sum())
    shape, lacking = (count, hits.shape[1] if by_class else 1), 1 - contours

    def loss(flat: FloatArray) -> tuple[float, FloatArray]:
        log_doubts = flat.reshape(shape)
        added = np.exp(log_doubts)[:, None] * lacking
        discounted = contours + added
        logs = np.log(discounted)
        together, slope = _log_loss(logs.sum(axis=0), hits)
        alone, own_slope = _log_loss(logs, hits)
        slopes = ((slope + own_slope / count) * added / discounted).sum(axis=1)
        spread = log_doubts - log_doubts.mean(axis=1, keepdims=True)
        gradient = slopes + _PULL * spread if by_class else slopes.sum(axis=1)
        total = together + alone / count + _PULL / 2 * np.square(spread).sum()
        return total / rows, gradient.ravel() / rows

    # So many rows cannot show that a source is never wrong.
    least = np.repeat(-np.log(tests + 2.0), shape[1])
    start, bounds = np.full(len(least), np.log(0.5)), [(float(low), 0.0) for low in least]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
    return np.asarray(0 - np.expm1(best.x)).reshape(shape)


def _log_loss(logs: FloatArray, hits: FloatArray) -> tuple[float, FloatArray]:
    """The summed log loss of contours in logarithms, and its slope in each of them."""
    labels = hits.shape[1]
    if logs.shape[-1] > labels:  # each plausibility holds all of m(Θ), and keeps only its share
        surplus = (1 - 1 / labels) * np.exp(logs[..., labels:] - logs[..., :labels])
        loss, slopes = _log_loss(logs[..., :labels] + np.log1p(-surplus), hits)
        slopes /= 1 - surplus
        return loss, np.concatenate([slopes, -(slopes * surplus).sum(-1, keepdims=True)], axis=-1)
    logs = logs - logs.max(axis=-1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=-1, keepdims=True))
    return -float((logs * hits).sum()), np.exp(logs) * hits.sum(axis=1, keepdims=True) - hits
