"""The clusterers, against values from R's evclust and an independent NumPy version."""

import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from evidframe import Frame, OpenMass, registry
from evidframe.errors import DataError, EvidframeError, TooLargeError
from evidframe.sklearn import Evclus, EvidentialCMeans, partition_nonspecificity, rough_partition

pytestmark = pytest.mark.filterwarnings("error")

CASES = Path(__file__).parents[1] / "cases" / "clustering"
IRIS = load_iris().data
ECM_FAMILIES = {"ecm_iris": "full", "ecm_outliers": "pairs", "ecm_start_on_rows": "simple"}
both = pytest.mark.parametrize("clusterer", [EvidentialCMeans, Evclus])


def load(name):
    return json.loads((CASES / f"{name}.json").read_text(encoding="utf-8"))


def columns(masses, case):
    return np.column_stack([masses.mass(focal) for focal in case["focal_sets"]])


def c_means(name, **settings):
    case = load(name)
    start = case["initial_prototypes"]
    settings |= case["parameters"] | {"init": start, "focal_sets": ECM_FAMILIES[name]}
    return EvidentialCMeans(len(start), **settings).fit(case["X"])


def assert_partition(model, case, expected, tolerance):
    found = columns(model.masses_, case)[expected["rows"]]
    np.testing.assert_allclose(found, expected["masses"], atol=tolerance, rtol=0)
    if "hard_labels" in expected:
        assert model.labels_.tolist() == expected["hard_labels"]
        vagueness = partition_nonspecificity(model.masses_)
        assert vagueness == pytest.approx(expected["nonspecificity"], abs=tolerance)
    if "outliers" not in expected:
        return
    for by, prefix in [("mass", ""), ("interval_dominance", "dominance_")]:
        rough = rough_partition(model.masses_, by)
        assert rough.lower.sum(axis=0).tolist() == expected[f"{prefix}lower_sizes"]
        assert rough.upper.sum(axis=0).tolist() == expected[f"{prefix}upper_sizes"]
        assert np.flatnonzero(rough.outliers).tolist() == ([] if prefix else expected["outliers"])


@pytest.mark.parametrize("name", ECM_FAMILIES)
def test_c_means_takes_the_reference_steps(name):
    case = load(name)
    first, stop = case["expected"]["after_one_iteration"], case["expected"]["peer_stop"]
    for count, expected in [(1, first), (stop["iterations"], stop)]:
        # The reference takes its masses and objective before the last move of the centres.
        before, after = (c_means(name, max_iter=steps, tol=0) for steps in (count - 1, count))
        assert before.objective_ == pytest.approx(expected["objective"], abs=1e-9)
        np.testing.assert_allclose(after.cluster_centers_, expected["prototypes"], 0, 1e-9)
        assert after.n_iter_ == count
    assert_partition(before, case, stop, 1e-9)


@pytest.mark.parametrize("name", ECM_FAMILIES)
def test_c_means_reaches_the_fixed_point(name):
    case, model = load(name), c_means(name, tol=1e-12, max_iter=2000)
    expected = case["expected"]["converged"]
    assert model.objective_ == pytest.approx(expected["objective"], abs=1e-9)
    np.testing.assert_allclose(model.cluster_centers_, expected["prototypes"], atol=1e-9)
    assert_partition(model, case, expected, 1e-9)
    new = columns(model.predict_mass(expected["new_points"]), case)
    np.testing.assert_allclose(new, expected["new_masses"], atol=1e-9)
    assert model.predict_mass(case["X"]) == model.masses_
    assert c_means(name).objective_ == pytest.approx(expected["objective"], rel=1e-7)


@pytest.mark.parametrize("name", ["kevclus_full", "kevclus_sampled"])
def test_evclus_takes_the_reference_sweeps(name):
    case = load(name)
    weights = zip(
        map(tuple, case["focal_sets"]), np.transpose(case["initial_weights"]), strict=True
    )
    start = OpenMass(Frame.of(range(3)), dict(weights), repair="rescale")
    expected, partners = case["expected"], case["partners"] if "sampled" in name else 100

    def fitted(**settings):
        return Evclus(3, partners=partners, init=start, **settings).fit(case["X"])

    assert fitted(max_iter=0).d0_ == pytest.approx(case["d0"])
    assert fitted(max_iter=0).stress_ == pytest.approx(expected["initial_stress"])
    for model, block in [(fitted(max_iter=1, tol=0), "after_one_sweep"), (fitted(), "peer_stop")]:
        assert model.n_iter_ == expected[block].get("sweeps", 1)
        assert model.stress_ == pytest.approx(expected[block]["stress"], abs=1e-7)
        assert_partition(model, case, expected[block], case["tolerance"])


