"""The roles that act on the sources before they are fused: weightings and steps."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Generic, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import Assignment
from evidframe.arrays import BoolArray, FloatArray
from evidframe.roles.kinds import In_contra, Mass
from evidframe.roles.method import Method
from evidframe.roles.presence import by_count, with_presence


@attrs.frozen
class Weighting(Method, Generic[In_contra]):
    """Says how much each source counts. A pipeline averages or discounts by the weights.

    Override `formula` to work on whole batches, or subclass `SimpleWeighting` to write one case.
    """

    role = "weighting"
    _takes = In_contra  # type: ignore[misc]  # see `Method._takes`

    @abstractmethod
    def formula(self, sources: Sequence[In_contra]) -> ArrayLike:
        """Scores of shape `(sources, *batch)`, finite and not negative, on any scale.

        The sources, two or more, have one kind, one frame and one shape. A row whose scores are
        all zero gets equal weights.
        """

    def formula_where_present(self, sources: Sequence[In_contra], present: BoolArray) -> ArrayLike:
        """Score sources of which some are absent from some rows.

        This gives `formula` the present ones only. Override it if the weighting has a setting
        for each source, and so must know which they are.
        """
        scores = np.ones((len(sources), present[0].size))
        for rows, which, group in by_count(sources, present):
            if len(group) > 1:
                scores[which, rows] = self._numbers(self.formula(group), which.shape)
        return scores.reshape(present.shape)

    def weights(
        self, sources: Sequence[In_contra], *, present: ArrayLike | None = None
    ) -> FloatArray:
        """Weights of shape `(sources, *batch)` that sum to 1. An absent source has weight 0."""
        sources, flags = with_presence(self._sources(sources), present)
        if len(sources) == 1:
            return flags.astype(float)
        raw = self.formula(sources) if flags.all() else self.formula_where_present(sources, flags)
        scores = self._numbers(raw, flags.shape) * flags
        if scores.min(initial=0) < 0:
            raise self._fault(f"the negative weight {scores.min():g}")
        top = scores.max(axis=0)  # scores near the largest double would overflow their sum
        scores = np.divide(scores, top, out=flags.astype(float), where=top > 0)
        weights: FloatArray = scores / np.maximum(scores.sum(axis=0), 1)
        return weights


@attrs.frozen
class Step(Method, Generic[In_contra]):
    """Changes the sources before fusion, keeping their number, kind and frame.

    Override `formula` to work on whole batches, or subclass `SimpleStep` to write one case.
    """

    role = "step"
    _takes = In_contra  # type: ignore[misc]  # see `Method._takes`

    @abstractmethod
    def formula(self, sources: Sequence[In_contra], present: BoolArray) -> Sequence[Assignment]:
        """The new masses of each source. `present` has shape `(sources, *batch)`."""

    def apply(self, sources: Sequence[Mass], *, present: ArrayLike | None = None) -> list[Mass]:
        """The sources after this step."""
        sources, flags = with_presence(self._sources(sources), present)
        # `_sources` has checked the kind; no annotation can tie it to the result as well.
        results = self.formula(cast("Sequence[In_contra]", sources), flags)
        if len(results) != len(sources):
            raise self._fault(f"{len(results)} sources in place of {len(sources)}")
        first = sources[0]
        return [self._mass(type(first), first.frame, result, first.shape) for result in results]
