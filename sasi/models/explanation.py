"""Why a text got its score, taken from the same computation as the score."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sasi.errors import SasiError
from sasi.features.counts import NAMES, count_punctuation
from sasi.features.texts import Texts
from sasi.features.view import Clue, Span
from sasi.files.rows import Row
from sasi.learners.learner import Breakdown, Measure
from sasi.models.model import Model

# Finding a pattern's words is slow, and hundreds match a little. The rest are summed.
_MOST_NAMED_PATTERNS = 30


@dataclass(frozen=True)
class Reason:
    kind: str  # "word", "phrase", "pattern", "punctuation", ...
    feature: str
    contribution: float  # positive: towards `Explanation.towards`
    spans: tuple[Span, ...] = ()  # the matched words, as ranges of `Explanation.text`
    match: str | None = None  # a pattern's: "exact", "sparse" or "incomplete"
    value: float | None = None  # a match value or a count

    def describe(self) -> str:
        """In a few words, such as `pattern "thanks for the CW" (exact)`."""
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
    or the decision itself where `slope` is None. A text that is not `informed` got the prior.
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

    @property
    def patterns(self) -> tuple[Reason, ...]:
        return tuple(reason for reason in self.reasons if reason.kind == "pattern")

    def main_reasons(self, count: int = 3) -> list[Reason]:
        """The strongest reasons for the verdict that a reader can find in the text."""
        sign = 1 if self.predicted == self.towards or self.measure == "shared" else -1
        return [r for r in self.reasons if r.spans and sign * r.contribution > 0][:count]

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


def explain(model: Model, row: str | Row) -> Explanation:
    text = Texts([row], model.settings).with_word_classes(model.scorer.classes)
    if not text.strings[0].strip():
        raise SasiError("there is nothing to explain: the text is empty")
    result, reading, calibration = model.predict_texts(text), model.reading, model.calibration
    many = reading.positive is None
    column = int(result.classes[0]) if many else 0
    breakdown = model.scorer.learner.break_down(model.scorer.blocks(text), column)
    if breakdown is None:
        raise SasiError(
            f"this {model.record['method']} model cannot say why; train hybrid or sasi for that"
        )
    return Explanation(
        text=text.tokens.texts[0],
        predicted=reading.classes[result.classes[0]],
        score=float(result.scores[0]),
        level=int(result.levels[0])
        if result.levels is not None and reading.kind == "levels"
        else None,
        threshold=None if many else calibration.threshold,
        towards=reading.classes[column if reading.positive is None else reading.positive],
        informed=bool(result.informed[0]),
        decision=float(result.decisions[0, column]),
        baseline=breakdown.baseline,
        slope=calibration.slope,
        intercept=calibration.intercepts[column] if calibration.intercepts else None,
        measure=breakdown.measure,
        reasons=_reasons(model, text, breakdown) if len(text.tokens.words) else (),
        neighbours=_neighbours(model, breakdown),
        punctuation=dict(zip(NAMES, count_punctuation(text)[0].tolist(), strict=True)),
    )


def explain_if_able(model: Model, row: str | Row) -> Explanation | None:
    """None for a method that cannot say why, such as a network or a forest."""
    try:
        return explain(model, row)
    except SasiError:
        return None


def _reasons(model: Model, text: Texts, breakdown: Breakdown) -> tuple[Reason, ...]:
    amounts: dict[Clue, float] = defaultdict(float)
    spans: dict[Clue, set[Span]] = defaultdict(set)
    for view, (columns, added) in zip(model.scorer.views, breakdown.contributions, strict=True):
        order = np.argsort(-np.abs(added), kind="stable")
        named = order[:_MOST_NAMED_PATTERNS] if view.slow_to_describe else order
        clues = view.describe(text, columns[named].tolist())
        for clue, amount in zip(clues, added[named].tolist(), strict=True):
            amounts[clue] += amount
            spans[clue].update(clue.spans)
        if len(named) < len(order):
            amounts[Clue("rest", "all other patterns that match")] += float(
                added[order[len(named) :]].sum()
            )
    reasons = (
        Reason(clue.kind, clue.feature, amount, tuple(sorted(spans[clue])), clue.match, clue.value)
        for clue, amount in amounts.items()
    )
    return tuple(sorted(reasons, key=lambda r: (r.kind == "rest", -abs(r.contribution))))


def _neighbours(model: Model, breakdown: Breakdown) -> tuple[Neighbour, ...]:
    if not (known := model.examples):
        return ()
    return tuple(
        Neighbour(
            known.texts[v.row], known.labels[v.row], v.distance, v.share, bool(known.added[v.row])
        )
        for v in breakdown.votes
    )
