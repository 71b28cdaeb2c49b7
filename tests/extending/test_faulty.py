"""One deliberately faulty method for each check."""

import random
import subprocess
import sys
import threading

import attrs
import numpy as np
import pytest

from evidframe import (
    CombinationRule,
    Frame,
    PairwiseMeasure,
    Property,
    Shortcut,
    SimpleDecision,
    SimpleGenerator,
    SimpleMapping,
    SimpleMeasure,
    SimplePairwiseMeasure,
    SimpleRule,
    SimpleSupport,
    SimpleTransform,
    SingleMeasure,
    SupportMapping,
    SupportModel,
    Weighting,
)
from evidframe.errors import KindError, SettingError, UndefinedError
from evidframe.methods import Dempster, Discount, Mean, Yager
from evidframe.primitives import Assignment, conjunction, conjunctive_contour
from evidframe.testing import ConformanceError, check_method, conformance_report


def made(base, **members):
    return attrs.frozen(type("Faulty", (base,), members))()


def one_case(base, function, **members):
    return made(base, one_case=lambda self, *inputs: function(*inputs), **members)


def ignorance(mass):
    return mass.mass(mass.frame.theta)


def gap(first, second):
    return ignorance(first) - ignorance(second)


def dempster(self, sources):
    return conjunction(sources).normalized()


def sorts_its_list(self, sources):
    sources.sort(key=lambda mass: np.sum(ignorance(mass)))
    return dempster(self, sources)


def shifts_in_place(self, logs):
    logs -= 1
    return Assignment.vacuous(len(logs))


@attrs.frozen
class HoldsAList(SimpleMeasure):
    factors: list = attrs.Factory(list)

    def one_case(self, mass):
        return 0


@attrs.frozen
class HoldsALock(SimpleMeasure):
    lock: object = threading.Lock()

    def one_case(self, mass):
        return 0


def uniform(mass):
    return dict.fromkeys(mass.frame, 1 / len(mass.frame))


def flat_logs(rows, classes):
    return np.zeros((classes, 1, 1)) * rows.T


FAULTY = [
    ("valid output", one_case(SimpleRule, lambda ms: {"a": 0.5})),
    ("valid output", one_case(SimpleMeasure, lambda m: 1 / ignorance(m))),
    ("valid output", one_case(SimpleMeasure, lambda m: 1 / min(m.to_dict().values()) ** 2)),
    ("valid output", one_case(SimpleSupport, lambda x, sample: 1 / sample.std())),
    ("valid output", made(SupportModel, learn=lambda self, data: np.transpose)),
    ("plain settings", HoldsAList()),
    ("inputs untouched", made(CombinationRule, formula=sorts_its_list)),
    ("inputs untouched", made(SupportMapping, formula=shifts_in_place)),
    ("repeatable", one_case(SimpleMeasure, lambda m: random.random())),
    ("pickling", HoldsALock()),
    ("pickling", made(SupportModel, learn=lambda _, d: lambda x: flat_logs(x, len(d.frame)))),
    ("label order", one_case(SimpleDecision, lambda m: {m.frame.labels[0]: 1})),
    ("label order", one_case(SimpleMapping, lambda s: {max(s, key=s.get): 1})),
    ("label order", one_case(SimpleGenerator, lambda x, samples: {next(iter(samples)): 1})),
    (
        "batch equals single",
        made(SingleMeasure, formula=lambda _, m: ignorance(m) - np.mean(ignorance(m))),
    ),
    (
        "large frame",
        made(SingleMeasure, formula=lambda _, m: 0 * ignorance(m) + np.int64(m.frame.full) * 0),
    ),
    (
        "absent sources",
        made(
            Weighting,
            formula=lambda _, ms: [sum(abs(gap(m, other)) for other in ms) for m in ms],
            formula_where_present=lambda self, ms, present: self.formula(ms),
        ),
    ),
    (
        "shortcut equals fusion",
        made(
            CombinationRule,
            formula=dempster,
            shortcut=lambda _, ms, summary: conjunctive_contour(ms),
            properties=Property.VACUOUS_NEUTRAL,
        ),
    ),
    (
        "matrix equals pairs",
        made(
            PairwiseMeasure,
            formula=lambda _, a, b: gap(a, b),
            matrix_formula=lambda _, ms: [[gap(b, a) for b in ms] for a in ms],
        ),
    ),
    (
        "shortcut is enough",
        one_case(
            SimpleDecision, lambda m: {x: m.bel(x) for x in m.frame}, shortcut=Shortcut.CONTOUR
        ),
    ),
    (
        "scores are probabilities",
        one_case(SimpleDecision, lambda m: {x: m.pl(x) for x in m.frame}, gives_probabilities=True),
    ),
    ("commutative", one_case(SimpleRule, lambda ms: ms[0], properties=Property.COMMUTATIVE)),
    ("associative", made(Yager, properties=Property.ASSOCIATIVE)),
    ("idempotent", made(Dempster, properties=Property.IDEMPOTENT)),
    ("vacuous neutral", one_case(SimpleRule, Mean().combine, properties=Property.VACUOUS_NEUTRAL)),
    (
        "non-negative",
        one_case(SimpleMeasure, lambda m: ignorance(m) - 0.1, properties=Property.NON_NEGATIVE),
    ),
    (
        "at most one",
        one_case(SimpleMeasure, lambda m: m.contour().sum(), properties=Property.AT_MOST_ONE),
    ),
    ("symmetric", one_case(SimplePairwiseMeasure, gap, properties=Property.SYMMETRIC)),
    ("symmetric", made(Dempster, properties=Property.SYMMETRIC)),
    (
        "zero on equal",
        one_case(SimplePairwiseMeasure, lambda a, b: 1, properties=Property.ZERO_ON_EQUAL),
    ),
    (
        "triangle inequality",
        one_case(
            SimplePairwiseMeasure,
            lambda a, b: gap(a, b) ** 2,
            properties=Property.TRIANGLE_INEQUALITY,
        ),
    ),
    ("keeps bayesian", one_case(SimpleTransform, uniform, properties=Property.KEEPS_BAYESIAN)),
    (
        "within belief interval",
        one_case(SimpleTransform, uniform, properties=Property.WITHIN_BELIEF_INTERVAL),
    ),
]


