"""Accuracy under feature noise and conflicting evidence, after the ODE-BPA paper."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import attrs
import numpy as np

from evidframe.arrays import BoolArray, FloatArray
from evidframe.errors import SettingError, nearest
from evidframe.experiments.datasets import DataSources, load_datasets, missing, text_columns
from evidframe.experiments.folds import FOLDS, CrossValidation, Fold
from evidframe.experiments.method_names import Classifier, Methods, classifiers
from evidframe.experiments.metrics import accuracy
from evidframe.experiments.runner import Failure, Measurement, Progress, Trial, run_folds
from evidframe.experiments.tables import figure
from evidframe.io import Dataset
from evidframe.io.output import PathLike
from evidframe.primitives import Numbers, SupportSources, normalized_supports
from evidframe.report import Report, Section
from evidframe.roles.features import Cells
from evidframe.sklearn import EvidentialClassifier
from evidframe.text_table import TextTable, csv_lines

NOISE_LEVELS = (0.0, 0.05, 0.1, 0.15, 0.2)
RATIOS = tuple(step / 10 for step in range(11))
_HEADER = ("dataset", "method", "noise", "feature", "conflict_ratio", "accuracy")
_ROWS_AT_ONCE = 1_024
_MIN_LOG_SUM = -700.0  # a logarithm far below this would swallow the shares added to it


@attrs.frozen(eq=False)
class Curves:
    """One method's mean accuracy on one data set.

    Attributes:
        dataset: The name of the data set.
        method: The name of the method.
        noisy: The accuracy at each noise level, with no conflict.
        conflicted: For each disturbed feature, the accuracy at each noise level with every test
            row in conflict. It is empty for a method that has no supports to disturb.
    """

    dataset: str
    method: str
    noisy: FloatArray
    conflicted: Mapping[str, FloatArray]

    def at(self, feature: str, ratios: Sequence[float]) -> FloatArray:
        """The accuracy by noise level and by the share of test rows in conflict.

        Rows are classified one by one, so the mean over every way to pick that share is exactly
        linear in it, and no rows need be drawn.
        """
        loss = self.noisy - self.conflicted[feature]
        return self.noisy[:, None] - np.outer(loss, ratios)


@attrs.frozen(eq=False, repr=False)
class Robustness:
    """The result of `stress`.

    Attributes:
        noise: The noise levels.
        curves: Those of each method on each data set that it finished.
        failures: Each method that raised on a data set, and why.
    """

    noise: tuple[float, ...]
    curves: tuple[Curves, ...]
    failures: tuple[Failure, ...]

    def rows(self, ratios: Sequence[float] = RATIOS) -> list[dict[str, str | float | None]]:
        """Tidy rows of data set, method, noise, feature, conflict ratio and accuracy.

        A row whose feature is None has noise alone.
        """
        return [
            dict(zip(_HEADER, (curves.dataset, curves.method, *point), strict=True))
            for curves in self.curves
            for point in self._points(curves, ratios)
        ]

    def report(self) -> Report:
        """Accuracy by noise level, then with each feature in conflict at the middle level."""
        middle = len(self.noise) // 2
        by_noise = TextTable(
            ["data set", "method", *(f"noise {level:g}" for level in self.noise)],
            [[c.dataset, c.method, *map(figure, c.noisy)] for c in self.curves],
        )
        ratios = RATIOS[::2]
        disturbed = dict.fromkeys((c.dataset, name) for c in self.curves for name in c.conflicted)
        by_ratio = TextTable(
            ["data set", "feature", "method", *(f"{ratio:.0%}" for ratio in ratios)],
            [
                [c.dataset, feature, c.method, *map(figure, c.at(feature, ratios)[middle])]
                for dataset, feature in disturbed
                for c in self.curves
                if c.dataset == dataset and feature in c.conflicted
            ],
        )
        sections = [Section("Accuracy (%) under noise", by_noise, tuple(map(str, self.failures)))]
        if by_ratio.rows:
            spared = dict.fromkeys(c.method for c in self.curves if not c.conflicted)
            note = (
                "These methods have no support for each feature that could be put in conflict, "
                f"so they met the noise alone: {', '.join(spared)}."
            )
            title = f"Accuracy (%) by share of rows in conflict, at noise {self.noise[middle]:g}"
            sections.append(Section(title, by_ratio, (note,) if spared else ()))
        return Report(sections)

    def to_csv(self) -> str:
        """The tidy rows as CSV, with every digit."""
        return csv_lines([_HEADER, *(row.values() for row in self.rows())])

    def __repr__(self) -> str:
        return str(self.report())

    def _points(
        self, curves: Curves, ratios: Sequence[float]
    ) -> Iterator[tuple[float, str | None, float, float]]:
        for level, value in zip(self.noise, curves.noisy.tolist(), strict=True):
            yield level, None, 0.0, value
        for feature in curves.conflicted:
            for (level, ratio), value in np.ndenumerate(curves.at(feature, ratios)):
                yield self.noise[level], feature, ratios[ratio], float(value)


def stress(
    methods: Methods,
    datasets: DataSources,
    *,
    noise: Iterable[float] = NOISE_LEVELS,
    features: Iterable[str | int] | None = None,
    mixing: float = 0.5,
    folds: int | Mapping[str, int] = FOLDS,
    repeats: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: Progress = True,
) -> Robustness:
    r"""Disturb the test rows of a cross-validation, by Equations 18 and 19 of the ODE-BPA paper.

    Every numeric feature gets noise, $x' = x + \sigma s \epsilon$, with $s$ its deviation in the
    training rows and $\epsilon$ standard normal, the same for all methods. Then one feature at a
    time has its normalised supports mixed with a conflicting vector,
    $A_f = (1 - \lambda) A_n + \lambda A_c$. The paper leaves $A_c$ open; here it is uniform over
    the wrong classes. A method with no per-feature supports meets the noise alone.

    Args:
        methods: As for `compare`.
        datasets: As for `compare`.
        noise: The levels $\sigma$.
        features: The features to put in conflict, by name or by position from 1; by default all.
        mixing: The weight $\lambda$ of the conflicting vector.
        folds: As for `compare`, which gives the same folds.
        repeats: As for `compare`.
        seed: Fixes the folds and the noise.
        jobs: As for `compare`.
        checkpoint: As for `compare`. One file can serve both.
        progress: As for `compare`.
    """
    levels = tuple(sorted(set(map(float, noise))))
    if not levels or not all(0 <= level < math.inf for level in levels):
        raise SettingError(f"noise needs levels of 0 or more, such as (0, 0.1), but is {levels}.")
    if not 0 <= mixing <= 1:
        raise SettingError(f"mixing must lie between 0 and 1, but is {mixing}.")
    if features is not None:
        features = (features,) if isinstance(features, str | int) else tuple(features)
    probe, plan = _Disturbing(levels, features, mixing), CrossValidation(folds, repeats, seed)
    loaded = load_datasets(datasets)
    names = {data.name: [data.feature_names[at] for at in probe.columns(data)] for data in loaded}
    trials, failures = run_folds(
        classifiers(methods),
        loaded,
        probe,
        plan,
        jobs=jobs,
        checkpoint=checkpoint,
        progress=progress,
    )

    def curves(trial: Trial) -> Curves:
        noisy, *conflicted = trial.values.mean(axis=(0, 1)).reshape(len(levels), -1).T
        by_feature = dict(zip(names[trial.dataset], conflicted, strict=False))
        return Curves(trial.dataset, trial.method, noisy, by_feature)

    return Robustness(levels, tuple(map(curves, trials)), failures)


@attrs.frozen
class _Disturbing:
    noise: tuple[float, ...]
    features: tuple[str | int, ...] | None
    mixing: float

    def columns(self, dataset: Dataset) -> list[int]:
        names = dataset.feature_names
        if self.features is None:
            return list(range(len(names)))
        places: dict[str, int] = {str(at + 1): at for at in range(len(names))}
        places |= {name: at for at, name in enumerate(names)}
        for feature in self.features:
            if str(feature) not in places:
                raise SettingError(
                    f"{dataset.name} has no feature {feature!r}.{nearest(str(feature), names)} "
                    f"Give a name, or a position from 1 to {len(names)}."
                )
        chosen = (f - 1 if isinstance(f, int) else places[f] for f in self.features)
        return list(dict.fromkeys(chosen))

    def __call__(self, classifier: Classifier, fold: Fold) -> Measurement:
        labels, add_noise, scores = fold.test()[1], _noise(fold), []
        for level in self.noise:
            features = add_noise(level)
            scores.append(accuracy(classifier.predict(features), labels))
            disturbed = _in_conflict(
                classifier, features, labels, self.columns(fold.dataset), self.mixing
            )
            scores += [accuracy(predicted, labels) for predicted in disturbed]
        return Measurement(scores)


def _noise(fold: Fold) -> Callable[[float], Cells]:
    """The fold's test rows as a function of the noise level."""
    train, test = fold.train()[0], fold.test()[0]
    numeric = ~text_columns(fold.dataset.features) & ((~missing(train)).sum(axis=0) > 1)
    values, known = test[:, numeric].astype(np.float64), train[:, numeric].astype(np.float64)
    # The deviation of equal numbers is rounding error, which a floored model would take as real.
    varies = np.nanmax(known, axis=0) > np.nanmin(known, axis=0)
    deviations = np.nanstd(known, axis=0, ddof=1) * varies
    steps = deviations * np.random.default_rng(fold.seed).standard_normal(values.shape)

    def at(level: float) -> Cells:
        noisy = test.astype(object if test.dtype == object else np.float64)
        noisy[:, numeric] = values + level * steps
        return noisy

    return at


