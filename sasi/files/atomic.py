"""Output files that appear whole or not at all."""

import os
import re
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sasi.errors import SasiError

PathName = str | os.PathLike[str]

_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
_NAME_IN_DRAFT = 40  # characters; the whole of a long name would leave no room for the rest
_DRAFT = re.compile(r"\.(.*)\.[0-9a-f]{8}\.part", re.DOTALL)


def _is_stream(path: PathName) -> bool:
    """A device or a pipe is written to, never replaced."""
    if str(path) in (*_STANDARD_OUTPUT, "/dev/stderr"):
        return True
    return Path(path).exists() and not Path(path).is_file() and not Path(path).is_dir()


def _is_same(output: Path, source: PathName) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if str(source) == "-" else Path(source).stat()
    except OSError:
        return False  # reading it will say what is wrong
    return os.path.samestat(status, output.stat())


def check_output(
    path: PathName | None, inputs: Iterable[PathName | None] = (), force: bool = False
) -> None:
    """Refuse, before any long work, a path that names an input or cannot be written."""
    if path is None or _is_stream(path):
        return
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise SasiError(f"cannot write {path}: it is a folder; name a file")
    if not target.parent.is_dir():
        raise SasiError(f"cannot write {path}: there is no folder {target.parent}; make it first")
    if target.exists() and any(_is_same(target, source) for source in inputs if source):
        raise SasiError(f"cannot write {path}: it is also an input; choose another name")
    if not all(os.access(part, os.W_OK) for part in (target.parent, target) if part.exists()):
        raise SasiError(f"cannot write {path}: permission denied; choose another place")


@contextmanager
def replacing(path: PathName, inputs: Iterable[PathName | None] = ()) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` only if the block ends well."""
    check_output(path, inputs)
    if str(path) in _STANDARD_OUTPUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif _is_stream(path):
        with Path(path).open("ab") as stream:
            yield stream
    else:
        with _draft(path) as stream:
            yield stream


@contextmanager
def _draft(path: PathName) -> Iterator[IO[bytes]]:
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    draft = target.with_name(f".{target.name[:_NAME_IN_DRAFT]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename not in (None, str(draft)) or isinstance(error, BrokenPipeError):
            raise
        raise SasiError(
            f"cannot write {path}: {error.strerror or error}; any earlier file is unchanged"
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path, names: Iterable[str]) -> None:
    """Delete what killed runs left of the files with these names."""
    starts = {name[:_NAME_IN_DRAFT] for name in names}
    for path in folder.iterdir():
        if (draft := _DRAFT.fullmatch(path.name)) and draft[1] in starts:
            path.unlink(missing_ok=True)
