"""Every generator keeps the same promises, and each agrees with a plain version of its formula."""

import cmath
import functools
import itertools
import math
import pickle
import statistics

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import check_estimator

from evidframe import Frame, registry
from evidframe.errors import DataError, SettingError, TooLargeError
from evidframe.methods import (
    Calibration,
    ComplexGaussian,
    ComplexNestedMapping,
    EvidentialKnn,
    FuzzyMapping,
    Kang,
    NestedMapping,
    Ode,
    RbfNetwork,
    Triangular,
    TriangularOpen,
    XuKernel,
)
from evidframe.sklearn import EvidentialClassifier
from tests.exact import assert_masses, dempster, subsets, worked_examples

pytestmark = pytest.mark.filterwarnings("error", "ignore:The best classes are tied")

NAMES = [
    "ode",
    "xu",
    "xu_kernel",
    "wang",
    "fu",
    "kang",
    "triangular",
    "triangular_open",
    "otsu",
    "gaussian_deng",
    "complex_gaussian:phase=0.3",
    "knn",
    "rbf",
    "calibration",
]
VARIANTS = [
    "ode:groups=3,measure=plausibility_entropy",
    "complex_gaussian:phase=auto",
    "knn:standardize=false",
    "calibration:model=binned",
]
PARTS = {
    "fu": {"decision": "mass"},
    "triangular_open": {"rule": "mgcr"},
    "complex_gaussian": {"rule": "cecr"},
}
TOLERANCE = {"rbf": 1e-4}  # that of its solver
every_generator = pytest.mark.parametrize("name", NAMES + VARIANTS)

LABELS = np.array(list("abc") * 8)
ROWS = np.random.default_rng(0).normal(size=(24, 2)) * [1, 3] + np.arange(24)[:, None] % 3
QUERIES = np.array([[0.3, -1.0], [1.2, 2.0], [2.6, 0.4], [-4.0, 12.0]])


def classifier(name):
    return EvidentialClassifier(name, **PARTS.get(name.partition(":")[0], {}))


def dense(sources):
    return np.array([mass.to_dense() for mass in sources.masses])


def evidence(name, rows=ROWS, labels=LABELS, queries=QUERIES):
    return dense(registry.generator(name).fit(rows, labels).sources(queries))


def assert_close(mass, expected, tolerance=1e-12):
    found = mass.to_dict()
    for focal in {*found, *expected}:
        assert found.get(focal, 0) == pytest.approx(expected.get(focal, 0), abs=tolerance), focal


def changed(rows, where, value):
    rows = rows.copy()
    rows[where] = value
    return rows


AWKWARD = {
    "gaps": (changed(ROWS, ([0, 1, 5, 5], [0, 1, 0, 1]), np.nan), LABELS),
    "a class without values": (changed(ROWS, (LABELS == "a", 0), np.nan), LABELS),
    "a feature without values": (changed(ROWS, np.s_[:, 0], np.nan), LABELS),
    "a class without spread": (changed(ROWS, LABELS == "a", 0.1), LABELS),
    "a class with one row": (ROWS, changed(LABELS, 0, "d")),
    "a row for each class": (ROWS[:3], LABELS[:3]),
    "one class": (ROWS, np.full(24, "a")),
    "one row": (ROWS[:1], LABELS[:1]),
    "nothing varies": (np.full((24, 2), 0.1), LABELS),
    "the same rows in each class": (np.repeat(ROWS[:8], 3, axis=0), LABELS),
    "an outlier": (changed(ROWS, (0, 0), 1e300), LABELS),
    "the whole range": (changed(ROWS, ([0, 3], 0), [-1.79e308, 1.79e308]), LABELS),
    "a deviation that overflows": (np.sign(ROWS - 1) * 1.79e308, LABELS),
    "unlike scales": (ROWS * [1e-300, 1e300], LABELS),
}


