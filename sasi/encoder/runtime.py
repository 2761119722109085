"""What runs an encoder: ONNX Runtime on a CPU, or torch for GPUs and other architectures."""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sasi.encoder.cache import cache_folder, digest
from sasi.encoder.files import (
    EncoderFiles,
    Weights,
    change_of,
    checksum_of,
    read_adapter,
    reading_encoder,
)
from sasi.errors import SasiError, import_extra
from sasi.files.own_outputs import file_digest
from sasi.progress import log

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_GRAPH_VERSION = 3  # raise it with any change to the graph, so that caches are made anew

_ABOUT = "about.json"


@dataclass(frozen=True)
class Source:
    """What an encoder is made from."""

    name: str  # on the hub, or a folder
    layer: int
    exact: bool  # float32 throughout
    adapter: Path | None


class OnnxRuntime:
    """A prepared folder. Nothing heavy is loaded until a text must be encoded."""

    batch_tokens = 256  # a batch's activations stay in the core's own cache

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        about = self._load(_ABOUT, lambda path: json.loads(Path(path).read_bytes()))
        self.checksum: str = about["checksum"]
        self.layer: int = about["layer"]
        self.width: int = about["width"]
        self.identity = f"{about['contents']} onnxruntime {version('onnxruntime')}"

    def _load(self, name: str, read: Any) -> Any:
        try:
            return read(str(self._folder / name))
        except Exception as error:  # tokenizers and onnxruntime raise nothing narrower
            raise SasiError(
                f"cannot open the prepared encoder: {str(error).strip()[:200]}. "
                f"Delete the folder {self._folder}, and it will be made again"
            ) from error

    @cached_property
    def tokeniser(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        return self._load("tokenizer.json", Tokenizer.from_file)

    @cached_property
    def _session(self) -> Any:
        # Unless told before its import, it writes a device id and queues events for upload.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # Windows' own tracing ignores the variable
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # threads take a batch each, so they never wait
        options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
        # The graph is fused by hand; the optimiser's SkipLayerNormalization is five times slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        return self._load(
            "graph.onnx",
            lambda path: onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]),
        )

    def start(self) -> int:
        """Get ready, and say how many batches may run at once."""
        from joblib import cpu_count

        _ = self._session
        asked = os.environ.get("OMP_NUM_THREADS", "")
        return min(cpu_count(), int(asked) if asked.isdecimal() and int(asked) else cpu_count())

    def run(self, ids: np.ndarray) -> np.ndarray:
        """Texts x tokens in; texts x tokens x width out."""
        return self._session.run(None, {"ids": ids})[0]


