"""Fetches an encoder's files from huggingface.co, and names the cause where it cannot."""

import os
import time
from collections.abc import Callable, Iterable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

from sasi.errors import SasiError
from sasi.progress import log

# Each is a whole vocabulary.
VOCABULARIES = (["tokenizer.json"], ["vocab.txt"], ["vocab.json", "merges.txt"], ["*.model"])
# Best first. The last file of a set is fetched last, so it shows that the download ended.
WEIGHTS = (
    ["model.safetensors"],
    ["model-*.safetensors", "model.safetensors.index.json"],
    ["pytorch_model.bin"],
)
_SMALL_FILES = ("*token*.json", "vocab.*", "merges.txt", "*.model")
_REVISIONS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
}
_PAUSES = (1, 3)  # seconds before each retry


def holds(folder: Path, choices: Iterable[list[str]]) -> bool:
    return any(all(any(folder.glob(pattern)) for pattern in choice) for choice in choices)


def _hub() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    return huggingface_hub


def downloaded(name: str) -> Path | None:
    """The folder of an earlier download, if it is whole."""
    for revision in (_REVISIONS.get(name), None):
        config = _hub().try_to_load_from_cache(name, "config.json", revision=revision)
        folder = Path(config).parent if isinstance(config, str) else None
        if folder and holds(folder, WEIGHTS) and holds(folder, VOCABULARIES):
            return folder
    return None


def download(name: str, check_config: Callable[[Path], object]) -> Path:
    """`check_config` may refuse the wrong kind of model before the long download."""
    if folder := downloaded(name):
        return folder
    for pause in (*_PAUSES, None):
        listed = None
        try:
            revision, listed = _listing(name)
            return _fetch(name, revision, listed, check_config)
        except ValueError:
            raise
        except Exception as error:  # the errors of whichever HTTP library the hub uses
            cause, passes = _cause(error, was_reached=listed is not None)
            if pause is None or not passes:
                raise SasiError(
                    f"cannot download the encoder {name!r}: {cause}. Or, on a machine that is "
                    f"online, run `hf download {name} --local-dir encoder`; then copy that folder "
                    "here and give it as `encoder=FOLDER`"
                ) from error
            time.sleep(pause)
    raise AssertionError("the last try returns or raises")


def _status(error: BaseException | None) -> int | None:
    if error is None:
        return None
    return getattr(getattr(error, "response", None), "status_code", 0) or _status(error.__cause__)


def _cause(error: Exception, was_reached: bool) -> tuple[str, bool]:
    """In words with a remedy, and whether trying again may help."""
    status = _status(error) or 0
    if isinstance(error, _hub().errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set, and it is not on this machine yet. Unset that", False
    if isinstance(error, ImportError):
        return "your SOCKS proxy needs a library. Run `pip install socksio`", False
    if status == 429:
        return "huggingface.co limits your requests (429). Try again in a few minutes", True
    if status >= 500:
        return f"huggingface.co is failing or busy ({status}). Try again later", True
    if status >= 400:
        return f"it is no folder, and the hub does not serve it ({status}). Check the name", False
    if isinstance(error, OSError) and error.filename or getattr(error, "errno", 0) == 28:
        return f"{error}. Make room there, or set HF_HOME to another folder", False
    if was_reached:
        return "the download was cut off. Run the command again", True
    return "huggingface.co cannot be reached. Check the network and any proxy", False


def _listing(name: str) -> tuple[str | None, list[str]]:
    """A mirror may serve the newest revision alone. The checksum then decides."""
    revision = _REVISIONS.get(name)
    try:  # one request with no retries, so that a missing network is told at once
        about = _hub().model_info(name, revision=revision, timeout=10)
    except _hub().errors.HfHubHTTPError as error:
        if not revision or _status(error) not in (403, 404):
            raise
        revision, about = None, _hub().model_info(name, timeout=10)
    return revision, [file.rfilename for file in about.siblings or []]


def _fetch(
    name: str, revision: str | None, listed: list[str], check_config: Callable[[Path], object]
) -> Path:
    from tqdm import tqdm

    def matching(patterns: Iterable[str]) -> list[str]:
        return [f for pattern in patterns for f in listed if "/" not in f and fnmatch(f, pattern)]

    hub, no_bar = _hub(), partial(tqdm, disable=True)
    get = partial(hub.hf_hub_download, name, revision=revision)
    check_config(config := Path(get("config.json", tqdm_class=no_bar)))
    weights = next(filter(None, map(matching, WEIGHTS)), [])
    addresses = (hub.hf_hub_url(name, file, revision=revision) for file in weights)
    size = sum(hub.get_hf_file_metadata(address).size or 0 for address in addresses)
    log.info(
        f"Downloading the encoder {name} ({size / 1e6:,.0f} MB) from huggingface.co, "
        f"once, into {hub.constants.HF_HUB_CACHE}"
    )
    for file in matching(_SMALL_FILES) + weights:
        get(file, tqdm_class=None if file in weights else no_bar)
    return config.parent
