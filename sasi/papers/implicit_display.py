"""Irony as implicit display (Utsumi 1996): an utterance that shows two of three signs.

The paper reasons over a knowledge base of the situation. Here English word lists and the rating
stand in for it: something went wrong if the rating is low or the text names a mishap.
"""

from dataclasses import dataclass

import numpy as np

from sasi.data.targets import Targets
from sasi.errors import SasiError
from sasi.features.metadata import stars_of_five
from sasi.features.texts import Texts
from sasi.features.view import Block, Clue, View
from sasi.learners.learner import Breakdown, Learner
from sasi.models.methods import Recipe, require
from sasi.papers.star_sentiment import PRAISE
from sasi.papers.word_lists import Phrases

SIGNS = (
    "alludes to a failed expectation",
    "breaks a pragmatic principle",
    "implies a negative attitude",
)
_LISTS = {
    "mishap": """broke, broken, died, dead, failed, fails, crashed, crashes, leaks, leaked, lost,
        losing, late, delay, delayed, cancelled, canceled, missed, missing, stuck, waiting, ignored,
        wrong, ruined, wasted, useless, refund, on hold, fell apart, stopped working,
        doesn't work""",
    "expectation": """supposed to, i thought, i expected, as expected, i was hoping, i hoped,
        would be nice, would have been nice, you'd think, so much for, what i needed, what i wanted,
        always wanted, looking forward, can't wait, as promised, as advertised, silly me, if only,
        i love it when, i love how, nothing like, way to go""",
    # Insincere, or too polite, where something went wrong.
    "praise": ",".join(PRAISE.split()) + ", love, nice, glad, fun, thanks, thank you, well done",
    # Rhetorical questions and understatements, which need no mishap.
    "flouting": """who needs, who knew, who would have, who doesn't, why bother, why would anyone,
        what could possibly, how hard can, isn't it, not exactly, a tad, minor detail""",
    # Interjections, hyperbole, and what stands for tone of voice in writing.
    "attitude": """oh, ah, wow, gee, yay, ugh, sigh, yeah right, of course, obviously, apparently,
        clearly, totally, absolutely, so much, a lot, ever, just, ..., ?!, !!!, 🙄, 😒, 🙃, 👏""",
}
_SENTENCE_ENDS = Phrases.of([".", "!", "?", "!!", "??"])


@dataclass
class Signs(View, name="implicit-display-signs", saves="lists most_stars"):
    """One column a sign, for the sentence that shows most. A mishap may stand in any sentence."""

    lists: dict[str, Phrases]
    most_stars: int

    def _marks(self, texts: Texts) -> np.ndarray:
        """Tokens x signs: the words that show each sign in their text's best sentence."""
        tokens = texts.tokens
        found = {name: phrases.find(tokens) for name, phrases in self.lists.items()}
        went_wrong = stars_of_five(texts) < self.most_stars + 0.5
        went_wrong[tokens.rows[found["mishap"]]] = True
        wrong = went_wrong[tokens.rows]
        breach = found["praise"] & wrong & ~found["expectation"] | found["flouting"]
        marks = np.column_stack([found["expectation"] & wrong, breach, found["attitude"]])

        opens = np.roll(_SENTENCE_ENDS.find(tokens), 1) | (np.diff(tokens.rows, prepend=-1) > 0)
        counts = np.logical_or.reduceat(marks, np.flatnonzero(opens)).sum(axis=1)
        order = np.argsort(-counts, kind="stable")
        best = order[np.unique(tokens.rows[opens][order], return_index=True)[1]]
        return marks & np.isin(opens.cumsum() - 1, best)[:, None]

    def transform(self, texts: Texts) -> np.ndarray:
        shown = np.zeros((len(texts), len(SIGNS)))
        places, signs = self._marks(texts).nonzero()
        shown[texts.tokens.rows[places], signs] = 1
        return shown

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        marks = self._marks(text)
        return [
            Clue("sign", SIGNS[c], text.tokens.spans(marks[:, c].nonzero()[0])) for c in columns
        ]


@dataclass
class ShareOfSigns(Learner, name="share-of-signs"):
    """The score is the share of the signs that a text shows, so two of three are flagged."""

    is_rule = True

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        if targets.scheme.positive is None:
            raise SasiError("implicit-display says ironic or not; give it two classes, or levels")

    def decide(self, blocks: list[Block]) -> np.ndarray:
        return blocks[0].matrix.mean(axis=1, keepdims=True)

    def break_down(self, blocks: list[Block], column: int) -> Breakdown:
        shown = np.flatnonzero(blocks[0].matrix[0])
        return Breakdown([(shown, np.full(len(shown), 1 / len(SIGNS)))])


def implicit_display(max_stars: int = 2) -> Recipe:
    """Two of three signs of irony, by word lists and the rating (Utsumi 1996)."""
    require(max_stars >= 0, "max_stars must be 1 or more, or 0 to ignore the rating")
    lists = {name: Phrases.of(map(str.strip, words.split(","))) for name, words in _LISTS.items()}
    return Recipe([Signs(lists, max_stars)], ShareOfSigns(), needs_known_words=False)
