"""Output files that appear whole or not at all, and never in place of a person's work.

check_output(out, inputs, force)    # before the work
with replacing(out) as stream:      # after it; judges the file again, as it is by then
"""

import os
import re
import secrets
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from sasi.errors import SasiError
from sasi.files.own_outputs import (
    file_digest,
    is_untouched,
    note_output,
    resembles_output,
    was_written,
)

PathName = str | os.PathLike[str]

_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
_NAME_IN_DRAFT = 40  # characters; the whole of a long name would leave no room for the rest
_DRAFT = re.compile(r"\.(.*)\.[0-9a-f]{8}\.part", re.DOTALL)

# The outputs of jobs under way, each with the digest of the contents that may be replaced.
_checked: dict[Path, str | None] = {}
_label_files: list[Path] = []


def check_output(
    path: PathName | None, inputs: Iterable[PathName | None] = (), force: bool = False
) -> None:
    """Refuse, before any long work, a path that names an input, cannot be written, or holds
    anything but an untouched output. `force` gives up what the file holds now, and no later edit.
    """
    if (target := _target(path, inputs)) is None:
        return
    _checked.pop(target, None)
    digest = _digest_of(target, path)
    if digest and not force and not is_untouched(target, digest):
        if was_written(target) or not resembles_output(target):
            raise _refusal(path)
        digest = None  # only the same bytes may replace it, which the end of the job will show
    _checked[target] = digest


@contextmanager
def replacing(path: PathName, inputs: Iterable[PathName | None] = ()) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` only if the block ends well."""
    if target := _target(path, inputs):
        with drafting(path, lambda draft: _approve(draft, target, path)) as stream:
            yield stream
    elif str(path) in _STANDARD_OUTPUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with Path(path).open("ab") as stream:
            yield stream


@contextmanager
def saving_labels(path: PathName) -> Iterator[None]:
    """For the job that keeps a person's labels in `path`, and has read what the file holds.

    In the block, `replacing` may replace it. What is written never counts as sasi's own output.
    """
    _label_files.append(target := Path(os.path.realpath(path)))
    try:
        yield
    finally:
        _label_files.remove(target)


def _target(path: PathName | None, inputs: Iterable[PathName | None]) -> Path | None:
    """The file to replace. None for a device or a pipe, which is only ever written to."""
    if path is None or str(path) in _STANDARD_OUTPUT:
        shown = _status(sys.stdout)
        if shown and stat.S_ISREG(shown.st_mode) and (source := _same_file(shown, inputs)):
            raise SasiError(f"standard output goes into the input {source}; send it elsewhere")
        return None
    status = _status(path)
    if status and stat.S_ISDIR(status.st_mode):
        raise SasiError(f"cannot write {path}: it is a folder; name a file")
    if str(path) == "/dev/stderr" or (status and not stat.S_ISREG(status.st_mode)):
        return None
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    if not target.parent.is_dir():
        raise SasiError(f"cannot write {path}: there is no folder {target.parent}; make it first")
    if status and _same_file(status, inputs):
        raise SasiError(f"cannot write {path}: it is also an input; choose another name")
    if not all(os.access(part, os.W_OK) for part in (target.parent, target) if part.exists()):
        raise SasiError(f"cannot write {path}: permission denied; choose another place")
    return target


def _status(file: PathName | IO[str]) -> os.stat_result | None:
    try:
        return Path(file).stat() if isinstance(file, str | os.PathLike) else os.fstat(file.fileno())
    except (OSError, ValueError, AttributeError):
        return None  # absent, or a stream with no file behind it


def _same_file(output: os.stat_result, inputs: Iterable[PathName | None]) -> PathName | None:
    for source in filter(None, inputs):
        status = _status(sys.stdin if str(source) == "-" else source)
        if status and os.path.samestat(status, output):
            return source
    return None


def _digest_of(target: Path, path: PathName | None) -> str | None:
    try:
        return file_digest(target)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SasiError(f"cannot write {path}: {error.strerror}; choose another name") from error


def _refusal(path: PathName | None) -> SasiError:
    return SasiError(
        f"cannot write {path}: it is no untouched output of sasi, so it may hold labels or edits. "
        "Choose another name, or give `force=True` to replace it"
    )


def _approve(draft: Path, target: Path, path: PathName) -> None:
    if target in _label_files:
        return
    checked, cleared = target in _checked, _checked.pop(target, None)
    new, old = file_digest(draft), _digest_of(target, path)
    if old is None or old in (new, cleared) or is_untouched(target, old):
        note_output(draft, new, target)
        return
    if not checked:
        raise _refusal(path)
    # The work is done by now, so neither it nor the person's is thrown away.
    stem, dot, suffixes = target.name.partition(".")
    names = (target.with_name(f"{stem}-{number}{dot}{suffixes}") for number in count(2))
    aside = next(name for name in names if not os.path.lexists(name))
    note_output(draft, new, aside)
    draft.replace(aside)
    raise SasiError(
        f"kept {path}, which may hold labels or edits; the new output is beside it, in "
        f"{aside.name}. To replace such a file, give `force=True`"
    )


@contextmanager
def drafting(path: PathName, approve: Callable[[Path], None] | None = None) -> Iterator[IO[bytes]]:
    """The bare whole-or-nothing write, which by itself suits only sasi's own bookkeeping."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:_NAME_IN_DRAFT]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if approve:
            approve(draft)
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
