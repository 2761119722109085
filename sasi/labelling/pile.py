"""The export as a session sees it: which rows are labelled, and which sentence to ask next."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np

from sasi.data.dataset import AUDITED, PICKED
from sasi.detector.shipped import NETWORKS
from sasi.files.cells import as_name
from sasi.labelling.store import Question, product_of, text_id
from sasi.ranking.export import sentence_entries
from sasi.ranking.findings import TELLING_SENTENCE, Entry
from sasi.ranking.ranker import Ranked, Ranker
from sasi.text.copies import KnownTexts, copy_groups
from sasi.training.seed import Seed

_EXPLORE_EVERY, _EXPLORE_AMONG = 5, 40


@dataclass(frozen=True)
class Standing:
    """A ranking, and the labels that trained it."""

    ranked: Ranked
    lessons: Sequence[Question]
    rows: list[int]  # best first
    devices: dict[str, str]  # by sentence


class Pile:
    """Rows go by their place in `entries`. Near copies are one family, and share their label."""

    def __init__(self, ranker: Ranker, seed: Seed | None) -> None:
        self.ranker, self.entries = ranker, ranker.entries
        self.was_read = ranker.was_read
        self.sketches = ranker.texts.sketches
        self.families: list[int] = copy_groups(self.sketches).tolist()
        self.ids = [text_id(entry.row["text"]) for entry in self.entries]
        self._rows = {id: row for row, id in reversed(list(enumerate(self.ids)))}
        self.sentences = [sentence for sentence, _ in ranker.named]
        self._sentences = {text_id(text): row for row, text in enumerate(self.sentences)}
        self._vectors = dict(
            zip(np.flatnonzero(self.was_read).tolist(), ranker.readings, strict=True)
        )
        rows = seed.texts.rows if seed else ()
        self.seed = [Question({"text": r} if isinstance(r, str) else r, "seed") for r in rows]
        self.seeded = self.families_of(self.seed)
        if seed:
            held = KnownTexts(seed.texts.sketches).holds(self.sketches)
            self.seeded.update(compress(self.families, held))
        self._seed_ids = {question.ids[0] for question in self.seed}
        products = Counter(product_of(entry.row) for entry in self.entries)
        self.products = [name for name, _ in products.most_common() if name]
        stars = {entry.row["stars"] for entry in self.entries if "stars" in entry.row}
        self.stars = list(map(as_name, sorted(stars)))

    def rank(self, lessons: Sequence[Question]) -> Standing:
        ranked = self.ranker.rank([(each.row, bool(each.sarcastic)) for each in lessons])
        rows = np.argsort(-ranked.scores, kind="stable").tolist()
        return Standing(ranked, lessons, rows, dict(self.ranker.named))

    def row_of(self, question: Question) -> int | None:
        """The row that a label is about, if the export has it."""
        text, review = question.ids
        if (row := self._rows.get(review, self._rows.get(text))) is not None:
            return row
        return self._sentences.get(text)

    def families_of(self, questions: Iterable[Question]) -> set[int]:
        return {self.families[row] for row in map(self.row_of, questions) if row is not None}

    def covered(self, standing: Standing, labels: Collection[Question]) -> set[int]:
        """The families that the seed or these labels speak of, if only by a shared sentence."""
        said = {each.text for each in (*self.seed, *labels) if len(each.text) >= TELLING_SENTENCE}
        sharing = compress(self.families, map(said.__contains__, self.sentences))
        return self.seeded.union(self.families_of(labels), sharing)

    def whole(self, row: int) -> Question:
        return Question(self.entries[row].row, AUDITED, _place(self.entries[row]))

    def pick(
        self, standing: Standing, labels: Collection[Question], skipped: Collection[str]
    ) -> Question | None:
        """The likeliest new sentence; now and then, the least familiar of the likeliest."""
        exploring = len(labels) % _EXPLORE_EVERY == _EXPLORE_EVERY - 1
        fresh = self._fresh(standing, labels, skipped)
        if not (best := list(islice(fresh, _EXPLORE_AMONG if exploring else 1))):
            return None
        known = [row for row in map(self.row_of, labels) if row in self._vectors]
        if exploring and known:
            ours, theirs = self._directions([row for row, _ in best]), self._directions(known)
            best = [best[(ours @ theirs.T).max(axis=1).argmin()]]
        entry = self.entries[best[0][0]]
        row = {"source_text": entry.row["text"]} | entry.row | {"text": best[0][1]}
        return Question(row, PICKED, _place(entry))

    def _directions(self, rows: list[Any]) -> np.ndarray:
        """Zero for the rows of a second language, whose vectors cannot be compared."""
        readings = [self._vectors[row] for row in rows]
        network = NETWORKS[self.ranker.untaught.network]
        vectors = np.zeros((len(rows), network.head[0].shape[1]), np.float32)
        for vector, reading in zip(vectors, readings, strict=True):
            if reading.network is network:
                vector[:] = network.standardised(np.array([reading.vector]))[0]
        return vectors

    def _fresh(
        self, standing: Standing, labels: Collection[Question], skipped: Collection[str]
    ) -> Iterator[tuple[int, str]]:
        """Unseen sentences, one of each unseen review; if there is none, those of seen reviews."""
        passed = [key.split("-")[1:] for key in skipped if key.startswith(PICKED)]
        seen = self._seed_ids | {q.ids[0] for q in labels} | {text for text, _ in passed}
        visited = self.seeded | self.families_of(labels)
        visited |= {self.families[self._rows[id]] for _, id in passed if id in self._rows}
        # A review that was judged whole has nothing left to ask.
        judged = self.families_of(q for q in (*labels, *self.seed) if q.ids[0] in self._rows)
        for closed in (visited, judged):
            count = len(closed)
            for row in standing.rows:
                if self.was_read[row] and self.families[row] not in closed:
                    parts = sentence_entries(standing.ranked.model, self.entries[row])
                    others = [part.row["text"] for part in parts] if closed is judged else []
                    unseen = (x for x in (self.sentences[row], *others) if text_id(x) not in seen)
                    if sentence := next(unseen, ""):
                        closed.add(self.families[row])
                        yield row, sentence
            if len(closed) > count:
                return


def _place(entry: Entry) -> str:
    return f"{Path(entry.file).name}:{entry.line}"
