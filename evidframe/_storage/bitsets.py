"""Sets as bitmasks: bit `i` stands for element `i` of the frame."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from evidframe.arrays import BoolArray, IntArray, Sets

MACHINE_WIDTH = 62
_LARGE_DICTIONARY = 2**13  # a dictionary with more keys outgrows the cache
_FEW_SETS = 128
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
    """The distinct sets of a flat array, in no promised order, and the place of each entry."""
    table, slots = slotted(sets, width)
    is_used = np.zeros(len(table), dtype=bool)
    is_used[slots] = True
    used, places = np.flatnonzero(is_used), np.empty(len(table), dtype=np.int64)
    places[used] = np.arange(len(used))
    return as_sets(table.take(used), width), places.take(slots)


def slotted(sets: Sets, width: int) -> tuple[Sets, IntArray]:
    """A table of sets, and a slot of it for each entry, the same for equal sets.

    Slots that no entry points to mean nothing. This takes linear time, and beats a sort.
    """
    if 1 << width <= max(4 * len(sets), 256):
        return np.arange(1 << width), sets.astype(np.int64, copy=False)
    return _hashed(sets.astype(np.uint32, copy=False) if width <= 32 else sets, _GOLDEN)


def _hashed(keys: Sets, multiplier: int) -> tuple[Sets, IntArray]:
    """Write each key into a hash table. Those that another key overwrote go to a further table."""
    count, key_bits = len(keys), 8 * keys.itemsize
    if keys.dtype == object and count > _LARGE_DICTIONARY and _seem_distinct(keys):
        return keys, _firsts_by_hash(keys)
    if keys.dtype == object or count <= _FEW_SETS:
        return keys, _firsts(keys)
    hashes = keys.view(f"u{keys.itemsize}") * (multiplier >> (64 - key_bits) | 1)
    slot_bits = (count * 3 // 4).bit_length()
    hashes >>= key_bits - slot_bits
    slots: IntArray = hashes.astype(np.int64)
    table = np.empty(1 << slot_bits, dtype=keys.dtype)
    table[slots] = keys
    lost = np.flatnonzero(table.take(slots, mode="wrap") != keys)  # "wrap" is the quickest mode
    further, further_slots = _hashed(keys.take(lost), multiplier * _GOLDEN % 2**64)
    slots[lost] = further_slots + len(table)
    return np.concatenate([table, further]), slots


def _firsts(keys: Sets) -> IntArray:
    """For each key, the position of one key that stands for all that equal it."""
    seen: dict[int, int] = {}
    return np.fromiter(map(seen.setdefault, keys.tolist(), itertools.count()), int, len(keys))


def _seem_distinct(keys: Sets) -> bool:
    sample = keys[:: len(keys) // 500].tolist()
    return len(set(sample)) == len(sample)


def _firsts_by_hash(keys: Sets) -> IntArray:
    """`_firsts` of Python's integers, which compares only those whose hashes are equal."""
    table, slots = _hashed(np.fromiter(map(hash, keys), np.int64, len(keys)), _GOLDEN)
    positions, owners = np.arange(len(keys)), np.empty(len(table), dtype=np.int64)
    owners[slots] = positions
    firsts = owners.take(slots)
    repeated = np.flatnonzero(firsts != positions)
    collided = repeated[keys[repeated] != keys[firsts[repeated]]]
    firsts[collided] = collided[_firsts(keys[collided])]
    return firsts
