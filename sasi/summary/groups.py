"""Flagged rows by group or by period."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sasi.data.groups import NO_GROUP, PERIODS, Grouper, Groups
from sasi.errors import SasiError
from sasi.ranking.findings import Entry
from sasi.summary.tally import add_entries

_LONGEST_SPANS = {"day": 21, "week": 120}  # in days; a longer export goes by month
_SHOWN_PERIODS = 24
_REAL_YEAR = re.compile("(?:19|20)[0-9][0-9]-")  # 0001 and 9999 stand for no date
_LABELS = {
    "month": "{0:%b %Y}",
    "week": "the week of {0.day} {0:%b %Y}",
    "day": "{0.day} {0:%b %Y}",
}


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


@dataclass(frozen=True)
class Group:
    name: str
    rows: int
    flagged: int

    @property
    def share(self) -> float:
        return self.flagged / max(self.rows, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        z_squared = 1.96**2
        centre = (self.flagged + z_squared / 2) / (self.rows + z_squared)
        margin = math.sqrt(z_squared * (self.flagged * (1 - self.share) + z_squared / 4)) / (
            self.rows + z_squared
        )
        return max(centre - margin, 0), min(centre + margin, 1)


def names_of(cells: Iterable[str]) -> dict[str, str]:
    """Each spelling's group."""
    groups = Groups.of(cells := list(cells))
    return {cell: groups.names[code] for cell, code in zip(cells, groups.codes, strict=True)}


def periods_of(dates: Counter, by: str, date_order: str | None) -> dict[str, str]:
    """Each spelling's period. It raises where dates are ambiguous, or most cannot be read."""
    # A few repeats let the common spellings outweigh stray cells.
    cells = [date for date, rows in dates.items() for _ in range(min(rows, 10))]
    grouper = Grouper(by, date_order)
    grouper.add([{"date": cell} for cell in cells], [{}] * len(cells))
    groups = grouper.groups()
    assert groups
    names = [name if _REAL_YEAR.match(name) else NO_GROUP for name in groups.names]
    return {cell: names[code] for cell, code in zip(cells, groups.codes, strict=True)}


def grouped(rows: Mapping, flagged: Mapping, names: Mapping[str, str]) -> list[Group]:
    totals, hits = Counter[str](), Counter[str]()
    for cell, name in names.items():
        totals[name] += rows.get(cell, 0)
        hits[name] += flagged.get(cell, 0)
    return [Group(name, count, hits[name]) for name, count in totals.items()]


def grouped_by(
    grouper: Grouper, export: Iterable[Entry], flagged: Sequence[Entry]
) -> list[Group] | None:
    """In the audit's groups, with periods in order. None if the grouper finds none."""
    add_entries(grouper, export)
    add_entries(grouper, flagged)
    if not (groups := grouper.groups()):
        return None
    parts = np.split(groups.codes, [len(groups.codes) - len(flagged)])
    rows, hits = (np.bincount(codes, minlength=len(groups.names)).tolist() for codes in parts)
    return [group for group in map(Group, groups.names, rows, hits) if group.rows]


@dataclass(frozen=True)
class Timeline:
    by: str  # "month", "week" or "day"
    names: dict[str, str]  # the period of each spelling of a date
    groups: list[Group]  # in order, without the rows that have no date
    last_day: datetime.date | None  # None if the dates name no days

    @staticmethod
    def of(
        rows: Counter, flagged: Counter, by: str | None, date_order: str | None
    ) -> "Timeline | None":
        """From the counts of each spelling. By default the period suits the export's span."""

        def dated(period: str) -> tuple[dict[str, str], list[Group]]:
            names = periods_of(rows, period, date_order)
            groups = sorted(grouped(rows, flagged, names), key=lambda group: group.name)
            return names, [group for group in groups if group.name != NO_GROUP]

        days, span = [], math.inf
        with suppress(SasiError):  # they may still name months
            days = dated("day")[1]
        dates = [datetime.date.fromisoformat(day.name) for day in days]
        if days:  # a few stray dates do not count
            totals = np.cumsum([day.rows for day in days])
            first, last = totals.searchsorted([0.01 * totals[-1], 0.99 * totals[-1]])
            span = (dates[last] - dates[first]).days
        by = by or next((by for by, most in _LONGEST_SPANS.items() if span <= most), "month")
        names, groups = dated(by)
        return Timeline(by, names, groups, max(dates, default=None)) if groups else None

    def start(self, name: str) -> datetime.date:
        return datetime.date.fromisoformat(name + "-01" * (self.by == "month"))

    def label(self, name: str) -> str:
        return _LABELS[self.by].format(self.start(name))

    @property
    def is_unfinished(self) -> bool:
        """Whether the export may end within its last period."""
        if self.by == "day" or not self.last_day:
            return True
        next_day = self.last_day + datetime.timedelta(1)
        return next_day.strftime(PERIODS[self.by]) == self.groups[-1].name

    @property
    def shown(self) -> list[Group]:
        """The latest periods, with the empty ones between them."""
        known = {group.name: group for group in self.groups}
        first, day = self.start(min(known)), self.start(max(known))
        names: dict[str, datetime.date] = {}
        while day >= first and len(names) < _SHOWN_PERIODS:
            names[day.strftime(PERIODS[self.by])] = day
            day -= datetime.timedelta(1)
        shown = [known.get(name) or Group(name, 0, 0) for name in reversed(names)]
        return shown[next(place for place, group in enumerate(shown) if group.rows) :]
