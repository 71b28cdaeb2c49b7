"""Every column gets one role, or is asked about; and each option offered leads to its reading."""

import json
import re
import shlex

import openpyxl
import pytest

from evidframe import Frame, RealMass
from evidframe.errors import DataError, TooLargeError
from evidframe.io import amounts, read_sources

FRAME = Frame.of(["leak", "clog"])
BATCHES = (
    RealMass(FRAME, {"leak": [0.5, 0.25], "clog": [0.25, 0.5], FRAME.theta: [0.25, 0.25]}),
    RealMass(FRAME, {"leak": [0.75, 0], "clog": [0, 0.125], FRAME.theta: [0.25, 0.875]}),
)
WIDE = """case,sensor,leak,clog,Theta
pump 1,flow,0.5,0.25,0.25
pump 1,sound,0.75,0,0.25
pump 2,flow,0.25,0.5,0.25
pump 2,sound,0,0.125,0.875
"""
RECORDS = [line.split(",") for line in WIDE.splitlines()[1:]]
LONG = "case,source,set,mass\n" + "".join(
    f"{case},{source},{key},{mass}\n"
    for case, source, *masses in RECORDS
    for key, mass in zip(["leak", "clog", "Theta"], masses, strict=True)
    if mass != "0"
)
CASES = {
    "wide": WIDE,
    "any header for the cases": WIDE.replace("case", "pump"),
    "any header for the sources": WIDE.replace("sensor", "probe"),
    "merged cases": WIDE.replace("pump 1,sound", ",sound").replace("pump 2,sound", ",sound"),
    "sorted by source": "\n".join(WIDE.splitlines()[at] for at in (0, 1, 3, 2, 4)),
    "long": LONG,
    "long under other headers": LONG.replace("source,set,mass", "who,what,how much"),
    "long with any header for the cases": LONG.replace("case", "unit"),
    "sources in columns": "case,set,flow,sound\npump 1,leak,0.5,0.75\npump 1,clog,0.25,0\n"
    "pump 1,Theta,0.25,0.25\npump 2,leak,0.25,0\npump 2,clog,0.5,0.125\npump 2,Theta,0.25,0.875\n",
    "header in two rows": WIDE.replace("case,sensor,", "case,sensor,mass of,,\n,,"),
}
SAVINGS = {
    "as it is": lambda text: text,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "capitals in the header": lambda text: re.sub(
        r"\b(case|sensor|source|set|mass|Theta)\b", lambda word: word[0].upper(), text
    ),
    "title": lambda text: f"Inspection of May\n\n{text}",
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("layout", CASES)
def test_cases_read_the_same_in_every_layout(text_file, layout, saving):
    table = read_sources(text_file(SAVINGS[saving](CASES[layout])))
    assert (table.cases, table.names) == (("pump 1", "pump 2"), ("flow", "sound"))
    assert (table.masses, table.present) == (BATCHES, None)


@pytest.mark.parametrize(
    "text", ["sensor,pump,a,b\nx,1,.5,.5\nx,2,1,0\n", "pump,sensor,a,b\n1,x,.5,.5\n2,x,1,0\n"]
)
def test_numbered_cases_are_no_masses(text_file, text):
    table = read_sources(text_file(text), repair="rescale")
    assert (table.cases, list(table.frame)) == (("1", "2"), ["a", "b"])


def test_cases_in_json_records(text_file):
    records = [
        {"case": case, "name": name, "masses": dict(zip(["leak", "clog", "Θ"], row, strict=True))}
        for case, name, *row in RECORDS
    ]
    assert read_sources(text_file(json.dumps(records))).masses == BATCHES


@pytest.mark.parametrize(
    "text",
    [
        "Expert,Diagnosis,Confidence\nx,leak,80%\ny,clog,60%\nz,leak,70%\n",
        "Judge,Pick,Sure (%)\nx,leak,80\ny,clog,60\nz,leak,70\n",
        "confidence;vote;rater\n0,8;leak;x\n0,6;clog;y\n0,7;Leak;z\n",
    ],
)
def test_votes(text_file, text):
    table = read_sources(text_file(text))
    assert [mass.mass(FRAME.theta) for mass in table.masses] == pytest.approx([0.2, 0.4, 0.3])
    assert (table.names, table.frame, table.repairs) == (("x", "y", "z"), FRAME, ())


@pytest.mark.parametrize(
    ("text", "names", "labels"),
    [
        ("a,b,Θ\n.6,.3,.1\n.2,.2,.6\n", "source 1,source 2", "a,b"),
        ("a,b\n1,0\n0,1\n", "source 1,source 2", "a,b"),
        ("fault,x,y\na,.9,.3\nb,.1,.7\n", "x,y", "a,b"),
        ("s,fire,not fire\nx,.5,.5\n", "x", "fire,not fire"),
        ("s,m,f\nx,.5,.5\ny,1,0\n", "x,y", "m,f"),
        ("s,case,time,group\nx,.5,.25,.25\n", "x", "case,time,group"),
        ("s,horse,house\nx,.5,.5\ny,1,\n", "x,y", "horse,house"),
        ("s,S,M,L\nx,.5,.25,.25\n", "x", "S,M,L"),
        ("item,a,b\n1.1,.5,.5\n1.2,1,0\n", "1.1,1.2", "a,b"),
        ("sensor,m,f\nx,1,0\ny,0,1\n", "x,y", "m,f"),
        ("group,a,b\nx,.5,.5\ny,1,0\n", "x,y", "a,b"),
        ("date,expert,a,b\n2026-03-01,x,.5,.5\n2026-03-02,y,1,0\n", "x,y", "a,b"),
        ("no,expert,a,b\n1,x,.5,.5\n2,y,1,0\n", "x,y", "a,b"),
        ("set,trial,mass\na,1,.5\nb,1,.5\na,2,1\n", "1,2", "a,b"),
        ("expert,class,confidence\nx,1,.5\ny,2,.75\n", "x,y", "1,2"),
        ("set,Cost,Weight\na,.5,1\nb,.5,0\n", "Cost,Weight", "a,b"),
        ("source,set,mass\nx,type a,1\ny,type b,1\n", "x,y", "type a,type b"),
        ("s;1;2;1,2\nx;0,5;0,25;0,25\n", "x", "1,2"),
    ],
)
def test_the_structure_settles_the_roles(text_file, text, names, labels):
    table = read_sources(text_file(text))
    assert (",".join(table.names), ",".join(table.frame), table.cases) == (names, labels, ())


LONG_WITH = "source,set,mass,{0}\nx,a,.75,{1}\nx,b,.25,{1}\ny,a,1,{2}\n".format
DOUBTS = {
    "extra numbers in a long table": (LONG_WITH("Trust", 0.9, 0.1), "Trust"),
    "the same under other headers": (
        "expert,fault,belief,age\nx,a,.75,.5\nx,b,.25,.5\ny,a,1,.25\n",
        "age",
    ),
    "extra words in a long table": (LONG_WITH("site", "north", "south"), "site"),
    "extra words in a wide table": ("expert,team,a,b\nx,p,.5,.5\ny,p,1,0\nz,q,1,0\n", "team"),
    "cases and sources": (WIDE.replace("case,sensor", "pump,probe"), "probe"),
    "sets and sources": ("who,what,p\nx,a,.5\nx,b,.5\ny,a,.5\ny,b,.5\n", "what"),
    "a letter after A, B, C": ("s,A,B,C,U\nx,.25,.25,.25,.25\n", "U"),
    "omega among brands": ("s,Rolex,Omega,Seiko\nx,.5,.25,.25\n", "Omega"),
    "phi with mass": ("s,Φ,a,b\nx,.5,.25,.25\n", "Φ"),
    "date without a sum": ("s,fig,date,plum\nx,.1,.6,.2\ny,.1,.5,.2\n", "date"),
    **{
        word: (f"s,a,b,{word}\nx,.25,.25,.5\n", word)
        for word in ("Undecided", "Unassigned", "Cannot say")
    },
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_two_readings_are_refused_with_an_option_for_each(text_file, doubt):
    text, name = DOUBTS[doubt]
    with pytest.raises(DataError, match=f'--role "?{name}=') as refusal:
        read_sources(text_file(text), repair="remainder")
    offered = [
        shlex.split(option)[0]
        for option in re.findall(r'--role ("[^"]+"|[^ ;]+?(?=\.?(?: |$)))', str(refusal.value))
    ]
    readings = []
    for option in offered:
        column, role = option.split("=")
        table = read_sources(text_file(text), repair="remainder", roles={column: role})
        readings.append(" ".join(table.reading))
    assert len(offered) > 1
    assert len(set(readings)) == len(readings) > 0


def test_an_id_beside_percentages_is_no_mass(text_file):
    table = read_sources(text_file("s,a,b\n1,60,40\n"), repair="rescale")
    assert (table.names, list(table.frame)) == (("1",), ["a", "b"])


def test_sources_that_could_be_the_columns_are_mentioned(text_file):
    path = text_file("fault,Ann,Bob\nleak,.6,.1\nclog,.2,.5\n")
    with pytest.raises(DataError, match="add --role fault=set"):
        read_sources(path)
    assert read_sources(path, repair="remainder", roles={"fault": "set"}).names == ("Ann", "Bob")


@pytest.mark.parametrize(
    ("later", "earlier", "gap"),
    [
        ("10", "9,5", 0.5),
        ("10:00", "9:59:30", 30),
        ("2026-03-01T00:00:00Z", "2026-03-01 00:30+01:00", 1800),
        ("1.3.2026", "2026/02/28", 86_400),
    ],
)
def test_times_are_put_in_order(text_file, later, earlier, gap):
    table = read_sources(text_file(f"time;sensor;a;b\n{later};x;1;0\n{earlier};x;0;1\n"))
    assert (table.cases, table.times[1] - table.times[0]) == ((earlier, later), gap)
    assert table.masses[0].mass("a").tolist() == [0, 1]


def test_a_file_for_each_sensor_over_time(text_file):
    heat = text_file("time,a,b\n1,1,0\n3,.5,.5\n", "heat.csv")
    table = read_sources([heat, text_file("time,a,b\n2,0,1\n", "flow.csv")])
    assert (table.names, table.times) == (("heat", "flow"), (1, 2, 3))
    assert table.present.tolist() == [[True, False, True], [False, True, False]]


def test_weights_in_a_row_when_the_sources_are_columns(text_file):
    table = read_sources(text_file("grade,cost,size\nlow,.5,1\nhigh,.5,0\nweight,3,1\n"))
    assert (table.names, table.weights) == (("cost", "size"), (3, 1))


def test_groups_weights_and_reliabilities(text_file):
    table = read_sources(
        text_file(
            "case,group,source,weight,reliability,a,b\n"
            "p,g,x,2,.5,1,0\np,g,y,1,.9,1,0\np,,z,7,,1,0\nq,g,x,,.75,0,1\nq,g,y,1,,0,1\n"
        )
    )
    assert (table.groups, table.weights) == ({"g": ("x", "y"), "z": ("z",)}, (2, 1, 7))
    assert (table.reliabilities[0].tolist(), table.reliabilities[1:]) == ([0.5, 0.75], (0.9, 1))
    assert table.present.tolist() == [[True, True], [True, True], [True, False]]


def test_the_same_experts_in_every_group(text_file):
    path = text_file("criterion,expert,a,b\ncost,x,1,0\ncost,y,1,0\nsize,x,0,1\n")
    table = read_sources(path, roles={"criterion": "group"})
    assert table.groups == {"cost": ("cost / x", "cost / y"), "size": ("size / x",)}


def test_cells_that_are_merged_down_hold_for_each_row(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        [],
        [None, "source", "reliability", "a", "b"],
        [None, "x", 0.5, 1],
        [None, "y", None, 0, 1],
    ]:
        book.active.append(row)
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "merged.xlsx")
    assert read_sources(tmp_path / "merged.xlsx").reliabilities == (0.5, 0.5)


def test_cases_that_each_have_their_own_sources_stay_small(text_file):
    rows = "".join(f"c{n // 2},rater{n},{n % 3 / 4},{1 - n % 3 / 4}\n" for n in range(2000))
    table = read_sources(text_file("case,source,a,b\n" + rows))
    assert (table.names, table.present) == (("source 1", "source 2"), None)
    assert table.masses[1].mass("a").tolist() == [n % 3 / 4 for n in range(1, 2000, 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,weight,a,b\nx,2,1,0\ny,,1,0\n", "line 3: 'y' has no weight"),
        ("source,weight,a,b\nx,-2,1,0\n", "line 2: the weight of 'x' is -2"),
        ("source,weight,a,b\nx,0,1,0\n", "every weight is 0"),
        ("case,source,weight,a,b\np,x,2,1,0\nq,x,3,1,0\n", "line 3: 'x' in 'q' has another weight"),
        ("source,group weight,a,b\nx,2,1,0\n", "no column 'group'"),
        (WIDE + "pump 2,flow,1,0,0\n", "line 6: 'flow' in 'pump 2' has a second mass"),
        (WIDE + ",heat,1,0,0\n", "line 6: the row has no name under 'case'"),
        ("expert,vote,confidence\nx,a,80\ny,b,60\n", "line 2: .* end the header in"),
        ("time,source,a,b\nMay,x,1,0\nJune,x,1,0\n", "line 2: 'May' is not a time"),
        ("case,time,source,a,b\np,1,x,1,0\np,2,x,1,0\n", "cases or times, but not both"),
        ("s;1,5;2,5\nx;0,5;0,5\n", "'1,5' could be a number or the set"),
        ("source,set,mass\nx,bearing,1\ny,bearng,1\n", "line 3: 'bearng' looks like a typing"),
        ("s,a,b\npump 1,,\nx,1,0\npump 2,,\ny,.5,.5\n", "'pump 1' and 'pump 2' .* titles of cases"),
        ("expert,fault,age,p\nx,a,.5,.75\nx,b,.5,.25\ny,a,.4,1\n", "under 'p', .* under 'age'"),
        ("time,source,a,b\n01/03/2026,x,1,0\n02/03/2026,x,1,0\n", "'01/03/2026' is not a time"),
        ("expert,suspect\nx,a\ny,b\n", "suspect"),
    ],
)
def test_refusals(text_file, text, message):
    with pytest.raises(DataError, match=message):
        read_sources(text_file(text))


def test_limit_on_cases_times_sets(text_file, monkeypatch):
    monkeypatch.setattr(amounts, "MAX_NUMBERS", 10)
    with pytest.raises(TooLargeError, match="Split the file"):
        read_sources(text_file(WIDE))
