"""An ECM iteration against Python evclust and KMeans: `python -m tests.benchmarks.clustering`.

Rows have 4 features and form 3 blobs, and all 8 sets are focal. A time is the processor time of a
whole fit from a given start, divided by its iterations, so it includes a share of the set-up.
evclust pins old versions of other libraries, so install it like this:

    pip install --no-deps evclust==0.2.1 seaborn
"""

import sys
import time
import timeit

import numpy as np
from evclust.ecm import ecm
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

from evidframe.sklearn import Evclus, EvidentialCMeans
from evidframe.text_table import TextTable

TARGET_ROWS, TARGET_AGAINST_EVCLUST, TARGET_AGAINST_K_MEANS = 20_000, 1000, 0.25


def per_iteration(model, X, repeat=7):
    seconds = timeit.repeat(lambda: model.fit(X), timer=time.process_time, number=1, repeat=repeat)
    return min(seconds) / model.n_iter_


def ours(start, **settings):
    return EvidentialCMeans(3, focal_sets="full", beta=2, delta=10, init=start, **settings)


def evclust_per_iteration(X, start):
    """Its tolerance is absolute, so a huge one stops it at the second iteration."""
    began = time.process_time()
    result = ecm(X, 3, g0=start.copy(), epsi=1e300, disp=False)
    seconds = time.process_time() - began
    centres = ours(start, max_iter=2, tol=0).fit(X).cluster_centers_
    np.testing.assert_allclose(centres, result["g"], atol=1e-9)
    return seconds / 2


def main():
    table, is_met = [], False
    for rows in 150, 2000, TARGET_ROWS, 200_000:
        X, _ = make_blobs(rows, 4, centers=3, center_box=(-2, 2))
        start = X[:3] + 0.01  # evclust divides by 0 if a centre is a row
        own = per_iteration(ours(start), X)
        k_means = per_iteration(KMeans(3, init=start), X) / own
        cells = [f"{rows:,}", f"{1000 * own:.3g}", f"{k_means:.2f}x", "", ""]
        if rows <= TARGET_ROWS:
            evclust = evclust_per_iteration(X, start) / own
            sweep = per_iteration(Evclus(partners=50, n_init=1, max_iter=20, tol=0), X, repeat=1)
            cells[3:] = f"{evclust:,.0f}x", f"{1000 * sweep:.3g}"
        if rows == TARGET_ROWS:
            is_met = evclust >= TARGET_AGAINST_EVCLUST and k_means >= TARGET_AGAINST_K_MEANS
        table.append(cells)
    header = ["Rows", "ECM iteration, ms", "Against KMeans", "Against evclust", "Evclus sweep, ms"]
    print(TextTable(header, table).to_markdown())
    print(f"The targets at {TARGET_ROWS:,} rows are {'met' if is_met else 'missed'}.")
    sys.exit(not is_met)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