@every_generator
def test_awkward_tables_give_probabilities(name):
    queries = [*QUERIES, [1e300, -1e300], [-1.79e308, 1e-320], [np.nan, 0.1], [np.nan, np.nan]]
    for case, (rows, labels) in AWKWARD.items():
        model = classifier(name).fit(rows, labels)
        probabilities = model.predict_proba(np.vstack([queries, rows[:2]]))
        assert probabilities.sum(axis=1) == pytest.approx(1), case
        assert np.ptp(probabilities[len(queries) - 1]) < 1e-12, case


@every_generator
def test_missing_values_and_constant_features_say_nothing(name):
    fitted = registry.generator(name).fit(np.column_stack([ROWS, np.full(24, 0.1)]), LABELS)
    sources = fitted.sources([[0.3, -1.0, 7.0], [np.nan, np.nan, 7.0]])
    assert not sources.present[:, 1].any()
    assert sources.present[:, 0].tolist() in ([True], [True, True, False])
    assert (dense(sources)[~sources.present][:, -1] == 1).all()
    np.testing.assert_allclose(dense(sources)[:2, 0], evidence(name)[:, 0], atol=1e-9)


@pytest.mark.parametrize("dtype", [float, int])
def test_a_masked_cell_is_a_missing_value(dtype):
    rows = changed(ROWS.round(), (2, 0), -9999)
    masked = np.ma.masked_equal(rows.astype(dtype), -9999)
    gaps = changed(rows, (2, 0), np.nan)
    found, expected = (evidence("ode", table, LABELS, table) for table in (masked, gaps))
    np.testing.assert_allclose(found, expected)
    found, expected = (classifier("ode").fit(x, LABELS).predict_proba(x) for x in (masked, gaps))
    np.testing.assert_allclose(found, expected)
    with pytest.raises(DataError, match="Row 0 has no class"):
        Kang().fit(ROWS, np.ma.masked_equal(np.arange(24), 0))


@every_generator
def test_text_columns_count_whatever_the_words(name):
    def probabilities(words):
        colours = dict(zip("abc", words, strict=True))
        rows = [
            [colours[label], noise] for label, noise in zip(LABELS, ROWS[:, 0] % 0.1, strict=True)
        ]
        model = classifier(name).fit(rows, LABELS)
        return model.predict_proba([[word, 0.05] for word in [*words, "new", None]])

    found = probabilities(["red", "green", "blue"])
    assert found[:3].argmax(axis=1).tolist() == [0, 1, 2]
    np.testing.assert_allclose(found[3], found[4], atol=1e-12)
    np.testing.assert_allclose(
        probabilities(["m", "z", "a"]), found, atol=TOLERANCE.get(name, 1e-9)
    )


@every_generator
@pytest.mark.parametrize("classes", [2, 3])
def test_the_order_of_labels_does_not_matter(name, classes):
    rows, places = ROWS.round(), np.arange(24) % classes  # whole numbers, for ties
    forward, backward = (evidence(name, rows, y, rows) for y in (places, -places))
    mirrored = [int(f"{mask:0{classes}b}"[::-1], 2) for mask in range(2**classes)]
    np.testing.assert_allclose(backward[..., mirrored], forward, atol=TOLERANCE.get(name, 1e-9))


@pytest.mark.parametrize("name", [name for name in NAMES + VARIANTS if name != "kang"])
def test_the_scale_does_not_matter(name):
    expected = evidence(name)
    for scale in (1e-300, 1e300):
        found = evidence(name, ROWS * scale, LABELS, QUERIES * scale)
        np.testing.assert_allclose(found, expected, atol=TOLERANCE.get(name, 1e-9))


@every_generator
def test_a_refit_a_copy_and_any_batch_give_the_same(name):
    fitted = pickle.loads(pickle.dumps(registry.generator(name).fit(ROWS, LABELS)))
    expected = evidence(name)
    np.testing.assert_array_equal(dense(fitted.sources(QUERIES)), expected)
    np.testing.assert_allclose(dense(fitted.sources(QUERIES[1:2])), expected[:, 1:2], atol=1e-12)
    assert fitted.sources(QUERIES[:0]).masses[0].shape == (0,)


