"""The audit's statistics: a sample stratified by verdict and score, and what its labels imply."""

from dataclasses import dataclass

import numpy as np

from sasi.learners.ranking import ratio

# For each stratum, from the highest scores down: where it ends among the rows of its verdict, and
# its share of the sheet. Misses gather just under the threshold, so the sample is denser there.
FLAGGED_STRATA = ((0.5, 0.2), (1.0, 0.2))
UNFLAGGED_STRATA = ((0.05, 0.12), (0.2, 0.15), (0.5, 0.15), (1.0, 0.18))

CONFIDENCE = 0.95
DRAWS = 20_000


@dataclass(frozen=True)
class Estimate:
    """A share and its interval. The estimate is None if the labels do not define it."""

    estimate: float | None
    low: float
    high: float


class Strata:
    """Rows go by rank: the flagged ones first, and within a verdict the highest score first."""

    def __init__(self, flagged: np.ndarray, scores: np.ndarray) -> None:
        self.ranked_rows = np.lexsort((-scores, ~flagged))
        flags = int(flagged.sum())
        ends = [round(end * flags) for end, _ in FLAGGED_STRATA]
        ends += [flags + round(end * (len(flagged) - flags)) for end, _ in UNFLAGGED_STRATA]
        sizes = np.diff(ends, prepend=0)
        used = np.flatnonzero(sizes)
        self.sizes, self.ends = sizes[used], np.array(ends)[used]
        self.flagged = used < len(FLAGGED_STRATA)
        self._shares = np.array([share for _, share in FLAGGED_STRATA + UNFLAGGED_STRATA])[used]

    def draw(self, count: int, random_state: int) -> np.ndarray:
        """The ranks of `count` rows, shuffled. What a small stratum cannot fill, the others do."""
        random = np.random.default_rng(random_state)
        ranks, turns = [], []
        for end, size, share in zip(self.ends, self.sizes, self._shares, strict=True):
            most = min(size, count)
            ranks.append(end - size + random.choice(size, most, replace=False))
            turns.append((np.arange(most) + 0.5) / share)
        chosen = np.argsort(np.concatenate(turns), kind="stable")[:count]
        return random.permutation(np.concatenate(ranks)[chosen])

    def count(self, ranks: np.ndarray) -> np.ndarray:
        """How many of these rows are in each stratum."""
        return np.bincount(np.searchsorted(self.ends, ranks, "right"), minlength=len(self.ends))

    def estimate(self, labelled: np.ndarray, positives: np.ndarray) -> dict[str, Estimate]:
        """The whole file's figures, from each stratum's labelled rows and positives among them."""
        verdict = self.flagged.astype(int)
        # A stratum with no label yet is taken to be like the rest of its verdict.
        pooled = ratio(np.bincount(verdict, positives), np.bincount(verdict, labelled), np.nan)
        rates = np.where(labelled > 0, ratio(positives, labelled), pooled[verdict])
        best = self._figures(*self._by_verdict(rates * self.sizes))
        few, many = (self._plausible_positives(labelled, positives, lean) for lean in (0, 1))
        # Each figure is at its extremes with few or many hits, and few or many misses.
        corners = [
            self._figures(hits, misses)
            for hits in (few[0], many[0])
            for misses in (few[1], many[1])
        ]
        return {
            name: _interval(float(value), [corner[name] for corner in corners])
            for name, value in best.items()
        }

    def _plausible_positives(
        self, labelled: np.ndarray, positives: np.ndarray, lean: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draws of the positives among the flagged rows, and among the others.

        As in Clopper and Pearson's interval, one imagined row is added to the sample: a negative
        for the lower end (`lean` 0), a positive for the upper. Each verdict gets one such row,
        shared among its strata by size, since one in every stratum would swamp a 2% class.
        """
        random = np.random.default_rng(0)
        imagined = self.sizes / np.where(self.flagged, *self._by_verdict(self.sizes))
        never_zero = 1e-12
        rates = random.beta(
            positives + imagined * lean + never_zero,
            labelled - positives + imagined * (1 - lean) + never_zero,
            (DRAWS, len(labelled)),
        )
        return self._by_verdict(positives + random.binomial(self.sizes - labelled, rates))

    def _by_verdict(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return counts[..., self.flagged].sum(axis=-1), counts[..., ~self.flagged].sum(axis=-1)

    def _figures(self, hits: np.ndarray, misses: np.ndarray) -> dict[str, np.ndarray]:
        flags, rows = self.sizes[self.flagged].sum(), self.sizes.sum()
        return {
            "precision": ratio(hits, flags, np.nan),
            "recall": ratio(hits, hits + misses, np.nan),
            "false_positive_rate": ratio(flags - hits, rows - hits - misses, np.nan),
            "false_negative_rate": ratio(misses, hits + misses, np.nan),
            "prevalence": (hits + misses) / rows,
        }


def _interval(estimate: float, corners: list[np.ndarray]) -> Estimate:
    tails = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2
    defined = (draws[~np.isnan(draws)] for draws in corners)
    ends = [float(end) for draws in defined if len(draws) for end in np.quantile(draws, tails)]
    if np.isnan(estimate):
        return Estimate(None, min(ends, default=0.0), max(ends, default=1.0))
    return Estimate(estimate, min([estimate, *ends]), max([estimate, *ends]))
