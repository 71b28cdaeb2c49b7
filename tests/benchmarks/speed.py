"""Time evidframe against the fastest correct peer: `python -m tests.benchmarks.speed [WORD ...]`.

Each round draws fresh inputs, runs every contender on them and compares the answers. A time is
the processor time of one thread, and the least of the rounds. Words pick rows by their title.
"""

import functools
import gc
import os
import random
import resource
import subprocess
import sys
import time
from collections import defaultdict

import attrs
import numpy as np
import torch
import torchbelief
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

from evidframe import ComplexMass, RealMass, SimpleRule, focal_products, registry
from evidframe.sklearn import EvidentialClassifier
from evidframe.text_table import TextTable
from tests.benchmarks import peers
from tests.benchmarks.peers import Evidframe, Pybelief, Pyds, Torchbelief

ROUNDS = 7
RNG = np.random.default_rng()


@attrs.frozen
class Trial:
    """A contender's work on one round's inputs: `run` is timed, and `read` gives its answer."""

    name: str
    run: object
    read: object = np.asarray
    count: int = 1


def random_masses(n, focal_sets):
    full = (1 << n) - 1
    masks = {full} if focal_sets < full else range(1, full + 1)
    while len(masks) < min(focal_sets, full):
        masks.add(random.randrange(1, 1 << n))
    return dict(zip(masks, RNG.dirichlet(np.ones(len(masks))).tolist(), strict=True))


def fusions(rule, n, focal_sets, sources, libraries, cases=1):
    inputs = [[random_masses(n, focal_sets) for _ in range(sources)] for _ in range(cases)]
    for kind in [Evidframe, *libraries]:
        library = kind(n)
        loaded = [[library.load(masses) for masses in case] for case in inputs]
        run = functools.partial(each, getattr(library, rule), loaded)
        yield Trial(library.name, run, lambda fused, read=library.read: read(fused[0]), cases)


def each(function, *arguments):
    return list(map(function, *arguments))


def small_queries(query, cases=2000):
    inputs = [random_masses(3, 4) for _ in range(cases)]
    asked = [frozenset(random.sample("abc", 2)) for _ in inputs]
    kept = RNG.uniform(0.1, 0.9, cases).tolist()
    for library in Evidframe(3), Pybelief(3):
        arguments, read = [[library.load(masses) for masses in inputs]], np.asarray
        if query == "build":
            arguments = [[peers.named(3, masses) for masses in inputs]]
            read = lambda masses, library=library: library.read(masses[0])  # noqa: E731
        elif query == "betp":
            read = lambda rows: np.array([list(r.values()) if type(r) is dict else r for r in rows])  # noqa: E731
        elif query == "discount":
            arguments.append(kept)
            read = lambda masses, library=library: library.read(masses[0])  # noqa: E731
        elif query == "conflict":
            arguments.append(arguments[0][::-1])
        else:
            arguments.append(asked)
        run = functools.partial(each, getattr(library, query), *arguments)
        yield Trial(library.name, run, read, cases)


def small_cases(library, inputs):
    return [[library.load(masses) for masses in case] for case in inputs]


def decisions(sources, weighting=None, cases=500):
    """With weights the answers differ, since pybelief has none."""
    inputs = [[random_masses(3, 4) for _ in range(sources)] for _ in range(cases)]
    run, theirs = registry.pipeline("dempster", weighting).run, Pybelief(3)
    contenders = [(Evidframe(3), lambda case: run(case).decision.label), (theirs, theirs.decide)]
    read = None if weighting else lambda labels: [ord(label) for label in labels]
    for library, decide in contenders:
        timed = functools.partial(each, decide, small_cases(library, inputs))
        yield Trial(library.name, timed, read, cases)


def against_one_combination(name, cases=500):
    """A measure of one mass, or CECR of two, with one real combination as the yardstick."""
    inputs = [[random_masses(3, 4) for _ in range(2)] for _ in range(cases)]
    ours, theirs = Evidframe(3), Pybelief(3)
    if name == "cecr":
        method, loaded = registry.rule(name).combine, [list(map(turned, case)) for case in inputs]
    else:
        method, loaded = registry.measure(name), [ours.load(case[0]) for case in inputs]
    yield Trial(ours.name, functools.partial(each, method, loaded), None, cases)
    combine = functools.partial(each, theirs.dempster, small_cases(theirs, inputs))
    yield Trial("one pybelief combination", combine, None, cases)