class TorchRuntime:
    batch_tokens = 4096

    def __init__(self, files: EncoderFiles, device: str, adapter: Path | None) -> None:
        purpose = f"This {files.config.get('model_type')} encoder on {device}"
        self._torch = torch = import_extra("torch", "neural", purpose)
        library = import_extra("transformers", "neural", purpose)
        # The layers above the cut are dropped on purpose; the library would list them all.
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        source = {"pretrained_model_name_or_path": files.folder, "trust_remote_code": False}
        config = library.AutoConfig.from_pretrained(**source)
        config.num_hidden_layers = self.layer = files.layer(config.num_hidden_layers)
        self.width: int = config.hidden_size
        self.tokeniser = library.AutoTokenizer.from_pretrained(**source).backend_tokenizer
        files.limit(self.tokeniser, getattr(config, "max_position_embeddings", 512))
        model = library.AutoModel.from_pretrained(**source, config=config, dtype=torch.float32)
        # The pooler is unused, and may be random.
        weights = [w for key, w in model.state_dict().items() if not key.startswith("pooler")]
        samples = (w.flatten()[:: w.numel() // 256 + 1].numpy() for w in weights)
        self.checksum = checksum_of(samples, self.tokeniser)
        changes = read_adapter(adapter)
        for key, weight in model.state_dict().items():
            weight += torch.as_tensor(change_of(changes, key.removesuffix(".weight")))
        contents = hashlib.sha256(f"{self.tokeniser.to_str()}{config.to_json_string()}".encode())
        for weight in weights:
            contents.update(weight.contiguous().numpy())
        if device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
            model = model.to(torch.bfloat16)  # over three times as fast
        self.identity = f"{contents.hexdigest()} torch {torch.__version__} {device} {model.dtype}"
        self._model = model.to(device).eval()

    def start(self) -> int:
        return 1  # torch spreads one batch over the cores

    def run(self, ids: np.ndarray) -> np.ndarray:
        with self._torch.inference_mode():
            states = self._model(input_ids=self._torch.from_numpy(ids).to(self._model.device))
            return states.last_hidden_state.float().cpu().numpy()


def choose_device() -> str:
    """Torch is slow to import, so it is asked about a GPU only where there is a driver."""
    if chosen := os.environ.get("SASI_DEVICE"):
        return chosen
    if shutil.which("nvidia-smi") and find_spec("transformers") and find_spec("torch"):
        import torch

        return "cuda" if torch.cuda.is_available() else "cpu"
    return "cpu"


def prepared_folder(source: Source) -> Path:
    """Where the encoder's graph belongs: WHICH-STATE, so that a changed source gets a new one."""
    name, files = source.name, []
    if (folder := Path(name)).is_dir():
        statuses = ((path.name, path.stat()) for path in sorted(folder.iterdir()) if path.is_file())
        files = [(file, status.st_size, status.st_mtime_ns) for file, status in statuses]
    adapter = [_adapter_digest(source.adapter)] if source.adapter else []
    which = digest(repr((name, source.layer, source.exact, *adapter)))
    state = digest(repr((files, _GRAPH_VERSION)))
    return cache_folder("encoders") / f"{which.hex()[:16]}-{state.hex()[:8]}"


_adapter_digest = cache(file_digest)


def _contents(folder: Path) -> str:
    paths = sorted(path for path in folder.iterdir() if path.name != _ABOUT)
    return digest(repr(list(map(file_digest, paths)))).hex()


def _is_sound(folder: Path) -> bool:
    try:
        return json.loads((folder / _ABOUT).read_bytes())["contents"] == _contents(folder)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def open_runtime(source: Source, device: str, folder: Path) -> OnnxRuntime | TorchRuntime:
    if device == "cpu" and _is_sound(folder):
        return OnnxRuntime(folder)
    from filelock import FileLock

    which = folder.name.partition("-")[0]
    # A second process waits here for the first, and then finds the work done.
    with reading_encoder(source.name), FileLock(folder.with_name(f"{which}.lock")):
        if device != "cpu":
            return TorchRuntime(EncoderFiles(source.name, source.layer), device, source.adapter)
        if not _is_sound(folder):
            if folder.exists():
                log.warning(f"The prepared encoder in {folder} is damaged; preparing it again.")
            for stale in folder.parent.glob(f"{which}-*"):  # older states, and killed drafts
                shutil.rmtree(stale)
            files = EncoderFiles(source.name, source.layer)
            if not _prepare(files, source, folder):
                return TorchRuntime(files, device, source.adapter)
    return OnnxRuntime(folder)


def _prepare(files: EncoderFiles, source: Source, folder: Path) -> bool:
    """Make the folder, whole or not at all. False if the architecture needs torch."""
    from sasi.encoder.graph import layout_of, write_graph

    if (layout := layout_of(files)) is None:
        return False
    weights, tokeniser = Weights(files.weights_path, source.adapter), files.tokeniser()
    files.limit(tokeniser, layout.positions)
    words, width = weights.shape(layout.embeddings[0])
    if tokeniser.get_vocab_size() > words:
        raise ValueError("its tokeniser has more words than its weights, so belongs to another")
    checksum = checksum_of(map(weights.sample, layout.names()), tokeniser)
    draft = folder.with_suffix(".part")
    draft.mkdir()
    try:
        tokeniser.save(str(draft / "tokenizer.json"), pretty=False)
        write_graph(weights, layout, tokeniser, draft, source.exact)
        about = {"checksum": checksum, "layer": len(layout.layers), "width": width}
        (draft / _ABOUT).write_text(json.dumps(about | {"contents": _contents(draft)}))
        draft.rename(folder)
    except OSError as error:
        raise SasiError(
            f"cannot prepare the encoder in {folder.parent}: {error.strerror}. "
            "Make room there, or set SASI_CACHE to another folder"
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return True
