import csv
import threading

import attrs
import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_wine
from sklearn.dummy import DummyClassifier
from sklearn.metrics import confusion_matrix, fbeta_score, make_scorer
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import ExtraTreeClassifier

from evidframe.errors import DataError, SettingError
from evidframe.experiments import compare, load_datasets


class FailsOnWine(GaussianNB):
    def fit(self, features, labels):
        if features.shape[1] == 13:
            raise RuntimeError("too many features")
        return super().fit(features, labels)


def scores(comparison):
    return [{**row, "seconds": None} for row in comparison.rows()]


def recalled(methods, datasets, path, **settings):
    """How many folds came from the checkpoint."""
    calls = []
    settings = {"repeats": 1, "progress": lambda done, total: calls.append(done)} | settings
    assert not compare(methods, datasets, checkpoint=path, **settings).failures
    return calls[0]


def test_each_fold_scores_as_in_scikit_learn():
    metrics = ["accuracy", "f1_macro", "neg_log_loss"]
    folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=7)
    expected = cross_validate(GaussianNB(), *load_wine(return_X_y=True), cv=folds, scoring=metrics)
    comparison = compare({"nb": GaussianNB()}, "wine", folds=3, repeats=2, seed=7, metrics=metrics)
    for metric in metrics:
        values = expected[f"test_{metric}"]
        assert [row[metric] for row in comparison.rows()] == pytest.approx(values)
        summary = comparison.summary(metric)["wine"]["nb"]
        assert summary == pytest.approx((values.mean(), values.std(ddof=1)))


def test_a_failing_method_is_reported_and_the_rest_are_ranked():
    methods = {"bad": FailsOnWine(), "nb": GaussianNB(), "guess": DummyClassifier()}
    calls = []
    comparison = compare(methods, ["iris", "wine"], repeats=6, progress=lambda *c: calls.append(c))
    assert list(map(str, comparison.failures)) == [
        "bad failed on wine: RuntimeError: too many features"
    ]
    assert comparison.summary()["iris"]["bad"] == comparison.summary()["iris"]["nb"]
    assert comparison.scores().average_ranks() == {"nb": 1, "guess": 2}
    assert comparison.table().rows[1][1] == "failed"
    assert "too many features" in str(comparison.report(control="bad"))
    assert calls[-1] == (180, 180)


def test_an_estimator_that_cannot_be_copied_fails_alone():
    class Forgets(GaussianNB):
        def __init__(self, size=1):
            pass

    comparison = compare({"bad": Forgets(), "nb": GaussianNB()}, "iris", repeats=1)
    assert (comparison.complete, comparison.failures[0].method) == (["nb"], "bad")


def test_an_interrupted_run_goes_on_to_the_same_result(tmp_path):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    path, methods = tmp_path / "run.jsonl", {"tree": ExtraTreeClassifier()}
    with pytest.raises(KeyboardInterrupt):
        compare(methods, "iris", repeats=8, checkpoint=path, progress=interrupt)
    with path.open("a") as file:
        file.write('\n{"key": "cut sho')
    assert recalled(methods, "iris", path, repeats=8) == 25
    assert recalled(methods, "iris", path, repeats=9) == 40
    resumed = compare(methods, "iris", repeats=8, checkpoint=path)
    assert scores(resumed) == scores(compare(methods, "iris", repeats=8))


def test_nothing_is_reused_once_data_or_settings_change(tmp_path):
    path, nb = tmp_path / "run.jsonl", {"nb": GaussianNB()}
    (iris,) = load_datasets("iris")
    features = iris.features.copy()
    features[70, 2] += 1e-9
    assert [recalled(nb, iris, path), recalled(nb, "iris", path)] == [0, 5]
    assert recalled(nb, attrs.evolve(iris, features=features), path) == 0
    assert recalled(nb, attrs.evolve(iris, labels=np.roll(iris.labels, 1)), path) == 0
    assert recalled({"nb": GaussianNB(var_smoothing=1)}, iris, path) == 0
    for change in ({"seed": 1}, {"folds": 4}, {"metrics": ["f1_macro"]}):
        assert recalled(nb, iris, path, **change) == 0


