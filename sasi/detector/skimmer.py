"""A linear model of hashed n-grams that guesses which texts the detector will score highly."""

from functools import cache

import numpy as np

from sasi.detector.shipped import FOLDER
from sasi.features.hashed import HashedView, sum_present
from sasi.features.ngrams import Characters, Words
from sasi.features.texts import Texts

PATH = FOLDER / "skimmer.npz"
VIEWS: list[HashedView] = [Words(1, 3), Characters(3, 5)]
_USUAL_CHARACTERS = 40  # added to every length, so that a very short text needs more evidence


def length_scale(texts: Texts) -> np.ndarray:
    return (np.diff(texts.tokens.character_offsets) + _USUAL_CHARACTERS) ** -0.5


@cache
def _weights() -> tuple[np.ndarray, float]:
    with np.load(PATH) as stored:
        return stored["tables"] * stored["steps"][:, None], float(stored["mean"])


def skim(texts: Texts) -> np.ndarray:
    """About the detector's verdict plus its tone."""
    tables, mean = _weights()
    sums = (sum_present(*view.hashes(texts), own) for view, own in zip(VIEWS, tables, strict=True))
    return mean + sum(sums) * length_scale(texts)
