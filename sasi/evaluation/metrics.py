"""Precision, recall, F1 and the rest, each with its bootstrap standard error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sasi.errors import SasiError
from sasi.learners import ranking
from sasi.learners.ranking import ratio

RESAMPLES = 500
_ERRORS_IN_95 = 1.96

# More clusters than this are put at random into this many bundles, and the bundles are resampled.
# That moves a standard error by about 1%; the choice of the 500 resamples moves it by 3%.
BUNDLES = 5000


class Bootstrap:
    """Counts rows by cell in each resample. Every figure is a function of such counts."""

    def __init__(self, clusters: np.ndarray, random_state: int) -> None:
        random = np.random.default_rng(random_state)
        distinct, clusters = np.unique(clusters, return_inverse=True)
        size = min(len(distinct), BUNDLES)
        self._bundles = (random.permutation(len(distinct)) % size)[clusters]
        draws = random.integers(size, size=(size, RESAMPLES)) * RESAMPLES + np.arange(RESAMPLES)
        times_drawn = np.bincount(draws.ravel(), minlength=draws.size)
        self._times_drawn = times_drawn.reshape(draws.shape).astype(np.float32)

    def tally(self, cells: np.ndarray, size: int, weights: np.ndarray | None = None) -> np.ndarray:
        """The rows in each of `size` cells, as cells x resamples."""
        rows = np.ones(len(cells), np.float32) if weights is None else weights.astype(np.float32)
        by_bundle = csr_array((rows, (cells, self._bundles)), (size, len(self._times_drawn)))
        return (by_bundle @ self._times_drawn).astype(float)


def tally_once(cells: np.ndarray, size: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The rows as they are, in the shape of a single resample."""
    return np.bincount(cells, weights, size).astype(float)[:, None]


def standard_error(resampled: np.ndarray) -> float:
    """The spread of a figure over the resamples in which it is defined."""
    defined = resampled[~np.isnan(resampled)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan


CURVE_RECALLS = np.arange(1, 101) / 100
# Resamples rank the rows by at most this many scores. The figures themselves use every score.
RESAMPLED_SCORES = 500

CountCells = Callable[..., np.ndarray]
# A figure's name, and the index of its class if it is one class's.
FigureKey = tuple[str, int | None]


def json_number(value: float) -> float | None:
    return None if np.isnan(value) else value


@dataclass(frozen=True)
class Figures:
    """Named figures: `figures["f1"]`, `figures.error("f1")`. An undefined one is NaN."""

    values: dict[str, float]
    resampled: dict[str, np.ndarray] = field(repr=False, compare=False)

    def __getitem__(self, name: str) -> float:
        return self.values[name]

    def error(self, name: str) -> float:
        return standard_error(self.resampled[name])

    def interval(self, name: str) -> tuple[float, float]:
        """Of 95%, taking the resampled figure to be normal."""
        margin = _ERRORS_IN_95 * self.error(name)
        return self[name] - margin, self[name] + margin

    def p_value(self, name: str) -> float:
        """Of a difference: two-sided, and below .05 just when its interval leaves out 0."""
        value, error = abs(self[name]), self.error(name)
        return float(value == 0) if error == 0 else math.erfc(value / error / math.sqrt(2))

    def minus(self, other: "Figures") -> "Figures":
        """The paired difference from other figures of the same `Evaluator`."""
        return Figures(
            {name: self[name] - other[name] for name in self.values},
            {name: self.resampled[name] - other.resampled[name] for name in self.values},
        )

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: json_number(value) for name, value in self.values.items()},
            "standard_errors": {name: json_number(self.error(name)) for name in self.values},
        }


@dataclass(frozen=True)
class Metrics(Figures):
    """One method's figures. Precision, recall and F1 are the positive class's, else macro means."""

    per_class: dict[str, Figures]
    support: dict[str, int]
    # True classes down, predicted ones across; the mean over repeats.
    confusion: np.ndarray = field(compare=False)
    # (recall, precision) pairs of the positive class, or their mean over many classes.
    curve: list[tuple[float, float]] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        per_class = {
            name: {"support": self.support[name], **figures.to_json()}
            for name, figures in self.per_class.items()
        }
        return {**super().to_json(), "per_class": per_class, "confusion": self.confusion.tolist()}


