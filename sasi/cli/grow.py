"""`sasi extract-patterns`, `sasi expand` and `sasi suggest`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any, Unpack

from typer import Option

from sasi.api.options import ExpandKeywords, PathName, PatternKeywords, SuggestKeywords
from sasi.cli import console
from sasi.cli.flags import Corpora, Data, Json, Seeds, flags

_SHOWN = 30
_LONGEST_EXAMPLE = 100


@flags(without="weight_column")
def extract_patterns(
    data: Data = None,
    corpus: Corpora = None,
    as_json: Json = False,
    **options: Unpack[PatternKeywords],
) -> None:
    """List the patterns of labelled texts, the most telling first."""
    from sasi.api import grow

    out, top = options["out"], options["top"]
    options["top"] = top or (None if out or as_json else _SHOWN)
    found = grow.extract_patterns(data, corpus, **options)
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


@flags()
def expand(
    seed: Seeds = None,
    corpus: Corpora = None,
    method: Annotated[
        str, Option(metavar="NAME", help="The method that is to learn from the rows.")
    ] = "hybrid",
    as_json: Json = False,
    **options: Unpack[ExpandKeywords],
) -> None:
    """Grow a labelled seed with rows from an unlabelled corpus."""
    from sasi.api import grow

    if piped := _is_piped(out := options["out"], as_json):
        options["out"] = "-"
    grown = grow.expand(seed, corpus, method, **options)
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


@flags(without="weight_column")
def suggest(
    seed: Seeds = None,
    corpus: Corpora = None,
    count: Annotated[int, Option(metavar="N", help="How many to pick.")] = 50,
    **options: Unpack[SuggestKeywords],
) -> None:
    """Pick the corpus texts that are most worth labelling next."""
    from sasi.api import grow

    if _is_piped(options["out"]):
        options["out"] = "-"
    picked = grow.suggest(seed, corpus, count, **options)
    if not options["out"]:
        console.say_table(("place", "text"), [(r["place"], r[picked.text_column]) for r in picked])
        console.note("--out FILE saves them, with a column to fill in.")


def _is_piped(out: PathName | None, as_json: bool = False) -> bool:
    """Without --out, a pipe gets the rows; a terminal, or --json, gets what is said about them."""
    return str(out) == "-" if out else not (as_json or sys.stdout.isatty())
