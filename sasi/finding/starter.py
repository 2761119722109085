"""The starter: the bundled, model-written sentences, and what an encoder makes of them.

python -m sasi.finding.starter      rebuilds the default encoder's statistics
"""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import orjson

from sasi.encoder.vectors import Encoder, load_encoder
from sasi.files.rows import Row
from sasi.progress import log
from sasi.text.tokeniser import tokenise
from sasi.text.tokens import WORD

FOLDER = Path(str(files("sasi.seeds"))) / "starter"
STATISTICS = FOLDER / "statistics.npz"

# Real texts hold far more plain description than the starter, and fewer look-alikes of sarcasm.
_KIND_WEIGHTS = {
    **dict.fromkeys([(0, "technical"), (0, "plot")], 3.0),
    **dict.fromkeys([(0, "complaint"), (0, "humour"), (0, "question")], 0.25),
    **dict.fromkeys([(1, "understatement"), (1, "hyperbole")], 0.25),
}


@cache
def starter_rows() -> list[Row]:
    """Each has `text`, `label` (1 is sarcastic) and `device`."""
    paths = sorted(FOLDER.glob("*.jsonl"))
    return [orjson.loads(line) for path in paths for line in path.read_bytes().splitlines()]


@cache
def starter_words() -> np.ndarray:
    """The ids of the words that it uses more than once. English texts are mostly made of them."""
    tokens = tokenise([row["text"] for row in starter_rows()])
    words, counts = np.unique(tokens.words[tokens.kinds == WORD], return_counts=True)
    return words[counts > 1]


def standardised(vectors: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """At one length, since a short text's mean of tokens strays further than a long one's."""
    scaled = (vectors.astype(np.float32) - centre) / spread
    return scaled / np.sqrt(np.square(scaled).mean(axis=1, keepdims=True) + 1e-9)


@dataclass(frozen=True, eq=False)
class Starter:
    """Statistics of the starter's `standardised` vectors. A kind is a label with a device."""

    centre: np.ndarray
    spread: np.ndarray
    labels: np.ndarray  # of each kind
    devices: np.ndarray
    counts: np.ndarray
    means: np.ndarray  # kinds x width
    within: np.ndarray  # the covariance within kinds

    @staticmethod
    def encode(encoder: Encoder) -> "Starter":
        rows = starter_rows()
        raw = encoder.vectors(row["text"] for row in rows).astype(np.float32)
        centre, spread = raw.mean(axis=0), raw.std(axis=0) + 1e-6
        vectors = standardised(raw, centre, spread)
        kinds = sorted({(row["label"], row["device"]) for row in rows})
        kind = np.array([kinds.index((row["label"], row["device"])) for row in rows])
        means = np.array([vectors[kind == k].mean(axis=0) for k in range(len(kinds))])
        vectors -= means[kind]
        labels, devices = map(np.array, zip(*kinds, strict=True))
        within = vectors.T @ vectors / len(vectors)
        return Starter(centre, spread, labels, devices, np.bincount(kind), means, within)

    def mean(self, label: int) -> np.ndarray:
        return np.average(self.means, axis=0, weights=self.counts * (self.labels == label))

    def lifelike_mean(self, label: int) -> np.ndarray:
        """With the kinds in more like their real shares."""
        kinds = zip(self.labels.tolist(), self.devices.tolist(), strict=True)
        weights = np.array([_KIND_WEIGHTS.get(kind, 1.0) for kind in kinds])
        return np.average(
            self.means, axis=0, weights=weights * self.counts * (self.labels == label)
        )

    @cached_property
    def covariance(self) -> np.ndarray:
        """Within the two classes."""
        apart = self.means - np.array([self.mean(0), self.mean(1)])[self.labels]
        return self.within + (apart.T * (self.counts / self.counts.sum())) @ apart


def _stamp(encoder: Encoder) -> str:
    """Names the sentences and the encoder that statistics were made from."""
    sentences = hashlib.sha256(orjson.dumps(starter_rows())).hexdigest()[:16]
    return f"{sentences} {encoder.checksum} {encoder.layer}"


def shipped_starter(encoder: Encoder) -> Starter | None:
    with np.load(STATISTICS) as stored:
        parts = dict(stored)
    if parts.pop("stamp") != _stamp(encoder):
        return None
    half = parts.pop("within").astype(np.float32)
    return Starter(**parts, within=half + np.triu(half, 1).T)


@lru_cache(maxsize=2)
def load_starter(encoder: Encoder) -> Starter:
    """The default encoder's statistics are shipped. Any other's vectors go to the usual cache."""
    if shipped := shipped_starter(encoder):
        return shipped
    log.info(f"{encoder.name} reads the starter's {len(starter_rows()):,} texts, unless cached.")
    return Starter.encode(encoder)


def ship_starter() -> None:
    encoder = load_encoder()
    starter = Starter.encode(encoder)
    parts = vars(starter) | {"within": np.triu(starter.within).astype(np.float16)}
    np.savez_compressed(STATISTICS, allow_pickle=False, stamp=_stamp(encoder), **parts)


if __name__ == "__main__":
    ship_starter()
