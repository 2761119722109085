"""A frozen pretrained encoder, cut at one layer and mean-pooled, and the view made of it."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache
from math import ceil
from pathlib import Path

import numpy as np

from sasi.encoder.cache import VectorCache
from sasi.encoder.files import MOST_TOKENS
from sasi.encoder.runtime import (
    OnnxRuntime,
    TorchRuntime,
    choose_device,
    open_runtime,
    prepared_folder,
)
from sasi.errors import SasiError
from sasi.progress import track

DEFAULT_ENCODER = "FacebookAI/roberta-base"
_MOST_CHARACTERS = 20 * MOST_TOKENS  # spares the tokeniser the rest of a very long text
_TEXTS_PER_SAVE = 500  # the most work that a kill can lose


class Encoder:
    """Turns texts into vectors. `load_encoder` makes one.

    `checksum` names the weights and tokeniser on any machine, and belongs in a saved model.
    `identity` also covers the runtime, and keys the cached vectors.
    """

    def __init__(self, name: str, runtime: OnnxRuntime | TorchRuntime) -> None:
        self.name, self._runtime = name, runtime
        self.checksum, self.identity = runtime.checksum, runtime.identity
        self.layer, self.width = runtime.layer, runtime.width

    def vectors(self, texts: Iterable[str], cache: bool = True) -> np.ndarray:
        """A float16 row for each text, whatever other texts come with it."""
        rows: dict[str, int] = {}
        order = [rows.setdefault(_evened(text), len(rows)) for text in texts]
        distinct = list(rows)
        vectors = np.empty((len(distinct), self.width), "f2")
        store = VectorCache(self.identity) if cache else None
        found = store.fill(distinct, vectors) if store else np.zeros(len(distinct), bool)
        unsaved: list[int] = []

        def save() -> None:
            saving, unsaved[:] = unsaved[:], []
            if store and saving:
                store.put([distinct[row] for row in saving], vectors[saving])

        try:
            with closing(self._encode(distinct, np.flatnonzero(~found).tolist())) as batches:
                for batch, computed in batches:
                    vectors[batch] = computed
                    unsaved.extend(batch)
                    if len(unsaved) >= _TEXTS_PER_SAVE:
                        save()
        finally:  # an interrupted run keeps what it has done
            save()
        return vectors if len(order) == len(distinct) else vectors[order]

    def _encode(
        self, texts: Sequence[str], rows: list[int]
    ) -> Generator[tuple[list[int], np.ndarray], None, None]:
        if not rows:
            return
        runtime = self._runtime
        # A tokeniser without start and end marks has no token for an empty text.
        ids = {row: np.array(runtime.tokeniser.encode(texts[row]).ids or [0], "i4") for row in rows}
        # A batch holds texts of one length: with no padding, no vector depends on its batch.
        by_length = defaultdict(list)
        for row in rows:
            by_length[len(ids[row])].append(row)
        batches = [
            batch.tolist()
            for length, alike in by_length.items()
            for batch in np.array_split(alike, ceil(len(alike) * length / runtime.batch_tokens))
        ]
        pool = ThreadPoolExecutor(runtime.start())
        try:
            results = pool.map(lambda b: runtime.run(np.array([ids[r] for r in b], "i8")), batches)
            yield from zip(track(batches, "Encoding", len(batches)), results, strict=True)
        finally:
            pool.shutdown(cancel_futures=True)


def _evened(text: str) -> str:
    """Spacing is evened out: the gap that a removed #irony leaves gives the label away."""
    return " ".join(text.encode(errors="replace").decode().split())[:_MOST_CHARACTERS]


def load_encoder(name: str = DEFAULT_ENCODER, layer: int = 0, checksum: str = "") -> Encoder:
    """`name` is a hub name or a folder; layer 0 means one just past the middle.

    A saved model gives the `checksum` that it was trained with, and any other is refused.
    """
    if name and Path(name).is_dir():  # a model must find it from any other folder
        name = str(Path(name).resolve())
    # A format-1 checksum covers the weights alone, and its model learnt from unquantised vectors.
    exact = bool(checksum) and "-" not in checksum
    encoder = _open(name, layer, exact, choose_device(), prepared_folder(name, layer, exact))
    if not encoder.checksum.startswith(checksum):
        raise SasiError(
            f"the encoder {name!r} has changed since this model was trained "
            f"({encoder.checksum}, not {checksum}); train the model again"
        )
    return encoder


@lru_cache(maxsize=2)
def _open(name: str, layer: int, exact: bool, device: str, folder: Path) -> Encoder:
    return Encoder(name, open_runtime(name, layer, exact, device, folder))
