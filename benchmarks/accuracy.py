"""Macro-F1 on sixteen corpora, beside the peers and on the same folds.

python -m benchmarks.accuracy [CORPORA_DIR] [COLUMN ...] [CORPUS ...]
"""

import numpy as np

import sasi
from benchmarks.common import CORPORA, chosen, table
from benchmarks.peers import FastText, svm
from sasi.reports.tables import short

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
METHODS = {
    "SVM": svm(),
    "fastText": FastText(),
    "hybrid": "hybrid",
    "encoder": "encoder",
    "sasi": "sasi",
    "axis": sasi.MethodClassifier("sasi", {"axis_only": True}),
    "sasi-2010": "sasi-2010",
}
OF_HYBRID = {"macro_f1_error": "hybrid's error", "f1": "its F1", "accuracy": "its accuracy"}


def files(name):
    """What `evaluate` needs of a corpus: its official split, if it has one."""
    if (whole := CORPORA / f"{name}.jsonl").exists():
        return {"data": whole}
    return {"data": CORPORA / f"{name}.train.jsonl", "test": CORPORA / f"{name}.test.jsonl"}


def figure(row, name):
    return f"{short(row[name])} ± {short(row[name + '_error'])}"


def rows(columns, names):
    scores = {}
    for name in names:
        measured = [c for c in columns if c != "encoder" or name in SHORT_ENGLISH_SARCASM]
        methods = {column: METHODS[column] for column in measured}
        found = sasi.evaluate(**files(name), methods=methods, jobs=1)
        scores[name] = [found[c]["macro_f1"] if c in measured else np.nan for c in columns]
        more = [found["hybrid"][figure] for figure in OF_HYBRID] if "hybrid" in columns else []
        yield name, *cells([*scores[name], *more])
    if english := [scores[name] for name in names if name in SHORT_ENGLISH_SARCASM]:
        yield f"mean of the first {len(english)}", *cells(np.mean(english, axis=0))
    yield "mean", *cells(np.mean(list(scores.values()), axis=0))


def cells(values):
    return ["" if np.isnan(value) else short(value) for value in values]


if __name__ == "__main__":
    columns = chosen(METHODS)
    more = [*OF_HYBRID.values()] * ("hybrid" in columns)
    names = chosen([*SHORT_ENGLISH_SARCASM, *OTHERS])
    table("Macro-F1", ["corpus", *columns, *more], rows(columns, names))
