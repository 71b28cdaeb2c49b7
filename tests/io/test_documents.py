import functools
import json
import math
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidframe import (
    ComplexMass,
    DSmFrame,
    Frame,
    FusionPipeline,
    OpenMass,
    ProductFrame,
    RealMass,
    SimpleRule,
    Tracker,
    registry,
)
from evidframe.errors import DataError, KindError, MethodLookupError
from evidframe.io import from_dataframe, from_json, load, save, to_dataframe, to_json
from evidframe.methods import Discount, Grouped, LearnedDiscount, Normalized, Reframe, Switch
from evidframe.networks import Network, evidence
from evidframe.primitives import KINDS
from evidframe.toolbox import random_mass

STORED = Path(__file__).parent / "version_1"
AB = Frame.of(["a", "b"])
AWKWARD = ["Θ", "∅", "a", "A", "ab", "a|b", "a, b", '"', "'x'", "{a}", " a", "", "\n", "low", "Low"]


@st.composite
def masses(draw, frames):
    """Masses of any kind and shape, whose rows share their sets or have their own."""
    frame = draw(frames)
    kind = draw(st.sampled_from(KINDS))
    shape = draw(st.sampled_from([(), (1,), (30,), (2, 3)]))
    random = np.random.default_rng(draw(st.integers(0, 99)))

    def one():
        sets = {frozenset(x for x in frame.atoms if random.random() < 0.5) for _ in range(3)}
        sets = {focal if focal or kind.is_open else frame.theta for focal in sets}
        values = random.random((len(sets), 2)) @ [1, 1j if kind.is_complex else 1]
        return kind(
            frame,
            dict(zip(sorted(sets, key=frame.encode), values.tolist(), strict=True)),
            repair="rescale",
        )

    if not shape:
        return one()
    return kind.stack([one() for _ in range(math.prod(shape))])[
        np.arange(math.prod(shape)).reshape(shape)
    ]


def tiny_mass(kind=RealMass):
    return registry.rule("dempster").combine([kind(AB, {"a": 0.6, AB.theta: 0.4})] * 2500)


TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), min_size=1, unique=True)
A, B, C = DSmFrame(["a", "b", "c"]).propositions
HYBRID = DSmFrame(["a", "b", "c"]).with_empty(A & C)
PRODUCT = ProductFrame({"sky": ["clear", "rain"], "lane": [1, 2]})
OTHER_FRAMES = [Frame.of(range(70)), HYBRID, HYBRID.free, PRODUCT]


@given(masses(TEXTS.map(Frame.of) | st.sampled_from([Frame.of([1, "1"]), *OTHER_FRAMES])))
def test_masses_come_back_bit_for_bit(mass):
    back = from_json(to_json(mass), type(mass))
    assert (back, back.frame) == (mass, mass.frame)


def test_masses_far_below_a_double_come_back():
    tiny = tiny_mass()
    for mass in (tiny, tiny.to_complex(), RealMass.stack([tiny, RealMass.vacuous(AB)])):
        back = from_json(to_json(mass))
        assert back == mass
        assert np.min(back.log_mass(AB.theta)) == pytest.approx(2500 * math.log(0.4))


def test_an_empty_batch():
    assert from_json(to_json(RealMass.vacuous(AB, (0,)))).shape == (0,)


def test_files_of_version_1_still_load():
    frame = Frame.of(["forest, wet", "猫", 1, "1"])
    assert load(STORED / "real.json") == RealMass(frame, {1: 0.1, ("forest, wet", "1"): 0.9})
    radar = ComplexMass(AB, {"a": 0.5 + 0.25j, AB.theta: 0.5 - 0.25j})
    assert load(STORED / "complex_sources.json") == {"radar": radar}
    assert load(STORED / "frames.json") == {
        "dsm": RealMass(HYBRID, {A & B: 1}),
        "product": RealMass(PRODUCT, {PRODUCT.cell(sky="rain", lane=2): 1}),
    }
    batch = load(STORED / "tiny_batch.json", OpenMass)
    assert batch.to_dense().tolist() == [[[0, 1, 0, 0], [0, 0.5, 0.5, 0], [0.25, 0.75, 0, 0]]]
    assert batch.log_mass("b")[0, 0] == pytest.approx(-5000 * math.log(2))
    expected = registry.pipeline(
        "dempster", "jousselme", "pignistic:threshold=0.7", use_weights="discount"
    )
    assert load(STORED / "pipeline.json", FusionPipeline) == expected


