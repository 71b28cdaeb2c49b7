"""A classifier from a generator of masses and a pipeline."""

# Any stands for what scikit-learn leaves untyped: tables of any library, labels and tags.

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Self, overload

import narwhals.stable.v2 as nw
import numpy as np

from evidframe._storage import blocks
from evidframe.errors import SettingError
from evidframe.lookup.registry import registry
from evidframe.lookup.settings import settings_within
from evidframe.pipeline import UseWeights
from evidframe.roles.features import dates_refused, frame_of_classes
from evidframe.roles.generator import BPAGenerator, FittedGenerator
from evidframe.roles.kinds import Out
from evidframe.roles.row_weights import checked_weights
from evidframe.roles.rule import CombinationRule
from evidframe.roles.sources import Sources
from evidframe.roles.weighting import Weighting
from evidframe.sklearn.base import AnyDecision, AnySteps, AnyWeighting, Fused_co, FusingClassifier
from evidframe.sklearn.held_out import generated_out_of_fold, split_rows
from evidframe.values.mass_function import MassFunction

_CHUNK_CELLS = 160_000  # what stays in the processor's cache
_MIN_CHUNK_ROWS, _MAX_CHUNK_CELLS = 256, 2**22


class EvidentialClassifier(FusingClassifier[Fused_co]):
    """Generates masses from the features, fuses them and decides.

    It takes arrays and data frames, with text columns and missing values. Each method is a
    registry name, with or without settings, or an object. The sources have the names of the
    features, or those that the generator gives them, and groups and settings may use these.

    Args:
        generator: Turns a row into sources. `"ode"` is the method of the ODE-BPA paper.
        rule: Fuses them. It may be a whole pipeline, or a text such as `"dempster+murphy"`. The
            default is Dempster's rule in its form for the generator's kind of mass: `dempster`,
            `gcr`, `cecr` or `gcecr`.
        weighting: Weights them first.
        decision: Decides on the fused mass. The default is the pipeline's own decision if the rule
            is a pipeline, and otherwise the largest BetP.
        categorical: Names or positions of columns whose numbers are categories.
        steps: Change the sources before the weighting, in this order.
        use_weights: Whether the weights `"average"` the sources or `"discount"` them.
        cv: The folds that give held-out sources to a part that learns, such as
            `"learned_discount"`: a number of stratified folds, a scikit-learn splitter, or a list
            of the rows to train on and to hold out. Without such a part there are no folds.
        random_state: The seed of the folds, if `cv` is a number.

    Attributes:
        generator_: The fitted generator.

    Examples:
        >>> model = EvidentialClassifier().fit([[1.0], [2.0], [4.0], [5.0]], list("aabb"))
        >>> model.predict([[1.5], [4.5]]).tolist()
        ['a', 'b']
        >>> model.decide([[float("nan")]])[0]
        <Decision: tie between {a, b}>
    """

    generator_: FittedGenerator[MassFunction]

    @overload
    def __init__(
        self: "EvidentialClassifier[Out]",
        generator: BPAGenerator[Out],
        rule: None = ...,
        weighting: AnyWeighting = ...,
        decision: AnyDecision = ...,
        categorical: Sequence[str | int] | None = ...,
        *,
        steps: AnySteps = ...,
        use_weights: UseWeights = ...,
        cv: Any = ...,
        random_state: int | None = ...,
    ) -> None: ...
    @overload
    def __init__(
        self: "EvidentialClassifier[MassFunction]",
        generator: str | BPAGenerator[MassFunction] = ...,
        rule: str | None = ...,
        weighting: AnyWeighting = ...,
        decision: AnyDecision = ...,
        categorical: Sequence[str | int] | None = ...,
        *,
        steps: AnySteps = ...,
        use_weights: UseWeights = ...,
        cv: Any = ...,
        random_state: int | None = ...,
    ) -> None: ...
    @overload
    def __init__(
        self: "EvidentialClassifier[Out]",
        generator: str | BPAGenerator[MassFunction] = ...,
        rule: CombinationRule[Any, Out] | str | None = ...,
        weighting: AnyWeighting = ...,
        decision: AnyDecision = ...,
        categorical: Sequence[str | int] | None = ...,
        *,
        steps: AnySteps = ...,
        use_weights: UseWeights = ...,
        cv: Any = ...,
        random_state: int | None = ...,
    ) -> None: ...
    def __init__(
        self,
        generator: str | BPAGenerator[MassFunction] = "learned",
        rule: str | CombinationRule[Any, Any] | None = None,
        weighting: AnyWeighting = None,
        decision: AnyDecision = None,
        categorical: Sequence[str | int] | None = None,
        *,
        steps: AnySteps = (),
        use_weights: UseWeights = "average",
        cv: Any = 5,
        random_state: int | None = 0,
    ) -> None:
        self.generator = generator
        self.rule = rule
        self.weighting = weighting
        self.decision = decision
        self.categorical = categorical
        self.steps = steps
        self.use_weights = use_weights
        self.cv = cv
        self.random_state = random_state

    @property
    def _kind(self) -> type[MassFunction]:
        generator: BPAGenerator[MassFunction] = registry.create("generator", self.generator)
        return generator.gives

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        feature_names: Sequence[str] = (),
        groups: Any = None,
    ) -> Self:
        """Learn from a row of features and a class for each example.

        Args:
            X: The rows.
            y: Their classes.
            sample_weight: How many rows each row counts for. A generator that does not use weights
                repeats the rows, and so takes whole numbers only.
            feature_names: What sources and errors call the columns of a plain array.
            groups: The group of each row, for a splitter that keeps groups together.
        """
        generator = registry.create("generator", self.generator)
        self.pipeline_ = self.build_pipeline()
        table, labels = self._training_data(X, y)
        names = list(map(str, getattr(self, "feature_names_in_", feature_names)))
        if names and len(names) != table.shape[1]:
            raise SettingError(f"There are {table.shape[1]} features but {len(names)} names.")
        categorical = _category_columns(X) | self._listed_columns(names, table.shape[1])
        _refuse_dates(X, categorical)
        self.generator_ = generator.fit(
            table, labels, names=names, categorical=categorical, sample_weight=sample_weight
        )
        if len(self.generator_.frame) < len(self.classes_):  # a class has no weight
            self.classes_ = np.unique(labels[np.asarray(sample_weight) > 0])
        if self.pipeline_.learns:
            splits = split_rows(
                self.cv, self.random_state, table, frame_of_classes(labels)[1], groups
            )
            weights = None if sample_weight is None else checked_weights(sample_weight, len(table))
            features = self.generator_.coding.encode(table)
            self._learn_pipeline(
                generated_out_of_fold(self.generator_, features, labels, weights, splits)
            )
        parts = settings_within(self.pipeline_).values()
        self._compares_sources = any(isinstance(part, Weighting) for part in parts)
        if self.rule or self.weighting or self.steps:  # a misspelt name is refused now
            self.fuse(self.generator_.sources(table[:1]))
        return self

    def sources(self, X: Any) -> Iterator[Sources[MassFunction]]:
        table = self._new_rows(X)
        features, sets = table.shape[1], self.generator_.generator.focal_sets(len(self.classes_))
        cells = features * max(sets, features if self._compares_sources else 0)
        room = max(_CHUNK_CELLS, min(_MIN_CHUNK_ROWS * cells, _MAX_CHUNK_CELLS))
        chunks = blocks(len(table), cells, room)
        return (self.generator_.sources(table[rows], first_row=rows.start) for rows in chunks)

    def _listed_columns(self, names: list[str], count: int) -> set[int]:
        places: dict[str | int, int] = {at: at for at in range(count)}
        places |= {name: at for at, name in enumerate(names)}
        listed = [] if self.categorical is None else list(self.categorical)
        if unknown := [column for column in listed if column not in places]:
            raise SettingError(f"categorical lists {unknown[0]!r}, which is not a column.")
        return {places[column] for column in listed}


def _category_columns(X: Any) -> set[int]:
    """The columns that a data frame declares to be categories."""
    dtypes = _schema(X).values()
    return {at for at, dtype in enumerate(dtypes) if isinstance(dtype, nw.Categorical | nw.Enum)}


def _refuse_dates(X: Any, categorical: Collection[int]) -> None:
    """Go by the declared types, since polars hands dates over as plain numbers."""
    for at, (name, dtype) in enumerate(_schema(X).items()):
        if dtype.is_temporal() and at not in categorical:
            raise dates_refused(name)


def _schema(X: Any) -> Mapping[str, nw.dtypes.DType]:
    is_frame = nw.dependencies.is_into_dataframe(X)
    return nw.from_native(X, eager_only=True).schema if is_frame else {}
