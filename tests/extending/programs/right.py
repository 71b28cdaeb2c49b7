"""What mypy must accept, with exact types and no cast."""

from collections.abc import Sequence
from typing import assert_type

import attrs
import numpy as np
from sklearn.naive_bayes import GaussianNB

from evidframe import (
    BPAGenerator,
    CombinationRule,
    ComplexMass,
    Decision,
    FocalSet,
    Frame,
    FusionPipeline,
    FusionResult,
    Kind,
    MassFunction,
    OpenComplexMass,
    OpenMass,
    RealMass,
    Weighting,
    registry,
)
from evidframe.methods import (
    CECR,
    CWAC,
    GCECR,
    Cautious,
    ComplexGaussian,
    Conjunctive,
    Dempster,
    DengEntropyWeighting,
    Discount,
    Grouped,
    JousselmeDistance,
    JousselmeWeighting,
    LearnedDiscount,
    MaxPignistic,
    Normalized,
    Ode,
    Sequential,
    Switch,
    Yager,
)
from evidframe.primitives import Assignment, Complex, FloatArray, IntArray, Real, conjunction
from evidframe.sklearn import ClassifierFusion, Evclus, EvidentialClassifier, EvidentialCMeans
from evidframe.testing import check_method

frame = Frame.of(["bearing", "gear", "shaft"])
m1 = RealMass(frame, {"bearing": 0.6, ("bearing", "gear"): 0.3, frame.theta: 0.1})
m2 = RealMass(frame, {"gear": 0.5, frame.theta: 0.5})


def values() -> None:
    m = assert_type(Dempster().combine([m1, m2]), RealMass)
    assert_type(
        (m.mass("gear"), m.bel(("bearing", "gear")), m.pl("shaft")), tuple[Real, Real, Real]
    )
    assert_type(m.pignistic(), FloatArray)
    assert_type(m.to_dict(), dict[FocalSet, Real])
    assert_type(m.discount(reliability=0.9), RealMass)
    assert_type(m.to_complex().mass("gear"), Complex)
    assert_type(JousselmeDistance()(m1, m2), Real)


def answers_as_numbers() -> None:
    def doubt(mass: RealMass) -> float:
        return 1 - mass.pl("gear") + round(mass.bel("gear"), 2)

    def is_sure(mass: RealMass) -> bool:
        return mass.bel("gear") > 0.5

    clash: float = FusionPipeline(Dempster()).run([m1, m2]).conflict
    value: complex = m1.to_complex().mass("bearing")
    assert np.allclose([doubt(m1), is_sure(m1), clash, value], [0.6, False, 0.3, 0.6])


def answers_as_arrays() -> None:
    batch = RealMass.stack([m1, m2])
    widths: FloatArray = batch.pl("gear") - batch.bel("gear")
    assert widths[0] == batch.pl("gear").min() == 0.4
    assert ((batch.pl("gear") > 0.5) & (batch.bel("gear") > 0)).sum() == 1


def dictionaries_in_variables() -> None:
    numbered, mixed = {0: 0.5, (0, 1): 0.5}, {"gear": np.full(2, 0.5), "shaft": 0.5}
    polar = {"gear": (1.0, 0.0)}
    mass = RealMass(Frame.of(range(3)), numbered)
    assert mass.bel(np.argmax(mass.pignistic())) == 0.5
    assert RealMass(frame, mixed).shape == (2,)
    assert [sorted(focal) for focal in ComplexMass.from_polar(frame, polar).to_dict()] == [["gear"]]


def batches() -> None:
    cells = Frame.of(["free", "occupied"])
    free, occupied = np.full((2, 2), 0.25), np.full((2, 2), 0.5)
    grid = RealMass(cells, {"free": free, "occupied": occupied, cells.theta: 1 - free - occupied})
    assert_type(grid[0, 1], RealMass)
    assert_type(RealMass.from_dense(frame, m1.to_dense()), RealMass)
    assert_type(RealMass.stack([m1, m2]), RealMass)


def pipelines() -> None:
    pipeline = FusionPipeline(
        rule=Dempster(), weighting=JousselmeWeighting(), decision=MaxPignistic(threshold=0.7)
    )
    assert_type(pipeline, FusionPipeline[RealMass, RealMass])
    result = assert_type(pipeline.run([m1, m2]), FusionResult[RealMass, RealMass])
    assert_type(result.fused, RealMass)
    assert_type(result.weights, FloatArray)
    assert_type(result.decision, Decision)
    stepped = FusionPipeline(CECR(), steps=[Discount(reliability=0.9)])
    assert_type(stepped.run(stepped.widen([m1, m2])).fused, ComplexMass)


def rules_that_change_the_kind() -> None:
    assert_type(Conjunctive().combine([m1, m2.to_open()]), OpenMass)
    assert_type(FusionPipeline(CWAC(), JousselmeWeighting()).run([m1, m2]).fused, OpenMass)
    assert_type(GCECR().combine([m1.to_open().to_complex()]), OpenComplexMass)
    assert_type(Sequential(Yager()).combine([m1, m2]), RealMass)
    assert_type(Sequential(Conjunctive()).combine([m1, m2]), OpenMass)


