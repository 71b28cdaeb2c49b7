"""Compare classifiers on shared folds."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import attrs
import numpy as np

from evidframe.errors import SettingError
from evidframe.experiments.confusion import Confusion
from evidframe.experiments.datasets import DataSources, load_datasets
from evidframe.experiments.folds import FOLDS, CrossValidation
from evidframe.experiments.leakage import leaking_features
from evidframe.experiments.method_names import Methods, classifiers
from evidframe.experiments.metrics import Metrics, Scoring, is_share
from evidframe.experiments.runner import Failure, Progress, Trial, run_folds
from evidframe.experiments.scores import TIE_DECIMALS, Scores
from evidframe.experiments.statistics import FoldContrast, corrected_t_test
from evidframe.experiments.tables import figure, significance, t_tests
from evidframe.io import Dataset
from evidframe.io.output import PathLike
from evidframe.lazy import lazy
from evidframe.report import Report, Section
from evidframe.text_table import TextTable, csv_lines


class MeanScore(NamedTuple):
    """The mean of a score over all folds, and its sample standard deviation."""

    mean: float
    deviation: float


@attrs.frozen(eq=False, repr=False, slots=False)
class Comparison:
    """The score of every method on every fold.

    Attributes:
        datasets: The data sets, in the order given.
        methods: The names of the methods, in the order given.
        metrics: The names of the scores; accuracy is the first.
        trials: The folds of each method on each data set that it finished.
        failures: Each method that raised on a data set, and why.
    """

    datasets: tuple[Dataset, ...]
    methods: tuple[str, ...]
    metrics: tuple[str, ...]
    trials: tuple[Trial, ...]
    failures: tuple[Failure, ...]

    def rows(self) -> list[dict[str, str | int | float]]:
        """A tidy row for each fold: data set, method, repeat, fold, each score and the seconds."""
        return [
            {"dataset": trial.dataset, "method": trial.method, "repeat": repeat, "fold": fold}
            | dict(zip(self.metrics, trial.values[repeat, fold].tolist(), strict=True))
            | {"seconds": float(trial.seconds[repeat, fold])}
            for trial in self.trials
            for repeat, fold in np.ndindex(trial.seconds.shape)
        ]

    def summary(self, metric: str = "accuracy") -> dict[str, dict[str, MeanScore]]:
        """Each score's mean and deviation, as `{data set: {method: summary}}`."""
        at = self._place_of(metric)
        table: dict[str, dict[str, MeanScore]] = {dataset.name: {} for dataset in self.datasets}
        for trial in self.trials:
            values = trial.values[..., at]
            summary = MeanScore(float(values.mean()), float(values.std(ddof=1)))
            table[trial.dataset][trial.method] = summary
        return table

    @property
    def complete(self) -> list[str]:
        """The methods that finished on every data set."""
        failed = {failure.method for failure in self.failures}
        return [method for method in self.methods if method not in failed]

    def can_test(self, control: str | None = None) -> bool:
        """Whether at least two methods finished everywhere, and the control did not fail."""
        failed = any(failure.method == control for failure in self.failures)
        return len(self.complete) > 1 and not failed

    def can_rank(self, control: str | None = None) -> bool:
        """Whether the methods can be tested, and there are several data sets to rank them on."""
        return len(self.datasets) > 1 and self.can_test(control)

    def t_tests(
        self, metric: str = "accuracy", control: str | None = None, dataset: str | None = None
    ) -> list[FoldContrast]:
        """The `corrected_t_test` of each method on a data set. Name it if there are several."""
        at, name = self._place_of(metric), self._dataset(dataset).name
        scores = {t.method: t.values[..., at] for t in self.trials if t.dataset == name}
        return corrected_t_test(scores, self.splits(name)[1] or 0, control)

    def confusion(self, method: str, dataset: str | None = None) -> Confusion:
        """A method's confusion matrix on a data set. Name it if there are several."""
        data = self._dataset(dataset)
        finished = {trial.method: trial for trial in self.trials if trial.dataset == data.name}
        if method not in finished:
            raise SettingError(
                f"{method!r} has no result on {data.name}. These have: {', '.join(finished)}."
            )
        return Confusion.of(list(map(str, np.unique(data.labels))), finished[method].tallies)

    def splits(self, dataset: str) -> tuple[int, ...] | tuple[None, None]:
        """The repeats and folds run on a data set, or None for both if every method failed."""
        shapes = (trial.seconds.shape for trial in self.trials if trial.dataset == dataset)
        return next(shapes, (None, None))

    def scores(self, metric: str = "accuracy") -> Scores:
        """The mean scores of the methods that finished everywhere, for the statistics."""
        summary, methods = self.summary(metric), self.complete
        means = [[row[method].mean for method in methods] for row in summary.values()]
        return Scores(summary, methods, means)

    @lazy
    def leaks(self) -> dict[str, list[str]]:
        """The features of each data set that give the class away."""
        return {dataset.name: leaking_features(dataset) for dataset in self.datasets}

    def table(self, metric: str = "accuracy") -> TextTable:
        """Mean ± standard deviation, with a row for each data set and its best score in bold."""
        rows, bold = [], set()
        gaps = {
            (f.dataset, f.method): "too large" if f.too_large else "failed" for f in self.failures
        }
        for row, (dataset, found) in enumerate(self.summary(metric).items()):
            texts = {name: figure(*s, percent=is_share(metric)) for name, s in found.items()}
            rows.append(
                [dataset, *(texts.get(name) or gaps[dataset, name] for name in self.methods)]
            )
            means = {name: round(s.mean, TIE_DECIMALS) for name, s in found.items()}
            best = (name for name, mean in means.items() if mean == max(means.values()))
            bold |= {(row, 1 + self.methods.index(name)) for name in best}
        return TextTable(["data set", *self.methods], rows, bold=frozenset(bold))

    def report(self, control: str | None = None, *, confusion: bool = False) -> Report:
        """The whole results section: data, scores, statistics, and what to beware of.

        Args:
            control: The method that the others are tested against; by default the best one.
            confusion: Whether to add the confusion matrix of each method on each data set.
        """
        sections = [self._data()]
        for metric in self.metrics:
            unit = " (%)" if is_share(metric) else ""
            words = metric.replace("_", " ")
            title = f"{words[0].upper()}{words[1:]}{unit}: mean ± standard deviation over the folds"
            sections.append(Section(title, self.table(metric)))
            if self.can_rank(control):
                sections += significance(self.scores(metric), control, percent=is_share(metric))
            elif self.can_test(control):
                sections.append(t_tests(self.t_tests(metric, control), percent=is_share(metric)))
        for trial in self.trials if confusion else ():
            title = f"Predictions of {trial.method} on {trial.dataset}, summed over the repeats"
            sections.append(Section(title, self.confusion(trial.method, trial.dataset).table()))
        if warnings := tuple(self.warnings()):
            sections.append(Section("Warnings", notes=warnings))
        return Report(sections)

    def warnings(self) -> Iterator[str]:
        """A sentence for each leaking feature and each failure."""
        for dataset, features in self.leaks.items():
            for feature in features:
                yield (
                    f"The feature {feature!r} of {dataset} gives the class away. If it is not "
                    "known when a prediction is needed, leave it out (--ignore)."
                )
        yield from map(str, self.failures)

    def to_csv(self) -> str:
        """The tidy rows as CSV, with every digit."""
        header = ["dataset", "method", "repeat", "fold", *self.metrics, "seconds"]
        return csv_lines([header, *(row.values() for row in self.rows())])

    def to_markdown(self) -> str:
        """The report as Markdown."""
        return self.report().to_markdown()

    def to_latex(self) -> str:
        """The report as LaTeX."""
        return self.report().to_latex()

    def __repr__(self) -> str:
        return str(self.report())

    _repr_markdown_ = to_markdown

    def _place_of(self, metric: str) -> int:
        if metric not in self.metrics:
            raise SettingError(f"{metric!r} was not measured. Add it to the comparison's metrics.")
        return self.metrics.index(metric)

    def _dataset(self, name: str | None) -> Dataset:
        found = [dataset for dataset in self.datasets if name in (None, dataset.name)]
        if len(found) != 1:
            names = ", ".join(dataset.name for dataset in self.datasets)
            raise SettingError(f"Name one of the comparison's data sets: {names}.")
        return found[0]

    def _data(self) -> Section:
        rows = [
            [
                dataset.name,
                *dataset.features.shape,
                len(np.unique(dataset.labels)),
                dataset.target,
                *self.splits(dataset.name),
            ]
            for dataset in self.datasets
        ]
        header = ["data set", "rows", "features", "classes", "target", "repeats", "folds"]
        left_out = tuple(
            f"Left out of {dataset.name}: {', '.join(dataset.ignored)}."
            for dataset in self.datasets
            if dataset.ignored
        )
        return Section("Data", TextTable(header, rows), left_out)


