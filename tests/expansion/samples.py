"""Texts where a corpus helps: each class has many words, and a small seed sees few of them."""

import json
from pathlib import Path

import numpy as np

_LETTERS = list("abcdefghijklmnopqrstuvwxyz")


def _vocabulary(seed, size):
    return ["".join(word) for word in np.random.default_rng(seed).choice(_LETTERS, (size, 5))]


def invent(count, seed, names=(0, 1), shares=None):
    """Rows of one sentence: four words of the class's own, among four common ones."""
    random, common = np.random.default_rng(seed), _vocabulary(0, 40)
    own = [_vocabulary(1 + index, 200) for index in range(len(names))]
    rows = []
    for index in random.choice(len(names), count, p=shares):
        words = [*random.choice(own[index], 4), *random.choice(common, 4)]
        text = " ".join(random.permutation(words)).capitalize() + "."
        rows.append({"text": text, "label": names[index]})
    return rows


def unlabelled(rows):
    return [{key: cell for key, cell in row.items() if key != "label"} for row in rows]


def save(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def load(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]
