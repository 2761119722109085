"""Labels on top of a finder: logistic regression whose prior is the finder as it stands.

So one label moves it a little, labels of one class move it the right way, and thousands take over.
"""

from dataclasses import dataclass, replace

import numpy as np

from sasi.data.folds import assign_folds
from sasi.data.labels import LabelReading
from sasi.data.targets import INNER_FOLDS, HeldOut, Split, Targets
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.finding.model import Finder, Head
from sasi.learners.calibration import Calibration, calibrate
from sasi.models.methods import hybrid
from sasi.models.pipeline import Decider
from sasi.training.fitting import fit_views, make_record, training_texts
from sasi.training.plan import Plan
from sasi.training.seed import Seed

# Before any label, the log odds are taken to be _SLOPE * decision + _INTERCEPT.
_SLOPE, _INTERCEPT, _THRESHOLD = 2.4, -3.5, 0.3
# Prior variances, in log odds: of the intercept; of the starter's slope, the title's, the stars'
# and the n-grams'; and, to choose from, of all the vector's weights together.
_KNOWN_VARIANCES = (4.0, 0.4, 0.02, 1.0, 2.0)
_VECTOR_VARIANCES = (6.0, 20.0, 60.0, 200.0)
_ENOUGH_TO_CALIBRATE, _ENOUGH_TO_TUNE = 10, 100  # labels of the rarer class


def usual_calibration(reading: LabelReading, intercept: float = _INTERCEPT) -> Calibration:
    prior = [0.95, 0.05] if reading.positive else [0.05, 0.95]
    return Calibration(reading.positive, prior, _SLOPE, [intercept], _THRESHOLD)


def teach(finder: Finder, plan: Plan, seed: Seed) -> Finder:
    """A new finder, from one that has seen no label."""
    reading = seed.targets.reading
    if reading.positive is None:
        raise SasiError(
            f"finder tells sarcastic texts from others, but the labels are {reading.describe()}; "
            "merge them into two classes, or use the method encoder"
        )
    if not len(counted := np.flatnonzero(seed.targets.weights)):
        raise SasiError("no labelled row has any weight; give some a weight above 0")
    seed = seed.take(counted)
    targets = seed.for_inner_folds()
    rarer = np.bincount(targets.classes[~targets.added], minlength=2).min()
    ngrams, said = None, np.zeros(len(seed))
    if rarer >= _ENOUGH_TO_TUNE:
        ngrams, said = _fit_ngrams(seed.texts, targets, plan.random_state)

    rows = _features(finder, seed.texts, said)
    head, width = finder.head, len(finder.head.labels)
    known = [_INTERCEPT, _SLOPE, _SLOPE * head.title, _SLOPE * head.stars, 0.0]
    prior = np.append(known, np.zeros(width))
    best = _fit(rows, targets, prior, _VECTOR_VARIANCES[0], prior)
    for variance in _VECTOR_VARIANCES[1:] if rarer >= _ENOUGH_TO_TUNE else ():
        if (freer := _fit(rows, targets, prior, variance, best.weights)).loss >= best.loss:
            break
        best = freer

    intercept, (slope, title, stars, wording) = best.weights[0], best.weights[1:5] / _SLOPE
    calibration = usual_calibration(reading, float(intercept))
    if rarer >= _ENOUGH_TO_CALIBRATE:
        own = np.flatnonzero(~targets.added)
        held = HeldOut(own, (best.left_out[own, None] - intercept) / _SLOPE)
        calibration = calibrate(held, targets, plan.prevalence)
    labels = best.weights[5:] / _SLOPE
    return replace(
        finder,
        head=Head(head.starter, head.bias, labels, slope, title, stars, wording),
        calibration=calibration,
        reading=reading,
        record=make_record(plan, seed.texts, targets),
        ngrams=ngrams,
        trained_on=training_texts(plan, seed.texts, targets),
    )


def _fit_ngrams(texts: Texts, targets: Targets, random_state: int) -> tuple[Decider, np.ndarray]:
    """hybrid, and its decision on each row from a fit that left the row out."""
    few = len(np.unique(targets.clusters)) < INNER_FOLDS
    clusters = np.arange(len(texts)) if few else targets.clusters
    folds = assign_folds(targets.classes, clusters, INNER_FOLDS, random_state)
    splits = [Split(*map(np.flatnonzero, (folds != n, folds == n))) for n in np.unique(folds)]
    decider = fit_views(hybrid(), texts, targets, None)
    held = decider.learner.fit_and_validate(decider.blocks(texts), targets, splits)
    return decider, held.decisions[np.argsort(held.rows), 0]


def _features(finder: Finder, texts: Texts, ngrams: np.ndarray) -> np.ndarray:
    """Rows x (1, the starter's value, the title's, the stars', the n-grams', the pooled vector)."""
    plain = replace(finder, head=replace(finder.head, title=1.0, stars=1.0))
    batches = []
    for layout in finder.layouts(texts.rows):
        vectors = finder.reader.vectors(layout.units)
        wording, rest, title, stars, _ = plain.assess_read(layout, vectors).parts.T
        pooled = layout.pooled(vectors)
        known = np.ones(len(pooled)), wording + rest, title, stars, np.zeros(len(pooled))
        batches.append(np.column_stack([*known, pooled]).astype(np.float32))
    rows = np.vstack(batches)
    rows[:, 4] = ngrams
    return rows


@dataclass(frozen=True)
class _Fit:
    weights: np.ndarray
    left_out: np.ndarray  # each row's log odds had it been left out, to a first approximation
    loss: float  # of those


def _fit(
    rows: np.ndarray, targets: Targets, prior: np.ndarray, variance: float, start: np.ndarray
) -> _Fit:
    """The likeliest weights, by Newton's method."""
    from scipy.linalg import cho_factor, cho_solve, solve_triangular
    from scipy.special import expit

    truth, counts = targets.shares[:, targets.reading.positive], targets.weights
    width = len(prior) - len(_KNOWN_VARIANCES)
    pull = 1 / np.append(_KNOWN_VARIANCES, np.full(width, variance / width))

    def loss(logits: np.ndarray) -> float:
        return float(counts @ (np.logaddexp(0, logits) - truth * logits))

    def objective(weights: np.ndarray) -> float:
        return loss(rows @ weights.astype(np.float32)) + pull @ (weights - prior) ** 2 / 2

    weights = start
    for _ in range(30):
        logits = (rows @ weights.astype(np.float32)).astype(float)
        chances = expit(logits)
        errors = (counts * (chances - truth)).astype(np.float32)
        scaled = rows * np.sqrt(counts * chances * (1 - chances)).astype(np.float32)[:, None]
        factor = cho_factor(scaled.T @ scaled + np.diag(pull), lower=True)
        gradient = errors @ rows + pull * (weights - prior)
        step = cho_solve(factor, gradient)
        if step @ gradient < 1e-3:
            break
        while objective(weights - step) > objective(weights) and np.abs(step).max() > 1e-9:
            step /= 2
        weights = weights - step
    whitened = solve_triangular(factor[0].astype(np.float32), rows.T, lower=True)
    doubt = np.einsum("wr,wr->r", whitened, whitened)
    leverage = np.minimum(doubt * counts * chances * (1 - chances), 0.99)
    left_out = logits + doubt * errors / (1 - leverage)
    return _Fit(weights, left_out, loss(left_out))
