"""The ranked list: the best of the rows that were read, or every row, sorted on disk."""

import pickle
import tempfile
import weakref
from collections.abc import Hashable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from sasi.data.corpus import Corpus
from sasi.errors import SasiError
from sasi.features.texts import Texts, first_distinct
from sasi.files.chunks import Chunk
from sasi.files.rows import Row
from sasi.finding.model import Assessment, Finder
from sasi.finding.search import Entry, Search, entries_of
from sasi.finding.student import Student
from sasi.models.model import has_seen
from sasi.progress import track
from sasi.scoring.cores import on_cores
from sasi.text.copies import copy_groups
from sasi.text.ragged import offsets_of

TELLING_SENTENCE = 40  # characters; two reviews may share a shorter one by chance
_SURELY_READ = 100  # so many rows at the head of a whole ranking are never mere estimates


@dataclass(frozen=True)
class Finding:
    entry: Entry
    row: Row  # what was scored: the entry's row, or that of one of its sentences
    sentence: str  # its most sarcastic; "" if it has no text
    parts: tuple[float, ...]  # by `PARTS`
    decision: float
    was_read: bool = True  # by the encoder; if not, the rest is the fast student's estimate
    in_training: bool = False  # the seed holds the row, its sentence or its review


def passages(finder: Finder, entries: list[Entry], sentences: bool) -> list[tuple[Entry, Row]]:
    cut = finder.cutting.sentence_rows if sentences else lambda row: [row]
    return [(entry, row) for entry in entries for row in cut(entry.row)]


def _findings(finder: Finder, pairs: list[tuple[Entry, Row]], said: Assessment) -> list[Finding]:
    known = np.zeros(len(pairs), bool)
    if finder.trained_on:
        for texts in (said.sentences, [entry.row for entry, _ in pairs]):
            known |= has_seen(finder, Texts(texts, finder.settings))
    columns = said.sentences, said.parts.tolist(), said.decisions.tolist(), known.tolist()
    return [
        Finding(entry, row, sentence, tuple(parts), decision, in_training=seen and bool(sentence))
        for (entry, row), sentence, parts, decision, seen in zip(pairs, *columns, strict=True)
    ]


def read_findings(search: Search, sentences: bool) -> list[Finding]:
    """All that the encoder reads, best first."""
    finder = search.finder
    pairs = passages(finder, search.entries, sentences)
    found = _findings(finder, pairs, finder.assess([row for _, row in pairs]))
    return sorted(found, key=lambda finding: -finding.decision)


def best_findings(finder: Finder, ranked: list[Finding], top: int) -> list[Finding]:
    """The first `top` that the seed does not hold, with near copies once."""
    new = [finding for finding in ranked if not finding.in_training]
    sketches = Texts([finding.row for finding in new], finder.settings).sketches
    new = [new[place] for place in first_distinct(sketches, len(new))]
    groups = copy_groups(Texts([finding.sentence for finding in new], finder.settings).sketches)
    firsts = set(np.unique(groups, return_index=True)[1].tolist())
    return [
        finding
        for place, finding in enumerate(new)
        if place in firsts or len(finding.sentence) < TELLING_SENTENCE
    ][:top]


def _key(row: Row) -> Hashable:
    return tuple(map(row.get, ("text", "title", "stars", "source_text")))


@dataclass(frozen=True)
class Estimator:
    """Gives any row a finding: the encoder's if it read the row, and otherwise the student's."""

    finder: Finder
    student: Student | None
    read: dict[Hashable, Finding]
    ceiling: float
    sentences: bool
    chunks: int  # of the export

    @staticmethod
    def of(search: Search, ranked: list[Finding], sentences: bool) -> "Estimator":
        last = ranked[min(_SURELY_READ, len(ranked) // 2)].decision if ranked else 0.0
        read = {_key(finding.row): finding for finding in ranked}
        return Estimator(search.finder, search.student, read, last - 1e-6, sentences, search.chunks)

    def findings(self, chunk: Chunk) -> list[Finding]:
        """In the chunk's order. A row with no text has the decision NaN."""
        pairs = [
            pair
            for entry in entries_of(chunk)
            for pair in passages(self.finder, [entry], self.sentences) or [(entry, entry.row)]
        ]
        unread = [pair for pair in pairs if pair[1]["text"] and _key(pair[1]) not in self.read]
        guesses: Iterator[Finding] = iter(())
        if unread:
            if not self.student:
                raise SasiError(f"{chunk.name} changed while it was read; run this again")
            said = self.student.assess([row for _, row in unread])
            guesses = iter(_findings(self.finder, unread, said))
        found = []
        for entry, row in pairs:
            if not row["text"]:
                found.append(Finding(entry, row, "", (), np.nan, was_read=False))
            elif known := self.read.get(_key(row)):
                found.append(replace(known, entry=entry, row=row))
            else:
                guess = next(guesses)
                capped = min(guess.decision, self.ceiling)
                found.append(replace(guess, decision=capped, was_read=False))
        return found

    def packed(self, chunk: Chunk) -> tuple[list[float], list[bytes]]:
        found = self.findings(chunk)
        return [finding.decision for finding in found], list(map(pickle.dumps, found))


class WholeRanking:
    """Every row's finding, best first. They wait in a private file, so memory stays small."""

    def __init__(self, corpus: Corpus, estimator: Estimator, jobs: int | None) -> None:
        self._file = tempfile.TemporaryFile(prefix="sasi-")  # noqa: SIM115 (closed with `self`)
        weakref.finalize(self, self._file.close)
        decisions, sizes = [np.zeros(0)], [np.zeros(0, int)]
        with closing(on_cores(estimator.packed, corpus.chunks(), jobs)) as results:
            for some, packed in track(results, "Ranking every row", estimator.chunks):
                decisions.append(np.array(some, float))
                sizes.append(np.array(list(map(len, packed)), int))
                self._file.writelines(packed)
        every = np.concatenate(decisions)
        self._offsets = offsets_of(np.concatenate(sizes))
        self._order = np.argsort(-every, kind="stable")  # NaN goes last
        self.ranked = int(np.isfinite(every).sum())

    def __len__(self) -> int:
        return len(self._order)

    def __iter__(self) -> Iterator[Finding]:
        for place in self._order:
            start, end = self._offsets[place : place + 2].tolist()
            self._file.seek(start)
            yield pickle.loads(self._file.read(end - start))
