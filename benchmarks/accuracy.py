"""Macro-F1 on sixteen corpora, beside the peers and on the same folds.

python -m benchmarks.accuracy [CORPORA_DIR] [COLUMN ...] [CORPUS ...]
"""

from importlib.util import find_spec

import numpy as np

from benchmarks.common import chosen, corpus, table
from benchmarks.peers import FastText, svm
from sasi.evaluation.evaluate import evaluate, yardstick_for
from sasi.evaluation.splits import make_folds
from sasi.reports.tables import short
from sasi.training.plan import Plan

SHORT_ENGLISH_SARCASM = (
    "amazon-sentences",
    "semeval2018",
    "sarcasm-v1",
    "sarcasm-v2-gen",
    "sarcasm-v2-rq",
    "sarcasm-v2-hyp",
    "headlines",
    "acl2014-irony",
    "isarcasm-en",
)
OTHERS = (
    "amazon-sarcasm",
    "semeval2018-b",
    "isarcasm-ar",
    "irosva-es",
    "satire",
    "offensive",
    "waimai",
)
PEERS = {"SVM": svm, "fastText": FastText}
PLANS = {
    "hybrid": Plan("hybrid"),
    "encoder": Plan("encoder"),
    "sasi": Plan("sasi"),
    "axis": Plan("sasi", {"axis_only": True}),
    "sasi-2010": Plan("sasi-2010"),
}


def peer_metrics(make, training, test):
    folds = make_folds(training, test)
    predicted = np.empty(len(folds.tested), int)
    for split in folds.splits:
        texts, classes = folds.training.texts, folds.training.targets.classes
        model = make().fit(texts.take(split.train).strings, classes[split.train])
        predicted[split.test] = model.predict(folds.testing.texts.take(split.test).strings)
    return yardstick_for(folds).measure(predicted, np.eye(len(training.reading.classes))[predicted])


def measure(column, name):
    if column in PEERS:
        return peer_metrics(PEERS[column], *corpus(name))
    if column == "encoder" and not (name in SHORT_ENGLISH_SARCASM and find_spec("transformers")):
        return None
    return evaluate({column: PLANS[column]}, *corpus(name)).results[column].metrics


def rows(columns, names):
    scores = {}
    for name in names:
        found = {column: measure(column, name) for column in columns}
        scores[name] = [metrics["macro_f1"] if metrics else np.nan for metrics in found.values()]
        hybrid = found.get("hybrid")
        more = (hybrid.error("macro_f1"), hybrid["f1"], hybrid["accuracy"]) if hybrid else ()
        yield name, *cells([*scores[name], *more])
    if english := [scores[name] for name in names if name in SHORT_ENGLISH_SARCASM]:
        yield f"mean of the first {len(english)}", *cells(np.mean(english, axis=0))
    yield "mean", *cells(np.mean(list(scores.values()), axis=0))


def cells(values):
    return ["" if np.isnan(value) else short(value) for value in values]


if __name__ == "__main__":
    columns = chosen([*PEERS, *PLANS])
    more = ["hybrid's error", "its F1", "its accuracy"] * ("hybrid" in columns)
    names = chosen([*SHORT_ENGLISH_SARCASM, *OTHERS])
    table("Macro-F1", ["corpus", *columns, *more], rows(columns, names))
