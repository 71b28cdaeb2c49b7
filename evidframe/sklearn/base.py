"""What the estimators share: a pipeline by names, nested settings, and prediction in chunks."""

# Any stands for what scikit-learn leaves untyped: tables of any library, labels and parameters.

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeAlias, TypeVar

import attrs
import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evidframe.arrays import BoolArray, FloatArray, IntArray
from evidframe.errors import DataError, SettingError
from evidframe.lookup.registry import default_rule, registry
from evidframe.lookup.settings import settings_within, with_settings
from evidframe.pipeline import FusionPipeline, FusionResult, UseWeights
from evidframe.roles.decision import LARGEST_BETP, DecisionRule
from evidframe.roles.features import Cells, as_table, frame_of_classes, unmasked
from evidframe.roles.learning import LabelledSources
from evidframe.roles.rule import CombinationRule
from evidframe.roles.sources import Sources
from evidframe.roles.step import Step
from evidframe.roles.weighting import Weighting
from evidframe.sklearn.explanation import Explanation
from evidframe.sklearn.typed_bases import BaseEstimator, ClassifierMixin
from evidframe.values.decision import Decision, best_of
from evidframe.values.mass_function import MassFunction

if TYPE_CHECKING:  # a default needs Python 3.13
    import typing_extensions

    Fused_co = typing_extensions.TypeVar(
        "Fused_co", bound=MassFunction, covariant=True, default=MassFunction
    )
else:
    Fused_co = TypeVar("Fused_co", bound=MassFunction, covariant=True)

AnyWeighting: TypeAlias = str | Weighting[Any] | None
AnyDecision: TypeAlias = str | DecisionRule[Any] | None
AnySteps: TypeAlias = Sequence[str | Step[Any]]

_LENIENT = {"dtype": None, "ensure_all_finite": False}
_ROLES = ("generator", "rule", "weighting", "decision", "steps")


class TieWarning(UserWarning):
    """`predict` named the first of several classes that the evidence supports equally."""


