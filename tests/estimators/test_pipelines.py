"""Whole pipelines in the estimators: nested, by the names of the sources, and learning."""

import csv
import json
import pickle

import attrs
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GroupKFold
from sklearn.naive_bayes import GaussianNB

from evidframe import BPAGenerator, FusionPipeline, RealMass, Sources, Tracker, registry
from evidframe.cli import main
from evidframe.errors import DataError, SettingError
from evidframe.io import save
from evidframe.methods import (
    Cautious,
    Dempster,
    Discount,
    Grouped,
    LearnedDiscount,
    MaxPignistic,
    Normalized,
    Yager,
)
from evidframe.sklearn import ClassifierFusion, EvidentialClassifier
from evidframe.toolbox import from_probabilities

X, y = load_iris(return_X_y=True)
TABLE = pd.DataFrame(X, columns=list("pqrs"))
GROUPS = [["s", "r"], ["p", "q"]]
GROUPED = Grouped(GROUPS, within=Normalized(Cautious()), between=Dempster())


def by_feature(*parts, **settings):
    return EvidentialClassifier("ode", *parts, **settings)


def by_classifier(*parts, **settings):
    return ClassifierFusion([(name, GaussianNB(), [name]) for name in "pqrs"], *parts, **settings)


either = pytest.mark.parametrize("estimator", [by_feature, by_classifier])


@either
def test_cautious_within_groups_and_dempster_between_equals_the_same_by_hand(estimator):
    patterns = np.array(list(np.ndindex(2, 2, 2, 2)), dtype=bool)
    rows = TABLE.iloc[60:140:5].mask(patterns)
    model = estimator(GROUPED).fit(TABLE, y)
    (sources,) = model.sources(rows)
    fused = model.predict_mass(rows)
    for at in range(len(rows)):
        said = {name: sources.by_name[name][at] for name in rows.iloc[at].dropna().index}
        groups = [[said[name] for name in group if name in said] for group in GROUPS]
        opened = [Cautious().combine(group).to_dense() for group in groups if group]
        frame = fused.frame
        closed = [RealMass.from_dense(frame, np.r_[0, m[1:]] / m[1:].sum()) for m in opened]
        expected = Dempster().combine([RealMass.vacuous(frame), *closed])
        assert fused[at].isclose(expected)
        assert model.predict_proba(rows.iloc[[at]])[0] == pytest.approx(expected.pignistic())


@either
def test_a_pipeline_or_its_text_equals_its_parts(estimator):
    parts = {"steps": ["discount:reliability=0.9"], "use_weights": "discount"}
    whole = registry.pipeline("yager", "jousselme", **parts)
    for one, other in [
        (estimator(whole), estimator("yager", "jousselme", **parts)),
        (estimator("dempster+murphy"), estimator(weighting="murphy")),
    ]:
        found = pickle.loads(pickle.dumps(clone(one).fit(TABLE, y))).predict_proba(TABLE)
        assert found == pytest.approx(other.fit(TABLE, y).predict_proba(TABLE))


@either
def test_a_pipeline_keeps_its_decision_unless_one_is_given(estimator):
    wary = FusionPipeline(Yager(), decision=MaxPignistic(threshold=1))
    assert (estimator(wary).fit(TABLE, y).decide(TABLE).index < 0).all()
    assert (estimator(wary, decision="belief").fit(TABLE, y).decide(TABLE).index >= 0).all()


@either
def test_settings_are_reached_at_any_depth(estimator):
    model = estimator(FusionPipeline(Yager(), decision=MaxPignistic(), steps=[LearnedDiscount()]))
    changes = {"rule__decision__threshold": 0.6, "rule__steps__0__by_class": True}
    assert model.set_params(**changes).get_params().items() >= changes.items()
    assert model.set_params(decision__outside_threshold=0.1).decision.threshold == 0.6
    model = estimator(steps=["discount:reliability=0.5"])
    model.set_params(steps__0__reliability=0.7, decision__threshold=0.2)
    assert model.build_pipeline().steps == (Discount(reliability=0.7),)
    assert model.get_params()["decision__threshold"] == 0.2
    with pytest.raises(SettingError, match="position of that method"):
        model.set_params(steps__1__reliability=0.7)


