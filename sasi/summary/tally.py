"""What a summary keeps of an export. Tallies of batches add up in bounded memory."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil
from zlib import crc32

import numpy as np

from sasi.data.groups import Grouper
from sasi.files.chunks import in_batches
from sasi.files.rows import Row
from sasi.ranking.findings import Entry, Finding
from sasi.ranking.sentiment import Sentiment

BINS = 50
MOST_GROUPS = 100_000
MOST_FLAGGED, MOST_OTHERS = 2000, 3000  # texts that are kept to find themes in
_LONGEST_NAME, _LONGEST_OTHER = 300, 1000

Tables = defaultdict[str, Counter]  # by "product", "date", ...; "date, product" counts pairs


def add_entries(grouper: Grouper, entries: Iterable[Entry], records: bool = True) -> None:
    """Without their `records`, a column that is called `day` or `file` is not taken for those."""
    for file, own in groupby(entries, lambda entry: entry.file):
        for some in in_batches(own):
            grouper.add([e.row for e in some], [e.record if records else {} for e in some], file)


class Cells(Grouper):
    """Each row's cell as it is spelled. What a date means is known only after the last one."""

    def of(self, entries: Sequence[Entry], records: bool = True) -> list[str]:
        self._spellings.clear()
        del self._codes[:]
        add_entries(self, entries, records)
        spellings = [spelling[:_LONGEST_NAME] for spelling in self._spellings]
        return [spellings[code] for code in self._codes]


def cells_of(entries: Sequence[Entry], pairs: bool = True) -> dict[str, list]:
    cells: dict[str, list] = {
        name: Cells(by).of(entries, records=False)
        for name, by in (("date", "day"), ("file", "file"), ("product", "product"))
    }
    cells["stars"] = [_rating(entry.row) for entry in entries]
    for name in ("date", "file") if pairs and any(cells["product"]) else ():
        cells[f"{name}, product"] = list(zip(cells[name], cells["product"], strict=True))
    return cells


def _rating(row: Row) -> str:
    """In whole stars, or on a long scale in fifths of it."""
    if "stars" not in row:
        return ""
    stars, scale = row["stars"], row["stars_out_of"]
    if scale <= 10:
        return f"{int(stars + 0.5)} of {scale:g}"
    top = max(ceil(5 * stars / scale), 1) * scale / 5
    return f"{top - scale / 5:g} to {top:g} of {scale:g}"


@dataclass
class Tally:
    rows: Tables = field(default_factory=lambda: defaultdict(Counter))
    flagged: Tables = field(default_factory=lambda: defaultdict(Counter))
    scores: np.ndarray = field(default_factory=lambda: np.zeros((2, BINS), int))  # all; flagged
    classes: Counter = field(default_factory=Counter)
    sentiment: Sentiment = Sentiment()
    sample: list[Finding] = field(default_factory=list)  # the flagged, or a random part of them
    others: list[str] = field(default_factory=list)  # a random part of the other texts
    trimmed: set[str] = field(default_factory=set)  # the tables that forgot their small groups

    @staticmethod
    def of(
        read: Sequence[Finding], sought: object, export: Iterable[Entry] | None = None
    ) -> "Tally":
        """Those predicted as `sought` are flagged. `export` is needed if not all was read."""
        tally = Tally(sample=[f for f in read if sought is not None and f.predicted == sought])
        entries, flagged = [f.entry for f in read], [f.entry for f in tally.sample]
        for tables, some in (tally.rows, export or entries), (tally.flagged, flagged):
            for batch in in_batches(some):
                for name, cells in cells_of(batch, pairs=export is None).items():
                    tables[name].update(cells)
        for counts, findings in zip(tally.scores, (read, tally.sample), strict=True):
            counts += np.histogram([f.score for f in findings], BINS, (0, 1))[0]
        tally.classes.update(finding.predicted for finding in read)
        tally.sentiment = Sentiment.of(entry.row for entry in entries)
        others = {f.entry.row["text"][:_LONGEST_OTHER] for f in read if f.predicted != sought}
        tally.others = heapq.nsmallest(MOST_OTHERS, others, _sample_key)
        return tally

    def add(self, later: "Tally") -> None:
        for name in later.rows:
            self.rows[name].update(later.rows[name])
            self.flagged[name].update(later.flagged[name])
            if len(self.rows[name]) > MOST_GROUPS:
                kept = self.rows[name] = Counter(
                    dict(self.rows[name].most_common(MOST_GROUPS // 2))
                )
                self.flagged[name] &= kept
                self.trimmed.add(name)
        self.trimmed |= later.trimmed
        self.scores += later.scores
        self.classes += later.classes
        self.sentiment += later.sentiment
        self.sample = heapq.nsmallest(MOST_FLAGGED, self.sample + later.sample, _row_sample_key)
        self.others = heapq.nsmallest(MOST_OTHERS, {*self.others, *later.others}, _sample_key)


def _sample_key(text: str) -> tuple[int, str]:
    """The texts with the lowest hashes are a random sample, whatever the batches were."""
    return crc32(text.encode(errors="replace")), text


def _row_sample_key(finding: Finding) -> tuple[int, str]:
    return _sample_key(f"{finding.entry.line} {finding.entry.row['text'][:_LONGEST_NAME]}")
