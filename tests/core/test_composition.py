"""Pipelines within pipelines, named sources, groups, switches and sources on different frames."""

import itertools
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from evidframe import Frame, FusionPipeline, OpenMass, RealMass, Refinement, conflict, registry
from evidframe.errors import FrameError, KindError, SettingError, TotalConflictError
from evidframe.methods import (
    CECR,
    Cautious,
    Conjunctive,
    ContextualDiscount,
    Dempster,
    Discount,
    EvidentialReasoning,
    FixedWeighting,
    Grouped,
    JousselmeWeighting,
    LearnedDiscount,
    MaxPignistic,
    Mean,
    MurphyWeighting,
    Normalized,
    Reframe,
    Sequential,
    Switch,
    Yager,
)
from tests.exact import assert_masses, build, dempster, exact_sources

FRAME = Frame.of(["a", "b", "c"])
THETA = FRAME.theta
MURPHY = FusionPipeline(Dempster(), MurphyWeighting())
TWO_LEVELS = Grouped([[0, 1], [2, 3]], within=Normalized(Cautious()), between=Dempster())
PATTERNS = np.array(list(itertools.product([False, True], repeat=4))).T


def support(label, share):
    return RealMass(FRAME, {label: share, THETA: 1 - share})


def exact_support(label, share):
    return {frozenset(label): share, THETA: 1 - share}


def averaged(sources):
    sets = set().union(*sources)
    return {focal: sum(m.get(focal, 0) for m in sources) / len(sources) for focal in sets}


@settings(max_examples=15)
@given(exact_sources("abc", min_size=3, max_size=3))
def test_a_pipeline_is_a_rule(sources):
    masses = [build(RealMass, FRAME, exact) for exact in sources]
    expected = dempster([averaged(sources)] * 3)
    assert_masses(MURPHY.combine(masses), expected)
    assert_masses(FusionPipeline(MURPHY).run(masses).fused, expected)
    first = dempster([averaged(sources[:2])] * 2)
    assert_masses(Sequential(MURPHY).combine(masses), dempster([averaged([first, sources[2]])] * 2))


def test_a_pipeline_within_keeps_its_decision_and_its_policy():
    inner = FusionPipeline(
        Dempster(), None, MaxPignistic(threshold=0.9), on_total_conflict="vacuous"
    )
    for outer in FusionPipeline(inner), registry.pipeline(inner):
        result = outer.run([support("a", 1), support("b", 1)])
        assert result.fused == RealMass.vacuous(FRAME)
        assert str(result.decision) == "cannot be determined"


def test_names_that_plus_joins_are_a_pipeline():
    expected = registry.pipeline("yager", "murphy", "belief", steps=["discount:reliability=0.5"])
    assert registry.rule("murphy+yager+discount:reliability=0.5+belief") == expected
    assert registry.rule("sequential:rule=dempster+murphy").rule.weighting == MurphyWeighting()
    with pytest.raises(SettingError, match="one rule, not yager and dempster"):
        registry.rule("yager+dempster")


def test_cautious_within_groups_and_dempster_between_equals_the_same_by_hand():
    shares = [Fraction(4, 5), Fraction(3, 5), Fraction(7, 10), Fraction(9, 10)]
    masses = [support(label, float(share)) for label, share in zip("aabb", shares, strict=True)]
    fused = TWO_LEVELS.combine(masses, present=PATTERNS)
    for row, flags in enumerate(PATTERNS.T):
        kept = [share * int(flag) for share, flag in zip(shares, flags, strict=True)]
        # Of two supports for one label, the cautious rule keeps the stronger.
        expected = dempster([exact_support("a", max(kept[:2])), exact_support("b", max(kept[2:]))])
        assert fused[row].isclose(build(RealMass, FRAME, expected))
        assert TWO_LEVELS.combine(masses, present=flags).isclose(fused[row])


def test_a_group_without_sources_is_absent_and_not_vacuous():
    rule = Grouped([[0], [1, 2]], Dempster(), Mean())
    sources = [support("a", 0.5), support("b", 0.5), support("b", 0.5)]
    assert rule.combine(sources, present=[True, False, False]) == sources[0]


def test_settings_follow_their_sources_into_groups_whatever_the_order():
    rule = Grouped(
        groups={"mast": ["radar", "lidar"], "hull": ["sonar"]},
        within=FusionPipeline(Mean(), FixedWeighting({"radar": 3, "lidar": 1, "sonar": 1})),
        between=FusionPipeline(Mean(), FixedWeighting({"hull": 1, "mast": 4})),
    )
    sources = {"radar": support("a", 1), "lidar": support("b", 1), "sonar": support("c", 1)}
    for order in itertools.permutations(sources):
        named = {name: sources[name] for name in order}
        assert_masses(rule.combine(named), {"a": 0.6, "b": 0.2, "c": 0.2})
        assert_masses(rule.combine(named, present={"radar": False}), {"b": 0.8, "c": 0.2})
    assert_masses(rule.combine({"sonar": sources["sonar"]}), {"c": 1})
    assert pickle.loads(pickle.dumps(rule)) in {rule}


