"""The likeliest texts of a stream, without copies, and their reasons."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sasi.data.labels import LabelReading
from sasi.features.texts import Texts, TextSettings
from sasi.files.chunks import NoRecords, Record
from sasi.files.columns import make_room
from sasi.files.rows import Row
from sasi.models.explanation import Explanation, explain_if_able
from sasi.models.model import Model, Predictions

SCORE_DECIMALS = 6

Columns = Mapping[str, Sequence[Any]]


def verdict_columns(
    reading: LabelReading, result: Predictions, scored: Sequence[int], count: int
) -> Columns:
    """`count` cells a column, of which those at the places `scored` hold the predictions."""
    values = {
        "predicted": np.array(reading.classes, object)[result.classes],
        "score": result.scores.astype(float).round(SCORE_DECIMALS),
    }
    if reading.kind == "levels" and result.levels is not None:
        values["level"] = result.levels
    cells = np.full((len(values), count), None)
    cells[:, scored] = [column.astype(object) for column in values.values()]
    return dict(zip(values, cells.tolist(), strict=True))


def joined(records: Sequence[Record], added: Columns) -> list[Record]:
    """New records: each one's own columns, then the added ones."""
    names = added.keys()
    if names.isdisjoint(set().union(*records)):
        rows = [record.copy() for record in records]
    else:
        headings = {keys: make_room(keys, names) for keys in set(map(tuple, records))}
        rows = [dict(zip(headings[tuple(r)], r.values(), strict=True)) for r in records]
    for name, cells in added.items():
        for row, cell in zip(rows, cells, strict=True):
            row[name] = cell
    return rows


def header_only(headings: Sequence[str], added: Columns) -> NoRecords:
    return NoRecords([*make_room(headings, added), *added])


@dataclass(frozen=True)
class Candidate:
    score: float  # not rounded
    fingerprint: int
    row: Row
    record: Record
    added: Record  # the columns that scoring gave it


class Ranking:
    """Keeps the best `size`. Of copies the best stays, and of equals the earliest."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._kept: list[Candidate] = []
        self._floor = -np.inf

    def add(self, candidates: Iterable[Candidate]) -> None:
        self._kept += [candidate for candidate in candidates if candidate.score > self._floor]
        if len(self._kept) > 2 * self.size:
            self._kept = self.best()

    def best(self) -> list[Candidate]:
        distinct: dict[int, Candidate] = {}
        for candidate in sorted(self._kept, key=lambda candidate: -candidate.score):
            distinct.setdefault(candidate.fingerprint, candidate)
            if len(distinct) == self.size:
                self._floor = candidate.score
                break
        return list(distinct.values())


def likeliest(
    rows: list[Row], order: list[int], size: int, settings: TextSettings
) -> Iterator[tuple[int, int]]:
    """The first `size` places of `order` that are no copies, each with its fingerprint."""
    seen: set[int] = set()
    start, step = 0, size + 16  # only the head of the order is tokenised again
    while places := order[start : start + step]:
        fingerprints = Texts([rows[place] for place in places], settings).fingerprints.tolist()
        for place, fingerprint in zip(places, fingerprints, strict=True):
            if fingerprint not in seen:
                seen.add(fingerprint)
                yield place, fingerprint
                if len(seen) == size:
                    return
        start, step = start + step, 2 * step


def ranked_records(model: Model, ranked: Iterable[tuple[int, Candidate]]) -> list[Record]:
    return [
        _ranked_record(rank, found, explain_if_able(model, found.row)) for rank, found in ranked
    ]


def _ranked_record(rank: int, candidate: Candidate, why: Explanation | None) -> Record:
    reasons = why.main_reasons() if why else []
    added = candidate.added | {
        "rank": rank,
        "reasons": "; ".join(reason.describe() for reason in reasons),
        "marked": why.marked(reasons) if why else candidate.row["text"],
    }
    return joined([candidate.record], {name: [cell] for name, cell in added.items()})[0]