def _in_conflict(
    classifier: Classifier, features: Cells, labels: Cells, columns: list[int], mixing: float
) -> list[Cells]:
    """The predictions with each of these features in conflict, if the classifier has supports."""
    if not isinstance(classifier, EvidentialClassifier):
        return []
    model, classes = classifier.generator_.model, classifier.classes_
    if not isinstance(model, SupportSources):
        return []
    coded = classifier.generator_.coding.encode(features)
    places = np.empty((len(columns), len(labels)), dtype=np.intp)
    for start in range(0, len(labels) if columns else 0, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        logs = model.log_supports(coded[rows])
        mixed = model.sources_from(_mixed(logs, classes[:, None] != labels[rows], mixing))
        sources = model.sources_from(logs)
        for at, column in enumerate(columns):
            masses = [*sources.masses[:column], mixed.masses[column], *sources.masses[column + 1 :]]
            result = classifier.fuse(attrs.evolve(sources, masses=masses))
            places[at, rows] = result.decision.forced_index
    return list(classes[places])


def _mixed(logs: Numbers, wrong: BoolArray, mixing: float) -> Numbers:
    """Equation 19 on log supports (classes, features, rows), given the wrong classes by row.

    The supports keep their sum and any phase, which matter to some mappings.
    """
    shares = normalized_supports(logs.real)
    conflicting = wrong / np.maximum(wrong.sum(axis=0), 1)
    log_sum = np.maximum(logs.real.max(axis=0) - np.log(shares.max(axis=0)), _MIN_LOG_SUM)
    with np.errstate(divide="ignore"):
        mixed: Numbers = np.log((1 - mixing) * shares + mixing * conflicting[:, None]) + log_sum
    return mixed + 1j * logs.imag if np.iscomplexobj(logs) else mixed