def turned(masses):
    values = np.array(list(masses.values())) * np.exp(1j * RNG.uniform(-1, 1, len(masses)))
    by_set = peers.named(3, dict(zip(masses, values.tolist(), strict=True)))
    return ComplexMass(Evidframe.frame(3), by_set, repair="rescale")


def stacked_supports(n, sources, rows):
    """Simple supports, each on its own three quarters of the labels."""
    ours = Evidframe(n)

    def support():
        mass, focal = random.uniform(0.1, 0.9), random.sample(range(n), n * 3 // 4)
        return ours.load({sum(1 << bit for bit in focal): mass, (1 << n) - 1: 1 - mass})

    cases = [[support() for _ in range(sources)] for _ in range(rows)]
    batches = [RealMass.stack(source) for source in zip(*cases, strict=True)]
    yield Trial(ours.name, functools.partial(ours.dempster, batches), RealMass.pignistic)
    loop = functools.partial(each, ours.dempster, cases)
    yield Trial("our loop over the rows", loop, lambda fused: each(RealMass.pignistic, fused))


class LoopedYager(SimpleRule[RealMass, RealMass]):
    def one_case(self, sources):
        fused = defaultdict(float)
        for sets, product in focal_products(sources):
            fused[frozenset.intersection(*sets) or sources[0].frame.theta] += product
        return fused


class VectorizedYager(LoopedYager):
    vectorized = True


def vectorized_rule(rows=10_000):
    frame = Evidframe.frame(3)
    columns = (
        zip(random_masses(3, 4), RNG.dirichlet(np.ones(4), rows).T, strict=True) for _ in "ab"
    )
    sources = [RealMass(frame, peers.named(3, dict(masses))) for masses in columns]
    for name, rule in (
        ("evidframe", VectorizedYager()),
        ("the rule without the flag", LoopedYager()),
    ):
        yield Trial(name, functools.partial(rule.combine, sources), RealMass.to_dense)


def random_dense(n, *shape):
    return np.insert(RNG.dirichlet(np.ones((1 << n) - 1), shape), 0, 0, axis=-1)


def jousselme_matrix(n=6, sources=200):
    arrays = random_dense(n, sources)
    masses = [RealMass.from_dense(Evidframe.frame(n), array) for array in arrays]
    yield Trial("evidframe", functools.partial(registry.pairwise("jousselme").matrix, masses))
    tensor, frame = torch.from_numpy(arrays), torchbelief.Frame(n)
    yield Trial(
        "torchbelief", lambda: torchbelief.jousselme_distance(tensor[:, None], tensor, frame)
    )


def batch_fusion(n=3, sources=13, rows=10_000):
    arrays, ours, theirs = random_dense(n, sources, rows), Evidframe(n), Torchbelief(n)
    masses = [RealMass.from_dense(ours.frame(n), array) for array in arrays]
    yield Trial(ours.name, lambda: ours.dempster(masses).pignistic())
    tensors = list(torch.from_numpy(arrays))
    yield Trial(theirs.name, lambda: torchbelief.pignistic(theirs.dempster(tensors), theirs.frame))


def grid_with_decay(side=500, frames=100):
    """Both sides start from arrays of free and occupied, and build each frame's masses."""
    readings = RNG.uniform(0, 0.5, (frames, 2, side, side))
    ours, theirs = Evidframe(2), Torchbelief(2)
    cells = ours.frame(2)

    def with_evidframe():
        grid = RealMass.vacuous(cells)
        for a, b in readings:
            reading = RealMass(cells, {"a": a, "b": b, cells.theta: 1 - a - b})
            grid = ours.dempster([grid.discount(reliability=0.95), reading])
        return grid

    def with_torchbelief():
        grid = theirs.load({3: 1.0})
        for a, b in torch.from_numpy(readings):
            reading = torch.stack([torch.zeros_like(a), a, b, 1 - a - b], dim=-1)
            grid = theirs.dempster([torchbelief.discount(grid, 0.95, theirs.frame), reading])
        return grid

    yield Trial(ours.name, with_evidframe, RealMass.to_dense)
    yield Trial(theirs.name, with_torchbelief)


def gaussian_classes(rows, features, classes):
    centres = RNG.normal(size=(classes, features))
    spreads = RNG.uniform(0.5, 1.5, (classes, features))
    y = np.arange(rows + 100 * classes) % classes
    table = centres[y] + spreads[y] * RNG.normal(size=(len(y), features))
    return table[rows:], y[rows:], table[:rows]


def against_naive_bayes(rows, calls=1):
    """The two differ in method, so there is no answer to compare."""
    train, y, new = gaussian_classes(rows * calls, 13, 3)
    for name, model in (
        ("evidframe", EvidentialClassifier(generator="ode")),
        ("GaussianNB", GaussianNB()),
    ):
        run = functools.partial(each, model.fit(train, y).predict_proba, np.split(new, calls))
        yield Trial(name, run, None, rows * calls)


def against_dictionary_loop(classes, features, rows, compared=20):
    """All of `predict_proba`, against the fusion alone of its sources for some of the rows."""
    train, y, new = gaussian_classes(rows, features, classes)
    model = EvidentialClassifier(generator="ode").fit(train, y)
    yield Trial("evidframe", lambda: model.predict_proba(new), lambda p: p[:compared], rows)
    sources = model.generator_.sources(new[:compared]).masses
    cases = [[source[row].assignment.entries() for source in sources] for row in range(compared)]

    def fuse(left, right):
        joint = defaultdict(float)
        for a, x in left.items():
            for b, y in right.items():
                if a & b:
                    joint[a & b] += x * y
        total = sum(joint.values())
        return {focal: value / total for focal, value in joint.items()}

    def read(fused):
        share = lambda m, x: sum(v / s.bit_count() for s, v in m.items() if s >> x & 1)  # noqa: E731
        return np.array([[share(masses, x) for x in range(classes)] for masses in fused])

    run = functools.partial(each, functools.partial(functools.reduce, fuse), cases)
    yield Trial("a dictionary loop", run, read, compared)


def imports():
    for module in "evidframe", "numpy":
        command = [sys.executable, "-c", f"import {module}"]
        yield Trial(module, functools.partial(subprocess.run, command, check=True), None)


def works():
    """A title, the least speed-up wanted, and a function that gives one round's trials."""
    work, tensors = functools.partial, [peers.TensorBelief, peers.TensorBeliefMask]
    everyone = [Pybelief, Pyds, peers.Evidencelib, Torchbelief, *tensors]
    dempster = work(fusions, "dempster")
    yield "One Dempster combination, n = 3", 1.5, work(dempster, 3, 4, 2, everyone, cases=500)
    for query in "build", "bel", "pl", "betp":
        yield f"One mass: {query}", 0.5, work(small_queries, query)
    for query in "discount", "commonality", "conflict":
        yield f"Small masses: {query}", 1, work(small_queries, query)
    for name in "deng_entropy", "nonspecificity":
        yield f"One mass: {name}", 1, work(against_one_combination, name)
    yield "CECR of two small masses", 0.7, work(against_one_combination, "cecr")
    for sources, target in (2, 1), (5, 1.5):
        yield f"A pipeline's decision on {sources} small sources", target, work(decisions, sources)
    yield "A pipeline's decision on 5, with jousselme", 0.33, work(decisions, 5, "jousselme")
    for n, others in [(8, tensors[1:]), (12, []), (16, [])]:
        libraries = [Torchbelief, *others]
        yield (
            f"Two dense masses, n = {n}",
            2,
            work(dempster, n, 2**n, 2, libraries, 2 ** (8 - n // 2)),
        )
    for n, target, others in [(30, 2, [peers.TorchbeliefSparse]), (200, 3, [])]:
        for sets in 100, 1000:
            title = f"{sets:,} focal sets each, n = {n}"
            yield title, target, work(dempster, n, sets, 2, [Pybelief, *others], 1000 // sets)
    for sets, kind in [(4, "4 focal sets"), (31, "dense")]:
        libraries = [Pybelief, Pyds, Torchbelief, *tensors]
        yield f"1,000 sources, n = 5, {kind}", 5, work(dempster, 5, sets, 1000, libraries)
    for count, target, cases in [(2, 2, 100), (5, 2, 10), (8, 200, 1)]:
        libraries = [peers.Evidencelib, *[Torchbelief] * (count < 8)]
        yield (
            f"PCR6 of {count} sources",
            target,
            work(fusions, "pcr6", 3, 4, count, libraries, cases),
        )
    yield "Jousselme matrix of 200 sources, n = 6", 10, jousselme_matrix
    yield "10,000 fusions of 13 sources, then BetP", 8, batch_fusion
    yield "A 500 × 500 grid, 100 frames, with decay", 5, grid_with_decay
    for n, sources, rows in (30, 6, 20), (20, 8, 50), (30, 6, 1000):
        title = f"A stack of {rows:,} rows, {sources} simple supports each, n = {n}"
        yield title, 1, work(stacked_supports, n, sources, rows)
    yield "A vectorized rule on 10,000 rows", 100, vectorized_rule
    yield "ODE-BPA, one row by itself", 0.5, work(against_naive_bayes, 1, calls=100)
    yield "ODE-BPA, a row of 13 features, 3 classes", 0.25, work(against_naive_bayes, 100_000)
    for classes, features, target in [(10, 64, 50), (26, 16, 20)]:
        title = f"ODE-BPA, a row of {features} features, {classes} classes"
        yield title, target, work(against_dictionary_loop, classes, features, 2000)
    yield "Import", 0.5, imports


def processor_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def agree(ours, theirs):
    if isinstance(ours, dict):
        masks = list(ours.keys() | theirs.keys())
        ours, theirs = ([answer.get(mask, 0.0) for mask in masks] for answer in (ours, theirs))
    return np.allclose(ours, theirs, rtol=1e-7, atol=1e-9)


def least_times(trials_of_a_round):
    """The least time of each contender. A peer that ever disagrees with evidframe is left out."""
    times, wrong, started = {}, set(), processor_time()
    for done in range(ROUNDS):
        if done >= 3 and processor_time() - started > 20:
            break
        for trial in trials_of_a_round():
            gc.collect()
            start = processor_time()
            try:
                result = trial.run()
            except (ValueError, ZeroDivisionError):
                if trial.name == "evidframe":
                    raise
                wrong.add(trial.name)
                continue
            spent = (processor_time() - start) / trial.count
            times[trial.name] = min(spent, times.get(trial.name, spent))
            answer = trial.read and trial.read(result)
            if trial.name == "evidframe":
                ours = answer
            elif trial.read and not agree(ours, answer):
                wrong.add(trial.name)
            del result
    for name in wrong:
        print(f"  {name} fails or disagrees, and is left out", file=sys.stderr)
    return {name: spent for name, spent in times.items() if name not in wrong}


def duration(seconds):
    unit, name = next((u, n) for u, n in [(1, "s"), (1e-3, "ms"), (0, "µs")] if seconds >= u)
    return f"{seconds / (unit or 1e-6):.3g} {name}"


def main(*words):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the processes that time the imports
    rows = []
    for title, target, trials in works():
        if not words or any(word.casefold() in title.casefold() for word in words):
            print(title, file=sys.stderr)
            with threadpool_limits(1):
                times = least_times(trials)
            ours = times.pop("evidframe")
            if not times:
                sys.exit(f"No peer agrees with evidframe on: {title}")
            peer = min(times, key=times.get)
            ratio = times[peer] / ours
            verdict = f"{target:g}×" + ("" if ratio >= target else ", missed")
            rows.append(
                [title, duration(ours), peer, duration(times[peer]), f"{ratio:.3g}×", verdict]
            )
    header = ["Work", "evidframe", "Fastest peer", "Its time", "Speed-up", "Target"]
    print(TextTable(header, rows).to_markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
