"""The shallow baselines of Mehndiratta & Soni (2019), on the words of a text."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from sasi.data.targets import HeldOut, Split, Targets
from sasi.features.hashed import COLUMN_BITS
from sasi.features.ngrams import Words
from sasi.features.texts import Matrix
from sasi.features.view import Block, View
from sasi.learners.learner import Learner, seed_from, unfitted
from sasi.learners.linear import LinearScores, ViewWeights
from sasi.learners.scaling import fit_scaling
from sasi.models.methods import Recipe, require
from sasi.text.ragged import offsets_of

_LOGITS_A_UNIT = 3.0  # decisions run from about -1 to 1
_UNSEEN = -10.0  # the logit of a class that no training row has


def as_decisions(logits: np.ndarray, positive: int | None) -> np.ndarray:
    """From a column for every class to one for every scored class. This is a linear map."""
    centred = (logits - logits.mean(axis=-1, keepdims=True)) / _LOGITS_A_UNIT
    return centred if positive is None else 2 * centred[..., [positive]]


@dataclass
class _Logits(LinearScores):
    def fit(self, blocks: list[Block], targets: Targets) -> None:
        scalings = [fit_scaling(block.matrix, fewest_rows=1) for block in blocks]
        scaled = [Block(s.apply(b.matrix), b.weight) for s, b in zip(scalings, blocks, strict=True)]
        weights, bias = self._solve(scaled, targets.balanced_shares / targets.weights.mean())
        positive = targets.scheme.positive
        self.views = [
            ViewWeights(scaling, as_decisions(part, positive).astype(np.float32))
            for scaling, part in zip(scalings, weights, strict=True)
        ]
        self.bias = as_decisions(np.where(targets.prior > 0, bias, _UNSEEN), positive)

    def _solve(self, blocks: list[Block], mass: np.ndarray) -> tuple[list[Matrix], np.ndarray]:
        """Each block's features x classes, and the biases, from a mass of rows x classes."""
        raise NotImplementedError


@dataclass
class NaiveBayes(_Logits):
    """Multinomial over features that are present; Gaussian, of one variance, over measurements."""

    smoothing: float = 1.0

    def _solve(self, blocks: list[Block], mass: np.ndarray) -> tuple[list[Matrix], np.ndarray]:
        weights, bias = [], np.zeros(mass.shape[1])
        for matrix, _ in blocks:
            sums = matrix.T @ mass
            if sparse.issparse(matrix):
                sums += self.smoothing
                weights.append(np.log(sums / sums.sum(axis=0)))
            else:
                means = sums / np.maximum(mass.sum(axis=0), 1e-9)
                weights.append(means / np.maximum(matrix.var(axis=0), 1e-9)[:, None])
                bias -= (weights[-1] * means).sum(axis=0) / 2
        return weights, bias


@dataclass
class Logistic(_Logits):
    cost: float = 3.0

    def _solve(self, blocks: list[Block], mass: np.ndarray) -> tuple[list[Matrix], np.ndarray]:
        from sklearn.linear_model import LogisticRegression

        parts = [sparse.csr_array(matrix * weight) for matrix, weight in blocks]
        # A row with a soft label stands once for each of its classes.
        rows, classes = mass.nonzero()
        fitted = LogisticRegression(C=self.cost, max_iter=1000).fit(
            sparse.hstack(parts, "csr")[rows], classes, sample_weight=mass[rows, classes]
        )
        columns = fitted.classes_[-len(fitted.coef_) :]  # of two classes, the second alone
        weights, bias = np.zeros((fitted.n_features_in_, mass.shape[1])), np.zeros(mass.shape[1])
        weights[:, columns], bias[columns] = fitted.coef_.T, fitted.intercept_
        split = np.split(weights, np.cumsum([part.shape[1] for part in parts])[:-1])
        return [part * block.weight for part, block in zip(split, blocks, strict=True)], bias


_LEAF = -1
_CELLS_AT_ONCE = 2_000_000
_ENOUGH_HELD_OUT = 1000  # rows; every further split costs a whole forest


