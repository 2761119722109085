"""The one writer. The extension picks the format; standard output gets JSON Lines.

encode = encoder_for(path)                 # can go to another process
with writing(path, inputs) as append:
    append(encode(rows))                   # once for each batch, in order
"""

import codecs
import csv
import gzip
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from sasi.errors import SasiError
from sasi.files import parquet, workbooks
from sasi.files.atomic import PathName, replacing
from sasi.files.cells import cell_text, guard, to_json
from sasi.files.chunks import CHUNK_ROWS, Record, in_batches, keys_of
from sasi.files.reading import DELIMITER_OF, JSON_LINES, extension

RowEncoder = Callable[[Sequence[Record]], Any]
Append = Callable[[Any], None]
Sheets = Mapping[str, Sequence[Sequence[Any]]]  # a workbook's further sheets, by title
_Sink = Callable[[IO[bytes], str], AbstractContextManager[Append]]


def encoder_for(path: PathName | None) -> RowEncoder:
    """The step that turns a batch of rows into what `writing` appends. Refuses unknown formats."""
    return _format(path)[0]


@contextmanager
def writing(
    path: PathName | None, inputs: Iterable[PathName | None] = (), sheets: Sheets | None = None
) -> Iterator[Append]:
    """Yield the function that appends an encoded batch. The file appears whole at the end."""
    sink = _format(path, sheets)[1]
    with ExitStack() as stack:
        output: Any = stack.enter_context(replacing(path or "-", inputs))
        if str(path).lower().endswith(".gz"):
            # No name and no time in the header: same rows, same bytes.
            output = stack.enter_context(gzip.GzipFile("", "wb", 3, output, mtime=0))
        yield stack.enter_context(sink(output, str(path)))


def write_rows(
    path: PathName | None,
    rows: Iterable[Record],
    inputs: Iterable[PathName | None] = (),
    sheets: Sheets | None = None,
) -> int:
    """Write rows in a stream, and return how many. None or `-` is standard output."""
    encode, count = encoder_for(path), 0
    with writing(path, inputs, sheets) as append:
        for batch in in_batches(rows, CHUNK_ROWS // 4):
            append(encode(batch))
            count += len(batch)
    return count


def _format(path: PathName | None, sheets: Sheets | None = None) -> tuple[RowEncoder, _Sink]:
    suffix = extension(path or "-")
    if suffix in ("", ".json", *JSON_LINES):
        return _encode_json_lines, _json_array if suffix == ".json" else _json_lines
    # One text a line would lose the other columns, so .txt is tab-separated, as in Excel.
    if delimiter := (DELIMITER_OF | {".txt": "\t"}).get(suffix):
        finish = partial(_write_delimited, delimiter)
        return partial(_encode_delimited, delimiter), partial(_spooled, finish)
    if suffix == ".xlsx":
        return list, partial(workbooks.writing_workbook, sheets or {})
    if suffix == ".parquet":
        parquet.arrow()
        return parquet.encode_parquet, partial(_spooled, parquet.write_parquet)
    raise SasiError(
        f"cannot write {path}: no format has the extension {suffix}; "
        "use .jsonl, .csv, .tsv, .xlsx, .json or .parquet"
    )


def _encode_json_lines(rows: Sequence[Record]) -> bytes:
    # Growing one buffer frees each of orjson's, which are far larger than a row.
    lines = bytearray()
    for row in rows:
        lines += to_json(row)
        lines += b"\n"
    return bytes(lines)


@contextmanager
def _json_lines(output: IO[bytes], name: str) -> Iterator[Append]:
    def append(lines: bytes) -> None:
        output.write(lines)
        if not name.lower().endswith(".gz"):  # a pipe's reader may be waiting
            output.flush()

    yield append


@contextmanager
def _json_array(output: IO[bytes], name: str) -> Iterator[Append]:
    separator = b"\n"

    def append(lines: bytes) -> None:
        nonlocal separator
        if lines:
            output.write(separator + lines[:-1].replace(b"\n", b",\n"))
            separator = b",\n"

    output.write(b"[")
    yield append
    output.write(b"\n]\n")


@contextmanager
def _spooled(finish: Callable[..., None], output: IO[bytes], name: str) -> Iterator[Append]:
    """Batches wait on disk, since the header comes first and the last row may add a column."""
    layouts, sizes = list[Any](), list[int]()

    def append(encoded: tuple[Any, bytes]) -> None:
        columns, payload = encoded
        if len(columns):
            layouts.append(layouts[-1] if layouts[-1:] == [columns] else columns)
            sizes.append(file.write(payload))

    # Beside the output, since the system's temporary folder may be small, or in memory.
    with tempfile.TemporaryFile(dir=Path(name).resolve().parent) as file:
        yield append
        file.seek(0)
        finish(output, layouts, map(file.read, sizes))


def _delimited_bytes(delimiter: str, columns: Iterable[Iterable[str]]) -> bytes:
    """What `csv.writer` would write; its loop over characters is three times slower."""
    quoted = [
        [
            '"' + cell.replace('"', '""') + '"'
            if delimiter in cell or '"' in cell or "\n" in cell or "\r" in cell
            else cell
            for cell in cells
        ]
        for cells in columns
    ]
    lines = [line or '""' for line in map(delimiter.join, zip(*quoted, strict=True))]
    return "\r\n".join([*lines, ""]).encode(errors="backslashreplace")


def _encode_delimited(delimiter: str, rows: Sequence[Record]) -> tuple[tuple[str, ...], bytes]:
    headings = keys_of(rows)
    columns = (_cells([row.get(heading) for row in rows]) for heading in headings)
    return headings, _delimited_bytes(delimiter, columns)


def _cells(values: list[Any]) -> Iterable[str]:
    kinds = set(map(type, values))
    if kinds <= {int, float}:
        return ["" if value != value else repr(value) for value in values]
    return map(guard, values if kinds == {str} else map(cell_text, values))


def _write_delimited(
    delimiter: str, output: IO[bytes], layouts: list[tuple[str, ...]], payloads: Iterable[bytes]
) -> None:
    if headings := tuple(dict.fromkeys(key for keys in layouts for key in keys)):
        # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
        output.write(codecs.BOM_UTF8 + _delimited_bytes(delimiter, (_cells([x]) for x in headings)))
    for keys, payload in zip(layouts, payloads, strict=True):
        if keys != headings:
            csv.field_size_limit(max(csv.field_size_limit(), len(payload)))
            rows = list(csv.reader(io.StringIO(payload.decode(), newline=""), delimiter=delimiter))
            cells = dict(zip(keys, zip(*rows, strict=True), strict=True))
            payload = _delimited_bytes(
                delimiter, (cells.get(x, [""] * len(rows)) for x in headings)
            )
        output.write(payload)
