"""`sasi score`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Unpack

from typer import Argument, Option

from sasi.api.options import ScoreKeywords
from sasi.cli import console
from sasi.cli.flags import Model, flags
from sasi.errors import SasiError
from sasi.progress import beginning, ending

_LONGEST_TEXT, _LONGEST_CONTEXT = 400, 80


@flags(without="weight_column")
def command(
    model: Model,
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help="Texts: files, quoted patterns, or - for standard input."),
    ] = None,
    sentences: Annotated[
        bool, Option("--sentences", help="Score each sentence of each text.")
    ] = False,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Keep only the N likeliest, with reasons.")
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print --top as JSON Lines, or with --out the counts as JSON.")
    ] = False,
    **options: Unpack[ScoreKeywords],
) -> None:
    """Score texts with a model, keeping every row and column."""
    from sasi.api.score import score

    if not files and sys.stdin.isatty():
        raise SasiError("name a file to score after the model, or - to read standard input")
    out = options["out"]
    as_table = bool(top) and out is None and sys.stdout.isatty() and not as_json
    options["out"] = None if as_table else out or "-"
    scores = score(model, [Path(name) for name in files or ["-"]], sentences, top, **options)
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
