"""The role of weightings, which say how much each source counts."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Generic

import attrs
import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import filled
from evidframe.arrays import BoolArray, FloatArray
from evidframe.roles.kinds import In_contra
from evidframe.roles.learning import LabelledSources
from evidframe.roles.part import FusionPart
from evidframe.roles.presence import Presence
from evidframe.roles.uniform import Given


@attrs.frozen
class Weighting(FusionPart, Generic[In_contra]):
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

        By default `formula` gets the present sources only, with their values of the settings in
        `per_source`. Override this where one pass over all rows is faster.
        """
        scores = np.ones((len(sources), present[0].size))
        for weighting, rows, which, group in self._without_absences(sources, present):
            if len(group) > 1:
                found = self._numbers(weighting.formula(group), which.shape)
                scores = filled(scores, (which, rows), found)
        return scores.reshape(present.shape)

    def learn(self, data: LabelledSources[In_contra]) -> Weighting[In_contra]:
        """The weighting to use after learning from labelled sources. Most have nothing to learn."""
        return self

    def weights(self, sources: Given[In_contra], *, present: Presence | None = None) -> FloatArray:
        """Weights of shape `(sources, *batch)` that sum to 1. An absent source has weight 0."""
        weighting, masses, flags = self._prepared_for(sources, present)
        shape = (len(masses), *masses[0].shape)
        if len(masses) == 1:
            return np.ones(shape) if flags is None else flags.astype(float)
        if flags is not None:
            scores = self._numbers(weighting.formula_where_present(masses, flags), shape) * flags
            return self._summing_to_one(scores, flags)
        scores = self._numbers(weighting.formula(masses), shape)
        if len(shape) == 1:  # Python's numbers are quicker for a few, and overflow silently
            listed = scores.tolist()
            if min(listed) >= 0 and 1e-300 < (total := sum(listed)) < 1e300:
                return scores / total
        return self._summing_to_one(scores, np.ones(shape, dtype=bool))

    def _summing_to_one(self, scores: FloatArray, present: BoolArray) -> FloatArray:
        if scores.min(initial=0) < 0:
            raise self._fault(f"the negative weight {scores.min():g}")
        top = scores.max(axis=0)  # scores near the largest double would overflow their sum
        scores = np.divide(scores, top, out=present.astype(float), where=top > 0)
        weights: FloatArray = scores / np.maximum(scores.sum(axis=0), 1)
        return weights
