"""From an export, with few labels or none, to a ranked list of its likeliest sarcasm."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sasi.api.keywords import LabelOptions, job, sort_keywords
from sasi.api.planning import TextOptions, corpus_inputs, files_named
from sasi.api.results import Result, check_apart, check_page, check_table
from sasi.api.score import usable_jobs
from sasi.data.corpus import Corpus, read_corpus
from sasi.data.dataset import read_labelled
from sasi.errors import SasiError
from sasi.files.atomic import PathName, check_output
from sasi.files.chunks import CHUNK_ROWS, Record
from sasi.files.columns import make_room
from sasi.files.inputs import ReadOptions, as_inputs, paths_of
from sasi.files.writing import write_rows
from sasi.finding.listing import Estimator, Finding, WholeRanking, best_findings, read_findings
from sasi.finding.model import Finder
from sasi.finding.ranker import Ranker
from sasi.finding.reasons import brief_reasons
from sasi.finding.search import DEFAULT_BUDGET, Search, search
from sasi.models.explanation import Explanation
from sasi.models.file import save_model
from sasi.progress import log, track
from sasi.reports.page import Quote, file_names, quote_in_review, write_page
from sasi.scoring.ranking import IN_TRAINING, SCORE_DECIMALS
from sasi.training.plan import Plan
from sasi.training.pool import LARGEST_BUDGET, Expansion
from sasi.training.seed import Seed

if TYPE_CHECKING:
    from sasi.api.estimators import TextClassifier

EXPLAINED = 100  # rows at the head of a list; later ones get brief reasons
_ADDED = ("rank", "score", "sentence", "reasons", "sentence_number", IN_TRAINING, "out_of")


@dataclass(frozen=True)
class FindOptions:
    encoder: PathName | None = None  # by default, one that suits the language
    layer: int = 0
    stars: bool = True
    title: bool = True
    budget: int = DEFAULT_BUDGET  # sentences that the encoder reads
    language: str = "en"
    random_state: int = 0
    jobs: int | None = None


@dataclass(frozen=True)
class Export:
    """A job's inputs, opened and checked. No long work has been done yet."""

    corpus: Corpus
    seed: Seed | None
    plan: Plan
    options: FindOptions
    text: TextOptions
    paths: list[PathName]

    @staticmethod
    def open(data: Any, seed: Any, keywords: dict[str, Any]) -> "Export":
        groups = ReadOptions, LabelOptions, TextOptions, FindOptions
        reading, labels, text, options = sort_keywords(keywords, *groups)
        if not 1 <= options.budget <= LARGEST_BUDGET:
            raise SasiError(f"`budget=` is 1 to {LARGEST_BUDGET:,}, not {options.budget:,}")
        settings = {name: getattr(options, name) for name in ("layer", "stars", "title")}
        settings["encoder"] = str(options.encoder or "")
        expansion = Expansion(language=options.language)
        plan = Plan("finder", settings, expansion=expansion, random_state=options.random_state)
        inputs = corpus_inputs(data, reading, bundled=True)
        corpus, given, taught = read_corpus(inputs), None, None
        if seed is not None:
            given = as_inputs(seed, reading, name="seed")
            labelled = read_labelled(given, yes_no=True, strict=False, **vars(labels))
            taught = Seed.of(labelled, text.settings())
        paths: list[PathName] = [*paths_of(inputs, given), *files_named(text)]
        return Export(corpus, taught, plan, options, text, paths)

    def search(self, fewest: int = 0) -> Search:
        settings, jobs = self.text.settings(), usable_jobs(self.options.jobs)
        return search(
            self.corpus, self.plan, self.seed, settings, self.options.budget, fewest, jobs
        )

    def ranker(self) -> Ranker:
        return Ranker(self.corpus, self.search(), self.plan, self.seed)


