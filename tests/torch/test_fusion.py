"""The rules' own formulas give NumPy's values on tensors, and the right gradients."""

import math
import subprocess
import sys
from fractions import Fraction
from importlib.util import find_spec

import attrs
import numpy as np
import pytest
import torch
from click.testing import CliRunner
from hypothesis import given, settings
from torch.autograd import gradcheck, gradgradcheck

from evidframe import (
    CombinationRule,
    Frame,
    FusionPipeline,
    RealMass,
    SimpleRule,
    SimpleWeighting,
    TotalConflictError,
    Weighting,
    methods,
    registry,
)
from evidframe.cli import main
from evidframe.errors import KindError, SettingError
from evidframe.primitives import conjunction
from evidframe.testing import ConformanceError, check_method, conformance_report
from evidframe.testing.gradients import gradient_finding
from evidframe.testing.trials import Search
from evidframe.toolbox import random_mass
from evidframe.torch import NotDifferentiableError, TensorMass, fuse
from tests import exact
from tests.torch.inputs import FRAME, assert_same, dense, detached, normal

DEMPSTER = methods.Dempster()
JOUSSELME = FusionPipeline(DEMPSTER, methods.JousselmeWeighting())
POLYNOMIAL = {
    name: registry.rule(name)
    for name in ["dempster", "conjunctive", "disjunctive", "yager", "dubois_prade", "pcr6", "mean"]
}
RULES = POLYNOMIAL | {
    "murphy": FusionPipeline(DEMPSTER, methods.MurphyWeighting()),
    "jousselme": JOUSSELME,
    "discounting": attrs.evolve(JOUSSELME, use_weights="discount"),
    "steps": FusionPipeline(methods.Yager(), steps=[methods.Discount(reliability=0.8)]),
    "normalized": methods.Normalized(methods.Conjunctive()),
    "sequential": methods.Sequential(methods.PCR6()),
    "switch": methods.Switch(DEMPSTER, methods.Mean(), threshold=0.3),
}
if find_spec("evidframe_example"):
    from evidframe_example import PCR1

    RULES["pcr1"] = PCR1()


def check(rule, make, parameters, **options):
    sources = make(parameters)
    assert_same(fuse(rule, sources, **options), rule.combine(detached(sources), **options))
    assert gradcheck(
        lambda x: fuse(rule, make(x), **options).to_dense(), parameters, fast_mode=True
    )


def from_logits(logits):
    frame = Frame.of(range(logits.shape[-1]))
    return [TensorMass.from_logits(frame, x) for x in logits]


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("shape", [(1, 2), (2,), (2, 3), (3,), (3, 2, 2), (5, 2)], ids=str)
def test_values_and_gradients_of_dense_sources(name, shape):
    check(RULES[name], dense, normal(*shape, 7))


@pytest.mark.parametrize("name", RULES)
def test_values_and_gradients_of_sources_on_single_labels(name):
    check(RULES[name], from_logits, normal(3, 4, 5))


@pytest.mark.parametrize("name", RULES)
def test_absent_sources_are_skipped_and_get_no_gradient(name, device):
    logits = normal(3, 5, 7, device=device)
    flags = np.array([[1, 1, 0, 0, 1], [1, 0, 0, 1, 1], [1, 1, 0, 0, 0]], dtype=bool)
    present, sources = torch.tensor(flags, device=device), dense(logits)
    fused = fuse(RULES[name], sources, present=present)
    assert_same(fused, RULES[name].combine(detached(sources), present=flags))
    fused.pignistic()[:, 0].sum().backward()
    assert fused.device.type == device.type
    assert torch.equal(logits.grad.abs().amax(-1) > 1e-12, present)
    with torch.device("cpu"):
        check(RULES[name], dense, logits, present=flags)


