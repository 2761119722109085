"""Views whose features are hashed, so that they need no vocabulary.

Saved models depend on these hashes, so any change here is a new model format.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sasi.features.texts import Texts
from sasi.features.view import Clue, View
from sasi.text.ragged import lengths_of, offsets_of, spread

COLUMN_BITS = 20
_FEATURES_AT_ONCE = 60_000  # are hashed, sorted and summed within the processor's cache
# As arrays, which NumPy takes in faster than numbers.
MULTIPLIER, _SPARE_BITS = np.array(0x9E3779B1, np.uint32), np.array(32 - COLUMN_BITS, np.uint32)

# The column of a feature that is not there, such as an n-gram that would run past its text.
ABSENT = 0

Symbols = tuple[np.ndarray, np.ndarray]  # of all texts, and the offsets that cut them into texts
# A few texts at a time: their numbers, and their columns as texts x sizes x padded positions.
Blocks = Iterator[tuple[np.ndarray, np.ndarray]]


@dataclass
class HashedView(View):
    """Reads a text as symbols. A feature of each size starts at each symbol, where it fits."""

    shortest: int = 1
    longest: int = 1

    def symbols(self, texts: Texts) -> Symbols:
        """Only the low 32 bits of a symbol count."""
        raise NotImplementedError

    def clue(self, text: Texts, size: int, position: int) -> Clue:
        """Name one feature of a batch of one text."""
        raise NotImplementedError

    def ngrams(self, symbols: np.ndarray) -> Iterator[np.ndarray]:
        """For each size from 1, the hash of the n-gram at each position where one fits."""
        hashes = symbols * MULTIPLIER
        yield hashes
        for last in range(1, self.longest):
            combine(hashes[:-last], symbols[last:], out=hashes[:-last])
            yield hashes

    def hashes(self, texts: Texts) -> tuple[Blocks, np.ndarray]:
        """What `presence` and `sum_present` take."""
        symbols, offsets = self.symbols(texts)
        return self.blocks(symbols, offsets), offsets

    def transform(self, texts: Texts) -> sparse.csr_array:
        return presence(*self.hashes(texts))

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        grid = self._of_one_text(self.symbols(text)[0])
        distinct, firsts = np.unique(grid, return_index=True)
        places = (
            divmod(at, grid.shape[2]) for at in firsts[distinct.searchsorted(columns)].tolist()
        )
        return [self.clue(text, self.shortest + line, position) for line, position in places]

    def _of_one_text(self, symbols: np.ndarray) -> np.ndarray:
        """It needs no mask, which halves the time."""
        columns = np.zeros((1, self.longest - self.shortest + 1, len(symbols) + 1), np.uint32)
        for last, hashes in enumerate(self.ngrams(symbols.astype(np.uint32, copy=False))):
            if (line := last + 1 - self.shortest) >= 0:
                np.right_shift(hashes, _SPARE_BITS, out=columns[0, line, :-1])
                columns[0, line, -1 - last :] = ABSENT
        return columns

    def blocks(self, symbols: np.ndarray, offsets: np.ndarray) -> Blocks:
        if len(offsets) == 2 and len(symbols):
            yield np.zeros(1, np.intp), self._of_one_text(symbols)
            return
        sizes = self.longest - self.shortest + 1
        for rows, padded, inside in _padded(symbols, offsets, _FEATURES_AT_ONCE // sizes):
            columns = np.empty((len(rows), sizes, len(padded) // len(rows)), np.uint32)
            fits = inside.copy()  # a bit mask of the positions with room for the n-gram
            for last, hashes in enumerate(self.ngrams(padded)):
                if last:
                    fits[:-last] &= inside[last:]
                if (line := last + 1 - self.shortest) >= 0:
                    masked = (hashes & fits).reshape(len(rows), -1)
                    np.right_shift(masked, _SPARE_BITS, out=columns[:, line])
            yield rows, columns


def presence(blocks: Blocks, offsets: np.ndarray) -> sparse.csr_array:
    """Texts x hashed features, 1 where the text has the feature."""
    counts, found = np.zeros(len(offsets) - 1, np.int64), []
    for rows, columns in blocks:
        places = (_without_repeats(columns) != ABSENT).nonzero()[0]
        counts[rows] = lengths_of(places.searchsorted(np.arange(len(rows) + 1) * columns[0].size))
        found.append((rows, columns.take(places)))
    pointers = offsets_of(counts)
    indices = np.empty(pointers[-1], np.int32)
    for rows, columns in found:
        indices[spread(pointers[rows], counts[rows])] = columns
    pointers = pointers.astype(np.int32) if len(indices) < 2**31 else pointers
    shape = len(counts), 1 << COLUMN_BITS
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, pointers), shape)


def sum_present(blocks: Blocks, offsets: np.ndarray, table: np.ndarray) -> np.ndarray:
    """`presence(...) @ table` without the matrix, for a table that is 0 at ABSENT."""
    sums, lengths = np.zeros(len(offsets) - 1, table.dtype), lengths_of(offsets)
    for rows, columns in blocks:
        values = table.take(_without_repeats(columns), mode="wrap")  # the fastest mode
        # The padding is left out, since it would change how a sum is rounded.
        if len(sums) == 1:
            return np.add.reduceat(values, [columns.shape[1]])
        cuts = (np.arange(1, len(rows) + 1) * columns[0].size).repeat(2)
        cuts[::2] -= lengths[rows] * columns.shape[1]
        sums[rows] = np.add.reduceat(values, cuts[:-1])[::2]
    return sums


def combine(hashes: np.ndarray, symbols: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The hashes of n-grams, each one symbol longer. Only the high bits are well mixed."""
    out = np.bitwise_xor(hashes, symbols, out=out)
    out *= MULTIPLIER
    return out


def _padded(
    symbols: np.ndarray, offsets: np.ndarray, most: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Texts of similar length, about `most` symbols at a time, each padded by at least one.

    Gives their numbers, their rows end to end, and a bit mask of what is not padding. Empty texts
    are left out.
    """
    lengths = lengths_of(offsets)
    widest = int(lengths.max(initial=0)) + 1
    flat = np.empty(len(symbols) + widest, np.uint32)
    flat[: len(symbols)] = symbols
    mask = np.zeros(2 * widest, np.uint32)
    mask[:widest] = 2**32 - 1
    # A stable sort of 16-bit numbers is a radix sort.
    order = lengths.astype(np.min_scalar_type(widest)).argsort(kind="stable")
    order = order[np.count_nonzero(lengths == 0) :]
    lengths = lengths[order]
    while len(order):
        own = lengths[: most // lengths[0] + 1]
        own = own[: (own * np.arange(len(own))).searchsorted(most)]
        rows, order, lengths = order[: len(own)], order[len(own) :], lengths[len(own) :]
        width = own[-1] + 1
        yield rows, _windows(flat, offsets[rows], width), _windows(mask, widest - own, width)


def _windows(values: np.ndarray, starts: np.ndarray, width: int) -> np.ndarray:
    """`width` values from each start, end to end. `sliding_window_view` is slower to set up."""
    shape = len(values) - width + 1, width
    return np.ndarray(shape, values.dtype, values, strides=values.strides * 2)[starts].ravel()


def _without_repeats(columns: np.ndarray) -> np.ndarray:
    """Sort each text's columns in place, and make repeats ABSENT. Gives the texts end to end."""
    columns.reshape(len(columns), -1).sort()  # short rows sort much faster than one long one
    flat = columns.ravel()
    later = flat[1:]
    later *= (later != flat[:-1]).astype(np.uint32)
    return flat
