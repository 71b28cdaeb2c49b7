"""The measures, weightings and transforms as their papers define them, on exact dictionaries."""

import json
import math
from fractions import Fraction

import pytest

from evidframe import Frame, OpenMass, RealMass
from evidframe.values.masses import narrowest_kind
from tests.exact import CASES, subsets

LABELS = ["a", "b", "c", "d"]
FRAME = Frame.of(LABELS)
WIDE = Frame.of([*range(70), *LABELS])
EMPTY = frozenset()


def number(value):
    return complex(*value) if isinstance(value, list) else value


def case_masses(case, frame=None):
    """The inputs of a worked example, as the narrowest kind that holds them."""
    frame = frame or Frame.of(case["frame"])
    inputs = [{tuple(focal): number(value) for focal, value in m} for m in case["inputs"]]
    is_open = any(() in m for m in inputs)
    is_complex = any(isinstance(value, complex) for m in inputs for value in m.values())
    kind = narrowest_kind(is_open=is_open, is_complex=is_complex)
    return [kind(frame, m, tolerance=1e-6) for m in inputs]


def expected(case):
    ((key, value),) = case["expected"].items()
    if key == "mass":
        wanted = {frozenset(focal): number(mass) for focal, mass in value}
    else:
        wanted = [number(item) for item in value] if key == "vector" else number(value)
    return pytest.approx(wanted, rel=0, abs=case["tolerance"])


def ibelief_cases(key):
    """Each case that has a value for the key: its sources, the value and the case itself."""
    for case in json.loads((CASES / "ibelief_cases.json").read_text(encoding="utf-8"))["cases"]:
        if key in case["expected"]:
            frame = Frame.of(case["frame"])
            kind = OpenMass if case["kind"] == "subnormal" else RealMass
            sources = [
                kind(frame, {tuple(e["set"]): e["mass"] for e in m}) for m in case["sources"]
            ]
            yield pytest.param(sources, case["expected"][key], case, id=case["id"])


def closed(m):
    return {focal: value / (1 - m.get(EMPTY, 0)) for focal, value in m.items() if focal}


def bel(m, subset):
    return sum(value for focal, value in m.items() if focal and focal <= set(subset))


def pl(m, subset):
    return sum(value for focal, value in m.items() if focal & set(subset))


def shannon(probabilities):
    return -sum(p * math.log2(p) for p in probabilities if p)


def betp(m, atoms=LABELS):
    return [sum(v / len(focal) for focal, v in closed(m).items() if x in focal) for x in atoms]


def pnpl(m, atoms=LABELS):
    return [pl(m, [x]) / sum(pl(m, [y]) for y in atoms) for x in atoms]


def prapl(m, atoms=LABELS):
    m = closed(m)
    xi = (1 - sum(bel(m, [x]) for x in atoms)) / sum(pl(m, [x]) for x in atoms)
    return [bel(m, [x]) + xi * pl(m, [x]) for x in atoms]


def cuzzp(m, atoms=LABELS):
    m = closed(m)
    gaps = {x: pl(m, [x]) - bel(m, [x]) for x in atoms}
    vague = 1 - sum(bel(m, [x]) for x in atoms)
    return [bel(m, [x]) + (vague and vague * gaps[x] / sum(gaps.values())) for x in atoms]


def dsmp(m, atoms=LABELS, epsilon=Fraction(1, 1000)):
    m = closed(m)
    claims = {x: bel(m, [x]) + epsilon for x in atoms}
    return [
        sum(v * claims[x] / sum(claims[y] for y in focal) for focal, v in m.items() if x in focal)
        for x in atoms
    ]


def inner(m1, m2):
    return sum(
        p * r.conjugate() * (Fraction(len(a & b), len(a | b)) if a | b else 1)
        for a, p in m1.items()
        for b, r in m2.items()
    )


def jousselme(m1, m2):
    gap = {focal: m1.get(focal, 0) - m2.get(focal, 0) for focal in m1 | m2}
    return math.sqrt(inner(gap, gap).real / sum(map(abs, [*m1.values(), *m2.values()])))


def correlation(m1, m2):
    return abs(inner(m1, m2)) / math.sqrt(abs(inner(m1, m1) * inner(m2, m2)))


def conflict(m1, m2):
    return sum(p * r for a, p in m1.items() for b, r in m2.items() if not a & b)


def difbetp(m1, m2):
    gaps = {x: p - r for x, p, r in zip(LABELS, betp(m1), betp(m2), strict=True)}
    return max(abs(sum(gaps[x] for x in subset)) for subset in subsets(LABELS))


def liu_conflict(m1, m2):
    return min(conflict(m1, m2), difbetp(m1, m2))


def daniel_conflict(m1, m2):
    even = Fraction(1, len(LABELS))
    pairs = zip(pnpl(m1), pnpl(m2), strict=True)
    return sum(abs(p - r) for p, r in pairs if (p - even) * (r - even) < 0) / 2


def _half(p, r):
    return p / 2 * math.log2(2 * p / (p + r)) if p else 0


def bjs(m1, m2):
    pairs = [(m1.get(focal, 0), m2.get(focal, 0)) for focal in m1 | m2]
    return sum(_half(p, r) + _half(r, p) for p, r in pairs)


def rb(m1, m2):
    sets = list(m1 | m2)

    def divergence(x, y):
        return math.fsum(
            len(a & c) * (_half(p, r) / len(c) + _half(r, p) / len(a))
            for a in sets
            for c in sets
            for p, r in [(x.get(a, 0), y.get(c, 0))]
        )

    return math.sqrt(abs(divergence(m1, m1) + divergence(m2, m2) - 2 * divergence(m1, m2)) / 2)


def deng_entropy(m):
    return -sum(v * math.log2(v / (2 ** len(focal) - 1)) for focal, v in m.items())


def max_deng_entropy(m):
    counts = {focal: 2 ** len(focal) - 1 for focal in m}
    return deng_entropy({focal: Fraction(n, sum(counts.values())) for focal, n in counts.items()})


def information_quality(m):
    return sum((v / (2 ** len(focal) - 1)) ** 2 for focal, v in m.items())


def nonspecificity(m):
    return sum(v * math.log2(len(focal)) for focal, v in m.items())


def strife(m):
    overlaps = {a: sum(r * len(a & b) / len(a) for b, r in m.items()) for a in m}
    return -sum(p * math.log2(overlaps[a]) for a, p in m.items())


def pignistic_entropy(m):
    return shannon(betp(m))


def plausibility_entropy(m):
    return shannon(pnpl(m)) * sum(pl(m, [x]) for x in LABELS)


def aggregate_uncertainty(m):
    """Fill the set with the most belief for each element, take it out, and go on."""
    probabilities = []
    while m:
        candidates = subsets(sorted(EMPTY.union(*m)))[1:]
        densest = max(candidates, key=lambda subset: bel(m, subset) / len(subset))
        probabilities += [bel(m, densest) / len(densest)] * len(densest)
        rest = {}
        for focal, value in m.items():
            if left := focal - densest:
                rest[left] = rest.get(left, 0) + value
        m = rest
    return shannon(probabilities)


def spread_masses(rng, labels, anchor):
    """Exact masses on an anchor and a few other sets, up to 40 orders of magnitude apart."""
    sets = [*rng.sample(subsets(labels)[1:-1], rng.randint(1, 5)), anchor]
    sizes = [Fraction(rng.uniform(0.1, 1)) / 10 ** rng.choice([0, rng.randrange(40)]) for _ in sets]
    return {focal: size / sum(sizes) for focal, size in zip(sets, sizes, strict=True)}
