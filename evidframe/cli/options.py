"""The options and the output files that several commands share."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, ParamSpec, Protocol

import click
from click.core import ParameterSource

from evidframe.errors import DataError, SettingError
from evidframe.io import check_output, load, write_atomically
from evidframe.pipeline import FusionPipeline
from evidframe.report import Report
from evidframe.roles.rule import CombinationRule

P = ParamSpec("P")
FILE = click.Path(dir_okay=False, path_type=Path)
INPUT = click.Path(exists=True, path_type=Path)
TABLE_FORMATS = (".csv", ".md", ".tex")


class _Rows(Protocol):
    def to_csv(self) -> str: ...


def run_options(command: Callable[P, None]) -> Callable[P, None]:
    """Add the options that every experiment takes."""
    options = [
        click.option("--seed", type=int, default=0, show_default=True, help="Fixes the folds."),
        click.option("-j", "--jobs", type=int, help="Workers, or -1 for all cores.  [default: 1]"),
        click.option(
            "--checkpoint",
            type=FILE,
            help="Keep finished folds in this file, and go on from there when run again.",
        ),
        click.option(
            "-o",
            "--output",
            "outputs",
            type=FILE,
            multiple=True,
            help="Write tidy rows (.csv) or the tables (.md, .tex). Repeatable.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def given_options(*names: str) -> list[str]:
    """Those of the running command's parameters that the user set, spelt as options."""
    context = click.get_current_context()
    return [
        max(parameter.opts, key=len)
        for parameter in context.command.params
        if parameter.name in names
        if context.get_parameter_source(parameter.name) is not ParameterSource.DEFAULT
    ]


def saved_pipeline(path: Path, *replaced: str) -> FusionPipeline[Any, Any]:  # Any: known on loading
    """The pipeline of `--pipeline`, which takes the place of some other parameters."""
    if clashing := given_options(*replaced):
        raise SettingError(
            "A saved pipeline has its own steps, weighting, rule and decision. Give either "
            f"--pipeline or {' and '.join(clashing)}."
        )
    if not isinstance(saved := load(path), CombinationRule):
        raise DataError(f"{path} holds no pipeline or rule. Save one with evidframe.io.save.")
    return saved if isinstance(saved, FusionPipeline) else FusionPipeline(saved)


def check_outputs(
    wanted: Iterable[tuple[Path | None, Sequence[str]]], inputs: Iterable[str | Path | None]
) -> None:
    """Refuse, before the long work, a file of the wrong format or one that is needed otherwise."""
    taken = [Path(path).resolve() for path in inputs if path]
    for path, formats in wanted:
        if path is None:
            continue
        check_output(path, inputs=taken)
        if path.suffix.lower() not in formats:
            raise SettingError(f"Cannot write {path}: end its name in {' or '.join(formats)}.")
        if path.resolve() in taken:
            raise SettingError(f"{path} is named for two things. Give each a file of its own.")
        taken.append(path.resolve())


def write_tables(outputs: Iterable[Path], rows: _Rows, report: Report) -> None:
    """Write each file in the format that its name ends in."""
    writers = {".csv": rows.to_csv, ".md": report.to_markdown, ".tex": report.to_latex}
    for path in outputs:
        write_atomically(path, writers[path.suffix.lower()]())