def test_nothing_is_reused_once_the_users_code_changes(tmp_path):
    def script(answer, helper="0"):
        scope = {"__name__": "script", "np": np}
        exec(
            f"def helper(): return {helper}\n"
            "class Mine:\n"
            "    def fit(self, X, y): self.y = y\n"
            f"    def predict(self, X): return np.full(len(X), self.y[{answer} + helper()])",
            scope,
        )
        return {"mine": scope["Mine"]()}

    versions = [script(0), script(0), script(-1), script(0, helper="1")]
    assert [recalled(mine, "iris", tmp_path / "run") for mine in versions] == [0, 5, 0, 0]


def test_a_method_that_cannot_be_digested_is_run_again(tmp_path):
    lock = threading.Lock()

    class Locked(ClassifierMixin, BaseEstimator):
        def fit(self, features, labels):
            with lock:
                self.first_ = labels[0]

        def predict(self, features):
            return np.full(len(features), self.first_)

    assert [recalled({"a": Locked()}, "iris", tmp_path / "run") for _ in range(2)] == [0, 0]


def test_another_file_is_not_taken_for_a_checkpoint(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes")
    with pytest.raises(DataError, match="not an evidframe checkpoint"):
        compare(["naive_bayes"], "iris", checkpoint=path)
    assert path.read_text() == "my notes"


def test_names_stay_text_in_every_export():
    comparison = compare({"=a_b|<i>": GaussianNB(), "x": DummyClassifier()}, "iris", repeats=1)
    rows = list(csv.DictReader(comparison.to_csv().splitlines()))
    assert rows[0]["method"] == "'=a_b|<i>"
    assert [float(row["accuracy"]) for row in rows] == [r["accuracy"] for r in comparison.rows()]
    assert r"=a_b\|&lt;i&gt;" in comparison.to_markdown()
    assert r"=a\_b\textbar{}\textless{}i" in comparison.to_latex()
    assert comparison.to_latex().count(r"\textbf") == 1


def test_rare_classes_and_tiny_tables_are_cross_validated():
    rare = np.arange(21.0)[:, None], [0] * 10 + [1] * 10 + [2]
    tiny = np.arange(6.0)[:, None], [*"aaabbb"]
    comparison = compare(["decision_tree"], {"rare": rare, "tiny": tiny}, repeats=1)
    assert (comparison.splits("rare"), comparison.splits("tiny")) == ((1, 5), (1, 3))


@pytest.mark.parametrize(
    ("labels", "message"), [(np.zeros(30), "only one value"), (np.arange(30), "an id or a measure")]
)
def test_a_column_that_holds_no_classes_is_refused(labels, message):
    with pytest.raises(DataError, match=message):
        compare(["naive_bayes"], {"toy": (np.eye(30), labels)})


@pytest.mark.parametrize(
    "setting",
    [{"folds": 1}, {"repeats": 0}, {"repeats": 1.5}, {"seed": -1}, {"jobs": 0}, {"metrics": "f"}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(SettingError, match=next(iter(setting)).rstrip("s")):
        compare(["naive_bayes"], "iris", **setting)


@pytest.mark.parametrize(
    ("classes", "metric", "offer"), [("ab", "f1", "f1_macro"), ("abc", "roc_auc", "roc_auc_ovr")]
)
def test_a_metric_that_cannot_score_the_classes_is_refused_first(classes, metric, offer):
    data = {"few": (np.arange(6.0 * len(classes))[:, None], np.repeat(list(classes), 6))}
    with pytest.raises(SettingError, match=f"classes of few. Use {offer},"):
        compare("naive_bayes", data, metrics=[metric])
    assert not compare("naive_bayes", data, folds=2, repeats=1, metrics=[offer]).failures


def test_any_scorer_is_measured_as_in_scikit_learn():
    features, labels = load_wine(return_X_y=True)
    scorers = {"f2": make_scorer(fbeta_score, beta=2, average="macro"), "loss": "neg_log_loss"}
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1, random_state=0)
    expected = cross_validate(GaussianNB(), features, labels, cv=folds, scoring=scorers)
    comparison = compare(GaussianNB(), "wine", repeats=1, metrics=scorers)
    for name in scorers:
        assert [row[name] for row in comparison.rows()] == pytest.approx(expected[f"test_{name}"])
    unnamed = compare(GaussianNB(), "wine", repeats=1, metrics=scorers["f2"])
    assert unnamed.metrics == ("accuracy", "fbeta_score")


@pytest.mark.parametrize(
    ("metrics", "message"),
    [([fbeta_score], "make_scorer"), ({"fold": "f1_macro"}, "is taken"), ("u66", "mean 'u65'")],
)
def test_a_metric_that_would_mislead_is_refused(metrics, message):
    with pytest.raises(SettingError, match=message):
        compare("naive_bayes", "iris", metrics=metrics)


def test_u65_pays_a_right_pair_065_and_a_plain_classifier_its_accuracy():
    class Hedges(GaussianNB):
        def predict_set(self, features):
            return [frozenset({"setosa", "virginica"})] * len(features)

    methods = {"pair": Hedges(), "plain": GaussianNB(), "never sure": "xu+pignistic:threshold=1"}
    noise = np.tile([0.0, 1, 2, 3, 4], 30)[:, None], load_datasets("iris")[0].labels
    comparison = compare(methods, {"noise": noise}, repeats=1, metrics=["u65", "u80"])
    u65 = comparison.scores("u65").means()
    assert u65["pair"] == pytest.approx(0.65 * 2 / 3)
    assert u65["plain"] == comparison.scores().means()["plain"]
    assert u65["never sure"] == pytest.approx(1.6 / 3 - 0.6 / 9)
    assert comparison.scores("u80").means()["pair"] == pytest.approx(0.8 * 2 / 3)


def test_the_confusion_matrix_is_scikit_learns_also_from_a_checkpoint(tmp_path):
    features, labels = load_wine(return_X_y=True)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = confusion_matrix(labels, cross_val_predict(GaussianNB(), features, labels, cv=folds))
    for _ in range(2):
        comparison = compare({"nb": GaussianNB()}, "wine", repeats=1, checkpoint=tmp_path / "run")
        assert comparison.confusion("nb").counts.tolist() == expected.tolist()
    assert comparison.confusion("nb").plot().axes[0].get_ylabel() == "true class"


def test_an_answer_that_is_no_class_has_a_column_of_its_own():
    class Shrugs(GaussianNB):
        def predict(self, features):
            return np.full(len(features), "?")

    table = compare({"a": Shrugs()}, "iris", repeats=2).confusion("a").table()
    assert (table.header[-1], table.rows[0]) == ("other", ("setosa", "0", "0", "0", "100"))


def test_one_data_set_gets_the_paired_t_test_with_its_variance_corrected():
    comparison = compare(["naive_bayes", "decision_tree"], "wine", folds=4, repeats=3)
    bayes, tree = (trial.values.ravel() for trial in comparison.trials)
    t = stats.ttest_rel(tree, bayes).statistic / np.sqrt(1 + 12 / 3)
    (test,) = comparison.t_tests()
    assert (test.control, test.statistic) == ("naive_bayes", pytest.approx(t))
    assert test.p_value == pytest.approx(2 * stats.t.cdf(t, 11))
    assert f"{t:.2f}" in str(comparison).partition("corrected resampled t-test")[2]


def test_a_checkpoint_of_the_first_version_opens_and_keeps_its_lines(tmp_path):
    old = '{"evidframe": "checkpoint", "version": 1}\n\n{"key": "3f", "folds": {"0": [0.01, 0.9]}}'
    (path := tmp_path / "run.jsonl").write_text(old)
    assert [recalled("naive_bayes", "iris", path) for _ in range(2)] == [0, 5]
    assert path.read_text().startswith(old)