@pytest.mark.parametrize("name", [n for n in NAMES if n not in ("fu", "kang", "calibration")])
def test_more_classes_than_a_machine_word_has_bits(name):
    labels = np.arange(210) // 3
    rows = (10.0 * labels + np.arange(210) % 3)[:, None]
    if name == "rbf":  # its wide units cannot part 70 classes on a line
        rows = np.eye(70)[labels]
    assert classifier(name).fit(rows, labels).predict(rows[[1, 208]]).tolist() == [0, 69]


@pytest.mark.parametrize(
    ("name", "classes"), [("fu", 15), ("kang", 15), ("calibration", 15), ("rbf", 129)]
)
def test_too_many_classes_are_refused_by_fit(name, classes):
    with pytest.raises(TooLargeError, match=f"{classes}.*knn"):
        registry.generator(name).fit(np.arange(classes)[:, None], np.arange(classes))


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (EvidentialKnn, {"k": 2.5}),
        (EvidentialKnn, {"alpha": 1}),
        (Kang, {"alpha": 0}),
        (ComplexGaussian, {"phase": math.pi / 4}),
        (ComplexGaussian, {"phase": "best"}),
        (Calibration, {"model": "isotonic"}),
        (Calibration, {"bins": 0}),
        (Calibration, {"bins": (0.7, 0.3)}),
    ],
)
def test_wrong_settings_are_refused(make, settings):
    with pytest.raises(SettingError, match=next(iter(settings))):
        make(**settings)


@pytest.mark.parametrize("name", NAMES)
def test_scikit_learns_checks(name):
    check_estimator(classifier(name), on_skip=None)


# Each formula for one value, given each class's training values.


def normalized(scores):
    return {key: score / sum(scores.values()) for key, score in scores.items()}


def nested(scores):
    masses = {}
    for score in scores.values():
        focal = frozenset(label for label in scores if abs(scores[label]) >= abs(score))
        masses[focal] = masses.get(focal, 0) + score
    return masses


def bell(x, sample):
    return (x - statistics.mean(sample)) ** 2 / (2 * statistics.variance(sample))


def gaussians(x, samples, phase=0):
    turn, exp = (cmath.exp(2j * phase), cmath.exp) if phase else (1, math.exp)
    return normalized(
        {c: exp(-turn * bell(x, s)) / statistics.stdev(s) for c, s in samples.items()}
    )


def xu_kernel(x, samples):
    kernels = {c: stats.gaussian_kde(s, 1.06 * len(s) ** -0.2) for c, s in samples.items()}
    return nested(normalized({c: kernel(x)[0] for c, kernel in kernels.items()}))


def fu(x, samples):
    sets = subsets(list(samples))[1:]
    return normalized({s: min(math.exp(-bell(x, samples[c])) for c in s) for s in sets})


def kang(x, samples):
    scores = {}
    for focal in subsets(list(samples))[1:]:
        low, high = max(min(samples[c]) for c in focal), min(max(samples[c]) for c in focal)
        if low <= high:
            distance = math.sqrt((x - (low + high) / 2) ** 2 + (high - low) ** 2 / 12)
            scores[focal] = 1 / (1 + 5 * distance)
    return normalized(scores)


def triangular(x, samples, rest):
    corners = {c: [min(s), statistics.mean(s), max(s)] for c, s in samples.items()}
    masses = nested({c: np.interp(x, corner, [0, 1, 0]) for c, corner in corners.items()})
    if (total := sum(masses.values())) > 1:
        return normalized(masses)
    return masses | {frozenset(rest): masses.get(frozenset(rest), 0) + 1 - total}


def gaussian_deng(x, samples):
    masses = nested(gaussians(x, samples))
    entropy = -sum(m * math.log2(m / (2 ** len(focal) - 1)) for focal, m in masses.items())
    kept = 1 - entropy / math.log2(sum(2**size - 1 for size in range(len(samples) + 1)))
    return {
        focal: m * kept + (len(focal) == len(samples)) * (1 - kept) for focal, m in masses.items()
    }


