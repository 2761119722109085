"""The small PyTorch networks of Mehndiratta & Soni (2019). Weights are kept as NumPy arrays."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sasi.data.targets import HeldOut, Split, Targets
from sasi.errors import SasiError
from sasi.features.view import Block
from sasi.learners.calibration import softmax
from sasi.learners.learner import Learner, seed_from, unfitted
from sasi.models.methods import Method, Recipe, require
from sasi.papers.layers import PADDING, Layers, WordSequence, import_torch, start_table
from sasi.papers.shallow import as_decisions
from sasi.progress import track
from sasi.text.hashing import IdIndex

# Training stops when this many epochs and this many steps have passed since the best one.
_PATIENT_EPOCHS, _PATIENT_STEPS = 2, 20
_LENGTH_JITTER = 0.1  # batches hold texts of about one length, but not the same ones every epoch


@dataclass
class Network(
    Learner, name="network", saves="stages width kernel pool positive words table weights"
):
    """Takes one block of word sequences."""

    threaded = True

    stages: list[str]
    width: int
    kernel: int
    pool: int
    vectors: str = ""
    dimensions: int = 300
    dropout: float = 0.25
    rate: float = 0.002
    batch: int = 128
    epochs: int = 16
    positive: int | None = None
    words: np.ndarray = field(default_factory=unfitted)
    table: np.ndarray = field(default_factory=unfitted)  # the unknown word's vector, then theirs
    weights: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.weights and len(self.table) != len(self.words) + 1:
            raise ValueError("the network's words and vectors differ in number")

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        if splits := targets.inner_splits(random_state=0):
            self.fit_and_validate(blocks, targets, splits)
        else:  # too few rows to hold any out
            rows = np.arange(len(targets))
            self._train(blocks[0].matrix, targets, Split(rows, rows))

    def fit_and_validate(
        self, blocks: list[Block], targets: Targets, splits: list[Split]
    ) -> HeldOut:
        """One network only: the rows that one split holds out stop it, and then calibrate it."""
        split = max(splits, key=lambda split: len(np.unique(targets.classes[split.test])))
        self._train(blocks[0].matrix, targets, split)
        return HeldOut(split.test, self.decide([blocks[0].take(split.test)]))

    def decide(self, blocks: list[Block]) -> np.ndarray:
        logits = self._scoring_layers.apply(self.table, *self._encode(blocks[0].matrix))
        return as_decisions(logits, self.positive)

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self.words)

    @cached_property
    def _scoring_layers(self) -> Layers:
        torch = import_torch()
        try:
            with torch.random.fork_rng(devices=[]):
                layers = Layers(self, len(self.weights["output.bias"]))
            layers.parts.load_state_dict({k: torch.tensor(w) for k, w in self.weights.items()})
        except (LookupError, RuntimeError, TypeError, ValueError) as error:
            raise SasiError("the model's weights are damaged; copy or train it again") from error
        layers.parts.double()  # the last of 32 bits would depend on the batch
        return layers

    def _encode(self, sequences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows of the table, and lengths. A text without a token is one unknown word."""
        rows = self._index.find(sequences.ravel()).reshape(sequences.shape) + 1
        return rows, np.count_nonzero(sequences != PADDING, axis=1).clip(1)

    def _train(self, sequences: np.ndarray, targets: Targets, split: Split) -> None:
        torch, seed = import_torch(), seed_from(split)
        random = np.random.default_rng(seed)
        start = start_table(sequences[split.train], self.dimensions, self.vectors, random)
        self.positive, (self.words, self.table, trained) = targets.scheme.positive, start
        device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        repeatable = torch.backends.cudnn.flags(enabled=True, deterministic=True)
        with torch.random.fork_rng(devices=[]), repeatable:
            torch.manual_seed(seed)
            layers = Layers(self, targets.shares.shape[1])
            layers.parts.to(device)
            # Rows that training cannot change stay out of the optimiser, which visits them all.
            tuned = torch.tensor(self.table[:trained], device=device, requires_grad=True)
            self._keep_best_epoch(layers, tuned, sequences, targets, split, random)

    def _keep_best_epoch(
        self,
        layers: Layers,
        tuned: Any,
        sequences: np.ndarray,
        targets: Targets,
        split: Split,
        random: np.random.Generator,
    ) -> None:
        torch = import_torch()
        words, lengths = self._encode(sequences)
        mass = targets.balanced_shares / targets.weights.mean()
        optimiser = torch.optim.Adam([tuned, *layers.parts.parameters()], self.rate, fused=True)
        lowest, idle = np.inf, 0
        for _ in track(range(self.epochs), "Training epochs", self.epochs):
            layers.parts.train()
            batches = _batches(split.train, lengths, self.batch, random)
            for rows in batches:
                some = torch.tensor(words[rows, : lengths[rows].max()], device=tuned.device)
                some[some >= len(tuned)] = 0  # past the limit on trained words
                logits = layers.logits(torch.nn.functional.embedding(some, tuned), lengths[rows])
                loss = -(logits.log_softmax(dim=1) * logits.new_tensor(mass[rows])).sum()
                optimiser.zero_grad()
                (loss / self.batch).backward()
                optimiser.step()
            table = np.vstack([tuned.numpy(force=True), self.table[len(tuned) :]])
            logits = layers.apply(table, words[split.test], lengths[split.test])
            idle += 1
            if (loss := _best_loss(logits, mass[split.test])) < lowest:
                lowest, idle, self.table = loss, 0, table
                state = layers.parts.state_dict()
                self.weights = {name: w.numpy(force=True).copy() for name, w in state.items()}
            if idle >= _PATIENT_EPOCHS and idle * len(batches) >= _PATIENT_STEPS:
                break
        if not self.weights:
            raise SasiError("the network's training diverged; lower the setting rate")


