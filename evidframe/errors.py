"""Errors and warnings. Each error is an `EvidframeError` and the built-in that fits it."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike


class EvidframeError(Exception):
    """Base of every error that evidframe raises on purpose."""


class FrameError(EvidframeError, ValueError):
    """A frame is malformed, or two frames do not match."""


class UnknownLabelError(FrameError, LookupError):
    """A label is not in the frame."""


class InvalidMassError(EvidframeError, ValueError):
    """Numbers do not form a mass function."""


class KindError(EvidframeError, TypeError):
    """A method met a kind of mass that it does not take."""


class SettingError(EvidframeError, ValueError):
    """A setting or an argument has a value that cannot be used."""


class DataError(EvidframeError, ValueError):
    """A file or a table cannot be used as it stands."""


class UndefinedError(EvidframeError, ValueError):
    """The theory gives no value for this input."""


class TooLargeError(EvidframeError, ValueError):
    """The work asked for is past a stated limit."""


class MethodLookupError(EvidframeError, LookupError):
    """A name matches no registered method, or more than one."""


class PluginError(EvidframeError, TypeError):
    """A method breaks the contract of its role."""


class NotDifferentiableError(EvidframeError, NotImplementedError):
    """A method does something to the masses that would lose their gradients."""


class MissingExtraError(EvidframeError, ImportError):
    """A feature needs an optional dependency that is not installed."""


class PluginWarning(UserWarning):
    """A plugin failed to load and was left out."""


class TotalConflictError(UndefinedError):
    """Nothing survives the combination, so there is nothing to normalise.

    Attributes:
        where: True for the rows of the batch that are in total conflict. A rule that fuses in
            stages names those of the first stage that fails; `FusionResult.undefined` has all.
    """

    def __init__(self, where: ArrayLike = True) -> None:
        self.where = np.asarray(where, dtype=bool)
        super().__init__(self.where)

    @property
    def rows(self) -> list[int | tuple[int, ...]]:
        """The index of each row in total conflict; empty for a single mass."""
        return _indices(self.where)

    def __str__(self) -> str:
        return (
            f"The sources are in total conflict{in_rows(self.where)} (K = 1), so the rule is "
            "undefined. Discount the sources, use a rule that redistributes conflict (yager, "
            "pcr6), or pass on_total_conflict='vacuous'."
        )


def in_rows(where: ArrayLike) -> str:
    """Name the flagged rows of a batch for a message; a single mass has none to name.

    >>> in_rows([False, True, True])
    ' in rows 1, 2'
    """
    shown = _indices(where, most=10)
    if not shown:
        return ""
    others = np.count_nonzero(where) - len(shown)
    rest = f" and {others:,} more" if others else ""
    noun = "rows" if len(shown) > 1 else "row"
    return f" in {noun} {', '.join(map(str, shown))}{rest}"


def _indices(where: ArrayLike, most: int | None = None) -> list[int | tuple[int, ...]]:
    if np.ndim(where) == 0:
        return []
    found = np.argwhere(where)[:most].tolist()
    return [index[0] if len(index) == 1 else tuple(index) for index in found]


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the known name closest to a mistyped one, if any is close.

    >>> nearest("demster", ["dempster", "yager"])
    " Did you mean 'dempster'?"
    """
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    """Refuse a setting that is none of its choices."""
    if value not in choices:
        raise SettingError(f"{name} is {' or '.join(map(repr, choices))}, not {value!r}.")
