"""Whether a sentiment tool takes a text for positive: the user's own tool, or else VADER."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from sasi.detector.languages import language_of
from sasi.files.cells import as_number
from sasi.files.rows import Row

_POSITIVE = 0.05  # VADER's own cut, on its scale from -1 to 1
_CHARACTERS_READ = 3000  # its time grows with the square of a text's length
_SCALES = ((0, 1), (1, 5), (0, 2), (0, 4), (0, 5), (1, 7), (0, 10), (0, 100))
_SAYS_OTHERWISE = re.compile(
    r"\b(?:n[eé]g|neu|mix|no|un|dis|bad|poor|sad|ang|frustr|detractor|passive|false)|^(?:-+|:-?\()$"
)
_SAYS_POSITIVE = re.compile(
    r"\b(?:pos\b|positi|happy|satisf|good|great|excellent|joy|promoter|true|yes)|^(?:\++|:-?\))$"
)
_NUMBER = re.compile(r"-?(?:\d+(?:[.,]\d+)?|\.\d+)")


@dataclass(frozen=True)
class Sentiment:
    """What an export's sentiment column holds. A number means nothing without the others."""

    has_column: bool = False
    lowest: float = math.inf
    highest: float = -math.inf

    @staticmethod
    def of(rows: Iterable[Row]) -> "Sentiment":
        cells = {row["sentiment"] for row in rows if "sentiment" in row}
        numbers = [value for value in map(_read, cells) if isinstance(value, float)]
        return Sentiment(bool(cells), min([math.inf, *numbers]), max([-math.inf, *numbers]))

    def __add__(self, other: "Sentiment") -> "Sentiment":
        ends = min(self.lowest, other.lowest), max(self.highest, other.highest)
        return Sentiment(self.has_column or other.has_column, *ends)

    @property
    def cut(self) -> float:
        """Higher numbers are positive: the middle of the smallest usual scale that holds them."""
        if self.lowest < 0:
            return _POSITIVE
        fitting = (ends for ends in _SCALES if ends[0] <= self.lowest and self.highest <= ends[1])
        return sum(next(fitting, (0, self.highest))) / 2

    @property
    def source(self) -> str:
        if not self.has_column:
            return "the VADER sentiment lexicon"
        return "your sentiment column" + f" (above {self.cut:g})" * math.isfinite(self.lowest)

    def reads_positive(self, row: Row) -> bool | None:
        """None for an empty or unknown cell and, since VADER knows no other, outside English."""
        if self.has_column:
            value = _read(row.get("sentiment", ""))
            return value > self.cut if isinstance(value, float) else value
        if language_of(text := row["text"][:_CHARACTERS_READ]) != "en":
            return None
        return _vader().polarity_scores(text)["compound"] >= _POSITIVE


@lru_cache(1024)
def _read(cell: str) -> bool | float | None:
    """A word wins over a number beside it, as in `POSITIVE (0.98)`."""
    words = cell[:100].lower().replace("_", " ").replace("−", "-").strip()
    if _SAYS_OTHERWISE.search(words):
        return False
    if _SAYS_POSITIVE.search(words):
        return True
    number, inside = as_number(words), _NUMBER.findall(words)  # as in `4 stars` and `LABEL_2`
    if number is None and inside:
        number = as_number(inside[0])
    return None if number is None else float(number)


@cache
def _vader() -> Any:
    """Hutto & Gilbert (2014)."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()
