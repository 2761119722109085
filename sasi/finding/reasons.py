"""Why a finder gave a row its score: the parts of that score, in plain words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sasi.features.texts import Texts
from sasi.features.view import Span
from sasi.files.rows import Row
from sasi.finding.devices import name_devices, shared_patterns
from sasi.finding.reading import PARTS
from sasi.finding.starter import load_starter
from sasi.models.explanation import DEVICE, SHARED_PATTERN, Explanation, Reason, telling_phrases
from sasi.patterns.components import SLOT
from sasi.progress import beginning

if TYPE_CHECKING:
    from sasi.finding.model import Finder

# Each part's kind of reason, and how it is said when it raises the score and when it lowers it.
_SAID = {
    "wording": ("wording", "the wording sounds sarcastic", "the wording sounds sincere"),
    "rest": ("review", "the rest of the review sounds sarcastic", "the rest sounds sincere"),
    "title": ("title", "the title sounds sarcastic", "the title sounds sincere"),
    "stars": ("stars", "a low rating", "a high rating"),
    "labels": ("labels", "like your sarcastic examples", "unlike your sarcastic examples"),
}
_SLIGHT = 0.05  # of a decision, which is in standard deviations of the user's sentences
_NOTABLE = 0.5  # a sentence's own decision, from which it is given a pattern
_LONGEST_QUOTE = 110


def brief_reasons(parts: Sequence[float], was_read: bool) -> str:
    """The parts that raise a score, largest first. It reads no text, and so costs nothing."""
    if not was_read:
        return "a quick estimate: the encoder did not read it"
    largest = sorted(zip(parts, PARTS, strict=True), reverse=True)
    return "; ".join(_SAID[part][1] for amount, part in largest if amount > _SLIGHT) or "none"


def devices_of(finder: Finder, sentences: Sequence[str]) -> list[str]:
    """Each sentence's device, or "". It is quick for sentences that the encoder has read."""
    if finder.words is None:  # the starter has no say in another language
        return [""] * len(sentences)
    vectors = finder.reader.vectors(Texts(sentences, finder.settings))
    starter = load_starter(finder.reader.open())
    return name_devices(starter, sentences, vectors, finder.assess(sentences).decisions)


def explain_rows(finder: Finder, rows: Sequence[str | Row]) -> list[Explanation | None]:
    if not rows:
        return []
    assessed, result = finder.assess(rows), finder.predict(rows)
    sentences, reading, calibration = assessed.sentences, finder.reading, finder.calibration
    phrases = telling_phrases(sentences, lambda _, versions: finder.assess(versions).decisions)
    details, positive = _details(finder, sentences, phrases), reading.positive or 0
    has_labels = bool(finder.record["data"]["rows"])
    found: list[Explanation | None] = []
    for place, given in enumerate(rows):
        row, sentence = {"text": given} if isinstance(given, str) else given, sentences[place]
        if not sentence:
            found.append(None)
            continue
        text = row["text"] if sentence in row["text"] else sentence
        start, phrase = text.find(sentence), phrases[place]
        span = (start + phrase[0], start + phrase[1]) if phrase else None
        parts = dict(zip(PARTS, assessed.parts[place].tolist(), strict=True))
        found.append(
            Explanation(
                text=text,
                predicted=reading.classes[result.classes[place]],
                score=float(result.scores[place]),
                level=None,
                threshold=finder.threshold if has_labels else None,
                towards=reading.classes[positive],
                informed=True,
                decision=float(result.decisions[place, 0]),
                baseline=0.0,
                slope=calibration.slope,
                intercept=(calibration.intercepts or [0.0])[0],
                measure="ranking",
                reasons=(*_parts(finder, row, text, parts, span), *details[place]),
                neighbours=(),
                punctuation={},
                sentence=(start, start + len(sentence)),
            )
        )
    return found


def _parts(
    finder: Finder, row: Row, text: str, parts: dict[str, float], span: Span | None
) -> list[Reason]:
    """The largest first. The phrase goes with the larger of the two parts that read the words."""
    reads_phrase = max(("wording", "labels"), key=parts.__getitem__)
    reasons = []
    for part, amount in sorted(parts.items(), key=lambda item: -abs(item[1])):
        kind, raises, lowers = _SAID[part]
        words = raises if amount > 0 else lowers
        spans: tuple[Span, ...] = ()
        if part == reads_phrase and amount > 0 and span:
            words, spans = f'{words}, above all "{text[slice(*span)]}"', (span,)
        elif part == "title" and amount:
            words += f': "{beginning(row["title"], _LONGEST_QUOTE)}"'
        elif part == "stars" and amount and finder.star_scale:
            words += f": {row['stars']:g} of {finder.star_scale.best:g}"
        if amount:
            reasons.append(Reason(kind, raises, amount, spans, plain_words=words))
    return reasons


def _details(
    finder: Finder, sentences: list[str], phrases: list[Span | None]
) -> list[list[Reason]]:
    """For each sentence, its device and a pattern, where it sounds sarcastic enough for them."""
    details: list[list[Reason]] = [
        [Reason(DEVICE, device, 0.0, plain_words=f"it reads as {device}")] * bool(device)
        for device in devices_of(finder, sentences)
    ]
    notable = np.flatnonzero(finder.assess(sentences).decisions >= _NOTABLE)
    if finder.words is None or not len(notable):
        return details
    marked = [sentences[n][slice(*(phrases[n] or (0, 0)))] for n in notable]
    patterns = shared_patterns([sentences[n] for n in notable], marked)
    for place, shared in zip(notable, patterns, strict=True):
        if shared:
            example = beginning(shared.example, _LONGEST_QUOTE)
            pattern = shared.pattern.replace(SLOT, "___")
            words = f'it shares the pattern "{pattern}" with the sarcastic "{example}"'
            details[place].append(
                Reason(SHARED_PATTERN, shared.pattern, 0.0, match="exact", plain_words=words)
            )
    return details
