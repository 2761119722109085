"""The audit's sample: strata by rank, an order in which to ask, and the answers that count."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from sasi.audit.rows import KEY_PARTS, AuditRows, key_hashes, row_ids, text_id
from sasi.features.texts import Texts
from sasi.files.rows import Row
from sasi.text.copies import copy_groups
from sasi.text.hashing import mix

# For each stratum, from the highest scores down: where it ends, and its share of the sample.
# A ranking's head ends at these ranks, and the other strata at a share of the rows that remain.
HEAD = ((30, 0.15), (100, 0.13))
TAIL = ((0.05, 0.11), (0.2, 0.17), (0.5, 0.19), (1.0, 0.25))
# Misses gather just under a model's threshold, so the sample is denser there.
FLAGGED = ((0.5, 0.2), (1.0, 0.2))
UNFLAGGED = ((0.05, 0.12), (0.2, 0.15), (0.5, 0.15), (1.0, 0.18))
# Two more strata hold the rows that trained the model, and those added since the audit began.
TRAINED, ADDED, STRATA = 6, 7, 8
# Beside 1 for yes and 0 for no.
NO_ANSWER, NOT_DRAWN = -1, -2

_FIRST_COMPARED = 1000  # distinct rows at the start of the order, among which copies are sought
_GAP_COST, _SLACK = 2, 8  # in answers


def strata_of(rows: int, flagged: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each rank's stratum, and each stratum's share of the sample."""
    if flagged is None:
        head, tail = [(min(end, rows), share) for end, share in HEAD], TAIL
    else:
        head, tail = [(round(end * flagged), share) for end, share in FLAGGED], UNFLAGGED
    start = head[-1][0]
    cuts = head + [(start + round(end * (rows - start)), share) for end, share in tail]
    ends, shares = map(np.array, zip(*cuts, strict=True))
    return np.arange(len(ends)).repeat(np.diff(ends, prepend=0)), shares


def random_numbers(ids: np.ndarray, seed: int) -> np.ndarray:
    """Uniform numbers from a hash: NumPy's generators may change, and a sample must not."""
    return mix(mix(ids) + mix(np.array([(seed + 1) % 2**64], np.uint64))) / 2.0**64


@dataclass(frozen=True)
class Design:
    """How a list is sampled. `strata` and `ids` have an entry for each of the list's rows.

    A row's id fixes its random number (a permanent random number), so two lists that are ranked
    much alike get much the same sample.
    """

    strata: np.ndarray
    shares: np.ndarray
    ids: np.ndarray
    random_state: int
    key_parts: int = KEY_PARTS  # copies that differ in so many parts of their key are asked apart

    @staticmethod
    def of(keys: np.ndarray, trained: np.ndarray, flagged: int | None, seed: int) -> "Design":
        """The list is in order of rank. `flagged` counts the flagged rows that trained nothing."""
        strata = np.full(len(keys), TRAINED)
        strata[~trained], shares = strata_of(int((~trained).sum()), flagged)
        # Rows that were picked for labelling hold much of the sarcasm, so they get a double share.
        return Design(strata, np.append(shares, max(2 * trained.mean(), 0.05)), row_ids(keys), seed)

    def order(self) -> np.ndarray:
        """Every row in turn, so that wherever one stops, each stratum has a random sample."""
        shuffled = np.lexsort((random_numbers(self.ids, 2 * self.random_state), self.strata))
        strata, numbers = self.strata[shuffled], np.arange(1, len(shuffled) + 1, dtype=np.uint64)
        places = np.arange(len(strata)) - strata.searchsorted(strata)
        # Without jitter the strata would alternate regularly, and so reveal the scores.
        turns = (places + random_numbers(numbers, 2 * self.random_state + 1)) / self.shares[strata]
        return shuffled[turns.argsort(kind="stable")]


