"""Chooses the rows of an export that the encoder reads, within a budget.

A small export is read whole. Of a large one it reads random sentences, to teach a fast student.
The student skims every row and keeps a shortlist; the encoder probes the best of that list in
rounds, from which the student learns, and then reads the likeliest rows whole.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from sasi.data.corpus import Corpus
from sasi.errors import SasiError
from sasi.features.texts import Texts, TextSettings
from sasi.files.chunks import Chunk, Record
from sasi.files.rows import Row
from sasi.finding.labels import teach
from sasi.finding.model import Finder
from sasi.finding.reading import MOST_CHARACTERS, Cutting
from sasi.finding.student import Prospects, Student
from sasi.finding.training import BACKGROUND, FinderTrainer, some_sentences
from sasi.models.model import has_seen
from sasi.progress import counted, log, track
from sasi.scoring.cores import on_cores
from sasi.scoring.ranking import Candidate, Ranking
from sasi.training.plan import Plan
from sasi.training.pool import SENTENCE_CHARACTERS, TextSample
from sasi.training.seed import Seed

DEFAULT_BUDGET = 20_000  # sentences
_SAMPLED, _PROBED = 0.25, (0.15, 0.1)  # shares of the budget
_SHORTLIST, _MOST_SHORTLISTED = 5, 40_000  # times the rows that the budget could read; in rows
_SPARE, _ENOUGH_FOR_A_FLOOR = 4, 20
_THRIFT = 0.1  # a short row is cheaper to read, and likelier to surprise


@dataclass(frozen=True)
class Entry:
    """A row of the export: as the model reads it, with all its columns, and where it stands."""

    row: Row
    record: Record
    file: str
    line: int


Cost = Callable[[Entry], float]


def entries_of(chunk: Chunk) -> list[Entry]:
    batch = chunk.read()
    rows = zip(batch.rows, batch.records, batch.lines, strict=True)
    return [Entry(row, record, chunk.name, line) for row, record, line in rows]


@dataclass(frozen=True)
class Search:
    untaught: Finder  # before any label
    finder: Finder
    entries: list[Entry]  # those that the encoder reads
    rows: int  # of the export, with a text
    chunks: int  # in which it is read
    student: Student | None  # None if every row is read


def search(
    corpus: Corpus,
    plan: Plan,
    seed: Seed | None,
    settings: TextSettings,
    budget: int = DEFAULT_BUDGET,
    fewest: int = 0,
    jobs: int | None = None,
) -> Search:
    """The encoder reads about `budget` sentences, but at least `fewest` rows."""
    trainer = plan.recipe()
    assert isinstance(trainer, FinderTrainer)
    cutting = trainer.cutting(plan, seed)

    def cost(entry: Entry) -> float:
        return _cost(cutting, entry.row["text"])

    survey = _survey(corpus, settings, plan.random_state, cost, budget, fewest)
    everything, sample, rows = survey.everything, survey.sample, survey.rows
    if not rows:
        raise SasiError(f"{', '.join(corpus.names)}: no row has a text; check `text_column=`")
    if not everything and fewest > max(budget, DEFAULT_BUDGET):
        raise SasiError(
            f"a list of {fewest:,} is more than the encoder reads of {rows:,} rows; "
            "rank them all with `all=True`, or raise `budget=`"
        )
    texts = Texts([entry.row for entry in sample], settings)
    count = BACKGROUND if everything else min(BACKGROUND, 1 + int(_SAMPLED * budget))
    background = some_sentences(texts, cutting, count)
    total = sum(map(cost, everything)) or budget
    untaught = trainer.adapt(plan, texts, background, seed, max(total - len(background), 0))
    finder = teach(untaught, plan, seed) if seed else untaught
    if everything:
        return Search(untaught, finder, everything, rows, survey.chunks, None)

    student = Student.taught(finder, _lessons(finder, background))
    wanted = int(budget / np.mean(list(map(cost, sample))))
    size = max(min(_SHORTLIST * wanted, _MOST_SHORTLISTED), wanted, 2 * fewest, 1)
    shortlist = _shortlist(corpus, student, texts, survey, size, jobs)
    student, read = _choose(finder, student, shortlist, budget, max(fewest, 1))
    log.info(
        f"A fast model skimmed {counted(rows, 'row')}, and the encoder reads the "
        f"{len(read):,} likeliest. A larger `budget=` reads more."
    )
    return Search(untaught, finder, read, rows, survey.chunks, student)


def _choose(
    finder: Finder, student: Student, shortlist: list[Entry], budget: int, fewest: int
) -> tuple[Student, list[Entry]]:
    """Probe the likeliest rows a sentence at a time. The rest of the budget reads whole rows."""
    layouts = list(finder.layouts([entry.row for entry in shortlist]))
    costs = np.array([_cost(finder.cutting, entry.row["text"]) for entry in shortlist])

    def ranked() -> tuple[Prospects, np.ndarray]:
        prospects = student.prospects(layouts)
        return prospects, np.argsort(_THRIFT * np.log(costs) - prospects.decisions, kind="stable")

    for share in _PROBED:
        prospects, order = ranked()
        likeliest = dict.fromkeys(prospects.sentences[place] for place in order)
        probes = [text for text in likeliest if text not in student.lessons][: int(share * budget)]
        lessons = student.lessons | _lessons(finder, Texts(probes, finder.settings))
        student = Student.taught(finder, lessons)
    prospects, order = ranked()
    # A short text's reading as a whole, or a title, remains even if its sentences are all read.
    spent = (costs * np.maximum(prospects.unread, 0.5))[order].cumsum()
    fitting = int(spent.searchsorted(budget - len(student.lessons), "right"))
    return student, [shortlist[place] for place in order[: max(fitting, fewest)]]


def _cost(cutting: Cutting, text: str) -> float:
    """In sentences of ordinary length."""
    return max(1, cutting.characters_read(text) / SENTENCE_CHARACTERS)


@dataclass(frozen=True)
class _Survey:
    everything: list[Entry]  # every row with a text, if all fit the budget
    sample: list[Entry]  # in a random order
    rows: int
    chunks: int


def _survey(
    corpus: Corpus,
    settings: TextSettings,
    random_state: int,
    cost: Cost,
    budget: int,
    fewest: int,
) -> _Survey:
    everything: list[Entry] = []
    sample, rows, chunks, spent = TextSample(DEFAULT_BUDGET, random_state), 0, 0, 0.0
    for chunk in track(corpus.chunks(), "Reading the export"):
        entries = [entry for entry in entries_of(chunk) if entry.row["text"]]
        rows, chunks = rows + len(entries), chunks + 1
        if spent <= budget:
            spent += sum(map(cost, entries))
        fits = spent <= budget or rows <= min(fewest, DEFAULT_BUDGET)
        everything = everything + entries if fits else []
        offered = [{"text": e.row["text"][:MOST_CHARACTERS], "entry": e} for e in entries]
        sample.offer(Texts(offered, settings), np.ones(len(entries), bool))
    return _Survey(everything, [row["entry"] for row in sample.rows()], rows, chunks)


def _lessons(finder: Finder, units: Texts) -> dict[str, float]:
    """Have the encoder read these. Each one's value is a lesson for the student."""
    starter, labels = finder.unit_values(units, finder.reader.vectors(units))
    values = finder.head.slope * starter + labels
    return dict(zip(units.strings, values.tolist(), strict=True))


