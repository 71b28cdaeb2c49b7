"""`vectorized = True` gives the answers of the loop over the rows."""

from collections import defaultdict

import attrs
import numpy as np
import pytest

from evidframe import (
    Frame,
    RealMass,
    SimpleDecision,
    SimpleMeasure,
    SimplePairwiseMeasure,
    SimpleRule,
    SimpleStep,
    SimpleTransform,
    SimpleWeighting,
    TotalConflictError,
    focal_products,
)
from evidframe.methods import Yager
from evidframe.toolbox import random_mass
from tests.extending.programs.one_case import MyDempster

FRAME = Frame.of(["a", "b", "c"])


def yager(self, sources):
    fused = defaultdict(float)
    for sets, product in focal_products(sources):
        fused[frozenset.intersection(*sets) or sources[0].frame.theta] += product
    return fused


def equal_shares(self, mass):
    """Depends on which sets are focal, so a set that a row lacks would change its answer."""
    return dict.fromkeys(mass.to_dict(), 1 / len(mass.to_dict()))


def by_label(self, mass):
    pairs = mass.to_dict().items()
    return {x: sum(m / len(focal) for focal, m in pairs if x in focal) for x in mass.frame}


def twins(base, one_case):
    return (
        attrs.frozen(type("Mine", (base,), {"one_case": one_case, "vectorized": flag}))()
        for flag in (False, True)
    )


def differing_rows(frame, shape):
    """Three batches in which rows share their focal sets with some rows and not with others."""
    random = np.random.default_rng(0)
    pool = RealMass.stack([random_mass(frame, seed=seed, focal_sets=3) for seed in range(40)])
    picked = [pool[random.choice([0, 1, 1, 1, 39], size=shape)] for _ in range(3)]
    return [mass.discount(reliability=random.random(shape)) for mass in picked]


@pytest.mark.parametrize("frame", [FRAME, Frame.of(range(12)), Frame.of(range(70))], ids=len)
@pytest.mark.parametrize("shape", [(30,), (3, 4), (1,), (0,)])
def test_every_role_equals_its_loop(frame, shape):
    sources = differing_rows(frame, shape)
    looped, vectorized = twins(SimpleRule, yager)
    assert vectorized.combine(sources).isclose(Yager().combine(sources))
    assert vectorized.combine(sources).shape == shape
    looped, vectorized = twins(SimpleStep, equal_shares)
    assert vectorized.apply(sources)[0].isclose(looped.apply(sources)[0])
    for base, one_case, call in [
        (SimpleMeasure, lambda _, m: len(m.to_dict()), lambda x: x(sources[0])),
        (SimplePairwiseMeasure, lambda _, m, n: m.pl(m.frame.labels[0]), lambda x: x(*sources[:2])),
        (SimpleWeighting, lambda _, ms: [1, *map(ignorance, ms[1:])], lambda x: x.weights(sources)),
        (SimpleTransform, by_label, lambda x: x(sources[0])),
        (SimpleDecision, by_label, lambda x: x.decide(sources[0]).scores),
    ]:
        looped, vectorized = twins(base, one_case)
        np.testing.assert_allclose(call(vectorized), call(looped), strict=True)


def ignorance(mass):
    return mass.mass(mass.frame.theta)


def test_rows_with_the_same_sets_take_one_call():
    calls = []
    _, rule = twins(SimpleRule, lambda self, ms: calls.append(ms[0].shape) or yager(self, ms))
    shares = np.array([0.2, 1, 0.4, 1, 0.6])
    rule.combine([RealMass(FRAME, {"a": shares, FRAME.theta: 1 - shares})])
    assert sorted(calls) == [(2,), (3,)]


def test_a_total_conflict_concerns_its_own_rows_only():
    @attrs.frozen
    class Quick(MyDempster):
        vectorized = True

    a, b = RealMass(FRAME, {"a": 1}), RealMass(FRAME, {"b": 1})
    with pytest.raises(TotalConflictError) as raised:
        Quick().combine([a, RealMass.stack([a, b, a, b])])
    assert raised.value.rows == [1, 3]


def test_a_formula_that_needs_floats_is_told_why_it_got_arrays():
    _, measure = twins(SimpleMeasure, lambda _, m: max(m.mass("a"), 0.5))
    with pytest.raises(ValueError, match="vectorized, so it got arrays"):
        measure(RealMass(FRAME, {"a": np.ones(3)}))
