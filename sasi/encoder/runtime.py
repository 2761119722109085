"""What runs an encoder: ONNX Runtime on a CPU, or torch for GPUs and other architectures."""

import hashlib
import json
import os
import shutil
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sasi.encoder.cache import cache_folder, digest
from sasi.encoder.files import EncoderFiles, Weights, checksum_of, reading_encoder
from sasi.errors import SasiError, import_extra

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_GRAPH_VERSION = 3  # raise it with any change to the graph, so that caches are made anew


class OnnxRuntime:
    """A prepared folder. Nothing heavy is loaded until a text must be encoded."""

    batch_tokens = 256  # a batch's activations stay in the core's own cache

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        about = self._load("about.json", lambda path: json.loads(Path(path).read_bytes()))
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
        import onnxruntime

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
        # ONNX Runtime's own mean adds in an order that depends on the size of the batch.
        return self._session.run(None, {"ids": ids})[0].mean(axis=1)


class TorchRuntime:
    batch_tokens = 4096

    def __init__(self, files: EncoderFiles, device: str) -> None:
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
            return states.last_hidden_state.float().mean(dim=1).cpu().numpy()


def choose_device() -> str:
    """Torch is slow to import, so it is asked about a GPU only where there is a driver."""
    if chosen := os.environ.get("SASI_DEVICE"):
        return chosen
    if shutil.which("nvidia-smi") and find_spec("transformers") and find_spec("torch"):
        import torch

        return "cuda" if torch.cuda.is_available() else "cpu"
    return "cpu"


def prepared_folder(name: str, layer: int, exact: bool) -> Path:
    """Where the encoder's graph belongs: WHICH-STATE, so that a changed source gets a new one."""
    files = []
    if (source := Path(name)).is_dir():
        name = str(source.resolve())
        statuses = ((path.name, path.stat()) for path in sorted(source.iterdir()) if path.is_file())
        files = [(file, status.st_size, status.st_mtime_ns) for file, status in statuses]
    which, state = digest(repr((name, layer, exact))), digest(repr((files, _GRAPH_VERSION)))
    return cache_folder("encoders") / f"{which.hex()[:16]}-{state.hex()[:8]}"


def open_runtime(
    name: str, layer: int, exact: bool, device: str, folder: Path
) -> OnnxRuntime | TorchRuntime:
    if device == "cpu" and folder.is_dir():
        return OnnxRuntime(folder)
    from filelock import FileLock

    which = folder.name.partition("-")[0]
    # A second process waits here for the first, and then finds the work done.
    with reading_encoder(name), FileLock(folder.with_name(f"{which}.lock")):
        if device != "cpu":
            return TorchRuntime(EncoderFiles(name, layer), device)
        if not folder.is_dir():
            for stale in folder.parent.glob(f"{which}-*"):  # older states, and killed drafts
                shutil.rmtree(stale)
            files = EncoderFiles(name, layer)
            if not _prepare(files, exact, folder):
                return TorchRuntime(files, device)
    return OnnxRuntime(folder)


def _prepare(files: EncoderFiles, exact: bool, folder: Path) -> bool:
    """Make the folder, whole or not at all. False if the architecture needs torch."""
    from sasi.encoder.graph import layout_of, write_graph

    if (layout := layout_of(files)) is None:
        return False
    weights, tokeniser = Weights(files.weights_path), files.tokeniser()
    files.limit(tokeniser, layout.positions)
    words, width = weights.shape(layout.embeddings[0])
    if tokeniser.get_vocab_size() > words:
        raise ValueError("its tokeniser has more words than its weights, so belongs to another")
    checksum = checksum_of(map(weights.sample, layout.names()), tokeniser)
    draft = folder.with_suffix(".part")
    draft.mkdir()
    try:
        tokeniser.save(str(draft / "tokenizer.json"), pretty=False)
        write_graph(weights, layout, tokeniser, draft, exact)
        contents = digest(repr([_file_hash(path) for path in sorted(draft.iterdir())])).hex()
        about = {"checksum": checksum, "layer": len(layout.layers), "width": width}
        (draft / "about.json").write_text(json.dumps(about | {"contents": contents}))
        draft.rename(folder)
    except OSError as error:
        raise SasiError(
            f"cannot prepare the encoder in {folder.parent}: {error.strerror}. "
            "Make room there, or set SASI_CACHE to another folder"
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return True


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