class FusingClassifier(ClassifierMixin, BaseEstimator, ABC, Generic[Fused_co]):
    """A classifier that turns each row into sources, fuses them and decides.

    Attributes:
        classes_: The classes, sorted. The frame has a label for each, in this order.
        pipeline_: The pipeline that fuses, with all that it has learnt. It gets the sources by
            name, and makes a row in total conflict vacuous.
    """

    rule: str | CombinationRule[Any, Any] | None
    weighting: AnyWeighting
    decision: AnyDecision
    steps: AnySteps
    use_weights: UseWeights
    n_features_in_: int
    feature_names_in_: NDArray[Any]
    classes_: NDArray[Any]
    pipeline_: FusionPipeline[Any, Any]

    @abstractmethod
    def sources(self, X: Any) -> Iterator[Sources[MassFunction]]:
        """The evidence about the rows, a chunk of rows at a time."""

    @property
    @abstractmethod
    def _kind(self) -> type[MassFunction]:
        """The kind of mass of the sources."""

    def build_pipeline(self) -> FusionPipeline[Any, Any]:
        """The pipeline before it has learnt anything. Parts that do not fit are refused."""
        kind = self._kind
        pipeline = registry.pipeline(
            self.rule or default_rule(kind),
            self.weighting,
            self.decision,
            steps=self.steps,
            use_weights=self.use_weights,
            on_total_conflict="vacuous",
        )
        pipeline.narrowest([kind])
        return pipeline

    def _learn_pipeline(self, held_out: LabelledSources[MassFunction]) -> None:
        widened = held_out.with_masses(self.pipeline_.widen(held_out.masses))
        self.pipeline_ = self.pipeline_.learn(widened)

    def _training_data(self, X: Any, y: Any) -> tuple[Cells, NDArray[Any]]:
        is_plain = _is_plain(X, 2, "f") and _is_plain(y, 1, "iU") and len(X) == len(y)
        table, labels = validate_data(self, _cells(X), y, skip_check_array=is_plain, **_LENIENT)
        if labels.dtype == object:
            frame_of_classes(labels)  # names a gap or a mixture
        elif not is_plain:
            check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        return table, labels

    def _new_rows(self, X: Any) -> Cells:
        table: Cells = X
        has_fitted_shape = _is_plain(X, 2, "f") and X.shape[1] == getattr(self, "n_features_in_", 0)
        if not has_fitted_shape or hasattr(self, "feature_names_in_"):
            check_is_fitted(self)
            table = validate_data(self, _cells(X), reset=False, **_LENIENT)
        return table

    def fuse(self, sources: Sources[MassFunction]) -> FusionResult[Any, Fused_co]:
        """Run the pipeline on one chunk of `sources`, to read any of its intermediates."""
        if type(sources.masses[0]) not in self.pipeline_.accepts:
            sources = attrs.evolve(sources, masses=self.pipeline_.widen(sources.masses))
        return self.pipeline_.run(sources.by_name, present=sources.present)

    def results(self, X: Any) -> Iterator[FusionResult[Any, Fused_co]]:
        """The result of the pipeline, a chunk of rows at a time."""
        return map(self.fuse, self.sources(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The best class of each row. A tie goes to the first in `classes_`, with a warning."""
        places, is_tied = self._gathered(X, _place_and_tie).T
        predictions: NDArray[Any] = self.classes_.take(places)
        if ties := np.count_nonzero(is_tied):
            message = (
                f"The best classes are tied in {ties:,} of {len(predictions):,} rows, where "
                "predict names the first of them. Call decide or predict_set to see the ties."
            )
            warnings.warn(message, TieWarning, stacklevel=2)
        return predictions

    def predict_proba(self, X: Any) -> FloatArray:
        """The probability of each class: the decision rule's own if it has them, else BetP."""
        return self._gathered(X, self.probabilities)

    def probabilities(self, result: FusionResult[Any, Any]) -> FloatArray:
        """What `predict_proba` gives for one of the `results`."""
        rule = self.pipeline_.decision
        if rule is None or not rule.gives_probabilities:
            return LARGEST_BETP.decide(result.fused).scores
        return result.decision.scores

    def predict_mass(self, X: Any) -> Fused_co:
        """The fused mass function of each row, as one batch."""
        batches = [result.fused for result in self.results(X)]
        return batches[0].concatenate(batches)

    def decide(self, X: Any) -> Decision:
        """The typed decision of each row, which keeps ties and refusals."""
        return Decision.concatenate([result.decision for result in self.results(X)])

    def predict_set(
        self,
        X: Any,
        by: str | DecisionRule[Any] = "discounted_utility",
        *,
        reject_below: float = 0.0,
        unknown_above: float = 1.0,
    ) -> list[frozenset[Any]]:
        """For each row, the classes that cannot be told apart with confidence.

        A rejected row gets all classes. "None of the known classes" is the empty set.

        Args:
            X: The rows.
            by: A decision rule, such as `"interval_dominance"`. The default takes the set with
                the best expected u65 utility.
            reject_below: Reject the rows whose largest probability is below this.
            unknown_above: A row is of no known class where its ignorance exceeds this, or where
                an open-world rule puts it outside the frame.
        """
        rule = registry.create("decision", by)
        for name, share in [("reject_below", reject_below), ("unknown_above", unknown_above)]:
            if not 0 <= share <= 1:
                raise SettingError(f"{name} lies between 0 and 1, not {share!r}.")

        def chosen(result: FusionResult[Any, Any]) -> BoolArray:
            fused = result.fused
            decision = _on_classes(rule.decide(fused), result)
            rejected = ~decision.chosen.any(axis=-1)
            rejected |= self.probabilities(result).max(axis=-1) < reject_below
            unknown = decision.outside | (fused.commonality(fused.frame.theta) > unknown_above)
            return np.asarray((decision.chosen | rejected[..., None]) & ~unknown[..., None])

        patterns, places = np.unique(self._gathered(X, chosen), axis=0, return_inverse=True)
        sets = [frozenset(self.classes_[pattern].tolist()) for pattern in patterns]
        return [sets[at] for at in places.ravel().tolist()]

    def explain(self, X: Any, row: int | np.integer = 0) -> Explanation:
        """What each source said about one row of a table, and what that did to the decision."""
        count = np.shape(X)[0]
        if not isinstance(row, int | np.integer) or not -count <= row < count:
            raise SettingError(f"row is a position from 0 to {count - 1}, not {row!r}.")
        (sources,) = self.sources(_safe_indexing(X, [row]))
        result = self.fuse(sources.row(0))
        others = result.without_each
        probabilities = self.probabilities(result), self.probabilities(others)
        return Explanation(sources.names, result, *probabilities, others.decision)

    def _gathered(
        self, X: Any, read: Callable[[FusionResult[Any, Any]], NDArray[Any]]
    ) -> NDArray[Any]:
        """What `read` takes from each row's result. A lone row is quickest as single masses."""
        parts = [
            read(self.fuse(chunk.row(0)))[None]
            if chunk.present.shape[1] == 1
            else read(self.fuse(chunk))
            for chunk in self.sources(X)
        ]
        return np.concatenate(parts)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters. `deep` adds the settings of methods given as objects."""
        params: dict[str, Any] = super().get_params(deep=deep)
        for role in _ROLES if deep else ():
            for address, value in settings_within(params.get(role)).items():
                params[f"{role}__{address.replace('.', '__')}"] = value
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, and settings of the methods, such as `decision__threshold`.

        A step goes by its position, as in `steps__0__by_class`.
        """
        nested: dict[str, dict[str, object]] = {}
        for key in list(params):
            role, _, address = key.partition("__")
            if address and role in _ROLES and hasattr(self, role):
                nested.setdefault(role, {})[address.replace("__", ".")] = params.pop(key)
        super().set_params(**params)
        for role in filter(nested.__contains__, _ROLES):  # the rule may bring the decision
            setattr(self, role, self._changed(role, nested[role]))
        return self

    def _changed(self, role: str, settings: dict[str, object]) -> object:
        """The method in a role, or the one that serves by default, with other settings."""
        method = getattr(self, role)
        if role == "steps":
            steps = self.build_pipeline().steps if method else ()
            return with_settings(steps, settings, registry.create)
        if method is None and role == "weighting":
            raise SettingError(f"There is no weighting to take the setting {min(settings)}.")
        return registry.create(role, method or getattr(self.build_pipeline(), role), **settings)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # A pickled registry brings the methods that a script registered to parallel workers.
        return {**super().__getstate__(), "_registry": registry}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({key: value for key, value in state.items() if key != "_registry"})


def _is_plain(array: Any, axes: int, kinds: str) -> bool:
    """Whether scikit-learn's checks, which cost as much as a small fit, would find nothing."""
    is_array = type(array) is np.ndarray
    return is_array and array.ndim == axes and array.size > 0 and array.dtype.kind in kinds


def _cells(X: Any) -> Any:
    """Keep the numbers, text and gaps of a mixed table, which scikit-learn would make alike."""
    if isinstance(X, list | tuple):
        return as_table(X) if np.asarray(X).dtype.kind == "U" else X
    if isinstance(X, np.ma.MaskedArray):
        return unmasked(X)
    if nw.dependencies.is_pandas_dataframe(X):
        return X.astype({name: object for name, dtype in X.dtypes.items() if dtype.kind in "OMm"})
    return X


def _place_and_tie(result: FusionResult[Any, Any]) -> IntArray:
    """For each row, the place of its best class and whether another is just as good."""
    decision = _on_classes(result.decision, result)
    places = decision.index
    if (is_tied := places < 0).any():
        places = decision.forced_index
        is_tied &= best_of(decision.scores).sum(axis=-1) > 1
    return np.stack([places, is_tied], axis=-1)


def _on_classes(decision: Decision, result: FusionResult[Any, Any]) -> Decision:
    if decision.options != result.sources[0].frame.labels:
        raise DataError("This decision rule chooses actions, not classes. Call decide.")
    return decision
