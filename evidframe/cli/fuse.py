"""`evidframe fuse`: from tables of sources to decisions and their diagnosis."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

import attrs
import click

from evidframe.cli.options import FILE, INPUT, check_outputs, given_options, saved_pipeline
from evidframe.diagnosis import CaseDiagnoses, Course, diagnose, diagnose_cases, follow
from evidframe.diagnosis.preparation import Pipeline, usual_rule
from evidframe.diagnosis.presentation import Presentation, listed
from evidframe.errors import DataError, KindError, SettingError, TotalConflictError
from evidframe.io import SourceTable, read_sources, spreadsheets, write_atomically
from evidframe.io.column_roles import Role
from evidframe.io.entries import Parts
from evidframe.io.numbers import read_mass
from evidframe.lookup.registry import default_rule, registry
from evidframe.lookup.settings import split_methods
from evidframe.pipeline import UseWeights
from evidframe.plotting.figures import rendered
from evidframe.values.frames import Label
from evidframe.values.validation import Repair

_REPORTS = (".html", ".htm", ".md", ".tex")
_PLOTS = (".png", ".svg", ".pdf")
_SHOWN_BESIDE_OUTPUT = 20
_MAX_INDENTED = 1000  # indenting JSON takes several times as long as all the rest


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=INPUT)
@click.option(
    "--frame", metavar="A,B,C", help="List all the hypotheses.  [default: those in the file]"
)
@click.option(
    "--role",
    "roles",
    metavar="NAME=ROLE",
    multiple=True,
    help="Say what a column is for, as in --role U=whole-frame. Repeat it for more columns. The "
    f"roles are {', '.join(Role)}.",
)
@click.option(
    "--repair",
    type=click.Choice(get_args(Repair)),
    help="If a source's masses do not sum to 1, divide them by their sum (rescale) or give the "
    'rest to "I do not know" (remainder).',
)
@click.option(
    "--parts",
    type=click.Choice(get_args(Parts)),
    help="With several files, or titled blocks in one, fuse each apart (cases) or all of them "
    "together (sources).",
)
@click.option(
    "--overlap", is_flag=True, help="Let several hypotheses be true at once, written as a&b."
)
@click.option("--sheet", metavar="NAME", help="The sheet to read, if a workbook has several.")
@click.option(
    "--encoding",
    metavar="NAME",
    help="The encoding of a text file, such as cp1252.  [default: detected]",
)
@click.option(
    "--rule",
    "rules",
    metavar="METHOD",
    multiple=True,
    help="The rule that fuses the sources. Repeat it to compare rules. A rule may have its own "
    "weighting, as in dempster+murphy.  [default: dempster, or its form for open or complex "
    "masses; evidential_reasoning for a table with weights and --utilities]",
)
@click.option(
    "--weighting",
    metavar="METHOD",
    help="How to weight the sources. For example, jousselme favours those that agree.",
)
@click.option(
    "--use-weights",
    type=click.Choice(get_args(UseWeights)),
    default="average",
    help="How to use the weights: replace each source by the weighted average of all, or discount "
    "each source by its weight.  [default: average]",
)
@click.option(
    "--step",
    "steps",
    metavar="METHOD",
    multiple=True,
    help="A change to the sources before they are fused, such as discount:reliability=0.9. Repeat "
    "it for more steps.",
)
@click.option(
    "--decision",
    metavar="METHOD",
    default="pignistic",
    help="How to choose a hypothesis.  [default: pignistic, the most probable one]",
)
@click.option(
    "--pipeline", type=INPUT, help="Run a saved pipeline (JSON) in place of the five options above."
)
@click.option(
    "--utilities",
    metavar="A=0,B=1",
    help="Say what each hypothesis is worth, and rank the cases by that.",
)
@click.option("--case", metavar="NAME", help="Show the full diagnosis of this case alone.")
@click.option(
    "--memory",
    metavar="SHARE",
    type=click.FloatRange(0, 1),
    default=0.9,
    help="With a column of times, the share of belief that survives a step.  [default: 0.9]",
)
@click.option(
    "--watch/--no-watch",
    default=True,
    help="With a column of times, discount a source that stops agreeing.  [default: watch]",
)
@click.option("-o", "--output", type=FILE, help="Write a row for each case or time (.csv, .xlsx).")
@click.option(
    "--report", type=FILE, help="Write a page with plots (.html), or the tables (.md, .tex)."
)
@click.option("--plot", type=FILE, help="Write the main plot (.png, .svg, .pdf).")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
def fuse(
    files: tuple[Path, ...],
    frame: str | None,
    roles: tuple[str, ...],
    repair: Repair | None,
    parts: Parts | None,
    overlap: bool,
    sheet: str | None,
    encoding: str | None,
    rules: tuple[str, ...],
    weighting: str | None,
    use_weights: UseWeights,
    steps: tuple[str, ...],
    decision: str,
    pipeline: Path | None,
    utilities: str | None,
    case: str | None,
    memory: float,
    watch: bool,
    output: Path | None,
    report: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Fuse the sources in each FILE, and say how far to trust the result.

    FILE is a CSV or TSV file, a workbook or JSON. Each row is a source, which shares 1 among the
    hypotheses. A column such as leak|clog means "one of these", and theta means "I do not know":

    \b
      expert,leak,clog,wear,leak|clog,theta
      Ann,0.6,0.1,0,0.2,0.1
      Bob,0.3,0,0.2,0,0.5

    A table with the columns source, set and mass works too. Further columns may give the case, the
    time, the group, the weight or the reliability. `evidframe methods` lists each METHOD.
    """  # noqa: D301 - click keeps the lines after a backspace character
    wanted = [(output, spreadsheets.FORMATS), (report, _REPORTS), (plot, _PLOTS)]
    check_outputs(wanted, [*files, pipeline])
    worth = None if utilities is None else _utilities(utilities)
    table = read_sources(
        files,
        sheet=sheet,
        frame=None if frame is None else _labels(frame),
        repair=repair,
        roles=dict(_pair(text, "--role", "U=whole-frame") for text in roles),
        parts=parts,
        overlap=overlap or any(rule.startswith("dsm_") for rule in rules),
        encoding=encoding,
    )
    _refuse_idle_options(table, len(rules))
    if pipeline is not None:
        replaced = "rules", "weighting", "use_weights", "steps", "decision"
        pipelines = {pipeline.stem: saved_pipeline(pipeline, *replaced)}
    else:
        is_plain = not given_options("weighting", "use_weights")
        usual = usual_rule(table, is_ranked=is_plain and worth is not None)
        named = {rule: _with_weighting(rule, weighting) for rule in rules or [usual]}
        if use_weights != "average" and not (table.weights or any(w for _, w in named.values())):
            raise click.UsageError("--use-weights needs a --weighting, such as jousselme.")
        with _in_terms_of(table, files, list(named)):
            pipelines = {
                name: registry.pipeline(*methods, decision, steps=steps, use_weights=use_weights)
                for name, methods in named.items()
            }

    with _in_terms_of(table, files, list(pipelines)):
        found: Presentation
        if table.times is not None:
            found = follow(table, *pipelines.values(), memory=memory, watch=watch)
        elif table.cases:
            cases = diagnose_cases(table, pipelines, utilities=worth)
            found = cases if case is None else cases[case]
        else:
            found = diagnose(table, pipelines, utilities=worth)
        # Everything is worked out before anything is written, so that an error leaves no file.
        if as_json:
            indent = 2 if len(table.cases) <= _MAX_INDENTED else None
            shown = json.dumps(found.to_dict(), indent=indent)
        else:
            shown = str(found.report(_SHOWN_BESIDE_OUTPUT if output else None))
        contents: dict[Path, str | bytes] = {}
        if output is not None:
            by_row = (
                found
                if isinstance(found, CaseDiagnoses | Course)
                else _as_case(table, files[0].stem, pipelines, worth)
            )
            contents[output] = spreadsheets.content(by_row.rows(), output.suffix)
        if report is not None:
            contents[report] = _written(found, report.suffix, files)
        if plot is not None:
            if (first := next(found.plots(), None)) is None:
                raise DataError("There is no fused mass to plot. Leave out --plot.")
            contents[plot] = rendered(first[1], plot.suffix[1:].lower())
    for path, content in contents.items():
        write_atomically(path, content, inputs=files)
    click.echo(shown)


