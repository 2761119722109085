"""From a labelled seed, and perhaps a corpus, to a model."""

import numpy as np

from sasi.data.labels import FIRST_POSITIVE_LEVEL
from sasi.data.targets import INNER_FOLDS, HeldOut, Targets
from sasi.features.texts import Texts
from sasi.models.methods import Recipe
from sasi.models.model import Model
from sasi.progress import log
from sasi.text.word_classes import WordCounts
from sasi.training.expansion import expand
from sasi.training.fitting import fit_decider, fit_model, fit_unexpanded, pipeline_recipe
from sasi.training.plan import Plan
from sasi.training.pool import Pool
from sasi.training.seed import Seed

_MOST_LOST = 0.1  # of the training weight
_SUREST = 0.6  # the share that is kept of the added rows of the class that has fewest


def train(plan: Plan, seed: Seed, pool: Pool | None = None) -> Model:
    """Expand the seed from the pool as the plan says, then fit."""
    if not isinstance(plan.recipe(), Recipe):
        return fit_unexpanded(plan, seed, pool)
    texts, targets = seed.texts, seed.for_inner_folds()
    scores = targets.teacher_scores if targets.added.any() else None
    if pool is None:
        return _fit_student(plan, texts, targets, None, scores)
    additions = expand(plan, seed, pool)
    if additions.seed_scores is not None:
        scores = additions.seed_scores
    elif plan.expansion.strategy == "confident":
        log.info(f"Expansion stopped early: {additions.stopped}.")
    model = _fit_student(plan, *additions.grow(texts, targets), pool.counts, scores)
    model.record["expansion"] = additions.record(targets.scheme.classes)
    return model


def _fit_student(
    plan: Plan, texts: Texts, targets: Targets, counts: WordCounts | None, scores: np.ndarray | None
) -> Model:
    """Fit to rows of which a teacher scored some. `scores` are its own on the seed, out of fold."""
    if scores is None:
        return fit_model(plan, texts, targets, counts)
    if pipeline_recipe(plan).learner.fixed_calibration(targets):
        rows = _in_seed_shares(targets)
        return fit_model(plan, texts.take(rows), targets.take(rows), counts)
    rows = _held_out_rows(targets, plan.random_state)
    rows = rows[~np.isnan(scores[rows, 0])]
    if len(np.unique(targets.classes[rows])) < 2:
        return fit_model(plan, texts, targets, counts)
    rest = np.setdiff1d(np.flatnonzero(targets.weights), rows)
    trial = fit_decider(plan, texts.take(rest), targets.take(rest), counts)
    decisions = _without_leak(trial.decide(texts.take(rows)), targets.take(rows), scores[rows])
    del trial
    return fit_model(plan, texts, targets, counts, HeldOut(rows, decisions))


def _without_leak(decisions: np.ndarray, seed: Targets, scores: np.ndarray) -> np.ndarray:
    """Decisions on seed rows, as a student would make them if its teacher had never seen those.

    Where they correlate with the teacher's out-of-fold residual, the label has leaked through the
    added rows. That part is regressed out.
    """
    corrected = np.empty_like(decisions)
    for column, scored in enumerate(seed.scored):
        predicted = scores[:, scored]
        residual = seed.shares[:, scored] - predicted
        regressors = np.column_stack([residual, predicted, np.ones(len(seed))])
        leak = np.linalg.lstsq(regressors, decisions[:, column])[0][0]
        corrected[:, column] = decisions[:, column] - max(leak, 0) * (residual - residual.mean())
    return corrected


def _in_seed_shares(targets: Targets) -> np.ndarray:
    """The seed and the surest added rows, in the seed's class shares.

    A published voting rule has no threshold to adjust, so any other shares would tilt it.
    """
    classes, positive = targets.classes, targets.scheme.positive
    if positive is not None:
        classes = np.where(targets.levels >= FIRST_POSITIVE_LEVEL, positive, 1 - positive)
    seed = np.flatnonzero(~targets.added)
    sizes = np.bincount(classes[seed])
    offers = {c: np.flatnonzero(targets.added & (classes == c)) for c in np.flatnonzero(sizes)}
    times = _SUREST * min(len(rows) / sizes[c] for c, rows in offers.items())
    chosen = [
        rows[np.argsort(-targets.shares[rows, c], kind="stable")[: int(times * sizes[c])]]
        for c, rows in offers.items()
    ]
    return np.sort(np.concatenate([seed, *chosen]))


def _held_out_rows(targets: Targets, random_state: int) -> np.ndarray:
    """Whole folds of the seed to calibrate on: two, or more while they weigh little."""
    folds = [split.test for split in targets.inner_splits(random_state)][: INNER_FOLDS - 1]
    lost = np.cumsum([targets.weights[fold].sum() for fold in folds]) / targets.weights.sum()
    return np.concatenate([np.zeros(0, int), *folds[: max(2, int((lost <= _MOST_LOST).sum()))]])
