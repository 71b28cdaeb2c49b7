"""`evidframe evaluate`: a cross-validated comparison of methods."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import click

from evidframe.cli import in_options
from evidframe.cli.options import (
    FILE,
    TABLE_FORMATS,
    check_outputs,
    run_options,
    saved_pipeline,
    write_tables,
)
from evidframe.errors import SettingError, nearest
from evidframe.io import write_atomically
from evidframe.plotting.figures import new_figure, save_figure
from evidframe.text_table import escape_terminal

if TYPE_CHECKING:
    from evidframe.experiments import Classifier, Comparison, Failure, Robustness

DEFAULT_METHODS = ("learned", "ode", "xu", "logistic_regression")
_PLOT_FORMATS = (".png", ".svg", ".pdf")
_EXAMPLES = """\b
Examples:
  evidframe evaluate iris
  evidframe evaluate patients.csv --target diagnosis --ignore id
  evidframe evaluate iris wine wdbc -m ode -m xu+yager -m svm:C=10 -o results.tex
"""


@click.command(epilog=_EXAMPLES)
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--target", help="The class column of each file, by name or position.  [default: last]"
)
@click.option(
    "--sheet", multiple=True, help="The sheet of each workbook. Repeat it to join several."
)
@click.option("--ignore", multiple=True, help="A column of each file to leave out. Repeatable.")
@click.option(
    "--keep", multiple=True, help="A column to keep though it looks like an id. Repeatable."
)
@click.option("--encoding", help="The encoding of each text file.  [default: detected]")
@click.option(
    "-m",
    "--method",
    "methods",
    multiple=True,
    help="A generator, rule, weighting, step or decision as NAME or NAME:SETTING=VALUE, several "
    "joined by +, or a scikit-learn baseline. Repeatable.  "
    f"[default: {', '.join(DEFAULT_METHODS)}]",
)
@click.option("--rule", help="The rule for each evidential method that names none.")
@click.option("--weighting", help="The weighting for each evidential method that names none.")
@click.option("--decision", help="The decision for each evidential method that names none.")
@click.option(
    "--pipeline",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A saved pipeline (JSON), to fuse the sources of each method that is a generator alone.",
)
@click.option("--folds", type=int, default=5, show_default=True, help="The number of folds.")
@click.option(
    "--repeats",
    type=int,
    help="How often to shuffle and split.  [default: 10, or fewer for more than 200 rows]",
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    help="Also measure u65, u80 or a scikit-learn scorer, such as f1_macro. Repeatable.",
)
@click.option("--confusion", is_flag=True, help="Also give each method's confusion matrix.")
@click.option("--control", help="The method to test the others against.  [default: the best]")
@click.option(
    "--diagram", type=FILE, help="Draw the critical-difference diagram (.png, .svg, .pdf)."
)
@click.option("--robustness", is_flag=True, help="Also test under noise and conflicting evidence.")
@click.option(
    "--disturb",
    multiple=True,
    help="A feature to put in conflict for --robustness. Repeatable.  [default: each in turn]",
)
@click.option("--curves", type=FILE, help="Draw the robustness curves, or write their rows (.csv).")
@run_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the tables.")
def evaluate(
    data: tuple[str, ...],
    target: str | None,
    sheet: tuple[str, ...],
    ignore: tuple[str, ...],
    keep: tuple[str, ...],
    encoding: str | None,
    methods: tuple[str, ...],
    rule: str | None,
    weighting: str | None,
    decision: str | None,
    pipeline: Path | None,
    folds: int,
    repeats: int | None,
    metrics: tuple[str, ...],
    confusion: bool,
    control: str | None,
    diagram: Path | None,
    robustness: bool,
    disturb: tuple[str, ...],
    curves: Path | None,
    seed: int,
    jobs: int | None,
    checkpoint: Path | None,
    outputs: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Compare methods by cross-validation.

    DATA is a table (CSV, ARFF, Excel), a bundled data set (iris, wine, wdbc or digits), or
    openml:NAME. On one data set, the methods are compared by the corrected resampled t-test. On
    several, they are ranked and the ranks are tested.
    """
    from evidframe import experiments
    from evidframe.cli.evaluate_json import as_document
    from evidframe.experiments.metrics import Scoring
    from evidframe.experiments.runner import RunOptions

    files = [(diagram, _PLOT_FORMATS), (curves, (*_PLOT_FORMATS, ".csv"))]
    wanted = [*((path, TABLE_FORMATS) for path in outputs), *files]
    check_outputs(wanted, [*data, checkpoint, pipeline])
    if any(path and path.suffix.lower() in _PLOT_FORMATS for path in (diagram, curves)):
        new_figure(1, 1)  # fails now, not after the run, if matplotlib is missing
    Scoring.of(metrics)  # likewise for an unknown name
    parts = {"rule": rule, "weighting": weighting, "decision": decision}
    named, control = _classifiers(methods or DEFAULT_METHODS, control, parts, pipeline)
    if diagram and min(len(data), len(named)) < 2:
        raise SettingError("--diagram needs two or more data sets, and two or more methods.")
    datasets = experiments.load_datasets(
        data, target=target, sheet=sheet, ignore=ignore, keep=keep, encoding=encoding
    )
    for note in (note for dataset in datasets for note in dataset.notes):
        click.echo(escape_terminal(note), err=True)

    run = RunOptions(repeats=repeats, seed=seed, jobs=jobs, checkpoint=checkpoint)
    study = None
    if robustness or disturb or curves:
        study = experiments.stress(named, datasets, features=disturb or None, folds=folds, **run)
        study = attrs.evolve(study, failures=_reworded(study.failures))
    comparison = experiments.compare(named, datasets, metrics=metrics, folds=folds, **run)
    comparison = attrs.evolve(comparison, failures=_reworded(comparison.failures))

    report = comparison.report(control, confusion=confusion)
    if study:
        report += study.report()
    if as_json:
        document = as_document(comparison, study, control, confusion=confusion)
        click.echo(json.dumps(document, indent=2, allow_nan=False))
        for warning in [*comparison.warnings(), *(study.failures if study else ())]:
            click.echo(f"Warning: {escape_terminal(str(warning))}", err=True)
    else:
        click.echo(report)
    write_tables(outputs, comparison, report)
    _write_plots(comparison, study, diagram, curves)
    failures = [*comparison.failures, *(study.failures if study else ())]
    # A method that the user never asked for may be left out where the data is too large for it.
    if any(methods or not failure.too_large for failure in failures):
        raise click.exceptions.Exit(1)


