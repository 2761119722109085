"""Validity: satire puts people and places together that no other document does."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from sasi.data.corpus import read_corpus
from sasi.data.targets import Targets
from sasi.features.texts import Texts
from sasi.features.view import Clue, View
from sasi.papers.word_lists import once_per_file
from sasi.progress import track
from sasi.stored import Stored
from sasi.text import tokens as token
from sasi.text.hashing import IdIndex, word_ids
from sasi.text.ragged import lengths_of, offsets_of
from sasi.text.tokens import Tokens

_FIRST_PERSON = IdIndex(word_ids(["i", "i'm", "i've", "i'll", "i'd"]))
_COMMA = word_ids([","])[0]


def _capitalised(tokens: Tokens) -> np.ndarray:
    is_word = (tokens.kinds == token.WORD) & (_FIRST_PERSON.find(tokens.words) < 0)
    return is_word & (tokens.cases != token.LOWER)


def name_tokens(tokens: Tokens) -> np.ndarray:
    """Capitalised words, except where any word would be: first, or after a mark such as `."`."""
    leads_on = (tokens.kinds != token.PUNCTUATION) | (tokens.words == _COMMA)
    inside = np.roll(leads_on, 1) & (np.diff(tokens.rows, prepend=-1) == 0)
    return np.flatnonzero(_capitalised(tokens) & inside)


@dataclass(eq=False)
class NameIndex(Stored, name="name-index", saves="names offsets documents"):
    """For each capitalised word, the documents that hold it. Copies are one document."""

    names: np.ndarray
    offsets: np.ndarray  # name i is in documents[offsets[i]:offsets[i + 1]]
    documents: np.ndarray  # fingerprints, sorted for each name

    def with_texts(self, batches: Iterable[Texts]) -> "NameIndex":
        pairs = [(self.names.repeat(lengths_of(self.offsets)), self.documents)]
        for texts in batches:
            at = _capitalised(texts.tokens)
            pairs.append((texts.tokens.words[at], texts.fingerprints[texts.tokens.rows[at]]))
        words, documents = map(np.concatenate, zip(*pairs, strict=True))
        order = np.lexsort((documents, words))
        words, documents = words[order], documents[order]
        new = np.ones(len(words), bool)
        new[1:] = (words[1:] != words[:-1]) | (documents[1:] != documents[:-1])
        names, sizes = np.unique(words[new], return_counts=True)
        return NameIndex(names, offsets_of(sizes), documents[new])

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self.names)

    def count_others(self, texts: Texts) -> np.ndarray:
        """For each text, how many other documents hold all its names; 0 if it has none."""
        at = name_tokens(texts.tokens)
        places = self._index.find(texts.tokens.words[at]).tolist()
        bounds = pairwise(at.searchsorted(texts.tokens.offsets).tolist())
        holders: dict[frozenset[int], np.ndarray] = {}
        counts = np.zeros(len(texts), int)
        for row, ((start, end), own) in enumerate(zip(bounds, texts.fingerprints, strict=True)):
            names = frozenset(places[start:end])
            if names and -1 not in names:
                if names not in holders:
                    holders[names] = self._holders(names)
                found = holders[names]
                is_among = found.searchsorted(own, "right") - found.searchsorted(own)
                counts[row] = len(found) - is_among
        return counts

    def _holders(self, names: frozenset[int]) -> np.ndarray:
        lists = (self.documents[self.offsets[name] : self.offsets[name + 1]] for name in names)
        found, *longer = sorted(lists, key=len)
        for documents in longer:
            found = found[documents.take(documents.searchsorted(found), mode="clip") == found]
        return found


NO_NAMES = NameIndex(np.zeros(0, np.uint64), np.zeros(1, np.int64), np.zeros(0, np.uint64))


@once_per_file
def read_name_index(path: str) -> NameIndex:
    chunks = track(read_corpus(path).chunks(), "reading names")
    return NO_NAMES.with_texts(Texts(chunk.read().rows) for chunk in chunks)


@dataclass
class Validity(View, name="validity", saves="index"):
    """The log of 1 + the documents with all of a text's names, among those of the index."""

    index: NameIndex  # of further documents, if any; fitting adds the training texts

    def fit(self, texts: Texts, targets: Targets) -> None:
        self.index = self.index.with_texts([texts])

    def transform(self, texts: Texts) -> np.ndarray:
        return np.log1p(self.index.count_others(texts))[:, None]

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        spans, count = text.tokens.spans(name_tokens(text.tokens)), self.index.count_others(text)[0]
        clue = Clue("validity", "other documents with all its names", spans, value=int(count))
        return [clue] * len(columns)