@pytest.mark.parametrize(("check", "method"), FAULTY, ids=[check for check, _ in FAULTY])
def test_a_faulty_method_fails_its_check(check, method):
    with pytest.raises(ConformanceError, match=f"(?m)^{check}: failed\n    .+"):
        check_method(method, trials=15)


def test_every_check_has_a_faulty_method():
    reports = [conformance_report(method, trials=1) for _, method in FAULTY]
    checks = {finding.name for report in reports for finding in report.findings}
    assert checks == {check for check, _ in FAULTY}
    assert {claim for _, method in FAULTY for claim in method.properties} == set(Property)


def test_a_counterexample_is_small_and_the_same_each_time():
    rule = made(Dempster, properties=Property.IDEMPOTENT)
    (failure,) = conformance_report(rule, trials=10).failures
    assert conformance_report(rule, trials=10).failures == (failure,)
    frame, source, fused, _ = failure.counterexample.splitlines()
    assert frame == "frame: {a, b}"
    assert source.startswith("m1: ")
    assert fused.startswith("m1 ⊕ m1: ")


def test_a_method_that_refuses_everything_does_not_pass():
    def refuse(mass):
        raise UndefinedError("Never defined.")

    with pytest.raises(ConformanceError, match=r"refused every input.*Never defined"):
        check_method(one_case(SimpleMeasure, refuse))


def test_refusing_in_one_form_what_it_takes_in_another_fails():
    def singles_only(self, mass):
        if mass.shape:
            raise SettingError("No batches.")
        return 0

    report = conformance_report(made(SingleMeasure, formula=singles_only), trials=5)
    assert "not in a batch: No batches" in report["batch equals single"].counterexample


def test_the_frame_and_the_number_of_sources_can_be_given():
    gear = one_case(SimpleMeasure, lambda mass: mass.pl("gear"))
    six = Discount(reliability=[0.5] * 6)
    assert conformance_report(gear, trials=2).failures
    assert conformance_report(six, trials=2).failures
    check_method(gear, trials=2, frame=Frame.of(["gear", "shaft"]))
    check_method(six, trials=2, sources=6)


@pytest.mark.parametrize(
    ("method", "options", "error", "message"),
    [
        ("jousselme", {}, KindError, r"registry.weighting\('jousselme'\)"),
        (Discount, {}, SettingError, "needs the setting reliability"),
        (len, {}, KindError, "is not a method"),
        (Dempster, {"trials": 0}, SettingError, "at least 1"),
    ],
)
def test_misuse_is_explained(method, options, error, message):
    with pytest.raises(error, match=message):
        check_method(method, **options)


def test_the_checks_need_no_test_framework():
    program = (
        "import sys; from evidframe.testing import check_method; check_method('yager', trials=2); "
        "assert not {'pytest', 'hypothesis', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
