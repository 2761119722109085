"""Hashed views of what a text says, how it is spelled, and how it is built."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from sasi.features.hashed import MULTIPLIER, HashedView, Symbols, combine
from sasi.features.texts import Texts
from sasi.features.view import Clue
from sasi.patterns.components import SLOT
from sasi.patterns.stream import END, END_ID, START, START_ID
from sasi.text.characters import FOLDED
from sasi.text.hashing import word_ids
from sasi.text.tokens import WORD, Tokens

_AROUND = np.array([[0], [1], [2], [-1]])


@dataclass
class TextOnlyView(HashedView):
    """Depends on no word class, so one matrix serves every fold and round."""

    def transform(self, texts: Texts) -> sparse.csr_array:
        return texts.remember((self.stored_as, self.shortest, self.longest), super().transform)


@dataclass
class Words(TextOnlyView, name="words", saves="shortest longest"):
    """Word n-grams. The text's start and end count as words."""

    longest: int = 2

    def symbols(self, texts: Texts) -> Symbols:
        return _with_edges(texts.tokens, texts.tokens.words)

    def clue(self, text: Texts, size: int, position: int) -> Clue:
        tokens = text.tokens
        places = range(position - 1, position - 1 + size)
        inside = [place for place in places if 0 <= place < len(tokens.words)]
        words = [START] * (position == 0) + [tokens.spell(place, tagged=False) for place in inside]
        words += [END] * (size - len(words))
        return Clue("word" if size == 1 else "phrase", " ".join(words), tokens.spans(inside))


@dataclass
class Characters(TextOnlyView, name="characters", saves="shortest longest"):
    """Case-folded character n-grams, which cross the spaces between words."""

    shortest: int = 2
    longest: int = 5

    def symbols(self, texts: Texts) -> Symbols:
        return texts.tokens.characters & FOLDED, texts.tokens.character_offsets

    def clue(self, text: Texts, size: int, position: int) -> Clue:
        return _word_at(text.tokens, position + (size - 1) // 2)


@dataclass
class Capitals(TextOnlyView, name="capitals"):
    """The cased character 1-3-grams around each capital letter."""

    def symbols(self, texts: Texts) -> Symbols:
        """Four hashes for each capital, each a feature by itself."""
        at = texts.tokens.capitals
        # A space closes each text and opens the next, so these never read another text.
        grid = texts.tokens.characters.take(at + _AROUND, mode="clip")
        here, after, beyond, before = grid
        here *= MULTIPLIER
        combine(here, after, out=after)
        combine(after, beyond, out=beyond)
        combine(after, ~before, out=before)
        return grid.T.ravel(), len(grid) * at.searchsorted(texts.tokens.character_offsets)

    def ngrams(self, symbols: np.ndarray) -> Iterator[np.ndarray]:
        yield symbols

    def clue(self, text: Texts, size: int, position: int) -> Clue:
        return _word_at(text.tokens, int(text.tokens.capitals[position // len(_AROUND)]))


def _with_edges(tokens: Tokens, ids: np.ndarray) -> Symbols:
    return tokens.with_edges(ids, START_ID, END_ID), tokens.edged_offsets


def _word_at(tokens: Tokens, character: int) -> Clue:
    """A fragment means little to a reader, so it counts towards the word that it stands in."""
    token = int(tokens.token_of_character[character])
    return Clue("word", tokens.spell(token, tagged=False), tokens.spans([token]))


_SHAPES = ("word", "Word", "WORD")  # by a token's case
_SHAPE_IDS = word_ids(_SHAPES)
_SLOT_ID = word_ids([SLOT])[0]


@dataclass
class Skeleton(HashedView, name="skeleton", saves="shortest longest"):
    """N-grams of HFWs and slots, such as `thanks for the CW`."""

    shortest: int = 2
    longest: int = 4

    def symbols(self, texts: Texts) -> Symbols:
        stream = texts.stream()
        return np.where(stream.is_hfw, stream.symbols, _SLOT_ID), stream.offsets

    def clue(self, text: Texts, size: int, position: int) -> Clue:
        stream = text.stream()
        places = range(position, position + size)
        parts = [stream.spell(place) if stream.is_hfw[place] else SLOT for place in places]
        return Clue("pattern", " ".join(parts), stream.spans(places), "exact")


@dataclass
class Pairs(HashedView, name="pairs", saves="reach"):
    """Two HFWs in order, with any CWs and a few HFWs between: `just … needed`."""

    reach: int = field(default=3, kw_only=True)

    def __post_init__(self) -> None:
        self.shortest, self.longest = 2, self.reach + 1

    def symbols(self, texts: Texts) -> Symbols:
        stream = texts.stream()
        return stream.symbols.take(stream.hfw_places), stream.hfw_places.searchsorted(
            stream.offsets
        )

    def ngrams(self, symbols: np.ndarray) -> Iterator[np.ndarray]:
        """Of the first and the last symbol of each n-gram."""
        firsts = symbols * MULTIPLIER
        yield firsts
        hashes = firsts.copy()
        for last in range(1, self.longest):
            combine(firsts[:-last], symbols[last:], out=hashes[:-last])
            yield hashes

    def clue(self, text: Texts, size: int, position: int) -> Clue:
        stream = text.stream()
        places = stream.hfw_places[[position, position + size - 1]].tolist()
        return Clue(
            "pattern", " … ".join(map(stream.spell, places)), stream.spans(places), "sparse"
        )


@dataclass
class Shapes(TextOnlyView, name="shapes", saves="shortest longest"):
    """N-grams of punctuation, tags and the case of words, such as `Word , WORD !`."""

    longest: int = 4

    def symbols(self, texts: Texts) -> Symbols:
        tokens = texts.tokens
        shapes = np.where(tokens.kinds == WORD, _SHAPE_IDS.take(tokens.cases), tokens.symbols)
        return _with_edges(tokens, shapes)

    def clue(self, text: Texts, size: int, position: int) -> Clue:
        return Clue("style", "layout of capitals and punctuation")
