"""An encoder's published files: fetching them, checking them, reading tokeniser and weights."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sasi.errors import SasiError
from sasi.progress import log

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MOST_TOKENS = 256
_USUAL_DEPTH = 7 / 12
_SUPPLY = (
    "--encoder takes a model's name on huggingface.co, or a folder with its config.json, "
    "model.safetensors and tokenizer.json"
)
# Each is a whole vocabulary.
_VOCABULARIES = (["tokenizer.json"], ["vocab.txt"], ["vocab.json", "merges.txt"], ["*.model"])
_SMALL_FILES = ("*token*.json", "vocab.*", "merges.txt", "*.model")
# Best first. The last file of a set is fetched last, so it shows that the download ended.
_WEIGHTS = (
    ["model.safetensors"],
    ["model-*.safetensors", "model.safetensors.index.json"],
    ["pytorch_model.bin"],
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


def _holds(folder: Path, choices: Iterable[list[str]]) -> bool:
    return any(all(any(folder.glob(pattern)) for pattern in choice) for choice in choices)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged") from error


def _read_config(path: Path) -> dict[str, Any]:
    config = _read_json(path)
    if config.get("is_encoder_decoder"):
        raise ValueError(
            f"{config.get('model_type')} is a text-to-text model, not an encoder such as RoBERTa"
        )
    return config


def _download(name: str) -> Path:
    import huggingface_hub as hub
    from tqdm import tqdm

    held = hub.try_to_load_from_cache(name, "config.json")
    if isinstance(held, str):
        folder = Path(held).parent
        if _holds(folder, _WEIGHTS) and _holds(folder, _VOCABULARIES):
            return folder
    try:  # one request with no retries, so that a missing network is told at once
        listed = [file.rfilename for file in hub.model_info(name, timeout=10).siblings or []]
    except hub.errors.HfHubHTTPError as error:
        status = error.response.status_code
        raise ValueError(f"it is no folder, and the hub does not serve it ({status})") from error
    except Exception as error:  # the errors of whichever HTTP library the hub uses
        raise SasiError(
            f"cannot download the encoder {name!r}: huggingface.co cannot be reached. On a "
            f"machine that is online, run `hf download {name} --local-dir encoder`; then copy "
            "that folder here and give it as --encoder FOLDER"
        ) from error

    def matching(patterns: Iterable[str]) -> list[str]:
        return [f for pattern in patterns for f in listed if "/" not in f and fnmatch(f, pattern)]

    no_bar: Any = partial(tqdm, disable=True)
    config = Path(hub.hf_hub_download(name, "config.json", tqdm_class=no_bar))
    _read_config(config)  # refuses the wrong kind of model before the long download
    weights = next(filter(None, map(matching, _WEIGHTS)), [])
    size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(name, f)).size or 0 for f in weights)
    log.info(
        f"Downloading the encoder {name} ({size / 1e6:,.0f} MB) from huggingface.co, "
        f"once, into {hub.constants.HF_HUB_CACHE}"
    )
    for file in matching(_SMALL_FILES) + weights:
        hub.hf_hub_download(name, file, tqdm_class=None if file in weights else no_bar)
    return config.parent


class EncoderFiles:
    """A checked folder in Hugging Face's layout. `name` is a hub name or a folder."""

    def __init__(self, name: str, layer: int) -> None:
        if name and Path(name).is_dir():
            self.folder = Path(name)
        elif name.startswith((".", "/", "~")) or name.count("/") > 1 or Path(name).exists():
            raise ValueError("there is no such folder")
        else:
            self.folder = _download(name)
        for what, choices in [
            ("config.json", [["config.json"]]),
            ("tokeniser files", _VOCABULARIES),
            ("weights", _WEIGHTS),
        ]:
            if not _holds(self.folder, choices):
                raise ValueError(f"it has no {what}")
        self.config = _read_config(self.folder / "config.json")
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
        return self.weights_path.exists() and _holds(self.folder, _VOCABULARIES[:-1])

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


class Weights:
    """A safetensors file, by the names of the bare encoder. It is opened anew for each read,
    because the pages of an open file would add up in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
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
        return self.read(f"{part}.weight").T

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
