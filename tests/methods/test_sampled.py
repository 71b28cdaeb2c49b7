"""Sampled BetP against exact fractions."""

import random
from fractions import Fraction

import numpy as np
import pytest

from evidframe import ComplexMass, Frame, FusionPipeline, RealMass, TotalConflictError
from evidframe.errors import KindError, SettingError, TooLargeError
from evidframe.sklearn import EvidentialClassifier
from evidframe.testing import check_method
from evidframe_methods.rules.sampled import SampledDempster
from tests import exact

LABELS = list(range(12))
FRAME = Frame.of(LABELS)


def draw(rng, labels=LABELS, sets=2):
    focal = [frozenset(rng.sample(labels, rng.randint(1, len(labels)))) for _ in range(sets)]
    counts = {each: rng.randint(1, 20) for each in [*focal, frozenset(labels)]}
    return {each: Fraction(count, sum(counts.values())) for each, count in counts.items()}


def built(sources, frame=FRAME):
    return [exact.build(RealMass, frame, source) for source in sources]


@pytest.mark.parametrize("width", [4, 12, 70])
def test_the_standard_error_describes_the_real_error(width):
    rng, labels, scores = random.Random(width), list(range(width)), []
    for _ in range(10):
        sources = [draw(rng, labels) for _ in range(4)]
        truth = np.array(exact.betp(exact.dempster(sources), labels), dtype=float)
        masses = built(sources, Frame.of(labels))
        for _ in range(10):
            value, error = SampledDempster(2000, rng.randrange(10**6)).pignistic(masses)
            assert value.sum() == pytest.approx(1)
            scores.append((value - truth) / error)
    assert np.abs(scores).max() < 5
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.2  # it errs on the large side


def test_the_error_covers_a_set_that_no_draw_met():
    source = RealMass(FRAME, {0: 1e-3, FRAME.theta: 1 - 1e-3})
    for seed in range(20):
        value, error = SampledDempster(100, seed).pignistic([source])
        assert (np.abs(value - source.pignistic()) < 4 * error).all()


def test_a_row_gets_the_same_answer_in_any_batch_and_order_of_sources():
    rng, rule = random.Random(0), SampledDempster()
    rows = [built([draw(rng, sets=rng.randint(1, 5)) for _ in range(3)]) for _ in range(6)]
    batch = rule.pignistic([RealMass.stack(source) for source in zip(*rows, strict=True)])
    for at, row in enumerate(rows):
        alone = rule.pignistic([RealMass.vacuous(FRAME), *row[::-1]])
        assert np.allclose(alone, [batch.value[at], batch.standard_error[at]], rtol=1e-12, atol=0)
    assert not np.allclose(SampledDempster(seed=1).pignistic(row).value, alone.value)


def test_the_order_of_labels_matters_only_within_the_error_and_ties_stay_tied():
    rng = random.Random(1)
    sources = [draw(rng) for _ in range(4)]
    forward, backward = (
        SampledDempster().pignistic(built(sources, Frame.of(labels)))
        for labels in (LABELS, LABELS[::-1])
    )
    assert (np.abs(forward.value - backward.value[::-1]) < 5 * forward.standard_error).all()
    twins = [RealMass(FRAME, {(0, 1, other): 0.7, FRAME.theta: 0.3}) for other in (2, 3, 4)]
    value = SampledDempster().pignistic(twins).value
    assert value[0] == value[1] == value.max()


def test_conflict_beyond_the_range_of_a_double_wastes_no_draws():
    for_0, for_1 = (RealMass(FRAME, {label: 0.6, FRAME.theta: 0.4}) for label in (0, 1))
    value = SampledDempster(16).pignistic([for_0] * 1000 + [for_1] * 1001).value
    assert value[:2] == pytest.approx([2 / 7, 5 / 7])


def test_total_conflict_names_its_rows():
    left = RealMass.stack([RealMass(FRAME, {0: 1}), RealMass(FRAME, {1: 1})])
    sources = [left, RealMass(FRAME, {0: 1})]
    with pytest.raises(TotalConflictError) as caught:
        SampledDempster().pignistic(sources)
    assert caught.value.rows == [1]
    result = FusionPipeline(SampledDempster(), on_total_conflict="vacuous").run(sources)
    assert result.decision.scores[:, 0] == pytest.approx([1, 1 / 12])


def test_bad_input_is_refused():
    with pytest.raises(SettingError, match="draws"):
        SampledDempster(draws=1)
    with pytest.raises(KindError, match="RealMass"):
        SampledDempster().pignistic([ComplexMass.vacuous(FRAME)])
    with pytest.raises(TooLargeError, match="number of draws"):
        SampledDempster(10**6).pignistic([RealMass.vacuous(FRAME, (10**5,))])


def test_it_keeps_the_contract_of_a_rule():
    check_method(SampledDempster())


def test_ode_gives_probabilities_for_a_hundred_classes():
    rng = np.random.default_rng(0)
    centres, y = rng.normal(size=(100, 32)), np.arange(2020) % 100
    table = centres[y] + 0.3 * rng.normal(size=(len(y), 32))
    model = EvidentialClassifier(generator="ode", rule=SampledDempster()).fit(table[20:], y[20:])
    probabilities = model.predict_proba(table[:20])
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (probabilities.argmax(axis=1) == y[:20]).mean() > 0.8
