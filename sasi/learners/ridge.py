"""Class-balanced ridge regression on -1/+1 targets: the least-squares SVM.

It matches the hinge loss on text, takes soft targets as they are, and is linear in them. So
one Krylov basis gives the solution for every cost, and the held-out decisions with it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sasi.data.targets import HeldOut, Split, Targets
from sasi.features.texts import Matrix


@dataclass(frozen=True)
class Design:
    parts: list[Matrix]  # float32; joining them would cost a third of a fit

    @cached_property
    def _transposed(self) -> list[Matrix]:
        return [part.T for part in self.parts]

    def times(self, weights: list[np.ndarray]) -> np.ndarray:
        products = [_times(part, w) for part, w in zip(self.parts, weights, strict=True)]
        return sum(products[1:], products[0])

    def transposed_times(self, duals: np.ndarray) -> list[np.ndarray]:
        return [_times(part, duals) for part in self._transposed]

    def boosts(self, inside: np.ndarray, outside: np.ndarray, evidence: float) -> list[Matrix]:
        """For each part, factors that ease the penalty on features that tell a class apart.

        `inside` and `outside` are rows x problems: each row's weight in the class, and out of it.
        A factor grows with the squared naive-Bayes log ratio, and is 1 on average.
        """
        present = {i: part for i, part in enumerate(self.parts) if sparse.issparse(part)}
        if not evidence or not present:
            return [1] * len(self.parts)
        seen = {}
        for index, part in present.items():
            presence = _with_data(part, np.ones_like(part.data)).T
            seen[index] = _times(presence, inside), _times(presence, outside)
        total_in, total_out = 1 + np.sum([np.sum(pair, axis=1) for pair in seen.values()], axis=0)
        share = total_in / (total_in + total_out)
        ratios = {
            index: np.log((seen_in / share + 2) / (seen_out / (1 - share) + 2)) ** 2
            for index, (seen_in, seen_out) in seen.items()
        }
        energy = {i: _with_data(part, part.data**2).sum(axis=0) for i, part in present.items()}
        typical = sum(energy[i] @ ratios[i] for i in present) + 1e-9
        typical /= sum(e.sum() for e in energy.values()) + 1e-9
        return [
            1 - evidence + evidence * ratios[index] / typical if index in present else 1
            for index in range(len(self.parts))
        ]


def _with_data(matrix: sparse.csr_array, data: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def _times(matrix: Matrix, columns: np.ndarray) -> np.ndarray:
    """SciPy's loop for one vector is so much tighter that it wins for up to three."""
    if columns.shape[1] > 3 or not sparse.issparse(matrix):
        return matrix @ columns
    return np.stack([matrix @ column for column in columns.T]).T


_STEPS = 16
_PROBLEMS_AT_ONCE = 16


@dataclass(frozen=True)
class Solution:
    cost: float
    weights: list[np.ndarray]  # for each part of the design, features x scored classes
    bias: np.ndarray
    decisions: np.ndarray  # on the training rows
    held_out: list[np.ndarray]  # on each split's test rows


def fit_ridge(
    design: Design,
    targets: Targets,
    costs: Sequence[float],
    splits: Sequence[Split] = (),
    evidence: float = 0.0,
) -> Solution:
    """Fit on all rows at the cost that does best on the splits; without any, at the first."""
    training_sets = [np.arange(len(targets)), *(split.train for split in splits)]
    classes = len(targets.scored)
    # One problem for each training set and class. Each array is rows x problems.
    inside, outside = _sides(targets, training_sets, lambda t: t.balanced_shares)
    counted = _sides(targets, training_sets, lambda t: t.weights[:, None] * t.shares)
    solved, boosts = [], []
    for start in range(0, inside.shape[1], _PROBLEMS_AT_ONCE):
        some = slice(start, start + _PROBLEMS_AT_ONCE)
        boost = design.boosts(counted[0][:, some], counted[1][:, some], evidence)
        solved.append(_solve(design, boost, inside[:, some].T, outside[:, some].T, costs))
        if start < classes:
            boosts.append((slice(start, min(some.stop, classes)), boost))
    duals, decisions = (np.concatenate(parts, axis=1).mT for parts in zip(*solved, strict=True))

    by_set = decisions.reshape(len(costs), len(targets), len(training_sets), classes)
    held = [[sets[split.test, i] for i, split in enumerate(splits, 1)] for sets in by_set]
    fits = [_correlation(HeldOut.gather(splits, part), targets) for part in held] if splits else [0]
    best = int(np.argmax(fits))
    weights = design.transposed_times(duals[best, :, :classes])
    for some, boost in boosts:
        for part, factors in zip(weights, boost, strict=True):
            part[:, some] *= np.atleast_2d(factors)[:, : some.stop - some.start]
    bias = duals[best, :, :classes].sum(axis=0)
    return Solution(costs[best], weights, bias, by_set[best, :, 0], held[best])


def _sides(
    targets: Targets, training_sets: list[np.ndarray], weigh: Callable[[Targets], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's weight for a problem's class and against it; 0 outside its training set."""
    inside, outside = [], []
    for rows in training_sets:
        mass = np.zeros(targets.shares.shape, np.float32)
        mass[rows] = weigh(targets.take(rows))
        inside.append(mass[:, targets.scored])
        outside.append(mass.sum(axis=1, keepdims=True) - inside[-1])
    return np.hstack(inside), np.hstack(outside)


def _solve(
    design: Design,
    boost: list[np.ndarray],
    inside: np.ndarray,
    outside: np.ndarray,
    costs: Sequence[float],
) -> tuple[np.ndarray, np.ndarray]:
    """The dual coefficients and the decisions, each costs x problems x rows."""

    def kernel(duals: np.ndarray) -> np.ndarray:
        weights = [w * b for w, b in zip(design.transposed_times(duals), boost, strict=True)]
        return design.times(weights) + duals.sum(axis=0)

    root = np.sqrt(inside + outside)
    goal = (inside - outside) / np.maximum(root, 1e-20)
    # Problems x steps x rows: an orthonormal basis, and the decisions that each vector gives.
    basis = np.zeros((len(goal), _STEPS, goal.shape[1]), np.float32)
    images = np.empty_like(basis)
    vector = goal
    for step in range(_STEPS):
        before = np.linalg.norm(vector, axis=1, keepdims=True)
        for _ in range(2):  # once leaves too much behind in 32 bits
            vector = vector - ((basis @ vector[..., None]).mT @ basis)[:, 0]
        length = np.linalg.norm(vector, axis=1, keepdims=True)
        basis[:, step] = vector / np.where(length > 1e-5 * before, length, np.inf)
        images[:, step] = kernel((root * basis[:, step]).T).T
        vector = root * images[:, step]
    projected = (basis @ (root[:, None] * images).mT).astype(float)
    systems = projected + np.eye(_STEPS) / (2 * np.reshape(costs, (-1, 1, 1, 1)))
    mixtures = np.linalg.solve(systems, basis @ goal[..., None]).astype(np.float32).mT
    return root * (mixtures @ basis)[:, :, 0], (mixtures @ images)[:, :, 0]


def _correlation(held: HeldOut, targets: Targets) -> float:
    """Between decisions and labels, which their scale does not change; the mean over classes."""
    truth = targets.shares[held.rows][:, targets.scored]
    a, b = (values - values.mean(axis=0) for values in (held.decisions, truth))
    lengths = np.linalg.norm(a, axis=0) * np.linalg.norm(b, axis=0)
    return float(((a * b).sum(axis=0) / np.maximum(lengths, 1e-12)).mean())
