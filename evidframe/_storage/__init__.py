"""How amounts on sets are stored and computed with. These names are its whole interface."""

from evidframe._storage.assignment import Assignment, common_shape
from evidframe._storage.bitsets import (
    MACHINE_WIDTH,
    as_sets,
    elements,
    factorize,
    pack_sets,
    set_sizes,
    singletons,
    unpack_sets,
)
from evidframe._storage.combining import (
    Aligned,
    align,
    concatenate,
    conjunction,
    conjunctive_contour,
    conjunctive_shares,
    disjunction,
    stack,
    weighted_sum,
)
from evidframe._storage.kernels.dense import superset_sums
from evidframe._storage.kernels.table import blocks, refuse_above_limit
from evidframe._storage.wide import WideArray

__all__ = [
    "MACHINE_WIDTH",
    "Aligned",
    "Assignment",
    "WideArray",
    "align",
    "as_sets",
    "blocks",
    "common_shape",
    "concatenate",
    "conjunction",
    "conjunctive_contour",
    "conjunctive_shares",
    "disjunction",
    "elements",
    "factorize",
    "pack_sets",
    "refuse_above_limit",
    "set_sizes",
    "singletons",
    "stack",
    "superset_sums",
    "unpack_sets",
    "weighted_sum",
]