def _refuse_idle_options(table: SourceTable, rules: int) -> None:
    if table.times is not None:
        if idle := given_options("utilities", "case") + ["a second --rule"] * (rules > 1):
            raise SettingError(
                f"A table with times is followed step by step, so {idle[0]} does not apply. To "
                "fuse each time apart, add --role COLUMN=case."
            )
    elif idle := given_options("memory", "watch"):
        raise SettingError(f"{idle[0]} needs a column of times. Name it with --role COLUMN=time.")
    elif given_options("case") and not table.cases:
        raise SettingError("--case needs a column of cases. Name it with --role COLUMN=case.")
    elif len(given_options("case", "output")) == 2:
        raise SettingError("--output writes a row for every case. Leave out --case.")


@contextmanager
def _in_terms_of(table: SourceTable, files: Sequence[Path], rules: list[str]) -> Iterator[None]:
    """Reword the errors of a fusion, so that they speak of the files and the options."""
    kind, origin = type(table.masses[0]), " with ".join(map(str, files[:3]))
    try:
        yield
    except KindError as error:
        freedoms = {"complex masses": kind.is_complex, "mass on ∅": kind.is_open}
        held = [freedom for freedom, is_used in freedoms.items() if is_used]
        raise KindError(
            f"{origin} holds {' and '.join(held) or 'real masses'}, for which the default rule is "
            f"{default_rule(kind)}. {error} `evidframe methods` lists what each method takes."
        ) from None
    except TotalConflictError:
        raise DataError(
            f"The sources in {origin} are in total conflict: nothing that all of them allow is "
            f"left, so {' and '.join(rules)} cannot fuse them. Give them a reliability below "
            "1, or try --rule pcr6 or --rule yager."
        ) from None


