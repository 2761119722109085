"""The one estimator: how many of any set of rows are positive, from a stratified sample."""

from dataclasses import dataclass

import numpy as np

from sasi.audit.sample import NO_ANSWER, STRATA, TRAINED
from sasi.learners.ranking import ratio

CONFIDENCE = 0.95
TAILS = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2
DRAWS = 4000
_NEGLIGIBLE = 0.01  # of some rows


@dataclass(frozen=True)
class Estimate:
    """A share and its interval. The estimate is None if the labels do not define it."""

    estimate: float | None
    low: float
    high: float


@dataclass(frozen=True)
class Share:
    """The positives' share of some rows. With too few labels, the last three are None."""

    rows: int
    labelled: int
    positives: int  # among the labelled
    estimate: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class _Total:
    """The positives among some rows: an estimate or NaN, and draws for each end's quantile."""

    best: float
    few: np.ndarray
    many: np.ndarray


class Estimator:
    """`reached` is as `Sample.reached` gives it, and `said` has every answer, sampled or not.

    `asked` are the rows that a person read; the other answered rows are their copies.
    """

    def __init__(
        self, strata: np.ndarray, reached: np.ndarray, said: np.ndarray, asked: np.ndarray
    ) -> None:
        self._strata, self._asked = strata, asked
        self._known = np.maximum(said, reached)
        self._kinds = [(reached == answer).nonzero()[0] for answer in (1, 0, NO_ANSWER)]
        yes, no = (np.bincount(strata[rows], minlength=STRATA) for rows in self._kinds[:2])
        self._usual, self._unsampled = ratio(yes, yes + no), yes + no == 0

    def shares(self, codes: np.ndarray, groups: int, fewest: int) -> list[Share]:
        """For each group. `codes` has each row's group, and a group needs the `fewest` labels."""
        counts, totals = self._totals(codes, groups, fewest)
        shares = [Share(rows, asked, found, None, None, None) for rows, asked, found in counts]
        for at, total in totals.items():
            rows, asked, found = counts[at]
            low = np.quantile(total.few, TAILS[0], method="lower")
            high = np.quantile(total.many, TAILS[1], method="higher")
            figure = _around(total.best / rows, [low / rows, high / rows])
            shares[at] = Share(rows, asked, found, figure.estimate, figure.low, figure.high)
        return shares

    def error_rates(self, codes: np.ndarray, fewest: int) -> dict[str, Estimate]:
        """Of a model's verdicts. `codes` are 0 if flagged, 1 if not, and 2 to leave a row out."""
        counts, totals = self._totals(codes, 3, fewest)
        flags, others = counts[0][0], counts[1][0]
        hits, misses = (
            totals.get(at) or _Total(np.nan if rows else 0.0, np.zeros(1), np.full(1, rows))
            for at, rows in enumerate((flags, others))
        )

        def rates(hits: np.ndarray, misses: np.ndarray) -> dict[str, np.ndarray]:
            hits, misses = np.broadcast_arrays(hits, misses)
            return {
                "recall": ratio(hits, hits + misses, np.nan),
                "false_positive_rate": ratio(flags - hits, flags + others - hits - misses, np.nan),
                "false_negative_rate": ratio(misses, hits + misses, np.nan),
            }

        # Each rate is at its extremes with few or many hits, and few or many misses.
        corners = [rates(h, m) for h in (hits.few, hits.many) for m in (misses.few, misses.many)]
        figures = {}
        for name, best in rates(np.array([hits.best]), np.array([misses.best])).items():
            defined = (corner[name][~np.isnan(corner[name])] for corner in corners)
            ends = [end for draws in defined if len(draws) for end in np.quantile(draws, TAILS)]
            figures[name] = _around(best[0], ends or [0, 1])
        return figures

    def _totals(
        self, codes: np.ndarray, groups: int, fewest: int
    ) -> tuple[list[list[int]], dict[int, _Total]]:
        """Each group's rows, labels and positive labels; and the totals that can be told."""
        positives = self._asked[self._known[self._asked] == 1]
        rows, asked, found, known, sure = (
            np.bincount(codes[some], minlength=groups)
            for some in (slice(None), self._asked, positives, self._known >= 0, self._known == 1)
        )
        totals = {
            at: _Total(float(sure[at]), sure[at : at + 1], sure[at : at + 1])
            for at in ((known == rows) & (rows > 0)).nonzero()[0].tolist()
        }
        # Whether a group gets an estimate must not depend on what its labels say.
        for at in ((asked >= fewest) & (known < rows)).nonzero()[0].tolist():
            inside = codes == at
            sizes, yes, no, gaps = (
                np.bincount(self._strata[some], minlength=STRATA)
                for some in (inside, *(kind[inside[kind]] for kind in self._kinds))
            )
            if 2 * sizes[yes + no > 0].sum() >= rows[at]:
                totals[at] = self._total(sizes, yes, no, gaps)
        return np.column_stack([rows, asked, found]).tolist(), totals

    def _total(
        self, sizes: np.ndarray, yes: np.ndarray, no: np.ndarray, gaps: np.ndarray
    ) -> _Total:
        """From counts by stratum. A skipped row is a no for the low end and a yes for the high."""
        labelled, usual = yes + no, self._usual
        unknown, rates = labelled == 0, ratio(yes, labelled)
        own = sizes @ rates / (sizes @ ~unknown)
        # A stratum in which these rows have no label gets the file's rate there, scaled to them.
        # The low end takes it to have no positives, and the high end at least their own rate.
        guess = np.minimum(usual * (yes.sum() + 1) / (labelled @ usual + 1), 1)
        best = sizes @ np.where(self._unsampled, own, np.where(unknown, guess, rates))
        if self._unsampled[TRAINED] and sizes[TRAINED] > _NEGLIGIBLE * sizes.sum():
            best = np.nan  # rows that were picked for labelling are unlike the others
        gaps = np.where(self._unsampled, sizes, gaps)
        guess, left = np.maximum(guess, own), sizes - labelled - gaps
        # As in Clopper and Pearson's interval, each end adds one pseudo-count on its side.
        # The strata share it, since one each would swamp a rare class.
        few = _beta_binomial(left, yes, no + gaps + unknown + _shared(left * rates))
        more = yes + gaps + unknown * guess + _shared(left * (1 - rates))
        many = _beta_binomial(left, more, no + unknown * (1 - guess))
        return _Total(best, yes.sum() + few, yes.sum() + gaps.sum() + many)


def _around(estimate: float, ends: list[float]) -> Estimate:
    if np.isnan(estimate):
        return Estimate(None, float(min(ends)), float(max(ends)))
    return Estimate(float(estimate), float(min(estimate, *ends)), float(max(estimate, *ends)))


def _shared(weights: np.ndarray) -> np.ndarray:
    return ratio(weights, weights.sum())


def _beta_binomial(left: np.ndarray, yes: np.ndarray, no: np.ndarray) -> np.ndarray:
    """Draws of the positives among the rows that are `left` in all the strata."""
    # Seeded by the counts, so that a figure repeats and the draws of two groups are independent.
    random, never_zero, used = np.random.default_rng(left.tolist()), 1e-12, left > 0
    rates = random.beta(yes[used] + never_zero, no[used] + never_zero, (DRAWS, used.sum()))
    return random.binomial(left[used], rates).sum(axis=1)
