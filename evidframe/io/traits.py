"""Tell the masses from the figures that describe a source: weights, reliabilities and totals."""

import difflib
from collections.abc import Collection

import numpy as np

from evidframe.arrays import BoolArray, FloatArray, IntArray
from evidframe.io.column_roles import (
    PERCENT,
    ROUNDING,
    TRAITS,
    Role,
    choices,
    is_about_whole,
    suggested_role,
)
from evidframe.io.entries import Entries
from evidframe.io.spelling import fold
from evidframe.io.table import SUMS
from evidframe.values.display import format_number

_TRUST = ("reliability", "weight", "trust", "confidence", "credibility", "importance", "discount")


def trait_roles(
    entries: Entries, known: dict[str, Role], hypotheses: Collection[str]
) -> dict[str, Role]:
    """The known roles of the keys, and those of the other keys that are no sets."""
    roles, listed = dict(known), set(map(fold, hypotheses))
    unknown = [key for key in entries.key.words if key not in roles and fold(key) not in listed]
    suggested = {key: role for key in unknown if (role := suggested_role(key)) in TRAITS if role}
    roles |= {key: role for key, role in suggested.items() if role is Role.RELIABILITY}

    def masses(*without: str) -> BoolArray:
        others = (key for key, role in roles.items() if role in (*TRAITS, Role.NOTE))
        return ~entries.under(*others, *without)

    if is_about_whole(entries.totals(masses())).all():
        # Then "weight" is a hypothesis, unless it adds nothing to the sums.
        return roles | {
            key: role
            for key, role in suggested.items()
            if not entries.value[entries.under(key)].any()
        }
    roles |= suggested
    for key in unknown:
        if fold(key) in SUMS:
            gaps = entries.totals(entries.under(key)) - entries.totals(masses(key))
            if (np.abs(gaps) <= ROUNDING).all():
                roles[key] = Role.NOTE
    counted = masses()
    totals = entries.totals(counted)
    if is_about_whole(totals).any():
        return roles
    # A repair would turn a column of trust, totals or ages into a hypothesis.
    rests = totals[entries.records[0]] - entries.value
    spoilt = np.bincount(entries.key.codes, counted & is_about_whole(rests))
    for key, records in zip(entries.key.words, spoilt.tolist(), strict=True):
        is_surplus = records > 1 and 3 * records > 2 * len(totals)
        if key not in roles and fold(key) not in listed and (is_surplus or _sounds_like_trust(key)):
            is_whole = not (entries.value[entries.under(key)].real % 1).any()
            ways = choices(
                key,
                Role.RELIABILITY,
                Role.WEIGHT,
                *(Role.CASE,) * is_whole,
                Role.NOTE,
                Role.HYPOTHESIS,
            )
            raise entries.key_error(key, f"{key!r} does not look like a column of masses. {ways}")
    return roles


def _sounds_like_trust(key: str) -> bool:
    words = PERCENT.sub("", fold(key)).replace("_", " ").split()
    return any(
        word[0] == close[0]  # a height is no weight
        for word in words
        for close in difflib.get_close_matches(word, _TRUST, cutoff=0.82)
    )


def trait_values(
    entries: Entries, roles: dict[str, Role], role: Role, owners: IntArray
) -> FloatArray | None:
    """One trait of each owner, with NaN where it is not given; None if it never is.

    Args:
        entries: The entries.
        roles: The roles of their keys.
        role: The trait.
        owners: The number of the record, source or group that each entry belongs to.
    """
    keys = [key for key, its in roles.items() if its is role]
    given = np.flatnonzero(entries.under(*keys) & ~entries.is_blank)
    if not len(given):
        return None
    values, what = entries.value[given], role.replace("-", " ")
    is_share = role is Role.RELIABILITY
    if (flawed := (values.imag != 0) | (values.real < 0) | (is_share & (values.real > 1))).any():
        at = given[flawed.argmax()]
        bounds = "lie between 0 and 1" if is_share else "be 0 or more"
        if is_share and entries.value[at].real > 1:
            bounds += ". For percentages, end the header in (%)"
        figure = format_number(entries.value[at].item(), 7)
        raise entries.error(
            at, f"the {what} of {entries.who(at)} is {figure}, but it must {bounds}."
        )
    found = np.full(owners.max() + 1, np.nan)
    found[owners[given][::-1]] = values.real[::-1]
    if (differs := found[owners[given]] != values.real).any():
        at = given[differs.argmax()]
        problem = (
            f"{entries.who(at)} has two reliabilities. Give one."
            if is_share
            else f"{entries.who(at)} has another {what} than above. Give the same in every row."
        )
        raise entries.error(at, problem)
    return found
