"""The check that every rule made of rules begins with."""

from evidframe import CombinationRule
from evidframe.errors import KindError


def require_rule(value: object, what: str) -> None:
    """Refuse a setting that is neither a rule nor a pipeline."""
    if not isinstance(value, CombinationRule):
        raise KindError(f"{what} is a rule, such as Yager(), or a pipeline, not {value!r}.")