@both
def test_scikit_learns_checks(clusterer):
    check_estimator(clusterer(), on_skip=None)


@pytest.mark.parametrize(
    ("clusterer", "scale", "shift"),
    [
        *((EvidentialCMeans, scale, 0) for scale in (1e-300, 1e-3, 100, 1e300)),
        (EvidentialCMeans, 1, 1e8),
        (Evclus, 1e-300, 0),
        (Evclus, 1e300, 0),
        (Evclus, 1, 1e8),
    ],
)
def test_the_defaults_do_not_depend_on_the_units(clusterer, scale, shift):
    rows = IRIS[::4]
    plain, moved = (clusterer(random_state=0).fit(x) for x in (rows, rows * scale + shift))
    assert moved.masses_.isclose(plain.masses_, atol=1e-5)
    assert moved.n_iter_ == plain.n_iter_


@pytest.mark.parametrize("far", [60, 1e6, 1e300])
def test_far_rows_are_outliers_and_take_no_cluster(far):
    rows = np.vstack([IRIS, [[far, 0, 0, 0], [0, -far, 0, 0]]])
    clean, spoiled = (EvidentialCMeans(random_state=0).fit(x) for x in (IRIS, rows))
    assert not rough_partition(clean.masses_).outliers.any()
    assert np.flatnonzero(rough_partition(spoiled.masses_).outliers).tolist() == [150, 151]
    assert adjusted_rand_score(clean.labels_, spoiled.labels_[:150]) > 0.95


@pytest.mark.parametrize("beta", [1.01, 2, 6])
def test_a_row_on_several_centres_shares_its_mass_equally(beta):
    rows = [[1.0], [3.0], [5.0]]
    model = EvidentialCMeans(init=rows, beta=beta, max_iter=0).fit(rows)
    on_the_middle = {frozenset(focal): 1 / 3 for focal in [(1,), (0, 2), (0, 1, 2)]}
    assert model.masses_[1].to_dict() == pytest.approx(on_the_middle, abs=1e-15)
    assert model.masses_[0].to_dict() == {frozenset([0]): 1}


def test_the_centres_do_not_merge_in_many_dimensions():
    rows, truth = make_blobs(200, 100, centers=4, cluster_std=13, random_state=1)
    usual, default = (EvidentialCMeans(4, beta=beta, random_state=0) for beta in (2, None))
    assert adjusted_rand_score(truth, usual.fit_predict(rows)) < 0.8
    assert adjusted_rand_score(truth, default.fit_predict(rows)) > 0.95
    assert EvidentialCMeans().fit(IRIS).beta_ == 2


def test_evclus_stops_when_the_stress_only_wanders():
    rows = np.random.default_rng(0).normal(size=(150, 10))
    assert Evclus(2, partners=20, n_init=1, random_state=0).fit(rows).n_iter_ < 100


def test_nonspecificity_is_least_at_the_true_number_of_clusters():
    rows, _ = make_blobs(200, centers=[[0, 0], [0, 8], [8, 0], [8, 8]], random_state=0)
    fits = {count: EvidentialCMeans(count, random_state=0).fit(rows) for count in range(2, 7)}
    assert min(fits, key=lambda count: partition_nonspecificity(fits[count].masses_)) == 4


@pytest.mark.parametrize(
    ("count", "family", "others"),
    [
        (2, "pairs", [(0, 1)]),
        (3, "simple", [(0, 1, 2)]),
        (3, [(2, 0), [0, 2], [1], ()], [(0, 2)]),
        (3, [], []),
        (1, "full", []),
        (70, "simple", [range(70)]),
    ],
)
def test_the_focal_sets(count, family, others):
    model = EvidentialCMeans(count, focal_sets=family, n_init=1, tol=1e-2, random_state=0).fit(IRIS)
    expected = [(), *zip(range(count)), *others]
    assert set(model.masses_.to_dict()) == set(map(frozenset, expected))
    assert rough_partition(model.masses_).upper.shape == (150, count)


