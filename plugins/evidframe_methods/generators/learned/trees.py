"""The source that finds thresholds and their interactions: a random forest."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from evidframe.primitives import FloatArray, Numbers
from evidframe_methods.generators.learned.examples import Examples

_TREES = 100
_MAX_DRAWS = 20_000
_MAX_BYTES = 2**28
_NODE_BYTES = 64
_PRIOR_SHARE = 0.05


@attrs.frozen(eq=False)
class Trees:
    """Scores that are the logarithms of a forest's votes."""

    trees: Sequence[Any]  # Any: scikit-learn's untyped decision trees

    @classmethod
    def learn(
        cls, examples: Examples, checked: int, rng: np.random.Generator
    ) -> tuple[Trees, FloatArray]:
        """The forest, and its out-of-bag scores for the first `checked` rows.

        The trees are grown one by one: scikit-learn's forest costs more than they do on small
        data, and would score every row of large data.
        """
        from sklearn import config_context
        from sklearn.tree import DecisionTreeClassifier

        draws = min(len(examples), _MAX_DRAWS)
        leaves = _MAX_BYTES // (2 * _TREES * (_NODE_BYTES + 8 * examples.class_count))
        grown = {"max_features": "sqrt", "max_leaf_nodes": leaves if leaves < draws else None}
        state = np.random.RandomState(rng.integers(2**32))
        trees, votes = [], np.zeros((checked, examples.class_count))
        with config_context(skip_parameter_validation=True), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # once for each tree
            for _ in range(_TREES):
                bag = np.bincount(rng.integers(len(examples), size=draws), minlength=len(examples))
                tree = DecisionTreeClassifier(**grown, random_state=state)
                tree.fit(
                    examples.points, examples.classes, bag * examples.weights, check_input=False
                )
                left_out = np.flatnonzero(bag[:checked] == 0)
                votes[left_out] += tree.tree_.predict(examples.points[left_out])
                trees.append(tree.tree_)
        return cls(trees), _as_logits(votes)

    def scores(self, points: Numbers) -> FloatArray:
        return _as_logits(np.asarray(sum(tree.predict(points) for tree in self.trees)))


def _as_logits(votes: FloatArray) -> FloatArray:
    shares = votes.T / votes.sum(axis=1).clip(1)
    logits: FloatArray = np.log(shares + _PRIOR_SHARE / len(shares) ** 0.5)
    return logits