@pytest.mark.parametrize(
    "name", ["real", "tiny_batch", "complex_sources", "frames", "tracker", "network"]
)
def test_what_is_written_is_still_version_1(name, tmp_path):
    path = STORED / f"{name}.json"
    save(load(path), tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(path.read_bytes())


@pytest.mark.parametrize("entry", registry.entries(), ids=lambda e: f"{e.role}-{e.name}")
def test_every_method_comes_back(entry):
    if any(field.default is attrs.NOTHING for field in attrs.fields(entry.method) if field.init):
        pytest.skip("has no default settings")
    assert from_json(to_json(entry.method())) == entry.method()


@attrs.frozen
class Holder(SimpleRule):
    name = "holder"
    setting: object = None

    def one_case(self, sources):
        return sources[0]


@pytest.mark.parametrize(
    "setting",
    [
        -math.inf,
        1j,
        complex(math.inf, 1),
        (1, ("a", None)),
        {("a", "b"): 0.5},
        AB.theta,
        AB,
        RealMass.vacuous(AB),
        Holder(2),
    ],
    ids=lambda setting: type(setting).__name__,
)
def test_settings_come_back(setting):
    with registry.scoped(Holder):
        pipeline = FusionPipeline(Holder(setting))
        assert from_json(to_json(pipeline)) == pipeline


def composed_pipelines():
    m = {name: registry.rule(name) for name in ("dempster", "cautious", "yager")}
    weighted = registry.pipeline("dempster", "jousselme", "pignistic:threshold=0.6")
    named = FusionPipeline(m["yager"], steps=[Discount(reliability={"y": 0.5, "x": 1, "z": 0.9})])
    closed = Normalized(m["cautious"])
    learning = FusionPipeline(m["dempster"], steps=[LearnedDiscount(by_class=True)])
    return {
        "nested": FusionPipeline(weighted, steps=[Discount(reliability=[0.9, 0.8, 0.7])]),
        "by name": named,
        "normalized": closed,
        "switch": Switch(low=m["dempster"], high=weighted, threshold=0.3),
        "groups": Grouped([[0, 1], [2]], within=closed, between=weighted),
        "named groups": Grouped({"mast": ["x", "z"], "roof": ["y"]}, named, m["dempster"]),
        "reframed": FusionPipeline(
            m["dempster"], steps=[Reframe(["a", "c", "d"], [{"b": ["c", "d"]}] * 3)]
        ),
        "fitted": FusionPipeline(m["dempster"], steps=[LearnedDiscount()]).fit(SOURCES, TRUTH),
        "fitted groups": FusionPipeline(Grouped([["x", "y"], ["z"]], learning, learning)).fit(
            SOURCES, TRUTH
        ),
        "unfitted": learning,
    }


TRUTH = ["a", "b"] * 10
SOURCES = {name: random_mass(AB, seed=ord(name), shape=(20,)) for name in "xyz"}


@pytest.mark.parametrize("name", composed_pipelines())
def test_composed_and_fitted_pipelines_come_back(name):
    rule = composed_pipelines()[name]
    back = from_json(to_json(rule), type(rule))
    assert (back, hash(back)) == (rule, hash(rule))
    if name != "unfitted":
        assert back.combine(SOURCES) == rule.combine(SOURCES)


def test_code_is_neither_saved_nor_loaded():
    with pytest.raises(MethodLookupError, match="not registered"):
        to_json(Holder())
    with registry.scoped(Holder):
        text = to_json(Holder())
        with pytest.raises(KindError, match="not code"):
            to_json(Holder(print))
    with pytest.raises(DataError, match=r"no rule named 'os\.getcwd'"):
        from_json(text.replace("holder", "os.getcwd"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"evidframe": 1', '"evidframe": 2', "version 2"),
        ('"evidframe": 1,', "", "not saved by evidframe"),
        ("OpenMass", "RealMass", "closed world"),
        ("OpenMass", "Mass", "not 'Mass'"),
        ("0.75", "0.7", "sum to 0.95"),
        ("0.75", "NaN", "not a finite number"),
        ("0.75", "1e-400", "too small"),
        ('["b"]', '["c"]', "not in the frame"),
        ('["b"]', '["a"]', "listed twice"),
        ("[0, 1]", "[1, 1]", "do not match"),
        ("[0, 1]", "[0, 3]", "do not match"),
        ("[0, 1]", "[0, 1.5]", "focal set 3: 'rows' holds 1.5"),
        ("[1, 3]", "[1000000, 3000000]", "3,000,000,000,000 rows"),
        ("[1, 3]", "[0]", "do not match"),
        ("[1, 3]", "[]", "belongs to a batch"),
        ("[1, 3]", '""', "should be a list"),
        ('["b"]', '["b", "b"]', "one of its members twice"),
        ('"rows"', '"row"', "'row' is unknown. Did you mean 'rows'"),
        ('"exponent"', '"imag"', "'imag' is unknown"),
        ('"evidframe": 1,', '"evidframe": 1, "sources": {},', "exactly one of"),
        ("-4999", "4999", "out of range"),
        ("]\n  }\n}", "", "not valid JSON"),
    ],
)
def test_damaged_files_are_refused(old, new, message):
    with pytest.raises(DataError, match=message):
        from_json((STORED / "tiny_batch.json").read_text("utf-8").replace(old, new))


def test_masses_beside_an_empty_shape_are_not_lost():
    document = json.loads(to_json(RealMass(AB, {"a": [0.25, 0.5], "b": [0.75, 0.5]})))
    document["mass"]["shape"] = [0]
    with pytest.raises(DataError, match="2 masses, and a batch of shape"):
        from_json(json.dumps(document))


def test_a_mistyped_key_does_not_lose_the_imaginary_parts():
    text = (STORED / "complex_sources.json").read_text("utf-8").replace('"imag"', '"im"')
    with pytest.raises(DataError, match="source 'radar', focal set 1: The key 'im' is unknown"):
        from_json(text)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('{"mapping": [["a", 1], ["a", 2]]}', "distinct keys"),
        ('{"mapping": ["ab"]}', "distinct keys"),
        ('{"set": "ab"}', "should be a list"),
        ('{"set": [1, 1]}', "twice"),
        ('{"float": "1e-400"}', "'float' holds"),
        ('{"complex": [1, true]}', "a real and an imaginary part"),
        ('{"float": "inf", "set": []}', "one key"),
        ("1e999", "not a JSON number"),
    ],
)
def test_inconsistent_settings_are_refused(setting, message):
    with registry.scoped(Holder), pytest.raises(DataError, match=f"In 'setting': .*{message}"):
        from_json(to_json(Holder()).replace("null", setting))


