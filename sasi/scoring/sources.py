"""What to score and how: the job, its files, and the passages that each get a score."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sasi.data.labels import label_key
from sasi.errors import SasiError
from sasi.files.cells import cell_text
from sasi.files.chunks import CHUNK_ROWS, Chunk, Record
from sasi.files.columns import find_column
from sasi.files.reading import Paths, as_paths, display_name, text_chunks, with_asked_columns
from sasi.files.rows import Row
from sasi.files.writing import Encoder
from sasi.models.model import Model
from sasi.text.sentences import split_sentences


@dataclass(frozen=True)
class Options:
    sentences: bool = False
    language: str = "en"
    text_column: str | None = None
    group_column: str | None = None
    top: int | None = None  # write only this many rows, the likeliest
    positive: str | None = None  # among many classes, the one to rank
    report: bool = False  # gather what a report needs


@dataclass(frozen=True)
class Job:
    model: Model
    options: Options = Options()

    def sought_class(self) -> int | None:
        """The class that counts as flagged. Among many, there is one only if it was named."""
        reading, asked = self.model.reading, self.options.positive
        if asked is None:
            return reading.positive
        keys = [label_key(name) for name in reading.classes]
        if label_key(asked) in keys and reading.positive in (None, keys.index(label_key(asked))):
            return keys.index(label_key(asked))
        remedy = "name one of them" if reading.positive is None else "give it to `sasi train`"
        raise SasiError(f"--positive {asked}: this model knows {reading.describe()}; {remedy}")


@dataclass(frozen=True)
class Piece:
    chunk: Chunk
    first_row: int  # in its file, from 1; counted only where sentences have to name their row
    encode: Encoder
    opens_file: bool


@dataclass(frozen=True)
class Source:
    path: str  # absolute, since a worker may stand in another folder; or "-"
    name: str  # as the user gave it
    first: bool  # the first file must have any column that an option names

    def pieces(self, options: Options, encode: Encoder) -> Iterator[Piece]:
        chunks = text_chunks(self.path, options.text_column, options.group_column, self.name)
        row = 1
        checked = with_asked_columns(chunks, options.text_column, strict=self.first)
        for index, chunk in enumerate(checked):
            yield Piece(chunk, row, encode, opens_file=index == 0)
            if options.sentences:
                row += len(chunk.parse()[1])


def find_sources(paths: Paths) -> list[Source]:
    """The named files, and those that a pattern matches. A missing one is refused up front."""
    names = [name for path in as_paths(paths) for name in _matches(str(path))]
    return [
        Source(name if name == "-" else str(Path(name).absolute()), display_name(name), index == 0)
        for index, name in enumerate(names)
    ]


def _matches(pattern: str) -> list[str]:
    if pattern == "-":
        return [pattern]
    if Path(pattern).is_dir():
        files = Path(pattern) / "*"
        raise SasiError(f"cannot read {pattern}: it is a folder; name its files, as in '{files}'")
    if Path(pattern).exists():
        return [pattern]
    found = glob.glob(str(Path(pattern).expanduser()), recursive=True)  # noqa: PTH207
    if names := sorted(name for name in found if not Path(name).is_dir()):
        return names
    raise SasiError(f"cannot read {pattern}: no such file; check the name")


# A cell stands beside every sentence of its row, unless it is long and its copies would be bulky.
LONG_CELL, BULKY_COPIES = 1000, 1_000_000


@dataclass
class Passages:
    """The lists run in step, but whole texts have no `sources` and no `around`."""

    records: list[Record] = field(default_factory=list)  # the input's columns
    rows: list[Row] = field(default_factory=list)  # what the model reads
    sources: list[tuple[str, int, int | None]] = field(default_factory=list)
    around: list[tuple[str, str]] = field(default_factory=list)

    def source_columns(self, options: Options) -> dict[str, Any]:
        names = ("source_file", "source_row", "sentence_number") if options.sentences else ()
        return {name: [source[n] for source in self.sources] for n, name in enumerate(names)}


def passages_of(piece: Piece, options: Options) -> Iterator[Passages]:
    """A piece's passages, a few thousand at a time."""
    chunk = piece.chunk
    batch = chunk.read()
    if not options.sentences:
        yield Passages(batch.records, batch.rows)
        return
    passages, column = Passages(), str(chunk.text_column)
    pairs = zip(batch.records, batch.rows, strict=True)
    for row_number, (record, row) in enumerate(pairs, piece.first_row):
        sentences = split_sentences(row["text"], options.language) or [""]
        heading = column if column in record else find_column(record, [column]) or column
        first = record | {heading: ""}
        later, row = _for_copying(first, row, len(sentences))
        padded = ["", *sentences, ""]
        for number, sentence in enumerate(sentences, 1):
            if len(passages.rows) == CHUNK_ROWS:
                yield passages
                passages = Passages()
            own = (later if number > 1 else first) | {heading: sentence}
            passages.records.append(own if sentence else record)
            passages.rows.append(row | {"text": sentence})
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
