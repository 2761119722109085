"""How a table is laid out: its separator, its header, second headers, and totals."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sasi.files.cells import as_number, filled, is_missing, unguard
from sasi.files.chunks import Record
from sasi.files.columns import USUAL_NAMES, heads_like_data, name_key, numbered
from sasi.files.rows import MAX_TEXT_CHARACTERS
from sasi.progress import counted, log

# How far down a header may stand, under a title and notes.
HEAD_ROWS = 40
DELIMITERS = "\t,;|"

Cells = Sequence[Any]

USUAL_KEYS = {name_key(name) for names in USUAL_NAMES.values() for name in names}

_SURVEY_MARK = re.compile(r'\{"ImportId":|Open-Ended Response$')
_TOTAL = re.compile(r"(?:grand |sub-?)?(?:totals?|sum|summe|gesamt):?", re.I)


def named_header(rows: Sequence[Cells], names: Sequence[str]) -> int | None:
    """The row that has one of the names beside other headings, and under which a table starts."""
    wanted = set(map(name_key, names))
    widest = 0
    for index, cells in enumerate(rows):
        keys = set(map(name_key, filled(cells)))
        if keys & wanted and len(keys) > 1:
            # A cell of data may say "review" too, so a later row has to stand out.
            stands_out = len(keys) > widest or not filled(rows[index - 1])
            if (
                not widest
                or keys <= USUAL_KEYS | wanted
                or (stands_out and not _is_data(rows, index))
            ):
                return index
        widest = max(widest, len(filled(cells)))
    return None


def is_plainly_headed(rows: Sequence[Cells], names: Sequence[str]) -> bool:
    """`no_header` reaches all of a job's files, and may be meant for the seed alone."""
    first = [str(cell) for cell in rows[0]] if rows else []
    if not first or any(len(cell.split()) > 3 for cell in first):
        return False
    named = set(map(name_key, first)) & set(map(name_key, names))
    return bool(numbered(first) or (named and first[1:] and not _is_data(rows, 0)))


def _is_data(rows: Sequence[Cells], index: int) -> bool:
    below = [row for row in rows[index + 1 :] if row != rows[index]]
    cells = enumerate(rows[index])
    return heads_like_data(
        {str(x): filled(y for row in below for y in row[n : n + 1]) for n, x in cells}
    )


def lone_header(rows: Sequence[Cells], names: Sequence[str]) -> int | None:
    """The row whose only heading is one of the names."""
    wanted = set(map(name_key, names))
    above = 0
    for index, cells in enumerate(rows):
        headings = filled(cells)
        if len(headings) == 1 and name_key(headings[0]) in wanted:
            return index if above <= 1 or not filled(rows[index - 1]) else None
        above += bool(headings)
    return None


def first_full_row(rows: Sequence[Cells]) -> int:
    """With no name to go by, the first row that is as wide as most."""
    widths = [len(filled(cells)) for cells in rows]
    usual = Counter(filter(None, widths)).most_common(1)
    return next((index for index, width in enumerate(widths) if usual and width >= usual[0][0]), 0)


def unique_headings(cells: Cells) -> tuple[str, ...]:
    """An empty heading becomes `column_3`, and a second `note` becomes `note_2`."""
    given = [f"column_{n}" if is_missing(cell) else str(cell) for n, cell in enumerate(cells, 1)]
    reserved = set(given)
    copies: Counter[str] = Counter()
    headings = []
    for heading in given:
        copies[heading] += 1
        while copies[heading] > 1 and f"{heading}_{copies[heading]}" in reserved:
            copies[heading] += 1
        headings.append(heading if copies[heading] == 1 else f"{heading}_{copies[heading]}")
    return tuple(headings)


@dataclass(frozen=True)
class Header:
    """Columns past `width` have no heading, and count only in rows that fill them."""

    headings: tuple[str, ...]
    width: int

    @classmethod
    def of(cls, cells: Cells) -> "Header":
        width = max((n for n, cell in enumerate(cells, 1) if not is_missing(cell)), default=0)
        return cls(unique_headings(cells), width)

    @classmethod
    def numbered(cls, width: int) -> "Header":
        return cls(unique_headings([None] * width), width)

    def record(self, cells: Cells) -> Record:
        if len(cells) == self.width:
            return dict(zip(self.headings, cells, strict=False))
        record = dict.fromkeys(self.headings[: self.width], "")
        for heading, cell in zip(self.headings, cells, strict=False):
            if heading in record or not is_missing(cell):
                record[heading] = cell
        return record

    def is_repeated(self, cells: Cells) -> bool:
        """Files joined end to end, and sheets laid out for print, repeat their header."""
        if self.width < 2 or str(cells[0]).strip('\ufeff "') not in (self.headings[0], ""):
            return False
        return (
            unique_headings([str(x).strip('\ufeff "') for x in cells[: self.width]])
            == self.headings[: self.width]
        )

    def second_rows(self, rows: Sequence[Cells]) -> int:
        """How many of the first rows head the columns again, as in a survey's export."""
        marks = [any(_SURVEY_MARK.match(str(cell)) for cell in cells) for cells in rows[:2]]
        if True in marks:
            return marks.index(True) + 1
        pairs = zip(self.headings, rows[0] if rows else (), strict=False)
        # One is not enough: `verified_purchase` may hold "Verified Purchase".
        respelled = {
            name_key(x) for x, cell in pairs if x != cell and name_key(x) == name_key(cell)
        }
        return int(len(respelled - USUAL_KEYS) > 1 or "responseid" in respelled)


