"""The limits on memory and time, so that a refusal comes before a `MemoryError` or a long wait."""

import math
from typing import NoReturn

from evidframe.errors import TooLargeError

MAX_BYTES = 2**31
MAX_SECONDS = 120
MAX_PRODUCTS = 2**25
"""Pairs of sets in one step of one fusion. With their sets and a hash table they fill 2 GB."""

_WITHOUT_FUSING = (
    "For probabilities, use the rule sampled_dempster, which estimates them by sampling. For a "
    "decision alone, use Dempster's rule with decision='plausibility'. Otherwise summarise the "
    "sources to fewer focal sets."
)


def refuse_above_limit(entries: int, columns: int, cell_bytes: int = 8) -> None:
    """Raise an error if a table of this size would take too much memory."""
    if entries * max(1, columns) * cell_bytes > MAX_BYTES:
        count = f"{entries:,}" if entries < 2**60 else f"2^{entries.bit_length() - 1}"
        raise TooLargeError(
            f"This needs {count} sets for each of {columns:,} mass functions, which is more than "
            f"the limit of {MAX_BYTES >> 30} GB. Work on fewer rows at a time, or use a coarser "
            "frame."
        )


def refuse_long_wait(seconds: float, rows: int, way: str = _WITHOUT_FUSING) -> None:
    """Raise an error if a batch would take more than two minutes.

    Args:
        seconds: An estimate for the whole batch, from a count of the work and not from a clock.
        rows: The size of the batch. A single row is never refused here.
        way: Sentences that tell the user what to do instead.
    """
    if seconds > MAX_SECONDS and rows > 1:
        raise TooLargeError(
            f"These {rows:,} rows would take about {math.ceil(seconds / 60):,} minutes, and the "
            f"limit for one call is {MAX_SECONDS // 60} minutes. To wait anyway, give fewer rows "
            f"at a time. {way}"
        )


def refuse_explosion(products: int) -> NoReturn:
    """Raise the error for a fusion with too many focal sets."""
    raise TooLargeError(
        f"This fusion would pair about {products:,} focal sets for one mass function, and the "
        f"limit is {MAX_PRODUCTS:,}. {_WITHOUT_FUSING}"
    )
