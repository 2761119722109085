"""The header of a table: which row it is, and what its columns are called."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sasi.files.cells import is_missing
from sasi.files.chunks import Record
from sasi.files.columns import USUAL_NAMES, name_key

# How far down a header may stand, under a title and notes.
HEAD_ROWS = 40

Cells = Sequence[Any]

USUAL_KEYS = {name_key(name) for names in USUAL_NAMES.values() for name in names}


def filled(cells: Cells) -> list[Any]:
    return [cell for cell in cells if not is_missing(cell)]


def named_header(rows: Sequence[Cells], names: Sequence[str]) -> int | None:
    """The row that has one of the names beside other headings, and under which a table starts."""
    wanted = set(map(name_key, names))
    widest = 0
    for index, cells in enumerate(rows):
        keys = set(map(name_key, filled(cells)))
        # A cell of data may say "review" too, so a later row has to stand out.
        stands_out = len(keys) > widest or len(keys & (USUAL_KEYS | wanted)) > 1
        if keys & wanted and len(keys) > 1 and (stands_out or not filled(rows[index - 1])):
            return index
        widest = max(widest, len(filled(cells)))
    return None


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

    def record(self, cells: Cells) -> Record:
        if len(cells) == self.width:
            return dict(zip(self.headings, cells, strict=False))
        record = dict.fromkeys(self.headings[: self.width], "")
        for heading, cell in zip(self.headings, cells, strict=False):
            if heading in record or not is_missing(cell):
                record[heading] = cell
        return record
