import json
from fractions import Fraction
from pathlib import Path

import pytest

from evidframe import ComplexMass, DSmFrame, Frame, OpenComplexMass, OpenMass, RealMass, registry
from evidframe.errors import DataError, SettingError, TooLargeError
from evidframe.io import read_sources, save, sheets

EXAMPLES = Path(__file__).parents[2] / "examples"
FRAME = Frame.of(["a", "b", "c"])
MASSES = (
    RealMass(FRAME, {"a": 0.5, ("a", "b"): 0.375, FRAME.theta: 0.125}),
    RealMass(FRAME, {"b": 0.25, "c": 0.75}),
)
WIDE = "source,a,b,c,a|b,Θ\nradar,0.5,,,0.375,0.125\nsonar,,0.25,0.75,,\n"
LONG = "source,set,mass\nradar,a,0.5\nradar,a|b,0.375\nradar,Θ,0.125\nsonar,b,0.25\nsonar,c,0.75\n"
NESTED = {"radar": {"a": 0.5, "a,b": 0.375, "theta": 0.125}, "sonar": {"b": "25%", "c": 0.75}}
RECORDS = [
    {"source": name, "set": sorted(focal), "mass": value}
    for name, mass in zip(NESTED, MASSES, strict=True)
    for focal, value in mass.to_dict().items()
]


def with_column(text, *cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(text.split(), cells, strict=True))


SPELLINGS = {
    "wide": WIDE,
    "long": LONG,
    **{
        name: WIDE.replace("a|b", name)
        for name in ('"a,b"', '"{b, a}"', "a ∪ b", "m(a|b)", "A|B", "\"{'a', 'b'}\"")
    },
    **{
        name: WIDE.replace("Θ", name)
        for name in ("theta", "Theta.", "θ", "m(Θ)", "a|b|c", "Ignorance")
    },
    "semicolons": WIDE.replace(",", ";").replace(".", ",").replace("a|b", "a,b"),
    "tabs": LONG.replace(",", "\t").replace("a|b", "{a, b}"),
    "percentages": WIDE.replace("0.5", "50%").replace("0.125", "12.5 %"),
    "fractions": WIDE.replace("0.375", "3/8"),
    "dashes": WIDE.replace(",,", ",-,"),
    "short rows": WIDE.replace(",,\n", "\n"),
    "blank corner": WIDE.replace("source", ""),
    "title and footnote": f"Masses of the review\n\n{WIDE}\nAgreed in May\n",
    "footnote without a gap": f"{WIDE}* sonar was recalibrated\nNote: agreed in May\n",
    "percent in the header": "s,a (%),b (%),c [%],a|b (%),Θ (%)\nradar,50,,,37.5,12.5%\n"
    "sonar,,25,75,,\n",
    "fractions under percent": LONG.replace("mass", "mass (%)"),
    "belief for mass": LONG.replace("source,set,mass", "Expert,Hypothesis,Belief"),
    "sum column": with_column(WIDE, "Total", 1, "100%"),
    "notes": with_column(WIDE, "Notes", "", "recalibrated"),
    "unused empty set": with_column(WIDE, "∅", 0, ""),
    "pandas index": ",source,a,b,c,a|b,Θ\n0,radar,.5,,,.375,.125\n1,sonar,,.25,.75,,\n",
    "names last": "a,b,c,a|b,Θ,expert\n.5,,,.375,.125,radar\n,.25,.75,,,sonar\n",
    "sets in rows": ",radar,sonar\na,.5,\nb,,.25\nc,,.75\na|b,.375,\nΘ,.125,\n",
    "merged names": LONG.replace("\nradar,a|", "\n,a|").replace("\nsonar,c", "\n,c"),
    "other long names": LONG.replace("source,set,mass", "Sensor,Focal set,BPA"),
    "letter case": LONG.replace("radar,Θ", "Radar,Θ"),
    "nested json": json.dumps(NESTED),
    "json records": json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_sources_read_the_same_however_they_are_typed(text_file, spelling):
    table = read_sources(text_file(SPELLINGS[spelling]))
    assert (table.names, table.frame, table.masses) == (("radar", "sonar"), FRAME, MASSES)
    assert (table.repairs, table.reliabilities, table.discounted()) == ((), None, MASSES)


@pytest.mark.parametrize("file", ["experts.csv", "experts.xlsx"])
def test_five_experts(file):
    with pytest.raises(DataError, match=r"(line 5|row 7).* 0\.999.*rescale.*remainder"):
        read_sources(EXAMPLES / file)
    table = read_sources(EXAMPLES / file, repair="rescale")
    [repair] = table.repairs
    assert str(repair).startswith("The masses of Expert 4 summed to 0.999, so they were divided")
    result = registry.pipeline().run(table.masses)
    assert result.conflict == pytest.approx(997 / 1000)
    assert result.decision.labels == {"gear crack", "shaft misalignment"}
    without_third = registry.rule("dempster").combine([*table.masses[:2], *table.masses[3:]])
    assert without_third.pignistic() == pytest.approx([54 / 59, 1 / 118, 9 / 118])


@pytest.mark.parametrize(
    ("repair", "expected"), [("rescale", Fraction(5, 6)), ("remainder", Fraction(3339, 4006))]
)
def test_the_repair_changes_the_result(text_file, repair, expected):
    table = read_sources(text_file("s,a,b,c,Θ\nx,.333,.333,.333,\ny,.9,,,.1\n"), repair=repair)
    assert registry.rule("dempster").combine(table.masses).mass("a") == pytest.approx(expected)
    assert [(made.source, made.line, made.method) for made in table.repairs] == [("x", 2, repair)]


def test_a_silent_source_can_be_made_vacuous(text_file):
    table = read_sources(text_file(WIDE + "lidar,,,,,\n"), repair="remainder")
    assert table.masses[2] == RealMass.vacuous(FRAME)


@pytest.mark.parametrize(
    "text",
    [
        with_column(WIDE, "Reliability", "80%", ""),
        with_column(WIDE, "Reliability (%)", 80, 100),
        with_column(WIDE, "Reliability (%)", 0.8, 1),
        with_column(LONG, "reliability", 0.8, "", 0.8, "", ""),
        json.dumps(NESTED | {"radar": NESTED["radar"] | {"reliability": 0.8}}),
    ],
)
def test_reliabilities_discount(text_file, text):
    table = read_sources(text_file(text))
    assert (table.masses, table.reliabilities) == (MASSES, (0.8, 1.0))
    assert table.discounted()[0].mass(FRAME.theta) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("row", "kind", "on_a"),
    [
        ("0.5,0.25,0.25", OpenMass, 0.5),
        ("0.5+0.25i,0.5 - 0.25j,", ComplexMass, 0.5 + 0.25j),
        ("-0.5i,1,0.5i", OpenComplexMass, -0.5j),
    ],
)
def test_all_sources_take_the_narrowest_common_kind(text_file, row, kind, on_a):
    masses = read_sources(text_file(f"source,a,b,∅\nx,{row}\ny,1,,\n")).masses
    assert ({type(mass) for mass in masses}, masses[0].mass("a")) == ({kind}, on_a)


