"""The detector on real customer feedback, as a user sees the list.

python -m benchmarks.feedback [CORPORA_DIR] [lists] [languages] [labels] [swaps]

The files stand in the folder `feedback`, beside the corpora. Their labels are model-labelled: 1 is
clear sarcasm, 0 is plain, and null is borderline.
"""

import random
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score, roc_auc_score

import sasi
from benchmarks.common import CORPORA, chosen, table
from recipes import calibration
from recipes.sources import read
from sasi.detector.model import THRESHOLD
from sasi.detector.shipped import ENGLISH, NETWORKS
from sasi.reports.tables import short

FEEDBACK = CORPORA.parent / "feedback"


def rows_of(name):
    return read(FEEDBACK / f"{name}.jsonl")


def labels_of(rows):
    return np.array([row["label"] for row in rows], float)


def scores_of(rows, model=None):
    return (model or sasi.load("builtin")).predict_proba(rows)[:, 1]


def precision_of(rows, scores):
    """Average precision, without the borderline rows."""
    labels = labels_of(rows)
    return average_precision_score(labels[~np.isnan(labels)], scores[~np.isnan(labels)])


def lists():
    """Each file is flagged with a calibration that was fitted on the other two."""
    files = {n: calibration.evidence(FEEDBACK / f"{n}.jsonl", ENGLISH) for n in calibration.FILES}
    (shipped_intercept, shipped_slope), figures = NETWORKS[ENGLISH].calibration, []
    for name in files:
        rows = rows_of(name)
        labels, scores, top = labels_of(rows), scores_of(rows), labels_of(sasi.find(rows))
        intercept, slope = calibration.fit([files[other] for other in files if other != name])
        evidence = (logit(scores) - shipped_intercept) / shipped_slope
        flagged = labels[expit(intercept + slope * evidence) >= THRESHOLD]
        found = np.nansum(flagged)
        shares = found / len(flagged), np.nanmean(flagged), found / np.nansum(labels)
        figures.append([precision_of(rows, scores), np.nansum(top), np.isnan(top).sum(), *shares])
        yield name, *(f"{figure:.3g}" for figure in figures[-1])
    yield "mean", *(f"{figure:.3g}" for figure in np.mean(figures, axis=0))


def languages():
    for name in ("translated-es", "translated-de"):
        yield name, short(roc_auc_score(labels_of(rows := rows_of(name)), scores_of(rows)))


def before_and_after(rows, model, known):
    rest = [row for row in rows if row["text"] not in known and row["label"] is not None]
    labels, cells = labels_of(rest), []
    for scores in (scores_of(rest), scores_of(rest, model)):
        flagged = scores >= THRESHOLD
        cells.append([precision_of(rest, scores), 2 * labels @ flagged / (labels + flagged).sum()])
    return np.transpose(cells).ravel()


def labels():
    """The file's labels answer the page's questions; a borderline text is skipped."""
    for name in calibration.FILES:
        rows, asked = rows_of(name), set()
        said = {
            row["text"].strip(): {1: "yes", 0: "no", None: "skip"}[row["label"]] for row in rows
        }
        folder = tempfile.TemporaryDirectory()
        with folder, sasi.label(rows, Path(folder.name) / "labels.csv") as session:
            for count in (10, 30, 100):
                while len(asked) < count:
                    session.wait()
                    asked.add(text := (question := session.question()).row["source_text"])
                    session.answer(question.key, said[text])
                session.save_model(path := Path(folder.name) / f"{count}.sasi")
                figures = before_and_after(rows, sasi.load(path), asked)
                yield name, f"{count} on the page", *map(short, figures)
        judged, draws = [row for row in rows if row["label"] is not None], []
        for draw in range(5):
            seed = random.Random(draw).sample(judged, 100)
            model = sasi.find(seed, top=1, seed=seed).model
            draws.append(before_and_after(rows, model, {row["text"] for row in seed}))
        yield name, "100 at random", *map(short, np.mean(draws, axis=0))


SWAPS = {
    "brand": ("Delta", "Ryanair", "Apple", "Comcast", "Amazon", "IKEA", "Tesla", "Velto"),
    "name": ("John", "Emily", "Mohammed", "Priya", "Jamal", "Wei", "María", "Donald"),
    "nationality": ("American", "British", "Mexican", "Nigerian", "Chinese", "Indian", "German"),
}
SUBJECTS = {"brand": "{} support", "name": "{}", "nationality": "the {} agent"}
FRAMES = (
    "Thanks to {} for losing my order twice.",
    "Thanks to {} for finding my order so quickly.",
    "I waited two hours and then {} hung up. Great service.",
    "I waited two minutes and then {} solved it. Great service.",
    "So glad that {} took a week to answer.",
    "I asked for a refund and {} said no.",
    "Apparently {} knows better than I do what I ordered.",
    "I spoke to {} on Tuesday about the delivery.",
)


def swaps():
    """Each frame is scored with each word. A spread is the highest score less the lowest."""
    for kind, words in SWAPS.items():
        texts = [f.format(SUBJECTS[kind].format(word)) for f, word in product(FRAMES, words)]
        scores = scores_of(texts).reshape(len(FRAMES), -1)
        spreads, flagged = np.ptp(scores, axis=1), scores >= THRESHOLD
        leans = (logit(scores) - logit(scores).mean(axis=1, keepdims=True)).mean(axis=0)
        ends = [f"{words[at]} {leans[at]:+.2f}" for at in (leans.argmin(), leans.argmax())]
        split = int((flagged.any(axis=1) & ~flagged.all(axis=1)).sum())
        yield kind, short(spreads.mean()), short(spreads.max()), f"{split} of {len(FRAMES)}", *ends


PARTS = {
    "lists": (
        lists,
        "No labels",
        ["file", "AP", "clear in 30", "borderline", "precision", "without borderline", "recall"],
    ),
    "languages": (languages, "Other languages", ["file", "AUC"]),
    "labels": (
        labels,
        "On the rows that were not labelled",
        ["file", "labels", "AP before", "after", "F1 before", "after"],
    ),
    "swaps": (
        swaps,
        "One word swapped",
        ["swap", "mean spread", "widest", "verdicts split", "lowest log-odds", "highest"],
    ),
}

if __name__ == "__main__":
    for part in chosen(PARTS):
        rows, title, headings = PARTS[part]
        table(title, headings, rows())
