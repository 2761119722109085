"""Which sentence to ask about next, and which rows of the export an answer is about."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from sasi.audit.rows import text_id
from sasi.data.labelled import AUDITED, PICKED
from sasi.detector.shipped import NETWORKS
from sasi.labelling.store import Question
from sasi.ranking.export import sentence_entries
from sasi.ranking.ranker import Ranker, Ranking
from sasi.text.copies import copy_groups

_EXPLORE_EVERY, _EXPLORE_AMONG = 5, 40


class Picker:
    """Rows go by their place in the ranker's `entries`. Of near copies, one is asked about."""

    def __init__(self, ranker: Ranker) -> None:
        self.ranker = ranker
        self._copies = copy_groups(ranker.texts.sketches)
        self._places = defaultdict[str, list[int]](list)  # by the id of a text
        for place, entry in enumerate(ranker.entries):
            self._places[text_id(entry.row["text"])].append(place)
        self._seeded = set(map(text_id, ranker.seed.texts.strings if ranker.seed else ()))
        network = NETWORKS[ranker.untaught.network]
        read = zip(np.flatnonzero(ranker.was_read).tolist(), ranker.readings, strict=True)
        # The vectors of a second language cannot be compared with these.
        self._vectors = {at: x.vector for at, x in read if x.network is network}
        self._standardised = network.standardised

    def places_of(self, key: str) -> list[int]:
        """The rows whose text is that of a question's review or, failing that, its sentence."""
        text, review = key.split("-")[1:3]
        return self._places.get(review) or self._places.get(text, [])

    def question(self, place: int, sentence: str = "") -> Question:
        """About a sentence of the row; without one, the audit's about all of it."""
        entry = self.ranker.entries[place]
        row = {"source_text": entry.row["text"]} | entry.row | {"text": sentence}
        where = f"{Path(entry.file).name}:{entry.line}"
        return Question(row, PICKED, where) if sentence else Question(entry.row, AUDITED, where)

    def question_of(self, key: str) -> Question | None:
        """Of a skipped question, only the key is kept."""
        every = (self.question(p, x) for p in self.places_of(key) for x in ("", *self._parts(p)))
        return next((each for each in every if each.is_among([key])), None)

    def pick(self, ranking: Ranking, closed: Collection[str], count: int) -> list[Question]:
        """The likeliest unseen sentences; now and then, first the least familiar of them."""
        exploring = len(closed) % _EXPLORE_EVERY == _EXPLORE_EVERY - 1
        best = list(islice(self._unseen(ranking, closed), _EXPLORE_AMONG if exploring else count))
        ours = [pair for pair in best if pair[0] in self._vectors]
        seen = [at for key in closed for at in self.places_of(key)[:1] if at in self._vectors]
        if exploring and ours and seen:
            likeness = self._directions([place for place, _ in ours]) @ self._directions(seen).T
            best.insert(0, best.pop(best.index(ours[likeness.max(axis=1).argmin()])))
        return [self.question(*pair) for pair in best[:count]]

    def _directions(self, places: list[int]) -> np.ndarray:
        return self._standardised(np.array([self._vectors[place] for place in places], "f4"))

    def _parts(self, place: int) -> list[str]:
        parts = sentence_entries(self.ranker.untaught, self.ranker.entries[place])
        return [self.ranker.sentences[place], *(part.row["text"] for part in parts)]

    def _unseen(self, ranking: Ranking, closed: Collection[str]) -> Iterator[tuple[int, str]]:
        """One sentence of each unseen row; if there is none, other sentences of the seen ones."""
        seen, order = self._seeded.union(key.split("-")[1] for key in closed), ranking.order
        visited = ranking.in_training.copy()
        visited[[place for key in closed for place in self.places_of(key)]] = True
        judged_whole = np.array([at for text in seen for at in self._places.get(text, ())], int)
        for again, done in enumerate((visited, judged_whole)):
            taken, found = set(self._copies[done].tolist()), False
            for place in order[self.ranker.was_read[order]].tolist():
                if self._copies[place] not in taken:
                    parts = self._parts(place) if again else [self.ranker.sentences[place]]
                    if sentence := next((x for x in parts if text_id(x) not in seen), ""):
                        taken.add(self._copies[place])
                        seen.add(text_id(sentence))
                        found = True
                        yield place, sentence
            if found:
                return
