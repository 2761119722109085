"""The k-NN of Davidov, Tsur & Rappoport (COLING 2010), for texts that their own tags label."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sasi.data.targets import Targets
from sasi.features.counts import Punctuation
from sasi.features.hashed import Symbols
from sasi.features.ngrams import TextOnlyView
from sasi.features.patterns import Patterns
from sasi.features.texts import Texts
from sasi.features.view import Block, Clue, View
from sasi.learners.learner import Breakdown, unfitted
from sasi.learners.nearest import (
    NearestNeighbours,
    exact_products,
    nearest,
    squared_lengths,
    tie_order,
)
from sasi.models.methods import Recipe, require
from sasi.papers.tags import NONE
from sasi.patterns.extraction import extract

MIN_SHARE = 0.005
_MOST_SLOTS = 5


def _fewest_rows(texts: Texts, min_share: float) -> int:
    return max(math.ceil(round(min_share * len(texts), 6)), 2)


@dataclass
class _Runs(TextOnlyView, name="runs"):
    """Word n-grams without the text's start and end, which any two texts would share."""

    def symbols(self, texts: Texts) -> Symbols:
        return texts.tokens.words, texts.tokens.offsets

    def clue(self, text: Texts, size: int, position: int) -> Clue:
        places = range(position, position + size)
        words = " ".join(text.tokens.spell(place, tagged=False) for place in places)
        return Clue("word" if len(places) == 1 else "phrase", words, text.tokens.spans(places))


@dataclass
class CountedNgrams(View, name="counted-ngrams", saves="shortest longest columns counts"):
    shortest: int = 1
    longest: int = 1
    min_share: float = MIN_SHARE
    columns: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # of training rows

    @property
    def _runs(self) -> _Runs:
        return _Runs(self.shortest, self.longest)

    def fit(self, texts: Texts, targets: Targets) -> None:
        counts = np.bincount(self._runs.transform(texts).indices)
        self.columns = np.flatnonzero(counts >= _fewest_rows(texts, self.min_share))
        self.counts = counts[self.columns]

    def transform(self, texts: Texts) -> sparse.csr_array:
        matrix = self._runs.transform(texts)[:, self.columns]
        matrix.data = 1 / self.counts[matrix.indices]
        return matrix

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        return self._runs.describe(text, self.columns[columns].tolist())


@dataclass
class CountedPatterns(Patterns, name="counted-patterns", saves="counts"):
    """Of more than `most` patterns, the commonest are kept."""

    published: bool = True
    min_share: float = MIN_SHARE
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # of exact matches

    def fit(self, texts: Texts, targets: Targets) -> None:
        each_row = np.arange(len(texts))
        found = extract(texts.stream(edges=False), each_row, _fewest_rows(texts, self.min_share))
        kept = np.flatnonzero(np.bitwise_count(found.slots) <= _MOST_SLOTS)
        kept = kept[np.argsort(-found.groups[kept], kind="stable")[: self.most]]
        self.patterns, self.counts = [*map(found.spell, kept.tolist())], found.groups[kept]

    def transform(self, texts: Texts) -> np.ndarray:
        if not self.patterns:
            return np.zeros((len(texts), 0), np.float32)
        return super().transform(texts) / self.counts.astype(np.float32)


# Values become whole numbers up to this, so that sums of their products are exact in any batch.
_GRID = 65_535
_MOST_OUTLIERS = 5
_PRIOR_VOTE = 1e-4  # enough to give a tie to the commoner class


class _Vectors(NamedTuple):
    words: sparse.csr_array
    patterns: np.ndarray
    punctuation: np.ndarray

    def squared_lengths(self) -> np.ndarray:
        return self.words.power(2).sum(axis=1) + squared_lengths(self.patterns, self.punctuation)


