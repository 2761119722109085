"""The fast model of the first stage: hybrid's views, taught to foresee the encoder's values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sasi.data.targets import Split, Targets
from sasi.features.texts import Texts
from sasi.files.rows import Row
from sasi.finding.model import Assessment, Finder
from sasi.finding.reading import PARTS, Layout
from sasi.finding.starter import starter_rows
from sasi.finding.training import YES_OR_NO
from sasi.models.methods import hybrid
from sasi.models.pipeline import Decider
from sasi.training.fitting import fit_views

_MOST_LESSONS = 15_000  # units
_REACH = 4.0  # the values that become the soft labels 0 and 1, in standard deviations
_CAUTION = 2  # so many read sentences pass half of their surprise on
_SKIMMED = 0.5  # from the guess at a text as one unit to its pooled value
_STARTER_WEIGHT, _STARTER_GAP = 0.1, 2.0


@dataclass(frozen=True)
class Prospects:
    """What reading more of some rows may bring. The lists run in step."""

    decisions: list[float]
    unread: list[float]  # the share of the row that the encoder has not read
    sentences: list[str]  # the likeliest of those it has not, if any is left


@dataclass(frozen=True)
class Student:
    finder: Finder  # whose pooling and stars it shares
    decider: Decider
    slope: float
    intercept: float
    lessons: dict[str, float]  # texts that the encoder has read, with their values

    @staticmethod
    def taught(finder: Finder, lessons: dict[str, float]) -> "Student":
        finder = replace(finder, head=replace(finder.head, slope=1.0))  # the values hold it
        step = 1 + len(lessons) // _MOST_LESSONS
        strings, values = list(lessons)[::step], np.array(list(lessons.values()))[::step]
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
            return Student(finder, decider, 0.0, 0.0, lessons)
        held = decider.learner.fit_and_validate(decider.blocks(texts), targets, splits)
        said = held.decisions[:, 0]
        slope = np.mean((said - said.mean()) * values[test]) / (said.var() + 1e-9)
        slope = max(slope, 1.0)  # a small test must not silence it, or turn its order round
        return Student(finder, decider, slope, values[test].mean() - slope * said.mean(), lessons)

    def _guess(self, units: Texts) -> np.ndarray:
        return self.slope * self.decider.decide(units)[:, 0] + self.intercept

    def assess(self, rows: Sequence[Row]) -> Assessment:
        """An estimate of `Finder.assess`, sentence by sentence."""
        return Assessment.join([self._estimate(layout)[0] for layout in self.finder.layouts(rows)])

    def prospects(self, layouts: Sequence[Layout]) -> Prospects:
        found = Prospects([], [], [])
        for layout in layouts:
            said, guesses, unread = self._estimate(layout)
            found.decisions.extend(said.decisions.tolist())
            found.unread.extend(layout.own @ unread / layout.own.sum(axis=1).clip(1e-9))
            found.sentences.extend(self._pool(layout, np.where(unread, guesses, -1e3)).sentences)
        return found

    def _estimate(self, layout: Layout) -> tuple[Assessment, np.ndarray, np.ndarray]:
        guesses = self._guess(layout.units)
        known = np.array([self.lessons.get(unit, np.nan) for unit in layout.units.strings])
        unread = np.isnan(known)
        said = self._pool(layout, np.where(unread, guesses, known))
        # Where it has underrated a review's read sentences, it likely underrates the others.
        holds = layout.own.sign()
        surprise = holds @ np.nan_to_num(known - guesses) / (holds @ ~unread + _CAUTION)
        said.parts[:, PARTS.index("rest")] += layout.own @ unread * surprise
        return said, guesses, unread

    def _pool(self, layout: Layout, values: np.ndarray) -> Assessment:
        return self.finder.pool(layout, values, np.zeros(len(values)))

    def skim(self, texts: Texts) -> np.ndarray:
        """A rougher estimate of the decisions, from whole texts: several times as fast."""
        return _SKIMMED * self._guess(texts) + self.finder.stars_part(texts)
