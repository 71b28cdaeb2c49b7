"""Rules that weight each product by how much of its sets the intersection keeps."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

import attrs
import numpy as np

from evidframe import (
    CombinationRule,
    FocalSet,
    Masses,
    Property,
    RealMass,
    Shortcut,
    SimpleRule,
    focal_products,
)
from evidframe.errors import SettingError, UndefinedError, require_choice
from evidframe.primitives import (
    Assignment,
    Sets,
    WideArray,
    blocks,
    conjunction,
    conjunctive_contour,
    set_sizes,
)
from evidframe_methods.citations import CET_PAPER
from evidframe_methods.rules.mass_setting import MassSetting, frozen_masses, on_frame

_PROPERTIES = Property.COMMUTATIVE | Property.ASSOCIATIVE | Property.VACUOUS_NEUTRAL

_WEIGHTS: dict[str, Callable[..., float]] = {
    "jaccard": lambda *sets: len(frozenset.intersection(*sets)) / len(frozenset.union(*sets)),
    "dice": lambda *sets: len(frozenset.intersection(*sets)) * len(sets) / sum(map(len, sets)),
}


@attrs.frozen
class WeightedProduct(SimpleRule[RealMass, RealMass]):
    r"""Dempster's rule with any weight on each product of masses.

    $$m(C) \propto \sum_{A_1 \cap \dots \cap A_t = C}
    w(A_1, \dots, A_t)\, m_1(A_1) \cdots m_t(A_t), \quad C \neq \emptyset$$

    Choose it to try a measure of agreement between sets. It lists every choice of one focal set
    from each source, so for many sources use `Sequential(rule)`, `zhang` or `mahler`.

    Attributes:
        weight: A function that takes one `frozenset` of labels for each source and gives a number
            that is not negative. `"jaccard"` is the size of their intersection over that of their
            union, and `"dice"` is the size of their intersection over their mean size.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> m1 = RealMass(frame, {("a", "b"): 1})
        >>> m2 = RealMass(frame, {("a", "b"): 0.5, ("b", "c"): 0.5})
        >>> WeightedProduct(lambda a, b: len(a & b) ** 2).combine([m1, m2])
        RealMass on {a, b, c}
          {b}     0.2
          {a, b}  0.8
    """

    name = "weighted_product"
    citation = f"Definition 25 of {CET_PAPER}"
    normalize = True
    vectorized = True

    weight: Literal["jaccard", "dice"] | Callable[..., float] = attrs.field(default="jaccard")

    @weight.validator
    def _check(self, _: object, weight: object) -> None:
        if not callable(weight):
            require_choice("weight, unless it is a function,", weight, list(_WEIGHTS))

    def one_case(self, sources: Sequence[RealMass]) -> Masses | RealMass:
        if len(sources) == 1:
            return sources[0]
        fused: dict[FocalSet, float] = defaultdict(float, {frozenset(): 0.0})
        for sets, product in focal_products(sources):
            if common := frozenset.intersection(*sets):
                fused[common] += self._weight_of(sets) * product
        return fused

    def _weight_of(self, sets: Sequence[FocalSet]) -> float:
        try:
            value = float((self.weight if callable(self.weight) else _WEIGHTS[self.weight])(*sets))
        except TypeError as error:
            raise SettingError(
                f"The weight must take {len(sets)} sets, one for each source, and give a number "
                f"({error}). To fuse two sources at a time, use Sequential(rule)."
            ) from error
        if not 0 <= value < math.inf:
            listed = " and ".join(str(set(focal)) for focal in sets)
            raise SettingError(
                f"A weight is finite and not negative, but it is {value} for {listed}."
            )
        return value


def _weighted_product(
    sources: Sequence[RealMass], measure: Callable[[Sets], WideArray]
) -> Assignment:
    """Divide each mass by the measure of its set, intersect, and multiply by the measure again."""
    densities = []
    for at, source in enumerate(sources):
        masses = source.assignment
        sizes = measure(masses.sets)
        if (is_null := masses.amounts.nonzero & ~sizes.nonzero).any():
            mask = np.broadcast_to(masses.sets, is_null.shape)[is_null][0]
            focal = source.frame.describe(int(mask))
            raise UndefinedError(
                f"Source {at} has mass on {focal}, in which the prior has no belief. Give the "
                "prior some mass on that set or on a part of it."
            )
        densities.append(masses.with_amounts(masses.amounts / (sizes + ~sizes.nonzero)))
    joint = conjunction(densities)
    return joint.with_amounts(joint.amounts * measure(joint.sets)).normalized()


@attrs.frozen
class Zhang(CombinationRule[RealMass, RealMass]):
    r"""Dempster's rule with more weight on sets that overlap well, after Zhang's centre rule.

    $$m(C) \propto \sum_{A_1 \cap \dots \cap A_t = C}
    \frac{|C|}{|A_1| \cdots |A_t|}\, m_1(A_1) \cdots m_t(A_t)$$

    Choose it when a slight overlap of two large sets should count for little. Its pignistic
    probabilities are the normalised product of those of the sources.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b", "c"])
        >>> m1 = RealMass(frame, {("a", "b"): 1})
        >>> m2 = RealMass(frame, {("a", "b"): 0.5, ("b", "c"): 0.5})
        >>> Zhang().combine([m1, m2])
        RealMass on {a, b, c}
          {b}     0.3333
          {a, b}  0.6667
    """

    name = "zhang"
    citation = (
        "After Zhang (1994), Representation, independence, and combination of evidence in the "
        "Dempster-Shafer theory"
    )
    properties = _PROPERTIES

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        return _weighted_product(sources, lambda sets: WideArray.of(set_sizes(sets)))

    def shortcut(self, sources: Sequence[RealMass], wanted: Shortcut) -> Assignment | None:
        if wanted is not Shortcut.PIGNISTIC:
            return None
        masses = (source.assignment for source in sources)
        return conjunctive_contour([m.with_amounts(m.amounts / m.sizes.clip(1)) for m in masses])


@attrs.frozen
class Mahler(CombinationRule[RealMass, RealMass]):
    r"""Dempster's rule for sources that share a prior, after Mahler.

    $$m(C) \propto \sum_{A_1 \cap \dots \cap A_t = C}
    \frac{Bel_0(C)}{Bel_0(A_1) \cdots Bel_0(A_t)}\, m_1(A_1) \cdots m_t(A_t)$$

    Choose it when each source already includes the same prior knowledge, which Dempster's rule
    would count once for every source.

    Attributes:
        prior: The mass function behind $Bel_0$, or a dictionary as for one. It must have some
            belief in every focal set. Without it the prior is uniform, which is Zhang's rule.

    Examples:
        >>> from evidframe import Frame
        >>> frame = Frame.of(["a", "b"])
        >>> prior = RealMass(frame, {"a": 0.9, "b": 0.1})
        >>> Mahler(prior).combine([prior, RealMass(frame, {"a": 0.3, "b": 0.7})])
        RealMass on {a, b}
          {a}  0.3
          {b}  0.7
    """

    name = "mahler"
    citation = (
        "After Mahler (1996), Combining ambiguous evidence with respect to ambiguous a priori "
        "knowledge"
    )
    properties = _PROPERTIES

    prior: MassSetting = attrs.field(default=None, converter=frozen_masses)

    def formula(self, sources: Sequence[RealMass]) -> Assignment:
        if self.prior is None:
            return Zhang().formula(sources)
        prior = on_frame(self.prior, sources[0].frame, "The prior of Mahler")
        focal, masses = prior.sets[:, None], prior.amounts[:, None]

        def belief(sets: Sets) -> WideArray:
            flat = sets.ravel()
            within = (focal & flat[block] == focal for block in blocks(len(flat), len(focal)))
            return WideArray.concatenate([(masses * w).sum() for w in within]).reshape(sets.shape)

        return _weighted_product(sources, belief)