def test_groups_nest_and_may_each_have_a_rule():
    inner = Grouped([[0, 1], [2]], Mean(), Mean())
    rule = Grouped([[3, 0, 1], [2]], within=[inner, Yager()], between=Mean())
    sources = [support("b", 1), support("c", 1), support("c", 1), support("a", 1)]
    assert_masses(rule.combine(sources), {"a": 1 / 8, "b": 1 / 8, "c": 3 / 4})
    assert_masses(rule.combine(sources, present=[False, *[True] * 3]), {"a": 1 / 4, "c": 3 / 4})


@pytest.mark.parametrize(
    ("groups", "sources", "message"),
    [
        ([[0], [1]], 3, "source 2 is in none"),
        ([[0, 1], [1]], 2, "source 1 is in 2"),
        ([[0], [1, 5]], 2, "lists source 5"),
        ([["radar"], ["sonr"]], ["radar", "sonar"], "'sonar' is in none. Did you mean 'sonr'"),
        ([["radar"], ["sonar"]], 2, "give the sources as a dictionary"),
        ([0, 0, 1], 3, "list of the names or the positions"),
        ([], 1, "one or more groups"),
    ],
)
def test_groups_must_cover_each_source_once(groups, sources, message):
    mass = support("a", 0.5)
    listed = [mass] * sources if isinstance(sources, int) else dict.fromkeys(sources, mass)
    with pytest.raises(SettingError, match=message):
        Grouped(groups, Dempster(), Dempster()).combine(listed)


def test_parts_that_do_not_fit_are_refused_when_they_are_put_together():
    with pytest.raises(KindError, match="Wrap it in Normalized"):
        Grouped([[0]], Cautious(), Dempster())
    with pytest.raises(KindError, match="both Dempster and CECR"):
        Switch(Dempster(), CECR())
    with pytest.raises(KindError, match="gives complex"):
        Normalized(CECR())


def test_normalized_reports_the_rows_in_total_conflict():
    sources = [support("a", 1), RealMass.stack([support("a", 1), support("b", 1)])]
    with pytest.raises(TotalConflictError, match="in row 1 "):
        Normalized(Conjunctive()).combine(sources)


def test_a_switch_gives_each_row_to_one_rule():
    shares = np.array([0.1, 0.5, 0.9, 1.0])
    sources, rule = [support("a", shares), support("b", shares)], Switch(Dempster(), Mean(), 0.25)
    assert conflict(sources) == pytest.approx([0.01, 0.25, 0.81, 1])
    assert rule.combine(sources).mass("a") == pytest.approx([1 / 11, 1 / 3, 0.45, 0.5])
    alone = rule.combine(sources, present=[True, np.array([True, True, False, True])])
    assert alone.mass("a") == pytest.approx([1 / 11, 1 / 3, 0.9, 0.5])
    opened = Switch(Dempster(), Conjunctive(), 0.25).combine(sources)
    assert type(opened) is OpenMass
    assert opened.mass(()) == pytest.approx([0, 0, 0.81, 1])


def test_a_result_carries_the_names():
    steps = [Discount(reliability={"camera": 0.5, "radar": 1, "sonar": 0})]
    pipeline = FusionPipeline(Dempster(), JousselmeWeighting(), steps=steps)
    result = pipeline.run({"radar": support("a", 0.8), "camera": support("b", 0.8)})
    assert result.names == result.without_each.names == ("radar", "camera")
    assert result.pipeline is pipeline
    assert_masses(result.stages[1][1], {"b": 0.4, "abc": 0.6})
    assert result.without_each.fused.mass("b") == pytest.approx([0.4, 0])


@pytest.mark.parametrize(
    ("sources", "present", "message"),
    [
        (["radr"], None, "no value for the source 'radr'. Did you mean 'radar'"),
        (None, None, "goes by the names of the sources"),
        (["radar"], {"rader": False}, "names 'rader', which is not a source. Did you mean"),
        ([1], None, "name of a source is text"),
    ],
)
def test_a_wrong_name_is_refused(sources, present, message):
    mass, rule = support("a", 0.5), EvidentialReasoning(weights={"radar": 0.5})
    with pytest.raises(SettingError, match=message):
        rule.combine(dict.fromkeys(sources, mass) if sources else [mass], present=present)