class Sample:
    """A design applied to the rows that are there.

    `places` has the row of each entry of the design, or -1 if that row is gone. `ranked` are the
    rows whose top is measured. Of near copies only the first is asked about; a later one takes
    that answer if its own turn has come, so copies weigh just what they do in the file.
    """

    def __init__(
        self, rows: AuditRows, design: Design, places: np.ndarray, ranked: np.ndarray
    ) -> None:
        self.rows, self.ranked, self._key_parts = rows, ranked, design.key_parts
        self.strata = np.full(len(rows), TRAINED, np.int8)
        self.strata[places[places >= 0]] = design.strata[places >= 0]
        drawn = places[design.order()]
        self.drawn = drawn[drawn >= 0]
        self.shown: dict[int, Row] = {}  # the rows that have been compared
        self._hashes = key_hashes(rows.keys[self.drawn, : self._key_parts])
        self._distinct = np.sort(np.unique(self._hashes, return_index=True)[1])
        self._families = self._firsts = np.zeros(0, int)

    @staticmethod
    def draw(rows: AuditRows, random_state: int) -> "Sample":
        flagged = None if rows.flagged is None else int((rows.flagged & ~rows.trained).sum())
        design = Design.of(rows.keys[rows.ranked], rows.trained[rows.ranked], flagged, random_state)
        return Sample(rows, design, rows.ranked, rows.untrained)

    def questions(self, count: int) -> list[int]:
        """The first rows to ask about. Each is in `shown`."""
        while len(self._firsts) < count and len(self.shown) < len(self._distinct):
            size = _FIRST_COMPARED
            while size < count or size <= len(self.shown):
                size *= 4
            self._find_copies(size)
        return self.drawn[self._firsts[:count]].tolist()

    def _find_copies(self, size: int) -> None:
        stop = self._distinct[size] if size < len(self._distinct) else None
        _, firsts, wordings = np.unique(self._hashes[:stop], return_index=True, return_inverse=True)
        rows = self.drawn[firsts]
        new = sorted(set(rows.tolist()) - self.shown.keys())
        self.shown.update(zip(new, self.rows.read(new), strict=True))
        keys = self.rows.keys[rows, : self._key_parts]
        keys[:, 0] = copy_groups(Texts([self.shown[row]["text"] for row in rows.tolist()]).sketches)
        self._families = np.unique(keys, axis=0, return_inverse=True)[1].ravel()[wordings]
        self._firsts = np.sort(np.unique(self._families, return_index=True)[1])

    def answers(self, said: np.ndarray, count: int) -> np.ndarray:
        """For each of the first questions, what was `said` of its row or of a copy."""
        self.questions(count)
        return self._by_family(said)[self._families[self._firsts[:count]]]

    def _by_family(self, said: np.ndarray) -> np.ndarray:
        given, answers = said[self.drawn[: len(self._families)]], np.full(len(self._firsts), -1)
        families, firsts = np.unique(self._families[given >= 0], return_index=True)
        answers[families] = given[given >= 0][firsts]
        return answers

    def reached(self, said: np.ndarray, skipped: Collection[str] = ()) -> np.ndarray:
        """Each row's answer if the labelling reached its turn, and otherwise `NOT_DRAWN`.

        Labelling is taken to end where open questions begin to outnumber the answers. Answers
        beyond that are no random sample: they may come from a sorted sheet or an earlier audit.
        `skipped` has the `text_id` of each question that was passed over on the page.
        """
        given = len(np.unique(key_hashes(self.rows.keys[said >= 0])))
        questions = self.questions(2 * given + _SLACK + len(skipped))
        answered = self.answers(said, len(questions)) >= 0
        # Rows that were skipped in their turn, or added later, do not end the labelling.
        excused = self.strata[questions] == ADDED
        if skipped:
            excused |= np.isin([text_id(self.shown[at]["text"]) for at in questions], list(skipped))
        balance = np.where(answered, 1, np.where(excused, 0, -_GAP_COST)).cumsum()
        ends = (answered & (balance >= balance.max(initial=0) - _SLACK)).nonzero()[0]
        end = ends[-1] + 1 if len(ends) else 0
        stop = self._firsts[end] if end < len(self._firsts) else len(self._families)
        drawn, reached = self.drawn[:stop], np.full(len(said), NOT_DRAWN, np.int8)
        answers = self._by_family(said)[self._families[:stop]]
        answers = np.where(said[drawn] >= 0, said[drawn], answers)
        # Within a stratum, open questions after the last answer leave no gap.
        last = np.full(STRATA, -1)
        np.maximum.at(last, self.strata[drawn[answers >= 0]], (answers >= 0).nonzero()[0])
        kept = np.arange(stop) <= last[self.strata[drawn]]
        reached[drawn[kept]] = answers[kept]
        return reached


def said_of(keys: np.ndarray, answers: Mapping[int, bool]) -> np.ndarray:
    """An answer for each row: its own, or that of a row with the same key, or `NO_ANSWER`."""
    said, rows = np.full(len(keys), NO_ANSWER, np.int8), np.array(list(answers), int)
    known = dict(zip(key_hashes(keys[rows]).tolist(), answers.values(), strict=True))
    near = np.isin(keys[:, 0], keys[rows, 0]).nonzero()[0]
    said[near] = [known.get(each, NO_ANSWER) for each in key_hashes(keys[near]).tolist()]
    said[rows] = list(answers.values())
    return said
