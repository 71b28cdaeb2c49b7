"""`evidframe reproduce`: a paper's tables, with our figures beside the printed ones."""

from pathlib import Path

import click

from evidframe.cli.options import TABLE_FORMATS, check_outputs, run_options, write_tables


@click.command()
@click.argument("paper", type=click.Choice(["ode-bpa", "cet"], case_sensitive=False))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with the paper's data sets as CSV files.  [default: the bundled ones]",
)
@click.option(
    "--repeats", type=int, help="How often to shuffle and split.  [default: 10, or 5 for cet]"
)
@run_options
def reproduce(
    paper: str,
    data: Path | None,
    repeats: int | None,
    seed: int,
    jobs: int | None,
    checkpoint: Path | None,
    outputs: tuple[Path, ...],
) -> None:
    """Run a paper's experiments again, and print our figures beside the paper's."""
    from evidframe.experiments import papers

    inputs = [checkpoint, *(papers.data_files(paper, data) if data else ())]
    check_outputs([(path, TABLE_FORMATS) for path in outputs], inputs)
    result = papers.reproduce(
        paper, data, repeats=repeats, seed=seed, jobs=jobs, checkpoint=checkpoint
    )
    report = result.report()
    click.echo(report)
    write_tables(outputs, result, report)
    if result.failures:
        raise click.exceptions.Exit(1)