@dataclass
class MajorityNeighbours(
    NearestNeighbours,
    name="majority-neighbours",
    saves="has_punctuation unit_length scale punctuation_scales vectors prior fallback",
):
    """Takes any sparse blocks, then any dense ones, and last punctuation counts if it has them.

    The decision is each class's share of the vote.
    """

    is_rule = True

    k: int = 10
    has_punctuation: bool = True
    balanced: bool = False  # whether all classes have the same number of votes to cast
    unit_length: bool = False  # whether distances are taken between vectors of length 1
    scale: float = 1.0  # brings the heaviest feature to _GRID
    punctuation_scales: np.ndarray = field(default_factory=unfitted)
    vectors: list = field(default_factory=list)  # the parts of `_Vectors`
    prior: np.ndarray = field(default_factory=unfitted)
    fallback: np.ndarray = field(default_factory=unfitted)  # the ballot with no neighbour

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        peaks = [block.matrix.max(axis=0) for block in self._features(blocks)]
        weights = np.hstack([[], *(p.toarray() if sparse.issparse(p) else p for p in peaks)])
        if not len(weights):
            weights = np.ones(1)
        self.scale = _GRID / float(weights.max())
        if self.has_punctuation:  # at most as heavy as an average other feature
            largest = np.maximum(blocks[-1].matrix.max(axis=0), 1)
            self.punctuation_scales = self.scale * weights.mean() / largest
        self.rows = tie_order(len(targets))
        self.vectors = [part[self.rows] for part in self._vectors(blocks)]
        strengths = targets.balanced_shares.sum(axis=1) if self.balanced else targets.weights
        self.strengths = strengths[self.rows]
        self.ballots = targets.shares[self.rows][:, targets.scored]
        self.prior = targets.prior[targets.scored]
        self.fallback = np.eye(len(targets.prior))[_none_class(targets), targets.scored]

    def _features(self, blocks: list[Block]) -> list[Block]:
        return blocks[: len(blocks) - self.has_punctuation]

    def _vectors(self, blocks: list[Block]) -> _Vectors:
        nothing = np.zeros((blocks[0].matrix.shape[0], 0), np.float32)
        scaled = [block.matrix * self.scale for block in self._features(blocks)]
        words = sparse.hstack([sparse.csr_array(nothing), *filter(sparse.issparse, scaled)], "csr")
        patterns = np.hstack([nothing, *(part for part in scaled if not sparse.issparse(part))])
        marks = blocks[-1].matrix * self.punctuation_scales if self.has_punctuation else nothing
        return _Vectors(words.ceil(), patterns.round().astype(np.uint16, order="C"), marks.round())

    @cached_property
    def _training(self) -> tuple[_Vectors, sparse.csr_array, np.ndarray]:
        vectors = _Vectors(*self.vectors)
        return vectors, vectors.words.T.tocsr(), vectors.squared_lengths()

    def _neighbours(self, texts: _Vectors) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Texts x k: places among the training vectors, distances, and shares of the vote."""
        known, rows_by_word, known_squares = self._training
        own_squares = texts.squared_lengths()[:, None]
        must_share = known.words.shape[1] + known.patterns.shape[1] > 0

        def gaps(some: slice) -> np.ndarray:
            shared = (texts.words[some] @ rows_by_word).toarray().astype(float, copy=False)
            shared += exact_products(texts.patterns[some], known.patterns)
            products = shared + texts.punctuation[some] @ known.punctuation.T
            if self.unit_length:
                squares = 2 - 2 * products / np.sqrt((own_squares[some] * known_squares).clip(1))
            else:
                squares = (own_squares[some] + known_squares - 2 * products) / _GRID**2
            return np.where(shared > 0, squares, np.inf) if must_share else squares

        places, squares = nearest(gaps, len(texts.patterns), len(self.rows), self.k, at_least=128)
        distances = np.sqrt(squares.clip(0))
        strengths = self.strengths[places] * _voters(distances)
        total = strengths.sum(axis=1, keepdims=True)
        return places, distances, (1 - _PRIOR_VOTE) * strengths / np.where(total > 0, total, 1)

    def _baseline(self, shares: np.ndarray) -> np.ndarray:
        alone = ~shares.any(axis=-1, keepdims=True)
        return _PRIOR_VOTE * self.prior + (1 - _PRIOR_VOTE) * alone * self.fallback

    def decide(self, blocks: list[Block]) -> np.ndarray:
        places, _, shares = self._neighbours(self._vectors(blocks))
        return self.tally(places, shares) + self._baseline(shares)

    def break_down(self, blocks: list[Block], column: int) -> Breakdown:
        text, known = self._vectors(blocks), self._training[0]
        places, distances, shares = (found[0] for found in self._neighbours(text))
        votes = self.votes(places, distances, shares, column)
        # Each feature's part in all that the text has in common with its neighbours.
        shared = np.append(
            text.words.toarray()[0] * (shares @ known.words[places]),
            text.patterns[0] * (shares @ known.patterns[places]),
        )
        ends = np.cumsum([block.matrix.shape[1] for block in blocks])
        parts = np.split(shared / max(shared.sum(), 1), ends[:-1])
        added = [(np.flatnonzero(part), part[part > 0]) for part in parts]
        return Breakdown(added, float(self._baseline(shares)[column]), votes, "shared")


def _voters(distances: np.ndarray) -> np.ndarray:
    """Which neighbours vote, from texts x distances in rising order; inf is no neighbour."""
    found = np.isfinite(distances)
    count = found.sum(axis=1, keepdims=True)
    mean = distances.sum(axis=1, where=found, keepdims=True) / np.maximum(count, 1)
    among_last = np.arange(distances.shape[1]) >= count - _MOST_OUTLIERS
    return found & ~(among_last & (distances > 2 * mean))


def _none_class(targets: Targets) -> int:
    """The class "none"; else the negative one of two, or the commonest of many."""
    names = [str(name).casefold() for name in targets.scheme.classes]
    if NONE in names:
        return names.index(NONE)
    positive = targets.scheme.positive
    return int(targets.prior.argmax()) if positive is None else 1 - positive


# The paper's rows: each adds one group of features.
ABLATION = {
    "punctuation": {"words": False, "ngrams": False, "patterns": False},
    "+ words": {"ngrams": False, "patterns": False},
    "+ n-grams": {"patterns": False},
    "+ patterns": {},
}


def enhanced_knn(
    k: int = 10,
    min_share: float = MIN_SHARE,
    balanced: bool = False,
    unit_length: bool = True,
    punctuation: bool = True,
    words: bool = True,
    ngrams: bool = True,
    patterns: bool = True,
) -> Recipe:
    """Words, n-grams, patterns and punctuation under a k-NN (Davidov et al., COLING 2010)."""
    require(1 <= k <= 1000, "k must be 1 to 1,000")
    require(0 <= min_share <= 1, "min_share must be from 0 to 1")
    groups: list[tuple[bool, View]] = [
        (words, CountedNgrams(1, 1, min_share)),
        (ngrams, CountedNgrams(2, 5, min_share)),
        (patterns, CountedPatterns(min_share=min_share)),
        (punctuation, Punctuation(logarithmic=False)),
    ]
    views = [view for wanted, view in groups if wanted]
    require(bool(views), "punctuation, words, ngrams and patterns cannot all be off")
    return Recipe(
        views, MajorityNeighbours(k, punctuation, balanced, unit_length), needs_known_words=False
    )
