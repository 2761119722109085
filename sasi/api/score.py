"""Scoring texts with a model: into memory, into one file, or into a folder of files."""

import heapq
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from sasi.api.keywords import job, read_options
from sasi.api.options import ScoreKeywords
from sasi.api.planning import open_model
from sasi.api.results import Result, check_apart, check_page, check_table
from sasi.data.groups import Grouper
from sasi.detector.model import Detector
from sasi.errors import SasiError
from sasi.files.atomic import PathName
from sasi.files.chunks import Record
from sasi.files.inputs import Input, as_inputs, paths_of
from sasi.files.reading import read_records
from sasi.files.rows import Row
from sasi.files.writing import encoder_for, write_rows, writing
from sasi.models.model import Model, gives_verdicts
from sasi.progress import counted, listed, log
from sasi.ranking.findings import best_findings
from sasi.ranking.rows import ranked_records
from sasi.reports.summary_page import is_workbook, summary_sheet, write_report
from sasi.scoring.batch import TOP_IN_REPORT, Totals, reason_columns, score_inputs
from sasi.scoring.sources import Job, ScoreOptions
from sasi.summary.summary import Summary, flagged_class

# Rows. A reason takes a hundred times as long as a score, and an encoder's far longer still.
EXPLAINED_IN_MEMORY, EXPLAINED_BY_AN_ENCODER = 500, 30
_CLASSES_IN_NOTE = 6
_SENTENCES_IN_A_SHORT_TEXT = 3


@dataclass(repr=False)
class Scores(Result):
    """The scored rows, and their `counts`. Rows that went to a file are read back on demand."""

    rows: list[Record] | None
    counts: dict[str, Any]
    out: PathName | None
    inputs: list[PathName]

    def records(self) -> Any:
        if self.rows is not None:
            return self.rows
        if self.out is None or not Path(self.out).is_file():
            raise SasiError(f"the rows went to {self.out}, and were not kept; leave out `out=`")
        return read_records(self.out)

    def __len__(self) -> int:
        return self.counts["rows"] if self.rows is None else len(self.rows)

    def __repr__(self) -> str:
        return f"Scores({self.counts})" if self.rows is None else super().__repr__()


@job
def score(
    model: Any,
    data: Any,
    sentences: bool = False,
    top: int | None = None,
    **options: Unpack[ScoreKeywords],
) -> Scores:
    """Score every row or sentence, keeping all columns; with `top`, keep the likeliest only.

    With `out`, the rows are written in a stream. The `top` rows have reasons, and so do the 500
    highest of a result in memory (30 with the method `encoder`); `reasons=True` explains every
    row, and False none of those. `date_order` is "dmy" or "mdy", for the dates in a `report`.
    """
    out, report, force = options["out"], options["report"], options["force"]
    language, reasons, scheduler = options["language"], options["reasons"], options["scheduler"]
    fitted = open_model(model, options["encoder"], options["prevalence"])
    if isinstance(fitted, Detector) and language != "en":
        fitted = replace(fitted, language=language)
    inputs = as_inputs(data, read_options(options), fitted.columns)
    read: list[PathName] = [*paths_of(inputs), *[model] * isinstance(model, str | os.PathLike)]
    folder, jobs = _folder(out, scheduler, top), options["jobs"]
    if not folder:
        check_table(out, read, force)
    if report and not (
        folder and not Path(folder).exists() and Path(report).parent == Path(folder)
    ):
        check_page(report, read, force)
    check_apart(out=out, report=report)
    Grouper("day", options["date_order"])  # it checks the order
    if sentences and not options["any_length"]:
        _check_length(fitted)
    # A pipe's batches depend on its pace, and the same input must give the same output.
    kept = "-" not in [str(out), *(each.path for each in inputs)]
    has_sheet = bool(top) and is_workbook(out)
    tallied = bool(report) or has_sheet
    wanted = ScoreOptions(
        sentences, language, top, options["positive"], tallied, bool(reasons), kept
    )
    work, rows = Job(fitted, wanted), None
    if work.sought_class() is None and top:
        log.info("Ranking the surest predictions of any class; `positive=` ranks one.")

    if folder:
        totals = _into_folder(work, inputs, folder, jobs, scheduler, force)
    elif top:
        totals = score_inputs(work, inputs, list, lambda scored: None, jobs)
        best = best_findings(fitted, totals.leaders.best(), top)
        rows = list(ranked_records(best, totals.scored, sentiment=totals.tally.sentiment))
    elif out is None:
        totals, rows = _into_memory(work, inputs, jobs, explain_best=reasons is None)
    else:
        with writing(out, read) as append:
            totals = score_inputs(work, inputs, encoder_for(out), append, jobs)
    has_flags = flagged_class(fitted, work.sought_class()) is not None
    noun = "sentence" if sentences else "text"
    summary = Summary(fitted, totals.tally, has_flags, noun, options["date_order"])
    if top and out is not None:
        write_rows(out, rows or [], read, summary_sheet(summary) if has_sheet else None)
    if report:
        best = best_findings(fitted, totals.leaders.best(), TOP_IN_REPORT)
        names = [each.path or each.name for each in inputs]
        write_report(report, summary, best, names, read, of_scores=True)
    scores = Scores(rows, _counts(work, totals, out), out, read)
    if hasattr(data, "itertuples") and not (top or sentences):
        scores.index = data.index
    return scores


