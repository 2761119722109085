"""The columns that `sasi score` adds to every row."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sasi.data.labels import LabelReading
from sasi.files.chunks import NoRecords, Record
from sasi.files.columns import make_room
from sasi.files.rows import Row
from sasi.models.model import Model, Predictions
from sasi.progress import track
from sasi.ranking.rows import SCORE_DECIMALS, marked_text, reasons_of

_EXPLAINED_AT_ONCE = 100

Columns = Mapping[str, Sequence[Any]]


def verdict_columns(
    reading: LabelReading, result: Predictions, scored: np.ndarray, count: int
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


def row_numbers(count: int) -> list[str]:
    """Within a batch, whose last row gives its size. By these the audit notices deleted rows."""
    return [*map(str, range(1, count)), f"{count} of {count}"][:count]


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


def reason_columns(model: Model, rows: Sequence[Row]) -> Columns:
    """Each row's main reasons in words, and its text with their words marked."""
    reasons, marked = [], []
    starts = range(0, len(rows), _EXPLAINED_AT_ONCE)
    for start in track(starts, "Finding reasons", len(starts)):
        some = rows[start : start + _EXPLAINED_AT_ONCE]
        for row, why in zip(some, model.explain(some), strict=True):
            reasons.append("; ".join(reasons_of(why)))
            marked.append(marked_text(why, row["text"]))
    return {"reasons": reasons, "marked": marked}
