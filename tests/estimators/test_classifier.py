import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from evidframe import Outcome, RealMass
from evidframe.errors import DataError, KindError, SettingError, TooLargeError
from evidframe.methods import MaxPignistic, Ode
from evidframe.sklearn import EvidentialClassifier, TieWarning, rejection_curve, u65, u80

X, y = load_iris(return_X_y=True)


@parametrize_with_checks([EvidentialClassifier("ode")])
def test_scikit_learns_contract(estimator, check):
    check(estimator)


def test_a_grid_search_reaches_nested_settings_of_names_and_objects():
    grid = {
        "evidentialclassifier__generator": ["ode", Ode()],
        "evidentialclassifier__generator__support__floor": [1e-9, 1.0],
    }
    search = GridSearchCV(make_pipeline(StandardScaler(), EvidentialClassifier("ode")), grid, cv=3)
    scores = search.fit(X, y).cv_results_["mean_test_score"]
    assert scores[0] == scores[2] != scores[1] == scores[3]
    model = EvidentialClassifier("ode", decision=MaxPignistic()).set_params(decision__threshold=0.7)
    assert model.get_params()["decision__threshold"] == 0.7
    with pytest.raises(SettingError, match="Did you mean 'threshold'"):
        model.set_params(decision__treshold=0.5)


@pytest.mark.parametrize("rule", ["dempster", "pcr6"])
def test_a_missing_value_is_an_absent_source(rule):
    gappy = np.column_stack([X[:, :3], np.full(len(X), np.nan)])
    with_gap = EvidentialClassifier("ode", rule=rule).fit(X, y).predict_mass(gappy)
    assert with_gap.isclose(
        EvidentialClassifier("ode", rule=rule).fit(X[:, :3], y).predict_mass(X[:, :3])
    )


def test_a_row_without_values_is_a_tie_and_predict_takes_the_first():
    model, nothing = EvidentialClassifier("ode").fit(X, y), [[np.nan] * 4]
    assert model.decide(nothing)[0].outcome is Outcome.TIE
    assert model.predict_mass(nothing)[0] == RealMass.vacuous(model.generator_.frame)
    with pytest.warns(TieWarning, match="tied in 40,000 of 60,000 rows") as caught:
        assert model.predict(np.tile([*nothing * 2, X[-1]], (20_000, 1)))[:3].tolist() == [0, 0, 2]
    assert len(caught) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("decision", ["interval_dominance", "pignistic:threshold=0.99"])
def test_an_open_decision_with_one_best_class_is_no_tie(decision):
    model = EvidentialClassifier("ode", decision=decision).fit([[0], [2], [4], [6]], list("aabb"))
    assert model.decide([[3.1]])[0].label is None
    assert model.predict([[3.1]]).tolist() == ["b"]


DAYS = pd.date_range("2020-01-01", periods=4)
SIZES = [1.0, 2.0, 4.0, 5.0]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"size": SIZES, "x1": DAYS}),
        pd.DataFrame({"x1": DAYS}),
        pd.DataFrame({"size": list("uvuv"), "x1": DAYS.tz_localize("UTC")}),
        pd.DataFrame({"size": SIZES, "x1": DAYS - DAYS[0]}),
        pd.DataFrame({"size": SIZES, "x1": DAYS.to_period("D")}),
        pd.DataFrame({"size": SIZES, "x1": [None, *DAYS.date[1:]]}),
        pl.DataFrame({"size": SIZES, "x1": list(DAYS.date)}),
        [list(row) for row in zip(SIZES, DAYS.date, strict=True)],
        np.c_[DAYS.to_numpy()],
    ],
)
def test_dates_are_refused_by_name(table):
    with pytest.raises(DataError, match=r"'x[01]' holds dates"):
        EvidentialClassifier().fit(table, list("aabb"))


@pytest.mark.parametrize("library", [pd, pl])
def test_dates_may_be_listed_as_categories(library):
    table = library.DataFrame({"size": [1.0] * 4, "day": DAYS[[0, 0, 1, 1]].to_numpy()})
    model = EvidentialClassifier("ode", categorical=["day"]).fit(table, list("aabb"))
    assert model.predict_proba(table)[:, 0].round().tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 2], "each of the 150 rows"),
        ([1, -1] * 75, "-1.0 in row 1"),
        ([np.nan] * 150, "nan in row 0"),
        ([0] * 150, "is zero"),
        (["heavy"] * 150, "must hold numbers"),
    ],
)
def test_bad_weights_are_refused(weights, cause):
    with pytest.raises(DataError, match=cause):
        EvidentialClassifier().fit(X, y, sample_weight=weights)