def composition() -> None:
    narrowed: CombinationRule[RealMass, RealMass] = Yager()
    weighted = FusionPipeline(Yager(), DengEntropyWeighting())
    assert_type(weighted, FusionPipeline[RealMass, RealMass])
    grouped = Grouped([["left"], ["right"]], within=Normalized(Cautious()), between=weighted)
    assert_type(grouped.combine({"left": m1, "right": m2.to_open()}), RealMass)
    assert_type(Switch(low=narrowed, high=weighted, threshold=0.8).combine([m1, m2]), RealMass)
    assert_type(FusionPipeline(Sequential(weighted)).run({"one": m1}).fused, RealMass)
    learning = FusionPipeline(Dempster(), steps=[LearnedDiscount()])
    fitted = learning.fit([RealMass.stack([m1, m2])], ["bearing", "gear"])
    assert_type(fitted, FusionPipeline[RealMass, RealMass])


def by_name() -> None:
    assert_type(registry.rule("dempster", kind=RealMass).combine([m1, m2]), RealMass)
    conjunctive = registry.rule("conjunctive", kind=RealMass, output=OpenMass)
    assert_type(conjunctive, CombinationRule[RealMass, OpenMass])
    assert_type(registry.weighting("jousselme", kind=RealMass), Weighting[RealMass])
    FusionPipeline(registry.rule("yager", kind=RealMass), DengEntropyWeighting()).run([m1, m2])
    for rule in (Dempster(), Yager()):
        assert_type(rule.combine([m1, m2]), RealMass)
    assert_type(registry.generator("ode", kind=RealMass), BPAGenerator[RealMass])


rows, labels = [[1.0], [2.0], [4.0], [5.0]], ["a", "a", "b", "b"]
members = [("bayes", GaussianNB())]


def classifiers() -> None:
    assert_type(Ode().fit(rows, labels).sources([[3.0]]).masses[0], RealMass)
    EvidentialClassifier(generator="ode", rule="dempster", weighting=None, decision="pignistic")
    model = EvidentialClassifier(Ode(), Yager(), JousselmeWeighting(), MaxPignistic())
    assert_type(model.fit(rows, labels).predict_proba(rows), FloatArray)
    assert model.set_params(decision__threshold=0.1).score(rows, labels) == model.n_features_in_


def the_kind_of_a_classifier() -> None:
    models = assert_type(EvidentialClassifier(Ode()), EvidentialClassifier[RealMass])
    assert type(assert_type(models.fit(rows, labels).predict_mass(rows), RealMass)) is RealMass
    phased = EvidentialClassifier(ComplexGaussian(), decision="cbet").fit(rows, labels)
    assert type(assert_type(phased.predict_mass(rows), ComplexMass)) is ComplexMass
    opened = EvidentialClassifier("ode", FusionPipeline(Conjunctive())).fit(rows, labels)
    assert type(assert_type(next(opened.results(rows)).fused, OpenMass)) is OpenMass
    assert_type(EvidentialClassifier(Ode(), Yager()), EvidentialClassifier[RealMass])
    assert_type(EvidentialClassifier(rule=CECR()), EvidentialClassifier[ComplexMass])
    assert_type(EvidentialClassifier(Ode(), "cecr"), EvidentialClassifier[MassFunction])
    any_kind: list[EvidentialClassifier] = [EvidentialClassifier(), models, phased]
    assert len(any_kind) == 3
    assert_type(ClassifierFusion(members), ClassifierFusion[RealMass])
    assert_type(ClassifierFusion(members, Conjunctive()), ClassifierFusion[OpenMass])
    assert_type(ClassifierFusion(members, "dempster+murphy"), ClassifierFusion[MassFunction])


def clusterers() -> None:
    model = EvidentialCMeans(2, random_state=0).fit(rows)
    assert_type(model.predict_mass(rows), OpenMass)
    assert_type(model.predict(rows), IntArray)
    assert model.cluster_centers_.shape == (2, model.n_features_in_)
    assert len(Evclus(2, random_state=0).fit_predict(rows)) == 4


@attrs.frozen
class AnyKind(CombinationRule[Kind, Kind]):
    name = "any_kind"

    def formula(self, sources: Sequence[Kind]) -> Assignment:
        return conjunction(sources).normalized()


def a_rule_for_any_kind() -> None:
    assert_type(AnyKind[RealMass]().combine([m1, m2]), RealMass)
    assert_type(AnyKind[ComplexMass]().combine([m1.to_complex()]), ComplexMass)
    check_method(AnyKind, trials=1)


PROGRAMS = (
    values,
    answers_as_numbers,
    answers_as_arrays,
    dictionaries_in_variables,
    batches,
    pipelines,
    rules_that_change_the_kind,
    composition,
    by_name,
    classifiers,
    the_kind_of_a_classifier,
    clusterers,
    a_rule_for_any_kind,
)
