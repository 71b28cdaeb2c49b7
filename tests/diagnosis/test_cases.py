import csv
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from evidframe import Frame, FusionPipeline, RealMass, Tracker
from evidframe.diagnosis import Ranking, diagnose, diagnose_cases
from evidframe.errors import SettingError
from evidframe.io import read_sources, save
from evidframe.methods import Cautious, Dempster, FixedWeighting, Grouped, Normalized

SUPPLIERS = Path(__file__).parents[2] / "examples" / "suppliers.csv"
RANK = "--rule evidential_reasoning --utilities poor=0,fair=0.4,good=0.8,excellent=1"
# From ERTool 0.3.3: er_algorithm within each group, and again on the results of the groups.
BY_ERTOOL = {
    "Arden": [0.0332381399813, 0.2790125724511, 0.5753632876088, 0.0978341051607, 0.0145518947981],
    "Brook": [0.0, 0.1538955307919, 0.5570908737349, 0.171599244674, 0.1174143507992],
    "Corve": [0.2416395506202, 0.5356336505563, 0.1626635536834, 0.0429097194147, 0.0171535257254],
}
PUMPS = "case,source,a,b,Θ\np,x,.9,0,.1\np,y,.8,0,.2\nq,x,.5,0,.5\nq,y,0,.52,.48\n=r,y,0,.7,.3\n"


