"""What a subclass must not inherit once it changes a formula."""

import inspect

_RESTING_ON_THE_FORMULA = (
    "properties",
    "shortcut",
    "formula_where_present",
    "matrix_formula",
    "gives_probabilities",
    "vectorized",
)
_BESIDE_THE_FORMULA = {*_RESTING_ON_THE_FORMULA, "output_kind", "selected", "learn"}


def drop_stale_claims(method: type) -> None:
    """Give a class its role's defaults for the claims and fast paths of a formula that it changes.

    They were stated for the parent's formula, so they would give the parent's answers.
    """
    lineage = method.__mro__
    for claim in _RESTING_ON_THE_FORMULA:
        owners = [at for at, owner in enumerate(lineage) if claim in vars(owner)]
        if len(owners) > 1 and any(_overrides(lineage[at:]) for at in range(owners[0])):
            setattr(method, claim, vars(lineage[owners[-1]])[claim])


def _overrides(lineage: tuple[type, ...]) -> bool:
    """Whether the first class replaces a part of the others' formula, such as a helper method."""
    for name in vars(lineage[0]).keys() - _BESIDE_THE_FORMULA:
        replaced = next(
            (vars(parent)[name] for parent in lineage[1:] if name in vars(parent)), None
        )
        is_code = inspect.isroutine(replaced) and not name.startswith("__")
        if name == "normalize" or (
            is_code and not getattr(replaced, "__isabstractmethod__", False)
        ):
            return True
    return False