def _check_length(model: Model) -> None:
    usual = model.record["data"].get("usual_sentences", 1)
    if usual > _SENTENCES_IN_A_SHORT_TEXT and not isinstance(model, Detector):
        raise SasiError(
            f"this model learned from whole texts of about {usual} sentences, so its scores of "
            "single sentences would mislead. Leave out `sentences=True`, or train on sentences; "
            "`any_length=True` scores them all the same"
        )


def _folder(out: PathName | None, scheduler: str | None, top: int | None) -> PathName | None:
    if scheduler and str(out or "-") == "-":
        raise SasiError("`scheduler=` needs `out=` FOLDER, on a file system that the workers share")
    if not out or not (scheduler or str(out).endswith(("/", os.sep)) or Path(out).is_dir()):
        return None
    if top:
        raise SasiError(
            "`top=` makes one ranking on this machine, not a file for each input; "
            "give it `out=` FILE, and no `scheduler=`"
        )
    return out


def _into_folder(
    work: Job,
    inputs: list[Input],
    folder: PathName,
    jobs: int | None,
    scheduler: str | None,
    force: bool,
) -> Totals:
    from sasi.scoring.cluster import score_on_cluster
    from sasi.scoring.folder import folder_tasks, score_into_folder

    with folder_tasks(work, inputs, folder, force) as tasks:
        if scheduler:
            return score_on_cluster(work, tasks, scheduler)
        return score_into_folder(work, tasks, jobs)


def _into_memory(
    work: Job, inputs: list[Input], jobs: int | None, explain_best: bool
) -> tuple[Totals, list[Record]]:
    records: list[Record] = []
    rows: list[Row] = []

    def keep(scored: tuple[list[Record], list[Row]]) -> None:
        records.extend(scored[0])
        rows.extend(scored[1])

    totals = score_inputs(work, inputs, None, keep, jobs)
    if explain_best:
        scored = (place for place in range(len(rows)) if records[place]["score"] is not None)
        is_slow = work.model.threaded and not isinstance(work.model, Detector)
        most = EXPLAINED_BY_AN_ENCODER if is_slow else EXPLAINED_IN_MEMORY
        best = heapq.nlargest(most, scored, key=lambda p: records[p]["score"])
        for name, cells in reason_columns(work.model, [rows[place] for place in best]).items():
            for place, cell in zip(best, cells, strict=True):
                records[place][name] = cell
    return totals, records


def _counts(work: Job, totals: Totals, out: PathName | None) -> dict[str, Any]:
    sought, scored = work.sought_class(), totals.scored
    counts = dict(zip(work.model.scheme.classes, totals.predicted.tolist(), strict=True))
    flagged = None if sought is None else int(totals.predicted[sought])
    if flagged is None:
        commonest = sorted(counts.items(), key=lambda item: -item[1])
        found = listed((f"{count:,} as {name!r}" for name, count in commonest), _CLASSES_IN_NOTE)
    elif not gives_verdicts(work.model):
        flagged, found = None, "a ranking, since the model has seen no label"
    else:
        found = f"{flagged:,} flagged ({flagged / max(scored, 1):.1%})"
    notes = [f"Scored {counted(scored, 'sentence' if work.options.sentences else 'row')}: {found}."]
    if totals.empty:
        notes.append(f"{counted(totals.empty, 'row')} had no text, and got no prediction.")
    if totals.in_training:
        fate = "left out of the ranking" if work.options.top else "marked as in_training"
        notes.append(f"{totals.in_training:,} of them trained the model, and are {fate}.")
    if totals.skipped_files:
        notes.append(f"Skipped {counted(totals.skipped_files, 'file')} already finished.")
    log.info(" ".join(notes + [f"Saved in {out}"] * (str(out or "-") != "-")))
    return {
        "rows": scored + totals.empty,
        "empty": totals.empty,
        "flagged": flagged,
        "predicted": counts,
        "skipped_files": totals.skipped_files,
    } | ({"in_training": totals.in_training} if totals.in_training else {})
