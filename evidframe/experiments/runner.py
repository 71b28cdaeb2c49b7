"""Fit every method on every fold, in parallel, and keep what a probe measures."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple, Self, TypedDict

import attrs
import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from threadpoolctl import ThreadpoolController

from evidframe.arrays import FloatArray, IntArray
from evidframe.errors import EvidframeError, SettingError, TooLargeError, UndefinedError
from evidframe.experiments.checkpoint import Checkpoint
from evidframe.experiments.fingerprint import fingerprint
from evidframe.experiments.folds import CrossValidation, Fold
from evidframe.experiments.method_names import Classifier
from evidframe.io import Dataset
from evidframe.io.output import PathLike
from evidframe.roles.method import described
from evidframe.sklearn import EvidentialClassifier
from evidframe.sklearn.base import TieWarning


class Measurement(NamedTuple):
    """The scores on one fold, and its tallies of (true class, predicted class, rows)."""

    scores: Sequence[float]
    tallies: Sequence[Sequence[int]] = ()


Probe = Callable[[Classifier, Fold], Measurement]
"""Measures a fitted classifier on one fold."""

Progress = bool | Callable[[int, int], object]
"""Whether to draw a progress bar, or a function to call with the folds done and their total."""


class RunOptions(TypedDict, total=False):
    """Settings to hand alike to several experiments."""

    repeats: int | None
    seed: int
    jobs: int | None
    checkpoint: PathLike | None
    progress: Progress


class _Cause(NamedTuple):
    reason: str
    too_large: bool

    @classmethod
    def of(cls, error: Exception) -> Self:
        reason = str(error) if isinstance(error, EvidframeError) else described(error)
        return cls(reason, isinstance(error, TooLargeError))


_Outcome = tuple[int, dict[int, list[float]], dict[int, _Cause]]
"""The place of a task's series in its group, then its records and its errors by fold.

