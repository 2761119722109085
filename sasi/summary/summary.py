"""The summary of a scored export, for `find`, `score` and the labelling page.

summary = summarise(model, findings, entries)
summary.takeaways                     # a few sentences
sasi.reports.page.summary_html(summary)
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sasi.detector.model import Detector
from sasi.errors import SasiError
from sasi.models.model import Model, gives_verdicts
from sasi.progress import counted
from sasi.ranking.findings import Entry, Finding, explained
from sasi.summary.changes import changes, standing_out
from sasi.summary.groups import Group, Timeline, grouped, names_of, percent
from sasi.summary.tally import Tally

if TYPE_CHECKING:
    from sasi.summary.themes import Theme, Themes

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
    sought = flagged_class(model, model.scheme.positive)
    is_whole = export is None or (isinstance(export, Sized) and len(export) == len(findings))
    tally = Tally.of(findings, sought, None if is_whole else export)
    return Summary(model, tally, sought is not None, date_order=date_order)


def flagged_class(model: Model, place: int | None) -> Any:
    """None where no class is sought, or the model only ranks."""
    return None if place is None or not gives_verdicts(model) else model.scheme.classes[place]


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
            many = self.model.scheme.positive is None
            return f"{texts} {_were(self.rows)} {'sorted into classes' if many else 'ranked'}"
        least = "At least " * (not self.is_whole)
        what = " as sarcastic" * isinstance(self.model, Detector)
        return f"{least}{self.flagged:,} of {texts} {_were(self.flagged)} flagged{what}"

    @property
    def extent(self) -> str:
        if self.is_whole:
            return f"The share flagged is {percent(self.flagged / max(self.rows, 1))}."
        return (
            f"The detector read only the {self.read:,} likeliest "
            f"({percent(self.read / self.rows)}), so the counts are minimums, and no shares or "
            "changes are given."
        )

    @cached_property
    def misread(self) -> str:
        """How many of the flagged texts a sentiment tool takes for positive."""
        sentiment = self.tally.sentiment
        said = [sentiment.reads_positive(finding.entry.row) for finding in self.tally.sample]
        positive, unknown = said.count(True), said.count(None)
        cause = "whose sentiment is empty or unknown" if sentiment.has_column else "not in English"
        if unknown == len(said):
            cause = "says nothing of them" if sentiment.has_column else "knows only English"
            unsaid = f"How many read as positive is not known: {sentiment.source} {cause}."
            return unsaid if said else ""
        among = f"{'the' if len(said) == self.flagged else 'a random'} {len(said):,} flagged"
        aside = f", leaving aside {unknown:,} {cause}" if unknown else ""
        share = percent(positive / (len(said) - unknown))
        return f"Of {among}, {sentiment.source} takes {positive:,} ({share}) for positive{aside}."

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
        rows, flagged = self.tally.rows["date"], self.tally.flagged["date"]
        try:
            return any(rows) and Timeline.of(rows, flagged, self.period, self.date_order) or ""
        except SasiError as error:
            return _AMBIGUOUS_DATES if "`date_order=" in str(error) else _UNREAD_DATES

    @property
    def timeline(self) -> Timeline | None:
        return self._dates if isinstance(self._dates, Timeline) else None

    @property
    def date_problem(self) -> str:
        return self._dates if isinstance(self._dates, str) else ""

    @cached_property
    def changes(self) -> list[str]:
        comparable = self.is_whole and self.flagged
        return changes(self.tally, self.timeline, self.themes, self.noun) if comparable else []

    @property
    def takeaways(self) -> list[str]:
        """What a reader should take away, after the headline."""
        said, sampled = [self.misread], len(self.tally.sample)
        if themes := self.themes[:3]:
            named = (f"“{theme.name}” ({len(theme.members):,})" for theme in themes)
            among = f" among those {sampled:,}" * (sampled < self.flagged)
            said.append(f"The commonest themes{among} are {'; '.join(named)}.")
        if self.is_whole and self.flagged and (products := self.groups("product"))[1:]:
            said.append(standing_out(products))
        return list(filter(None, said + self.changes))


def _were(count: int) -> str:
    return "was" if count == 1 else "were"
