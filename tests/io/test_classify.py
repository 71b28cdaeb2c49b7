import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_iris

from evidframe import SimpleGenerator, conflict, registry
from evidframe.cli import main
from evidframe.io import save
from evidframe.sklearn import EvidentialClassifier

SHEETS = Path(__file__).parent / "sheets"
TRAIN = "id,x,site,kind\n" + "".join(
    f"{n},{n + 10 * (n > 4)}.5,{'north' if n > 4 else 'south'},{'=high' if n > 4 else 'NA'}\n"
    for n in range(10)
)


def run(*arguments):
    return CliRunner().invoke(main, ["classify", *map(str, arguments)], catch_exceptions=False)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_command_gives_what_the_estimator_gives(text_file, tmp_path):
    X, y = load_iris(return_X_y=True)
    train = "".join(f"{','.join(map(str, row))},{label}\n" for row, label in zip(X, y, strict=True))
    new = "".join(f"{d};{c};s{at};{b};{a}\n" for at, (a, b, c, d) in enumerate(X))
    result = run(
        text_file("a,b,c,d,kind\n" + train, "train.csv"),
        text_file("D;C;tag;B;A\n" + new.replace(".", ",")),
        *("-o", tmp_path / "out.csv", "--generator", "ode", "--digits", 17),
    )
    assert (result.exit_code, result.stdout) == (0, "")
    header, *rows = (row[1:] for row in csv.reader((tmp_path / "out.csv").read_text().split()))
    assert header == ["tag", "prediction", "P(0)", "P(1)", "P(2)", "ignorance", "conflict"]
    model = EvidentialClassifier("ode").fit(X, y)
    assert [row[:2] for row in rows] == [[f"s{n}", str(k)] for n, k in enumerate(model.predict(X))]
    ignorance = model.predict_mass(X).mass((0, 1, 2))
    expected = np.c_[model.predict_proba(X), ignorance, conflict(next(model.sources(X)).masses)]
    np.testing.assert_allclose(np.array(rows)[:, 2:].astype(float), expected, rtol=1e-9, atol=1e-15)


def test_ids_are_carried_labels_stay_text_and_doubt_is_shown(text_file):
    new = text_file("site,x,id,conflict\nSouth,1,007,a\nnorth,18,@b,\n\nwest,?,c,\n")
    result = run(text_file(TRAIN, "train.csv"), new)
    rows = rows_of(result.stdout)
    assert [row["line"] for row in rows] == ["2", "3", "5"]
    assert [row["id"] for row in rows] == ["007", "'@b", "c"]
    assert [row["prediction"] for row in rows] == ["NA", "'=high", "tie between {=high, NA}"]
    assert (rows[2]["ignorance"], rows[0]["conflict (input)"]) == ("1", "a")
    assert "Left out: id." in result.stderr
    assert "taken as missing: 'west'" in result.stderr


def test_ids_stay_with_their_rows_in_a_long_table(text_file, monkeypatch):
    monkeypatch.setattr("evidframe.io.columns._CHUNK_CELLS", 300)
    monkeypatch.setattr("evidframe.sklearn.classifier._CHUNK_CELLS", 300)
    sides = np.random.default_rng(0).integers(2, size=1_000)
    new = "id,x,site\n" + "".join(("NA,1,south\n", "=high,18,north\n")[side] for side in sides)
    rows = rows_of(run(text_file(TRAIN, "train.csv"), text_file(new), "--generator", "ode").stdout)
    assert len(rows) == len(sides)
    assert all(row["id"] == row["prediction"] for row in rows)


def test_a_threshold_leaves_rows_undetermined(text_file):
    files = text_file(TRAIN, "train.csv"), text_file("x,site\n?,?\n")
    [row] = rows_of(run(*files, "--decision", "pignistic:threshold=0.9").stdout)
    assert row["prediction"] == "cannot be determined"


@pytest.mark.parametrize(
    ("train", "new", "options", "message"),
    [
        (TRAIN, "x,site\n1,north\nmany,south\n", [], "line 3: column 'x' holds 'many'"),
        (TRAIN, "x,place\n1,north\n", [], "lacks the training column 'site'"),
        (TRAIN, TRAIN, ["--rule", "demster"], "Did you mean 'dempster'"),
        (TRAIN, TRAIN, ["--target", "class"], "no column 'class'"),
        (TRAIN, TRAIN, ["-o", "new.csv"], "is an input"),
        (TRAIN, TRAIN, ["-o", "train.csv"], "is an input"),
        (TRAIN, TRAIN, ["-o", "out.xlsx"], "The output is CSV"),
        (TRAIN.replace("=high", "NA"), TRAIN, [], "one class only"),
    ],
    ids=lambda value: str(value)[-15:],
)
def test_errors_are_short_and_change_no_file(text_file, monkeypatch, train, new, options, message):
    files = {"train.csv": train, "new.csv": new, "out.csv": "old"}
    for name, text in files.items():
        folder = text_file(text, name).parent
    monkeypatch.chdir(folder)
    result = run("train.csv", "new.csv", "-o", "out.csv", *options)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    assert {file.name: file.read_text() for file in folder.iterdir()} == files


