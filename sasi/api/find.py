"""From an export, with few labels or none, to a ranked list of its likeliest sarcasm."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from sasi.api.keywords import job, read_options
from sasi.api.options import ExportKeywords, FindKeywords
from sasi.api.planning import corpus_inputs, files_named, read_seed, text_settings
from sasi.api.results import Result, check_apart, check_page, check_table, is_page
from sasi.api.summary import Overview, check_grouping, overview
from sasi.data.corpus import Corpus, read_corpus
from sasi.data.labelled import AUDITED
from sasi.detector.labels import CONTRARY, contradicts, teach
from sasi.detector.model import PREVALENCE, Detector
from sasi.detector.training import YES_OR_NO, untaught
from sasi.errors import SasiError
from sasi.files.atomic import PathName, check_output
from sasi.files.chunks import Record, in_batches
from sasi.files.inputs import as_inputs, paths_of
from sasi.files.writing import write_rows
from sasi.models.file import save_model
from sasi.progress import counted, log, track
from sasi.ranking.export import WholeRanking, every_finding, read_findings
from sasi.ranking.findings import Finding, best_findings, sentences_for
from sasi.ranking.ranker import Ranker
from sasi.ranking.rows import ranked_records
from sasi.ranking.search import DEFAULT_BUDGET, Search, search
from sasi.ranking.sentiment import Sentiment
from sasi.reports.page import Quote, quote_finding
from sasi.reports.summary_page import is_workbook, summary_sheet, write_report
from sasi.training.plan import Plan
from sasi.training.pool import LARGEST_BUDGET, Expansion
from sasi.training.seed import Seed

if TYPE_CHECKING:
    from sasi.api.estimators import TextClassifier

_QUOTED_IN_A_REPORT = 100


@dataclass(frozen=True)
class Export:
    """A job's inputs, opened and checked. No long work has been done yet."""

    corpus: Corpus
    seed: Seed | None
    plan: Plan
    options: ExportKeywords
    detector: Detector  # before any label
    paths: list[PathName]

    @staticmethod
    def open(data: Any, seed: Any, options: ExportKeywords) -> "Export":
        if (budget := options["budget"]) is not None and not 1 <= budget <= LARGEST_BUDGET:
            raise SasiError(f"`budget=` is 1 to {LARGEST_BUDGET:,}, not {budget:,}")
        encoder = str(options["encoder"] or "")
        plan = Plan(
            "finder",
            {"encoder": encoder, "stars": options["stars"], "title": options["title"]},
            prevalence=options["prevalence"],
            expansion=Expansion(language=options["language"]),
            random_state=options["random_state"],
        )
        detector = untaught(plan, text_settings(options))
        inputs = corpus_inputs(data, options, bundled=True)
        corpus, given, taught = read_corpus(inputs), None, None
        if seed is not None:
            given = as_inputs(seed, read_options(options), name="seed")
            labelled = read_seed(given, options, strict=False, yes_no=True)
            taught = _yes_or_no(Seed.of(labelled, detector.settings))
            # As on the page: a ranking that learnt an audit's answers could not be judged by them.
            learnt = np.array([source != AUDITED for source in labelled.column("source")])
            if not learnt.all():
                log.info("The seed's answers to an audit train nothing.")
                taught = taught.take(np.flatnonzero(learnt)) if learnt.any() else None
        paths: list[PathName] = [*paths_of(inputs, given), *files_named(options)]
        return Export(corpus, taught, plan, options, detector, paths)

    def search(self, fewest: int = 0) -> Search:
        guessed = self.options["positive"] is None  # sasi chose the positive class, not the user
        # Answers given on the page or to `suggest` cannot be the wrong way round.
        doubtful = guessed and self.seed and self.seed.targets.validates.all()
        if self.seed and doubtful and contradicts(self.detector, self.seed):
            raise SasiError(f"{CONTRARY}. Give `positive=` also if they are right as they are")
        budget = self.options["budget"] or DEFAULT_BUDGET
        return search(self.corpus, self.detector, budget, fewest, self.options["jobs"])

    def ranker(self) -> Ranker:
        return Ranker(self.corpus, self.search(), self.detector, self.plan, self.seed)


def _yes_or_no(seed: Seed) -> Seed:
    """A list's `predicted` is 1 or 0, however the labels are spelled."""
    targets = seed.targets
    if targets.scheme.positive is None:
        raise SasiError(
            "the labels should say whether a text is sarcastic, but are "
            f"{targets.scheme.describe()}; merge them into two classes"
        )
    yes = targets.shares[:, targets.scheme.positive]
    shares = np.column_stack([1 - yes, yes])
    return Seed(seed.texts, replace(targets, scheme=YES_OR_NO, shares=shares, teacher_scores=None))


