"""`sasi train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import (
    ColumnOptions,
    Corpora,
    FitOptions,
    Json,
    LabelOptions,
    MethodName,
    TextOptions,
)


def command(
    data: Annotated[list[Path], Argument(metavar="DATA...", help="Labelled texts.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    *,
    method: MethodName = "hybrid",
    corpus: Corpora = None,
    fit: FitOptions,
    columns: ColumnOptions,
    labels: LabelOptions,
    text: TextOptions,
    as_json: Json = False,
) -> None:
    """Train a model on labelled texts, and save it."""
    from sasi.cli import inputs, plans
    from sasi.files.atomic import check_output
    from sasi.models.file import save_model
    from sasi.training.pool import gather_pool
    from sasi.training.seed import prepare_dataset
    from sasi.training.students import train

    check_output(out, [*data, *(corpus or ()), *plans.files_read(text, fit)])
    (plan,) = plans.plans([method], fit)
    dataset = inputs.labelled(data, columns, labels, alone=not corpus)
    texts, targets = prepare_dataset(dataset, plans.text_settings(text))
    pool = None
    if (unlabelled := inputs.corpus(corpus, columns, bundled=False)) is not None:
        pool = gather_pool(unlabelled, texts, plan.expansion, plan.random_state)
    model = train(plan, texts, targets, pool)
    model.record["data"]["hash"] = dataset.digest
    save_model(model, out)

    threshold = None if model.reading.positive is None else model.calibration.threshold
    if as_json:
        console.say_json(model.record | {"threshold": threshold})
        return
    counts = model.record["data"]
    console.say(f"Saved {out}: {method}, from {counts['rows']:,} labelled rows.")
    if counts["added_rows"]:
        console.say(f"Expansion added {counts['added_rows']:,} rows.")
    if counts["names_replaced"]:
        console.say(f"{counts['names_replaced']:,} names were read as tags such as [product].")
    if threshold is not None:
        console.say(f"It flags scores of {threshold:.2f} or more. `sasi eval` says how well.")
