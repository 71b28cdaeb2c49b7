"""Seeded random inputs of growing size, and the search for a small one that breaks a check."""

from __future__ import annotations

import contextlib
import functools
import itertools
import operator
import warnings
from collections.abc import Callable, Iterator
from random import Random
from typing import Any, TypeAlias

import attrs
import numpy as np

from evidframe import errors
from evidframe._storage import Assignment
from evidframe.arrays import FloatArray
from evidframe.lazy import lazy
from evidframe.roles.features import TrainingData
from evidframe.roles.learning import LabelledSources
from evidframe.roles.limits import Limits
from evidframe.roles.method import Method, described
from evidframe.roles.part import FusionPart
from evidframe.testing.cases import Case, MassCase, SupportCase, TableCase
from evidframe.testing.deadline import TooSlow, deadline
from evidframe.testing.findings import Finding
from evidframe.testing.results import Violation
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction

REFUSALS = (
    errors.UndefinedError,
    errors.SettingError,
    errors.FrameError,
    errors.TooLargeError,
    errors.DataError,
)
"""How a method says that an input is outside its domain. Such a trial does not count."""

_FRAMES = [Frame.of(list(labels)) for labels in ("ab", "abc", "abc", "abcd", "abcde")]  # by size
_ATTEMPTS_PER_TRIAL = 8
_SHRINKING_ATTEMPTS = 25
_LABELLED_ROWS = 8
SECONDS_PER_TRIAL = 20.0
_STATE_LIMITS = "If the method is not made for such input, say so: limits = Limits(labels=12)."
_TINY = 1e-200  # its square underflows


def limits_of(method: Method) -> Limits:
    """What a method states that it cannot take."""
    return method.limits or Limits()


def learns_from_sources(method: Method) -> bool:
    """Whether a method is a part of a pipeline that must be fitted."""
    return isinstance(method, FusionPart) and method.learns


