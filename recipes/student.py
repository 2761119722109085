"""Teach a student the teachers' verdict and tone, as a low-rank change to an encoder.

python -m recipes.student DATA OUT.safetensors [--encoder NAME] [--draws N]
"""

import argparse
import math
import random
from pathlib import Path

import torch
from safetensors.torch import save_file

from recipes.network import DEVICE, Network
from recipes.sources import read, retyped, written

# Layers kept, rank, and on a GPU: draws, batch size and rate.
STUDENTS = {
    "FacebookAI/roberta-base": (7, 32, 700_000, 192, 8e-4),
    "FacebookAI/roberta-large": (16, 16, 220_000, 128, 4e-4),
    "FacebookAI/xlm-roberta-base": (12, 24, 400_000, 192, 6e-4),
}
_ON_A_CPU = 60_000, 32, 6e-4
_TONE_WEIGHT = 0.7
_FOREIGN_COPIES, _FOREIGN_TARGETS = 6, [(-2.6, 0.0), (2.2, 1.5)]  # by label


def squared_error(said: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    verdict, tone = (said - wanted).square().mean(0)
    return verdict + _TONE_WEIGHT * tone


def train(data: Path, out: Path, encoder: str, draws: int | None) -> None:
    layers, rank, *on_a_gpu = STUDENTS[encoder]
    usual_draws, batch_size, rate = on_a_gpu if DEVICE == "cuda" else _ON_A_CPU
    lots, rows = random.Random(0), read(data / "taught.jsonl.gz")
    torch.manual_seed(0)
    # Plain passages are drawn less often, the more so in a short run.
    tilt = 0.5 if DEVICE == "cuda" else 0.8
    odds = [math.exp(tilt * min(row["verdict"], 0)) for row in rows]
    drawn = lots.choices(rows, odds, k=draws or int(usual_draws))
    examples = [(row["text"], (row["verdict"], row["tone"])) for row in drawn]
    if "xlm" in encoder:
        foreign = [row for row in written() if row["language"] != "en"] * _FOREIGN_COPIES
        examples += [(row["text"], _FOREIGN_TARGETS[row["label"]]) for row in foreign]
    lots.shuffle(examples)

    network = Network(encoder, layers, 2, rank)
    texts = [retyped(text, lots) for text, _ in examples]
    targets = torch.tensor([target for _, target in examples])
    network.tune(texts, targets, squared_error, int(batch_size), rate, 1e-3, lots)

    parts = {k: w.half() for k, w in network.body.named_parameters() if w.requires_grad}
    parts["head.weight"] = network.head.weight / network.spread
    parts["head.bias"] = network.head.bias - parts["head.weight"] @ network.centre
    about = {"encoder": encoder, "layers": str(layers)}
    save_file({name: part.detach().cpu() for name, part in parts.items()}, out, about)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--encoder", choices=STUDENTS, default="FacebookAI/roberta-base")
    parser.add_argument("--draws", type=int)
    train(**vars(parser.parse_args()))
