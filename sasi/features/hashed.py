"""Views whose features are hashed, so that they need no vocabulary.

Saved models depend on these hashes, so any change here is a new model format.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from sasi.features.texts import Texts
from sasi.features.view import Clue, View
from sasi.text.ragged import blocks, lengths_of, offsets_of

COLUMN_BITS = 20
_SORTED_AT_ONCE = 30_000  # features; short sorts are faster than one long one
# As arrays, which NumPy takes in faster than numbers.
_MULTIPLIER, _ROW_BITS, _COLUMN_MASK = (
    np.array(number, np.uint32) for number in (0x9E3779B1, 32 - COLUMN_BITS, 2**COLUMN_BITS - 1)
)
_ROW_KEYS = np.arange(2 ** (32 - COLUMN_BITS), dtype=np.uint32) << COLUMN_BITS

# The hash of a feature that is not there, such as an n-gram that would run past its text.
ABSENT = 0


@dataclass
class HashedView(View):
    def hashes(self, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
        """A uint32 grid, one line for each sort of feature and one column for each position
        at which a feature starts, and the offsets that cut the positions into texts."""
        raise NotImplementedError

    def clue(self, text: Texts, line: int, position: int) -> Clue:
        """Name the feature at one place in the grid of a batch of one text."""
        raise NotImplementedError

    def transform(self, texts: Texts) -> sparse.csr_array:
        return presence(*self.hashes(texts))

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        grid = self.hashes(text)[0] >> _ROW_BITS
        keys = np.sort(grid.ravel() * np.int64(grid.size) + np.arange(grid.size))
        firsts = keys[keys.searchsorted(np.array(columns, np.int64) * grid.size)]
        places = (firsts % max(grid.size, 1)).tolist()
        return [self.clue(text, *divmod(place, grid.shape[1])) for place in places]


def narrow(ids: np.ndarray) -> np.ndarray:
    """64-bit word ids as the 32 bits that n-grams are hashed from."""
    return ids.astype(np.uint32)


def combine(hashes: np.ndarray, symbols: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The hashes of n-grams, each one symbol longer. Only the high bits are well mixed."""
    out = np.bitwise_xor(hashes, symbols, out=out)
    out *= _MULTIPLIER
    return out


def ngrams(symbols: np.ndarray, offsets: np.ndarray, shortest: int, longest: int) -> np.ndarray:
    """The grid of n-grams: line 0 holds the shortest."""
    grid = np.empty((longest, len(symbols)), np.uint32)
    np.multiply(symbols, _MULTIPLIER, out=grid[0])
    for n in range(1, longest):
        combine(grid[n - 1, :-n], symbols[n:], out=grid[n, :-n])
    cut_overhang(grid[1:], offsets)
    return grid[shortest - 1 :]


def cut_overhang(grid: np.ndarray, offsets: np.ndarray) -> None:
    """Drop what starts too near its text's end, given that line i reaches i + 1 positions on."""
    if grid.size:
        # Before a short text's start lies an earlier text's end, which is nearer still.
        lines, back = _overhang(len(grid))
        grid[lines, np.maximum(offsets[1:] - back, 0)] = ABSENT


@cache
def _overhang(lines: int) -> tuple[np.ndarray, np.ndarray]:
    line, back = np.tril_indices(lines)
    return line[:, None], back[:, None] + 1


def _columns(grid: np.ndarray, offsets: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For a few texts at a time: their features' columns, ABSENT where one is repeated within
    a text, and the offsets that cut them into texts."""
    for start, stop in blocks(offsets, _SORTED_AT_ONCE // len(grid), len(_ROW_KEYS)):
        some = offsets[start : stop + 1]
        # Sorting (row, column) keys brings a text's repeated features together.
        keys = grid[:, some[0] : some[-1]] >> _ROW_BITS
        if stop - start > 1:
            keys |= _ROW_KEYS[: stop - start].repeat(lengths_of(some))
        keys = keys.ravel()
        keys.sort()
        later = keys[1:]
        later *= (later != keys[:-1]).astype(np.uint32)
        keys &= _COLUMN_MASK
        yield keys, (some - some[0] if start else some) * len(grid)


def presence(grid: np.ndarray, offsets: np.ndarray) -> sparse.csr_array:
    """Texts x hashed features, 1 where the text has the feature."""
    found, counts = [np.zeros(0, np.uint32)], [np.zeros(0, np.int64)]
    for columns, cuts in _columns(grid, offsets):
        places = (columns != ABSENT).nonzero()[0]
        found.append(columns.take(places))
        counts.append(lengths_of(places.searchsorted(cuts)))
    indices = np.concatenate(found).view(np.int32)
    pointers = offsets_of(np.concatenate(counts))
    return sparse.csr_array(
        (
            np.ones(len(indices), np.float32),
            indices,
            pointers.astype(np.int32) if len(indices) < 2**31 else pointers,
        ),
        shape=(len(offsets) - 1, 1 << COLUMN_BITS),
    )


def sum_present(grid: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> np.ndarray:
    """`presence(grid, offsets) @ table` without the matrix, for a table that is 0 at ABSENT."""
    filled = (offsets[1:] > offsets[:-1]).nonzero()[0]
    if not 0 < len(filled) == len(offsets) - 1:  # reduceat cannot sum nothing
        sums = np.zeros(len(offsets) - 1, table.dtype)
        if len(filled):
            sums[filled] = sum_present(grid, np.append(offsets[filled], offsets[-1]), table)
        return sums
    parts = [
        np.add.reduceat(table.take(columns, mode="wrap"), cuts[:-1])  # the fastest mode
        for columns, cuts in _columns(grid, offsets)
    ]
    return np.concatenate(parts)
