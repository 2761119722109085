"""What `sasi expand` and `sasi suggest` share: a seed, a corpus, and rows under its headings."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sasi.cli.options import ColumnOptions, LabelOptions, TextOptions
from sasi.errors import SasiError

if TYPE_CHECKING:
    from sasi.data.dataset import Dataset
    from sasi.data.targets import Targets
    from sasi.features.texts import Texts
    from sasi.training.plan import Plan
    from sasi.training.pool import Pool
    from sasi.training.provenance import SeedHeadings

Seeds = Annotated[
    list[Path] | None,
    Option("--seed", metavar="FILE", help="Labelled texts; may be given several times."),
]


@dataclass(frozen=True)
class Seeded:
    dataset: "Dataset"
    texts: "Texts"
    targets: "Targets"
    pool: "Pool"
    layout: "SeedHeadings"


def read_seed_and_corpus(
    seed: list[Path] | None,
    corpus: list[Path] | None,
    plan: "Plan",
    columns: ColumnOptions,
    labels: LabelOptions,
    text: TextOptions,
) -> Seeded:
    from sasi.cli import inputs, plans
    from sasi.training.pool import gather_pool
    from sasi.training.provenance import SeedHeadings
    from sasi.training.seed import prepare_dataset

    unlabelled = inputs.corpus(corpus, columns, bundled=not seed)
    if unlabelled is None:
        raise SasiError("your seed needs unlabelled texts of the same kind; add --corpus FILE")
    dataset = inputs.labelled(seed, columns, labels)
    texts, targets = prepare_dataset(dataset, plans.text_settings(text))
    if targets.added.any():
        raise SasiError(
            f"{dataset.places[targets.added.argmax()]}: this row was labelled by `sasi expand`; "
            "give --seed the file that was expanded"
        )
    pool = gather_pool(unlabelled, texts, plan.expansion, plan.random_state)
    layout = SeedHeadings(
        dataset.originals, columns.text_column, labels.label_column, columns.group_column
    )
    return Seeded(dataset, texts, targets, pool, layout)


def rows_go_to_stdout(out: Path | None, as_json: bool = False) -> bool:
    """Without --out, a pipe gets the rows; a terminal, or --json, gets what is said about them."""
    return str(out) == "-" if out else not (as_json or sys.stdout.isatty())
