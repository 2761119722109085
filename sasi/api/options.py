"""Every option, declared once: its name, type, help and default.

A job takes `**options: Unpack[SomeKeywords]`, which editors and type checkers understand.
`keywords.job` checks the values and fills in the defaults, and `cli.flags` makes the command's
flags. Nothing heavy may be imported here, since `sasi --help` reads this module.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, TypedDict, get_args

PathName = str | PathLike[str]  # as in `files.atomic`, which is slow to import
Column = str | int  # a heading, a dotted name or a number from 1
Names = str | Sequence[str]  # one or several
Settings = Mapping[str, Any] | Names  # a dict, or strings such as "k=7"


@dataclass(frozen=True)
class Flag:
    """An option's default and its flag. Without `help`, it is for Python only."""

    help: str = ""
    metavar: str | None = None
    default: Any = None  # for a bool, False
    _: KW_ONLY
    spelled: str = ""  # if not as the keyword is
    parsed_as: Any = None  # if not as the keyword's type suggests
    min: int | None = None
    max: int | None = None
    hidden: bool = False


def declared(keywords: type) -> Iterator[tuple[str, Any, Any, Flag]]:
    """Each option's name, type, default and flag."""
    for name, annotation in keywords.__annotations__.items():
        kind, flag = get_args(annotation)
        yield name, kind, bool(flag.default) if kind is bool else flag.default, flag


FORCE = Flag("Replace a file even if it holds somebody's labels or edits.")
Force = Annotated[bool, FORCE]
Jobs = Annotated[int | None, Flag("How many cores to use.  [default: all, if it pays]", "N")]
RandomState = Annotated[int, Flag("The same number gives the same output.", "N", 0, min=0)]
Language = Annotated[str, Flag("The language, for splitting sentences.", "CODE", "en")]
DateOrder = Annotated[str | None, Flag("How to read a date such as 03/04/2024.", "dmy|mdy")]
CORPUS = Flag("Unlabelled texts; may be given several times.", "FILE", parsed_as=list[Path])


class ColumnKeywords(TypedDict, total=False):
    """How to read a table. Every job takes these."""

    text_column: Annotated[
        Column | Sequence[Column] | None,
        Flag("The texts: a heading, dotted name or number; repeat to join.", "NAME"),
    ]
    group_column: Annotated[
        Column | None, Flag("Rows that belong together, such as a product's.", "NAME")
    ]
    product_column: Annotated[Column | None, Flag("The product's name.", "NAME")]
    stars_column: Annotated[Column | None, Flag("The star rating.", "NAME")]
    title_column: Annotated[Column | None, Flag("The review's title.", "NAME")]
    date_column: Annotated[Column | None, Flag("When it was written.", "NAME")]
    sentiment_column: Annotated[
        Column | None, Flag("What your sentiment tool made of each text.", "NAME")
    ]
    weight_column: Annotated[Column | None, Flag("How much each row counts in training.", "NAME")]
    no_header: Annotated[bool, Flag("The first row is data too.")]
    sheet: Annotated[Column | None, Flag("Which sheet of a workbook.", "NAME")]
    encoding: Annotated[str | None, Flag("Such as mac-roman or gbk.  [default: UTF-8]", "NAME")]


class LabelKeywords(ColumnKeywords, total=False):
    label_column: Annotated[
        Column | None, Flag("The labels: a heading, dotted name or number.", "NAME")
    ]
    labels: Annotated[str | None, Flag("How to read labels such as 1-5.", "levels|classes")]
    positive: Annotated[Any, Flag("Which of two classes is the one to find.", "LABEL")]


class SeedKeywords(LabelKeywords, total=False):
    """How to read labelled texts."""

    entities: Annotated[
        PathName | Mapping[str, str] | None,  # a file, or each name's kind
        Flag("Names to read as [product] and the like.", "FILE"),
    ]
    keep_label_tags: Annotated[bool, Flag("Keep #sarcasm and the like in the texts.")]


