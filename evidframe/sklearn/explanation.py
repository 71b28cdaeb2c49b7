"""Why a classifier decided as it did on one row."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from evidframe.arrays import FloatArray
from evidframe.lazy import lazy
from evidframe.pipeline import FusionResult
from evidframe.text_table import TextTable
from evidframe.values.decision import Decision
from evidframe.values.display import format_number
from evidframe.values.frames import Frame, Label
from evidframe.values.mass_function import MassFunction

_SETS_SHOWN = 3


@attrs.frozen(eq=False, repr=False, slots=False)
class Explanation:
    """What each source said about one row, and what that did to the decision.

    Attributes:
        names: The name of each source.
        result: The fusion of the row, with the masses in `sources` and every intermediate.
        probabilities: The probability of each class.
        without: The probabilities without each source in turn, with shape `(sources, classes)`.
        decisions_without: The decision without each source in turn.
    """

    names: Sequence[str]
    result: FusionResult[Any, Any]  # Any: the kinds follow from names given at run time
    probabilities: FloatArray
    without: FloatArray
    decisions_without: Decision

    @property
    def label(self) -> Label:
        """The most probable class, which the effects are about."""
        frame: Frame = self.result.sources[0].frame
        return frame.labels[int(self.probabilities.argmax())]

    @lazy
    def effects(self) -> FloatArray:
        """How much each source raised the probability of `label`. It is negative against it."""
        changes = self.probabilities - self.without
        return np.where(self.result.present, changes[:, int(self.probabilities.argmax())], 0)

    def table(self) -> TextTable:
        """A line for each source, the largest effect first."""
        rows = [
            [
                self.names[at],
                _largest_masses(self.result.sources[at]) if self.result.present[at] else "absent",
                f"{self.effects[at] + 0:+.3g}",
                str(self.decisions_without[at]),
            ]
            for at in np.lexsort([~self.result.present, -np.abs(self.effects)]).tolist()
        ]
        return TextTable(["source", "masses", f"effect on {self.label}", "without it"], rows)

    def __repr__(self) -> str:
        chance = f"P({self.label}) = {self.probabilities.max():.4g}"
        return f"Decision: {self.result.decision}, with {chance}\n{self.table().to_text()}"

    def _repr_html_(self) -> str:
        return self.table().to_html()


def _largest_masses(mass: MassFunction) -> str:
    entries = sorted(mass.assignment.entries().items(), key=lambda entry: -abs(entry[1]))
    shown = [f"{mass.frame.describe(s)} {format_number(v, 2)}" for s, v in entries[:_SETS_SHOWN]]
    return ", ".join(shown + ["…"] * (len(entries) > _SETS_SHOWN))
