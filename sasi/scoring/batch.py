"""The batch function: one piece of an input in, its encoded rows and its findings out."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sasi.features.texts import Texts, first_distinct
from sasi.files.inputs import Input
from sasi.files.rows import Row
from sasi.files.writing import Append, RowEncoder
from sasi.models.model import Predictions, has_seen, require_columns
from sasi.progress import track
from sasi.scoring.cores import on_cores
from sasi.scoring.ranking import (
    IN_TRAINING,
    Candidate,
    Columns,
    Ranking,
    header_only,
    joined,
    reason_columns,
    verdict_columns,
)
from sasi.scoring.sources import Job, Passages, Piece, passages_of, pieces_of
from sasi.scoring.tally import TOP_IN_REPORT, Tally


@dataclass
class Findings:
    """What a run has seen, in bounded memory: counts, and the likeliest texts."""

    predicted: np.ndarray  # how many rows each class got
    ranking: Ranking
    tally: Tally  # empty unless a report was asked for
    empty: int = 0  # rows with no text, and so no prediction
    in_training: int = 0
    skipped_files: int = 0  # already finished; their rows are counted too

    @staticmethod
    def of(job: Job) -> "Findings":
        ranking = Ranking(max(job.options.top or 0, TOP_IN_REPORT * job.options.report))
        return Findings(np.zeros(len(job.model.reading.classes), int), ranking, Tally())

    @property
    def scored(self) -> int:
        return int(self.predicted.sum())

    def count(self, job: Job, rows: list[Row], result: Predictions) -> None:
        self.predicted += np.bincount(result.classes, minlength=len(self.predicted))
        if job.options.report:
            flagged = result.classes == job.model.reading.positive
            self.tally += Tally.of(rows, result.scores, flagged, result.classes)

    def add(self, later: "Findings") -> None:
        self.predicted += later.predicted
        self.ranking.add(later.ranking.best())
        self.tally += later.tally
        self.empty += later.empty
        self.in_training += later.in_training
        self.skipped_files += later.skipped_files


@dataclass
class ScoredBatch:
    findings: Findings
    encoded: list[Any]  # in order; from a piece with no encoder, pairs of records and rows


def score_inputs(
    job: Job, inputs: Sequence[Input], encode: RowEncoder | None, append: Append, jobs: int | None
) -> Findings:
    pieces = (piece for each in inputs for piece in pieces_of(each, job.options, encode))
    results = on_cores(partial(score_piece, job), pieces, jobs, job.model.threaded)
    with closing(results):
        return gather(job, track(results, "Scoring batches"), append)


def gather(job: Job, results: Iterable[ScoredBatch], append: Append) -> Findings:
    """Append each result's rows, and add up what they found."""
    findings = Findings.of(job)
    for scored in results:
        for encoded in scored.encoded:
            append(encoded)
        findings.add(scored.findings)
    return findings


def score_piece(job: Job, piece: Piece) -> ScoredBatch:
    model, findings, encoded = job.model, Findings.of(job), []
    for passages in passages_of(piece, job.options):
        places = [place for place, row in enumerate(passages.rows) if row["text"]]
        rows = [passages.rows[place] for place in places]
        if piece.opens_file and not findings.scored:
            require_columns(model.columns, rows)
        texts = Texts(rows, model.settings)
        result, seen = model.predict(texts), has_seen(model, texts)
        verdicts = verdict_columns(model.reading, result, places, len(passages.rows))
        added = {**passages.source_columns(job.options), **verdicts}
        if not job.options.top:
            encoded.append(_encoded(job, piece, passages, added, np.array(places, int)[seen]))
        findings.count(job, rows, result)
        findings.empty += len(passages.rows) - len(rows)
        findings.in_training += int(seen.sum())
        if size := findings.ranking.size:
            order = _ranked(job, result, seen)
            best = order[first_distinct(texts.sketches[order], size)].tolist()
            findings.ranking.add(_candidates(passages, places, best, result, texts, added))
    return ScoredBatch(findings, encoded)


def _encoded(job: Job, piece: Piece, passages: Passages, added: Columns, seen: np.ndarray) -> Any:
    if job.options.reasons:
        added = {**added, **reason_columns(job.model, passages.rows)}
    later = [IN_TRAINING] if piece.encode else [IN_TRAINING, "reasons", "marked"]
    records = joined(passages.records, added, later) or header_only(piece.chunk.headings, added)
    for place in seen.tolist():
        records[place][IN_TRAINING] = True
    return piece.encode(records) if piece.encode else (records, passages.rows)


def _ranked(job: Job, result: Predictions, seen: np.ndarray) -> np.ndarray:
    """The rows that may enter a ranking, best first. The user knows those that trained it."""
    order = np.argsort(-result.scores, kind="stable")
    if job.model.reading.positive is None and (sought := job.sought_class()) is not None:
        order = order[result.classes[order] == sought]
    return order[~seen[order]]


def _candidates(
    passages: Passages,
    places: list[int],
    best: list[int],
    result: Predictions,
    texts: Texts,
    added: Columns,
) -> Iterator[Candidate]:
    for index in best:
        place = places[index]
        cells = {name: column[place] for name, column in added.items()}
        if passages.around:
            cells["before"], cells["after"] = passages.around[place]
        score, sketch = float(result.scores[index]), texts.sketches[index].copy()
        yield Candidate(score, sketch, passages.rows[place], passages.records[place], cells)
