"""How well `finder` and `sasi find` rank, with no labels, a few and all.

python -m benchmarks.find [CORPORA_DIR] [PART ...] [CORPUS ...]

The parts are export, haystack, unlabelled, labels, all-labels, starter, encoders, stages and
zero-shot. The last needs the neural extra. With no vectors cached, all take about an hour.
"""

import random
from functools import cache
from unittest.mock import patch

import numpy as np
from sasi.finding import starter, training
from sasi.finding.listing import best_findings, read_findings
from sasi.finding.search import search
from sklearn.metrics import roc_auc_score

import sasi
from benchmarks.accuracy import SHORT_ENGLISH_SARCASM, files
from benchmarks.common import CORPORA, chosen, corpus, table
from sasi.api.find import open_ranker
from sasi.data.corpus import read_corpus
from sasi.data.folds import assign_folds
from sasi.encoder.vectors import load_encoder
from sasi.features.texts import TextSettings
from sasi.reports.tables import short
from sasi.text.sentences import split_sentences
from sasi.training.plan import Plan

DRAWS, SARCASTIC, TOP = 5, 60, 30
EVERY_ROW = 500_000  # as a budget
POSTS = ("sarcasm-v2-gen", "isarcasm-en", "semeval2018", "acl2014-irony")


def labelled(name, test=False):
    """A corpus's training rows, or its test rows if it has any; each with `truth`."""
    data = corpus(name)[test] or corpus(name)[0]
    truths = data.reading.encode(data.labels) == data.reading.positive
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


def searched(rows, budget=EVERY_ROW, plan=None):
    return search(read_corpus(rows), plan or Plan("finder"), None, TextSettings(), budget, TOP)


def decisions(rows, **options):
    return searched(rows, **options).finder.assess(rows).decisions


def found_share(rows, **options):
    """The share of sarcastic rows among those that `sasi find` lists."""
    result = searched(rows, **options)
    best = best_findings(result.finder, read_findings(result, False), TOP)
    return np.mean([finding.entry.record["truth"] for finding in best])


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
    for keys in ((), ("title",), ("title", "stars")):
        shares = [found_share(keeping(rows, *keys)) for rows in draws]
        yield ", ".join(["finder: text", *keys]), mean_and_error(shares)


def haystacks():
    rows, folds = haystack()
    ways = {"stars alone": low_stars(rows), "each sentence alone": decisions(keeping(rows))}
    ways["in its review"] = decisions(keeping(rows, "source_text"))
    ways["in its review, with stars"] = decisions(keeping(rows, "source_text", "stars"))
    for name, scores in ways.items():
        parts = [np.flatnonzero(folds == fold) for fold in (0, 1)]
        tops = [top_share([rows[n] for n in part], scores[part], 50) for part in parts]
        yield name, short(roc_auc_score(truths(rows), scores)), short(np.mean(tops))


def area(rows, **options):
    return roc_auc_score(truths(rows), decisions(keeping(rows), **options))


def unlabelled():
    for files_read, test in (("training", False), ("test, where there is one", True)):
        areas = [area(labelled(name, test)) for name in POSTS]
        yield files_read, *map(short, areas), short(np.mean(areas))


def labels():
    """Labels come from one fold, and the AUC from the other."""
    everything, folds = haystack()
    truth = truths(everything)
    for name, keys in (("each sentence alone", ()), ("in its review", ("source_text",))):
        rows = keeping(everything, *keys)
        ranker = open_ranker(rows, budget=EVERY_ROW)

        def scores(places, rows=rows, ranker=ranker):
            return ranker.rank([(rows[place], truth[place]) for place in places]).scores

        lots, drawn, found, picked = np.random.default_rng(0), [], [], []
        for own in (folds == 0, folds == 1):
            for _ in range(10):
                places = lots.choice(np.flatnonzero(own), 100, replace=False)
                drawn.append(roc_auc_score(truth[~own], scores(places)[~own]))
            places = []
            for _ in range(5):
                open_scores = np.where(own, scores(places), -1)
                open_scores[places] = -1
                places += np.argsort(-open_scores)[:20].tolist()
            found.append(truth[places].sum())
            picked.append(roc_auc_score(truth[~own], scores(places)[~own]))
        yield name, short(np.mean(drawn)), np.mean(found), short(np.mean(picked))


def all_labels():
    options, figures = {"method": "finder", "settings": {"stars": False, "title": False}}, []
    for name in chosen(SHORT_ENGLISH_SARCASM):
        figures.append(sasi.evaluate(**files(name), **options)["finder"]["macro_f1"])
        yield name, short(figures[-1])
    yield "mean", short(np.mean(figures))


