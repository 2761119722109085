"""The batch function: one piece of an input in, its encoded rows and its totals out."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sasi.cores import on_cores
from sasi.data.labels import LabelScheme
from sasi.detector.own_words import MOST_CHARACTERS
from sasi.features.texts import Texts, first_distinct
from sasi.files.chunks import NoRecords, Record
from sasi.files.columns import make_room
from sasi.files.inputs import Input
from sasi.files.rows import Row
from sasi.files.writing import Append, RowEncoder
from sasi.models.model import Model, Predictions, has_seen, require_columns
from sasi.progress import track
from sasi.ranking.findings import Entry, Finding, Leaders, candidates_for, findings_of, is_labelled
from sasi.ranking.rows import IN_TRAINING, SCORE_DECIMALS, marked_text, reasons_of
from sasi.ranking.sentiment import Sentiment
from sasi.scoring.sources import Job, Passages, Piece, passages_of, pieces_of
from sasi.summary.summary import flagged_class
from sasi.summary.tally import Tally

TOP_IN_REPORT = 25
_EXPLAINED_AT_ONCE = 100

Columns = Mapping[str, Sequence[Any]]


@dataclass
class Totals:
    """What a run has seen, in bounded memory: counts, and the likeliest texts."""

    predicted: np.ndarray  # how many rows each class got
    leaders: Leaders
    tally: Tally  # without a report, nothing but a ranking's sentiment
    empty: int = 0  # rows with no text, and so no prediction
    in_training: int = 0
    skipped_files: int = 0  # already finished; their rows are counted too

    @staticmethod
    def of(job: Job) -> "Totals":
        top = max(job.options.top or 0, TOP_IN_REPORT * job.options.report)
        leaders = Leaders(top and candidates_for(top))
        return Totals(np.zeros(len(job.model.scheme.classes), int), leaders, Tally())

    @property
    def scored(self) -> int:
        return int(self.predicted.sum())

    def add(self, later: "Totals") -> None:
        self.predicted += later.predicted
        self.leaders.add(later.leaders.best())
        self.tally.add(later.tally)
        self.empty += later.empty
        self.in_training += later.in_training
        self.skipped_files += later.skipped_files


@dataclass
class ScoredBatch:
    totals: Totals
    encoded: list[Any]  # in order; from a piece with no encoder, pairs of records and rows


def score_inputs(
    job: Job, inputs: Sequence[Input], encode: RowEncoder | None, append: Append, jobs: int | None
) -> Totals:
    pieces = (piece for each in inputs for piece in pieces_of(each, job.options, encode))
    results = on_cores(partial(score_piece, job), pieces, jobs, job.model.threaded)
    with closing(results):
        return gather(job, track(results, "Scoring batches"), append)


def gather(job: Job, results: Iterable[ScoredBatch], append: Append) -> Totals:
    """Append each result's rows, and add up what they found."""
    totals = Totals.of(job)
    for scored in results:
        for encoded in scored.encoded:
            append(encoded)
        totals.add(scored.totals)
    return totals


def score_piece(job: Job, piece: Piece) -> ScoredBatch:
    model, totals, encoded = job.model, Totals.of(job), []
    for passages in passages_of(piece, job):
        places = np.flatnonzero([bool(row["text"]) for row in passages.rows])
        texts = Texts([passages.rows[place] for place in places.tolist()], model.settings)
        if piece.opens_file and not totals.scored:
            require_columns(model.columns, texts.rows)
        result = model.predict(texts)
        if result.empty is not None:
            kept = np.flatnonzero(~result.empty)
            places, texts, result = places[kept], texts.take(kept), result.take(kept)
        seen = (is_labelled if job.options.top else has_seen)(model, texts)
        if not job.options.top:
            verdicts = _verdict_columns(model.scheme, result, places, len(passages.rows))
            added = {**passages.source_columns(job.options), **verdicts}
            if job.options.numbered:
                added["scored_row"] = _row_numbers(len(passages.rows))
            encoded.append(_encoded(job, piece, passages, added, places[seen]))
        totals.predicted += np.bincount(result.classes, minlength=len(totals.predicted))
        if job.options.report:
            totals.tally.add(_tally(job, piece, passages, places, result))
        elif job.options.top:
            totals.tally.sentiment += Sentiment.of(passages.rows)
        totals.empty += len(passages.rows) - len(places)
        totals.in_training += int(seen.sum())
        if size := totals.leaders.size:
            order = _ranked(job, result, seen if job.options.top else is_labelled(model, texts))
            best = order[first_distinct(texts.sketches[order], size)]
            entries = (
                passages.entry(place, piece.chunk.name, job.options) for place in places[best]
            )
            totals.leaders.add(findings_of(model, entries, texts, result, best))
    return ScoredBatch(totals, encoded)


def _tally(
    job: Job, piece: Piece, passages: Passages, places: np.ndarray, result: Predictions
) -> Tally:
    """Its sample of rows is kept, so those have no other columns, and long texts are cut."""
    classes, findings = job.model.scheme.classes, []
    for place, score, predicted in zip(places, result.scores.tolist(), result.classes, strict=True):
        row = passages.rows[place]
        row = row | {
            key: row[key][:MOST_CHARACTERS] for key in ("text", "source_text") if key in row
        }
        entry = Entry(row, {}, piece.chunk.name, passages.lines[place])
        findings.append(Finding(entry, score, classes[predicted]))
    return Tally.of(findings, flagged_class(job.model, job.sought_class()))


def _encoded(job: Job, piece: Piece, passages: Passages, added: Columns, seen: np.ndarray) -> Any:
    if job.options.reasons:
        added = {**added, **reason_columns(job.model, passages.rows)}
    later = [IN_TRAINING] if piece.encode else [IN_TRAINING, "reasons", "marked"]
    records = _joined(passages.records, added, later)
    records = records or NoRecords([*make_room(piece.chunk.headings, added), *added])
    for place in seen.tolist():
        records[place][IN_TRAINING] = True
    return piece.encode(records) if piece.encode else (records, passages.rows)


def _ranked(job: Job, result: Predictions, seen: np.ndarray) -> np.ndarray:
    """The rows that may enter a ranking, best first. The user knows those that trained it."""
    order = np.argsort(-result.scores, kind="stable")
    if job.model.scheme.positive is None and (sought := job.sought_class()) is not None:
        order = order[result.classes[order] == sought]
    return order[~seen[order]]


def _verdict_columns(
    scheme: LabelScheme, result: Predictions, scored: np.ndarray, count: int
) -> Columns:
    """`count` cells a column, of which those at the places `scored` hold the predictions."""
    values = {
        "predicted": np.array(scheme.classes, object)[result.classes],
        "score": result.scores.astype(float).round(SCORE_DECIMALS),
    }
    if scheme.kind == "levels" and result.levels is not None:
        values["level"] = result.levels
    cells = np.full((len(values), count), None)
    cells[:, scored] = [column.astype(object) for column in values.values()]
    return dict(zip(values, cells.tolist(), strict=True))


def _row_numbers(count: int) -> list[str]:
    """Within a batch, whose last row gives its size. By these the audit notices deleted rows."""
    return [*map(str, range(1, count)), f"{count} of {count}"][:count]


def _joined(records: Sequence[Record], added: Columns, later: Iterable[str] = ()) -> list[Record]:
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
