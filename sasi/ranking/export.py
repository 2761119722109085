"""An export as the detector has searched it: its best rows, or every row, best first."""

import pickle
import tempfile
import weakref
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from sasi.data.corpus import Corpus
from sasi.detector.model import Detector
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.progress import track
from sasi.ranking.findings import (
    Entry,
    Finding,
    entries_of,
    explained,
    findings_of,
    is_labelled,
    sentences_for,
)
from sasi.ranking.search import Search
from sasi.text.ragged import offsets_of

_SURELY_READ = 100  # so many rows at the head of a whole ranking are never mere estimates


def sentence_entries(model: Detector, entry: Entry) -> list[Entry]:
    """One for each sentence, which keeps its review."""
    review = {"source_text": entry.row["text"]} | entry.row
    return [
        replace(entry, row=review | {"text": text}, added={"sentence_number": number})
        for number, text in enumerate(sentences_for(model, entry.row["text"], model.language), 1)
    ]


def read_findings(model: Detector, search: Search, sentences: bool) -> dict[int, list[Finding]]:
    """By a row's place: its finding, or those of its sentences. Mere markup has none."""
    pairs = [
        (place, part)
        for place, entry in search.read.items()
        for part in (sentence_entries(model, entry) if sentences else [entry])
    ]
    texts = Texts([entry.row for _, entry in pairs], model.settings)
    result = model.predict(texts)
    assert result.empty is not None
    kept = np.flatnonzero(~result.empty)
    found: dict[int, list[Finding]] = {place: [] for place in search.read}
    findings = findings_of(model, (pairs[n][1] for n in kept), texts, result, kept)
    for number, finding in zip(kept, findings, strict=True):
        found[pairs[number][0]].append(finding)
    return found


def estimated_scores(model: Detector, guesses: np.ndarray, read_scores: np.ndarray) -> np.ndarray:
    """For rows that were only skimmed. None of them is flagged, or stands among the best."""
    best = np.sort(read_scores)[::-1]
    ceiling = best[min(_SURELY_READ, len(best) // 2)] if len(best) else 1.0
    scores = model.predictions(guesses.astype(float), np.ones(len(guesses), bool)).scores
    return np.minimum(scores, 0.999 * min(ceiling, model.calibration.threshold))


def every_finding(
    corpus: Corpus, model: Detector, search: Search, read: dict[int, list[Finding]], sentences: bool
) -> Iterator[list[Finding]]:
    """In the export's order, a chunk at a time. A row with no text has the score NaN."""
    guesses = np.full(search.rows, np.nan)
    if search.guesses is not None:
        scores = np.array([finding.score for finding in chain(*read.values())])
        guesses = estimated_scores(model, search.guesses, scores)
    start = 0
    for chunk in track(corpus.chunks(), "Ranking every row", search.chunks):
        entries, found = entries_of(chunk), []
        known = is_labelled(model, Texts([entry.row for entry in entries], model.settings))
        for place, (entry, labelled) in enumerate(zip(entries, known.tolist(), strict=True), start):
            own = read.get(place, [])
            if place not in read and entry.row["text"]:
                parts = sentence_entries(model, entry) if sentences else [entry]
                own = [Finding(part, float(guesses[place]), None, labelled) for part in parts]
            found += own or [Finding(entry, np.nan, None)]
        start += len(entries)
        yield found


class WholeRanking:
    """Explained findings, best first. They wait in a private file, so memory stays small."""

    def __init__(self, model: Detector, chunks: Iterator[list[Finding]]) -> None:
        # Unbuffered, so that closing it on a full disk has nothing left to write.
        self._file = tempfile.TemporaryFile(buffering=0, prefix="sasi-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        scores, sizes = [np.zeros(0)], [np.zeros(0, int)]
        for findings in chunks:
            packed = [pickle.dumps(finding) for finding in explained(model, findings)]
            scores.append(np.array([finding.score for finding in findings], float))
            sizes.append(np.array(list(map(len, packed)), int))
            self._write(b"".join(packed))
        every = np.concatenate(scores)
        self._offsets = offsets_of(np.concatenate(sizes))
        self._order = np.argsort(-every, kind="stable")  # NaN goes last
        self.ranked = int(np.isfinite(every).sum())

    def _write(self, data: bytes) -> None:
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise SasiError(
                f"cannot keep the ranking in {tempfile.gettempdir()}: {error.strerror}. Make room "
                "there, or set TMPDIR to another folder"
            ) from error

    def __len__(self) -> int:
        return len(self._order)

    def __iter__(self) -> Iterator[Finding]:
        for place in self._order:
            start, end = self._offsets[place : place + 2].tolist()
            self._file.seek(start)
            yield pickle.loads(self._file.read(end - start))
