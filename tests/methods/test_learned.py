import pickle

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from evidframe import RealMass
from evidframe.errors import TooLargeError
from evidframe.methods import Learned
from evidframe.sklearn import EvidentialClassifier
from evidframe_methods.generators.learned import (
    additive,
    familiarity,
    generator,
    kernel,
    relevance,
    trees,
    voices,
)
from evidframe_methods.generators.learned.examples import Examples

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
IRIS, SPECIES = load_iris(return_X_y=True)


def fit(rows, labels, **settings):
    return EvidentialClassifier(generator="learned", **settings).fit(rows, labels)


def ignorance(model, rows):
    fused = model.predict_mass(rows)
    return fused.mass(fused.frame.theta)


def examples(rows=30):
    points, classes = make_blobs(rows, 3, centers=3, cluster_std=6, random_state=1)
    rng = np.random.default_rng(0)
    return Examples.shuffled((points / 8).astype(np.float32), classes, rng, rng.uniform(1, 4, rows))


@pytest.fixture(scope="module")
def iris():
    return fit(IRIS, SPECIES)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_sources_are_real_masses_on_single_classes_and_the_frame(iris):
    sources = iris.generator_.sources(IRIS[70:71])
    assert sources.names == ("kernel", "additive", "trees")
    for source in sources.masses:
        masses = source[0].to_dict()
        assert type(source) is RealMass
        assert set(masses) == {frozenset(s) for s in ([0], [1], [2], [0, 1, 2])}
        assert sum(masses.values()) == pytest.approx(1)


def test_it_is_accurate_and_calibrated_on_wine():
    rows, labels = load_wine(return_X_y=True)
    model, folds = EvidentialClassifier("learned"), StratifiedKFold(5, shuffle=True, random_state=0)
    probabilities = cross_val_predict(model, rows, labels, cv=folds, method="predict_proba")
    assert np.mean(probabilities.argmax(axis=1) == labels) > 0.96
    assert log_loss(labels, probabilities) < 0.1


def test_it_finds_an_interaction_among_irrelevant_features(rng):
    rows = rng.normal(size=(600, 10))
    labels = rows[:, 0] * rows[:, 1] > 0
    model = fit(rows[:300], labels[:300])
    assert model.score(rows[300:], labels[300:]) > 0.9
    assert set(np.argsort(model.generator_.model.relevance)[-2:]) == {0, 1}


def test_it_is_not_sure_about_noise(rng):
    rows, labels = rng.normal(size=(600, 8)), rng.integers(2, size=600)
    probabilities = fit(rows[:200], labels[:200]).predict_proba(rows[200:])
    assert log_loss(labels[200:], probabilities) < np.log(2) + 0.05


def test_the_same_rows_give_the_same_model_in_any_order_and_after_pickling(iris, rng):
    order = rng.permutation(len(IRIS))
    again = pickle.loads(pickle.dumps(fit(IRIS[order], SPECIES[order])))
    np.testing.assert_allclose(again.predict_proba(IRIS), iris.predict_proba(IRIS), atol=1e-12)


def test_renaming_the_classes_changes_nothing(iris):
    names = np.array([2, 0, 1])
    renamed = fit(IRIS, names[SPECIES]).predict_proba(IRIS)
    np.testing.assert_allclose(renamed[:, names], iris.predict_proba(IRIS), atol=1e-12)


@pytest.mark.parametrize(
    ("factor", "shift"), [(1e-300, 0), (2e307, 0), ([1e-9, 1, 1e9, 3], [0, 1e4, 0, -7])]
)
def test_units_change_nothing(iris, factor, shift):
    rows = IRIS * factor + shift
    probabilities = fit(rows, SPECIES).predict_proba(rows)
    np.testing.assert_allclose(probabilities, iris.predict_proba(IRIS), atol=1e-3)


@pytest.mark.parametrize("feature", range(5))
def test_ignorance_goes_to_one_along_any_feature_even_a_constant_one(feature):
    rows = np.column_stack([IRIS, np.ones(len(IRIS))])
    away = rows[0] - np.outer([0, 3, 10, 1e3, 1e300], np.eye(5)[feature])
    found = ignorance(fit(rows, SPECIES), away)
    assert found[0] < 1e-3
    assert np.all(np.diff(found) > 0)
    assert found[3] > 0.999


