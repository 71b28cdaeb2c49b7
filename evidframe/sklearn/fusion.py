"""Fuse the answers of any scikit-learn classifiers."""

# Any stands for what scikit-learn leaves untyped: estimators, tables, labels and tags.

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import attrs
import narwhals.stable.v2 as nw
import numpy as np
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags

from evidframe._storage import blocks
from evidframe.arrays import BoolArray, FloatArray, IntArray
from evidframe.errors import DataError, SettingError
from evidframe.lookup.registry import registry
from evidframe.roles.decision import DecisionRule
from evidframe.roles.features import frame_of_classes, missing_cells
from evidframe.roles.generator import Sources
from evidframe.roles.rule import CombinationRule
from evidframe.roles.weighting import Weighting
from evidframe.sklearn.base import FusingClassifier
from evidframe.toolbox import from_probabilities
from evidframe.values.mass_function import MassFunction

_ROWS_FOR_RELIABILITIES = 20_000


class ClassifierFusion(FusingClassifier):
    """Fuses any classifiers, each on its own columns, discounted by a learnt reliability.

    The reliabilities minimise the log loss of predictions made out of fold, fused and one by
    one. A classifier that adds nothing, or only repeats another, therefore counts for less. One
    without `predict_proba` is read through its confusion matrix.

    A classifier is absent from a row where all its columns are missing, or where any is and it
    cannot take missing values. It is trained on the rows that it has.

    Args:
        estimators: For each source `(name, classifier)` or `(name, classifier, columns)`. Its
            parameters are addressed as `name__parameter`.
        rule: Fuses the sources.
        weighting: Weights them first.
        decision: Decides on the fused mass.
        cv: The number of stratified folds.
        random_state: The seed of the folds.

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
        cv: int = 5,
        random_state: int | None = 0,
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.weighting = weighting
        self.decision = decision
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train each classifier, and learn how far to rely on it."""
        names = self._checked_names()
        parts = self.rule, self.weighting, self.decision
        self.pipeline_ = registry.pipeline(*parts, on_total_conflict="vacuous")
        table, labels = self._training_data(X, y)
        self._frame, classes = frame_of_classes(labels)
        folds = _folds(classes, self.cv, self.random_state)
        self._members, held_out = [], []
        for name, estimator, *columns in self.estimators:
            member = _Member(name, estimator, columns[0] if columns else None, self.classes_)
            fitted, probabilities = member.fit(X if _is_frame(X) else table, classes, folds)
            self._members.append(fitted)
            held_out.append(probabilities)
        reliabilities = self._learn_reliabilities(np.array(held_out), classes)
        self.reliabilities_ = dict(zip(names, reliabilities.tolist(), strict=True))
        self.estimators_ = {member.name: member.estimator for member in self._members}
        return self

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

    def _learn_reliabilities(self, answers: FloatArray, classes: IntArray) -> FloatArray:
        most = 1 - 1 / (len(classes) + 2)  # so many rows cannot show that a source is never wrong
        rows = np.random.default_rng(0).permutation(len(classes))[:_ROWS_FOR_RELIABILITIES]
        answers, truth = answers[:, rows], (np.arange(len(rows)), classes[rows])

        def loss(log_doubts: FloatArray) -> float:
            reliabilities = -np.expm1(log_doubts)
            result = self.fuse(self._discounted(answers, reliabilities))
            fused = self.probabilities(result)[truth]
            chance = np.exp(log_doubts)[:, None] / len(self._frame)
            alone = reliabilities[:, None] * answers[:, *truth] + chance
            together = np.log(np.maximum(fused, np.finfo(float).tiny)).mean()
            return -float(together + np.log(np.nan_to_num(alone, nan=1)).mean())

        start, bounds = np.full(len(answers), np.log(0.5)), [(np.log1p(-most), 0)] * len(answers)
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
            raise SettingError("estimators is a list of (name, classifier, columns), named apart.")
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


