"""The batch function: one piece of a file in, its encoded rows and its findings out."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sasi.files.atomic import PathName
from sasi.files.chunks import Record
from sasi.files.rows import Row
from sasi.files.writing import Append, encoder_for, writing
from sasi.models.explanation import explain_if_able
from sasi.models.model import Predictions
from sasi.progress import track
from sasi.reports.score_page import TOP_IN_REPORT, Tally, write_score_report
from sasi.scoring.cores import on_cores
from sasi.scoring.ranking import (
    Candidate,
    Columns,
    Ranking,
    header_only,
    joined,
    likeliest,
    ranked_records,
    verdict_columns,
)
from sasi.scoring.sources import Job, Passages, Piece, Source, passages_of

_EXPLAINED_AT_ONCE = 25


@dataclass
class Findings:
    predicted: np.ndarray  # how many rows each class got
    ranking: Ranking
    tally: Tally  # empty unless a report was asked for
    empty: int = 0  # rows with no text, and so no prediction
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
        self.skipped_files += later.skipped_files

    def top_records(self, job: Job, jobs: int | None = None) -> list[Record]:
        ranked = list(enumerate(self.ranking.best()[: job.options.top], 1))
        step = _EXPLAINED_AT_ONCE
        pieces = [ranked[start : start + step] for start in range(0, len(ranked), step)]
        with closing(on_cores(partial(ranked_records, job.model), pieces, jobs)) as results:
            return [row for rows in track(results, "Finding reasons", len(pieces)) for row in rows]

    def write_report(self, job: Job, path: PathName, inputs: Sequence[PathName]) -> None:
        best = self.ranking.best()[:TOP_IN_REPORT]
        top = [(explain_if_able(job.model, found.row), found.row | found.added) for found in best]
        write_score_report(path, job.model, self.tally, top, inputs)


@dataclass
class Scored:
    findings: Findings
    encoded: list[Any]  # for `writing`, in order


def score_piece(job: Job, piece: Piece) -> Scored:
    findings, encoded = Findings.of(job), []
    for passages in passages_of(piece, job.options):
        places = [place for place, row in enumerate(passages.rows) if row["text"]]
        rows = [passages.rows[place] for place in places]
        if piece.opens_file and not findings.scored:
            job.model.check_columns(rows)
        result = job.model.predict(rows)
        verdicts = verdict_columns(job.model.reading, result, places, len(passages.rows))
        added = {**passages.source_columns(job.options), **verdicts}
        if not job.options.top:
            records = joined(passages.records, added) or header_only(piece.chunk.headings, added)
            encoded.append(piece.encode(records))
        findings.count(job, rows, result)
        findings.empty += len(passages.rows) - len(rows)
        if size := findings.ranking.size:
            findings.ranking.add(_candidates(job, size, passages, places, result, added))
    return Scored(findings, encoded)


def _candidates(
    job: Job, size: int, passages: Passages, places: list[int], result: Predictions, added: Columns
) -> Iterator[Candidate]:
    order = np.argsort(-result.scores, kind="stable")
    if job.model.reading.positive is None and (sought := job.sought_class()) is not None:
        order = order[result.classes[order] == sought]
    rows = [passages.rows[place] for place in places]
    for index, mark in likeliest(rows, order.tolist(), size, job.model.settings):
        place = places[index]
        cells = {name: column[place] for name, column in added.items()}
        if passages.around:
            cells["before"], cells["after"] = passages.around[place]
        score = float(result.scores[index])
        yield Candidate(score, mark, rows[index], passages.records[place], cells)


def score_files(
    job: Job, sources: Sequence[Source], out: PathName | None, jobs: int | None = None
) -> Findings:
    """Write every row to `out`, or with None to standard output."""
    with writing(out, [source.path for source in sources]) as append:
        return _run(job, sources, out, jobs, append)


def rank_files(job: Job, sources: Sequence[Source], jobs: int | None = None) -> Findings:
    """Write nothing; `Findings.top_records` gives the rows of the result."""
    return _run(job, sources, None, jobs, append=lambda encoded: None)


def _run(
    job: Job, sources: Sequence[Source], out: PathName | None, jobs: int | None, append: Append
) -> Findings:
    encode = encoder_for(out)
    pieces = (piece for source in sources for piece in source.pieces(job.options, encode))
    with closing(on_cores(partial(score_piece, job), pieces, jobs)) as results:
        return gather(job, track(results, "Scoring batches"), append)


def gather(job: Job, results: Iterable[Scored], append: Append) -> Findings:
    """Append each result's rows, and add up what they found."""
    findings = Findings.of(job)
    for scored in results:
        for encoded in scored.encoded:
            append(encoded)
        findings.add(scored.findings)
    return findings
