"""Why the detector gave a row its score: what is not meant, what is, and the score's parts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sasi.detector.languages import language_name
from sasi.detector.reading import Reading
from sasi.detector.tagger import Tags
from sasi.detector.windows import as_written, sentence_spans
from sasi.features.texts import Texts
from sasi.features.view import Span
from sasi.models.explanation import UNREAD, Explanation, Reason
from sasi.models.model import Predictions

if TYPE_CHECKING:
    from sasi.detector.model import Detector

# Each part's kind of reason, and how it is said when it raises the score and when it lowers it.
_PARTS = (
    ("wording", "the wording sounds sarcastic", "the wording sounds sincere"),
    ("tone", "the tone is mocking", "the tone is plain"),
    ("stars", "a low rating", "a high rating"),
    ("labels", "like your sarcastic examples", "unlike your sarcastic examples"),
)
_PARAGRAPH = re.compile(r"\S(?:(?:[^\n]|\n(?!\s*\n))*\S)?")
_CLEAR_TONE = 1.0  # log-odds


def tags_of(reading: Reading, score: float, language: str) -> tuple[Span, Tags]:
    """The most sarcastic sentence, which is the cue's, and the tags as spans of the whole text."""
    if reading.tags is None:
        return (0, len(reading.text)), Tags((0, 0), None, None, "")
    first, last = reading.window
    window, tags = reading.text[first:last], Tags.of(reading.tags, score)

    def placed(span: Span) -> Span:
        start, end = as_written(window, span) if span[1] else span
        # The encoder sees no line breaks, so a span may run on into a heading or another column.
        parts = [found.span() for found in _PARAGRAPH.finditer(window, start, end)]
        start, end = max(parts, key=lambda part: part[1] - part[0], default=(start, end))
        return first + start, first + end

    focus = placed(tags.focus)
    sentences = [(first + start, first + end) for start, end in sentence_spans(window, language)]
    touched = [span for span in sentences if span[1] > focus[0] and span[0] < max(focus[1], 1)]
    sentence = (touched[0][0], touched[-1][1]) if touched else reading.window
    complaint = tags.complaint and placed(tags.complaint)
    return sentence, Tags(focus, tags.cue and focus, complaint, tags.device)


def explain_readings(
    model: Detector,
    texts: Texts,
    readings: Sequence[Reading],
    parts: np.ndarray,
    result: Predictions,
) -> list[Explanation | None]:
    classes, calibration = model.scheme.classes, model.calibration
    ratings = zip(texts.column("stars"), texts.column("stars_out_of"), strict=True)
    found: list[Explanation | None] = []
    for place, (reading, rating) in enumerate(zip(readings, ratings, strict=True)):
        score, decision = float(result.scores[place]), float(result.decisions[place, 0])
        sentence, tags = tags_of(reading, score, model.language)
        why = Explanation(
            text=reading.text,
            predicted=classes[result.classes[place]],
            score=score,
            level=None,
            threshold=model.threshold,
            towards=classes[model.scheme.positive or 0],
            informed=reading.network is not None,
            decision=decision,
            baseline=round(decision - parts[place].sum(), 8),
            slope=calibration.slope,
            intercept=(calibration.intercepts or [0.0])[0],
            measure="ranking",
            reasons=_reasons(reading, tags, parts[place].tolist(), rating),
            neighbours=(),
            punctuation={},
            sentence=sentence,
            cue=tags.cue,
            complaint=tags.complaint,
            device=tags.device,
        )
        found.append(why if reading.text else None)
    return found


def _reasons(
    reading: Reading, tags: Tags, parts: list[float], rating: tuple[float, float]
) -> tuple[Reason, ...]:
    if not reading.network:
        words = f"not read, since it is in {language_name(reading.language)}"
        return (Reason(UNREAD, reading.language, 0.0, plain_words=words),)
    reasons = []
    for (kind, raises, lowers), amount in zip(_PARTS, parts, strict=True):
        words = raises if amount > 0 else lowers
        if spans := tuple(
            span for span in (tags.cue, tags.complaint) if span and kind == "wording"
        ):
            words = _in_words(reading.text, tags)
        elif kind == "tone" and 0 < amount < _CLEAR_TONE:
            words = "the tone has a slight edge"
        elif kind == "stars" and amount:
            words += ": {:g} of {:g}".format(*rating)
        if amount:
            reasons.append(Reason(kind, raises, amount, spans, plain_words=words))
    return tuple(sorted(reasons, key=lambda reason: (not reason.spans, -abs(reason.contribution))))


def _in_words(text: str, tags: Tags) -> str:
    """Such as: mock thanks, «Thanks for», about «losing my parcel»."""
    cue, complaint = (
        " ".join(text[slice(*span or (0, 0))].split()) for span in (tags.cue, tags.complaint)
    )
    if not cue:
        return f"sarcasm about «{complaint}»"
    said = f"{tags.device or 'not meant literally'}, «{cue}»"
    return f"{said}, about «{complaint}»" if complaint else said
