"""High-frequency words (HFWs) and content words (CWs), from word counts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sasi.stored import Stored
from sasi.text.hashing import IdIndex
from sasi.text.tokens import PUNCTUATION, Tokens

HFW_ABOVE = 100e-6
CW_BELOW = 1000e-6
# In a seed of 9,000 tokens a single occurrence is already 111 per million.
FEWEST_OCCURRENCES = 3


@dataclass(frozen=True)
class WordCounts:
    ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    @staticmethod
    def of(tokens: Tokens) -> "WordCounts":
        return WordCounts(*np.unique(tokens.symbols, return_counts=True))

    @staticmethod
    def sum(parts: Iterable["WordCounts"]) -> "WordCounts":
        parts = [WordCounts(), *parts]
        ids, places = np.unique(np.concatenate([part.ids for part in parts]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([part.counts for part in parts]), len(ids))
        return WordCounts(ids, counts.astype(np.int64))


@dataclass
class WordClasses(Stored, name="word-classes", saves="ids in_band"):
    """The HFWs. Those in the band between the two thresholds are CWs as well."""

    ids: np.ndarray
    in_band: np.ndarray

    @staticmethod
    def from_counts(words: WordCounts) -> "WordClasses":
        shares = words.counts / max(words.counts.sum(), 1)
        frequent = (shares > HFW_ABOVE) & (words.counts >= FEWEST_OCCURRENCES)
        return WordClasses(words.ids[frequent], shares[frequent] < CW_BELOW)

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self.ids)

    @cached_property
    def _is_cw(self) -> np.ndarray:
        return np.append(self.in_band, True)  # the last is for any other word

    def classify(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """For each token: is it an HFW, and is it a CW?"""
        places = self._index.find(tokens.symbols)
        only_hfw = tokens.kinds >= PUNCTUATION
        return (places >= 0) | only_hfw, self._is_cw.take(places) & ~only_hfw
