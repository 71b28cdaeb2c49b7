"""What `evidframe evaluate --json` prints."""

import math
from collections import Counter
from typing import Any

import attrs

from evidframe.experiments import Comparison, Robustness, Scores, statistics
from evidframe.io import Dataset


def as_document(
    comparison: Comparison, study: Robustness | None, control: str | None, *, confusion: bool
) -> dict[str, object]:
    """The results as plain dictionaries and lists."""
    entries = [_entry(comparison, dataset, confusion) for dataset in comparison.datasets]
    document: dict[str, object] = entries[0] if len(entries) == 1 else {"datasets": entries}
    if comparison.can_rank(control):
        document["statistics"] = _statistics(comparison.scores(), control)
    elif comparison.can_test(control):
        tests = comparison.t_tests(control=control)
        document["statistics"] = {"corrected_t_test": [_finite(attrs.asdict(t)) for t in tests]}
    if study:
        failures = [attrs.asdict(failure) for failure in study.failures]
        document["robustness"] = {"results": study.rows(), "failures": failures}
    return document


def _entry(comparison: Comparison, dataset: Dataset, confusion: bool) -> dict[str, object]:
    results: dict[str, dict[str, object]] = {}
    for metric in comparison.metrics:
        for method, (mean, deviation) in comparison.summary(metric)[dataset.name].items():
            result = results.setdefault(method, {"method": method})
            result |= {metric: mean, f"{metric}_deviation": deviation}
    for method, result in results.items() if confusion else ():
        result["confusion"] = comparison.confusion(method, dataset.name).counts.tolist()
    repeats, folds = comparison.splits(dataset.name)
    return {
        "dataset": dataset.name,
        "rows": len(dataset.labels),
        "features": len(dataset.feature_names),
        "classes": dict(sorted(Counter(dataset.labels.tolist()).items())),
        "target": dataset.target,
        "ignored": dataset.ignored,
        "repeats": repeats,
        "folds": folds,
        "results": list(results.values()),
        "failures": [attrs.asdict(f) for f in comparison.failures if f.dataset == dataset.name],
        "leaking_features": comparison.leaks[dataset.name],
    }


def _statistics(scores: Scores, control: str | None) -> dict[str, object]:
    return {
        "average_ranks": scores.average_ranks(),
        "friedman": attrs.asdict(statistics.friedman(scores)),
        "iman_davenport": _finite(attrs.asdict(statistics.iman_davenport(scores))),
        "wilcoxon": [attrs.asdict(test) for test in statistics.wilcoxon(scores, control)],
        "rank_test": [attrs.asdict(test) for test in statistics.rank_test(scores, control)],
        "critical_difference": statistics.critical_difference(scores),
    }


def _finite(test: dict[str, Any]) -> dict[str, object]:  # Any: the fields of a test
    """A test with None for an infinite statistic, since JSON has no infinity."""
    return test | {"statistic": None} if math.isinf(test["statistic"]) else test
