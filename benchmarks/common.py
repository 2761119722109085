"""What the benchmarks share: their arguments, the corpora, timing and Markdown tables."""

import random
import sys
import time
from functools import cache
from pathlib import Path

from sasi.data.corpus import read_corpus
from sasi.data.dataset import read_labelled
from sasi.reports.tables import short
from sasi.text.sentences import split_sentences

CORPORA = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/corpora")


def chosen(names):
    """The parts named after the folder on the command line, or else all."""
    return [name for name in names if name in sys.argv[2:]] or list(names)


@cache
def corpus(name):
    """The training rows and, where the corpus has an official split, the test rows."""
    if (whole := CORPORA / f"{name}.jsonl").exists():
        return read_labelled(whole), None
    training = read_labelled(CORPORA / f"{name}.train.jsonl")
    return training, read_labelled(CORPORA / f"{name}.test.jsonl", scheme=training.scheme)


@cache
def texts_of(name):
    return [row["text"] for row in read_corpus([CORPORA / f"{name}.jsonl"])]


def best_seconds(*runs, rounds=3):
    """Each run's best CPU time. They take turns, so a busy moment does not fall on one alone."""
    best = [float("inf")] * len(runs)
    for _ in range(rounds):
        for index, run in enumerate(runs):
            start = time.process_time()
            run()
            best[index] = min(best[index], time.process_time() - start)
    return best


def figure(figures, name):
    return f"{short(figures[name])} ± {short(figures.error(name))}"


def table(title, headings, rows):
    """Print rows as they come."""
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


@cache
def kinds_of_text():
    """For each kind: the labelled corpus that trains its models, and texts to score."""
    reviews = random.Random(0).sample(texts_of("amazon-reviews"), 20_000)
    return {
        "tweets": ("semeval2018", texts_of("tweets-sentiment")),
        "review sentences": ("amazon-sentences", [s for r in reviews for s in split_sentences(r)]),
        "whole reviews": ("amazon-sarcasm", reviews),
        "Chinese": ("waimai", texts_of("waimai")),
    }


def training_rows(name):
    """A corpus's training texts and class numbers."""
    dataset = corpus(name)[0]
    return [row["text"] for row in dataset.rows], dataset.scheme.encode(dataset.labels)
