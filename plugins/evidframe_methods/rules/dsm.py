"""The rules of Dezert-Smarandache theory, for hypotheses that may overlap."""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import attrs
import numpy as np

from evidframe import CombinationRule, DSmFrame, Frame, Label, Property, RealMass
from evidframe.errors import FrameError, SettingError, UndefinedError, in_rows
from evidframe.primitives import Assignment, Sets, as_sets, conjunction, disjunction
from evidframe_methods.citations import DSMT
from evidframe_methods.rules.dubois_prade import intersection_else_union

_Groups: TypeAlias = tuple[tuple[Label, ...], ...]


@functools.lru_cache(maxsize=16)
def _model(labels: tuple[Label, ...], empty: _Groups = ()) -> DSmFrame:
    """The model in which the labels of each group have nothing in common."""
    free = DSmFrame(labels)
    meets = [functools.reduce(operator.and_, map(free.proposition, group)) for group in empty]
    return free.with_empty(*meets) if meets else free


def _on_free(source: RealMass, free: DSmFrame) -> Assignment:
    """The masses on the free model. A set of plain labels means their union."""
    frame = source.frame
    if isinstance(frame, DSmFrame):
        if frame.constraints:
            raise FrameError(
                f"The sources are on {frame}, but this rule takes them on the free model. To fuse "
                "within their own model, use DSmHybrid() or PCR6()."
            )
        return source.reordered(free).assignment
    if set(frame) != set(free):
        raise FrameError(f"The sources are on {frame}, but the model is {free}.")
    labels = [(frame.encode(label), as_sets(free.encode(label), free.width)) for label in frame]

    def union(sets: Sets) -> Sets:
        return functools.reduce(operator.or_, (np.where(sets & x, y, 0) for x, y in labels))

    return source.assignment.map_sets(union, width=free.width)


@attrs.frozen
class DSmClassic(CombinationRule[RealMass, RealMass]):
    r"""The classic DSm rule: intersect the sets in the free model, where any labels may overlap.

    $$m(C) = \sum_{A_1 \cap \dots \cap A_t = C} m_1(A_1) \cdots m_t(A_t)$$

    Choose it for vague hypotheses, such as "small" and "medium", that can hold together. What
    would be conflict stays on their intersection. The sources are on a free `DSmFrame`, or on
    plain labels, and then the result is on the free model of those labels.

    Examples:
        >>> frame = DSmFrame(["A", "B"])
        >>> m1, m2 = RealMass(frame, {"A": 1}), RealMass(frame, {"A": 0.6, "B": 0.4})
        >>> DSmClassic().combine([m1, m2])
        RealMass on {A, B} with any overlap
          A∩B  0.4
          A    0.6
    """

    name = "dsm_classic"
    citation = DSMT
    properties = Property.COMMUTATIVE | Property.ASSOCIATIVE | Property.VACUOUS_NEUTRAL

    def output_frame(self, frame: Frame) -> DSmFrame:
        return frame.free if isinstance(frame, DSmFrame) else _model(frame.labels)

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        free = self.output_frame(sources[0].frame)
        joint = conjunction([_on_free(source, free) for source in sources])
        if (conflicted := joint.amount_on(0).nonzero).any():
            raise UndefinedError(
                f"Propositions with complements contradict each other{in_rows(conflicted)}, and "
                "the classic DSm rule has no place for that mass. Use DSmHybrid() or PCR6()."
            )
        return joint


def _frozen(model: DSmFrame | Iterable[Iterable[Label]] | None) -> DSmFrame | _Groups | None:
    if model is None or isinstance(model, DSmFrame):
        return model
    if isinstance(model, list | tuple) and all(isinstance(g, list | tuple) and g for g in model):
        return tuple(map(tuple, model))
    raise SettingError(
        "The model of DSmHybrid is a DSmFrame, or lists of labels that have nothing in common, as "
        f"in [['A', 'B'], ['C']]; not {model!r:.60}."
    )


@attrs.frozen
class DSmHybrid(CombinationRule[RealMass, RealMass]):
    r"""The hybrid DSm rule: fuse under constraints on which labels may overlap.

    Each product $m_1(A_1) \cdots m_t(A_t)$ goes to the first of these that is not empty in the
    model: $A_1 \cap \dots \cap A_t$; $A_1 \cup \dots \cup A_t$; the union of all the labels that
    the $A_j$ name; $\Theta$.

    Choose it when some overlaps, or some labels, turn out to be impossible after the sources have
    spoken. The sources are on the free model or on plain labels, and the result is on the model.

    Attributes:
        model: A `DSmFrame`, or lists of labels that have nothing in common; a list of one rules
            that label out. Without it the sources keep their own model, and the rule is Dubois
            and Prade's.

    Examples:
        >>> free = DSmFrame(["A", "B", "C"])
        >>> a, b, c = free.propositions
        >>> m1, m2 = RealMass(free, {a: 0.6, c: 0.4}), RealMass(free, {b: 0.5, c: 0.5})
        >>> fused = DSmHybrid(free.with_empty(a & b, c)).combine([m1, m2])
        >>> fused.mass(a), fused.mass(b), fused.mass(a | b)
        (0.3, 0.2, 0.5)
    """

    name = "dsm_hybrid"
    citation = DSMT
    properties = Property.COMMUTATIVE
    per_source = ()

    model: DSmFrame | _Groups | None = attrs.field(default=None, converter=_frozen)

    def output_frame(self, frame: Frame) -> Frame:
        return self._model_for(frame) or frame

    def _model_for(self, frame: Frame) -> DSmFrame | None:
        return _model(frame.labels, self.model) if isinstance(self.model, tuple) else self.model

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        if (model := self._model_for(sources[0].frame)) is None:
            return intersection_else_union([source.assignment for source in sources])
        free, width = [_on_free(source, model.free) for source in sources], model.width
        fused = intersection_else_union([m.map_sets(model.from_free, width=width) for m in free])
        if not fused.amount_on(0).nonzero.any():
            return fused

        def or_theta(named: Sets) -> Sets:
            sets = model.from_free(named)
            return np.where(sets != 0, sets, as_sets(model.full, width))

        ruled_out = [m.keep(model.from_free(m.sets) == 0).map_sets(model.named_in) for m in free]
        return fused.without_empty() + disjunction(ruled_out).map_sets(or_theta, width=width)
