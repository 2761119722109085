"""What to score and how: the job, its pieces, and the passages that each get a score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sasi.data.labels import label_key
from sasi.errors import SasiError
from sasi.files.cells import cell_text
from sasi.files.chunks import CHUNK_ROWS, Chunk, Record
from sasi.files.columns import find_column
from sasi.files.inputs import Input
from sasi.files.rows import Row
from sasi.files.writing import RowEncoder
from sasi.models.model import Model
from sasi.ranking.findings import Entry, sentences_for


@dataclass(frozen=True)
class ScoreOptions:
    sentences: bool = False
    language: str = "en"
    top: int | None = None  # write only this many rows, the likeliest
    positive: Any = None  # among many classes, the one to rank
    report: bool = False  # gather what a report needs
    reasons: bool = False  # explain every row
    numbered: bool = False  # add `scored_row`


@dataclass(frozen=True)
class Job:
    model: Model
    options: ScoreOptions = ScoreOptions()

    def sought_class(self) -> int | None:
        """The class that counts as flagged. Among many, there is one only if it was named."""
        scheme, asked = self.model.scheme, self.options.positive
        if asked is None:
            return scheme.positive
        keys = [label_key(name) for name in scheme.classes]
        if label_key(asked) in keys and scheme.positive in (None, keys.index(label_key(asked))):
            return keys.index(label_key(asked))
        remedy = "name one of them" if scheme.positive is None else "give it to `sasi train`"
        raise SasiError(f"`positive=` {asked}: this model knows {scheme.describe()}; {remedy}")


@dataclass(frozen=True)
class Piece:
    chunk: Chunk
    first_row: int  # in its file, from 1; counted only where sentences have to name their row
    encode: RowEncoder | None  # None keeps the rows as they are
    opens_file: bool

    @property
    def drained(self) -> bool:
        return self.chunk.drained


def pieces_of(given: Input, options: ScoreOptions, encode: RowEncoder | None) -> Iterator[Piece]:
    row = 1
    for index, chunk in enumerate(given.chunks(strict=given.first)):
        yield Piece(chunk, row, encode, opens_file=index == 0)
        if options.sentences:
            row += len(chunk.parse()[1])


# A cell stands beside every sentence of its row, unless it is long and its copies would be bulky.
LONG_CELL, BULKY_COPIES = 1000, 1_000_000
_SOURCE_COLUMNS = "source_file", "source_row", "sentence_number"


@dataclass
class Passages:
    """The lists are parallel, but whole texts have no `sources` and no `around`."""

    lines: Sequence[int]
    records: list[Record] = field(default_factory=list)  # the input's columns
    rows: list[Row] = field(default_factory=list)  # what the model reads
    sources: list[tuple[str, int, int | None]] = field(default_factory=list)
    around: list[tuple[str, str]] = field(default_factory=list)

    def source_columns(self, options: ScoreOptions) -> dict[str, Any]:
        names = _SOURCE_COLUMNS if options.sentences else ()
        return {name: [source[n] for source in self.sources] for n, name in enumerate(names)}

    def entry(self, place: int, file: str, options: ScoreOptions) -> Entry:
        added = {}
        if options.sentences:
            cells = *self.sources[place], *self.around[place]
            added = dict(zip((*_SOURCE_COLUMNS, "before", "after"), cells, strict=True))
        return Entry(self.rows[place], self.records[place], file, self.lines[place], added)


def passages_of(piece: Piece, job: Job) -> Iterator[Passages]:
    """A piece's passages, a few thousand at a time."""
    chunk, options = piece.chunk, job.options
    batch = chunk.read()
    if not options.sentences:
        yield Passages(batch.lines, batch.records, batch.rows)
        return
    lines: list[int] = []
    passages, column = Passages(lines), str(chunk.text_column)
    rows = zip(batch.lines, batch.records, batch.rows, strict=True)
    for row_number, (line, record, row) in enumerate(rows, piece.first_row):
        whole = row["text"]
        sentences = sentences_for(job.model, whole, options.language) or [""]
        heading = column if column in record else find_column(record, [column]) or column
        first = record | {heading: ""}
        later, row = _for_copying(first, row, len(sentences))
        padded = ["", *sentences, ""]
        for number, sentence in enumerate(sentences, 1):
            if len(passages.rows) == CHUNK_ROWS:
                yield passages
                passages = Passages(lines := [])
            lines.append(line)
            own = (later if number > 1 else first) | {heading: sentence}
            passages.records.append(own if sentence else record)
            passages.rows.append(row | {"text": sentence, "source_text": whole})
            passages.sources.append((chunk.name, row_number, number if sentence else None))
            passages.around.append((padded[number - 1], padded[number + 1]))
    yield passages


def _for_copying(record: Record, row: Row, copies: int) -> tuple[Record, Row]:
    """Without this, a long review beside a copy of itself would cost the square of its length."""
    if copies == 1:
        return record, row
    longest = max(LONG_CELL, BULKY_COPIES // copies)
    return (
        {key: None if len(cell_text(cell)) > longest else cell for key, cell in record.items()},
        {key: cell[:longest] if isinstance(cell, str) else cell for key, cell in row.items()},
    )
