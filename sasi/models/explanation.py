"""Why a text got its score, taken from the same computation as the score."""

from dataclasses import asdict, dataclass
from typing import Any

from sasi.features.view import Span
from sasi.learners.learner import Measure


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
