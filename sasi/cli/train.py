"""`sasi train` and `sasi methods`."""

from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option

from sasi.api.options import TrainKeywords
from sasi.cli import console
from sasi.cli.flags import Corpora, Json, flags


@flags(required="out")
def train(
    data: Annotated[list[Path], Argument(metavar="DATA...", help="Labelled texts.")],
    method: Annotated[str, Option(metavar="NAME", help="One of `sasi methods`.")] = "hybrid",
    corpus: Corpora = None,
    as_json: Json = False,
    **options: Unpack[TrainKeywords],
) -> None:
    """Train a model on labelled texts, and save it."""
    from sasi.api.train import train_model

    model = train_model(data, method, corpus, **options)
    threshold, out = model.threshold, options["out"]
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


def methods(as_json: Json = False) -> None:
    """List the methods, and the settings that --set can change."""
    from sasi.api.train import list_methods

    known = {row.pop("method"): row for row in list_methods()}
    if as_json:
        console.say_json(known)
        return
    rows = [
        (name, row["summary"], " ".join(f"{key}={value}" for key, value in row["settings"].items()))
        for name, row in known.items()
    ]
    console.say_table(("method", "what it is", "settings"), rows)
