"""Time a stacked batch against a loop over its rows: `python -m tests.benchmarks.stacks`.

Each case draws a frame, the sources and their focal sets, and fuses them by Dempster's rule.
"""

import random
import statistics
import time
import timeit

from threadpoolctl import threadpool_limits

from evidframe import Frame, RealMass
from evidframe.methods import Dempster
from evidframe.text_table import TextTable

CASES = 40


def random_mass(frame, most_sets):
    sizes = (random.randint(1, len(frame)) for _ in range(random.randint(1, most_sets)))
    sets = {frozenset(random.sample(frame.labels, size)) for size in sizes} | {frame.theta}
    return RealMass(frame, {focal: random.uniform(0.1, 1) for focal in sets}, repair="rescale")


def speed_up(rows):
    frame = Frame.of(range(random.choice([2, 3, 5, 8, 12, 20, 30, 60, 100])))
    sources, most_sets = random.randint(2, 5), random.choice([1, 3, 6])
    cases = [[random_mass(frame, most_sets) for _ in range(sources)] for _ in range(rows)]
    batches, fuse = [RealMass.stack(each) for each in zip(*cases, strict=True)], Dempster().combine
    stacked, looped = (
        min(timeit.repeat(work, timer=time.process_time, number=1 + 100 // rows, repeat=3))
        for work in (lambda: fuse(batches), lambda: list(map(fuse, cases)))
    )
    return looped / stacked, f"{len(frame)} labels, {sources} sources, up to {most_sets + 1} sets"


def main():
    lines = []
    for rows in 3, 20, 100, 1000:
        with threadpool_limits(1):
            found = sorted(speed_up(rows) for _ in range(CASES))
        median, (least, case) = statistics.median(ratio for ratio, _ in found), found[0]
        lines.append([f"{rows:,}", f"{median:.2g}×", f"{least:.2g}×", case])
    print(TextTable(["Rows", "Median speed-up", "Least", "Where"], lines).to_markdown())


if __name__ == "__main__":
    main()
