"""A fitted model. It needs no scikit-learn, so the commands start quickly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sasi.data.labels import LabelReading
from sasi.features.texts import Texts, TextSettings
from sasi.features.view import require_columns
from sasi.files.rows import Row
from sasi.learners.calibration import Calibration
from sasi.models.pipeline import Decider
from sasi.stored import Stored
from sasi.text.hashing import IdIndex
from sasi.text.ragged import blocks, offsets_of, row_counts
from sasi.text.tokens import Tokens

_BATCH_CHARACTERS, _BATCH_TEXTS = 240_000, 3000


@dataclass(frozen=True)
class Predictions:
    decisions: np.ndarray  # texts x scored classes
    informed: np.ndarray  # false where a text has no known word, and so got the prior
    probabilities: np.ndarray  # texts x `reading.classes`
    classes: np.ndarray  # indices into `reading.classes`
    scores: np.ndarray  # the probability of the positive class, or among many the predicted one
    levels: np.ndarray | None  # None among many classes


@dataclass
class Examples(Stored, name="examples"):
    """The training rows, which a k-NN shows as neighbours."""

    texts: list[str]
    labels: list[Any]
    added: np.ndarray  # true where expansion, not a person, gave the label


@dataclass(eq=False)
class Model(Stored, name="model"):
    reading: LabelReading
    settings: TextSettings
    scorer: Decider
    calibration: Calibration
    known_words: np.ndarray | None
    examples: Examples | None
    record: dict[str, Any]  # the version, method, options and data counts that made it

    def predict(self, rows: Sequence[str | Row]) -> Predictions:
        """Score any number of canonical rows or strings, in bounded working memory."""
        parts = [self._decide(texts) for texts in self._batches(rows)]
        return self._conclude(*map(np.concatenate, zip(*parts, strict=True)))

    def check_columns(self, rows: Sequence[str | Row]) -> None:
        """Refuse input that wholly lacks a column, such as stars, which the model learned from."""
        require_columns(self.scorer.views, Texts(rows))

    def predict_texts(self, texts: Texts) -> Predictions:
        """The same for one batch that is already tokenised, with this model's settings."""
        return self._conclude(*self._decide(texts))

    def _batches(self, rows: Sequence[str | Row]) -> Iterator[Texts]:
        whole = Texts(rows, self.settings)
        offsets = offsets_of(np.fromiter(map(len, whole.strings), np.int64, len(rows)))
        if offsets[-1] <= _BATCH_CHARACTERS and len(rows) <= _BATCH_TEXTS:
            yield whole
            return
        for start, stop in blocks(offsets, _BATCH_CHARACTERS, _BATCH_TEXTS):
            yield Texts(rows[start:stop], self.settings)

    @cached_property
    def _known(self) -> IdIndex | None:
        return None if self.known_words is None else IdIndex(self.known_words)

    def _informed(self, tokens: Tokens) -> np.ndarray:
        if self._known is None:
            return np.ones(len(tokens), bool)
        return row_counts(self._known.find(tokens.words) >= 0, tokens.offsets) > 0

    def _decide(self, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
        return self.scorer.decide(texts), self._informed(texts.tokens)

    def _conclude(self, decisions: np.ndarray, informed: np.ndarray) -> Predictions:
        calibration, positive = self.calibration, self.reading.positive
        probabilities = calibration.probabilities(decisions)
        classes = calibration.classes(probabilities)
        if not informed.all():
            probabilities[~informed] = calibration.uninformed()
            classes[~informed] = np.argmax(calibration.uninformed())
            if positive is not None:
                classes = calibration.classes(probabilities)
        chosen = classes if positive is None else positive
        scores = probabilities[np.arange(len(classes)), chosen]
        levels = None if positive is None else calibration.levels(scores)
        return Predictions(decisions, informed, probabilities, classes, scores, levels)
