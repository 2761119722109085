"""star-sentiment, bow, irony-svm, the lexicon builder and satire on public corpora.

python -m benchmarks.systems [CORPORA_DIR] [stars|bow|lexicon|irony|satire ...]
"""

import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from benchmarks.common import CORPORA, chosen, corpus, figure, table
from benchmarks.tweet_vectors import write_vectors
from sasi.data.dataset import read_corpus
from sasi.evaluation.evaluate import evaluate
from sasi.evaluation.lineup import ablation_plans
from sasi.features.texts import Texts, TextSettings
from sasi.files.writing import write_rows
from sasi.models.file import save_model
from sasi.papers.lexicon import SCORINGS, build_lexicon, find_sides
from sasi.papers.word_lists import read_valences
from sasi.training.fitting import fit_model
from sasi.training.plan import Plan

MPQA = CORPORA / "upstream/mpqa/subjectivity_lexicon.tff"
FIGURES = ("precision", "recall", "f1", "macro_f1")
HEADINGS = ("precision", "recall", "F1", "macro-F1")


def cells(figures, names=FIGURES):
    return [figure(figures, name) for name in names]


def settled(result):
    choice = result.models[0].learner.choice
    size = f"k {choice.k:,}, " if choice.k else ""
    return f"{size}C {choice.cost:g}" + ", balanced" * choice.balanced


def compare(title, plans, training, test, too_slow=()):
    """A table of plans, with the F1 by which to choose among them and the figures that follow."""
    folds = evaluate({name: plans[name] for name in plans if name not in too_slow}, training)
    found = evaluate(plans, training, test, keep_models=True)
    within = {name: cells(result.metrics, ["f1"])[0] for name, result in folds.results.items()}
    rows = [(n, within.get(n, ""), *cells(r.metrics), settled(r)) for n, r in found.results.items()]
    table(title, ("", "training F1", *HEADINGS, "chosen"), rows)
    return found, folds


def stars(folder):
    plans = {name: Plan(name) for name in ("star-sentiment", "sasi", "all-positive")}
    found = evaluate(plans, *corpus("amazon-sentences"))
    table("amazon-sentences", ("method", *HEADINGS), [(n, *cells(found[n])) for n in plans])


def bow(folder):
    names = ["sarcasm-v1", "sarcasm-v2-gen", "offensive", "waimai", "irosva-es", "isarcasm-ar"]
    rows = []
    for name in [*names, "tweets-sentiment"]:
        metrics = evaluate({"bow": Plan("bow")}, *corpus(name))["bow"]
        for label, figures in metrics.per_class.items():
            support = f"{metrics.support[label]:,}"
            rows.append(("", "", label, support, *cells(figures, FIGURES[:3])))
        first = len(rows) - len(metrics.per_class)
        rows[first] = (name, *cells(metrics, ["macro_f1"]), *rows[first][2:])
    table("bow", ("corpus", "macro-F1", "class", "rows", *HEADINGS[:3]), rows)


def tweet_lexicon(scoring, **options):
    tweets = corpus("tweets-sentiment")[0]
    sides = find_sides(tweets.reading.classes)[tweets.reading.encode(tweets.labels)]
    return build_lexicon(Texts(tweets.rows), sides, scoring, **options)


def lexicon(folder):
    mpqa, rows = read_valences(MPQA), []
    for scoring in SCORINGS:
        for name, options in {
            "": {},
            "--counts": {"presence": False},
            "--top 0": {"top": 0},
        }.items():
            entries = tweet_lexicon(scoring, **options)
            agree = [e.score * mpqa[e.word] > 0 for e in entries if e.word in mpqa]
            share = np.mean(agree)
            error = np.sqrt(share * (1 - share) / len(agree))
            sizes = f"{len(entries):,}", f"{len(agree):,}"
            rows.append((scoring, name, *sizes, f"{share:.1%} ± {error:.1%}"))
    table("sasi lexicon", ("scoring", "options", "words", "also in MPQA", "signs agree"), rows)


def irony(folder):
    sources = {"VADER (default)": {}, "no sentiment": {"lexicon": "none"}}
    sources["MPQA"] = {"lexicon": MPQA}
    for scoring in SCORINGS:
        write_rows(path := folder / f"{scoring}.csv", map(asdict, tweet_lexicon(scoring)))
        sources[f"sasi lexicon, {scoring}"] = {"lexicon": path}
    tweets = prepare_dataset(corpus("tweets-sentiment")[0], TextSettings())
    save_model(fit_model(Plan("bow"), *tweets), folder / "sentiment.model")
    sources["a sentiment model on clauses"] = {"sentiment_model": folder / "sentiment.model"}
    unlabelled = read_corpus([CORPORA / f"tweets-{name}.jsonl" for name in ("sentiment", "emoji")])
    words = write_vectors([row["text"] for row in unlabelled], folder / "vectors.txt")
    for pooling in ("mean", "sum"):
        sources[f"VADER, {pooling} of vectors"] = {
            "vectors": folder / "vectors.txt",
            "pooling": pooling,
        }
    sources["VADER, RBF kernel"] = {"kernel": "rbf"}
    plans = {name: Plan("irony-svm", settings) for name, settings in sources.items()}
    training, test = corpus("semeval2018")
    compare(f"irony-svm (vectors of {words:,} words)", plans, training, test, ["VADER, RBF kernel"])

    sweep = ablation_plans(Plan("irony-svm"))
    found = [evaluate(sweep, training), evaluate(sweep, training, test)]
    rows = [(name, *(cells(each[name], ["f1"])[0] for each in found)) for name in sweep]
    table("the sweep of k: F1", ("", "training file, five folds", "test file"), rows)


def satire(folder):
    training, test = corpus("satire")
    plans = ablation_plans(Plan("satire"))
    found, folds = compare("satire", plans, training, test)
    rows = []
    for added in ("", "+lex", "+val", "+all"):
        pair = f"BNS{added}", f"BIN{added}"
        gains = [cells(each.difference(*pair), ["f1"])[0] for each in (found, folds)]
        rows.append((" - ".join(pair), *gains))
    table("BNS over BIN: F1", ("", "test file", "training file, five folds"), rows)

    # Untitled articles are nearly all real news, and the result must not rest on that.
    bare = [{"text": row["text"]} for row in test.rows]
    titled = [index for index, row in enumerate(test.rows) if row.get("title")]
    lists = ("rows", "labels", "originals", "places")
    checks = {
        "with every title removed": replace(test, rows=bare),
        "only those with a title": replace(
            test, **{name: [getattr(test, name)[index] for index in titled] for name in lists}
        ),
    }
    rows = [
        (name, *cells(evaluate({"satire": Plan("satire")}, training, part)["satire"]))
        for name, part in checks.items()
    ]
    table("satire's defaults on other test rows", ("test articles", *HEADINGS), rows)


def main():
    parts = {part.__name__: part for part in (stars, bow, lexicon, irony, satire)}
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen(parts):
            start = time.process_time()
            parts[name](Path(folder))
            print(f"\n{name}: {time.process_time() - start:.0f} s of CPU time")


if __name__ == "__main__":
    main()
