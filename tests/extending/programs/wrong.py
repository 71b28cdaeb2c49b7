"""What type checkers must reject: each line that is marked as rejected, and no other.

The docstring of each mistake is part of the message that it raises at run time.
"""

from evidframe import ComplexMass, FusionPipeline, RealMass, registry
from evidframe.methods import (
    CECR,
    CWAC,
    Conjunctive,
    Dempster,
    DengEntropy,
    DengEntropyWeighting,
    JousselmeWeighting,
    Ode,
    Sequential,
    Switch,
    Yager,
)
from evidframe.sklearn import ClassifierFusion, Evclus, EvidentialClassifier, EvidentialCMeans
from tests.extending.programs.one_case import MyBelief, MyDiscount
from tests.extending.programs.right import labels, m1, members, rows

complex_mass, open_mass = m1.to_complex(), m1.to_open()


def dempster_on_complex_masses() -> None:
    """Dempster takes RealMass, but source 0 is ComplexMass"""
    Dempster().combine([complex_mass, complex_mass])  # rejected


def a_list_of_mixed_kinds() -> None:
    """CECR takes ComplexMass, but source 1 is RealMass. Widen it"""
    CECR().combine([complex_mass, m1])  # rejected


def a_mixed_list_in_a_variable() -> None:
    """Dempster takes RealMass, but source 1 is OpenMass"""
    sources = [m1, open_mass]
    FusionPipeline(Dempster()).run(sources)  # rejected


def a_mixed_batch() -> None:
    """A batch of RealMass cannot hold ComplexMass"""
    RealMass.stack([m1, complex_mass])  # rejected


def a_real_weighting_before_a_complex_rule() -> None:
    """JousselmeWeighting takes RealMass or OpenMass; CECR takes ComplexMass"""
    FusionPipeline(rule=CECR(), weighting=JousselmeWeighting())  # rejected


def a_real_step_before_a_complex_rule() -> None:
    """MyDiscount takes RealMass; CECR takes ComplexMass"""
    FusionPipeline(CECR(), steps=[MyDiscount()])  # rejected


def a_closed_decision_after_an_open_rule() -> None:
    """MyBelief takes RealMass"""
    FusionPipeline(Conjunctive(), decision=MyBelief())  # rejected


def a_fold_of_a_rule_that_refuses_its_output() -> None:
    """CWAC"""
    Sequential(CWAC())  # rejected


def an_entropy_of_an_open_mass() -> None:
    """DengEntropy takes RealMass, but this is OpenMass"""
    DengEntropy()(open_mass)  # rejected


def a_rule_by_name_on_another_kind() -> None:
    """CECR takes ComplexMass, but this is RealMass"""
    registry.rule("cecr", kind=ComplexMass).combine([m1])  # rejected


def open_masses_for_a_pipeline_with_one_closed_part() -> None:
    """DengEntropyWeighting takes RealMass, but source 'door' is OpenMass"""
    FusionPipeline(Yager(), DengEntropyWeighting()).run({"door": open_mass})  # rejected


def open_masses_for_a_switch_with_one_closed_rule() -> None:
    """Switch takes RealMass, but this is OpenMass"""
    Switch(Dempster(), Yager()).combine([open_mass])  # rejected


def a_class_in_place_of_a_rule() -> None:
    """Call it: Dempster()"""
    FusionPipeline(Dempster)  # rejected


def the_open_masses_of_a_classifier_for_a_closed_measure() -> None:
    """DengEntropy takes RealMass, but this is OpenMass"""
    model = EvidentialClassifier(Ode(), Conjunctive()).fit(rows, labels)
    DengEntropy()(model.predict_mass(rows))  # rejected


MISTAKES = [
    value for value in list(vars().values()) if getattr(value, "__module__", "") == __name__
]


def misspelt_members_of_estimators() -> None:
    """Not among `MISTAKES`, since at run time these are Python's own errors."""
    EvidentialClassifier(Ode()).predict_mas(rows)  # rejected
    print(EvidentialClassifier().fit(rows, labels).classes)  # rejected
    print(ClassifierFusion(members).reliabilities)  # rejected
    ClassifierFusion(members, use_weight="discount")  # rejected
    EvidentialCMeans(2).fit_predct(rows)  # rejected
    print(Evclus(2).fit(rows).mases_)  # rejected
