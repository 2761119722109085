"""An export held in memory with the detector's readings, so that new labels rank it at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sasi.data.corpus import Corpus
from sasi.data.labelled import PICKED, SUGGESTED
from sasi.data.targets import Targets
from sasi.detector.labels import teach
from sasi.detector.model import Detector
from sasi.detector.reasons import tags_of
from sasi.features.texts import Texts
from sasi.files.rows import Row
from sasi.ranking.export import estimated_scores
from sasi.ranking.findings import Finding, entries_of, explained, is_labelled
from sasi.ranking.search import Search
from sasi.training.plan import Plan
from sasi.training.seed import Seed

# A sentence (with its review as `source_text`) or a whole review, and whether it is sarcastic.
Label = tuple[Row, bool]


@dataclass(frozen=True)
class Ranking:
    """What some labels make of the export. The arrays are parallel to `Ranker.entries`."""

    labels: Sequence[Label]
    model: Detector
    scores: np.ndarray
    flagged: np.ndarray
    in_training: np.ndarray

    @property
    def order(self) -> np.ndarray:
        """Every place, best first."""
        return np.argsort(-self.scores, kind="stable")


class Ranker:
    """`entries` are all rows with a text, in order, and `was_read` says which the detector read.

    Labels change no row's sentence. `rank` keeps no state, so a label can be taken back.
    """

    def __init__(
        self, corpus: Corpus, search: Search, untaught: Detector, plan: Plan, seed: Seed | None
    ) -> None:
        self.untaught, self._plan, self.seed = untaught, plan, seed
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
        self._read = self.texts.take(read := np.flatnonzero(self.was_read))
        self._guesses = np.zeros(len(places)) if search.guesses is None else search.guesses[places]
        # Each row's most sarcastic sentence, and the device that it has if its score is high.
        self.sentences, self.devices = [""] * len(places), [""] * len(places)
        for place, reading in zip(read.tolist(), self.readings, strict=True):
            sentence, tags = tags_of(reading, 1.0, untaught.language)
            self.sentences[place], self.devices[place] = reading.text[slice(*sentence)], tags.device
        self._sentences = Texts(self.sentences, untaught.settings)

    def model(self, labels: Sequence[Label] = ()) -> Detector:
        """Taught by the seed and these labels, as `find` is by a file of them."""
        seed = self.seed
        if labels:
            texts = Texts([row for row, _ in labels], self.untaught.settings)
            said = [int(sarcastic) for _, sarcastic in labels]
            targets = Targets.of(self.untaught.scheme, said, texts.clusters())
            picked = np.isin(texts.column("source", ""), [PICKED, SUGGESTED])
            targets = replace(targets, validates=~picked)
            if seed:
                texts, targets = seed.texts.extend(texts), seed.targets.extend(targets)
            seed = Seed(texts, targets)
        return teach(self.untaught, self._plan, seed, for_export=True) if seed else self.untaught

    def rank(self, labels: Sequence[Label] = ()) -> Ranking:
        model = self.model(labels)
        result = model.judge(self.readings, model.parts(self.readings, self._read))
        scores = estimated_scores(model, self._guesses, result.scores)
        flagged = np.zeros(len(scores), bool)
        scores[self.was_read], flagged[self.was_read] = result.scores, result.classes == 1
        ranking = Ranking(labels, model, scores, flagged, is_labelled(model, self.texts))
        # A row that only shares its sentence with a label may count as labelled too.
        sharing = np.flatnonzero(is_labelled(model, self._sentences) & ~ranking.in_training)
        findings = explained(model, [self.finding(ranking, place) for place in sharing.tolist()])
        ranking.in_training[sharing] = [finding.in_training for finding in findings]
        return ranking

    def finding(self, ranking: Ranking, place: int) -> Finding:
        """As `best_findings` takes it."""
        predicted = int(ranking.flagged[place]) if self.was_read[place] else None
        score, known = float(ranking.scores[place]), bool(ranking.in_training[place])
        return Finding(self.entries[place], score, predicted, known, self.texts.sketches[place])

    def names_device(self, ranking: Ranking, place: int) -> bool:
        """Whether the score of a row that was read is high enough for that."""
        reading = self.readings[int(self.was_read[:place].sum())]
        return bool(tags_of(reading, ranking.scores[place], self.untaught.language)[1].device)

    def read_findings(self, ranking: Ranking) -> list[Finding]:
        return [self.finding(ranking, place) for place in np.flatnonzero(self.was_read).tolist()]
