"""The pieces in which a file is read: small enough to stream, and to send to another process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sasi.errors import SasiError
from sasi.files.rows import Row, canonical_row

# A row as it stands in the file, with all its columns.
Record = dict[str, Any]
# The line on which each record starts, and the records.
Parsed = tuple[Sequence[int], list[Record]]

CHUNK_ROWS = 4096
CHUNK_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class Batch:
    """A chunk once read. The three lists run in step."""

    lines: Sequence[int]
    records: list[Record]
    rows: list[Row]


@dataclass(frozen=True)
class Chunk:
    """Some rows of the file `name`. It pickles cheaply; `read` does the work.

    `headings` are the file's columns; in JSON, the keys of its first rows. `typed` says whether
    the format tells the number 1 from the text "1". `unit` is what its places count.
    """

    name: str
    headings: tuple[str, ...]
    parse: Callable[[], Parsed]
    typed: bool = True
    unit: str = "line"
    text_column: str | None = None
    group_column: str | None = None
    keep: tuple[str, ...] = ()

    def read(self) -> Batch:
        lines, records = self.parse()
        rows: list[Row] = []
        try:
            for record in records:
                rows.append(canonical_row(record, self.text_column, self.group_column, self.keep))
        except SasiError as error:
            raise SasiError(f"{self.name}, {self.unit} {lines[len(rows)]}: {error}") from None
        return Batch(lines, records, rows)


def _already_parsed(lines: Sequence[int], records: list[Record]) -> Parsed:
    return lines, records


class NoRecords(list[Record]):
    """An empty batch that still has columns, so that a table with no rows gets its header."""

    def __init__(self, headings: Iterable[str]) -> None:
        self.headings = tuple(headings)


def keys_of(records: Iterable[Record]) -> tuple[str, ...]:
    """Every key, in the order of first sight."""
    if isinstance(records, NoRecords):
        return records.headings
    layouts = dict.fromkeys(map(tuple, records))
    return tuple(dict.fromkeys(key for layout in layouts for key in layout))


def sliced(name: str, lines: Sequence[int], records: list[Record]) -> Iterator[Chunk]:
    """Chunks of records that are all in memory."""
    headings, start, size = keys_of(records), 0, 0
    for stop, record in enumerate(records, 1):
        size += sum(len(value) for value in record.values() if isinstance(value, str))
        if stop - start == CHUNK_ROWS or size >= CHUNK_CHARACTERS or stop == len(records):
            part = slice(start, stop)
            parse = partial(_already_parsed, lines[part], records[part])
            yield Chunk(name, headings, parse, unit="row")
            start, size = stop, 0
