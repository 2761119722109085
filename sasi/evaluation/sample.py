"""The audit's sample: strata of ranks, and an order in which to label their rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sasi.text.copies import copy_groups
from sasi.text.hashing import mix

# For each stratum, from the highest scores down: where it ends, and its share of the sample.
# A ranking's head ends at these ranks, and the other strata at a share of the rows that remain.
HEAD = ((30, 0.15), (100, 0.13))
TAIL = ((0.05, 0.11), (0.2, 0.17), (0.5, 0.19), (1.0, 0.25))
# Misses gather just under a model's threshold, so the sample is denser there.
FLAGGED = ((0.5, 0.2), (1.0, 0.2))
UNFLAGGED = ((0.05, 0.12), (0.2, 0.15), (0.5, 0.15), (1.0, 0.18))


@dataclass(frozen=True)
class Strata:
    """Runs of ranks, counted from 0. The first `head` rows are the top, or the flagged ones."""

    ends: np.ndarray
    shares: np.ndarray
    head: int

    @staticmethod
    def of_ranking(rows: int) -> "Strata":
        return Strata._cut([(min(end, rows), share) for end, share in HEAD], TAIL, rows)

    @staticmethod
    def of_verdicts(rows: int, flagged: int) -> "Strata":
        head = [(round(end * flagged), share) for end, share in FLAGGED]
        return Strata._cut(head, UNFLAGGED, rows)

    @staticmethod
    def _cut(
        head: list[tuple[int, float]], tail: tuple[tuple[float, float], ...], rows: int
    ) -> "Strata":
        start = head[-1][0]
        cuts = head + [(start + round(end * (rows - start)), share) for end, share in tail]
        ends, shares = map(np.array, zip(*cuts, strict=True))
        used = np.diff(ends, prepend=0) > 0
        return Strata(ends[used], shares[used], start)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.ends, prepend=0)

    def of_ranks(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.ends)), self.sizes)

    def count(self, ranks: np.ndarray) -> np.ndarray:
        """How many of these rows are in each stratum."""
        return np.bincount(np.searchsorted(self.ends, ranks, "right"), minlength=len(self.ends))


class Sample:
    """Every rank in turn, so that wherever one stops, each stratum has a random sample.

    Ranks with the same number in `families` are copies. Only the first is asked about; a later
    one takes that answer if its own turn has come, so copies weigh just what they do in the file.
    """

    def __init__(self, strata: Strata, families: np.ndarray, random_state: int) -> None:
        stratum = strata.of_ranks()
        ranks = np.arange(len(stratum))
        shuffled = np.lexsort((_noise(len(ranks), 2 * random_state), stratum))
        place = ranks - (strata.ends - strata.sizes)[stratum]
        # The noise hides the rhythm of the strata, which would give the scores away.
        turns = (place + _noise(len(ranks), 2 * random_state + 1)) / strata.shares[stratum]
        self._drawn, self._families = shuffled[turns.argsort(kind="stable")], families
        self._firsts = np.sort(np.unique(families[self._drawn], return_index=True)[1])
        self.order = self._drawn[self._firsts]

    def with_copies(self, answers: Mapping[int, bool]) -> dict[int, bool]:
        stop = self._firsts[len(answers)] if len(answers) < len(self.order) else None
        drawn = self._drawn[:stop]
        said = {int(self._families[rank]): answer for rank, answer in answers.items()}
        pairs = zip(drawn.tolist(), self._families[drawn].tolist(), strict=True)
        return {rank: said[family] for rank, family in pairs if family in said} | dict(answers)


def _noise(count: int, seed: int) -> np.ndarray:
    """Uniform numbers from a hash: NumPy's generators may change, and a sample must not."""
    start = mix(np.array([(seed + 1) % 2**64], np.uint64))
    return mix(mix(np.arange(1, count + 1, dtype=np.uint64)) + start) / 2.0**64


def families_of(sketches: np.ndarray, stars: np.ndarray) -> np.ndarray:
    """A number that near copies share, unless their stars differ: those may turn the meaning."""
    ratings, rating = np.unique(stars, return_inverse=True)
    return copy_groups(sketches) * len(ratings) + rating
