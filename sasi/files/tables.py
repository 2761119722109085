"""What sheets and CSV files share: titles above the header, second headers, and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sasi.files.cells import as_number, filled, is_missing
from sasi.files.chunks import Record
from sasi.files.columns import USUAL_KEYS, heads_like_data, name_key, numbered
from sasi.progress import counted, log

HEAD_ROWS = 40  # how far down a header may stand, under a title and notes

Cells = Sequence[Any]

_SURVEY_MARK = re.compile(r'\{"ImportId":|Open-Ended Response$|Response ID$')
_TOTAL = re.compile(r"(?:grand |sub-?)?(?:totals?|sum|summe|gesamt):?", re.I)


def named_header(rows: Sequence[Cells], names: Sequence[str], alone: bool = False) -> int | None:
    """The row that has one of the names, beside other headings or `alone`, and starts a table."""
    wanted, above = set(map(name_key, names)), 0
    for index, cells in enumerate(rows):
        keys = set(map(name_key, filled(cells)))
        if keys & wanted and (len(keys) == 1) == alone:
            # A cell of data may say "review" too, so a later row has to stand out.
            stands_out = len(keys) > above or not filled(rows[index - 1]) or (alone and index == 1)
            known = not above or (not alone and keys <= USUAL_KEYS | wanted)
            if known or (stands_out and not _is_data(rows, index)):
                return index
        above = max(above, len(filled(cells)))
    return None


def is_plainly_headed(rows: Sequence[Cells], names: Sequence[str]) -> bool:
    """`no_header` reaches all of a job's files, and may be meant for the seed alone."""
    first = [str(cell) for cell in rows[0]] if rows else []
    short = all(len(cell.split()) <= 3 for cell in first)
    named = named_header([first], names) == 0 and not _is_data(rows, 0)
    return short and bool(named or numbered(first))


def _is_data(rows: Sequence[Cells], index: int) -> bool:
    below = [row for row in rows[index + 1 :] if row != rows[index]]
    cells = enumerate(rows[index])
    return heads_like_data(
        {str(x): filled(y for row in below for y in row[n : n + 1]) for n, x in cells}
    )


def first_full_row(rows: Sequence[Cells]) -> int:
    """With no name to go by, the first row that is as wide as most."""
    widths = [len(filled(cells)) for cells in rows]
    usual = Counter(filter(None, widths)).most_common(1)
    return next((index for index, width in enumerate(widths) if usual and width >= usual[0][0]), 0)


def unique_headings(cells: Cells) -> tuple[str, ...]:
    """An empty heading becomes `column_3`, and a second `note` becomes `note_2`."""
    given = [f"column_{n}" if is_missing(cell) else str(cell) for n, cell in enumerate(cells, 1)]
    reserved, copies, headings = set(given), Counter[str](), []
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

    def record(self, cells: Cells) -> Record:
        pairs = zip(self.headings, cells, strict=False)
        if len(cells) == self.width:
            return dict(pairs)
        blank = dict.fromkeys(self.headings[: self.width], "")
        return blank | {key: cell for key, cell in pairs if key in blank or not is_missing(cell)}

    def is_repeated(self, cells: Cells) -> bool:
        """Files joined end to end, and sheets laid out for print, repeat their header."""
        if self.width < 2 or str(cells[0]).strip('\ufeff "') not in (self.headings[0], ""):
            return False
        again = unique_headings([str(x).strip('\ufeff "') for x in cells[: self.width]])
        return again == self.headings[: self.width]


def second_headers(name: str, rows: Sequence[Cells]) -> int:
    """How many of the first two rows head the columns again, as in a survey's export."""
    marks = [any(_SURVEY_MARK.match(str(cell)) for cell in cells) for cells in rows[:2]]
    if count := max((n for n, marked in enumerate(marks, 1) if marked), default=0):
        log.info(f"{name}: passed over {counted(count, 'more row')} of headings")
    return count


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
