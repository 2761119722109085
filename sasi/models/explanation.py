"""Why a text got its score, taken from the same computation as the score."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np
import regex

from sasi.features.view import Span
from sasi.learners.learner import Measure

UNREAD = "unread"  # the kind of the only reason of a text that the model could not read
# Reasons that a reader finds beside the text's own words, or in all of them together.
_SEEN_ELSEWHERE = (
    *("encoder", "wording", "tone", "labels", "review", "title", "stars", "column", "model"),
    UNREAD,
)
_SLIGHT, _SLIGHT_PART = 0.1, 0.2  # of the strongest reason; the same among the detector's few parts
_MOST_PHRASES = 24  # that are tried in one text
_MOST_WORDS = 200  # the encoder reads no further
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{So}]|\w+(?:['’.,-]\w+)*")


@dataclass(frozen=True)
class Reason:
    kind: str  # "word", "phrase", "pattern", "punctuation", ...
    feature: str
    contribution: float  # positive: towards `Explanation.towards`
    spans: tuple[Span, ...] = ()  # the matched words, as ranges of `Explanation.text`
    match: str | None = None  # a pattern's: "exact", "sparse" or "incomplete"
    value: float | None = None  # a match value or a count
    plain_words: str | None = None  # what `describe` says, where the kind and feature will not do

    def describe(self) -> str:
        """In a few words, such as `pattern "thanks for the CW" (exact)`."""
        if self.plain_words:
            return self.plain_words
        if self.kind in ("word", "phrase", "pattern", "title"):
            return f'{self.kind} "{self.feature}"' + (f" ({self.match})" if self.match else "")
        return self.feature if self.value is None else f"{self.feature}: {self.value:g}"


@dataclass(frozen=True)
class Neighbour:
    text: str
    label: Any
    distance: float
    vote: float
    added: bool  # labelled by expansion, not in the seed


@dataclass(frozen=True)
class Explanation:
    """`decision` is `baseline` plus the neighbours' votes or, with a linear method, plus the
    reasons' contributions. Of two classes, `score` is sigmoid(slope * decision + intercept),
    or the decision itself where `slope` is None; a rare `prevalence` then lowers the highest
    scores. A text that is not `informed` got the prior.
    """

    text: str  # as it was read: without HTML and label hashtags
    predicted: Any
    score: float
    level: int | None
    threshold: float | None
    towards: Any  # the class explained: the positive one, or among many the predicted one
    informed: bool
    decision: float
    baseline: float
    slope: float | None
    intercept: float | None
    measure: Measure
    reasons: tuple[Reason, ...]  # the strongest first, for or against
    neighbours: tuple[Neighbour, ...]
    punctuation: dict[str, int]
    sentence: Span | None = None  # the most sarcastic one, from a model that reads each
    cue: Span | None = None  # the words that are not meant; None when unsure
    complaint: Span | None = None  # the words that say what really went wrong
    device: str = ""  # such as "mock thanks"

    def quoted(self, span: Span | None) -> str:
        return self.text[slice(*span)] if span else ""

    @property
    def patterns(self) -> tuple[Reason, ...]:
        return tuple(reason for reason in self.reasons if reason.kind == "pattern")

    def main_reasons(self, count: int = 3) -> list[Reason]:
        """The strongest reasons for the verdict that a reader can check, each said once."""
        against = self.predicted != self.towards and self.measure != "shared"
        if self.measure == "ranking":  # a list shows why a text stands above the usual one
            against = self.decision < self.baseline and self.threshold is not None
        sign, slight = -1 if against else 1, _SLIGHT_PART if self.measure == "ranking" else _SLIGHT
        chosen: list[Reason] = []
        said: set[int] = set()
        for reason in self.reasons:
            least = slight * abs(chosen[0].contribution) if chosen else 0
            # The detector's marked phrases are always worth showing.
            always = self.measure == "ranking" and (reason.spans or reason.kind == UNREAD)
            if not always and (len(chosen) >= count or sign * reason.contribution <= least):
                continue
            letters = {place for span in reason.spans for place in range(*span)}
            if (letters and said.isdisjoint(letters)) or reason.kind in _SEEN_ELSEWHERE:
                chosen.append(reason)
                said |= letters
        return chosen

    def pieces(self, reasons: list[Reason]) -> list[tuple[str, bool]]:
        """The text in pieces, each with whether one of the reasons matched it."""
        runs: list[list[int]] = []
        for start, end in sorted(span for reason in reasons for span in reason.spans):
            if runs and not self.text[runs[-1][1] : start].strip():
                runs[-1][1] = max(runs[-1][1], end)
            else:
                runs.append([start, end])
        cuts = [0, *(cut for run in runs for cut in run), len(self.text)]
        pieces = [(self.text[cuts[i] : cuts[i + 1]], i % 2 == 1) for i in range(len(cuts) - 1)]
        return [piece for piece in pieces if piece[0]]

    def marked(self, reasons: list[Reason]) -> str:
        """The text with the reasons' words between « and »."""
        return "".join(f"«{piece}»" if hit else piece for piece, hit in self.pieces(reasons))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def telling_phrases(
    texts: Sequence[str], measure: Callable[[list[int], list[str]], np.ndarray]
) -> list[Span | None]:
    """In each text, the few words whose removal lowers its score most; None if none does.

    `measure` scores versions of the texts, and is told which text each is a version of.
    """
    spans = [[(0, 0), *_phrases(text)] for text in texts]
    owners = [row for row, own in enumerate(spans) for _ in own]
    versions = [without(text, span) for text, own in zip(texts, spans, strict=True) for span in own]
    scores = np.split(measure(owners, versions), np.cumsum(list(map(len, spans)))[:-1])
    lowest = (int(own.argmin()) for own in scores if len(own))
    return [own[best] if best else None for own, best in zip(spans, lowest, strict=True)]


def without(text: str, span: Span) -> str:
    before, after = text[: span[0]], text[span[1] :]
    if not after[:1].isalnum():  # no gap is left before a comma or a full stop
        before = before.rstrip()
    return (before + after).strip()


def _phrases(text: str) -> list[Span]:
    """Overlapping runs of a few words. A longer text gets longer runs, not more of them."""
    words = [found.span() for found in islice(_WORD.finditer(text), _MOST_WORDS)]
    step = -(-len(words) // _MOST_PHRASES)
    size = 1 if len(words) < 4 else 2 if len(words) < 10 else 2 + step
    starts = range(0, len(words) - size + step, step) if len(words) > 1 else ()
    return [(words[start][0], words[min(start + size, len(words)) - 1][1]) for start in starts]
