"""The inputs that a method is not made for."""

import attrs

from evidframe.errors import SettingError, TooLargeError


@attrs.frozen(kw_only=True)
class Limits:
    """What a method states that it cannot take. Such input is refused, and the checks avoid it.

    Attributes:
        labels: The most labels that a frame may have, for a formula that lists every subset.
        sources: The exact number of sources, for a formula that takes no other.
        ordered_labels: Whether the result depends on the order of the labels, as for grades.
    """

    labels: int | None = None
    sources: int | None = None
    ordered_labels: bool = False

    def enforce(self, who: str, labels: int, sources: int) -> None:
        """Refuse an input that is past these limits."""
        if self.labels is not None and labels > self.labels:
            raise TooLargeError(
                f"{who} takes frames of up to {self.labels} labels, but this one has {labels}."
            )
        if self.sources not in (None, sources):
            raise SettingError(f"{who} takes exactly {self.sources} sources, but it got {sources}.")
