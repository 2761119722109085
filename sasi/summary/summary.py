"""The summary of a scored export, for `find`, `score` and the labelling page.

summary = summarise(model, findings, entries)
summary.findings                      # a few sentences
sasi.reports.page.summary_html(summary)
"""

from __future__ import annotations

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from sasi.data.groups import NO_GROUP, PERIODS
from sasi.detector.model import Detector
from sasi.errors import SasiError
from sasi.files.chunks import CHUNK_ROWS
from sasi.models.model import Model, gives_verdicts
from sasi.progress import beginning, counted
from sasi.ranking.findings import Entry, Finding, explained
from sasi.summary.groups import (
    Group,
    Timeline,
    beyond_chance,
    grouped,
    names_of,
    percent,
    periods_of,
)
from sasi.summary.tally import Tally, cells_of

if TYPE_CHECKING:
    from sasi.summary.themes import Theme, Themes

_TESTED_PRODUCTS = 30  # the largest
_LONGEST_NAME = 60
_AMBIGUOUS_DATES = (
    "Dates are left out, since the day or the month may come first. --date-order dmy or "
    "--date-order mdy brings them in."
)
_UNREAD_DATES = "Dates are left out, since most cannot be read. --date-column names other ones."


def summarise(
    model: Model,
    read: Iterable[Finding],
    export: Iterable[Entry] | None = None,
    date_order: str | None = None,
) -> Summary:
    """`read` has a finding a row. `export` has every row with a text, if some were not read."""
    findings = [finding for finding in read if finding.predicted is not None]
    sought = flagged_class(model, model.reading.positive)
    tally = Tally.of(findings, sought, None if export is None else in_batches(export))
    if export is not None and tally.rows["file"].total() == len(findings):
        tally = Tally.of(findings, sought)
    return Summary(model, tally, sought is not None, date_order=date_order)


def flagged_class(model: Model, place: int | None) -> Any:
    """None where no class is sought, or the model only ranks."""
    return None if place is None or not gives_verdicts(model) else model.reading.classes[place]


def in_batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, CHUNK_ROWS)), [])


