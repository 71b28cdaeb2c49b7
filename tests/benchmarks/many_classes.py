"""ODE-BPA on many classes: `python -m tests.benchmarks.many_classes`."""

import resource
import time

from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

from evidframe.errors import TooLargeError
from evidframe.sklearn import EvidentialClassifier


def report(rows, features, classes, decision, rule="dempster"):
    train = 20 * classes
    X, y = make_blobs(train + rows, features, centers=classes, center_box=(-2, 2))
    model = EvidentialClassifier("ode", rule, decision=decision).fit(X[:train], y[:train])
    start, outcome = time.process_time(), "done"
    try:
        model.predict_proba(X[train:])
    except TooLargeError:
        outcome = "refused"
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        f"{rows:,} rows, {features} features, {classes:,} classes, by {rule} and {decision}: "
        f"{outcome} after {seconds:.2f} s; peak of the process so far {peak // 1024} MB"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        report(20_000, 16, 26, "pignistic")
        for classes in 10, 100, 1000:
            report(1000, 32, classes, "plausibility")
        for classes in 100, 1000:
            report(1000, 32, classes, "pignistic")
        report(1000, 32, 100, "pignistic", "sampled_dempster")