class Evaluator:
    """Measures methods against one set of true classes, all on the same resamples of clusters.

    `positive` is the index of the class to find, and counts only when there are two classes.
    With more than `top_k` classes, the figures include `top_<k>_accuracy`.
    """

    def __init__(
        self,
        classes: np.ndarray,
        clusters: np.ndarray,
        class_names: Sequence[object],
        positive: int | None = 1,
        random_state: int = 0,
        top_k: int = 5,
    ) -> None:
        self.classes = np.asarray(classes, np.intp)
        self.names = [str(name) for name in class_names]
        self.positive = positive if len(self.names) == 2 else None
        self.top_k = top_k
        self.support = np.bincount(self.classes, minlength=len(self.names))
        self._bootstrap = Bootstrap(clusters, random_state)
        present = np.flatnonzero(self.support).tolist()
        self._ranked = present if self.positive is None else [self.positive]

    def measure(
        self, predicted: np.ndarray, probabilities: np.ndarray, prevalence: float | None = None
    ) -> Metrics:
        """Figures for class indices ([repeats x] rows) and probabilities (the same x classes).

        Each is the mean over the repeats. With a `prevalence`, rows are weighted so that the
        positive class has that share.
        """
        self.check_prevalence(prevalence)
        rows, size = len(self.classes), len(self.names)
        predicted = np.asarray(predicted, np.intp).reshape(-1, rows)
        probabilities = np.reshape(probabilities, (len(predicted), rows, size))

        def mean_figures(tally: CountCells, most_scores: int) -> dict[FigureKey, np.ndarray]:
            repeats = [
                self._figures(tally, *repeat, prevalence, most_scores)
                for repeat in zip(predicted, probabilities, strict=True)
            ]
            return {key: np.mean([each[key] for each in repeats], axis=0) for key in repeats[0]}

        exact = mean_figures(tally_once, rows)
        resampled = mean_figures(self._bootstrap.tally, RESAMPLED_SCORES)

        def of(owner: int | None) -> tuple[dict[str, float], dict[str, np.ndarray]]:
            names = [name for name, index in exact if index == owner]
            values = {name: exact[name, owner].item() for name in names}
            return values, {name: resampled[name, owner] for name in names}

        weights = self._class_weights(self.support[:, None], prevalence)
        pairs = np.bincount((self.classes * size + predicted).ravel(), minlength=size * size)
        return Metrics(
            *of(None),
            per_class={name: Figures(*of(index)) for index, name in enumerate(self.names)},
            support=dict(zip(self.names, self.support.tolist(), strict=True)),
            confusion=pairs.reshape(size, size) * weights / len(predicted),
            curve=self._curve(probabilities, weights),
        )

    def check_prevalence(self, prevalence: float | None) -> None:
        if prevalence is None:
            return
        if not 0 < prevalence < 1:
            raise SasiError(
                f"`prevalence=` is a share between 0 and 1, such as 0.02, not {prevalence:g}."
            )
        if self.positive is None or not self.support.all():
            raise SasiError(
                "`prevalence=` needs a positive and a negative class, but the tested rows hold "
                f"{np.count_nonzero(self.support)}. Leave it out."
            )

    def _class_weights(self, support: np.ndarray, prevalence: float | None) -> np.ndarray:
        """What one row of each class counts for."""
        if prevalence is None:
            return np.ones(support.shape)
        shares = np.where(np.arange(2) == self.positive, prevalence, 1 - prevalence)
        return ratio(shares[:, None] * support.sum(axis=0), support)

    def _figures(
        self,
        tally: CountCells,
        predicted: np.ndarray,
        probabilities: np.ndarray,
        prevalence: float | None,
        most_scores: int,
    ) -> dict[FigureKey, np.ndarray]:
        """Every figure of one repeat, with a value for each sample that `tally` counts."""
        size = len(self.names)
        support = tally(self.classes, size)
        weights = self._class_weights(support, prevalence)
        support = support * weights
        hits = tally(self.classes, size, predicted == self.classes) * weights
        # Of two classes, one's false alarms are the other's misses, and carry that one's weight.
        flagged = hits + (support - hits)[::-1] if size == 2 else tally(predicted, size)
        by_class = {
            "precision": ratio(hits, flagged),
            "recall": ratio(hits, support),
            "f1": ratio(2 * hits, support + flagged),
        }
        met = (support + flagged > 0).sum(axis=0)
        macro = {name: values.sum(axis=0) / met for name, values in by_class.items()}
        headline = {
            name: macro[name] if self.positive is None else values[self.positive]
            for name, values in by_class.items()
        }
        headline |= {"macro_f1": macro["f1"], "accuracy": hits.sum(axis=0) / support.sum(axis=0)}
        if self.positive is not None:
            missed = ratio(support - hits, support, np.nan)
            headline["false_positive_rate"] = missed[1 - self.positive]
            headline["false_negative_rate"] = missed[self.positive]

        steps = (self._steps(tally, probabilities, c, weights, most_scores) for c in self._ranked)
        ranks = np.array([(ranking.average_precision(*s), ranking.roc_auc(*s)) for s in steps])
        means = ratio(np.nansum(ranks, axis=0), np.isfinite(ranks).sum(axis=0), np.nan)
        headline["average_precision"], headline["roc_auc"] = means
        if size > max(self.top_k, 2):
            credit = ranking.top_k_credit(self.classes, probabilities, self.top_k)
            found = tally(self.classes, size, credit).sum(axis=0)
            headline[f"top_{self.top_k}_accuracy"] = found / support.sum(axis=0)

        figures: dict[FigureKey, np.ndarray] = {(name, None): v for name, v in headline.items()}
        return figures | {(name, c): v[c] for name, v in by_class.items() for c in range(size)}

    def _steps(
        self,
        tally: CountCells,
        probabilities: np.ndarray,
        sought: int,
        weights: np.ndarray,
        most: int,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weight of one class's rows, and of the others', at each step of its score."""
        own = self.classes == sought
        steps, size = ranking.score_steps(probabilities[:, sought], own, most)
        others, owns = np.split(tally(steps + size * own, 2 * size), 2)
        # Weights differ only between two classes, so the class before stands for all the others.
        return owns * weights[sought], others * weights[sought - 1]

    def _curve(self, probabilities: np.ndarray, weights: np.ndarray) -> list[tuple[float, float]]:
        curves = [
            ranking.precision_at_recalls(
                *self._steps(tally_once, repeat, sought, weights, len(repeat)), CURVE_RECALLS
            )
            for repeat in probabilities
            for sought in self._ranked
        ]
        return list(zip(CURVE_RECALLS.tolist(), np.mean(curves, axis=0).tolist(), strict=True))
