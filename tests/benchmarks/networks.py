"""Belief networks against the product frame and pyAgrum, and their growth with size.

python -m tests.benchmarks.networks

Every run gets a newly built network, and starts without the cached layouts of the run before.
"""

import gc
import sys
import time

import numpy as np
import pyagrum

from evidframe import ProductFrame, RealMass, toolbox
from evidframe.methods import Dempster
from evidframe.networks import Network, cells, evidence
from tests.networks import examples

RANDOM = np.random.default_rng()


def timed(*contenders, repeat=7):
    """For each contender, its least time to solve, its least time in all, and its answer.

    A contender builds a problem, and returns the function that solves it.
    """
    runs = [[] for _ in contenders]
    for _ in range(repeat):
        for contender, own in zip(contenders, runs, strict=True):
            cells._layout.cache_clear()
            gc.collect()
            start = time.process_time()
            solve = contender()
            built = time.process_time()
            answer = solve()
            end = time.process_time()
            own.append((end - built, end - start, answer))
    return [(min(r[0] for r in own), min(r[1] for r in own), own[0][2]) for own in runs]


def captain():
    """The Captain's problem with random masses, by a network and on the product frame."""
    stated = examples.case("captain")
    variables = stated["variables"]
    for valuation in stated["valuations"]:
        masses = RANDOM.dirichlet(np.ones(len(valuation["focal"]))).tolist()
        for focal, mass in zip(valuation["focal"], masses, strict=True):
            focal["mass"] = mass

    def by_network():
        network = Network(variables, examples.pieces_of(stated))
        return lambda: network.marginal("A")

    def ballooned(valuation):
        scope, given = valuation["scope"], valuation.get("given", {})
        frame = ProductFrame({name: variables[name] for name in [*given, *scope]})

        def allows(focal, cell):
            applies = all(cell[name] == label for name, label in given.items())
            return focal == "all" or not applies or [cell[name] for name in scope] in focal

        sets = [frozenset(x for x in frame if allows(f["cells"], x)) for f in valuation["focal"]]
        return RealMass(
            frame, {s: f["mass"] for s, f in zip(sets, valuation["focal"], strict=True)}
        )

    def by_product():
        frame, sources = ProductFrame(variables), list(map(ballooned, stated["valuations"]))
        return lambda: toolbox.marginalize(
            Dempster().combine([toolbox.extend(source, frame) for source in sources]), "A"
        )

    ours, theirs = timed(by_network, by_product, repeat=15)
    assert ours[2].isclose(theirs[2])
    return ours, theirs


def bayesian_chain(size=1000, labels=3):
    """The first variable of a random Bayesian chain, given the last."""
    names = [f"x{i}" for i in range(size)]
    prior = RANDOM.dirichlet(np.ones(labels)).tolist()
    # Rows that are nearly those of the identity let the observation reach the other end.
    tables = RANDOM.dirichlet(np.ones(labels), (size - 1, labels)) / size
    tables = (tables + np.eye(labels) * (1 - 1 / size)).tolist()
    steps = list(zip(names, names[1:], tables, strict=False))

    def by_network():
        pieces = [evidence(names[0], dict(enumerate(prior)))]
        for parent, child, table in steps:
            for label, row in enumerate(table):
                pieces.append(evidence(child, dict(enumerate(row)), given={parent: label}))
        network = Network(dict.fromkeys(names, range(labels)), pieces)
        return lambda: network.observe(names[-1], 0).marginal(names[0]).contour()

    def by_pyagrum():
        network = pyagrum.BayesNet()
        for name in names:
            network.add(name, labels)
        network.cpt(names[0]).fillWith(prior)
        for parent, child, table in steps:
            network.addArc(parent, child)
            network.cpt(child).fillWith(np.ravel(table).tolist())

        def solve():
            engine = pyagrum.LazyPropagation(network)
            engine.setNumberOfThreads(1)
            engine.setEvidence({names[-1]: 0})
            engine.addTarget(names[0])
            return np.array(engine.posterior(names[0]).tolist())

        return solve

    ours, theirs = timed(by_network, by_pyagrum)
    assert np.allclose(ours[2], theirs[2], rtol=1e-9)
    return ours, theirs


def asking(build, size, question):
    def contender():
        network = build(size)
        return lambda: question(network)

    return contender


def first(network):
    return network.marginal("x0")


def main():
    met = []
    for work, peer, target, (ours, theirs) in [
        ("The Captain's problem", "ProductFrame", 4, captain()),
        ("A Bayesian chain of 1,000", "pyAgrum", 0.33, bayesian_chain()),
    ]:
        met.append(theirs[0] / ours[0] >= target)
        print(
            f"{work}: {ours[0] * 1e3:.2f} ms, {peer} {theirs[0] * 1e3:.2f} ms, "
            f"{theirs[0] / ours[0]:.2f}x (target {target}x). With building: "
            f"{ours[1] * 1e3:.1f} ms and {theirs[1] * 1e3:.1f} ms, {theirs[1] / ours[1]:.2f}x."
        )
    one, every = timed(*(asking(examples.tree, 1000, ask) for ask in (first, Network.marginals)))
    assert one[2].isclose(every[2]["x0"])
    met.append(every[0] <= 4 * one[0])
    print(
        f"All marginals of a tree of 1,000: {every[0] * 1e3:.0f} ms, one {one[0] * 1e3:.0f} ms, "
        f"{every[0] / one[0]:.2f} times its cost (target at most 4)."
    )
    sizes = (1000, 10_000, 40_000)
    for build in (examples.chain, examples.tree):
        times = [run[0] for run in timed(*(asking(build, n, first) for n in sizes), repeat=2)]
        met.append(times[2] <= 1.5 * 4 * times[1])
        for size, seconds in zip(sizes, times, strict=True):
            each = seconds / size * 1e6
            print(f"A {build.__name__} of {size:,}: {seconds:.3f} s, {each:.0f} µs a variable.")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
