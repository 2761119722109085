"""Cuts a corpus into texts like the seed's, and searches them for the seed's openings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sasi.features.texts import Texts
from sasi.files.rows import Row
from sasi.text.copies import KnownTexts
from sasi.text.hashing import IdIndex, hash_spans
from sasi.text.sentences import split_sentences
from sasi.text.tokens import PUNCTUATION, SMILEY, Tokens

_BATCH_CHARACTERS = 400_000
# A seed is one of sentences if this share of its texts are one sentence each.
_MOSTLY = 0.8
# A whole row that repeats a labelled sentence of this many tokens quotes it; "Really?" does not.
_QUOTED_TOKENS = 8


@dataclass(frozen=True)
class CutBatch:
    texts: Texts
    origins: np.ndarray  # the corpus row that each text stands in, counted within the batch
    is_copy: np.ndarray


class Cutter:
    """A seed of sentences gets the corpus's sentences; one of posts or reviews, whole rows."""

    def __init__(self, labelled: Texts, language: str) -> None:
        self._settings, self._language = labelled.settings, language
        parts = [split_sentences(text, language) for text in labelled.strings]
        self.by_sentence = sum(len(part) == 1 for part in parts) >= _MOSTLY * len(parts)
        sentences = Texts([sentence for part in parts for sentence in part], self._settings)
        self._labelled = KnownTexts(np.concatenate([labelled.sketches, sentences.sketches]))

    def batches(self, corpus: Iterable[Row]) -> Iterator[CutBatch]:
        rows: list[Row] = []
        characters = 0
        for row in corpus:
            rows.append(row)
            characters += len(row["text"]) + 20
            if characters >= _BATCH_CHARACTERS:
                yield self._cut(rows)
                rows, characters = [], 0
        if rows:
            yield self._cut(rows)

    def _cut(self, rows: list[Row]) -> CutBatch:
        rows = [row for row in rows if row["text"].strip()]
        parts = [split_sentences(row["text"], self._language) for row in rows]
        origins = np.arange(len(rows)).repeat([len(part) for part in parts])
        if self.by_sentence:
            cut = [
                {**row, "text": sentence, "sentence": number, "source_text": row["text"]}
                for row, part in zip(rows, parts, strict=True)
                for number, sentence in enumerate(part, 1)
            ]
            texts = Texts(cut, self._settings)
            return CutBatch(texts, origins, self._is_labelled(texts))
        texts = Texts(rows, self._settings)
        sentences = Texts([sentence for part in parts for sentence in part], self._settings)
        quotes = self._is_labelled(sentences) & (sentences.tokens.lengths >= _QUOTED_TOKENS)
        is_copy = self._is_labelled(texts)
        is_copy[origins[quotes]] = True
        return CutBatch(texts, np.arange(len(rows)), is_copy)

    def _is_labelled(self, texts: Texts) -> np.ndarray:
        return self._labelled.holds(texts.sketches)


OPENING_WORDS = 6
MOST_HITS = 50


def _phrases(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The hash of every run of six words, and the text that each stands in."""
    is_word = (tokens.kinds != PUNCTUATION) & (tokens.kinds != SMILEY)
    rows, reach = tokens.rows[is_word], OPENING_WORDS - 1
    starts = np.flatnonzero(rows[reach:] == rows[:-reach])
    return hash_spans(tokens.symbols[is_word], starts, starts + OPENING_WORDS), rows[starts]


def openings_of(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each text's opening, and which texts have words enough for one."""
    phrases, rows = _phrases(tokens)
    rows, first = np.unique(rows, return_index=True)
    return phrases[first], rows


@dataclass(frozen=True)
class OpeningHits:
    """Found sentences and their neighbours. A text stands once for each opening that found it."""

    texts: Texts
    openings: np.ndarray
    is_neighbour: np.ndarray

    def found_by(self, seed: Texts, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hits of these seed rows, each text once, and the row that found each.

        An opening that starts rows of different classes is ambiguous, and is not searched for.
        """
        openings, rows = openings_of(seed.tokens)
        distinct, first, which = np.unique(openings, return_index=True, return_inverse=True)
        finders = np.append(rows[first], -1)
        finders[which[classes[rows] != classes[finders[which]]]] = -1
        finders = finders[IdIndex(distinct).find(self.openings)]
        hits = np.flatnonzero(finders >= 0)
        hits = hits[np.argsort(self.is_neighbour[hits], kind="stable")]
        hits = np.sort(hits[np.unique(self.texts.fingerprints[hits], return_index=True)[1]])
        return hits, finders[hits]


class OpeningSearch:
    """Looks for all openings at once, in each batch of a stream."""

    def __init__(self, labelled: Texts) -> None:
        self._settings = labelled.settings
        self._openings = np.unique(openings_of(labelled.tokens)[0])
        self._index = IdIndex(self._openings)
        self._is_open = np.append(np.ones(len(self._openings), bool), False)
        self._seen: defaultdict[int, set[int]] = defaultdict(set)
        self._rows: list[Row] = []
        self._finders: list[int] = []
        self._is_neighbour: list[bool] = []

    def read(self, batch: CutBatch) -> None:
        phrases, rows = _phrases(batch.texts.tokens)
        places = self._index.find(phrases)
        found = self._is_open[places] & ~batch.is_copy[rows]
        fingerprints = batch.texts.fingerprints
        for opening, row in zip(places[found].tolist(), rows[found].tolist(), strict=True):
            seen = self._seen[opening]
            if self._is_open[opening] and int(fingerprints[row]) not in seen:
                seen.add(int(fingerprints[row]))
                self._is_open[opening] = len(seen) < MOST_HITS
                self._keep(batch, row, opening)

    def _keep(self, batch: CutBatch, hit: int, opening: int) -> None:
        for row in range(max(hit - 1, 0), min(hit + 2, len(batch.texts))):
            if batch.origins[row] == batch.origins[hit] and not batch.is_copy[row]:
                self._rows.append(batch.texts.rows[row])  # type: ignore[arg-type]
                self._finders.append(opening)
                self._is_neighbour.append(row != hit)

    def hits(self) -> OpeningHits:
        return OpeningHits(
            Texts(self._rows, self._settings),
            self._openings[np.array(self._finders, int)],
            np.array(self._is_neighbour, bool),
        )
