"""Time each operation of the toolbox on one small mass function and on large batches."""

import functools
import time
import timeit

import numpy as np

from evidframe import Frame, ProductFrame, Refinement, toolbox
from evidframe.methods import Dempster

FRAME = Frame.of(list("abcd"))
PARTS = Refinement({label: [label, label * 2] for label in FRAME})
PRODUCT = ProductFrame({"x": FRAME, "y": [0, 1, 2]})
SHAPES = [(), (10_000,), (100_000,)]


def operations(shape):
    """Each function with its arguments. Every row has its own four focal sets, and Θ."""
    random = np.random.default_rng(0)
    m, other = (
        toolbox.random_mass(FRAME, seed=random, shape=shape).discount(reliability=0.9) for _ in "12"
    )
    p, call = random.dirichlet(np.ones(4), shape), functools.partial
    return [
        call(toolbox.simple_support, FRAME, "a", p[..., 0]),
        call(toolbox.bayesian, FRAME, p),
        call(toolbox.from_possibility, FRAME, p / p.max(axis=-1, keepdims=True)),
        call(toolbox.from_likelihoods, FRAME, p),
        call(toolbox.generalized_bayes, FRAME, p),
        call(toolbox.random_mass, FRAME, seed=random, shape=shape),
        call(toolbox.from_probabilities, FRAME, p, reliability=0.9),
        call(toolbox.from_labels, FRAME, np.array(FRAME.labels)[p.argmax(-1)], precision=0.9),
        call(toolbox.from_dirichlet, FRAME, p),
        call(toolbox.from_logits, FRAME, np.log(p)),
        call(toolbox.belief, m),
        call(toolbox.plausibility, m),
        call(toolbox.commonality, m),
        call(toolbox.from_belief, FRAME, toolbox.belief(m)),
        call(toolbox.from_plausibility, FRAME, toolbox.plausibility(m)),
        call(toolbox.from_commonality, FRAME, toolbox.commonality(m)),
        call(toolbox.conjunctive_weights, m),
        call(toolbox.from_weights, toolbox.conjunctive_weights(m)),
        call(toolbox.with_least_weights, [m, other]),
        call(toolbox.condition, m, ("a", "b")),
        call(toolbox.decondition, m, ("a", "b")),
        call(toolbox.decombine, Dempster().combine([m, other]), other),
        call(toolbox.contextual_discount, m, reliability={"a": 0.9, "b": 0.8}),
        call(toolbox.summarize, m, 3),
        call(toolbox.refine, m, PARTS),
        call(toolbox.coarsen, toolbox.refine(m, PARTS), PARTS),
        call(toolbox.extend, m, PRODUCT),
        call(toolbox.marginalize, toolbox.extend(m, PRODUCT), "x"),
        call(toolbox.embed, m, PARTS.fine),
    ]


def seconds(call, number):
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=5)) / number


def main():
    print(f"{'':20}{'one, µs':>10}{'10,000 rows, ms':>18}{'100,000 rows, ms':>18}")
    for one, some, many in zip(*map(operations, SHAPES), strict=True):
        print(
            f"{one.func.__name__:20}{seconds(one, 50) * 1e6:10.0f}"
            f"{seconds(some, 1) * 1e3:18.1f}{seconds(many, 1) * 1e3:18.1f}"
        )


if __name__ == "__main__":
    main()
