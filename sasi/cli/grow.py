"""`sasi extract-patterns`, `sasi expand` and `sasi suggest`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import (
    ColumnFlags,
    Corpora,
    FitFlags,
    Force,
    Json,
    LabelFlags,
    Language,
    RandomState,
    Seeds,
    TextFlags,
    keywords,
)

_SHOWN = 30
_LONGEST_EXAMPLE = 100


def extract_patterns(
    data: Annotated[
        list[Path] | None, Argument(metavar="[DATA]...", help="Labelled texts.")
    ] = None,
    *,
    corpus: Corpora = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write all patterns here.")] = None,
    top: Annotated[
        int | None,
        Option(min=1, metavar="N", help=f"How many to list.  [default: {_SHOWN} in a table]"),
    ] = None,
    keep_contradicted: Annotated[
        bool,
        Option("--all", help="Also those that occur at both level 1 and 5, or in both classes."),
    ] = False,
    columns: ColumnFlags,
    labels: LabelFlags,
    text: TextFlags,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """List the patterns of labelled texts, the most telling first."""
    from sasi.api import grow

    most, options = top or (None if out or as_json else _SHOWN), keywords(columns, labels, text)
    found = grow.extract_patterns(
        data, corpus, top=most, all=keep_contradicted, out=out, force=force, **options
    )
    rows = found.rows
    if out:
        console.note(f"Wrote {len(rows):,} patterns to {out}.")
    if as_json:
        console.say_json(found.to_json())
    elif not rows:
        console.note("Every pattern occurs in both classes; --all lists them.")
    else:
        shown = [
            row | {"example": row["example"][:_LONGEST_EXAMPLE]} for row in rows[: top or _SHOWN]
        ]
        headings = [key.replace("_", " ") for key in shown[0]]
        console.say_table(headings, [list(row.values()) for row in shown])


def expand(
    *,
    seed: Seeds = None,
    corpus: Corpora = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the seed and the added rows here.")
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="The method that is to learn from the rows.")
    ] = "hybrid",
    as_json: Json = False,
    fit: FitFlags,
    columns: ColumnFlags,
    labels: LabelFlags,
    text: TextFlags,
    force: Force = False,
) -> None:
    """Grow a labelled seed with rows from an unlabelled corpus."""
    from sasi.api import grow

    piped, options = _is_piped(out, as_json), keywords(fit, columns, labels, text)
    grown = grow.expand(seed, corpus, method, out="-" if piped else out, force=force, **options)
    summary = grown.summary
    with redirect_stdout(sys.stderr if piped else sys.stdout):
        if as_json:
            console.say_json(summary)
            return
        _say_summary(summary, method)
        rows = summary["seed_rows"] + summary["added_rows"]
        if not piped:
            console.say(f"Wrote {rows:,} rows to {out}." if out else "--out FILE saves the rows.")


def _say_summary(summary: dict[str, Any], method: str) -> None:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name}: {count:,}" for name, count in counts.items())

    rounds = [
        (r["round"], f"{r['rows']:,}", r["weight"], listed(r["sources"]), listed(r["classes"]))
        for r in summary["rounds"]
        if r["rows"]
    ]
    if rounds:
        console.say_table(("round", "added", "weight", "by source", "by class"), rounds)
        console.say()
    if auc := summary.get("auc"):
        teacher = summary["teacher"] or "hybrid with what it learned of the corpus"
        console.say(
            f"AUC in the seed's folds: {auc['alone']:.3f} for {method} alone, "
            f"{auc['teacher']:.3f} for its teacher, {teacher}."
        )
    if (share := summary.get("estimated_prevalence")) is not None:
        console.say(f"About {share:.0%} of the corpus looks positive; --prevalence overrides that.")
    console.say(
        f"Added {summary['added_rows']:,} rows to the seed's {summary['seed_rows']:,}, "
        f"and stopped because {summary['stopped']}."
    )


def suggest(
    *,
    seed: Seeds = None,
    corpus: Corpora = None,
    count: Annotated[int, Option(metavar="N", help="How many to pick.")] = 50,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write them here, with an empty label column.")
    ] = None,
    language: Language = "en",
    random_state: RandomState = 0,
    columns: ColumnFlags,
    labels: LabelFlags,
    text: TextFlags,
    pick: Annotated[
        str | None,
        Option(metavar="likeliest|varied", help="[default: likeliest, where positives are rare]"),
    ] = None,
    force: Force = False,
) -> None:
    """Pick the corpus texts that are most worth labelling next."""
    from sasi.api import grow

    target = "-" if _is_piped(out) else out
    options = keywords(columns, labels, text)
    options.update(language=language, random_state=random_state)
    picked = grow.suggest(seed, corpus, count, pick=pick, out=target, force=force, **options)
    if not target:
        console.say_table(("place", "text"), [(r["place"], r[picked.text_column]) for r in picked])
        console.note("--out FILE saves them, with a column to fill in.")


def _is_piped(out: Path | None, as_json: bool = False) -> bool:
    """Without --out, a pipe gets the rows; a terminal, or --json, gets what is said about them."""
    return str(out) == "-" if out else not (as_json or sys.stdout.isatty())
