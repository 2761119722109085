"""Reading and writing Excel workbooks."""

import datetime
import io
import math
import re
import textwrap
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import IO, Any

from sasi.errors import SasiError
from sasi.files.cells import cell_text, filled, plain
from sasi.files.chunks import Chunk, Record, keys_of, sliced
from sasi.files.columns import ReadOptions, find_column, numbered
from sasi.files.tables import (
    HEAD_ROWS,
    Header,
    drop_headings,
    drop_totals,
    first_full_row,
    is_plainly_headed,
    lone_header,
    named_header,
)
from sasi.progress import log

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
_EXACT_INTEGERS = 10**15  # Excel keeps fifteen digits
# A short sheet is for reading, so its long texts are wrapped.
_MOST_WRAPPED_ROWS, _WIDEST, _MOST_LINES, _LINE_POINTS = 5000, 60, 8, 15
# Calamine makes room for every cell up to the furthest, at some 40 bytes each.
_SPARE_CELLS, _ROOM_PER_CELL = 4_000_000, 30
_SPARE_BYTES, _GREATEST_PACKING = 50_000_000, 100
_FILLED_CELL = re.compile(
    rb"""[<:]c\s(?:[^<>]{0,99}\s)?r=["']([A-Za-z]+)([0-9]{1,10})["'][^<>/]{0,99}>"""
)


def workbook_chunks(
    name: str, content: bytes, names: Sequence[str], options: ReadOptions
) -> Iterator[Chunk]:
    """The sheet asked for, else the first whose header has one of the names, else the first."""
    sheets = _sheets(name, content, options.sheet)
    headed: dict[str, int] = {}
    for find in () if options.no_header else (named_header, lone_header):
        for title, rows in sheets.items():
            if (index := find(rows[:HEAD_ROWS], names)) is not None:
                headed.setdefault(title, index)
    if not sheets:
        return
    title = next(iter(headed or sheets))
    if len(sheets) > 1:
        log.info(f"{name} has {len(sheets)} sheets; reading only {title!r}. `sheet=` names another")
    rows = sheets[title]
    index, header = -1, Header.numbered(len(rows[0]))
    if not options.no_header or is_plainly_headed(rows[:HEAD_ROWS], names):
        index = headed[title] if headed else first_full_row(rows[:HEAD_ROWS])
        header = Header.of([str(_cell(cell)).strip() for cell in rows[index]])
    numbers = [
        n
        for n, x in enumerate(rows, 1)
        if n > index + 1 and filled(x) and not header.is_repeated(x)
    ]
    top = header.second_rows([rows[number - 1] for number in numbers[:2]])
    sure = bool(top or index < 0 or numbered(rows[index]))
    numbers = drop_headings(name, numbers, top)
    rows = [list(map(_cell, rows[number - 1])) for number in numbers]
    drop_totals(f"{name}, row", numbers, rows)
    yield from sliced(name, numbers, list(map(header.record, rows)), headed=sure)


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
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise SasiError(
            f"{name} is damaged, or cannot be read as a workbook ({error}); save it again as xlsx "
            "with no password, or unpack it if it is a zip archive"
        ) from None
    return {title: rows for title, rows in cells.items() if any(map(filled, rows))}


def _check_archive(name: str, content: bytes) -> bool:
    """Calamine checks neither checksums nor sizes. Says whether this is Excel's own format."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > _SPARE_BYTES + _GREATEST_PACKING * len(
        content
    ):
        raise SasiError(
            f"{name} unpacks to over {_GREATEST_PACKING} times its size; save it as CSV"
        )
    spare = _SPARE_CELLS
    for part in archive.infolist():
        places = _FILLED_CELL.findall(archive.read(part))
        column = max(
            {letters.upper() for letters, _ in places}, key=lambda x: (len(x), x), default=b""
        )
        row = max((int(number) for _, number in places), default=0)
        width = sum((letter - 64) * 26**n for n, letter in enumerate(column[::-1][:9]))
        spare -= max(0, row * width - _ROOM_PER_CELL * len(places))
        if spare < 0:
            raise SasiError(
                f"{name} has few cells, but they reach as far as column {column.decode():.9} "
                f"and row {row:,}; delete the stray cells there, or save the sheet as CSV"
            )
    return any(part.startswith("xl/") for part in archive.namelist())


def _cell(value: Any) -> Any:
    """A workbook holds 42 as 42.0."""
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**63
    return int(value) if whole else value


def write_workbook(output: IO[bytes], name: str, records: list[Record]) -> None:
    import xlsxwriter

    headings = keys_of(records)
    # Built in memory, so that a full disk fails in one place: the last write.
    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True, "use_zip64": True})
    book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # same rows, same bytes
    formats = {
        datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss", "valign": "top"}),
        datetime.date: book.add_format({"num_format": "yyyy-mm-dd", "valign": "top"}),
        datetime.time: book.add_format({"num_format": "hh:mm:ss", "valign": "top"}),
    }
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    if len(headings) > MAX_COLUMNS:
        raise too_big(name, f"a sheet holds {MAX_COLUMNS:,} columns")
    top, wrapped = (book.add_format({"valign": "top", "text_wrap": x}) for x in (False, True))
    lines = [1] * (len(records) + 1) if len(records) <= _MOST_WRAPPED_ROWS else []
    for column, heading in enumerate(headings):
        values = [heading, *(record.get(heading) for record in records)]
        longest = max(len(cell_text(value)) for value in values[:200])
        wraps = longest > _WIDEST and bool(lines)
        sheet.set_column(
            column, column, min(max(longest + 2, 9), _WIDEST), wrapped if wraps else top
        )
        if wraps:
            lines = list(map(max, lines, map(_lines_needed, values)))
        for row, value in enumerate(values):
            if _write_cell(sheet, row, column, plain(value), formats):
                limit = f"a cell holds {MAX_CELL_CHARACTERS:,} characters"
                raise too_big(f"{name}, row {row + 1}, column {heading!r}", limit)
    for row, count in enumerate(lines[1:], 1):
        sheet.set_row(row, _LINE_POINTS * min(count, _MOST_LINES))
    book.close()
    output.write(content.getbuffer())


def _lines_needed(value: Any) -> int:
    parts = cell_text(value)[: _WIDEST * _MOST_LINES].split("\n")
    return sum(len(textwrap.wrap(part, _WIDEST)) or 1 for part in parts)


def too_big(place: str, limit: str) -> SasiError:
    return SasiError(f"{place}: too much for Excel, where {limit}; write .csv or .jsonl instead")


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[Any, Any]) -> int:
    """Write what Excel cannot hold exactly as text. Returns XlsxWriter's error code."""
    if isinstance(value, bool):
        return sheet.write_boolean(row, column, value)
    if isinstance(value, int) and abs(value) < _EXACT_INTEGERS:
        return sheet.write_number(row, column, value)
    if isinstance(value, float) and math.isfinite(value):
        return sheet.write_number(row, column, value)
    naive = getattr(value, "tzinfo", None) is None
    if type(value) in formats and naive and getattr(value, "year", 2000) > 1900:
        return sheet.write_datetime(row, column, value, formats[type(value)])
    text = cell_text(value).encode(errors="backslashreplace").decode()
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as its own XML for rich text.
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text) if text else 0
