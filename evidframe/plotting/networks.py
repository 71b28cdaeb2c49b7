"""A picture of a belief network."""

from __future__ import annotations

import itertools
import textwrap
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from evidframe.errors import SettingError, TooLargeError
from evidframe.networks import Network
from evidframe.networks.pieces import Gate, Joint
from evidframe.plotting.figures import new_figure, plain
from evidframe.values.masses import RealMass

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_BOXES = 150
_MAX_LABELS = 4
_CONDITIONAL = "conditional"
_COLUMN, _LINE = 2.0, 0.16  # inches
_WITH_EVIDENCE, _WITHOUT_EVIDENCE, _LINK = "#cfe2f3", "white", "#eeeeee"


class _Link(NamedTuple):
    """What joins some variables. Arrows lead from its `inputs`, if it has any, to its `outputs`."""

    text: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


_Box: TypeAlias = str | _Link


def plot_network(network: Network, marginals: Mapping[str, RealMass] | None = None) -> Figure:
    """The variables as rounded boxes, and the gates, conditionals and relations that link them.

    A variable with evidence of its own is blue. With `marginals`, such as `network.marginals()`,
    each variable shows [Bel, Pl] for its most plausible labels.
    """
    links = [link for link in dict.fromkeys(map(_link, network.pieces)) if link]
    if not network.variables:
        raise SettingError("The network has no variables to draw.")
    if (count := len(network.variables) + len(links)) > MAX_BOXES:
        raise TooLargeError(
            f"The network has {count:,} variables and links, and a picture holds {MAX_BOXES}."
        )
    places = _places(list(network.variables), links)
    observed = {x.variables[0] for x in network.pieces if isinstance(x, Joint) and not _link(x)}
    texts = {box: _text(box, marginals or {}) for box in places}
    columns, rows = np.max(list(places.values()), axis=0) + 1
    lines = max(text.count("\n") for text in texts.values()) + 1
    figure = new_figure(_COLUMN * columns + 0.2, (0.45 + _LINE * lines) * rows)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.55, columns - 0.45), ylim=(rows - 0.5, -0.5))
    axes.set_axis_off()
    figure.set_layout_engine("none")
    outlines = {}
    for box, place in places.items():
        colour = _WITH_EVIDENCE if box in observed else _WITHOUT_EVIDENCE
        shape, colour = ("round,pad=0.5", colour) if isinstance(box, str) else ("square", _LINK)
        style = {"boxstyle": shape, "facecolor": colour, "edgecolor": "#555555"}
        label = axes.text(*place, texts[box], ha="center", va="center", size=9, bbox=style)
        outlines[box] = label.get_bbox_patch()
    for link in links:
        edges: list[tuple[_Box, _Box]] = [(variable, link) for variable in link.inputs]
        edges += [(link, variable) for variable in link.outputs]
        for start, end in edges:
            line = {"arrowstyle": "-|>" if link.inputs else "-", "color": "#555555"}
            ends = {"patchA": outlines[start], "patchB": outlines[end]}
            # Drawn after the boxes, whose outlines are known only then.
            axes.annotate("", places[end], places[start], arrowprops=line | ends, zorder=4)
    return figure


def _link(piece: Joint | Gate) -> _Link | None:
    """The rows of one conditional give equal links. Evidence on one variable gives none."""
    if isinstance(piece, Gate):
        count = len(piece.inputs)
        text = {count: "AND", 1: "OR"}.get(piece.k, f"{piece.k} of {count}")
        return _Link(text, piece.inputs, (piece.output,))
    if piece.given:
        return _Link(_CONDITIONAL, tuple(sorted(dict(piece.given))), piece.variables)
    return _Link(piece.name, (), piece.variables) if piece.variables[1:] else None


def _text(box: _Box, marginals: Mapping[str, RealMass]) -> str:
    if not isinstance(box, str):
        return "\n".join(map(plain, textwrap.wrap(box.text, 20, max_lines=3, placeholder="…")))
    lines = [plain(box, 20)]
    if mass := marginals.get(box):
        for at in sorted(np.argsort(-mass.contour(), kind="stable")[:_MAX_LABELS]):
            label = mass.frame.labels[at]
            lines.append(f"{plain(label, 10)} [{mass.bel(label):.3g}, {mass.pl(label):.3g}]")
        if (others := len(mass.frame) - _MAX_LABELS) > 0:
            lines.append(f"and {others} more")
    return "\n".join(lines)


def _places(variables: list[str], links: list[_Link]) -> dict[_Box, tuple[float, float]]:
    """A column and a row for each box: a tree that grows down, breadth first, from each top.

    The top is the output of a last gate, or else the first variable.
    """
    neighbours: dict[_Box, list[_Box]] = defaultdict(list)
    for link in links:
        for variable in (*link.outputs, *link.inputs):
            neighbours[link].append(variable)
            neighbours[variable].append(link)
    gates = [link for link in links if link.inputs and link.text != _CONDITIONAL]
    tops = [x.outputs[0] for x in gates if not any(x.outputs[0] in y.inputs for y in gates)]
    places: dict[_Box, tuple[float, float]] = {}
    below: dict[_Box, list[_Box]] = {}
    free_columns = itertools.count()

    def place(box: _Box, row: int) -> float:
        columns = [place(child, row + 1) for child in below[box]] or [next(free_columns)]
        places[box] = (columns[0] + columns[-1]) / 2, row
        return places[box][0]

    for top in (*tops, *variables):
        if top not in places:
            reached: list[_Box] = [top]
            for box in reached:  # the list grows on the way
                below[box] = [other for other in neighbours[box] if other not in reached]
                reached += below[box]
            place(top, 0)
    return places
