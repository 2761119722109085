"""An export held in memory with the detector's readings, so that new labels rank it at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sasi.data.corpus import Corpus
from sasi.data.targets import Targets
from sasi.detector.labels import teach
from sasi.detector.model import Detector
from sasi.detector.reasons import tags_of
from sasi.features.texts import Texts
from sasi.files.rows import Row
from sasi.ranking.export import estimated_scores
from sasi.ranking.findings import Finding, entries_of
from sasi.ranking.search import Search
from sasi.training.plan import Plan
from sasi.training.seed import Seed

# A sentence (with its review as `source_text`) or a whole review, and whether it is sarcastic.
Label = tuple[str | Row, bool]


@dataclass(frozen=True)
class Ranked:
    """The arrays run in step with `Ranker.entries`."""

    model: Detector
    scores: np.ndarray
    flagged: np.ndarray


class Ranker:
    """`entries` are all rows with a text, in order, and `was_read` says which the detector read.

    Labels change no row's sentence or device. `rank` keeps no state, so a label can be taken back.
    """

    def __init__(
        self, corpus: Corpus, search: Search, untaught: Detector, plan: Plan, seed: Seed | None
    ) -> None:
        self.untaught, self._plan, self._seed = untaught, plan, seed
        every = [entry for chunk in corpus.chunks() for entry in entries_of(chunk)]
        rows = [entry.row for entry in search.read.values()]
        readings = dict(
            zip(search.read, untaught.read(Texts(rows, untaught.settings)), strict=True)
        )
        places = [
            place
            for place, entry in enumerate(every)
            if (readings[place].text if place in readings else entry.row["text"])
        ]
        self.entries = [every[place] for place in places]
        self.was_read = np.array([place in readings for place in places], bool)
        self.texts = Texts([entry.row for entry in self.entries], untaught.settings)
        self.readings = [readings[place] for place in places if place in readings]
        self._read = self.texts.take(np.flatnonzero(self.was_read))
        self._guesses = np.zeros(len(places)) if search.guesses is None else search.guesses[places]

    @cached_property
    def named(self) -> list[tuple[str, str]]:
        """Each row's most sarcastic sentence and its device. A skimmed row has its whole text."""
        found = [(entry.row["text"], "") for entry in self.entries]
        scores = self._ranked(self.untaught).scores
        for place, reading in zip(np.flatnonzero(self.was_read), self.readings, strict=True):
            sentence, tags = tags_of(reading, scores[place], self.untaught.language)
            found[place] = reading.text[slice(*sentence)], tags.device
        return found

    def model(self, labels: Sequence[Label] = ()) -> Detector:
        """Taught by the seed and these labels."""
        seed = self._seed
        if labels:
            texts = Texts([text for text, _ in labels], self.untaught.settings)
            said = [int(sarcastic) for _, sarcastic in labels]
            targets = Targets.of(self.untaught.reading, said, texts.clusters())
            targets = replace(targets, validates=np.zeros(len(labels), bool))
            if seed:
                texts, targets = seed.texts.extend(texts), seed.targets.extend(targets)
            seed = Seed(texts, targets)
        return teach(self.untaught, self._plan, seed, for_export=True) if seed else self.untaught

    def rank(self, labels: Sequence[Label] = ()) -> Ranked:
        return self._ranked(self.model(labels))

    def _ranked(self, model: Detector) -> Ranked:
        result = model.judge(self.readings, model.parts(self.readings, self._read))
        scores = estimated_scores(model, self._guesses, result.scores)
        flagged = np.zeros(len(scores), bool)
        scores[self.was_read], flagged[self.was_read] = result.scores, result.classes == 1
        return Ranked(model, scores, flagged)

    def finding(self, ranked: Ranked, place: int, in_training: bool = False) -> Finding:
        """As `best_findings` takes it."""
        predicted = int(ranked.flagged[place]) if self.was_read[place] else None
        score, sketch = float(ranked.scores[place]), self.texts.sketches[place]
        return Finding(self.entries[place], score, predicted, in_training, sketch)
