"""Chooses the rows of an export that the encoder reads, within a budget.

A small export is read whole. Of a large one it reads a random sample, and teaches a fast student.
The student skims every row and keeps a shortlist; the encoder then reads the best of that list in
rounds, and the student learns from each.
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
from sasi.finding.student import Student
from sasi.finding.training import FinderTrainer, short_text
from sasi.models.model import has_seen
from sasi.progress import counted, log, track
from sasi.scoring.cores import on_cores
from sasi.scoring.ranking import Candidate, Ranking
from sasi.text.copies import KnownTexts
from sasi.training.plan import Plan
from sasi.training.pool import SENTENCE_CHARACTERS, Sample
from sasi.training.seed import Seed

DEFAULT_BUDGET = 20_000  # sentences
_SAMPLED, _MOST_SAMPLED = 0.2, 6000  # of the budget; in sentences
_SHORTLIST, _MOST_SHORTLISTED = 6, 60_000  # times the rows that are read; in rows
_ROUNDS = 2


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
    cost = partial(_cost, Cutting(short_text=short_text(seed)))
    survey = _survey(corpus, settings, plan.random_state, cost, budget, fewest)
    everything, sample, rows = survey.everything, survey.sample, survey.rows
    if not rows:
        raise SasiError(f"{', '.join(corpus.names)}: no row has a text; check `text_column=`")
    if not everything and fewest > max(budget, DEFAULT_BUDGET):
        raise SasiError(
            f"a list of {fewest:,} is more than the encoder reads of {rows:,} rows; "
            "rank them all with `all=True`, or raise `budget=`"
        )
    taught_by = sample if everything else _within(sample, cost, _sampled(budget), 1)
    untaught = trainer.adapt(plan, Texts([entry.row for entry in taught_by], settings), seed)
    finder = teach(untaught, plan, seed) if seed else untaught
    if everything:
        return Search(untaught, finder, everything, rows, survey.chunks, None)

    read, lessons = taught_by, _lessons(finder, taught_by)
    student = Student.taught(finder, lessons)
    usual = np.mean(list(map(cost, sample)))
    size = max(min(int(_SHORTLIST * budget / usual), _MOST_SHORTLISTED), int(budget / usual))
    waiting = _shortlist(corpus, student, survey, read, max(size, 2 * fewest), jobs)
    for left in range(_ROUNDS, 0, -1):
        decisions = student.assess([entry.row for entry in waiting]).decisions
        waiting = [waiting[place] for place in np.argsort(-decisions, kind="stable")]
        room = (budget - sum(map(cost, read))) / left
        chosen = _within(waiting, cost, room, -(-fewest // _ROUNDS))
        read, waiting = read + chosen, waiting[len(chosen) :]
        if left > 1:
            student = Student.taught(finder, lessons := lessons | _lessons(finder, chosen))
    log.info(
        f"A fast model skimmed {counted(rows, 'row')}, and the encoder reads {len(read):,}: "
        "a random sample and the likeliest. A larger `budget=` reads more."
    )
    return Search(untaught, finder, read, rows, survey.chunks, student)


def _cost(cutting: Cutting, entry: Entry) -> float:
    """In sentences of ordinary length."""
    return max(1, cutting.characters_read(entry.row["text"]) / SENTENCE_CHARACTERS)


def _sampled(budget: int) -> float:
    return min(_SAMPLED * budget, _MOST_SAMPLED)


def _within(entries: list[Entry], cost: Cost, room: float, fewest: int) -> list[Entry]:
    fitting = np.cumsum(list(map(cost, entries))).searchsorted(room, "right")
    return entries[: max(int(fitting), fewest)]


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
    sample, rows, chunks, spent = Sample(DEFAULT_BUDGET, random_state), 0, 0, 0.0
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


def _lessons(finder: Finder, entries: list[Entry]) -> dict[str, float]:
    """Have the encoder read these rows. Each unit's value is a lesson for the student."""
    lessons: dict[str, float] = {}
    for layout in finder.layouts([entry.row for entry in entries]):
        starter, labels = finder.unit_values(layout, finder.reader.vectors(layout.units))
        values = finder.head.slope * starter + labels
        lessons |= zip(layout.units.strings, values.tolist(), strict=True)
    return lessons


def _shortlist(
    corpus: Corpus,
    student: Student,
    survey: _Survey,
    read: list[Entry],
    size: int,
    jobs: int | None,
) -> list[Entry]:
    """The `size` rows that the student likes best, without copies or rows that are known."""
    settings = student.finder.settings
    known = KnownTexts(Texts([entry.row for entry in read], settings).sketches)
    # Rows far below the list's likely end need not be compared with the others.
    unread, wanted = survey.sample[len(read) :], 4 * size / survey.rows
    floor = -np.inf
    if wanted < 1 and wanted * len(unread) >= 20:
        skimmed = student.skim(Texts([entry.row for entry in unread], settings))
        floor = float(np.quantile(skimmed, 1 - wanted))
    ranking = Ranking(size)
    skim = partial(_skim, student, known, floor)
    with closing(on_cores(skim, corpus.chunks(), jobs)) as results:
        for candidates in track(results, "Skimming every row", survey.chunks):
            ranking.add(candidates)
    return [Entry(found.row, found.record, **found.added) for found in ranking.best()]


def _skim(student: Student, known: KnownTexts, floor: float, chunk: Chunk) -> list[Candidate]:
    entries = [entry for entry in entries_of(chunk) if entry.row["text"]]
    texts = Texts([entry.row for entry in entries], student.finder.settings)
    decisions = student.skim(texts)
    high = np.flatnonzero(decisions >= floor)
    texts = Texts(texts.take(high).rows, texts.settings)
    new = ~known.holds(texts.sketches) & ~has_seen(student.finder, texts)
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
