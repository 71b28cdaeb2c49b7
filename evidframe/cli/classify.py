"""`evidframe classify`: train on one table, and classify the rows of another."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import click
import numpy as np
from numpy.typing import ArrayLike

from evidframe.cli.options import INPUT, saved_pipeline
from evidframe.diagnosis.outcomes import TOO_LARGE, attempt, in_words
from evidframe.diagnosis.preparation import Result
from evidframe.errors import DataError
from evidframe.io import (
    Dataset,
    NewRows,
    check_output,
    read_dataset,
    read_new_rows,
    write_atomically,
)
from evidframe.text_table import counted, csv_lines, escape_lines, escape_terminal, first_few

if TYPE_CHECKING:
    from evidframe.sklearn import EvidentialClassifier

_NOT_CSV = (".xlsx", ".xls", ".ods", ".json", ".tsv", ".parquet")


@click.command(context_settings={"show_default": True})
@click.argument("train", type=INPUT)
@click.argument("new", type=INPUT)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Write the CSV to this file.")
@click.option("--target", metavar="COLUMN", help="The class column.  [default: the last]")
@click.option(
    "--ignore", metavar="COLUMN", multiple=True, help="A column to leave out. Repeatable."
)
@click.option(
    "--keep",
    metavar="COLUMN",
    multiple=True,
    help="A column to keep though it looks like an id. Repeatable.",
)
@click.option(
    "--encoding",
    metavar="NAME",
    help="The encoding of both files, such as cp1252.  [default: detected]",
)
@click.option(
    "--sheet", metavar="NAME", multiple=True, help="The sheet of TRAIN. Repeat it to join several."
)
@click.option("--new-sheet", metavar="NAME", help="The sheet of NEW.")
@click.option(
    "--generator",
    metavar="METHOD",
    default="learned",
    help="How to turn a row into sources of evidence.",
)
@click.option(
    "--rule",
    metavar="METHOD",
    help="The rule that fuses the sources.  [default: dempster, or its form for open or complex "
    "masses]",
)
@click.option(
    "--weighting", metavar="METHOD", help="How to weight the sources before they are fused."
)
@click.option("--decision", metavar="METHOD", default="pignistic", help="How to choose a class.")
@click.option(
    "--pipeline",
    type=INPUT,
    help="Run a saved pipeline (JSON) in place of the three options above.",
)
@click.option(
    "--digits", type=click.IntRange(1, 17), default=6, help="The significant digits of each figure."
)
def classify(
    train: Path,
    new: Path,
    output: Path | None,
    target: str | None,
    ignore: tuple[str, ...],
    keep: tuple[str, ...],
    encoding: str | None,
    sheet: tuple[str, ...],
    new_sheet: str | None,
    generator: str,
    rule: str | None,
    weighting: str | None,
    decision: str,
    pipeline: Path | None,
    digits: int,
) -> None:
    """Train on the table TRAIN, and classify the rows of NEW.

    For each new row it writes its line, the prediction, the probability of each class, the
    ignorance and the conflict. Columns are matched by name. Those that are not features, such as
    ids, are copied to the output. A COLUMN is a name, or a position from 1.
    """
    from evidframe.sklearn import EvidentialClassifier

    inputs = [train, new, *filter(None, [pipeline])]
    if output is not None:
        check_output(output, inputs=inputs)
        if output.suffix.lower() in _NOT_CSV:
            raise DataError(f"The output is CSV, so name it {output.with_suffix('.csv')}.")
    saved = saved_pipeline(pipeline, "rule", "weighting", "decision") if pipeline else None
    dataset = read_dataset(
        train, target=target, sheet=sheet, ignore=ignore, keep=keep, coded=True, encoding=encoding
    )
    _check_classes(dataset, train, is_chosen=target is not None)
    model = EvidentialClassifier(
        generator, saved or rule, weighting, None if saved else decision, list(dataset.categories)
    )
    # NEW is checked before the long fit, and waits on disk, as the fit needs the memory.
    with tempfile.TemporaryFile() as parked:
        rows = _read_new(new, dataset, new_sheet, encoding)
        np.save(parked, rows.features)
        rows = attrs.evolve(rows, features=np.empty(0))
        model.fit(dataset.features, dataset.labels, feature_names=dataset.feature_names)
        _note_what_was_read(dataset, rows)
        del dataset
        parked.seek(0)
        rows = attrs.evolve(rows, features=np.load(parked))

    pieces = _csv(model, rows, digits)
    if output is None:
        for piece in [piece.encode() for piece in pieces]:  # all, or nothing if a chunk fails
            click.echo(escape_lines(piece.decode()) if sys.stdout.isatty() else piece, nl=False)
    else:
        write_atomically(output, pieces, inputs=inputs)


def _check_classes(dataset: Dataset, path: Path, is_chosen: bool) -> None:
    classes, rows = len(np.unique(dataset.labels)), len(dataset.labels)
    if classes < 2:
        raise DataError(
            f"{path}: column {dataset.target!r} holds one class only. Add rows of the others, "
            "or name the class column with --target."
        )
    if 2 * classes > rows + 1 and not is_chosen:
        raise DataError(
            f"{path}: the last column, {dataset.target!r}, has {classes:,} different values in "
            f"{rows:,} rows. Is it an id or a measurement? Name the class column with --target."
        )


def _read_new(path: Path, like: Dataset, sheet: str | None, encoding: str | None) -> NewRows:
    try:
        return read_new_rows(path, like=like, sheet=sheet, encoding=encoding)
    except DataError as error:  # the reader knows of one option for sheets
        raise DataError(str(error).replace("with --sheet.", "with --new-sheet.")) from None


def _note_what_was_read(dataset: Dataset, rows: NewRows) -> None:
    from evidframe.experiments.leakage import leaking_features

    count, width = dataset.features.shape
    left_out = f" Left out: {', '.join(dataset.ignored)}." if dataset.ignored else ""
    features = counted(width, "feature")
    notes = [f"Learned {dataset.target!r} from {count:,} rows of {features}.{left_out}"]
    notes += dict.fromkeys([*dataset.notes, *rows.notes])
    if leaks := leaking_features(dataset):
        notes.append(
            f"The class can be read from {first_few(leaks, 5)} alone. If new rows will not have "
            "that, leave it out with --ignore."
        )
    for column, words in rows.unseen.items():
        listed = first_few(words, 5)
        notes.append(
            f"Column {column!r} has values that training lacks, taken as missing: {listed}."
        )
    for note in notes:
        click.echo(escape_terminal(note), err=True)


def _csv(model: EvidentialClassifier, rows: NewRows, digits: int) -> Iterator[str]:
    """The output, a chunk of rows at a time."""
    # Each of these may need a fused mass that is too large to build, while the decision does not.
    readers: dict[tuple[str, ...], Callable[[Result], Iterable[ArrayLike]]] = {
        tuple(f"P({label})" for label in model.classes_): lambda r: model.probabilities(r).T,
        ("ignorance",): lambda r: [r.fused.commonality(r.fused.frame.theta)],  # real for every kind
        ("conflict",): lambda r: [np.abs(r.conflict)],
    }
    done, rounded, noted = 0, f"{{:.{digits}g}}".format, False
    for result in model.results(rows.features):
        words = in_words(result.decision)
        figures = {names: attempt(partial(read, result)) for names, read in readers.items()}
        if not noted and any(values is None for values in figures.values()):
            click.echo(TOO_LARGE, err=True)
            noted = True
        if not done:
            figures = {names: values for names, values in figures.items() if values is not None}
            readers = {names: readers[names] for names in figures}
            added = ["prediction", *chain.from_iterable(readers)]
            carried = [f"{n} (input)" if n in ("line", *added) else n for n in rows.others]
            yield csv_lines([["line", *carried, *added]])
        start, done = done, done + len(words)
        columns: list[Iterable[object]] = [
            rows.lines[start:done],
            *(cells[start:done].tolist() for cells in rows.others.values()),
            words,
        ]
        for names, values in figures.items():
            if values is None:
                columns += [[""] * len(words)] * len(names)
            else:
                columns += (map(rounded, np.asarray(column).tolist()) for column in values)
        yield csv_lines(zip(*columns, strict=True))
