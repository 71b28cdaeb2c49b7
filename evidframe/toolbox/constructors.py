"""Mass functions of the usual shapes."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import (
    MACHINE_WIDTH,
    Assignment,
    WideArray,
    as_sets,
    blocks,
    conjunction,
    pack_sets,
    refuse_above_limit,
    singletons,
)
from evidframe.arrays import FloatArray, Sets, Shape, unwrap
from evidframe.errors import SettingError, TooLargeError, UndefinedError, in_rows
from evidframe.roles.kinds import In
from evidframe.toolbox.assembly import Column, certainty, in_any_row, on_sets, single_labels, total
from evidframe.toolbox.checks import (
    FINITE,
    REAL,
    ByLabel,
    as_floats,
    by_label,
    column,
    in_range,
    whole_number,
)
from evidframe.values.frames import Frame, Hypothesis
from evidframe.values.products import shafer_frame
from evidframe.values.validation import TOLERANCE

MAX_UNCERTAIN_LABELS = 22
_SUM_ERROR = 1e-15


def simple_support(
    frame: Frame, hypothesis: Hypothesis, support: ArrayLike, *, kind: type[In] = REAL
) -> In:
    """Some mass on one set, and the rest on Θ (Shafer, 1976).

    Examples:
        >>> simple_support(Frame.of(["a", "b"]), "a", 0.75)
        RealMass on {a, b}
          {a}  0.75
          Θ    0.25
    """
    given = unwrap(in_range(as_floats(support, "supports")[None], "supports")[0])
    certain = certainty(frame.width, frame.encode(hypothesis))
    return kind.from_assignment(frame, certain.discounted(given))


def bayesian(frame: Frame, probabilities: ByLabel, *, kind: type[In] = REAL) -> In:
    """A probability distribution as masses on single labels.

    Examples:
        >>> bayesian(Frame.of(["a", "b"]), [[0.75, 0.25], [0.5, 0.5]]).mass("a")
        array([0.75, 0.5 ])
    """
    values = distribution(frame, probabilities)
    return kind.from_assignment(frame, on_sets(len(values), single_labels(len(values)), values))


def distribution(frame: Frame, probabilities: ByLabel) -> Column:
    """Checked probabilities, divided by their sum where that misses 1 by more than round-off."""
    values = column(frame, probabilities, "probabilities", 1 + TOLERANCE)
    sums = total(values)
    if not in_any_row(abs(sums - 1) > _SUM_ERROR):
        return values
    if in_any_row(off := np.abs(sums - 1) > TOLERANCE * max(1, len(values) / 10)):
        raise SettingError(
            f"The probabilities sum to {np.asarray(sums)[off][0]:.9g}{in_rows(off)}, not 1. "
            "Divide them by their sum if that is what you mean."
        )
    return values / sums if isinstance(values, np.ndarray) else [p / sums for p in values]


def from_possibility(frame: Frame, possibilities: ByLabel, *, kind: type[In] = REAL) -> In:
    r"""The one mass function with nested focal sets that has this contour function.

    With the possibilities in falling order, the first $i$ labels get $\pi_i - \pi_{i+1}$ (Dubois
    and Prade, 1982). If the largest is below 1, an open `kind` gives the difference to ∅.

    Examples:
        >>> from_possibility(Frame.of(["a", "b", "c"]), [1, 0.75, 0.25])
        RealMass on {a, b, c}
          {a}     0.25
          {a, b}  0.5
          Θ       0.25
    """
    sets, falling = _nested(column(frame, possibilities, "possibilities", 1 + TOLERANCE))
    nested = on_sets(frame.width, sets, [a - b for a, b in itertools.pairwise([*falling, 0.0])])
    if kind.is_open:
        nested += Assignment.of(frame.width, {0: np.maximum(1 - falling[0], 0)})
    elif in_any_row(short := falling[0] < 1 - TOLERANCE):
        raise SettingError(
            f"The largest possibility is below 1{in_rows(short)}. Use "
            "from_likelihoods to divide by it, or kind=OpenMass to give the rest to ∅."
        )
    return kind.from_assignment(frame, nested)


def from_likelihoods(
    frame: Frame, likelihoods: ByLabel, *, log: bool = False, kind: type[In] = REAL
) -> In:
    r"""The nested masses whose contour is the relative likelihood (Shafer, 1976).

    $$pl(\theta) = L(\theta) / \max_{\theta'} L(\theta')$$

    Args:
        frame: The hypotheses.
        likelihoods: The probability or density of the observation under each, on any scale.
        log: Whether they are given as natural logarithms, which lets them be far smaller than
            a float can hold.
        kind: The kind of mass to build.

    Examples:
        >>> from_likelihoods(Frame.of(["a", "b"]), [0.08, 0.02])
        RealMass on {a, b}
          {a}  0.75
          Θ    0.25
    """
    nothing = -np.inf if log else 0
    values = by_label(shafer_frame(frame), likelihoods, "likelihoods", missing=nothing)
    if not log:
        in_range(values, "likelihoods", FINITE)
    elif (flawed := ~(values < np.inf).all(axis=0)).any():
        raise SettingError(
            f"A log-likelihood must be a finite number or -inf, but one is NaN or "
            f"+inf{in_rows(flawed)}."
        )
    sets, ordered = _nested(values)
    falling = np.asarray(ordered)
    if (impossible := falling[0] == nothing).any():
        raise UndefinedError(
            f"Every likelihood is zero{in_rows(impossible)}, so no label can "
            "explain the observation."
        )
    if log:
        possible = falling > nothing
        gaps = _next(falling, nothing) - np.where(possible, falling, 0)
        relative = WideArray.exp(np.where(possible, falling - falling[0], 0))
        amounts = relative * (possible * np.abs(np.expm1(gaps)))
    else:
        amounts = WideArray(falling - _next(falling, 0)) / falling[0]
    return kind.from_assignment(frame, Assignment(frame.width, sets, amounts, distinct=True))


def _nested(values: Column) -> tuple[list[int] | Sets, Column]:
    """The values in falling order, and for each the set of the labels up to its own."""
    if isinstance(values, np.ndarray):
        order = np.argsort(-values, axis=0)
        sets = np.bitwise_or.accumulate(singletons(len(order))[order], axis=0)
        return sets, np.take_along_axis(values, order, axis=0)
    pairs = sorted(zip(values, single_labels(len(values)), strict=True), reverse=True)
    falling, labels = zip(*pairs, strict=True)
    return list(itertools.accumulate(labels)), falling


def _next(values: FloatArray, last: float) -> FloatArray:
    return np.concatenate([values[1:], np.full_like(values[:1], last)])


def generalized_bayes(frame: Frame, plausibilities: ByLabel, *, kind: type[In] = REAL) -> In:
    r"""What an observation says about its cause, by the generalized Bayesian theorem.

    $$m(A) = \prod_{\theta \in A} pl(x \mid \theta)
    \prod_{\theta \notin A} (1 - pl(x \mid \theta))$$

    A closed `kind` is normalised. See Smets (1993), *Belief functions: the disjunctive rule of
    combination and the generalized Bayesian theorem*. Each plausibility other than 0 and 1
    doubles the focal sets, so 22 labels at most may have one; `from_likelihoods` has no limit.

    Args:
        frame: The causes.
        plausibilities: How plausible the observation is under each. A cause that a dictionary
            leaves out is one of which nothing is known, and gets 1.
        kind: The kind of mass to build.

    Examples:
        >>> generalized_bayes(Frame.of(["flu", "cold"]), {"flu": 0.8, "cold": 0.5})
        RealMass on {flu, cold}
          {flu}   0.4444
          {cold}  0.1111
          Θ       0.4444
    """
    values = column(frame, plausibilities, "plausibilities", 1 + TOLERANCE, missing=1)
    width, full, possible, factors = frame.width, frame.full, 0, []
    for label, plausible in zip(single_labels(width), values, strict=True):
        if in_any_row(plausible > 0):
            possible |= label
            if in_any_row(doubted := plausible < 1):
                doubt = (1 - plausible) * doubted
                factors.append(on_sets(width, (full, full ^ label), (plausible, doubt)))
    if len(factors) > MAX_UNCERTAIN_LABELS:
        raise TooLargeError(
            f"These plausibilities give 2^{len(factors)} focal sets, and the limit is "
            f"2^{MAX_UNCERTAIN_LABELS}. from_likelihoods gives the same contour, up to a factor, "
            "with one focal set for each label."
        )
    shape = () if isinstance(values, list) else np.shape(values)[1:]
    refuse_above_limit(1 << len(factors), math.prod(shape))
    joint = conjunction([certainty(width, possible), *factors]).broadcast_to(shape)
    if kind.is_open:
        return kind.from_assignment(frame, joint.rescaled())
    if in_any_row(impossible := total(values) == 0):
        raise UndefinedError(
            f"The observation is impossible under every cause{in_rows(impossible)}."
        )
    return kind.from_assignment(frame, joint.normalized())


def random_mass(
    frame: Frame,
    *,
    seed: int | np.random.Generator,
    focal_sets: int | None = None,
    non_dogmatic: bool = False,
    shape: int | Shape = (),
    kind: type[In] = REAL,
) -> In:
    """Random focal sets, with masses drawn uniformly from those that sum to 1.

    Each row draws its own sets, all equally likely; ∅ is among them for an open `kind`. Complex
    masses get imaginary parts that sum to 0.

    Args:
        frame: The hypotheses.
        seed: The same seed gives the same masses. Pass one generator to draw several in turn.
        focal_sets: The number of focal sets of each row. It is 4 by default, or fewer if the
            frame has fewer sets.
        non_dogmatic: Whether Θ is always a focal set, as the cautious rule needs.
        shape: The shape of the batch.
        kind: The kind of mass to build.

    Examples:
        >>> len(random_mass(Frame.of(range(100)), seed=1, focal_sets=7).to_dict())
        7
    """
    random, first = np.random.default_rng(seed), int(not kind.is_open)
    available = frame.full + 1 - first
    count = min(4, available) if focal_sets is None else whole_number(focal_sets, "focal_sets")
    if count > available:
        raise SettingError(
            f"focal_sets is {count}, but {frame} has only {available} sets that can have a "
            f"mass in {kind.__name__}."
        )
    shape = np.broadcast_shapes(shape)
    rows = int(np.prod(shape))
    refuse_above_limit(count, rows)
    if non_dogmatic and count < available:
        others = _distinct_sets(random, frame.width, range(first, frame.full), count - 1, rows)
        sets = np.concatenate([others, as_sets([[frame.full] * rows], frame.width)])
    else:
        sets = _distinct_sets(random, frame.width, range(first, frame.full + 1), count, rows)
    amounts = random.dirichlet(np.ones(count), rows).T.copy()
    if kind.is_complex:
        amounts = amounts + 1j * (random.dirichlet(np.ones(count), rows).T - 1 / count)
    sets = sets if count == available else sets.reshape(count, *shape)
    drawn = Assignment(frame.width, sets, amounts.reshape(count, *shape), distinct=True)
    return kind.from_assignment(frame, drawn)


def _distinct_sets(
    random: np.random.Generator, width: int, choices: range, count: int, rows: int
) -> Sets:
    """Bitmasks among `choices`, of shape `(count, rows)`; one list if that is all there are."""
    first, available = choices.start, choices.stop - choices.start
    if count == available:
        return np.arange(first, choices.stop)
    sets = as_sets(np.zeros((rows, count), dtype=int), width)
    if available <= 4 * count:  # drawing again and again would be slow
        for block in blocks(rows, available):
            keys = random.random((len(sets[block]), available))
            sets[block] = keys.argpartition(count)[:, :count] + first
        return sets.T.copy()
    redraw = np.ones(sets.shape, dtype=bool)
    while wanted := np.count_nonzero(redraw):
        if width <= MACHINE_WIDTH:
            sets[redraw] = random.integers(first, 1 << width, wanted)
        else:
            sets[redraw] = pack_sets(random.integers(0, 2, (width, wanted), dtype=bool))
        sets.sort()
        redraw = (sets < first) | (sets > choices[-1])
        redraw[:, 1:] |= sets[:, 1:] == sets[:, :-1]
    return sets.T.copy()
