"""`sasi extract-patterns`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import ColumnOptions, Corpora, Json, LabelOptions, TextOptions

_SHOWN = 30
_LONGEST_EXAMPLE = 100


def command(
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
    columns: ColumnOptions,
    labels: LabelOptions,
    text: TextOptions,
    as_json: Json = False,
) -> None:
    """List the patterns of labelled texts, the most telling first."""
    from sasi.cli import inputs, plans
    from sasi.features.patterns import extract_candidates
    from sasi.files.atomic import check_output
    from sasi.files.writing import write_rows
    from sasi.patterns.listing import list_patterns
    from sasi.training.plan import Expansion
    from sasi.training.pool import gather_pool
    from sasi.training.seed import prepare_dataset

    check_output(out, [*(data or ()), *(corpus or ()), text.entities])
    dataset = inputs.labelled(data, columns, labels, alone=not corpus)
    texts, targets = prepare_dataset(dataset, plans.text_settings(text))
    counts = None
    if (unlabelled := inputs.corpus(corpus, columns, bundled=not data)) is not None:
        counts = gather_pool(unlabelled, texts, Expansion("none"), random_state=0).counts
    candidates = extract_candidates(
        texts.with_word_classes(texts.word_classes(counts)), edges=False
    )
    most = top or (None if out or as_json else _SHOWN)
    listed = list_patterns(candidates, targets, not keep_contradicted, most)
    console.note(
        f"{len(candidates):,} patterns occur for more than one product; "
        f"{texts.tokens.names_replaced:,} names were replaced by tags."
    )
    rows = [pattern.to_row() for pattern in listed]
    if out:
        write_rows(out, rows)
        console.note(f"Wrote {len(rows):,} patterns to {out}.")
    if as_json:
        console.say_json({"rows": len(dataset), "patterns": rows})
    elif not rows:
        console.note("Every pattern occurs in both classes; --all lists them.")
    else:
        shown = [
            row | {"example": row["example"][:_LONGEST_EXAMPLE]} for row in rows[: top or _SHOWN]
        ]
        headings = [key.replace("_", " ") for key in shown[0]]
        console.say_table(headings, [list(row.values()) for row in shown])
