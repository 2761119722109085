"""`sasi find` as a whole process, on one core, with no vectors cached. Needs the neural extra.

python -m benchmarks.find_speed [CORPORA_DIR] [kept] [small] [speed] [memory] [detect]

The peer is all layers of the same encoder in float32 over every sentence, timed on a sample.
"""

import os
import random
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

import sasi
from benchmarks.common import CORPORA, best_seconds, chosen, table
from benchmarks.scale import SASI, cell, measure
from sasi.data.corpus import read_corpus
from sasi.detector.shipped import ENGLISH, MULTILINGUAL, NETWORKS
from sasi.encoder.vectors import DEFAULT_ENCODER
from sasi.files.writing import write_rows
from sasi.ranking.search import DEFAULT_BUDGET
from sasi.text.sentences import split_sentences


def reviews():
    rows = read_corpus([CORPORA / "amazon-reviews.jsonl"])
    return [{key: row.get(key) for key in ("text", "title", "stars")} for row in rows]


def peer_seconds(rows):
    import torch
    from transformers import AutoModel, AutoTokenizer

    from benchmarks.encoder import in_float32, some_batches

    torch.set_num_threads(1)
    network = AutoModel.from_pretrained(DEFAULT_ENCODER, dtype=torch.float32).eval()
    tokeniser = AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    sentences = [sentence for row in rows for sentence in split_sentences(row["text"])]
    batches = some_batches(sentences, len)
    (seconds,) = best_seconds(partial(in_float32, network, tokeniser, batches, -1))
    return seconds * sum(map(len, sentences)) / sum(map(len, chain(*batches)))


def sample():
    return random.Random(0).sample(reviews(), 20_000)


def small(folder):
    write_rows(export := folder / "1000.jsonl", sample()[:1000])
    yield cell(measure(*SASI, "find", export)), cell(measure(*SASI, "find", export))


def speed(folder):
    write_rows(export := folder / "20000.jsonl", rows := sample())
    cold = measure(*SASI, "find", export)
    warm, peer = measure(*SASI, "find", export), peer_seconds(rows)
    yield cell(cold), cell(warm), f"{peer:,.0f} s", f"{peer / cold[0]:.0f}x"


def kept():
    """How many of the top 100 a reading of every row also puts there. It uses the usual cache."""
    for keys in (("text", "stars"), ("text",)):
        rows = [{"n": n} | {key: row[key] for key in keys} for n, row in enumerate(sample())]
        staged, whole = (
            sasi.find(rows, 100, budget=budget) for budget in (DEFAULT_BUDGET, 500_000)
        )
        lists = [[row["n"] for row in found] for found in (staged, whole)]
        shared = (len(set(lists[0][:top]) & set(lists[1][:top])) for top in (30, 100))
        yield ", ".join(keys), f"{staged.counts['read']:,}", *shared


def detect(folder):
    import torch
    from transformers import pipeline

    torch.set_num_threads(1)
    sentences = [s for row in sample()[:20] for s in split_sentences(row["text"])][:50]
    peer = pipeline("text-classification", DEFAULT_ENCODER, dtype=torch.float32)
    runs = [lambda judge=judge: list(map(judge, sentences)) for judge in (sasi.detect, peer)]
    ours, theirs = (1000 * seconds / len(sentences) for seconds in best_seconds(*runs))
    yield f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{theirs / ours:.1f}x"


def memory(folder):
    """Each review is the first half of one real review and the second half of another."""
    real, lots = reviews(), random.Random(0)

    def spliced():
        one, other = (row["text"] for row in lots.sample(real, 2))
        return lots.choice(real) | {"text": one[: len(one) // 2] + other[len(other) // 2 :]}

    write_rows(export := folder / "million.jsonl", (spliced() for _ in range(1_000_000)))
    yield "top 30", cell(measure(*SASI, "find", export))
    ranked = folder / "ranked.jsonl"
    yield "--all, vectors cached", cell(measure(*SASI, "find", export, "--all", "--out", ranked))


PARTS = {
    "small": (small, "1,000 reviews", ["sasi find", "again"]),
    "detect": (detect, "One sentence, warm", ["sasi.detect", "pipeline", "ratio"]),
    "speed": (speed, "20,000 reviews", ["sasi find", "again", "float32 on all", "ratio"]),
    "memory": (memory, "A million reviews", ["list", "sasi find"]),
}

if __name__ == "__main__":
    parts = chosen(["kept", *PARTS])
    if "kept" in parts:
        table("Two stages against reading all", ["by", "rows read", "top 30", "top 100"], kept())
    for part in filter(PARTS.__contains__, parts):
        with tempfile.TemporaryDirectory() as private:
            os.environ["SASI_CACHE"] = private
            for name in (ENGLISH, MULTILINGUAL):  # prepared once for good, and so not timed
                NETWORKS[name].open()
            rows, title, headings = PARTS[part]
            table(title, headings, rows(Path(private)))
