"""One score for each data set and method: what the statistics work on."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from evidframe.arrays import FloatArray, read_only
from evidframe.errors import DataError, SettingError

# Means of the same folds differ in their last bits when summed in another order, yet are ties.
TIE_DECIMALS = 12


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(names)


def _frozen(values: ArrayLike) -> FloatArray:
    return read_only(np.array(values, dtype=np.float64))


@attrs.frozen(eq=False)
class Scores:
    """A complete table of scores, in which higher is better.

    Attributes:
        datasets: The names of the rows.
        methods: The names of the columns.
        values: The scores, of shape (data sets, methods).

    Examples:
        >>> scores = Scores.of({"iris": {"a": 0.9, "b": 0.8}, "wine": {"a": 0.7, "b": 0.7}})
        >>> scores.average_ranks()
        {'a': 1.25, 'b': 1.75}
    """

    datasets: tuple[str, ...] = attrs.field(converter=_names)
    methods: tuple[str, ...] = attrs.field(converter=_names)
    values: FloatArray = attrs.field(converter=_frozen)

    def __attrs_post_init__(self) -> None:
        shape = len(self.datasets), len(self.methods)
        if 0 in shape:
            raise DataError("There are no scores: no method has a result on every data set.")
        if self.values.shape != shape:
            raise DataError(
                f"The scores have shape {self.values.shape}, but {shape[0]} data sets and "
                f"{shape[1]} methods are named. Give a row for each data set."
            )
        if len(set(self.methods)) < shape[1]:
            raise DataError(f"Two methods share a name in {self.methods}. Rename one.")
        if not np.isfinite(self.values).all():
            row, column = np.argwhere(~np.isfinite(self.values))[0]
            raise DataError(
                f"{self.methods[column]!r} has no finite score on {self.datasets[row]!r}. "
                "Leave out that method or that data set."
            )

    @classmethod
    def of(cls, scores: Mapping[str, Mapping[str, float]]) -> Self:
        """Build the table from `{data set: {method: score}}`."""
        methods = list(dict.fromkeys(method for row in scores.values() for method in row))
        values = [[row.get(method, np.nan) for method in methods] for row in scores.values()]
        return cls(scores, methods, values)

    def column(self, method: str) -> FloatArray:
        """One method's score on each data set."""
        if method not in self.methods:
            raise SettingError(
                f"There are no scores for {method!r}. Choose one of: {', '.join(self.methods)}."
            )
        return self.values[:, self.methods.index(method)]

    def select(self, methods: Sequence[str]) -> Self:
        """The table of these methods alone."""
        return type(self)(self.datasets, methods, np.transpose([self.column(m) for m in methods]))

    def ranks(self) -> FloatArray:
        """Each method's rank on each data set: 1 is best, and ties share their mean rank."""
        return np.asarray(rankdata(-self.values.round(TIE_DECIMALS), axis=1), dtype=np.float64)

    def means(self) -> dict[str, float]:
        """Each method's mean score over the data sets."""
        return dict(zip(self.methods, self.values.mean(axis=0).tolist(), strict=True))

    def average_ranks(self) -> dict[str, float]:
        """Each method's mean rank over the data sets."""
        return dict(zip(self.methods, self.ranks().mean(axis=0).tolist(), strict=True))

    def wins(self) -> dict[str, int]:
        """On how many data sets each method is best, alone or tied."""
        ranks = self.ranks()
        counts = (ranks == ranks.min(axis=1, keepdims=True)).sum(axis=0)
        return dict(zip(self.methods, counts.tolist(), strict=True))
