"""Put the classes in order of support."""

import numpy as np

from evidframe.primitives import FloatArray, Numbers

EQUAL = 1 - 1e-12
"""A support that is at least this share of a larger one equals it, up to round-off."""

_FEW_CLASSES = 6
_MANY_CASES = 256


def descending(supports: FloatArray) -> FloatArray:
    """Sort along the first axis, largest first."""
    if len(supports) > _FEW_CLASSES or supports.size < _MANY_CASES * len(supports):
        return np.sort(supports, axis=0)[::-1]
    ranked = np.empty_like(supports)  # inserting whole rows beats a sort call for each case
    ranked[0] = supports[0]
    for end in range(1, len(ranked)):
        new = supports[end]
        np.minimum(ranked[end - 1], new, out=ranked[end])
        for at in range(end - 1, -1, -1):
            np.maximum(ranked[at], new, out=ranked[at])
            if at:
                np.minimum(ranked[at], ranked[at - 1], out=ranked[at])
    return ranked


def running_sums(ranked: Numbers) -> Numbers:
    """Cumulative sums along the first axis, in place."""
    if ranked.size < _MANY_CASES * len(ranked):
        return np.cumsum(ranked, axis=0, out=ranked)
    for at in range(1, len(ranked)):  # as for sorting, whole rows are faster
        ranked[at] += ranked[at - 1]
    return ranked
