"""Flagged rows by group or by period, and the differences that are beyond chance."""

import datetime
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sasi.data.groups import NO_GROUP, PERIODS, Grouper, Groups

_LEVEL = 0.05  # the chance that any of a family of differences is called real when none is
_FEWEST_TESTED = 5  # flagged rows, on both sides together
_LONGEST_SPANS = {"day": 21, "week": 120}  # in days; a longer export goes by month
_SHOWN_PERIODS = 24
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
        pull = 1.96**2
        centre = (self.flagged + pull / 2) / (self.rows + pull)
        reach = math.sqrt(pull * (self.flagged * (1 - self.share) + pull / 4)) / (self.rows + pull)
        return max(centre - reach, 0), min(centre + reach, 1)


def names_of(cells: Iterable[str]) -> dict[str, str]:
    """Each spelling's group."""
    groups = Groups.of(cells := list(cells))
    return {cell: groups.names[code] for cell, code in zip(cells, groups.codes, strict=True)}


def periods_of(dates: Counter, by: str, date_order: str | None, file: str) -> dict[str, str]:
    """Each spelling's period. It raises where dates are ambiguous, or most cannot be read."""
    # A few repeats let the common spellings outweigh stray cells.
    cells = [date for date, rows in dates.items() for _ in range(min(rows, 10))]
    grouper = Grouper(by, date_order)
    grouper.add([{"date": cell} for cell in cells], [{}] * len(cells), file)
    groups = grouper.groups()
    assert groups
    return {cell: groups.names[code] for cell, code in zip(cells, groups.codes, strict=True)}


def grouped(rows: Mapping, flagged: Mapping, names: Mapping[str, str]) -> list[Group]:
    totals, hits = Counter[str](), Counter[str]()
    for cell, name in names.items():
        totals[name] += rows.get(cell, 0)
        hits[name] += flagged.get(cell, 0)
    return [Group(name, count, hits[name]) for name, count in totals.items()]


@dataclass(frozen=True)
class Timeline:
    by: str  # "month", "week" or "day"
    names: dict[str, str]  # the period of each spelling of a date
    groups: list[Group]  # in order, without the rows that have no date
    last_day: datetime.date | None  # None if the dates name no days

    @staticmethod
    def fitting(days: Sequence[datetime.date]) -> str:
        span = (max(days) - min(days)).days if days else math.inf
        return next((by for by, longest in _LONGEST_SPANS.items() if span <= longest), "month")

    def start(self, name: str) -> datetime.date:
        return datetime.date.fromisoformat(name + "-01" * (self.by == "month"))

    def label(self, name: str) -> str:
        return _LABELS[self.by].format(self.start(name))

    @property
    def is_unfinished(self) -> bool:
        """Whether the export may end within its last period."""
        if self.by == "day" or not self.last_day:
            return True
        next_day = self.last_day + datetime.timedelta(self.last_day < datetime.date.max)
        return next_day.strftime(PERIODS[self.by]) == self.groups[-1].name

    @property
    def shown(self) -> list[Group]:
        """The latest periods, with the empty ones between them."""
        known = {group.name: group for group in self.groups if group.name != NO_GROUP}
        first, day = self.start(min(known)), self.start(max(known))
        names: dict[str, datetime.date] = {}
        while day >= first and len(names) < _SHOWN_PERIODS:
            names[day.strftime(PERIODS[self.by])] = day
            day -= datetime.timedelta(1)
        shown = [known.get(name) or Group(name, 0, 0) for name in reversed(names)]
        return shown[next(place for place, group in enumerate(shown) if group.rows) :]

    @property
    def comparisons(self) -> list[tuple[str, str]]:
        """The last period with the one before it and, if it is unfinished, the last whole one."""
        names = [group.name for group in self.groups][-3 if self.is_unfinished else -2 :]
        return list(zip(names, names[1:], strict=False))


def beyond_chance(pairs: Sequence[tuple[Group, Group]]) -> list[int]:
    """The places of the pairs whose shares differ, by Fisher's test with Holm's correction."""
    from scipy.stats import fisher_exact

    chances = sorted(
        (fisher_exact([[g.flagged, g.rows - g.flagged] for g in pair]).pvalue, place)
        for place, pair in enumerate(pairs)
        if sum(g.flagged for g in pair) >= _FEWEST_TESTED and all(g.rows for g in pair)
    )
    found: list[int] = []
    for chance, place in chances:
        if chance > _LEVEL / (len(chances) - len(found)):
            break
        found.append(place)
    return found