def written(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_a_hierarchy_of_criteria_ranks_as_in_ertool(command):
    printed = command.json(f"{SUPPLIERS} {RANK}")
    assert (printed["ranking"], printed["overlaps"]) == (
        ["Brook", "Arden", "Corve"],
        {"Brook": ["Arden"]},
    )
    for name, expected in BY_ERTOOL.items():
        case = printed["cases"][name]
        assert [entry["mass"] for entry in case["fused"]] == pytest.approx(
            list(filter(None, expected)), abs=1e-11
        )
        least = np.dot(expected[:4], [0, 0.4, 0.8, 1])
        assert case["utility"] == pytest.approx(
            {"least": least, "greatest": least + expected[4]}, abs=1e-11
        )


def test_the_ranking_is_shown_with_its_overlaps_and_its_plot(command):
    shown = command.text(f"{SUPPLIERS} {RANK} --report r.html --plot r.svg -o r.csv")
    assert "Best: Brook (expected utility 0.679 to 0.796)" in shown
    assert "The interval of Brook overlaps with that of Arden" in shown
    assert 'alt="Expected utility"' in (command.folder / "r.html").read_text(encoding="utf-8")
    assert b"<svg" in (command.folder / "r.svg").read_bytes()
    assert [row["rank"] for row in written(command.folder / "r.csv")] == ["2", "1", "3"]


def test_possible_ranks_equal_a_count_over_all_pairs():
    ends = np.sort(np.random.default_rng(0).integers(30, size=(2, 60)) / 10, axis=0)
    ranking = Ranking(list(map(str, range(60))), *ends)
    surely_above = ends[0][:, None] > ends[1]
    best, worst = ranking.possible_ranks
    assert best.tolist() == (1 + surely_above.sum(axis=0)).tolist()
    assert worst.tolist() == (60 - surely_above.sum(axis=1)).tolist()
    assert (
        sum(len(others) for _, others in ranking.overlaps(60)) == 60 * 59 / 2 - surely_above.sum()
    )


def test_without_group_weights_a_group_weighs_what_its_criteria_do(command):
    rows = ["g,x,1,.8,.2", "g,y,3,.1,.9", "h,z,6,.5,.5"]
    summed = "group,source,weight,a,b\n" + "\n".join(rows)
    given = "group weight,group,source,weight,a,b\n" + "\n".join(
        map("{},{}".format, [2, 2, 3], rows)
    )
    first, second = (
        command.json(f"{command.write(text)} --rule evidential_reasoning")["pignistic"]
        for text in (summed, given)
    )
    assert first == pytest.approx(second)


def test_a_criterion_that_is_left_out_counts_as_unknown(command):
    table = "case,criterion,weight,low,high,Θ\np,x,1,0,1,0\np,y,3,0,1,0\nq,x,1,0,1,0\n"
    options = "--rule evidential_reasoning --utilities low=0,high=1"
    lacking = command.json(f"{command.write(table)} {options}")["cases"]["q"]
    command.write(table + "q,y,3,0,0,1\n")
    assert lacking == command.json(f"table.csv {options}")["cases"]["q"]
    assert lacking["utility"] == pytest.approx({"least": 4 / 13, "greatest": 1})


def test_weights_go_to_the_weighting_if_the_rule_takes_none(command):
    table = read_sources(command.write("source,weight,a,b\nx,30,.9,.1\ny,10,.2,.8\n"))
    by_hand = FusionPipeline(Dempster(), FixedWeighting([3, 1])).run(table.masses)
    assert diagnose(table).result.fused.isclose(by_hand.fused)


@pytest.mark.parametrize(
    "options",
    ["", "--rule pcr6 --rule dempster+jousselme", "--rule conjunctive", "--utilities a=1,b=-1"],
)
def test_each_case_is_what_its_rows_give_alone(command, options):
    rng, header = np.random.default_rng(1), "case,source,a,b,Θ,reliability\n"
    rows = {
        case: "".join(
            f"{case},{source},{','.join(map(str, rng.dirichlet([1] * 3)))},{rng.uniform():.2f}\n"
            for source in sources
        )
        for case, sources in {"p": "xyz", "q": "xz", "r": "y"}.items()
    }
    together = command.json(f"{command.write(header + ''.join(rows.values()))} {options}")["cases"]

    def rounded(printed):
        return re.sub(
            r"0\.\d{6,}|\b[01]\.0\b", lambda found: f"{float(found[0]):.9f}", str(printed)
        )

    for case, own in rows.items():
        alone = command.json(f"{command.write(header + own, 'one.csv')} --role case=note {options}")
        del alone["reading"]
        assert rounded(together[case]) == rounded(alone)


def test_the_most_doubtful_case_is_marked_in_every_output(command):
    shown = command.text(f"{command.write(PUMPS)} -o out.csv")
    assert re.search(r"q b [\d. ]+ most doubtful =r b", shown)
    rows = written(command.folder / "out.csv")
    assert [(row["case"], row["doubt"]) for row in rows] == [
        ("p", ""),
        ("q", "most doubtful"),
        ("'=r", ""),
    ]
    assert float(rows[0]["P(a)"]) == pytest.approx(0.99)
    assert command.json("table.csv -o out.xlsx")["most_doubtful"] == "q"
    cells = list(openpyxl.load_workbook(command.folder / "out.xlsx").active.rows)[3]
    assert [(cell.value, cell.data_type) for cell in cells[:3]] == [
        ("=r", "s"),
        ("b", "s"),
        (0.85, "n"),
    ]


def test_one_case_in_total_conflict_spoils_no_other(command):
    table = command.write(PUMPS + "s,x,1,0,0\ns,y,0,1,0\n")
    printed = command.json(f"{table} --utilities a=1,b=0 -o out.csv --report r.html")
    assert printed["cases"]["s"]["decision"]["outcome"] == "undefined"
    assert (printed["ranking"], printed["most_doubtful"]) == (["p", "q", "=r"], "s")
    assert written(command.folder / "out.csv")[3]["P(a)"] == ""
    assert "total conflict" in command.refusal(f"{table} --case s")


def test_a_single_case_is_written_as_one_row(command):
    command.text("votes.csv -o out.csv")
    [row] = written(command.folder / "out.csv")
    assert (row["case"], row["decision"]) == ("votes", "Bearing")


def test_files_are_cases_or_sources_as_asked(command):
    command.write("source,a,b\nx,.9,.1\ny,.8,.2\n", "p.csv")
    command.write("source;b;a\nx;0,7;0,3\ny;0,6;0,4\n", "q.csv")
    assert "--parts cases" in command.refusal("p.csv q.csv")
    assert "Decisions: a in 1 case and b in 1 case" in command.text("p.csv q.csv --parts cases")
    together = command.json("p.csv q.csv --parts sources")
    assert list(together["weights"]) == ["p / x", "p / y", "q / x", "q / y"]
    assert together["pignistic"]["a"] == pytest.approx(864 / (864 + 84))


def test_a_saved_pipeline_with_groups_and_absences_equals_the_same_by_hand(command):
    frame, rng = Frame.of(["a", "b", "c"]), np.random.default_rng(2)
    groups = [["left", "right"], ["radar", "sonar"]]
    rule = Grouped(groups, within=Normalized(Cautious()), between=Dempster())
    save(FusionPipeline(rule), command.folder / "pipeline.json")
    lines, by_hand = ["case,source,a,b,c,Θ"], {}
    for case, absent in {"all": "", "one": "left", "group": "radar sonar"}.items():
        within = []
        for group in groups:
            values = {name: rng.dirichlet([1] * 4) for name in group if name not in absent}
            lines += [f"{case},{name},{','.join(map(str, row))}" for name, row in values.items()]
            masses = [
                RealMass(frame, dict(zip([*"abc", frame.theta], row, strict=True)))
                for row in values.values()
            ]
            if masses:
                fused = {s: m for s, m in Cautious().combine(masses).to_dict().items() if s}
                within.append(RealMass(frame, fused, repair="rescale"))
        by_hand[case] = Dempster().combine(within).pignistic()
    line = f"{command.write(chr(10).join(lines))} --pipeline pipeline.json"
    printed = command.json(line)["cases"]
    for case, expected in by_hand.items():
        assert list(printed[case]["pignistic"].values()) == pytest.approx(expected, abs=1e-12)
        alone = command.json(f"{line} --case {case}")
        assert list(alone["pignistic"].values()) == pytest.approx(expected, abs=1e-12)


def test_settings_by_position_stay_with_their_sources_in_one_case(command):
    table = read_sources(command.write(PUMPS + "=r,z,.6,0,.4\n"))
    cases = diagnose_cases(table, FusionPipeline(Dempster(), FixedWeighting([9, 1, 3])))
    assert cases["=r"].result.names == ("y", "z")
    assert cases["=r"].result.weights == pytest.approx([0.25, 0.75])
    with pytest.raises(SettingError, match="diagnose_cases"):
        diagnose(table)


def test_a_column_of_times_runs_the_tracker(command):
    frame = Frame.of(["ok", "worn"])
    ok, worn = (RealMass(frame, {label: 0.8, frame.theta: 0.2}) for label in frame)
    minutes = [*range(25), 28]
    stream = [{"heat": worn, "sound": worn, "flow": ok if at > 4 else worn} for at in minutes]
    del stream[7]["heat"]
    rows = [
        f"2026-03-01 09:{minute:02},{name},{mass.mass('ok')},{mass.mass('worn')},0.2\n"
        for minute, readings in zip(minutes, stream, strict=True)
        for name, mass in readings.items()
    ]
    table = command.write("time,sensor,ok,worn,Θ\n" + "".join(rows[::-1]))
    printed = command.json(f"{table} --memory 0.8 --plot p.png -o out.csv")
    states = Tracker(frame, memory=0.8).follow(stream, times=minutes)
    for step, state in zip(printed["times"].values(), states, strict=True):
        assert list(step["pignistic"].values()) == pytest.approx(state.fused.pignistic())
        assert step["reliabilities"] == pytest.approx(state.reliabilities)
    assert "flow disagrees with the others, and is doubted from" in printed["findings"][-1]
    assert (command.folder / "p.png").read_bytes().startswith(b"\x89PNG")
    assert written(command.folder / "out.csv")[-1]["doubted"] == "flow"
    assert "Decision at 2026-03-01 09:28: worn" in command.text(table)
    assert "doubted" not in command.text(f"{table} --no-watch")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("table.csv --utilities a=1", "'b' has none"),
        ("table.csv --utilities a=1,b=0,c=2", "utility for 'c'"),
        ("table.csv --utilities a=high,b=0", "one number for 'a'"),
        ("table.csv --utilities a=1,b=0 --rule conjunctive", "no mass on ∅"),
        ("table.csv --case pp", "no case 'pp'. Did you mean 'p'"),
        ("table.csv --memory 0.5", "needs a column of times"),
        ("table.csv --role a=wieght", "Did you mean 'weight'"),
        ("table.csv --role sorce=note", "No column or set is named 'sorce'"),
        ("table.csv --encoding klingon", "not an encoding"),
        ("table.csv --pipeline table.csv --rule yager", "either --pipeline or --rule"),
        ("table.csv table.csv", "each only once"),
        ("votes.csv --case E1", "needs a column of cases"),
        (f"{SUPPLIERS} --weighting jousselme", "The table has weights"),
        (f"{SUPPLIERS} --rule evidential_reasoning:weights=0.5", "Both the table and the rule"),
    ],
)
def test_options_that_do_not_fit_write_nothing(command, line, message):
    command.write(PUMPS)
    assert message in command.refusal(f"{line} --report r.md")
    assert not (command.folder / "r.md").exists()
