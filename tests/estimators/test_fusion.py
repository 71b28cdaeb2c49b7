import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from evidframe.errors import EvidframeError, SettingError
from evidframe.sklearn import ClassifierFusion

X, y = load_iris(return_X_y=True)
TABLE = pd.DataFrame(X, columns=list("pqrs")).assign(noise=np.random.default_rng(0).random(len(X)))
SOURCES = [("sepals", GaussianNB(), ["p", "q"]), ("petals", GaussianNB(), ["r", "s"])]


@parametrize_with_checks(
    [ClassifierFusion([("tree", DecisionTreeClassifier(random_state=0))], cv=2)]
)
def test_scikit_learns_contract(estimator, check):
    check(estimator)


def test_it_is_dempsters_rule_on_discounted_probabilities():
    model = ClassifierFusion(SOURCES).fit(TABLE, y)
    contour, theta = 1, 1
    for name, estimator, columns in SOURCES:
        share = model.reliabilities_[name]
        own = clone(estimator).fit(TABLE[columns], y).predict_proba(TABLE[columns])
        contour, theta = contour * (share * own + 1 - share), theta * (1 - share)
    expected = contour - theta + theta / 3
    assert model.predict_proba(TABLE) == pytest.approx(expected / expected.sum(axis=1)[:, None])


def test_a_source_that_memorises_noise_is_not_believed():
    sources = [*SOURCES, ("noise", DecisionTreeClassifier(random_state=0), ["noise"])]
    reliabilities = ClassifierFusion(sources).fit(TABLE, y).reliabilities_
    assert reliabilities["noise"] < 0.2
    assert 0.9 < reliabilities["petals"] < 1


def test_hard_labels_are_read_through_their_confusions():
    model = ClassifierFusion([("ridge", RidgeClassifier())]).fit(X, np.array(list("abc"))[y])
    probabilities = model.predict_proba(X)
    assert (model.predict(X) == model.estimators_["ridge"].predict(X)).all()
    assert probabilities[y == 0].max(axis=1).min() > probabilities[y == 2].max(axis=1).max()


def test_a_source_is_absent_where_it_cannot_answer():
    gappy = TABLE.assign(r=TABLE["r"].where(np.arange(len(X)) % 3 > 0))
    sources = [
        ("plain", make_pipeline(StandardScaler(), LogisticRegression()), ["r", "s"]),
        ("imputing", make_pipeline(SimpleImputer(), GaussianNB()), ["r", "s"]),
        ("tree", DecisionTreeClassifier(random_state=0), ["r"]),
    ]
    model = ClassifierFusion(sources).fit(gappy, y)
    (evidence,) = model.sources(gappy[:2])
    assert evidence.present.tolist() == [[False, True], [True, True], [False, True]]
    assert model.explain(gappy).effects[[0, 2]] == pytest.approx(0)


GAPPY = np.where((np.arange(150) % 2 == 0)[:, None] & (np.arange(4) == 0), np.nan, X)
IMPUTING = make_pipeline(SimpleImputer(), GaussianNB())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("training", [GAPPY, X])
@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(IMPUTING, {"gaussiannb__var_smoothing": [1e-9, 1e-3]}, cv=2),
        CalibratedClassifierCV(IMPUTING, cv=2),
        VotingClassifier([("inner", IMPUTING)], voting="soft"),
        make_pipeline(FunctionTransformer(np.nan_to_num), GaussianNB()),
    ],
)
def test_a_wrapped_classifier_that_takes_gaps_answers_as_it_does_alone(estimator, training):
    model = ClassifierFusion([("only", estimator)], cv=2).fit(training, y)
    assert (model.predict(GAPPY) == clone(estimator).fit(training, y).predict(GAPPY)).all()


@pytest.mark.filterwarnings("error")
def test_a_wrapped_classifier_is_absent_only_where_it_refuses_the_gap():
    first = make_column_transformer((SimpleImputer(), [0]), remainder="passthrough")
    sources = [
        ("partial", make_pipeline(first, GaussianNB())),
        ("search", GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=2)),
    ]
    rows = np.where([[0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0]], np.nan, X[:4])
    (evidence,) = ClassifierFusion(sources, cv=2).fit(GAPPY, y).sources(rows)
    assert evidence.present.tolist() == [[True, True, False, False], [True, False, False, False]]


def test_a_splitter_by_groups_unmasks_a_source_that_only_knows_the_group():
    groups = np.arange(150) // 5
    table = np.c_[np.random.default_rng(0).random(30)[groups]]
    sources = [("id", DecisionTreeClassifier(random_state=0))]
    assert ClassifierFusion(sources).fit(table, y).reliabilities_["id"] > 0.9
    for cv, given in [(GroupKFold(), groups), (list(GroupKFold().split(X, y, groups)), None)]:
        model = ClassifierFusion(sources, cv=cv).fit(table, y, groups=given)
        assert model.reliabilities_["id"] < 0.3


def test_a_splitter_need_not_hold_out_every_row():
    model = ClassifierFusion(SOURCES, cv=ShuffleSplit(2, random_state=0)).fit(TABLE, y)
    assert model.score(TABLE, y) > 0.9


@pytest.mark.parametrize(
    ("cv", "groups"), [(1, None), ("five", None), (GroupKFold(), None), (5, y)]
)
def test_folds_that_cannot_be_made_are_refused(cv, groups):
    with pytest.raises(SettingError, match="splitter"):
        ClassifierFusion(SOURCES, cv=cv).fit(TABLE, y, groups=groups)


