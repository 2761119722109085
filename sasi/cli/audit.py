"""`sasi audit`: draw a blind sample of a scored file, or estimate its figures from the labels."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from typer import Argument, Option

from sasi.api.options import AuditKeywords, ColumnKeywords
from sasi.cli import console
from sasi.cli.flags import Json, flags
from sasi.errors import SasiError

if TYPE_CHECKING:
    from sasi.api.audit import Audited

_MOST_GROUPS = 1000  # on the screen


@flags(without="weight_column")
def command(
    scored: Annotated[
        Path, Argument(metavar="SCORED", help="What `sasi find --all` or `sasi score` wrote.")
    ],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a blind sheet to label; with --labelled, the table."),
    ] = None,
    count: Annotated[int, Option(metavar="N", help="How many rows the sheet has.")] = 200,
    labelled: Annotated[
        list[Path] | None,
        Option(
            metavar="SHEET", help="A filled-in sheet, or the page's labels file. May be repeated."
        ),
    ] = None,
    by: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The true share by stars, product, month, week, day, file or a column.",
        ),
    ] = None,
    json: Json = False,
    **options: Unpack[AuditKeywords],
) -> None:
    """Measure precision and the true share of sarcasm, by labelling a blind sample."""
    from sasi.api.audit import Audited, audit

    if out is None and not labelled:
        raise SasiError(
            "give either --out SHEET, to draw a sample, or --labelled SHEET, once it is filled in"
        )
    result = audit(scored, labelled or None, by, out, count, **options)
    if isinstance(result, Audited):
        summary = result.to_json() if json else None
        if not json and str(out) != "-":
            _say(result, shows_groups=out is None)
        if out is not None and str(out) != "-":
            console.note(f"Wrote the table to {out}.")
        if (report := options["report"]) is not None:
            console.note(f"Wrote the report to {report}.")
    else:
        summary = {"sheet": str(out), "rows": len(result)}
        repeated = [*ColumnKeywords.__annotations__, "positive", "by", "date_order"]
        given = {"by": by, **options}
        again = ["sasi", "audit", str(scored), "--labelled", str(out)]
        for name in repeated:
            values = given.get(name)
            for value in filter(None, values if isinstance(values, list) else [values]):
                again.append(f"--{name.replace('_', '-')}" + f"={value}" * (value is not True))
        console.note(
            f"Wrote {len(result):,} rows to {out}. Put yes or no in the label column, from the "
            f"top down, then run: {shlex.join(again)}"
        )
    if json and str(out) != "-":
        console.say_json(summary)


def _say(result: "Audited", shows_groups: bool) -> None:
    audit, overall = result.audit, result.audit.overall
    rows = [(row["name"], *_estimate(row), row["meaning"]) for row in audit.figure_rows()]
    title = (
        f"All {overall.rows:,} scored rows" if audit.whole else f"{overall.rows:,} selected rows"
    )
    title += f", estimated from {overall.labelled:,} labels"
    console.say_table(("figure", "estimate", "95% interval", "count", "the share of"), rows, title)
    if audit.sides:
        console.say()
    for name, side in zip(("Flagged", "Not flagged"), audit.sides.values(), strict=False):
        if side.rows:
            console.say(
                f"{name}: {side.rows:,} rows. You labelled {side.labelled:,} "
                f"and found {side.positives:,} positive."
            )
    if result.by:
        _say_groups(result.by, result.records(), shows_groups)


def _say_groups(by: str, groups: list[dict[str, Any]], in_full: bool) -> None:
    told = [group for group in groups if group["estimate"] is not None]
    shown = groups if in_full and len(groups) <= _MOST_GROUPS else told[:_MOST_GROUPS]
    console.say()
    if shown:
        rows = [(g["group"], f"{g['rows']:,}", f"{g['labelled']:,}", *_estimate(g)) for g in shown]
        console.say_table((by, "rows", "labels", "true share", "95% interval", "count"), rows)
    if few := len(groups) - len(told):
        console.say(f"Too few labels to tell in {few:,} of the {len(groups):,} groups.")
    if in_full and len(shown) < len(groups):
        console.say("--out FILE writes the whole table.")


def _estimate(row: dict[str, Any]) -> tuple[str, str, str]:
    """The share, its interval and its count."""
    if row["low"] is None:
        return "-", "too few labels", "-"
    count = "-" if row["count"] is None else f"{row['count']:,} of {row['rows']:,}"
    if row["low"] == row["high"]:
        return _percent(row["estimate"]), "exact", count
    interval = f"{_percent(row['low'])} - {_percent(row['high'])}"
    return _percent(row["estimate"]), interval, count if count == "-" else f"about {count}"


def _percent(share: float | None) -> str:
    if share is None:
        return "-"
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"
