"""How amounts on sets are stored and computed with. These names are its whole interface.

`Assignment` is the interface, and says what a storage must define. `tabular` is the storage for
batches, `small` is the one for a single small mass, and `few_rows` keeps a short stack of those.
`kernels` has the algorithms on tables. `tensors` is the storage for PyTorch, which only
`evidframe.torch` imports.
"""

from evidframe._storage.assignment import (
    Aligned,
    Assigned,
    Assignment,
    common_shape,
    of_numbers,
)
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
    Estimate,
    align,
    concatenate,
    conjunction,
    conjunctive_contour,
    conjunctive_shares,
    disjunction,
    sampled_pignistic,
    stack,
    weighted_sum,
)
from evidframe._storage.gradients import as_array, filled
from evidframe._storage.kernels.dense import superset_sums
from evidframe._storage.kernels.limits import refuse_above_limit, refuse_long_wait
from evidframe._storage.kernels.table import Table, blocks
from evidframe._storage.small import ROUND_OFF
from evidframe._storage.wide import WideArray
from evidframe._storage.wide_number import without_underflow

__all__ = [
    "MACHINE_WIDTH",
    "ROUND_OFF",
    "Aligned",
    "Assigned",
    "Assignment",
    "Estimate",
    "Table",
    "WideArray",
    "align",
    "as_array",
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
    "filled",
    "of_numbers",
    "pack_sets",
    "refuse_above_limit",
    "refuse_long_wait",
    "sampled_pignistic",
    "set_sizes",
    "singletons",
    "stack",
    "superset_sums",
    "unpack_sets",
    "weighted_sum",
    "without_underflow",
]
