"""The four networks and the three shallow baselines, at their defaults, beside `hybrid`.

    python -m benchmarks.networks [CORPORA_DIR [CORPUS...]]

Of five folds, the two larger corpora are tested on the first alone, to save time.
"""

import time

from benchmarks.common import chosen, corpus, table
from sasi.evaluation.evaluate import evaluate
from sasi.evaluation.splits import make_folds
from sasi.reports.tables import short, with_error
from sasi.training.plan import Plan

ALL_FOLDS = {"headlines": False, "sarcasm-v2-gen": False, "acl2014-irony": True}
METHODS = ("cnn", "lstm", "cnn-lstm", "lstm-cnn", "naive-bayes", "logistic", "forest", "hybrid")
HEADINGS = ("method", "accuracy", "precision", "recall", "F1", "macro-F1", "CPU seconds a fold")


def rows(name):
    training, test = corpus(name)
    if not ALL_FOLDS[name]:
        split = make_folds(training).splits[0]
        training, test = training.take(split.train), training.take(split.test)
    for method in METHODS:
        start = time.process_time()
        evaluation = evaluate({method: Plan(method)}, training, test)
        seconds = (time.process_time() - start) / len(evaluation.folds.splits)
        figures = evaluation[method]
        yield [
            f"`{method}`",
            with_error(figures, "accuracy"),
            *(short(figures[figure]) for figure in ("precision", "recall", "f1")),
            with_error(figures, "macro_f1"),
            f"{seconds:.1f}",
        ]


if __name__ == "__main__":
    for name in chosen(ALL_FOLDS):
        table(name, HEADINGS, rows(name))
