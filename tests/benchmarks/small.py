"""Time measures, decisions and the toolbox on one small mass against the peers that have them.

`python -m tests.benchmarks.small [WORD]`. Each round draws fresh masses with four focal sets on
three labels, or fresh numbers for the labels, and the answers are compared. WORD picks rows by
their title.
"""

import functools
import gc
import math
import sys
import time

import numpy as np
import pybelief
import pyds
import torch
import torchbelief

from evidframe import MassFunction, registry, toolbox
from evidframe.text_table import TextTable
from tests.benchmarks import peers
from tests.benchmarks.speed import random_masses

N, CASES, ROUNDS = 3, 100, 7
RANDOM = np.random.default_rng(0)
LIBRARIES = {
    "evidframe": peers.Evidframe(N),
    "pybelief": peers.Pybelief(N),
    "pyds": peers.Pyds(N),
    "evidencelib": peers.Evidencelib(N),
    "torchbelief": peers.Torchbelief(N),
}
LABELS, FRAME, CELLS = peers.labels(N), peers.Evidframe.frame(N), LIBRARIES["torchbelief"].frame
AB, UTILITIES = frozenset("ab"), [[3.0, 0, 1], [0, 2, 1], [1, 1, 1.5]]


def by_torch(name, *arguments, **settings):
    function = getattr(torchbelief, name)
    return lambda *masses: function(*masses, *arguments, CELLS, **settings)


def label_by(name, **settings):
    decide = registry.decision(name, **settings).decide
    return lambda m: decide(m).label


def largest(scores):
    return max(scores, key=scores.get)


def work(title, ours, masses=1, **theirs):
    def draw():
        return [[random_masses(N, 4) for _ in range(CASES)] for _ in range(masses)]

    def load(name, drawn):
        return [list(map(LIBRARIES[name].load, each)) for each in drawn]

    return title, draw, load, {"evidframe": ours, **theirs}


def construction(title, numbers, ours, **theirs):
    """Work that starts from a number for each label, in the form that each library asks for."""
    forms = {
        "evidframe": np.ndarray.tolist,
        "pybelief": lambda x: dict(zip(LABELS, x.tolist(), strict=True)),
        "pyds": lambda x: dict(zip(LABELS, x.tolist(), strict=True)),
        "torchbelief": torch.from_numpy,
    }

    def draw():
        return list(map(numbers, RANDOM.dirichlet(np.ones(N), CASES)))

    def load(name, drawn):
        return [list(map(forms[name], drawn))]

    return title, draw, load, {"evidframe": functools.partial(ours, FRAME), **theirs}


def constructions():
    yield construction(
        "Simple support",
        np.copy,
        lambda frame, x: toolbox.simple_support(frame, AB, x[0]),
        torchbelief=lambda x: torchbelief.simple_support(CELLS, 0b011, x[0], dtype=x.dtype),
    )
    for title, ours in ("Bayesian", toolbox.bayesian), ("Classifier", toolbox.from_probabilities):
        yield construction(
            f"{title} masses from probabilities",
            np.copy,
            ours,
            pybelief=functools.partial(pybelief.MassFunction.from_bayesian, LABELS),
            torchbelief=functools.partial(torchbelief.from_probabilities, CELLS),
        )
    yield construction(
        "Masses from Dirichlet evidence",
        lambda p: 10 * p,
        toolbox.from_dirichlet,
        torchbelief=lambda evidence: torchbelief.from_dirichlet(CELLS, evidence + 1),
    )
    yield construction(
        "Masses from a possibility distribution",
        lambda p: p / p.max(),
        toolbox.from_possibility,
        pyds=pyds.MassFunction.from_possibility,
    )
    yield construction(
        "The generalized Bayesian theorem",
        np.copy,
        toolbox.generalized_bayes,
        pyds=pyds.MassFunction.gbt,
    )


def there_and_back(name, short):
    ours, our_inverse = getattr(toolbox, name), getattr(toolbox, f"from_{name}")
    table, inverse = getattr(pyds.MassFunction, short), getattr(pyds.MassFunction, f"from_{short}")
    tensor, tensor_inverse = by_torch(name), by_torch(f"mass_from_{name}")
    return work(
        f"{name.capitalize()} and back",
        lambda m: our_inverse(FRAME, ours(m)),
        pyds=lambda m: inverse(table(m)),
        torchbelief=lambda m: tensor_inverse(tensor(m)),
    )


