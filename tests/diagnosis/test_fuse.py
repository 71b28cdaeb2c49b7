import base64
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from evidframe import ComplexMass, DSmFrame, Frame, RealMass, registry
from evidframe.cli import main
from evidframe.diagnosis import diagnose
from evidframe.io import read_sources

EXPERTS = Path(__file__).parents[2] / "examples" / "experts.xlsx"
WEAR, CRACK, SHAFT = "bearing wear", "gear crack", "shaft misalignment"


def fuse(*arguments):
    return CliRunner().invoke(main, ["fuse", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "sources.csv").write_text(text, encoding="utf-8")
        return tmp_path / "sources.csv"

    return write


def test_five_experts_from_a_workbook():
    refused = fuse(EXPERTS)
    assert refused.exit_code == 1
    assert re.search("Expert 4.*0.999.*--repair rescale.*--repair remainder", refused.output)

    printed = json.loads(fuse(EXPERTS, "--repair", "rescale", "--json").stdout)
    assert printed["frame"] == [WEAR, CRACK, SHAFT]
    assert printed["pignistic"] == pytest.approx({WEAR: 0, CRACK: 0.5, SHAFT: 0.5})
    assert [entry["set"] for entry in printed["fused"]] == [[CRACK], [SHAFT]]
    assert printed["conflict"] == pytest.approx(997 / 1000)
    assert printed["decision"] == {"outcome": "tie", "labels": [CRACK, SHAFT]}
    assert (printed["repairs"], printed["vetoes"]) == ({"Expert 4": "rescale"}, {WEAR: "Expert 3"})

    others = diagnose(read_sources(EXPERTS, repair="rescale")).without_each
    assert others.conflict[2] == pytest.approx(241 / 300)
    assert others.pignistic[2] == pytest.approx([54 / 59, 1 / 118, 9 / 118])


def test_reliabilities_discount(table):
    printed = json.loads(
        fuse(table("who,a,b,reliability\nx,1,0,90%\ny,0,1,0.5\n"), "--json").stdout
    )
    assert [entry["mass"] for entry in printed["fused"]] == pytest.approx([9 / 11, 1 / 11, 1 / 11])


def test_a_total_conflict_is_an_error_unless_some_rule_has_an_answer(table):
    path = table("source,a,b\nx,1,0\ny,0,1\n")
    alone = fuse(path)
    assert (alone.exit_code, "--rule pcr6" in alone.output) == (1, True)
    rules = ["--rule", "dempster", "--rule", "pcr6", "--rule", "conjunctive"]
    printed = json.loads(fuse(path, *rules, "--json").stdout)
    assert printed["rules"]["dempster"] is None
    assert printed["pignistic"] == {"a": 0.5, "b": 0.5}
    assert printed["rules"]["conjunctive"]["decision"]["outcome"] == "outside"
    assert "undefined" in fuse(path, *rules).output


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("s,a,b\nx,0.5,0.5\n", "dempster"),
        ("s,a,b,∅\nx,0.5,0.3,0.2\ny,0,0,1\n", "gcr"),
        ("s,a,b\nx,0.5+0.4i,0.5-0.4i\ny,0.9,0.1\n", "cecr"),
        ("s,a,b,∅\nx,0.5+0.4i,0.3-0.4i,0.2\ny,0.8,0.1,0.1\n", "gcecr"),
    ],
)
def test_every_kind_gets_its_rule_and_a_page(table, text, rule):
    path = table(text)
    assert rule in fuse(path, "--report", path.with_suffix(".html")).output
    assert path.with_suffix(".html").read_text(encoding="utf-8").count("<img") >= 2
    assert set(json.loads(fuse(path, "--json").stdout)) >= {"fused", "conflict", "decision"}


@pytest.mark.parametrize("role", ["rule", "weighting", "decision", "transform"])
def test_every_method_runs_by_name_or_says_what_it_needs(role, table):
    path = table("s,a,b,a|c,Θ\nx,0.5,0.2,0.2,0.1\ny,0.1,0.6,0.1,0.2\nz,0.4,0.1,0.2,0.3\n")
    option, failed = "--decision" if role == "transform" else f"--{role}", {}
    for entry in registry.entries(role):
        rule = ["--rule", "cecr"] if entry.name.startswith(("complex", "cbet")) else []
        result = fuse(path, option, entry.name, *rule)
        if result.exit_code:
            failed[entry.name] = result.output
    assert all("needs" in output for output in failed.values()), failed


