"""The weighted k-NN of `sasi`: distances in a learned space, and balanced, smoothed votes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sasi.data.targets import HeldOut, Split, Targets
from sasi.features.view import Block
from sasi.learners.learner import Breakdown, Learner, Vote, unfitted
from sasi.learners.nearest import nearest, tie_order
from sasi.learners.ridge import Design, fit_ridge
from sasi.learners.scaling import Standard
from sasi.stored import Stored

_COMPONENTS = 23
_ROWS_FOR_COMPONENTS = 3000
_PUNCTUATION_WEIGHT = 0.15
_TEXTS_AT_ONCE = 32  # in 64 bits, as many as stay in the processor's cache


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
        blocks: list[Block], targets: Targets, costs: Sequence[float], splits: Sequence[Split] = ()
    ) -> "Space":
        """From match values and punctuation, at the cost that does best on the splits."""
        matches, punctuation = (block.matrix for block in blocks)
        rows = len(matches)
        standard = Standard.of(punctuation)
        marks = (standard.apply(punctuation) * _PUNCTUATION_WEIGHT).astype(np.float32)
        unit = matches.copy(order="K")
        mean = unit.mean(axis=0)
        unit -= mean
        # Rare patterns are lifted, but not all the way to the common ones.
        scale = (np.sqrt(np.einsum("ij,ij->j", unit, unit) / rows) + 0.02) ** -0.9
        unit *= scale
        unit /= np.sqrt(np.einsum("ij,ij->i", unit, unit) + 1e-6)[:, None]

        solution = fit_ridge(Design([unit, marks]), targets, costs, splits)
        spread = solution.decisions.std(axis=0) + 1e-9
        pattern_weights, mark_weights = (weights / spread for weights in solution.weights)
        return Space(
            mean,
            scale,
            _principal_components(unit[:: 1 + rows // _ROWS_FOR_COMPONENTS]),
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
        projected, squares = np.empty((len(matches), len(origin))), np.empty(len(matches))
        for start in range(0, len(matches), _TEXTS_AT_ONCE):
            some = slice(start, start + _TEXTS_AT_ONCE)
            values = matches[some].astype(float)
            projected[some] = (directions @ values.T).T
            squares[some] = np.square(values, out=values) @ squared_scale
        lengths = np.sqrt((squares - 2 * projected[:, -1] + origin[-1]).clip(0) + 1e-6)
        resemblance, axes = np.hsplit((projected - origin)[:, :-1], [self.components.shape[1]])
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


def _principal_components(rows: np.ndarray) -> np.ndarray:
    """By a few rounds of subspace iteration; only the span matters."""
    rows = np.ascontiguousarray(rows)
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], _COMPONENTS), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(rows.T @ (rows @ basis)).Q
    return basis


# Points are rounded to whole multiples of 1 / _GRID, and stay so small that 32-bit sums of
# their products are exact. Neighbours then do not depend on how a product is blocked.
_GRID = 200
_AXIS_WEIGHT, _AXIS_LIMIT = 2.5, 4.0
# Five raw labels are too noisy a sample. So this much of a neighbour's ballot is its label,
# and the rest is what the linear axis says of that neighbour.
_LABEL_SHARE = 0.2
# The space learns from every row, but more neighbours than this only slow the search.
_MOST_POINTS = 6000
_NEAR = 0.1  # added to distances, so that a copy does not take the whole vote


@dataclass
class Neighbours(
    Learner, name="neighbours", saves="k axis_only space rows points strengths ballots"
):
    """Takes match values and punctuation. The decision is the sum of the neighbours' votes."""

    shows_neighbours = True

    k: int = 5
    axis_only: bool = False  # decide by the linear axis itself, for comparison
    cost: float = 0.15  # of the axis; with splits, chosen from a few around it
    space: Space | None = None
    rows: np.ndarray = field(default_factory=unfitted)
    points: np.ndarray = field(default_factory=unfitted)
    strengths: np.ndarray = field(default_factory=unfitted)
    ballots: np.ndarray = field(default_factory=unfitted)  # -1 to 1, for each scored class

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        self.space = Space.learn(blocks, targets, [self.cost])
        shuffled = tie_order(len(targets))
        self.rows = shuffled[np.argsort(targets.added[shuffled], kind="stable")[:_MOST_POINTS]]
        resemblance, axes = self._place([block.take(self.rows) for block in blocks])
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
        self.cost = Space.learn(blocks, targets, costs, splits).cost
        return super().fit_and_validate(blocks, targets, splits)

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
        queries = np.column_stack([points, np.ones(len(points))]).astype(np.float32)
        places, squares = nearest(
            lambda some: queries[some] @ self._table, len(points), len(self.rows), self.k
        )
        distances = np.sqrt(squares + (points**2).sum(axis=1, keepdims=True)) / _GRID
        strengths = self.strengths[places] / (distances + _NEAR)
        return places, distances, strengths / strengths.sum(axis=1, keepdims=True)

    def decide(self, blocks: list[Block]) -> np.ndarray:
        if self.axis_only:
            return self._place(blocks)[1] / 2
        places, _, shares = self._neighbours(blocks)
        return (shares[..., None] * self.ballots[places]).sum(axis=1)

    def break_down(self, blocks: list[Block], column: int) -> Breakdown | None:
        if self.axis_only or not self.space:
            return None
        places, distances, shares = (found[0] for found in self._neighbours(blocks))
        votes = [
            Vote(int(self.rows[place]), float(distance), float(share * self.ballots[place, column]))
            for place, distance, share in zip(places, distances, shares, strict=True)
        ]
        matches = blocks[0].matrix[0]
        patterns, marks = self.space.contributions(matches, blocks[1].matrix[0], column)
        matched = np.flatnonzero(matches > self.space.mean)  # better than in the usual text
        added = [(matched, patterns[matched]), (np.arange(len(marks)), marks)]
        return Breakdown(added, 0.0, votes, "axis")


def _points(resemblance: np.ndarray, axes: np.ndarray) -> np.ndarray:
    axes = axes.clip(-_AXIS_LIMIT, _AXIS_LIMIT) * _AXIS_WEIGHT / np.sqrt(axes.shape[1])
    return (np.hstack([resemblance, axes]) * _GRID).round()
