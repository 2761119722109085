"""What a network is made of: its input, its word vectors and its layers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sasi.errors import SasiError, import_extra
from sasi.features.texts import Texts
from sasi.features.view import View
from sasi.papers.word_vectors import read_word_vectors
from sasi.progress import log
from sasi.text.hashing import IdIndex

if TYPE_CHECKING:
    from sasi.papers.networks import Network

PADDING = 0


@dataclass
class WordSequence(View, name="word-sequence", saves="longest"):
    """Texts x positions: the ids of each text's first tokens, then PADDING."""

    longest: int = 200

    def transform(self, texts: Texts) -> np.ndarray:
        tokens = texts.tokens
        width = min(int(tokens.lengths.max(initial=1)), self.longest)
        places = np.arange(len(tokens.words)) - tokens.offsets[tokens.rows]
        kept = places < width
        ids = np.full((len(tokens), width), PADDING, np.uint64)
        ids[tokens.rows[kept], places[kept]] = tokens.words[kept]
        return ids


MOST_TRAINED_WORDS = 30_000
# Vector files list the commonest words first. Of those read, some that no training text has
# are kept as well.
MOST_READ_WORDS, MOST_SPARE_WORDS = 200_000, 50_000
_SPREAD = 0.1  # of the random vectors, without a file to take it from


def start_table(
    sequences: np.ndarray, dimensions: int, path: str, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, int]:
    """Words, their vectors after that of the unknown word, and how many of those are trained.

    They are random, or a file's where `path` names one; its dimensions then hold.
    """
    words, counts = np.unique(sequences[sequences != PADDING], return_counts=True)
    listed, given = np.zeros(0, np.uint64), np.zeros((0, dimensions), np.float32)
    if path:
        listed, given = read_word_vectors(path, MOST_READ_WORDS)
    places = IdIndex(listed).find(words)
    if path:
        if not (found := np.count_nonzero(places >= 0)):
            raise SasiError(
                f"{path}: none of its {len(listed):,} words stands in the training texts; "
                "give vectors for their language, or leave out the setting"
            )
        log.info(f"{path} has vectors for {found / len(words):.0%} of the training words.")
    # Words that occur once become the unknown word, which so gets a useful vector.
    kept = np.flatnonzero((counts > 1) | (places >= 0))
    kept = kept[np.argsort(-counts[kept], kind="stable")[:MOST_TRAINED_WORDS]]
    words, places = words[kept], places[kept]
    spare = np.flatnonzero(~np.isin(listed, words))[:MOST_SPARE_WORDS]
    vectors = random.standard_normal((1 + len(words), given.shape[1]), np.float32)
    vectors *= given[:MOST_SPARE_WORDS].std() if path else _SPREAD
    vectors[1:][places >= 0] = given[places[places >= 0]]
    return np.append(words, listed[spare]), np.vstack([vectors, given[spare]]), len(vectors)


_TEXTS_AT_ONCE = 64


def import_torch() -> Any:
    return import_extra("torch", "neural", "A network")


class Layers:
    """Over word vectors: the stages in order, each feature's maximum, and a linear layer."""

    def __init__(self, network: "Network", classes: int) -> None:
        size, width, kernel = network.table.shape[1], network.width, network.kernel
        self._torch = import_torch()
        self._stages, self._pool = network.stages, network.pool
        nn = self._torch.nn
        self.parts = nn.ModuleDict()
        self.parts["dropout"] = nn.Dropout(network.dropout)
        for stage in network.stages:
            if stage == "cnn":
                self.parts["filters"] = nn.Conv1d(size, width, kernel, padding=kernel // 2)
                size = width
            else:
                self.parts["onward"] = nn.LSTM(size, width, batch_first=True)
                self.parts["backward"] = nn.LSTM(size, width, batch_first=True)
                size = 2 * width
        self.parts["output"] = nn.Linear(size, classes)

    def apply(self, table: np.ndarray, words: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The logits, without dropout, of any number of texts; `words` are rows of the table."""
        bias = self.parts.eval()["output"].bias
        logits, order = np.empty((len(words), len(bias))), lengths.argsort(kind="stable")
        with self._torch.inference_mode():
            for start in range(0, len(order), _TEXTS_AT_ONCE):
                rows = order[start : start + _TEXTS_AT_ONCE]
                vectors = self._torch.from_numpy(table[words[rows, : lengths[rows[-1]]]])
                logits[rows] = self.logits(vectors.to(bias), lengths[rows]).numpy(force=True)
        return logits

    def logits(self, vectors: Any, lengths: Any) -> Any:
        """From a tensor of texts x positions x dimensions. Every length is 1 or more."""
        lengths = self._torch.as_tensor(lengths, device=vectors.device)
        # One mask for all of a text's words: a draw for each would take longer than the filters.
        values = vectors * self.parts["dropout"](self._torch.ones_like(vectors[:, :1]))
        for stage in self._stages:
            step = self._convolve if stage == "cnn" else self._recur
            values, lengths = step(values, lengths)
        strongest = self._fill_padding(values, lengths, -self._torch.inf).amax(dim=1)
        return self.parts["output"](self.parts["dropout"](strongest))

    def _places(self, values: Any) -> Any:
        return self._torch.arange(values.shape[1], device=values.device)

    def _fill_padding(self, values: Any, lengths: Any, filler: float) -> Any:
        return values.masked_fill((self._places(values) >= lengths[:, None])[..., None], filler)

    def _convolve(self, values: Any, lengths: Any) -> tuple[Any, Any]:
        found = self.parts["filters"](self._fill_padding(values, lengths, 0).mT).relu()
        # No value is negative now, so zeros never win a pool.
        found = self._fill_padding(found.mT, lengths, 0).mT
        pooled = self._torch.nn.functional.max_pool1d(found, self._pool, ceil_mode=True)
        return pooled.mT, (lengths + self._pool - 1) // self._pool

    def _recur(self, values: Any, lengths: Any) -> tuple[Any, Any]:
        # Each text is reversed within its own length, which leaves its padding last.
        # Packed sequences would do the same, but they miss torch's fast kernel for the CPU.
        mirror = (lengths[:, None] - 1 - self._places(values)) % values.shape[1]
        texts = self._torch.arange(len(values), device=values.device)[:, None]
        onward = self.parts["onward"](values)[0]
        backward = self.parts["backward"](values[texts, mirror])[0][texts, mirror]
        return self._torch.cat([onward, backward], dim=2), lengths
