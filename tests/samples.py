"""Small data for tests, from the bundled seed and corpus."""

import json

from sasi.data.corpus import corpus_path, seed_path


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
