"""Time `fit` and `predict_proba` of each generator: `python -m tests.benchmarks.generators`."""

import argparse
import time

import numpy as np

from evidframe.sklearn import EvidentialClassifier

NAMES = (
    "ode xu xu_kernel wang fu kang triangular triangular_open otsu gaussian_deng "
    "complex_gaussian:phase=0.2 complex_gaussian:phase=auto knn rbf calibration "
    "calibration:model=binned"
)
RULES = {"triangular_open": "mgcr"}


def milliseconds(work, *arguments):
    times = []
    while len(times) < 5 and sum(times) < 2:
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES.split())
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 2000, 20000])
    parser.add_argument("--features", type=int, default=13)
    parser.add_argument("--classes", type=int, default=3)
    options = parser.parse_args()
    random = np.random.default_rng(0)
    centres = random.normal(size=(options.classes, options.features)) / 2
    print(f"ms to fit / to predict as many new rows, for {options.rows} rows")
    for name in options.names:
        model = EvidentialClassifier(name, RULES.get(name.partition(":")[0]))
        cells = []
        for rows in options.rows:
            y = np.arange(rows) % options.classes
            seen, new = centres[y] + random.normal(size=(2, rows, options.features))
            fit = milliseconds(model.fit, seen, y)
            cells.append(f"{fit:8.1f} /{milliseconds(model.predict_proba, new):8.1f}")
        print(f"{name:28}", *cells, flush=True)


if __name__ == "__main__":
    main()
