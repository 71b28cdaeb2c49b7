import csv
import shutil

import pytest
from click.testing import CliRunner

from evidframe.cli import main
from evidframe.errors import DataError
from evidframe.experiments import compare, reproduce
from evidframe.experiments.papers import cet, data_files, ode_bpa


def misprints(paper, tolerance):
    """The printed summaries that do not follow from the printed accuracies."""
    derived = paper.summaries(paper.PRINTED, paper.DATASETS)
    return {
        place: round(entry.value, 3)
        for place, entry in derived.items()
        if place in paper.PRINTED and entry.value != tolerance(place, paper.PRINTED[place].value)
    }


def test_printed_accuracies_give_the_printed_statistics():
    def tolerance(place, value):
        tiny = place.column.endswith("p") and value < 0.1
        return pytest.approx(value, rel=5e-3, abs=0) if tiny else pytest.approx(value, abs=1e-3)

    assert misprints(ode_bpa, tolerance) == {
        (5, "OTSU + RB Diverg", "mean"): 84.186,  # printed as 83.786
        (8, "Friedman", "F"): 23.732,  # printed to two decimals
        (8, "Friedman", "F p"): 0,  # printed as 1.11e-16, where 1 - cdf bottoms out
        (8, "ODE-BPA", "best"): 14,  # these three are each printed one lower
        (8, "Wang's Gaussian", "best"): 6,
        (8, "Xu's Gaussian", "best"): 5,
    }


def test_the_true_wilcoxon_test_is_not_the_printed_one():
    derived = ode_bpa.summaries(ode_bpa.PRINTED, ode_bpa.DATASETS)
    assert derived[9, "Wang's Gaussian", "Wilcoxon p"].value == pytest.approx(0.074, abs=1e-3)


def test_the_cet_summaries_follow_except_for_the_baselines_last_rows():
    wrong = misprints(cet, lambda place, value: pytest.approx(value, abs=0.011))
    baselines = list(cet.METHODS)[7:]
    assert set(wrong) == {(4, row, column) for row in ("Average", "Std") for column in baselines}
    assert wrong[4, "Average", "NaB"] == pytest.approx(84.22, abs=0.005)


def test_ode_bpa_meets_table_7(data_dir):
    files = [file for file in data_files("ode-bpa", data_dir) if file.stem != "blood_transfusion"]
    scores = compare("ode", files, folds=ode_bpa.FOLDS, repeats=3).scores()
    printed = [ode_bpa.PRINTED[7, name, "ODE-BPA"].value for name in scores.datasets]
    gaps = 100 * scores.column("ode") - printed
    assert len(gaps) == 24
    assert abs(gaps).max() < 3
    assert abs(gaps.mean()) < 0.5


def test_the_command_sets_our_figures_beside_the_printed_ones(tmp_path):
    path = tmp_path / "figures.csv"
    result = CliRunner().invoke(main, ["reproduce", "ode-bpa", "--repeats=1", "-o", str(path)])
    assert result.exit_code == 0
    assert all(f"Table {number}. " in result.stdout for number in range(3, 14))
    assert "Table 5. Mean accuracy (%) and rank of the ablations" in result.stdout
    assert "3 of the paper's 25" in result.stdout
    lines = csv.DictReader(path.read_text().splitlines())
    figures = {(line["table"], line["row"], line["column"]): line for line in lines}
    wine, unidentified = figures["7", "wine", "ODE-BPA"], figures["7", "wine", "Jiang's FuzzyEnv"]
    expected = 100 * compare("ode", "wine", repeats=1).scores().means()["ode"]
    assert (float(wine["ours"]), wine["printed"]) == (pytest.approx(expected), "93.07")
    assert f"{expected:.2f} ± {float(wine['our_deviation']):.2f} (93.07)" in result.stdout
    for column in "Gaussian + RB Diverg", "OTSU + RB Diverg":
        line = figures["4", "wine", column]
        assert float(line["ours"]) == pytest.approx(float(line["printed"]), abs=2)
    assert (unidentified["ours"], unidentified["printed"]) == ("", "96.38")
    assert figures["8", "Jiang's FuzzyEnv", "mean"]["ours"] == ""


def test_a_folder_with_some_of_the_data_fills_those_rows(data_dir, tmp_path):
    with pytest.raises(DataError, match="none of the paper's data sets"):
        reproduce("cet", tmp_path)
    shutil.copy(data_dir / "uci" / "iris.csv", tmp_path)
    result = reproduce("cet", tmp_path, repeats=1)
    absent = {place.row for place in result.printed.keys() - result.ours.keys()}
    assert absent == {"wine", "heart", "parkinsons", "australian"}
    assert "australian, heart, parkinsons, wine" in result.notes[0]
