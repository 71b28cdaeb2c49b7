"""Bringing sources on different frames to one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np

from evidframe import (
    Frame,
    Hypothesis,
    Label,
    MassFunction,
    PerSource,
    Refinement,
    Step,
    per_source,
)
from evidframe.errors import FrameError, SettingError, nearest
from evidframe.primitives import Assignment, BoolArray, Sets, as_sets
from evidframe_methods.citations import SHAFER

_Meanings: TypeAlias = tuple[tuple[Label, tuple[Label, ...]], ...]
# Any, because the keys of a Mapping are invariant.
_Given: TypeAlias = Refinement | Mapping[Any, Hypothesis] | _Meanings | None


def _frame(given: Frame | Iterable[Label]) -> Frame:
    return given if isinstance(given, Frame) else Frame.of(given)


def _meanings(given: _Given) -> _Meanings:
    if isinstance(given, Refinement):
        pairs = list(zip(given.fine, given.parents, strict=True))
        given = {x: [y for y, up in pairs if up == at] for at, x in enumerate(given.coarse)}
    try:
        return tuple(
            (label, (meant,) if isinstance(meant, str | int) else tuple(meant))
            for label, meant in dict(given or {}).items()
        )
    except (TypeError, ValueError):
        raise SettingError(
            "What a source's labels mean is a Refinement, or a dictionary such as "
            f"{{'pet': ['cat', 'dog']}}, not {given!r:.60}."
        ) from None


def _each(given: Iterable[_Given] | Mapping[str, _Given] | None) -> PerSource[_Meanings] | None:
    return None if given is None else per_source(given, _meanings)


@attrs.frozen
class Reframe(Step[MassFunction]):
    r"""Bring sources that use different labels to one frame.

    With $\rho(x)$ the labels of the frame that a source's label $x$ stands for, and $U$ those for
    which the source has no word, each mass moves from $A$ to

    $$U \cup \bigcup_{x \in A} \rho(x)$$

    A source thus says nothing against a label that it does not know. Choose it as the first step
    for sensors or classifiers that know different classes, or know them in more or less detail.

    Attributes:
        frame: The frame of the fusion, or its labels.
        meanings: For each source, what its labels stand for: a dictionary from its labels to a
            label or labels of the frame, a `Refinement` of its frame, or None. A label that is not
            listed stands for itself.

    Examples:
        >>> from evidframe import RealMass
        >>> rough = RealMass(Frame.of(["pet", "fox"]), {"pet": 0.8, "fox": 0.2})
        >>> partial = RealMass(Frame.of(["cat", "dog"]), {"cat": 1})
        >>> step = Reframe(["cat", "dog", "fox"], [{"pet": ["cat", "dog"]}, None])
        >>> print(*step.apply([rough, partial]), sep="\n")
        RealMass on {cat, dog, fox}
          {fox}       0.2
          {cat, dog}  0.8
        RealMass on {cat, dog, fox}
          {cat, fox}  1
    """

    name = "reframe"
    citation = f"{SHAFER}, chapter 6; after Smets (1993) for the labels that a source lacks"
    per_source = ("meanings",)

    frame: Frame = attrs.field(converter=_frame)
    meanings: PerSource[_Meanings] | None = attrs.field(default=None, converter=_each)

    @property
    def takes_any_frames(self) -> bool:
        return True

    def output_frame(self, frame: Frame) -> Frame:
        return self.frame

    def formula(self, sources: Sequence[MassFunction], present: BoolArray) -> list[Assignment]:
        meanings = self.meanings if isinstance(self.meanings, tuple) else [()] * len(sources)
        pairs = enumerate(zip(sources, meanings, strict=True))
        return [self._moved(source, dict(meant), at) for at, (source, meant) in pairs]

    def _moved(
        self, source: MassFunction, meant: Mapping[Label, Hypothesis], at: int
    ) -> Assignment:
        own, width = source.frame, self.frame.width
        if not meant and own.theta == self.frame.theta:
            return source.reordered(self.frame).assignment
        if stray := [label for label in meant if label not in own]:
            hint = nearest(str(stray[0]), map(str, own))
            raise FrameError(f"Reframe explains {stray[0]!r}, but source {at} is on {own}.{hint}")
        try:
            images = [self.frame.encode(meant.get(atom, [atom])) for atom in own.atoms]
        except FrameError as error:
            raise FrameError(
                f"Source {at} cannot be brought to the frame. {error} Say what its labels stand "
                "for in the setting meanings of Reframe."
            ) from None
        unknown = self.frame.full
        for image in images:
            unknown &= ~image

        def move(sets: Sets) -> Sets:
            moved = np.full_like(sets, unknown)
            for bit, image in enumerate(images):
                moved |= (sets >> bit & 1) * as_sets(image, max(width, own.width))
            return moved

        return source.assignment.map_sets(move, width=width)
