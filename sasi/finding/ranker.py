"""An export held in memory with its vectors, so that new labels rank it again at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sasi.data.corpus import Corpus
from sasi.data.targets import Targets
from sasi.features.texts import Texts
from sasi.files.rows import Row
from sasi.finding.labels import teach
from sasi.finding.listing import Estimator, passages, read_findings
from sasi.finding.model import Assessment, Finder
from sasi.finding.search import Search
from sasi.progress import track
from sasi.training.plan import Plan
from sasi.training.seed import Seed

# A sentence (with its review as `source_text`) or a whole review, and whether it is sarcastic.
Label = tuple[str | Row, bool]


@dataclass(frozen=True)
class Ranked:
    model: Finder
    sentence_scores: np.ndarray  # for each of `Ranker.sentences`
    scores: np.ndarray  # for each of `Ranker.entries`
    best_sentences: list[str]  # likewise
    parts: np.ndarray  # entries x `PARTS`; a skimmed row keeps its first estimate


class Ranker:
    """`entries` are all rows with a text, in order, and `was_read` says which the encoder read.

    `sentences` are those rows' sentences, `owners` their places in `entries`, and `vectors` their
    standardised vectors. `rank` keeps no state, so a label can be taken back.
    """

    def __init__(self, corpus: Corpus, search: Search, plan: Plan, seed: Seed | None) -> None:
        self._untaught, self._plan, self._seed = search.untaught, plan, seed
        finder = self._first = search.finder
        estimator = Estimator.of(search, read_findings(search, False), False)
        chunks = track(corpus.chunks(), "Ranking every row", search.chunks)
        found = [each for chunk in chunks for each in estimator.findings(chunk) if each.sentence]
        self.entries = [finding.entry for finding in found]
        self.was_read = np.array([finding.was_read for finding in found], bool)
        self._decisions = np.array([finding.decision for finding in found])
        self._parts = np.array([finding.parts for finding in found])
        self._best = np.array([finding.sentence for finding in found], object)

        read = np.flatnonzero(self.was_read)
        cut = [passages(finder, [self.entries[place]], True) for place in read]
        self.sentences = [row for pairs in cut for _, row in pairs]
        self.owners = read.repeat([len(pairs) for pairs in cut])
        # One layout for reviews and sentences, since they share nearly all their units.
        rows = [*(self.entries[place].row for place in read), *self.sentences]
        self._layout = finder.cutting.lay_out(rows, finder.settings)
        self._vectors = finder.reader.vectors(self._layout.units)

    @property
    def vectors(self) -> np.ndarray:
        own = self._layout.own
        return self._vectors[own.indices[own.indptr[-len(self.sentences) - 1 : -1]]]

    def model(self, labels: Sequence[Label] = ()) -> Finder:
        """Taught by the seed and these labels."""
        if not labels:
            return self._first
        reading = self._first.reading
        texts = Texts([text for text, _ in labels], self._first.settings)
        yes = reading.positive or 0
        names = (1, 5) if reading.kind == "levels" else (reading.classes[c] for c in (1 - yes, yes))
        given = np.array(list(names), object)[[int(sarcastic) for _, sarcastic in labels]]
        targets = Targets.of(reading, given.tolist(), texts.clusters())
        if self._seed:
            texts, targets = self._seed.texts.extend(texts), self._seed.targets.extend(targets)
        return teach(self._untaught, self._plan, Seed(texts, targets))

    def rank(self, labels: Sequence[Label] = ()) -> Ranked:
        model, count = self.model(labels), int(self.was_read.sum())
        said: Assessment = model.assess_read(self._layout, self._vectors)
        reviews, sentences = np.split(said.decisions, [count])
        # Rows that were only skimmed move as the read ones do on the whole.
        before = self._decisions[self.was_read]
        slope = max(np.mean((before - before.mean()) * reviews) / (before.var() + 1e-12), 0)
        decisions = reviews.mean() + slope * (self._decisions - before.mean())
        decisions[self.was_read] = reviews
        best, parts = self._best.copy(), self._parts.copy()
        best[self.was_read], parts[self.was_read] = said.sentences[:count], said.parts[:count]
        return Ranked(model, model.scores(sentences), model.scores(decisions), best.tolist(), parts)
