"""Forward and backward through Dempster's rule, beside torchbelief, and growth with the size.

python -m tests.benchmarks.gradients
"""

import functools
import sys
import time
import timeit

import torch
import torchbelief

from evidframe import Frame
from evidframe.methods import Dempster
from evidframe.torch import TensorMass, fuse

SOURCES, BATCHES = 4, (64, 256, 4096)
ROWS = [("dense", 3, 2), ("dense", 6, 4), ("Dirichlet", 10, 50)]


def random_input(layout, classes, rows, sources=SOURCES):
    if layout == "dense":
        masses = torch.randn(sources, rows, 2**classes - 1).softmax(-1)
        values = torch.nn.functional.pad(masses, (1, 0))
    else:
        values = torch.nn.functional.softplus(3 * torch.randn(sources, rows, classes))
    return [x.clone().requires_grad_() for x in values]


def ours(layout, frame, inputs):
    build = TensorMass.from_dense if layout == "dense" else TensorMass.from_dirichlet
    return fuse(Dempster(), [build(frame, x) for x in inputs]).pignistic()


def theirs(layout, frame, inputs):
    masses = (
        inputs if layout == "dense" else [torchbelief.from_dirichlet(frame, x + 1) for x in inputs]
    )
    return torchbelief.pignistic(torchbelief.combine(masses, frame, "dempster")[0], frame)


def step(forward, inputs):
    """BetP of the fusion, and the gradients of a loss on it."""
    probabilities = forward(inputs)
    return probabilities, torch.autograd.grad(-probabilities[:, 0].log().sum(), inputs)


def seconds(*calls):
    """The least time of each, from runs that take turns."""
    best = []
    for _ in range(7):
        best.append([])
        for call in calls:
            once = timeit.timeit(call, timer=time.process_time, number=1)
            number = max(1, min(20, int(0.03 / max(once, 1e-4))))
            best[-1].append(timeit.timeit(call, timer=time.process_time, number=number) / number)
    return [min(column) for column in zip(*best, strict=True)]


def compare(layout, classes, rows):
    labels, inputs = [f"c{at}" for at in range(classes)], random_input(layout, classes, rows)
    forwards = [
        functools.partial(ours, layout, Frame.of(labels)),
        functools.partial(theirs, layout, torchbelief.Frame(classes)),
    ]
    (own, own_slopes), (peer, peer_slopes) = (step(forward, inputs) for forward in forwards)
    torch.testing.assert_close(own, peer, rtol=1e-3, atol=1e-5)
    first = layout == "dense"  # a closed world has no mass on ∅, and so no gradient there
    torch.testing.assert_close(
        own_slopes[0][:, first:], peer_slopes[0][:, first:], rtol=1e-2, atol=1e-2
    )
    return seconds(*(functools.partial(step, forward, inputs) for forward in forwards))


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    is_met = True
    for layout, classes, target in ROWS:
        for rows in BATCHES:
            own, peer = compare(layout, classes, rows)
            is_met &= peer / own >= target
            print(
                f"{SOURCES} {layout} sources, {classes} classes, {rows:,} rows: "
                f"{1e3 * own:.2f} ms, torchbelief {1e3 * peer:.2f} ms, "
                f"{peer / own:.1f}x (target {target}x)",
                flush=True,
            )
    for sources, classes in (4, 100), (4, 1000), (4, 10_000), (40, 10), (400, 10):
        forward = functools.partial(ours, "Dirichlet", Frame.of(range(classes)))
        inputs = random_input("Dirichlet", classes, 256, sources)
        (own,) = seconds(functools.partial(step, forward, inputs))
        print(f"{sources} Dirichlet sources, {classes:,} classes, 256 rows: {1e3 * own:.1f} ms")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
