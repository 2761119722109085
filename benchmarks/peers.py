"""What users would pick instead: a scikit-learn pipeline, and fastText."""

import json
import re
import sys
import tempfile
from itertools import islice
from pathlib import Path

import joblib
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

_PUNCTUATION = re.compile(r"([^\w\s])")


def svm():
    shared = {"min_df": 2, "sublinear_tf": True}
    return make_pipeline(
        make_union(
            TfidfVectorizer(ngram_range=(1, 2), **shared),
            TfidfVectorizer(analyzer="char", ngram_range=(2, 5), **shared),
        ),
        LinearSVC(C=0.3, class_weight="balanced", random_state=0),
    )


class FastText:
    """Word pairs, 25 epochs, rate 0.3, 20 dimensions."""

    def fit(self, texts, labels):
        import fasttext

        self.classes, labels = np.unique(labels, return_inverse=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            for row in np.random.default_rng(0).permutation(len(texts)):  # some files are sorted
                file.write(f"__label__{labels[row]} {_words(texts[row])}\n")
            file.flush()
            self.model = fasttext.train_supervised(
                file.name, wordNgrams=2, epoch=25, lr=0.3, dim=20, thread=1, verbose=0
            )
        return self

    def predict(self, texts):
        labels, _ = self.model.predict([_words(text) for text in texts])
        return self.classes[[int(label.removeprefix("__label__")) for (label,) in labels]]


def _words(text):
    """fastText splits at spaces only, so punctuation is set apart first."""
    return _PUNCTUATION.sub(r" \1 ", text.lower()).replace("\n", " ")


def main(job, data, model=None):
    """The pipeline as the script that a user would write in place of a `sasi` command."""
    with Path(data).open(encoding="utf-8") as lines:
        rows = map(json.loads, lines)
        if job == "score":
            fitted = joblib.load(model)
            while batch := list(islice(rows, 5000)):
                scores = fitted.decision_function([row["text"] for row in batch]).tolist()
                for row, score in zip(batch, scores, strict=True):
                    print(json.dumps(row | {"score": score}))
            return
        texts, labels = zip(*((row["text"], row["label"]) for row in rows), strict=True)
    if job == "train":
        joblib.dump(svm().fit(texts, labels), model)
    else:
        print(np.mean(cross_val_predict(svm(), texts, np.array(labels), cv=5) == labels))


if __name__ == "__main__":
    main(*sys.argv[1:])
