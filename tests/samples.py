"""Small data for tests, from the bundled seed and corpus."""

import json
from dataclasses import replace

from sasi.data.corpus import corpus_path, seed_path
from sasi.data.dataset import read_labelled
from sasi.training.seed import Seed


def _read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


SEED, CORPUS = seed_path(), corpus_path()
ROWS = _read(SEED)
TEXTS = [row["text"] for row in ROWS]
LEVELS = [row["label"] for row in ROWS]
FLAGS = [int(level >= 3) for level in LEVELS]
MOODS = [
    "sarcastic" if row["label"] >= 3 else "glad" if row["stars"] > 3 else "cross" for row in ROWS
]
REVIEWS = [row["text"] for row in _read(CORPUS)]


def seed_of(rows, labels=None, weights=None):
    """Rows or texts as training takes them."""
    rows = [row if isinstance(row, dict) else {"text": row} for row in rows]
    if labels is not None:
        rows = [row | {"label": label} for row, label in zip(rows, labels, strict=True)]
    seed = Seed.of(read_labelled(rows))
    return seed if weights is None else Seed(seed.texts, replace(seed.targets, weights=weights))
