"""Views that count: the papers' five punctuation features, and words of sentiment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from sasi.features.texts import Texts
from sasi.features.view import Clue, View
from sasi.stored import Stored
from sasi.text import tokens as token
from sasi.text.characters import fold
from sasi.text.hashing import IdIndex, word_ids
from sasi.text.ragged import row_counts
from sasi.text.tokens import Tokens

NAMES = ("words", "exclamation marks", "question marks", "quotation marks", "capitalised words")
_IS_WORD = np.array([kind == token.WORD or bool(tag) for kind, tag in enumerate(token.TAGS)])


def count_punctuation(texts: Texts) -> np.ndarray:
    """Texts x NAMES."""
    tokens = texts.tokens
    is_word = _IS_WORD.take(tokens.kinds)
    marks = [row_counts(tokens.characters == ord(m), tokens.character_offsets) for m in '!?"']
    capitalised = row_counts(tokens.cases != token.LOWER, tokens.offsets)
    return np.array([row_counts(is_word, tokens.offsets), *marks, capitalised]).T.copy()


@dataclass
class Punctuation(View, name="punctuation", saves="logarithmic"):
    logarithmic: bool = True  # so that one very long text does not flatten all others

    def transform(self, texts: Texts) -> np.ndarray:
        counts = texts.remember(self.stored_as, count_punctuation)
        return np.log1p(counts) if self.logarithmic else counts.astype(float)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        counts = count_punctuation(text)[0]
        return [Clue("punctuation", NAMES[c], value=int(counts[c])) for c in columns]


_STRENGTHS = ("very negative words", "negative words", "positive words", "very positive words")
_STRENGTH_CUTS = np.array([-2, 0, 2], np.float32)  # on VADER's scale of -4 to 4


@dataclass
class Lexicon(Stored, name="lexicon", saves="ids valences"):
    """Words with signed strengths. It travels in the model, which so outlives its source."""

    ids: np.ndarray
    valences: np.ndarray

    @staticmethod
    def of(valences: Mapping[str, float]) -> "Lexicon":
        folded = {fold(word): valence for word, valence in valences.items()}
        return Lexicon(word_ids(list(folded)), np.array(list(folded.values()), np.float32))

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self.ids)

    def find(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """The tokens that the lexicon knows, and their valences."""
        places = self._index.find(tokens.words)
        known = (places >= 0).nonzero()[0]
        return known, self.valences.take(places.take(known))


@cache
def vader() -> Lexicon:
    """VADER's English lexicon (Hutto & Gilbert 2014), from its package."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return Lexicon.of(SentimentIntensityAnalyzer().lexicon)


@dataclass
class Polarity(View, name="polarity", saves="lexicon"):
    lexicon: Lexicon = field(default_factory=vader)

    def _strengths(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        known, valences = self.lexicon.find(tokens)
        return known, _STRENGTH_CUTS.searchsorted(valences, "right")

    def transform(self, texts: Texts) -> np.ndarray:
        known, strengths = self._strengths(texts.tokens)
        cells = texts.tokens.rows.take(known) * len(_STRENGTHS) + strengths
        counts = np.bincount(cells, minlength=len(texts) * len(_STRENGTHS))
        return np.log1p(counts).reshape(len(texts), len(_STRENGTHS))

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        known, strengths = self._strengths(text.tokens)
        spans = [text.tokens.spans(known[strengths == column]) for column in columns]
        return [
            Clue("sentiment", _STRENGTHS[column], found, value=len(found))
            for column, found in zip(columns, spans, strict=True)
        ]
