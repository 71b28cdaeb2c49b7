"""What a new user types works, or gets a message whose advice leads to the right result."""

import re

import pytest

from evidframe import Frame, FusionPipeline, Limits, RealMass, registry
from evidframe.diagnosis import diagnose, diagnose_cases
from evidframe.errors import PluginError
from evidframe.io import read_sources, save
from evidframe.methods import Dempster, Grouped, Mean, Reframe

PAIR = "source,a,b,theta\nAnn,0.5,0,0.5\nDr Cy,0,0.8,0.2\n"
GRADED = """flat,criterion,weight,grade
Elm,rent,3,good
Elm,noise,1,bad
Oak,rent,3,bad
Oak,noise,1,good
"""
WORTH = "--utilities bad=0,good=1"


def masses(printed):
    return {" ".join(entry["set"]): entry["mass"] for entry in printed["fused"]}


def following_advice(command, line):
    """The JSON that a command gives after taking the first option that each refusal offers."""
    for _ in range(4):
        if (result := command(line)).exit_code == 0:
            return command.json(line)
        line += " " + re.search(r'--(role|frame) ("[^"]+"|\S+?)(?=\.?(\s|$))', result.stderr)[0]
    pytest.fail(line)


@pytest.mark.parametrize(
    "setting",
    [
        "{Ann: 1, Dr Cy: 0.5}",
        "{Dr Cy:0.5,Ann:1}",
        "{Ann=1,Dr Cy=0.5}",
        "{'Ann': 1, Dr Cy: .5}",
        "[1, 0.5]",
        "1,0.5",
    ],
)
def test_a_setting_for_each_source_needs_no_inner_quotes(command, setting):
    printed = command.json(f'{command.write(PAIR)} --step "discount:reliability={setting}"')
    assert masses(printed) == pytest.approx({"a": 3 / 8, "b": 2 / 8, "a b": 3 / 8})


def test_parentheses_keep_a_weighting_within_a_setting(command):
    rule = "switch:low=dempster,high=(dempster+murphy),threshold=0.5"
    printed = command.json(f"{command.write(PAIR)} --rule {rule}")  # the conflict is 0.4
    assert masses(printed) == pytest.approx({"a": 1 / 6, "b": 4 / 6, "a b": 1 / 6})
    assert registry.rule(rule).high == registry.rule("dempster+murphy")
    assert registry.rule(f"sequential:rule=({rule})").rule == registry.rule(rule)


def test_a_saved_rule_serves_as_a_pipeline(command):
    save(Grouped({"all": ["Ann", "Dr Cy"]}, Mean(), Dempster()), "rule.json")
    printed = command.json(f"{command.write(PAIR)} --pipeline rule.json")
    assert masses(printed) == pytest.approx({"a": 0.25, "b": 0.4, "a b": 0.35})


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--rule murphy", "write dempster+murphy"),
        ("--rule saved.json", "--pipeline saved.json"),
        ("--step discount:0.9", "NAME:SETTING=VALUE"),
        ("--step discount:reliability={Ann:1", "neither a list nor a dictionary"),
    ],
)
def test_a_method_that_is_named_wrongly_gets_advice(command, options, advice):
    assert advice in command.refusal(f"{command.write(PAIR)} {options}")


@pytest.mark.parametrize("unknown", ["Don't know", "either", "any of them"])
def test_advice_on_a_set_does_not_make_ignorance_a_hypothesis(command, unknown):
    text = f"who,seal,valve,pump,seal or valve,{unknown}\nAnn,0.4,0.1,0.1,0.1,0.3\n"
    printed = following_advice(command, command.write(text))
    assert printed["frame"] == ["seal", "valve", "pump"]
    assert masses(printed)["seal valve pump"] == pytest.approx(0.3)


def test_theta_serves_as_a_role(command):
    name = command.write(PAIR.replace("theta", "pass"))
    assert command.json(f"{name} --role pass=theta")["frame"] == ["a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        GRADED,
        GRADED.replace("grade", "set"),
        GRADED.replace("grade", "grade,confidence")
        .replace("weight", "priority")
        .replace("d\n", "d,100%\n"),
    ],
)
def test_plain_grades_are_ranked(command, text):
    printed = following_advice(command, f"{command.write(text)} {WORTH}")
    # With weights 3/4 and 1/4, evidential reasoning gives the two grades 9/16 : 1/16.
    assert printed["cases"]["Elm"]["utility"] == pytest.approx({"least": 0.9, "greatest": 0.9})
    assert printed["ranking"] == ["Elm", "Oak"]


def test_by_default_a_gap_in_an_assessment_stays_a_gap(command):
    name = command.write(GRADED.replace("Elm,rent,3,good", "Elm,rent,3,theta"))
    expected = {"least": 0, "greatest": 9 / 13}  # the grade bad gets 4/16, and Θ 9/16
    assert command.json(f"{name} {WORTH}")["cases"]["Elm"]["utility"] == pytest.approx(expected)
    ranking = diagnose_cases(read_sources(name), utilities={"bad": 0, "good": 1}).ranking
    assert ranking.greatest[0] == pytest.approx(9 / 13)


def test_a_grade_that_nobody_gave_is_offered_for_the_frame(command):
    line = f"{command.write(GRADED)} --utilities awful=-1,bad=0,good=1"
    assert set(following_advice(command, line)["cases"]["Elm"]["frame"]) == {"awful", "bad", "good"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("who,suspect,confidence\nAnn,a,high\nBob,b,low\n", "'high' under 'confidence' is not a"),
        ("time,smoke,heat\n1,ok,ok\n2,ok,fire\n", "a row for each cell"),
        ("source,set\nAnn,a\nAnn,b\n", "needs a column of sets and a column of masses"),
        ("source,a,b,a|b,theta\nAnn,0.5,0,0.2,0.3\n", "'a|b' and 'theta' are the same set"),
        (GRADED.replace("good", "5").replace("bad", "1"), "Add --role grade=set"),
        ("source,a,b,reliability\nAnn,0.5,0.5,90\n", "end the header in (%)"),
    ],
)
def test_a_table_that_lacks_something_is_told_what(command, text, cause):
    assert cause in command.refusal(command.write(text))


@pytest.mark.parametrize(("listed", "cause"), [("groups", "comma"), (("group",), "mean 'groups'")])
def test_a_slip_in_per_source_is_refused(listed, cause):
    class Slipped(Grouped):
        name = "slipped"
        per_source = listed

    with pytest.raises(PluginError, match=cause), registry.scoped(Slipped):
        pass


def test_a_diagnosis_takes_a_bare_rule_other_frames_and_a_fixed_number_of_sources():

    class OfTwo(Dempster):
        limits = Limits(sources=2)

    frame = Frame.of(["a", "b", "c"])
    sure, rough = RealMass(frame, {"a": 0.6, "c": 0.4}), RealMass(Frame.of(["x", "c"]), {"x": 1})
    assert "Decision: a" in str(diagnose([sure, sure], OfTwo()))
    joining = FusionPipeline(Dempster(), steps=[Reframe(frame, [None, {"x": ["a", "b"]}])])
    diagnosis = diagnose({"fine": sure, "rough": rough}, joining)
    assert diagnosis.to_dict()["vetoes"] == {"b": "fine", "c": "rough"}
    assert "Decision: a" in diagnosis.to_html()
