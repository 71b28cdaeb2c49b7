import csv
import shutil
import subprocess

import numpy as np
import pytest

from evidframe import ComplexMass, Frame, FusionPipeline, RealMass, registry
from evidframe.errors import EvidframeError
from evidframe.experiments import Math, as_sources_arrive, compare, monte_carlo, sweep
from evidframe.methods import Dempster, Discount, Grouped, Mean, Yager
from evidframe.plotting.figures import rendered

FRAME = Frame.of(["a", "b"])


def support(label, mass):
    return RealMass(FRAME, {label: mass, FRAME.theta: 1 - mass})


SOURCES = [support("a", 0.8), support("b", 0.5), support("a", 0.5)]


def test_each_rule_fuses_the_sources_that_have_arrived():
    study = as_sources_arrive(["dempster", Yager()], SOURCES, truth="a")
    assert study.quantities == ("m({a})", "m({b})", "m(Θ)")
    assert study.mean("dempster", "m({a})") == pytest.approx([0.4 / 0.6, 0.45 / 0.55])
    assert study.mean("Yager", "m(Θ)") == pytest.approx([0.5, 0.5])
    table = study.table(digits=2)
    assert table.rows[1] == ("2", "Yager", "0.40", "0.10", "0.50")
    assert table.bold == {(0, 2), (2, 2)}


def test_a_reliability_for_each_source_waits_for_its_source():
    pipeline = FusionPipeline(Dempster(), steps=[Discount(reliability=(1, 0, 0.5))])
    study = as_sources_arrive({"mine": pipeline}, SOURCES, show="belief")
    assert study.mean("mine", "Bel({a})") == pytest.approx([0.8, 1 - 0.2 * 0.75])


def test_a_pipeline_may_group_the_arriving_sources_by_name():
    within = FusionPipeline(Mean())
    grouped = Grouped(groups=[["third", "first"], ["second"]], within=within, between=Dempster())
    named = dict(zip(["first", "second", "third"], SOURCES, strict=True))
    study = as_sources_arrive({"grouped": grouped}, named, hypotheses="a")
    assert study.mean("grouped", "m({a})") == pytest.approx([0.4 / 0.6, 0.325 / 0.675])


def test_a_measure_of_two_masses_is_averaged_over_the_sources_that_came():
    study = as_sources_arrive("dempster", SOURCES, show=["jousselme", "pignistic"])
    fused, distance = Dempster().combine(SOURCES[:2]), registry.pairwise("jousselme")
    expected = (distance(fused, SOURCES[0]) + distance(fused, SOURCES[1])) / 2
    assert study.mean("dempster", "jousselme")[0] == pytest.approx(expected)
    assert study.mean("dempster", "BetP({a})")[0] == pytest.approx(0.75)


def test_a_sweep_changes_the_setting_wherever_a_rule_has_it():
    rules = {"discounted": "discount:reliability=1", "plain": "dempster"}
    study = sweep(rules, SOURCES[:2], np.array([0, 0.5]), setting="reliability", hypotheses="a")
    assert study.table(digits=3).rows == (("0.0", "0.000", "0.667"), ("0.5", "0.333", "0.667"))


def test_a_name_does_not_state_the_value_that_the_sweep_replaces():
    assert sweep("inagaki:k=0", SOURCES, [0.5], setting="k").rules == ("inagaki:k=…",)


def test_the_rules_may_be_a_function_of_the_value():
    def rules(share):
        return {"mine": Discount(reliability=(share, 0))}

    show = {"doubt": lambda result: 1 - result.fused.bel("a")}
    assert sweep(rules, SOURCES[:2], [0.5], show=show).mean("mine", "doubt") == pytest.approx(0.6)


def test_what_is_undefined_is_said_and_never_given_a_number():
    def sources(x):
        return [support("a", x), support("b", x)]

    lenient = registry.pipeline(on_total_conflict="vacuous")
    rules = {"strict": "dempster", "lenient": lenient, "cautious": "cautious"}
    study = sweep(rules, sources, [0.5, 1], axis="x", show="ignorance")
    assert study.table(best="lowest").rows[1] == ("1.0", "undefined", "1.0000", "undefined")
    assert study.notes[0] == "strict is undefined because of a total conflict at x = 1."
    assert "cautious rule needs some mass on Θ" in study.notes[1]
    assert list(csv.DictReader(study.to_csv().splitlines()))[1]["mean"] == ""


