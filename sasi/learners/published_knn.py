"""The weighted k-NN of Tsur, Davidov & Rappoport (2010)."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from sasi.data.labels import LEVELS
from sasi.data.targets import Targets
from sasi.features.view import Block
from sasi.learners.calibration import Calibration
from sasi.learners.learner import Breakdown, unfitted
from sasi.learners.nearest import (
    NearestNeighbours,
    exact_products,
    nearest,
    principal_directions,
    squared_lengths,
    tie_order,
)

# Vectors are rounded to whole multiples of 1 / _GRID. Sums of their products are then exact,
# so neither ties nor neighbours depend on how a matrix product is blocked.
_GRID = 25_200
_TEXTS_AT_ONCE = 256
# With more training values than this, a shortlist is quicker than comparing every row.
_MOST_COMPARED = 10_000_000


def _as_score(level: np.ndarray | float) -> np.ndarray | float:
    return (level - LEVELS[0]) / (LEVELS[-1] - LEVELS[0])


@dataclass
class PublishedNeighbours(
    NearestNeighbours,
    name="published-neighbours",
    saves="has_patterns has_punctuation maxima patterns punctuation fallback",
):
    """Takes match values, then punctuation counts; either may be left out.

    The decision is the neighbours' mean level on a scale of 0 to 1; among many classes, each
    class's share of the vote.
    """

    has_patterns: bool = True
    has_punctuation: bool = True
    maxima: np.ndarray = field(default_factory=unfitted)
    patterns: np.ndarray = field(default_factory=unfitted)
    punctuation: np.ndarray = field(default_factory=unfitted)
    fallback: np.ndarray = field(default_factory=unfitted)  # with no neighbour

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        self.rows = tie_order(len(targets))
        if self.has_punctuation:
            self.maxima = np.maximum(blocks[-1].matrix.max(axis=0), 1)
        patterns, punctuation = self._vectors(blocks)
        self.patterns, self.punctuation = patterns[self.rows], punctuation[self.rows]
        targets = targets.take(self.rows)
        many = targets.scheme.positive is None
        labels = targets.classes if many else targets.levels
        counts = np.bincount(labels, targets.weights) / targets.weights.sum()
        self.strengths = counts[labels] * targets.weights  # the papers' Count(l)
        self.ballots = targets.shares if many else np.reshape(_as_score(targets.levels), (-1, 1))
        self.fallback = targets.prior if many else np.zeros(1)

    def fixed_calibration(self, targets: Targets) -> Calibration:
        halves = [float(_as_score(level - 0.5)) for level in LEVELS[1:]]  # halves round up
        return Calibration(
            targets.scheme.positive, targets.prior.tolist(), threshold=halves[1], level_cuts=halves
        )

    def _vectors(self, blocks: list[Block]) -> tuple[np.ndarray, np.ndarray]:
        nothing = np.zeros((len(blocks[0].matrix), 0))
        matches = blocks[0].matrix if self.has_patterns else nothing
        patterns = np.empty(matches.shape, np.uint16)
        for start in range(0, len(matches), _TEXTS_AT_ONCE):  # a part stays in the cache
            some = slice(start, start + _TEXTS_AT_ONCE)
            patterns[some] = np.rint(matches[some] * np.float32(_GRID)).astype(np.uint16)
        punctuation = blocks[-1].matrix / self.maxima if self.has_punctuation else nothing
        return patterns, (punctuation * _GRID).round()

    @cached_property
    def _squares(self) -> np.ndarray:
        return squared_lengths(self.patterns, self.punctuation)

    def _neighbours(self, blocks: list[Block]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Texts x k: places among the training vectors, distances, and shares of the vote."""
        patterns, punctuation = self._vectors(blocks)

        def gaps(some: slice) -> np.ndarray:
            shared = exact_products(patterns[some], self.patterns)
            squares = self._squares - 2 * (shared + punctuation[some] @ self.punctuation.T)
            return np.where(shared > 0, squares, np.inf) if self.has_patterns else squares

        quick = self.patterns.size > _MOST_COMPARED and len(patterns) >= _TEXTS_AT_ONCE
        search = partial(self._shortlisted, patterns, punctuation) if quick else gaps
        places, squares = nearest(search, len(patterns), len(self.rows), self.k, _TEXTS_AT_ONCE)
        squares += squared_lengths(patterns, punctuation)[:, None]
        strengths = self.strengths[places] * np.isfinite(squares)
        shares = strengths / np.maximum(strengths.sum(axis=1, keepdims=True), 1e-300)
        return places, np.sqrt(squares.clip(0)) / _GRID, shares

    @cached_property
    def _shortlist(self) -> "Shortlist":
        return Shortlist(self.patterns, self.punctuation, self._squares)

    def _shortlisted(self, patterns: np.ndarray, marks: np.ndarray, some: slice) -> np.ndarray:
        """The gaps of the rows that can be among the nearest; the others' are infinite."""
        patterns, marks = patterns[some], marks[some]

        def exact(text: int, rows: np.ndarray) -> np.ndarray:
            used = np.flatnonzero(patterns[text] > 0)
            values = self.patterns.take(rows[:, None] * patterns.shape[1] + used)
            shared = values.astype(float) @ patterns[text, used].astype(float)
            squares = self._squares[rows] - 2 * (shared + self.punctuation[rows] @ marks[text])
            return np.where(shared > 0, squares, np.inf)

        bounds, k = self._shortlist.least_gaps(patterns, marks), min(self.k, len(self.rows))
        gaps = np.full(bounds.shape, np.inf)
        for text in np.flatnonzero(patterns.any(axis=1)).tolist():
            likely = bounds[text].argpartition(min(8 * k, len(self.rows)) - 1)[: 8 * k]
            rows = np.flatnonzero(bounds[text] <= np.partition(exact(text, likely), k - 1)[k - 1])
            gaps[text, rows] = exact(text, rows)
        return gaps

    def decide(self, blocks: list[Block]) -> np.ndarray:
        places, _, shares = self._neighbours(blocks)
        return np.where(
            shares.any(axis=1, keepdims=True), self.tally(places, shares), self.fallback
        )

    def break_down(self, blocks: list[Block], column: int) -> Breakdown:
        places, distances, shares = (found[0] for found in self._neighbours(blocks))
        votes = self.votes(places, distances, shares, column)
        # What brought these neighbours close: each pattern's value here times its value there.
        shared = self._vectors(blocks)[0][0] * (shares @ self.patterns[places]) / _GRID**2
        added = [(np.flatnonzero(shared), shared[shared > 0])] * self.has_patterns
        added += [(np.zeros(0, int), np.zeros(0))] * self.has_punctuation
        return Breakdown(added, 0.0 if votes else float(self.fallback[column]), votes, "shared")


_DIRECTIONS = 64
_SAMPLE_ROWS, _ROWS_AT_ONCE = 1500, 128
_LARGE = 0.0005  # the share of values that count as large
_SLACK = 5e-4  # of a squared length; more than 32-bit sums can be out by


class Shortlist:
    """Rules most training rows out of the search, and loses no neighbour.

    Match values are a sparse part, from exact matches, plus a dense part of nearly low rank. The
    first is multiplied exactly and the second along its principal directions, and Cauchy-Schwarz
    bounds the residual. That gives a lower bound for every distance.
    """

    def __init__(self, patterns: np.ndarray, punctuation: np.ndarray, squares: np.ndarray) -> None:
        sample = patterns[:_SAMPLE_ROWS]  # the rows are in a random order
        self._cap = np.quantile(sample[::5], 1 - _LARGE, method="lower")
        small = np.minimum(sample, self._cap).astype(np.float32)
        self._basis = principal_directions(small, _DIRECTIONS)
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