def tracker():
    following = Tracker(AB, registry.pipeline("pcr6"), transition=[[0.9, 0.1], [0, 1]])
    following.update({"radar": RealMass(AB, {"a": [0.5, 0.2]}, repair="remainder")})
    return following


def network():
    pieces = [
        evidence("x", {"a": 0.75, ("a", "b"): 0.25}),
        evidence("y", {"b": 1}, given={"x": "a"}),
    ]
    return Network({"x": AB, "y": AB}, pieces)


def test_stored_trackers_and_networks_still_load():
    assert load(STORED / "network.json") == network()
    stored = load(STORED / "tracker.json", Tracker)
    assert (stored.rule, stored.transition.tolist()) == (tracker().rule, [[0.9, 0.1], [0, 1]])
    assert stored.state.fused.mass("a") == pytest.approx([0.5, 0.2], rel=0.02)
    assert stored.update({}).fused.mass("b") == pytest.approx([0.045, 0.018], rel=0.02)


DOCUMENTS = {
    **{path.stem: functools.partial(load, path) for path in sorted(STORED.glob("*.json"))},
    "negation": lambda: RealMass(HYBRID.free, {A & ~B: 1}),
    "groups": lambda: composed_pipelines()["named groups"],
}


def mutations(value):
    """Copies of parsed JSON, each with an extra key, a renamed key, or a number as no number."""
    if type(value) in (int, float):
        yield from (str(value), [value])
    if isinstance(value, dict):
        yield value | {"extra": 1}
        for key, item in value.items():
            yield {("extra" if other == key else other): value[other] for other in value}
            yield from (value | {key: changed} for changed in mutations(item))
    if isinstance(value, list):
        for at, item in enumerate(value[:3]):
            yield from ([*value[:at], changed, *value[at + 1 :]] for changed in mutations(item))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_no_change_to_a_document_goes_unnoticed(name):
    value, refused = DOCUMENTS[name](), 0
    assert from_json(to_json(value)) == value
    for document in mutations(json.loads(to_json(value))):
        try:
            loaded = from_json(json.dumps(document))
        except DataError:
            refused += 1
        else:  # a source may have any name, and a label may be text
            assert json.loads(to_json(loaded)) == document
    assert refused > 10