def test_a_monte_carlo_study_meets_the_exact_expectations():
    # With one focal set each among {a}, {b} and Θ, two of the nine pairs are in total conflict.
    study = monte_carlo(["dempster", "yager"], FRAME, focal_sets=1, trials=6_000)
    rows = {(row["rule"], row["quantity"]): row for row in study.rows()}
    assert rows["dempster", "ignorance"]["trials"] == pytest.approx(6_000 * 7 / 9, rel=0.03)
    assert rows["dempster", "ignorance"]["mean"] == pytest.approx(1 / 7, abs=0.02)
    assert rows["yager", "ignorance"]["mean"] == pytest.approx(3 / 9, abs=0.02)
    assert rows["yager", "ignorance"]["deviation"] == pytest.approx(2**0.5 / 3, abs=0.01)
    assert rows["yager", "agreement"]["mean"] == 1
    assert "of 6,000 trials, left out" in study.notes[0]


def test_non_dogmatic_masses_suit_the_cautious_rule_and_follow_the_seed():
    def run(seed):
        return monte_carlo("cautious", sources=[2, 3], trials=20, non_dogmatic=True, seed=seed)

    assert np.isfinite(run(0).select("ignorance", "jousselme").values).all()
    assert run(0).rows() == run(0).rows() != run(1).rows()


def test_complex_masses_get_their_own_rule_and_keep_their_phase():
    source = ComplexMass(FRAME, {"a": 0.5 + 0.5j, FRAME.theta: 0.5 - 0.5j})
    study = as_sources_arrive("discount:reliability=1", [source] * 3, hypotheses="a")
    assert study.table(digits=1).rows[0] == ("2", "1.0+0.5i")
    assert study.plot().axes[0].get_ylabel() == "modulus of m({a})"


def test_plots_show_each_rule_with_its_name_as_text_or_as_mathematics():
    rules = {"$5 rule": "dempster", Math(r"\oplus_Y"): "yager"}
    study = sweep(rules, lambda x: [support("a", x), SOURCES[1]], [1e-4, 1e-2, 1], hypotheses="a")
    figure = study.plot()
    assert [text.get_text() for text in figure.legends[0].texts] == [r"\$5 rule", r"$\oplus_Y$"]
    assert figure.axes[0].lines[1].get_ydata() == pytest.approx([5e-5, 5e-3, 0.5])
    assert figure.axes[0].get_xscale() == "log"
    assert rendered(monte_carlo(rules, trials=5, show="ignorance").plot(), "svg")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_with_no_package(tmp_path):
    frame = Frame.of(["50% α_1", "[x] & #2"])
    sources = [RealMass(frame, {label: 0.5, frame.theta: 0.5}) for label in frame]
    rules = {Math(r"\oplus_D"): "dempster", "a_b\u202e": "yager"}
    tiny = {"tiny": lambda result: -1e-9 * result.fused.mass(frame.theta)}
    comparison = compare(["xu", "naive_bayes"], "iris", repeats=1, metrics="neg_log_loss")
    tables = [
        as_sources_arrive(rules, sources, truth="50% α_1").to_latex("Masses $m$", "tab:m"),
        as_sources_arrive(rules, sources, show=tiny).table(best="lowest").to_latex(),
        monte_carlo(rules, trials=5).report().to_latex(),
        comparison.report(confusion=True).to_latex(),
        ComplexMass(FRAME, {"a": 1j, "b": 1 - 1j}).table(polar=True).to_latex(),
    ]
    page = "\n".join([r"\documentclass{article}\begin{document}", *tables, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout.decode(errors="replace")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: as_sources_arrive("xu", SOURCES), "does not fuse mass functions"),
        (lambda: as_sources_arrive("yager", []), "at least one source"),
        (lambda: as_sources_arrive("yager", [{"a": 1}]), "are mass functions"),
        (lambda: as_sources_arrive("yager", SOURCES, show="masses"), "Did you mean 'mass'"),
        (lambda: as_sources_arrive("yager", SOURCES, truth="c"), "'c'"),
        (lambda: as_sources_arrive("yager", SOURCES).select("m(a)"), r"mean 'm\({a}\)'"),
        (lambda: sweep("yager", SOURCES, [1]), "Nothing depends on the values"),
        (lambda: sweep("inagaki:k=0", SOURCES, [1], setting="kk"), "Did you mean 'k'"),
        (lambda: sweep(lambda k: f"inagaki:k={k}", SOURCES, [0, 1]), "names of the rules change"),
        (lambda: monte_carlo("yager", trials=0), "trials"),
        (lambda: monte_carlo("yager", 8, show="mass", trials=100), "List the sets that matter"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(EvidframeError, match=message):
        call()