def works():
    """A title, how to draw inputs and load them, and each library's way to do the work."""
    cautious, payoffs = registry.rule("cautious").combine, torch.tensor(UTILITIES).double()
    yield work(
        "Deng entropy",
        registry.measure("deng_entropy"),
        pybelief=lambda m: m.entropy_deng(),
        evidencelib=lambda m: m.deng_entropy(),
    )
    yield work(
        "Nonspecificity",
        registry.measure("nonspecificity"),
        pybelief=lambda m: m.specificity(),
        pyds=lambda m: m.hartley_measure(),
    )
    yield work("Strife", registry.measure("strife"), evidencelib=lambda m: m.strife())
    yield work(
        "Pignistic entropy",
        registry.measure("pignistic_entropy"),
        torchbelief=by_torch("pignistic_entropy"),
    )
    yield work(
        "Jousselme distance",
        registry.measure("jousselme"),
        evidencelib=lambda a, b: a.jousselme_distance(b),
        torchbelief=by_torch("jousselme_distance"),
        masses=2,
    )
    yield work(
        "Conflict, as a measure",
        registry.measure("conflict"),
        pybelief=lambda a, b: a.conflict(b),
        masses=2,
    )
    yield work("BetP, as a transform", registry.transform("betp"), pybelief=lambda m: m.pignistic())
    yield work("PnPl", registry.transform("pnpl"), pybelief=lambda m: m.plausibility_transform())
    yield work("DSmP", registry.transform("dsmp"), evidencelib=lambda m: m.dsmp())
    yield work(
        "Decision by BetP",
        label_by("pignistic"),
        pybelief=lambda m: largest(m.pignistic()),
        evidencelib=lambda m: m.decision(),
    )
    yield work(
        "Decision by plausibility",
        label_by("plausibility"),
        pybelief=lambda m: largest(m.plausibility_transform()),
        pyds=lambda m: min(m.max_pl()),
    )
    yield work("Decision by belief", label_by("belief"), pyds=lambda m: min(m.max_bel()))
    for criterion in "pignistic", "lower":
        theirs = by_torch("decide", payoffs, criterion=criterion.replace("lower", "maximin"))
        yield work(
            f"Decision by {criterion} expected utility",
            label_by("expected_utility", utilities=UTILITIES, criterion=criterion),
            torchbelief=lambda m, theirs=theirs: LABELS[theirs(m)],
        )
    for name, short in ("belief", "bel"), ("plausibility", "pl"), ("commonality", "q"):
        yield work(
            f"The {name} of all subsets",
            getattr(toolbox, name),
            pybelief=lambda m, name=f"{name}_function": getattr(m, name)(),
            torchbelief=by_torch(name),
        )
        yield there_and_back(name, short)
    yield work(
        "Conditioning",
        lambda m: toolbox.condition(m, AB),
        pybelief=lambda m: m.condition(AB),
        pyds=lambda m: m.condition(AB),
    )
    yield work(
        "Deconditioning",
        lambda m: toolbox.decondition(m, AB),
        torchbelief=by_torch("decondition", 0b011),
    )
    kept = dict.fromkeys(LABELS, 0.9)
    yield work(
        "Contextual discounting",
        functools.partial(toolbox.contextual_discount, reliability=kept),
        torchbelief=by_torch("contextual_discount", torch.full((N,), 0.9, dtype=torch.float64)),
    )
    weigh, unweigh = by_torch("conjunctive_weights"), by_torch("from_conjunctive_weights")
    yield work(
        "Conjunctive weights and back",
        lambda m: toolbox.from_weights(toolbox.conjunctive_weights(m)),
        torchbelief=lambda m: unweigh(weigh(m)),
    )
    yield work(
        "Decombination of a mass from itself",
        lambda m: toolbox.decombine(m, m),
        torchbelief=lambda m: torchbelief.decombine_conjunctive(m, m, CELLS),
    )
    yield work(
        "The cautious rule",
        lambda *sources: cautious(sources),
        torchbelief=lambda a, b: torchbelief.cautious(a, b, CELLS, normalise=False)[0],
        masses=2,
    )


def as_numbers(library, answer):
    """An answer in a form that all libraries share."""
    if isinstance(answer, MassFunction | pyds.MassFunction) or hasattr(answer, "focal_elements"):
        return peers.dense(N, library.read(answer))
    if isinstance(answer, str):
        return LABELS.index(answer)
    return list(answer.values()) if isinstance(answer, dict) else np.asarray(answer)


def least_times(title, draw, load, functions):
    """The least time of each library. A peer that disagrees with evidframe is left out."""
    times, wrong = dict.fromkeys(functions, math.inf), set()
    for _ in range(ROUNDS):
        inputs = draw()
        for name, function in functions.items():
            library, arguments = LIBRARIES[name], load(name, inputs)
            gc.collect()
            start = time.process_time()
            answers = list(map(function, *arguments))
            times[name] = min(times[name], (time.process_time() - start) / CASES)
            if name == "evidframe":  # the peers settle a tie silently, so those are not compared
                ours = {at: as_numbers(library, x) for at, x in enumerate(answers) if x is not None}
            elif not all(
                np.allclose(x, as_numbers(library, answers[at])) for at, x in ours.items()
            ):
                wrong.add(name)
    for name in wrong:
        print(f"  {name} disagrees on {title}, and is left out", file=sys.stderr)
    return {name: spent for name, spent in times.items() if name not in wrong}


def main(word=""):
    rows = []
    for title, *job in [*works(), *constructions()]:
        if word.casefold() in title.casefold():
            times = least_times(title, *job)
            ours = times.pop("evidframe")
            peer = min(times, key=times.get, default="none")
            theirs = times.get(peer, math.nan)
            cells = f"{ours * 1e6:.3g}", peer, f"{theirs * 1e6:.3g}", f"{theirs / ours:.2g}×"
            rows.append([title, *cells])
    header = ["Work", "evidframe, µs", "Fastest peer", "Its time, µs", "Speed-up"]
    print(TextTable(header, rows).to_markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
