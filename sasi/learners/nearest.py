"""The k nearest training rows, a block of texts at a time."""

from collections.abc import Callable

import numpy as np

_CELLS_AT_ONCE = 200_000
_TRAINING_CELLS_AT_ONCE = 4_000_000
_FEWEST_ROWS = 32  # below this a matrix product is slow
_QUERIES_TOGETHER = 128


def nearest(
    gaps: Callable[[slice], np.ndarray], texts: int, rows: int, k: int, at_least: int = _FEWEST_ROWS
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's k rows of smallest gap, and those gaps. Ties go to the earlier row.

    `gaps` gives some texts x all rows, and is infinite where a row does not qualify.
    """
    k = min(k, rows)
    found, smallest = np.empty((texts, k), np.intp), np.empty((texts, k))
    step = max(_CELLS_AT_ONCE // rows, at_least)
    for start in range(0, texts, step):
        some = slice(start, start + step)
        block = gaps(some)
        each = np.arange(len(block))
        for rank in range(k):  # for small k, far faster than a partition
            found[some, rank] = best = block.argmin(axis=1)
            smallest[some, rank] = block[each, best]
            block[each, best] = np.inf
    return found, smallest


class PointSearch:
    """The nearest among points of small whole numbers, whose last coordinate varies most."""

    def __init__(self, points: np.ndarray, usual_distance: float) -> None:
        points = points.astype(np.float32)
        # [q, 1] times this is the squared distance from q to each point, less |q|².
        self._table = np.vstack([-2 * points.T, (points**2).sum(axis=1)])
        self._lasts, self._reach = points[:, -1].copy(), usual_distance

    def nearest(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Each query's k nearest points and their squared distances. Ties go to the earlier."""
        k = min(k, len(self._lasts))
        found, squares = np.empty((len(queries), k), np.intp), np.full((len(queries), k), np.inf)
        # Queries that are alike in the last coordinate first try the points within reach on it.
        order = queries[:, -1].argsort()
        for start in range(0, len(order) - _QUERIES_TOGETHER + 1, _QUERIES_TOGETHER):
            some = order[start : start + _QUERIES_TOGETHER]
            low, high = queries[some[0], -1] - self._reach, queries[some[-1], -1] + self._reach
            near = ((self._lasts >= low) & (self._lasts <= high)).nonzero()[0]
            if len(near) >= k:
                among, squares[some] = _among(queries[some], self._table.take(near, axis=1), k)
                found[some] = near[among]
        unsure = (squares[:, -1] > self._reach**2).nonzero()[0]
        found[unsure], squares[unsure] = _among(queries[unsure], self._table, k)
        return found, squares


def _among(queries: np.ndarray, table: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    padded = np.column_stack([queries, np.ones(len(queries))]).astype(np.float32)
    found, gaps = nearest(lambda some: padded[some] @ table, len(queries), table.shape[1], k)
    return found, gaps + (queries**2).sum(axis=1, keepdims=True)


def tie_order(rows: int) -> np.ndarray:
    """A fixed shuffle, so that ties do not favour the class that a sorted file lists first."""
    return np.random.default_rng(0).permutation(rows)


def exact_products(texts: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Texts x training rows, for vectors of whole numbers. Only a part is in 64 bits at a time."""
    texts, step = texts.astype(float), _TRAINING_CELLS_AT_ONCE // max(training.shape[1], 1)
    parts = np.split(training, range(step, len(training), step))
    return np.hstack([texts @ part.astype(float).T for part in parts])


def squared_lengths(*parts: np.ndarray) -> np.ndarray:
    """Of vectors whose parts stand side by side."""
    return np.sum([np.einsum("ij,ij->i", part, part, dtype=float) for part in parts], axis=0)
