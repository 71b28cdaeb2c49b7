"""`evidframe methods`."""

import textwrap
import warnings

import click

from evidframe.errors import MethodLookupError, PluginWarning, nearest
from evidframe.lookup.description import Description, Setting, describe
from evidframe.lookup.discovery import Entry
from evidframe.lookup.registry import registry
from evidframe.lookup.settings import parse_method
from evidframe.text_table import TextTable, escape_lines

_WIDTH = 96
role_option = click.option("--role", help="Keep to one role, such as rule or weighting.")


@click.command()
@click.argument("name", required=False)
@role_option
def methods(name: str | None, role: str | None) -> None:
    """List the methods, or describe NAME: its formula, settings, claims and source.

    Formulas are shown in LaTeX; the manual's catalogue has them typeset. If several roles have a
    method called NAME, each is shown. The list ends with any plugins that failed to load.
    """
    if name is not None:
        click.echo("\n\n\n".join(_page(describe(entry)) for entry in entries_named(name, role)))
        return
    with warnings.catch_warnings(action="ignore", category=PluginWarning):  # they follow the list
        listed = registry.entries(checked_role(role))
    rows = [(e.role, e.name, describe(e).kinds, e.distribution) for e in listed]
    click.echo(TextTable(["role", "name", "kinds", "distribution"], rows).to_text(), nl=False)
    for problem in registry.problems():
        click.echo(f"\n{escape_lines(problem)}")


def entries_named(text: str, role: str | None) -> list[Entry]:
    """The methods that a name on the command line stands for, in one role or in all."""
    name, _ = parse_method(text)
    return [registry.entry(role, name)] if role and checked_role(role) else registry.named(name)


def checked_role(role: str | None) -> str | None:
    """The role, if any method has it."""
    roles = list(dict.fromkeys(entry.role for entry in registry.entries()))
    if role is not None and role not in roles:
        raise MethodLookupError(
            f"There is no role {role!r}.{nearest(role, roles)} Choose from {', '.join(roles)}."
        )
    return role


def _page(description: Description) -> str:
    entry = description.entry
    facts = {
        "Kinds": description.kinds,
        "Claims": ", ".join(description.claims),
        "Source": description.citation,
        "Class": f"{entry.method.__module__}.{entry.method.__qualname__}",
    }
    blocks = [
        f"{entry.name}: a {entry.role} from {entry.distribution}",
        textwrap.fill(description.summary, _WIDTH),
        description.details.strip(),
    ]
    if description.settings:
        lines = [
            textwrap.fill(
                _setting(setting), _WIDTH, initial_indent="  ", subsequent_indent="      "
            )
            for setting in description.settings
        ]
        blocks.append("\n".join([f"Settings, as in {entry.name}:SETTING=VALUE,...", *lines]))
    blocks.append("\n".join(f"{title}: {fact}" for title, fact in facts.items() if fact))
    return "\n\n".join(filter(None, blocks))


def _setting(setting: Setting) -> str:
    default = "(required)" if setting.default is None else f"= {setting.default}"
    meaning = f": {' '.join(setting.meaning.split())}" if setting.meaning else ""
    return f"{setting.name} {default}{meaning}"
