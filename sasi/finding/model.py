"""The `finder` model: a linear reading of the encoder's vectors, pooled over a review."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sasi.data.labels import LabelReading
from sasi.encoder.vectors import Encoder, load_encoder
from sasi.features.texts import Texts, TextSettings
from sasi.files.rows import Row
from sasi.finding.reading import MOST_CHARACTERS, PARTS, Cutting, Layout
from sasi.finding.reasons import explain_rows
from sasi.finding.starter import standardised
from sasi.learners.calibration import Calibration
from sasi.models.explanation import Explanation
from sasi.models.model import Predictions
from sasi.models.pipeline import Decider
from sasi.stored import Stored
from sasi.text.copies import KnownTexts
from sasi.text.hashing import IdIndex
from sasi.text.ragged import blocks, offsets_of, row_counts
from sasi.text.tokens import WORD, Tokens

_BATCH_CHARACTERS, _BATCH_TEXTS = 1_000_000, 10_000
_STANDS_OUT = 1.0  # standard deviations; the next two count only what lies above this
_SHARP_SHARE = 0.5  # the sharp direction tells sarcasm from its look-alikes, but is noisy below
_STANDING_OUT = 0.2  # a mean alone would lose one sarcastic sentence among many plain ones
_STAR_SCALES = (1, 5, 10, 20, 100)


@dataclass(frozen=True)
class Assessment:
    """What a model makes of some rows. A decision is the sum of its row's parts."""

    parts: np.ndarray  # rows x PARTS
    sentences: list[str]  # each row's most sarcastic; "" if it has no text

    @property
    def decisions(self) -> np.ndarray:
        return self.parts.sum(axis=1).round(9)  # a product's last bits depend on its batch

    @staticmethod
    def join(several: Sequence["Assessment"]) -> "Assessment":
        return Assessment(
            np.vstack([np.zeros((0, len(PARTS))), *(each.parts for each in several)]),
            [sentence for each in several for sentence in each.sentences],
        )


def mostly_of(words: IdIndex, tokens: Tokens) -> np.ndarray:
    """Whether each text is mostly made of these words."""
    is_word = tokens.kinds == WORD
    known = row_counts(is_word & (words.find(tokens.words) >= 0), tokens.offsets)
    count = row_counts(is_word, tokens.offsets)
    return (2 * known + 1 >= count) & (count > 0)


def stars_of(texts: Texts) -> np.ndarray:
    return np.array(texts.column("stars", np.nan), float)


@dataclass
class StarScale(Stored, name="finder-stars", saves="best usual"):
    best: float
    usual: float  # as a share of the best

    @staticmethod
    def of(stars: np.ndarray) -> "StarScale | None":
        if not len(given := stars[np.isfinite(stars)]):
            return None
        high = float(np.quantile(given, 0.98, method="lower"))  # a stray 999 sets no scale
        # Ratings that are all 1 are the worst of five, not the best of one.
        scales = _STAR_SCALES[1:] if given.min() >= 1 else _STAR_SCALES
        best = next((scale for scale in scales if scale >= high), high)
        return StarScale(best, float((given / best).clip(0, 1).mean()))

    def shortfall(self, stars: np.ndarray) -> np.ndarray:
        """How far each rating is below the usual one; 0 where there is none."""
        return np.nan_to_num(self.usual - (stars / self.best).clip(0, 1))


@dataclass
class Reader(Stored, name="finder-reader", saves="encoder layer checksum centre spread"):
    """An encoder, and how its vectors are standardised."""

    encoder: str
    layer: int
    checksum: str
    centre: np.ndarray
    spread: np.ndarray

    def open(self) -> Encoder:
        return load_encoder(self.encoder, self.layer, self.checksum)

    def vectors(self, units: Texts, cache: bool = True) -> np.ndarray:
        raw = self.open().vectors(units.tokens.texts, cache)
        return standardised(raw, self.centre, self.spread)


@dataclass
class Head(Stored, name="finder-head", saves="starter bias labels slope title stars ngrams"):
    """The weights. `starter` and `labels` apply to a unit's vector."""

    starter: np.ndarray  # the broad direction and the sharp one
    bias: np.ndarray  # so that the user's usual sentence has 0
    labels: np.ndarray
    slope: float = 1.0  # how much the starter counts in a text; labels may change it
    title: float = 0.1
    stars: float = 0.85
    ngrams: float = 0.0


