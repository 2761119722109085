"""`sasi find`."""

import shutil
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import (
    ColumnFlags,
    Force,
    Jobs,
    LabelFlags,
    Language,
    RandomState,
    Seeds,
    keywords,
)
from sasi.progress import beginning, ending

if TYPE_CHECKING:
    from sasi.api.find import Found

_WIDEST, _AROUND = 100, 110
_MARKS = {"cue": "«{}»", "complaint": "‹{}›"}


@dataclass
class FinderFlags:
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME", help="FacebookAI/roberta-large, or a folder.  [default: roberta-base]"
        ),
    ] = None
    budget: Annotated[
        int | None,
        Option(min=1, metavar="N", help="The sentences that the detector reads.  [default: 20000]"),
    ] = None
    stars: Annotated[bool, Option(help="Whether a high rating lowers the score.")] = True
    title: Annotated[bool, Option(help="Whether the title is read with the text.")] = False
    prevalence: Annotated[
        float | None, Option(metavar="P", help="The share of sarcasm expected.  [default: 0.04]")
    ] = None
    language: Language = "en"
    random_state: RandomState = 0
    jobs: Jobs = None


def command(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="An export of reviews or posts.")
    ] = None,
    *,
    top: Annotated[int, Option(min=1, metavar="N", help="How many to list.")] = 30,
    every_row: Annotated[bool, Option("--all", help="Rank every row.")] = False,
    sentences: Annotated[bool, Option("--sentences", help="Rank sentences, not rows.")] = False,
    seed: Seeds = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the list: .xlsx, .csv, .jsonl, ...")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write the list as a page to send on.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="MODEL", help="Write the model.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines on a terminal too.")] = False,
    finder: FinderFlags,
    columns: ColumnFlags,
    labels: LabelFlags,
    force: Force = False,
) -> None:
    """List the likeliest sarcasm in an export, with reasons. It needs no labels."""
    from sasi.api.find import find

    to_read = sys.stdout.isatty() and not as_json and str(out) != "-"
    found = find(
        files or None,
        top,
        seed or None,
        all=every_row,
        sentences=sentences,
        out=out or (None if to_read else "-"),
        report=report,
        save=save,
        force=force,
        **keywords(finder, columns, labels),
    )
    if to_read:
        say_findings(found, top, min(shutil.get_terminal_size().columns, _WIDEST))
        if not out:
            console.note("--out top.xlsx saves the list, and --report top.html makes a page of it.")


def say_findings(found: "Found", count: int, width: int) -> None:
    def say(text: str, first: str, **style: bool) -> None:
        shown = " ".join(console.printable(text).split())
        lines = textwrap.fill(
            shown, width, initial_indent=first, subsequent_indent=" " * len(first)
        )
        console.say_styled(lines, **style)

    for rank, quote in enumerate(found.quotes(count), 1):
        sentence = "".join(_MARKS.get(mark, "{}").format(piece) for piece, mark in quote.pieces)
        say(sentence, f"{rank:>2}. ", bold=True)
        for reason in quote.reasons:
            say(reason, "    - ")
        if quote.before or quote.after:
            around = ending(quote.before, _AROUND), "[…]", beginning(quote.after, _AROUND)
            say(" ".join(around), "    > ", dim=True)
        say(" · ".join(beginning(fact, _AROUND // 2) for fact in quote.facts), "    ", dim=True)
        console.say()
