"""`sasi audit`: draw a blind sample of a scored file, or estimate its figures from the labels."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import ColumnFlags, Force, Json, LabelFlags, RandomState, keywords
from sasi.errors import SasiError

if TYPE_CHECKING:
    from sasi.api.audit import Audited

FIGURES = {
    "precision": ("precision", "flagged rows that are positive"),
    "recall": ("recall", "positive rows that were flagged"),
    "false_positive_rate": ("false-positive rate", "negative rows that were flagged"),
    "false_negative_rate": ("false-negative rate", "positive rows that were missed"),
    "prevalence": ("true share", "all rows that are positive"),
}
_MOST_GROUPS = 1000  # on the screen


def command(
    scored: Annotated[
        Path, Argument(metavar="SCORED", help="What `sasi find --all` or `sasi score` wrote.")
    ],
    *,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a blind sheet to label; with --labelled, the table."),
    ] = None,
    count: Annotated[int, Option(metavar="N", help="How many rows the sheet has.")] = 200,
    labelled: Annotated[
        list[Path] | None,
        Option(metavar="SHEET", help="Estimate from a filled-in sheet. May be repeated."),
    ] = None,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The true share by stars, product or any other column."),
    ] = None,
    columns: ColumnFlags,
    reading: LabelFlags,
    random_state: RandomState = 0,
    force: Force = False,
    json: Json = False,
) -> None:
    """Measure precision and the true share of sarcasm, by labelling a blind sample."""
    from sasi.api.audit import Audited, audit

    if out is None and not labelled:
        raise SasiError(
            "give either --out SHEET, to draw a sample, or --labelled SHEET, once it is filled in"
        )
    options = keywords(columns, reading)
    result = audit(
        scored, labelled or None, by, out, count, random_state=random_state, force=force, **options
    )
    if isinstance(result, Audited):
        summary = result.to_json() if json else None
        if not json and str(out) != "-":
            _say(result, shows_groups=out is None)
        if out is not None and str(out) != "-":
            console.note(f"Wrote the table to {out}.")
    else:
        summary = {"sheet": str(out), "rows": len(result)}
        given = vars(columns) | {"positive": reading.positive, "by": by}
        again = ["sasi", "audit", str(scored), "--labelled", str(out)]
        again += [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value]
        console.note(
            f"Wrote {len(result):,} rows to {out}. Put yes or no in the label column, from the "
            f"top down, then run: {shlex.join(again)}"
        )
    if json and str(out) != "-":
        console.say_json(summary)


def _say(result: "Audited", shows_groups: bool) -> None:
    audit, names = result.audit, dict(FIGURES)
    for size in audit.top:
        names[f"precision_top_{size}"] = f"precision, top {size:,}", "those rows that are positive"
    if not audit.whole:
        names["prevalence"] = "share in this file", "these rows that are positive; not the export's"
    rows = [
        (names[row["figure"]][0], *_estimate(row), names[row["figure"]][1])
        for row in result.figure_rows()
    ]
    title = f"All {audit.rows:,} scored rows" if audit.whole else f"{audit.rows:,} selected rows"
    title += f" (besides {audit.in_training:,} that trained the model)" * bool(audit.in_training)
    title += f", estimated from {audit.labelled:,} labels"
    console.say_table(("figure", "estimate", "95% interval", "the share of"), rows, title)
    if audit.sides:
        console.say()
    for name, side in zip(("Flagged", "Not flagged"), audit.sides.values(), strict=False):
        if side.rows:
            console.say(
                f"{name}: {side.rows:,} rows. You labelled {side.labelled:,} "
                f"and found {side.positives:,} positive."
            )
    if result.by:
        _say_groups(result.by, result.group_rows(), shows_groups)


def _say_groups(by: str, groups: list[dict[str, Any]], in_full: bool) -> None:
    told = [group for group in groups if group["estimate"] is not None]
    shown = groups if in_full and len(groups) <= _MOST_GROUPS else told[:_MOST_GROUPS]
    console.say()
    if shown:
        rows = [(g["group"], f"{g['rows']:,}", f"{g['labelled']:,}", *_estimate(g)) for g in shown]
        console.say_table((by, "rows", "labels", "true share", "95% interval"), rows)
    if few := len(groups) - len(told):
        console.say(f"Too few labels to tell in {few:,} of the {len(groups):,} groups.")
    if in_full and len(shown) < len(groups):
        console.say("--out FILE writes the whole table.")


def _estimate(row: dict[str, Any]) -> tuple[str, str]:
    if row["low"] is None:
        return "-", "too few labels"
    if row["low"] == row["high"]:
        return _percent(row["estimate"]), "exact"
    return _percent(row["estimate"]), f"{_percent(row['low'])} - {_percent(row['high'])}"


def _percent(share: float | None) -> str:
    if share is None:
        return "-"
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"
