"""Sentiment along a text: how much of each kind, and how often it turns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sasi.features.counts import Lexicon
from sasi.features.texts import Texts
from sasi.features.view import Clue, View
from sasi.papers.word_lists import once_per_file, read_valences
from sasi.text.hashing import IdIndex, word_ids
from sasi.text.tokens import PUNCTUATION, Tokens

_NAMES = (
    "positive {}",
    "negative {}",
    "positive or negative {}",
    "sum of sentiment",
    "shifts to negative",
    "shifts to positive",
)
_STOPS = [*",;:，；：。、،؛", "--", ".", "..", "..."]
_STOPS += [a + b + c for a in "!?" for b in ("", *"!?") for c in ("", *"!?")]
_CONJUNCTIONS = ["but", "yet", "although", "though", "while", "when", "because", "until"]
_CLAUSE_BREAKS = IdIndex(word_ids(sorted({*_STOPS, *_CONJUNCTIONS})))


class Stretches(NamedTuple):
    """Runs of tokens that carry sentiment, in their order."""

    firsts: np.ndarray
    lasts: np.ndarray
    valences: np.ndarray


@dataclass
class Sentiment(View):
    unit = "words"

    def stretches(self, texts: Texts) -> Stretches:
        raise NotImplementedError

    def _parts(self, texts: Texts) -> tuple[Stretches, np.ndarray]:
        """The stretches, and what each adds to each column."""
        found = self.stretches(texts)
        good, bad = found.valences > 0, found.valences < 0
        follows = np.diff(texts.tokens.rows[found.firsts], prepend=-1) == 0
        turns = follows & (good != np.roll(good, 1))
        columns = [good, bad, good | bad, found.valences, turns & bad, turns & good]
        return found, np.column_stack(columns).astype(float)

    def transform(self, texts: Texts) -> np.ndarray:
        found, parts = self._parts(texts)
        rows = texts.tokens.rows[found.firsts]
        return np.column_stack([np.bincount(rows, part, len(texts)) for part in parts.T])

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        found, parts = self._parts(text)
        spans = np.column_stack([text.tokens.starts[found.firsts], text.tokens.ends[found.lasts]])
        return [
            Clue(
                "sentiment",
                _NAMES[column].format(self.unit),
                tuple(map(tuple, spans[parts[:, column] != 0].tolist())),
                value=float(f"{parts[:, column].sum():.4g}"),
            )
            for column in columns
        ]


@dataclass
class WordSentiment(Sentiment, name="word-sentiment", saves="lexicon"):
    lexicon: Lexicon

    def stretches(self, texts: Texts) -> Stretches:
        known, valences = self.lexicon.find(texts.tokens)
        polar = valences != 0
        return Stretches(known[polar], known[polar], valences[polar])


@dataclass
class ClauseSentiment(Sentiment, name="clause-sentiment", saves="model sides"):
    """A clause's valence is the probability of the class that a sentiment model gives it."""

    unit = "clauses"

    model: Any  # a fitted `Model`, which is saved inside the one that uses it
    sides: np.ndarray  # 1, -1 or 0 for each of its classes

    @property
    def threaded(self) -> bool:
        return self.model.threaded

    def transform(self, texts: Texts) -> np.ndarray:
        return texts.remember((self.stored_as, self.model), super().transform)

    def stretches(self, texts: Texts) -> Stretches:
        tokens = texts.tokens
        firsts, lasts = clauses(tokens)
        places = zip(tokens.rows[firsts], tokens.starts[firsts], tokens.ends[lasts], strict=True)
        judged = self.model.predict([tokens.texts[row][start:end] for row, start, end in places])
        sureness = judged.probabilities[np.arange(len(firsts)), judged.classes]
        valences = self.sides[judged.classes] * sureness * judged.informed
        polar = valences != 0
        return Stretches(firsts[polar], lasts[polar], valences[polar])


def clauses(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The first and last token of each clause. One opens after a stop, or at a conjunction."""
    breaks = _CLAUSE_BREAKS.find(tokens.words) >= 0
    is_mark = tokens.kinds == PUNCTUATION
    opens = (breaks | np.roll(breaks & is_mark, 1)) & ~(breaks & is_mark)
    opens |= np.diff(tokens.rows, prepend=-1) > 0
    firsts = np.flatnonzero(opens)
    return firsts, np.append(firsts, len(opens))[1:] - 1


@once_per_file
def read_lexicon(path: str) -> Lexicon:
    return Lexicon.of(read_valences(path))
