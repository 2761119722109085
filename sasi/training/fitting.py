"""Fits a method to rows as they are given."""

from typing import Any

import numpy as np

from sasi import __version__
from sasi.data.targets import HeldOut, Targets
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.features.view import require_columns
from sasi.learners.calibration import calibrate
from sasi.models.methods import Recipe
from sasi.models.model import Examples, Model
from sasi.models.pipeline import Decider
from sasi.text.tokens import PUNCTUATION
from sasi.text.word_classes import WordCounts
from sasi.training.plan import Plan


def fit_decider(
    plan: Plan, texts: Texts, targets: Targets, background: WordCounts | None = None
) -> Decider:
    """The quick fit, with no inner validation: decisions, but no probabilities."""
    scorer = fit_views(plan.recipe(), texts, targets, background)
    scorer.learner.fit(scorer.blocks(texts), targets)
    return scorer


def fit_model(
    plan: Plan,
    texts: Texts,
    targets: Targets,
    background: WordCounts | None = None,
    held_out: HeldOut | None = None,
) -> Model:
    """Fit, calibrate and choose the threshold.

    `background` is a corpus's word counts. Expansion passes `held_out`, decisions from its own
    folds: rows that a model labelled know too much of the seed to be validated against it.
    """
    if plan.prevalence is not None and targets.reading.positive is None:
        raise SasiError("--prevalence is the share of the positive class, so it needs two classes")
    if np.count_nonzero(targets.weights @ targets.shares) < 2:
        raise SasiError("the rows that have any weight are of one class; give another class some")
    if not held_out and not targets.weights.all():
        counted = np.flatnonzero(targets.weights)
        texts, targets = texts.take(counted), targets.take(counted)
    recipe = plan.recipe()
    scorer = fit_views(recipe, texts, targets, background)
    learner, blocks = scorer.learner, scorer.blocks(texts)
    calibration = learner.fixed_calibration(targets)
    if not (calibration or held_out) and (splits := targets.inner_splits(plan.random_state)):
        held_out = learner.fit_and_validate(blocks, targets, splits)
    else:
        learner.fit(blocks, targets)
    if not calibration:
        # With nothing to hold out, the training rows must do.
        held_out = held_out or HeldOut(np.arange(len(targets)), learner.decide(blocks))
        calibration = calibrate(held_out, targets, plan.prevalence)
    tokens = texts.tokens
    known_words = np.unique(tokens.words[tokens.kinds != PUNCTUATION])
    return Model(
        targets.reading,
        texts.settings,
        scorer,
        calibration,
        known_words if recipe.needs_known_words else None,
        Examples(texts.strings, targets.labels(), targets.added)
        if learner.shows_neighbours
        else None,
        _record(plan, texts, targets),
    )


def fit_views(
    recipe: Recipe, texts: Texts, targets: Targets, background: WordCounts | None
) -> Decider:
    """A scorer with its views fitted, and its learner not yet."""
    require_columns(recipe.views, texts)
    scorer = Decider(texts.word_classes(background), recipe.views, recipe.learner)
    for view in scorer.views:
        view.fit(texts.with_word_classes(scorer.classes), targets)
    return scorer


def _record(plan: Plan, texts: Texts, targets: Targets) -> dict[str, Any]:
    given = targets.classes[~targets.added]
    counts = np.bincount(given, minlength=len(targets.reading.classes)).tolist()
    return {
        "version": __version__,
        "method": plan.method,
        "options": plan.options() | {"keep_label_tags": texts.settings.keep_label_tags},
        "labels": targets.reading.describe(),
        "data": {
            "rows": len(given),
            "classes": dict(zip(map(str, targets.reading.classes), counts, strict=True)),
            "added_rows": int(targets.added.sum()),
            "names_replaced": texts.tokens.names_replaced,
        },
    }
