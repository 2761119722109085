"""The researchers' side jobs: sentiment lexicons, labels from tags, and public corpora."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sasi.api.keywords import job, several as as_list, sort_keywords
from sasi.api.planning import FitOptions, make_plan
from sasi.api.results import Rows, Summarised, check_table
from sasi.data import public
from sasi.data.corpus import read_corpus
from sasi.data.dataset import read_labelled
from sasi.data.labels import LAST_IF_TIED
from sasi.evaluation.splits import Splitting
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
    sides = lexicon.find_sides(classes, as_list(positive), as_list(negative))
    named = {
        name: [label for label, side in zip(classes, sides, strict=True) if side == sign]
        for name, sign in (("positive", 1), ("negative", -1), ("left_out", 0))
    }
    for name, labels in named.items():
        if labels:
            log.info(f"{name.replace('_', ' ').capitalize()}: {', '.join(map(repr, labels))}.")
    texts, of_rows = Texts(labelled.rows), sides[labelled.reading.encode(labelled.labels)]
    words = lexicon.build_lexicon(texts, of_rows, scoring, presence, min_count, top or 0)
    if out:
        write_rows(out, words)
    summary = {"rows": len(labelled), **named, "words": words}
    return Summarised(words, summary, inputs=paths_of(inputs))


@dataclass(repr=False)
class Tagged(Summarised):
    tables: list[Table]


@job
def label_by_tags(
    data: Any,
    *,
    tag: Any = None,
    kind: Any = None,
    top: int = 20,
    min_count: int = 10,
    per_class: int = 1000,
    several: str = "skip",
    eval: bool = False,
    binary: bool = False,
    related: bool = False,
    pairs: int = 10,
    folds: int = 10,
    settings: Any = None,
    random_state: int = 0,
    out: PathName | None = None,
    force: bool = False,
    **options: Any,
) -> Tagged:
    """Label texts by their own hashtags, smileys or emoji. The keywords are `sasi tags`'s."""
    fit = FitOptions(options.pop("set", settings))  # as the command's option is called
    way = Splitting(folds, random_state=random_state)
    trial = studies.Trial(way, make_plan(studies.METHOD, fit).settings)
    [reading] = sort_keywords(options, ReadOptions)
    kinds = as_list(kind) or tags.KINDS
    choice = tags.TagChoice(as_list(tag), kinds, top, min_count, per_class, several)
    inputs = as_inputs(data, reading)
    check_table(out, paths_of(inputs), force)
    labels = tags.label_by_tags(read_corpus(inputs), choice, reading.label_column, random_state)
    left_out = labels.describe_left_out()
    log.info(f"Labelled {len(labels.rows):,} of {labels.texts:,} texts. Left out: {left_out}.")
    if out:
        write_rows(out, labels.rows)
    dataset, found = labels.dataset(), {"classes": studies.classes(labels)}
    if eval:
        found["multi_class"] = trial.multi_class(dataset)
    if binary:
        found["binary"] = trial.binary(dataset)
    if related:
        found["cooccurrence"] = studies.cooccurrences(labels, pairs)
        found["overlap"] = studies.overlaps(dataset, pairs)
    summary = {"texts": labels.texts, "rows": len(dataset), "left_out": labels.left_out}
    summary |= {name: figures for name, (figures, _) in found.items()}
    tables = [table for _, table in found.values()]
    return Tagged(labels.rows, summary, tables, inputs=paths_of(inputs))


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
