"""What is measured of a fitted classifier on the test rows of a fold."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer, get_scorer_names

from evidframe.errors import DataError, SettingError, nearest
from evidframe.experiments.folds import Fold
from evidframe.experiments.method_names import Classifier
from evidframe.experiments.runner import Measurement
from evidframe.io import Dataset
from evidframe.lookup.registry import registry
from evidframe.roles.features import Cells
from evidframe.sklearn.base import FusingClassifier

Scorer = Callable[[Any, Cells, Cells], float]  # Any: a scorer may use more than `predict`
"""Scores a fitted classifier on features and labels, as in scikit-learn. Higher is better."""

Metrics = str | Scorer | Iterable[str | Scorer] | Mapping[str, str | Scorer]
"""Scorers or their names. A mapping names them."""

_TAKEN_NAMES = ("accuracy", "dataset", "method", "repeat", "fold", "seconds")


def accuracy(predicted: ArrayLike, labels: Cells) -> float:
    """The share of right answers."""
    if np.shape(predicted) != labels.shape:
        raise DataError(
            f"predict gave shape {np.shape(predicted)} for {len(labels)} rows. "
            "It must give one label for each row."
        )
    return float(np.mean(np.asarray(predicted) == labels))


def _set_utility(pair: float, classifier: Classifier, features: Cells, labels: Cells) -> float:
    """The mean utility of sets of classes (Zaffalon, Corani and Mauá, 2012).

    A wrong set earns 0. A right one earns a quadratic in 1 / size, which is 1 for a single class
    and `pair` for two. A classifier that gives no sets scores its accuracy.
    """
    if not hasattr(classifier, "predict_set"):
        return accuracy(classifier.predict(features), labels)
    own = classifier.pipeline_.decision if isinstance(classifier, FusingClassifier) else None
    is_usual = own in (None, registry.decision("pignistic"))  # which never hedges
    sets = classifier.predict_set(features, *([] if is_usual else [own]))
    answers = zip(sets, labels.tolist(), strict=True)
    shares = np.array([1 / len(chosen) if label in chosen else 0 for chosen, label in answers])
    return float(np.mean(shares + (4 * pair - 2) * shares * (1 - shares)))


_SET_SCORERS = {"u65": partial(_set_utility, 0.65), "u80": partial(_set_utility, 0.8)}


def is_share(metric: str) -> bool:
    """Whether tables show this metric in percent."""
    return metric.endswith("accuracy") or metric in _SET_SCORERS


@attrs.frozen
class Scoring:
    """Measures accuracy, the other scorers, and which class is taken for which."""

    others: Mapping[str, str | Scorer]

    @classmethod
    def of(cls, metrics: Metrics) -> Self:
        """Check the metrics, and give each a name."""
        if isinstance(metrics, Mapping):
            named = [(str(name), metric) for name, metric in metrics.items()]
        else:
            given = [metrics] if isinstance(metrics, str) or callable(metrics) else metrics
            named = [(_name(metric), metric) for metric in dict.fromkeys(given)]
        others: dict[str, str | Scorer] = {}
        for name, metric in named:
            _scorer(metric)
            if name == metric == "accuracy":
                continue
            if name in others or name in _TAKEN_NAMES:
                raise SettingError(
                    f"The name {name!r} is taken. Give the metrics as a dictionary, with a name "
                    "of its own for each."
                )
            others[name] = metric
        return cls(others)

    def check_suits(self, dataset: Dataset) -> None:
        """Refuse a named scorer that does not suit the classes, as it would fail every method."""
        features = np.zeros((len(dataset.labels), 1))
        for name in (metric for metric in self.others.values() if isinstance(metric, str)):
            guesser = DummyClassifier().fit(features, dataset.labels)
            try:
                with warnings.catch_warnings(action="ignore"):
                    _scorer(name)(guesser, features, dataset.labels)
            except ValueError as error:
                forms = [form for form in (f"{name}_macro", f"{name}_ovr") if form in _names()]
                advice = f"Use {forms[0]}, which averages over them." if forms else str(error)
                raise SettingError(
                    f"The metric {name} does not suit the classes of {dataset.name}. {advice}"
                ) from error

    def __call__(self, classifier: Classifier, fold: Fold) -> Measurement:
        features, labels = fold.test()
        predicted = np.asarray(classifier.predict(features))
        others = (_scorer(metric)(classifier, features, labels) for metric in self.others.values())
        scores = [accuracy(predicted, labels), *others]
        places = {label: at for at, label in enumerate(np.unique(fold.dataset.labels).tolist())}
        pairs = Counter(zip(labels.tolist(), predicted.tolist(), strict=True))
        counts = [
            (places[true], places.get(answer, len(places)), count)
            for (true, answer), count in pairs.items()
        ]
        return Measurement(scores, counts)


def _names() -> list[str]:
    return [*get_scorer_names(), *_SET_SCORERS]


def _scorer(metric: str | Scorer) -> Scorer:
    if callable(metric):
        if getattr(metric, "__module__", "").startswith("sklearn.") and hasattr(metric, "__name__"):
            raise SettingError(
                f"{metric.__name__} compares labels, but a scorer takes a classifier and its test "
                f"rows. Wrap it: sklearn.metrics.make_scorer({metric.__name__})."
            )
        return metric
    if metric not in _names():
        raise SettingError(
            f"There is no metric {metric!r}.{nearest(str(metric), _names())} Use u65, u80 or the "
            "name of a scikit-learn scorer, such as balanced_accuracy, f1_macro or neg_log_loss."
        )
    return _SET_SCORERS.get(metric) or get_scorer(metric)


def _name(metric: str | Scorer) -> str:
    if isinstance(metric, str):
        return metric
    wrapped = re.match(r"make_scorer\((\w+)", repr(metric))
    return wrapped[1] if wrapped else getattr(metric, "__name__", type(metric).__name__)
