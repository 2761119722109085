"""The pieces in which a file is read: small enough to stream, and to send to another process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from sasi.errors import SasiError
from sasi.files.rows import Columns, Row

# A row as it stands in the file, with all its columns.
Record = dict[str, Any]
# The line on which each record starts, and the records.
Parsed = tuple[Sequence[int], list[Record]]

T = TypeVar("T")

CHUNK_ROWS = 4096
CHUNK_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class Batch:
    """A chunk once read. The three lists are parallel."""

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
    headed: bool | None = None  # in a table: True if its header is sure, False if it is a guess
    within: str = ""  # in JSON, the dotted name of the list that holds the rows
    drained: bool = False  # a pipe had no more to give, so whoever writes to it may be waiting
    columns: Columns = field(default_factory=Columns)

    @property
    def text_column(self) -> str | None:
        return self.columns.taken.get("text")

    def read(self) -> Batch:
        lines, records = self.parse()
        rows: list[Row] = []
        try:
            rows.extend(self.columns.rows(records))
        except SasiError as error:
            raise SasiError(f"{self.name}, {self.unit} {lines[len(rows)]}: {error}") from None
        return Batch(lines, records, rows)


class NoRecords(list[Record]):
    """An empty batch that still has columns, so that a table with no rows gets its header."""

    def __init__(self, headings: Iterable[str]) -> None:
        self.headings = tuple(headings)


def in_batches(items: Iterable[T], size: int = CHUNK_ROWS) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def keys_of(records: Iterable[Record]) -> tuple[str, ...]:
    """Every key, in the order of first sight."""
    if isinstance(records, NoRecords):
        return records.headings
    layouts = dict.fromkeys(map(tuple, records))
    return tuple(dict.fromkeys(key for layout in layouts for key in layout))


def sliced(name: str, lines: Sequence[int], records: list[Record], **facts: Any) -> Iterator[Chunk]:
    """Chunks of records that are all in memory. `facts` are further fields of each."""
    headings, start, size = keys_of(records), 0, 0
    for stop, record in enumerate(records, 1):
        size += sum(len(value) for value in record.values() if isinstance(value, str))
        if stop - start == CHUNK_ROWS or size >= CHUNK_CHARACTERS or stop == len(records):
            part = slice(start, stop)
            parse: Any = partial(tuple, (lines[part], records[part]))
            yield Chunk(name, headings, parse, unit="row", **facts)
            start, size = stop, 0