def _batches(
    rows: np.ndarray, lengths: np.ndarray, size: int, random: np.random.Generator
) -> list[np.ndarray]:
    order = rows[np.argsort(lengths[rows] * random.lognormal(0, _LENGTH_JITTER, len(rows)))]
    batches = np.array_split(order, -(-len(order) // size))
    return [batches[place] for place in random.permutation(len(batches))]


def _best_loss(logits: np.ndarray, mass: np.ndarray) -> float:
    """The log loss at the best of a few temperatures, since calibration will mend that much."""
    tempered = (softmax(logits * factor) for factor in 2.0 ** np.arange(-4, 4, 0.5))
    return min(float(-(mass * np.log(shares + 1e-12)).sum()) for shares in tempered)


def _network(summary: str, *stages: str) -> Method:
    def method(
        vectors: str = "",
        dimensions: int = 300,
        width: int = 64,
        kernel: int = 3,
        pool: int = 2,
        dropout: float = 0.25,
        rate: float = 0.002,
        batch: int = 128,
        epochs: int = 16,
        max_words: int = 200,
    ) -> Recipe:
        require(1 <= dimensions <= 2048 and 1 <= width <= 2048, "dimensions and width: 1 to 2,048")
        require(kernel in range(1, 16, 2), "kernel must be an odd number from 1 to 15")
        require(1 <= pool <= 16, "pool must be 1 to 16")
        require(0 <= dropout < 1, "dropout must be from 0 to below 1")
        require(0 < rate <= 1, "rate must be above 0, and at most 1")
        require(min(batch, epochs) >= 1, "batch and epochs must be 1 or more")
        require(1 <= max_words <= 5000, "max_words must be 1 to 5,000")
        network = Network(
            list(stages), width, kernel, pool, vectors, dimensions, dropout, rate, batch, epochs
        )
        return Recipe([WordSequence(max_words)], network)

    method.__doc__ = f"{summary}; needs the neural extra."
    return method


cnn = _network("A convolution over word vectors", "cnn")
lstm = _network("A bidirectional LSTM over word vectors", "lstm")
cnn_lstm = _network("A convolution, then a bidirectional LSTM", "cnn", "lstm")
lstm_cnn = _network("A bidirectional LSTM, then a convolution", "lstm", "cnn")
