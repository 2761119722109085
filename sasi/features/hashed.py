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
from sasi.text.ragged import lengths_of, offsets_of, spread

COLUMN_BITS = 20
_SORTED_AT_ONCE = 30_000  # features; so many stay in the processor's cache
# As arrays, which NumPy takes in faster than numbers.
_MULTIPLIER, _SPARE_BITS = np.array(0x9E3779B1, np.uint32), np.array(32 - COLUMN_BITS, np.uint32)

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
        grid = self.hashes(text)[0] >> _SPARE_BITS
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


def _side_by_side(grid: np.ndarray, offsets: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For a few texts of like length at a time: their numbers, and a row of columns for each,
    padded with ABSENT. Texts with no feature are left out."""
    starts = offsets * len(grid)
    sizes = lengths_of(starts)
    order = sizes.argsort(kind="stable")[np.count_nonzero(sizes == 0) :]
    sizes = sizes[order]
    flat = np.empty(grid.size + sizes.max(initial=0) + 1, np.uint32)
    np.right_shift(grid, _SPARE_BITS, out=flat[: grid.size].reshape(-1, len(grid)).T)
    while len(order):
        own = sizes[: _SORTED_AT_ONCE // sizes[0] + 1]
        own = own[: (own * np.arange(len(own))).searchsorted(_SORTED_AT_ONCE)]
        width = own[-1] + 1  # so that every row has padding, which parts it from the one before
        windows = np.ndarray((grid.size, width), flat.dtype, flat, strides=flat.strides * 2)
        rows, order, sizes = order[: len(own)], order[len(own) :], sizes[len(own) :]
        columns = windows[starts[rows]]
        columns[:, own[0] :] *= np.arange(own[0], width) < own[:, None]
        yield rows, columns


def _without_repeats(columns: np.ndarray) -> np.ndarray:
    """Sort each row in place, and make its repeats ABSENT. Gives the rows end to end."""
    columns.sort()  # short rows sort several times faster than one long one, on Zen 4 above all
    flat = columns.ravel()
    later = flat[1:]
    later *= (later != flat[:-1]).astype(np.uint32)
    return flat


def presence(grid: np.ndarray, offsets: np.ndarray) -> sparse.csr_array:
    """Texts x hashed features, 1 where the text has the feature."""
    counts, found = np.zeros(len(offsets) - 1, np.int64), []
    for rows, columns in _side_by_side(grid, offsets):
        places = (_without_repeats(columns) != ABSENT).nonzero()[0]
        counts[rows] = lengths_of(places.searchsorted(np.arange(len(rows) + 1) * columns.shape[1]))
        found.append((rows, columns.take(places)))
    pointers = offsets_of(counts)
    indices = np.empty(pointers[-1], np.int32)
    for rows, columns in found:
        indices[spread(pointers[rows], counts[rows])] = columns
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
    if len(offsets) == 2 and grid.size:  # one text needs no padding
        return np.add.reduceat(
            table.take(_without_repeats(grid.ravel() >> _SPARE_BITS)), offsets[:1]
        )
    sums, sizes = np.zeros(len(offsets) - 1, table.dtype), lengths_of(offsets) * len(grid)
    for rows, columns in _side_by_side(grid, offsets):
        values = table.take(_without_repeats(columns), mode="wrap")  # the fastest mode
        # The padding is left out, since it would change how a sum is rounded.
        cuts = (np.arange(1, len(rows) + 1) * columns.shape[1]).repeat(2)
        cuts[::2] -= sizes[rows]
        sums[rows] = np.add.reduceat(values, cuts[:-1])[::2]
    return sums
