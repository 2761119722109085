"""From decisions to probabilities, classes and levels, learned out of fold."""

from dataclasses import dataclass, replace

import numpy as np

from sasi.data.labels import FIRST_POSITIVE_LEVEL, LEVELS
from sasi.data.targets import HeldOut, Targets
from sasi.stored import Stored

# An L2 penalty keeps the slope near the usual one with few rows, and a floor keeps it positive.
USUAL_SLOPE, _SLOPE_PENALTY, _FLATTEST = 3.0, 0.1, 0.05
_NEVER = 2.0  # a cut that no probability reaches


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def per_class(columns: np.ndarray, positive: int | None, total: float = 0.0) -> np.ndarray:
    """Widen the one column of two classes to both; the other class gets `total` less it."""
    if positive is None:
        return columns
    return np.hstack([total - columns, columns] if positive else [columns, total - columns])


@dataclass
class Calibration(
    Stored,
    name="calibration",
    saves="positive prior slope intercepts threshold level_cuts rare_boost most_odds",
):
    """Of two classes, score = sigmoid(slope * decision + intercept); of many, the softmax."""

    positive: int | None
    prior: list[float]
    slope: float | None = None  # None: the decisions are probabilities already
    intercepts: list[float] | None = None  # one for each column of decisions
    threshold: float = 0.5  # two classes: the lowest score that is flagged
    level_cuts: list[float] | None = None  # the lowest scores of levels 2 to 5
    rare_boost: float = 0.0  # many classes: the highest probability / prior ** boost wins
    most_odds: float | None = None  # at a rare prevalence, the odds that scores approach

    def probabilities(self, decisions: np.ndarray) -> np.ndarray:
        if self.slope is None:
            return per_class(decisions, self.positive, total=1.0)
        logits = self.slope * decisions + self.intercepts
        if self.most_odds:
            logits = -np.logaddexp(-logits, -np.log(self.most_odds))
        return softmax(logits if self.positive is None else per_class(logits / 2, self.positive))

    def classes(self, probabilities: np.ndarray) -> np.ndarray:
        if self.positive is None:
            return (probabilities / np.maximum(self.prior, 1e-9) ** self.rare_boost).argmax(axis=1)
        return np.where(
            probabilities[:, self.positive] >= self.threshold, self.positive, 1 - self.positive
        )

    def levels(self, scores: np.ndarray) -> np.ndarray:
        cuts = np.array(self.level_cuts or [self.threshold] * (len(LEVELS) - 1))
        # The threshold overrides the cuts, also after a user has moved it.
        level = LEVELS[0] + cuts.searchsorted(scores, "right")
        return np.where(
            scores >= self.threshold,
            np.maximum(level, FIRST_POSITIVE_LEVEL),
            np.minimum(level, FIRST_POSITIVE_LEVEL - 1),
        )

    def uninformed(self) -> np.ndarray:
        """The probabilities for a text that offers no evidence: the prior, and its class."""
        if self.positive is None:
            return np.array(self.prior)
        share = self.prior[self.positive]
        share = max(share, self.threshold) if share > 0.5 else min(share, self.threshold * 0.999)
        return per_class(np.array([[share]]), self.positive, total=1.0)[0]


def calibrate(held: HeldOut, targets: Targets, prevalence: float | None = None) -> Calibration:
    """Fit the probabilities, then cut them where the expected macro-F1 is highest."""
    positive, targets = targets.scheme.positive, targets.take(held.rows)
    slope, intercepts = _fit_logistic(held.decisions, targets)
    weights, prior, most_odds = targets.weights, targets.prior, None
    if prevalence is not None and positive is not None:
        wanted = per_class(np.array([[prevalence]]), positive, total=1.0)[0]
        shift = wanted / prior
        odds = shift[positive] / shift[1 - positive]
        intercepts = intercepts + np.log(odds)
        if prevalence < prior[positive]:
            most_odds = _best_odds(held.decisions[:, 0], targets, odds)
        weights, prior = weights * (targets.shares @ shift), wanted
    fitted = Calibration(positive, prior.tolist(), slope, intercepts.tolist(), most_odds=most_odds)
    probabilities = fitted.probabilities(held.decisions)
    if positive is None:
        boosted = [replace(fitted, rare_boost=boost) for boost in (0.0, 0.25, 0.5, 0.75, 1.0)]
        return max(
            boosted, key=lambda c: _expected_f1(probabilities, c.classes(probabilities), weights)
        )
    scores = probabilities[:, positive]
    fitted.threshold = _best_threshold(scores, weights)
    if targets.scheme.kind == "levels":
        fitted.level_cuts = _level_cuts(scores, fitted.threshold, targets.levels)
    return fitted