@both
@pytest.mark.parametrize("rows", [np.ones((6, 2)), np.eye(2)[[0] * 30 + [1]], np.eye(3)])
def test_degenerate_rows_give_valid_masses(clusterer, rows):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")  # from k-means
        model = clusterer(random_state=0).fit(rows)
    np.testing.assert_allclose(model.masses_.to_dense().sum(axis=1), 1)


def test_evclus_takes_dissimilarities_in_any_form():
    rows = IRIS[::6]
    ways = [
        ("manhattan", rows),
        (lambda one, two: np.abs(one - two).sum(), rows),
        ("precomputed", cdist(rows, rows, "cityblock")),
    ]
    first, *others = (Evclus(metric=how, n_init=1, random_state=0).fit(x) for how, x in ways)
    assert all(other.masses_.isclose(first.masses_, atol=1e-8) for other in others)


def test_evclus_finds_clusters_from_a_few_partners():
    rows, truth = make_blobs(300, centers=[[0, 0], [0, 9], [8, 4]], random_state=0)
    assert adjusted_rand_score(truth, Evclus(partners=20, random_state=0).fit_predict(rows)) == 1


def test_a_partition_is_an_ordinary_batch():
    model = pickle.loads(pickle.dumps(EvidentialCMeans(random_state=0).fit(IRIS)))
    masses = model.predict_mass(IRIS)
    fused = registry.rule("conjunctive").combine([masses, masses])
    np.testing.assert_allclose(fused.contour(), masses.contour() ** 2)
    assert registry.decision("plausibility").decide(masses).index.tolist() == model.labels_.tolist()


@both
def test_stopping_early_is_reported(clusterer):
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        clusterer(max_iter=2, n_init=1).fit(IRIS)


@both
def test_a_missing_value_is_named(clusterer):
    table = pd.DataFrame(IRIS, columns=list("abcd"))
    table.loc[7, "c"] = np.nan
    with pytest.raises(DataError, match=r"Column 'c' is missing.* row 7"):
        clusterer().fit(table)
    with pytest.raises(DataError, match=r"Column 0 is missing.* row 0"):
        clusterer().fit(np.ma.masked_equal(IRIS, 5.1))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (EvidentialCMeans(0), "n_clusters is a whole number"),
        (EvidentialCMeans(151), "too few rows"),
        (EvidentialCMeans(beta=1), "beta is a number above 1"),
        (EvidentialCMeans(alpha=np.nan), "alpha"),
        (EvidentialCMeans(delta=0), "delta"),
        (EvidentialCMeans(focal_sets="all"), "focal_sets is 'simple' or"),
        (EvidentialCMeans(focal_sets=[(0, 3)]), "3 is not in the frame"),
        (EvidentialCMeans(init="k-means++"), "3 rows .* 4 columns"),
        (EvidentialCMeans(init=IRIS[:2]), "3 rows .* 4 columns"),
        (Evclus(metric="mahalanobis"), "metric"),
        (Evclus(metric="precomputed"), "square"),
        (Evclus(metric=lambda one, two: -1.0), r"rows 0 and \d+ is -1"),
        (Evclus(d0=-1), "d0"),
        (Evclus(partners=0), "partners"),
        (Evclus(partners=np.zeros((150, 2), int)), "other rows"),
        (Evclus(init=IRIS), "150 mass functions"),
        (Evclus(init=OpenMass(Frame.of(range(3)), {(0, 1): np.ones(150)})), "does not allow"),
    ],
)
def test_wrong_settings_are_refused(model, message):
    with pytest.raises(EvidframeError, match=message):
        model.fit(IRIS)


@both
def test_too_many_focal_sets_are_refused_at_once(clusterer):
    with pytest.raises(TooLargeError, match="100 clusters"):
        clusterer(100, focal_sets="full").fit(IRIS)
    with pytest.raises(TooLargeError, match="40,000 rows"):
        clusterer(13, focal_sets="full").fit(np.zeros((40_000, 1)))
