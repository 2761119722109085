"""True shares with intervals, from a stratified sample: of a list, its top and its groups."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sasi.evaluation.sample import HEAD, Sample, Strata
from sasi.files.cells import as_name, group_key, is_missing
from sasi.learners.ranking import ratio

CONFIDENCE = 0.95
TAILS = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2
DRAWS = 4000
FEWEST_LABELS = 20  # with fewer, whole strata go unseen
FEWEST_IN_GROUP = 10
FEWEST_IN_TOP = 5
NO_GROUP = "(empty)"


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
class Estimates:
    overall: Share
    top: dict[int, Share]  # the precision of the first so many rows
    groups: dict[str, dict[str, Share]]  # for each grouping; the best labelled group first


class RankingAudit:
    """The audit of one ranking. The same arguments always give the same `order` of rows to label.

    `known` rows trained the model. They are never drawn and are no part of the top; each counts
    for itself alone in the true shares, or not at all if its label is None. Rows with the same
    number in `families` are copies, which are asked about once.
    """

    def __init__(
        self,
        scores: Sequence[float] | np.ndarray,
        known: Mapping[int, bool | None] | None = None,
        families: np.ndarray | None = None,
        random_state: int = 0,
    ) -> None:
        known, ranked = known or {}, np.argsort(-np.asarray(scores, float), kind="stable")
        self._known = {row: label for row, label in known.items() if label is not None}
        self._rows = ranked[~np.isin(ranked, list(known))]
        self._strata = Strata.of_ranking(len(self._rows))
        families = self._rows if families is None else np.asarray(families)[self._rows]
        self._sample = Sample(self._strata, families, random_state)
        self._ranks = np.full(len(ranked), -1)
        self._ranks[self._rows] = np.arange(len(self._rows))
        self.order: np.ndarray = self._rows[self._sample.order]

    def estimate(
        self, answers: Mapping[int, bool], by: Mapping[str, "Grouping"] | None = None
    ) -> Estimates:
        """`answers` are for rows from the start of `order`."""
        asked = {int(self._ranks[row]): answer for row, answer in answers.items()}
        asked.pop(-1, None)
        labels = Labels(self._strata, asked, self._sample.with_copies(asked))
        known = np.array(list(self._known.values()), bool)
        rows = np.r_[self._rows, np.array(list(self._known), int)]
        return Estimates(
            labels.shares(np.zeros(len(rows), int), 1, FEWEST_LABELS, known)[0],
            labels.tops(),
            {name: labels.by(each.take(rows), known) for name, each in (by or {}).items()},
        )


@dataclass(frozen=True)
class Grouping:
    """Each row's group, as a place in `names`."""

    names: list[str]
    codes: np.ndarray

    @staticmethod
    def of(cells: Iterable[Any]) -> "Grouping":
        """`Kettle` and `kettle` are one group, under the spelling that came first."""
        seen: dict[str, tuple[int, str]] = {}
        names = (NO_GROUP if is_missing(cell) else as_name(cell) for cell in cells)
        codes = np.fromiter((seen.setdefault(group_key(n), (len(seen), n))[0] for n in names), int)
        return Grouping([name for _, name in seen.values()], codes)

    def take(self, rows: np.ndarray) -> "Grouping":
        return Grouping(self.names, self.codes[rows])