def test_labels_stay_text_and_the_page_loads_nothing(table):
    path = table('s,"<script>x","$\\bad{$","=1+1"\n[red]<i>,0.5,0.3,0.2\n_y,0.2,0.2,0.6\n')
    frame = ["--frame", r"<script>x,$\bad{$,=1+1"]
    for suffix in ".html", ".tex":
        assert "[red]<i>" in fuse(path, *frame, "--report", path.with_suffix(suffix)).output
    page = path.with_suffix(".html").read_text(encoding="utf-8")
    images = [base64.b64decode(data).decode() for data in re.findall('base64,([^"]+)', page)]
    assert not re.search("<script|<i>|https?:", page)
    assert all("<script" not in image for image in images)
    assert r"$\bad{$" in images[0]
    assert r"\bad" not in path.with_suffix(".tex").read_text(encoding="utf-8")


def test_a_report_never_replaces_the_input_or_follows_an_error(table):
    path = table("s,a,b\nx,0.5,0.5\n")
    link = path.with_suffix(".html")
    link.symlink_to(path)
    assert "would be lost" in fuse(path, "--report", link).output
    mistyped = fuse(path, "--rule", "demster", "--report", path.with_suffix(".md"))
    assert "Did you mean 'dempster'" in mistyped.output
    assert sorted(file.name for file in path.parent.iterdir()) == ["sources.csv", "sources.html"]


def test_findings_for_agreeing_sources_for_very_many_and_on_other_frames():
    frame = Frame.of(["a", "b"])
    mass = RealMass(frame, {"a": 0.6, frame.theta: 0.4})
    assert diagnose([mass] * 3).findings() == [
        "The decision stays the same when any one source is left out."
    ]
    assert diagnose([mass] * 201).distances is None
    assert list(diagnose([mass, ComplexMass(frame, {"a": 1})]).results) == ["cecr"]
    free = DSmFrame(["a", "b"])
    overlapping = diagnose([RealMass(free, {"a": 1}), RealMass(free, {"b": 1})])
    assert overlapping.to_dict()["pignistic"] == {"a": 1, "b": 1}


@pytest.mark.parametrize(
    "arguments", [["--help"], ["fuse", EXPERTS.with_suffix(".csv"), "--repair=rescale"]]
)
def test_light_commands_load_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "evidframe", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imported
    assert not re.search(r"\| +(sklearn|matplotlib|scipy|pandas)\b", imported)


@pytest.mark.parametrize(
    "frame",
    ["forest, wet|O'Hare", "forest, wet; O'Hare", "'forest, wet', O'Hare", '"forest, wet"|O\'Hare'],
)
def test_a_frame_with_a_comma_in_a_label(table, frame):
    printed = fuse(table('s,"forest, wet",O\'Hare\nx,.75,.25\n'), "--frame", frame, "--json").stdout
    assert json.loads(printed)["pignistic"] == {"forest, wet": 0.75, "O'Hare": 0.25}


def test_only_a_total_conflict_is_shown_as_one(table):
    panel = "s,a,b\n" + "".join(f"e{n},.5,.5\n" for n in range(70))  # K = 1 - 2^-69
    shown = fuse(table(panel)).output
    assert shown.count(">0.9999") == 71
    assert re.search(r"\ne69 {17}>0.9999  tie", shown)  # aligned as a figure, under its header
    assert "grows with the number of sources" in " ".join(shown.split())
    shown = fuse(table(panel + "x,1,0\ny,0,1\n"), "--rule", "yager").output
    assert shown.count(">0.9999") == 2  # without x, and without y
    assert "high: all of the combined evidence" in shown