def _shortlist(
    corpus: Corpus, student: Student, sample: Texts, survey: _Survey, size: int, jobs: int | None
) -> list[Entry]:
    """The `size` rows that the student likes best, without copies or the seed's texts."""
    # Rows far below the list's likely end need not be compared with the others.
    share, floor = _SPARE * size / survey.rows, -np.inf
    if share < 1 and share * len(sample) >= _ENOUGH_FOR_A_FLOOR:
        floor = float(np.quantile(_worth(student, sample), 1 - share))
    ranking = Ranking(size)
    skim = partial(_skim, student, floor)
    with closing(on_cores(skim, corpus.chunks(), jobs)) as results:
        for candidates in track(results, "Skimming every row", survey.chunks):
            ranking.add(candidates)
    return [Entry(found.row, found.record, **found.added) for found in ranking.best()]


def _worth(student: Student, texts: Texts) -> np.ndarray:
    costs = [_cost(student.finder.cutting, text) for text in texts.strings]
    return student.skim(texts) - _THRIFT * np.log(costs)


def _skim(student: Student, floor: float, chunk: Chunk) -> list[Candidate]:
    entries = [entry for entry in entries_of(chunk) if entry.row["text"]]
    texts = Texts([entry.row for entry in entries], student.finder.settings)
    decisions = _worth(student, texts)
    high = np.flatnonzero(decisions >= floor)
    texts = Texts(texts.take(high).rows, texts.settings)
    new = ~has_seen(student.finder, texts)
    return [
        Candidate(
            decisions[place],
            sketch.copy(),
            (entry := entries[place]).row,
            entry.record,
            {"file": entry.file, "line": entry.line},
        )
        for place, sketch in zip(high[new].tolist(), texts.sketches[new], strict=True)
    ]
