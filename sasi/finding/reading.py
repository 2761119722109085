"""Cuts rows into the units that the encoder reads, and says how much each unit counts.

A row's value is a weighted sum over its sentences, its whole text if that is short, its title
and, for a sentence cut from a review, the review's other sentences. The weights are sparse
matrices, so the same ones pool the encoder's vectors, its decisions or the fast student's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sasi.features.texts import Texts, TextSettings
from sasi.files.rows import Row
from sasi.stored import Stored
from sasi.text.sentences import split_sentences

# Of a score. The wording is that of the highest sentence, and of a short text as a whole.
PARTS = ("wording", "rest", "title", "stars", "labels")
MOST_SENTENCES = 200  # of one text; the rest is not read
MOST_CHARACTERS = 150 * MOST_SENTENCES
SHORT_TEXT = 500  # characters

_USUAL_SENTENCE = 80  # characters; a sentence of this length weighs 1
_IMAGINED = 1.0  # one imagined, ordinary sentence keeps a short text from an extreme score
_WHOLE_SHARE = 0.8  # a short text's reading as a whole, against that of its sentences
_CONTEXT = 0.7  # the other sentences of a review, against the one that is scored


def sentence_weight(text: str) -> float:
    return min(len(text) / _USUAL_SENTENCE, 2.0) ** 0.5


class _Weights:
    """A sparse matrix, written row by row. A row's entries stay in their order."""

    def __init__(self) -> None:
        self._units: list[int] = []
        self._weights: list[float] = []
        self._offsets = [0]

    def add(self, units: list[int], weights: list[float], factor: float = 1.0) -> None:
        self._units += units
        self._weights += [weight * factor for weight in weights]

    def end_row(self) -> None:
        self._offsets.append(len(self._units))

    def matrix(self, units: int) -> sparse.csr_array:
        contents = np.array(self._weights, float), np.array(self._units, int), self._offsets
        return sparse.csr_array(contents, shape=(len(self._offsets) - 1, units))


@dataclass(eq=False)
class Layout:
    """The four matrices are rows x units."""

    texts: Texts
    units: Texts  # distinct
    own: sparse.csr_array  # a row's sentences, in order
    whole: sparse.csr_array  # what reading them together adds
    around: sparse.csr_array  # the review that the row was cut from
    title: sparse.csr_array

    @cached_property
    def _alone(self) -> np.ndarray:
        """Each unit's weight in a text of nothing else."""
        weights = np.array(list(map(sentence_weight, self.units.strings)))
        return weights / (weights + _IMAGINED)

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """From units to rows, without the titles."""
        return self.own @ values + self.whole @ values + self.around @ values

    def best_entries(self, values: np.ndarray) -> np.ndarray:
        """For each row, the entry of `own` that is its highest sentence; -1 if it has none."""
        own, lengths = self.own, np.diff(self.own.indptr)
        rows = np.arange(len(lengths)).repeat(lengths)
        order = np.lexsort((-(values * self._alone)[own.indices], rows))
        return np.where(lengths > 0, np.append(order, -1)[own.indptr[:-1]], -1)

    def highest(self, values: np.ndarray) -> np.ndarray:
        """For each row, what its highest sentence would come to alone; 0 if it has none."""
        alone = np.append((values * self._alone)[self.own.indices], 0.0)
        return alone[self.best_entries(values)]


@dataclass
class Cutting(Stored, name="finder-cutting", saves="language short_text titles"):
    language: str = "en"
    short_text: int = SHORT_TEXT  # up to this length, a text is also read as a whole
    titles: bool = True

    def sentences(self, text: str) -> list[str]:
        return split_sentences(text[:MOST_CHARACTERS], self.language)[:MOST_SENTENCES]

    def sentence_rows(self, row: Row) -> list[Row]:
        """A row for each sentence, which keeps its review."""
        review = {"source_text": row["text"]} | row
        numbered = enumerate(self.sentences(row["text"]), 1)
        return [review | {"text": text, "sentence_number": number} for number, text in numbered]

    def characters_read(self, text: str) -> int:
        return 2 * len(text) if len(text) <= self.short_text else min(len(text), MOST_CHARACTERS)

    def lay_out(self, rows: Sequence[str | Row], settings: TextSettings) -> Layout:
        texts = Texts(rows, settings)
        numbers: dict[str, int] = {}
        cuts: dict[str, tuple[list[int], list[float]]] = {}

        def number(unit: str) -> int:
            return numbers.setdefault(unit, len(numbers))

        def cut(text: str) -> tuple[list[int], list[float]]:
            if text not in cuts:
                sentences = self.sentences(text)
                cuts[text] = list(map(number, sentences)), list(map(sentence_weight, sentences))
            return cuts[text]

        own, whole, context, titles = matrices = [_Weights() for _ in range(4)]
        columns = texts.strings, texts.column("source_text"), texts.column("title")
        for text, review, title in zip(*columns, strict=True):
            units, weights = cut(text)
            share = 1 / (sum(weights) + _IMAGINED)
            own.add(units, weights, share)
            if len(units) > 1 and len(text) <= self.short_text:
                whole.add([*units, number(text)], [*weights, -sum(weights)], -_WHOLE_SHARE * share)
            if review and units:
                around, sizes = cut(review)
                others = [size * (u not in units) for u, size in zip(around, sizes, strict=True)]
                context.add(around, others, _CONTEXT / (sum(sizes) + _IMAGINED))
            if title and units and self.titles:
                titles.add([number(title[:SHORT_TEXT])], [1.0])
            for matrix in matrices:
                matrix.end_row()
        return Layout(
            texts, Texts(list(numbers), settings), *(m.matrix(len(numbers)) for m in matrices)
        )
