"""Tune the teachers, and write their verdict and the tone of each passage. It needs a GPU.

python -m recipes.teachers DATA OUT.jsonl.gz

The passages are those of DATA/taught.jsonl.gz; add your own to that file, with a `text` and a
`source`, and graded ones to DATA/labelled.jsonl.gz.
"""

import gzip
import json
import random
import sys
from pathlib import Path

import numpy as np
import torch

from recipes.network import Network
from recipes.sources import labelled_examples, read, retyped
from recipes.tone import tone_of

ENCODER = "FacebookAI/roberta-large"
TEACHERS = ((24, 1e-5), (24, 1.5e-5), (16, 2e-5))  # layers kept, and the rate
_EPOCHS, _BATCH, _HEAD_RATE, _SMOOTHING = 2, 64, 3e-4, 0.02
_WEAK_NEGATIVES, _AMONG_PLAIN = 4000, 8000
_LEAST_SPREAD = 0.5  # of a teacher's log-odds; below it, the teacher has collapsed to a constant


def cross_entropy(said: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    smoothed = wanted * (1 - 2 * _SMOOTHING) + _SMOOTHING
    return torch.nn.functional.binary_cross_entropy_with_logits(said[:, 0], smoothed)


def examples_for(data: Path, hotels: list[str], lots: random.Random) -> list[tuple[str, float]]:
    """The labelled texts, some also among plain ones, and random passages as negatives."""
    examples = labelled_examples(data)
    plain = [text for text, label in examples if not label]
    for text, label in lots.sample(examples, _AMONG_PLAIN):
        parts = [text, *lots.sample(plain, lots.randint(1, 3))]
        examples.append((" ".join(lots.sample(parts, len(parts))), label))
    return examples + [(text, 0.0) for text in lots.sample(hotels, _WEAK_NEGATIVES)]


def main(data: Path, out: Path) -> None:
    rows, verdicts = read(data / "taught.jsonl.gz"), []
    passages = [row["text"] for row in rows]
    hotels = [row["text"] for row in rows if row["source"] == "hotels"]
    for number, (layers, rate) in enumerate(TEACHERS):
        torch.manual_seed(number)
        lots, teacher = random.Random(number), Network(ENCODER, layers, 1)
        examples = examples_for(data, hotels, lots) * _EPOCHS
        lots.shuffle(examples)
        texts = [retyped(text, lots) for text, _ in examples]
        targets = torch.tensor([label for _, label in examples])
        teacher.tune(texts, targets, cross_entropy, _BATCH, rate, _HEAD_RATE, lots)
        if (said := teacher.read(passages)[:, 0].cpu().numpy()).std() > _LEAST_SPREAD:
            verdicts.append(said)
    if not verdicts:
        sys.exit("every teacher collapsed; lower the rates")
    tones = tone_of(passages, Network(ENCODER, 16, 1))
    with gzip.open(out, "wt", encoding="utf-8") as lines:
        for row, *said in zip(rows, np.mean(verdicts, axis=0), tones, strict=True):
            verdict, tone = (round(float(value), 2) for value in said)
            print(json.dumps(row | {"verdict": verdict, "tone": tone}), file=lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
