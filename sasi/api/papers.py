"""The researchers' side jobs: sentiment lexicons, labels from tags, and public corpora."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from sasi.api.keywords import job, several, sort_keywords
from sasi.api.planning import FitOptions, make_plan
from sasi.api.results import Rows, Summarised, check_table
from sasi.data import public
from sasi.data.corpus import read_corpus
from sasi.data.dataset import read_labelled
from sasi.data.labels import LAST_IF_TIED
from sasi.features.texts import Texts
from sasi.files.atomic import PathName
from sasi.files.inputs import ReadOptions, as_inputs, paths_of
from sasi.files.writing import write_rows
from sasi.papers import lexicon, tag_study as studies, tags
from sasi.progress import log
from sasi.reports.tables import Table


@job
def build_lexicon(
    data: Any,
    *,
    scoring: str = "winner",
    presence: bool = True,
    min_count: int = 5,
    top: int | None = 1000,
    positive: Any = None,
    negative: Any = None,
    out: PathName | None = None,
    force: bool = False,
    **options: Any,
) -> Summarised:
    """A sentiment lexicon from texts labelled positive or negative: `top` words from each end."""
    inputs = as_inputs(data, *sort_keywords(options, ReadOptions))
    check_table(out, paths_of(inputs), force)
    labelled = read_labelled(inputs, labels="classes", positive=LAST_IF_TIED)
    classes = labelled.reading.classes
    sides = lexicon.find_sides(classes, several(positive), several(negative))
    named = {
        name: [label for label, side in zip(classes, sides, strict=True) if side == sign]
        for name, sign in (("positive", 1), ("negative", -1), ("left_out", 0))
    }
    for name, labels in named.items():
        if labels:
            log.info(f"{name.replace('_', ' ').capitalize()}: {', '.join(map(repr, labels))}.")
    texts, of_rows = Texts(labelled.rows), sides[labelled.reading.encode(labelled.labels)]
    entries = lexicon.build_lexicon(texts, of_rows, scoring, presence, min_count, top or 0)
    words = list(map(asdict, entries))
    if out:
        write_rows(out, words)
    return Summarised(
        words, {"rows": len(labelled), **named, "words": words}, inputs=paths_of(inputs)
    )


@dataclass(frozen=True)
class TagStudy:
    """What to measure on the labelled texts."""

    eval: bool = False
    binary: bool = False
    related: bool = False
    pairs: int = 10
    folds: int = 10
    settings: Any = None


@dataclass(repr=False)
class Tagged(Summarised):
    tables: list[Table]


@job
def label_by_tags(
    data: Any,
    *,
    tag: Any = None,
    kind: Any = None,
    random_state: int = 0,
    out: PathName | None = None,
    force: bool = False,
    **options: Any,
) -> Tagged:
    """Label texts by their own hashtags, smileys or emoji. The keywords are `sasi tags`'s."""
    reading, choice, study = sort_keywords(options, ReadOptions, tags.TagChoice, TagStudy)
    choice = replace(choice, tags=several(tag), kinds=several(kind) or tags.KINDS)
    settings = make_plan(studies.METHOD, FitOptions(study.settings)).settings
    inputs = as_inputs(data, reading)
    check_table(out, paths_of(inputs), force)
    labels = tags.label_by_tags(read_corpus(inputs), choice, reading.label_column, random_state)
    log.info(
        f"Labelled {len(labels.rows):,} of {labels.texts:,} texts. "
        f"Left out: {tags.describe_left_out(labels)}."
    )
    if out:
        write_rows(out, labels.rows)
    found = _study(labels, study, studies.Trial(study.folds, settings, random_state, None))
    return Tagged(labels.rows, *found, inputs=paths_of(inputs))


def _study(
    labels: tags.TagLabels, study: TagStudy, trial: studies.Trial
) -> tuple[dict[str, Any], list[Table]]:
    """What was asked for, as JSON and as tables."""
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
    if study.eval:
        many = studies.MultiClass.of(dataset, trial)
        summary["multi_class"] = many.to_json()
        tables.append(many.table())
    if study.binary:
        each = studies.Binary.of(dataset, trial)
        summary["binary"] = each.to_json()
        tables.append(each.table())
    if study.related:
        together = studies.cooccurrences(labels)[: study.pairs]
        alike = studies.overlaps(dataset, study.pairs)
        summary |= {"cooccurrence": [*map(asdict, together)], "overlap": [*map(asdict, alike)]}
        tables += [studies.cooccurrence_table(together), studies.overlap_table(alike)]
    return summary, tables


def _credit(corpus: public.PublicCorpus) -> dict[str, str]:
    publisher = corpus.publisher
    return {
        "source": f"https://github.com/{publisher.repository}",
        "terms": publisher.terms,
        "citation": publisher.citation,
    }


def list_corpora() -> Rows:
    """The public corpora that `get_corpus` can fetch, with their terms."""
    known = public.CORPORA.items()
    return Rows([{"name": name, "about": each.about, **_credit(each)} for name, each in known])


@job
def get_corpus(
    name: str, out: PathName = ".", *, mirror: str | None = None, force: bool = False
) -> Summarised:
    """Fetch a corpus from its authors' repository into a folder, as JSON Lines."""
    credit = _credit(public.find_corpus(name))
    files = {str(path): n for path, n in public.get_corpus(name, Path(out), mirror, force).items()}
    rows = [{"file": path, "rows": count} for path, count in files.items()]
    return Summarised(rows, {"files": files, **credit})