FORMULAS = {
    "xu": lambda x, samples: nested(gaussians(x, samples)),
    "wang": lambda x, samples: {frozenset(c): s for c, s in gaussians(x, samples).items()},
    "complex_gaussian": lambda x, samples: nested(gaussians(x, samples)),
    "complex_gaussian:phase=0.3": lambda x, samples: nested(gaussians(x, samples, 0.3)),
    "xu_kernel": xu_kernel,
    "fu": fu,
    "kang": kang,
    "triangular": functools.partial(triangular, rest="abc"),
    "triangular_open": functools.partial(triangular, rest=""),
    "gaussian_deng": gaussian_deng,
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_feature_follows_its_formula(name):
    sources = registry.generator(name).fit(ROWS, LABELS).sources(QUERIES)
    for (row, feature), x in np.ndenumerate(QUERIES):
        samples = {label: ROWS[label == LABELS, feature].tolist() for label in "abc"}
        assert_close(sources.masses[feature][row], FORMULAS[name](float(x), samples))


@pytest.mark.parametrize("case", worked_examples("nested_bpa", "interval_bpa"))
def test_worked_examples(case):
    if case["operation"] == "nested_bpa":
        mass = NestedMapping().masses(Frame.of(case["frame"]), case["inputs"])
    else:
        rows, labels = np.reshape(case["inputs"], (-1, 1)), np.repeat(case["frame"], 2)
        fitted = Kang(alpha=case["params"]["alpha"]).fit(rows, labels)
        mass = fitted.sources([[case["params"]["x"]]]).masses[0][0]
    expected = {frozenset(focal): value for focal, value in case["expected"]["mass"]}
    assert_close(mass, expected, case["tolerance"])


def test_tied_scores_go_to_their_widest_set():
    mass = NestedMapping().masses(Frame.of(list("abcde")), [3, 1, 3, 2, 1])
    assert_masses(mass, {"ac": 0.6, "acd": 0.2, "abcde": 0.2})


def test_complex_supports_that_cancel_are_vacuous():
    assert_masses(ComplexNestedMapping().masses(Frame.of(list("abc")), [2j, -1j, -1j]), {"abc": 1})


def test_memberships_that_sum_to_one_leave_no_phantom():
    mass = FuzzyMapping().masses(Frame.of(list("abcd")), [0.7, 0.2, 0.1, 0])
    assert_masses(mass, {"a": 0.7, "ab": 0.2, "abc": 0.1})


def test_a_triangle_without_width_is_one_at_its_mean():
    closed, opened = (
        generator.fit([[0.1], [1], [2]], list("abb")).sources([[0.1], [0.11]]).masses[0]
        for generator in (Triangular(), TriangularOpen())
    )
    assert_masses(closed[0], {"a": 1})
    assert_masses(closed[1], {"ab": 1})
    assert_masses(opened[1], {"": 1})


def test_triangles_are_widened_where_a_class_is_piled_at_one_end():
    # Half of the range is 3, so the triangles are (-3, 0, 3) and (-3, 3, 9).
    fitted = Triangular().fit([[0], [0], [0], [3], [6]], list("aabbb"))
    assert_masses(fitted.sources([[0]]).masses[0][0], {"a": 2 / 3, "ab": 1 / 3})


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("counts", [False, True])
def test_ten_rare_flags_or_counts_of_noise_cost_little(name, counts):
    rows, labels = load_iris(return_X_y=True)
    rng, folds = np.random.default_rng(0), StratifiedKFold(3, shuffle=True, random_state=0)
    noise = (rng.random((150, 10)) < 0.03) * (rng.integers(1, 4, (150, 10)) if counts else 1)
    clean, noisy = (
        cross_val_score(classifier(name), table, labels, cv=folds).mean()
        for table in (rows, np.hstack([rows, noise]))
    )
    # Nested masses turn the slightest lead into a third of the mass, whatever the noise is like.
    assert noisy > clean - (0.06 if name.startswith(("xu", "complex")) else 0.03)


@pytest.mark.parametrize("name", ["ode", "otsu", "gaussian_deng", "triangular", "xu", "xu_kernel"])
def test_pixels_that_are_constant_within_a_class_do_not_decide_alone(name):
    rows, labels = load_digits(return_X_y=True)
    assert classifier(name).fit(rows[::2], labels[::2]).score(rows[1::8], labels[1::8]) > 0.55


def test_a_sparse_feature_is_a_category_and_a_new_value_is_the_nearest():
    column = np.c_[changed(np.zeros(24), [0, 3, 4], [5, 5, 9])]
    listed = Ode().fit(column, LABELS, categorical=[0]).sources([[0], [5], [9], [np.nan]])
    found = Ode().fit(column, LABELS).sources([[-1], [6], [100], [np.nan]])
    np.testing.assert_allclose(dense(found), dense(listed))
    as_printed = Ode(sparse_as_categories=False).fit(column, LABELS).sources([[5]])
    assert not np.allclose(dense(as_printed)[0, 0], dense(listed)[0, 1], atol=0.01)


@every_generator
def test_a_whole_weight_is_so_many_copies_of_a_row(name):
    rows = np.column_stack([ROWS, np.arange(24) % 2, np.arange(24) % 5 == 0])
    weights = np.where(rows[:, 3], 1, np.arange(24) % 4)  # they make the last flag a rare one
    kept, generator = np.repeat(np.arange(24), weights), registry.generator(name)
    weighted = generator.fit(rows, LABELS, categorical=[2], sample_weight=weights)
    repeated = generator.fit(rows[kept], LABELS[kept], categorical=[2])
    np.testing.assert_allclose(*(dense(m.sources(rows)) for m in (weighted, repeated)), atol=1e-9)


def test_small_weights_give_weighted_moments():
    weights = np.random.default_rng(0).random(24) / 1000
    peer = GaussianNB(priors=[1 / 3] * 3, var_smoothing=0).fit(ROWS, LABELS, weights)
    sizes = np.maximum(peer.class_count_ / weights.mean(), 8)[:, None]
    peer.var_ *= sizes / (sizes - 1)
    found = classifier("wang").fit(ROWS, LABELS, weights).predict_proba(QUERIES)
    np.testing.assert_allclose(found, peer.predict_proba(QUERIES), rtol=1e-9)


def test_a_generator_that_repeats_rows_refuses_other_weights():
    with pytest.raises(SettingError, match=r"Kang can only repeat rows.*whole"):
        Kang().fit(ROWS, LABELS, sample_weight=np.linspace(1, 2, 24))
    with pytest.raises(TooLargeError, match="24,000,000,000"):
        Kang().fit(ROWS, LABELS, sample_weight=np.full(24, 1e9))


def test_a_known_category_does_not_suggest_an_unknown_class():
    rows = [[f"word {at}"] for at in range(20)]
    assert TriangularOpen().fit(rows, list("ab") * 10).sources(rows).masses[0].mass(()).max() == 0


def test_kang_measures_categories_by_those_that_a_set_shares():
    fitted = Kang().fit([["x"], ["y"], ["y"], ["z"], ["w"]], list("aabbc"))
    near = 1 / (1 + 5 * math.sqrt(1 / 2))
    expected = normalized({"a": near, "b": near, "c": 1 / 6, "ab": 1})
    assert_masses(fitted.sources([["y"]]).masses[0][0], expected)


def test_wang_is_naive_bayes_with_equal_priors():
    peer = GaussianNB(priors=[1 / 3] * 3, var_smoothing=0).fit(ROWS, LABELS)
    peer.var_ *= 8 / 7
    found = classifier("wang").fit(ROWS, LABELS).predict_proba(QUERIES)
    np.testing.assert_allclose(found, peer.predict_proba(QUERIES), rtol=1e-9)


@pytest.mark.parametrize("shape", ["normal", "lognormal", "standard_cauchy"])
def test_a_tabulated_kernel_density_is_close_to_the_sum(shape):
    sample = getattr(np.random.default_rng(0), shape)(size=3000)
    model = XuKernel().fit(sample[:, None], np.zeros(3000)).model
    values = np.append(sample[:200], np.linspace(-30, 30, 601) * sample.std())
    exact = stats.gaussian_kde(sample, 1.06 * 3000**-0.2).logpdf(values)
    found = model.log_supports(values[:, None])[0, 0] - math.log(2 * math.pi) / 2
    np.testing.assert_allclose(found, exact, rtol=1e-3, atol=1e-4)


def test_the_phase_is_the_best_on_folds_of_the_training_rows():
    rows, labels = np.random.default_rng(1).lognormal(size=(90, 3)), np.arange(90) % 2
    rows[labels == 1] += 1
    folds, phases = np.arange(90) // 2 % 3, [tenths / 10 for tenths in range(8)]

    def hits(phase, held):
        model = classifier(f"complex_gaussian:phase={phase}").fit(rows[~held], labels[~held])
        return (model.predict(rows[held]) == labels[held]).sum()

    best = max(phases, key=lambda phase: sum(hits(phase, folds == fold) for fold in range(3)))
    assert ComplexGaussian(phase="auto").fit(rows, labels).model.phase == best > 0


def expected_square(rows, first, second):
    """A missing value is drawn from its column."""
    total = 0
    for column, x, y in zip(zip(*rows, strict=True), first, second, strict=True):
        seen = [cell for cell in column if cell is not None]
        pairs = itertools.product(*(seen if cell is None else [cell] for cell in (x, y)))
        total += statistics.fmean(a != b if isinstance(a, str) else (a - b) ** 2 for a, b in pairs)
    return total


def test_knn_fuses_its_neighbours_by_dempsters_rule():
    rows = [[*row, "uvuw"[at % 4]] for at, row in enumerate(ROWS[:12].tolist())]
    rows[0][0] = rows[3][2] = rows[4][1] = None
    labels, queries = LABELS[:12].tolist(), [[0.3, -1, "u"], [1.2, None, "w"], [2.6, 0.4, None]]
    square = functools.partial(expected_square, rows)
    reaches = {
        label: statistics.fmean(
            math.sqrt(square(*pair)) for pair in itertools.combinations(rows[at::3], 2)
        )
        for at, label in enumerate("abc")
    }
    found = EvidentialKnn(standardize=False).fit(rows, labels).sources(queries).masses[0]
    for at, query in enumerate(queries):
        nearest = sorted((square(query, row), c) for row, c in zip(rows, labels, strict=True))[:5]
        voices = [(c, 0.95 * math.exp(-d / reaches[c] ** 2)) for d, c in nearest]
        expected = dempster([{frozenset(c): s, frozenset("abc"): 1 - s} for c, s in voices])
        assert_masses(found[at], expected, rel=1e-9)


def test_knn_standardizes_and_has_room_for_many_neighbours():
    deviations = ROWS.std(axis=0)
    expected = evidence("knn:standardize=false", ROWS / deviations, LABELS, QUERIES / deviations)
    np.testing.assert_allclose(evidence("knn"), expected, atol=1e-12)
    fitted = EvidentialKnn(k=1000).fit([[0]] * 999 + [[1]], ["a"] * 999 + ["b"])
    assert fitted.sources([[0]]).masses[0][0].log_mass(("a", "b")) == pytest.approx(
        999 * math.log(0.05)
    )


def test_equal_rows_share_the_places_among_the_nearest_in_any_order():
    rows, labels = [[0]] * 20 + [[1]], ["a"] * 6 + ["b"] * 15
    voices = [
        {frozenset(c): 1 - 0.05**n, frozenset("ab"): 0.05**n} for c, n in [("a", 1.5), ("b", 3.5)]
    ]
    for step in 1, -1:
        mass = EvidentialKnn().fit(rows[::step], labels[::step]).sources([[0]]).masses[0][0]
        assert_masses(mass, dempster(voices), rel=1e-9)


def test_an_outlier_in_one_class_does_not_blind_knn_to_the_others():
    rows, labels = [[0], [1], [5], [6], [1e300]], list("aabbc")
    masses = EvidentialKnn(k=1, standardize=False).fit(rows, labels).sources([[7], [106]]).masses[0]
    assert masses.log_mass("b") == pytest.approx(math.log(0.95) - np.array([1, 100**2]), rel=1e-12)


def test_the_rbf_network_follows_its_recipe():
    mean, deviation = ROWS.mean(axis=0), ROWS.std(axis=0)
    points, queries = (ROWS - mean) / deviation, (QUERIES - mean) / deviation
    groups = [points[label == LABELS] for label in "abc"]
    normals = [
        stats.multivariate_normal(g.mean(axis=0), np.cov(g.T) + 1e-3 * np.eye(2)) for g in groups
    ]
    sets = []
    for point, label in zip(points, LABELS, strict=True):
        densities = dict(zip("abc", (normal.pdf(point) for normal in normals), strict=True))
        close = {c for c in "abc" if densities[c] >= max(densities.values()) / 2}
        sets.append("".join(sorted(close | {label})))
    centres = [points[np.array(sets) == focal].mean(axis=0) for focal in set(sets)]
    width = statistics.median(math.dist(*pair) for pair in itertools.combinations(centres, 2))

    def units(rows):
        return [[math.exp(-(math.dist(r, c) ** 2) / 2 / width**2) for c in centres] for r in rows]

    peer = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    peer.fit(units(points), sets, sample_weight=np.full(len(sets), 100.0))  # as C = 100
    found = RbfNetwork(centres=1).fit(ROWS, LABELS).sources(QUERIES).masses[0]
    assert any(len(focal) > 1 for focal in sets)
    for at, masses in enumerate(peer.predict_proba(units(queries))):
        assert_close(found[at], dict(zip(map(frozenset, peer.classes_), masses, strict=True)), 1e-4)


def profile_masses(scores, is_positive, score):
    """The masses for and against, by integrating the profile likelihood of the logit."""
    positives, negatives = is_positive.sum(), (~is_positive).sum()
    targets = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    def profile(logit):
        def loss(slope):
            logits = logit + slope * (scores - score)
            return np.logaddexp(0, logits).sum() - targets @ logits

        return optimize.minimize_scalar(loss, bracket=(0, 0.01), tol=1e-4).fun

    best = optimize.minimize_scalar(profile)

    def area(direction):
        def height(t):
            logit = best.x + direction * math.sinh(t)
            return math.exp(best.fun - profile(logit)) * stats.logistic.pdf(logit) * math.cosh(t)

        return integrate.fixed_quad(np.vectorize(height), 0, 3.5, n=24)[0]

    return special.expit(best.x) - area(-1), special.expit(-best.x) - area(1)


@pytest.mark.parametrize(("count", "gap"), [(2, 1), (30, 0), (30, 1.5), (40, 20), (400, 2)])
def test_logistic_calibration_integrates_the_profile_likelihood(count, gap):
    is_positive = np.arange(count) % 3 == 0
    scores = np.random.default_rng(0).normal(size=count) + gap * is_positive
    queries = [gap / 2, scores.max() + 1]
    found = Calibration().fit(scores[:, None], is_positive * 1).sources(np.c_[queries]).masses[0]
    for at, query in enumerate(queries):
        expected = profile_masses(scores, is_positive, query)
        assert (found[at].mass(1), found[at].mass(0)) == pytest.approx(expected, abs=1e-3)


def test_three_positives_in_a_bin_of_ten():
    scores, labels = [[0.2]] * 10 + [[0.9]], [1] * 3 + [0] * 7 + [1]
    binned, simple = (
        Calibration(model=model, bins=(0.4, 0.6)).fit(scores, labels).sources([[0.4], [0.5], [1]])
        for model in ("binned", "dempster")
    )
    assert binned.masses[0].mass(1) == pytest.approx([0.1533, 0, 0.5], abs=5e-5)
    assert binned.masses[0].mass(0) == pytest.approx([0.5059, 0, 0], abs=5e-5)
    assert_masses(simple.masses[0][0], {(1,): 3 / 11, (0,): 7 / 11, (0, 1): 1 / 11})
    assert_masses(simple.masses[0][1], {(0, 1): 1})


@pytest.mark.parametrize("rare", [0, 1])
def test_bins_keep_a_rare_score_apart(rare):
    scores = [[rare]] + [[1 - rare]] * 99
    fitted = Calibration(model="dempster").fit(scores, ["a"] + ["b"] * 99)
    assert_masses(fitted.sources([[rare]]).masses[0][0], {"a": 0.5, "ab": 0.5})


@pytest.mark.parametrize("by_class", [False, True])
def test_calibration_fuses_each_class_against_the_rest(by_class):
    scores = np.column_stack([ROWS, ROWS.sum(axis=1)])
    answers = []
    for at, label in enumerate("abc"):
        column = scores[:, [at * by_class]]
        mass = Calibration().fit(column, (label == LABELS) * 1).sources(column[:1]).masses[0][0]
        sets = {1: {label}, 0: set("abc") - {label}, (0, 1): "abc"}
        answers.append({frozenset(focal): mass.mass(answer) for answer, focal in sets.items()})
    sources = Calibration(by_class=by_class).fit(scores, LABELS).sources(scores[:1])
    assert len(sources.masses) == (1 if by_class else 3)
    assert_masses(sources.masses[0][0], dempster(answers), rel=1e-9)


def test_calibration_by_class_needs_a_column_for_each():
    with pytest.raises(DataError, match="each of the 3 classes, but there are 2"):
        Calibration(by_class=True).fit(ROWS, LABELS)


DATASETS = ["iris", "wine", "seeds", "wdbc", "haberman"]
ACCURACY = {
    "ode": [96.0, 93.1, 90.7, 92.5, 75.2],
    "xu": [94.6, 96.9, 90.0, 93.2, 60.7],
    "wang": [95.7, 97.1, 90.3, 93.2, 75.3],
    "kang": [93.2, 86.1, 87.2, 69.5, 59.7],
    "otsu": [95.5, 96.6, 90.1, 93.2, 75.3],
    "gaussian_deng": [95.8, 92.9, 89.8, 92.7, 73.6],
    "rbf": [95.3, 98.0, 91.0, 96.3, 73.3],
}
# Ten repeats give 62.3 and 74.8. The next test checks both methods on these rows, value by value.
UNSTEADY = {("xu", "haberman"), ("gaussian_deng", "haberman")}


def read(data_dir, dataset):
    table = np.loadtxt(data_dir / "uci" / f"{dataset}.csv", str, delimiter=",", skiprows=1)
    return table[:, :-1].astype(float), table[:, -1]


@pytest.mark.parametrize("name", ACCURACY)
def test_accuracy_is_that_of_an_independent_implementation(name, data_dir):
    for dataset, expected in zip(DATASETS, ACCURACY[name], strict=True):
        if (name, dataset) in UNSTEADY:
            continue
        X, y = read(data_dir, dataset)
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0).split(X, y)
        hits = [classifier(name).fit(X[a], y[a]).predict(X[b]) == y[b] for a, b in folds]
        assert 100 * np.concatenate(hits).mean() == pytest.approx(expected, abs=1.5), dataset


@pytest.mark.parametrize(("name", "dataset"), sorted(UNSTEADY))
def test_the_unsteady_figures_follow_from_the_formulas(name, dataset, data_dir):
    X, y = read(data_dir, dataset)
    fitted = classifier(name).fit(X, y)
    samples = [
        {label: column[y == label].tolist() for label in fitted.classes_.tolist()} for column in X.T
    ]
    for row, fused in zip(X[::20].tolist(), fitted.predict_mass(X[::20]).rows(), strict=True):
        assert_close(fused, dempster(list(map(FORMULAS[name], row, samples))), 1e-9)
