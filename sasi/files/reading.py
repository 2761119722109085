"""The one reader: any supported file as a stream of chunks. `Input` gives their columns a role."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from sasi.errors import SasiError
from sasi.files.atomic import PathName
from sasi.files.chunks import Chunk, Record, sliced
from sasi.files.columns import USUAL_NAMES, ReadOptions
from sasi.files.delimited import delimited_chunks
from sasi.files.lines import LABEL_PREFIX, json_chunks, json_lines_chunks, plain_chunks
from sasi.files.parquet import parquet_chunks
from sasi.files.rows import MAX_TEXT_CHARACTERS
from sasi.files.tables import find_layout, headless_layout
from sasi.files.workbooks import workbook_chunks
from sasi.progress import log

DELIMITER_OF = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
JSON_LINES = (".jsonl", ".ndjson")
BLOCK_BYTES = 1 << 19
# Room for the longest text in JSON escapes, at twelve characters an emoji.
MAX_LINE_CHARACTERS = 13 * MAX_TEXT_CHARACTERS

_GZIP = b"\x1f\x8b"
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_OBJECT = re.compile(r'\s*\{\s*(?:"[^\n]*"\s*:|\})')
_SECOND_ROW = re.compile(r"\s*\{[^\r\n]*\}\s*[\r\n]\S")
_JSON_ARRAY = re.compile(r'\s*\[\s*(?:\{\s*["}]|"(?:[^"\\\n]|\\.)*"\s*(?:,|\]\s*$)|\]\s*$)')
_SCRIPT = re.compile(
    r'\s*(?:(?:var|let|const) )?[\w.$]+ ?= ?(?=\[\s*[{\]]|\{\s*")'
)  # JSON, assigned
_REST_OF_LINE = re.compile(rb"[^\r\n]*")
# Not Western text in Windows-1252: UTF-8, another script, or a capital that ends "café" on a Mac.
_NOT_WINDOWS = re.compile(
    rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80|\xf0\x9f|[\xc0-\xff][\x80-\xff]{3}(?<![\x84\x85\x92-\x94\xa0\xbb])|[a-z][\x8e\xc0-\xd6\xd8-\xde]"
)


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
                pieces = _decoded(stream, name, "utf-16" if marked else options.encoding)
                if whole:
                    yield from sliced(name, [1], [{"text": "".join(pieces).lstrip("\ufeff")}])
                else:
                    yield from _text_file(name, extension(path), pieces, names, options.no_header)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise SasiError(f"{name} is cut off or damaged ({error}); copy it again") from None


def _text_file(
    name: str, suffix: str, pieces: Iterator[str], names: Sequence[str], no_header: bool
) -> Iterator[Chunk]:
    """Go by the extension where it is telling, and otherwise by how the text starts."""
    start = ""
    for piece in pieces:
        start = (start + piece).lstrip("\ufeff")
        if start.strip():
            break
    else:
        return iter(())
    script = _SCRIPT.match(start)
    if script or _JSON_ARRAY.match(start) or _is_one_document(start, suffix):
        return json_chunks(name, "".join([start[script.end() if script else 0 :], *pieces]), names)
    blocks = _line_blocks(chain([start], pieces), name)
    head = next(blocks, [])
    if suffix in (".json", *JSON_LINES) or _JSON_OBJECT.match(start):
        return json_lines_chunks(name, chain([head], blocks), names)
    expected = DELIMITER_OF.get(suffix)
    layout = (headless_layout if no_header else find_layout)(head, names, expected)
    if (
        layout is None
        or LABEL_PREFIX.search(head[0])
        or (no_header and not (expected or layout.header[1:]))
    ):
        return plain_chunks(name, chain([head], blocks))
    return delimited_chunks(name, head, chain.from_iterable(blocks), layout, names)


def _is_one_document(start: str, suffix: str) -> bool:
    """Files named .json often hold JSON Lines instead, whose second line starts a row too."""
    if suffix != ".json":
        return bool(re.match(r'\s*\{[ \t]*[\r\n]\s*"', start))
    return start.lstrip().startswith(("[", "{")) and not _SECOND_ROW.match(start)


def _as_windows(error: Any) -> tuple[str, int]:
    """Excel's plain CSV is Windows-1252: read the rest of a line so, where it is not UTF-8."""
    end = _REST_OF_LINE.match(error.object, error.start).end()  # type: ignore[union-attr]
    text = error.object[error.start : end].decode("cp1252", "replace")
    if "\ufffd" in text or _NOT_WINDOWS.search(error.object, max(error.start - 1, 0), end):
        raise error
    return text, end


codecs.register_error("sasi-windows", _as_windows)


def _decoded(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")(
        "strict" if encoding else "sasi-windows"
    )
    line, block, said = 1, b" ", bool(encoding)
    while block:
        block = stream.read(BLOCK_BYTES)
        held = decoder.getstate()[0]
        try:
            piece = decoder.decode(block, not block)
            if piece.count("\0") * 10 > len(piece):
                raise UnicodeError
        except UnicodeError as error:
            before = (held + block)[: getattr(error, "start", 0)]
            line += before.count(b"\n") or before.count(b"\r")
            raise SasiError(
                f"{name}, line {line}: this is not text in {encoding or 'UTF-8'}; "
                "save it as UTF-8, or give `encoding=` its own, such as cp1252, mac-roman or gbk"
            ) from None
        if not (said or piece.isascii() or (held + block).startswith(piece.encode())):
            said = True
            log.info(
                f"{name}: reading what is not UTF-8 as Windows-1252; `encoding=` names another"
            )
        line += piece.count("\n") or piece.count("\r")
        yield piece


def _split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, this leaves U+2028 and its kin alone."""
    return io.StringIO(text, newline="").readlines()


def _line_blocks(pieces: Iterable[str], name: str) -> Iterator[list[str]]:
    """Whole lines, about a piece's worth at a time."""
    unfinished: list[str] = []
    count = 0
    for piece in pieces:
        # A "\r" at the very end may be half of "\r\n".
        end = max(piece.rfind("\n"), piece.rfind("\r", 0, -1)) + 1
        if end:
            lines = _split_lines("".join([*unfinished, piece[:end]]))
            unfinished = []
            count += len(lines)
            yield lines
        unfinished.append(piece[end:])
        if sum(map(len, unfinished)) > MAX_LINE_CHARACTERS:
            raise SasiError(
                f"{name}, line {count + 1}: the line is too long; the limit for one text is "
                f"{MAX_TEXT_CHARACTERS:,} characters, so split it into shorter texts"
            )
    if last := _split_lines("".join(unfinished)):
        yield last
