"""Sets as bitmasks: bit `i` stands for element `i` of the frame."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import BoolArray, IntArray, Sets

MACHINE_WIDTH = 62
_FEW_SETS = 256
_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, which spreads any run of keys


def as_sets(masks: ArrayLike, width: int) -> Sets:
    """Bitmasks as an array of the type that suits a frame of `width` elements."""
    return np.asarray(masks, dtype=np.int64 if width <= MACHINE_WIDTH else object)


def singletons(width: int) -> Sets:
    """The sets of one element each, in frame order."""
    return as_sets([1 << element for element in range(width)], width)


def set_sizes(sets: Sets) -> IntArray:
    """How many elements each set has.

    >>> set_sizes(np.array([0b101, 0b111]))
    array([2, 3])
    """
    return np.asarray(np.bitwise_count(sets), dtype=np.int64)


def pack_sets(members: BoolArray) -> Sets:
    """Bitmasks of shape `(...)` from membership flags of shape `(width, ...)`.

    >>> pack_sets(np.array([[True, False], [True, True]]))
    array([3, 2])
    """
    width, shape = len(members), members.shape[1:]
    if width <= MACHINE_WIDTH:
        narrow = np.min_scalar_type((1 << width) - 1)
        bits = singletons(width).astype(narrow).reshape(width, *(1,) * len(shape))
        return as_sets(np.bitwise_or.reduce(members * bits, axis=0), width)
    octets = np.packbits(members.reshape(width, -1).T, axis=1, bitorder="little")
    masks = [int.from_bytes(row.tobytes(), "little") for row in octets]
    return as_sets(masks, width).reshape(shape)


def unpack_sets(sets: Sets, width: int) -> BoolArray:
    """Membership flags of shape `(width, ...)`: the inverse of `pack_sets`."""
    if sets.dtype != object:
        flags: BoolArray = (sets & singletons(width).reshape(width, *(1,) * sets.ndim)) != 0
        return flags
    length = (width + 7) // 8
    joined = b"".join([mask.to_bytes(length, "little") for mask in sets.ravel().tolist()])
    octets = np.frombuffer(joined, dtype=np.uint8).reshape(-1, length)
    bits = np.unpackbits(octets, axis=1, count=width, bitorder="little")
    return bits.view(bool).T.reshape(width, *sets.shape)


def elements(mask: int) -> list[int]:
    """The positions of the bits that are set, in rising order."""
    return [position for position, bit in enumerate(reversed(bin(mask))) if bit == "1"]


def factorize(sets: Sets, width: int) -> tuple[Sets, IntArray]:
    """The distinct sets of a flat array, and the place of each entry among them.

    They come in rising order, or in an order in which they occur.
    """
    if 1 << width <= max(4 * len(sets), 256):
        used = np.zeros(1 << width, dtype=bool)
        used[sets] = True
        return used.nonzero()[0], (used.cumsum() - 1).take(sets)
    delegates = _delegates(sets.astype(np.uint32) if width <= 32 else sets, _GOLDEN)
    places = np.arange(len(sets), dtype=np.uint32)
    own = np.flatnonzero(delegates == places)
    places[own] = places[: len(own)]
    delegates[:] = places.take(delegates, mode="clip")  # clip only skips the bounds checks
    return sets.take(own, mode="clip"), delegates


def _delegates(keys: Sets, multiplier: int) -> IntArray:
    """For each key, the position of one key that stands for all that equal it.

    Each writes its position into a hash table and reads back who won the slot. Those that lost
    it to another key try again. This takes linear time, and beats a sort.
    """
    count, key_bits = len(keys), 8 * keys.itemsize
    if keys.dtype == object or count <= _FEW_SETS:
        seen: dict[int, int] = {}
        return np.fromiter(map(seen.setdefault, keys.tolist(), itertools.count()), int, count)
    hashes = keys.view(f"u{keys.itemsize}") * (multiplier >> (64 - key_bits) | 1)
    hashes >>= key_bits - count.bit_length()
    slots: IntArray = hashes.astype(np.int64)
    table = np.empty(1 << count.bit_length(), dtype=np.uint32)
    table[slots] = np.arange(count, dtype=np.uint32)
    slots[:] = table.take(slots, mode="clip")
    lost = np.flatnonzero(keys.take(slots, mode="clip") != keys)
    slots[lost] = lost.take(_delegates(keys.take(lost), multiplier * _GOLDEN % 2**64))
    return slots
