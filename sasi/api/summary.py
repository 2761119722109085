"""What `Found.summary` gives: the flagged rows by group, and the rest of the summary."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from sasi.api.results import Result
from sasi.data.corpus import Corpus
from sasi.data.groups import NO_GROUP, PERIODS, Grouper
from sasi.files.chunks import Record
from sasi.models.model import Model
from sasi.ranking.findings import Entry, Finding, entries_of
from sasi.summary.groups import Group, grouped_by
from sasi.summary.summary import Summary, summarise


@dataclass(repr=False)
class Overview(Result):
    """A row a group, with its `rows` and those `flagged`. `details` has the rest of the summary."""

    details: Summary
    by: str | None
    groups: list[Group]
    has_own_themes: bool = False  # whether the groups are the themes that sasi found

    def records(self) -> list[Record]:
        """Where only the likeliest rows were read, `flagged` is a minimum, and has no share."""
        return [
            {"group": group.name, "rows": group.rows, "flagged": group.flagged}
            | {"share_flagged": group.share if self.details.is_whole else None}
            for group in self.groups
        ]

    def sentences(self, brief: bool = False) -> list[str]:
        """The `brief` ones leave out themes and changes, which take a few seconds."""
        summary = self.details
        rest = [summary.misread] if brief else [*summary.takeaways, summary.date_problem]
        return [f"{summary.headline}. {summary.extent}", *filter(None, rest)]

    def __len__(self) -> int:
        return len(self.groups)

    def __repr__(self) -> str:
        return "\n".join([*self.sentences(), super().__repr__()])


def _entries(corpus: Corpus) -> Iterator[Entry]:
    return (entry for chunk in corpus.chunks() for entry in entries_of(chunk) if entry.row["text"])


def _grouper(by: str, date_order: str | None) -> Grouper:
    """An export needs no column `theme`, since the summary finds themes."""
    return Grouper(by, date_order, required=by != "theme")


def check_grouping(corpus: Corpus, by: str | None, date_order: str | None) -> None:
    """Refuse a missing column or ambiguous dates before the long work."""
    grouped_by(_grouper(by or "file", date_order), _entries(corpus) if by else [], [])


def overview(
    model: Model,
    read: Sequence[Finding],
    corpus: Corpus | None,
    by: str | None,
    date_order: str | None,
) -> Overview:
    """The `corpus` is needed if not all of it was `read`."""
    # Each row's best sentence stands for it. A row's sentences share its record.
    parts = groupby(read, lambda finding: id(finding.entry.record))
    rows = [max(own, key=lambda finding: finding.score) for _, own in parts]

    def export() -> Iterable[Entry]:
        return _entries(corpus) if corpus else [finding.entry for finding in rows]

    grouper = _grouper(by or "file", date_order)
    summary = summarise(model, rows, export(), date_order)
    if not by:
        return Overview(summary, by, [Group("all", summary.rows, summary.flagged)])
    groups = grouped_by(grouper, export(), [finding.entry for finding in summary.tally.sample])
    if groups is None:
        return Overview(summary, by, summary.topics.groups(export()), True)
    summary.period = by if by in PERIODS else None
    charted = summary.groups("file"), summary.timeline and summary.timeline.groups
    named = [group for group in groups if group.name != NO_GROUP]
    if by not in ("product", "stars") and named not in charted:
        summary.asked = {by: groups}
    return Overview(summary, by, groups)
