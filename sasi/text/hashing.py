"""Word ids: 64-bit hashes that are the same in every batch and process.

Saved models hold these ids, so any change here is a new model format.
"""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from sasi.text.ragged import offsets_of

# As arrays, which NumPy takes in faster than numbers.
MULTIPLIER = np.array(0x9E3779B97F4A7C15, np.uint64)
_HALF = np.array(32, np.uint64)
_MOST_KEPT_BITS = 19  # enough for a usual batch; one huge text must not hold memory for good


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def mix(values: np.ndarray) -> np.ndarray:
    """Let every bit of each value reach every bit of the result."""
    values = (values ^ (values >> _HALF)) * MULTIPLIER
    return values ^ (values >> _HALF)


def _powers(bits: int) -> tuple[np.ndarray, np.ndarray]:
    """The first 2**bits powers of the multiplier, and of its inverse."""
    inverse = pow(int(MULTIPLIER), -1, 1 << 64)
    up, down = (np.full(1 << bits, x, np.uint64).cumprod() for x in (MULTIPLIER, inverse))
    return up, down


_kept_powers = cache(_powers)


def hash_spans(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A polynomial hash of each `values[start:end]`, from one running sum."""
    bits = len(values).bit_length()
    up, down = (_kept_powers if bits <= _MOST_KEPT_BITS else _powers)(bits)
    running = np.zeros(len(values) + 1, np.uint64)
    np.multiply(values, up[: len(values)], out=running[1:])
    np.add.accumulate(running, out=running)
    return mix((running.take(ends) - running.take(starts)) * down.take(starts) * MULTIPLIER)


def word_ids(words: Sequence[str]) -> np.ndarray:
    """The ids of words that are already case-folded, as the tokeniser would give them."""
    offsets = offsets_of(np.fromiter(map(len, words), np.int64, len(words)))
    return hash_spans(code_points("".join(words)), offsets[:-1], offsets[1:])


class IdIndex:
    """Finds ids in a list of distinct ones, several times faster than a binary search."""

    def __init__(self, ids: np.ndarray) -> None:
        # Entries count from 1. Entry 0 is an empty bucket's, and the last a crowded one's.
        self._ids = np.zeros(len(ids) + 2, np.uint64)
        self._ids[1:-1] = ids
        self._order = np.argsort(ids)
        self._sorted = ids[self._order]
        self._bits = min(len(ids).bit_length() + 5, 22)
        self._shift = np.array(64 - self._bits, np.uint64)

    @cached_property
    def _buckets(self) -> np.ndarray:
        """The entry for each value of an id's highest bits."""
        entries = np.zeros(1 << self._bits, np.min_scalar_type(len(self._ids)))
        buckets = self._sorted >> self._shift
        entries[buckets] = self._order + 1
        entries[buckets[1:][buckets[1:] == buckets[:-1]]] = len(self._ids) - 1
        return entries

    def find(self, ids: np.ndarray) -> np.ndarray:
        """Each id's place in the list, or -1."""
        buckets = (ids >> self._shift).view(np.int64)
        entries = self._buckets.take(buckets, mode="wrap").astype(np.intp)  # the fastest mode
        if len(crowded := (entries == len(self._ids) - 1).nonzero()[0]):
            nearest = self._sorted.searchsorted(ids.take(crowded))
            entries[crowded] = self._order.take(nearest, mode="clip") + 1
        entries *= self._ids.take(entries, mode="wrap") == ids
        entries -= 1
        return entries
