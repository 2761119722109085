"""Index arithmetic for ragged arrays: one flat array, cut into rows by n + 1 offsets."""

from collections.abc import Iterator

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def lengths_of(offsets: np.ndarray) -> np.ndarray:
    return offsets[1:] - offsets[:-1]


def spread(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The positions of all the ranges, one range after another."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)


def take_rows(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat positions of the given rows, and the offsets that cut them into rows again."""
    lengths = offsets[rows + 1] - offsets[rows]
    return spread(offsets[rows], lengths), offsets_of(lengths)


def blocks(offsets: np.ndarray, size: int, most_rows: int) -> Iterator[tuple[int, int]]:
    """Ranges of rows that hold at most `size` items, or one longer row."""
    start, rows = 0, len(offsets) - 1
    if 0 < rows <= most_rows and offsets[-1] <= size:
        yield start, rows
        return
    while start < rows:
        fitting = int(offsets.searchsorted(offsets[start] + size, "right")) - 1
        stop = min(max(fitting, start + 1), start + most_rows)
        yield start, stop
        start = stop


def row_counts(flags: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """How many of each row's flags are set."""
    return lengths_of(flags.nonzero()[0].searchsorted(offsets))
