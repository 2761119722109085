"""Support vector machines with a search for their settings, and `bow`, the plainest of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, product

import numpy as np
from scipy import sparse
from scipy.special import ndtri, rel_entr

from sasi.data.targets import HeldOut, Split, Targets
from sasi.features.ngrams import Characters, Words
from sasi.features.texts import Matrix
from sasi.features.view import Block
from sasi.learners.learner import Learner
from sasi.learners.linear import LinearScores
from sasi.learners.scaling import Scaling, Standard, TfIdf, fit_scaling, scale
from sasi.models.methods import Recipe, require
from sasi.progress import track

_LEAST_SEPARATION = 1e-3  # a row of such features alone would have no length to divide by
_LOWEST_RATE = 0.0005  # the normal quantile of a rate of 0 or 1 is infinite


@dataclass(frozen=True)
class Contingency:
    """The weight of each class's rows: of those that have a feature, and of all."""

    present: np.ndarray  # features x classes
    totals: np.ndarray

    @staticmethod
    def of(presence: sparse.csr_array, targets: Targets) -> "Contingency":
        mass = (targets.weights[:, None] * targets.shares)[:, targets.prior > 0]
        return Contingency(presence.T @ mass, mass.sum(axis=0))

    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Present or absent x features x classes: as observed, and as expected by chance."""
        observed = np.stack([self.present, (self.totals - self.present).clip(0)])
        return observed, observed.sum(axis=2, keepdims=True) * self.totals / self.totals.sum()


def mutual_information(table: Contingency) -> np.ndarray:
    return rel_entr(*table.cells()).sum(axis=(0, 2)) / table.totals.sum()


def chi_squared(table: Contingency) -> np.ndarray:
    observed, expected = table.cells()
    return ((observed - expected) ** 2 / np.maximum(expected, 1e-12)).sum(axis=(0, 2))


def bi_normal_separation(table: Contingency) -> np.ndarray:
    """Forman's (2003) measure; among many classes, that of the one best told from the rest."""
    others = table.present.sum(axis=1, keepdims=True) - table.present
    rates = table.present / table.totals, others / (table.totals.sum() - table.totals).clip(1e-12)
    true, false = (ndtri(rate.clip(_LOWEST_RATE, 1 - _LOWEST_RATE)) for rate in rates)
    return np.abs(true - false).max(axis=1)


SELECTIONS = {"mi": mutual_information, "chi2": chi_squared}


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
        measure = SELECTIONS[self.selection]
        scores: list[Matrix] = [
            measure(Contingency.of(matrix[:, s.columns], self.targets))
            if isinstance(s, TfIdf)
            else []
            for (matrix, _), s in zip(self.blocks, self._scalings, strict=True)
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

    @property
    def first(self) -> Choice:
        return Choice(self.ks[0], self.costs[0], self.balanced[0])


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

    def check_size(self, rows: int) -> None:
        """Refuse more training rows than it can take."""

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        self.check_size(len(targets))
        self.choice = self.choice or self.grid.first
        inputs = Inputs(blocks, targets, self.weighting, self.selection)
        next(self._fits(inputs, inputs.scalings(self.choice.k), [self.choice]))

    def fit_and_validate(
        self, blocks: list[Block], targets: Targets, splits: list[Split]
    ) -> HeldOut:
        self.check_size(len(targets))  # before the search, whose smaller sets may pass
        best = self.grid.first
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
        design = sparse.hstack(list(map(sparse.csr_array, scaled)), "csr", float)
        targets = inputs.targets
        del scaled
        # scikit-learn's SVMs take no wider indices.
        design.indices, design.indptr = map(np.int32, (design.indices, design.indptr))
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
