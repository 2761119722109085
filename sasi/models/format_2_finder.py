"""Scores the `finder` models that sasi 0.2 saved: a linear reading of a frozen encoder.

Nothing makes such models any more, and their arithmetic must never change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from sasi.data.labels import LabelScheme
from sasi.encoder.vectors import load_encoder
from sasi.features.texts import Texts, TextSettings
from sasi.files.rows import Row
from sasi.learners.calibration import Calibration
from sasi.models.explanation import Explanation, Reason
from sasi.models.model import Calibrated, Predictions
from sasi.models.pipeline import Decider
from sasi.progress import log
from sasi.stored import Stored
from sasi.text.copies import KnownTexts
from sasi.text.hashing import IdIndex
from sasi.text.ragged import row_counts
from sasi.text.sentences import split_sentences
from sasi.text.tokens import WORD

_ROWS_AT_ONCE = 1000
_PARTS = {
    "wording": "the wording",
    "review": "the rest of the text",
    "title": "the title",
    "stars": "the rating",
    "labels": "its likeness to your examples",
}


@dataclass
class StarScale(Stored, name="finder-stars", saves="best usual"):
    best: float
    usual: float  # as a share of the best


@dataclass
class Reader(Stored, name="finder-reader", saves="encoder layer checksum centre spread"):
    encoder: str
    layer: int
    checksum: str
    centre: np.ndarray
    spread: np.ndarray

    def vectors(self, units: Texts) -> np.ndarray:
        raw = load_encoder(self.encoder, self.layer, self.checksum).vectors(units.tokens.texts)
        scaled = (raw.astype(np.float32) - self.centre) / self.spread
        return scaled / np.sqrt(np.square(scaled).mean(axis=1, keepdims=True) + 1e-9)


@dataclass
class Head(Stored, name="finder-head", saves="starter bias labels slope title stars ngrams"):
    starter: np.ndarray  # a strongly shrunk discriminant, and a lightly shrunk one
    bias: np.ndarray
    labels: np.ndarray
    slope: float
    title: float
    stars: float
    ngrams: float


@dataclass
class Cutting(Stored, name="finder-cutting", saves="language short_text titles"):
    language: str
    short_text: int  # up to this length, a text is also read as a whole
    titles: bool


def _weights(sentences: list[str]) -> np.ndarray:
    return np.sqrt(np.minimum(np.array(list(map(len, sentences))) / 80, 2))


@dataclass(eq=False)
class FrozenFinder(
    Calibrated,
    Stored,
    name="finder",
    saves="reader cutting words star_scale head calibration reading:scheme settings record ngrams "
    "trained_on",
):
    reader: Reader
    cutting: Cutting
    words: np.ndarray | None  # English ones; None in a model of another language
    star_scale: StarScale | None
    head: Head
    calibration: Calibration
    scheme: LabelScheme
    settings: TextSettings
    record: dict[str, Any]
    ngrams: Decider | None = None
    trained_on: KnownTexts | None = None

    threaded = True
    columns = ()

    def predict(self, rows: Sequence[str | Row] | Texts) -> Predictions:
        return self._predictions(*self._assess(rows.rows if isinstance(rows, Texts) else rows))

    def _predictions(self, parts: np.ndarray, sentences: list[str]) -> Predictions:
        informed = np.array(list(map(bool, sentences)), bool)
        return Predictions.of(parts.sum(axis=1).round(9)[:, None], informed, self.calibration)

    def explain(self, rows: Sequence[str | Row]) -> list[Explanation | None]:
        parts, sentences = self._assess(rows)
        result, classes = self._predictions(parts, sentences), self.scheme.classes
        found: list[Explanation | None] = []
        for place, (text, sentence) in enumerate(zip(Texts(rows).strings, sentences, strict=True)):
            text = text if sentence in text else sentence
            amounts = sorted(zip(parts[place].tolist(), _PARTS, strict=True), reverse=True)
            why = Explanation(
                text=text,
                predicted=classes[result.classes[place]],
                score=float(result.scores[place]),
                level=None,
                threshold=self.threshold if self.record["data"]["rows"] else None,
                towards=classes[self.scheme.positive or 0],
                informed=True,
                decision=float(result.decisions[place, 0]),
                baseline=0.0,
                slope=self.calibration.slope,
                intercept=(self.calibration.intercepts or [0.0])[0],
                measure="ranking",
                reasons=tuple(Reason(k, k, x, plain_words=_PARTS[k]) for x, k in amounts if x),
                neighbours=(),
                punctuation={},
                sentence=(text.find(sentence), text.find(sentence) + len(sentence)),
            )
            found.append(why if sentence else None)
        return found

    def _assess(self, rows: Sequence[str | Row]) -> tuple[np.ndarray, list[str]]:
        """Rows x `_PARTS`, and each row's most sarcastic sentence."""
        parts, best = np.zeros((len(rows), len(_PARTS))), []
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            texts = Texts(rows[start : start + _ROWS_AT_ONCE], self.settings)
            best += self._assess_batch(texts, parts[start : start + _ROWS_AT_ONCE])
        return parts, best

    def _assess_batch(self, texts: Texts, parts: np.ndarray) -> list[str]:
        cut = cache(lambda text: split_sentences(text[:30_000], self.cutting.language)[:200])
        rows = []
        columns = texts.strings, texts.column("source_text", ""), texts.column("title", "")
        for text, review, title in zip(*columns, strict=True):
            whole = [text] * (len(cut(text)) > 1 and len(text) <= self.cutting.short_text)
            rows.append((cut(text), whole, cut(review), [title[:500]] * bool(title)))
        values = self._values(list(dict.fromkeys(u for row in rows for some in row for u in some)))
        head, best = self.head, []
        for own, (sentences, whole, around, title) in zip(parts, rows, strict=True):
            if not sentences:
                best.append("")
                continue
            weights, said = _weights(sentences), np.array([values[each] for each in sentences])
            alone, shares = weights / (weights + 1), weights / (weights.sum() + 1)
            together = 0.8 * (shares.sum() * values[whole[0]] - shares @ said) if whole else (0, 0)
            pooled = shares @ said + together
            if around:
                others = _weights(around) * [each not in sentences for each in around]
                context = others @ np.array([values[each] for each in around])
                pooled += 0.7 * context / (_weights(around).sum() + 1)
            top = int((said @ [head.slope, 1] * alone).argmax())
            wording = shares[top] * said[top, 0] + together[0]
            own[0] = head.slope * (wording + 0.2 * max((said[:, 0] * alone).max() - 1, 0))
            own[1], own[4] = head.slope * (pooled[0] - wording), pooled[1]
            own[2] = head.title * values[title[0]][0] if title and self.cutting.titles else 0
            best.append(sentences[top])
        if scale := self.star_scale:
            stars = np.array(texts.column("stars", np.nan), float)
            parts[:, 3] = head.stars * np.nan_to_num(scale.usual - (stars / scale.best).clip(0, 1))
        if self.ngrams:
            parts[:, 4] += head.ngrams * self.ngrams.decide(texts)[:, 0]
        return best

    def _values(self, strings: list[str]) -> dict[str, np.ndarray]:
        """For each unit of text, what the starter says and what the labels add."""
        units, head = Texts(strings, self.settings), self.head
        vectors = self.reader.vectors(units)
        broad, sharp, labels = (
            np.einsum("uw,w->u", vectors, own, dtype=float) for own in (*head.starter, head.labels)
        )
        starter = broad + head.bias[0] + 0.5 * np.maximum(sharp + head.bias[1] - 1, 0)
        english = np.zeros(len(units), bool)
        if self.words is not None:
            tokens, is_word = units.tokens, units.tokens.kinds == WORD
            is_known = is_word & (IdIndex(self.words).find(tokens.words) >= 0)
            known, count = (row_counts(some, tokens.offsets) for some in (is_known, is_word))
            english = (2 * known + 1 >= count) & (count > 0)
            if count @ ~english > 0.15 * count.sum():
                log.warning(
                    "This model knows only English, and cannot rank the texts that it takes for "
                    "another language. The model `builtin` can."
                )
        return dict(zip(strings, np.column_stack([starter * english, labels]), strict=True))
