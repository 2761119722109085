"""The model that labels the corpus, with what the seed's folds say of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sasi.data.targets import HeldOut, Targets
from sasi.features.texts import Texts
from sasi.learners.calibration import Calibration, calibrate
from sasi.learners.ranking import roc_auc

# Scores are rounded as a file holds them, and are never certain.
_DIGITS = 4
_RAREST = 0.01  # a share of positives; an estimate below this is within its own error


@dataclass(frozen=True)
class Teacher:
    decide: Callable[[Texts], np.ndarray]
    seed: Targets
    held: HeldOut

    @cached_property
    def calibration(self) -> Calibration:
        return calibrate(self.held, self.seed)

    def _scores(self, decisions: np.ndarray) -> np.ndarray:
        least = 10.0**-_DIGITS
        return self.calibration.probabilities(decisions).round(_DIGITS).clip(least, 1 - least)

    def score(self, texts: Texts) -> np.ndarray:
        """Texts x classes: probabilities, at the seed's class shares."""
        return self._scores(self.decide(texts))

    @cached_property
    def seed_scores(self) -> np.ndarray:
        """The same for each seed row, from a fit that left it out; NaN where there is none."""
        scores = np.full(self.seed.shares.shape, np.nan)
        scores[self.held.rows] = self._scores(self.held.decisions)
        return scores

    @cached_property
    def auc(self) -> float:
        """How well it ranks the seed rows that it has not seen: the mean over the classes."""
        held = self.seed.take(self.held.rows)
        areas = []
        for decisions, scored in zip(self.held.decisions.T, held.scored, strict=True):
            steps = np.unique(-decisions, return_inverse=True)[1]
            inside = held.classes == scored
            areas.append(
                roc_auc(*(np.bincount(steps, held.weights * x) for x in (inside, ~inside)))
            )
        return float(np.nanmean(areas))

    def positive_share(self, scores: np.ndarray) -> float:
        """The share of positives among scored texts: where their mean score lies between that of
        the seed's negatives and that of its positives."""
        positive, rows = self.seed.scored[0], self.held.rows
        own, inside = self.seed_scores[rows, positive], self.seed.classes[rows] == positive
        low, high = own[~inside].mean(), own[inside].mean()
        return float(
            np.clip((scores[:, positive].mean() - low) / max(high - low, 1e-3), _RAREST, 1)
        )


# Fits a method and validates it; None if a class is too small to hold any of it out.
Fit = Callable[[Texts, Targets], Teacher | None]
