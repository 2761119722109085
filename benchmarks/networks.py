"""The four networks and the three shallow baselines, at their defaults, beside `hybrid`.

    python -m benchmarks.networks [CORPORA_DIR [CORPUS...]]

Of five folds, the two larger corpora are tested on the first alone, to save time.
"""

import time

import sasi
from benchmarks.accuracy import figure, files
from benchmarks.common import chosen, corpus, table
from sasi.reports.tables import short

ALL_FOLDS = {"headlines": False, "sarcasm-v2-gen": False, "acl2014-irony": True}
METHODS = ("cnn", "lstm", "cnn-lstm", "lstm-cnn", "naive-bayes", "logistic", "forest", "hybrid")
HEADINGS = ("method", "accuracy", "precision", "recall", "F1", "macro-F1", "CPU seconds a fold")


def rows(name):
    given = files(name)
    if not ALL_FOLDS[name]:
        records, first = (
            corpus(name)[0].originals,
            sasi.evaluate(given["data"], "majority").folds[0],
        )
        training, test = ([records[row] for row in side] for side in first)
        given = {"data": training, "test": test}
    for method in METHODS:
        start = time.process_time()
        result = sasi.evaluate(**given, method=method, jobs=1)
        seconds = (time.process_time() - start) / len(result.folds)
        figures = result[method]
        yield [
            f"`{method}`",
            figure(figures, "accuracy"),
            *(short(figures[name]) for name in ("precision", "recall", "f1")),
            figure(figures, "macro_f1"),
            f"{seconds:.1f}",
        ]


if __name__ == "__main__":
    for name in chosen(ALL_FOLDS):
        table(name, HEADINGS, rows(name))
