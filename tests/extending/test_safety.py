"""A method that was never run through the checks still gives no silently wrong answer."""

import itertools
import threading
from collections import defaultdict, deque
from typing import TYPE_CHECKING

import attrs
import numpy as np
import pandas as pd
import pytest

from evidframe import (
    CombinationRule,
    Frame,
    FusionPipeline,
    Property,
    RealMass,
    SimpleRule,
    SimpleStep,
    SimpleWeighting,
    registry,
)
from evidframe.errors import KindError, PluginError, SettingError
from evidframe.methods import (
    Cautious,
    Correlation,
    Dempster,
    Discount,
    Grouped,
    JousselmeDistance,
    MaxPignistic,
    Mean,
    MurphyWeighting,
    RBDivergence,
    Sequential,
)
from evidframe.primitives import conjunction

if TYPE_CHECKING:
    from decimal import Decimal

FRAME = Frame.of(["a", "b", "c"])


def support(label, share):
    return RealMass(FRAME, {label: share, FRAME.theta: 1 - share})


@attrs.frozen
class Doubting(Dempster):
    def formula(self, sources):
        return super().formula([m.discount(reliability=0.6) for m in sources])


class DoubtingMixin:
    def formula(self, sources):
        return conjunction([m.discount(reliability=0.6) for m in sources]).normalized()


@attrs.frozen
class Mixed(DoubtingMixin, Dempster):
    pass


@pytest.mark.parametrize("rule", [Doubting(), Mixed()])
@pytest.mark.parametrize("order", list(itertools.permutations(["fused", "decision", "pignistic"])))
def test_a_new_formula_inherits_no_shortcut_and_no_claim(rule, order):
    # Plain Dempster follows the one sure source. Discounted, the two others outweigh it.
    sources = [support("a", 0.7), support("a", 0.7), support("b", 0.99).broadcast_to((2,))]
    result = FusionPipeline(rule).run(sources)
    for field in order:
        getattr(result, field)
    assert [row.label for row in result.decision] == ["a", "a"]
    assert not rule.properties


def test_other_fast_paths_go_with_the_formula_too():
    @attrs.frozen
    class First(Mean):
        def formula(self, sources):
            return sources[0].assignment

    @attrs.frozen
    class Doubled(JousselmeDistance):
        def formula(self, first, second):
            return 2 * super().formula(first, second)

    @attrs.frozen
    class Contrary(MaxPignistic):
        def scores(self, mass):
            return -mass.pignistic()

    a, b, c = (support(label, 1) for label in "abc")
    assert First().combine([a, b, c], present=[False, True, True]) == b
    assert Doubled().matrix([a, b])[0, 1] == pytest.approx(2)
    assert (Contrary().shortcut, Contrary.gives_probabilities) == (None, False)


def test_a_subclass_keeps_what_it_restates_or_leaves_alone():
    @attrs.frozen
    class Renamed(Dempster):
        name = "renamed"

    @attrs.frozen
    class Restated(Doubting):
        properties = Property.COMMUTATIVE

    assert Renamed.properties == Dempster.properties
    assert Renamed().has_shortcut
    assert Restated.properties == Property.COMMUTATIVE
    assert not Restated().has_shortcut


def test_no_field_depends_on_the_order_of_reading_to_the_last_bit():
    shares = np.random.default_rng(0).random((6, 50))
    sources = [support(label, share) for label, share in zip("abcabc", shares, strict=True)]
    first, second = (FusionPipeline(Dempster()).run(sources) for _ in range(2))
    assert first.fused.shape == (50,)
    assert np.array_equal(first.pignistic, second.pignistic)


@attrs.frozen
class Undeclared(SimpleRule):
    groups: tuple = (0, 0, 1, 1)

    def one_case(self, sources):
        members = defaultdict(list)
        for group, source in zip(self.groups, sources, strict=False):
            members[group].append(source)
        return Dempster().combine([Cautious().combine(x).normalized() for x in members.values()])


@attrs.frozen
class Declared(Undeclared):
    per_source = ("groups",)