@pytest.mark.parametrize("hidden", range(3))
def test_ignorance_finds_a_class_that_training_lacked(hidden):
    known = SPECIES[::2] != hidden
    model = fit(IRIS[::2][known], SPECIES[::2][known])
    assert roc_auc_score(SPECIES[1::2] == hidden, ignorance(model, IRIS[1::2])) > 0.9


def test_a_row_without_values_is_vacuous(iris):
    row = np.full((1, 4), np.nan)
    assert not iris.generator_.sources(row).present.any()
    assert ignorance(iris, row) == 1


def test_lacking_the_deciding_feature_raises_ignorance_most(rng):
    rows = rng.normal(size=(200, 3))
    model = fit(rows, rows[:, 0] > 0)
    whole, minor, deciding = ignorance(model, [[1, 0, 0], [1, 0, np.nan], [np.nan, 0, 0]])
    assert whole <= minor < deciding / 10


def test_gaps_are_evidence_where_training_had_them(rng):
    rows, labels = rng.normal(size=(100, 2)), np.arange(100) % 2
    rows[labels == 1, 0] = np.nan
    assert fit(rows, labels).predict([[np.median(rows[::2, 0]), 0], [np.nan, 0]]).tolist() == [0, 1]


def test_a_feature_that_training_never_had_is_ignored():
    model = fit(np.column_stack([IRIS, np.full(len(IRIS), np.nan)]), SPECIES)
    filled, empty = model.predict_proba([[*IRIS[70], 5000], [*IRIS[70], np.nan]])
    np.testing.assert_allclose(filled, empty)


def test_categories_have_no_order_and_an_unknown_one_is_doubted(rng):
    codes, sides = rng.integers(12, size=200), rng.permutation(12) % 2
    rows = [[f"kind {code}", noise] for code, noise in zip(codes, rng.random(200), strict=True)]
    model, known = fit(rows, sides[codes]), [[f"kind {code}", 0.5] for code in range(12)]
    assert model.predict(known).tolist() == sides.tolist()
    assert ignorance(model, [["other", 0.5]]) > 10 * ignorance(model, known).max()


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([[1.0]], "a"),
        ([[1.0], [2.0], [5.0]], "aaa"),
        ([[0.0], [1.0]], "ab"),
        ([[0, 0], [0, 1], [1, 0], [5, 5]], "abcd"),
        ([[0.0], [0.1], [0.2], [0.3], [9.0]], "aaaab"),
        ([[1, 1, 7], [2, 2, 7], [8, 8, 7], [9, 9, 7]], "aabb"),
        ([["x"], ["y"]], "ab"),
        ([[0.0]] * 20 + [[1.0]] * 20, "a" * 20 + "b" * 20),
        ([[-1.7e308], [-1.6e308], [1.6e308], [1.7e308]], "aabb"),
    ],
)
def test_tiny_tables_are_learnt(rows, labels):
    assert "".join(fit(rows, list(labels)).predict(rows)) == labels


@pytest.mark.parametrize("value", [3.0, np.nan])
def test_features_that_tell_nothing_leave_the_class_shares(value):
    model = fit(np.full((80, 2), value), [0] * 60 + [1] * 20)
    np.testing.assert_allclose(model.predict_proba([[3.0, 3.0]]), [[0.75, 0.25]], atol=0.05)


@pytest.mark.parametrize(("count", "features", "classes"), [(420, 10, 70), (60, 1500, 3)])
def test_many_classes_or_features(count, features, classes):
    rows, labels = make_blobs(count, features, centers=classes, shuffle=False, random_state=0)
    assert fit(rows[::2], labels[::2]).score(rows[1::2], labels[1::2]) > 0.97


