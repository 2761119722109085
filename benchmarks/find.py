"""The detector on corpora that people labelled, with no labels and with all.

python -m benchmarks.find [CORPORA_DIR] [export] [haystack] [unlabelled] [all-labels] [CORPUS ...]

With no vectors cached, all take about half an hour on two cores.
"""

import random
from functools import cache

import numpy as np
from sklearn.metrics import roc_auc_score

import sasi
from benchmarks.accuracy import SHORT_ENGLISH_SARCASM, files
from benchmarks.common import chosen, corpus, table
from sasi.data.folds import assign_folds
from sasi.reports.tables import short
from sasi.text.sentences import split_sentences

DRAWS, SARCASTIC, TOP = 5, 60, 30
EVERY_ROW = 500_000  # as a budget
POSTS = ("sarcasm-v2-gen", "isarcasm-en", "semeval2018", "acl2014-irony")


def labelled(name, test=False):
    """A corpus's training rows, or its test rows if it has any; each with `truth`."""
    data = corpus(name)[test] or corpus(name)[0]
    truths = data.scheme.encode(data.labels) == data.scheme.positive
    return [row | {"truth": bool(truth)} for row, truth in zip(data.rows, truths, strict=True)]


def keeping(rows, *keys):
    return [{key: row[key] for key in ("text", "truth", *keys) if key in row} for row in rows]


def export(draw):
    """The regular reviews of amazon-sarcasm, and 60 of its sarcastic ones."""
    reviews, lots = labelled("amazon-sarcasm"), random.Random(draw)
    rows = [row for row in reviews if not row["truth"]]
    rows += lots.sample([row for row in reviews if row["truth"]], SARCASTIC)
    return lots.sample(rows, len(rows))


@cache
def haystack():
    """The regular reviews' sentences and the marked ones, and each one's fold, by product."""
    marked, rows = [row for row in labelled("amazon-sentences") if row["truth"]], []
    for review in labelled("amazon-sarcasm"):
        sentences = split_sentences(review["text"])
        if review["truth"]:
            plain = " ".join(review["text"].split())
            inside = [row for row in marked if " ".join(row["text"].split()) in plain]
            marked = [row for row in marked if row not in inside]
            sentences = [row["text"] for row in inside]
        rows += [review | {"text": s, "source_text": " ".join(sentences)} for s in sentences]
    rows += marked
    products = np.unique([row["group"] for row in rows], return_inverse=True)[1]
    return rows, assign_folds(truths(rows).astype(int), products, 2, 0)


def truths(rows):
    return np.array([row["truth"] for row in rows])


def decisions(rows):
    return sasi.load("builtin").predict_proba(rows)[:, 1]


def found_share(rows):
    """The share of sarcastic rows among those that `sasi find` lists."""
    return np.mean([record["truth"] for record in sasi.find(rows, TOP, budget=EVERY_ROW)])


def top_share(rows, scores, top):
    """Ties count by their share, as if broken at random."""
    truth, last = truths(rows), np.sort(scores)[-top]
    above = scores > last
    return (truth[above].sum() + (top - above.sum()) * truth[scores == last].mean()) / top


def low_stars(rows):
    return -np.array([row["stars"] for row in rows])


def mean_and_error(values):
    return f"{short(np.mean(values))} ± {short(np.std(values, ddof=1) / len(values) ** 0.5)}"


def exports():
    draws = list(map(export, range(DRAWS)))
    yield "stars alone", mean_and_error([top_share(r, low_stars(r), TOP) for r in draws])
    for keys in ((), ("stars",)):
        shares = [found_share(keeping(rows, *keys)) for rows in draws]
        yield ", ".join(["text", *keys]), mean_and_error(shares)


def haystacks():
    rows, folds = haystack()
    ways = {"stars alone": low_stars(rows), "each sentence alone": decisions(keeping(rows))}
    ways["in its review"] = decisions(keeping(rows, "source_text"))
    ways["in its review, with stars"] = decisions(
        keeping(rows, "source_text", "stars", "stars_out_of")
    )
    for name, scores in ways.items():
        parts = [np.flatnonzero(folds == fold) for fold in (0, 1)]
        tops = [top_share([rows[n] for n in part], scores[part], 50) for part in parts]
        yield name, short(roc_auc_score(truths(rows), scores)), short(np.mean(tops))


def unlabelled():
    """Where a corpus has a test file, that alone: iSarcasm's training file trained the detector."""
    corpora = [keeping(labelled(name, test=True)) for name in POSTS]
    areas = [roc_auc_score(truths(rows), decisions(rows)) for rows in corpora]
    yield *map(short, areas), short(np.mean(areas))


def all_labels():
    options, figures = {"method": "finder", "settings": {"stars": False}}, []
    for name in chosen(SHORT_ENGLISH_SARCASM):
        figures.append(sasi.evaluate(**files(name), **options)["finder"]["macro_f1"])
        yield name, short(figures[-1])
    yield "mean", short(np.mean(figures))


PARTS = {
    "export": (exports, "Export: sarcastic share of the top 30", ["ranked by", "share"]),
    "haystack": (haystacks, "Haystack, no labels", ["ranked by", "AUC", "a fold's top 50"]),
    "unlabelled": (unlabelled, "AUC with no labels", [*POSTS, "mean"]),
    "all-labels": (all_labels, "Macro-F1 from the text alone, all labels", ["corpus", "finder"]),
}

if __name__ == "__main__":
    for part in chosen(PARTS):
        rows, title, headings = PARTS[part]
        table(title, headings, rows())