@attrs.frozen
class Wrapper(SimpleRule):
    rule: CombinationRule[RealMass, RealMass]

    def one_case(self, sources):
        return self.rule.combine(sources)


FOUR = [support("a", 0.8), support("a", 0.8), support("b", 0.7), support("b", 0.7)]
FIRST_ABSENT = [False, True, True, True]


@pytest.mark.parametrize("rule", [Declared(), Wrapper(Declared()), FusionPipeline(Declared())])
def test_a_declared_setting_follows_its_source(rule):
    expected = [13 / 22, 8 / 22, 1 / 22]
    assert rule.combine(FOUR, present=FIRST_ABSENT).pignistic() == pytest.approx(expected)
    rows = rule.combine(FOUR, present=np.transpose([[True, True, True, False], FIRST_ABSENT]))
    assert rows.pignistic() == pytest.approx(np.array([expected] * 2))


@pytest.mark.parametrize(
    "rule", [Undeclared(), Wrapper(Undeclared()), Undeclared([[0, 1], [2, 3]])]
)
def test_an_undeclared_setting_is_never_shifted(rule):
    with pytest.raises(SettingError, match=r'per_source = \("groups",\)'):
        rule.combine(FOUR, present=FIRST_ABSENT)
    with pytest.raises(SettingError, match="per_source"):
        Grouped([[0, 1], [2, 3]], rule, Dempster()).combine(FOUR)


def test_a_rule_to_which_ignorance_is_neutral_sees_every_position():
    @attrs.frozen
    class Trusting(CombinationRule):
        properties = Property.VACUOUS_NEUTRAL
        trust: tuple = (0, 1, 0, 0)

        def formula(self, sources):
            pairs = zip(sources, self.trust, strict=False)
            return conjunction([m.discount(reliability=r) for m, r in pairs]).normalized()

    assert Trusting().combine(FOUR, present=FIRST_ABSENT).isclose(FOUR[1])


def test_a_weighting_s_setting_follows_its_source():
    @attrs.frozen
    class Ranked(SimpleWeighting):
        per_source = ("ranks",)
        ranks: tuple

        def one_case(self, sources):
            return self.ranks

    weights = Ranked((9, 1, 2, 5)).weights(FOUR, present=FIRST_ABSENT)
    assert weights == pytest.approx([0, 1 / 8, 2 / 8, 5 / 8])


def test_a_fold_keeps_the_two_settings_of_its_rule():
    forgetting = FusionPipeline(Dempster(), steps=[Discount(reliability=[0, 1])])
    assert Sequential(forgetting).combine(FOUR, present=FIRST_ABSENT).isclose(FOUR[3])


def test_a_nested_setting_must_be_of_the_kind_and_class_that_its_annotation_names():
    @attrs.frozen
    class Holder(Wrapper):
        name = "holder"
        spare: FusionPipeline[RealMass, RealMass] | None = None

    with registry.scoped(Holder):
        with pytest.raises(KindError, match="must take RealMass; CECR takes ComplexMass"):
            registry.rule("holder:rule=cecr")
        with pytest.raises(KindError, match="must give RealMass; Conjunctive gives OpenMass"):
            registry.rule("holder:rule=conjunctive")
        rule = registry.rule("holder:rule=yager,spare=dempster+murphy")
        assert rule.spare.weighting == MurphyWeighting()
        assert registry.rule("holder:rule=yager,spare=dempster").spare == FusionPipeline(Dempster())


def test_a_type_that_is_imported_only_for_mypy_hides_no_other_setting():
    @attrs.frozen
    class Priced(SimpleRule):
        name = "priced"
        rule: "CombinationRule[RealMass, RealMass]" = Dempster()
        price: "Decimal | None" = None

        def one_case(self, sources):
            return self.rule.combine(sources)

    with registry.scoped(Priced):
        assert registry.rule("priced:rule=mean").rule == Mean()