@pytest.mark.parametrize("labels", [["x", "NA", "猫"], [2.0, 1.0, -7.0], [30, 10, 20]])
@pytest.mark.parametrize("dtype", [None, object])
def test_any_labels(labels, dtype):
    named = np.array(labels, dtype=dtype)
    expected = named[EvidentialClassifier("ode").fit(X, y).predict(X)]
    assert (EvidentialClassifier("ode").fit(X, named[y]).predict(X) == expected).all()


def test_text_categories_and_gaps_read_alike_in_every_container():
    rows = [[1.0, "red"], [1.2, "red"], [None, "blue"], [3.1, "blue"], [2.9, None], [1.1, "red"]]
    labels, columns = list("aabbba"), ["size", "colour"]
    tables = [
        rows,
        np.array(rows, dtype=object),
        pd.DataFrame(rows, columns=columns),
        pd.DataFrame(rows, columns=columns).convert_dtypes(),
        pd.DataFrame(rows, columns=columns).astype({"colour": "category"}),
        pl.DataFrame(rows, schema=columns, orient="row"),
    ]
    coded = np.array([[1, 0], [1.2, 0], [np.nan, 5], [3.1, 5], [2.9, np.nan], [1.1, 0]])
    expected = EvidentialClassifier("ode", categorical=[1]).fit(coded, labels).predict_proba(coded)
    assert expected[2, 1] > 0.5
    for table in tables:
        found = EvidentialClassifier("ode").fit(table, labels).predict_proba(table)
        assert found == pytest.approx(expected)


def test_a_new_word_among_a_few_numerals_is_a_new_category_but_among_measurements_an_error():
    cylinders, labels = [["4"], ["4"], ["6"], ["6"], ["8"], ["8"]], list("aaabbb")
    model = EvidentialClassifier("ode").fit(cylinders, labels)
    assert model.predict_proba([["rotary"], ["12"]])[:, 1].round(1).tolist() == [0.5, 1]
    for measurements in ([[4], [4], [6], [6], [8], [8]], [[f"1.{at}"] for at in range(6)]):
        with pytest.raises(DataError, match="row 0 has 'rotary'"):
            model.fit(measurements, labels).predict([["rotary"]])


def test_errors_name_the_cell_or_the_part():
    model, far = EvidentialClassifier("ode").fit(X, y), np.tile(X, (400, 1))
    far[55_555, 2] = np.inf
    with pytest.raises(DataError, match="'x2' is infinite in row 55555"):
        model.predict(far)
    with pytest.raises(DataError, match=r"'x2' is infinite in row 5\."):
        model.fit(far[55_550:55_560], y[:10], [0, 0, 0, 1, 1, 2, 2, 2, 2, 2])
    with pytest.raises(DataError, match="Row 1 has no class"):
        model.fit(X[:2], np.array(["a", None]))
    with pytest.raises(KindError, match="Dempster takes RealMass"):
        EvidentialClassifier("complex_gaussian", "dempster").fit(X, y)


@pytest.mark.parametrize(
    ("generator", "rule"),
    [("xu", "dempster"), ("triangular_open", "gcr"), ("complex_gaussian", "cecr")],
)
def test_the_rule_follows_the_generators_kind(generator, rule):
    model = EvidentialClassifier(generator).fit(X, y)
    assert model.pipeline_.rule.name == rule
    assert model.predict(X[[0, 75, 120]]).tolist() == [0, 1, 2]


def test_memory_does_not_grow_with_the_rows_and_chunks_do_not_show():
    wine, classes = load_wine(return_X_y=True)
    model, peaks = EvidentialClassifier("ode").fit(wine, classes), []
    for copies in 100, 1000:
        rows = np.tile(wine, (copies, 1))
        tracemalloc.start()
        probabilities = model.predict_proba(rows)
        peaks.append(tracemalloc.get_traced_memory()[1] - 2 * probabilities.nbytes)
        tracemalloc.stop()
        assert probabilities[-len(wine) :] == pytest.approx(model.predict_mass(wine).pignistic())
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(("count", "features"), [(100, 32), (200, 40)])
def test_many_classes_are_refused_with_a_way_out_that_works(count, features):
    rows, classes = make_blobs(2000, features, centers=count, center_box=(-2, 2), random_state=0)
    with pytest.raises(TooLargeError, match="plausibility"):
        EvidentialClassifier("ode").fit(rows, classes).predict(rows)
    model = EvidentialClassifier("ode", decision="plausibility").fit(rows, classes)
    masses = model.generator_.sources(rows[:20]).masses
    contour = np.prod([mass.contour() for mass in masses], axis=0)
    assert model.predict_proba(rows[:20]) == pytest.approx(contour / contour.sum(1)[:, None])


