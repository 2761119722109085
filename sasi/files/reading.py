"""The one reader: any supported file as a stream of chunks. `Input` gives their columns a role."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from sasi.errors import SasiError
from sasi.files.atomic import PathName
from sasi.files.chunks import Chunk, Record, sliced
from sasi.files.columns import USUAL_NAMES, ReadOptions, find_column
from sasi.files.decoding import TextStream
from sasi.files.delimited import delimited_chunks, find_layout
from sasi.files.lines import LABEL_PREFIX, json_chunks, json_lines_chunks, plain_chunks
from sasi.files.parquet import parquet_chunks
from sasi.files.workbooks import workbook_chunks

DELIMITER_OF = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
JSON_LINES = (".jsonl", ".ndjson")

_GZIP = b"\x1f\x8b"
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_OBJECT = re.compile(r'\s*\{\s*(?:"[^\n]*"\s*:|\})')
_SECOND_ROW = re.compile(r"\s*\{[^\r\n]*\}\s*[\r\n]\S")
_JSON_ARRAY = re.compile(r'\s*\[\s*(?:\{\s*["}]|"(?:[^"\\\n]|\\.)*"\s*(?:,|\]\s*$)|\]\s*$)')
_TELLING_CHARACTERS = 4096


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


def read_records(path: PathName, names: Sequence[str] = ()) -> Iterator[Record]:
    """The rows of any table, as in the file. `names` are headings by which to know its header."""
    for chunk in file_chunks(path, display_name(path), names or USUAL_NAMES["text"], ReadOptions()):
        yield from chunk.parse()[1]


def file_chunks(
    path: PathName, name: str, names: Sequence[str], options: ReadOptions, whole: bool = False
) -> Iterator[Chunk]:
    """`names` are the text column's. With `whole`, all of the file is one text."""
    with open_bytes(path) as stream:
        try:
            if stream.peek(2).startswith(_GZIP):
                stream = gzip.GzipFile(fileobj=stream)
            start = stream.peek(5)
            if start.startswith(_WORKBOOK):
                yield from workbook_chunks(name, stream.read(), names, options)
            elif start.startswith(b"PAR1\x15"):
                unpacked = isinstance(stream, gzip.GzipFile)
                yield from parquet_chunks(name, io.BytesIO(stream.read()) if unpacked else stream)
            else:
                marked = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
                text = TextStream(stream, name, "utf-16" if marked else options.encoding)
                if whole:
                    yield from sliced(
                        name, [1], [{"text": "".join(text.pieces()).lstrip("\ufeff")}]
                    )
                    return
                for chunk in _text_file(text, extension(path), names, options.no_header):
                    yield replace(chunk, drained=text.drained)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise SasiError(f"{name} is cut off or damaged ({error}); copy it again") from None


def _text_file(
    text: TextStream, suffix: str, names: Sequence[str], no_header: bool
) -> Iterator[Chunk]:
    """Go by the extension where it is telling, and otherwise by how the text starts."""
    name, pieces, start = text.name, text.pieces(), ""
    while not _shows_format(start, names) and (piece := next(pieces, None)) is not None:
        start = (start + piece).lstrip("\ufeff")
    if not start.strip():
        return iter(())
    if suffix == ".js":  # Twitter's archive assigns its JSON to a variable
        start = start.partition("=")[2]
    if _JSON_ARRAY.match(start) or _is_one_document(start, suffix):
        return json_chunks(name, "".join([start, *pieces]), names)
    blocks = text.blocks(chain([start], pieces))
    blocks = chain([head := next(blocks, [""])], blocks)
    if suffix in (".json", *JSON_LINES) or _JSON_OBJECT.match(start):
        return json_lines_chunks(name, blocks, names)
    layout = find_layout(head, names, DELIMITER_OF.get(suffix), no_header)
    if layout is None or LABEL_PREFIX.search(head[0]):
        return plain_chunks(name, blocks)
    return delimited_chunks(name, head, text.lines(blocks), layout, names, lambda: text.waiting)


def _shows_format(start: str, names: Sequence[str]) -> bool:
    """From a pipe, one line is enough, unless it may be a header or open a JSON document."""
    line, ended, rest = start.lstrip().partition("\n")
    if "\n" in rest.lstrip() or len(line) + len(rest) > _TELLING_CHARACTERS:
        return True
    cells = re.split('"?[\t,;|]"?', line.strip('"\r'))
    may_head = cells[1:] and find_column(cells, names)
    return bool(ended) and line.strip() not in "[{" and not may_head


def _is_one_document(start: str, suffix: str) -> bool:
    """Files named .json often hold JSON Lines instead, whose second line starts a row too."""
    if suffix != ".json":
        return bool(re.match(r'\s*\{[ \t]*[\r\n]\s*"', start))
    return start.lstrip().startswith(("[", "{")) and not _SECOND_ROW.match(start)
