"""Reading and writing Excel workbooks."""

import datetime
import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise, zip_longest
from typing import IO, Any

from sasi.errors import SasiError
from sasi.files import tables
from sasi.files.cells import Marked, as_whole, cell_text, filled, plain
from sasi.files.chunks import Chunk, Record, keys_of, sliced
from sasi.files.columns import ReadOptions, find_column, numbered
from sasi.progress import log

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_CELL_UNITS = 32_767  # of UTF-16, in which an emoji takes two
_CONTINUED = " (continued)"  # ends the heading of a column that holds the rest of long texts
_STYLES: dict[Any, dict[str, Any]] = {
    datetime.datetime: {"num_format": "yyyy-mm-dd hh:mm:ss", "valign": "top"},
    datetime.date: {"num_format": "yyyy-mm-dd", "valign": "top"},
    datetime.time: {"num_format": "hh:mm:ss", "valign": "top"},
    "cue": {"bold": True, "font_color": "#B3261E"},
    "complaint": {"underline": 1, "font_color": "#0B57D0"},
}
_EXACT_INTEGERS = 10**15  # Excel keeps fifteen digits
# A short sheet is for reading, so its long texts are wrapped.
_MOST_WRAPPED_ROWS, _WIDEST, _MOST_LINES, _LINE_POINTS = 5000, 60, 8, 15
# Calamine makes room for every cell up to the furthest, at some 40 bytes each.
_SPARE_CELLS, _ROOM_PER_CELL = 4_000_000, 30
_SPARE_BYTES, _PACKING = 50_000_000, 100
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_FILLED_CELL = re.compile(
    rb"""[<:]c\s(?:[^<>]{0,99}\s)?r=["']([A-Za-z]+)([0-9]{1,10})["'][^<>/]{0,99}>"""
)


def workbook_chunks(
    name: str, content: bytes, names: Sequence[str], options: ReadOptions
) -> Iterator[Chunk]:
    """The sheet asked for, else the first whose header has one of the names, else the first."""
    sheets = _sheets(name, content, options.sheet)
    if not sheets:
        return
    headed: dict[str, int] = {}
    for alone in () if options.no_header else (False, True):
        for title, rows in sheets.items():
            if (index := tables.named_header(rows[: tables.HEAD_ROWS], names, alone)) is not None:
                headed.setdefault(title, index)
    title = next(iter(headed or sheets))
    if len(sheets) > 1:
        log.info(f"{name} has {len(sheets)} sheets; reading only {title!r}. `sheet=` names another")
    rows, head = sheets[title], sheets[title][: tables.HEAD_ROWS]
    start, headings = 0, tables.unique_headings([None] * len(rows[0]))
    if not options.no_header or tables.is_plainly_headed(head, names):
        start = 1 + (headed[title] if headed else tables.first_full_row(head))
        headings = tuple(str(as_whole(cell)).strip() for cell in rows[start - 1])
    header, body = tables.Header.of(headings), enumerate(rows[start:], start + 1)
    numbers = [n for n, cells in body if filled(cells) and not header.is_repeated(cells)]
    top = tables.second_headers(name, [rows[number - 1] for number in numbers[:2]])
    numbers, rows = numbers[top:], [list(map(as_whole, rows[n - 1])) for n in numbers[top:]]
    tables.drop_totals(f"{name}, row", numbers, rows)
    records = list(map(header.record, rows))
    for rest in reversed([x for x in headings if x.endswith(_CONTINUED)]):
        for record in records if (heading := rest.removesuffix(_CONTINUED)) in headings else ():
            if more := record.pop(rest, ""):
                record[heading] = f"{record[heading]}{more}"
    yield from sliced(name, numbers, records, headed=bool(top or numbered(headings)))


