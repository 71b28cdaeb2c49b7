import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from evidframe.cli import main

SHEETS = Path(__file__).parents[1] / "io" / "sheets"


class Command:
    """`evidframe fuse`, run in a folder that holds the sample sheets."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, text, name="table.csv"):
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def __call__(self, line):
        words = [str(SHEETS / w) if (SHEETS / w).is_file() else w for w in shlex.split(line)]
        return CliRunner().invoke(main, ["fuse", *words], catch_exceptions=False)

    def text(self, line):
        result = self(line)
        assert result.exit_code == 0, result.output
        return " ".join(result.stdout.split())

    def json(self, line):
        result = self(f"{line} --json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout, parse_constant=pytest.fail)

    def refusal(self, line):
        result = self(line)
        assert (result.exit_code, result.stdout) == (1, "")
        return result.stderr


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(tmp_path)
