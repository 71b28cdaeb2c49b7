"""A diagnosis as one self-contained web page."""

from __future__ import annotations

import base64
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from evidframe.errors import MissingExtraError
from evidframe.plotting.figures import rendered
from evidframe.report import Section
from evidframe.text_table import escape_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
       max-width: 58rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1rem; font-weight: normal; color: #5a6475 }
section { overflow-x: auto; margin-bottom: 2rem }
.reading { color: #5a6475; font-size: .875rem; margin-bottom: 1rem }
.reading h2 { font-size: 1em; margin-bottom: -.8em }
.verdict { background: #eef4fa; border-radius: .5rem; padding: 0 1.2rem .4rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #dde2ea }
img { display: block; max-width: 100%; margin-bottom: 1.2rem }
dt { font-weight: bold }
"""
_TERMS = {
    "mass": "The share of the evidence that points to a set of hypotheses, and no more closely.",
    "Θ": 'The frame, which is all the hypotheses. Mass on it means "I do not know".',
    "ignorance": "The fused mass on Θ.",
    "belief": "The least probability that the fused evidence allows.",
    "plausibility": "The greatest probability that the fused evidence allows.",
    "probability": "BetP: each set's mass, shared equally by its hypotheses.",
    "conflict": "The share of the combined evidence that contradicts itself.",
    "distance": "0 for equal sources, and 1 for sources that are sure of different things.",
    "utility": "What a case is worth on average. The least puts all that is unknown on the worst "
    "hypothesis, and the greatest on the best.",
}


def page(
    title: str,
    reading: Sequence[Section],
    sections: Sequence[Section],
    plots: Iterable[tuple[str, Figure]],
) -> str:
    """The tables, each under its plots. It has no scripts, and loads nothing."""
    try:
        figures = list(plots)
    except MissingExtraError as error:
        warnings.warn(f"The page has no plots. {error}", stacklevel=3)
        figures = []
    parts = [f'<section class="reading">\n{section.to_html()}</section>\n' for section in reading]
    for section in sections:
        images = "".join(_image(figure) for place, figure in figures if place == section.title)
        style = ' class="verdict"' if section is sections[0] else ""
        content = section.to_html().replace("</h2>\n", f"</h2>\n{images}", 1)  # a table may be long
        parts.append(f"<section{style}>\n{content}</section>\n")
    text = "".join(section.to_html() for section in (*reading, *sections))
    terms = "".join(
        f"<dt>{term}<dd>{meaning}\n" for term, meaning in _TERMS.items() if term in text
    )
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape_html(title)}</title>\n<style>{_STYLE}</style>\n"
        f"<h1>{escape_html(title)}</h1>\n{''.join(parts)}"
        f"<section>\n<h2>Terms</h2>\n<dl>\n{terms}</dl>\n</section>\n</html>\n"
    )


def _image(figure: Figure) -> str:
    import matplotlib

    # The browser draws the text, so it shows scripts that matplotlib has no font for.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        content = base64.b64encode(rendered(figure, "svg")).decode()
    description = escape_html(figure.axes[0].get_title())
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{content}">\n'
