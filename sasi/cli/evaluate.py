"""`sasi eval`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import (
    ColumnFlags,
    Corpora,
    FitFlags,
    Force,
    Jobs,
    Json,
    LabelFlags,
    TextFlags,
    keywords,
)


@dataclass
class EvalFlags:
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="One of `sasi methods`; may be given several times."),
    ] = None
    answers: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Measure these labels or scores, made elsewhere, as well."),
    ] = None
    folds: Annotated[int, Option(metavar="N", help="Cross-validate in so many folds.")] = 5
    repeats: Annotated[int, Option(min=1, metavar="N", help="Draw the folds so many times.")] = 1
    fold_column: Annotated[
        str | None, Option(metavar="NAME", help="Take each row's fold from this column.")
    ] = None
    test: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Train on DATA and test on this; each gets its own figures."),
    ] = None
    matrix: Annotated[
        bool, Option("--matrix", help="Train on each DATA file in turn, and test on every one.")
    ] = False
    corpus: Corpora = None
    ablation: Annotated[
        bool, Option("--ablation", help="Measure one method with its parts switched off.")
    ] = False
    details: Annotated[
        bool, Option("--details", help="Show all tables, such as the figures by class.")
    ] = False
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the figures, as .csv, .md or .tex.")
    ] = None
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write each row's fold, label and scores.")
    ] = None
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with plots and mistakes.")
    ] = None
    jobs: Jobs = None
    force: Force = False


def command(
    data: Annotated[
        list[Path] | None, Argument(metavar="[DATA]...", help="Labelled texts.")
    ] = None,
    *,
    own: EvalFlags,
    as_json: Json = False,
    fit: FitFlags,
    columns: ColumnFlags,
    labels: LabelFlags,
    text: TextFlags,
) -> None:
    """Measure methods on labelled texts that they did not train on.

    By default it compares sasi, sasi-2010, hybrid and two baselines. With --corpus, each is
    measured with and without it.
    """
    from sasi.api.evaluate import evaluate

    result = evaluate(data, **keywords(own, fit, columns, labels, text))
    if as_json:
        console.say_json(result.to_json())
        return
    say_tables(result.tables())
    if line := result.last_line():
        console.say(line)


def say_tables(tables: list[Any]) -> None:
    for index, table in enumerate(tables):
        console.say("\n" * (index > 0) + table.title)
        if table.rows:
            console.say_table(table.headings, table.rows)
