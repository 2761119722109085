"""The columns that scoring adds, and the likeliest texts of a stream, without near copies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sasi.data.labels import LabelReading
from sasi.features.texts import first_distinct
from sasi.files.chunks import NoRecords, Record
from sasi.files.columns import make_room
from sasi.files.rows import Row
from sasi.models.model import Model, Predictions
from sasi.progress import track

SCORE_DECIMALS = 6
_EXPLAINED_AT_ONCE = 100
IN_TRAINING = "in_training"  # only on the rows whose labels the model has seen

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


def joined(records: Sequence[Record], added: Columns, later: Iterable[str] = ()) -> list[Record]:
    """New records: each one's own columns, then the added ones, with room for `later` ones."""
    names = dict.fromkeys([*added, *later]).keys()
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
    sketch: np.ndarray
    row: Row
    record: Record
    added: Record  # the columns that scoring gave it


class Ranking:
    """Keeps the best `size`. Of near copies the best stays, and of equals the earliest."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._kept: list[Candidate] = []
        self._floor = -np.inf

    def add(self, candidates: Iterable[Candidate]) -> None:
        self._kept += [candidate for candidate in candidates if candidate.score > self._floor]
        if len(self._kept) > 2 * self.size:
            self._kept = self.best()

    def best(self) -> list[Candidate]:
        ranked = sorted(self._kept, key=lambda candidate: -candidate.score)
        if not ranked:
            return []
        places = first_distinct(np.array([candidate.sketch for candidate in ranked]), self.size)
        if len(places) == self.size:
            self._floor = ranked[places[-1]].score
        return [ranked[place] for place in places]


def reason_columns(model: Model, rows: Sequence[Row]) -> Columns:
    """Each row's main reasons in words, and its text with their words marked."""
    reasons, marked = [], []
    starts = range(0, len(rows), _EXPLAINED_AT_ONCE)
    for start in track(starts, "Finding reasons", len(starts)):
        some = rows[start : start + _EXPLAINED_AT_ONCE]
        for row, why in zip(some, model.explain(some), strict=True):
            main = why.main_reasons() if why else []
            reasons.append("; ".join(reason.describe() for reason in main))
            marked.append(why.marked(main) if why else row["text"])
    return {"reasons": reasons, "marked": marked}


def explained_records(model: Model, best: Sequence[Candidate]) -> list[Record]:
    names = best[0].added if best else {}
    added = {name: [found.added[name] for found in best] for name in names}
    added["rank"] = list(range(1, len(best) + 1))
    reasons = reason_columns(model, [found.row for found in best])
    return joined([found.record for found in best], {**added, **reasons})
