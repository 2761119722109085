"""`sasi train` and `sasi methods`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import (
    ColumnFlags,
    Corpora,
    FitFlags,
    Force,
    Json,
    LabelFlags,
    MethodName,
    TextFlags,
    keywords,
)


def train(
    data: Annotated[list[Path], Argument(metavar="DATA...", help="Labelled texts.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    *,
    method: MethodName = "hybrid",
    corpus: Corpora = None,
    fit: FitFlags,
    columns: ColumnFlags,
    labels: LabelFlags,
    text: TextFlags,
    as_json: Json = False,
    without_texts: Annotated[
        bool, Option("--without-texts", help="Keep a k-NN's training texts out of the file.")
    ] = False,
    with_corpus_texts: Annotated[
        bool, Option("--with-corpus-texts", help="Let a k-NN show corpus texts as neighbours.")
    ] = False,
    force: Force = False,
) -> None:
    """Train a model on labelled texts, and save it."""
    from sasi.api.train import train_model

    options = keywords(fit, columns, labels, text)
    options |= {"without_texts": without_texts, "with_corpus_texts": with_corpus_texts}
    model = train_model(data, method, corpus, out=out, force=force, **options)
    threshold = model.threshold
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