def compare(
    methods: Methods,
    datasets: DataSources,
    *,
    folds: int | Mapping[str, int] = FOLDS,
    repeats: int | None = None,
    seed: int = 0,
    metrics: Metrics = (),
    jobs: int | None = None,
    checkpoint: PathLike | None = None,
    progress: Progress = True,
) -> Comparison:
    """Cross-validate every method on every data set, all on the same stratified folds.

    Args:
        methods: Texts such as `"xu+yager"`, method objects or scikit-learn classifiers. A mapping
            gives them names.
        datasets: Files, bundled names, `openml:NAME` or `Dataset` objects. A mapping gives them
            names, and also takes `(features, labels)` pairs.
        folds: The number of folds, for all data sets or by name. It is lowered to the size of
            the largest class.
        repeats: How often to shuffle and split. The default falls from 10 for up to 200 rows to
            1 for over 1,000.
        seed: Fixes the folds, and every `random_state` that an estimator leaves open.
        metrics: What to measure beside accuracy: scikit-learn scorers or their names, and `u65`
            or `u80`, which score the sets of `predict_set`. A mapping gives them names.
        jobs: The number of workers, or -1 for all cores. The default follows
            `joblib.parallel_config`. The scores do not depend on it.
        checkpoint: A file that keeps finished folds, so that a second call goes on from there.
        progress: Whether to draw a bar on a terminal, or a function of the folds done and their
            total.

    Examples:
        >>> comparison = compare(["naive_bayes", "svm:C=10"], "iris", repeats=2)
        >>> len(comparison.rows()), comparison.scores().means()["naive_bayes"] > 0.9
        (20, True)
    """
    probe, plan = Scoring.of(metrics), CrossValidation(folds, repeats, seed)
    named, loaded = classifiers(methods), load_datasets(datasets)
    for dataset in loaded:
        probe.check_suits(dataset)
    trials, failures = run_folds(
        named, loaded, probe, plan, jobs=jobs, checkpoint=checkpoint, progress=progress
    )
    return Comparison(tuple(loaded), tuple(named), ("accuracy", *probe.others), trials, failures)
