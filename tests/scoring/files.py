"""Models and files for the tests of scoring."""

import json
from pathlib import Path

from sasi.data.corpus import corpus_path, seed_path
from sasi.files.reading import read_records

SEED = list(read_records(seed_path()))
REVIEWS = list(read_records(corpus_path()))
SARCASTIC = "Great for people who like their tea cold."

_MODELS = {}


def write(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read(path):
    return list(read_records(path))


def numbered(count, start=0):
    """Short rows, all different."""
    return [
        {"id": n, "text": f"{SEED[n % len(SEED)]['text'][:40]} x{n}"}
        for n in range(start, start + count)
    ]


def train(sasi, labels=None, method="hybrid", path="model.sasi"):
    """A model of the bundled seed, with its five levels renamed to `labels`. Fitted only once."""
    if (labels, method) not in _MODELS:
        names = dict(enumerate(labels or range(1, 6), 1))
        rows = [{"text": row["text"], "label": names[row["label"]]} for row in SEED]
        run = sasi("train", write("seed.jsonl", rows), "--out", path, "--method", method)
        assert run.code == 0, run.err
        _MODELS[labels, method] = Path(path).read_bytes()
    Path(path).write_bytes(_MODELS[labels, method])
    return path
