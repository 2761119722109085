"""The weighted k-NN of `sasi`: distances in a learned space, and balanced, smoothed votes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sasi.data.targets import HeldOut, Split, Targets
from sasi.features.view import Block
from sasi.learners.learner import Breakdown, unfitted
from sasi.learners.nearest import NearestNeighbours, nearest, principal_directions, tie_order
from sasi.learners.ridge import Design, fit_ridge
from sasi.learners.scaling import Standard
from sasi.stored import Stored

_COMPONENTS = 23
_ROWS_FOR_COMPONENTS = 3000
_PUNCTUATION_WEIGHT = 0.15
_CELLS_AT_ONCE = 1 << 17  # in 64 bits, as many as stay in the processor's cache


def _in_64_bits(matches: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """A few patterns at a time, and a copy of their columns."""
    step = max(_CELLS_AT_ONCE // max(len(matches), 1), 32)
    for start in range(0, matches.shape[1], step):
        some = slice(start, start + step)
        yield some, matches[:, some].astype(float)


@dataclass(frozen=True)
class _UnitVectors:
    """Some rows of match values, centred, scaled and at unit length.

    It multiplies as a matrix would. A real one would be a copy of training's largest array.
    """

    matches: np.ndarray
    rows: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    lengths: np.ndarray  # a column
    transposed: bool = False

    @staticmethod
    def of(matches: np.ndarray, rows: np.ndarray) -> "_UnitVectors":
        shares = np.bincount(rows, minlength=len(matches)) / len(rows)
        mean, scale = np.empty((2, matches.shape[1]), np.float32)
        squares = np.zeros(len(matches))
        for some, values in _in_64_bits(matches):
            mean[some] = shares @ values
            values -= mean[some]
            values *= values
            # Rare patterns are lifted, but not all the way to the common ones.
            scale[some] = (np.sqrt(shares @ values) + 0.02) ** -0.9
            squares += values @ scale[some].astype(float) ** 2
        lengths = np.sqrt(squares[rows, None] + 1e-6).astype(np.float32)
        return _UnitVectors(matches, rows, mean, scale, lengths)

    @property
    def T(self) -> "_UnitVectors":
        return replace(self, transposed=not self.transposed)

    def __matmul__(self, columns: np.ndarray) -> np.ndarray:
        if not self.transposed:
            weights = columns * self.scale[:, None]
            return ((self.matches @ weights)[self.rows] - self.mean @ weights) / self.lengths
        duals = np.zeros((len(self.matches), columns.shape[1]), np.float32)
        duals[self.rows] = columns / self.lengths
        return (self.matches.T @ duals - np.outer(self.mean, duals.sum(0))) * self.scale[:, None]

    def sample(self, most: int) -> np.ndarray:
        step = 1 + len(self.rows) // most
        vectors = Block(self.matches, 1).take(self.rows[::step]).matrix
        vectors -= self.mean
        vectors *= self.scale
        vectors /= self.lengths[::step]
        return vectors


@dataclass
class Space(
    Stored,
    name="space",
    saves="mean scale components pattern_weights punctuation punctuation_weights bias",
):
    mean: np.ndarray  # of each pattern's match value
    scale: np.ndarray
    components: np.ndarray  # patterns x components
    pattern_weights: np.ndarray  # patterns x axes
    punctuation: Standard
    punctuation_weights: np.ndarray
    bias: np.ndarray
    cost: float = 0.0  # the one that was chosen

    @staticmethod
    def learn(
        blocks: list[Block],
        rows: np.ndarray,
        targets: Targets,
        costs: Sequence[float],
        splits: Sequence[Split] = (),
    ) -> "Space":
        """From these rows' match values and punctuation, at the cost that is best on the splits."""
        unit, punctuation = _UnitVectors.of(blocks[0].matrix, rows), blocks[1].matrix[rows]
        standard = Standard.of(punctuation)
        marks = (standard.apply(punctuation) * _PUNCTUATION_WEIGHT).astype(np.float32)
        solution = fit_ridge(Design([unit, marks]), targets, costs, splits)
        spread = solution.decisions.std(axis=0) + 1e-9
        pattern_weights, mark_weights = (weights / spread for weights in solution.weights)
        return Space(
            unit.mean,
            unit.scale,
            principal_directions(unit.sample(_ROWS_FOR_COMPONENTS), _COMPONENTS),
            pattern_weights,
            standard,
            mark_weights * _PUNCTUATION_WEIGHT,
            solution.bias / spread,
            solution.cost,
        )

    @cached_property
    def _folded(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Centring and scaling, folded into the projection so that no vector is ever built."""
        mean, scale = self.mean.astype(float), self.scale.astype(float)
        directions = np.column_stack([self.components, self.pattern_weights, mean * scale])
        directions *= scale[:, None]
        return np.ascontiguousarray(directions.T), mean @ directions, scale**2

    def place(self, matches: np.ndarray, punctuation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each text's unit-length resemblance, and its axes in standard deviations."""
        directions, origin, squared_scale = self._folded
        projected, squares = np.zeros((len(origin), len(matches))), np.zeros(len(matches))
        for some, values in _in_64_bits(matches):
            projected += directions[:, some] @ values.T
            squares += np.square(values, out=values) @ squared_scale[some]
        lengths = np.sqrt((squares - 2 * projected[-1] + origin[-1]).clip(0) + 1e-6)
        resemblance, axes = np.hsplit((projected.T - origin)[:, :-1], [self.components.shape[1]])
        marks = self.punctuation.apply(punctuation) @ self.punctuation_weights
        resemblance /= np.linalg.norm(resemblance, axis=1, keepdims=True) + 1e-6
        return resemblance, axes / lengths[:, None] + marks + self.bias

    def contributions(
        self, matches: np.ndarray, punctuation: np.ndarray, axis: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each pattern and each punctuation feature adds to one text's axis."""
        vector = (matches.astype(float) - self.mean) * self.scale
        return (
            vector / np.sqrt(vector @ vector + 1e-6) * self.pattern_weights[:, axis],
            self.punctuation.apply(punctuation) * self.punctuation_weights[:, axis],
        )


# Points are rounded to whole multiples of 1 / _GRID, and stay so small that 32-bit sums of
# their products are exact. Neighbours then do not depend on how a product is blocked.
_GRID = 200
_AXIS_WEIGHT, _AXIS_LIMIT = 2.5, 4.0
# Five raw labels are too noisy a sample. So a neighbour's ballot is smoothed: this share is
# its label, and the rest is its score on the linear axis.
_LABEL_SHARE = 0.2
# The space learns from every row, but more neighbours than this only slow the search.
_MOST_POINTS = 6000
_NEAR = 0.1  # added to distances, so that a copy does not take the whole vote


@dataclass
class Neighbours(NearestNeighbours, name="neighbours", saves="axis_only space points"):
    """Takes match values and punctuation. The decision is the sum of the neighbours' votes."""

    axis_only: bool = False  # decide by the linear axis itself, for comparison
    cost: float = 0.15  # of the axis; with splits, chosen from a few around it
    space: Space | None = None
    points: np.ndarray = field(default_factory=unfitted)

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        self._fit(blocks, np.arange(len(targets)), targets)

    def _fit(self, blocks: list[Block], rows: np.ndarray, targets: Targets) -> None:
        """On some rows of the blocks, which are not copied."""
        self.space = Space.learn(blocks, rows, targets, [self.cost])
        shuffled = tie_order(len(targets))
        self.rows = shuffled[np.argsort(targets.added[shuffled], kind="stable")[:_MOST_POINTS]]
        resemblance, axes = self._place([block.take(rows[self.rows]) for block in blocks])
        self.points = _points(resemblance, axes).astype(np.int16)
        targets = targets.take(self.rows)
        self.strengths = targets.weights / targets.weights.max()
        # Each class's labels are scaled to cast the same vote in all.
        balanced = targets.shares / np.maximum(targets.prior, 1e-9)
        labels = (2 * balanced - balanced.sum(axis=1, keepdims=True))[:, targets.scored]
        labels /= np.abs(labels).max(axis=0)
        self.ballots = _LABEL_SHARE * labels + (1 - _LABEL_SHARE) * np.tanh(axes / 2)

    def fit_and_validate(
        self, blocks: list[Block], targets: Targets, splits: list[Split]
    ) -> HeldOut:
        costs = [self.cost * factor for factor in (1, 0.25, 0.5, 2)]
        self.cost = Space.learn(blocks, np.arange(len(targets)), targets, costs, splits).cost
        decisions = []
        for split in splits:
            fold = replace(self)
            fold._fit(blocks, split.train, targets.take(split.train))
            decisions.append(fold.decide([block.take(split.test) for block in blocks]))
        self.fit(blocks, targets)
        return HeldOut.gather(splits, decisions)

    def _place(self, blocks: list[Block]) -> tuple[np.ndarray, np.ndarray]:
        assert self.space
        return self.space.place(blocks[0].matrix, blocks[1].matrix)

    @cached_property
    def _table(self) -> np.ndarray:
        """[q, 1] times this is the squared distance from q to each point, less |q|²."""
        points = self.points.astype(np.float32)
        return np.vstack([-2 * points.T, (points**2).sum(axis=1)])

    def _neighbours(self, blocks: list[Block]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Texts x k: places among the points, distances, and shares of the vote."""
        points = _points(*self._place(blocks))
        asked = np.column_stack([points, np.ones(len(points))]).astype(np.float32)
        places, gaps = nearest(lambda s: asked[s] @ self._table, len(asked), len(self.rows), self.k)
        distances = np.sqrt(gaps + (points**2).sum(axis=1, keepdims=True)) / _GRID
        strengths = self.strengths[places] / (distances + _NEAR)
        return places, distances, strengths / strengths.sum(axis=1, keepdims=True)

    def decide(self, blocks: list[Block]) -> np.ndarray:
        if self.axis_only:
            return self._place(blocks)[1] / 2
        places, _, shares = self._neighbours(blocks)
        return self.tally(places, shares)

    def break_down(self, blocks: list[Block], column: int) -> Breakdown | None:
        if self.axis_only or not self.space:
            return None
        places, distances, shares = (found[0] for found in self._neighbours(blocks))
        matches = blocks[0].matrix[0]
        patterns, marks = self.space.contributions(matches, blocks[1].matrix[0], column)
        matched = np.flatnonzero(matches > self.space.mean)  # better than in the usual text
        added = [(matched, patterns[matched]), (np.arange(len(marks)), marks)]
        return Breakdown(added, 0.0, self.votes(places, distances, shares, column), "axis")


def _points(resemblance: np.ndarray, axes: np.ndarray) -> np.ndarray:
    axes = axes.clip(-_AXIS_LIMIT, _AXIS_LIMIT) * _AXIS_WEIGHT / np.sqrt(axes.shape[1])
    return (np.hstack([resemblance, axes]) * _GRID).round()
