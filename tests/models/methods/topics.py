"""Invented texts whose class one word gives away."""

import json
from dataclasses import replace

import numpy as np

from sasi.training.fitting import fit_model
from sasi.training.plan import Plan
from tests.samples import seed_of

CUES = {"plain": ("soup", "bread"), "sarcastic": ("rain", "cloud"), "work": ("desk", "memo")}
FILLER = ("the", "a", "was", "so", "very", "my", "this", "and", "today", "again", "here", "now")


def topics(rows, classes=2, seed=0):
    random = np.random.default_rng(seed)
    labels = [list(CUES)[row % classes] for row in range(rows)]
    texts = [
        " ".join(random.permutation([*random.choice(FILLER, random.integers(2, 7)), *CUES[label]]))
        for label in labels
    ]
    return texts, labels


def write_topics(path, rows, classes=2, seed=0):
    pairs = zip(*topics(rows, classes, seed), strict=True)
    path.write_text("".join(json.dumps({"text": t, "label": y}) + "\n" for t, y in pairs))
    return path


def fit(method, texts, labels, weights=None, shares=None, **settings):
    seed = seed_of(texts, labels, weights)
    texts, targets = seed.texts, seed.targets
    if shares is not None:
        targets = replace(targets, shares=shares)
    return fit_model(Plan(method, settings), texts, targets)


def predicted(model, texts):
    return [model.scheme.classes[index] for index in model.predict(texts).classes]
