"""Belief, plausibility, commonality and implicability on all subsets, and the way back.

Each is an array of doubles of shape `(..., 2**n)`, where bit `i` of the index is label `i`, so a
frame may have 24 labels at most. For a few sets of any frame, use `mass.bel`, `mass.pl` and
`mass.commonality`.

The way back can recover only what the doubles record. A mass of 1e-18 comes back if its set's
belief is that small too, but a belief of 0.5 is the same double with it and without it. What is
within the rounding of the given values becomes exactly zero.
"""

import functools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evidframe._storage import common_shape, superset_sums
from evidframe.arrays import FloatArray, Real, first_axis_last, last_axis_first, unwrap
from evidframe.errors import InvalidMassError, SettingError, TooLargeError, in_rows
from evidframe.roles.kinds import In
from evidframe.toolbox.assembly import in_any_row, on_all_subsets
from evidframe.toolbox.checks import REAL, as_floats, in_range, require_real
from evidframe.toolbox.lattice import round_off
from evidframe.values.frames import Frame
from evidframe.values.masses import OpenMass, RealMass
from evidframe.values.validation import TOLERANCE

MAX_WIDTH = 24
_MAX_KEPT_WIDTH = 12  # the tables for wider frames are too large to cache
_SUM_ERROR = 2e-12  # the masses of a mass function may miss 1 by half of this
_EPSILON, _SINGLE_EPSILON = (float(np.finfo(kind).eps) for kind in (np.float64, np.float32))
_SURELY_NEGATIVE = 16  # times the round-off
# On up to five labels, one product with a table of which focal sets count is quickest.
_FOCAL, _QUERY = np.ogrid[:32, :32]
_INSIDE, _MEETS, _CONTAINS = (
    {1 << width: counts[: 1 << width, : 1 << width].astype(float) for width in range(6)}
    for counts in (
        (_FOCAL | _QUERY == _QUERY) & (_FOCAL != 0),
        _FOCAL & _QUERY != 0,
        _FOCAL & _QUERY == _QUERY,
    )
)
# Any, because the keys of a Mapping are invariant.
BySet: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]
"""A number for each subset: an array of shape `(..., 2**n)`, or a dictionary that may omit ∅."""


def belief(mass: RealMass | OpenMass) -> FloatArray:
    r"""$Bel(A) = \sum_{\emptyset \ne B \subseteq A} m(B)$ for every subset (Shafer, 1976).

    Examples:
        >>> belief(RealMass(Frame.of(["a", "b"]), {"a": 0.25, ("a", "b"): 0.75}))
        array([0.  , 0.25, 0.  , 1.  ])
    """
    masses = _dense(mass)
    if len(masses) in _INSIDE:
        return _by_table(masses, _INSIDE)
    masses = masses[::-1].copy()
    masses[-1] = 0
    return first_axis_last(superset_sums(masses)[::-1])


def plausibility(mass: RealMass | OpenMass) -> FloatArray:
    r"""$Pl(A) = \sum_{B \cap A \ne \emptyset} m(B)$ for every subset (Shafer, 1976).

    Examples:
        >>> plausibility(RealMass(Frame.of(["a", "b"]), {"a": 0.25, ("a", "b"): 0.75}))
        array([0.  , 1.  , 0.75, 1.  ])
    """
    masses, gains = _dense(mass), []
    if len(masses) in _MEETS:
        return _by_table(masses, _MEETS)
    # 1 - Bel would lose small values. Adding an element to a set of earlier ones gains the mass
    # that holds the element and misses the set.
    result = np.zeros_like(masses)
    while half := len(masses) // 2:
        gains.append(superset_sums(np.ascontiguousarray(masses[half:][::-1])))
        masses = masses[:half] + masses[half:]
    for gain in reversed(gains):
        np.add(result[: len(gain)], gain, out=result[len(gain) : 2 * len(gain)])
    return first_axis_last(result)


def commonality(mass: RealMass | OpenMass) -> FloatArray:
    r"""$q(A) = \sum_{B \supseteq A} m(B)$ for every subset. Conjunction multiplies these.

    Examples:
        >>> commonality(RealMass(Frame.of(["a", "b"]), {"a": 0.25, ("a", "b"): 0.75}))
        array([1.  , 1.  , 0.75, 0.75])
    """
    masses = _dense(mass)
    if len(masses) in _CONTAINS:
        return _by_table(masses, _CONTAINS)
    return first_axis_last(superset_sums(masses))


def implicability(mass: RealMass | OpenMass) -> FloatArray:
    r"""$b(A) = \sum_{B \subseteq A} m(B)$ for every subset. Disjunction multiplies these.

    Examples:
        >>> implicability(OpenMass(Frame.of(["a", "b"]), {(): 0.25, "a": 0.75}))
        array([0.25, 1.  , 0.25, 1.  ])
    """
    return first_axis_last(superset_sums(_dense(mass)[::-1].copy())[::-1])


def from_belief(frame: Frame, values: BySet, *, kind: type[In] = REAL) -> In:
    """The inverse of `belief`. An open `kind` gives ∅ the mass `1 - Bel(Θ)`.

    Raises:
        InvalidMassError: The values are not a belief function.

    Examples:
        >>> from_belief(Frame.of(["a", "b"]), {"a": 0.25, "b": 0, ("a", "b"): 1})
        RealMass on {a, b}
          {a}  0.25
          Θ    0.75
    """
    beliefs, epsilon = _values(frame, values, "beliefs", on_empty=0)
    outside = _outside(beliefs, epsilon, kind.is_open)
    masses = _inverted(frame, beliefs[::-1], epsilon, "beliefs", flip=frame.full)
    masses[0] = outside
    return kind.from_assignment(frame, on_all_subsets(masses))


