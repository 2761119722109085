"""`sasi tags`."""

import shlex
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import ColumnOptions, FitOptions, Json, RandomState
from sasi.errors import SasiError

if TYPE_CHECKING:
    from sasi.evaluation.tags import Trial
    from sasi.papers.tags import TagLabels
    from sasi.reports.tables import Table


@dataclass
class ChoiceOptions:
    tag: Annotated[
        list[str] | None,
        Option("--tag", metavar="TAG", help="A tag to use, such as sarcasm or ':)'; repeatable."),
    ] = None
    kind: Annotated[
        list[str] | None,
        Option(metavar="hashtags|smileys|emoji", help="The tags to look for.  [default: all]"),
    ] = None
    top: Annotated[int, Option(min=1, max=999, metavar="N", help="Use the N commonest tags.")] = 20
    min_count: Annotated[
        int, Option(min=1, metavar="N", help="The fewest texts that make a class.")
    ] = 10
    per_class: Annotated[
        int, Option(min=0, metavar="N", help="Sample a larger class down to N; 0 keeps all.")
    ] = 1000
    several: Annotated[
        str, Option(metavar="skip|rarest", help="What to do with a text that has two of the tags.")
    ] = "skip"
    label_column: Annotated[
        str | None, Option(metavar="NAME", help="A column that holds each text's tag already.")
    ] = None


@dataclass
class StudyOptions:
    multi_class: Annotated[
        bool, Option("--eval", help="Measure enhanced-knn at choosing among all the classes.")
    ] = False
    binary: Annotated[
        bool, Option("--binary", help="Measure it on each tag against untagged texts.")
    ] = False
    related: Annotated[bool, Option("--related", help="Show which tags go together.")] = False
    pairs: Annotated[int, Option(min=1, metavar="N", help="How many related pairs to show.")] = 10
    folds: Annotated[int, Option(metavar="N", help="Cross-validate in so many folds.")] = 10
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting of enhanced-knn.")
    ] = None


def command(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Texts with tags in them.")],
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the labelled texts.")] = None,
    choice: ChoiceOptions,
    study: StudyOptions,
    columns: ColumnOptions,
    random_state: RandomState = 0,
    as_json: Json = False,
) -> None:
    """Label texts by their own hashtags, smileys or emoji."""
    from sasi.cli.plans import plans
    from sasi.data.corpus import read_corpus
    from sasi.evaluation.tags import METHOD, Trial
    from sasi.files.atomic import check_output
    from sasi.files.writing import encoder_for, write_rows
    from sasi.papers.tags import KINDS, TagChoice, describe_left_out, label_by_tags

    check_output(out, files)
    encoder_for(out)  # refuses an unknown format now, not after the work
    piped = str(out) == "-"
    if piped and (as_json or study.multi_class or study.binary or study.related):
        raise SasiError("--out - fills standard output with rows; name a file to see more")
    (plan,) = plans([METHOD], FitOptions(study.settings))
    wanted = TagChoice(
        choice.tag or (),
        choice.kind or KINDS,
        choice.top,
        choice.min_count,
        choice.per_class,
        choice.several,
    )
    corpus = read_corpus(files, text_column=columns.text_column, group_column=columns.group_column)
    labels = label_by_tags(corpus, wanted, choice.label_column, random_state)
    console.note(
        f"Labelled {len(labels.rows):,} of {labels.texts:,} texts. "
        f"Left out: {describe_left_out(labels)}."
    )
    if out:
        write_rows(out, labels.rows)
    if piped:
        return
    if out:
        step = ["sasi", "eval", str(out), "--method", METHOD]
        console.note(f"Wrote {out}. Next: {shlex.join(step)}")
    summary, tables = _study(labels, study, Trial(study.folds, plan.settings, random_state, None))
    if as_json:
        console.say_json(summary)
        return
    for index, table in enumerate(tables):
        console.say("\n" * (index > 0) + table.title)
        if table.rows:
            console.say_table(table.headings, table.rows)


def _study(
    labels: "TagLabels", study: StudyOptions, trial: "Trial"
) -> tuple[dict[str, Any], list["Table"]]:
    """What was asked for, as JSON and as tables."""
    from sasi.evaluation import tags as related_tags
    from sasi.evaluation.tags import Binary, MultiClass
    from sasi.reports.tables import Table

    dataset, kept = labels.dataset(), labels.kept
    counts = [(tag, texts) for tag, texts in labels.counts.most_common() if kept[tag]]
    summary: dict[str, Any] = {
        "texts": labels.texts,
        "rows": len(dataset),
        "classes": {tag: {"texts": texts, "rows": kept[tag]} for tag, texts in counts},
        "left_out": labels.left_out,
    }
    rows = [[tag, f"{texts:,}", f"{kept[tag]:,}"] for tag, texts in counts]
    tables = [Table("Classes:", ["label", "texts", "kept"], rows)]
    if study.multi_class:
        many = MultiClass.of(dataset, trial)
        summary["multi_class"] = many.to_json()
        tables.append(many.table())
    if study.binary:
        each = Binary.of(dataset, trial)
        summary["binary"] = each.to_json()
        tables.append(each.table())
    if study.related:
        together = related_tags.cooccurrences(labels)[: study.pairs]
        alike = related_tags.overlaps(dataset, study.pairs)
        summary |= {"cooccurrence": [*map(asdict, together)], "overlap": [*map(asdict, alike)]}
        tables += [related_tags.cooccurrence_table(together), related_tags.overlap_table(alike)]
    return summary, tables
