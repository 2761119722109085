"""Chooses the rows of an export that the detector reads, within a budget.

A small export is read whole. In a large one the skimmer guesses at every row, and the detector
reads those that promise most for their length.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from sasi.cores import on_cores
from sasi.data.corpus import Corpus
from sasi.detector.languages import language_of
from sasi.detector.model import Detector, rating_part
from sasi.detector.own_words import MOST_CHARACTERS
from sasi.detector.skimmer import skim
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.files.chunks import Chunk
from sasi.progress import counted, log, track
from sasi.ranking.findings import Entry, entries_of
from sasi.training.pool import SENTENCE_CHARACTERS

DEFAULT_BUDGET = 14_000  # sentences
_THRIFT = 0.5  # log-odds given up for each unit of log length: short rows are cheap to read
_SHORTEST = 40  # characters; a shorter text is no cheaper
_LANGUAGE_SAMPLE, _NOTABLY_FOREIGN = 300, 0.02  # rows of a chunk; their share

_GUESS = np.dtype([("odds", "f4"), ("characters", "i4"), ("fingerprint", "u8"), ("foreign", "?")])


@dataclass(frozen=True)
class Search:
    read: dict[int, Entry]  # by their place in the export, the rows for the detector
    rows: int  # of the export, with or without a text
    blank: int
    chunks: int  # in which the export is read
    guesses: np.ndarray | None  # the skimmer's log-odds for every row; None if all are read


def search(
    corpus: Corpus, detector: Detector, budget: int, fewest: int = 0, jobs: int | None = None
) -> Search:
    """The detector reads about `budget` sentences, but at least `fewest` rows."""
    room = budget * SENTENCE_CHARACTERS
    found = _whole(corpus, room, min(fewest, DEFAULT_BUDGET))
    if not found and fewest > max(budget, DEFAULT_BUDGET):
        raise SasiError(
            f"a list of {fewest:,} is more than the detector reads of so large an export; "
            "rank every row with `all=True`, or raise `budget=`"
        )
    found = found or _skimmed(corpus, detector, room, max(2 * fewest, 1), jobs)
    if found.blank == found.rows:
        raise SasiError(f"{', '.join(corpus.names)}: no row has a text; check `text_column=`")
    return found


def _characters(text: str) -> int:
    return min(len(text), MOST_CHARACTERS)


def _whole(corpus: Corpus, room: int, fewest: int) -> Search | None:
    """None as soon as the export proves too large."""
    read: dict[int, Entry] = {}
    rows = chunks = 0
    for chunks, chunk in enumerate(corpus.chunks(), 1):  # noqa: B007
        entries = entries_of(chunk)
        read |= {place: entry for place, entry in enumerate(entries, rows) if entry.row["text"]}
        rows += len(entries)
        room -= sum(_characters(entry.row["text"]) for entry in entries)
        if room < 0 and len(read) > fewest:
            return None
    return Search(read, rows, rows - len(read), chunks, None)


def _skimmed(
    corpus: Corpus, detector: Detector, room: int, fewest: int, jobs: int | None
) -> Search:
    with closing(on_cores(partial(_skim_chunk, detector), corpus.chunks(), jobs)) as results:
        parts = list(track(results, "Skimming every row"))
    guesses = np.concatenate(parts)
    usable = np.flatnonzero(guesses["characters"])
    english, foreign = (usable[guesses["foreign"][usable] == side] for side in (False, True))
    # The skimmer knows only English. Other rows get their share of the budget, in a random order.
    share = guesses["characters"][foreign].sum() / guesses["characters"].sum()
    by_lot = foreign[np.argsort(guesses["fingerprint"][foreign], kind="stable")]
    drawn = _fitting(guesses, by_lot, share * room, round(share * fewest))
    promise = guesses["odds"][english] - _THRIFT * np.log(
        guesses["characters"][english].clip(_SHORTEST)
    )
    by_promise = english[np.argsort(-promise, kind="stable")]
    chosen = _fitting(guesses, by_promise, (1 - share) * room, fewest - round(share * fewest))
    read = dict(_entries_at(corpus, np.sort([*drawn, *chosen]), list(map(len, parts))))
    note = f"A fast model skimmed {counted(len(usable), 'row')}, and the detector reads the "
    note += f"{len(chosen):,} likeliest"
    if drawn:
        note += f", and {len(drawn):,} drawn at random from {len(foreign):,} not in English"
    log.info(f"{note}. A larger `budget=` reads more.")
    odds = np.where(guesses["characters"] > 0, guesses["odds"], np.nan)
    return Search(read, len(guesses), len(guesses) - len(usable), len(parts), odds)


def _skim_chunk(detector: Detector, chunk: Chunk) -> np.ndarray:
    rows = [row | {"text": row["text"][:MOST_CHARACTERS]} for row in chunk.read().rows]
    texts, guesses = Texts(rows, detector.settings), np.zeros(len(rows), _GUESS)
    intercept, slope = detector.scales[detector.network]
    guesses["odds"] = intercept + slope * skim(texts) + detector.stars * rating_part(texts)
    guesses["fingerprint"] = texts.fingerprints
    guesses["characters"] = list(map(len, texts.strings))
    # Telling a language takes longer than skimming, so a sample says whether it is needed.
    sample = texts.strings[:: 1 + len(rows) // _LANGUAGE_SAMPLE]
    if sum(language_of(text) != "en" for text in sample) > _NOTABLY_FOREIGN * len(sample):
        guesses["foreign"] = [language_of(text) != "en" for text in texts.strings]
    return guesses


def _fitting(guesses: np.ndarray, order: np.ndarray, room: float, fewest: int) -> list[int]:
    """The first places of the order whose texts fit the room. A copy is nearly free."""
    own = guesses[order]
    firsts = np.unique(own["fingerprint"], return_index=True)[1]
    cost = np.full(len(own), _SHORTEST)
    cost[firsts] = own["characters"][firsts].clip(_SHORTEST)
    return order[: max(int(cost.cumsum().searchsorted(room, "right")), fewest)].tolist()


def _entries_at(
    corpus: Corpus, places: np.ndarray, sizes: list[int]
) -> Iterator[tuple[int, Entry]]:
    start = 0
    for chunk, size in zip(corpus.chunks(), sizes, strict=False):
        wanted = places[places.searchsorted(start) : places.searchsorted(start + size)].tolist()
        entries = entries_of(chunk) if wanted else []
        if wanted and len(entries) != size:
            raise SasiError(f"{chunk.name} changed while it was read; run this again")
        yield from ((place, entries[place - start]) for place in wanted)
        start += size
