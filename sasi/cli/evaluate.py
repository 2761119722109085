"""`sasi eval`."""

from pathlib import Path
from typing import Annotated, Any, Unpack

from typer import Option

from sasi.api.options import EvaluateKeywords
from sasi.cli import console
from sasi.cli.flags import Data, Json, flags


@flags()
def command(
    data: Data = None,
    folds: Annotated[int, Option(metavar="N", help="Cross-validate in so many folds.")] = 5,
    test: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Train on DATA and test on this; each gets its own figures."),
    ] = None,
    as_json: Json = False,
    **options: Unpack[EvaluateKeywords],
) -> None:
    """Measure methods on labelled texts that they did not train on.

    By default it compares sasi, sasi-2010, hybrid and two baselines. With --corpus, each is
    measured with and without it.
    """
    from sasi.api.evaluate import evaluate

    result = evaluate(data, None, folds, test, **options)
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
