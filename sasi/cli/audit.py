"""`sasi audit`: draw a blind sample of a scored file, or estimate its figures from the labels."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import Json, LabelFlags, RandomState
from sasi.errors import SasiError

if TYPE_CHECKING:
    from sasi.evaluation.audit import Audit

FIGURES = {
    "precision": ("precision", "flagged rows that are positive"),
    "recall": ("recall", "positive rows that were flagged"),
    "false_positive_rate": ("false-positive rate", "negative rows that were flagged"),
    "false_negative_rate": ("false-negative rate", "positive rows that were missed"),
    "prevalence": ("true share", "all rows that are positive"),
}


def command(
    scored: Annotated[Path, Argument(metavar="SCORED", help="A file that `sasi score` wrote.")],
    *,
    out: Annotated[
        Path | None, Option(metavar="SHEET", help="Write a blind sample to label.")
    ] = None,
    count: Annotated[int, Option(metavar="N", help="How many rows the sample has.")] = 200,
    labelled: Annotated[
        list[Path] | None,
        Option(metavar="SHEET", help="Estimate from a filled-in sheet. May be repeated."),
    ] = None,
    text_column: Annotated[
        str | None, Option(metavar="NAME", help="SCORED's column of texts, if it is unusual.")
    ] = None,
    reading: LabelFlags,
    random_state: RandomState = 0,
    json: Json = False,
) -> None:
    """Find out how far to trust a scored file, by labelling a sample of it."""
    from sasi.evaluation.audit import audit, draw_sheet

    if labelled and out is None:
        result = audit(scored, labelled, text_column=text_column, **vars(reading))
        if json:
            console.say_json(result.to_json())
        else:
            _say(result)
    elif out is not None and not labelled:
        given = {"text_column": text_column, "positive": reading.positive}
        rows = draw_sheet(scored, out, count, random_state=random_state, **given)
        again = ["sasi", "audit", str(scored), "--labelled", str(out)]
        again += [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value]
        console.note(
            f"Wrote {rows:,} rows to {out}. Put yes or no in the label column, from the top down, "
            f"then run: {shlex.join(again)}"
        )
        if json and str(out) != "-":
            console.say_json({"sheet": str(out), "rows": rows})
    else:
        raise SasiError(
            "give either --out SHEET, to draw a sample, or --labelled SHEET, once it is filled in"
        )


def _say(result: "Audit") -> None:
    rows = [
        (
            FIGURES[name][0],
            _percent(figure.estimate),
            f"{_percent(figure.low)} - {_percent(figure.high)}",
            FIGURES[name][1],
        )
        for name, figure in result.figures.items()
    ]
    title = f"All {result.rows:,} scored rows, estimated from {result.labelled:,} labels"
    console.say_table(("figure", "estimate", "95% interval", "the share of"), rows, title)
    console.say()
    for name, side in (("Flagged", result.flagged), ("Not flagged", result.unflagged)):
        if side.rows:
            console.say(
                f"{name}: {side.rows:,} rows. You labelled {side.labelled:,} "
                f"and found {side.positives:,} positive."
            )


def _percent(share: float | None) -> str:
    if share is None:
        return "-"
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"