@pytest.mark.parametrize(
    "labels",
    [
        ["NA", "None", "1"],
        ["1", "2", "12"],
        ["void", "猫", "=A1"],
        ["partial", "none", "total"],
        ["[b]x[/b]", "weight", "height"],
    ],
)
def test_labels_survive(text_file, labels):
    table = read_sources(text_file(f"id,{','.join(labels)}\n1,.25,.25,.5\n2,.5,0,.5\n"))
    assert (list(table.frame), table.names) == (labels, ("1", "2"))


def test_a_frame_settles_what_a_header_means(text_file):
    path = text_file('source,"forest, wet",ab,1,unknown\nx,.25,.25,.25,.25\n')
    frame = Frame.of(["a", "b", "ab", "forest, wet", 1])
    expected = dict.fromkeys(["forest, wet", "ab", 1, frame.theta], 0.25)
    assert read_sources(path, frame=list(frame)).masses == (RealMass(frame, expected),)


@pytest.mark.parametrize("header", ["gear, shaft", "{pump, shaft}", "pump|shaft", "H1, H2"])
def test_sets_of_words_need_no_frame(text_file, header):
    [mass] = read_sources(text_file(f's,gear,"{header}"\nx,.25,.75\n')).masses
    assert sorted(map(len, mass.to_dict())) == [1, 2]


def test_intersections_on_a_dsm_frame(text_file):
    frame = DSmFrame(["a", "b", "c"])
    a, b, c = frame.propositions
    [mass] = read_sources(text_file("s,a,a ∩ b,(a∩b)∪c\nx,.5,.25,.25\n"), frame=frame).masses
    assert mass == RealMass(frame, {a: 0.5, a & b: 0.25, a & b | c: 0.25})


