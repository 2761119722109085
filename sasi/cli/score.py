"""`sasi score`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.explain import ModelFlags
from sasi.cli.find import DateOrder
from sasi.cli.options import ColumnFlags, Force, Jobs, Language, keywords
from sasi.errors import SasiError
from sasi.progress import beginning, ending

_LONGEST_TEXT, _LONGEST_CONTEXT = 400, 80


def command(
    model: Annotated[str, Argument(metavar="MODEL", help="A file from `sasi train`, or builtin.")],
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
    reasons: Annotated[bool, Option("--reasons", help="Explain every row; it is slower.")] = False,
    any_length: Annotated[
        bool, Option("--any-length", help="Allow --sentences with a model of whole texts.")
    ] = False,
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="Among many classes, the one to rank and count.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page that sums up the scores.")
    ] = None,
    date_order: DateOrder = None,
    detector: ModelFlags,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Score on a Dask cluster, into --out FOLDER.")
    ] = None,
    language: Language = "en",
    columns: ColumnFlags,
    as_json: Annotated[
        bool, Option("--json", help="Print --top as JSON Lines, or with --out the counts as JSON.")
    ] = False,
    force: Force = False,
) -> None:
    """Score texts with a model, keeping every row and column."""
    from sasi.api.score import score

    if not files and sys.stdin.isatty():
        raise SasiError("name a file to score after the model, or - to read standard input")
    as_table = bool(top) and out is None and sys.stdout.isatty() and not as_json
    scores = score(
        model,
        [Path(name) for name in files or ["-"]],
        sentences,
        top,
        out=None if as_table else out or "-",
        reasons=reasons,
        report=report,
        date_order=date_order,
        positive=positive,
        language=language,
        any_length=any_length,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        **keywords(columns, detector),
    )
    if as_table:
        _say_top(scores, sentences)
    elif as_json and out not in (None, "-"):
        console.say_json(scores.counts)


def _say_top(records: Iterable[dict[str, Any]], sentences: bool) -> None:
    headings = ["rank", "score", "predicted", "text", "reasons"]
    rows = []
    for record in records:
        text = beginning(record["marked"], _LONGEST_TEXT)
        row = [record["rank"], f"{record['score']:.2f}", record["predicted"], text]
        if sentences:
            before = ending(record["before"], _LONGEST_CONTEXT)
            after = beginning(record["after"], _LONGEST_CONTEXT)
            row[-1] = f"{before and f'({before})'} {text} {after and f'({after})'}"
        rows.append([*row, record["reasons"]])
        if sentences:
            rows[-1].append(f"{Path(record['source_file']).name}, row {record['source_row']}")
    console.say_table(headings + ["from"] * sentences, rows)
