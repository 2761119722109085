"""Hashed views of what a text says, how it is spelled, and how it is built."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sasi.features.hashed import HashedView, combine, cut_overhang, narrow, ngrams
from sasi.features.texts import Texts
from sasi.features.view import Clue
from sasi.patterns.components import SLOT
from sasi.patterns.stream import END, END_ID, START, START_ID
from sasi.text.characters import FOLDED
from sasi.text.hashing import word_ids
from sasi.text.tokens import WORD, Tokens

_NOTHING = np.zeros((), np.uint32)  # the hash of an n-gram before its first symbol
_AROUND = np.array([[0], [1], [2], [-1]])


@dataclass
class TextOnlyView(HashedView):
    """Depends on no word class, so one matrix serves every fold and round."""

    def transform(self, texts: Texts) -> sparse.csr_array:
        return texts.remember(self.identity(), super().transform)

    def identity(self) -> tuple[object, ...]:
        return (self.stored_as, *(v for name, v in vars(self).items() if name != "weight"))


@dataclass
class Words(TextOnlyView, name="words", saves="shortest longest"):
    """Word n-grams. The text's start and end count as words."""

    shortest: int = 1
    longest: int = 2

    def hashes(self, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
        return edged_ngrams(texts.tokens, texts.tokens.words, self.shortest, self.longest)

    def clue(self, text: Texts, line: int, position: int) -> Clue:
        tokens, size = text.tokens, self.shortest + line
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

    def hashes(self, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
        folded, offsets = texts.tokens.characters & FOLDED, texts.tokens.character_offsets
        return ngrams(folded, offsets, self.shortest, self.longest), offsets

    def clue(self, text: Texts, line: int, position: int) -> Clue:
        return _word_at(text.tokens, position + (self.shortest + line - 1) // 2)


@dataclass
class Capitals(TextOnlyView, name="capitals"):
    """The cased character 1-3-grams around each capital letter."""

    def hashes(self, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
        characters = texts.tokens.characters
        at = texts.tokens.capitals
        # A space closes each text and opens the next, so these never read another text.
        grid = characters.take(at + _AROUND, mode="clip")
        here, after, beyond, before = grid
        combine(_NOTHING, here, out=here)
        combine(here, after, out=after)
        combine(after, beyond, out=beyond)
        combine(after, ~before, out=before)
        return grid, at.searchsorted(texts.tokens.character_offsets)

    def clue(self, text: Texts, line: int, position: int) -> Clue:
        return _word_at(text.tokens, int(text.tokens.capitals[position]))


def edged_ngrams(
    tokens: Tokens, ids: np.ndarray, shortest: int, longest: int
) -> tuple[np.ndarray, np.ndarray]:
    """The grid and offsets for one id a token, with each text's start and end as further ones."""
    symbols, offsets = narrow(tokens.with_edges(ids, START_ID, END_ID)), tokens.edged_offsets
    return ngrams(symbols, offsets, shortest, longest), offsets


def _word_at(tokens: Tokens, character: int) -> Clue:
    """A fragment means little to a reader, so it counts towards the word that it stands in."""
    token = int(tokens.token_of_character[character])
    return Clue("word", tokens.spell(token, tagged=False), tokens.spans([token]))


_SHAPES = ("word", "Word", "WORD")  # by a token's case
_SHAPE_IDS = word_ids(_SHAPES)
_SLOT_ID = narrow(word_ids([SLOT]))[0]


@dataclass
class Skeleton(HashedView, name="skeleton", saves="shortest longest"):
    """N-grams of HFWs and slots, such as `thanks for the CW`."""

    shortest: int = 2
    longest: int = 4

    def hashes(self, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
        stream = texts.stream()
        symbols = np.where(stream.is_hfw, narrow(stream.symbols), _SLOT_ID)
        return ngrams(symbols, stream.offsets, self.shortest, self.longest), stream.offsets

    def clue(self, text: Texts, line: int, position: int) -> Clue:
        stream = text.stream()
        places = range(position, position + self.shortest + line)
        parts = [stream.spell(place) if stream.is_hfw[place] else SLOT for place in places]
        return Clue("pattern", " ".join(parts), stream.spans(places), "exact")


@dataclass
class Pairs(HashedView, name="pairs", saves="reach"):
    """Two HFWs in order, with any CWs and a few HFWs between: `just … needed`."""

    reach: int = 3

    def hashes(self, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
        stream = texts.stream()
        words = narrow(stream.symbols.take(stream.hfw_places))
        offsets = stream.hfw_places.searchsorted(stream.offsets)
        firsts = combine(_NOTHING, words)
        grid = np.empty((self.reach, len(words)), np.uint32)
        for gap, line in enumerate(grid, 1):
            combine(firsts[:-gap], words[gap:], out=line[:-gap])
        cut_overhang(grid, offsets)
        return grid, offsets

    def clue(self, text: Texts, line: int, position: int) -> Clue:
        stream = text.stream()
        places = stream.hfw_places[[position, position + line + 1]].tolist()
        return Clue(
            "pattern", " … ".join(map(stream.spell, places)), stream.spans(places), "sparse"
        )


@dataclass
class Shapes(TextOnlyView, name="shapes", saves="shortest longest"):
    """N-grams of punctuation, tags and the case of words, such as `Word , WORD !`."""

    shortest: int = 1
    longest: int = 4

    def hashes(self, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
        tokens = texts.tokens
        shapes = np.where(tokens.kinds == WORD, _SHAPE_IDS.take(tokens.cases), tokens.symbols)
        return edged_ngrams(tokens, shapes, self.shortest, self.longest)

    def clue(self, text: Texts, line: int, position: int) -> Clue:
        return Clue("style", "layout of capitals and punctuation")