@pytest.mark.parametrize("name", ["cecr", "gcecr", "mean"])
@pytest.mark.parametrize("sets", [FRAME.labels, exact.subsets("abc")[1:]], ids=["labels", "all"])
def test_complex_masses(name, sets):
    def make(parts):
        values = torch.complex(parts[0].exp(), parts[1])
        masses = [TensorMass(FRAME, dict(zip(sets, x / x.sum(0), strict=True))) for x in values]
        return [m.to_open() for m in masses] if name == "gcecr" else masses

    check(registry.rule(name), make, normal(2, 3, len(sets), 2))


@pytest.mark.parametrize("name", ["evidential_reasoning", "dubois_prade"])
def test_a_formula_meets_no_set_that_no_product_reaches(name):
    """These two work on a wider frame, in which only some sets have a meaning."""

    def bayesian(logits):
        return [TensorMass.from_probabilities(FRAME, p) for p in logits.softmax(-1)]

    check(registry.rule(name), bayesian, normal(3, 2, 3))
    check(registry.rule(name), lambda x: dense(x, Frame.of(range(8))), normal(2, 1, 255))


def test_dense_sources_on_more_labels_than_one_matrix_takes():
    check(DEMPSTER, lambda x: dense(x, Frame.of(range(7))), 5 * normal(3, 2, 127))


def test_training_works_after_inference():
    frame = Frame.of(range(5))
    with torch.inference_mode():
        fuse(DEMPSTER, dense(normal(2, 31), frame)).pignistic()
    check(DEMPSTER, lambda x: dense(x, frame), normal(2, 31))


BUNDLED = [
    part
    for part in vars(methods).values()
    if isinstance(part, type)
    and issubclass(part, CombinationRule | Weighting)
    and all(field.default is not attrs.NOTHING for field in attrs.fields(part))
]


@pytest.mark.parametrize("part", BUNDLED)
def test_every_bundled_method_has_right_gradients_unless_the_guide_says_not(part):
    finding = gradient_finding(Search(part(), trials=5, seed=0, frame=None, sources=None))
    assert not finding.failed, finding
    assert finding.held == (part.name not in ["cautious", "bold", "lns", "rb"]), finding


def test_second_derivatives():
    assert gradgradcheck(lambda x: fuse(DEMPSTER, dense(x)).pignistic(), normal(2, 7))


def test_groups_by_name_with_an_ordinary_mass_among_the_sources():
    rule = methods.Grouped([["left", "right"], ["prior"]], methods.Mean(), DEMPSTER)
    prior, logits = random_mass(FRAME, seed=1, shape=2, non_dogmatic=True), normal(2, 2, 7)

    def named(sources):
        return dict(zip(["left", "right", "prior"], [*sources, prior], strict=True))

    seen = {"left": torch.tensor([True, False])}
    expected = rule.combine(named(detached(dense(logits))), present={"left": [True, False]})
    assert_same(fuse(rule, named(dense(logits)), present=seen), expected)
    assert gradcheck(lambda x: fuse(rule, named(dense(x)), present=seen).to_dense(), logits)


@pytest.mark.parametrize("name", POLYNOMIAL)
def test_ordinary_masses_whose_rows_have_their_own_sets(name):
    frame = Frame.of(range(6))
    other = random_mass(frame, seed=2, shape=4, non_dogmatic=True)
    logits = normal(1, 4, 6)
    expected = RULES[name].combine([other, other, *detached(from_logits(logits))])
    assert_same(fuse(RULES[name], [other, other, *from_logits(logits)]), expected)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("pcr6", (12, 2)), ("jousselme", (4, 20_000)), ("dubois_prade", (2, 20_000))],
)
def test_the_paths_for_large_inputs(name, shape):
    logits, rule = normal(*shape, 7), RULES[name]
    fused = fuse(rule, dense(logits))
    assert_same(fused, rule.combine(detached(dense(logits))))
    fused.mass("a")[-1].backward()
    tangent, step = normal(shape[0], 7, seed=1).detach(), 1e-6
    ends = [rule.combine(detached(dense(logits[:, -1] + s * tangent))) for s in (step, -step)]
    slope = (ends[0].mass("a") - ends[1].mass("a")) / (2 * step)
    assert (logits.grad[:, -1] * tangent).sum().item() == pytest.approx(slope, rel=1e-6)