def _as_case(
    table: SourceTable, name: str, pipelines: dict[str, Pipeline], worth: dict[Label, float] | None
) -> CaseDiagnoses:
    """A table without cases as a batch of one, to be written as a row."""
    masses = tuple(mass.broadcast_to((1,)) for mass in table.masses)
    return diagnose_cases(
        attrs.evolve(table, masses=masses, cases=(name,)), pipelines, utilities=worth
    )


def _written(found: Presentation, suffix: str, files: Sequence[Path]) -> str:
    match suffix.lower():
        case ".md":
            return found.report().to_markdown()
        case ".tex":
            return found.report().to_latex()
    return found.to_html(f"Fusion of {listed([file.name for file in files], 'and')}")


def _pair(text: str, option: str, example: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not (name.strip() and value.strip()):
        raise SettingError(f"{option} takes a name and a value, as in {example}, not {text!r}.")
    return name.strip(), value.strip()


def _utilities(text: str) -> dict[Label, float]:
    utilities: dict[Label, float] = {}
    for item in _labels(text) or [text]:
        name, figure = _pair(item, "--utilities", "poor=0,fair=0.5,good=1")
        if (value := read_mass(figure)) is None or value.imag or name in utilities:
            raise SettingError(f"--utilities needs one number for {name!r}, but has {item!r}.")
        utilities[name] = value.real
    return utilities


def _with_weighting(text: str, default: str | None) -> tuple[str, str | None]:
    if text.lower().endswith(".json"):
        raise SettingError(f"--rule takes a name. For a saved file, use --pipeline {text}.")
    rule, *weightings = split_methods(text)
    if weightings[1:]:
        raise SettingError(
            f"--rule takes RULE or RULE+WEIGHTING, not {text!r}. Give the other parts with --step "
            "and --decision."
        )
    return rule, weightings[0] if weightings else default


def _labels(text: str) -> list[str]:
    """Labels between vertical bars, semicolons or commas. Quotes protect one that holds these."""
    text = text.strip().strip("{}")
    quote = "'" if re.search(r"(?:^|[,;|]) *'[^']*' *(?:[,;|]|$)", text) else '"'
    unquoted = re.sub(f"{quote}.*?{quote}", "", text)
    separator = next((mark for mark in "|;" if mark in unquoted), ",")
    rows = csv.reader([text], delimiter=separator, quotechar=quote, skipinitialspace=True)
    return [cell.strip() for cell in next(rows, []) if cell.strip()]
