"""The researchers' side jobs: sentiment lexicons, labels from tags, and public corpora."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from sasi.api.keywords import job, read_options, several, with_defaults
from sasi.api.options import FitKeywords, LexiconKeywords, TagKeywords
from sasi.api.planning import make_plan
from sasi.api.results import Rows, Summarised, check_table
from sasi.data import public
from sasi.data.corpus import read_corpus
from sasi.data.dataset import read_labelled
from sasi.data.labels import LAST_IF_TIED
from sasi.evaluation.splits import Splitting
from sasi.features.texts import Texts
from sasi.files.atomic import PathName
from sasi.files.inputs import as_inputs, paths_of
from sasi.files.writing import write_rows
from sasi.papers import lexicon, tag_study as studies, tags
from sasi.progress import log
from sasi.reports.tables import Table


@job
def build_lexicon(data: Any, **options: Unpack[LexiconKeywords]) -> Summarised:
    """A sentiment lexicon from texts labelled positive or negative: `top` words from each end."""
    inputs = as_inputs(data, read_options(options))
    check_table(out := options["out"], paths_of(inputs), options["force"])
    labelled = read_labelled(inputs, labels="classes", positive=LAST_IF_TIED)
    classes = labelled.scheme.classes
    sides = lexicon.find_sides(classes, several(options["positive"]), several(options["negative"]))
    named = {
        name: [label for label, side in zip(classes, sides, strict=True) if side == sign]
        for name, sign in (("positive", 1), ("negative", -1), ("left_out", 0))
    }
    for name, labels in named.items():
        if labels:
            log.info(f"{name.replace('_', ' ').capitalize()}: {', '.join(map(repr, labels))}.")
    texts, of_rows = Texts(labelled.rows), sides[labelled.scheme.encode(labelled.labels)]
    counting = options["scoring"], options["presence"], options["min_count"]
    words = lexicon.build_lexicon(texts, of_rows, *counting, options["top"] or 0)
    if out:
        write_rows(out, words)
    summary = {"rows": len(labelled), **named, "words": words}
    return Summarised(words, summary, inputs=paths_of(inputs))


@dataclass(repr=False)
class Tagged(Summarised):
    tables: list[Table]


@job
def label_by_tags(data: Any, **options: Unpack[TagKeywords]) -> Tagged:
    """Label texts by their own hashtags, smileys or emoji. The keywords are `sasi tags`'s."""
    random_state, pairs, how_to_read = (
        options["random_state"],
        options["pairs"],
        read_options(options),
    )
    plan = make_plan(studies.METHOD, with_defaults(FitKeywords, {"settings": options["settings"]}))
    trial = studies.Trial(Splitting(options["folds"], random_state=random_state), plan.settings)
    wanted = several(options["tag"]), several(options["kind"]) or tags.KINDS
    sizes = options["top"], options["min_count"], options["per_class"]
    choice = tags.TagChoice(*wanted, *sizes, options["several"])
    inputs = as_inputs(data, how_to_read)
    check_table(out := options["out"], paths_of(inputs), options["force"])
    labels = tags.label_by_tags(read_corpus(inputs), choice, how_to_read.label_column, random_state)
    left_out = labels.describe_left_out()
    log.info(f"Labelled {len(labels.rows):,} of {labels.texts:,} texts. Left out: {left_out}.")
    if out:
        write_rows(out, labels.rows)
    dataset, found = labels.dataset(), {"classes": studies.classes(labels)}
    if options["eval"]:
        found["multi_class"] = trial.multi_class(dataset)
    if options["binary"]:
        found["binary"] = trial.binary(dataset)
    if options["related"]:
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