@dataclass(frozen=True)
class Labels:
    """Answers by rank: those that a person gave, and those with the drawn copies added."""

    strata: Strata
    asked: Mapping[int, bool]
    drawn: Mapping[int, bool]

    def rank_lists(self) -> list[np.ndarray]:
        """The asked ranks, the positives among them, and the same two of the drawn ranks."""
        return [
            np.array([rank for rank, answer in answers.items() if answer or every], int)
            for answers in (self.asked, self.drawn)
            for every in (True, False)
        ]

    def tops(self, *more: int) -> dict[int, Share]:
        ranks = np.arange(self.strata.sizes.sum())
        sizes = dict.fromkeys([*(min(end, len(ranks)) for end, _ in HEAD), *more])
        return {n: self.shares((ranks >= n) * 1, 2, FEWEST_IN_TOP)[0] for n in sizes if n}

    def by(self, grouping: Grouping, known: np.ndarray | None = None) -> dict[str, Share]:
        shares = self.shares(grouping.codes, len(grouping.names), FEWEST_IN_GROUP, known)
        named = (pair for pair in zip(grouping.names, shares, strict=True) if pair[1].rows)
        return dict(sorted(named, key=lambda pair: (-pair[1].labelled, -pair[1].rows, pair[0])))

    def shares(
        self, codes: np.ndarray, groups: int, fewest: int, known: np.ndarray | None = None
    ) -> list[Share]:
        """`codes` has the group of each rank, and then of each row whose label is `known`."""
        stratum, width = self.strata.of_ranks(), len(self.strata.ends)
        cells, others = codes[: len(stratum)] * width + stratum, codes[len(stratum) :]

        def table(ranks: Any) -> np.ndarray:
            return np.bincount(cells[ranks], minlength=groups * width).reshape(groups, width)

        sizes = table(slice(None))
        asked, found, drawn, positives = map(table, self.rank_lists())
        rows = sizes.sum(1) + np.bincount(others, minlength=groups)
        # Whether a group gets an estimate must not depend on what its labels say.
        counted = np.where((drawn == sizes).all(1), drawn.sum(1), asked.sum(1))
        enough = (counted >= min(fewest, len(stratum))) & (rows > 0)
        enough &= 2 * (sizes * (drawn > 0)).sum(1) >= sizes.sum(1)
        usual = ratio(positives.sum(0), drawn.sum(0))
        sure = np.bincount(others, known, groups)
        figures = np.full((groups, 3), None)
        for at in enough.nonzero()[0]:
            sampled = _positives_in_group(sizes[at], drawn[at], positives[at], usual)
            figures[at] = (sure[at] + sampled) / rows[at]
        counts = np.column_stack([rows, asked.sum(1), found.sum(1)])
        return [Share(*row) for row in np.hstack([counts.astype(object), figures]).tolist()]


def _positives_in_group(
    sizes: np.ndarray, labelled: np.ndarray, positives: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """Estimate, low and high, from a group's counts by stratum and the file's `usual` rates."""
    unknown, left = labelled == 0, sizes - labelled
    rates = ratio(positives, labelled)
    # A stratum in which the group has no label gets the file's rate there, scaled to the group.
    # The low end takes it to have no positives, and the high end at least the group's own rate.
    guess = np.minimum(usual * (positives.sum() + 1) / (labelled @ usual + 1), 1)
    best = sizes @ np.where(unknown, guess, rates)
    guess = np.maximum(guess, sizes @ rates / max(sizes @ ~unknown, 1))
    negatives = labelled - positives
    few = unseen_positives(left, positives, negatives + unknown + _shared(left * rates), DRAWS)
    yes = positives + unknown * guess + _shared(left * (1 - rates))
    many = unseen_positives(left, yes, negatives + unknown * (1 - guess), DRAWS)
    low = positives.sum() + np.quantile(few.sum(1), TAILS[0], method="lower")
    high = positives.sum() + np.quantile(many.sum(1), TAILS[1], method="higher")
    return np.array([best, min(best, low), max(best, high)])


def _shared(weights: np.ndarray) -> np.ndarray:
    """One imagined row, shared among the strata in which it would count."""
    return ratio(weights, weights.sum())


def unseen_positives(left: np.ndarray, yes: np.ndarray, no: np.ndarray, draws: int) -> np.ndarray:
    """Beta-binomial draws of the positives among the rows `left` in each stratum.

    As in Clopper and Pearson's interval, callers add an imagined row to the labels: a no for the
    low end, a yes for the high. Strata share it, since one each would swamp a rare class.
    """
    random, never_zero = np.random.default_rng(0), 1e-12
    draws = draws if left.any() else 1
    return random.binomial(left, random.beta(yes + never_zero, no + never_zero, (draws, len(left))))
