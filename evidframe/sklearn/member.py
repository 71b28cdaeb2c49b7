"""One classifier of a `ClassifierFusion`, with its columns and the rows that it can answer."""

# Any stands for what scikit-learn leaves untyped: estimators, tables and labels.

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import attrs
import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import has_fit_parameter

from evidframe.arrays import BoolArray, FloatArray, IntArray
from evidframe.errors import DataError, SettingError
from evidframe.lazy import lazy
from evidframe.lookup.registry import registry
from evidframe.roles.features import as_label, frame_of_classes, is_date, missing_cells
from evidframe.roles.step import Step
from evidframe.sklearn.held_out import Splits
from evidframe.toolbox import from_probabilities
from evidframe.values.frames import Frame, Label
from evidframe.values.masses import RealMass


@attrs.frozen(eq=False, slots=False)
class Member:
    """A classifier and the columns that it reads.

    Attributes:
        name: The name of the source.
        estimator: The classifier.
        columns: Its columns; None for all.
        labels: The classes of its answers, sorted: those of the fusion, unless it has its own.
        confusions: For a classifier without probabilities, those that follow each of its answers.
        reframe: For a classifier with classes of its own, the step to those of the fusion.
    """

    name: str
    estimator: Any
    columns: Any
    labels: Any
    confusions: FloatArray | None = None
    reframe: Step[RealMass] | None = None

    @lazy
    def frame(self) -> Frame:
        """A label for each of `labels`."""
        return frame_of_classes(self.labels)[0]

    def fit(
        self,
        X: Any,
        classes: IntArray,
        weights: FloatArray | None,
        splits: Splits,
        meanings: Mapping[Any, Any] | None,
    ) -> tuple[Member, FloatArray]:
        """The trained member, and its probabilities for each row that a split holds out."""
        own, gaps = self._own(X)

        def trained(rows: IntArray) -> Any:
            weighted = {} if weights is None else {self._weight_parameter(): weights[rows]}
            with self._named_in_errors(own):
                labels = self.labels[classes[rows]]
                return clone(self.estimator).fit(_rows(own, rows), labels, **weighted)

        usable, complete = np.asarray(~gaps.all(axis=1)), np.asarray(~gaps.any(axis=1))
        final = None
        if (usable != complete).any() and _may_take_gaps(self.estimator):
            # An error that is not due to the gaps comes up again below. A search would first warn
            # of each fit that fails.
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                final = trained(np.flatnonzero(usable))
        if final is None:
            if not (usable := complete).any():
                raise DataError(f"The source {self.name!r} has no row without missing values.")
            final = trained(np.flatnonzero(usable))

        member = attrs.evolve(self, estimator=final)
        taught = self.labels[np.unique(classes[usable])].tolist()
        known = np.unique(getattr(final, "classes_", taught))
        if meanings or set(known.tolist()) != set(taught):  # it was trained before
            member = attrs.evolve(member, labels=known)
            member = attrs.evolve(member, reframe=member._step_to(self.frame, meanings or {}))

        answers = np.full((len(classes), len(member.labels)), np.nan)
        for train, test in splits:
            train = train[usable[train]]
            if usable[test].any() and len(np.unique(classes[train])) > 1:
                answers[test] = member._answers(trained(train), _rows(own, test), gaps[test])
        if member.reframe or hasattr(final, "predict_proba"):
            return member, answers
        identity = np.eye(len(self.labels))
        truths = identity[classes] if weights is None else identity[classes] * weights[:, None]
        counts = np.nan_to_num(answers).T @ truths + identity + 1 / len(identity)
        confusions = counts / counts.sum(axis=1, keepdims=True)
        return attrs.evolve(member, confusions=confusions), answers @ confusions

    def probabilities(self, X: Any) -> FloatArray:
        """Shape `(rows, labels)`; NaN where the source is absent."""
        answers = self._answers(self.estimator, *self._own(X))
        return answers if self.confusions is None else answers @ self.confusions

    def masses(self, probabilities: FloatArray, reliability: FloatArray) -> RealMass:
        """Its probabilities as a source on the classes of the fusion, discounted by row."""
        filled = np.where(np.isnan(probabilities), 1 / len(self.labels), probabilities)
        masses = from_probabilities(self.frame, filled, reliability=reliability)
        return masses if self.reframe is None else self.reframe.apply([masses])[0]

    def _step_to(self, frame: Frame, meanings: Mapping[Any, Any]) -> Step[RealMass]:
        """The step that brings its classes to a frame, or an error that names a stray one."""
        meant: dict[Label, list[Label]] = {label: [label] for label in self.frame}
        for own, others in meanings.items():
            if as_label(own) not in meant:
                raise SettingError(
                    f"meanings explains the class {own!r} of the source {self.name!r}, but that "
                    f"source knows only {self.frame}."
                )
            is_several = isinstance(others, Iterable) and not isinstance(others, str)
            meant[as_label(own)] = [as_label(x) for x in (others if is_several else [others])]
        for own, others in meant.items():
            if not others or any(label not in frame for label in others):
                raise SettingError(
                    f"The class {own!r} of the source {self.name!r} stands for {others}, but the "
                    f"classes of y are {frame}. Say which of those it stands for, as in "
                    f"meanings={ {self.name: {own: list(frame.labels[:2])}} }."
                )
        return registry.step("reframe", kind=RealMass, frame=frame, meanings=[meant])

    def _answers(self, fitted: Any, own: Any, gaps: BoolArray) -> FloatArray:
        answers = np.full((len(gaps), len(self.labels)), np.nan)
        refused = (gaps & ~_columns_that_may_be_missing(fitted, own, gaps)).any(axis=1)
        if not len(present := np.flatnonzero(~refused & ~gaps.all(axis=1))):
            return answers
        with self._named_in_errors(own):
            if not hasattr(fitted, "predict_proba"):
                answers[present] = fitted.predict(_rows(own, present))[:, None] == self.labels
                return answers
            known = np.asarray(fitted.predict_proba(_rows(own, present)), dtype=float)
        answers[present] = 0  # its rows may have lacked a class
        answers[np.ix_(present, np.searchsorted(self.labels, fitted.classes_))] = known
        shares: FloatArray = answers / answers.sum(axis=1, keepdims=True)
        return shares

    def _weight_parameter(self) -> str:
        """The name under which `fit` takes weights, through any pipelines and searches."""
        estimator, prefix = self.estimator, ""
        while not (
            isinstance(estimator, FrozenEstimator) or has_fit_parameter(estimator, "sample_weight")
        ):
            if isinstance(estimator, Pipeline):
                step, estimator = estimator.steps[-1]
                prefix += f"{step}__"
            elif hasattr(estimator, "estimator"):
                estimator = estimator.estimator
            else:
                raise SettingError(
                    f"The source {self.name!r} cannot use sample_weight, because "
                    f"{type(estimator).__name__} takes none. Choose another classifier for it."
                )
        return f"{prefix}sample_weight"

    @contextmanager
    def _named_in_errors(self, own: Any) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError) as error:
            cells, way = np.asarray(own), ""
            if any(isinstance(cell, str) for cell in cells[:1].flat):
                way = " If its classifier takes no text, put an encoder before it in a pipeline."
            elif any(map(is_date, cells[:1].flat)):
                way = " If its classifier takes no dates, turn them into numbers first."
            elif isinstance(error, TypeError):
                raise
            elif cells.ndim == 1:
                way = f" To give it a table of one column, write [{self.columns!r}]."
            cause = str(error).rstrip(".")
            raise DataError(f"The source {self.name!r} failed: {cause}.{way}") from error

    def _own(self, X: Any) -> tuple[Any, BoolArray]:
        """Its columns, and which of their cells are missing."""
        try:
            own = X if self.columns is None else _safe_indexing(X, self.columns, axis=1)
        except Exception as error:  # each library of tables has its own errors
            raise SettingError(
                f"The columns of {self.name!r} are not in the table: {error}"
            ) from None
        return own, missing_cells(np.asarray(own).reshape(len(own), -1))