def from_plausibility(frame: Frame, values: BySet, *, kind: type[In] = REAL) -> In:
    """The inverse of `plausibility`.

    Each mass depends on the plausibility of Θ, whose rounding hides a mass below about 1e-14.
    """
    plausible, epsilon = _values(frame, values, "plausibilities", on_empty=0)
    outside, top = _outside(plausible, epsilon, kind.is_open), plausible[-1]
    masses = _inverted(frame, top - plausible, epsilon, "plausibilities", frame.full, scale=top)
    masses[0] = outside
    return kind.from_assignment(frame, on_all_subsets(masses))


def from_commonality(frame: Frame, values: BySet, *, kind: type[In] = REAL) -> In:
    """The inverse of `commonality`."""
    common, epsilon = _values(frame, values, "commonalities", on_empty=1)
    masses = _inverted(frame, common, epsilon, "commonalities", flip=0)
    return kind.from_assignment(frame, on_all_subsets(masses))


def from_implicability(frame: Frame, values: BySet, *, kind: type[In] = REAL) -> In:
    """The inverse of `implicability`."""
    implied, epsilon = _values(frame, values, "implicabilities", on_empty=0)
    masses = _inverted(frame, implied[::-1], epsilon, "implicabilities", flip=frame.full)
    return kind.from_assignment(frame, on_all_subsets(masses))


def _dense(mass: RealMass | OpenMass) -> FloatArray:
    require_real(mass, "A table of all subsets")
    _refuse_wide(mass.frame)
    return mass.assignment.to_dense().array


def _by_table(masses: FloatArray, tables: dict[int, FloatArray]) -> FloatArray:
    counts = tables[len(masses)]
    sums: FloatArray = masses.dot(counts) if masses.ndim == 1 else first_axis_last(masses) @ counts
    return sums


def _refuse_wide(frame: Frame) -> None:
    if frame.width > MAX_WIDTH:
        raise TooLargeError(
            f"{frame} has 2^{frame.width} subsets, and the limit is 2^{MAX_WIDTH}. For single "
            "sets, use mass.bel, mass.pl and mass.commonality. For all labels, use mass.contour."
        )


def _values(frame: Frame, values: BySet, what: str, on_empty: float) -> tuple[FloatArray, float]:
    """A copy of shape `(2**n, ...)`, and the precision that it came in."""
    _refuse_wide(frame)
    if type(values) is not np.ndarray and isinstance(values, Mapping):
        given = {frame.encode(key): as_floats(value, what) for key, value in values.items()}
        if len(given) < len(values):
            raise SettingError(f"The dictionary of {what} has two entries for the same set.")
        given.setdefault(0, np.asarray(float(on_empty)))
        if len(given) <= frame.full:
            absent = next(mask for mask in range(frame.full + 1) if mask not in given)
            raise SettingError(
                f"The {what} must be given for every subset, but they lack "
                f"{frame.describe(absent)}."
            )
        shape = common_shape(*(value.shape for value in given.values()))
        values = np.stack([np.broadcast_to(given[mask], shape) for mask in sorted(given)], axis=-1)
    array = as_floats(values, what)
    if array.shape[-1:] != (frame.full + 1,):
        raise SettingError(
            f"The {what} need a last axis of 2^{frame.width}, one for each subset of {frame}, but "
            f"their shape is {array.shape}."
        )
    epsilon = _SINGLE_EPSILON if getattr(values, "dtype", None) == np.float32 else _EPSILON
    array = array if array.ndim == 1 else last_axis_first(array)
    return in_range(array.copy(), what, 1 + TOLERANCE), epsilon


def _outside(values: FloatArray, epsilon: float, is_open: bool) -> Real:
    """The mass of ∅. It also clears the value for ∅, which may be given as 0 or as that mass."""
    given, outside = unwrap(values[0, ...]), 1 - unwrap(values[-1, ...])
    if in_any_row(given != 0) and in_any_row(
        flawed := (given != 0) & (abs(given - outside) > TOLERANCE)
    ):
        raise InvalidMassError(f"The value for ∅ must be 0{in_rows(flawed)}.")
    values[0] = 0
    least = _SUM_ERROR if is_open and epsilon < _SUM_ERROR else TOLERANCE
    return outside * (outside > least)


def _inverted(
    frame: Frame,
    sums: FloatArray,
    epsilon: float,
    what: str,
    flip: int,
    scale: FloatArray | None = None,
) -> FloatArray:
    """The masses whose sums over supersets these are, on the complements if `flip` is Θ."""
    masses = superset_sums(np.ascontiguousarray(sums), inverse=True)
    round_offs = _kept_round_offs if frame.width <= _MAX_KEPT_WIDTH else _round_offs
    noise = round_offs(frame.width, epsilon, sums.ndim)
    noise = noise * (sums if scale is None else scale)  # of monotone sums, a set's own is largest
    if np.count_nonzero(negative := masses < noise * -_SURELY_NEGATIVE):
        mask = int(np.argwhere(negative)[0, 0])
        raise InvalidMassError(
            f"These are not the {what} of a mass function: {frame.describe(mask ^ flip)} would "
            f"have the mass {masses[negative][0]:.6g}{in_rows(negative[mask])}."
        )
    masses = np.where(masses > noise, masses, 0.0)
    return masses[::-1] if flip else masses


def _round_offs(width: int, epsilon: float, ndim: int) -> FloatArray:
    """The relative error of each set's signed sum over its supersets."""
    supersets = 2.0 ** np.bitwise_count(np.arange((1 << width) - 1, -1, -1))
    return round_off(supersets, epsilon).reshape(-1, *(1,) * (ndim - 1))


_kept_round_offs = functools.cache(_round_offs)
