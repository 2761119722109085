"""Reading and writing Excel workbooks."""

import datetime
import io
import math
from collections.abc import Iterator, Sequence
from typing import IO, Any

from sasi.errors import SasiError
from sasi.files.cells import cell_text, plain
from sasi.files.chunks import Chunk, Record, keys_of, sliced
from sasi.files.headers import (
    HEAD_ROWS,
    Header,
    filled,
    first_full_row,
    lone_header,
    named_header,
)
from sasi.progress import log

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
_EXACT_INTEGERS = 10**15  # Excel keeps fifteen digits


def workbook_chunks(name: str, content: bytes, names: Sequence[str]) -> Iterator[Chunk]:
    """The first sheet whose header has one of the names, or else the first that has cells."""
    sheets = _sheets(name, content)
    headed: dict[str, int] = {}
    for find in (named_header, lone_header):
        for title, rows in sheets.items():
            if (index := find(rows[:HEAD_ROWS], names)) is not None:
                headed.setdefault(title, index)
    if not sheets:
        return
    title = next(iter(headed or sheets))
    if len(sheets) > 1:
        log.info(f"{name} has {len(sheets)} sheets; reading only {title!r}")
    rows = sheets[title]
    index = headed[title] if headed else first_full_row(rows[:HEAD_ROWS])
    header = Header.of([str(_cell(cell)).strip() for cell in rows[index]])
    numbers = [n for n, cells in enumerate(rows, 1) if n > index + 1 and filled(cells)]
    records = [header.record(list(map(_cell, rows[number - 1]))) for number in numbers]
    yield from sliced(name, numbers, records)


def _sheets(name: str, content: bytes) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
        cells = {title: sheet.to_python(skip_empty_area=False) for title, sheet in sheets.items()}
    except CalamineError as error:
        raise SasiError(
            f"{name} cannot be read as a workbook ({error}); save it again as xlsx with no "
            "password, or unpack it if it is a zip archive"
        ) from None
    return {title: rows for title, rows in cells.items() if any(map(filled, rows))}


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
        datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
        datetime.time: book.add_format({"num_format": "hh:mm:ss"}),
    }
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    if len(headings) > MAX_COLUMNS:
        raise too_big(name, f"a sheet holds {MAX_COLUMNS:,} columns")
    for column, heading in enumerate(headings):
        values = [heading, *(record.get(heading) for record in records)]
        longest = max(len(cell_text(value)) for value in values[:200])
        sheet.set_column(column, column, min(max(longest + 2, 9), 80))
        for row, value in enumerate(values):
            if _write_cell(sheet, row, column, plain(value), formats):
                limit = f"a cell holds {MAX_CELL_CHARACTERS:,} characters"
                raise too_big(f"{name}, row {row + 1}, column {heading!r}", limit)
    book.close()
    output.write(content.getbuffer())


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
