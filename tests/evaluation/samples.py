"""Labelled rows for the evaluation's tests."""

import json
import random
from pathlib import Path

from sasi.data.corpus import seed_path
from sasi.data.dataset import read_labelled


def seed_rows():
    return [json.loads(line) for line in seed_path().read_text("utf-8").splitlines()]


def _word(chance):
    return "".join(chance.choices("abcdefghij", k=5))


def easy_rows(count=60, classes=(0, 1), **columns):
    """Distinct texts whose class shows in one word. A column is a function of the row's index."""
    chance = random.Random(0)
    # With one word of their own, they would be near copies.
    words = [" ".join(_word(chance) for _ in range(5)) for _ in range(count)]
    return [
        {
            "text": f"it is so {'xyz'[i % len(classes) % 3] * (3 + i % len(classes))} "
            f"with the {words[i]} in it.",
            "label": classes[i % len(classes)],
            **{name: value(i) for name, value in columns.items()},
        }
        for i in range(count)
    ]


def save(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def dataset(folder, rows, name="data.jsonl", **options):
    return read_labelled([save(folder / name, rows)], **options)
