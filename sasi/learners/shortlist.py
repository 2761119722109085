"""Rules most training rows out of the published k-NN's search, and loses no neighbour.

Match values are a few large ones, from whole matches, among many small ones that a few directions
nearly span. So the large parts are multiplied exactly, and the small parts along those directions,
with the most that their remainders could add. That gives a distance which is never too long.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

_DIRECTIONS = 64
_SAMPLE_ROWS, _ROWS_AT_ONCE = 1500, 128
_LARGE = 0.0005  # the share of values that count as large
_SLACK = 5e-4  # of a squared length; more than 32-bit sums can be out by


class Shortlist:
    def __init__(self, patterns: np.ndarray, punctuation: np.ndarray, squares: np.ndarray) -> None:
        sample = patterns[:_SAMPLE_ROWS]  # the rows are in a random order
        self._cap = np.quantile(sample[::5], 1 - _LARGE, method="lower")
        small = np.minimum(sample, self._cap).astype(np.float32)
        basis = np.random.default_rng(0).standard_normal((small.shape[1], _DIRECTIONS))
        for _ in range(2):
            basis = np.linalg.qr((small.T @ (small @ basis.astype(np.float32))).astype(float)).Q
        self._basis = basis.astype(np.float32)
        self._patterns = patterns
        blocks = np.split(patterns, range(_ROWS_AT_ONCE, len(patterns), _ROWS_AT_ONCE))
        parts = [self._parts(block)[1:] for block in blocks]
        self._large = sparse.vstack([large for large, _ in parts], "csr")
        # A row that matches no pattern is nobody's neighbour.
        own = np.where(patterns.any(axis=1), squares * (1 - _SLACK), 1e30)
        placed = np.vstack([place for _, place in parts])
        self._table = np.column_stack([-2 * placed, -2 * punctuation, own]).astype(np.float32)

    def _parts(self, patterns: np.ndarray) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
        """The small parts, the large ones, and where the small lie, with the remainder's length."""
        small = np.minimum(patterns, self._cap).astype(np.float32)
        cells = np.unravel_index(np.flatnonzero(patterns > self._cap), patterns.shape)
        large = sparse.csr_array((patterns[cells] - small[cells], cells), patterns.shape)
        along = small @ self._basis
        whole, spanned = (np.einsum("ij,ij->i", part, part) for part in (small, along))
        return small, large, np.column_stack([along, np.sqrt(whole * (1 + _SLACK) - spanned)])

    def least_gaps(self, patterns: np.ndarray, punctuation: np.ndarray) -> np.ndarray:
        """Texts x rows: at most the squared distance, less the text's own squared length."""
        small, large, placed = self._parts(patterns)
        own = np.einsum("ij,ij->i", placed, placed) + (punctuation**2).sum(axis=1)
        own += large.power(2).sum(axis=1)
        asked = np.column_stack([placed, punctuation, np.ones(len(placed))]).astype(np.float32)
        gaps = asked @ self._table.T
        gaps -= (2 * _SLACK * own).astype(np.float32)[:, None]
        gaps += (self._large @ np.ascontiguousarray(-2 * small.T)).T
        used = np.unique(large.indices)
        gaps += (-2 * large[:, used]) @ self._patterns.take(used, axis=1).T.astype(np.float32, "C")
        return gaps


def nearest_of(
    least: np.ndarray, exact: Callable[[np.ndarray], np.ndarray], k: int
) -> tuple[np.ndarray, np.ndarray]:
    """One text's k nearest rows and their gaps, from a lower bound for every row.

    `exact` gives some rows' gaps, infinite where a row does not qualify. Ties go to the earlier.
    """
    size = 4 * k
    while True:
        limit = np.partition(least, size)[size] if size < len(least) else np.inf
        rows = np.flatnonzero(least <= limit)
        gaps = exact(rows)
        if (reach := np.partition(gaps, k - 1)[k - 1]) < np.inf or len(rows) == len(least):
            break
        size *= 4
    if reach > limit and len(more := np.flatnonzero((least > limit) & (least <= reach))):
        rows, gaps = np.concatenate([rows, more]), np.concatenate([gaps, exact(more)])
    best = np.lexsort((rows, gaps))[:k]
    return rows[best], gaps[best]
