"""`sasi explain`."""

import sys
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Argument, Option

from sasi.api.options import ModelKeywords
from sasi.cli import console
from sasi.cli.flags import Json, Model, flags
from sasi.progress import beginning

if TYPE_CHECKING:
    from sasi.models.explanation import Explanation, Reason

_CONTEXT = 24  # characters shown on each side of the matched words
_LONGEST_TEXT = 300
_TITLES = {
    "decision": "What moved the decision (+ is towards {}):",
    "axis": "What placed it among its neighbours (+ is towards {}):",
    "ranking": "What the score is made of (+ is towards sarcasm):",
    "shared": "What it shares with its neighbours:",
}


@flags()
def command(
    model: Model,
    text: Annotated[str, Argument(metavar="TEXT", help="The text, or - for standard input.")],
    top: Annotated[int, Option(min=1, metavar="N", help="How many reasons to show.")] = 10,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Another column of its row, such as stars=1."),
    ] = None,
    as_json: Json = False,
    **options: Unpack[ModelKeywords],
) -> None:
    """Show why a model gives a text its score."""
    from sasi.api.planning import open_model
    from sasi.api.train import explain

    row = dict(cell.partition("=")[::2] for cell in column or ())
    piped = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if text == "-" else None
    fitted = open_model(model, **options)
    why = explain(fitted, row | {"text": text if piped is None else piped.strip()})
    if as_json:
        console.say_json(why.to_json())
        return
    console.say(beginning(why.marked(why.main_reasons()), _LONGEST_TEXT))
    console.say(_verdict(why))
    if why.informed or why.measure == "ranking":
        _say_reasons(why, top)
        _say_neighbours(why)
    else:
        console.say("The model knows none of these words, so this is the prior.")


def _verdict(why: "Explanation") -> str:
    if why.measure == "ranking" and why.threshold is None:
        return f"Score {why.score:.2f}. This model saw no label, so that is a rank and no more."
    verdict = f"predicted {why.predicted}, score {why.score:.2f}"
    if why.threshold is not None:
        flagged = "Flagged" if why.predicted == why.towards else "Not flagged"
        verdict = f"{flagged}: {verdict} (threshold {why.threshold:.2f})"
    return verdict + (f", level {why.level}" if why.level else "")


def _say_reasons(why: "Explanation", top: int) -> None:
    shown = sorted(why.reasons[:top], key=lambda r: (not r.contribution, -r.contribution))
    rows = [
        (f"{r.contribution:+.3f}" if r.contribution else "", r.describe(), _excerpt(why, r))
        for r in shown
    ]
    if why.measure in ("decision", "ranking"):
        if rest := why.reasons[top:]:
            push = sum(reason.contribution for reason in rest)
            rows.append((f"{push:+.3f}", f"{len(rest):,} smaller reasons", ""))
        rows += [
            (f"{why.baseline:+.3f}", "baseline", ""),
            (f"{why.decision:+.3f}", "decision", ""),
        ]
    if rows:
        console.say()
        console.say_table(
            ("push", "reason", "where"), rows, _TITLES[why.measure].format(why.towards)
        )
    if counts := ", ".join(f"{name} {count}" for name, count in why.punctuation.items()):
        console.say(f"\nPunctuation: {counts}")


def _say_neighbours(why: "Explanation") -> None:
    if why.neighbours:
        console.say()
        console.say_table(
            ("vote", "distance", "label", "text"),
            [
                (
                    f"{n.vote:+.3f}",
                    f"{n.distance:.2f}",
                    f"{n.label}{' (added)' * n.added}",
                    beginning(n.text, _LONGEST_TEXT) or "(not saved)",
                )
                for n in why.neighbours
            ],
            f"Nearest training texts, whose votes make the decision {why.decision:+.3f}:",
        )
    elif why.measure in ("axis", "shared"):
        console.say("No training text shares a pattern with it.")


def _excerpt(why: "Explanation", reason: "Reason") -> str:
    if not reason.spans:
        return ""
    pieces = why.pieces([reason])
    parts = [f"«{piece}»" if hit else piece for piece, hit in pieces]
    if not pieces[0][1] and len(parts[0]) > _CONTEXT:
        parts[0] = "…" + parts[0][-_CONTEXT:].split(" ", 1)[-1]
    if not pieces[-1][1] and len(parts[-1]) > _CONTEXT:
        parts[-1] = parts[-1][:_CONTEXT].rsplit(" ", 1)[0] + "…"
    return beginning("".join(parts), _LONGEST_TEXT)