class FitKeywords(TypedDict, total=False):
    settings: Annotated[
        Settings | None,
        Flag("A method's own setting; see `sasi methods`.", "NAME=VALUE", spelled="--set"),
    ]
    use: Annotated[Names | None, Flag("Learn from stars, title or any other column too.", "COLUMN")]
    stack: Annotated[
        Any, Flag("Learn from that model's scores as well.", "MODEL", parsed_as=list[Path])
    ]
    prevalence: Annotated[float | None, Flag("The share of positives expected in real use.", "P")]
    strategy: Annotated[
        str | None, Flag("How to expand.  [default: confident]", "confident|opening|none")
    ]
    teacher: Annotated[
        Any, Flag("Let that method or saved model label the corpus.", "METHOD|MODEL")
    ]
    teacher_settings: Annotated[Mapping[str, Any] | None, Flag()]
    budget: Annotated[int | None, Flag("The corpus sentences that a teacher reads.", "N", min=1)]
    language: Language
    random_state: RandomState
    encoder: Annotated[PathName | None, Flag("Short for a setting.", parsed_as=str, hidden=True)]
    slang: Annotated[PathName | None, Flag("Short for a setting.", parsed_as=str, hidden=True)]


class ModelKeywords(TypedDict, total=False):
    """How to open a saved model."""

    encoder: Annotated[
        PathName | None, Flag("Where the model's encoder now is.", "FOLDER", parsed_as=str)
    ]
    prevalence: Annotated[
        float | None, Flag("For builtin, the share of sarcasm expected.  [default: 0.04]", "P")
    ]


class ExportKeywords(SeedKeywords, total=False):
    """How `find` and `label` rank an export."""

    date_order: DateOrder
    encoder: Annotated[
        PathName | None,
        Flag(
            "FacebookAI/roberta-large, or a folder.  [default: roberta-base]", "NAME", parsed_as=str
        ),
    ]
    budget: Annotated[
        int | None, Flag("The sentences that the detector reads.  [default: 14000]", "N", min=1)
    ]
    stars: Annotated[bool, Flag("Whether a high rating lowers the score.", default=True)]
    title: Annotated[
        bool, Flag("Whether the title is read with the text.", spelled="--title/--no-title")
    ]
    prevalence: Annotated[
        float | None, Flag("The share of sarcasm expected.  [default: 0.04]", "P")
    ]
    language: Language
    random_state: RandomState
    jobs: Jobs


class FindKeywords(ExportKeywords, total=False):
    all: Annotated[bool, Flag("Rank every row.")]
    sentences: Annotated[bool, Flag("Rank sentences, not rows.")]
    by: Annotated[
        str | None, Flag("Count flags by a column, month, week, day, file or theme.", "COLUMN")
    ]
    out: Annotated[PathName | None, Flag("Write the list: .xlsx, .csv, .jsonl, ...", "FILE")]
    report: Annotated[PathName | None, Flag("Write a summary and the list as a page.", "FILE.html")]
    save: Annotated[PathName | None, Flag("Write the model.", "MODEL")]
    force: Force


class ScoreKeywords(ColumnKeywords, ModelKeywords, total=False):
    out: Annotated[
        PathName | None,
        # As a string, since a `Path` would lose the folder's slash.
        Flag("Where to write; a folder gets one file an input.", "FILE|FOLDER/", parsed_as=str),
    ]
    reasons: Annotated[bool | None, Flag("Explain every row; it is slower.")]
    any_length: Annotated[bool, Flag("Allow --sentences with a model of whole texts.")]
    positive: Annotated[Any, Flag("Among many classes, the one to rank and count.", "LABEL")]
    report: Annotated[
        PathName | None, Flag("Also write a page that sums up the scores.", "FILE.html")
    ]
    date_order: DateOrder
    jobs: Jobs
    scheduler: Annotated[str | None, Flag("Score on a Dask cluster, into --out FOLDER.", "ADDRESS")]
    language: Language
    label_column: Annotated[Column | None, Flag()]
    force: Force


class AuditKeywords(LabelKeywords, total=False):
    date_order: DateOrder
    report: Annotated[PathName | None, Flag("Write the figures as a page to send.", "FILE.html")]
    random_state: RandomState
    force: Force


class TrainKeywords(SeedKeywords, FitKeywords, total=False):
    out: Annotated[PathName | None, Flag("The model file to write.", "MODEL")]
    without_texts: Annotated[bool, Flag("Keep a k-NN's training texts out of the file.")]
    with_corpus_texts: Annotated[bool, Flag("Let a k-NN show corpus texts as neighbours.")]
    sample_weight: Annotated[Any, Flag()]
    force: Force


