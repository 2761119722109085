"""`sasi find`."""

import shutil
import sys
import textwrap
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Argument, Option

from sasi.api.options import FindKeywords
from sasi.cli import console
from sasi.cli.flags import Seeds, flags
from sasi.progress import beginning, ending

if TYPE_CHECKING:
    from sasi.api.find import Found, Overview

_WIDEST, _AROUND = 100, 110
_MARKS = {"cue": "«{}»", "complaint": "‹{}›"}
_MOST_GROUPS = 40


@flags(without="weight_column entities keep_label_tags")
def command(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="An export of reviews or posts.")
    ] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many to list.")] = 30,
    seed: Seeds = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines on a terminal too.")] = False,
    **options: Unpack[FindKeywords],
) -> None:
    """List the likeliest sarcasm in an export, with reasons. It needs no labels."""
    from sasi.api.find import find

    out, by, report = options["out"], options["by"], options["report"]
    to_read = sys.stdout.isatty() and not as_json and str(out) != "-"
    options["out"] = out or (None if to_read else "-")
    found = find(files or None, top, seed or None, **options)
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    if to_read:
        say_findings(found, top, width)
    if to_read or by:
        has_rows = not to_read and str(out or "-") == "-"
        with redirect_stdout(sys.stderr if has_rows else sys.stdout):
            _say_summary(found.summary(), width, brief=not (by or report))
    if to_read and not (out or report):
        console.note("--out top.xlsx saves the list, and --report top.html adds themes and trends.")


def _say_summary(overview: "Overview", width: int, brief: bool) -> None:
    for sentence in overview.sentences(brief):
        console.say(textwrap.fill(sentence, width))
    if overview.by:
        groups, is_whole = overview.groups, overview.details.is_whole
        if groups[_MOST_GROUPS:]:
            groups = overview.details.leading(groups)[:_MOST_GROUPS]
        headings = [overview.by, "rows", "flagged", *["share flagged"] * is_whole]
        rows = [
            [beginning(g.name, _AROUND // 2), f"{g.rows:,}", f"{g.flagged:,}", f"{g.share:.1%}"]
            for g in groups
        ]
        console.say()
        console.say_table(headings, [row[: len(headings)] for row in rows])
        if len(groups) < len(overview):
            console.say(f"These are the {len(groups)} most flagged of {len(overview):,} groups.")
    console.say("A flag is a model's guess; `sasi audit` estimates the true share.")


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
