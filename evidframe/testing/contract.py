"""What a role promises its callers, whatever the method claims."""

import contextlib
import copy
import io
import itertools
import math
import pickle
import time
from collections.abc import Callable
from typing import TypeVar

import attrs
import numpy as np

from evidframe.arrays import FloatArray
from evidframe.errors import SettingError, UndefinedError
from evidframe.lookup.discovery import is_method_class
from evidframe.lookup.settings import settings_of
from evidframe.roles.rule import Shortcut
from evidframe.roles.selection import Selection
from evidframe.roles.weighting import Weighting
from evidframe.testing.cases import Case, MassCase, TableCase
from evidframe.testing.deadline import TooSlow
from evidframe.testing.results import (
    TOLERANCE,
    Result,
    by_label,
    of_choice,
    relisted,
    require,
    require_same,
    row_of,
    shown,
)
from evidframe.testing.trials import REFUSALS, Trial, learns_from_sources, limits_of, still_defined
from evidframe.values.frames import Frame
from evidframe.values.mass_function import MassFunction

_T = TypeVar("_T")
_LARGE_FRAME = Frame.of([*"abcde", *(f"x{at}" for at in range(6, 71))])  # past 64-bit masks
_GROWING_FRAMES = range(8, 27, 2)
_SECONDS_OF_GROWTH = 0.3
_SOLVER_TOLERANCE = 1e-4  # a fit that adds in another order stops at another step
_BATCH_SHAPES = [(2,), (1,), (3,), (2, 3), (5,)]  # by size


def valid_output(trial: Trial) -> None:
    """It gives what its role promises, with no NaN and no warning, on extreme input too."""
    trial.is_extreme = trial.random.random() < 0.5
    case = trial.case()
    case.run(case.learn(trial.method))


def plain_settings(trial: Trial) -> None:
    """The settings are hashable, and build an equal method: cloning and grid search need that."""
    rebuilt = type(trial.method)(**settings_of(trial.method))
    require(rebuilt in {trial.method}, f"Its settings build {rebuilt!r}, which is not equal to it.")


def batch_equals_single(trial: Trial) -> None:
    """Each row of a batch gives what it gives alone."""
    _compare_rows(trial, trial.case(), trial.case)


def vectorized_equals_loop(trial: Trial) -> None:
    """Rows that share their focal sets, and so reach `one_case` together, each give the same."""
    first, others = MassCase(trial.sources(trial.method.arity or trial.count)), itertools.count(1)
    _compare_rows(
        trial, first, lambda: trial.with_other_masses(first) if next(others) % 3 else trial.case()
    )


def _compare_rows(trial: Trial, first: Case, draw: Callable[[], Case]) -> None:
    shape = _BATCH_SHAPES[trial.size]
    model = first.learn(trial.method)
    alone = [(first, first.run(model))]
    for _ in range(math.prod(shape) - 1):
        case = draw()
        try:
            alone.append((case, case.run(model)))
        except REFUSALS:
            alone.append(alone[0])
    rows = [case for case, _ in alone]
    trial.inputs = _listed(rows, shape)
    with still_defined("in a batch"):
        together = first.batch(rows, shape).run(model)
    for index, (_, result) in zip(np.ndindex(shape), alone, strict=True):
        require_same({f"row {list(index)} alone": result, "in the batch": row_of(together, index)})


def growing_frame(trial: Trial) -> None:
    """Its time stays short as the labels grow. This goes before `large_frame`.

    Nothing can interrupt Python while it lists all the subsets of 70 labels.
    """
    for labels in _GROWING_FRAMES:
        case = _on_many_labels(attrs.evolve(trial), labels).case()
        start = time.thread_time()
        with contextlib.suppress(*REFUSALS):
            case.run(case.learn(trial.method))
        if (spent := time.thread_time() - start) > _SECONDS_OF_GROWTH:
            raise TooSlow(f"One small input on {labels} labels took {spent:.1f} seconds.")


def large_frame(trial: Trial) -> None:
    """Batches work on 70 labels, where bitmasks are Python integers. It may refuse them."""
    batch_equals_single(_on_many_labels(trial, len(_LARGE_FRAME)))


def _on_many_labels(trial: Trial, labels: int) -> Trial:
    trial.frame, trial.size = Frame.of(_LARGE_FRAME.labels[:labels]), 2
    trial.count = limits_of(trial.method).sources or min(trial.count, 3)
    return trial


def inputs_untouched(trial: Trial) -> None:
    """It changes nothing that it is given."""
    case = trial.case()
    trial.inputs = before = str(case)
    case.run(case.learn(trial.method))
    require(str(case) == before, f"Afterwards the input is:\n{case}")


def repeatable(trial: Trial) -> None:
    """The result depends on the input alone, not on chance or on earlier calls."""
    case = trial.case()
    first = _result(trial, case)
    with still_defined("a second time"):
        require_same({"first": first, "again": _result(trial, case)})


def label_order(trial: Trial) -> None:
    """Listing the labels of the frame in another order changes nothing."""
    case, frame = trial.case(), shuffled(trial)
    first = _result(trial, case)
    with still_defined(f"on {frame}"):
        second = _result(trial, case.reordered(frame))
    is_fitted = isinstance(case, TableCase) or learns_from_sources(trial.method)
    tolerance = _SOLVER_TOLERANCE if is_fitted else TOLERANCE
    require_same({f"on {trial.frame}": first, f"on {frame}": second}, tolerance)


def pickling(trial: Trial) -> None:
    """The method, and what it learns, can be saved and sent to parallel workers."""
    case = trial.case()
    model = case.learn(trial.method)
    first = copy.deepcopy(case).run(model)
    require_same({"before": first, "unpickled": case.run(_through_pickle(model))})


