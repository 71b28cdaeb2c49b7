"""Operations on several assignments at once. Each takes mass functions too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evidframe._storage.assignment import (
    Aligned,
    Assigned,
    Assignment,
    shape_of,
    storage_for,
    stored,
    tables_of,
)
from evidframe._storage.few_rows import MAX_ROWS, FewRows
from evidframe._storage.kernels import sampling
from evidframe._storage.kernels.table import join, side_by_side
from evidframe._storage.small import SmallAssignment
from evidframe._storage.wide import WideArray
from evidframe.arrays import FloatArray, Numbers
from evidframe.errors import KindError, SettingError


def conjunction(sources: Sequence[Assigned]) -> Assignment:
    """Give each product of one amount from every source to the intersection of their sets.

    The cost is linear in the number of sources.

    Examples:
        >>> a, b = Assignment.of(2, {0b01: 0.5, 0b11: 0.5}), Assignment.of(2, {0b10: 1.0})
        >>> conjunction([a, b]).entries()
        {0: 0.5, 2: 0.5}
    """
    return storage_for(sources)._conjunction(sources)


def disjunction(sources: Sequence[Assigned]) -> Assignment:
    """Give each product of one amount from every source to the union of their sets."""
    return conjunction([source.assignment.negated() for source in sources]).negated()


def conjunctive_contour(sources: Sequence[Assigned]) -> Assignment:
    """The contour of the conjunction, as amounts on single elements, without building it.

    The cost is linear in the sources and in the elements.
    """
    return storage_for(sources)._conjunctive_contour(sources)


def conjunctive_shares(sources: Sequence[Assigned]) -> Assignment:
    """Amounts on single elements, in proportion to the pignistic probabilities of the conjunction.

    On small frames it never builds the conjunction. On large ones it holds a few rows at a time.
    """
    return storage_for(sources)._conjunctive_shares(sources)


class Estimate(NamedTuple):
    """Sampled numbers, and the standard error of each."""

    value: FloatArray
    standard_error: FloatArray


def sampled_pignistic(sources: Sequence[Assigned], draws: int = 512, seed: int = 0) -> Estimate:
    """Estimate BetP of Dempster's rule without fusing; the arrays have shape `(*batch, width)`.

    The cost is linear in the sources however many sets their fusion has. A row gets the same
    answer in any batch, and in another order of labels or sources one within the error.

    Args:
        sources: Real mass functions.
        draws: The number of draws for each element. The error falls with its square root.
        seed: Fixes the draws.

    Raises:
        TotalConflictError: For the rows in which nothing survives.

    Examples:
        >>> a, b = Assignment.of(2, {0b01: 0.5, 0b11: 0.5}), Assignment.vacuous(2)
        >>> sampled_pignistic([a, b], draws=40_000).value.round(2)
        array([0.75, 0.25])
    """
    if not (isinstance(draws, int | np.integer) and draws >= 2):
        raise SettingError(f"The number of draws is a whole number of at least 2, not {draws!r}.")
    contour = conjunctive_contour(sources)
    tables, shape = tables_of(sources)
    if any(type(table.amounts) is not WideArray or table.amounts.is_complex for table in tables):
        raise KindError("Sampling takes real masses, and neither complex ones nor tensors.")
    plausibilities = contour.rescaled().shares().reshape(contour.width, tables[0].columns)
    sampled = sampling.sampled_pignistic(tables, plausibilities, draws, seed)
    return Estimate(*(array.T.reshape(*shape, contour.width) for array in sampled))


def align(sources: Sequence[Assigned]) -> Aligned:
    """Put the sources on one list of sets, to compare them entry by entry."""
    return storage_for(sources)._aligned(sources)


def weighted_sum(sources: Sequence[Assigned], weights: Numbers | WideArray) -> Assignment:
    """The sum of the sources, each times its weight; `weights` has shape `(sources, *batch)`."""
    return storage_for(sources)._weighted_sum(sources, weights)


def stack(sources: Sequence[Assigned]) -> Assignment:
    """One batch with the sources along a new first axis."""
    storage, shape = storage_for(sources), shape_of(sources)
    if issubclass(storage, SmallAssignment) and len(sources) <= MAX_ROWS:
        return FewRows.of_rows([source.assignment for source in sources])
    return stored(side_by_side(*storage._appended(sources, shape)), (len(sources), *shape))


def concatenate(batches: Sequence[Assigned]) -> Assignment:
    """One flat batch with the rows of several."""
    table = join([batch.assignment._table for batch in batches])
    return stored(table, (table.columns,))
