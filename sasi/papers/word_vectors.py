"""Word vectors from a word2vec, GloVe or fastText text file, read in a stream."""

import gzip
import io
import zlib
from collections.abc import Collection, Iterator
from itertools import chain, islice

import numpy as np

from sasi.errors import SasiError
from sasi.files.atomic import PathName
from sasi.files.reading import open_bytes
from sasi.text.characters import fold
from sasi.text.hashing import word_ids

MAX_DIMENSIONS = 10_000
_LONGEST_LINE = 30 * MAX_DIMENSIONS
_LINES_AT_ONCE = 2000

Line = tuple[int, str]


def read_word_vectors(
    path: PathName, wanted: Collection[int] | None = None, most: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the folded words (uint64) and their vectors (float32), in the file's order.

    Of words that differ only in case the first is kept, which in these files is the commonest.
    `wanted` keeps only those ids, and `most` stops the reading at that many words.
    """
    lines = _lines(path)
    promised, width, lines = _layout(path, lines)
    wanted = None if wanted is None else set(map(int, wanted))
    kept: dict[int, None] = {}
    vectors, count = [np.zeros((0, width), np.float32)], 0
    while len(kept) != most and (batch := list(islice(lines, _LINES_AT_ONCE))):
        count += len(batch)
        words, numbers = zip(*(_cut(path, line, width) for line in batch), strict=True)
        ids = word_ids(list(map(fold, words)))
        chosen = []
        for word_id, line in zip(ids.tolist(), numbers, strict=True):
            if word_id not in kept and (wanted is None or word_id in wanted) and len(kept) != most:
                kept[word_id] = None
                chosen.append(line)
        if chosen:
            vectors.append(_numbers(path, chosen))
    if count < promised and len(kept) != most:
        raise SasiError(
            f"{path} is cut off: its first line promises {promised:,} words, and it has "
            f"{count:,}; copy it again, or delete that line if you shortened the file"
        )
    return np.fromiter(kept, np.uint64, len(kept)), np.concatenate(vectors)


def _lines(path: PathName) -> Iterator[Line]:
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


def _layout(path: PathName, lines: Iterator[Line]) -> tuple[int, int, Iterator[Line]]:
    """How many words the header promises (GloVe has none), the dimensions, and the words' lines."""
    if (first := next(lines, None)) is None:
        raise SasiError(f"{path} is empty; give a word2vec, GloVe or fastText text file")
    fields = first[1].split(" ")
    promised, width = 0, len(fields) - 1
    if len(fields) == 2 and all(field.isdecimal() for field in fields):
        promised, width = map(int, fields)
    else:
        lines = chain([first], lines)
    if not 1 <= width <= MAX_DIMENSIONS:
        raise _not_vectors(path, first[0])
    if not promised and not _are_numbers(fields[1:]):
        raise _not_vectors(path, first[0])
    return promised, width, lines


def _cut(path: PathName, line: Line, width: int) -> tuple[str, Line]:
    """The word, and the line without it. A few of GloVe's words hold spaces."""
    number, text = line
    spare = text.count(" ") - width
    *word, rest = text.split(" ", max(spare, 0) + 1)
    if spare < 0 or (spare and _are_numbers(word[1:])):
        if "\ufffd" in text:
            raise _not_vectors(path, number)
        raise SasiError(
            f"{path}, line {number}: {width + spare} numbers follow the word, where the file's "
            f"vectors have {width}; correct the line, or copy the file again"
        )
    return " ".join(word), (number, rest)


def _numbers(path: PathName, lines: list[Line]) -> np.ndarray:
    try:
        vectors = np.loadtxt([text for _, text in lines], np.float32, None, " ", ndmin=2)
        if np.isfinite(vectors).all():
            return vectors
    except ValueError:
        pass
    if len(lines) > 1:  # again, one at a time, to name the line
        return np.concatenate([_numbers(path, [line]) for line in lines])
    raise SasiError(
        f"{path}, line {lines[0][0]}: the vector holds something that is not a finite number; "
        "correct or delete the line"
    )


def _are_numbers(fields: list[str]) -> bool:
    try:
        np.array(fields, float)
    except ValueError:
        return False
    return True


def _not_vectors(path: PathName, line: int) -> SasiError:
    return SasiError(
        f"{path}, line {line}: this is not a word followed by its numbers; give a word2vec, GloVe "
        "or fastText text file in UTF-8 (.txt or .vec, also gzipped), not a .bin or a .zip"
    )
