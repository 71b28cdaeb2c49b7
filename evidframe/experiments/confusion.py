"""The confusion matrix of a cross-validated classifier."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import attrs
import numpy as np

from evidframe.arrays import IntArray
from evidframe.plotting.figures import new_figure, plain
from evidframe.text_table import TextTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_ANNOTATED, _MAX_NAMED = 15, 50


@attrs.frozen(eq=False, repr=False)
class Confusion:
    """How often each class was taken for each, summed over all folds and repeats.

    Attributes:
        classes: The true classes, sorted. They name the rows.
        answers: The names of the columns: the classes, and "other" if any answer was no class.
        counts: The number of test rows, with shape (classes, answers).
    """

    classes: tuple[str, ...]
    answers: tuple[str, ...]
    counts: IntArray

    @classmethod
    def of(cls, classes: Sequence[str], tallies: IntArray) -> Self:
        """Add up rows that each hold the place of a class, the place of an answer, and a count."""
        true, answer, count = tallies.T
        answers = (*classes, "other")[: max(len(classes), answer.max() + 1)]
        counts = np.zeros((len(classes), len(answers)), dtype=np.int64)
        np.add.at(counts, (true, answer), count)
        return cls(tuple(classes), answers, counts)

    def table(self) -> TextTable:
        """A row for each true class and a column for each answer, with the right ones in bold."""
        rows = ([name, *row] for name, row in zip(self.classes, self.counts.tolist(), strict=True))
        right = frozenset((at, at + 1) for at in range(len(self.classes)))
        return TextTable(["true class", *self.answers], rows, right)

    def plot(self) -> "Figure":
        """The matrix, shaded by the share of each true class. It needs the extra `plot`."""
        size = len(self.classes)
        side = 3 + min(0.4 * size, 7)
        figure = new_figure(side + 1, side)
        axes = figure.subplots()
        shares = self.counts / self.counts.sum(axis=1, keepdims=True)
        image = axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
        figure.colorbar(image, label="share of the true class")
        axes.set(xlabel="predicted class", ylabel="true class")
        if size <= _MAX_NAMED:
            names = list(map(plain, self.answers))
            axes.set_yticks(range(size), names[:size])
            axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
        for (row, column), count in np.ndenumerate(self.counts) if size <= _MAX_ANNOTATED else ():
            ink = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=ink)
        return figure

    def __repr__(self) -> str:
        return self.table().to_text().rstrip()
