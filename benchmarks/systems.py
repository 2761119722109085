"""star-sentiment, implicit-display, bow, irony-svm, the lexicon builder and satire.

python -m benchmarks.systems [CORPORA_DIR] [stars|implicit|bow|lexicon|irony|satire ...]
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import sasi
from benchmarks.accuracy import figure, files
from benchmarks.common import CORPORA, chosen, corpus, table, texts_of
from benchmarks.tweet_vectors import write_vectors
from sasi.papers.lexicon import SCORINGS
from sasi.papers.word_lists import read_valences
from sasi.reports.tables import short

MPQA = CORPORA / "upstream/mpqa/subjectivity_lexicon.tff"
TWEETS = CORPORA / "tweets-sentiment.jsonl"
FIGURES = ("precision", "recall", "f1", "macro_f1")
HEADINGS = ("precision", "recall", "F1", "macro-F1")


def cells(row):
    return [figure(row, name) for name in FIGURES]


def names_in(result):
    return [row["method"] for row in result if row["method"] != "all-positive"]


def side_by_side(title, found, folds):
    """The figures on the test file, beside the F1 on the training file by which to choose."""
    within = {row["method"]: figure(row, "f1") for row in folds}
    rows = [(name, within.get(name, ""), *cells(found[name])) for name in names_in(found)]
    table(title, ("", "training F1", *HEADINGS), rows)


def ablation(name, method):
    """On the test file, and in folds of the training file."""
    given = files(name)
    return [
        sasi.evaluate(given["data"], method, test=test, ablation=True, jobs=1)
        for test in (given["test"], None)
    ]


def stars(folder):
    methods = ("star-sentiment", "sasi", "all-positive")
    found = sasi.evaluate(**files("amazon-sentences"), methods=methods, jobs=1)
    table("amazon-sentences", ("method", *HEADINGS), [(n, *cells(found[n])) for n in methods])


def implicit(folder):
    names = ("amazon-sentences", "amazon-sarcasm", "semeval2018", "isarcasm-en", "sarcasm-v2-gen")
    sets = {name: files(name) for name in names}
    for name in ("airlines", "shop-short", "shop-long"):
        path = CORPORA.parent / f"feedback/{name}.jsonl"  # a rule learns nothing, so needs no folds
        sets[f"{name}, model-labelled"] = {"data": path, "test": path}
    rows = []
    for name, given in sets.items():
        rule, chance = sasi.evaluate(**given, methods=["implicit-display", "all-positive"], jobs=1)
        ranking = (figure(rule, each) for each in ("roc_auc", "average_precision"))
        rows.append((name, *cells(rule), *ranking, short(chance["precision"]), short(chance["f1"])))
    more = "AUC", "average precision", "positives", "F1 of all-positive"
    table("implicit-display", ("corpus", *HEADINGS, *more), rows)


def bow(folder):
    names = ["sarcasm-v1", "sarcasm-v2-gen", "offensive", "waimai", "irosva-es", "isarcasm-ar"]
    rows = []
    for name in [*names, "tweets-sentiment"]:
        found = sasi.evaluate(**files(name), method="bow", jobs=1)
        start = name, figure(found["bow"], "macro_f1")
        for label, own in found.to_json()["methods"]["bow"]["per_class"].items():
            own |= {f"{key}_error": error for key, error in own["standard_errors"].items()}
            rows.append(
                (*start, label, f"{own['support']:,}", *(figure(own, f) for f in FIGURES[:3]))
            )
            start = "", ""
    table("bow", ("corpus", "macro-F1", "class", "rows", *HEADINGS[:3]), rows)


def lexicon(folder):
    mpqa, rows = read_valences(MPQA), []
    variants = {"": {}, "--counts": {"presence": False}, "--top 0": {"top": None}}
    for scoring in SCORINGS:
        for name, options in variants.items():
            entries = sasi.build_lexicon(TWEETS, scoring=scoring, **options)
            agree = [e["score"] * mpqa[e["word"]] > 0 for e in entries if e["word"] in mpqa]
            share = np.mean(agree)
            error = np.sqrt(share * (1 - share) / len(agree))
            sizes = f"{len(entries):,}", f"{len(agree):,}"
            rows.append((scoring, name, *sizes, f"{share:.1%} ± {error:.1%}"))
    table("sasi lexicon", ("scoring", "options", "words", "also in MPQA", "signs agree"), rows)


def irony(folder):
    sources = {"VADER (default)": {}, "no sentiment": {"lexicon": "none"}}
    sources["MPQA"] = {"lexicon": MPQA}
    for scoring in SCORINGS:
        sasi.build_lexicon(TWEETS, scoring=scoring, out=(path := folder / f"{scoring}.csv"))
        sources[f"sasi lexicon, {scoring}"] = {"lexicon": path}
    sasi.train(TWEETS, "bow").save(folder / "sentiment.model")
    sources["a sentiment model on clauses"] = {"sentiment_model": folder / "sentiment.model"}
    vectors = folder / "vectors.txt"
    words = write_vectors(texts_of("tweets-sentiment") + texts_of("tweets-emoji"), vectors)
    for pooling in ("mean", "sum"):
        sources[f"VADER, {pooling} of vectors"] = {"vectors": vectors, "pooling": pooling}
    methods = {name: sasi.MethodClassifier("irony-svm", own) for name, own in sources.items()}
    given = files("semeval2018")
    folds = sasi.evaluate(given["data"], methods, jobs=1)
    # This one is too slow for folds.
    methods["VADER, RBF kernel"] = sasi.MethodClassifier("irony-svm", {"kernel": "rbf"})
    found = sasi.evaluate(**given, methods=methods, jobs=1)
    side_by_side(f"irony-svm (vectors of {words:,} words)", found, folds)

    found, folds = ablation("semeval2018", "irony-svm")
    rows = [(n, figure(folds[n], "f1"), figure(found[n], "f1")) for n in names_in(found)]
    table("the sweep of k: F1", ("", "training file, five folds", "test file"), rows)


def satire(folder):
    found, folds = ablation("satire", "satire")
    side_by_side("satire", found, folds)
    rows = []
    for added in ("", "+lex", "+val", "+all"):
        pair = f"BNS{added}", f"BIN{added}"
        gains = [each.compare(*pair)["f1"] for each in (found, folds)]
        said = [f"{short(gain['difference'])} ± {short(gain['standard_error'])}" for gain in gains]
        rows.append((" - ".join(pair), *said))
    table("BNS over BIN: F1", ("", "test file", "training file, five folds"), rows)

    # Untitled articles are nearly all real news, and the result must not rest on that.
    test = corpus("satire")[1].originals
    checks = {
        "with every title removed": [{"text": r["text"], "label": r["label"]} for r in test],
        "only those with a title": [row for row in test if row.get("title")],
    }
    found = sasi.evaluate(files("satire")["data"], "satire", test=checks)
    rows = [(name, *cells(part["satire"])) for name, part in found.tests.items()]
    table("satire's defaults on other test rows", ("test articles", *HEADINGS), rows)


def main():
    parts = {part.__name__: part for part in (stars, implicit, bow, lexicon, irony, satire)}
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen(parts):
            start = time.process_time()
            parts[name](Path(folder))
            print(f"\n{name}: {time.process_time() - start:.0f} s of CPU time")


if __name__ == "__main__":
    main()
