"""The baseline of the SASI papers (Tsur, Davidov & Rappoport 2010)."""

from dataclasses import dataclass, field

import numpy as np

from sasi.data.targets import Targets
from sasi.features.texts import Texts
from sasi.features.view import Block, Clue, View
from sasi.learners.learner import Breakdown, Learner, unfitted
from sasi.models.methods import Recipe, require
from sasi.papers.word_lists import Phrases, read_phrases


@dataclass
class FaintPraise(View, name="faint-praise", saves="praise most_stars"):
    needs = ("stars",)

    praise: Phrases
    most_stars: int

    def transform(self, texts: Texts) -> np.ndarray:
        stars = np.array(texts.column("stars", np.nan), float)
        praised = self.praise.count(texts.tokens) > 0
        return np.column_stack([stars < self.most_stars + 0.5, praised]).astype(float)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        spans = self.praise.spans(text.tokens)
        clues = (
            Clue("stars", "stars", value=text.column("stars")[0]),
            Clue("sentiment", "words of praise", spans, value=len(spans)),
        )
        return [clues[column] for column in columns]


@dataclass
class AllOf(Learner, name="all-of", saves="answers"):
    """Of two classes, firing means the positive one, and nothing is learned.

    Among many, it means the class on which it fires most often; the rest is the commonest other.
    """

    is_rule = True

    answers: np.ndarray = field(default_factory=unfitted)  # when it does not fire, and when it does

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        if targets.scheme.positive is not None:
            self.answers = np.array([[0.0], [1.0]])
            return
        fired = int((blocks[0].matrix.all(axis=1) @ targets.balanced_shares).argmax())
        sure = np.eye(len(targets.prior))
        self.answers = sure[[(targets.prior - sure[fired]).argmax(), fired]]

    def decide(self, blocks: list[Block]) -> np.ndarray:
        return self.answers[blocks[0].matrix.all(axis=1).astype(int)]

    def break_down(self, blocks: list[Block], column: int) -> Breakdown:
        """The conditions count only together, so they share the effect equally."""
        conditions, baseline = blocks[0].matrix.shape[1], float(self.answers[0, column])
        share = (self.decide(blocks)[0, column] - baseline) / conditions
        return Breakdown([(np.arange(conditions), np.full(conditions, share))], baseline)


# The papers name only the first five of their twenty or so.
PRAISE = """
great excellent best top exciting amazing awesome brilliant fantastic wonderful
perfect superb outstanding terrific fabulous marvelous incredible magnificent splendid greatest
"""


def star_sentiment(max_stars: int = 3, praise: str = "") -> Recipe:
    """A strongly positive word in a review of 1-3 stars; needs a stars column."""
    require(max_stars >= 1, "max_stars must be 1 or more")
    words = read_phrases(praise) if praise else Phrases.of(PRAISE.split())
    return Recipe([FaintPraise(words, max_stars)], AllOf(), needs_known_words=False)
