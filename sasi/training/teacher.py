"""The model that labels the corpus, with what the seed's folds say of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from sasi.data.labels import label_key
from sasi.data.targets import HeldOut, Targets
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.learners.calibration import USUAL_SLOPE, Calibration, calibrate
from sasi.learners.ranking import roc_auc
from sasi.models.methods import Recipe, hybrid
from sasi.models.model import Model, has_seen
from sasi.models.pipeline import Decider
from sasi.text.word_classes import WordCounts
from sasi.training.fitting import fit_unexpanded, fit_views, pipeline_recipe
from sasi.training.plan import Plan
from sasi.training.pool import Pool
from sasi.training.seed import Seed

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


def find_teacher(plan: Plan, seed: Seed, pool: Pool) -> Teacher | None:
    """The plan's teacher, of any kind; with none named, hybrid with the corpus's traits."""
    own, saved = plan.teacher_plan(), plan.expansion.teacher_model
    texts, targets = seed.texts, seed.for_inner_folds()
    if own is None:
        return _validated(with_traits(seed, pool), texts, targets, plan.random_state)
    if not saved and isinstance(own.recipe(), Recipe):
        return validated_method(own, pool.counts, texts, targets)
    model = saved or fit_unexpanded(own, seed, pool)
    decide = partial(_log_odds, model, _matching_classes(model, targets))
    unseen = np.flatnonzero(~has_seen(model, texts))
    if saved and saved.trained_on and 2 * len(unseen) > len(texts):
        fair = len(np.unique(targets.classes[unseen])) > 1
        return (
            Teacher(decide, targets, HeldOut(unseen, decide(texts.take(unseen)))) if fair else None
        )
    # It knows the seed's labels, so it is cross-validated: trained again without each fold.
    if not (splits := targets.inner_splits(plan.random_state)):
        return None
    refits = ((fit_unexpanded(own, seed.take(s.train), pool), texts.take(s.test)) for s in splits)
    held = [_log_odds(refit, targets.scored, test) for refit, test in refits]
    return Teacher(decide, targets, HeldOut.gather(splits, held))


def _matching_classes(model: Model, targets: Targets) -> list[int]:
    """The model's class for each that is scored. Of two, the positive ones go together."""
    theirs, ours = model.scheme, targets.scheme
    if theirs.positive is not None and ours.positive is not None:
        return [theirs.positive]
    keys = [label_key(name) for name in theirs.classes]
    wanted = [label_key(ours.classes[scored]) for scored in targets.scored]
    if not set(wanted) <= set(keys):
        raise SasiError(
            f"the teacher knows {theirs.describe()}, but the seed has {ours.describe()}; "
            "give `teacher=` a model of the seed's classes"
        )
    return [keys.index(key) for key in wanted]


def _log_odds(model: Model, classes: list[int], texts: Texts) -> np.ndarray:
    """Any model's probabilities, on about the scale of a learner's decisions."""
    shares = model.predict(texts.rows).probabilities[:, classes].clip(1e-6, 1 - 1e-6)
    return np.log(shares / (1 - shares)) / USUAL_SLOPE


def with_traits(seed: Seed, pool: Pool) -> Decider:
    """Unfitted hybrid, with the corpus's traits as further views."""
    decider = fit_views(hybrid(), seed.texts, seed.targets, pool.counts)
    decider.views += pool.traits.views() if pool.traits else []
    return decider


def validated_method(
    plan: Plan, counts: WordCounts, texts: Texts, targets: Targets
) -> Teacher | None:
    decider = fit_views(pipeline_recipe(plan), texts, targets, counts)
    return _validated(decider, texts, targets, plan.random_state)


def _validated(
    decider: Decider, texts: Texts, targets: Targets, random_state: int
) -> Teacher | None:
    if not (splits := targets.inner_splits(random_state)):
        return None
    held = decider.learner.fit_and_validate(decider.blocks(texts), targets, splits)
    return Teacher(decider.decide, targets, held)
