"""`enhanced-knn` on texts that their own tags label, and the tags that go together.

python -m benchmarks.tags [CORPORA_DIR]
"""

import sasi
from benchmarks.accuracy import figure
from benchmarks.common import CORPORA, table

CHOICES = {
    # Nearly every #not or #yeahright there has #sarcasm beside it.
    "tweets-hashtags": ({"kind": "hashtags", "min_count": 50, "several": "rarest"}, 200),
    "tweets-emoji": ({}, 500),
    "tweets-sentiment": ({"kind": "smileys", "min_count": 50}, 200),
}
PUBLISHED = {"unit_length": False}
PEERS = {
    "raw distance": sasi.MethodClassifier("enhanced-knn", PUBLISHED),
    "naive-bayes": "naive-bayes",
}
FIGURES = {"macro-F1": "macro_f1", "accuracy": "accuracy", "top-5 accuracy": "top_5_accuracy"}
PAIRS, FOLDS = 5, 10


def tables(path, choice, per_class):
    options = choice | {"per_class": per_class, "folds": FOLDS, "binary": True}
    tagged = sasi.label_by_tags(path, eval=True, **options)
    classes, many, binary = tagged.tables
    yield classes

    peers = sasi.evaluate(tagged.rows, PEERS, FOLDS, labels="classes")
    for name in PEERS:
        many.rows.append([name, *(figure(peers[name], FIGURES[h]) for h in many.headings[1:])])
    yield many

    _, *means = sasi.label_by_tags(path, settings=PUBLISHED, **options).tables[-1].rows[-2]
    binary.rows.append(["mean, raw distance", *means])
    yield binary

    yield from sasi.label_by_tags(path, related=True, pairs=PAIRS, **choice).tables[1:]


if __name__ == "__main__":
    for name, choice in CHOICES.items():
        print(f"\n## {name}")
        for each in tables(CORPORA / f"{name}.jsonl", *choice):
            table(each.title, each.headings, each.rows)
