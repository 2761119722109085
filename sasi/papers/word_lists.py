"""Lists of words and phrases, and sentiment lexicons, from users' files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, wraps
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from sasi.errors import SasiError
from sasi.files.atomic import PathName
from sasi.files.cells import as_name, as_number, is_missing
from sasi.files.columns import find_column
from sasi.files.reading import read_records
from sasi.stored import Stored
from sasi.text.names import Entities
from sasi.text.ragged import row_counts
from sasi.text.tokens import Tokens

T = TypeVar("T")


def once_per_file(read: Callable[..., T]) -> Callable[..., T]:
    """Keep the last results of `read(path, ...)` for as long as the file is unchanged."""

    @lru_cache(maxsize=2)
    def kept(state: object, *arguments: Any) -> T:
        return read(*arguments)

    @wraps(read)
    def reader(path: str, *more: Any) -> T:
        state = None
        if Path(path).is_file():
            status = Path(path).stat()
            state = (Path(path).resolve(), status.st_mtime_ns, status.st_size)
        return kept(state, path, *more)

    return reader


_WORD = ("word", "words", "term", "token", "phrase", "slang", "text")
_SCORE = ("score", "valence", "polarity", "sentiment", "value", "weight")
_SIGNS = {"positive": 1, "pos": 1, "negative": -1, "neg": -1, "neutral": 0, "both": 0}
_MPQA = re.compile(r"type=(weak|strong)subj .*?\bword1=(\S+) .*\bpriorpolarity=(\w+)")


def read_word_list(path: PathName) -> list[str]:
    """One word or phrase a line, or a table's `word` column, or else its first."""
    words = [word for word, _ in _entries(path)]
    if not words:
        raise SasiError(f"{path} holds no words; give one word or phrase a line")
    return words


def read_valences(path: PathName) -> dict[str, float]:
    """An MPQA file, or a table of words and scores, as `sasi lexicon`, VADER and AFINN have.

    A word that is listed twice gets the mean, and a neutral one is left out.
    """
    scores = defaultdict(list)
    for entry, cell in _entries(path):
        word = entry
        if clue := _MPQA.match(entry):
            strength, word, polarity = clue.groups()
            # One published line says "weakneg".
            sign = _SIGNS.get(polarity.removeprefix("weak").removeprefix("strong"))
            score = None if sign is None else sign * (2.0 if strength == "strong" else 1.0)
        else:
            if cell is None and len(spaced := word.rsplit(maxsplit=1)) == 2:
                word, cell = spaced
            score = _score(cell)
        if score is None:
            raise SasiError(
                f"{path}: the entry {entry[:60]!r} has no score; a lexicon is an MPQA file, or a "
                "table with the columns word and score (a number, positive or negative)"
            )
        scores[word.lower()].append(score)
    valences = {word: mean for word, given in scores.items() if (mean := fmean(given))}
    if not valences:
        raise SasiError(f"{path} holds no positive or negative word; give a sentiment lexicon")
    return valences


def _score(cell: Any) -> float | None:
    return _SIGNS.get(str(cell).strip().lower(), as_number(cell))


def _entries(path: PathName) -> Iterator[tuple[str, Any]]:
    """Each word, with the cell of its score if the file has one."""
    records = filter(None, read_records(path, _WORD))
    if (first := next(records, None)) is None:
        return
    word, score = find_column(first, _WORD), find_column(first, _SCORE)
    if word is None:
        word, second, *_ = [*first, None]
        # Published lists have no header, so their first entry has been read as one.
        if second is None or _score(second) is not None:
            yield word, second
        score = score or second
    for record in chain([first], records):
        if not is_missing(record.get(word)):
            yield as_name(record[word]), record.get(score)


@dataclass(eq=False)
class Phrases(Stored, name="phrases", saves="names"):
    """Found as names are: whole, and in any case."""

    names: Entities

    @staticmethod
    def of(phrases: Iterable[str]) -> "Phrases":
        # Every mention is the same token, so an entry such as "@ss" would match them all.
        return Phrases(Entities({p: "product" for p in phrases if not p.startswith("@")}))

    def find(self, tokens: Tokens) -> np.ndarray:
        """For each token, whether it is part of a listed phrase."""
        marks = np.zeros(len(tokens.words), np.uint8)
        self.names.mark(tokens, marks)
        return marks > 0

    def count(self, tokens: Tokens) -> np.ndarray:
        return row_counts(self.find(tokens), tokens.offsets)

    def spans(self, tokens: Tokens) -> tuple[tuple[int, int], ...]:
        return tokens.spans(np.flatnonzero(self.find(tokens)))


@once_per_file
def read_phrases(path: str) -> Phrases:
    return Phrases.of(read_word_list(path))