def test_an_annotation_that_python_evaluates_late_may_name_an_unknown_type():
    pytest.importorskip("annotationlib")

    @attrs.frozen
    class Priced(Wrapper):
        name = "priced"
        price: Decimal | None = None

    with registry.scoped(Priced):
        assert registry.rule("priced:rule=mean,price=2").price == 2


def test_unrelated_results_do_not_wait_for_each_other():
    entered, finished = threading.Event(), threading.Event()

    @attrs.frozen
    class Waiting(SimpleRule):
        def one_case(self, sources):
            entered.set()
            return sources[0] if finished.wait(5) else sources[2]

    slow = FusionPipeline(Waiting()).run(FOUR)
    thread = threading.Thread(target=lambda: slow.fused)
    thread.start()
    entered.wait(5)
    assert FusionPipeline(Mean()).run(FOUR).fused.mass("a") == pytest.approx(0.4)
    finished.set()
    thread.join()
    assert slow.fused == FOUR[0]


def test_the_four_kinds_cannot_be_subclassed():
    with pytest.raises(KindError, match="Ordinal cannot derive from RealMass"):
        type("Ordinal", (RealMass,), {})


class Constant(SimpleRule):
    groups = (0, 0, 1, 1)
    one_case = Undeclared.one_case


@attrs.frozen
class WithoutSuchSettings(SimpleRule):
    per_source = ()


@attrs.frozen
class Heir(WithoutSuchSettings):
    groups: tuple = (0, 0, 1, 1)
    one_case = Undeclared.one_case


@pytest.mark.parametrize(
    "rule",
    [
        Constant(),
        Heir(),
        Undeclared({"mast": [0, 1], "roof": [2, 3]}),
        Undeclared(np.array([0, 1])),
        Undeclared(range(4)),
        Undeclared((-1,)),
        Undeclared(pd.Series([0, 0, 1, 1])),
    ],
)
def test_no_way_of_writing_positions_is_shifted(rule):
    with pytest.raises(SettingError, match="its setting groups may go by position"):
        rule.combine(FOUR, present=FIRST_ABSENT)


@pytest.mark.parametrize(("base", "listed"), [(Undeclared, ("group",)), (Constant, ("groups",))])
def test_a_declaration_must_name_a_setting(base, listed):
    with pytest.raises(PluginError, match="the names of its settings"):
        type("Mistaken", (base,), {"per_source": listed})().combine(FOUR, present=FIRST_ABSENT)


@pytest.mark.parametrize("groups", [pd.Series([0, 0, 1, 1]), deque([0, 0, 1, 1])])
def test_a_declared_setting_may_be_any_sequence(groups):
    fused = Declared(groups).combine(FOUR, present=FIRST_ABSENT)
    assert fused.pignistic() == pytest.approx([13 / 22, 8 / 22, 1 / 22])


def test_a_step_for_one_source_gets_that_source_s_value():
    @attrs.frozen
    class Trusted(SimpleStep):
        per_source = ("trust",)
        trust: tuple | dict

        def one_case(self, mass):
            (trust,) = self.trust
            return mass.discount(reliability=trust)

    found = Trusted({"y": 0.5, "x": 1}).apply({"x": FOUR[0], "y": FOUR[1]})
    assert [mass.mass("a") for mass in found] == pytest.approx([0.8, 0.4])


def test_groups_see_a_setting_that_was_changed_between_calls():
    groups = [0, 0, 1, 1]
    rule = Grouped([[0, 1, 2, 3]], Declared(groups), Dempster())
    pair = Grouped([[0, 1], [2, 3]], Declared(groups), Dempster())
    assert pair.combine(FOUR).isclose(rule.combine(FOUR))
    groups[:] = range(4)
    assert pair.combine(FOUR).isclose(Dempster().combine(FOUR))


@pytest.mark.parametrize("parent", [Correlation, RBDivergence])
def test_a_new_formula_may_call_a_parent_s_that_is_built_on_its_matrix(parent):
    class Halved(parent):
        def formula(self, first, second):
            return super().formula(first, second) / 2

    assert Halved().matrix(FOUR) == pytest.approx(parent().matrix(FOUR) / 2)
