"""Files as people bring them. The right results were worked out in exact fractions."""

import re

import pytest

ER = "--repair remainder --rule evidential_reasoning"
GRADES = {"poor": 0.490396, "fair": 0.281777, "good": 0.140607, "Θ": 0.087220}
COUNTS = {"clog": 1 / 2, "leak": 1 / 3, "wear": 1 / 6}
BINARY = {
    "clog": 11,
    "leak": 18,
    "wear": 24,
    "clog leak": 1,
    "clog wear": 2,
    "leak wear": 7,
    "Θ": 2,
}
RUNS = {"x": 0.3, "y": 0.15, "z": 0.18, "x y": 0.05, "x z": 0.12, "y z": 0.18, "Θ": 0.02}


def over(denominator, **numerators):
    return {name.replace("_", " "): n / denominator for name, n in numerators.items()}


def masses(printed):
    def name(members):
        return "Θ" if len(members) == len(printed["frame"]) else " ".join(sorted(members))

    return {name(entry["set"]): entry["mass"] for entry in printed["fused"]}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("whole_frame_U.csv --role U=whole-frame", over(368, clog=41, leak=135, wear=38, Θ=154)),
        ("empty_set_phi.csv", over(169, clog=64, leak=65, Θ=40)),
        ("empty_word.csv --role empty=empty-set", {"": 0.45, "leak": 0.2, "clog": 0.25, "Θ": 0.1}),
        ("letter_sets.json --frame x,y,z", RUNS),
        ("letter_sets_no_names.csv --frame F,G,H", over(126, F=67, G=32, H=11, F_G=6, G_H=6, Θ=4)),
        ("binary_order.csv --frame leak,clog,wear", over(65, **BINARY)),
        ("binary_order_headed_set.csv --frame leak,clog,wear", over(65, **BINARY)),
        (f"weight_column.csv {ER}", GRADES),
        (f"weights_as_reliabilities.csv {ER}", GRADES),
        ("sources_in_columns.csv --repair remainder", over(55, clog=19, leak=22, wear=12, Θ=2)),
        (
            "outweighed_zero.csv --rule pcr6",
            {"clog": 0.0376197, "leak": 0.320164, "wear": 0.642217},
        ),
        ("file_for_each_source_1.csv file_for_each_source_2.csv --repair rescale", COUNTS),
        ("frame_beside_sources.json --repair rescale", COUNTS),
        (
            "long_under_other_headers.csv --repair remainder",
            over(50, leak=21, clog_leak=14, leak_wear=9, Θ=6),
        ),
        ("pcr6_vacuous.csv --rule pcr6_plus", over(240, clog=71, leak=133, Θ=36)),
        ("pcr6_vacuous.csv --rule pcr6", over(440, clog=101, leak=203, Θ=136)),
        ("averaging_fusion.csv --rule averaging", over(7, clog=2, leak=3, Θ=2)),
        # Bearing has 1 - 0.2 * 0.3 from two votes, and Gear has 0.6.
        ("votes.csv", over(436, Bearing=376, Gear=36, Θ=24)),
    ],
)
def test_fused_masses(command, line, expected):
    assert masses(command.json(line)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("line", "decision"),
    [
        ("empty_word.csv --role empty=empty-set", "clog"),
        ("long_reliability.csv", "Bearing"),
        ("no_opinion.csv --role 'No opinion=whole-frame'", "Bearing"),
        ("reliability_typo.csv --repair rescale --role Reliabilty=reliability", "Bearing"),
        ("theta_among_greek_letters.csv --role theta=hypothesis", "theta"),
        ("decimal_comma_labels.csv", "1,5"),
        ("date_is_a_fruit.csv --repair remainder", "date"),
        ("cp1252_french.csv", "Maïs"),
        ("cp1252_spanish.csv", "Daño"),
        ("cp1252_spanish.csv --encoding cp1250", "Dańo"),
    ],
)
def test_decisions(command, line, decision):
    assert command.json(line)["decision"]["labels"] == [decision]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("whole_frame_U.csv", "--role U=whole-frame if .* --role U=hypothesis"),
        ("empty_word.csv", "--role empty=empty-set if .* --role empty=hypothesis"),
        ("letter_sets.json", "--frame x,y,z if each letter"),
        ("letter_sets_no_names.csv", "--frame F,G,H if each letter"),
        ("binary_order.csv", "subsets of 3 hypotheses, in binary order"),
        ("binary_order_headed_set.csv", "in binary order"),
        ("sources_in_columns.csv", "'Rater 1' sum to 0.8"),
        ("intervals.csv", "line 2: '.2,6.' looks like an interval"),
        ("intersection_with_ampersand.csv", "^[^|]*--overlap[^|]*$"),
        ("cases_in_blocks.csv", "'Pump 1', 'Pump 2'. Add --parts cases"),
        ("typo_long.csv", "line 6: 'bearing waer' .* for 'bearing wear'"),
        ("typo_wide.csv", "'Baering' .* for 'Bearing'"),
        ("no_opinion.csv", "No opinion=whole-frame"),
        ("negated_hypothesis.csv", "everything but 'Shaft'.* --frame Bearing,Gear,Shaft"),
        ("reliability_typo.csv --repair rescale", "--role Reliabilty=reliability"),
        ("merged_mass.xlsx", "row 2: .*merged over 2 columns.* under 'Bearing'"),
        ("formula_without_value.xlsx --repair remainder", "row 2: .*'=0.6' under 'Bearing'"),
        ("theta_among_greek_letters.csv", "--role theta=hypothesis"),
    ],
)
def test_what_is_asked_about(command, line, message):
    assert re.search(message, command.refusal(line))


