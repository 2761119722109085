"""Reading CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from sasi.errors import SasiError
from sasi.files import tables
from sasi.files.cells import filled, unguard
from sasi.files.chunks import CHUNK_CHARACTERS, CHUNK_ROWS, Chunk, Parsed
from sasi.files.columns import USUAL_KEYS, find_column, name_key, numbered
from sasi.files.rows import MAX_TEXT_CHARACTERS

_Rows = Iterator[tuple[int, list[str]]]  # each with the line on which it starts

# A quote inside a cell that does not start with one. A spreadsheet never writes that.
_BARE_QUOTE = re.compile(r'(?:^|\t)[^"\t]+"[^"\t\r\n]')
# Stands in for a carriage return inside a cell. No decoded text holds half of a surrogate pair.
_RETURN = "\ud800"
_ESCAPE = re.compile(r'\\(["\\])')


@dataclass(frozen=True)
class Layout:
    """`start` counts the lines up to the header's end. `padded` is `a, b` for `a,b`."""

    delimiter: str
    header: Sequence[str]
    start: int = 0
    padded: bool = False


class _Attempt:
    """The first lines, read with one delimiter."""

    def __init__(self, lines: Sequence[str], delimiter: str) -> None:
        self.lines, self.delimiter, self.starts = lines, delimiter, [0]
        self.rows: list[list[str]] = []
        while (at := self.starts[-1]) < len(lines) and len(self.rows) < tables.HEAD_ROWS:
            some = lines[at : at + tables.HEAD_ROWS]
            reader = csv.reader(some, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                cells, length = next(reader), reader.line_num
            except csv.Error:  # a stray quote in a title must not swallow the header
                cells, length = lines[at].rstrip("\r\n").split(delimiter), 1
            self.rows.append(cells)
            self.starts.append(at + length)
        self.widths = Counter(len(cells) for cells in self.rows if filled(cells))
        self.width, most = max(self.widths.items(), key=lambda item: item[::-1], default=(0, 0))
        self.regularity = most / self.widths.total() if self.width > 1 else 0.0

    def usual_names(self, index: int) -> int:
        return len(USUAL_KEYS.intersection(map(name_key, self.rows[index])))

    def fits(self, index: int) -> bool:
        """Whether this is a header: prose can say "text" between commas too."""
        borne_out = self.widths[len(self.rows[index])] > max(1, self.widths.total() / 2)
        return borne_out or self.usual_names(index) > 1 or (index == 0 and self.delimiter == "\t")

    def layout(self, index: int) -> Layout:
        header = [unguard(cell.strip()) for cell in self.rows[index]]
        padded = self.lines[self.starts[index]].count(self.delimiter + " ") == len(header) - 1 > 0
        return Layout(self.delimiter, header, self.starts[index + 1], padded)


def find_layout(
    lines: Sequence[str], names: Sequence[str], expected: str | None, no_header: bool
) -> Layout | None:
    """The layout under which a header has one of the names; failing that, the most regular.

    `expected` is the extension's delimiter. Without one, plain text gives None.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS + 1))
    attempts = [_Attempt(lines, x) for x in dict.fromkeys((expected or "") + "\t,;|")]
    regular = max(attempts, key=lambda attempt: attempt.regularity)
    tabbed = regular.delimiter == "\t"
    if no_header and not tables.is_plainly_headed(regular.rows, names):
        # In prose, a space follows each comma.
        parted = tabbed or re.search(f"[{regular.delimiter}][^ ]", "".join(lines[:99]))
        width = regular.width if regular.regularity > 0.5 and parted else 1
        header = tables.unique_headings([None] * width)
        return Layout(regular.delimiter, header) if expected or width > 1 else None
    headers = [(tables.named_header(x.rows, names), x) for x in attempts]
    if named := [x.layout(n) for n, x in headers if n is not None and (expected or x.fits(n))]:
        return min(named, key=lambda layout: (layout.start, -len(layout.header)))
    is_table = regular.regularity > 0.9 and regular.widths.total() > 2
    first = tables.first_full_row(regular.rows)
    tabbed = tabbed and len(filled(regular.rows[first])) > 1
    if no_header or (not expected and is_table and (tabbed or regular.usual_names(first))):
        return regular.layout(first)
    for attempt in attempts:
        # In plain text, only a first line of "text" is a heading.
        rows, lone = (attempt.rows, names) if expected else (attempt.rows[:1], [*names[:1], "text"])
        index = tables.named_header(rows, lone, alone=True)
        if index is not None and not (is_table and len(attempt.rows[index]) == 1):
            return attempt.layout(index)
    return regular.layout(first) if expected else None


def delimited_chunks(
    name: str,
    head: list[str],
    lines: Iterator[str],
    layout: Layout,
    names: Sequence[str],
    waiting: Callable[[], bool],
) -> Iterator[Chunk]:
    """`head` is the first of the `lines`. A file with no rows gives one chunk, for its columns."""
    header = tables.Header.of(layout.header)
    headings, lines = header.headings[: header.width], islice(lines, layout.start, None)
    if len(layout.header) > 1 and head[max(layout.start - 1, 0)].endswith("\n"):
        lines = _unbroken(lines)
    if layout.delimiter == "\t" or len(layout.header) == 1:
        paired = (x for x in head if '"' in x and '""' not in x and x.count('"') % 2 == 0)
        rows = _loosely_quoted(lines, layout, any(map(_BARE_QUOTE.search, paired)))
    else:
        rows = _quoted(_unescaped(lines, layout.delimiter, head), layout, name)
    text = find_column(headings, names)
    parse = partial(_parse, name, header, headings.index(text) + 1 if text else 0)
    opening = [*islice(rows, 1), *islice(rows, int(not waiting()))]
    top = tables.second_headers(name, [cells for _, cells in opening]) if layout.start else 0
    chunk = partial(Chunk, name, headings, typed=False, headed=bool(top or numbered(layout.header)))
    starts, cells, size = list[int](), list[list[str]](), 0
    for start, row in chain(opening[top:], rows):
        if len(cells) == CHUNK_ROWS or size >= CHUNK_CHARACTERS:
            yield chunk(partial(parse, starts, cells))
            starts, cells, size = [], [], 0
        starts.append(start)
        cells.append(row)
        size += len("".join(row))
        if waiting():
            yield chunk(partial(parse, starts, cells))
            starts, cells, size = [], [], 0
    if header.width > 1:
        tables.drop_totals(f"{name}, line", starts, cells)
    yield chunk(partial(parse, starts, cells))


def _unbroken(lines: Iterator[str]) -> Iterator[str]:
    """Where rows end in a line feed, a carriage return on its own belongs to its cell."""
    for line in lines:
        if line[-1] == "\r":
            parts = [line]
            while parts[-1].endswith("\r"):
                parts.append(next(lines, ""))
            end = len((whole := "".join(parts)).rstrip("\r\n"))
            line = whole[:end].replace("\r", _RETURN) + whole[end:]
        yield line


def _unescaped(lines: Iterator[str], delimiter: str, head: list[str]) -> Iterator[str]:
    """Spark and MySQL write a quote in a cell as \\", which no other CSV has before a letter."""
    sign = re.compile(rf'(?:^|[{delimiter}])"[^"]*\\"[^"\r\n{delimiter}]')
    escapes = any(sign.search(line) for line in head if '\\"' in line)
    for line in lines:
        if "\\" in line and '"' in line and (escapes := escapes or bool(sign.search(line))):
            line = _ESCAPE.sub(lambda found: found[1].replace('"', '""'), line)
        yield line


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
        cause = (
            f"a cell is past the limit of {MAX_TEXT_CHARACTERS:,} characters; split the text"
            if "field limit" in str(error)
            else "a quote is not closed at the end of its cell; put the whole cell in quotes, "
            'and write each quote inside it as "", not with a backslash escape'
        )
        raise SasiError(f"{name}, line {start}: {cause}") from None


def _loosely_quoted(lines: Iterator[str], layout: Layout, bare: bool) -> _Rows:
    """TSV is often written with no quoting, so a quote is text unless it encloses a cell.

    In a file with `bare` quotes elsewhere, even `"Great"` keeps them.
    """
    width, delimiter, start = len(layout.header), layout.delimiter, layout.start + 1
    given_back, taken = list[str](), list[str]()

    def take() -> str:
        taken.append(given_back.pop() if given_back else next(lines, ""))
        return taken[-1]

    while line := take():
        # The commas in a file of one column belong to its texts.
        cells = line.rstrip("\r\n").split(delimiter, -1 if width > 1 else 0)
        if line[0] == '"' or (width > 1 and delimiter + '"' in line):
            reader = csv.reader(chain([line], iter(take, "")), delimiter=delimiter, strict=True)
            try:
                quoted = next(reader)
            except csv.Error:
                quoted = []
            stray = (len(cells) == width > 1 or not taken[1:]) and _are_rows(taken, delimiter, bare)
            if len(quoted) >= min(len(cells), width) and not filled(quoted[width:]) and not stray:
                cells = quoted
            else:
                given_back += taken[:0:-1]
                del taken[1:]
        yield start, cells if line.strip() else []
        start += len(taken)
        taken.clear()


def _are_rows(lines: list[str], delimiter: str, bare: bool) -> bool:
    """Whether the first and last line of what may be one quoted cell look like two rows."""
    first, last = (line.rstrip("\r\n").split(delimiter) for line in (lines[0], lines[-1]))
    whole, pairs = "".join(lines), zip(first, last, strict=False)
    # Spreadsheets end rows with CRLF, and lines inside a cell with LF.
    if '""' in whole or len(first) != len(last) or ("\r" in lines[-1] and "\r" not in lines[0]):
        return False
    alike = all(a.isdigit() == b.isdigit() for a, b in pairs if a and b and '"' not in a + b)
    return bare or (len(lines) > 1 and whole.count('"') == 2 and alike)


def _parse(
    name: str, header: tables.Header, needed: int, starts: list[int], rows: list[list[str]]
) -> Parsed:
    """A row may leave off empty cells at its end, but has the `needed` ones up to its text."""
    lines, records, most = [], [], len(header.headings)
    for line, cells in zip(starts, rows, strict=True):
        joined = "".join(cells)
        if (not joined.strip() and not len(cells) == most == 1) or header.is_repeated(cells):
            continue
        if len(cells) < needed or (len(cells) > most and filled(cells[most:])):
            raise SasiError(
                f"{name}, line {line}: the row has {len(cells)} cell(s), but the header has "
                f"{header.width}; put a text that holds the separator or a line break in quotes"
            )
        if _RETURN in joined:
            cells = [cell.replace(_RETURN, "\r") for cell in cells]
        lines.append(line)
        records.append(header.record(list(map(unguard, cells)) if "'" in joined else cells))
    return lines, records
