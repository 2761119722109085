"""An SVM with the kernel exp(-gamma * distance²), kept as its support vectors."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from sasi.errors import SasiError
from sasi.features.texts import Matrix
from sasi.features.view import Block
from sasi.learners.learner import Breakdown, unfitted
from sasi.learners.scaling import Scaling, TfIdf, scale
from sasi.papers.svm import Choice, Inputs, Sides, Svm

MAX_ROWS = 12_000  # training holds the kernel of every pair of rows
_ROWS_AT_ONCE = 256
_PATH_POINTS = 64


@dataclass
class RbfSvm(Svm, name="rbf-svm", saves="gamma scalings support pulls:coefficients bias"):
    gamma: float = 1.0  # 1 / the squared length of a typical row
    scalings: list[Scaling] = field(default_factory=list)
    support: list[Matrix] = field(default_factory=list)  # scaled, one for each view
    coefficients: np.ndarray = field(default_factory=unfitted)  # support vectors x scored classes
    bias: np.ndarray = field(default_factory=unfitted)

    def check_size(self, rows: int) -> None:
        if rows > MAX_ROWS:
            raise SasiError(
                f"the RBF kernel takes up to {MAX_ROWS:,} training rows, and there are {rows:,}; "
                "use the setting kernel=linear"
            )

    def _fits(
        self, inputs: Inputs, scalings: list[Scaling], choices: list[Choice]
    ) -> Iterator[Choice]:
        from sklearn.svm import SVC

        targets = inputs.targets
        self.scalings, scaled = scalings, scale(inputs.blocks, scalings)
        kernel = np.empty((len(targets), len(targets)))
        for rows, part in self._kernel(scaled, scaled):
            kernel[rows] = part
        for choice in choices:
            duals = np.zeros((len(targets), len(targets.scored)))
            self.bias = np.zeros(len(targets.scored))
            for column, scored in enumerate(targets.scored):
                sides = Sides.of(targets, scored, choice.balanced)
                if sides.only_sign:
                    self.bias[column] = sides.only_sign
                    continue
                whole = np.array_equal(sides.rows, np.arange(len(targets)))
                pairs = kernel if whole else kernel[np.ix_(sides.rows, sides.rows)]
                svm = SVC(C=choice.cost, kernel="precomputed", tol=0.01)
                svm.fit(pairs, sides.signs, sides.weights)
                np.add.at(duals[:, column], sides.rows[svm.support_], svm.dual_coef_[0])
                self.bias[column] = svm.intercept_[0]
            used = np.flatnonzero(duals.any(axis=1))
            self.support, self.coefficients = [matrix[used] for matrix in scaled], duals[used]
            yield choice

    def _kernel(self, texts: list[Matrix], support: list[Matrix]) -> Iterator[tuple[slice, Matrix]]:
        """Texts x support vectors, a few texts at a time."""
        own, theirs = _squared_lengths(texts), _squared_lengths(support)
        turned = [m.T.tocsr() if sparse.issparse(m) else m.T for m in support]
        for start in range(0, len(own), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            dots = sum(_dense(a[rows] @ b) for a, b in zip(texts, turned, strict=True))
            yield rows, np.exp(-self.gamma * (own[rows, None] + theirs - 2 * dots))

    def decide(self, blocks: list[Block]) -> np.ndarray:
        decisions = np.tile(self.bias, (blocks[0].matrix.shape[0], 1))
        for rows, kernel in self._kernel(scale(blocks, self.scalings), self.support):
            decisions[rows] += kernel @ self.coefficients
        return decisions

    def break_down(self, blocks: list[Block], column: int) -> Breakdown:
        """Integrated gradients (Sundararajan, Taly & Yan 2017), which add up to the decision.

        The baseline is the decision at the origin: no known feature, and average measurements.
        A feature's contribution is what it adds along the straight path from there to the text.
        """
        text = [_dense(matrix)[0].astype(float) for matrix in scale(blocks, self.scalings)]
        dots = sum(support @ x for support, x in zip(self.support, text, strict=True))
        own, theirs = sum(x @ x for x in text), _squared_lengths(self.support)
        nodes, widths = np.polynomial.legendre.leggauss(_PATH_POINTS)
        along = (nodes[:, None] + 1) / 2
        kernel = np.exp(-self.gamma * (along**2 * own + theirs - 2 * along * dots))
        # The gradient at along * x is the sum of 2 gamma coefficient kernel (vector - along * x).
        slopes = self.gamma * widths[:, None] * kernel * self.coefficients[:, column]
        contributions = []
        for x, support, scaling in zip(text, self.support, self.scalings, strict=True):
            added = x * (slopes.sum(axis=0) @ support - (slopes * along).sum() * x)
            at = np.flatnonzero(x)
            named = scaling.columns[at] if isinstance(scaling, TfIdf) else at
            contributions.append((named, added[at]))
        baseline = np.exp(-self.gamma * theirs) @ self.coefficients[:, column] + self.bias[column]
        return Breakdown(contributions, float(baseline))


def _dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _squared_lengths(views: list[Matrix]) -> np.ndarray:
    return np.sum([(matrix * matrix).sum(axis=1, dtype=float) for matrix in views], axis=0)