@dataclass(repr=False)
class Found(Result):
    """Input rows, best first. `explanations` are those of the first `findings`."""

    findings: list[Finding] | WholeRanking
    explanations: list[Explanation | None]
    finder: Finder
    counts: dict[str, int]  # rows with a text, those read by the encoder, labels, and out_of
    names: list[str]  # of the export's files
    inputs: list[PathName]

    def __len__(self) -> int:
        return len(self.findings)

    @property
    def model(self) -> "TextClassifier":
        """What ranked the rows, as `train` and `load` would give it."""
        from sasi.api.estimators import as_estimator  # the command starts without scikit-learn

        return as_estimator(self.finder)

    def records(self) -> Iterator[Record]:
        remaining, done = iter(self.findings), 0
        while some := list(islice(remaining, CHUNK_ROWS // 4)):
            scores = self.finder.scores(np.array([finding.decision for finding in some]))
            for finding, score in zip(some, scores.round(SCORE_DECIMALS).tolist(), strict=True):
                yield self._record(finding, done := done + 1, score)

    def _record(self, finding: Finding, rank: int, score: float) -> Record:
        has_text, own = bool(finding.row["text"]), finding.entry.record
        record = {
            "rank": rank if has_text else None,
            "score": score if has_text else None,
            "sentence": finding.sentence,
            "reasons": self._reasons(finding, rank) if has_text else "",
            **dict(zip(make_room(list(own), _ADDED), own.values(), strict=True)),
        }
        if "sentence_number" in finding.row:
            record["sentence_number"] = finding.row["sentence_number"]
        if self.finder.trained_on and isinstance(self.findings, WholeRanking):
            record[IN_TRAINING] = finding.in_training
        return record | {"out_of": self.counts["out_of"]}

    def quotes(self, count: int) -> list[Quote]:
        """The first findings as a reader is shown them."""
        whys = chain(self.explanations, repeat(None))
        shown = islice(takewhile(lambda finding: finding.sentence, self.findings), count)
        return [_quote(finding, why) for finding, why in zip(shown, whys, strict=False)]

    @job
    def save(self, path: PathName, force: bool = False) -> None:
        """Write the rows; or, to a name that ends in .html, the first of them as a page."""
        if not str(path).lower().endswith((".html", ".htm")):
            return super().save(path, force)
        check_page(path, self.inputs, force)
        values = {"quotes": self.quotes(EXPLAINED), "counts": self.counts}
        return write_page(path, "find.html", self.inputs, files=file_names(self.names), **values)

    def _reasons(self, finding: Finding, rank: int) -> str:
        if rank <= len(self.explanations) and (why := self.explanations[rank - 1]):
            return "; ".join(reason.describe() for reason in why.main_reasons())
        return brief_reasons(finding.parts, finding.was_read)


def _quote(finding: Finding, why: Explanation | None) -> Quote:
    row = finding.entry.row
    facts = [f"rated {row['stars']:g}"] if "stars" in row else []
    facts += [row[key] for key in ("product", "title") if key in row]
    facts.append(f"{Path(finding.entry.file).name}:{finding.entry.line}")
    quote = quote_in_review(finding.sentence, row["text"], why, facts)
    brief = brief_reasons(finding.parts, finding.was_read).split("; ")
    return quote if why else replace(quote, reasons=brief)


@job
def find(
    data: Any = None,
    top: int | None = 30,
    seed: Any = None,
    *,
    all: bool = False,
    sentences: bool = False,
    out: PathName | None = None,
    report: PathName | None = None,
    save: PathName | None = None,
    force: bool = False,
    **options: Any,
) -> Found:
    """Rank rows, or with `sentences` their sentences, by how sarcastic they seem.

    The `top` leave out near copies, and the texts that the labelled `seed` holds. `all` ranks
    every row. Without labels, `score` gives the order and is no probability. `save` is where to
    write the model. The other keywords are those of `FindOptions`, and the names of columns.
    """
    export = Export.open(data, seed, options)
    check_table(out, export.paths, force)
    check_page(report, export.paths, force)
    check_output(save, export.paths, force)
    check_apart(out=out, report=report, save=save)
    wanted = 0 if all or top is None else top
    result = export.search(wanted)
    model, ranked = result.finder, read_findings(result, sentences)
    findings: list[Finding] | WholeRanking
    if wanted:
        findings = best_findings(model, ranked, wanted)
        out_of = len(ranked) if not result.student else result.rows
        if sentences and result.student:
            rows = track(export.corpus, "Counting sentences", result.rows)
            out_of = sum(len(model.cutting.sentences(row["text"])) for row in rows)
    else:
        estimator = Estimator.of(result, ranked, sentences)
        findings = WholeRanking(export.corpus, estimator, usable_jobs(export.options.jobs))
        out_of = findings.ranked
    head = [each.row for each in takewhile(lambda f: f.was_read, islice(findings, EXPLAINED))]
    counts = {
        "rows": result.rows,
        "read": len(result.entries),
        "labels": len(export.seed or ()),
        "out_of": out_of,
    }
    found = Found(findings, model.explain(head), model, counts, export.corpus.names, export.paths)
    if save is not None:
        save_model(model, save)
    if out is not None:
        write_rows(out, track(found, "Writing", len(found)), export.paths)
    if report is not None:
        found.save(report, force)
    log.info(_closing_note(found, [out, report, save]))
    return found


def _closing_note(found: Found, written: list[PathName | None]) -> str:
    note = f"Listed {len(found):,} of {found.counts['out_of']:,}, best first. The list is a ranking"
    note += "." if found.counts["labels"] else ": with no labels, a score is no probability."
    saved = [str(path) for path in written if str(path or "-") != "-"]
    return note + (f" Saved {', '.join(saved)}." if saved else "")


@job
def open_ranker(data: Any, seed: Any = None, **options: Any) -> Ranker:
    """Read an export as `find` does, and keep it in memory to rank again as labels come in."""
    return Export.open(data, seed, options).ranker()
