"""`sasi score`."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import ColumnOptions, Language
from sasi.errors import SasiError
from sasi.progress import beginning, counted, ending

if TYPE_CHECKING:
    from sasi.scoring.batch import Findings
    from sasi.scoring.sources import Job

_LONGEST_TEXT, _LONGEST_CONTEXT = 400, 80
_CLASSES_IN_NOTE = 6


def command(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from `sasi train`.")],
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help="Texts: files, quoted patterns, or - for standard input."),
    ] = None,
    *,
    out: Annotated[
        str | None,
        Option(metavar="FILE|FOLDER/", help="Where to write; a folder gets one file an input."),
    ] = None,
    sentences: Annotated[
        bool, Option("--sentences", help="Score each sentence of each text.")
    ] = False,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Keep only the N likeliest, with reasons.")
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="Among many classes, the one to rank and count.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page that sums up the scores.")
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="How many cores to use.  [default: all]")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Score on a Dask cluster, into --out FOLDER.")
    ] = None,
    language: Language = "en",
    columns: ColumnOptions,
    as_json: Annotated[
        bool, Option("--json", help="Print --top as JSON Lines, or with --out the counts as JSON.")
    ] = False,
) -> None:
    """Score texts with a model, keeping every row and column."""
    from sasi.files.atomic import check_output
    from sasi.files.writing import encoder_for, write_rows
    from sasi.models.file import load_model
    from sasi.scoring.batch import rank_files, score_files
    from sasi.scoring.cluster import score_on_cluster
    from sasi.scoring.folder import folder_tasks, score_into_folder
    from sasi.scoring.sources import Job, Options, find_sources

    out = None if out == "-" else out
    folder = _folder(out, scheduler, top)
    jobs = _jobs(jobs)
    if not files and sys.stdin.isatty():
        raise SasiError("name a file to score after the model, or - to read standard input")
    sources = find_sources(files or ["-"])
    inputs = [str(model), *(source.path for source in sources)]
    if not folder:
        check_output(out, inputs)
        encoder_for(out)  # refuses an unknown format before the long work
    if report:
        _check_report(report, out, inputs)
    options = Options(
        sentences, language, columns.text_column, columns.group_column, top, positive, bool(report)
    )
    job = Job(load_model(model), options)
    if job.sought_class() is None and top:
        console.note("Ranking the surest predictions of any class; --positive LABEL ranks one.")

    if folder:
        with folder_tasks(job, model, sources, folder) as tasks:
            if scheduler:
                findings = score_on_cluster(job, tasks, scheduler)
            else:
                findings = score_into_folder(job, tasks, jobs)
    elif top:
        findings = rank_files(job, sources, jobs)
        records = findings.top_records(job, jobs)
        if out is None and sys.stdout.isatty() and not as_json:
            _say_top(job, records)
        else:
            write_rows(out, records, inputs)
    else:
        findings = score_files(job, sources, out, jobs)
    if report:
        findings.write_report(job, report, [s.path for s in sources])
    _say_counts(job, findings, out, as_json)


def _folder(out: str | None, scheduler: str | None, top: int | None) -> str | None:
    if scheduler and not out:
        raise SasiError("--scheduler needs --out FOLDER, on a file system that the workers share")
    if not out or not (scheduler or out.endswith(("/", os.sep)) or Path(out).is_dir()):
        return None
    if top:
        raise SasiError(
            "--top makes one ranking on this machine, not a file for each input; "
            "give it --out FILE, and no --scheduler"
        )
    return out


def _check_report(report: Path, out: str | None, inputs: list[str]) -> None:
    from sasi.files.atomic import check_output

    if report.suffix.lower() not in (".html", ".htm"):
        raise SasiError(f"cannot write {report}: a report is a web page; end its name in .html")
    in_new_folder = out and not Path(out).exists() and report.parent == Path(out)
    if not in_new_folder:
        check_output(report, inputs)


def _jobs(asked: int | None) -> int | None:
    if asked is not None and asked < 1 and asked != -1:  # -1 is "all" to users of scikit-learn
        raise SasiError(f"--jobs is 1 or more, not {asked}; leave it out to use all cores")
    return None if asked == -1 else asked


def _say_top(job: "Job", records: Iterable[dict[str, Any]]) -> None:
    headings = ["rank", "score", "predicted", "text", "reasons"]
    rows = []
    for record in records:
        text = beginning(record["marked"], _LONGEST_TEXT)
        row = [record["rank"], f"{record['score']:.2f}", record["predicted"], text]
        if job.options.sentences:
            before = ending(record["before"], _LONGEST_CONTEXT)
            after = beginning(record["after"], _LONGEST_CONTEXT)
            row[-1] = f"{before and f'({before})'} {text} {after and f'({after})'}"
        rows.append([*row, record["reasons"]])
        if job.options.sentences:
            rows[-1].append(f"{Path(record['source_file']).name}, row {record['source_row']}")
    console.say_table(headings + ["from"] * job.options.sentences, rows)


def _say_counts(job: "Job", findings: "Findings", out: str | None, as_json: bool) -> None:
    sought, scored = job.sought_class(), findings.scored
    counts = dict(zip(job.model.reading.classes, findings.predicted.tolist(), strict=True))
    flagged = None if sought is None else int(findings.predicted[sought])
    if as_json and out:
        console.say_json(
            {
                "rows": scored + findings.empty,
                "empty": findings.empty,
                "flagged": flagged,
                "predicted": counts,
                "skipped_files": findings.skipped_files,
            }
        )
    if flagged is None:
        commonest = sorted(counts.items(), key=lambda item: -item[1])[:_CLASSES_IN_NOTE]
        found = ", ".join(f"{count:,} as {name!r}" for name, count in commonest)
        found += ", ..." * (len(counts) > _CLASSES_IN_NOTE)
    else:
        found = f"{flagged:,} flagged ({flagged / max(scored, 1):.1%})"
    unit = "sentence" if job.options.sentences else "row"
    notes = [f"Scored {counted(scored, unit)}: {found}."]
    if findings.empty:
        notes.append(f"{counted(findings.empty, 'row')} had no text, and got no prediction.")
    if findings.skipped_files:
        notes.append(f"Skipped {counted(findings.skipped_files, 'file')} already finished.")
    console.note(" ".join(notes + [f"Saved in {out}"] * bool(out)))