def test_text_that_is_not_unicode_is_refused_and_the_file_kept(tmp_path):
    path = tmp_path / "mass.json"
    path.write_text("before")
    with pytest.raises(DataError, match="not valid Unicode"):
        save(RealMass.vacuous(Frame.of(["a\ud800", "b"])), path)
    assert [(p, p.read_text()) for p in tmp_path.iterdir()] == [(path, "before")]


def test_an_unexpected_type_is_refused():
    with pytest.raises(DataError, match="holds RealMass, not OpenMass"):
        load(STORED / "real.json", OpenMass)


@pytest.mark.parametrize("backend", ["pandas", "polars"])
class TestDataFrames:
    @given(mass=masses(TEXTS.map(Frame.of)))
    def test_round_trip(self, backend, mass):
        back = from_dataframe(to_dataframe(mass, backend), type(mass))
        assert (list(back), back.frame) == (list(mass.rows()), mass.frame)

    @given(mass=masses(st.sampled_from(OTHER_FRAMES)))
    def test_round_trip_on_a_given_frame(self, backend, mass):
        back = from_dataframe(to_dataframe(mass, backend), type(mass), frame=mass.frame)
        assert list(back) == list(mass.rows())

    def test_columns(self, backend):
        frame = Frame.of([1, 2, 3])
        batch = OpenMass(frame, {(): [0.5, 0], (1, 2): [0.5, 0.25], frame.theta: [0, 0.75]})
        table = to_dataframe(batch, backend)
        assert list(table.columns) == ["{1}", "{2}", "{3}", "∅", "{1, 2}", "Θ"]
        assert list(table["Θ"]) == [0, 0.75]
        assert from_dataframe(table, frame=frame) == batch

    def test_a_tiny_mass_is_not_turned_to_zero(self, backend):
        with pytest.raises(DataError, match="too small"):
            to_dataframe(tiny_mass(), backend)

    def test_columns_that_a_person_named(self, backend):
        build = __import__(backend).DataFrame
        batch = from_dataframe(build({"a": [1, 2], "b|a": [3, 2]}), repair="rescale")
        assert batch == RealMass(AB, {"a": [0.25, 0.5], AB.theta: [0.75, 0.5]})
        with pytest.raises(DataError, match="'name' does not hold numbers"):
            from_dataframe(build({"name": ["x"], "a": [1.0]}))
        with pytest.raises(DataError, match="Each set needs one column"):
            from_dataframe(build({"a|b": [0.5], "b|a": [0.5]}))