@dataclass
class Summary:
    """Each part is worked out when it is first asked for."""

    model: Model
    tally: Tally
    has_flags: bool
    noun: str = "text"
    date_order: str | None = None
    period: str | None = None  # by default, one that suits the export's span
    asked: dict[str, list[Group]] = field(default_factory=dict)  # the user's own grouping

    def __post_init__(self) -> None:
        self.rows = self.tally.rows["file"].total()
        self.read, self.flagged = self.tally.scores.sum(axis=1).tolist()
        # The rows that were read are the likeliest and no fair sample, so they give no shares.
        self.is_whole = self.read >= self.rows

    @property
    def headline(self) -> str:
        texts = counted(self.rows, self.noun)
        if not self.rows:
            return "There was no text to score"
        if not self.has_flags:
            many = self.model.reading.positive is None
            return f"{texts} {_were(self.rows)} {'sorted into classes' if many else 'ranked'}"
        least = "At least " * (not self.is_whole)
        return f"{least}{self.flagged:,} of {texts} {_were(self.flagged)} flagged"

    @property
    def extent(self) -> str:
        if self.is_whole:
            return f"The share flagged is {percent(self.flagged / max(self.rows, 1))}."
        return (
            f"The detector read only the {self.read:,} likeliest "
            f"({percent(self.read / self.rows)}), so the counts are minimums, and no shares or changes are given."
        )

    @cached_property
    def positive(self) -> Group:
        """The flagged texts whose sentiment is known, and those of them that read as positive."""
        sentiment = self.tally.sentiment
        said = [sentiment.reads_positive(finding.entry.row) for finding in self.tally.sample]
        return Group(sentiment.source, len(said) - said.count(None), said.count(True))

    @property
    def misread(self) -> str:
        known, sampled = self.positive, len(self.tally.sample)
        has_column = self.tally.sentiment.has_column
        if not known.rows:
            cause = "holds no sentiment that sasi can read" if has_column else "knows only English"
            return f"None could be checked: {known.name} {cause}." * bool(sampled)
        unknown = "with no sentiment" if has_column else "not in English"
        return (
            f"Of {'the' if sampled == self.flagged else 'a random'} "
            f"{counted(sampled, f'flagged {self.noun}')}, {known.name} takes {known.flagged:,} "
            f"({percent(known.share)}) for positive"
            + f", leaving aside {sampled - known.rows:,} {unknown}" * (known.rows < sampled)
            + "."
        )

    @cached_property
    def topics(self) -> Themes:
        from sasi.summary.themes import Themes  # it imports scikit-learn

        flagged = self.tally.sample
        if isinstance(self.model, Detector):  # no other model names a complaint
            flagged = list(explained(self.model, flagged))
        return Themes(flagged, self.tally.others)

    @property
    def themes(self) -> list[Theme]:
        return self.topics.found if self.tally.sample else []

    def groups(self, by: str) -> list[Group]:
        """By "product", "stars" or "file", leaving out the rows that have none."""
        rows = self.tally.rows[by]
        groups = grouped(rows, self.tally.flagged[by], names_of(filter(None, rows)))
        if by == "stars":
            groups.sort(key=lambda g: [float(x) for x in re.findall(r"[\d.]+", g.name)][::-1])
        return groups

    def leading(self, groups: Sequence[Group]) -> list[Group]:
        """By the low end of the interval, so that one flagged text of one does not lead."""
        if not self.is_whole:
            return sorted(groups, key=lambda group: (-group.flagged, -group.rows))
        return sorted(groups, key=lambda group: (-round(group.interval[0], 9), -group.rows))

    @cached_property
    def _dates(self) -> Timeline | str:
        """Or why there is none."""
        dates, days = self.tally.rows["date"], []
        if not any(dates):
            return ""
        file = next(iter(self.tally.rows["file"]))
        with suppress(SasiError):  # they may still name months
            named = set(periods_of(dates, "day", self.date_order, file).values()) - {NO_GROUP}
            days = list(map(datetime.date.fromisoformat, named))
        by = self.period if self.period in PERIODS else Timeline.fitting(days)
        try:
            names = periods_of(dates, by, self.date_order, file)
        except SasiError as error:
            return _AMBIGUOUS_DATES if "`date_order=" in str(error) else _UNREAD_DATES
        groups = sorted(grouped(dates, self.tally.flagged["date"], names), key=lambda g: g.name)
        return Timeline(
            by, names, [g for g in groups if g.name != NO_GROUP], max(days, default=None)
        )

    @property
    def timeline(self) -> Timeline | None:
        return self._dates if isinstance(self._dates, Timeline) else None

    @property
    def date_problem(self) -> str:
        return self._dates if isinstance(self._dates, str) else ""

    @cached_property
    def standing_out(self) -> list[Group]:
        """The products whose share flagged is above that of the others, beyond chance."""
        products = self.groups("product")
        rows, flagged = sum(g.rows for g in products), sum(g.flagged for g in products)
        largest = sorted(products, key=lambda group: -group.rows)[:_TESTED_PRODUCTS]
        pairs = [(g, Group("", rows - g.rows, flagged - g.flagged)) for g in largest]
        found = [pairs[place] for place in beyond_chance(pairs if self.is_whole else [])]
        return [own for own, rest in found if own.share > rest.share]

    @cached_property
    def changes(self) -> list[str]:
        """Between the last periods, and the last two files: overall, by product and by theme."""
        if not (self.is_whole and self.flagged):
            return []
        spans, tests = [], []
        for before, after, table, names, labels in self._comparisons():
            spans.append(span := f"from {labels[0]} to {labels[1]}")
            first, second = (self._figures(table, names, name) for name in (before, after))
            tests += [(span, first[what], second[what]) for what in first]
        said = []
        for place in beyond_chance([(old, new) for _, old, new in tests]):
            span, old, new = tests[place]
            is_sampled = old.name.startswith("about")
            scale = self.flagged / len(self.tally.sample) if is_sampled else 1
            said.append(
                f"The share flagged {old.name} {'rose' if new.share > old.share else 'fell'} "
                f"{span}: from {percent(old.share * scale)} of {old.rows:,} {self.noun}s to "
                f"{percent(new.share * scale)} of {new.rows:,}."
            )
        return said or [f"No change is beyond chance {', or '.join(spans)}."] * bool(spans)

    def _comparisons(self) -> Iterator[tuple[str, str, str, dict[str, str], list[str]]]:
        if timeline := self.timeline:
            for pair in timeline.comparisons:
                labels = list(map(timeline.label, pair))
                is_last = timeline.is_unfinished and pair[1] == timeline.groups[-1].name
                labels[1] += " (so far)" * is_last
                yield *pair, "date", timeline.names, labels
        if len(files := list(self.tally.rows["file"])) > 1:
            yield files[-2], files[-1], "file", {file: file for file in files}, files[-2:]

    def _figures(self, table: str, names: dict[str, str], name: str) -> dict[str, Group]:
        """What may have changed, in one period or file."""
        tally, cells = self.tally, {cell for cell, own in names.items() if own == name}
        rows, flagged = (sum(t[table][cell] for cell in cells) for t in (tally.rows, tally.flagged))
        figures = [Group("overall", rows, flagged)]
        for theme in self.themes:
            own = cells_of([finding.entry for finding in theme.members], pairs=False)[table]
            figures.append(Group(f"about “{theme.name}”", rows, sum(c in cells for c in own)))
        products = names_of(filter(None, tally.rows["product"]))
        largest = [g.name for g in sorted(self.groups("product"), key=lambda g: -g.rows)]
        if largest[1:] and f"{table}, product" not in tally.trimmed:
            totals, hits = Counter[str | None](), Counter[str | None]()
            for counts, tables in (totals, tally.rows), (hits, tally.flagged):
                for (cell, product), count in tables[f"{table}, product"].items():
                    counts[products.get(product)] += count * (cell in cells)
            for product in largest[:_TESTED_PRODUCTS]:
                shown = beginning(product, _LONGEST_NAME)
                figures.append(Group(f"for {shown}", totals[product], hits[product]))
        return {figure.name: figure for figure in figures}

    @property
    def findings(self) -> list[str]:
        """What a reader should take away, after the headline."""
        said = [self.misread]
        if themes := self.themes[:3]:
            named = (f"“{theme.name}” ({len(theme.members):,})" for theme in themes)
            said.append(f"The commonest themes: {'; '.join(named)}.")
        if high := self.standing_out[:3]:
            named = (f"{beginning(g.name, _LONGEST_NAME)} ({percent(g.share)})" for g in high)
            said.append(f"The share flagged is higher than elsewhere for {', '.join(named)}.")
        elif self.is_whole and self.flagged and self.groups("product")[1:]:
            said.append("No product's share flagged is above the others' beyond chance.")
        return list(filter(None, said + self.changes))


def _were(count: int) -> str:
    return "was" if count == 1 else "were"