@dataclass(eq=False)
class Finder(
    Stored,
    name="finder",
    saves="reader cutting words star_scale head calibration reading settings record ngrams "
    "trained_on",
):
    """Decisions are in standard deviations of the user's sentences, above the usual one."""

    reader: Reader
    cutting: Cutting
    words: np.ndarray | None  # the starter's; None in another language, where it has no say
    star_scale: StarScale | None
    head: Head
    calibration: Calibration
    reading: LabelReading
    settings: TextSettings
    record: dict[str, Any]
    ngrams: Decider | None = None  # hybrid, where there are labels enough
    trained_on: KnownTexts | None = None

    threaded = True
    columns = ()  # it reads stars, a title and `source_text`, but needs none

    @property
    def threshold(self) -> float | None:
        return self.calibration.threshold

    @threshold.setter
    def threshold(self, threshold: float) -> None:
        self.calibration.threshold = threshold

    def predict(self, rows: Sequence[str | Row] | Texts) -> Predictions:
        assessed = self.assess(rows.rows if isinstance(rows, Texts) else rows)
        decisions = assessed.decisions[:, None]
        probabilities = self.calibration.probabilities(decisions)
        scores = probabilities[:, self.reading.positive]
        informed = np.array(list(map(bool, assessed.sentences)), bool)
        classes, levels = self.calibration.classes(probabilities), self.calibration.levels(scores)
        return Predictions(decisions, informed, probabilities, classes, scores, levels)

    def scores(self, decisions: np.ndarray) -> np.ndarray:
        """From 0 to 1, in the same order. Without labels they are not probabilities."""
        return self.calibration.probabilities(decisions[:, None])[:, self.reading.positive]

    def explain(self, rows: Sequence[str | Row]) -> list[Explanation | None]:
        return explain_rows(self, rows)

    def assess(self, rows: Sequence[str | Row], cache: bool = True) -> Assessment:
        """Any number of rows or bare sentences. Throwaway texts need not go into the `cache`."""
        return Assessment.join(
            [
                self.assess_read(layout, self.reader.vectors(layout.units, cache))
                for layout in self.layouts(rows)
            ]
        )

    def layouts(self, rows: Sequence[str | Row]) -> Iterator[Layout]:
        lengths = np.fromiter(map(len, Texts(rows).strings), np.int64, len(rows))
        offsets = offsets_of(lengths.clip(max=MOST_CHARACTERS))
        for start, stop in blocks(offsets, _BATCH_CHARACTERS, _BATCH_TEXTS):
            yield self.cutting.lay_out(rows[start:stop], self.settings)

    def assess_read(self, layout: Layout, vectors: np.ndarray) -> Assessment:
        assessed = self.pool(layout, *self.unit_values(layout.units, vectors))
        if self.ngrams:
            assessed.parts[:, -1] += self.head.ngrams * self.ngrams.decide(layout.texts)[:, 0]
        return assessed

    @cached_property
    def _words(self) -> IdIndex | None:
        return None if self.words is None else IdIndex(self.words)

    def unit_values(self, units: Texts, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the starter says of each unit, and what the labels add."""
        broad, sharp, labels = (
            np.einsum("uw,w->u", vectors, weights, dtype=float)
            for weights in (*self.head.starter, self.head.labels)
        )
        broad, sharp = broad + self.head.bias[0], sharp + self.head.bias[1]
        starter = broad + _SHARP_SHARE * np.maximum(sharp - _STANDS_OUT, 0)
        # A stray sentence in another language is unlike the user's others, but not sarcastic.
        heard = mostly_of(self._words, units.tokens) if self._words else False
        return starter * heard, labels

    def stars_part(self, texts: Texts) -> np.ndarray:
        if not self.star_scale:
            return np.zeros(len(texts))
        return self.head.stars * self.star_scale.shortfall(stars_of(texts))

    def pool(self, layout: Layout, starter: np.ndarray, labels: np.ndarray) -> Assessment:
        """From the units' values to the rows' parts."""
        own, slope = layout.own, self.head.slope
        best = layout.best_entries(slope * starter + labels)
        stands_out = _STANDING_OUT * np.maximum(layout.highest(starter) - _STANDS_OUT, 0)
        wording = np.append(own.data * starter[own.indices], 0.0)[best] + layout.whole @ starter
        parts = (
            slope * (wording + stands_out),
            slope * (layout.pooled(starter) - wording),
            self.head.title * (layout.title @ starter),
            self.stars_part(layout.texts),
            layout.pooled(labels),
        )
        units = [*layout.units.strings, ""]
        chosen = np.append(own.indices, -1)[best].tolist()
        return Assessment(np.column_stack(parts), [units[unit] for unit in chosen])
