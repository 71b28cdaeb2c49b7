"""Texts that join several methods with `+`, such as `dempster+murphy`."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from evidframe.errors import SettingError
from evidframe.lookup.settings import split_methods

Parts: TypeAlias = dict[str, Any]  # Any: the arguments of a pipeline or an estimator, by keyword
PIPELINE_ROLES = ("rule", "weighting", "decision", "step")
"""The roles of a pipeline's parts. A name that several of them have goes to the first."""


def parts_in(text: str, roles: Sequence[str], role_of: Callable[[str], str]) -> Parts:
    """The text of each part under its role. Only the order of the steps matters.

    Args:
        text: The joined methods. A role may be written before one, as in `weighting=murphy`.
        roles: The roles that may be written.
        role_of: Finds the role of a method that has none written, or raises.

    >>> parts_in("yager + step=discount:reliability=0.9", PIPELINE_ROLES, lambda _: "rule")
    {'rule': 'yager', 'steps': ('discount:reliability=0.9',)}
    """
    parts: Parts = {}
    for part in split_methods(text):
        written, _, rest = part.partition("=")
        role, method = (written, rest) if written in roles else (role_of(part), part)
        if role == "step":
            parts["steps"] = (*parts.get("steps", ()), method)
        elif role in parts:
            raise SettingError(
                f"{text!r} can have one {role}, not {parts[role]} and {method}. Keep one, or write "
                "another role before one of them, as in weighting=NAME."
            )
        else:
            parts[role] = method
    return parts
