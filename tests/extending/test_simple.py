"""Every one-case class, through batches, pipelines, the estimator and the command line."""

import itertools
import re
import types

import attrs
import numpy as np
import pytest
from sklearn.datasets import load_iris

from evidframe import (
    ComplexMass,
    Frame,
    Kind,
    OpenMass,
    RealMass,
    SimpleDecision,
    SimpleGenerator,
    SimpleMeasure,
    SimpleRule,
    SimpleTransform,
    SimpleWeighting,
    TotalConflictError,
    focal_products,
    registry,
)
from evidframe.errors import PluginError, TooLargeError
from evidframe.methods import Dempster
from evidframe.sklearn import EvidentialClassifier
from evidframe.testing import check_method
from evidframe.toolbox import random_mass
from tests.extending.programs.one_case import METHODS, MyDempster

FRAME = Frame.of(["a", "b", "c"])
A, B = RealMass(FRAME, {"a": 1}), RealMass(FRAME, {"b": 1})


@pytest.fixture(autouse=True)
def _registered():
    with registry.scoped(*METHODS):
        yield


def batches(shape):
    drawn = (random_mass(FRAME, seed=seed, focal_sets=3, shape=shape) for seed in range(3))
    return [mass.discount(reliability=0.9) for mass in drawn]


@pytest.mark.parametrize("method", METHODS)
def test_it_conforms(method):
    check_method(method, trials=5)


@pytest.mark.parametrize("shape", [(), (2, 3), (0,)])
def test_measures_and_transforms_equal_their_twins(shape):
    first, second, _ = batches(shape)
    for role, mine, twin, inputs in [
        ("measure", "my_entropy", "deng_entropy", [first]),
        ("measure", "my_difbetp", "difbetp", [first, second]),
        ("transform", "my_betp", "betp", [first]),
    ]:
        found, expected = (registry.create(role, name)(*inputs) for name in (mine, twin))
        np.testing.assert_allclose(found, expected, strict=True)


@pytest.mark.parametrize("use_weights", ["average", "discount"])
@pytest.mark.parametrize("shape", [(), (2, 3)])
def test_a_pipeline_equals_its_twin(shape, use_weights):
    sources, present = batches(shape), np.random.default_rng(1).random((3, *shape)) < 0.7
    mine, twin = (
        registry.pipeline(*names, steps=[step], use_weights=use_weights).run(
            sources, present=present
        )
        for *names, step in [
            ("my_dempster", "my_weighting", "my_belief", "my_discount:reliability=0.7"),
            ("dempster", "deng_entropy", "belief", "discount:reliability=0.7"),
        ]
    )
    assert mine.weights == pytest.approx(twin.weights)
    assert mine.fused.isclose(twin.fused)
    assert mine.decision == twin.decision


TWINS = [
    ("my_wang+my_dempster+my_weighting+my_belief", "wang+dempster+deng_entropy+belief"),
    ("xu:support=my_gaussian,mapping=my_bayesian+dempster+murphy+my_betp", "wang+dempster+murphy"),
]


@pytest.mark.parametrize("twins", TWINS)
def test_the_estimator_equals_its_twin(twins):
    rows, classes = load_iris(return_X_y=True)
    rows[::7, 1] = np.nan
    mine, twin = (EvidentialClassifier(*x.split("+")).fit(rows, classes) for x in twins)
    assert mine.predict_proba(rows[::3]) == pytest.approx(twin.predict_proba(rows[::3]))
    assert mine.decide(rows[::3]) == twin.decide(rows[::3])


def test_the_command_line_lists_describes_and_checks_them(run):
    listed = [line.split() for line in run("methods").splitlines()]
    assert {line[1] for line in listed if line[-1] == "script"} == {m.name for m in METHODS}
    assert "reliability = 0.8" in run("methods", "my_discount")
    assert "associative: held on 3 trials" in run("check", "my_dempster", "--trials", 3)


def test_evaluate_scores_them_like_their_twins(run):
    methods = [word for twins in TWINS for method in twins for word in ("-m", method)]
    table = run("evaluate", "iris", *methods, "--repeats", 1, "--folds", 2)
    scores = re.findall(r"[\d.]+ ± [\d.]+", table)
    assert len(scores) == 4
    assert scores[::2] == scores[1::2]


def test_fuse_reports_them_like_their_twins(run, tmp_path):
    (table := tmp_path / "sources.csv").write_text(
        "source,a,b,a|b\nx,.6,.1,.3\ny,.2,.5,.3\nz,1,,\n"
    )
    options = "--rule {}dempster --step {}discount:reliability=0.9 --decision {}belief --weighting "
    mine, twin = (
        run("fuse", table, *options.format(*[prefix] * 3).split(), weighting)
        for prefix, weighting in [("my_", "my_weighting"), ("", "deng_entropy")]
    )
    figures = re.compile(r"\d\.\d+").findall
    assert figures(mine) == figures(twin) != []


def with_one_case(base, function):
    members = {"one_case": lambda _, given: function(given)}
    return attrs.frozen(types.new_class("Mine", (base,), None, lambda ns: ns.update(members)))()


