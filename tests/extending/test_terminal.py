"""What holds for every command: encodings, hints, control characters and termination."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import click
import pytest

from evidframe.cli import in_options
from evidframe.errors import TotalConflictError

COMMAND = [sys.executable, "-m", "evidframe"]


def test_redirected_output_is_utf_8_whatever_the_systems_encoding():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, "methods"], env=environment, capture_output=True, check=True)
    assert "real, open → open" in done.stdout.decode()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Use it with decision='plausibility'.", "Use it with --decision plausibility."),
        ("Wait, or pass use_weights='discount'.", "Wait, or pass --use-weights discount."),
        ("It is Pipeline(rule='a', decision='b').", "It is Pipeline(rule='a', decision='b')."),
        ("Set alpha=0.5 first.", "Set alpha=0.5 first."),
    ],
)
def test_hints_name_the_commands_options(message, expected):
    options = [click.Option(["--decision"]), click.Option(["--use-weights"])]
    assert in_options(message, click.Command("fuse", params=options)) == expected


def test_a_choice_that_the_command_lacks_is_not_offered():
    assert "on_total_conflict" not in in_options(str(TotalConflictError()), click.Command("check"))


def test_an_error_cannot_command_the_terminal(run):
    assert r"a\u202e.csv" in run("evaluate", "a\u202e.csv", status=1)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to handle")
def test_no_worker_outlives_a_terminated_command(tmp_path):
    Path(tmp_path, "slow.py").write_text(
        "import os, time, attrs, evidframe, evidframe.cli, evidframe.methods\n"
        "@evidframe.registry.register\n"
        "@attrs.frozen\n"
        "class Slow(evidframe.SimpleRule):\n"
        "    name = 'slow'\n"
        "    def one_case(self, sources):\n"
        "        open(f'{os.getpid()}.pid', 'w').close()\n"
        "        time.sleep(60)\n"
        "evidframe.cli.main('evaluate iris -m slow --repeats 1 -j 2'.split())\n"
    )
    # The workers inherit the pipe, so it closes only when the last of them has ended.
    with subprocess.Popen([sys.executable, "slow.py"], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        while not any(tmp_path.glob("*.pid")) and run.poll() is None:
            time.sleep(0.1)
        run.terminate()
        run.communicate(timeout=30)
    assert run.returncode == 128 + signal.SIGTERM