def drop_headings(name: str, rows: list[Any], count: int) -> list[Any]:
    if count:
        log.info(f"{name}: passed over {counted(count, 'more row')} of headings")
    return rows[count:]


def drop_totals(place: str, numbers: list[int], rows: list[Any]) -> None:
    """Take the rows of totals off the end of a table, and name them."""
    while rows:
        first, *others = filled(rows[-1]) or [None]
        figures = [as_number(str(cell).strip("%$£€ ").replace(",", "")) for cell in others]
        if first is not None:
            if not (_TOTAL.fullmatch(str(first).strip()) and figures and None not in figures):
                return
            log.info(f"{place} {numbers[-1]}: passed over 1 row of totals, {first!r}")
        del numbers[-1], rows[-1]


@dataclass(frozen=True)
class TableLayout:
    """`start` counts the lines up to the header's end. `padded` is `a, b` for `a,b`."""

    delimiter: str
    header: list[str]
    start: int
    padded: bool


class _Attempt:
    """The first lines, read with one delimiter."""

    def __init__(self, lines: Sequence[str], delimiter: str) -> None:
        self.lines, self.delimiter = lines, delimiter
        # Each line on its own, so that a stray quote in a title cannot swallow the header.
        self.rows = [self._row(index)[0] for index in range(min(len(lines), HEAD_ROWS))]
        self.widths = self._widths()

    def _row(self, index: int) -> tuple[list[str], int]:
        reader = csv.reader(
            islice(self.lines, index, index + 10),
            delimiter=self.delimiter,
            skipinitialspace=True,
            strict=True,
        )
        try:
            return next(reader), reader.line_num
        except csv.Error:
            return self.lines[index].rstrip("\r\n").split(self.delimiter), 1

    def _widths(self) -> Counter[int]:
        widths: Counter[int] = Counter()
        index = 0
        while index < len(self.rows):
            if filled(self.rows[index]):
                widths[len(self.rows[index])] += 1
            index += self._row(index)[1]
        return widths

    @property
    def regularity(self) -> float:
        """The share of rows that have the commonest width, if that is more than one cell."""
        common, most = max(self.widths.items(), key=lambda item: item[::-1], default=(0, 0))
        return most / self.widths.total() if common > 1 else 0.0

    def usual_names(self, index: int) -> int:
        return len(USUAL_KEYS.intersection(map(name_key, self.rows[index])))

    def fits(self, index: int) -> bool:
        """Whether this is a header: prose can say "text" between commas too."""
        as_wide = self.widths[len(self.rows[index])]
        borne_out = as_wide > 1 and as_wide * 2 > self.widths.total()
        return borne_out or self.usual_names(index) > 1 or (index == 0 and self.delimiter == "\t")

    def layout(self, index: int) -> TableLayout:
        cells, length = self._row(index)
        padded = self.lines[index].count(self.delimiter + " ") == len(cells) - 1 > 0
        header = [unguard(cell.strip()) for cell in cells]
        return TableLayout(self.delimiter, header, index + length, padded)


def headless_layout(
    lines: Sequence[str], names: Sequence[str], expected: str | None
) -> TableLayout:
    """The columns of a table with no header: one, unless most rows agree on more."""
    attempts = _attempts(lines, expected)
    regular = max(attempts, key=lambda attempt: attempt.regularity)
    if is_plainly_headed(regular.rows, names):
        return regular.layout(0)
    # In prose, a space follows each comma.
    parted = regular.delimiter == "\t" or re.search(
        f"[{regular.delimiter}][^ ]", "".join(lines[:HEAD_ROWS])
    )
    width = (
        max(regular.widths, key=lambda n: (regular.widths[n], n))
        if regular.regularity > 0.5 and parted
        else 1
    )
    return TableLayout(regular.delimiter, list(Header.numbered(width).headings), 0, False)


def _attempts(lines: Sequence[str], expected: str | None) -> list[_Attempt]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS + 1))
    return [
        _Attempt(lines, delimiter) for delimiter in dict.fromkeys((expected or "") + DELIMITERS)
    ]


def find_layout(
    lines: Sequence[str], names: Sequence[str], expected: str | None
) -> TableLayout | None:
    """The layout under which a header has one of the names; failing that, the most regular.

    `expected` is the delimiter that the file's extension promises. Without one, the lines may
    be plain text, and then the answer is None.
    """
    attempts = _attempts(lines, expected)
    named = [
        (index, attempt)
        for attempt in attempts
        if (index := named_header(attempt.rows, names)) is not None
        and (expected or attempt.fits(index))
    ]
    if named:
        index, attempt = min(named, key=lambda found: (found[0], -len(found[1].rows[found[0]])))
        return attempt.layout(index)
    regular = max(attempts, key=lambda attempt: attempt.regularity)
    is_table = regular.regularity > 0.9 and regular.widths.total() > 2
    first = first_full_row(regular.rows)
    tabbed = regular.delimiter == "\t" and len(filled(regular.rows[first])) > 1
    if expected is None and is_table and (tabbed or regular.usual_names(first)):
        return regular.layout(first)
    for attempt in attempts:
        # In plain text, only a first line of "text" is a heading.
        rows = attempt.rows if expected else attempt.rows[:1]
        index = lone_header(rows, names if expected else [*names[:1], "text"])
        if index is not None and not (is_table and len(attempt.rows[index]) == 1):
            return attempt.layout(index)
    return regular.layout(first) if expected else None
