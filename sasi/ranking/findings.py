"""A scored row, and the list of the best ones without copies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sasi.detector.model import Detector
from sasi.detector.own_words import own_words
from sasi.features.texts import Texts, first_distinct
from sasi.files.chunks import Chunk, Record
from sasi.files.rows import Row
from sasi.models.explanation import Explanation
from sasi.models.model import Model, Predictions
from sasi.progress import track
from sasi.text.copies import copy_groups
from sasi.text.sentences import split_sentences

TELLING_SENTENCE = 40  # characters; two reviews may share a shorter one by chance
_EXPLAINED_AT_ONCE = 500


@dataclass(frozen=True)
class Entry:
    """A row of the input, or one of its sentences."""

    row: Row  # as a model reads it
    record: Record  # with all its columns
    file: str
    line: int
    added: Record = field(default_factory=dict)  # further columns, such as `sentence_number`


@dataclass(frozen=True)
class Finding:
    entry: Entry
    score: float  # not rounded; NaN if the row has no text
    predicted: Any  # None if the model has not read the row: any score is then an estimate
    in_training: bool = False  # the user's labels hold the row, its sentence or its review
    sketch: np.ndarray | None = None  # by which its near copies are known
    why: Explanation | None = None  # once it is `explained`

    @property
    def sentence(self) -> str:
        """The most sarcastic one or, from a model that names none, the whole text."""
        if self.why and self.why.sentence:
            return self.why.text[slice(*self.why.sentence)]
        return "" if self.predicted is None else self.entry.row["text"]


def entries_of(chunk: Chunk) -> list[Entry]:
    batch = chunk.read()
    rows = zip(batch.rows, batch.records, batch.lines, strict=True)
    return [Entry(row, record, chunk.name, line) for row, record, line in rows]


def sentences_for(model: Model, text: str, language: str) -> list[str]:
    """The detector is given no sentence of a signature or a quoted reply."""
    if isinstance(model, Detector):
        text = own_words(text, keep_label_tags=True)
    return split_sentences(text, language)


def is_labelled(model: Model, texts: Texts) -> np.ndarray:
    """Whether the user has labelled each text. The detector's own training texts are news."""
    known = model.labelled if isinstance(model, Detector) else model.trained_on
    return known.holds(texts.sketches) if known else np.zeros(len(texts), bool)


def findings_of(
    model: Model, entries: Iterable[Entry], texts: Texts, result: Predictions, places: np.ndarray
) -> list[Finding]:
    """For some `places` of a scored batch. The entries are theirs, in that order."""
    some, classes = texts.take(places), model.scheme.classes
    entries, labelled = list(entries), is_labelled(model, some)
    if entries and "sentence_number" in entries[0].added:  # a sentence is known by its review too
        reviews = list(dict.fromkeys(some.column("source_text")))
        seen = dict(zip(reviews, is_labelled(model, Texts(reviews, model.settings)), strict=True))
        labelled |= [seen[review] for review in some.column("source_text")]
    columns = result.scores[places].tolist(), result.classes[places], labelled
    if model.scheme.kind == "levels" and result.levels is not None:
        pairs = zip(entries, result.levels[places].tolist(), strict=True)
        entries = [replace(entry, added={**entry.added, "level": level}) for entry, level in pairs]
    return [
        Finding(entry, score, classes[predicted], bool(known), sketch.copy())
        for entry, sketch, score, predicted, known in zip(
            entries, some.sketches, *columns, strict=True
        )
    ]


def explained(model: Model, findings: Sequence[Finding]) -> Iterator[Finding]:
    """With their reasons. A row whose named sentence is labelled is then known as labelled."""
    starts = range(0, len(findings), _EXPLAINED_AT_ONCE)
    for start in track(starts, "Finding reasons", len(starts)):
        some = findings[start : start + _EXPLAINED_AT_ONCE]
        whys = iter(model.explain([f.entry.row for f in some if f.predicted is not None]))
        some = [f if f.predicted is None else replace(f, why=next(whys)) for f in some]
        telling = _with_telling_sentence(some)
        sentences = Texts([some[place].sentence for place in telling], model.settings)
        known = set(telling[is_labelled(model, sentences)].tolist())
        yield from (replace(f, in_training=True) if n in known else f for n, f in enumerate(some))


def _with_telling_sentence(findings: Sequence[Finding]) -> np.ndarray:
    return np.flatnonzero(
        [bool(f.why and f.why.sentence) and len(f.sentence) >= TELLING_SENTENCE for f in findings]
    )


def candidates_for(top: int) -> int:
    """How many distinct rows a list is drawn from, since some may share their sentence."""
    return 2 * top + 100


def without_copies(findings: Iterable[Finding], size: int) -> list[Finding]:
    """The best `size`. Of near copies the best stays, and of equals the earliest."""
    ranked = sorted(findings, key=lambda finding: -finding.score)
    places = first_distinct(np.array([f.sketch for f in ranked]), size) if ranked else ()
    return [ranked[place] for place in places]


def best_findings(
    model: Model, findings: Iterable[Finding], top: int, labelled: bool = False
) -> list[Finding]:
    """The list: best first, explained, with each text and each telling sentence once.

    It leaves out the rows that the user has labelled, unless asked for `labelled` ones too.
    """
    new = (finding for finding in findings if labelled or not finding.in_training)
    waiting = without_copies(new, candidates_for(top))
    listed: list[Finding] = []
    while waiting and (missing := top - len(listed)):
        listed += [f for f in explained(model, waiting[:missing]) if labelled or not f.in_training]
        del waiting[:missing]
        telling = _with_telling_sentence(listed)
        sentences = Texts([listed[place].sentence for place in telling], model.settings)
        firsts = np.unique(copy_groups(sentences.sketches), return_index=True)[1]
        repeats = set(np.delete(telling, firsts).tolist())
        listed = [finding for place, finding in enumerate(listed) if place not in repeats]
    return listed


class Leaders:
    """The best `size` of a stream of findings, without copies, in bounded memory."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._kept: list[Finding] = []
        self._floor = -np.inf

    def add(self, findings: Iterable[Finding]) -> None:
        self._kept += [finding for finding in findings if finding.score > self._floor]
        if len(self._kept) > 2 * self.size:
            self._kept = self.best()

    def best(self) -> list[Finding]:
        best = without_copies(self._kept, self.size)
        if best and len(best) == self.size:
            self._floor = best[-1].score
        return best