@pytest.mark.parametrize("rule", [MyDempster(), with_one_case(SimpleRule, Dempster().combine)])
def test_a_total_conflict_concerns_its_own_row_only(rule):
    sources = [RealMass.stack([A, A, A]), RealMass.stack([A, B, A])]
    with pytest.raises(TotalConflictError) as raised:
        rule.combine(sources)
    assert raised.value.rows == [1]
    fused = rule.combine(sources, on_total_conflict="vacuous")
    assert list(fused) == [A, RealMass.vacuous(FRAME), A]
    with pytest.raises(TotalConflictError):
        rule.combine([A, B])


@pytest.mark.parametrize(
    ("base", "result", "message"),
    [
        (SimpleRule, None, "None in place of a dictionary"),
        (SimpleRule, {"z": 1}, "'z' is not in the frame"),
        (SimpleRule, {"a": 0.5}, "sum to 0.5"),
        (SimpleRule, {(): 1.0}, "closed world"),
        (SimpleWeighting, [1], r"\[1\] in place of a list of 2 numbers"),
        (SimpleWeighting, [1, [2, 3]], "in place of"),
        (SimpleWeighting, [1, -1], "negative weight"),
        (SimpleMeasure, [1, 2], "in place of a number"),
        (SimpleMeasure, None, "in place of real numbers"),
        (SimpleMeasure, float("nan"), "nan"),
        (SimpleTransform, [1, 0, 0], "a number for each of {a, b, c}"),
        (SimpleTransform, {"a": 0.5}, "do not sum to 1"),
        (SimpleDecision, {"z": 1}, "a number for each of {a, b, c}"),
    ],
)
@pytest.mark.parametrize("mass", [A, RealMass.stack([A, A])], ids=["single", "batch"])
def test_a_wrong_result_blames_the_method(base, result, message, mass):
    method = with_one_case(base, lambda _: result)
    call = {
        "rule": lambda: method.combine([mass, mass]),
        "weighting": lambda: method.weights([mass, mass]),
        "decision": lambda: method.decide(mass),
    }.get(method.role, lambda: method(mass))
    with pytest.raises(PluginError, match=f"^Mine returned .*{message}"):
        call()


def test_an_exception_names_the_row_and_its_input():
    measure = with_one_case(SimpleMeasure, lambda mass: 1 / mass.mass("a"))
    with pytest.raises(ZeroDivisionError, match=r"in row 1, on:\nRealMass .*\n  {b}  1"):
        measure(RealMass.stack([A, B]))


def test_the_class_statement_sets_the_kinds():
    assert with_one_case(SimpleRule, lambda ms: ms[0]).accepts == (RealMass,)
    closing = with_one_case(SimpleRule[OpenMass], lambda ms: ms[0].normalized())
    assert closing.combine([OpenMass(FRAME, {(): 0.5, "a": 0.5})]) == A
    mass = ComplexMass(FRAME, {"a": 0.5 + 1j, "b": 0.5 - 1j})
    assert with_one_case(SimpleRule[Kind, Kind], lambda ms: ms[0].to_dict()).combine([mass]) == mass


def test_too_many_tuples_are_refused_with_a_way_out():
    source = RealMass(FRAME, {"a": 0.5, "b": 0.25, FRAME.theta: 0.25})
    with pytest.raises(TooLargeError, match="Sequential"):
        focal_products([source] * 30)
    folded = registry.rule("sequential:rule=my_dempster").combine([source] * 30)
    assert folded.isclose(Dempster().combine([source] * 30))


def test_a_result_that_only_lacks_normalising_says_so():
    with pytest.raises(PluginError, match="normalize = True"):
        with_one_case(SimpleRule, lambda _: {(): 0.5, "a": 0.5}).combine([A, B])
    with pytest.raises(PluginError, match=r"not negative\.$"):
        with_one_case(SimpleRule, lambda _: {"a": 2, "b": -1}).combine([A, B])


def test_a_generator_s_faulty_masses_name_the_feature_and_the_value():
    @attrs.frozen
    class Leaky(SimpleGenerator):
        def one_case(self, value, samples):
            return {"a": 0.5 if value == 7 else 1}

    fitted = Leaky().fit([[1.0, 2.0], [3.0, 4.0]], ["a", "b"], names=["x", "y"])
    with pytest.raises(PluginError, match=r"sum to 0.5, not 1. For 7.0 of y it gave {'a': 0.5}"):
        fitted.sources([[0.0, 0.0], [0.0, 0.0], [0.0, 7.0]])


@pytest.mark.parametrize(("rows", "warned"), [(10, 0), (100, 1)])
def test_a_batch_that_will_take_minutes_warns_once(monkeypatch, recwarn, rows, warned):
    clock = types.SimpleNamespace(monotonic=itertools.count().__next__)  # a second for each row
    monkeypatch.setattr("evidframe.roles.one_case.time", clock)
    with_one_case(SimpleMeasure, lambda _: 1)(RealMass.stack([A] * rows))
    assert ["take minutes" in str(warning.message) for warning in recwarn] == [True] * warned
