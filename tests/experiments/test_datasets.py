import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.externals._arff import BadAttributeType
from sklearn.utils import Bunch

from evidframe.errors import DataError, SettingError
from evidframe.experiments import compare, leaking_features, load_datasets


def test_bundled_data_sets_have_their_published_shapes():
    shapes = [data.features.shape for data in load_datasets(["iris", "wine", "wdbc", "digits"])]
    assert shapes == [(150, 4), (178, 13), (569, 30), (1797, 64)]


def test_files_of_one_name_are_told_apart(tmp_path):
    paths = [tmp_path / folder / "iris.csv" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text("x,class\n1,a\n2,b\n")
    assert [data.name for data in load_datasets([*paths, "iris"])] == [*map(str, paths), "iris"]


@pytest.mark.parametrize(
    "frame", [lambda columns: pd.DataFrame(columns).convert_dtypes(), pd.DataFrame, pl.DataFrame]
)
def test_data_frames_with_words_and_blanks_are_evaluated(frame):
    features = frame({"size": [1, None, 2, 9, 8, 7] * 4, "colour": ["r", "r", None, *"ggg"] * 4})
    comparison = compare(["decision_tree"], {"toy": (features, [*"aaabbb"] * 4)}, repeats=1)
    assert comparison.datasets[0].feature_names == ("size", "colour")
    assert comparison.summary()["toy"]["decision_tree"].mean == 1


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ("irsi", "Did you mean 'iris'"),
        ([], "no data set"),
        (["iris", "iris"], "given twice"),
        ((np.eye(2), np.arange(2)), "features, labels"),
        ({"toy": ([[1], [2]], [1])}, "a row for each label"),
        ({"toy": ([[1], [2]], ["a", None])}, "Row 2 has no label"),
    ],
)
def test_bad_sources_are_refused(sources, message):
    with pytest.raises((DataError, SettingError), match=message):
        load_datasets(sources)


def test_a_target_is_not_dropped_in_silence():
    with pytest.raises(SettingError, match="files only"):
        load_datasets("iris", target="petal width (cm)")


def test_openml_codes_become_words(monkeypatch):
    def fetch(*, name, **_):
        if name != "votes":
            raise ValueError("no such data set")
        return Bunch(
            data=np.array([[1.5, 1], [2.5, np.nan]]),
            target=np.array(["x", "y"], dtype=object),
            feature_names=["age", "vote"],
            target_names=["party"],
            categories={"vote": ["no", "yes"]},
        )

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    (data,) = load_datasets("openml:votes")
    assert (data.name, data.target) == ("votes", "party")
    assert data.features.tolist() == [[1.5, "yes"], [2.5, None]]
    with pytest.raises(DataError, match="openml:other: no such data set"):
        load_datasets("openml:other")


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (BadAttributeType(), "holds dates"),
        (ValueError("STRING attributes are not supported for array representation."), "free text"),
        (OSError("no route"), "no route. Check the connection"),
    ],
)
def test_what_keeps_an_openml_set_from_loading_is_named(monkeypatch, error, cause):
    def fetch(**_):
        raise error

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    with pytest.raises(DataError, match=cause):
        load_datasets("openml:1")


def test_each_way_of_giving_the_class_away_is_found():
    labels = np.repeat([0, 1], 20)
    shuffled = np.random.default_rng(0).permutation(40)
    columns = {
        "copy": labels,
        "copy with a blank": np.r_[np.nan, labels[1:]],
        "row number": np.arange(40),
        "code": np.where(labels, np.tile(["b", "d"], 20), np.tile(["a", "c"], 20)),
        "blank for one class": np.where(labels, np.nan, shuffled),
        "honest": labels + shuffled / 20,
        "shuffled id": shuffled,
        "name": [f"row {row:02}" for row in range(40)],
        "constant": np.ones(40),
        "empty": np.full(40, np.nan),
    }
    (data,) = load_datasets({"toy": (pd.DataFrame(columns), labels)})
    assert leaking_features(data) == list(columns)[:5]


def test_only_mesothelioma_leaks_among_the_papers_data_sets(data_dir):
    datasets = load_datasets(sorted((data_dir / "uci").glob("*.csv")))
    leaks = {data.name: found for data in datasets if (found := leaking_features(data))}
    assert leaks == {"mesothelioma": ["diagnosis_method"]}
