"""Masses from the outputs of classifiers."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment, WideArray, as_sets, singletons
from evidframe.arrays import FloatArray, IntArray
from evidframe.errors import SettingError, in_rows, require_choice
from evidframe.roles.features import is_missing, unmasked
from evidframe.toolbox.assembly import Column, on_sets, single_labels
from evidframe.toolbox.checks import (
    FINITE,
    ByLabel,
    as_floats,
    by_label,
    column,
    in_frame_order,
    in_range,
)
from evidframe.toolbox.constructors import bayesian, distribution
from evidframe.values.frames import Frame
from evidframe.values.mass_function import checked_reliability
from evidframe.values.masses import RealMass
from evidframe.values.products import shafer_frame


def from_probabilities(
    frame: Frame, probabilities: ByLabel, *, reliability: ArrayLike = 1.0
) -> RealMass:
    r"""Class probabilities, discounted by how far the classifier is trusted (Shafer, 1976).

    $$m(\{\theta_i\}) = \alpha\, p_i, \qquad m(\Theta) = 1 - \alpha$$

    Args:
        frame: The classes. For a scikit-learn model, `Frame.of(model.classes_)`.
        probabilities: Of shape `(..., n)`, as `predict_proba` gives them, or by label.
        reliability: One number, or one for each row.

    Examples:
        >>> from_probabilities(Frame.of(["a", "b"]), [0.7, 0.3], reliability=0.8)
        RealMass on {a, b}
          {a}  0.56
          {b}  0.24
          Θ    0.2
    """
    kept = checked_reliability(reliability)
    if isinstance(kept, float) and kept == 1:
        return bayesian(frame, probabilities)
    masses = _on_labels_and_theta(distribution(frame, probabilities), 0.0)
    return RealMass.from_assignment(frame, masses.discounted(kept))


def from_dirichlet(frame: Frame, evidence: ByLabel) -> RealMass:
    r"""The evidence $e_i = \alpha_i - 1$ of a Dirichlet distribution, as from an evidential net.

    $$m(\{\theta_i\}) = e_i / S, \qquad m(\Theta) = n / S, \qquad S = n + \sum_i e_i$$

    Its pignistic probabilities are the distribution's mean. See Sensoy, Kaplan and Kandemir
    (2018), *Evidential deep learning to quantify classification uncertainty*.

    Examples:
        >>> from_dirichlet(Frame.of(["a", "b", "c"]), [4, 1, 0])
        RealMass on {a, b, c}
          {a}  0.5
          {b}  0.125
          Θ    0.375
    """
    values = column(frame, evidence, "amounts of evidence", FINITE)
    amounts = _on_labels_and_theta(values, float(len(values)))
    scale = 0.5 ** len(values).bit_length()  # keeps the sum of the largest doubles finite
    return RealMass.from_assignment(frame, (amounts * scale).rescaled())


def from_logits(frame: Frame, logits: ByLabel) -> RealMass:
    r"""The outputs of a network, read as the logarithms of Dirichlet evidence.

    $$m(\{\theta_i\}) = e^{z_i} / S, \qquad m(\Theta) = n / S, \qquad S = n + \sum_i e^{z_i}$$

    This is `from_dirichlet` of `exp(logits)`, for logits of any size. Large logits give the
    softmax probabilities, and very negative ones give ignorance. A logit of `-inf`, or a label
    left out of a dictionary, is no evidence.

    Examples:
        >>> from_logits(Frame.of(["a", "b"]), [801, 800])
        RealMass on {a, b}
          {a}  0.7311
          {b}  0.2689
          Θ    1.973e-348
    """
    values = by_label(shafer_frame(frame), logits, "logits", missing=-np.inf)
    if (flawed := ~(values < np.inf)).any():
        raise SettingError(
            f"A logit must be a finite number or -inf, but one is {values[flawed][0]:g}"
            f"{in_rows(flawed.any(axis=0))}."
        )
    logs = np.concatenate([values, np.full_like(values[:1], np.log(len(frame)))])
    with np.errstate(over="ignore"):
        evidence = WideArray.exp(logs - logs.max(axis=0))
    sets = (*single_labels(frame.width), frame.full)
    amounts = Assignment(frame.width, sets, evidence, distinct=frame.width > 1)
    return RealMass.from_assignment(frame, amounts.rescaled())


def _on_labels_and_theta(on_labels: Column, on_theta: float) -> Assignment:
    width = len(on_labels)
    if width == 1:
        return on_sets(1, [1], [on_labels[0] + on_theta])
    if isinstance(on_labels, np.ndarray):
        amounts: Column = np.concatenate([on_labels, np.full_like(on_labels[:1], on_theta)])
    else:
        amounts = [*on_labels, on_theta]
    return on_sets(width, (*single_labels(width), (1 << width) - 1), amounts)


def from_labels(
    frame: Frame,
    labels: object,
    *,
    precision: ByLabel | None = None,
    confusion: ArrayLike | None = None,
    remainder: Literal["complement", "theta"] = "complement",
) -> RealMass:
    r"""Hard predictions, each believed as far as the classifier is right when it makes it.

    $$m(\{\theta\}) = P_\theta, \qquad m(\Theta \setminus \{\theta\}) = 1 - P_\theta$$

    The precision $P_\theta$ is the share of the predictions of $\theta$ that are right. The Orfeo
    ToolBox fuses classification maps in this way. A precision of 1 makes a classifier infallible,
    and two infallible classifiers that disagree are in total conflict. To avoid that with a small
    confusion matrix, add 1 to each of its counts.

    Args:
        frame: The classes.
        labels: One predicted label, or an array of them. `None`, NaN or a masked cell means no
            prediction, and gives the vacuous mass.
        precision: One number for all classes, or one for each.
        confusion: In place of `precision`: counts with a row for each true class and a column
            for each predicted one, in frame order. A class never predicted gives the vacuous mass.
        remainder: Where the rest goes: to the other classes, or to Θ.

    Examples:
        >>> from_labels(Frame.of(["a", "b", "c"]), "a", confusion=[[9, 1, 0], [1, 7, 2], [0, 0, 5]])
        RealMass on {a, b, c}
          {a}     0.9
          {b, c}  0.1
    """
    require_choice("remainder", remainder, ("complement", "theta"))
    right, wrong = _rates(shafer_frame(frame), precision, confusion)
    # One answer for each label, and a last for no prediction.
    known = np.append(right + wrong > 0, False)
    said = np.append(singletons(frame.width), as_sets([0], frame.width))
    to_complement = remainder == "complement" and len(frame) > 1
    others = said ^ frame.full if to_complement else said | frame.full
    sets = np.stack([said, others])
    sets[:, ~known] = frame.full
    amounts = np.where(known, [np.append(right, 0), np.append(wrong, 0)], [[1.0], [0.0]])
    answers = RealMass.from_assignment(frame, Assignment(frame.width, sets, amounts))
    return answers[_places(frame, labels)]


def _rates(
    frame: Frame, precision: ByLabel | None, confusion: ArrayLike | None
) -> tuple[FloatArray, FloatArray]:
    """How often each prediction is right and wrong; both 0 for one that was never made."""
    size = len(frame)
    if confusion is not None and precision is None:
        counts = as_floats(confusion, "counts of the confusion matrix")
        if counts.shape != (size, size):
            raise SettingError(
                f"A confusion matrix for {frame} must have the shape {(size, size)}, not "
                f"{counts.shape}."
            )
        counts = counts[in_frame_order(frame, getattr(confusion, "index", None))]
        counts = counts[:, in_frame_order(frame, getattr(confusion, "columns", None))]
        in_range(counts.ravel(), "counts of the confusion matrix", FINITE)
        made = np.where(counts.any(axis=0), counts.sum(axis=0), 1)
        return counts.diagonal() / made, (counts * (1 - np.eye(size))).sum(axis=0) / made
    if precision is None or confusion is not None:
        raise SettingError("Give either precision= or confusion=, to say how good the labels are.")
    if isinstance(precision, Mapping):
        if absent := [repr(label) for label in frame if label not in precision]:
            raise SettingError(f"There is no precision for {', '.join(absent[:10])}.")
    elif not (given := as_floats(precision, "precisions")).ndim:
        precision = np.full(size, given)
    right = in_range(by_label(frame, precision, "precisions"), "precisions")
    if right.ndim > 1:
        raise SettingError("Give one precision for each class, not one for each row.")
    return right, 1 - right


def _places(frame: Frame, labels: object) -> IntArray:
    """The place of each label in the frame; one past the last where there is none."""
    # A list stays as objects, since NumPy would turn [1, "a"] or ["a", nan] into text.
    array = unmasked(labels) if hasattr(labels, "__array__") else np.asarray(labels, dtype=object)
    if array.dtype.kind in "biuf":
        distinct, places = np.unique(array, return_inverse=True)
        found = np.array([_place(frame, label) for label in distinct.tolist()], dtype=np.int64)
        return np.asarray(found[places]).reshape(array.shape)
    cells = array.ravel().tolist()
    try:
        place_of = {label: _place(frame, label) for label in set(cells)}
    except TypeError:
        raise SettingError("The labels must form an array, with one label in each cell.") from None
    return np.fromiter(map(place_of.__getitem__, cells), np.int64, len(cells)).reshape(array.shape)


def _place(frame: Frame, label: object) -> int:
    if not isinstance(label, str) and is_missing(label):  # empty text may be a label
        return len(frame)
    return frame.encode([label]).bit_length() - 1  # type: ignore[list-item]  # it checks the label