@dataclass
class Forest(Learner, name="forest", saves="columns roots tests children shares"):
    """Takes one hashed block. The nodes of all trees lie end to end, each before its children."""

    trees: int = 100
    smallest_leaf: int = 1
    seed: int = 0
    columns: np.ndarray = field(default_factory=unfitted)  # the block's columns that nodes test
    roots: np.ndarray = field(default_factory=unfitted)
    tests: np.ndarray = field(default_factory=unfitted)  # a place in `columns`, or _LEAF
    children: np.ndarray = field(default_factory=unfitted)  # nodes x (absent, present)
    shares: sparse.csr_array | None = None  # nodes x scored classes; only leaves have any

    def __post_init__(self) -> None:
        """Children that come later make every walk end, also in a file that was tampered with."""
        if self.shares is None:
            return
        nodes, inner = len(self.tests), np.flatnonzero(self.tests != _LEAF)
        indices = (self.columns, self.roots, self.tests, self.children)
        if not (
            all(part.dtype == np.int32 for part in indices)
            and self.children.shape == (self.shares.shape[0], 2) == (nodes, 2)
            and len(self.roots)
            and not (self.columns >> COLUMN_BITS).any()
            and ((self.roots >= 0) & (self.roots < nodes)).all()
            and ((self.tests >= _LEAF) & (self.tests < len(self.columns))).all()
            and ((self.children[inner] > inner[:, None]) & (self.children[inner] < nodes)).all()
        ):
            raise ValueError("the forest's nodes do not form trees")

    def fit_and_validate(
        self, blocks: list[Block], targets: Targets, splits: list[Split]
    ) -> HeldOut:
        self.seed = seed_from(splits[0])
        held = np.cumsum([len(split.test) for split in splits])
        return super().fit_and_validate(
            blocks, targets, splits[: held.searchsorted(_ENOUGH_HELD_OUT) + 1]
        )

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        from sklearn.ensemble import RandomForestRegressor

        presence = blocks[0].matrix
        self.columns = np.flatnonzero(np.bincount(presence.indices) > 1).astype(np.int32)
        shares = targets.shares[:, targets.scored]
        # Squared error on class shares is Gini impurity, and it takes soft labels too.
        forest = RandomForestRegressor(
            self.trees,
            max_features="sqrt",
            min_samples_leaf=self.smallest_leaf,
            random_state=self.seed,
        ).fit(
            presence[:, self.columns],
            shares if shares.shape[1] > 1 else shares[:, 0],
            sample_weight=targets.balanced_shares.sum(axis=1),
        )
        trees = [estimator.tree_ for estimator in forest.estimators_]
        sizes = np.array([tree.node_count for tree in trees])
        self.roots = offsets_of(sizes)[:-1].astype(np.int32)
        self.tests = np.concatenate([tree.feature.clip(_LEAF) for tree in trees], dtype=np.int32)
        children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        self.children = (children + self.roots.repeat(sizes)[:, None]).astype(np.int32)
        leaves = (tree.value[:, :, 0] * (tree.feature < 0)[:, None] for tree in trees)
        self.shares = sparse.vstack([sparse.csr_array(v, dtype=np.float32) for v in leaves], "csr")

    def decide(self, blocks: list[Block]) -> np.ndarray:
        assert self.shares is not None
        presence = blocks[0].matrix[:, self.columns].astype(bool)
        texts, trees = presence.shape[0], len(self.roots)
        step = max(_CELLS_AT_ONCE // max(len(self.columns), trees), 1)
        votes = np.zeros((texts, self.shares.shape[1]))
        for start in range(0, texts, step):
            reached = self.shares[self._leaves(presence[start : start + step].toarray())]
            by_tree = reached.toarray().reshape(-1, trees, votes.shape[1])
            votes[start : start + step] = by_tree.mean(axis=1, dtype=float)
        return 2 * votes - 1

    def _leaves(self, present: np.ndarray) -> np.ndarray:
        """The leaf of each text in each tree. All walks take their steps together."""
        leaves = np.tile(self.roots, len(present))
        walks, nodes = np.arange(len(leaves)), leaves.copy()
        row_starts = walks // len(self.roots) * present.shape[1]
        while len(walks):
            tests = self.tests.take(nodes)
            if (arrived := tests == _LEAF).any():
                leaves[walks[arrived]] = nodes[arrived]
                going = (~arrived).nonzero()[0]
                walks, nodes, row_starts, tests = (
                    part.take(going) for part in (walks, nodes, row_starts, tests)
                )
            nodes = self.children.take(2 * nodes + present.take(row_starts + tests))
        return leaves


def naive_bayes(ngrams: int = 1, smoothing: float = 0.5) -> Recipe:
    """Multinomial naive Bayes on the words."""
    require(0 < smoothing <= 1e6, "smoothing must be above 0, and at most 1,000,000")
    return Recipe(_words(ngrams), NaiveBayes(smoothing))


def logistic(ngrams: int = 1, cost: float = 3.0) -> Recipe:
    """Logistic regression on the words."""
    require(cost > 0, "cost must be above 0")
    return Recipe(_words(ngrams), Logistic(cost))


def forest(ngrams: int = 1, trees: int = 100, smallest_leaf: int = 1) -> Recipe:
    """A random forest on the words."""
    require(1 <= trees <= 5000, "trees must be 1 to 5,000")
    require(smallest_leaf >= 1, "smallest_leaf must be 1 or more")
    return Recipe(_words(ngrams), Forest(trees, smallest_leaf))


def _words(ngrams: int) -> list[View]:
    require(1 <= ngrams <= 5, "ngrams must be 1 to 5")
    return [Words(longest=ngrams)]
