"""The model file: a zip of `model.json` and NumPy arrays. Opening one runs no code."""

import io
import json
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import sasi.features.metadata  # noqa: F401
from sasi.errors import SasiError
from sasi.files.atomic import replacing
from sasi.models.methods import METHODS, find_method
from sasi.models.model import Model
from sasi.stored import Stored

# Covers the stored classes and their fields, the tokeniser and the feature hashes.
FORMAT = 1
MAX_MODEL_BYTES = 2 * 1024**3  # unpacked
_HEADER = "model.json"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError,
    AttributeError, RuntimeError, MemoryError,
)  # fmt: skip


def save_model(model: Model, path: str | PathLike[str]) -> None:
    arrays: list[np.ndarray] = []
    header = {"sasi_format": FORMAT, "record": model.record, "model": _encode(model, arrays)}
    # The record stands at the top too, in plain JSON, for people and other programs.
    written = json.dumps(header, allow_nan=False).encode()
    _check_size(len(written) + sum(array.nbytes + 256 for array in arrays), path)
    # Built in memory, since a pipe cannot seek; with no time stamps, so equal models are equal.
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_HEADER, "w") as member:
            member.write(written)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    with replacing(path) as stream:
        stream.write(packed.getbuffer())


def load_model(path: str | PathLike[str]) -> Model:
    try:
        with Path(path).open("rb") as stream:
            if stream.read(2) != b"PK":
                raise _not_a_model(path)
            with zipfile.ZipFile(stream) as archive:
                return _read(archive, path)
    except FileNotFoundError:
        raise SasiError(f"{path}: no such model file; make one with `sasi train`") from None
    except SasiError:
        raise
    except _DAMAGE as error:
        raise SasiError(
            f"{path}: the model file is cut off or damaged ({error}); copy or train it again"
        ) from error


def _read(archive: zipfile.ZipFile, path: str | PathLike[str]) -> Model:
    if _HEADER not in archive.namelist():
        raise _not_a_model(path)
    _check_size(sum(member.file_size for member in archive.infolist()), path)
    header = json.loads(archive.read(_HEADER))
    if header["sasi_format"] > FORMAT:
        raise SasiError(
            f"{path}: the model has the newer format {header['sasi_format']}, and this sasi reads "
            f"up to format {FORMAT}; upgrade sasi"
        )
    model = _decode(header["model"], archive, set())
    if not isinstance(model, Model):
        raise _not_a_model(path)
    return model


def _not_a_model(path: str | PathLike[str]) -> SasiError:
    return SasiError(f"{path}: this is not a sasi model file; make one with `sasi train`")


def _check_size(size: int, path: str | PathLike[str]) -> None:
    if size > MAX_MODEL_BYTES:
        raise SasiError(
            f"{path}: the model holds {size:,} bytes, and the limit is {MAX_MODEL_BYTES:,}; "
            "train on fewer rows or with fewer features"
        )


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON in which every object says what it stands for."""
    if isinstance(value, Stored):
        fields = {name: _encode(field, arrays) for name, field in value.__getstate__().items()}
        return {"class": value.stored_as, "fields": fields}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if sparse.issparse(value):
        return {"csr": _encode([value.data, value.indices, value.indptr, value.shape], arrays)}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile, opened: set[int]) -> Any:
    match value:
        case {"class": name, "fields": fields}:
            if name not in Stored.registry:
                list(map(find_method, METHODS))
            if name not in Stored.registry:
                raise SasiError(f"{archive.filename}: the model needs a newer sasi, for {name!r}")
            return Stored.registry[name](**_decode({"dict": fields}, archive, opened))
        # An array that was named many times would get round the size limit.
        case {"array": int(number)} if number not in opened:
            opened.add(number)
            with archive.open(f"{number}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case {"csr": parts}:
            *contents, shape = _decode(parts, archive, opened)
            matrix = sparse.csr_array(tuple(contents), shape=tuple(shape))
            matrix.check_format()
            return matrix
        case {"dict": items}:
            return {key: _decode(item, archive, opened) for key, item in items.items()}
        case list():
            return [_decode(item, archive, opened) for item in value]
        case dict():
            raise ValueError("an entry is of no known kind")
    return value
