"""Support vector machines with a search for their settings, and `bow`, the plainest of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, product

import numpy as np
from scipy import sparse

from sasi.data.targets import HeldOut, Split, Targets
from sasi.features.ngrams import Characters, Words
from sasi.features.texts import Matrix
from sasi.features.view import Block
from sasi.learners.learner import Learner
from sasi.learners.linear import LinearScores
from sasi.learners.scaling import Scaling, Standard, TfIdf, fit_scaling, scale
from sasi.models.methods import Recipe, require
from sasi.papers.relevance import SELECTIONS, Contingency, bi_normal_separation
from sasi.progress import track

_LEAST_SEPARATION = 1e-3  # a row of such features alone would have no length to divide by


@dataclass
class Inputs:
    """One training set. Its statistics are computed once, for every k that is tried."""

    blocks: list[Block]
    targets: Targets
    weighting: str  # of features that are present or absent: "tf-idf", "bin" or "bns"
    selection: str

    @cached_property
    def _scalings(self) -> list[Scaling]:
        return [self._weighted(block.matrix) for block in self.blocks]

    def _weighted(self, matrix: Matrix) -> Scaling:
        scaling = fit_scaling(matrix)
        if isinstance(scaling, Standard) or self.weighting == "tf-idf":
            return scaling
        if self.weighting == "bin":
            return TfIdf(scaling.columns, np.ones_like(scaling.idf))
        separation = bi_normal_separation(Contingency.of(matrix[:, scaling.columns], self.targets))
        kept = separation >= _LEAST_SEPARATION
        return TfIdf(scaling.columns[kept], separation[kept].astype(np.float32))

    @cached_property
    def _ranks(self) -> list[np.ndarray]:
        """For each view, where its features stand among those of all views; 0 is the best."""
        scores = [
            SELECTIONS[self.selection](
                Contingency.of(block.matrix[:, scaling.columns], self.targets)
            )
            if isinstance(scaling, TfIdf)
            else np.zeros(0)
            for block, scaling in zip(self.blocks, self._scalings, strict=True)
        ]
        ranks = np.argsort(-np.concatenate(scores), kind="stable").argsort()
        return np.split(ranks, np.cumsum([len(part) for part in scores])[:-1])

    def scalings(self, k: int | None) -> list[Scaling]:
        """With the best `k` features, or all. Measurements, such as word vectors, always stay."""
        if k is None:
            return self._scalings
        return [
            TfIdf(s.columns[ranks < k], s.idf[ranks < k]) if isinstance(s, TfIdf) else s
            for s, ranks in zip(self._scalings, self._ranks, strict=True)
        ]


@dataclass(frozen=True)
class Sides:
    """One class against the rest, as an SVM takes it: a row with a soft label stands on both."""

    rows: np.ndarray
    signs: np.ndarray
    weights: np.ndarray

    @staticmethod
    def of(targets: Targets, scored: int, balanced: bool) -> "Sides":
        mass = targets.balanced_shares if balanced else targets.weights[:, None] * targets.shares
        both = np.column_stack([np.delete(mass, scored, axis=1).sum(axis=1), mass[:, scored]])
        rows, side = both.nonzero()
        return Sides(rows, 2 * side - 1, both[rows, side] / targets.weights.mean())

    @property
    def only_sign(self) -> int:
        """1 or -1 if one side is empty, as when a fold lacks a rare class; else 0."""
        return int(np.unique(self.signs).sum())


def side_by_side(matrices: list[Matrix]) -> sparse.csr_array:
    joined = sparse.hstack([sparse.csr_array(matrix) for matrix in matrices], "csr", float)
    # scikit-learn's SVMs take no wider indices.
    joined.indices, joined.indptr = joined.indices.astype(np.int32), joined.indptr.astype(np.int32)
    return joined


@dataclass(frozen=True)
class Choice:
    k: int | None  # how many features are kept; None for all
    cost: float
    balanced: bool  # whether every class weighs the same


@dataclass
class Grid:
    """The values to try. The first of each wins a tie, and serves when nothing is held out."""

    costs: Sequence[float]
    balanced: Sequence[bool] = (True,)
    ks: Sequence[int | None] = (None,)


@dataclass
class Svm(Learner):
    """Chooses k, and then the cost and class weights, by out-of-fold average precision."""

    grid: Grid = field(default_factory=lambda: Grid([1.0]))
    weighting: str = "tf-idf"
    selection: str = "mi"
    choice: Choice | None = field(default=None, kw_only=True)

    def _fits(
        self, inputs: Inputs, scalings: list[Scaling], choices: list[Choice]
    ) -> Iterator[Choice]:
        """Fit for each choice in turn, and yield it while that fit stands."""
        raise NotImplementedError

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        self.choice = self.choice or self._first_choice()
        inputs = Inputs(blocks, targets, self.weighting, self.selection)
        next(self._fits(inputs, inputs.scalings(self.choice.k), [self.choice]))

    def _first_choice(self) -> Choice:
        return Choice(self.grid.ks[0], self.grid.costs[0], self.grid.balanced[0])

    def fit_and_validate(
        self, blocks: list[Block], targets: Targets, splits: list[Split]
    ) -> HeldOut:
        best = self._first_choice()
        if len(self.grid.ks) > 1:
            sizes = [replace(best, k=k) for k in self.grid.ks]
            best, _ = self._best(sizes, blocks, targets, splits)
        rest = [Choice(best.k, *pair) for pair in product(self.grid.costs, self.grid.balanced)]
        self.choice, held = self._best(rest, blocks, targets, splits)
        self.fit(blocks, targets)
        return held

    def _best(
        self, choices: list[Choice], blocks: list[Block], targets: Targets, splits: list[Split]
    ) -> tuple[Choice, HeldOut]:
        decisions: dict[Choice, list[np.ndarray]] = {choice: [] for choice in choices}
        for split in track(splits, "Validating", len(splits)):
            # Features are weighted and selected inside each split, since that reads the labels.
            train = [block.take(split.train) for block in blocks]
            test = [block.take(split.test) for block in blocks]
            inputs = Inputs(train, targets.take(split.train), self.weighting, self.selection)
            for k, group in groupby(choices, lambda choice: choice.k):
                for choice in self._fits(inputs, inputs.scalings(k), list(group)):
                    decisions[choice].append(self.decide(test))
        held = {choice: HeldOut.gather(splits, parts) for choice, parts in decisions.items()}
        return max(held.items(), key=lambda item: _average_precision(item[1], targets))


def _average_precision(held: HeldOut, targets: Targets) -> float:
    """A measure of the ranking alone, since the calibration sets the threshold afterwards."""
    from sklearn.metrics import average_precision_score

    tested = targets.take(held.rows)
    return sum(
        average_precision_score(tested.classes == scored, decisions, sample_weight=tested.weights)
        for scored, decisions in zip(targets.scored, held.decisions.T, strict=True)
        if scored in tested.classes
    )


@dataclass
class LinearSvm(Svm, LinearScores):
    def _fits(
        self, inputs: Inputs, scalings: list[Scaling], choices: list[Choice]
    ) -> Iterator[Choice]:
        from sklearn.svm import LinearSVC

        scaled = scale(inputs.blocks, scalings)
        cuts = np.cumsum([matrix.shape[1] for matrix in scaled])
        design, targets = side_by_side(scaled), inputs.targets
        del scaled
        for choice in choices:
            weights = np.zeros((cuts[-1], len(targets.scored)), np.float32)
            self.bias = np.zeros(len(targets.scored))
            for column, scored in enumerate(targets.scored):
                sides = Sides.of(targets, scored, choice.balanced)
                if sides.only_sign or not design.nnz:
                    self.bias[column] = sides.only_sign
                    continue
                svm = LinearSVC(C=choice.cost, dual=True, tol=0.05, random_state=0)
                svm.fit(design[sides.rows], sides.signs, sides.weights)
                weights[:, column], self.bias[column] = svm.coef_[0], svm.intercept_[0]
            self.keep_weights(inputs.blocks, scalings, np.split(weights, cuts[:-1]))
            yield choice


def bow(cost: float = 0.3, min_q: int = 2, max_q: int = 4) -> Recipe:
    """Tf-idf of words, word pairs and character q-grams under a linear SVM; any language."""
    require(0 < cost <= 1000, "cost must be above 0, and 1000 at most")
    require(1 <= min_q <= max_q <= 8, "min_q and max_q must be from 1 to 8, in that order")
    return Recipe([Words(), Characters(min_q, max_q)], LinearSvm(Grid([cost])))