@pytest.mark.parametrize(
    ("line", "decisions"),
    [
        ("cases_wide.csv", {"Pump 1": "Bearing", "Pump 2": "Gear"}),
        ("cases_long.csv", {"P1": "Bearing", "P2": "Gear"}),
        ("cases_in_blocks.csv --parts cases", {"Pump 1": "Bearing", "Pump 2": "Gear"}),
    ],
)
def test_cases_are_not_pooled(command, line, decisions):
    cases = command.json(line)["cases"]
    assert {name: case["decision"]["labels"][0] for name, case in cases.items()} == decisions


def test_many_cases(command):
    first, second = command.json("many_cases.csv")["cases"].values()
    assert masses(first) == pytest.approx(over(68, clog=10, leak=43, wear=9, Θ=6))
    assert masses(second) == pytest.approx(over(73, clog=48, leak=10, wear=7, Θ=8))
    assert (first["conflict"], second["conflict"]) == pytest.approx((0.32, 0.27))


def test_an_ampersand_is_an_intersection_under_a_dsm_rule(command):
    assert "leak∩clog 0.45" in command.text("intersection_with_ampersand.csv --rule dsm_classic")


def test_a_negated_hypothesis_is_the_set_of_the_others(command):
    shown = command.text("negated_hypothesis.csv --frame Bearing,Gear,Shaft")
    assert "'not Shaft' is {Bearing, Gear}." in shown


def test_reliabilities_in_a_long_table_and_under_a_header_in_two_rows(command):
    assert masses(command.json("long_reliability.csv"))["Bearing"] == pytest.approx(0.611, abs=5e-4)
    typed = command.write("Expert,Bearing,Gear,Theta,Reliability\nE1,.6,.3,.1,.9\nE2,.2,.7,.1,.4\n")
    assert command.json("two_row_header.xlsx")["fused"] == command.json(typed)["fused"]


def test_a_zero_that_is_outweighed_is_not_called_a_veto(command):
    shown = command.text("outweighed_zero.csv --rule pcr6")
    assert "Decision: wear (probability 0.642)" in shown
    assert "s1 gives wear no support, but the other sources outweigh it." in shown
    assert "rules out" not in shown + command.text(f"weighted_criteria.csv {ER}")
    fused = masses(command.json(f"weighted_criteria.csv {ER}"))
    assert (fused["Good"], fused["Θ"]) == pytest.approx((0.600, 0.022), abs=5e-4)


def test_every_output_starts_with_how_the_file_was_read(command):
    shown = command.text("cp1252_french.csv --report r.md")
    assert re.match(
        "How the file was read .*guessed to be Windows-1252.* 2 sources: E1, E2. 2 hypotheses: "
        "Maïs, Blé. Θ .* is written 'Theta'. Decision",
        shown,
    )
    assert (command.folder / "r.md").read_text(encoding="utf-8").startswith("## How the file")
    assert next(iter(command.json("cp1252_french.csv"))) == "reading"
    assert "guessed" not in command.text("cp1252_french.csv --encoding cp1252")
    table = command.write("Survey\n\nsource,a,b,notes\nx,.5,.5,new\ny,1,0,\n* draft\n")
    assert re.search("footnotes: lines 1, 6. Skipped column: 'notes'", command.text(table))