def _sheets(name: str, content: bytes, asked: str | None) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    cells = {}
    try:
        merges = not content.startswith(b"PK") or _check_archive(name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        if asked and (titles := [find_column(book.sheet_names, [asked])]) == [None]:
            raise SasiError(
                f"{name} has no sheet {asked!r}; give `sheet=` one of {book.sheet_names}"
            )
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
            cells[title] = rows = sheet.to_python(skip_empty_area=False)
            for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
                for row in rows[top + 1 : bottom + 1]:
                    row[column : column + 1] = rows[top][column : column + 1]
    except SasiError:
        raise
    except (CalamineError, *_DAMAGE) as error:
        raise SasiError(
            f"{name} is damaged, or cannot be read as a workbook ({error}); save it again as xlsx "
            "with no password, or unpack it if it is a zip archive"
        ) from None
    return {title: rows for title, rows in cells.items() if any(map(filled, rows))}


def _check_archive(name: str, content: bytes) -> bool:
    """Calamine checks neither checksums nor sizes. Says whether this is Excel's own format."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(x.file_size for x in archive.infolist()) > _SPARE_BYTES + _PACKING * len(content):
        raise SasiError(f"{name} unpacks to over {_PACKING} times its size; save it as CSV")
    spare = _SPARE_CELLS
    for part in archive.infolist():
        places = _FILLED_CELL.findall(archive.read(part))
        column = max({x.upper() for x, _ in places}, key=lambda x: (len(x), x), default=b"")
        row = max((int(number) for _, number in places), default=0)
        width = sum((letter - 64) * 26**n for n, letter in enumerate(column[::-1][:9]))
        spare -= max(0, row * width - _ROOM_PER_CELL * len(places))
        if spare < 0:
            raise SasiError(
                f"{name} has few cells, but they reach as far as column {column.decode():.9} "
                f"and row {row:,}; delete the stray cells there, or save the sheet as CSV"
            )
    return any(part.startswith("xl/") for part in archive.namelist())


@contextmanager
def writing_workbook(
    sheets: Mapping[str, Sequence[Sequence[Any]]], output: IO[bytes], name: str
) -> Iterator[Callable[[list[Record]], None]]:
    """Yield the function that adds rows to the first sheet. `sheets` follow it."""
    import xlsxwriter

    records: list[Record] = []

    def append(rows: list[Record]) -> None:
        records.extend(rows)
        if len(records) >= MAX_ROWS or len(keys_of(rows)) > MAX_COLUMNS:
            raise SasiError(
                f"{name}: too much for Excel, where a sheet holds {MAX_ROWS:,} rows and "
                f"{MAX_COLUMNS:,} columns; write .csv or .jsonl instead"
            )

    yield append
    # Built in memory, so that a full disk fails in one place: the last write.
    book = xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True, "use_zip64": True})
    book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # same rows, same bytes
    columns = [[key, *(record.get(key) for record in records)] for key in keys_of(records)]
    columns = [part for column in columns for part in _within_limit(column)]
    _fill(book, sheet := book.add_worksheet(), columns)
    sheet.freeze_panes(1, 0)
    if columns:
        sheet.autofilter(0, 0, len(records), len(columns) - 1)
    for title, rows in sheets.items():
        _fill(book, book.add_worksheet(title), list(zip_longest(*rows)))
    book.close()
    output.write(content.getbuffer())


def _within_limit(column: list[Any]) -> Iterator[list[Any]]:
    """A column, and further ones for what its cells cannot hold."""
    while True:
        rest = [f"{column[0]}{_CONTINUED}"] + [""] * (len(column) - 1)
        for row, text in enumerate(map(_storable, column)):
            if row and len(units := text.encode("utf-16-le")) > 2 * _CELL_UNITS:
                column[row] = units[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")
                rest[row] = text[len(column[row]) :]
        yield column
        if not any((column := rest)[1:]):
            return


def _storable(value: Any) -> str:
    return cell_text(value).encode(errors="backslashreplace").decode()


def _fill(book: Any, sheet: Any, columns: Sequence[Sequence[Any]]) -> None:
    formats = {kind: book.add_format(style) for kind, style in _STYLES.items()}
    sheet.set_row(0, None, book.add_format({"bold": True}))
    lines = [1] * len(columns[0]) if columns and len(columns[0]) <= _MOST_WRAPPED_ROWS else []
    for column, values in enumerate(columns):
        longest = max(len(cell_text(value)) for value in values[:200])
        if wraps := longest > _WIDEST and bool(lines):
            lines = list(map(max, lines, map(_lines_needed, values)))
        style = book.add_format({"valign": "top", "text_wrap": wraps})
        sheet.set_column(column, column, min(max(longest + 4, 9), _WIDEST), style)
        for row, value in enumerate(values):
            _write_cell(sheet, row, column, plain(value), formats)
    for row, count in enumerate(lines[1:], 1):
        sheet.set_row(row, _LINE_POINTS * min(count, _MOST_LINES))


def _lines_needed(value: Any) -> int:
    return sum(1 + len(line) // (_WIDEST - 5) for line in cell_text(value).split("\n"))


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[Any, Any]) -> None:
    """What Excel cannot hold exactly is written as text."""
    exact = isinstance(value, int) and abs(value) < _EXACT_INTEGERS
    naive = getattr(value, "tzinfo", None) is None
    if exact or (isinstance(value, float) and math.isfinite(value)):
        sheet.write(row, column, value)
    elif type(value) in formats and naive and getattr(value, "year", 2000) > 1900:
        sheet.write_datetime(row, column, value, formats[type(value)])
    elif text := _storable(value):
        marks = value.marks if isinstance(value, Marked) and text == value else ()
        # Older XlsxWriters would copy "<r>...</r>" into the file as their own XML for rich text.
        if (marks and text[1:]) or (text.startswith("<r>") and text.endswith("</r>")):
            runs: list[Any] = []
            cuts = {0, len(text), *(min(x, len(text)) for mark in marks for x in mark[:2])}
            # XlsxWriter wants three arguments at least, so a text that is one run is cut.
            for start, end in pairwise(sorted(cuts if len(cuts) > 2 else cuts | {1, 2})):
                runs += [formats[kind] for low, high, kind in marks if low <= start < high][:1]
                runs.append(text[start:end])
            sheet.write_rich_string(row, column, *runs)
        else:
            sheet.write_string(row, column, text)