def absent_sources(trial: Trial) -> None:
    """A rule or weighting treats a source that is absent from a row as if it was not listed."""
    rows = [MassCase(trial.sources(trial.count)) for _ in range(2)]
    present = np.array([[trial.random.random() < 0.7 for _ in rows] for _ in range(trial.count)])
    present[trial.random.randrange(trial.count)] = True
    expected = []
    for row, flags in zip(rows, present.T, strict=True):
        trial.inputs = row
        row.run(trial.method)  # it may refuse this number of sources
        places = np.flatnonzero(flags)
        trial.inputs = listed = MassCase([row.sources[at] for at in places])
        method = trial.method
        with contextlib.suppress(SettingError):  # an undeclared setting must fail below, not here
            method = method.selected(Selection(range(trial.count), places.tolist()))
        result = listed.run(method)
        if isinstance(method, Weighting):
            result = dict(zip((f"w{at + 1}" for at in places), result.values(), strict=True))
        expected.append(result)
    trial.inputs = f"{_listed(rows, (2,))}\npresent: {present.tolist()}"
    with still_defined("with absent sources"):
        found = MassCase.batch(rows, (2,)).run(trial.method, present=present)
    for at, result in enumerate(expected):
        require_same({f"row [{at}] without them": result, "marked absent": row_of(found, (at,))})


def shortcut_equals_fusion(trial: Trial) -> None:
    """A rule's shortcut gives the BetP or the contour of the fused mass."""
    sources, wanted = trial.sources(trial.count), trial.random.choice(list(Shortcut))
    expected = by_label(trial.frame, _numbers_for(trial.method.combine(sources), wanted))
    with still_defined("by its shortcut"):
        simpler = trial.method.combine(sources, shortcut=wanted)
    found = by_label(trial.frame, _numbers_for(simpler, wanted))
    require_same({f"{wanted.name.lower()} of the fused mass": expected, "shortcut": found})


def shortcut_is_enough(trial: Trial) -> None:
    """A decision rule chooses the same for any two masses with the same `shortcut` numbers."""
    (mass,) = trial.sources(1)
    if mass.is_open or mass.is_complex or not trial.frame.exclusive:
        raise UndefinedError("Shortcuts are tried on real masses in Shafer's model.")
    shares = _numbers_for(mass, trial.method.shortcut).tolist()
    simpler = trial.mass_of({1 << bit: share for bit, share in enumerate(shares)})
    trial.inputs = MassCase([mass, simpler])
    first, second = (of_choice(trial.method.decide(m)) for m in (mass, simpler))
    require_same({"for m1": first, "for m2, which has the same numbers": second})


def scores_are_probabilities(trial: Trial) -> None:
    """The scores of a decision rule that `gives_probabilities` are not negative, and sum to 1."""
    decision = trial.method.decide(*trial.sources(1))
    sums_to_one = abs(decision.scores.sum() - 1) <= TOLERANCE or not trial.frame.exclusive
    scores = shown(by_label(decision.options, decision.scores))
    require(sums_to_one and decision.scores.min() >= 0, f"scores: {scores}")


def matrix_equals_pairs(trial: Trial) -> None:
    """The matrix of a pairwise measure holds the measure of each pair, in a batch too."""
    sources = trial.sources(trial.count)
    pairs = {
        (i, j): trial.method(a, b) for i, a in enumerate(sources) for j, b in enumerate(sources)
    }
    batch = MassCase.batch([MassCase(sources), MassCase(sources[::-1])], (2,))
    with still_defined("as a matrix"):
        matrix, batched = trial.method.matrix(sources), trial.method.matrix(batch.sources)
    for (i, j), value in pairs.items():
        titles = f"m{i + 1} with m{j + 1}", "in the matrix", "in a batch's"
        values = value, matrix[i, j], batched[~i, ~j, 1]
        require_same({title: {"": x} for title, x in zip(titles, values, strict=True)})


def shuffled(trial: Trial) -> Frame:
    """The frame with its labels in another order."""
    for _ in range(20):
        frame = relisted(trial.frame, trial.random.sample(trial.frame.labels, len(trial.frame)))
        if frame != trial.frame:
            return frame
    raise UndefinedError("The labels of this frame have no other order.")


def _result(trial: Trial, case: Case) -> Result:
    case = copy.deepcopy(case)  # a method that changes its input should fail that check alone
    return case.run(case.learn(trial.method))


def _listed(rows: list[Case] | list[MassCase], shape: tuple[int, ...]) -> str:
    lines = (str(row).replace("\n", "; ") for row in rows)
    return "\n".join(f"row {list(at)}: {x}" for at, x in zip(np.ndindex(shape), lines, strict=True))


def _numbers_for(mass: MassFunction, wanted: Shortcut) -> FloatArray:
    numbers = mass.pignistic() if wanted is Shortcut.PIGNISTIC else mass.contour()
    if not numbers.any():
        raise UndefinedError("All the mass is on the empty set.")
    shares: FloatArray = numbers / numbers.sum()
    return shares


def _through_pickle(value: _T) -> _T:
    """A copy by pickle. Classes of methods go by reference, so one may be local to a test."""
    classes: list[type] = []

    class Saver(pickle.Pickler):
        def persistent_id(self, item: object) -> int | None:
            if not is_method_class(item):
                return None
            classes.append(item)
            return len(classes) - 1

    class Loader(pickle.Unpickler):
        def persistent_load(self, place: int) -> type:
            return classes[place]

    Saver(file := io.BytesIO()).dump(value)
    copied: _T = Loader(io.BytesIO(file.getvalue())).load()
    return copied
