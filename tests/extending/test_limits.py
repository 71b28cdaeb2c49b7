"""A method may state its limits, and a check that runs too long stops."""

import itertools

import attrs
import numpy as np
import pytest

from evidframe import Frame, Limits, RealMass, SimpleMeasure, SimpleRule, registry
from evidframe.errors import SettingError, TooLargeError
from evidframe.methods import Dempster, Mean
from evidframe.testing import check_method, conformance_report
from tests.extending.test_safety import Declared, Undeclared


@attrs.frozen
class AllSubsets(SimpleMeasure):
    name = "all_subsets"

    def one_case(self, mass):
        sizes = range(1, len(mass.frame) + 1)
        subsets = [s for size in sizes for s in itertools.combinations(mass.frame, size)]
        return sum(map(mass.bel, subsets))


@attrs.frozen
class TwoPairs(SimpleRule):
    name = "two_pairs"
    limits = Limits(sources=4)

    def one_case(self, sources):
        return Dempster().combine([Mean().combine(sources[:2]), sources[2], sources[3]])


@attrs.frozen
class MeanGrade(SimpleMeasure):
    name = "mean_grade"
    limits = Limits(ordered_labels=True)

    def one_case(self, mass):
        return mass.pignistic() @ np.arange(len(mass.frame))


def test_a_method_that_lists_all_subsets_is_stopped_and_told_how_to_state_its_limit():
    finding = conformance_report(AllSubsets, trials=2)["large frame"]
    assert not finding.held
    assert "stopped. One small input on" in str(finding)
    assert "Limits(labels=" in str(finding)


def test_a_trial_that_never_ends_is_stopped(monkeypatch):
    @attrs.frozen
    class Endless(SimpleMeasure):
        def one_case(self, mass):
            while True:
                pass

    monkeypatch.setattr("evidframe.testing.trials.SECONDS_PER_TRIAL", 0.05)
    with pytest.raises(AssertionError, match=r"One trial took over 0\.05 seconds"):
        check_method(Endless)


def test_stated_limits_are_kept_by_the_checks_and_enforced_on_callers(run):
    @attrs.frozen
    class Small(AllSubsets):
        name = "small"
        limits = Limits(labels=3)

    with registry.scoped(Small, TwoPairs, MeanGrade):
        output = run("check", "small", "two_pairs", "mean_grade", "--trials", 5)
    assert "stopped" not in output
    assert "IndexError" not in output
    vacuous = RealMass.vacuous(Frame.of(range(70)))
    with pytest.raises(TooLargeError, match="up to 3 labels, but this one has 70"):
        Small()(vacuous)
    with pytest.raises(SettingError, match="exactly 4 sources, but it got 2"):
        TwoPairs().combine([vacuous] * 2)
    with pytest.raises(SettingError, match="exactly 4 sources, but it got 3"):
        TwoPairs().combine([vacuous] * 4, present=[True, True, False, True])


def test_the_checks_find_a_setting_for_each_source_that_is_not_declared():
    assert (
        "per_source"
        in conformance_report(Undeclared, sources=4, trials=5)["absent sources"].counterexample
    )
    assert conformance_report(Declared, sources=4, trials=5)["absent sources"].held


def test_the_checks_compare_a_vectorized_method_with_its_loop():
    @attrs.frozen
    class Largest(SimpleMeasure):
        vectorized = True
        axis: int | None = None

        def one_case(self, mass):
            return np.max(list(mass.to_dict().values()), axis=self.axis)

    assert conformance_report(Largest(), trials=5)["vectorized equals loop"].failed
    assert conformance_report(Largest(axis=0), trials=5)["vectorized equals loop"].held
