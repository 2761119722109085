"""Reading CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

from sasi.errors import SasiError
from sasi.files.cells import unguard
from sasi.files.chunks import CHUNK_CHARACTERS, CHUNK_ROWS, Chunk, Parsed
from sasi.files.columns import find_column
from sasi.files.delimiters import Layout
from sasi.files.headers import Header, filled
from sasi.files.rows import MAX_TEXT_CHARACTERS

# Each row with the line on which it starts.
_Rows = Iterator[tuple[int, list[str]]]

# A quote inside a cell that does not start with one. A spreadsheet never writes that.
_STRAY_QUOTE = re.compile(r'(?:^|\t)[^"\t]+"[^"\t\r\n]')


def delimited_chunks(
    name: str, head: list[str], rest: Iterator[str], layout: Layout, names: Sequence[str]
) -> Iterator[Chunk]:
    """At least one chunk, so that a file with no rows still shows its columns."""
    header = Header.of(layout.header)
    headings = header.headings[: header.width]
    lines = islice(chain(head, rest), layout.start, None)
    if layout.delimiter == "\t" or len(layout.header) == 1:
        rows = _loosely_quoted(lines, layout, _quotes_are_text(head[layout.start :]))
    else:
        rows = _quoted(lines, layout, name)
    text = find_column(headings, names)
    parse = partial(_parse, name, layout.header, headings.index(text) + 1 if text else 0)
    starts: list[int] = []
    cells: list[list[str]] = []
    size = 0
    for start, row in rows:
        if len(cells) == CHUNK_ROWS or size >= CHUNK_CHARACTERS:
            yield Chunk(name, headings, partial(parse, starts, cells), typed=False)
            starts, cells, size = [], [], 0
        starts.append(start)
        cells.append(row)
        size += len("".join(row))
    yield Chunk(name, headings, partial(parse, starts, cells), typed=False)


def _quoted(lines: Iterator[str], layout: Layout, name: str) -> _Rows:
    reader = csv.reader(
        lines, delimiter=layout.delimiter, skipinitialspace=layout.padded, strict=True
    )
    start = first = layout.start + 1
    try:
        for cells in reader:
            yield start, cells
            start = first + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            cause = (
                f"a cell is past the limit of {MAX_TEXT_CHARACTERS:,} characters; "
                "split the text, or close its quote"
            )
        else:
            cause = (
                "a quote is not closed at the end of its cell; put the whole cell in quotes, "
                'and write each quote inside it as ""'
            )
        raise SasiError(f"{name}, line {start}: {cause}") from None


def _quotes_are_text(lines: Sequence[str]) -> bool:
    """Whether a TSV file was written with no quoting, so that even `"Great"` keeps its quotes."""
    unquoted = (line for line in lines if '"' in line and '""' not in line)
    return any(_STRAY_QUOTE.search(line) and line.count('"') % 2 == 0 for line in unquoted)


def _loosely_quoted(lines: Iterator[str], layout: Layout, quotes_are_text: bool) -> _Rows:
    """One row a line, except where quotes make a whole row as a spreadsheet writes it."""
    width, delimiter = len(layout.header), layout.delimiter
    given_back: deque[str] = deque()
    taken: list[str] = []

    def take() -> str:
        taken.append(given_back.popleft() if given_back else next(lines, ""))
        return taken[-1]

    start = layout.start + 1
    while line := take():
        # The commas in a file of one column belong to its texts.
        cells = line.rstrip("\r\n").split(delimiter, -1 if width > 1 else 0)
        opens_quote = line[0] == '"' or (width > 1 and delimiter + '"' in line)
        if opens_quote and not (quotes_are_text and len(cells) == width and _closed(cells)):
            reader = csv.reader(chain([line], iter(take, "")), delimiter=delimiter, strict=True)
            try:
                quoted = next(reader)
            except csv.Error:
                quoted = []
            fits = len(quoted) >= min(len(cells), width) and not filled(quoted[width:])
            if fits and not _are_rows(taken, layout):
                cells = quoted
            else:
                given_back.extendleft(reversed(taken[1:]))
                del taken[1:]
        yield start, cells if line.strip() else []
        start += len(taken)
        taken.clear()


def _are_rows(lines: list[str], layout: Layout) -> bool:
    """Whether what looks like a cell with line breaks is two stray quotes, some rows apart."""
    if len(lines) == 1 or len(layout.header) == 1:
        return False
    ends = lines[0], lines[-1]
    if ends[1].endswith("\r\n") and not ends[0].endswith("\r\n"):
        return False  # spreadsheets end rows with CRLF, and lines inside a cell with LF
    return all(line.count(layout.delimiter) == len(layout.header) - 1 for line in ends)


def _closed(cells: list[str]) -> bool:
    return all(cell.count('"') % 2 == 0 and '""' not in cell for cell in cells)


def _parse(
    name: str, headings: list[str], needed: int, starts: list[int], rows: list[list[str]]
) -> Parsed:
    """A row may leave off empty cells at its end, but has the `needed` ones up to its text."""
    header = Header.of(headings)
    lines, records = [], []
    for line, cells in zip(starts, rows, strict=True):
        joined = "".join(cells)
        if not joined.strip() and not len(cells) == len(headings) == 1:
            continue
        if len(cells) < needed or (len(cells) > len(headings) and filled(cells[len(headings) :])):
            raise SasiError(
                f"{name}, line {line}: the row has {len(cells)} cell(s), but the header has "
                f"{header.width}; put a text that holds the separator or a line break in quotes"
            )
        if cells[0].lstrip("\ufeff") == headings[0] and cells[1:] == headings[1:] != []:
            continue  # files joined end to end repeat their header
        lines.append(line)
        records.append(header.record(list(map(unguard, cells)) if "'" in joined else cells))
    return lines, records