def test_a_workbook_with_numbers_for_labels(workbook):
    rows = [[], [None, "sensor", 1, 2, "1|2"], [None, "x", 0.5, "25%", 0.25]]
    table = read_sources(workbook(notes=[["Read me"]], masses=rows), sheet="Masses")
    assert table.masses[0].to_dense().tolist() == [0, 0.5, 0.25, 0.25]


def test_saved_sources(tmp_path):
    path = tmp_path / "saved.json"
    save({"radar": MASSES[0], "sonar": MASSES[1].to_open()}, path)
    assert read_sources(path).masses == tuple(mass.to_open() for mass in MASSES)
    save(RealMass.stack(MASSES), path)
    assert read_sources(path).masses == MASSES
    save(registry.pipeline(), path)
    with pytest.raises(DataError, match="neither"):
        read_sources(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s,a,b\nx,1.1,-.1\n", "line 2: 'x' has -0.1 under 'b'.* negative"),
        *[
            (f"s,a,b\nx,{cell},1\n", "line 2: .* under 'a'.* is not a mass")
            for cell in ("NaN", "inf", "?", "#DIV/0!", "about 0.3", "1e-400", "1/0", "i")
        ],
        ("s,a,c,ac\nx,.5,.25,.25\n", r"'ac' could be .* the set a\|c"),
        ("s,a,b,unknown\nx,.5,.25,.25\n", "'unknown' could be .* the set Θ"),
        ("s,a,b,Weiß nicht\nx,.5,.25,.25\n", "'Weiß nicht' could be .* the set Θ"),
        ("s,a,b,Don’t know\nx,.5,.25,.25\n", "could be .* the set Θ"),
        ('s,"forest, wet","forest, dry"\nx,.5,.5\n', "'forest, wet' could be one hypothesis"),
        (with_column(WIDE, "Fiabilité", 0.9, 0.8), "'Fiabilité' does not look like .* masses"),
        ("s,age,a,b\nx,51,60,40\ny,38,33,66.5\n", "'age' does not look like"),
        ("s,Trust,a,b\nx,2,.3,.2\n", "'Trust' does not look like"),
        ("s,a,b,a,b\nx,.5,.25,.25\n", "line 2: 'x' has a second mass for {a}"),
        ("s,a,b,{a, b}\nx,.5,.25,.25\n", "'{a' is not a set"),
        ('s,a,"wear (in, out)"\nx,.5,.5\n', "is not a set"),
        (WIDE + "radar,1,,,,\n", "line 4: 'radar' has a second mass"),
        (WIDE + "Mean,.25,.125,.375,.1875,.0625\n", "line 4: 'Mean' looks like a summary"),
        (WIDE + ",.5,.25,.75,.375,.125\n", "line 4: the row has no name"),
        ("fault,x,y\na,.9,.3\nb,.1,.7\n", "the columns sum to 1"),
        (with_column(WIDE, "reliability", 80, 90), "line 2: the reliability of 'radar' is 80"),
        (with_column(LONG, "reliability", 0.8, 0.9, "", "", ""), "line 3: .* two reliabilities"),
        ("s,a,b\nx,0,0\n", "sum to 0, not 1. Correct them, or use --repair remainder"),
        ("s,Θ\nx,1\n", "fewer than two hypotheses"),
        ("x,.5,.5\ny,.25,.75\n", "needs a header"),
        ("source,a,b\n", "no rows"),
        ('{"x": {"a": 0.5, "a": 0.5}}', "'a' is given twice"),
        ('{"x": {"a": 0.5,}}', "not valid JSON.* line 1"),
        ('{"a": 0.5, "b": 0.5}', "holds no sources"),
        ("{}", "holds no sources"),
    ],
)
def test_what_no_repair_may_hide(text_file, text, message):
    with pytest.raises(DataError, match=message):
        read_sources(text_file(text), repair="rescale")


def test_no_remainder_is_offered_above_one(text_file):
    with pytest.raises(DataError, match=r"sum to 100, .* percentages.* rescale [^-]*$"):
        read_sources(text_file("s,a,b\nx,60,40\n"), repair="remainder")


def test_wrong_options(text_file):
    with pytest.raises(DataError, match="'c' is not in the frame"):
        read_sources(text_file(WIDE), frame=["a", "b"])
    with pytest.raises(SettingError, match="'rescale' or 'remainder'"):
        read_sources(text_file(WIDE), repair="normalise")


def test_limit(text_file, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_CELLS", 10)
    with pytest.raises(TooLargeError):
        read_sources(text_file(WIDE))
