"""`evidframe check`."""

import textwrap
from importlib.util import find_spec

import click

from evidframe.cli.methods import entries_named, role_option
from evidframe.errors import SettingError
from evidframe.lookup.registry import registry
from evidframe.roles.method import Method
from evidframe.roles.rule import CombinationRule
from evidframe.testing import CheckReport, axiom_report, axiom_table, conformance_report
from evidframe.text_table import escape_lines
from evidframe.values.frames import Frame


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@role_option
@click.option(
    "--trials",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    help="The number of random inputs for each check.",
)
@click.option("--seed", type=int, default=0, help="Another seed gives other inputs.")
@click.option("--frame", metavar="A,B,...", help="The labels to use, if the settings name some.")
@click.option(
    "--sources", type=click.IntRange(1), help="The number of sources, if the settings fix it."
)
@click.option(
    "--table", is_flag=True, help="Try only the axioms, and print a Markdown row for each rule."
)
def check(
    names: tuple[str, ...],
    role: str | None,
    trials: int,
    seed: int,
    frame: str | None,
    sources: int | None,
    table: bool,
) -> None:
    """Check each NAME against its role and its claims, and a rule against the axioms.

    A check holds on some random trials or prints a small counterexample. The exit status is 1 if
    a method breaks its role or a claim. An axiom that fails is no fault: no rule meets them all.
    Where PyTorch is installed, the gradients of a rule, a weighting or a step are checked too.

    \b
    evidframe check yager
    evidframe check discount:reliability=0.9
    evidframe check --table dempster yager pcr6
    """  # noqa: D301 - click keeps the lines after a backspace character
    labels = None if frame is None else Frame.of([label.strip() for label in frame.split(",")])
    found = [pair for name in names for pair in _methods(name, "rule" if table else role)]

    def axioms(rule: Method) -> CheckReport:
        return axiom_report(rule, trials=trials, seed=seed, frame=labels)

    if table:
        reports = {name: axioms(rule) for name, rule in found}
        click.echo(axiom_table(reports).to_markdown(), nl=False)
        return
    broken, has_torch = [], find_spec("torch") is not None
    for name, method in found:
        report = conformance_report(
            method, trials=trials, seed=seed, frame=labels, sources=sources, gradients=has_torch
        )
        _show(f"The {method.role} {name}: its role and its claims", report)
        if report.failures:
            broken.append(f"the {method.role} {name}")
        elif isinstance(method, CombinationRule):
            _show("The axioms, which a rule need not meet", axioms(method))
    if broken:
        raise click.ClickException(f"Some checks failed for {' and '.join(broken)}.")
    click.echo("No conformance check failed.")


def _methods(text: str, role: str | None) -> list[tuple[str, Method]]:
    """The methods of a name. Of several roles, those are left out that refuse the settings."""
    methods, refusals = [], []
    for entry in entries_named(text, role):
        try:
            methods.append((text, registry.create(entry.role, text)))
        except SettingError as error:
            refusals.append(error)
    if not methods:
        raise refusals[0]
    return methods


def _show(title: str, report: CheckReport) -> None:
    click.echo(f"{title}\n{textwrap.indent(escape_lines(str(report)), '  ')}\n")
