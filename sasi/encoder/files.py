"""An encoder's published files: checking them, reading tokeniser and weights."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sasi.encoder.download import VOCABULARIES, WEIGHTS, download, holds
from sasi.errors import SasiError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MOST_TOKENS = 256
_USUAL_DEPTH = 7 / 12
_SUPPLY = (
    "`encoder=` takes a model's name on huggingface.co, or a folder with its config.json, "
    "model.safetensors and tokenizer.json"
)
_PROBE = "Oh, GREAT... it's naïve :) 10/10"


@contextmanager
def reading_encoder(name: str) -> Iterator[None]:
    """Turn a complaint about the encoder's files into one message."""
    try:
        yield
    except SasiError:
        raise
    except Exception as error:  # tokenizers, safetensors and onnxruntime raise nothing narrower
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()
        cause = cause.partition("\n")[0].rstrip(".")
        raise SasiError(f"cannot load the encoder {name!r}: {cause}. {_SUPPLY}") from error


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged") from error


def read_config(path: Path) -> dict[str, Any]:
    config = _read_json(path)
    if config.get("is_encoder_decoder"):
        raise ValueError(
            f"{config.get('model_type')} is a text-to-text model, not an encoder such as RoBERTa"
        )
    return config


class EncoderFiles:
    """A checked folder in Hugging Face's layout. `name` is a hub name or a folder."""

    def __init__(self, name: str, layer: int) -> None:
        if name and Path(name).is_dir():
            self.folder = Path(name)
        elif name.startswith((".", "/", "~")) or name.count("/") > 1 or Path(name).exists():
            raise ValueError("there is no such folder")
        else:
            self.folder = download(name, read_config)
        for what, choices in [
            ("config.json", [["config.json"]]),
            ("tokeniser files", VOCABULARIES),
            ("weights", WEIGHTS),
        ]:
            if not holds(self.folder, choices):
                raise ValueError(f"it has no {what}")
        self.config = read_config(self.folder / "config.json")
        self.weights_path = self.folder / "model.safetensors"
        self._asked_layer = layer
        path = self.folder / "tokenizer_config.json"
        self._tokenising = _read_json(path) if path.exists() else {}

    def layer(self, depth: int) -> int:
        """Where to cut an encoder of that many layers; 0 asks for one just past the middle."""
        if not 0 <= self._asked_layer <= depth:
            raise SasiError(
                f"the encoder has {depth} layers, not {self._asked_layer}; choose one of them"
            )
        return self._asked_layer or round(depth * _USUAL_DEPTH)

    def has_plain_files(self) -> bool:
        """Whether they can be read without torch and transformers."""
        return self.weights_path.exists() and holds(self.folder, VOCABULARIES[:-1])

    def tokeniser(self) -> "Tokenizer":
        from tokenizers import Tokenizer, implementations, processors

        folder, settings = self.folder, self._tokenising
        if (folder / "tokenizer.json").exists():
            return Tokenizer.from_file(str(folder / "tokenizer.json"))
        if (folder / "vocab.txt").exists():
            pieces = implementations.BertWordPieceTokenizer(
                str(folder / "vocab.txt"),
                lowercase=settings.get("do_lower_case", True),
                strip_accents=settings.get("strip_accents"),
            )
            return Tokenizer.from_str(pieces.to_str())
        pairs = implementations.ByteLevelBPETokenizer(
            str(folder / "vocab.json"), str(folder / "merges.txt")
        )
        ids = pairs.get_vocab()
        pairs.add_special_tokens(
            [t for t in ("<s>", "</s>", "<pad>", "<unk>", "<mask>") if t in ids]
        )
        pairs.post_processor = processors.RobertaProcessing(
            ("</s>", ids["</s>"]), ("<s>", ids["<s>"])
        )
        return Tokenizer.from_str(pairs.to_str())

    def limit(self, tokeniser: "Tokenizer", positions: int) -> None:
        """Make the tokeniser cut long texts, and never pad."""
        stated = self._tokenising.get("model_max_length") or MOST_TOKENS
        tokeniser.enable_truncation(int(min(MOST_TOKENS, positions, stated)))
        tokeniser.no_padding()


def read_adapter(path: Path | None) -> dict[str, np.ndarray]:
    """A low-rank change to an encoder's linear layers (LoRA): `PART.a.weight`, `PART.b.weight`."""
    from safetensors.numpy import load_file

    return load_file(path) if path else {}


def change_of(adapter: dict[str, np.ndarray], part: str) -> np.ndarray | int:
    if f"{part}.a.weight" not in adapter:
        return 0
    # In float64, so that the sum rounds to 8 bits alike whichever BLAS made it.
    return (adapter[f"{part}.b.weight"].astype("f8") @ adapter[f"{part}.a.weight"]).astype("f4")


class Weights:
    """A safetensors file, by the names of the bare encoder. It is opened anew for each read,
    because the pages of an open file would add up in memory."""

    def __init__(self, path: Path, adapter: Path | None = None) -> None:
        self._path, self._adapter = path, read_adapter(adapter)
        with self._open() as file:
            keys = file.keys()
            self._shapes = {key: file.get_slice(key).get_shape() for key in keys}
        words = "embeddings.word_embeddings.weight"
        prefix = next((key.removesuffix(words) for key in keys if key.endswith(words)), "")
        self._keys = {
            key.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): key
            for key in keys
        }

    def _open(self) -> Any:
        import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
        from safetensors import SafetensorError, safe_open

        try:
            return safe_open(self._path, "np")
        except SafetensorError as error:
            raise ValueError(f"{self._path} is cut off or damaged; fetch it again") from error

    def __contains__(self, name: str) -> bool:
        return name in self._keys

    def shape(self, name: str) -> list[int]:
        return self._shapes[self._keys[name]]

    def read(self, name: str, start: int = 0, stop: int | None = None) -> np.ndarray:
        rows = self.shape(name)[0]
        with self._open() as file:
            part = file.get_slice(self._keys[name])[start : min(stop or rows, rows)]
        return part.astype("f4", copy=False)

    def matrix(self, part: str) -> np.ndarray:
        """Inputs x outputs; for a norm, its scale."""
        return (self.read(f"{part}.weight") + change_of(self._adapter, part)).T

    def bias(self, part: str) -> np.ndarray:
        return self.read(f"{part}.bias")

    def blocks(self, name: str, rows: int = 8192) -> Iterator[np.ndarray]:
        return (self.read(name, at, at + rows) for at in range(0, self.shape(name)[0], rows))

    def sample(self, name: str) -> np.ndarray:
        """Evenly spaced values, for the checksum."""
        step, passed, parts = int(np.prod(self.shape(name))) // 256 + 1, 0, []
        for block in self.blocks(name):
            parts.append(block.ravel()[-passed % step :: step].copy())
            passed += block.size
        return np.concatenate(parts)


def checksum_of(samples: Iterable[np.ndarray], tokeniser: "Tokenizer") -> str:
    """WEIGHTS-TOKENISER: tells one encoder from another, whatever it is called or run by."""
    weights = hashlib.sha256(b"".join(sample.tobytes() for sample in samples))
    behaviour = [sorted(tokeniser.get_vocab().items()), tokeniser.encode(_PROBE).ids]
    words = hashlib.sha256(json.dumps(behaviour).encode())
    return f"{weights.hexdigest()[:16]}-{words.hexdigest()[:8]}"
