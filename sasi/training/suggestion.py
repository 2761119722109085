"""Picks the corpus texts whose labels would teach a model most.

With few labels, a linear model is little more than the difference between its classes' mean
vectors. A teacher can guess that difference over the whole corpus, so each pick is the text that
brings the labelled rows' difference nearest to the guess (kernel herding). A text like one that
is picked already brings it no nearer, which keeps the picks varied.
"""

from typing import cast

import numpy as np
from scipy import sparse

from sasi.data.targets import Targets
from sasi.errors import SasiError
from sasi.features.texts import first_distinct
from sasi.features.view import Block
from sasi.files.rows import Row
from sasi.learners.scaling import TfIdf
from sasi.models.methods import hybrid
from sasi.models.pipeline import Decider
from sasi.progress import log
from sasi.training.pool import Pool
from sasi.training.seed import Seed
from sasi.training.teacher import with_traits

PICKS = LIKELIEST, VARIED = "likeliest", "varied"
_RARE = 0.25  # a share of positives


def suggest(seed: Seed, pool: Pool, count: int, way: str | None) -> list[Row]:
    """Up to `count` of the pool's texts, the most useful first, none a near copy of another."""
    if not len(pool.sample):
        raise _nothing_new(pool)
    texts, targets, teacher = seed.texts, seed.targets, with_traits(seed, pool)
    positive = targets.scheme.positive
    if way == LIKELIEST and positive is None:
        raise SasiError("among many classes there are no positives to pick; give `pick='varied'`")
    if way is None and positive is not None:
        chosen = targets.take(np.flatnonzero(targets.validates))  # picked rows inflate the share
        way = LIKELIEST if not len(chosen) or chosen.prior[positive] < _RARE else VARIED
    teacher.learner.fit(teacher.blocks(texts), targets)
    decisions = teacher.decide(pool.sample)
    if way == LIKELIEST:
        log.info("Picking the likeliest positives; `pick='varied'` picks texts of all kinds.")
        order = np.argsort(-decisions[:, 0], kind="stable")
        picks = order[first_distinct(pool.sample.sketches[order], count)]
    else:
        recipe = hybrid()
        student = Decider(teacher.word_classes, recipe.views, recipe.learner)
        vectors = unit_vectors(student.blocks(texts.extend(pool.sample)))
        picks = pick(vectors, targets, decisions, count)
    if not len(picks):
        raise _nothing_new(pool)
    return cast(list[Row], pool.sample.take(picks).rows)


def _nothing_new(pool: Pool) -> SasiError:
    return SasiError(f"the corpus has no {pool.unit} that the seed lacks; give it unlabelled ones")


_SHARPNESS = 0.8  # of the guessed labels, for each standard deviation of the teacher's decisions
# Texts on offer for each pick. The best of many more is an outlier, and teaches less.
_CHOICE = 8
_OVERSHOOT = 1.3  # soft guesses understate the difference between the classes
_NEAR_COPY = 0.6  # a cosine


def unit_vectors(blocks: list[Block]) -> sparse.csr_array:
    """The sparse views side by side, as a linear model would see them."""
    parts = [
        TfIdf.of(block.matrix, 1).apply(block.matrix) * block.weight
        for block in blocks
        if sparse.issparse(block.matrix)
    ]
    vectors = sparse.hstack(parts, "csr")
    lengths = np.sqrt(vectors.power(2).sum(axis=1)) + 1e-9
    return sparse.diags_array(1 / lengths, dtype=np.float32) @ vectors


def pick(vectors: sparse.csr_array, seed: Targets, decisions: np.ndarray, count: int) -> np.ndarray:
    """Places among the corpus texts, best first. `vectors` holds the seed's rows, then theirs."""
    labelled, corpus = vectors[: len(seed)], vectors[len(seed) :]
    by_feature, mean = sparse.csr_array(vectors.T), corpus.mean(axis=0)
    to_mean, mean_square = corpus @ mean, mean @ mean

    def project(rows: sparse.csr_array, signs: np.ndarray) -> np.ndarray:
        """Each corpus text's product with a signed sum of rows, all measured from the mean."""
        total = rows.T @ signs
        return corpus @ total - mean @ total - np.outer(to_mean - mean_square, signs.sum(axis=0))

    guesses = _signs(_guess(decisions, seed))
    aim = _OVERSHOOT * project(corpus, guesses) / len(guesses)
    reached = project(labelled, _signs(seed.shares[:, seed.scored]))
    is_free = np.ones(len(guesses), bool)
    # The seed's size picks the texts on offer, so that the next round sees others.
    on_offer = np.random.default_rng(len(seed)).permutation(len(guesses)) < _CHOICE * count
    picks: list[int] = []
    while len(picks) < count and is_free.any():
        gains = (guesses * ((len(seed) + len(picks) + 1) * aim - reached)).sum(axis=1)
        choice = is_free & on_offer
        best = int(np.where(choice if choice.any() else is_free, gains, -np.inf).argmax())
        to_seed, cosines = np.split((corpus[[best]] @ by_feature).toarray()[0], [len(seed)])
        is_free &= cosines < _NEAR_COPY
        is_free[best] = False
        if to_seed.max() < _NEAR_COPY:
            reached += np.outer(cosines - to_mean - to_mean[best] + mean_square, guesses[best])
            picks.append(best)
    return np.array(picks, int)


def _guess(decisions: np.ndarray, seed: Targets) -> np.ndarray:
    """Soft labels from ranks and spread alone: a small seed cannot calibrate a model."""
    shares = seed.prior[seed.scored]
    cuts = [np.quantile(column, 1 - s) for column, s in zip(decisions.T, shares, strict=True)]
    return (1 + np.tanh(_SHARPNESS * (decisions - cuts) / (decisions.std(axis=0) + 1e-9))) / 2


def _signs(shares: np.ndarray) -> np.ndarray:
    """Each row's part in the difference between a class's mean and that of the rest."""
    prior = shares.mean(axis=0).clip(1e-3, 1 - 1e-3)
    return (shares / prior - (1 - shares) / (1 - prior)).astype(np.float32) / 2