@pytest.mark.parametrize("name", POLYNOMIAL)
@settings(max_examples=15)
@given(exact.exact_sources("abc", min_size=2, max_size=4, max_sets=3))
def test_the_gradient_at_a_zero_mass_is_the_slope_beside_it(name, sources):
    rule, ordinary = RULES[name], [exact.build(RealMass, FRAME, m) for m in sources]
    if name == "dempster" and exact.dempster(sources) is None:
        return
    masses = torch.tensor(np.stack([m.to_dense() for m in ordinary]), requires_grad=True)
    factors = np.cos(np.arange(8.0))
    fused = fuse(rule, [TensorMass.from_dense(FRAME, m) for m in masses])
    assert_same(fused, rule.combine(ordinary))
    (fused.to_dense() @ torch.tensor(factors)).backward()
    step = 1e-9
    for at, source in enumerate(ordinary):
        moved = RealMass.from_dense(FRAME, (source.to_dense() + step * np.eye(8)[1:]) / (1 + step))
        ahead = rule.combine([*ordinary[:at], moved, *ordinary[at + 1 :]]).to_dense()
        slopes = (ahead - rule.combine(ordinary).to_dense()) @ factors / step
        np.testing.assert_allclose(masses.grad[at, 1:], slopes, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("name", RULES)
def test_equal_sources_and_zero_evidence_give_finite_gradients(name):
    evidence = torch.tensor([[[0.0, 0, 0], [3, 0, 0]]] * 3, requires_grad=True)
    fused = fuse(RULES[name], [TensorMass.from_dirichlet(FRAME, e) for e in evidence])
    fused.log_pignistic()[:, 1].sum().backward()
    assert evidence.grad.isfinite().all()


def test_a_gradient_beyond_half_precision_overflows_for_the_scaler_to_see():
    tiny = torch.tensor([2**-14, 1 - 2**-11, 0], dtype=torch.float16, requires_grad=True)
    (64 * TensorMass.from_probabilities(FRAME, tiny).log_mass("a")).backward()
    assert tiny.grad[0] == math.inf


def test_a_gradient_beyond_single_precision_stays_finite():
    logits = torch.tensor([[0.0, -200, -200], [-95, 0, -200]], requires_grad=True)
    fused = fuse(DEMPSTER, [TensorMass.from_probabilities(FRAME, p) for p in logits.softmax(-1)])
    fused.mass("b").backward()
    assert fused.mass("a") == 1
    assert logits.grad.isfinite().all()


@pytest.mark.parametrize("layout", ["labels", "dense", "sparse"])
def test_hundreds_of_sources_do_not_underflow_in_single_precision(layout, device):
    """All but one of 601 sources cancel out, so the answer is that one's."""
    sure = [
        [1 - 2**-19, 2**-20, 2**-20],
        [2**-20, 1 - 2**-19, 2**-20],
        [2**-20, 2**-20, 1 - 2**-19],
    ]
    odds = torch.tensor([*sure * 200, [0.5, 0.25, 0.25]], device=device, requires_grad=True)
    if layout == "dense":
        places = torch.tensor([1, 2, 4], device=device)
        full = odds.new_zeros(601, 8).index_copy(1, places, odds)
        sources = [TensorMass.from_dense(FRAME, m) for m in full]
    elif layout == "sparse":
        frame = Frame.of(["a", "b", "c", "d"])
        sources = [TensorMass(frame, {"a": a, "b": b, ("c", "d"): c}) for a, b, c in odds]
    else:
        sources = [TensorMass.from_probabilities(FRAME, p) for p in odds]
    fused = fuse(DEMPSTER, sources)
    assert fused.mass("a").dtype == torch.float32
    assert fused.mass("a").item() == pytest.approx(0.5, rel=1e-6)
    fused.log_mass("a").backward()
    # ln m(a) has the slope (1 - m(a)) / p(a) in each source's p(a), and -m(b) / p(b) in p(b).
    expected = np.array([0.5, -0.25, -0.25]) / odds.numpy(force=True)
    np.testing.assert_allclose(odds.grad.numpy(force=True), expected, rtol=1e-5)


def test_a_mass_far_below_the_smallest_double_keeps_its_logarithm_and_its_gradient():
    evidence = torch.tensor([[997.0, 0, 0]] * 300, requires_grad=True)
    fused = fuse(DEMPSTER, [TensorMass.from_dirichlet(FRAME, e) for e in evidence])
    assert fused.log_mass(FRAME.theta).item() == pytest.approx(300 * math.log(0.003))
    assert fused.detach().log_mass(FRAME.theta) == pytest.approx(300 * math.log(0.003))
    fused.log_pignistic()[1].backward()
    # BetP(b) is q(b) - 2 q(Θ) / 3 over q(a), and each source has the commonalities (3 + e) / S.
    np.testing.assert_allclose(evidence.grad, [[-1 / 1000, 1, 0]] * 300, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("small", [1e-6, 1e-12, 1e-30])
def test_near_total_conflict_and_near_total_agreement(small):
    rows = [{"a": 1 - small, "c": small}, {"b": 1 - small, "c": small / 4, "abc": 3 * small / 4}]
    rows = [{frozenset(s): Fraction(np.float32(x).item()) for s, x in r.items()} for r in rows]
    for pair in rows, [rows[0], rows[0]]:
        sparse = [
            TensorMass(FRAME, {s: torch.tensor(float(x)) for s, x in r.items()}) for r in pair
        ]
        for sources in sparse, [TensorMass.from_dense(FRAME, m.to_dense()) for m in sparse]:
            for name in "dempster", "conjunctive":
                expected = {s: float(x) for s, x in getattr(exact, name)(pair).items()}
                found = fuse(RULES[name], sources).detach().to_dict()
                assert found == pytest.approx(expected, rel=1e-6, abs=0)


def test_total_conflict_is_an_error_that_names_the_rows():
    first = torch.tensor([[0.5, 0.5, 0], [1, 0, 0]], requires_grad=True)
    sources = [TensorMass.from_probabilities(FRAME, p) for p in (first, torch.eye(3)[1])]
    with pytest.raises(TotalConflictError, match="in row 1"):
        fuse(DEMPSTER, sources)
    fused = fuse(DEMPSTER, sources, on_total_conflict="vacuous")
    assert fused.mass(FRAME.theta).tolist() == [0, 1]
    fused.pignistic().square().sum().backward()
    assert first.grad.isfinite().all()


@pytest.mark.parametrize("name", ["dempster", "yager", "mean", "murphy", "jousselme"])
def test_a_thousand_classes(name):
    logits = normal(3, 2, 1000, dtype=torch.float32)
    sources = from_logits(logits)
    found = fuse(RULES[name], sources).pignistic()
    expected = RULES[name].combine(detached(sources)).pignistic()
    np.testing.assert_allclose(found.detach(), expected, rtol=1e-6)
    found[:, 0].sum().backward()
    assert (logits.grad[..., 0] > 0).all()


@pytest.mark.parametrize("name", RULES)
def test_an_empty_batch(name):
    assert fuse(RULES[name], dense(normal(3, 0, 7))).pignistic().shape == (0, 3)


@attrs.frozen
class Roots(SimpleRule[RealMass, RealMass]):
    name = "roots"
    normalize = True
    vectorized = True

    def one_case(self, sources):
        fused = {}
        for source in sources:
            for focal, mass in source.to_dict().items():
                fused[focal] = fused.get(focal, 0) + self.root(mass) * source.pl(focal)
        return fused

    def root(self, mass):
        return np.sqrt(mass)


@attrs.frozen
class Surest(SimpleWeighting[RealMass]):
    name = "surest"
    vectorized = True

    def one_case(self, sources):
        return [np.exp(source.pignistic().max(axis=-1)) for source in sources]


def with_root(root):
    return type(
        "Mine", (Roots,), {"root": staticmethod(root), "vectorized": True, "name": "mine"}
    )()


@pytest.mark.parametrize("rule", [Roots(), FusionPipeline(DEMPSTER, Surest())])
def test_a_third_partys_method_may_call_numpy(rule):
    check(rule, dense, normal(3, 2, 7))


@pytest.mark.parametrize("shape", [(), (2,)])
def test_a_one_case_that_is_not_vectorized_keeps_the_gradients_of_tiny_masses(shape):
    rule = type("RowByRow", (Roots,), {"vectorized": False})()
    check(rule, lambda x: from_logits(x - torch.tensor([0, 0, 400])), normal(2, *shape, 3))


def test_a_method_may_call_torch_and_hold_a_parameter():
    def loss(power):
        return fuse(with_root(lambda mass: torch.pow(mass, power)), dense(normal(2, 2, 7))).pl("a")

    assert gradcheck(loss, torch.tensor(0.7, dtype=torch.float64, requires_grad=True))


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        (math.sqrt, "Python number"),
        (lambda mass: np.asarray(mass) ** 0.5, "NumPy array"),
        (np.cbrt, "numpy.cbrt"),
        (lambda mass: mass.__round__(3), "AttributeError"),
    ],
)
def test_what_would_lose_the_gradient_is_refused_by_name(root, cause):
    pipeline = FusionPipeline(with_root(root), methods.MurphyWeighting())
    with pytest.raises(NotDifferentiableError, match=rf"Mine \(used by FusionPipeline\).*{cause}"):
        fuse(pipeline, dense(normal(2, 7)))