def starter_sizes():
    whole = starter.starter_rows()
    shuffled = random.Random(0).sample(whole, len(whole))
    for size in (250, 500, 1000, 2000, 4000, len(whole)):
        with patch.object(starter, "starter_rows", return_value=shuffled[:size]):
            smaller = starter.Starter.encode(load_encoder())
        with patch.object(training, "load_starter", return_value=smaller):
            shares = [found_share(keeping(export(draw), "title")) for draw in range(DRAWS)]
            posts = np.mean([area(labelled(name)) for name in POSTS])
            yield f"{size:,}", short(np.mean(shares)), short(area(haystack()[0])), short(posts)


def encoders():
    for name in ("FacebookAI/roberta-base", "FacebookAI/roberta-large"):
        plan = Plan("finder", {"encoder": name})
        shares = [
            [found_share(keeping(export(draw), *keys), plan=plan) for draw in range(DRAWS)]
            for keys in (("title",), ("title", "stars"))
        ]
        yield name, *map(mean_and_error, shares), short(area(haystack()[0], plan=plan))


def stages():
    """Each export lies among unlabelled reviews, which count as not sarcastic."""
    others = list(read_corpus([CORPORA / "amazon-reviews.jsonl"]))
    others = [row | {"truth": False} for row in random.Random(0).sample(others, 4000)]
    for added in ([], others):
        for keys in (("title",), ("title", "stars")):
            draws = [keeping(export(draw) + added, *keys) for draw in range(DRAWS)]
            fifth = sum(len(split_sentences(row["text"])) for row in draws[0]) // 5
            shares = [[found_share(rows, budget=b) for rows in draws] for b in (EVERY_ROW, fifth)]
            read = len(searched(draws[0], fifth).entries) / len(draws[0])
            yield len(draws[0]), "stars" in keys, *map(mean_and_error, shares), short(read)


def zero_shot():
    """The entailment model is slow, so both read a sample: 100 sarcastic rows and 100 others."""
    from transformers import pipeline

    judge = pipeline("zero-shot-classification", "facebook/bart-large-mnli", dtype="bfloat16")
    reviews = labelled("amazon-sarcasm")
    for name, rows, like in (("haystack", *[haystack()[0]] * 2), ("export", reviews, export(0))):
        lots, sides = random.Random(0), [[r for r in rows if r["truth"] == t] for t in (0, 1)]
        sample = lots.sample(sides[0], 100) + lots.sample(sides[1], 100)
        texts = [row["text"][:1000] for row in sample]
        said = judge(texts, ["sarcastic"], hypothesis_template="This review is {}.")
        chances = np.array([each["scores"][0] for each in said]).clip(1e-6, 1 - 1e-6)
        theirs = np.log(chances / (1 - chances))
        stars = low_stars(sample) / low_stars(sample).std()
        ours = [
            searched(keeping(like, *keys)).finder.assess(keeping(sample, *keys)).decisions
            for keys in ((), ("stars",))
        ]
        ways = theirs, theirs / theirs.std() + stars / 2, *ours
        yield name, *(short(roc_auc_score(truths(sample), scores)) for scores in ways)


PARTS = {
    "export": (exports, "Export: sarcastic share of the top 30", ["ranked by", "share"]),
    "haystack": (haystacks, "Haystack, no labels", ["ranked by", "AUC", "a fold's top 50"]),
    "unlabelled": (unlabelled, "AUC with no labels", ["files", *POSTS, "mean"]),
    "labels": (
        labels,
        "Haystack, 100 labels",
        ["scored", "at random: AUC", "five rounds of the top 20: found", "their AUC"],
    ),
    "all-labels": (all_labels, "Macro-F1 from the text alone, all labels", ["corpus", "finder"]),
    "starter": (
        starter_sizes,
        "The starter's size",
        ["lines", "export", "haystack", "four corpora"],
    ),
    "encoders": (encoders, "Two encoders", ["encoder", "export", "with stars", "haystack"]),
    "stages": (
        stages,
        "Two stages: top 30",
        ["reviews", "stars", "all read", "a fifth", "rows read"],
    ),
    "zero-shot": (
        zero_shot,
        "AUC beside zero-shot entailment",
        ["sample of", "entailment", "with stars", "finder", "with stars"],
    ),
}

if __name__ == "__main__":
    for part in chosen(PARTS):
        rows, title, headings = PARTS[part]
        table(title, headings, rows())
