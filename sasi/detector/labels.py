"""Labels on top of the detector: logistic regression whose prior is the detector as it ships.

So one label moves it a little, labels of one class move it the right way, and thousands take over.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from sasi.data.folds import assign_folds
from sasi.data.targets import INNER_FOLDS, HeldOut, Split, Targets
from sasi.detector.model import BASELINE, Correction, Detector, calibration_at
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.learners.calibration import calibrate
from sasi.models.methods import hybrid
from sasi.models.pipeline import Decider
from sasi.progress import log
from sasi.training.fitting import fit_views, make_record, training_texts
from sasi.training.plan import Plan
from sasi.training.seed import Seed

# Prior variances, in log-odds: of the intercept, and of `Correction.known`; and, to choose from,
# of all the vector's weights together.
_KNOWN_VARIANCES = (4.0, 0.01, 0.1, 2.0)
_VECTOR_VARIANCES = (3.0, 10.0, 30.0, 100.0)
_MANY = 100  # labels of the rarer class, from which settings are chosen and n-grams join in
# Log-odds; how far labels that may be no random sample move the base rate. The threshold is
# strict already, so a few noes at the top of a list must not silence the rest.
_SHIFTS = -0.2, 0.7
CONTRARY = (
    "the labels contradict the detector: those marked as sarcastic sound more sincere than the "
    "others. If they are the wrong way round, name the sarcastic one with `positive=`"
)
_FEWEST_CONTRARY, _CONTRARY_GAP = 3, 1.5  # labels of each class; log-odds between their medians


def teach(detector: Detector, plan: Plan, seed: Seed, for_export: bool = False) -> Detector:
    """A new detector, from one that has seen no label.

    Labels `for_export` were picked by rank or by hand, so their share of sarcasm is not the
    export's. Otherwise it is taken for the share in use, unless the plan gives a prevalence.
    """
    if not len(counted := np.flatnonzero(seed.targets.weights)):
        raise SasiError("no labelled row has any weight; give some a weight above 0")
    seed = seed.take(counted)
    texts, targets = seed.texts, seed.for_inner_folds()
    record, labelled = make_record(plan, texts, targets), training_texts(plan, texts, targets)
    if not seed.targets.validates.all():  # picked on the page, where a sentence stands for a review
        texts, targets = _as_reviews(texts, targets)
    readings = detector.read(texts)
    parts = detector.parts(readings, texts)
    networks = Counter(reading.network for reading in readings if reading.network)
    if not networks:
        raise SasiError("the labelled texts hold nothing but markup; check `text_column=`")
    network = networks.most_common(1)[0][0]
    before = BASELINE + parts.sum(axis=1)
    if _runs_against(before, targets):
        log.warning(f"Note that {CONTRARY}.")

    width = network.head[0].shape[1]
    correction = Correction(network.name, np.zeros(len(_KNOWN_VARIANCES) - 1), np.zeros(width))
    rows = correction.features(readings, parts, texts)
    many = np.bincount(targets.classes[~targets.added], minlength=2).min() >= _MANY
    if many:
        correction.ngrams, rows[:, 2] = _fit_ngrams(texts, targets, plan.random_state)
    rows = np.column_stack([np.ones(len(rows), "f4"), rows])
    best = _fit(rows, before, targets, _VECTOR_VARIANCES[0], np.zeros(rows.shape[1]), many)
    for variance in _VECTOR_VARIANCES[1:] if many else ():
        if (freer := _fit(rows, before, targets, variance, best.weights, many)).loss >= best.loss:
            break
        best = freer

    shift = float(best.weights[0])
    correction.known, correction.weights = np.split(best.weights[1:], [len(correction.known)])
    if many and not for_export:
        own = np.flatnonzero(~targets.added)
        held = HeldOut(own, best.left_out[own, None] - shift)
        calibration = calibrate(held, targets, plan.prevalence)
    else:
        if for_export or plan.prevalence:
            shift = float(np.clip(shift, *_SHIFTS))
        calibration = calibration_at(detector.scheme, plan.prevalence, shift)
    return replace(
        detector, calibration=calibration, correction=correction, record=record, labelled=labelled
    )


def _as_reviews(texts: Texts, targets: Targets) -> tuple[Texts, Targets]:
    """Each review once, and sarcastic if any of its labelled sentences is."""
    rows = [{"text": row} if isinstance(row, str) else dict(row) for row in texts.rows]
    places: dict[tuple[str, float | None], int] = {}
    for place in np.argsort(targets.shares[:, targets.scheme.positive], kind="stable").tolist():
        rows[place]["text"] = rows[place].pop("source_text", "") or rows[place]["text"]
        places[rows[place]["text"], rows[place].get("stars")] = place
    kept = np.array(sorted(places.values()))
    return Texts([rows[place] for place in kept], texts.settings), targets.take(kept)


def contradicts(detector: Detector, seed: Seed) -> bool:
    return _runs_against(detector.predict(seed.texts).decisions[:, 0], seed.targets)


def _runs_against(decisions: np.ndarray, targets: Targets) -> bool:
    is_positive = targets.classes == targets.scheme.positive
    yes, no = decisions[is_positive], decisions[~is_positive]
    enough = min(len(yes), len(no)) >= _FEWEST_CONTRARY
    return enough and bool(np.median(no) - np.median(yes) > _CONTRARY_GAP)


def _fit_ngrams(texts: Texts, targets: Targets, random_state: int) -> tuple[Decider, np.ndarray]:
    """hybrid, and its decision on each row from a fit that left the row out."""
    few = len(np.unique(targets.clusters)) < INNER_FOLDS
    clusters = np.arange(len(texts)) if few else targets.clusters
    folds = assign_folds(targets.classes, clusters, INNER_FOLDS, random_state)
    splits = [Split(*map(np.flatnonzero, (folds != n, folds == n))) for n in np.unique(folds)]
    decider = fit_views(hybrid(), texts, targets, None)
    held = decider.learner.fit_and_validate(decider.blocks(texts), targets, splits)
    return decider, held.decisions[np.argsort(held.rows), 0]


@dataclass(frozen=True)
class _Fit:
    weights: np.ndarray
    left_out: np.ndarray  # each row's log-odds had it been left out, to a first approximation
    loss: float  # of those


def _fit(
    rows: np.ndarray,
    offsets: np.ndarray,
    targets: Targets,
    variance: float,
    weights: np.ndarray,
    frees_slope: bool,
) -> _Fit:
    """The likeliest weights on top of the detector's log-odds, by Newton's method."""
    from scipy.linalg import cho_factor, cho_solve, solve_triangular
    from scipy.special import expit

    truth, counts = targets.shares[:, targets.scheme.positive], targets.weights
    width = len(weights) - len(_KNOWN_VARIANCES)
    precision = 1 / np.append(_KNOWN_VARIANCES, np.full(width, variance / width))
    precision[1] /= 25 if frees_slope else 1

    def logits_at(weights: np.ndarray) -> np.ndarray:
        return offsets + rows @ weights.astype(np.float32)

    def loss(logits: np.ndarray) -> float:
        return float(counts @ (np.logaddexp(0, logits) - truth * logits))

    def objective(weights: np.ndarray) -> float:
        return loss(logits_at(weights)) + precision @ weights**2 / 2

    for _ in range(30):
        chances = expit(logits := logits_at(weights))
        errors = (counts * (chances - truth)).astype(np.float32)
        scaled = rows * np.sqrt(counts * chances * (1 - chances)).astype(np.float32)[:, None]
        factor = cho_factor(scaled.T @ scaled + np.diag(precision), lower=True)
        gradient = errors @ rows + precision * weights
        step = cho_solve(factor, gradient)
        if step @ gradient < 1e-3:
            break
        while objective(weights - step) > objective(weights) and np.abs(step).max() > 1e-9:
            step /= 2
        weights = weights - step
    whitened = solve_triangular(factor[0].astype(np.float32), rows.T, lower=True)
    variances = np.einsum("wr,wr->r", whitened, whitened)
    leverage = np.minimum(variances * counts * chances * (1 - chances), 0.99)
    left_out = logits + variances * errors / (1 - leverage)
    return _Fit(weights, left_out, loss(left_out))