def test_a_rare_class_survives_the_sampling_of_large_tables(monkeypatch):
    for module, limit in [
        (relevance, "_MAX_ROWS"),
        (kernel, "_MAX_PROTOTYPES"),
        (trees, "_MAX_DRAWS"),
        (familiarity, "_MAX_LANDMARKS"),
        (generator, "_MAX_CHECKED_ROWS"),
    ]:
        monkeypatch.setattr(module, limit, 150)
    rows, labels = make_blobs([1000, 1000, 30], 4, random_state=0)
    model = fit(rows[::2], labels[::2])
    assert model.score(rows[1::2], labels[1::2]) > 0.99
    assert np.mean(model.predict(rows[labels == 2]) == 2) > 0.9
    assert np.median(ignorance(model, rows[1::2])) < 1e-3


def test_ids_as_classes_are_refused():
    with pytest.raises(TooLargeError, match="up to 1,000 classes"):
        Learned().fit(np.zeros((1001, 1)), np.arange(1001))


def test_the_kernels_held_out_scores_are_those_of_refitting_without_each_row(monkeypatch):
    monkeypatch.setattr(kernel, "_RIDGES", [0.2])
    data = examples()
    model, scores = kernel.Kernel.learn(data, len(data), np.ones(3))
    base = np.average(data.targets, axis=1, weights=data.weights)[:, None]
    bumps, centred = Matern(3**0.5, nu=1.5)(data.points * model.stretch), data.targets - base
    for row in range(len(data)):
        rest = np.arange(len(data)) != row
        ridge = np.diag(0.2 / data.weights[rest])
        weights = np.linalg.solve(bumps[rest][:, rest] + ridge, bumps[rest, row])
        expected = (base[:, 0] + centred[:, rest] @ weights) * (2 + 1.5 * np.log(3))
        np.testing.assert_allclose(scores[:, row], expected, atol=1e-5)


@pytest.mark.parametrize("module", [relevance, additive, voices])
def test_gradients_match_finite_differences(module, monkeypatch, rng):
    found = []

    def probe(objective, size, *_, **__):
        point = rng.normal(size=size) / 4
        slopes = [approx_fprime(point, lambda x: objective(x)[0], step) for step in (0.01, -0.01)]
        found.append((objective(point)[1], np.mean(slopes, axis=0)))
        return point

    monkeypatch.setattr(module, "minimized", probe)
    Learned().fit(examples().points, examples().classes, sample_weight=examples().weights)
    [(gradient, differences)] = found
    np.testing.assert_allclose(gradient, differences, atol=2e-3)


def test_scikit_learns_checks(monkeypatch):
    monkeypatch.setattr(trees, "_TREES", 10)  # the checks fit about a hundred models
    differs = {
        "check_sample_weight_equivalence_on_dense_data": "A copy of a row would leak its class "
        "into the held-out scores. A weight does not."
    }
    check_estimator(EvidentialClassifier(), expected_failed_checks=differs, on_skip=None)


def test_weights_shift_the_probabilities_as_bayes_rule_does(rng):
    labels = np.arange(600) % 2
    rows = rng.normal(size=(600, 1)) + labels[:, None]
    model = EvidentialClassifier().fit(rows, labels, np.where(labels, 4.0, 1.0))
    odds = 4 * np.exp(np.array([-0.5, 0, 0.5, 1]) - 0.5)
    found = model.predict_proba([[-0.5], [0], [0.5], [1]])[:, 1]
    np.testing.assert_allclose(found, odds / (1 + odds), atol=0.1)


def test_equal_weights_change_nothing_and_a_weight_of_zero_drops_the_row(iris):
    rows, labels = np.vstack([IRIS, IRIS[:5]]), np.append(SPECIES, [7] * 5)
    model = EvidentialClassifier().fit(rows, labels, [3] * 150 + [0] * 5)
    assert model.classes_.tolist() == [0, 1, 2]
    np.testing.assert_allclose(model.predict_proba(IRIS), iris.predict_proba(IRIS), atol=1e-12)


def test_the_default_classifier_is_ahead_of_a_forest_on_digits():
    rows, labels = load_digits(return_X_y=True)
    ours, forest = (
        model.fit(rows[::3], labels[::3]).score(rows[1::3], labels[1::3])
        for model in (EvidentialClassifier(), RandomForestClassifier(random_state=0))
    )
    assert ours > forest
