"""`sasi suggest`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sasi.cli import console
from sasi.cli.options import (
    ColumnOptions,
    Corpora,
    LabelOptions,
    Language,
    RandomState,
    TextOptions,
)
from sasi.cli.seeding import Seeds, read_seed_and_corpus, rows_go_to_stdout

_MOST = 5000


def command(
    *,
    seed: Seeds = None,
    corpus: Corpora = None,
    count: Annotated[int, Option(min=1, max=_MOST, metavar="N", help="How many to pick.")] = 50,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write them here, with an empty label column.")
    ] = None,
    language: Language = "en",
    random_state: RandomState = 0,
    columns: ColumnOptions,
    labels: LabelOptions,
    text: TextOptions,
) -> None:
    """Pick the corpus texts that are most worth labelling next."""
    from sasi.files.atomic import check_output
    from sasi.files.writing import encoder_for, write_rows
    from sasi.training.plan import Expansion, Plan
    from sasi.training.rounds import SUGGESTED
    from sasi.training.suggestion import suggest

    check_output(out, [*(seed or ()), *(corpus or ()), text.entities])
    encoder_for(out)
    plan = Plan(expansion=Expansion(language=language), random_state=random_state)
    given = read_seed_and_corpus(seed, corpus, plan, columns, labels, text)
    picked, layout = suggest(plan, given.texts, given.targets, given.pool, count), given.layout
    rows = [layout.corpus_row(row, None) | {"source": SUGGESTED} for row in picked]
    if len(rows) < count:
        console.note(f"Only {len(rows):,} {given.pool.unit} differ enough from those before.")
    if not out and not rows_go_to_stdout(out):
        console.say_table(("place", "text"), [(row["place"], row[layout.text]) for row in rows])
        console.note("--out FILE saves them, with a column to fill in.")
        return
    write_rows(out, rows)
    console.note(
        f"Wrote {len(rows):,} {given.pool.unit}. Fill in {layout.label!r} as in the seed "
        f"({given.dataset.reading.describe()}), and give the file as a further --seed."
    )