def test_each_source_may_have_its_own_contexts():
    step = ContextualDiscount(reliability={"left": {"b": 0.75}, "right": {"c": 0.5}})
    right, left = step.apply({"right": support("a", 1), "left": support("a", 1)})
    assert_masses(left, {"a": 0.75, "ab": 0.25})
    assert_masses(right, {"a": 0.5, "ac": 0.5})


@pytest.mark.parametrize("meaning", [{"x": ["a", "b"]}, Refinement({"x": ["a", "b"], "c": "c"})])
@pytest.mark.parametrize("shape", [(), (2,)])
def test_sources_on_different_frames(meaning, shape):
    rough = RealMass(Frame.of(["x", "c"]), {"x": 0.8, "c": 0.2}).broadcast_to(shape)
    partial = RealMass(Frame.of(["b", "c"]), {"b": 0.5, "c": 0.5})
    step = Reframe(FRAME, {"rough": meaning, "partial": None})
    pipeline = FusionPipeline(Dempster(), steps=[step])
    # The second source has never heard of a, so its sets are {a, b} and {a, c}.
    expected = RealMass(FRAME, {("a", "b"): 4 / 9, "a": 4 / 9, "c": 1 / 9})
    for rule in pipeline, FusionPipeline(pipeline), Normalized(pipeline):
        assert rule.combine({"rough": rough, "partial": partial}).isclose(expected)
    with pytest.raises(FrameError, match=r"Sources 'rough' and 'partial' .* Reframe"):
        Dempster().combine({"rough": rough, "partial": partial})
    with pytest.raises(FrameError, match="'x' is not in the frame"):
        Reframe(FRAME).apply([rough, partial])


def test_reframing_to_and_from_many_labels():
    many = Frame.of(range(70))
    (fine,) = Reframe(many, [{"a": range(69), "b": 69, "c": 0}]).apply([support("b", 0.5)])
    assert fine.to_dict() == {frozenset([69]): 0.5, many.theta: 0.5}
    (back,) = Reframe(FRAME, [{x: "abc"[x % 3] for x in many}]).apply([fine])
    assert back == support("a", 0.5)


def test_pandas_objects_with_names_go_by_name():
    sources = {"radar": support("a", 0.8), "camera": support("b", 0.6)}
    shares = pd.Series({"camera": 0.25, "radar": 0.75})
    assert Discount(reliability=shares).apply(sources)[0].mass("a") == pytest.approx(0.6)
    assert FixedWeighting(shares).weights(sources) == pytest.approx([0.75, 0.25])
    seen = pd.DataFrame({"camera": [False, True], "radar": [True, False]})
    assert Dempster().combine(sources, present=seen).mass("a") == pytest.approx([0.8, 0])


@pytest.mark.parametrize(
    "rule", [Sequential(Dempster()), Grouped([[0, 1], [2]], Dempster(), Dempster())]
)
def test_undefined_has_the_total_conflicts_of_every_stage(rule):
    columns = ["aaa", "baa", "aba"]
    sources = [RealMass.stack([support(label, 1) for label in each]) for each in columns]
    result = FusionPipeline(rule, on_total_conflict="vacuous").run(sources)
    assert result.undefined.tolist() == [True, True, False]
    assert result.fused.mass(THETA).tolist() == [1, 1, 0]
    strict = FusionPipeline(rule).run(sources)
    assert strict.undefined.any()
    with pytest.raises(TotalConflictError):
        _ = strict.fused


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_one_group_may_bring_its_sources_to_the_frame_of_the_others(order):
    rough = RealMass(Frame.of(["a", "b"]), {"a": 1})
    other = RealMass(Frame.of(["c", "b", "a"]), {"c": 0.25, "b": 0.75})
    reframing = FusionPipeline(Dempster(), steps=[Reframe(FRAME)])
    rule = Grouped([[0], [1]][order], [reframing, Dempster()][order], Dempster())
    assert rule.combine([rough, other]).mass("c") == 1


def test_a_fold_says_why_its_rule_cannot_know_the_sources():
    with pytest.raises(SettingError, match="pipeline around Sequential"):
        Sequential(EvidentialReasoning(weights={"radar": 1, "camera": 0.5}))
    learning = FusionPipeline(Dempster(), steps=[LearnedDiscount()])
    with pytest.raises(SettingError, match="pipeline around Sequential"):
        FusionPipeline(Sequential(learning)).fit([support("a", np.array([0.5]))], ["a"])


def test_a_grouped_rule_serves_other_sources_after_a_first_call():
    rule = Grouped([["x", "y"], ["z"]], Normalized(Cautious()), Dempster())
    m = support("a", 0.5)
    found = [rule.combine(dict.fromkeys(names, m)).mass("a") for names in ("xy", "xz", "xy")]
    assert found == pytest.approx([0.5, 0.75, 0.5])
    assert pickle.loads(pickle.dumps(rule)) == rule