def _is_composite(estimator: Any) -> bool:
    return any(hasattr(part, "fit") for part in estimator.get_params().values())


def _may_take_gaps(estimator: Any) -> bool:
    """The tags of a pipeline, a search or another wrapper do not tell, so those must be tried."""
    return _is_composite(estimator) or bool(get_tags(estimator).input_tags.allow_nan)


def _columns_that_may_be_missing(fitted: Any, own: Any, gaps: BoolArray) -> BoolArray:
    """Try, for each column with gaps, the most complete row that lacks it."""
    if not (gaps.any() and _is_composite(fitted)):
        return np.full(gaps.shape[1], gaps.any() and _may_take_gaps(fitted))

    def answers(rows: IntArray) -> bool:
        with suppress(Exception):
            fitted.predict(_safe_indexing(own, rows))
            return True
        return False

    counts = gaps.sum(axis=1)
    trials = np.unique([np.flatnonzero(c)[counts[c].argmin()] for c in gaps.T if c.any()])
    accepted = trials if answers(trials) else [row for row in trials if answers(row[None])]
    return np.asarray(gaps[accepted].any(axis=0))


def _rows(table: Any, picked: IntArray) -> Any:
    is_whole = np.array_equal(picked, np.arange(len(table)))
    return table if is_whole else _safe_indexing(table, picked)