@attrs.define(slots=False)
class Trial:
    """A method, and a supply of random inputs for it that share a frame, a kind and a size.

    Attributes:
        method: The method under test.
        random: The source of all chance.
        size: From 0, for the fewest labels and focal sets, to 4.
        frame: The frame of the inputs.
        count: The number of sources, for the roles that take any number.
        is_extreme: Whether to draw values near the limits of a double, and degenerate tables.
        inputs: What to print if the trial fails.
    """

    method: Any  # Any: each check knows the role that it is run on
    random: Random
    size: int
    frame: Frame
    count: int
    is_extreme: bool = False
    inputs: str | Case = ""

    @lazy
    def kind(self) -> type[MassFunction]:
        """The kind of the masses."""
        kind: type[MassFunction] = self.random.choice(self.method.accepts[: self.size + 1])
        return kind

    def case(self) -> Case:
        """An input for the method's role."""
        if self.method.starts_from == "table":
            row = self._row(self.random.randrange(3), is_new=True)
            self.inputs = TableCase(self._training, row)
        elif self.method.starts_from == "supports":
            self.inputs = SupportCase(self.frame, self._log_supports())
        else:
            labelled = self._labelled if learns_from_sources(self.method) else None
            self.inputs = MassCase(self.sources(self.method.arity or self.count), labelled)
        return self.inputs

    def with_other_masses(self, case: MassCase) -> MassCase:
        """Another input with the same focal sets."""

        def shaken(source: MassFunction) -> MassFunction:
            masses = source.assignment.entries().items()
            entries = {mask: value * self.random.uniform(0.5, 1) for mask, value in masses}
            return self.mass_of(Assignment.of(self.frame.width, entries).rescaled().entries())

        return attrs.evolve(case, sources=list(map(shaken, case.sources)))

    @lazy
    def _labelled(self) -> LabelledSources[MassFunction]:
        rows = range(_LABELLED_ROWS)
        masses = [self.kind.stack([self._mass() for _ in rows]) for _ in range(self.count)]
        truth = np.array(self.random.choices(self.frame.labels, k=len(rows)), dtype=object)
        return LabelledSources(masses, np.ones((self.count, len(rows)), dtype=bool), truth)

    def sources(self, count: int) -> list[MassFunction]:
        """Mass functions, of which some may be equal."""
        sources = [self._mass()]
        while len(sources) < count:
            sources.append(sources[-1] if self.random.random() < 0.1 else self._mass())
        self.inputs = MassCase(sources)
        return sources

    def focal(self) -> int:
        """The bitmask of a set that is not empty."""
        labels, draw = self.frame.labels, self.random
        labels = (*labels[:4], *labels[4:][-4:])  # few enough to meet on a large frame
        masks = [self.frame.encode(x) for x in draw.sample(labels, draw.randint(1, len(labels)))]
        common = functools.reduce(operator.and_, masks)  # where labels overlap
        return common if common and draw.random() < 0.5 else functools.reduce(operator.or_, masks)

    def mass_of(self, entries: dict[int, complex]) -> MassFunction:
        """A mass function from bitmasks."""
        return self.kind.from_assignment(self.frame, Assignment.of(self.frame.width, entries))

    @lazy
    def _in_every_source(self) -> list[int]:
        """Some rules are defined only if every source has mass on Θ, or on ∅."""
        ends = [self.frame.full, 0] if self.kind.is_open else [self.frame.full]
        return ends if self.random.random() < 0.5 else []

    def _mass(self) -> MassFunction:
        draw = self.random
        sets = [self.focal() for _ in range(draw.randint(1, 2 + self.size))]
        if self.kind.is_open and draw.random() < 0.3:
            sets[0] = 0
        sets = list(dict.fromkeys([*sets, *self._in_every_source]))
        whole = 10 if self.size < 3 else 100
        cuts = [0, *sorted(draw.sample(range(1, whole), len(sets) - 1)), whole]
        values: list[complex] = [(high - low) / whole for low, high in itertools.pairwise(cuts)]
        if self.is_extreme and values[1:] and draw.random() < 0.5:
            values[:2] = values[0] + values[1], _TINY
        elif self.kind.is_complex:
            turns = [0, *(draw.randint(-2, 2) / 10 for _ in values[1:]), 0]
            values = [
                x + (b - a) * 1j
                for x, (a, b) in zip(values, itertools.pairwise(turns), strict=True)
            ]
        return self.mass_of(dict(zip(sets, values, strict=True)))

    def _log_supports(self) -> FloatArray:
        choices = np.log(np.arange(1, 3 + 2 * self.size) / 10).tolist()  # few, so that some tie
        if self.is_extreme:
            choices += [-np.inf, -1e19, -800.0, 700.0]
        return np.array(self.random.choices(choices, k=self.frame.width))

    @lazy
    def _training(self) -> TrainingData:
        fewest = 1 if self.is_extreme else 3 + self.size
        counts = [self.random.randint(fewest, 4 + self.size) for _ in self.frame]
        classes = np.repeat(np.arange(len(counts)), counts)
        features = np.array([self._row(place, is_new=False) for place in classes.tolist()])
        if self.is_extreme:
            features[classes <= self.random.randrange(len(counts)), 0] = 0.1
        names = tuple(f"x{at}" for at in range(features.shape[1]))
        return TrainingData(features, classes, self.frame, np.arange(len(names)) == 2, names)

    def _row(self, centre: int, *, is_new: bool) -> FloatArray:
        """One feature, then two with missing values, then also a categorical one."""
        draw = self.random
        row = [round(draw.gauss(centre), 2), round(draw.gauss(-centre, 2), 2), draw.randrange(2)]
        if self.is_extreme and is_new and draw.random() < 0.5:
            row[0] = 1e9
        gaps = 0.0 if self.size < 2 else 0.3 if is_new else 0.05
        return np.array([np.nan if draw.random() < gaps else x for x in row[: 1 + self.size // 2]])


Check: TypeAlias = Callable[[Trial], None]
"""Makes one trial. It raises if the trial fails, and one of `REFUSALS` if it does not count."""


@contextlib.contextmanager
def still_defined(where: str) -> Iterator[None]:
    """Fail the trial if the method now refuses an input that it took in another form."""
    try:
        yield
    except REFUSALS as error:
        raise Violation(f"It takes this input, but not {where}: {error}") from error


@attrs.frozen
class Search:
    """Runs checks on a method, with the options of `check_method`."""

    method: Any  # Any: as in Trial
    trials: int
    seed: int
    frame: Frame | None
    sources: int | None

    def __attrs_post_init__(self) -> None:
        if self.trials < 1 or (self.sources is not None and self.sources < 1):
            raise errors.SettingError("The numbers of trials and of sources are at least 1.")

    def run(self, name: str, check: Check) -> Finding:
        """Try inputs of each size in turn, until enough have counted or one fails."""
        held, refusal = 0, ""
        for attempt in range(_ATTEMPTS_PER_TRIAL * max(self.trials, len(_FRAMES))):
            size = attempt % len(_FRAMES)
            try:
                if failure := self._failure(check, size, f"{name} {attempt}"):
                    return Finding(name, held, self._shrunk(check, size, failure))
            except REFUSALS as error:
                refusal = refusal or str(error)
                continue
            except TooSlow as error:
                cause = str(error) or f"One trial took over {SECONDS_PER_TRIAL:g} seconds."
                return Finding(name, held, stopped=f"{cause} {_STATE_LIMITS}")
            if (held := held + 1) == self.trials:
                break
        return Finding(name, held, refusal=refusal)

    def _shrunk(self, check: Check, size: int, failure: str) -> str:
        """The shortest counterexample of the smallest size that has one."""
        found: list[str] = []
        for smaller in range(size + 1):
            for attempt in range(min(_SHRINKING_ATTEMPTS, 2 * self.trials)):
                with contextlib.suppress(TooSlow, *REFUSALS):
                    if other := self._failure(check, smaller, f"{smaller} {attempt}"):
                        found.append(other)
            if found:
                break
        return min([*found, failure], key=len)

    def _failure(self, check: Check, size: int, key: str) -> str:
        random = Random(f"{self.seed} {key}")
        limits = limits_of(self.method)
        count = self.sources or limits.sources or random.randint(1 if size else 2, 3 + size // 3)
        frame = self.frame or Frame.of(_FRAMES[size].labels[: limits.labels])
        trial = Trial(self.method, random, size, frame, count)
        try:
            with (
                deadline(SECONDS_PER_TRIAL),
                warnings.catch_warnings(action="error", category=RuntimeWarning),
            ):
                check(trial)
        except REFUSALS:
            raise
        except Exception as error:
            what = str(error) if type(error) is Violation else described(error)
            return f"frame: {trial.frame}\n{trial.inputs}\n{what}" if trial.inputs else what
        return ""
