"""Time every combination rule: `python -m tests.benchmarks.rules [NAME ...]`.

Sources have 4 focal sets on 3 hypotheses. A time is the least processor time of 5 runs.
"""

import functools
import sys
import time
import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from evidframe import Frame, registry
from evidframe.errors import TooLargeError, UndefinedError
from evidframe.text_table import TextTable

FRAME = Frame.of(["a", "b", "c"])
SETTINGS = {
    "sequential": "rule=pcr6",
    "normalized": "rule=cautious",
    "switch": "low=dempster,high=yager,threshold=0.5",
    "mahler": "prior={'a': 0.5, 'b': 0.3, 'c': 0.2}",
    "dsm_hybrid": "model=[['a', 'b'], ['c']]",
}
# title: sources, rows, calls in a run, units in a second
WORKS = {
    "One pair, µs": (2, None, 200, 1e6),
    "13 sources × 10,000 rows, ms": (13, 10_000, 1, 1e3),
    "1,000 sources, ms": (1000, None, 1, 1e3),
}


def source(kind, rows, rng):
    masks = [*rng.choice(range(1, FRAME.full), 3, replace=False).tolist(), FRAME.full]
    if kind.is_open:
        masks[0] = 0
    values = rng.dirichlet(np.ones(4), rows).T
    return kind(FRAME, dict(zip(map(FRAME.decode, masks), values, strict=True)))


def timed(rule, count, rows, calls, units):
    rng = np.random.default_rng(0)
    fuse = functools.partial(
        rule.combine, [source(rule.accepts[0], rows, rng) for _ in range(count)]
    )
    try:
        seconds = min(timeit.repeat(fuse, timer=time.process_time, number=calls, repeat=5))
    except (TooLargeError, UndefinedError):
        return "refused"
    return f"{float(f'{seconds / calls * units:.2g}'):g}"


def built(name, count):
    if name == "grouped":
        halves = [range(count // 2), range(count // 2, count)]
        return registry.rule(name, groups=halves, within="dempster", between="dempster")
    return registry.rule(f"{name}:{SETTINGS[name]}" if name in SETTINGS else name)


def main(*names):
    rows = []
    with threadpool_limits(1):
        for name in names or [entry.name for entry in registry.entries("rule")]:
            rows.append([name, *(timed(built(name, work[0]), *work) for work in WORKS.values())])
    print(TextTable(["Rule", *WORKS], rows).to_markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