@either
def test_settings_results_and_trackers_go_by_name(estimator):
    only_r = Discount(reliability={"s": 0, "r": 1, "q": 0, "p": 0})
    model = estimator(steps=[only_r]).fit(TABLE, y)
    (result,), (sources,) = model.results(TABLE), model.sources(TABLE)
    assert result.names == model.explain(TABLE).result.names == tuple("pqrs")
    assert result.fused.isclose(sources.by_name["r"])
    state = Tracker(result.fused.frame).update(model.sources(TABLE))
    assert list(state.reliabilities) == list("pqrs")
    assert np.mean(state.decision.forced_index == y) > 0.9
    with pytest.raises(SettingError, match="'s' is in none"):
        estimator(Grouped([["p", "q"], ["r", "ss"]], Yager(), Yager())).fit(TABLE, y)


def test_features_that_share_a_name_all_count():
    model = by_feature().fit(X, y, feature_names=list("aabb"))
    assert model.predict_mass(X).isclose(by_feature().fit(X, y).predict_mass(X))


@attrs.frozen
class Memory:
    data: object

    def sources(self, features):
        nearest = np.abs(features[:, None] - self.data.features).argmin(axis=1).T
        batch = from_probabilities(self.data.frame, np.eye(3)[self.data.classes[nearest]])
        return Sources.from_batch(batch, np.ones(batch.shape, dtype=bool), self.data.names)


class Memorising(BPAGenerator):
    """Each feature is sure of the class of the training row with the nearest value."""

    def learn(self, data):
        return Memory(data)


@pytest.mark.parametrize("weights", [None, np.arange(150) % 3])
def test_a_pipeline_learns_from_rows_that_the_generator_has_not_seen(weights):
    table = TABLE.assign(noise=np.random.default_rng(0).random(150))
    model = EvidentialClassifier(Memorising(), steps=["learned_discount"]).fit(table, y, weights)
    leaked = model.build_pipeline().fit(model.generator_.sources(table).by_name, y)
    learnt = model.pipeline_.steps[0].reliability
    assert learnt["noise"] < 0.3 < 0.8 < learnt["s"]
    assert leaked.steps[0].reliability["noise"] > 0.8


def test_folds_may_keep_groups_together_and_may_lack_a_class():
    groups = np.minimum(np.arange(150) // 10, 10)  # the last class is one group
    table = np.c_[X[:, 3], np.random.default_rng(0).random(11)[groups]]
    model = EvidentialClassifier("knn", steps=["learned_discount"])
    (mixed,) = model.fit(table, y).pipeline_.steps[0].reliability.values()
    model.set_params(cv=GroupKFold()).fit(table, y, groups=groups)
    (apart,) = model.pipeline_.steps[0].reliability.values()
    assert apart < mixed
    with pytest.raises(DataError, match="two rows of a class"):
        by_feature(steps=["learned_discount"]).fit([[1], [2]], ["a", "b"])


@pytest.mark.parametrize(("probabilities", "share"), [("pignistic", 0.7), ("plausibility", 7 / 8)])
def test_a_weighted_hit_rate_gives_the_reliability_that_it_implies(probabilities, share):
    # The hit rate, 0.8, is r + (1 - r) / 3 for BetP and 1 / (1 + 2 (1 - r)) for plausibilities.
    (sources,) = by_feature().fit(X[:, :1], y).sources(X[:2, :1])
    sure = from_probabilities(sources.masses[0].frame, np.eye(3)[[0, 0]])
    data = attrs.evolve(sources, masses=[sure]).labelled([0, 1], np.array([80.0, 20.0]))
    learnt = LearnedDiscount(probabilities=probabilities).learn(data)
    assert learnt.reliability["x0"] == pytest.approx(share, abs=1e-5)


@pytest.mark.parametrize(
    "pipeline",
    [
        FusionPipeline(GROUPED),
        FusionPipeline(Dempster(), steps=[LearnedDiscount()]),
        FusionPipeline(GROUPED, steps=[LearnedDiscount(by_class=True)]),
    ],
)
def test_the_commands_take_a_saved_pipeline(pipeline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(pipeline, "mine.json")
    rows = TABLE.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    rows.assign(kind=np.array(list("abc"))[y]).to_csv("train.csv", index=False)
    rows.to_csv("new.csv", index=False)

    def run(line):
        result = CliRunner().invoke(main, [*line.split(), "--pipeline", "mine.json"])
        assert result.exit_code == 0, result.output
        return result.stdout

    lines = csv.DictReader(run("classify train.csv new.csv --generator ode").splitlines())
    found = [[float(line[f"P({label})"]) for label in "abc"] for line in lines]
    expected = by_feature(pipeline).fit(rows, y).predict_proba(rows)
    assert np.array(found) == pytest.approx(expected, abs=1e-5)
    (scores,) = json.loads(run("evaluate train.csv -m ode --repeats 1 --json"))["results"]
    assert scores["accuracy"] > 0.85
