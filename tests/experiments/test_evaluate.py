import csv
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from evidframe import registry
from evidframe.cli import main
from evidframe.io import save
from tests.experiments.test_methods import trusting


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f"{'ab'[row % 2]},{row % 2 + row % 7 / 5},{'uvw'[row % 3]}" for row in range(30)]
    Path("toy.csv").write_text("\n".join(["kind,size,colour", *lines, "a,,"]))


def evaluate(line, *more):
    arguments = ["evaluate", "--repeats=1", *line.split(), *map(str, more)]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_json_describes_a_file_with_words_and_blanks():
    result = evaluate("toy.csv --target kind --json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["rows"], document["features"]) == (0, 31, 2)
    assert document["classes"] == {"a": 16, "b": 15}
    methods = [entry["method"] for entry in document["results"]]
    assert methods == ["learned", "ode", "xu", "logistic_regression"]
    assert all(0.6 < entry["accuracy"] <= 1 for entry in document["results"])


def test_one_call_writes_a_results_section():
    result = evaluate(
        "iris wine -m ode -m naive_bayes -m svm:C=1e-9,kernel=poly,degree=2 --control ode --json "
        "--disturb 1 --curves c.csv --diagram d.svg -o r.csv -o r.md -o r.tex --metric f1_macro"
    )
    document = json.loads(result.stdout)
    assert [entry["dataset"] for entry in document["datasets"]] == ["iris", "wine"]
    assert [test["control"] for test in document["statistics"]["wilcoxon"]] == ["ode", "ode"]
    rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    assert len(rows) == 2 * 3 * 5
    assert document["datasets"][0]["results"][0]["f1_macro"] == pytest.approx(
        sum(float(row["f1_macro"]) for row in rows[:5]) / 5
    )
    assert len(Path("c.csv").read_text().splitlines()) == 1 + 2 * 5 * (3 + 11)
    assert "## Each method against ode" in Path("r.md").read_text()
    assert r"naive\_bayes" in Path("r.tex").read_text()
    assert "<svg" in Path("d.svg").read_text()


def test_a_third_partys_rule_is_named_like_any_other():
    with registry.scoped(trusting(0)):
        result = evaluate("iris -m ode -m trusting:source=3 --rule trusting --json")
    sepal, petal = json.loads(result.stdout)["results"]
    assert (sepal["method"], petal["method"]) == ("ode+trusting", "trusting:source=3")
    assert sepal["accuracy"] < 0.8 < 0.9 < petal["accuracy"]


def test_a_failure_is_shown_beside_the_other_results():
    result = evaluate("iris -m ode -m svm:C=-1")
    assert result.exit_code == 1
    assert "svm:C=-1 failed on iris" in result.stdout
    assert "±" in result.stdout.partition("iris  ")[2]


def test_mesothelioma_is_pointed_out_until_the_leak_is_ignored(data_dir):
    path = data_dir / "uci" / "mesothelioma.csv"
    warning = "'diagnosis_method' of mesothelioma gives the class away"
    assert warning in evaluate("-m ode", path).stdout
    assert warning in evaluate("-m ode --json", path).stderr
    assert "class away" not in evaluate("-m ode --ignore diagnosis_method", path).output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("toy.csv -o toy.csv", "is an input"),
        ("iris --checkpoint toy.csv", "not an evidframe checkpoint"),
        ("iris --checkpoint a.csv -o a.csv", "two things"),
        ("iris -o a.docx", "end its name in .csv"),
        ("iris -o nowhere/a.csv", "no folder"),
        ("iris --diagram d.png", "two or more data sets"),
        ("iris wine --control svm", "not one of the methods"),
        ("iris -m ode --control ode", "two or more methods"),
        ("iris --pipeline toy.csv", "toy.csv"),
        ("iris --pipeline toy.csv --rule yager", "either --pipeline or"),
        ("iris --rule nope", "no rule named 'nope'"),
        ("toy.csv --target knd", "kind"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_mistakes_stop_the_command_before_it_writes(line, message):
    before = Path("toy.csv").read_text()
    result = evaluate(line)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    assert [path.read_text() for path in Path().iterdir()] == [before]


def test_a_default_method_may_be_too_large_but_one_that_was_asked_for_may_not(monkeypatch):
    monkeypatch.setattr("evidframe.cli.evaluate.DEFAULT_METHODS", ("fu", "naive_bayes"))
    classes = np.repeat(range(24), 4)
    np.savetxt(
        "many.csv",
        np.c_[classes + np.linspace(0, 0.5, 96), classes],
        "%g",
        ",",
        header="x,y",
        comments="",
    )
    result = evaluate("many.csv --folds 2")
    assert result.exit_code == 0
    assert "many is too large for fu: " in result.stdout
    assert evaluate("many.csv --folds 2 -m fu").exit_code == 1


def test_a_saved_pipeline_fuses_for_each_generator_that_is_alone():
    save(registry.pipeline("yager", "jousselme", use_weights="average"), "mine.json")
    result = evaluate("iris -m xu -m xu+yager+jousselme -m xu+dempster --pipeline mine.json --json")
    saved, spelt_out, plain = json.loads(result.stdout)["results"]
    assert saved == spelt_out | {"method": "xu+mine"}
    assert saved["accuracy_deviation"] != plain["accuracy_deviation"]


def test_json_has_the_t_test_and_the_confusion_matrices_of_one_data_set():
    document = json.loads(evaluate("iris -m ode -m xu --control xu --confusion --json").stdout)
    ode, xu = document["results"]
    (test,) = document["statistics"]["corrected_t_test"]
    assert test["difference"] == pytest.approx(ode["accuracy"] - xu["accuracy"])
    assert np.trace(ode["confusion"]) / 150 == pytest.approx(ode["accuracy"])
