"""An SVM for ironic tweets, over selected n-grams, word vectors and shifts of sentiment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sasi.data.targets import Targets
from sasi.errors import SasiError
from sasi.features.counts import vader
from sasi.features.ngrams import Characters, Words
from sasi.features.texts import Texts
from sasi.features.view import Clue, View
from sasi.models.file import load_model
from sasi.models.methods import Recipe, require
from sasi.papers.lexicon import usual_sides
from sasi.papers.rbf_svm import RbfSvm
from sasi.papers.sentiment import ClauseSentiment, WordSentiment, read_lexicon
from sasi.papers.svm import SELECTIONS, Grid, LinearSvm
from sasi.papers.word_lists import once_per_file
from sasi.papers.word_vectors import read_word_vectors
from sasi.progress import log
from sasi.stored import Stored
from sasi.text.hashing import IdIndex
from sasi.text.ragged import lengths_of


@dataclass(eq=False)
class VectorTable(Stored, name="vector-table", saves="ids vectors"):
    """It travels in the model, so it is kept at half precision."""

    ids: np.ndarray
    vectors: np.ndarray

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids)


@once_per_file
def read_vector_table(path: str, most: int) -> VectorTable:
    ids, vectors = read_word_vectors(path, most)
    return VectorTable(ids, (vectors / np.abs(vectors).max(initial=1e-30)).astype(np.float16))


@dataclass
class PooledVectors(View, name="pooled-vectors", saves="table summed"):
    table: VectorTable
    summed: bool = False

    def fit(self, texts: Texts, targets: Targets) -> None:
        if (self.table.index.find(texts.tokens.words) < 0).all():
            raise SasiError("no word of the texts has a vector; give vectors of their language")

    def transform(self, texts: Texts) -> np.ndarray:
        places = self.table.index.find(texts.tokens.words)
        known = np.flatnonzero(places >= 0)
        used, columns = np.unique(places[known], return_inverse=True)
        offsets = known.searchsorted(texts.tokens.offsets)
        counts = sparse.csr_array((np.ones(len(known)), columns, offsets), (len(texts), len(used)))
        sums = counts @ self.table.vectors[used].astype(float)
        return sums if self.summed else sums / lengths_of(offsets).clip(1)[:, None]

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        return [Clue("vectors", "word vectors")] * len(columns)


_KS = (15_000, 10_000, 3000, 1000, 300, 100)
_COSTS = {"linear": (0.3, 0.03, 0.1, 1.0), "rbf": (1.0, 0.3, 3.0, 10.0)}
_SENTIMENT_WEIGHT, _VECTORS_WEIGHT = 0.3, 0.5

ABLATION: dict[str, dict[str, Any]] = {
    f"{selection}, k={k}": {"selection": selection, "k": k}
    for selection in SELECTIONS
    for k in sorted(_KS)
}


def irony_svm(
    kernel: str = "linear",
    k: int = 0,
    selection: str = "mi",
    cost: float = 0.0,
    lexicon: str = "vader",
    sentiment_model: str = "",
    vectors: str = "",
    pooling: str = "mean",
    vector_words: int = 100_000,
) -> Recipe:
    """A grid-searched SVM on the best k n-grams, sentiment shifts and word vectors."""
    require(kernel in _COSTS, "kernel must be linear or rbf")
    require(k >= 0, "k must be 1 or more, or 0 to search for it")
    require(selection in SELECTIONS, f"selection must be {' or '.join(SELECTIONS)}")
    require(0 <= cost <= 1000, "cost must be up to 1000, or 0 to search for it")
    require(pooling in ("mean", "sum"), "pooling must be mean or sum")
    require(pooling == "mean" or bool(vectors), "pooling needs vectors=FILE")
    require(vector_words >= 1, "vector_words must be 1 or more")
    require(lexicon == "vader" or not sentiment_model, "give lexicon or sentiment_model, not both")
    views: list[View] = [Words(), Characters(1, 4)]
    if sentiment_model:
        views.append(ClauseSentiment(*_read_model(sentiment_model), weight=_SENTIMENT_WEIGHT))
    elif lexicon not in ("", "none"):
        words = vader() if lexicon == "vader" else read_lexicon(lexicon)
        views.append(WordSentiment(words, weight=_SENTIMENT_WEIGHT))
    if vectors:
        table = read_vector_table(vectors, vector_words)
        if len(table.ids) == vector_words:
            log.info(f"Using the first {vector_words:,} words of {vectors}; see vector_words.")
        views.append(PooledVectors(table, pooling == "sum", weight=_VECTORS_WEIGHT))
    grid = Grid([cost] if cost else _COSTS[kernel], (True, False), [k] if k else _KS)
    learner = RbfSvm if kernel == "rbf" else LinearSvm
    return Recipe(views, learner(grid, selection=selection), needs_known_words=not vectors)


@once_per_file
def _read_model(path: str) -> tuple[Any, Any]:
    model = load_model(path)
    if (sides := usual_sides(model.scheme.classes)) is None:
        raise SasiError(
            f"{path} is not a sentiment model: it has {model.scheme.describe()}; "
            "train one on the labels positive and negative, with or without neutral"
        )
    return model, sides
