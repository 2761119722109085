"""The page's list: that of `find`, among the rows that pass a filter."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from sasi.files.cells import as_name, group_key
from sasi.labelling.questions import Picker
from sasi.labelling.search import Search, searched_text
from sasi.labelling.store import Question
from sasi.ranking.findings import Finding, best_findings
from sasi.ranking.ranker import Ranking
from sasi.ranking.rows import IN_TRAINING


@dataclass(frozen=True)
class Filter:
    """An empty field lets all through. Judged rows are listed if `confirmed` or searched for."""

    search: str = ""
    product: str = ""
    stars: str = ""
    device: str = ""
    confirmed: bool = False


class FindingsList:
    def __init__(self, picker: Picker) -> None:
        self._picker, self._ranker = picker, picker.ranker
        rows = self._rows = [entry.row for entry in picker.ranker.entries]
        self._columns = {
            "product": [row.get("product") or row.get("group", "") for row in rows],
            "stars": [as_name(row["stars"]) if "stars" in row else "" for row in rows],
            "device": picker.ranker.devices,
        }
        # The values that a `Filter` can usefully take, the commonest first.
        self.choices = {
            name: [value for value, _ in Counter(column).most_common() if value]
            for name, column in self._columns.items()
        }
        self.choices["stars"].sort(key=float)

    @cached_property
    def _searched(self) -> list[str]:
        return list(map(searched_text, self._rows))

    def best(
        self, ranking: Ranking, labels: Collection[Question], wanted: Filter, top: int | None
    ) -> list[Finding]:
        said, search = self._answers(labels), Search(wanted.search)
        places = [
            place for place in range(len(self._rows)) if said.get(place) or not wanted.confirmed
        ]
        for name, column in self._columns.items():
            if value := group_key(getattr(wanted, name)):
                keys = {choice: group_key(choice) for choice in self.choices[name]}
                # A whole name means that product alone, though it be part of another's.
                fitting = {choice for choice, key in keys.items() if key == value}
                fitting = fitting or {x for x in keys if name == "product" and value in keys[x]}
                places = [place for place in places if column[place] in fitting]
        if wanted.device:
            places = [place for place in places if self._ranker.names_device(ranking, place)]
        if search.patterns:
            places = [place for place in places if search.finds(self._searched[place])]
        if not (judged := bool(search.patterns or wanted.confirmed)):
            places = [place for place in places if self._ranker.was_read[place]]
        findings = [self._ranker.finding(ranking, place) for place in places]
        if judged:
            findings = [_judged(x, said.get(at)) for at, x in zip(places, findings, strict=True)]
        return best_findings(ranking.model, findings, top or len(findings), labelled=judged)

    def _answers(self, labels: Collection[Question]) -> dict[int, bool]:
        """By row: yes if any answer about it is. A copy with other stars has its own answer."""
        said = {}
        for label in sorted(labels, key=lambda label: bool(label.sarcastic)):
            for place in self._picker.places_of(label.key):
                stars = self._rows[place].get("stars")
                if label.row.get("stars", stars) == stars:
                    said[place] = bool(label.sarcastic)
        return said


def _judged(finding: Finding, sarcastic: bool | None) -> Finding:
    answer = {True: "yes", False: "no", None: ""}[sarcastic]
    added = {"confirmed": answer, IN_TRAINING: finding.in_training}
    return replace(finding, entry=replace(finding.entry, added=added))
