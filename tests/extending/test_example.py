"""The example plugin: the tutorial builds exactly it, and its methods run by name."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from sklearn.datasets import load_wine

from evidframe import Frame, RealMass, registry
from evidframe.sklearn import EvidentialClassifier

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "plugins/evidframe-example"
installed = pytest.mark.skipif(
    not find_spec("evidframe_example"), reason="needs: pip install -e plugins/evidframe-example"
)


def test_the_tutorial_holds_exactly_the_files_of_the_example():
    page = (ROOT / "docs/guides/plugin-tutorial.md").read_text(encoding="utf-8")
    shown = dict(re.findall(r'```\w+ title="(.+?)"\n(.*?)```', page, re.DOTALL))
    paths = [EXAMPLE / "pyproject.toml", *EXAMPLE.glob("src/**/*.py"), *EXAMPLE.glob("tests/*.py")]
    assert shown == {p.relative_to(EXAMPLE).as_posix(): p.read_text("utf-8") for p in paths}


@installed
def test_it_is_found_through_its_entry_point():
    own = [(e.role, e.name) for e in registry.entries() if e.distribution == "evidframe-example"]
    assert own == [("rule", "pcr1"), ("weighting", "falsity")]


@installed
def test_its_methods_run_by_name_in_a_pipeline():
    frame = Frame.of(["a", "b"])
    a, b = RealMass(frame, {"a": 1}), RealMass(frame, {"b": 0.75, frame.theta: 0.25})
    result = registry.pipeline("pcr1", "falsity", use_weights="discount").run([a, a, b])
    # The third source keeps a quarter: b 3/16. That is K, shared as 2 : 3/16 : 13/16 over 3.
    expected = {"a": 15 / 16, "b": 3 / 256, frame.theta: 13 / 256}
    assert result.fused.isclose(RealMass(frame, expected))


@installed
def test_its_methods_run_by_name_in_the_estimator_on_thirteen_features():
    rows, classes = load_wine(return_X_y=True)
    model = EvidentialClassifier("ode", rule="pcr1", weighting="falsity").fit(
        rows[::2], classes[::2]
    )
    assert [type(model.pipeline_.rule).__name__, model.pipeline_.weighting.name] == [
        "PCR1",
        "falsity",
    ]
    assert model.score(rows[1::6], classes[1::6]) > 0.7  # guessing the largest class scores 0.4


@installed
def test_its_methods_run_by_name_in_evaluate(run):
    table = run("evaluate", "iris", "-m", "ode+pcr1+falsity", "--repeats", 1, "--folds", 2)
    assert "ode+pcr1+falsity" in table
    assert float(re.search(r"iris +([\d.]+) ±", table)[1]) > 80
