"""Views of what is known besides the text: other columns, and other models' scores."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from sasi.features.ngrams import Words
from sasi.features.texts import Texts
from sasi.features.view import Clue, View

STARS = (1, 2, 3, 4, 5)


@dataclass
class Stars(View, name="stars"):
    """One column for each whole number of stars; a row without stars has none."""

    needs = "stars"

    def transform(self, texts: Texts) -> np.ndarray:
        stars = np.floor(np.array(texts.column("stars", np.nan), float) + 0.5)
        return (stars.clip(STARS[0], STARS[-1])[:, None] == STARS).astype(float)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        return [Clue("stars", "stars", value=text.column("stars")[0])] * len(columns)


@dataclass
class Titles(View, name="titles"):
    """The word n-grams of the title."""

    needs: ClassVar[str | None] = "title"

    longest: int = 2

    def _titles(self, texts: Texts) -> Texts:
        return Texts(texts.column("title", ""), texts.settings)

    def transform(self, texts: Texts) -> sparse.csr_array:
        words = Words(longest=self.longest)
        return texts.remember(
            (self.stored_as, self.longest), lambda rows: words.transform(self._titles(rows))
        )

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        clues = Words(longest=self.longest).describe(self._titles(text), columns)
        return [replace(clue, kind="title", spans=()) for clue in clues]


@dataclass
class Stacked(View, name="stacked"):
    model: Any  # a fitted `Model`, which is saved inside the one that stacks it
    title: str

    def transform(self, texts: Texts) -> np.ndarray:
        return texts.remember(self.model, lambda t: self.model.predict(t.rows).probabilities)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        return [Clue("model", self.title)] * len(columns)
