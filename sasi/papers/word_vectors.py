"""Word vectors from a word2vec, GloVe or fastText text file, read in a stream."""

import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import chain

import numpy as np

from sasi.errors import SasiError
from sasi.files.atomic import PathName
from sasi.files.reading import open_bytes
from sasi.papers.word_lists import once_per_file
from sasi.text.characters import fold
from sasi.text.hashing import word_ids

MAX_DIMENSIONS = 10_000
_LONGEST_LINE = 30 * MAX_DIMENSIONS


@once_per_file
def read_word_vectors(path: PathName, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the first `most` folded words (uint64) and their vectors (float32).

    Of words that differ only in case the first is kept, which in these files is the commonest.
    """
    lines = _lines(path)
    if (first := next(lines, None)) is None:
        raise SasiError(f"{path} is empty; give a word2vec, GloVe or fastText text file")
    fields = first[1].split(" ")
    if len(fields) == 2 and all(field.isdecimal() for field in fields):
        promised, width = map(int, fields)
    else:  # GloVe has no header
        promised, width, lines = 0, len(_numbers(fields[1:])), chain([first], lines)
    if not 1 <= width <= MAX_DIMENSIONS:
        raise _not_vectors(path, first[0])
    kept: dict[str, np.ndarray] = {}
    for number, line in lines:
        word, *cells = line.rsplit(" ", width)  # a few of GloVe's words hold spaces
        vector = _numbers(cells)
        if len(vector) != width or (" " in word and len(_numbers(word.split(" ")[1:]))):
            raise _not_vectors(path, number, f"{width} finite numbers")
        kept.setdefault(fold(word), vector)
        promised -= 1
        if len(kept) == most:
            break
    if promised > 0 and len(kept) < most:
        raise SasiError(
            f"{path} is cut off: its first line promises {fields[0]} words; copy it again, or "
            "delete that line if you shortened the file"
        )
    return word_ids(list(kept)), np.array(list(kept.values()), np.float32).reshape(-1, width)


def _lines(path: PathName) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    with open_bytes(path) as stream:
        try:
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = gzip.GzipFile(fileobj=stream)
            # word2vec cuts long words in the middle of a character.
            text = io.TextIOWrapper(stream, "utf-8-sig", "replace", newline="\n")
            for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
                if "\0" in line or len(line) == _LONGEST_LINE:
                    raise _not_vectors(path, number)
                if line := line.replace("\t", " ").rstrip(" \r\n"):
                    yield number, line
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise SasiError(f"{path} is cut off or damaged ({error}); copy it again") from None


def _numbers(cells: list[str]) -> np.ndarray:
    """Empty, unless all are finite numbers."""
    try:
        numbers = np.array(cells, np.float32)
    except ValueError:
        return np.zeros(0)
    return numbers if np.isfinite(numbers).all() else np.zeros(0)


def _not_vectors(path: PathName, line: int, numbers: str = "its numbers") -> SasiError:
    return SasiError(
        f"{path}, line {line}: this is not a word followed by {numbers}; give a word2vec, GloVe "
        "or fastText text file in UTF-8 (.txt or .vec, also gzipped), not a .bin or a .zip"
    )
