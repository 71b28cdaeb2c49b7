"""Scores for classifiers that may answer with a set of classes, or not at all."""

from collections.abc import Collection, Iterable

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import FloatArray
from evidframe.errors import DataError


def u65(y_true: ArrayLike, sets: Iterable[Collection[object]]) -> float:
    """The mean of `1.6 x - 0.6 x²`, where x is 1 over the size of a set that holds the truth.

    A right single class scores 1, a right pair 0.65 and a wrong set 0. After Zaffalon, Corani and
    Mauá (2012), Evaluating credal classifiers by utility-discounted predictive accuracy.

    Examples:
        >>> round(u65(["a", "a"], [{"a"}, {"a", "b"}]), 3)
        0.825
    """
    return _utility(y_true, sets, 0.65)


def u80(y_true: ArrayLike, sets: Iterable[Collection[object]]) -> float:
    """Like `u65`, but a right pair scores 0.8: the mean of `2.2 x - 1.2 x²`."""
    return _utility(y_true, sets, 0.8)


def _utility(y_true: ArrayLike, sets: Iterable[Collection[object]], of_a_pair: float) -> float:
    truths, answers = np.asarray(y_true).tolist(), list(sets)
    _require_equal_lengths(truths, answers)
    if any(isinstance(answer, str) or not isinstance(answer, Collection) for answer in answers):
        raise DataError("Each answer is a set of classes, as predict_set gives them.")
    x = np.array([1 / len(s) if y in s else 0 for y, s in zip(truths, answers, strict=True)])
    return float(np.mean(x + (4 * of_a_pair - 2) * x * (1 - x)))


@attrs.frozen(eq=False)
class RejectionCurve:
    """Accuracy against rejection, with a point for each distinct confidence.

    Attributes:
        thresholds: Rows less confident than this are rejected.
        rejected: The share of the rows that are rejected, rising from 0.
        accuracy: The accuracy on the others.
    """

    thresholds: FloatArray
    rejected: FloatArray
    accuracy: FloatArray


def rejection_curve(y_true: ArrayLike, y_pred: ArrayLike, confidence: ArrayLike) -> RejectionCurve:
    """How accuracy changes as the least confident rows are rejected.

    Args:
        y_true: The classes.
        y_pred: The predictions.
        confidence: A number for each row, such as its largest probability.

    Examples:
        >>> curve = rejection_curve(list("aabb"), list("abbb"), [0.9, 0.6, 0.6, 0.8])
        >>> curve.rejected.tolist(), curve.accuracy.tolist()
        ([0.0, 0.5, 0.75], [0.75, 1.0, 1.0])
    """
    truths, predictions = np.asarray(y_true), np.asarray(y_pred)
    sureness = np.asarray(confidence, dtype=float)
    _require_equal_lengths(truths, predictions, sureness)
    if sureness.ndim != 1 or np.isnan(sureness).any():
        raise DataError("The confidence is one number for each row, and never NaN.")
    thresholds, places = np.unique(sureness, return_inverse=True)
    kept, right = (
        np.bincount(places, w)[::-1].cumsum()[::-1] for w in (None, truths == predictions)
    )
    return RejectionCurve(thresholds, 1 - kept / len(places), right / kept)


def _require_equal_lengths(*columns: Collection[object]) -> None:
    if len({len(column) for column in columns}) > 1 or not len(columns[0]):
        counts = " and ".join(str(len(column)) for column in columns)
        raise DataError(f"Each argument needs one item for each row, but they have {counts}.")
