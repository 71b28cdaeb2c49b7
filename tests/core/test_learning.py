"""Pipelines that learn from labelled sources."""

import attrs
import numpy as np
import pytest

from evidframe import Frame, FusionPipeline, RealMass, SimpleWeighting
from evidframe.errors import DataError, UndefinedError
from evidframe.methods import (
    Dempster,
    Discount,
    FixedWeighting,
    Grouped,
    LearnedDiscount,
    Mean,
    Switch,
)
from evidframe.toolbox import from_probabilities

FRAME = Frame.of(["a", "b", "c"])
LEARNING = FusionPipeline(Dempster(), steps=[LearnedDiscount()])


def sensors(seed, rows=2000):
    """Two honest Gaussian sensors, two that are sure of a random label, and the truth."""
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=rows)

    def honest():
        likelihoods = np.exp(1.5 * (1.5 * np.eye(3)[truth] + random.normal(size=(rows, 3))))
        return from_probabilities(FRAME, likelihoods / likelihoods.sum(axis=1, keepdims=True))

    def nonsense():
        return from_probabilities(FRAME, np.eye(3)[random.integers(3, size=rows)] * 0.997 + 0.001)

    sources = {"good": honest(), "bad": nonsense(), "fine": honest(), "worse": nonsense()}
    return sources, np.array(FRAME.labels)[truth]


def accuracy(pipeline, sources, truth):
    return np.mean(np.array(FRAME.labels)[pipeline.run(sources).decision.forced_index] == truth)


@pytest.mark.parametrize("by_class", [False, True])
def test_two_sensors_that_talk_nonsense_cost_nothing_after_fitting(by_class):
    fitted = FusionPipeline(Dempster(), steps=[LearnedDiscount(by_class)]).fit(*sensors(0, 500))
    sources, truth = sensors(1)
    plain = FusionPipeline(Dempster())
    good_alone = accuracy(plain, [sources["good"], sources["fine"]], truth)
    assert accuracy(plain, sources, truth) < good_alone - 0.3
    assert accuracy(fitted, dict(reversed(sources.items())), truth) > good_alone - 0.005


def test_one_sure_source_gets_the_reliability_that_its_hit_rate_implies():
    # The loss is least where 1 / (1 + 2 (1 - r)) is the hit rate, 0.8.
    said = RealMass.stack([RealMass(FRAME, {x: 1}) for x in "a" * 80 + "b" * 20 + "c" * 50])
    fitted = LEARNING.fit([said], ["a"] * 150, present=[np.arange(150) < 100])
    assert fitted.steps[0].reliability == pytest.approx((7 / 8,), abs=1e-5)


def test_by_class_finds_the_label_that_a_source_misses():
    truth = list("abc") * 100
    said = RealMass.stack([RealMass(FRAME, {x.replace("c", "a"): 1}) for x in truth])
    pipeline = FusionPipeline(Dempster(), steps=[LearnedDiscount(by_class=True)])
    (learnt,) = pipeline.fit([said], truth).steps[0].reliability
    assert dict(learnt)["b"] > 0.9 > 0.6 > dict(learnt)["c"]


@pytest.mark.parametrize(
    "rule",
    [
        Grouped([["good", "bad"], ["fine", "worse"]], within=LEARNING, between=Dempster()),
        Grouped({"x": ["good", "fine"], "y": ["bad", "worse"]}, Mean(), between=LEARNING),
        Switch(Dempster(), LEARNING, threshold=0),
    ],
)
def test_a_part_within_a_part_learns(rule):
    sources, truth = sensors(1)
    fitted = FusionPipeline(rule).fit(*sensors(0, 500))
    assert not fitted.learns
    assert accuracy(fitted, sources, truth) > 0.85
    del sources["good"]
    assert accuracy(fitted, sources, truth) > 0.7


def test_a_weighting_learns_from_what_the_steps_give():
    @attrs.frozen
    class ByMassOnTruth(SimpleWeighting):
        def one_case(self, sources):
            raise UndefinedError

        def learn(self, data):
            return FixedWeighting(data.per_source(m.mass("a").mean() for m in data.masses))

    sure = RealMass(FRAME, {"a": 1}).broadcast_to((2, 2))
    pipeline = FusionPipeline(Mean(), ByMassOnTruth(), steps=[Discount(reliability=[0.5, 0.25])])
    assert pipeline.fit([sure, sure], [["a", "a"]] * 2).weighting == FixedWeighting([0.5, 0.25])


def test_mistakes_in_fitting_are_named():
    sources, truth = sensors(0, 10)
    with pytest.raises(UndefinedError, match=r"pipeline\.fit"):
        LEARNING.combine(sources)
    with pytest.raises(DataError, match=r"shape \(10,\) and the labels have shape \(9,\)"):
        LEARNING.fit(sources, truth[1:])
    with pytest.raises(DataError, match=r"row 9 .* 'd' is not in the frame"):
        LEARNING.fit(sources, [*truth[1:], "d"])
