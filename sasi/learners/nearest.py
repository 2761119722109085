"""The k nearest training rows, a block of texts at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sasi.learners.learner import Learner, Vote, unfitted

_CELLS_AT_ONCE = 200_000
_TRAINING_CELLS_AT_ONCE = 4_000_000


@dataclass
class NearestNeighbours(Learner, saves="k rows strengths ballots"):
    """What the k-NNs share. The arrays follow the stored rows, which are in `tie_order`."""

    shows_neighbours = True

    k: int = 5
    rows: np.ndarray = field(default_factory=unfitted, kw_only=True)  # in the training set
    strengths: np.ndarray = field(default_factory=unfitted, kw_only=True)  # of their votes
    ballots: np.ndarray = field(default_factory=unfitted, kw_only=True)  # for each scored class

    def tally(self, places: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Texts x scored classes, from each text's neighbours and their shares of the vote."""
        return (shares[..., None] * self.ballots[places]).sum(axis=1)

    def votes(
        self, places: np.ndarray, distances: np.ndarray, shares: np.ndarray, column: int
    ) -> list[Vote]:
        cast = self.rows[places], distances, shares * self.ballots[places, column]
        return list(map(Vote, *(values[shares > 0].tolist() for values in cast)))


def nearest(
    gaps: Callable[[slice], np.ndarray], texts: int, rows: int, k: int, at_least: int = 32
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's k rows of smallest gap, and those gaps. Ties go to the earlier row.

    `gaps` gives `at_least` texts x all rows, and is infinite where a row does not qualify.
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


def principal_directions(rows: np.ndarray, count: int) -> np.ndarray:
    """An orthonormal basis of them, by subspace iteration."""
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(rows.T @ (rows @ basis)).Q
    return basis
