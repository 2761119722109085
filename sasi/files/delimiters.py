"""Working out how a CSV or TSV file is laid out, from its first lines."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from sasi.files.cells import unguard
from sasi.files.columns import name_key
from sasi.files.headers import (
    HEAD_ROWS,
    USUAL_KEYS,
    filled,
    first_full_row,
    lone_header,
    named_header,
)
from sasi.files.rows import MAX_TEXT_CHARACTERS

DELIMITERS = "\t,;|"


@dataclass(frozen=True)
class Layout:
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

    def layout(self, index: int) -> Layout:
        cells, length = self._row(index)
        padded = self.lines[index].count(self.delimiter + " ") == len(cells) - 1 > 0
        header = [unguard(cell.strip()) for cell in cells]
        return Layout(self.delimiter, header, index + length, padded)


def find_layout(lines: Sequence[str], names: Sequence[str], expected: str | None) -> Layout | None:
    """The layout under which a header has one of the names; failing that, the most regular.

    `expected` is the delimiter that the file's extension promises. Without one, the lines may
    be plain text, and then the answer is None.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS + 1))
    order = dict.fromkeys((expected or "") + DELIMITERS)
    attempts = [_Attempt(lines, delimiter) for delimiter in order]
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