class EvaluateKeywords(SeedKeywords, FitKeywords, total=False):
    method: Annotated[
        Any, Flag("One of `sasi methods`; may be given several times.", "NAME", parsed_as=list[str])
    ]
    answers: Annotated[
        Names | None, Flag("Measure these labels or scores, made elsewhere, as well.", "COLUMN")
    ]
    repeats: Annotated[int, Flag("Draw the folds so many times.", "N", 1, min=1)]
    fold_column: Annotated[str | None, Flag("Take each row's fold from this column.", "NAME")]
    matrix: Annotated[bool, Flag("Train on each DATA file in turn, and test on every one.")]
    corpus: Annotated[Any, CORPUS]
    ablation: Annotated[bool, Flag("Measure one method with its parts switched off.")]
    details: Annotated[bool, Flag("Show all tables, such as the figures by class.")]
    out: Annotated[PathName | None, Flag("Write the figures, as .csv, .md or .tex.", "FILE")]
    predictions: Annotated[
        PathName | None, Flag("Write each row's fold, label and scores.", "FILE")
    ]
    report: Annotated[PathName | None, Flag("Write a page with plots and mistakes.", "FILE.html")]
    jobs: Jobs
    force: Force


class PatternKeywords(SeedKeywords, total=False):
    out: Annotated[PathName | None, Flag("Write all patterns here.", "FILE")]
    top: Annotated[int | None, Flag("How many to list.  [default: 30 in a table]", "N", min=1)]
    all: Annotated[bool, Flag("Also those that occur at both level 1 and 5, or in both classes.")]
    force: Force


class ExpandKeywords(SeedKeywords, FitKeywords, total=False):
    out: Annotated[PathName | None, Flag("Write the seed and the added rows here.", "FILE")]
    force: Force


class SuggestKeywords(SeedKeywords, total=False):
    out: Annotated[PathName | None, Flag("Write them here, with an empty label column.", "FILE")]
    pick: Annotated[
        str | None, Flag("[default: likeliest, where positives are rare]", "likeliest|varied")
    ]
    language: Language
    random_state: RandomState
    force: Force


class LexiconKeywords(ColumnKeywords, total=False):
    out: Annotated[PathName | None, Flag("Write the lexicon here.", "FILE")]
    scoring: Annotated[str, Flag("winner, proportional or normalised.", "NAME", "winner")]
    presence: Annotated[
        bool,
        Flag(
            "Count a word once in a text, or every time.",
            default=True,
            spelled="--presence/--counts",
        ),
    ]
    min_count: Annotated[int, Flag("Leave out rarer words.", "N", 5, min=1)]
    top: Annotated[
        int | None, Flag("The words to keep from each end; 0 keeps all.", "N", 1000, min=0)
    ]
    positive: Annotated[Any, Flag("A label of positive texts.", "LABEL", parsed_as=list[str])]
    negative: Annotated[Any, Flag("A label of negative texts.", "LABEL", parsed_as=list[str])]
    label_column: Annotated[Column | None, Flag("The column of labels, such as stars.", "NAME")]
    force: Force


class TagKeywords(ColumnKeywords, total=False):
    out: Annotated[PathName | None, Flag("Write the labelled texts.", "FILE")]
    tag: Annotated[Names | None, Flag("A tag to use, such as sarcasm or ':)'; repeatable.", "TAG")]
    kind: Annotated[
        Names | None, Flag("The tags to look for.  [default: all]", "hashtags|smileys|emoji")
    ]
    top: Annotated[int, Flag("Use the N commonest tags.", "N", 20, min=1, max=999)]
    min_count: Annotated[int, Flag("The fewest texts that make a class.", "N", 10, min=1)]
    per_class: Annotated[
        int, Flag("Sample a larger class down to N; 0 keeps all.", "N", 1000, min=0)
    ]
    several: Annotated[
        str, Flag("What to do with a text that has two of the tags.", "skip|rarest", "skip")
    ]
    label_column: Annotated[
        Column | None, Flag("A column that holds each text's tag already.", "NAME")
    ]
    eval: Annotated[bool, Flag("Measure enhanced-knn at choosing among all the classes.")]
    binary: Annotated[bool, Flag("Measure it on each tag against untagged texts.")]
    related: Annotated[bool, Flag("Show which tags go together.")]
    pairs: Annotated[int, Flag("How many related pairs to show.", "N", 10, min=1)]
    folds: Annotated[int, Flag("Cross-validate in so many folds.", "N", 10)]
    settings: Annotated[
        Settings | None, Flag("A setting of enhanced-knn.", "NAME=VALUE", spelled="--set")
    ]
    random_state: RandomState
    force: Force
