"""Fits a method to rows as they are given."""

from statistics import median_low
from typing import Any

import numpy as np

from sasi import __version__
from sasi.data.targets import HeldOut, Targets
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.learners.calibration import calibrate
from sasi.models.methods import Recipe
from sasi.models.model import Model, require_columns
from sasi.models.pipeline import Decider, Examples, Pipeline
from sasi.text.copies import KnownTexts
from sasi.text.sentences import split_sentences
from sasi.text.tokens import PUNCTUATION
from sasi.text.word_classes import WordCounts
from sasi.training.plan import Plan
from sasi.training.pool import Pool
from sasi.training.seed import Seed


def fit_decider(
    plan: Plan, texts: Texts, targets: Targets, background: WordCounts | None = None
) -> Decider:
    """The quick fit, with no inner validation: decisions, but no probabilities."""
    decider = fit_views(pipeline_recipe(plan), texts, targets, background)
    decider.learner.fit(decider.blocks(texts), targets)
    return decider


def fit_model(
    plan: Plan,
    texts: Texts,
    targets: Targets,
    background: WordCounts | None = None,
    held_out: HeldOut | None = None,
) -> Pipeline:
    """Fit, calibrate and choose the threshold.

    `background` is a corpus's word counts. Expansion passes `held_out`, decisions from its own
    folds: rows that a model labelled would leak the seed's labels into a validation on the seed.
    """
    if plan.prevalence is not None and targets.scheme.positive is None:
        raise SasiError("`prevalence=` is the share of the positive class, so it needs two classes")
    if np.count_nonzero(targets.weights @ targets.shares) < 2:
        raise SasiError("the rows that have any weight are of one class; give another class some")
    if not held_out and not targets.weights.all():
        counted = np.flatnonzero(targets.weights)
        texts, targets = texts.take(counted), targets.take(counted)
    recipe = pipeline_recipe(plan)
    decider = fit_views(recipe, texts, targets, background)
    learner, blocks = decider.learner, decider.blocks(texts)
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
    return Pipeline(
        decider.word_classes,
        decider.views,
        learner,
        targets.scheme,
        texts.settings,
        calibration,
        known_words if recipe.needs_known_words else None,
        Examples(texts.strings, targets.labels(), targets.added)
        if learner.shows_neighbours
        else None,
        make_record(plan, texts, targets),
        training_texts(plan, texts, targets),
    )


def pipeline_recipe(plan: Plan) -> Recipe:
    recipe = plan.recipe()
    assert isinstance(recipe, Recipe), "another kind of model has its own trainer"
    return recipe


def fit_unexpanded(plan: Plan, seed: Seed, pool: Pool | None = None) -> Model:
    """A model of any kind, from the seed's own rows."""
    recipe = plan.recipe()
    if not isinstance(recipe, Recipe):
        return recipe.train(plan, seed, pool)
    return fit_model(plan, seed.texts, seed.for_inner_folds(), pool.counts if pool else None)


def training_texts(plan: Plan, texts: Texts, targets: Targets) -> KnownTexts:
    """The texts whose labels a model has seen, also through those that it stacks or learns from."""
    others = [*plan.stack.values(), plan.expansion.teacher_model]
    known = [model.trained_on.sketches for model in others if model and model.trained_on]
    own = texts.take(np.flatnonzero(~targets.added))
    # A review is known by its labelled sentence.
    reviews = Texts(list(set(filter(None, own.column("source_text")))), texts.settings)
    return KnownTexts(np.unique(np.concatenate([own.sketches, reviews.sketches, *known]), axis=0))


def fit_views(
    recipe: Recipe, texts: Texts, targets: Targets, background: WordCounts | None
) -> Decider:
    """A decider with its views fitted, and its learner not yet."""
    require_columns([key for view in recipe.views for key in view.needs], texts.rows)
    decider = Decider(texts.word_classes(background), recipe.views, recipe.learner)
    for view in decider.views:
        view.fit(texts.with_word_classes(decider.word_classes), targets)
    return decider


def make_record(plan: Plan, texts: Texts, targets: Targets) -> dict[str, Any]:
    given, own = targets.classes[~targets.added], np.flatnonzero(~targets.added)
    sample = [texts.strings[row] for row in own[:: 1 + len(own) // 100]] or [""]
    counts = np.bincount(given, minlength=len(targets.scheme.classes)).tolist()
    return {
        "version": __version__,
        "method": plan.method,
        "options": plan.options() | {"keep_label_tags": texts.settings.keep_label_tags},
        "labels": targets.scheme.describe(),
        "data": {
            "rows": len(given),
            "classes": dict(zip(map(str, targets.scheme.classes), counts, strict=True)),
            "added_rows": int(targets.added.sum()),
            "usual_sentences": median_low(len(split_sentences(text[:5000])) for text in sample),
            "names_replaced": texts.tokens.names_replaced,
        },
    }
