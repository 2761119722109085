"""Options that several commands share, in groups that are each declared once."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Force = Annotated[
    bool, Option("--force", help="Replace a file even if it holds somebody's labels or edits.")
]
Jobs = Annotated[
    int | None, Option(metavar="N", help="How many cores to use.  [default: all, if it pays]")
]
Seeds = Annotated[
    list[Path] | None,
    Option("--seed", metavar="FILE", help="Labelled texts; may be given several times."),
]
RandomState = Annotated[
    int, Option(min=0, metavar="N", help="The same number gives the same output.")
]
Language = Annotated[str, Option(metavar="CODE", help="The language, for splitting sentences.")]
Corpora = Annotated[
    list[Path] | None,
    Option("--corpus", metavar="FILE", help="Unlabelled texts; may be given several times."),
]
MethodName = Annotated[str, Option(metavar="NAME", help="One of `sasi methods`.")]


@dataclass
class ColumnFlags:
    text_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The texts: a heading, dotted name or number; repeat to join."),
    ] = None
    group_column: Annotated[
        str | None, Option(metavar="NAME", help="Rows that belong together, such as a product's.")
    ] = None
    product_column: Annotated[str | None, Option(metavar="NAME", help="The product's name.")] = None
    stars_column: Annotated[str | None, Option(metavar="NAME", help="The star rating.")] = None
    title_column: Annotated[str | None, Option(metavar="NAME", help="The review's title.")] = None
    date_column: Annotated[str | None, Option(metavar="NAME", help="When it was written.")] = None
    sentiment_column: Annotated[
        str | None, Option(metavar="NAME", help="What your sentiment tool made of each text.")
    ] = None
    no_header: Annotated[bool, Option("--no-header", help="The first row is data too.")] = False
    sheet: Annotated[str | None, Option(metavar="NAME", help="Which sheet of a workbook.")] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Such as mac-roman or gbk.  [default: UTF-8]")
    ] = None


@dataclass
class LabelFlags:
    label_column: Annotated[
        str | None, Option(metavar="NAME", help="The labels: a heading, dotted name or number.")
    ] = None
    labels: Annotated[
        str | None, Option(metavar="levels|classes", help="How to read labels such as 1-5.")
    ] = None
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="Which of two classes is the one to find.")
    ] = None


@dataclass
class TextFlags:
    entities: Annotated[
        Path | None, Option(metavar="FILE", help="Names to read as [product] and the like.")
    ] = None
    keep_label_tags: Annotated[
        bool, Option("--keep-label-tags", help="Keep #sarcasm and the like in the texts.")
    ] = False


@dataclass
class FitFlags:
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A method's own setting; see `sasi methods`."),
    ] = None
    use: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Learn from stars, title or any other column too."),
    ] = None
    stack: Annotated[
        list[Path] | None, Option(metavar="MODEL", help="Learn from that model's scores as well.")
    ] = None
    weight_column: Annotated[
        str | None, Option(metavar="NAME", help="How much each row counts in training.")
    ] = None
    prevalence: Annotated[
        float | None, Option(metavar="P", help="The share of positives expected in real use.")
    ] = None
    strategy: Annotated[
        str | None,
        Option(metavar="confident|opening|none", help="How to expand.  [default: confident]"),
    ] = None
    teacher: Annotated[
        str | None,
        Option(metavar="METHOD|MODEL", help="Let that method or saved model label the corpus."),
    ] = None
    budget: Annotated[
        int | None, Option(min=1, metavar="N", help="The corpus sentences that a teacher reads.")
    ] = None
    language: Language = "en"
    random_state: RandomState = 0
    # Short for --set NAME=VALUE.
    encoder: Annotated[str | None, Option(hidden=True)] = None
    slang: Annotated[str | None, Option(hidden=True)] = None


def keywords(*groups: Any) -> dict[str, Any]:
    """Groups of options as the API's keywords."""
    return {name: value for group in groups for name, value in vars(group).items()}


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as an option of its own."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if dataclasses.is_dataclass(group := parameter.annotation):
            groups[parameter.name] = group
            flat += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def regroup(**values: Any) -> None:
        built = {
            name: group(**{f.name: values.pop(f.name) for f in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**values, **built)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    regroup.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    regroup.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regroup