@attrs.frozen(eq=False)
class _Member:
    """One classifier with its columns."""

    name: str
    estimator: Any
    columns: Any
    labels: Any
    meanings: FloatArray | None = None  # for hard labels: the class probabilities after each

    def fit(self, X: Any, classes: IntArray, folds: IntArray) -> tuple[_Member, FloatArray]:
        """The trained member, and its probabilities for each row out of fold."""
        own, present = self._own(X)
        if not present.any():
            raise DataError(f"The source {self.name!r} has no row without missing values.")

        def trained(rows: BoolArray) -> Any:
            with self._named_in_errors(own):
                return clone(self.estimator).fit(_rows(own, rows), self.labels[classes[rows]])

        final, answers = trained(present), np.full((len(classes), len(self.labels)), np.nan)
        for fold in np.unique(folds):
            train, test = present & (folds != fold), present & (folds == fold)
            if test.any() and len(np.unique(classes[train])) > 1:
                answers[test] = self._answers(trained(train), _rows(own, test))
        if hasattr(final, "predict_proba"):
            return attrs.evolve(self, estimator=final), answers
        identity = np.eye(len(self.labels))
        counts = np.nan_to_num(answers).T @ identity[classes] + identity + 1 / len(identity)
        meanings = counts / counts.sum(axis=1, keepdims=True)
        return attrs.evolve(self, estimator=final, meanings=meanings), answers @ meanings

    def probabilities(self, X: Any) -> FloatArray:
        """Shape `(rows, classes)`; NaN where the source is absent."""
        own, present = self._own(X)
        answers = np.full((len(present), len(self.labels)), np.nan)
        if present.any():
            answers[present] = self._answers(self.estimator, _rows(own, present))
        return answers if self.meanings is None else answers @ self.meanings

    def _answers(self, fitted: Any, rows: Any) -> FloatArray:
        with self._named_in_errors(rows):
            if not hasattr(fitted, "predict_proba"):
                return np.asarray(fitted.predict(rows)[:, None] == self.labels, dtype=float)
            known = np.asarray(fitted.predict_proba(rows), dtype=float)
        answers = np.zeros((len(known), len(self.labels)))  # its rows may have lacked a class
        answers[:, np.searchsorted(self.labels, fitted.classes_)] = known / known.sum(1)[:, None]
        return answers

    @contextmanager
    def _named_in_errors(self, own: Any) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError) as error:
            cells, way = np.asarray(own), ""
            if any(isinstance(cell, str) for cell in cells[:1].flat):
                way = " If its classifier takes no text, put an encoder before it in a pipeline."
            elif isinstance(error, TypeError):
                raise
            elif cells.ndim == 1:
                way = f" To give it a table of one column, write [{self.columns!r}]."
            cause = str(error).rstrip(".")
            raise DataError(f"The source {self.name!r} failed: {cause}.{way}") from error

    def _own(self, X: Any) -> tuple[Any, BoolArray]:
        """Its columns, and the rows that it can answer."""
        try:
            own = X if self.columns is None else _safe_indexing(X, self.columns, axis=1)
        except Exception as error:  # each library of tables has its own errors
            raise SettingError(
                f"The columns of {self.name!r} are not in the table: {error}"
            ) from None
        gaps = missing_cells(np.asarray(own).reshape(len(own), -1))
        lacking = gaps.all(axis=1) if _takes_gaps(self.estimator) else gaps.any(axis=1)
        return own, ~np.asarray(lacking)


def _takes_gaps(estimator: Any) -> bool:
    if not isinstance(estimator, Pipeline):
        return bool(get_tags(estimator).input_tags.allow_nan)
    # A scaler takes gaps but passes them on; only an imputer, at any depth, closes them.
    parts = estimator.get_params().values()
    imputes = any(type(part).__module__.startswith("sklearn.impute") for part in parts)
    return imputes or all(_takes_gaps(s) for _, s in estimator.steps if hasattr(s, "fit"))


def _folds(classes: IntArray, count: int, seed: int | None) -> IntArray:
    """Deal the rows into stratified folds. Unlike `StratifiedKFold`, it takes the rarest class."""
    if not isinstance(count, int | np.integer) or count < 2:
        raise SettingError(f"cv is a number of folds, 2 or more, not {count!r}.")
    order = np.lexsort([np.random.default_rng(seed).random(len(classes)), classes])
    return np.argsort(order) % count


def _rows(table: Any, picked: BoolArray) -> Any:
    return table if picked.all() else _safe_indexing(table, np.flatnonzero(picked))


def _is_frame(X: Any) -> bool:
    return bool(nw.dependencies.is_into_dataframe(X))
