"""The export as a session sees it: which rows are labelled, and which sentence to ask next."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice
from pathlib import Path

import numpy as np

from sasi.data.dataset import AUDITED, PICKED
from sasi.features.texts import Texts
from sasi.files.cells import as_name
from sasi.finding.listing import TELLING_SENTENCE
from sasi.finding.ranker import Ranked, Ranker
from sasi.finding.reasons import devices_of
from sasi.finding.search import Entry
from sasi.labelling.store import Question, product_of, text_id
from sasi.text.copies import KnownTexts, copy_groups
from sasi.training.seed import Seed

_EXPLORE_EVERY, _EXPLORE_AMONG = 5, 40


@dataclass(frozen=True)
class Standing:
    """A ranking, and the labels that trained it."""

    ranked: Ranked
    lessons: Sequence[Question]
    rows: list[int]  # best first
    sentences: list[int]  # likewise
    was_read: np.ndarray

    @cached_property
    def devices(self) -> dict[str, str]:
        """Of the sentences that the list may show, as far as the encoder has read them."""
        shown = [*compress(self.ranked.best_sentences, self.was_read)]
        shown += [each.text for each in self.lessons if each.sarcastic]
        return dict(zip(shown, devices_of(self.ranked.model, shown), strict=True))


class Pile:
    """Rows go by their place in `entries`. Near copies are one family, and share their label."""

    def __init__(self, ranker: Ranker, seed: Seed | None) -> None:
        self._ranker, self.entries = ranker, ranker.entries
        self.was_read = ranker.was_read
        self.sketches = Texts([entry.row for entry in self.entries]).sketches
        self.families: list[int] = copy_groups(self.sketches).tolist()
        self.ids = [text_id(entry.row["text"]) for entry in self.entries]
        self._rows = {id: row for row, id in reversed(list(enumerate(self.ids)))}
        self._owners: list[int] = ranker.owners.tolist()
        self._sentence_ids = [text_id(row["text"]) for row in ranker.sentences]
        self._sentences = {id: place for place, id in enumerate(self._sentence_ids)}
        vectors = ranker.vectors
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        self._directions = (vectors / lengths.clip(min=1e-9)).astype(np.float16)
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
        ranked = self._ranker.rank([(each.row, bool(each.sarcastic)) for each in lessons])
        orders = (np.argsort(-s, kind="stable") for s in (ranked.scores, ranked.sentence_scores))
        rows, sentences = (order.tolist() for order in orders)
        return Standing(ranked, lessons, rows, sentences, self.was_read)

    def row_of(self, question: Question) -> int | None:
        """The row that a label is about, if the export has it."""
        text, review = question.ids
        if (row := self._rows.get(review, self._rows.get(text))) is not None:
            return row
        return self._owners[self._sentences[text]] if text in self._sentences else None

    def families_of(self, questions: Iterable[Question]) -> set[int]:
        return {self.families[row] for row in map(self.row_of, questions) if row is not None}

    def covered(self, standing: Standing, labels: Collection[Question]) -> set[int]:
        """The families that the seed or these labels speak of, if only by a shared sentence."""
        said = {each.text for each in (*self.seed, *labels) if len(each.text) >= TELLING_SENTENCE}
        sharing = compress(self.families, map(said.__contains__, standing.ranked.best_sentences))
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
        known = [self._sentences[q.ids[0]] for q in labels if q.ids[0] in self._sentences]
        if exploring and known:
            ours, theirs = (self._directions[some].astype(np.float32) for some in (best, known))
            best = [best[(ours @ theirs.T).max(axis=1).argmin()]]
        entry = self.entries[self._owners[best[0]]]
        return Question(self._ranker.sentences[best[0]], PICKED, _place(entry))

    def _fresh(
        self, standing: Standing, labels: Collection[Question], skipped: Collection[str]
    ) -> Iterator[int]:
        """Unseen sentences, one of each unseen review; if there is none, those of seen reviews."""
        passed = [key.split("-")[1:] for key in skipped if key.startswith(PICKED)]
        seen = self._seed_ids | {q.ids[0] for q in labels} | {text for text, _ in passed}
        visited = self.seeded | self.families_of(labels)
        visited |= {self.families[self._rows[id]] for _, id in passed if id in self._rows}
        # A review that was judged whole has nothing left to ask.
        judged = self.families_of(q for q in (*labels, *self.seed) if q.ids[0] in self._rows)
        for closed in (visited, judged):
            count = len(closed)
            for place in standing.sentences:
                family = self.families[self._owners[place]]
                if family not in closed and self._sentence_ids[place] not in seen:
                    closed.add(family)
                    yield place
            if len(closed) > count:
                return


def _place(entry: Entry) -> str:
    return f"{Path(entry.file).name}:{entry.line}"
