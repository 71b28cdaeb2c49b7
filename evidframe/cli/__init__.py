"""The command line. Each command lives in the module of its name, loaded only when it runs."""

import functools
import importlib
import io
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from evidframe.errors import EvidframeError
from evidframe.text_table import escape_lines, escape_terminal

_COMMANDS = {
    "fuse": "Fuse the sources in a table, and say how far to trust the result.",
    "classify": "Train on one table, and classify the rows of another.",
    "evaluate": "Compare methods on data sets by cross-validation.",
    "reproduce": "Print a paper's figures beside ours.",
    "methods": "List the methods, or describe one.",
    "check": "Check a method against its role, and a rule against the axioms.",
}
# Advice to pass a keyword, as in "pass repair='rescale'", with the ", or" that may lead to it.
_KEYWORD_ADVICE = re.compile(
    r"(?P<last_choice>,? or )?\b(?P<verb>[Pp]ass|[Uu]se|[Ss]et|with|or) "
    r"`?(?P<keyword>[a-z_]+)=(?P<value>'[^']*'|\"[^\"]*\"|-?\w+(?:\.\d+)?)`?"
)


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:  # Any: click's overloads pass through
        _write_any_character()
        with _tidy_termination():
            return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        with _short_messages(ctx):
            return super().invoke(ctx)


def in_options(message: str, command: click.Command) -> str:
    """Reword the library's advice, which names Python keywords, for the user of a command.

    A keyword becomes the option of the same name. If the command has no such option, the advice
    is dropped where it is the last of several choices.

    >>> command = click.Command("fuse", params=[click.Option(["--repair"])])
    >>> in_options("Pass repair='rescale' to divide, or pass exact=False.", command)
    'Pass --repair rescale to divide.'
    """
    options = {name for parameter in command.params for name in parameter.opts}

    def reworded(advice: re.Match[str]) -> str:
        option, value = "--" + advice["keyword"].replace("_", "-"), advice["value"].strip("'\"")
        if option in options:
            return f"{advice['last_choice'] or ''}{advice['verb']} {option} {value}"
        is_last = advice["last_choice"] and message[advice.end() :].startswith(".")
        return "" if is_last else advice[0]

    return _KEYWORD_ADVICE.sub(reworded, message)


def _write_any_character() -> None:
    """Write UTF-8 to files and pipes. On a terminal, spell out what its encoding lacks."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """End on SIGTERM as on Ctrl-C, so that workers are stopped and drafts of files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield  # no other thread may handle signals
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _short_messages(ctx: click.Context) -> Iterator[None]:
    """Show warnings and the user's errors as plain text, without a traceback."""

    def worded(message: Exception | str) -> str:
        command = main.get_command(ctx, ctx.invoked_subcommand or "") or main
        return in_options(str(message), command)

    show_once = functools.cache(lambda text: click.echo(f"Warning: {text}", err=True))
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: show_once(escape_terminal(worded(message)))
        try:
            yield
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (EvidframeError, OSError) as error:
            raise click.ClickException(escape_lines(worded(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evidframe")
def main() -> None:
    """Fuse evidence and classify with Dempster-Shafer theory.

    Wherever you name a method, its settings may follow a colon. Put quotation marks around a
    method that has spaces or brackets:

    \b
      pignistic:threshold=0.7
      "discount:reliability={radar: 0.9, sonar: 0.5}"
    """  # noqa: D301 - click keeps the lines after a backspace character
