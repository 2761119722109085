"""The one reader: any supported file as a stream of chunks.

for chunk in text_chunks(path):   # cheap, and the chunk can go to another process
    batch = chunk.read()          # batch.records as in the file, batch.rows canonical
"""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from sasi.errors import SasiError
from sasi.files.atomic import PathName
from sasi.files.chunks import Chunk, Record
from sasi.files.columns import check_asked, find_column, names_for, no_such_column
from sasi.files.decoding import decode, line_blocks
from sasi.files.delimited import delimited_chunks
from sasi.files.delimiters import find_layout
from sasi.files.lines import json_array_chunks, json_lines_chunks, plain_chunks
from sasi.files.parquet import parquet_chunks
from sasi.files.workbooks import workbook_chunks

Paths = PathName | Sequence[PathName]

DELIMITER_OF = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
JSON_LINES = (".jsonl", ".ndjson")

_GZIP = b"\x1f\x8b"
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_OBJECT = re.compile(r'\s*\{\s*(?:"[^\n]*"\s*:|\})')
_SECOND_ROW = re.compile(r"\s*\{[^\r\n]*\}\s*[\r\n]\S")
_JSON_ARRAY = re.compile(r'\s*\[\s*(?:\{\s*["}]|"(?:[^"\\\n]|\\.)*"\s*(?:,|\]\s*$)|\]\s*$)')


def as_paths(paths: Paths) -> list[PathName]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def display_name(path: PathName) -> str:
    return "standard input" if str(path) == "-" else str(path)


def extension(path: PathName) -> str:
    """`.csv` for both `a.CSV` and `a.csv.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: PathName) -> Iterator[Any]:
    """A file or standard input, as bytes that can be peeked at."""
    if str(path) == "-":
        stream: Any = sys.stdin.buffer
        yield stream if hasattr(stream, "peek") else io.BufferedReader(stream)
        return
    try:
        stream = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise SasiError(f"cannot read {path}: {error.strerror}; check the file's name") from None
    with stream:
        yield stream


def text_chunks(
    path: PathName,
    text_column: str | None = None,
    group_column: str | None = None,
    name: str | None = None,
) -> Generator[Chunk, None, None]:
    """A file of texts. If it lacks a named column, the usual names apply; see `read_chunks`."""
    chunks = _chunks(path, name or display_name(path), names_for("text", text_column))
    return with_text_column(chunks, text_column, group_column)


def with_text_column(
    chunks: Iterator[Chunk], text_column: str | None, group_column: str | None
) -> Generator[Chunk, None, None]:
    names, column = names_for("text", text_column), None
    for chunk in chunks:
        column = column or find_column(chunk.headings, names)
        if column is None:
            raise no_such_column(chunk.name, chunk.headings, "text", text_column)
        yield replace(chunk, text_column=column, group_column=group_column)


def read_chunks(
    paths: Paths, *, text_column: str | None = None, group_column: str | None = None
) -> Iterator[Chunk]:
    """Files of texts, in one pass. The first file must have any column that is named."""
    for position, path in enumerate(as_paths(paths)):
        chunks = text_chunks(path, text_column, group_column)
        yield from with_asked_columns(chunks, text_column, strict=position == 0)


def with_asked_columns(
    chunks: Iterator[Chunk], text_column: str | None, strict: bool
) -> Iterator[Chunk]:
    """One file's chunks. A named column that it lacks is an error if `strict`, else a note."""
    for index, chunk in enumerate(chunks):
        if index == 0:
            file = [(chunk.name, chunk.headings)]
            check_asked(file, "text", text_column, strict)
            check_asked(file, "group", chunk.group_column, strict)
        yield chunk


def read_records(path: PathName, names: Sequence[str] = ()) -> Iterator[Record]:
    """The rows of any table, as in the file. `names` are headings by which to know its header."""
    for chunk in _chunks(path, display_name(path), names or names_for("text", None)):
        yield from chunk.parse()[1]


def _chunks(path: PathName, name: str, names: Sequence[str]) -> Iterator[Chunk]:
    with open_bytes(path) as stream:
        try:
            if stream.peek(2).startswith(_GZIP):
                stream = gzip.GzipFile(fileobj=stream)
            start = stream.peek(4)
            if start.startswith(_WORKBOOK):
                yield from workbook_chunks(name, stream.read(), names)
            elif start.startswith(b"PAR1\x15"):
                unpacked = isinstance(stream, gzip.GzipFile)
                yield from parquet_chunks(name, io.BytesIO(stream.read()) if unpacked else stream)
            else:
                yield from _text_file(name, extension(path), decode(stream, name), names)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise SasiError(f"{name} is cut off or damaged ({error}); copy it again") from None


def _text_file(
    name: str, suffix: str, pieces: Iterator[str], names: Sequence[str]
) -> Iterator[Chunk]:
    """Go by the extension where it is telling, and otherwise by how the text starts."""
    start = ""
    for piece in pieces:
        start += piece
        if not piece.isspace():
            break
    if not start.strip():
        return iter(())
    pieces = chain([start], pieces)
    is_json = suffix in (".json", *JSON_LINES)
    if _JSON_ARRAY.match(start) or (suffix == ".json" and _is_one_document(start)):
        return json_array_chunks(name, "".join(pieces))
    blocks = line_blocks(pieces, name)
    head = next(blocks, [])
    if is_json or _JSON_OBJECT.match(start):
        return json_lines_chunks(name, chain([head], blocks))
    layout = find_layout(head, names, DELIMITER_OF.get(suffix))
    if layout is None:
        return plain_chunks(name, chain([head], blocks))
    return delimited_chunks(name, head, chain.from_iterable(blocks), layout, names)


def _is_one_document(start: str) -> bool:
    """Files named .json often hold JSON Lines instead, whose second line starts a row too."""
    return start.lstrip().startswith(("[", "{")) and not _SECOND_ROW.match(start)