@dataclass(repr=False)
class Found(Result):
    """Input rows, best first."""

    findings: list[Finding] | WholeRanking
    read: list[Finding]  # all that the detector read, in the export's order and not explained
    detector: Detector
    counts: dict[str, int]  # rows with a text, those read, those flagged, labels, and out_of
    corpus: Corpus
    inputs: list[PathName]
    by: str | None = None
    date_order: str | None = None
    _overviews: dict[tuple[str | None, str | None], Overview] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.findings)

    @property
    def model(self) -> "TextClassifier":
        """What ranked the rows, as `train` and `load` would give it."""
        from sasi.api.estimators import as_estimator  # the command starts without scikit-learn

        return as_estimator(self.detector)

    def records(self) -> Iterator[Record]:
        whole, labelled = isinstance(self.findings, WholeRanking), bool(self.counts["labels"])
        sentiment = Sentiment.of(finding.entry.row for finding in self.read)
        themed = self.by == "theme" and self.summary().has_own_themes
        findings = self._with_themes() if themed else self.findings
        return ranked_records(findings, self.counts["out_of"], whole, labelled, sentiment)

    def _with_themes(self) -> Iterator[Finding]:
        for some in in_batches(self.findings):
            names = self.summary().details.topics.names([finding.entry for finding in some])
            for finding, name in zip(some, names, strict=True):
                entry = replace(finding.entry, added={**finding.entry.added, "theme": name})
                yield replace(finding, entry=entry)

    @job
    def summary(self, by: str | None = None, date_order: str | None = None) -> Overview:
        """The flagged rows by a column, "month", "week", "day", "file" or "theme".

        `date_order` is "dmy" or "mdy". Both default to what `find` was given. Rows are counted
        even where sentences were ranked.
        """
        key = by or self.by, date_order or self.date_order
        if key not in self._overviews:
            is_whole = self.counts["read"] == self.counts["rows"]
            corpus = None if is_whole else self.corpus
            self._overviews[key] = overview(self.detector, self.read, corpus, *key)
        return self._overviews[key]

    def _best(self, count: int) -> list[Finding]:
        return [finding for finding in islice(self.findings, count) if finding.why]

    def quotes(self, count: int) -> list[Quote]:
        """The first findings as a reader is shown them."""
        return list(map(quote_finding, self._best(count)))

    @job
    def save(self, path: PathName, force: bool = False) -> None:
        """Write the rows; or, to a name that ends in .html, the summary and the first of them."""
        check_output(path, self.inputs, force)
        if is_page(path):
            best = self._best(_QUOTED_IN_A_REPORT)
            return write_report(path, self.summary().details, best, self.corpus.names, self.inputs)
        return self._write_rows(path)

    def _write_rows(self, path: PathName) -> None:
        sheets = summary_sheet(self.summary().details) if is_workbook(path) else None
        write_rows(path, track(self, "Writing", len(self)), self.inputs, sheets)


@job
def find(
    data: Any = None, top: int | None = 30, seed: Any = None, **options: Unpack[FindKeywords]
) -> Found:
    """Rank rows, or with `sentences` their sentences, by the probability that they are sarcastic.

    The `top` leave out near copies, and the texts that the labelled `seed` holds. `all` ranks
    every row. `by` and `date_order` are those of `Found.summary`, for the report and a workbook;
    `by="theme"` also adds the column `theme`. `save` is where to write the model. The other
    keywords are the options of `sasi find`.
    """
    out, report, save, force = options["out"], options["report"], options["save"], options["force"]
    by, date_order, sentences = options["by"], options["date_order"], options["sentences"]
    export = Export.open(data, seed, options)
    check_table(out, export.paths, force)
    check_page(report, export.paths, force)
    check_output(save, export.paths, force)
    check_apart(out=out, report=report, save=save)
    check_grouping(export.corpus, by, date_order)
    wanted = 0 if options["all"] or top is None else top
    searched, model, corpus = export.search(wanted), export.detector, export.corpus
    if export.seed:
        model = teach(model, export.plan, export.seed, for_export=True)
    by_row = read_findings(model, searched, sentences)
    read = list(chain(*by_row.values()))
    if not read:
        raise SasiError("the texts hold nothing but markup and links; check `text_column=`")
    blank = searched.blank + sum(not own for own in by_row.values())
    rows = searched.rows - blank
    findings: list[Finding] | WholeRanking
    if not wanted:
        findings = WholeRanking(model, every_finding(corpus, model, searched, by_row, sentences))
        out_of = findings.ranked
    else:
        findings = best_findings(model, read, wanted)
        out_of = len(read) if searched.guesses is None else rows
        if sentences and searched.guesses is not None:
            texts = (row["text"] for row in track(corpus, "Counting sentences", rows))
            out_of = sum(len(sentences_for(model, text, model.language)) for text in texts)
    counts = {
        "rows": rows,
        "read": len(by_row) - blank + searched.blank,
        "flagged": [finding.predicted for finding in read].count(1),
        "labels": len(export.seed or ()),
        "out_of": out_of,
    }
    found = Found(findings, read, model, counts, corpus, export.paths, by, date_order)
    if save is not None:
        save_model(model, save)
    if out is not None:
        found._write_rows(out)
    if report is not None:
        found.save(report, force)
    log.info(_closing_note(found, blank, options["prevalence"], [out, report, save]))
    return found


def _closing_note(
    found: Found, blank: int, prevalence: float | None, written: list[PathName | None]
) -> str:
    counts, saved = found.counts, [str(path) for path in written if str(path or "-") != "-"]
    among = "" if counts["read"] == counts["rows"] else f" among the {counts['read']:,} rows read"
    notes = [
        f"Listed {min(len(found), counts['out_of']):,} of {counts['out_of']:,}, best first;",
        f"{counts['flagged']:,} flagged{among}.",
        f"{counted(blank, 'row')} had no text." * bool(blank),
        f"Scores assume that about {100 * (prevalence or PREVALENCE):g}% of texts are sarcastic.",
        f"Saved {', '.join(saved)}." * bool(saved),
    ]
    return " ".join(filter(None, notes))
