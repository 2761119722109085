"""Whether the phrases that `sasi find` marks are what raises the score, and its devices, to read.

python -m benchmarks.reasons [CORPORA_DIR]
"""

import random
import re

import numpy as np
from sasi.finding.reasons import devices_of

import sasi
from benchmarks.common import CORPORA, table
from sasi.models.explanation import without

FINDINGS, DRAWS = 100, 3


def random_span(why, words, draw):
    """As many words as the marked phrase has, from anywhere in the same sentence."""
    spans = [found.span() for found in re.compile(r"\S+").finditer(why.text, *why.sentence)]
    first = draw.randrange(max(len(spans) - words, 0) + 1)
    return spans[first][0], spans[first:][:words][-1][1]


def main():
    found = sasi.find(CORPORA / "amazon-reviews.jsonl", FINDINGS)
    draw, falls = random.Random(0), []
    for finding, why in zip(found.findings, found.explanations, strict=True):
        for marked in (span for reason in why.reasons for span in reason.spans):
            words = len(why.text[slice(*marked)].split())
            spans = [marked, *(random_span(why, words, draw) for _ in range(DRAWS))]
            rows = [finding.row | {"text": without(why.text, span)} for span in spans]
            falls.append(why.decision - found.finder.assess(rows).decisions)
    marked, other = np.mean(falls, axis=0)[0], np.mean(falls, axis=0)[1:].mean()
    table(
        "The fall in a review's decision when words are removed",
        ("findings", "the marked phrase", "a random one", "ratio"),
        [(len(falls), f"{marked:.3f}", f"{other:.3f}", f"{marked / other:.1f}")],
    )
    sentences = [finding.sentence for finding in found.findings]
    named = zip(devices_of(found.finder, sentences), sentences, strict=True)
    table("Named devices", ("device", "sentence"), [pair for pair in named if pair[0]])


if __name__ == "__main__":
    main()