def test_weights_reach_the_classifier_inside_a_pipeline_or_are_refused():
    weights, search = 1 + y**2, GridSearchCV(IMPUTING, {"gaussiannb__priors": [None]}, cv=2)
    model = ClassifierFusion([("search", search)], cv=2).fit(X, y, weights)
    inner = model.estimators_["search"].best_estimator_[-1]
    assert inner.class_prior_ == pytest.approx([1 / 8, 2 / 8, 5 / 8])
    with pytest.raises(SettingError, match=r"'near'.*KNeighborsClassifier takes none"):
        ClassifierFusion([("near", KNeighborsClassifier())]).fit(X, y, weights)


def test_parameters_are_addressed_by_name():
    model = clone(ClassifierFusion(SOURCES)).set_params(
        petals__var_smoothing=1.0, sepals=RidgeClassifier()
    )
    assert model.get_params()["petals__var_smoothing"] == 1.0
    assert isinstance(model.fit(TABLE, y).estimators_["sepals"], RidgeClassifier)


@pytest.mark.parametrize(
    "sources",
    [[], [GaussianNB()], SOURCES[:1] * 2, [("rule", GaussianNB())], [("a", GaussianNB(), ["z"])]],
)
def test_bad_sources_are_refused(sources):
    with pytest.raises(SettingError):
        ClassifierFusion(sources).fit(TABLE, y)


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ((GaussianNB(), ["p", "site"]), "put an encoder"),
        ((GaussianNB(), "p"), r"write \['p'\]"),
        ((GaussianNB(), ["typo"]), "not in the table"),
        ((GaussianNB, ["p"]), "needs a classifier"),
    ],
)
def test_an_error_names_the_source(library, source, cause):
    table = library.DataFrame({"p": X[:, 0], "site": ["north"] * len(X)})
    with pytest.raises(EvidframeError, match=f"(?s)'mine'.*{cause}"):
        ClassifierFusion([("mine", *source)]).fit(table, y)


def test_an_absent_source_has_no_effect_and_a_row_is_a_position():
    model, gappy = ClassifierFusion(SOURCES).fit(TABLE, y), TABLE.assign(p=np.nan)
    assert not any(model.explain(gappy, row).effects[0] for row in np.arange(0, 150, 10))
    with pytest.raises(SettingError, match="from 0 to 149, not 150"):
        model.explain(gappy, 150)


class Echo(ClassifierMixin, BaseEstimator):
    """A sensor whose columns are its probabilities."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return X


def test_two_sensors_that_talk_nonsense_with_confidence_cost_nothing():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=2500)
    honest = np.exp(1.5 * (1.5 * np.eye(3)[truth] + random.normal(size=(2, 2500, 3))))
    honest /= honest.sum(axis=-1, keepdims=True)
    nonsense = np.eye(3)[random.integers(3, size=(2, 2500))] * 0.997 + 0.001
    table = np.hstack([*honest, *nonsense])
    sources = [(name, Echo(), slice(3 * at, 3 * at + 3)) for at, name in enumerate("abcd")]
    model = ClassifierFusion(sources).fit(table[:500], truth[:500])
    good_alone = np.mean(honest.prod(axis=0).argmax(axis=1)[500:] == truth[500:])
    assert np.mean((honest * nonsense).prod(axis=0).argmax(axis=1) == truth) < good_alone - 0.3
    assert model.score(table[500:], truth[500:]) > good_alone - 0.005
    assert max(model.reliabilities_["c"], model.reliabilities_["d"]) < 0.1


NAMES = np.array(["cat", "dog", "fox"])[y]
ROUGH = np.where(y < 2, "pet", "wild")
MEANINGS = {"rough": {"pet": ["cat", "dog"], "wild": "fox"}}


def trained(labels, rows=slice(None), model=None):
    return FrozenEstimator((model or GaussianNB()).fit(X[rows], labels[rows]))


@pytest.mark.parametrize("weights", [None, 1 + y])
def test_trained_models_that_know_different_classes_are_fused(weights):
    pets, rough = trained(NAMES, y < 2, KNeighborsClassifier()), trained(ROUGH)
    model = ClassifierFusion([("pets", pets), ("rough", rough)], meanings=MEANINGS)
    assert model.fit(X, NAMES, weights).score(X, NAMES) > 0.9
    (r, s), p, q = model.reliabilities_.values(), pets.predict_proba(X), rough.predict_proba(X)
    contour = (r * np.c_[p, np.ones(150)] + 1 - r) * (s * q[:, [0, 0, 1]] + 1 - s)
    found = model.predict_mass(X).contour()
    assert found / found.sum(1)[:, None] == pytest.approx(contour / contour.sum(1)[:, None])


@pytest.mark.parametrize("kind", [GaussianNB, RidgeClassifier])
def test_a_trained_model_may_have_other_names_for_the_same_classes(kind):
    frozen = trained((y + 1) % 3, model=kind())
    model = ClassifierFusion([("old", frozen)], meanings={"old": {1: 0, 2: 1, 0: 2}}).fit(X, y)
    assert (model.predict(X) == (frozen.predict(X) - 1) % 3).all()


@pytest.mark.parametrize(
    ("meanings", "cause"),
    [
        (None, "class 'pet' of the source 'rough'.*meanings="),
        ({"rough": {"pet": ["cat", "dgo"], "wild": "fox"}}, "'dgo'"),
        ({"rough": {"pet": [], "wild": "fox"}}, "class 'pet'"),
        ({"rough": {"pets": "cat"}}, "knows only {pet, wild}"),
        ({"ruogh": {}}, "Did you mean 'rough'"),
        ({"pet": ["cat"]}, "a dictionary for each"),
    ],
)
def test_classes_that_cannot_be_placed_are_refused(meanings, cause):
    with pytest.raises(SettingError, match=cause):
        ClassifierFusion([("rough", trained(ROUGH))], meanings=meanings).fit(X, NAMES)
