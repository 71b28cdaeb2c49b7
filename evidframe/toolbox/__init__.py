"""Operations on mass functions that are not methods of a role. All work on whole batches.

A function that changes a mass function returns the same kind of mass. Most of those that build
one take the kind as `kind=`.
"""

from evidframe.toolbox.classifiers import (
    from_dirichlet,
    from_labels,
    from_logits,
    from_probabilities,
)
from evidframe.toolbox.constructors import (
    bayesian,
    from_likelihoods,
    from_possibility,
    generalized_bayes,
    random_mass,
    simple_support,
)
from evidframe.toolbox.decombination import decombine
from evidframe.toolbox.decomposition import (
    Weights,
    conjunctive_weights,
    disjunctive_weights,
    from_weights,
    with_least_weights,
)
from evidframe.toolbox.reframing import balloon, coarsen, embed, extend, marginalize, refine
from evidframe.toolbox.representations import (
    belief,
    commonality,
    from_belief,
    from_commonality,
    from_implicability,
    from_plausibility,
    implicability,
    plausibility,
)
from evidframe.toolbox.revision import (
    condition,
    contextual_discount,
    decondition,
    summarize,
)

__all__ = [
    "Weights",
    "balloon",
    "bayesian",
    "belief",
    "coarsen",
    "commonality",
    "condition",
    "conjunctive_weights",
    "contextual_discount",
    "decombine",
    "decondition",
    "disjunctive_weights",
    "embed",
    "extend",
    "from_belief",
    "from_commonality",
    "from_dirichlet",
    "from_implicability",
    "from_labels",
    "from_likelihoods",
    "from_logits",
    "from_plausibility",
    "from_possibility",
    "from_probabilities",
    "from_weights",
    "generalized_bayes",
    "implicability",
    "marginalize",
    "plausibility",
    "random_mass",
    "refine",
    "simple_support",
    "summarize",
    "with_least_weights",
]