def _best_odds(decisions: np.ndarray, targets: Targets, shift: float) -> float:
    """The highest odds that any cut of the held-out rows bears out, with one more false alarm.

    Where positives are rare, a high score rests on the few negatives that look like positives.
    A seed holds too few of those, and the fitted curve would promise that there are none.
    """
    order = np.argsort(-decisions, kind="stable")
    weights = (targets.weights / targets.weights.mean())[order]
    hits = (weights * targets.shares[order, targets.scored[0]]).cumsum()
    return float(shift * (hits / (weights.cumsum() - hits + 1)).max())


def _fit_logistic(decisions: np.ndarray, targets: Targets) -> tuple[float, np.ndarray]:
    """Platt scaling with one slope for all classes, by damped Newton steps.

    Importing SciPy's optimisers would add a quarter to the time of a small `sasi train`.
    """
    two = targets.scheme.positive is not None
    columns = decisions.shape[1]
    weights = (targets.weights / targets.weights.mean())[:, None]
    # Laplace smoothing of the targets keeps a perfect split from giving certainty.
    truth = (targets.shares * len(targets) + 1) / (len(targets) + targets.shares.shape[1])
    truth = truth[:, targets.scored]
    l2 = np.array([_SLOPE_PENALTY] + [1e-3] * columns)
    usual = np.array([USUAL_SLOPE] + [0.0] * columns)
    values = np.array([_FLATTEST] + [0.0] * columns)
    for _ in range(50):
        logits = values[0] * decisions + values[1:]
        p = softmax(per_class(logits / 2, 1))[:, 1:] if two else softmax(logits)
        error, mass = weights * (p - truth), weights * p
        centred = decisions - (p * decisions).sum(axis=1, keepdims=True)
        gradient = np.append((error * decisions).sum(), error.sum(axis=0)) + l2 * (values - usual)
        curvature = np.diag(l2 + np.append((mass * centred * decisions).sum(), mass.sum(axis=0)))
        curvature[0, 1:] = curvature[1:, 0] = (mass * centred).sum(axis=0)
        curvature[1:, 1:] -= mass.T @ p
        if values[0] <= _FLATTEST and np.linalg.solve(curvature, gradient)[0] > 0:
            gradient[0] = curvature[0, 1:] = curvature[1:, 0] = 0
        step = np.linalg.solve(curvature, gradient)
        values -= step / max(1.0, np.abs(step).max())
        values[0] = max(values[0], _FLATTEST)
        if np.abs(step).max() < 1e-8:
            break
    return float(values[0]), values[1:]


def _best_threshold(scores: np.ndarray, weights: np.ndarray) -> float:
    # Counting expected positives, not labelled ones, keeps the cut from chasing noise.
    order = np.argsort(-scores, kind="stable")
    scores, weights = scores[order], weights[order]
    flagged, found = weights.cumsum(), (weights * scores).cumsum()
    rows, positives = flagged[-1], found[-1]
    passed = rows - flagged - (positives - found)
    f1 = found / (flagged + positives) + passed / (2 * rows - flagged - positives)
    best = int(f1[:-1].argmax())
    return float(scores[best : best + 2].mean())


def _expected_f1(probabilities: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
    chosen = np.eye(probabilities.shape[1])[predicted]
    hits = weights @ (chosen * probabilities)
    return float((hits / (weights @ (chosen + probabilities))).sum())


def _level_cuts(scores: np.ndarray, threshold: float, levels: np.ndarray) -> list[float]:
    """Cuts that share out each side of the threshold as the seed's levels do."""
    cuts = []
    for level in LEVELS[1:]:
        high = level >= FIRST_POSITIVE_LEVEL
        side = scores[(scores >= threshold) == high]
        below = (levels[(levels >= FIRST_POSITIVE_LEVEL) == high] < level).mean()
        if below == 1 or not len(side):
            cuts.append(_NEVER if high else threshold)
        else:
            cuts.append(float(np.quantile(side, below)) if below else threshold * high)
    return cuts
