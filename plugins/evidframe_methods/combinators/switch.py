"""Choosing between two rules by how much the sources conflict."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from evidframe import CombinationRule, Frame, LabelledSources, MassFunction, Shared, conflict
from evidframe.errors import FrameError, KindError
from evidframe.primitives import KINDS, Assignment, BoolArray, In, Kinds, Out_co, between
from evidframe_methods.combinators.parts import Out, changed, require_rule

_USUAL_THRESHOLD = 0.8
_ROUND_OFF = 1e-12  # so that a conflict at the threshold goes one way, whatever the sources' order


@attrs.frozen(init=False)
class Switch(CombinationRule[In, Out_co]):
    r"""Fuse each row by one rule if its sources agree, and by another if they conflict.

    $$m = m_{\text{low}} \text{ if } |K| \le \tau, \qquad m = m_{\text{high}} \text{ otherwise}$$

    Here $K$ is the conflict between the sources that the row has. Choose it to keep Dempster's
    rule for the usual case, and to fall back on a more careful one where a source may have failed.
    Neither rule sees the other's rows, so a total conflict does not stop the batch.

    Attributes:
        low: The rule or pipeline for the rows whose conflict is at most the threshold.
        high: The rule or pipeline for the other rows.
        threshold: $\tau$, the largest conflict that counts as low.

    Examples:
        >>> from evidframe import RealMass
        >>> from evidframe.methods import Dempster, Mean
        >>> frame = Frame.of(["a", "b"])
        >>> a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 1})
        >>> Switch(low=Dempster(), high=Mean(), threshold=0.8).combine([a, b])
        RealMass on {a, b}
          {a}  0.5
          {b}  0.5
    """

    name = "switch"
    citation = "After Liu (2006), Analyzing the degree of conflict among belief functions"

    low: CombinationRule[In, Out_co]
    high: CombinationRule[In, Out_co]
    threshold: float = attrs.field(default=_USUAL_THRESHOLD, validator=between(0, 1))

    def __init__(
        self: "Switch[Shared, Out]",
        low: CombinationRule[Shared, Out],
        high: CombinationRule[Shared, Out],
        threshold: float = _USUAL_THRESHOLD,
    ) -> None:
        require_rule(low, "The setting low of Switch")
        require_rule(high, "The setting high of Switch")
        self.__attrs_init__(low, high, threshold)
        if not self.accepts:
            both = f"{type(low).__name__} and {type(high).__name__}"
            raise KindError(f"Switch needs a kind of mass that both {both} take.")

    @property
    def accepts(self) -> Kinds:
        return tuple(kind for kind in self.low.accepts if kind in self.high.accepts)

    def output_kind(self, kind: type[MassFunction]) -> type[MassFunction]:
        low, high = self.low.output_kind(kind), self.high.output_kind(kind)
        wanted = low.is_open or high.is_open, low.is_complex or high.is_complex
        return next(k for k in KINDS if (k.is_open, k.is_complex) == wanted)

    def output_frame(self, frame: Frame) -> Frame:
        if (low := self.low.output_frame(frame)) != (high := self.high.output_frame(frame)):
            raise FrameError(f"The two rules of Switch give masses on {low} and on {high}.")
        return low

    def formula(self, sources: Sequence[In]) -> Assignment:
        return self._fuse(sources, None)

    def formula_where_present(self, sources: Sequence[In], present: BoolArray) -> Assignment:
        return self._fuse(sources, present)

    def _fuse(self, sources: Sequence[In], present: BoolArray | None) -> Assignment:
        amount = abs(conflict(sources, present=present))
        is_high = np.asarray(amount > self.threshold * (1 + _ROUND_OFF))
        if (count := np.count_nonzero(is_high)) in (0, is_high.size):
            return (self.high if count else self.low).combine(sources, present=present).assignment
        if present is None:
            present = np.ones((len(sources), *is_high.shape), dtype=bool)
        low = self.low.combine(sources, present=present & ~is_high)
        high = self.high.combine(sources, present=present & is_high)
        return high.assignment.where(is_high, low.assignment)

    @property
    def learns(self) -> bool:
        return self.low.learns or self.high.learns

    def learn(self, data: LabelledSources[In]) -> Self:
        return changed(self, low=self.low.learn(data), high=self.high.learn(data))
