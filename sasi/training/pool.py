"""What one pass over an unlabelled corpus keeps of it. None of it depends on a label."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.files.cells import group_key
from sasi.files.rows import Row
from sasi.models.model import Model
from sasi.progress import log, track
from sasi.text.hashing import mix, word_ids
from sasi.text.word_classes import WordClasses, WordCounts
from sasi.training.openings import Cutter, OpeningHits, OpeningSearch
from sasi.training.traits import Traits

# Sizes are in ordinary sentences. A sample of long texts holds fewer, and costs the same.
SENTENCE_CHARACTERS = 100


def _texts_within(characters: np.ndarray, sentences: int) -> int:
    """How many of the first texts make up that many sentences."""
    room = sentences * SENTENCE_CHARACTERS
    return min(sentences, 1 + int(characters.cumsum().searchsorted(room)), len(characters))


class TextSample:
    """A random sample of a stream, without copies: the texts with the lowest salted hashes."""

    def __init__(self, sentences: int, random_state: int) -> None:
        self._sentences = sentences
        self._salt = word_ids([str(random_state)])
        self._highest = np.uint64(2**64 - 1)
        self._rows: list[Row] = []
        self._draws = [np.zeros(0, np.uint64)]
        self._waiting = 0  # characters since the last thinning

    def offer(self, texts: Texts, wanted: np.ndarray) -> None:
        draws = mix(mix(texts.fingerprints ^ self._salt))
        drawn = np.flatnonzero(wanted & (draws <= self._highest)).tolist()
        self._rows += [texts.rows[row] for row in drawn]  # type: ignore[misc]
        self._draws.append(draws[drawn])
        self._waiting += sum(max(len(texts.strings[row]), SENTENCE_CHARACTERS) for row in drawn)
        if self._waiting > self._sentences * SENTENCE_CHARACTERS:
            self._thin()

    def _thin(self) -> None:
        draws, first = np.unique(np.concatenate(self._draws), return_index=True)
        rows = [self._rows[row] for row in first.tolist()]
        kept = _texts_within(np.array([len(row["text"]) for row in rows], int), self._sentences)
        if kept < len(rows):
            self._highest = draws[kept - 1]
        self._rows, self._draws, self._waiting = rows[:kept], [draws[:kept]], 0

    def rows(self) -> list[Row]:
        self._thin()
        return self._rows

    @property
    def is_whole(self) -> bool:
        return bool(self._highest == 2**64 - 1)


SAMPLE_SENTENCES = 20_000
# On two cores of a laptop, the default encoder reads this many in about ten minutes.
TEACHER_BUDGET = 40_000
FEWEST_TEXTS = 100  # from which anything can be learned
# A splitter leaves scraps such as "1.", and one whole book would fill the sample.
_FEWEST_TOKENS, _MOST_TOKENS = 3, 10_000
_COUNTS_AT_ONCE = 64


STRATEGIES = ("confident", "opening", "none")
# The student holds all that the teacher has read in memory, at about 20 kB a sentence.
LARGEST_BUDGET = 500_000


@dataclass(frozen=True)
class Expansion:
    strategy: str = "confident"
    teacher: str | None = None  # a method's name, or that of `teacher_model`
    budget: int | None = None  # corpus sentences that the teacher may read
    language: str = "en"
    teacher_settings: Mapping[str, Any] = field(default_factory=dict)
    teacher_model: Model | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.strategy not in STRATEGIES:
            raise SasiError(
                f"the strategy is one of {', '.join(STRATEGIES)}, not {self.strategy!r}"
            )
        if self.teacher and self.strategy != "confident":
            raise SasiError(
                f"the strategy {self.strategy} has no use for a teacher; "
                "leave out `strategy=` or `teacher=`"
            )
        if self.budget is not None and not self.teacher:
            raise SasiError("`budget=` is how much a teacher reads; add `teacher='encoder'`")
        if self.budget is not None and not 1 <= self.budget <= LARGEST_BUDGET:
            raise SasiError(f"the budget is 1 to {LARGEST_BUDGET:,} sentences, not {self.budget:,}")


@dataclass(frozen=True, eq=False)
class Pool:
    counts: WordCounts
    sample: Texts  # in a random order
    is_whole: bool  # whether the sample holds all of the corpus
    hits: OpeningHits
    size: int  # the texts of the corpus, without the copies of labelled ones
    by_sentence: bool
    labelled_groups: frozenset[str]

    @property
    def unit(self) -> str:
        return "sentences" if self.by_sentence else "texts"

    @cached_property
    def traits(self) -> Traits | None:
        if len(self.sample) < FEWEST_TEXTS:
            return None
        return Traits.learn(self.sample, WordClasses.from_counts(self.counts))

    def open_to(self, seed: Texts, found: Texts) -> np.ndarray:
        """Which corpus texts a seed may learn from: none about a product held out for testing."""
        held_out = self.labelled_groups - set(_groups(seed))
        if not held_out:
            return np.ones(len(found), bool)
        return np.array([group not in held_out for group in _groups(found)], bool)


def _groups(texts: Texts) -> list[str]:
    return [group_key(group) for group in texts.column("group", "")]


def gather_pool(
    corpus: Iterable[Row], labelled: Texts, expansion: Expansion, random_state: int
) -> Pool:
    """Read the corpus once. `labelled` holds every training and test text: copies are left out."""
    cutter, search = Cutter(labelled, expansion.language), OpeningSearch(labelled)
    usual = TEACHER_BUDGET if expansion.teacher else SAMPLE_SENTENCES
    sample = TextSample(expansion.budget or usual, random_state)
    counts: list[WordCounts] = []
    size = copies = 0
    for batch in cutter.batches(track(corpus, "Reading the corpus")):
        tokens, kept = batch.texts.tokens, ~batch.is_copy
        size, copies = size + int(kept.sum()), copies + int(batch.is_copy.sum())
        counts.append(WordCounts(*np.unique(tokens.symbols[kept[tokens.rows]], return_counts=True)))
        if len(counts) > _COUNTS_AT_ONCE:
            counts = [WordCounts.sum(counts)]
        if expansion.strategy != "none":
            search.read(batch)
        if expansion.strategy == "confident":
            usable = (tokens.lengths >= _FEWEST_TOKENS) & (tokens.lengths <= _MOST_TOKENS)
            sample.offer(batch.texts, kept & usable)
    pool = Pool(
        WordCounts.sum(counts),
        Texts(sample.rows(), labelled.settings),
        sample.is_whole,
        search.hits(),
        size,
        cutter.by_sentence,
        frozenset(_groups(labelled)) - {""},
    )
    note = f"The corpus has {size:,} {pool.unit}"
    if copies:
        note += f", after leaving out {copies:,} that repeat labelled ones"
    log.info(note + ".")
    return pool
