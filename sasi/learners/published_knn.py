"""The weighted k-NN of Tsur, Davidov & Rappoport (2010)."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from sasi.data.labels import LEVELS
from sasi.data.targets import Targets
from sasi.features.view import Block
from sasi.learners.calibration import Calibration
from sasi.learners.learner import Breakdown, Learner, Vote, unfitted
from sasi.learners.nearest import exact_products, nearest, squared_lengths, tie_order
from sasi.learners.shortlist import Shortlist, nearest_of

# Vectors are rounded to whole multiples of 1 / _GRID. Sums of their products are then exact,
# so neither ties nor neighbours depend on how a matrix product is blocked.
_GRID = 25_200
_TEXTS_AT_ONCE = 256
# With more training values than this, a shortlist is quicker than comparing every row.
_MOST_COMPARED = 10_000_000


def _as_score(level: np.ndarray | float) -> np.ndarray | float:
    return (level - LEVELS[0]) / (LEVELS[-1] - LEVELS[0])


def _slices(rows: int) -> list[slice]:
    return [slice(start, start + _TEXTS_AT_ONCE) for start in range(0, rows, _TEXTS_AT_ONCE)]


@dataclass
class PublishedNeighbours(
    Learner,
    name="published-neighbours",
    saves="k has_patterns has_punctuation maxima rows patterns punctuation "
    "strengths ballots fallback",
):
    """Takes match values, then punctuation counts; either may be left out.

    The decision is the neighbours' mean level on a scale of 0 to 1; among many classes, each
    class's share of the vote.
    """

    shows_neighbours = True

    k: int = 5
    has_patterns: bool = True
    has_punctuation: bool = True
    maxima: np.ndarray = field(default_factory=unfitted)
    rows: np.ndarray = field(default_factory=unfitted)
    patterns: np.ndarray = field(default_factory=unfitted)
    punctuation: np.ndarray = field(default_factory=unfitted)
    strengths: np.ndarray = field(default_factory=unfitted)  # Count(l) times the row's weight
    ballots: np.ndarray = field(default_factory=unfitted)
    fallback: np.ndarray = field(default_factory=unfitted)  # with no neighbour

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        self.rows = tie_order(len(targets))
        if self.has_punctuation:
            self.maxima = np.maximum(blocks[-1].matrix.max(axis=0), 1)
        patterns, punctuation = self._vectors(blocks)
        self.patterns, self.punctuation = patterns[self.rows], punctuation[self.rows]
        targets = targets.take(self.rows)
        many = targets.reading.positive is None
        labels = targets.classes if many else targets.levels
        counts = np.bincount(labels, targets.weights) / targets.weights.sum()
        self.strengths = counts[labels] * targets.weights
        self.ballots = targets.shares if many else np.reshape(_as_score(targets.levels), (-1, 1))
        self.fallback = targets.prior if many else np.zeros(1)

    def fixed_calibration(self, targets: Targets) -> Calibration:
        halves = [float(_as_score(level - 0.5)) for level in LEVELS[1:]]  # halves round up
        return Calibration(
            targets.reading.positive, targets.prior.tolist(), threshold=halves[1], level_cuts=halves
        )

    def _vectors(self, blocks: list[Block]) -> tuple[np.ndarray, np.ndarray]:
        nothing = np.zeros((len(blocks[0].matrix), 0))
        matches = blocks[0].matrix if self.has_patterns else nothing
        patterns = np.empty(matches.shape, np.uint16)
        for some in _slices(len(matches)):  # a part at a time stays in the processor's cache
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

        if self.patterns.size > _MOST_COMPARED and len(patterns) >= _TEXTS_AT_ONCE:
            places, squares = self._shortlisted(patterns, punctuation)
        else:
            places, squares = nearest(gaps, len(patterns), len(self.rows), self.k, _TEXTS_AT_ONCE)
        squares += squared_lengths(patterns, punctuation)[:, None]
        strengths = self.strengths[places] * np.isfinite(squares)
        shares = strengths / np.maximum(strengths.sum(axis=1, keepdims=True), 1e-300)
        return places, np.sqrt(squares.clip(0)) / _GRID, shares

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self.patterns, self.punctuation, self._squares)

    def _shortlisted(
        self, patterns: np.ndarray, punctuation: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """What comparing every row would give."""

        def gaps(text: int, rows: np.ndarray) -> np.ndarray:
            used = np.flatnonzero(patterns[text] > 0)
            values = self.patterns.take(rows[:, None] * patterns.shape[1] + used)
            shared = values.astype(float) @ patterns[text, used].astype(float)
            squares = self._squares[rows] - 2 * (
                shared + self.punctuation[rows] @ punctuation[text]
            )
            return np.where(shared > 0, squares, np.inf)

        k = min(self.k, len(self.rows))
        places, squares = np.zeros((len(patterns), k), np.intp), np.full((len(patterns), k), np.inf)
        matching = np.flatnonzero(patterns.any(axis=1))
        for texts in (matching[some] for some in _slices(len(matching))):
            bounds = self._shortlist.least_gaps(patterns[texts], punctuation[texts])
            for text, least in zip(texts.tolist(), bounds, strict=True):
                places[text], squares[text] = nearest_of(least, partial(gaps, text), k)
        return places, squares

    def decide(self, blocks: list[Block]) -> np.ndarray:
        places, _, shares = self._neighbours(blocks)
        voted = (shares[..., None] * self.ballots[places]).sum(axis=1)
        return np.where(shares.any(axis=1, keepdims=True), voted, self.fallback)

    def break_down(self, blocks: list[Block], column: int) -> Breakdown:
        places, distances, shares = (found[0] for found in self._neighbours(blocks))
        votes = [
            Vote(int(self.rows[place]), float(distance), share * float(self.ballots[place, column]))
            for place, distance, share in zip(places, distances, shares.tolist(), strict=True)
            if share
        ]
        # What brought these neighbours close: each pattern's value here times its value there.
        shared = self._vectors(blocks)[0][0] * (shares @ self.patterns[places]) / _GRID**2
        added = [(np.flatnonzero(shared), shared[shared > 0])] * self.has_patterns
        added += [(np.zeros(0, int), np.zeros(0))] * self.has_punctuation
        return Breakdown(added, 0.0 if votes else float(self.fallback[column]), votes, "shared")
