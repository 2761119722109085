"""The texts that train the detector. DATA is the folder of those that sasi may not distribute."""

import gzip
import json
import random
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]

Rows = list[dict[str, Any]]


def read(path: Path) -> Rows:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        return [json.loads(line) for line in lines]


def starter() -> Rows:
    """Each has `text`, `label` (1 is sarcastic) and `device`."""
    paths = sorted((ROOT / "recipes" / "starter").glob("*.jsonl"))
    return [row for path in paths for row in read(path)]


def written() -> Rows:
    """Each has `text`, `label` and `language`."""
    return read(ROOT / "recipes" / "written.jsonl")


def labelled_examples(data: Path, foreign: bool = False) -> list[tuple[str, float]]:
    """Every text with a label, and how sarcastic it is, from 0 to 1."""
    isarcasm = data.parent / "corpora" / "isarcasm-en.train.jsonl"
    own = [row for row in written() if foreign or row["language"] == "en"]
    rows = [*starter(), *own, *read(isarcasm), *read(data / "csc.jsonl")]
    graded = [(row["text"], row["grade"] / 2) for row in read(data / "labelled.jsonl.gz")]
    return graded + [(row["text"], float(row["label"])) for row in rows]


def retyped(text: str, lots: random.Random) -> str:
    """A quarter of the time, the text as a careless writer would type it."""
    ways = (
        str.lower,
        str.upper,
        lambda text: re.sub(r"[.,!?;:]", "", text),
        lambda text: re.sub(r"([.,!?]+) ?", lots.choice([r" \1 ", r"\1"]), text),
    )
    return lots.choice(ways)(text) if lots.random() < 0.25 else text