@pytest.mark.filterwarnings("ignore:The best classes are tied")
@pytest.mark.parametrize(
    "parts",
    [
        ["ode"],
        ["knn"],
        ["triangular"],
        ["triangular_open", "mgcr"],
        ["complex_gaussian:phase=0.3", "cecr", None, "cbet"],
        ["xu", "pcr6", "jousselme", "plausibility"],
        ["kang", "yager", None, "interval_dominance"],
    ],
)
def test_a_row_alone_gets_the_answers_that_it_gets_among_others(parts):
    model = EvidentialClassifier(*parts).fit(X, y)
    rows = np.array([X[70], [5, np.nan, 1.4, 2.1], [np.nan] * 4, X[0] + 100])
    for method in model.predict, model.predict_set:
        assert [answer for row in rows for answer in method(row[None])] == list(method(rows))
    alone = np.vstack([model.predict_proba(row[None]) for row in rows])
    assert alone == pytest.approx(model.predict_proba(rows))


def test_sets_rejection_and_unknown_classes():
    model = EvidentialClassifier("ode").fit([[0], [1], [2], [4], [5], [6]], list("aaabbb"))
    rows, both = [[0], [3], [3.2], [np.nan]], {"a", "b"}
    assert model.predict_set(rows) == [{"a"}, both, both, both]
    assert model.predict_set(rows, by="pignistic") == [{"a"}, both, {"b"}, both]
    assert model.predict_set(rows, by="pignistic", reject_below=0.9)[:3] == [{"a"}, both, both]
    assert model.predict_set(rows, by="interval_dominance", unknown_above=0.99)[::3] == [
        {"a"},
        set(),
    ]
    open_world = EvidentialClassifier("triangular_open", "mgcr").fit(X, y)
    assert open_world.predict_set([X[0], X[0] + 100]) == [{0}, set()]


def test_utilities_and_the_rejection_curve():
    sets = [{"a"}, {"a", "b"}, {"a", "b", "c"}, {"b"}, set()]
    assert u65(["a"] * 5, sets) == pytest.approx((1 + 0.65 + 1.6 / 3 - 0.6 / 9) / 5)
    assert u80(["a"] * 5, sets) == pytest.approx((1 + 0.8 + 2.2 / 3 - 1.2 / 9) / 5)
    with pytest.raises(DataError, match="set of classes"):
        u65(["a"], ["a"])
    truth, guess, sureness = np.random.default_rng(0).integers(0, 4, (3, 50))
    curve = rejection_curve(truth, guess, sureness)
    for threshold, rejected, accuracy in zip(
        curve.thresholds, curve.rejected, curve.accuracy, strict=True
    ):
        kept = sureness >= threshold
        assert (rejected, accuracy) == pytest.approx(
            (1 - kept.mean(), (truth == guess)[kept].mean())
        )


@pytest.mark.parametrize("weighting", [None, "jousselme"])
def test_an_explanation_agrees_with_blanking_each_feature(weighting):
    table = pd.DataFrame(X, columns=list("pqrs"))
    model = EvidentialClassifier("ode", weighting=weighting).fit(table, y)
    explanation, row = model.explain(table, 70), table.iloc[[70]]
    assert explanation.probabilities == pytest.approx(model.predict_proba(row)[0])
    for at, name in enumerate(explanation.names):
        change = model.predict_proba(row) - model.predict_proba(row.assign(**{name: np.nan}))
        assert explanation.effects[at] == pytest.approx(change[0, explanation.label])
    assert explanation.table().rows[0][0] == "pqrs"[np.abs(explanation.effects).argmax()]


def test_a_table_of_codes_is_not_copied_but_an_unknown_code_is_missing():
    table = np.arange(12.0)[:, None]
    coding = EvidentialClassifier("ode", categorical=[0]).fit(table, [0, 1] * 6).generator_.coding
    assert np.shares_memory(coding.encode(table), table)
    np.testing.assert_equal(
        coding.encode(np.array([[11], [12], [0.5]])), [[11], [np.nan], [np.nan]]
    )
