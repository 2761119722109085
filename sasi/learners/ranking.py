"""Figures of a ranking, from the positives and negatives counted in steps of falling score."""

import numpy as np


def score_steps(scores: np.ndarray, positive: np.ndarray, most: int) -> tuple[np.ndarray, int]:
    """Each row's step, the highest scores first, and the number of steps.

    Each score of a positive row is a step, and so is each gap between them, which loses nothing.
    Of more than `most` such scores, an even selection is taken.
    """
    marks = np.unique(-scores[positive])
    if len(marks) > most:
        marks = marks[np.linspace(0, len(marks) - 1, most).astype(int)]
    above = np.searchsorted(marks, -scores)
    return 2 * above + (np.append(marks, np.nan)[above] == -scores), 2 * len(marks) + 1


def ratio(part: np.ndarray, whole: np.ndarray, undefined: float = 0.0) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), undefined), where=whole > 0)


def precision_by_step(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    found = positives.cumsum(axis=0)
    return ratio(found, found + negatives.cumsum(axis=0))


def average_precision(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """The mean precision at each positive's score. Tied rows are flagged together."""
    summed = (positives * precision_by_step(positives, negatives)).sum(axis=0)
    return ratio(summed, positives.sum(axis=0), np.nan)


def roc_auc(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """The chance that a positive outranks a negative. A tie counts half."""
    wins = (negatives * (positives.cumsum(axis=0) - positives / 2)).sum(axis=0)
    return ratio(wins, positives.sum(axis=0) * negatives.sum(axis=0), np.nan)


def precision_at_recalls(
    positives: np.ndarray, negatives: np.ndarray, recalls: np.ndarray
) -> np.ndarray:
    """The precision at the first step that reaches each recall."""
    found = positives.cumsum()
    steps = np.searchsorted(found, recalls * found[-1] * (1 - 1e-12))
    return precision_by_step(positives, negatives).ravel()[steps]


def top_k_credit(classes: np.ndarray, probabilities: np.ndarray, k: int) -> np.ndarray:
    """Whether each row's class is among its k likeliest; in a tie, the chance that it is."""
    own = probabilities[np.arange(len(classes)), classes][:, None]
    places_left = k - (probabilities > own).sum(axis=1)
    return np.clip(places_left / (probabilities == own).sum(axis=1), 0, 1)
