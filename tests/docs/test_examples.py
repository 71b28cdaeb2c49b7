"""Run every example of the README and the manual, a page at a time, in a scratch folder."""

import doctest
import re
import shlex
import shutil
import sys
import textwrap
import types
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from evidframe import registry
from evidframe.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(pycon|python|console)\b.*\n((?:.*\n)*?)\1```$", re.MULTILINE)
NEEDS_TORCH = re.compile(r"^(>>> )?import torch$", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_python(text, namespace, place):
    exec(compile(text, place, "exec"), namespace)


def run_pycon(text, namespace, place):
    test, report = doctest.DocTestParser().get_doctest(text, {}, place, place, 0), []
    test.globs = namespace
    runner = doctest.DocTestRunner(verbose=False, optionflags=FLAGS)
    results = runner.run(test, out=report.append, clear_globs=False)
    assert results.attempted
    assert not results.failed, "".join(report)


def run_console(text, namespace, place):
    for command in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, _, shown = command.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        assert program == "evidframe", f"{place}: put other programs in an sh block"
        result = CliRunner().invoke(main, arguments, catch_exceptions=False, prog_name=program)
        assert (result.exit_code != 0) == ("Error: " in shown), f"{place}\n{result.output}"
        matches = doctest.OutputChecker().check_output(shown, result.output, FLAGS)
        assert matches or not shown, f"{place}: $ {line}\n{result.output}"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_the_examples_of_a_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, script = page.read_text(encoding="utf-8"), types.ModuleType("script")
    if NEEDS_TORCH.search(text) and not find_spec("torch"):
        pytest.skip("needs: pip install 'evidframe[torch]'")
    monkeypatch.setitem(sys.modules, "script", script)
    runners = {"python": run_python, "pycon": run_pycon, "console": run_console}
    with registry.scoped():
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start()) + 1
            runners[block[2]](textwrap.dedent(block[3]), vars(script), f"{page.name}:{line}")
