"""What the constructors of all rules made of rules need."""

from typing import Any, TypeVar

import attrs

from evidframe import CombinationRule, MassFunction, Method
from evidframe.errors import KindError

Out = TypeVar("Out", bound=MassFunction)
_Rule = TypeVar("_Rule", bound=Method)


def require_rule(value: object, what: str) -> None:
    """Refuse a setting that is neither a rule nor a pipeline."""
    if not isinstance(value, CombinationRule):
        raise KindError(f"{what} is a rule, such as Yager(), or a pipeline, not {value!r}.")


def changed(rule: _Rule, **parts: Any) -> _Rule:  # Any: each takes the place of a part of its kind
    """A copy with other parts. mypy cannot follow `attrs.evolve` through a typed constructor."""
    return attrs.evolve(rule, **parts)
