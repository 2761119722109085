"""How mocking a passage sounds to a frozen encoder: a shrunk linear discriminant between the
starter's sarcastic lines and its sincere ones, among which the passages themselves stand."""

import numpy as np

from recipes.network import Network
from recipes.sources import starter

_WEAK_NEGATIVES = 0.25  # the passages' share of the sincere mean, and of the covariance
_GROWTH = 0.35  # how far the sarcastic mean moves towards the highest passages
_SHRINKAGE = 1.5
# Real texts hold far more plain description than the starter, and fewer look-alikes of sarcasm.
_KIND_WEIGHTS = {
    **dict.fromkeys([(0, "technical"), (0, "plot")], 3.0),
    **dict.fromkeys([(0, "complaint"), (0, "humour"), (0, "question")], 0.25),
    **dict.fromkeys([(1, "understatement"), (1, "hyperbole")], 0.25),
}


def tone_of(passages: list[str], frozen: Network) -> np.ndarray:
    """In standard deviations of the passages, from their mean."""
    rows = starter()
    seed, own = (
        frozen.read(texts, with_head=False).cpu().numpy()
        for texts in ([row["text"] for row in rows], passages)
    )
    centre, spread = seed.mean(axis=0), seed.std(axis=0) + 1e-6
    seed, own = ((vectors - centre) / spread for vectors in (seed, own))
    seed, own = (x / np.sqrt(np.square(x).mean(axis=1, keepdims=True)) for x in (seed, own))
    labels = np.array([row["label"] for row in rows])
    weights = np.array([_KIND_WEIGHTS.get((row["label"], row["device"]), 1.0) for row in rows])
    sincere, sarcastic = (np.average(seed, 0, weights * (labels == label)) for label in (0, 1))
    means = np.array([seed[labels == label].mean(axis=0) for label in (0, 1)])

    usual, scatter = own.mean(axis=0), np.cov(own.T)
    shared = _WEAK_NEGATIVES * scatter + (1 - _WEAK_NEGATIVES) * np.cov((seed - means[labels]).T)
    plain = _WEAK_NEGATIVES * usual + (1 - _WEAK_NEGATIVES) * sincere

    def tones(sarcastic: np.ndarray) -> np.ndarray:
        direction = np.linalg.solve(shared + _SHRINKAGE * np.eye(len(shared)), sarcastic - plain)
        return (own - usual) @ direction / np.sqrt(direction @ scatter @ direction)

    # One round of growing the seed, as in SASI: the highest passages join the sarcastic lines.
    sureness = np.exp(2 * np.minimum(tones(sarcastic), 3))
    return tones(sarcastic + _GROWTH * sureness @ (own - usual) / sureness.sum())
