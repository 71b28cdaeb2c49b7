"""The result of a study of rules, as numbers, a table and a plot."""

import itertools
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import attrs
import numpy as np

from evidframe.arrays import Numbers
from evidframe.errors import SettingError, nearest, require_choice
from evidframe.experiments.statistics import mean_and_deviation
from evidframe.experiments.studies.plot import draw
from evidframe.report import Report, Section
from evidframe.text_table import Number, TextTable, csv_lines, in_one_format

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Best: TypeAlias = Literal["highest", "lowest"]
_TIE = 1e-9  # rules that agree in theory differ by round-off, and share the bold type


@attrs.frozen(eq=False, repr=False)
class Study:
    """What each rule gave for each quantity, at each point of an axis.

    Attributes:
        axis: What the points are, such as `"sources"` or the name of a setting.
        points: The numbers of sources, or the values of a sweep.
        rules: The names of the rules.
        quantities: The names of what was read from each fusion, such as `"m({a})"`.
        values: Shape (rules, quantities, points, trials). A value that is undefined is NaN.
        of_truth: The quantities that measure support for the right answer.
        notes: A sentence on each cause of undefined values.
    """

    axis: str
    points: tuple[object, ...]
    rules: tuple[str, ...]
    quantities: tuple[str, ...]
    values: Numbers
    of_truth: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()

    def mean(self, rule: str, quantity: str) -> Numbers:
        """The value at each point, as a mean over the trials in which it is defined."""
        means, _ = mean_and_deviation(self.values)
        row: Numbers = means[_place(rule, self.rules), _place(quantity, self.quantities)]
        return row

    def select(self, *quantities: str) -> "Study":
        """The same study with only these quantities."""
        places = [_place(quantity, self.quantities) for quantity in quantities]
        if not places:
            raise SettingError(f"Name at least one quantity: {', '.join(self.quantities)}.")
        names = tuple(self.quantities[at] for at in places)
        return attrs.evolve(self, quantities=names, values=self.values[:, places])

    def table(self, digits: int = 4, *, best: Best | None = None) -> TextTable:
        """The figures, as mean ± standard deviation if there are several trials.

        One quantity at several points gives a column for each rule. Otherwise there is a column
        for each quantity; see `select`.

        Args:
            digits: The number of decimals.
            best: Whether to set the rule with the `"highest"` or `"lowest"` value in bold, for
                every quantity. By default only the highest support for the truth is bold.
        """
        if best is not None:
            require_choice("best", best, get_args(Best))
        texts, bold, points = self._texts(digits), self._bold(best), _written(self.points)
        rules, quantities = range(len(self.rules)), range(len(self.quantities))
        if len(quantities) == 1 < len(points):
            header = [self.axis, *self.rules]
            lines = [([point], [(r, 0, p) for r in rules]) for p, point in enumerate(points)]
        else:
            shown = slice(len(points) == 1, None)  # a single point needs no column
            header = [self.axis, "rule", *self.quantities][shown]
            lines = [
                ([point, self.rules[r]][shown], [(r, q, p) for q in quantities])
                for (p, point), r in itertools.product(enumerate(points), rules)
            ]
        rows = [[*labels, *(texts[cell] for cell in cells)] for labels, cells in lines]
        marked = (
            (row, len(labels) + at)
            for row, (labels, cells) in enumerate(lines)
            for at, cell in enumerate(cells)
            if bold[cell]
        )
        return TextTable(header, rows, frozenset(marked))

    def plot(self) -> "Figure":
        """A panel for each quantity, with a line for each rule. It needs the extra `plot`.

        Over several trials, a band shows two standard errors on either side of the mean. A study
        of a single point gives box plots. Complex values are drawn by their modulus.
        """
        return draw(self.axis, self.points, self.rules, self.quantities, self.values)

    def report(self) -> Report:
        """The table under a title, followed by the notes."""
        title = self.quantities[0] if len(self.quantities) == 1 else "Results"
        if len(self.points) == 1:
            title += f" at {self.axis} = {self.points[0]}"
        if (trials := self.values.shape[-1]) > 1:
            title += f": mean ± standard deviation over {trials:,} trials"
        return Report([Section(title, self.table(), self.notes)])

    def rows(self) -> list[dict[str, object]]:
        """A tidy row for each rule, quantity and point. None stands for what is undefined."""
        means, deviations = (
            np.where(np.isnan(x), np.array(None), x) for x in mean_and_deviation(self.values)
        )
        trials = np.count_nonzero(~np.isnan(self.values), axis=-1)
        return [
            {"rule": self.rules[r], "quantity": self.quantities[q], "point": self.points[p]}
            | {"mean": means[r, q, p], "deviation": deviations[r, q, p], "trials": int(count)}
            for (r, q, p), count in np.ndenumerate(trials)
        ]

    def to_csv(self) -> str:
        """The tidy rows as CSV, with every digit."""
        rows = self.rows()
        return csv_lines([rows[0], *(row.values() for row in rows)])

    def to_latex(self, caption: str | None = None, label: str | None = None) -> str:
        """The table as LaTeX. See `table` for other digits and bold type."""
        return self.table().to_latex(caption, label)

    def __repr__(self) -> str:
        return str(self.report())

    def _repr_html_(self) -> str:
        return self.report().to_html()

    def _texts(self, digits: int) -> dict[tuple[int, int, int], str]:
        """The text of each cell. All the figures of one quantity share a format."""
        texts = dict.fromkeys(np.ndindex(self.values.shape[:3]), "undefined")
        means, deviations = mean_and_deviation(self.values)
        for q in range(len(self.quantities)):
            cells = [(r, q, p) for r, p in np.argwhere(~np.isnan(means[:, q])).tolist()]
            centres = [means[cell] for cell in cells]
            widths = [np.nan_to_num(deviations[cell]) for cell in cells]
            # Each list goes after the other, so that both get the same format.
            middles = in_one_format([*centres, *widths], digits)
            spreads = in_one_format([*widths, *map(abs, centres)], digits)
            for cell, middle, spread in zip(cells, middles, spreads, strict=False):
                is_single = np.isnan(deviations[cell])
                texts[cell] = middle if is_single else Number(f"{middle} ± {spread}")
        return texts

    def _bold(self, best: Best | None) -> Numbers:
        means, _ = mean_and_deviation(self.values)
        sizes = np.abs(means) if np.iscomplexobj(means) else means
        merit = np.nan_to_num(-sizes if best == "lowest" else sizes, nan=-np.inf)
        top = np.isclose(merit, merit.max(axis=0), rtol=_TIE, atol=0) & ~np.isnan(means)
        wanted = np.array([best is not None or name in self.of_truth for name in self.quantities])
        bold: Numbers = top & wanted[:, None] & (len(self.rules) > 1)
        return bold


def _place(name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise SettingError(
            f"The study has no {name!r}.{nearest(name, names)} It has: {', '.join(names)}."
        )
    return names.index(name)


def _written(points: Sequence[object]) -> Sequence[str]:
    """The points in one format, with the fewest decimals that show them all."""
    numbers = [float(p) for p in points if isinstance(p, Real) and not isinstance(p, bool)]
    if len(numbers) < len(points) or not np.isfinite(numbers).all():
        return list(map(str, points))
    for digits in range(5):
        if np.allclose(np.round(numbers, digits), numbers, rtol=1e-9, atol=0):
            return [Number(f"{number:z.{digits}f}") for number in numbers]
    is_tiny = any(0 < abs(number) < 1e-3 for number in numbers)
    return [Number(f"{number:.2e}" if is_tiny else f"{number:.4f}") for number in numbers]
