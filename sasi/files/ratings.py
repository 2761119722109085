"""Ratings as sites spell them, and the scale that a file's ratings are on."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from sasi.files.cells import as_number
from sasi.files.columns import Sample, find_column, words_of

SCALES = (5, 10, 20, 100)
_NUMERALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NUMERAL = re.compile(rf"(?<![a-z])({'|'.join(_NUMERALS)})(?![a-z])")
_RATING = re.compile(
    r"(?<![a-z\d.,-])(\d{1,3}(?:[.,]\d+)?)(?![.,]?\d)\D{0,8}?"
    r"(?:(?:/|\b(?:of|von|sur|de|su|van) )\s*([1-9]\d{0,2})\b|(%)|\D*?(?=\d|$))"
)
_LONGEST = 60  # characters; a longer cell is a comment
_PLACEHOLDERS = (98, 99)  # survey codes for "no answer", unless the scale is 100
_STRAY_SHARE = 0.01
# Beside "rating" in a heading, these say that it is not the writer's own.
_OF_MANY = {"average", "avg", "mean", "count", "number", "num", "total"}


@lru_cache(1024)
def _read(cell: str) -> tuple[float | None, int | None]:
    """The rating, and its scale if that is spelled too."""
    cell = {"True": "1/1", "False": "0/1"}.get(cell.title(), cell)  # recommended, or not
    cell = _NUMERAL.sub(lambda word: str(_NUMERALS.index(word[0]) + 1), cell.lower())
    if (number := as_number(cell)) is not None or len(cell) > _LONGEST:
        return number, None
    if found := _RATING.search(cell):
        return as_number(found[1]), 100 if found[3] else int(found[2] or 0) or None
    return sum(map(cell.count, "★⭐🌟*")) + cell.count("½") / 2 or None, None


def scale_of(cells: Iterable[str]) -> int | None:
    """The smallest usual scale that holds a column's ratings. None if it has no ratings."""
    read = [(value, scale) for value, scale in map(_read, cells) if value is not None]
    if spelled := [scale for _, scale in read if scale]:
        return max(spelled)
    values = sorted(x for x, _ in read if 0 <= x <= SCALES[-1] and x not in _PLACEHOLDERS)
    if not values:
        return None
    highest = values[-1 - int(len(values) * _STRAY_SHARE)]
    if values[0] < 1 and 0 < values[-1] <= 1:  # thumbs down and up, or a share
        return 1
    return next(scale for scale in SCALES if highest <= scale)


def rating_column(sample: Sample) -> str | None:
    """Failing a usual name, the only heading that speaks of a rating, or the overall one."""
    rated = [x for x in sample if words_of(x) & {"rating", "ratings", "stars", "star"}]
    rated = [x for x in rated if not words_of(x) & _OF_MANY and scale_of(map(str, sample[x]))]
    rated = [x for x in rated if "overall" in words_of(x)] or rated
    score = find_column(sample, ["score"])  # as app stores call it; elsewhere it is no rating
    if score and "predicted" not in sample and (scores := set(map(as_number, sample[score]))):
        rated = [score] if scores <= {1, 2, 3, 4, 5} else rated
    return rated[0] if len(rated) == 1 else None


@lru_cache(1024)
def read_rating(cell: str, scale: int | None, stated: str = "") -> Mapping[str, float]:
    """A row's `stars` and `stars_out_of`, or nothing. `stated` is the row's own scale."""
    value, own = _read(cell)
    own = own or int(as_number(stated) or 0)
    scale = own or scale or scale_of([cell])
    # A bare 0 usually stands for "not rated".
    if value is None or not scale or not 0 <= value <= scale or not (value or own or scale == 1):
        return {}
    return {"stars": value, "stars_out_of": scale}
