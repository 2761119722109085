"""Precision, recall and the error rates of a model's verdicts, from a sample of each stratum."""

from dataclasses import dataclass

import numpy as np

from sasi.evaluation.sample import Strata
from sasi.evaluation.shares import TAILS, unseen_positives
from sasi.learners.ranking import ratio

DRAWS = 20_000


@dataclass(frozen=True)
class Estimate:
    """A share and its interval. The estimate is None if the labels do not define it."""

    estimate: float | None
    low: float
    high: float


def verdict_figures(
    strata: Strata, labelled: np.ndarray, positives: np.ndarray
) -> dict[str, Estimate]:
    """The whole file's figures, from each stratum's labelled rows and positives among them."""
    sizes, flagged = strata.sizes, strata.ends <= strata.head
    flags, rows = strata.head, sizes.sum()

    def by_verdict(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return counts[..., flagged].sum(axis=-1), counts[..., ~flagged].sum(axis=-1)

    def figures(hits: np.ndarray, misses: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "precision": ratio(hits, np.array(flags), np.nan),
            "recall": ratio(hits, hits + misses, np.nan),
            "false_positive_rate": ratio(flags - hits, rows - hits - misses, np.nan),
            "false_negative_rate": ratio(misses, hits + misses, np.nan),
            "prevalence": (hits + misses) / rows,
        }

    # A stratum with no label yet is taken to be like the rest of its verdict.
    found, seen = (np.where(flagged, *by_verdict(counts)) for counts in (positives, labelled))
    pooled = ratio(found, seen, np.nan)
    best = figures(*by_verdict(sizes * np.where(labelled > 0, ratio(positives, labelled), pooled)))
    imagined = sizes / np.where(flagged, *by_verdict(sizes))  # one row for each verdict
    negatives = labelled - positives
    few, many = (
        by_verdict(positives + unseen_positives(sizes - labelled, yes, no, DRAWS))
        for yes, no in ((positives, negatives + imagined), (positives + imagined, negatives))
    )
    # Each figure is at its extremes with few or many hits, and few or many misses.
    corners = [figures(hits, misses) for hits in (few[0], many[0]) for misses in (few[1], many[1])]
    return {
        name: _interval(float(value), [corner[name] for corner in corners])
        for name, value in best.items()
    }


def _interval(estimate: float, corners: list[np.ndarray]) -> Estimate:
    defined = (draws[~np.isnan(draws)] for draws in corners)
    ends = [float(end) for draws in defined if len(draws) for end in np.quantile(draws, TAILS)]
    if np.isnan(estimate):
        return Estimate(None, min(ends, default=0.0), max(ends, default=1.0))
    return Estimate(estimate, min([estimate, *ends]), max([estimate, *ends]))
