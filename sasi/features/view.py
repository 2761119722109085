"""What every view offers: a matrix for the learners, and its columns in words."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from sasi.data.targets import Targets
from sasi.features.texts import Matrix, Texts
from sasi.stored import Stored

Span = tuple[int, int]  # characters of the cleaned text


class Block(NamedTuple):
    """One view's matrix, with the weight that the method gives the view."""

    matrix: Matrix
    weight: float

    def take(self, rows: np.ndarray) -> "Block":
        if isinstance(self.matrix, np.ndarray) and np.isfortran(self.matrix):
            # Match values lie in column order, and are taken far faster if they stay so.
            return Block(self.matrix.T.take(rows, axis=1).T, self.weight)
        return Block(self.matrix[rows], self.weight)


@dataclass(frozen=True)
class Clue:
    """A feature as a person would name it. Columns with equal clues are explained as one."""

    kind: str  # "word", "phrase", "pattern", "punctuation", ...
    feature: str
    spans: tuple[Span, ...] = field(default=(), compare=False)
    match: str | None = None  # a pattern's: "exact", "sparse" or "incomplete"
    value: float | None = None


@dataclass
class View(Stored, saves="weight"):
    slow_to_describe: ClassVar[bool] = False

    weight: float = field(default=1.0, kw_only=True)

    @property
    def needs(self) -> tuple[str, ...]:
        """The keys of a row that it cannot do without, besides the text."""
        return ()

    @property
    def threaded(self) -> bool:
        """Whether it spreads over the cores by itself."""
        return False

    def fit(self, texts: Texts, targets: Targets) -> None:
        """Learn what the view needs from the training texts; most need nothing."""

    def transform(self, texts: Texts) -> Matrix:
        """Sparse for the presence of features, dense for measurements."""
        raise NotImplementedError

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        """Name the given columns of a batch of one text."""
        raise NotImplementedError
