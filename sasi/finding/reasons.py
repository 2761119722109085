"""Why a finder gave a row its score, in plain words."""

from collections.abc import Sequence

from sasi.features.texts import Texts
from sasi.files.rows import Row
from sasi.finding.model import PARTS, Finder
from sasi.models.explanation import Explanation, Reason

_NAMES = {
    "wording": "its wording",
    "rest": "the rest of the review",
    "title": "the title",
    "stars": "the stars",
    "labels": "like the labelled texts",
}


def brief_reasons(parts: Sequence[float], was_read: bool) -> str:
    """The parts that raise a score, largest first. It reads no text, and so costs nothing."""
    if not was_read:
        return "a quick estimate: the encoder did not read it"
    largest = sorted(zip(parts, PARTS, strict=True), reverse=True)
    return "; ".join(_NAMES[kind] for amount, kind in largest if amount > 0.05) or "none"


def explain_rows(finder: Finder, rows: Sequence[str | Row]) -> list[Explanation | None]:
    assessed, result = finder.assess(rows), finder.predict(rows)
    reading, calibration = finder.reading, finder.calibration
    found: list[Explanation | None] = []
    for row, text in enumerate(Texts(rows).strings):
        sentence = assessed.sentences[row]
        start = max(text.find(sentence), 0)
        spans = ((start, start + len(sentence)),)
        parts = zip(PARTS, assessed.parts[row].tolist(), strict=True)
        reasons = [Reason(kind, _NAMES[kind], amount, spans) for kind, amount in parts if amount]
        why = Explanation(
            text=text,
            predicted=reading.classes[result.classes[row]],
            score=float(result.scores[row]),
            level=None,
            threshold=finder.threshold,
            towards=reading.classes[reading.positive or 0],
            informed=True,
            decision=float(result.decisions[row, 0]),
            baseline=0.0,
            slope=calibration.slope,
            intercept=(calibration.intercepts or [0.0])[0],
            measure="decision",
            reasons=tuple(sorted(reasons, key=lambda reason: -abs(reason.contribution))),
            neighbours=(),
            punctuation={},
        )
        found.append(why if sentence else None)
    return found