def test_many_repairs_leave_the_largest_in_sight(table):
    rows = "".join(f"e{n},.6,{0.1 if n == 17 else 0.399}\n" for n in range(30))
    printed = json.loads(fuse(table("s,a,b\n" + rows), "--repair", "rescale", "--json").stdout)
    about_repairs = [finding for finding in printed["findings"] if "summed" in finding]
    assert (len(printed["repairs"]), len(about_repairs)) == (30, 6)
    assert "e17 summed to 0.7," in about_repairs[-1]


def test_a_source_that_does_not_know_does_not_disagree(table):
    shown = fuse(table("s,a,b,Θ\nx,.8,.1,.1\ny,.8,.1,.1\nz,0,0,1\n")).output
    assert ("z differs most" in shown, "disagrees" in shown) == (True, False)


def test_the_report_names_every_method_that_shaped_it(table):
    path = table("s,a,b\nx,.6,.4\ny,.7,.3\n")
    chosen = {
        "--step": "discount:reliability=0.9",
        "--weighting": "jousselme",
        "--use-weights": "discount",
        "--decision": "pignistic:threshold=0.7",
    }
    fuse(path, *map("=".join, chosen.items()), "--report", path.with_suffix(".htm"))
    page = path.with_suffix(".htm").read_text(encoding="utf-8")
    assert all(name in page for name in chosen.values())
    assert "needs a --weighting" in fuse(path, "--use-weights", "discount").output


def test_a_rule_for_another_kind_is_refused_in_the_file_s_terms(table):
    refused = fuse(table("s,a,b,∅\nx,.5,.3,.2\n"), "--rule", "dempster")
    assert "holds mass on ∅, for which the default rule is gcr" in refused.output


def test_a_rule_may_bring_its_own_weighting(table):
    path = table("source,a,b,c\nx,0.9,0,0.1\ny,0,0.9,0.1\n")
    printed = fuse(path, "--rule", "dempster", "--rule", "dempster+murphy", "--json").stdout
    rules = json.loads(printed)["rules"]
    assert rules["dempster"]["pignistic"]["c"] == pytest.approx(1)
    # The average (0.45, 0.45, 0.1), fused with itself.
    assert rules["dempster+murphy"]["pignistic"]["c"] == pytest.approx(0.01 / 0.415)
    assert "RULE+WEIGHTING" in fuse(path, "--rule", "dempster+murphy+rb").output


def test_advice_does_not_repeat_what_was_done(table):
    rows = "x,.9,.1,.95\ny,.1,.9,1\nz,.9,.1,.1\n"
    shown = " ".join(fuse(table("s,a,b,reliability\n" + rows)).output.split())
    assert "The conflict is high" in shown
    assert not re.search("give the sources|most of its mass", shown)
    rows = "x,.8,.2,1\ny,.8,.2,1\nz,.8,.2,.1\n"
    assert "because it was discounted" in fuse(table("s,a,b,reliability\n" + rows)).output


def test_no_column_says_nothing(table):
    shown = fuse(table("s,a,b,reliability\nx,.6,.4,1\ny,.7,.3,1\n")).output
    assert "Decision: a (probability 0.778)" in shown
    assert re.search("hypothesis +probability\n", shown)
    assert re.search("source +decision without it\n", shown)


def test_a_decision_is_given_where_the_fused_mass_is_too_large(table):
    rng = np.random.default_rng(0)
    members, shares = rng.random((25, 3, 60)) < 0.9, rng.dirichlet([1] * 4, size=25)
    rows = [
        f"s{source},{'|'.join(f'h{at}' for at in np.flatnonzero(flags))},{share}\n"
        for source in range(25)
        for flags, share in zip([*members[source], np.ones(60)], shares[source], strict=True)
    ]
    path = table("source,set,mass\n" + "".join(rows))
    contour = (np.einsum("sk,skh->sh", shares[:, :3], members) + shares[:, 3:]).prod(axis=0)
    printed = json.loads(fuse(path, "--decision", "plausibility", "--json").stdout)
    assert (printed["decision"]["labels"], printed["fused"]) == ([f"h{contour.argmax()}"], None)
    shown = fuse(path, "--decision", "plausibility", "--report", path.with_suffix(".html")).output
    assert f"Decision: h{contour.argmax()}\n" in shown
    assert "--decision plausibility" in fuse(path).output
