"""Contextual discounting as a step of a pipeline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias, cast

import attrs
import numpy as np

from evidframe import Hypothesis, MassFunction, PerSource, Selection, Step, per_source
from evidframe.errors import SettingError
from evidframe.primitives import Assignment, BoolArray, checked_reliability
from evidframe.toolbox import contextual_discount

_ByContext: TypeAlias = tuple[tuple[Hypothesis, float], ...]
# Any, because the keys of a Mapping are invariant.
_Given: TypeAlias = Mapping[Any, float] | Iterable[tuple[Hypothesis, float]]
_Each: TypeAlias = Iterable[_Given] | Mapping[str, _Given]


def _by_context(given: _Given) -> _ByContext:
    try:
        pairs = [(x, beta) for x, beta in (given.items() if isinstance(given, Mapping) else given)]
    except (TypeError, ValueError):
        pairs = None
    if pairs is None or any(np.ndim(checked_reliability(beta)) for _, beta in pairs):
        raise SettingError(f"Give one number for each context, as in {{'a': 0.9}}, not {given!r}.")
    return tuple((tuple(x) if isinstance(x, list | set) else x, float(beta)) for x, beta in pairs)


def _is_for_all(given: _Given | _Each) -> bool:
    """Whether these are reliabilities by context, and not such reliabilities for each source."""
    if isinstance(given, Mapping):
        return not any(isinstance(value, Mapping | tuple) for value in given.values())
    listed = given if isinstance(given, list | tuple) else ()
    return not any(
        isinstance(x, Mapping) or (isinstance(x, tuple) and all(isinstance(y, tuple) for y in x))
        for x in listed
    )


def _converted(given: _Given | _Each) -> _ByContext | PerSource[_ByContext]:
    if _is_for_all(given):
        return _by_context(cast("_Given", given))  # both casts repeat what was just tested
    return per_source(cast("_Each", given), _by_context)


@attrs.frozen
class ContextualDiscount(Step[MassFunction]):
    r"""Discount every source by a reliability that depends on what is true.

    For each context $C$, with reliability $\beta_C$,

    $$m'(A) = \beta_C\, m(A) + (1 - \beta_C) \sum_{B \cup C = A} m(B)$$

    Choose it when the sources miss some hypotheses more often than others. For reliabilities that
    differ by row, call `evidframe.toolbox.contextual_discount`.

    Attributes:
        reliability: For each context, a label or a set, how reliable the sources are when the
            truth lies in it. Or such a dictionary for each source, in a list or by name.

    Examples:
        >>> from evidframe import Frame, RealMass
        >>> healthy = RealMass(Frame.of(["healthy", "ill"]), {"healthy": 1})
        >>> ContextualDiscount(reliability={"ill": 0.75}).apply([healthy])[0]
        RealMass on {healthy, ill}
          {healthy}  0.75
          Θ          0.25
    """

    name = "contextual_discount"
    citation = (
        "Mercier, Quost and Denœux (2008), Refined modeling of sensor reliability in the belief "
        "function framework using contextual discounting"
    )
    per_source = ("reliability",)

    reliability: _ByContext | PerSource[_ByContext] = attrs.field(
        converter=_converted, kw_only=True
    )

    def selected(self, selection: Selection) -> Self:
        return self if _is_for_all(self.reliability) else super().selected(selection)

    def formula(self, sources: Sequence[MassFunction], present: BoolArray) -> list[Assignment]:
        given: Any = self.reliability  # Any: one tuple of pairs, or a tuple of those
        each = [given] * len(sources) if _is_for_all(given) else given
        pairs = zip(sources, each, strict=True)
        return [contextual_discount(m, reliability=dict(shares)).assignment for m, shares in pairs]
