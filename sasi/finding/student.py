"""The fast model of the first stage: hybrid's views, taught to foresee the encoder's values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sasi.data.targets import Split, Targets
from sasi.features.texts import Texts
from sasi.files.rows import Row
from sasi.finding.model import Assessment, Finder
from sasi.finding.reading import MOST_CHARACTERS, sentence_weight
from sasi.finding.starter import starter_rows
from sasi.finding.training import YES_OR_NO
from sasi.models.methods import hybrid
from sasi.models.pipeline import Decider
from sasi.training.fitting import fit_views

_MOST_LESSONS = 15_000  # units
_REACH = 4.0  # the values that become the soft labels 0 and 1, in standard deviations
_STARTER_WEIGHT, _STARTER_GAP = 0.3, 2.0


@dataclass(frozen=True)
class Student:
    finder: Finder  # whose pooling and stars it shares
    decider: Decider
    slope: float
    intercept: float

    @staticmethod
    def taught(finder: Finder, units: dict[str, float]) -> "Student":
        """`units` are texts that the encoder has read, with their values."""
        finder = replace(finder, head=replace(finder.head, slope=1.0))  # the values hold it
        step = 1 + len(units) // _MOST_LESSONS
        strings, values = list(units)[::step], np.array(list(units.values()))[::step]
        own = len(values)
        scaled = (values - values.mean()) / (values.std() or 1)
        if finder.words is not None:  # the starter tells it of words that the sample lacks
            strings += [row["text"] for row in starter_rows()]
            scaled = np.append(scaled, [_STARTER_GAP * row["label"] for row in starter_rows()])
        share = (0.5 + scaled / (2 * _REACH)).clip(0.01, 0.99)
        places = np.arange(len(share))
        weights = np.where(places < own, 1, _STARTER_WEIGHT)
        targets = Targets.of(YES_OR_NO, [0] * len(share), places, weights)
        targets = replace(targets, shares=np.column_stack([1 - share, share]))
        texts = Texts(strings, finder.settings)
        decider = fit_views(hybrid(), texts, targets, None)
        test = places[1:own:4]
        splits = [Split(np.setdiff1d(places, test), test)] if len(test) else []
        if not splits:
            decider.learner.fit(decider.blocks(texts), targets)
            return Student(finder, decider, 0.0, 0.0)
        held = decider.learner.fit_and_validate(decider.blocks(texts), targets, splits)
        said = held.decisions[:, 0]
        slope = np.mean((said - said.mean()) * values[test]) / (said.var() + 1e-9)
        slope = max(slope, 1.0)  # a small test must not silence it, or turn its order round
        return Student(finder, decider, slope, values[test].mean() - slope * said.mean())

    def _values(self, units: Texts) -> np.ndarray:
        return self.slope * self.decider.decide(units)[:, 0] + self.intercept

    def assess(self, rows: Sequence[Row]) -> Assessment:
        """An estimate of `Finder.assess`, sentence by sentence."""
        return Assessment.join(
            [
                self.finder.pool(layout, self._values(layout.units), np.zeros(len(layout.units)))
                for layout in self.finder.layouts(rows)
            ]
        )

    def skim(self, texts: Texts) -> np.ndarray:
        """A rougher estimate of the decisions, from whole texts: several times as fast."""
        lengths = np.array([min(len(text), MOST_CHARACTERS) for text in texts.strings])
        weights = np.maximum(list(map(sentence_weight, texts.strings)), lengths / 100)
        return self._values(texts) * weights / (weights + 1) + self.finder.stars_part(texts)
