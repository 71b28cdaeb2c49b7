"""Fuse the answers of any scikit-learn classifiers."""

# Any stands for what scikit-learn leaves untyped: estimators, tables, labels and tags.

from collections.abc import Iterator, Sequence
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from scipy.optimize import minimize
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing

from evidframe._storage import blocks
from evidframe.arrays import FloatArray, IntArray
from evidframe.errors import SettingError
from evidframe.lookup.registry import registry
from evidframe.roles.decision import DecisionRule
from evidframe.roles.features import frame_of_classes
from evidframe.roles.folds import stratified_splits
from evidframe.roles.generator import Sources
from evidframe.roles.row_weights import checked_weights
from evidframe.roles.rule import CombinationRule
from evidframe.roles.weighting import Weighting
from evidframe.sklearn.base import FusingClassifier
from evidframe.sklearn.member import Member
from evidframe.toolbox import from_probabilities
from evidframe.values.mass_function import MassFunction

_ROWS_FOR_RELIABILITIES = 20_000
_UNTESTED = 0.5  # the reliability of a source before any row has tested it


class ClassifierFusion(FusingClassifier):
    """Fuses any classifiers, each on its own columns, discounted by a learnt reliability.

    The reliabilities minimise the log loss of predictions made out of fold, fused and one by
    one. A classifier that adds nothing, or only repeats another, therefore counts for less. One
    without `predict_proba` is read through its confusion matrix.

    A classifier is absent from a row where all its columns are missing, or where it refuses a
    value that is missing. It is trained on the rows that it takes.

    Args:
        estimators: For each source `(name, classifier)` or `(name, classifier, columns)`. Its
            parameters are addressed as `name__parameter`.
        rule: Fuses the sources.
        weighting: Weights them first.
        decision: Decides on the fused mass.
        cv: The number of stratified folds, a scikit-learn splitter such as `GroupKFold()`, or a
            list of the rows to train on and to hold out.
        random_state: The seed of the folds, if `cv` is a number.

    Attributes:
        estimators_: The fitted classifiers by name.
        reliabilities_: The reliability of each, by name.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.naive_bayes import GaussianNB
        >>> sources = [("sepals", GaussianNB(), [0, 1]), ("petals", GaussianNB(), [2, 3])]
        >>> model = ClassifierFusion(sources).fit(*load_iris(return_X_y=True))
        >>> model.reliabilities_["petals"] > model.reliabilities_["sepals"]
        True
    """

    def __init__(
        self,
        estimators: Sequence[tuple[Any, ...]],
        rule: str | CombinationRule[Any, Any] = "dempster",
        weighting: str | Weighting[Any] | None = None,
        decision: str | DecisionRule[Any] = "pignistic",
        cv: Any = 5,
        random_state: int | None = 0,
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.weighting = weighting
        self.decision = decision
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Train each classifier, and learn how far to rely on it.

        Args:
            X: The rows.
            y: Their classes.
            sample_weight: How much each row counts. Every classifier must take weights.
            groups: The group of each row, for a splitter that keeps groups together.
        """
        names = self._checked_names()
        parts = self.rule, self.weighting, self.decision
        self.pipeline_ = registry.pipeline(*parts, on_total_conflict="vacuous")
        table, labels = self._training_data(X, y)
        self._frame, classes = frame_of_classes(labels)
        weights = None if sample_weight is None else checked_weights(sample_weight, len(classes))
        splits = self._splits(table, classes, groups)
        self._members, held_out = [], []
        for name, estimator, *columns in self.estimators:
            member = Member(name, estimator, columns[0] if columns else None, self.classes_)
            fitted, probabilities = member.fit(
                X if _is_frame(X) else table, classes, weights, splits
            )
            self._members.append(fitted)
            held_out.append(probabilities)
        reliabilities = self._learn_reliabilities(np.array(held_out), classes, weights)
        self.reliabilities_ = dict(zip(names, reliabilities.tolist(), strict=True))
        self.estimators_ = {member.name: member.estimator for member in self._members}
        return self

    def _splits(self, table: Any, classes: IntArray, groups: Any) -> list[tuple[Any, Any]]:
        """For each fold, the positions of the rows to train on and of those to hold out."""
        if isinstance(self.cv, int | np.integer) and self.cv >= 2:
            if groups is not None:
                raise SettingError(
                    f"cv={self.cv} would part the groups. Give a splitter, such as GroupKFold()."
                )
            rng = np.random.default_rng(self.random_state)
            return stratified_splits(classes, int(self.cv), rng)
        rows = np.arange(len(classes))
        try:
            splitter = check_cv(self.cv, classes, classifier=True)
            return [
                (rows[kept], rows[held]) for kept, held in splitter.split(table, classes, groups)
            ]
        except (ValueError, TypeError, IndexError) as error:
            raise SettingError(
                f"cv cannot split the rows: {error} It is a number of folds from 2, or a splitter. "
                "A splitter by groups needs fit(X, y, groups=...)."
            ) from error

    def sources(self, X: Any) -> Iterator[Sources[MassFunction]]:
        table, reliabilities = self._new_rows(X), np.array([*self.reliabilities_.values()])
        for rows in blocks(len(table), len(self._members) * len(self.classes_), 2**20):
            chunk = _safe_indexing(X if _is_frame(X) else table, np.arange(len(table))[rows])
            answers = np.array([member.probabilities(chunk) for member in self._members])
            yield self._discounted(answers, reliabilities)

    def _discounted(self, answers: FloatArray, reliabilities: FloatArray) -> Sources[MassFunction]:
        """Sources from probabilities `(sources, rows, classes)` that are NaN where absent."""
        present = ~np.isnan(answers[..., 0])
        filled = np.nan_to_num(answers, nan=1 / len(self._frame))
        batch = from_probabilities(
            self._frame, filled, reliability=reliabilities[:, None] * present
        )
        return Sources.from_batch(batch, present, [member.name for member in self._members])

    def _learn_reliabilities(
        self, answers: FloatArray, classes: IntArray, weights: FloatArray | None
    ) -> FloatArray:
        weights = np.ones(len(classes)) if weights is None else weights
        most = 1 - 1 / (weights.sum() + 2)  # so many rows cannot show that a source is never wrong
        judged = np.flatnonzero(~np.isnan(answers[..., 0]).all(axis=0) & (weights > 0))
        if not len(judged):
            return np.full(len(answers), _UNTESTED)
        rows = np.random.default_rng(0).permutation(judged)[:_ROWS_FOR_RELIABILITIES]
        answers, truth = answers[:, rows], (np.arange(len(rows)), classes[rows])

        def loss(log_doubts: FloatArray) -> float:
            reliabilities = -np.expm1(log_doubts)
            result = self.fuse(self._discounted(answers, reliabilities))
            fused = self.probabilities(result)[truth]
            chance = np.exp(log_doubts)[:, None] / len(self._frame)
            alone = reliabilities[:, None] * answers[:, *truth] + chance
            together = np.log(np.maximum(fused, np.finfo(float).tiny))
            apart = np.log(np.nan_to_num(alone, nan=1)).mean(axis=0)
            return -float(np.average(together + apart, weights=weights[rows]))

        start = np.full(len(answers), np.log1p(-_UNTESTED))
        bounds = [(np.log1p(-most), 0)] * len(answers)
        best = minimize(loss, start, method="L-BFGS-B", bounds=bounds, options={"maxiter": 50})
        reliabilities: FloatArray = 0 - np.expm1(best.x)
        return reliabilities

    def _named(self) -> dict[str, Any]:
        """The classifiers by name. scikit-learn asks for parameters before they are checked."""
        listed = self.estimators if isinstance(self.estimators, list | tuple) else []
        is_source = (isinstance(item, tuple | list) and len(item) in (2, 3) for item in listed)
        return {item[0]: item[1] for item in listed} if all(is_source) else {}

    def _checked_names(self) -> list[str]:
        names, taken = list(self._named()), self.get_params(deep=False)
        if not names or len(names) != len(self.estimators):
            raise SettingError(
                "estimators is a list of (name, classifier) or (name, classifier, columns), each "
                "with a different name."
            )
        for name, estimator in self._named().items():
            if isinstance(estimator, type) or not hasattr(estimator, "fit"):
                raise SettingError(
                    f"The source {name!r} needs a classifier, such as SVC(), not {estimator!r}."
                )
        if bad := [
            name for name in names if not isinstance(name, str) or "__" in name or name in taken
        ]:
            raise SettingError(f"{bad[0]!r} cannot name a source: it would clash with a parameter.")
        return names

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        for name, estimator in self._named().items() if deep else ():
            params[name] = estimator
            params |= {f"{name}__{key}": value for key, value in estimator.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        self.estimators = params.pop("estimators", self.estimators)
        if replaced := {name: params.pop(name) for name in self._named() if name in params}:
            self.estimators = [(s[0], replaced.get(s[0], s[1]), *s[2:]) for s in self.estimators]
        return super().set_params(**params)


def _is_frame(X: Any) -> bool:
    return bool(nw.dependencies.is_into_dataframe(X))
