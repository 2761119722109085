"""Each row's group, by its stars, product, file or date, or by any column.

grouper = Grouper("month")
grouper.add(batch.rows, batch.records, chunk.name)    # for each chunk
groups = grouper.groups()                             # groups.names[groups.codes[row]]
"""

import datetime
import re
import warnings
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sasi.errors import SasiError
from sasi.files.cells import as_name, group_key, is_missing
from sasi.files.chunks import Record, keys_of
from sasi.files.columns import cell_at, find_column
from sasi.files.rows import Row

NO_GROUP = "(empty)"
PERIODS = {"month": "%Y-%m", "week": "%G-W%V", "day": "%Y-%m-%d"}

_TIME = re.compile(
    r"(?:T|\b)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?)?"
    r"(?: ?(?:Z|UTC|GMT)\b)?(?: ?[+-]\d\d(?::?\d\d)?\b)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e\+?\d\d?)?", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)[./ -] ?(\d\d?)[./, -] ?(?:\d\d){1,2}(?!\d)")
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
_LONGEST_DATE = 120  # characters


@dataclass(frozen=True)
class Groups:
    """`codes` has each row's place in `names`. Periods are in order, other names as first seen."""

    names: list[str]
    codes: np.ndarray

    @staticmethod
    def of(cells: Iterable[Any]) -> "Groups":
        """`Kettle` and `kettle` are one group, under the spelling that came first."""
        seen: dict[str, tuple[int, str]] = {}
        names = (NO_GROUP if is_missing(cell) else as_name(cell) for cell in cells)
        codes = np.fromiter((seen.setdefault(group_key(n), (len(seen), n))[0] for n in names), int)
        return Groups([name for _, name in seen.values()], codes)


class Grouper:
    """`by` is `stars`, `product`, `file`, a period, or a column's name, dotted name or number.

    A column that is called `file`, `month`, `week` or `day` is taken as it is. Unless `required`,
    rows that cannot be grouped so give None instead of an error.
    """

    def __init__(self, by: str, date_order: str | None = None, required: bool = True) -> None:
        if date_order not in (None, "dmy", "mdy"):
            raise SasiError(f"`date_order=` is 'dmy' or 'mdy', not {date_order!r}")
        self.by, self._date_order, self._required = by, date_order, required
        self._spellings: dict[str, int] = {}
        self._codes = array("i")
        self._headings: dict[str, None] = {}
        self._file, self._has_column = "", False

    def add(self, rows: Sequence[Row], records: Sequence[Record], file: str = "") -> None:
        by, headings = self.by, keys_of(records)
        self._file, self._headings = file, self._headings | dict.fromkeys(headings)
        column = find_column(headings, [by, "source_file"] if by == "file" else [by])
        cells: Iterable[Any]
        if by == "stars" and (column is None or any("stars" in row for row in rows)):
            cells = (row.get("stars") for row in rows)
        elif by == "product":
            cells = (row.get("product") or row.get("group") for row in rows)
        elif column is None and by == "file":
            cells = [Path(file).name] * len(rows)
        elif column is None and by in PERIODS:
            cells = (_without_time(row.get("date", "")) for row in rows)
        else:
            self._has_column |= column is not None
            cells = (cell_at(record, column or by) for record in records)
        known = self._spellings
        names = ("" if is_missing(cell) else as_name(cell) for cell in cells)
        self._codes.extend(known.setdefault(name, len(known)) for name in names)

    def groups(self) -> Groups | None:
        try:
            return self._groups()
        except SasiError:
            if self._required:
                raise
            return None

    def _groups(self) -> Groups:
        spellings, codes = list(self._spellings), np.asarray(self._codes, int)
        if not any(spellings) and len(codes):
            shown = ", ".join(repr(heading[:40]) for heading in list(self._headings)[:40])
            if self.by in PERIODS:
                raise SasiError(f"{self._file} has no dates; give `date_column=` one of {shown}")
            raise SasiError(
                f"{self._file} has no column {self.by!r} with values; give `by=` one of {shown}"
            )
        if self._has_column or self.by not in PERIODS:
            distinct = Groups.of(spellings)
            return Groups(distinct.names, distinct.codes[codes])
        day_first = _is_day_first(self._file, spellings, self._date_order)
        days = [_read_date(each, day_first, self.by != "month") for each in spellings]
        unread = np.array([bool(s) and not day for s, day in zip(spellings, days, strict=True)])
        filled = np.array(list(map(bool, spellings)))
        if len(codes) and 2 * unread[codes].sum() > filled[codes].sum():
            raise SasiError(
                f"{self._file}: cannot tell the {self.by} of {spellings[unread.argmax()]!r:.80}; "
                "write dates as 2024-03-31, or name another column with `date_column=`"
            )
        periods = [day.strftime(PERIODS[self.by]) if day else NO_GROUP for day in days]
        names = sorted(set(periods), key=lambda name: (name == NO_GROUP, name))
        places = {name: place for place, name in enumerate(names)}
        return Groups(names, np.array([places[period] for period in periods], int)[codes])


def _without_time(cell: str) -> str:
    """A day's rows then share a spelling, which is parsed once. No time zone is converted."""
    if not _NUMBER.fullmatch(cell):
        return _TIME.sub(" ", cell[:_LONGEST_DATE]).strip()
    number = float(cell.replace(",", "."))
    if len(cell) in (8, 14) and cell.isdigit() and cell.startswith(("19", "20")):
        return f"{cell[:4]}-{cell[4:6]}-{cell[6:8]}"
    if 10_000 <= number < 100_000:
        return str(_SPREADSHEET_EPOCH + datetime.timedelta(int(number)))
    for per_second in (1, 1e3, 1e6, 1e9):  # Unix time
        if 1e8 <= number / per_second < 1e10:
            return str(datetime.datetime.fromtimestamp(number // per_second, datetime.UTC).date())
    return cell


def _is_day_first(file: str, spellings: list[str], date_order: str | None) -> bool:
    """One date such as 31/03/2024 settles the others."""
    found = filter(None, map(_YEAR_LAST.search, spellings))
    pairs = {each[0]: (int(each[1]), int(each[2])) for each in found}
    day_first, month_first = (any(pair[at] > 12 for pair in pairs.values()) for at in (0, 1))
    doubtful = [date for date, (one, other) in pairs.items() if 12 >= one != other <= 12]
    if doubtful and not date_order and day_first == month_first:
        raise SasiError(
            f"{file}: in {doubtful[0]!r} the day or the month may come first; "
            "give `date_order='dmy'` or `date_order='mdy'`"
        )
    return date_order == "dmy" if date_order else day_first


def _read_date(spelling: str, day_first: bool, needs_day: bool) -> datetime.date | None:
    from dateutil import parser

    # dateutil would apply `dayfirst` to 2024-03-04 too.
    day_first = day_first and bool(_YEAR_LAST.search(spelling))
    # What a spelling lacks comes from the default, so two defaults show what it lacks.
    defaults = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 2)
    try:
        with warnings.catch_warnings(action="ignore"):  # of time zones that it does not know
            (one, ignored), (other, _) = (
                parser.parse(spelling, default=x, dayfirst=day_first, fuzzy_with_tokens=True)
                for x in defaults
            )
    except (ValueError, OverflowError, ArithmeticError):
        return None
    # Without its unknown word, "5 mars 2024" would be May.
    needs_day = needs_day or any(map(str.isalpha, "".join(ignored)))
    whole = one.date() == other.date() or (
        not needs_day and one.timetuple()[:2] == other.timetuple()[:2]
    )
    return one.date() if whole else None
