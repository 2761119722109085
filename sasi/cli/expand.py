"""`sasi expand`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sasi.cli import console
from sasi.cli.options import (
    ColumnOptions,
    Corpora,
    FitOptions,
    Json,
    LabelOptions,
    TextOptions,
)
from sasi.cli.seeding import Seeds, read_seed_and_corpus, rows_go_to_stdout


def command(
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
    fit: FitOptions,
    columns: ColumnOptions,
    labels: LabelOptions,
    text: TextOptions,
) -> None:
    """Grow a labelled seed with rows from an unlabelled corpus."""
    from sasi.cli import plans
    from sasi.files.atomic import check_output
    from sasi.files.writing import encoder_for, write_rows
    from sasi.training.expansion import expand
    from sasi.training.provenance import expanded_rows

    check_output(out, [*(seed or ()), *(corpus or ()), *plans.files_read(text, fit)])
    encoder_for(out)
    (plan,) = plans.plans([method], fit)
    given = read_seed_and_corpus(seed, corpus, plan, columns, labels, text)
    growth = expand(plan, given.texts, given.targets, given.pool)
    piped = rows_go_to_stdout(out, as_json)
    if out or piped:
        write_rows(out, expanded_rows(given.dataset, given.layout, growth))
    summary = {"seed_rows": len(given.dataset)} | growth.record(given.dataset.reading.classes)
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
        (
            r["round"],
            f"{r['rows']:,}",
            f"{r['weight']:,}",
            listed(r["sources"]),
            listed(r["classes"]),
        )
        for r in summary["rounds"]
        if r["rows"]
    ]
    if rounds:
        console.say_table(("round", "added", "weight", "by source", "by class"), rounds)
        console.say()
    if auc := summary.get("auc"):
        teacher = summary["teacher"] or "hybrid with the corpus's traits"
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