def _classifiers(
    texts: Sequence[str], control: str | None, parts: dict[str, str | None], file: Path | None
) -> tuple[dict[str, "Classifier"], str | None]:
    """The methods with the parts that the options add, and the control under its full name."""
    from evidframe.experiments.method_names import classifier, classifiers, completed, is_generator

    pipeline = saved_pipeline(file, *parts) if file else None
    if file and not any(map(is_generator, texts)):
        raise SettingError("--pipeline needs a method that is a generator alone, such as -m ode.")

    def full_name(text: str) -> str:
        return f"{text}+{file.stem}" if file and is_generator(text) else completed(text, parts)

    built = classifiers([completed(text, parts) for text in texts])
    named = {full_name(text): classifier(text, pipeline) for text in built} if file else built
    if control is not None and control not in named:
        control = full_name(control)
    return named, _control(control, list(named))


def _reworded(failures: Sequence["Failure"]) -> tuple["Failure", ...]:
    return tuple(attrs.evolve(f, reason=in_options(f.reason, evaluate)) for f in failures)


def _control(name: str | None, methods: list[str]) -> str | None:
    if name is not None and len(methods) < 2:
        raise SettingError("--control needs two or more methods, to test against each other.")
    if name is not None and name not in methods:
        raise SettingError(
            f"The control {name!r} is not one of the methods: {', '.join(methods)}."
            + nearest(name, methods)
        )
    return name


def _write_plots(
    comparison: "Comparison", study: "Robustness | None", diagram: Path | None, curves: Path | None
) -> None:
    from evidframe.experiments import plot_critical_difference, plot_robustness

    if study and curves:
        if curves.suffix.lower() == ".csv":
            write_atomically(curves, study.to_csv())
        else:
            save_figure(plot_robustness(study), curves)
    if diagram:
        save_figure(plot_critical_difference(comparison.scores()), diagram)
