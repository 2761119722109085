"""A pretrained encoder, cut at one layer: texts in, a vector for each out."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from sasi.encoder.cache import VectorCache
from sasi.encoder.download import downloaded
from sasi.encoder.files import MOST_TOKENS
from sasi.encoder.runtime import (
    OnnxRuntime,
    Source,
    TorchRuntime,
    choose_device,
    open_runtime,
    prepared_folder,
)
from sasi.errors import SasiError
from sasi.progress import track

T = TypeVar("T")

DEFAULT_ENCODER = "FacebookAI/roberta-base"
_MOST_CHARACTERS = 20 * MOST_TOKENS  # spares the tokeniser the rest of a very long text
_TEXTS_PER_SAVE = 500  # the most work that a kill can lose

Offsets = list[tuple[int, int]]  # each token's characters; (0, 0) for a start or end mark


class TokenHead(Protocol):
    """Reads a text's token vectors, and gives `width` numbers to keep after their mean."""

    @property
    def identity(self) -> str: ...

    @property
    def width(self) -> int: ...

    def __call__(self, text: str, offsets: Offsets, states: np.ndarray) -> np.ndarray: ...


class Encoder:
    """Turns texts into vectors. `load_encoder` makes one.

    `checksum` names the published weights and tokeniser on any machine, and belongs in a saved
    model. `identity` also covers the adapter and the runtime, and keys the cached vectors.
    """

    def __init__(self, name: str, runtime: OnnxRuntime | TorchRuntime) -> None:
        self.name, self._runtime = name, runtime
        self.checksum, self.identity = runtime.checksum, runtime.identity
        self.layer, self.width = runtime.layer, runtime.width

    def vectors(
        self, texts: Iterable[str], cache: bool = True, head: TokenHead | None = None
    ) -> np.ndarray:
        """A float16 row for each text, whatever other texts come with it."""
        rows: dict[str, int] = {}
        order = [rows.setdefault(evened(text), len(rows)) for text in texts]
        distinct = list(rows)
        vectors = np.empty((len(distinct), self.width + (head.width if head else 0)), "f2")
        store = VectorCache(self.identity + (head.identity if head else "")) if cache else None
        found = store.fill(distinct, vectors) if store else np.zeros(len(distinct), bool)
        missing = np.flatnonzero(~found).tolist()
        unsaved: list[int] = []

        def pooled(text: str, offsets: Offsets, states: np.ndarray) -> np.ndarray:
            # ONNX Runtime's own mean adds in an order that depends on the size of the batch.
            mean = states.mean(axis=0)
            return np.append(mean, head(text, offsets, states)) if head else mean

        def save() -> None:
            saving, unsaved[:] = unsaved[:], []
            if store and saving:
                store.put([distinct[row] for row in saving], vectors[saving])

        try:
            with closing(self.read([distinct[row] for row in missing], pooled)) as results:
                for place, vector in results:
                    vectors[missing[place]] = vector
                    unsaved.append(missing[place])
                    if len(unsaved) >= _TEXTS_PER_SAVE:
                        save()
        finally:  # an interrupted run keeps what it has done
            save()
        return vectors if len(order) == len(distinct) else vectors[order]

    def read(
        self, texts: Sequence[str], use: Callable[[str, Offsets, np.ndarray], T]
    ) -> Generator[tuple[int, T], None, None]:
        """In any order: each text's place, and what `use` makes of its token vectors."""
        if not texts:
            return
        runtime = self._runtime
        tokens = [_tokens(runtime.tokeniser.encode(text)) for text in texts]
        # A batch holds texts of one length: with no padding, no vector depends on its batch.
        by_length = defaultdict(list)
        for place, own in enumerate(tokens):
            by_length[len(own)].append(place)
        batches = [
            batch.tolist()
            for length, alike in by_length.items()
            for batch in np.array_split(alike, ceil(len(alike) * length / runtime.batch_tokens))
        ]

        def run(batch: list[int]) -> list[tuple[int, T]]:
            states = runtime.run(np.array([tokens[place][:, 0] for place in batch], "i8"))
            return [
                (place, use(texts[place], tokens[place][:, 1:].tolist(), own))
                for place, own in zip(batch, states, strict=True)
            ]

        if len(batches) == 1:
            yield from run(batches[0])
            return
        pool = ThreadPoolExecutor(runtime.start())
        try:
            with threadpool_limits(1, "blas"):
                for done in track(pool.map(run, batches), "Encoding", len(batches)):
                    yield from done
        finally:
            pool.shutdown(cancel_futures=True)


def _tokens(encoding: Any) -> np.ndarray:
    """Tokens x (id, start, end). Without start and end marks, an empty text has no token."""
    return np.column_stack([encoding.ids or [0], encoding.offsets or [(0, 0)]]).astype("i4")


def evened(text: str) -> str:
    """Spacing is evened out: the gap that a removed #irony leaves gives the label away."""
    return " ".join(text.encode(errors="replace").decode().split())[:_MOST_CHARACTERS]


def load_encoder(
    name: str = DEFAULT_ENCODER, layer: int = 0, checksum: str = "", adapter: Path | None = None
) -> Encoder:
    """`name` is a hub name or a folder; layer 0 means one just past the middle.

    A saved model gives the `checksum` that it was trained with, and any other is refused. An
    `adapter` is merged into the weights.
    """
    if name and Path(name).is_dir():  # a model must find it from any other folder
        name = str(Path(name).resolve())
    # A format-1 checksum covers the weights alone, and its model learnt from unquantised vectors.
    source = Source(name, layer, bool(checksum) and "-" not in checksum, adapter)
    encoder = _open(source, choose_device(), prepared_folder(source))
    if not encoder.checksum.startswith(checksum):
        raise SasiError(
            f"the encoder {name!r} has changed since this model was trained "
            f"({encoder.checksum}, not {checksum}); give the folder of the old one as "
            "`encoder=`, or train the model again"
        )
    return encoder


def is_on_machine(name: str, layer: int, adapter: Path) -> bool:
    """Whether it opens with no download."""
    prepared = prepared_folder(Source(name, layer, False, adapter))
    return Path(name).is_dir() or prepared.is_dir() or bool(downloaded(name))


@lru_cache(maxsize=3)
def _open(source: Source, device: str, folder: Path) -> Encoder:
    return Encoder(source.name, open_runtime(source, device, folder))