@pytest.mark.parametrize("command", ["classify {0} {0} --generator", "evaluate {0} --method"])
def test_errors_call_a_column_by_its_name(text_file, monkeypatch, command):
    class Halves(SimpleGenerator):
        name = "halves"

        def one_case(self, value, samples):
            return {"NA": 0.5}

    monkeypatch.chdir(text_file(TRAIN.replace("x", "weight")).parent)
    with registry.scoped(Halves):
        result = CliRunner().invoke(main, [*command.format("table.csv").split(), "halves"])
    assert "of weight it gave" in " ".join(result.output.split())


@pytest.mark.parametrize("generator", ["complex_gaussian", "triangular_open"])
def test_the_default_rule_suits_the_generator(text_file, generator):
    files = text_file(TRAIN, "train.csv"), text_file("x,site\n2.5,south\n")
    result = run(*files, "--ignore", "site", "--generator", generator)
    assert [row["prediction"] for row in rows_of(result.stdout)] == ["NA"]


def test_the_sheet_of_the_new_rows_is_asked_for_by_its_own_option(text_file, workbook):
    rows = [["x", "site"], [1, "south"], [2, "south"]]
    result = run(text_file(TRAIN), workbook(May=rows, June=rows))
    assert "'May', 'June' with --new-sheet." in result.output


@pytest.mark.parametrize("date", ["2026-03-{:02}", "{}.3.2026", "3/{}/26 14:05"])
@pytest.mark.parametrize(("days", "is_copied"), [(20, True), (3, False)])
def test_many_dates_are_no_feature(text_file, date, days, is_copied):
    rows = "".join(f"{date.format(1 + n % days)},{n},{n > 20}\n" for n in range(40))
    files = (
        text_file("seen,x,kind\n" + rows, "train.csv"),
        text_file(f"seen,x\n{date.format(28)},5\n"),
    )
    [row] = rows_of(run(*files, "--generator", "ode").stdout)
    assert (row["prediction"], "seen" in row) == ("False", is_copied)


def test_a_running_number_is_not_learnt():
    files = SHEETS / "row_number_train.csv", SHEETS / "row_number_new.csv"
    result = run(*files)
    assert "2 features. Left out: 1." in result.stderr
    expected = ["oak"] * 4 + ["ash"] * 4 + ["elm"] * 4
    assert [row["prediction"] for row in rows_of(result.stdout)] == expected
    kept = run(*files, "--keep", 1, "--generator", "ode").stderr
    assert ("3 features." in kept, "can be read from '1' alone" in kept) == (True, True)


@pytest.mark.parametrize(
    ("file", "code", "message"),
    [
        ("row_names.csv", 0, "2 features. Left out: row.names."),
        ("id_with_a_repeat.csv", 0, "2 features. Left out: id."),
        ("class_first.csv", 1, "33 different values in 42 rows.* --target"),
        ("missing_class.arff", 0, r"(?s)skipped 1 row with no class .*\(line 10\).* 29 rows"),
        ("free_text.arff", 1, "has only 'note'"),
        ("stray_class.csv", 0, "(?s)'N/A' is only in line 13.*'Yse' is only in line 8.*'Yes'"),
    ],
)
@pytest.mark.filterwarnings("always:.*no class")
def test_doubtful_training_tables(file, code, message):
    result = run(SHEETS / file, SHEETS / file, "--generator", "ode")
    assert result.exit_code == code
    assert re.search(message, result.stderr)


def test_useless_features_and_a_guessed_encoding_are_named(text_file):
    rows = "".join(f"{n % 7}.5,3,w{n % 25},{'défaut' if n % 2 else 'bon'}\n" for n in range(30))
    path = text_file("x,site,word,kind\n" + rows, encoding="cp1252")
    notes = run(path, path, "--generator", "ode").stderr
    assert re.search("(?s)guessed to be Windows-1252.*no use: 'site'.*twice in 'word'", notes)
    assert "guessed" not in run(path, path, "--generator", "ode", "--encoding", "cp1252").stderr


def test_a_saved_pipeline_fuses_and_decides(text_file, tmp_path):
    files = (
        text_file(TRAIN, "train.csv"),
        text_file("x,site\n6,south\n1,south\n"),
        "--generator=ode",
    )
    save(registry.pipeline("yager", "jousselme", "pignistic:threshold=0.9"), tmp_path / "p.json")
    typed = run(
        *files, "--rule=yager", "--weighting=jousselme", "--decision=pignistic:threshold=0.9"
    )
    assert (
        run(*files, "--pipeline", tmp_path / "p.json").stdout == typed.stdout != run(*files).stdout
    )
    assert "either" in run(*files, "--pipeline", tmp_path / "p.json", "--rule=yager").stderr


def test_decisions_are_given_where_the_fused_mass_is_too_large(text_file):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 100
    X = rng.normal(size=(100, 40))[y] + rng.normal(size=(400, 40)) / 3
    header = ",".join(f"f{at}" for at in range(40)) + ",kind\n"
    lines = [f"{','.join(map(str, row))},k{label}\n" for row, label in zip(X, y, strict=True)]
    files = text_file(header + "".join(lines), "train.csv"), text_file(header + "".join(lines[:5]))
    result = run(*files, "--generator", "ode", "--decision", "plausibility")
    model = EvidentialClassifier("ode", decision="plausibility").fit(
        X, [f"k{label}" for label in y]
    )
    rows = rows_of(result.stdout)
    assert [row["prediction"] for row in rows] == model.predict(X[:5]).tolist()
    assert ("ignorance" in rows[0], "left out" in result.stderr) == (False, True)
