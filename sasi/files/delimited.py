"""Reading CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

from sasi.errors import SasiError
from sasi.files.cells import as_number, filled, unguard
from sasi.files.chunks import CHUNK_CHARACTERS, CHUNK_ROWS, Chunk, Parsed
from sasi.files.columns import find_column, numbered
from sasi.files.rows import MAX_TEXT_CHARACTERS
from sasi.files.tables import HEAD_ROWS, Header, TableLayout, drop_headings, drop_totals

# Each row with the line on which it starts.
_Rows = Iterator[tuple[int, list[str]]]

# A quote inside a cell that does not start with one. A spreadsheet never writes that.
_STRAY_QUOTE = re.compile(r'(?:^|\t)[^"\t]+"[^"\t\r\n]')
# Stands in for a carriage return inside a cell. No decoded text holds half of a surrogate pair.
_RETURN = "\ud800"
_NUMBER = "0"
_ESCAPE = re.compile(r'\\(["\\])')


def delimited_chunks(
    name: str, head: list[str], rest: Iterator[str], layout: TableLayout, names: Sequence[str]
) -> Iterator[Chunk]:
    """At least one chunk, so that a file with no rows still shows its columns."""
    header = Header.of(layout.header)
    headings = header.headings[: header.width]
    lines: Iterator[str] = islice(chain(head, rest), layout.start, None)
    if len(layout.header) > 1 and head[max(layout.start - 1, 0)].endswith("\n"):
        lines = _unbroken(lines)
    if layout.delimiter == "\t" or len(layout.header) == 1:
        rows = _loosely_quoted(lines, layout, name, head[layout.start :])
    else:
        rows = _quoted(_unescaped(lines, layout.delimiter, "".join(head)), layout, name)
    text = find_column(headings, names)
    parse = partial(_parse, name, layout.header, headings.index(text) + 1 if text else 0)
    opening = list(islice(rows, 2))
    top = header.second_rows([cells for _, cells in opening]) if layout.start else 0
    chunk = partial(Chunk, name, headings, typed=False, headed=bool(top or numbered(layout.header)))
    starts: list[int] = []
    cells: list[list[str]] = []
    size = 0
    for start, row in chain(drop_headings(name, opening, top), rows):
        if len(cells) == CHUNK_ROWS or size >= CHUNK_CHARACTERS:
            yield chunk(partial(parse, starts, cells))
            starts, cells, size = [], [], 0
        starts.append(start)
        cells.append(row)
        size += len("".join(row))
    if header.width > 1:
        drop_totals(f"{name}, line", starts, cells)
    yield chunk(partial(parse, starts, cells))


def _unbroken(lines: Iterator[str]) -> Iterator[str]:
    """Where rows end in a line feed, a carriage return on its own belongs to its cell."""
    for line in lines:
        if line[-1] == "\r":
            parts = [line]
            while parts[-1].endswith("\r"):
                parts.append(next(lines, ""))
            whole = "".join(parts)
            end = len(whole.rstrip("\r\n"))
            line = whole[:end].replace("\r", _RETURN) + whole[end:]
        yield line


def _unescaped(lines: Iterator[str], delimiter: str, head: str) -> Iterator[str]:
    """Spark and MySQL write a quote in a cell as \\", which no other CSV has before a letter."""
    sign = re.compile(rf'(?:^|[{delimiter}])"[^"]*\\"[^"\r\n{delimiter}]', re.MULTILINE)
    escapes = '\\"' in head and any(map(sign.search, head.splitlines()))
    for line in lines:
        if "\\" in line and '"' in line and (escapes := escapes or bool(sign.search(line))):
            line = _ESCAPE.sub(lambda found: found[1].replace('"', '""'), line)
        yield line


def _quoted(lines: Iterator[str], layout: TableLayout, name: str) -> _Rows:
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
                'and write each quote inside it as "", not with a backslash escape'
            )
        raise SasiError(f"{name}, line {start}: {cause}") from None


def _quotes_are_text(lines: Sequence[str]) -> bool:
    """Whether a TSV file was written with no quoting, so that even `"Great"` keeps its quotes."""
    unquoted = (line for line in lines if '"' in line and '""' not in line)
    return any(_STRAY_QUOTE.search(line) and line.count('"') % 2 == 0 for line in unquoted)


def _loosely_quoted(lines: Iterator[str], layout: TableLayout, name: str, head: list[str]) -> _Rows:
    """One row a line, except where quotes make a whole row as a spreadsheet writes it."""
    width, delimiter = len(layout.header), layout.delimiter
    quotes_are_text = _quotes_are_text(head)
    sound = [
        _kinds(x, delimiter)
        for x in head[:HEAD_ROWS]
        if '"' not in x and x.count(delimiter) == width - 1
    ]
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
            # Stray quotes come one by one; more than a pair that all close well are quoting.
            surely = not quotes_are_text and "".join(taken).count('"') > 2
            if fits and (surely or not _are_rows(taken, layout, sound, f"{name}, line {start}")):
                cells = quoted
            else:
                given_back.extendleft(reversed(taken[1:]))
                del taken[1:]
        yield start, cells if line.strip() else []
        start += len(taken)
        taken.clear()


def _are_rows(lines: list[str], layout: TableLayout, sound: list[list[str]], place: str) -> bool:
    """Whether what looks like a cell with line breaks is two stray quotes, some rows apart."""
    if len(lines) == 1 or len(layout.header) == 1:
        return False
    ends = lines[0], lines[-1]
    if ends[1].endswith("\r\n") and not ends[0].endswith("\r\n"):
        return False  # spreadsheets end rows with CRLF, and lines inside a cell with LF
    first, last = (_kinds(line, layout.delimiter) for line in ends)
    if not len(first) == len(last) == len(layout.header):
        return False
    for column, pair in enumerate(zip(first, last, strict=True)):
        usual = {kinds[column] for kinds in sound}
        # As rows, would they put something strange in a column of numbers or of few values?
        if (
            len({*pair}) == 2
            and not {*pair} <= usual
            and '"' not in "".join(pair)
            and len(usual) <= 3
        ):
            if _NUMBER in pair:
                return False
            raise SasiError(
                f"{place}: this may be one quoted cell that holds a tab and a line break, or "
                "rows with stray quotes; take out the tab or the quotes, or save it as CSV"
            )
    return True


def _kinds(line: str, delimiter: str) -> list[str]:
    cells = line.rstrip("\r\n").split(delimiter)
    return [cell if as_number(cell or 0) is None else _NUMBER for cell in cells]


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
        if header.is_repeated(cells):
            continue
        if _RETURN in joined:
            cells = [cell.replace(_RETURN, "\r") for cell in cells]
        lines.append(line)
        records.append(header.record(list(map(unguard, cells)) if "'" in joined else cells))
    return lines, records
