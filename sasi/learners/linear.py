"""A linear model over several views, each at unit length times its weight."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sasi.data.targets import HeldOut, Split, Targets
from sasi.features.hashed import ABSENT, COLUMN_BITS, HashedView, sum_present
from sasi.features.texts import Matrix, Texts
from sasi.features.view import Block, View
from sasi.learners.learner import Breakdown, Learner, unfitted
from sasi.learners.ridge import Design, fit_ridge
from sasi.learners.scaling import Scaling, TfIdf, fit_scaling, scale, view_shares
from sasi.stored import Stored

_TINY = np.array(1e-30, np.float32)  # a text with no known feature has no length


@dataclass
class ViewWeights(Stored, name="view-weights", saves="scaling weights"):
    scaling: Scaling
    weights: np.ndarray  # scaled features x scored classes

    def decide(self, matrix: Matrix) -> np.ndarray:
        return self.scaling.apply(matrix) @ self.weights

    def decide_texts(self, view: View, texts: Texts) -> np.ndarray:
        if not isinstance(view, HashedView) or self.weights.shape[1] > 1:
            return self.decide(view.transform(texts))
        sums = sum_present(*view.hashes(texts), self._by_column)[:, None]
        return sums.real / np.sqrt(sums.imag + _TINY)

    @cached_property
    def _by_column(self) -> np.ndarray:
        """For one class, over all hashes: weight x idf, and as the imaginary part idf squared.

        One sum then gives a text's product and its length, so no vector is ever scaled.
        """
        assert isinstance(self.scaling, TfIdf)
        table, idf = np.zeros(1 << COLUMN_BITS, np.complex64), self.scaling.idf
        table[self.scaling.columns] = self.weights[:, 0] * idf + 1j * idf**2
        table[ABSENT] = 0
        return table

    def contributions(self, matrix: Matrix, column: int) -> tuple[np.ndarray, np.ndarray]:
        """The columns of one text that count, and what each adds to its decision."""
        scaled: Matrix = self.scaling.apply(matrix)
        if isinstance(self.scaling, TfIdf):
            added = scaled.data * self.weights[scaled.indices, column]
            return self.scaling.columns[scaled.indices], added
        return np.arange(scaled.shape[1]), scaled[0] * self.weights[:, column]


@dataclass
class LinearScores(Learner, name="linear", saves="views bias"):
    """The fitted form that all linear learners share."""

    views: list[ViewWeights] = field(default_factory=list, kw_only=True)
    bias: np.ndarray = field(default_factory=unfitted, kw_only=True)

    def keep_weights(
        self, blocks: list[Block], scalings: list[Scaling], weights: list[np.ndarray]
    ) -> None:
        """Take each view's weights, as they were fitted to `scale(blocks, scalings)`."""
        parts = zip(scalings, weights, view_shares(blocks), strict=True)
        self.views = [ViewWeights(scaling, part * share) for scaling, part, share in parts]

    def decide(self, blocks: list[Block]) -> np.ndarray:
        parts = (view.decide(block.matrix) for view, block in zip(self.views, blocks, strict=True))
        return sum(parts, self.bias.astype(float))

    def decide_texts(self, views: list[View], texts: Texts) -> np.ndarray:
        pairs = zip(self.views, views, strict=True)
        return sum((own.decide_texts(view, texts) for own, view in pairs), self.bias.astype(float))

    def break_down(self, blocks: list[Block], column: int) -> Breakdown:
        pairs = zip(self.views, blocks, strict=True)
        added = [view.contributions(block.matrix, column) for view, block in pairs]
        return Breakdown(added, float(self.bias[column]))


@dataclass
class Linear(LinearScores):
    """Ridge regression. With splits, the cost is chosen from a few around `cost`."""

    cost: float = 0.3
    evidence: float = 0.5  # the share of the kernel that is scaled by naive-Bayes log ratios

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        self._fit(blocks, targets, [], (self.cost,))

    def fit_and_validate(
        self, blocks: list[Block], targets: Targets, splits: list[Split]
    ) -> HeldOut:
        costs = tuple(self.cost * factor for factor in (1, 0.5, 2, 4))
        return HeldOut.gather(splits, self._fit(blocks, targets, splits, costs))

    def _fit(
        self, blocks: list[Block], targets: Targets, splits: list[Split], costs: tuple[float, ...]
    ) -> list[np.ndarray]:
        scalings = [fit_scaling(block.matrix) for block in blocks]
        design = Design([part.astype(np.float32, copy=False) for part in scale(blocks, scalings)])
        solution = fit_ridge(design, targets, costs, splits, self.evidence)
        self.keep_weights(blocks, scalings, solution.weights)
        self.bias, self.cost = solution.bias, solution.cost
        return solution.held_out


@dataclass
class Constant(Learner, name="constant", saves="answer"):
    """Takes any one block, for its number of rows."""

    is_rule = True

    positive: bool = False  # answer with the positive (or rarest) class, not the commonest
    answer: np.ndarray = field(default_factory=unfitted)

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        chosen = int(targets.prior.argmax())
        if self.positive:
            chosen = targets.scored[targets.prior[targets.scored].argmin()]
        self.answer = np.eye(len(targets.prior))[chosen, targets.scored]

    def decide(self, blocks: list[Block]) -> np.ndarray:
        return np.tile(self.answer, (blocks[0].matrix.shape[0], 1))

    def break_down(self, blocks: list[Block], column: int) -> Breakdown:
        return Breakdown([(np.zeros(0, int), np.zeros(0))], float(self.answer[column]))