A fold's record is a flat list, as a checkpoint keeps it: the seconds, the number of scores, the
scores, and then the tallies.
"""

# A task holds enough folds to outweigh sending it, and few enough to lose little if interrupted.
_ROWS_PER_TASK, _MAX_FOLDS_PER_TASK = 10_000, 25


@attrs.frozen(eq=False)
class Trial:
    """What was measured of one method on one data set.

    Attributes:
        dataset: The name of the data set.
        method: The name of the method.
        values: The scores, of shape (repeats, folds, scores).
        seconds: The time to fit and score each fold, of shape (repeats, folds).
        tallies: Rows of (true class, predicted class, count) from all folds, if they were counted.
    """

    dataset: str
    method: str
    values: FloatArray
    seconds: FloatArray
    tallies: IntArray


@attrs.frozen
class Failure:
    """Why a method has no result on a data set. `too_large` says that it met a stated limit."""

    dataset: str
    method: str
    reason: str
    too_large: bool = False

    def __str__(self) -> str:
        if self.too_large:
            return f"{self.dataset} is too large for {self.method}: {self.reason}"
        return f"{self.method} failed on {self.dataset}: {self.reason}"


@attrs.define(eq=False)
class _Series:
    """All the folds of one method on one data set, filled in as they finish."""

    dataset: Dataset
    method: str
    classifier: Classifier
    test_folds: NDArray[np.integer]
    folds: int
    key: str | None = None
    done: dict[int, list[float]] = attrs.Factory(dict)
    errors: dict[int, _Cause] = attrs.Factory(dict)

    @property
    def size(self) -> int:
        """The number of folds over all repeats."""
        return len(self.test_folds) * self.folds

    def trial(self) -> Trial:
        """The finished folds."""
        records = [self.done[index] for index in range(self.size)]
        end = 2 + int(records[0][1])
        table = np.array([record[:end] for record in records])
        table = table.reshape(len(self.test_folds), self.folds, -1)
        tallies = np.concatenate([record[end:] for record in records]).astype(np.int64)
        return Trial(
            self.dataset.name, self.method, table[..., 2:], table[..., 0], tallies.reshape(-1, 3)
        )

    def pending(self) -> Iterator[list[int]]:
        """The folds still to run, in the groups that make a task."""
        missing = [index for index in range(self.size) if index not in self.done]
        step = min(max(_ROWS_PER_TASK // len(self.dataset.labels), 1), _MAX_FOLDS_PER_TASK)
        for start in range(0, len(missing), step):
            if not self.errors:
                yield missing[start : start + step]


def run_folds(
    classifiers: Mapping[str, Classifier],
    datasets: Sequence[Dataset],
    probe: Probe,
    plan: CrossValidation,
    *,
    jobs: int | None,
    checkpoint: PathLike | None,
    progress: Progress,
) -> tuple[tuple[Trial, ...], tuple[Failure, ...]]:
    """Run it all; return the trials that finished, and why the others did not."""
    if jobs == 0:
        raise SettingError("jobs is 0. Give the number of workers, or -1 for all cores.")
    everything = []
    for dataset in datasets:
        test_folds = plan.assign(dataset)
        folds = int(test_folds.max()) + 1
        everything += [_Series(dataset, *named, test_folds, folds) for named in classifiers.items()]
    store = None if checkpoint is None else Checkpoint(checkpoint)
    if store:
        _resume(everything, store, (probe, plan.seed))
    with _reporter(progress, sum(series.size for series in everything)) as advance:
        advance(sum(len(series.done) for series in everything))
        _Runner(probe, plan.seed, jobs, store, advance).complete(everything)
    failures = tuple(
        Failure(series.dataset.name, series.method, *series.errors[min(series.errors)])
        for series in everything
        if series.errors
    )
    return tuple(series.trial() for series in everything if not series.errors), failures


def _resume(everything: list[_Series], store: Checkpoint, settings: object) -> None:
    data: dict[int, str] = {}
    for series in everything:
        dataset = series.dataset
        if id(dataset) not in data:
            # The first repeat stands for the rest, so that more repeats build on fewer.
            data[id(dataset)] = fingerprint(
                (dataset.features, dataset.labels, dataset.feature_names, series.test_folds[0])
            )
        try:
            series.key = fingerprint((data[id(dataset)], series.classifier, settings))
        except (pickle.PicklingError, TypeError, ValueError, RecursionError):
            continue  # what cannot be told from another method is never reused
        saved = store.recall(series.key)
        series.done = {index: saved[index] for index in range(series.size) if index in saved}


@attrs.frozen
class _Runner:
    probe: Probe
    seed: int
    jobs: int | None
    store: Checkpoint | None
    advance: Callable[[int], object]

    def complete(self, group: list[_Series]) -> None:
        for place, done, errors in self._outcomes(group):
            series = group[place]
            if self.store and series.key and done:
                self.store.record(series.key, done)
            if not series.errors:
                # An error ends the series, so its other folds count as done.
                self.advance(series.size - len(series.done) if errors else len(done))
                series.done.update(done)
            series.errors.update(errors)

    def _outcomes(self, group: list[_Series]) -> Iterator[_Outcome]:
        tasks = (
            joblib.delayed(_run_task)(place, series.classifier, self.probe, self._folds(series, at))
            for place, series in enumerate(group)
            for at in series.pending()
        )
        parallel = joblib.Parallel(self.jobs, batch_size=1, return_as="generator_unordered")
        try:
            yield from parallel(tasks)
        except Exception as error:
            # A method that kills its worker, or cannot be sent to one, stops every task.
            # Running each alone finds which.
            if len(group) == 1:
                yield 0, {}, {0: _Cause.of(error)}
            else:
                for series in group:
                    self.complete([series])

    def _folds(self, series: _Series, indices: list[int]) -> dict[int, Fold]:
        folds = {}
        for index in indices:
            repeat, number = divmod(index, series.folds)
            tested = series.test_folds[repeat] == number
            folds[index] = Fold(series.dataset, tested, (self.seed, repeat, number))
        return folds


def _run_task(
    place: int, classifier: Classifier, probe: Probe, folds: Mapping[int, Fold]
) -> _Outcome:
    done: dict[int, list[float]] = {}
    # Threaded sums round differently, and the numbers must not depend on the number of workers.
    # Giving a tie to the first class is part of the protocol, and not news on every fold.
    quietly = warnings.catch_warnings(action="ignore", category=TieWarning)
    with _thread_pools().limit(limits=1), quietly:
        for index, fold in folds.items():
            try:
                done[index] = _measure(classifier, probe, fold)
            except Exception as error:
                return place, done, {index: _Cause.of(error)}
    return place, done, {}


def _measure(classifier: Classifier, probe: Probe, fold: Fold) -> list[float]:
    start = time.perf_counter()
    fitted = _seeded(classifier, fold.seed[0])
    if type(fitted) is EvidentialClassifier:  # so that its errors name the columns
        fitted.fit(*fold.train(), feature_names=fold.dataset.feature_names)
    else:
        fitted.fit(*fold.train())
    scores, tallies = probe(fitted, fold)
    values = np.asarray(scores, dtype=np.float64)
    if not np.isfinite(values).all():
        raise UndefinedError("A score is not a finite number. Use fewer folds, or another metric.")
    return [time.perf_counter() - start, len(values), *values.tolist(), *np.ravel(tallies).tolist()]


_thread_pools = cache(ThreadpoolController)


def _seeded(classifier: Classifier, seed: int) -> Classifier:
    """An unfitted copy, in which every `random_state` that was left open is the seed."""
    copy: Classifier = clone(classifier, safe=False)
    if isinstance(copy, BaseEstimator):
        unset = (key for key, value in copy.get_params().items() if value is None)
        copy.set_params(**{key: seed for key in unset if key.split("__")[-1] == "random_state"})
    return copy


@contextmanager
def _reporter(progress: Progress, total: int) -> Iterator[Callable[[int], object]]:
    if isinstance(progress, bool):
        from rich import progress as bars
        from rich.console import Console

        console = Console(stderr=True)
        shown = progress and (console.is_terminal or console.is_jupyter)
        columns = bars.BarColumn(), bars.MofNCompleteColumn(), "folds", bars.TimeRemainingColumn()
        with bars.Progress(
            *columns, console=console, transient=True, redirect_stdout=False, disable=not shown
        ) as bar:
            task = bar.add_task("", total=total)
            yield lambda folds: bar.advance(task, folds)
        return
    done = 0

    def advance(folds: int) -> None:
        nonlocal done
        done += folds
        progress(done, total)

    yield advance