def test_a_fault_that_is_not_about_tensors_stays_itself():
    with pytest.raises(TypeError, match="unsupported operand"):
        fuse(with_root(lambda mass: mass + None), dense(normal(2, 7)))


@pytest.mark.parametrize(
    ("rule", "sources", "error", "message"),
    [
        ("dempster", dense(normal(2, 7)), KindError, "takes a rule"),
        (DEMPSTER, dense(normal(1, 2, 7))[0], KindError, "list of sources"),
        (DEMPSTER, [normal(8)], KindError, "Source 0 is Tensor"),
        (DEMPSTER, [RealMass.vacuous(FRAME)], SettingError, "rule.combine"),
        (methods.CECR(), dense(normal(2, 7)), KindError, "to_complex"),
    ],
)
def test_wrong_arguments(rule, sources, error, message):
    with pytest.raises(error, match=message):
        fuse(rule, sources)


@attrs.frozen
class HalfDetached(CombinationRule[RealMass, RealMass]):
    name = "half_detached"

    def formula(self, sources):
        joint = conjunction([sources[0].assignment.detached(), *sources[1:]])
        return joint.normalized()


def test_the_conformance_check_finds_a_wrong_gradient():
    with pytest.raises(ConformanceError, match="gradients: failed"):
        check_method(HalfDetached(), trials=5, gradients=True)


def test_the_conformance_check_reports_a_method_without_gradients():
    report = conformance_report(methods.Cautious(), trials=5, gradients=True)
    assert not report.failures
    assert "Cautious cannot be differentiated" in str(report["gradients"])


def test_the_command_checks_gradients():
    assert (
        "gradients: held on 2 trials" in CliRunner().invoke(main, "check yager --trials 2").output
    )


def test_nothing_else_imports_torch():
    program = (
        "import sys, evidframe.cli, evidframe.methods, evidframe.toolbox, evidframe.testing as t;"
        "t.check_method('mean', trials=1); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
