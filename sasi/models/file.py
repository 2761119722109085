"""The model file: a zip of `model.json` and named NumPy arrays. Opening one runs no code."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

import sasi.features.metadata  # importing a stored class is what registers it
import sasi.models.format_2_finder
import sasi.models.pipeline  # noqa: F401
from sasi.errors import SasiError
from sasi.files.atomic import PathName, replacing
from sasi.models.format_1 import migrate
from sasi.models.methods import METHODS, find_method
from sasi.models.model import Model
from sasi.stored import Stored

# Covers each kind's names, the tokeniser and the feature hashes.
FORMAT = 2
MAX_MODEL_BYTES = 2 * 1024**3  # unpacked
_HEADER = "model.json"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError,
    AttributeError, RuntimeError, MemoryError,
)  # fmt: skip

ModelFile = PathName | IO[bytes]


def save_model(model: Model, target: ModelFile) -> None:
    content = model_bytes(model)
    with replacing(target) if isinstance(target, str | os.PathLike) else nullcontext(target) as out:
        out.write(content)


def model_bytes(model: Model) -> bytes:
    """With no time stamps, so that equal models are equal files."""
    arrays: dict[str, np.ndarray] = {}
    # The record stands at the top too, in plain JSON, for people and other programs.
    header = {"sasi_format": FORMAT, "record": model.record, "model": _encode(model, "", arrays)}
    written = json.dumps(header, allow_nan=False, default=_plain).encode()
    _check_size(len(written) + sum(array.nbytes + 256 for array in arrays.values()))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_HEADER, "w") as member:
            member.write(written)
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array, allow_pickle=False)
    return packed.getvalue()


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else os.fspath(value)


def load_model(source: ModelFile) -> Model:
    name = source if isinstance(source, str | os.PathLike) else "the stream"
    try:
        with Path(name).open("rb") if name is source else nullcontext(source) as stream:
            return _read(stream)
    except FileNotFoundError:
        raise SasiError(f"{name}: no such model file; make one with `sasi train`") from None
    except OSError as error:
        raise SasiError(f"cannot read {name}: {error.strerror or error}") from None
    except SasiError as error:
        raise SasiError(f"{name}: {error}") from None
    except _DAMAGE as error:
        raise SasiError(
            f"{name}: the model file is cut off or damaged ({error}); copy or train it again"
        ) from error


def _read(stream: Any) -> Model:
    not_a_model = SasiError("this is not a sasi model file; make one with `sasi train`")
    if stream.read(2) != b"PK":
        raise not_a_model
    with zipfile.ZipFile(stream) as archive:
        if _HEADER not in archive.namelist():
            raise not_a_model
        _check_size(sum(member.file_size for member in archive.infolist()))
        header = json.loads(archive.read(_HEADER))
        if header["sasi_format"] > FORMAT:
            raise SasiError(
                f"the model has the newer format {header['sasi_format']}, and this sasi reads "
                f"up to format {FORMAT}; upgrade sasi"
            )
        tree = migrate(header["model"]) if header["sasi_format"] == 1 else header["model"]
        model = _decode(tree, archive, set())
    if not isinstance(model, Model):
        raise not_a_model
    return model


def move_encoder(model: Model, encoder: str) -> bool:
    """Tell a model where its encoder now is. False if it has none."""
    return sum(part.move_encoder(encoder) for part in _parts(model)) > 0


def _parts(value: Any) -> Iterator[Stored]:
    if isinstance(value, Stored):
        yield value
        value = [getattr(value, field) for field in value.saved_fields.values()]
    for item in value if isinstance(value, list) else ():
        yield from _parts(item)


def _check_size(size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise SasiError(
            f"the model holds {size:,} bytes, and the limit is {MAX_MODEL_BYTES:,}; "
            "train on fewer rows or with fewer features"
        )


def _encode(value: Any, place: str, arrays: dict[str, np.ndarray]) -> Any:
    """JSON in which every object has a `type`. An array's file is named after its place."""

    def inside(items: Any) -> dict[Any, Any]:
        return {key: _encode(item, f"{place}.{key}".lstrip("."), arrays) for key, item in items}

    if isinstance(value, Stored):
        saved = ((name, getattr(value, field)) for name, field in value.saved_fields.items())
        return {"type": value.stored_as, **inside(saved)}
    if isinstance(value, np.ndarray):
        arrays[f"{place}.npy"] = value
        return {"type": "array", "file": f"{place}.npy"}
    if sparse.issparse(value):
        parts = ((name, getattr(value, name)) for name in ("data", "indices", "indptr", "shape"))
        return {"type": "sparse", **inside(parts)}
    if isinstance(value, dict):
        return {"type": "map", "items": inside(value.items())}
    if isinstance(value, list | tuple):
        return list(inside(enumerate(value)).values())
    return value


def _decode(value: Any, archive: zipfile.ZipFile, opened: set[str]) -> Any:
    def inside(items: Any) -> dict[str, Any]:
        return {key: _decode(item, archive, opened) for key, item in items.items()}

    match value:
        case {"type": "array", "file": str(name)}:
            if name in opened:  # it would get round the size limit
                raise ValueError(f"{name} is named twice")
            opened.add(name)
            with archive.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case {"type": "sparse", "shape": shape, **parts}:
            arrays = inside(parts)
            contents = arrays["data"], arrays["indices"], arrays["indptr"]
            matrix = sparse.csr_array(contents, shape=tuple(shape))
            matrix.check_format()
            return matrix
        case {"type": "map", "items": items}:
            return inside(items)
        case {"type": str(name), **saved}:
            kind = _find_kind(name)
            return kind(**{kind.saved_fields[key]: item for key, item in inside(saved).items()})
        case list():
            return [_decode(item, archive, opened) for item in value]
        case dict():
            raise ValueError("an entry is of no known kind")
    return value


def _find_kind(name: str) -> type[Stored]:
    for method in METHODS:
        if name in Stored.registry:
            break
        find_method(method)
    if name not in Stored.registry:
        raise SasiError(f"the model needs a newer sasi, for {name!r}")
    return Stored.registry[name]
