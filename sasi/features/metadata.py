"""Views of what is known besides the text: other columns, and other models' scores."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from sasi.data.targets import Targets
from sasi.features.ngrams import Words
from sasi.features.texts import Matrix, Texts
from sasi.features.view import Clue, View
from sasi.files.cells import as_number
from sasi.files.rows import kept_key

STARS = (1, 2, 3, 4, 5)
_MOSTLY = 0.9


def stars_of_five(texts: Texts) -> np.ndarray:
    """Each row's rating on a scale of five, or NaN."""
    stars, scale = (np.array(texts.column(key, np.nan), float) for key in ("stars", "stars_out_of"))
    return stars * 5 / scale


@dataclass
class Stars(View, name="stars", saves="rescales"):
    """One column for each whole number of stars; a row without stars has none."""

    rescales: bool = False  # models of sasi 0.2 took every rating as out of five

    needs = ("stars",)

    def fit(self, texts: Texts, targets: Targets) -> None:
        self.rescales = True

    def transform(self, texts: Texts) -> np.ndarray:
        given = np.array(texts.column("stars", np.nan), float)
        stars = np.floor((stars_of_five(texts) if self.rescales else given) + 0.5)
        return (stars.clip(STARS[0], STARS[-1])[:, None] == STARS).astype(float)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        return [Clue("stars", "stars", value=text.column("stars")[0])] * len(columns)


@dataclass
class Titles(View, name="titles", saves="longest"):
    """The word n-grams of the title."""

    longest: int = 2

    @property
    def needs(self) -> tuple[str, ...]:
        return ("title",)

    def transform(self, texts: Texts) -> sparse.csr_array:
        return _word_ngrams(texts, "title", self.longest)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        clues = Words(longest=self.longest).describe(_cells(text, "title"), columns)
        return [replace(clue, kind="title", spans=()) for clue in clues]


@dataclass
class Column(View, name="column", saves="heading middle"):
    """Any other column: a measurement if it holds numbers, and otherwise its word n-grams."""

    heading: str
    middle: float | None = None  # stands in for a missing number; None in a column of text

    @property
    def needs(self) -> tuple[str, ...]:
        return (kept_key(self.heading),)

    def fit(self, texts: Texts, targets: Targets) -> None:
        cells = [cell for cell in texts.column(*self.needs) if cell is not None]
        numbers = [number for number in map(as_number, cells) if number is not None]
        if len(numbers) > _MOSTLY * len(cells):
            self.middle = float(np.median(numbers))

    def transform(self, texts: Texts) -> Matrix:
        if self.middle is None:
            return _word_ngrams(texts, self.needs[0], 2)
        numbers = np.array(list(map(as_number, texts.column(*self.needs))), float)
        # Counts and prices have long tails.
        return np.arcsinh(np.nan_to_num(numbers, nan=self.middle))[:, None]

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        if self.middle is not None:
            return [Clue("column", self.heading, value=as_number(text.column(*self.needs)[0]))]
        clues = Words().describe(_cells(text, *self.needs), columns)
        return [Clue("column", f'{self.heading} "{clue.feature}"') for clue in clues]


def _cells(texts: Texts, key: str) -> Texts:
    return Texts(texts.column(key, ""), texts.settings)


def _word_ngrams(texts: Texts, key: str, longest: int) -> sparse.csr_array:
    words = Words(longest=longest)
    return texts.remember((key, longest), lambda rows: words.transform(_cells(rows, key)))


@dataclass
class Stacked(View, name="stacked", saves="model title"):
    model: Any  # a fitted `Model`, which is saved inside the one that stacks it
    title: str

    @property
    def needs(self) -> tuple[str, ...]:
        return self.model.columns

    @property
    def threaded(self) -> bool:
        return self.model.threaded

    def transform(self, texts: Texts) -> np.ndarray:
        return texts.remember(self.model, lambda t: self.model.predict(t.rows).probabilities)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        return [Clue("model", self.title)] * len(columns)
