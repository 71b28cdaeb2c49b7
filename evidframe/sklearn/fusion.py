"""Fuse the answers of any scikit-learn classifiers."""

# Any stands for what scikit-learn leaves untyped: estimators, tables, labels and tags.

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias, overload

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import _safe_indexing

from evidframe._storage import blocks
from evidframe.arrays import FloatArray
from evidframe.errors import SettingError, nearest
from evidframe.lookup.registry import registry
from evidframe.pipeline import UseWeights
from evidframe.roles.features import frame_of_classes
from evidframe.roles.kinds import Out
from evidframe.roles.row_weights import checked_weights
from evidframe.roles.rule import CombinationRule
from evidframe.roles.sources import Sources
from evidframe.sklearn.base import AnyDecision, AnySteps, AnyWeighting, Fused_co, FusingClassifier
from evidframe.sklearn.held_out import split_rows
from evidframe.sklearn.member import Member
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import RealMass

_Meanings: TypeAlias = Mapping[str, Mapping[Any, Any]] | None


class ClassifierFusion(FusingClassifier[Fused_co]):
    """Fuses any classifiers, each on its own columns, discounted by a learnt reliability.

    The step `LearnedDiscount` finds the reliabilities from predictions made out of fold. A
    classifier that adds nothing, or only repeats another, counts for less. One without
    `predict_proba` is read through its confusion matrix. The discounted answers are the sources
    of the pipeline, under the classifiers' names.

    Wrap a trained classifier in scikit-learn's `FrozenEstimator`. It may know other classes than
    `y` has, and then says nothing against those that it does not know.

    A classifier is absent from a row where all its columns are missing, or where it refuses a
    value that is missing. It is trained on the rows that it takes.

    Args:
        estimators: For each source `(name, classifier)` or `(name, classifier, columns)`. Its
            parameters are addressed as `name__parameter`.
        rule: Fuses the sources. It may be a whole pipeline, or a text such as
            `"dempster+murphy"`. The default is Dempster's rule.
        weighting: Weights them first.
        decision: Decides on the fused mass. The default is the pipeline's own decision if the rule
            is a pipeline, and otherwise the largest BetP.
        cv: The number of stratified folds, a scikit-learn splitter such as `GroupKFold()`, or a
            list of the rows to train on and to hold out.
        random_state: The seed of the folds, if `cv` is a number.
        steps: Change the discounted sources before the weighting, in this order.
        use_weights: Whether the weights `"average"` the sources or `"discount"` them.
        meanings: For trained classifiers by name, the class or classes of `y` that their own
            classes stand for, as in `{"rough": {"pet": ["cat", "dog"]}}`. A class that is not
            listed stands for itself.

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

    @overload
    def __init__(
        self: "ClassifierFusion[RealMass]",
        estimators: Sequence[tuple[Any, ...]],
        rule: None = ...,
        weighting: AnyWeighting = ...,
        decision: AnyDecision = ...,
        cv: Any = ...,
        random_state: int | None = ...,
        *,
        steps: AnySteps = ...,
        use_weights: UseWeights = ...,
        meanings: _Meanings = ...,
    ) -> None: ...
    @overload
    def __init__(
        self: "ClassifierFusion[MassFunction]",
        estimators: Sequence[tuple[Any, ...]],
        rule: str | None,
        weighting: AnyWeighting = ...,
        decision: AnyDecision = ...,
        cv: Any = ...,
        random_state: int | None = ...,
        *,
        steps: AnySteps = ...,
        use_weights: UseWeights = ...,
        meanings: _Meanings = ...,
    ) -> None: ...
    @overload
    def __init__(
        self: "ClassifierFusion[Out]",
        estimators: Sequence[tuple[Any, ...]],
        rule: CombinationRule[Any, Out] | str | None,
        weighting: AnyWeighting = ...,
        decision: AnyDecision = ...,
        cv: Any = ...,
        random_state: int | None = ...,
        *,
        steps: AnySteps = ...,
        use_weights: UseWeights = ...,
        meanings: _Meanings = ...,
    ) -> None: ...
    def __init__(
        self,
        estimators: Sequence[tuple[Any, ...]],
        rule: str | CombinationRule[Any, Any] | None = None,
        weighting: AnyWeighting = None,
        decision: AnyDecision = None,
        cv: Any = 5,
        random_state: int | None = 0,
        *,
        steps: AnySteps = (),
        use_weights: UseWeights = "average",
        meanings: _Meanings = None,
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.weighting = weighting
        self.decision = decision
        self.cv = cv
        self.random_state = random_state
        self.steps = steps
        self.use_weights = use_weights
        self.meanings = meanings

    @property
    def _kind(self) -> type[MassFunction]:
        return RealMass

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Train each classifier, and learn how far to rely on it.

        Args:
            X: The rows.
            y: Their classes.
            sample_weight: How much each row counts. Every classifier must take weights.
            groups: The group of each row, for a splitter that keeps groups together.
        """
        names, meanings = self._checked_names(), self._checked_meanings()
        self.pipeline_ = self.build_pipeline()
        table, labels = self._training_data(X, y)
        classes = frame_of_classes(labels)[1]
        weights = None if sample_weight is None else checked_weights(sample_weight, len(classes))
        splits = split_rows(self.cv, self.random_state, table, classes, groups)
        counted = np.arange(len(classes)) if weights is None else np.flatnonzero(weights)
        self._members: list[Member] = []
        answers = []
        for name, estimator, *columns in self.estimators:
            member = Member(name, estimator, columns[0] if columns else None, self.classes_)
            member, held_out = member.fit(
                X if _is_frame(X) else table, classes, weights, splits, meanings.get(name)
            )
            self._members.append(member)
            answers.append(held_out[counted])
        self.estimators_ = {member.name: member.estimator for member in self._members}

        truth = labels[counted], None if weights is None else weights[counted]
        learner = registry.step("learned_discount", probabilities="pignistic")
        trusted = self._discounted(answers, dict.fromkeys(names, 1.0))
        discount: Any = learner.learn(trusted.labelled(*truth))  # a `Discount`
        self.reliabilities_: dict[str, float] = dict(discount.reliability)
        sources = self._discounted(answers, self.reliabilities_)
        if self.pipeline_.learns:
            self._learn_pipeline(sources.labelled(*truth))
        self.fuse(sources.row(0))  # a misspelt name is refused now
        return self

    def sources(self, X: Any) -> Iterator[Sources[MassFunction]]:
        table = self._new_rows(X)
        for rows in blocks(len(table), len(self._members) * len(self.classes_), 2**20):
            chunk = _safe_indexing(X, np.arange(len(table))[rows]) if _is_frame(X) else table[rows]
            answers = [member.probabilities(chunk) for member in self._members]
            yield self._discounted(answers, self.reliabilities_)

    def _discounted(
        self, answers: Sequence[FloatArray], reliabilities: Mapping[str, float]
    ) -> Sources[MassFunction]:
        """Sources from each classifier's probabilities, which are NaN where it is absent."""
        present = ~np.isnan([own[:, 0] for own in answers])
        masses = [
            member.masses(own, reliabilities[member.name] * flags)
            for member, own, flags in zip(self._members, answers, present, strict=True)
        ]
        return Sources(masses, present, [member.name for member in self._members])

    def _checked_meanings(self) -> Mapping[str, Mapping[Any, Any]]:
        meanings = {} if self.meanings is None else self.meanings
        is_nested = isinstance(meanings, Mapping) and all(
            isinstance(own, Mapping) for own in meanings.values()
        )
        if not is_nested:
            raise SettingError(
                "meanings holds a dictionary for each trained classifier that needs one, as in "
                f"{{'rough': {{'pet': ['cat', 'dog']}}}}, not {meanings!r:.60}."
            )
        if stray := [name for name in meanings if name not in self._named()]:
            hint = nearest(str(stray[0]), self._named())
            raise SettingError(f"meanings names {stray[0]!r}, which is not a source.{hint}")
        return meanings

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
