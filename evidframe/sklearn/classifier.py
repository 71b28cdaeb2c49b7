"""A classifier from a generator of masses and a pipeline."""

# Any stands for what scikit-learn leaves untyped: tables of any library, labels and tags.

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from evidframe._storage import blocks
from evidframe.errors import SettingError
from evidframe.lookup.registry import default_rule, registry
from evidframe.pipeline import FusionPipeline, UseWeights
from evidframe.roles.decision import DecisionRule
from evidframe.roles.features import dates_refused
from evidframe.roles.generator import BPAGenerator, FittedGenerator, Sources
from evidframe.roles.rule import CombinationRule
from evidframe.roles.weighting import Step, Weighting
from evidframe.sklearn.base import FusingClassifier
from evidframe.values.mass_function import MassFunction

_CHUNK_CELLS = 160_000  # what stays in the processor's cache
_MIN_CHUNK_ROWS, _MAX_CHUNK_CELLS = 256, 2**22


class EvidentialClassifier(FusingClassifier):
    """Generates masses from the features, fuses them and decides.

    It takes arrays and data frames, with text columns and missing values. Each method is a
    registry name, with or without settings, or an object.

    Args:
        generator: Turns a row into sources. `"ode"` is the method of the ODE-BPA paper.
        rule: Fuses them. The default is Dempster's rule in its form for the generator's kind of
            mass: `dempster`, `gcr`, `cecr` or `gcecr`.
        weighting: Weights them first.
        decision: Decides on the fused mass.
        categorical: Names or positions of columns whose numbers are categories.
        steps: Change the sources before the weighting, in this order.
        use_weights: Whether the weights `"average"` the sources or `"discount"` them.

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

    def __init__(
        self,
        generator: str | BPAGenerator[MassFunction] = "learned",
        rule: str | CombinationRule[Any, Any] | None = None,
        weighting: str | Weighting[Any] | None = None,
        decision: str | DecisionRule[Any] = "pignistic",
        categorical: Sequence[str | int] | None = None,
        *,
        steps: Sequence[str | Step[Any]] = (),
        use_weights: UseWeights = "average",
    ) -> None:
        self.generator = generator
        self.rule = rule
        self.weighting = weighting
        self.decision = decision
        self.categorical = categorical
        self.steps = steps
        self.use_weights = use_weights

    def build_pipeline(self) -> FusionPipeline[Any, Any]:
        """The pipeline that `fit` will use. Parts that do not fit together are refused."""
        kind = registry.create("generator", self.generator).gives
        parts = self.rule or default_rule(kind), self.weighting, self.decision
        pipeline = registry.pipeline(
            *parts, steps=self.steps, use_weights=self.use_weights, on_total_conflict="vacuous"
        )
        pipeline.narrowest([kind])
        return pipeline

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, feature_names: Sequence[str] = ()
    ) -> Self:
        """Learn from a row of features and a class for each example.

        Args:
            X: The rows.
            y: Their classes.
            sample_weight: How many rows each row counts for. A generator that does not use weights
                repeats the rows, and so takes whole numbers only.
            feature_names: What sources and errors call the columns of a plain array.
        """
        generator = registry.create("generator", self.generator)
        self.pipeline_ = self.build_pipeline()
        table, labels = self._training_data(X, y)
        names = list(getattr(self, "feature_names_in_", feature_names))
        if names and len(names) != table.shape[1]:
            raise SettingError(f"There are {table.shape[1]} features but {len(names)} names.")
        categorical = _category_columns(X) | self._listed_columns(names, table.shape[1])
        _refuse_dates(X, categorical)
        self.generator_ = generator.fit(
            table, labels, names=names, categorical=categorical, sample_weight=sample_weight
        )
        if len(self.generator_.frame) < len(self.classes_):  # a class has no weight
            self.classes_ = np.unique(labels[np.asarray(sample_weight) > 0])
        return self

    def sources(self, X: Any) -> Iterator[Sources[MassFunction]]:
        table = self._new_rows(X)
        features, sets = table.shape[1], self.generator_.generator.focal_sets(len(self.classes_))
        cells = features * max(sets, features if self.pipeline_.weighting else 0)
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
