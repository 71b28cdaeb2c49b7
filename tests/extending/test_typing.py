"""mypy, pyright and the checks at run time accept and reject the same programs."""

import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import evidframe
from evidframe import methods
from evidframe.errors import KindError
from tests.extending.examples import BUNDLED, REQUIRED
from tests.extending.programs import right, wrong

ROOT = Path(__file__).parents[2]
PROGRAMS = sorted(Path(right.__file__).parent.glob("*.py"))
# Enough rules to stand for every way of taking and giving kinds.
SAMPLE = ["Dempster()", "Yager()", "Conjunctive()", "CWAC()", "MGCR()", "CECR()", "GCECR()"]


def calls(role):
    plain = (e for e in BUNDLED if e.role == role and (e.role, e.name) not in REQUIRED)
    return [f"{entry.method.__name__}()" for entry in plain]


def compositions():
    weightings = [*calls("weighting"), "FixedWeighting([1])"]
    for rule, weighting in itertools.product(calls("rule"), weightings):
        if rule in ("Mean()", "Disjunctive()") and weighting.startswith("Complex"):
            rule = rule.replace("(", "[ComplexMass](")  # a rule for any kind is real by default
        yield f"FusionPipeline({rule}, {weighting})"
    for first, second in itertools.product(SAMPLE, repeat=2):
        yield f"Grouped([[0]], {first}, {second})"
        yield f"Switch({first}, {second})"
    for rule in SAMPLE:
        yield f"Normalized({rule})"
        yield f"Sequential({rule})"
        yield f"FusionPipeline(FusionPipeline({rule}), DengEntropyWeighting())"
        yield f"FusionPipeline(Grouped([[0]], {rule}, Yager()), JousselmeWeighting())"
        yield from (
            f"FusionPipeline({rule}, decision={decision})" for decision in calls("decision")
        )


def runs(expression):
    try:
        eval(expression, vars(methods) | vars(evidframe))
    except KindError:
        return False
    return True


def mypy(paths):
    command = [sys.executable, "-m", "mypy", "--strict", "--explicit-package-bases", *paths]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    found = re.findall(r"^(.*?):(\d+): error: (.*)", output, re.MULTILINE)
    return {(Path(path).name, int(line)): message for path, line, message in found}


def pyright(paths):
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    output = subprocess.run([*command, *paths], cwd=ROOT, capture_output=True, text=True).stdout
    return {
        (Path(found["file"]).name, found["range"]["start"]["line"] + 1): found["message"]
        for found in json.loads(output)["generalDiagnostics"]
        if found["severity"] == "error"
    }


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_a_type_checker_rejects_exactly_what_fails_at_run_time(checker, tmp_path):
    assert not any("cast(" in path.read_text(encoding="utf-8") for path in PROGRAMS)
    lines = ["from evidframe import *", "from evidframe.methods import *"]
    lines += [f"_{at} = {expression}" for at, expression in enumerate(compositions())]
    (generated := tmp_path / "generated.py").write_text("\n".join(lines), encoding="utf-8")
    expected = {
        (generated.name, number): line
        for number, line in enumerate(lines[2:], start=3)
        if not runs(line.partition(" = ")[2])
    }
    assert 100 < len(expected) < len(lines) / 2
    mistakes = Path(wrong.__file__).read_text(encoding="utf-8").splitlines()
    expected |= {("wrong.py", n): x for n, x in enumerate(mistakes, 1) if x.endswith("# rejected")}

    found = checker([generated, *PROGRAMS])
    assert not [expected[place] for place in expected.keys() - found.keys()]
    extra = [f"{place}: {found[place]}" for place in sorted(found.keys() - expected.keys())]
    assert not extra, "\n".join(extra)


@pytest.mark.parametrize("program", right.PROGRAMS)
def test_a_right_program_runs(program):
    program()


@pytest.mark.parametrize("mistake", wrong.MISTAKES)
def test_a_mistake_raises_a_clear_error(mistake):
    with pytest.raises(KindError, match=re.escape(mistake.__doc__)):
        mistake()
