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
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

from sasi.errors import SasiError
from sasi.files.own_outputs import file_digest, is_untouched, note_output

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
    try:
        digest = file_digest(target) if target.exists() else None
    except OSError as error:
        raise _failure(path, error) from error
    if digest and not force and not is_untouched(target, digest):
        raise _refusal(path)
    _checked[target] = digest


@contextmanager
def replacing(path: PathName, inputs: Iterable[PathName | None] = ()) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` only if the block ends well."""
    if target := _target(path, inputs):
        with drafting(path, Path.replace if target in _label_files else _publish) as stream:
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


def _failure(path: PathName | None, error: OSError) -> SasiError:
    return SasiError(
        f"cannot write {path}: {error.strerror or error}; any earlier file is unchanged"
    )


def _refusal(path: PathName | None) -> SasiError:
    return SasiError(
        f"cannot write {path}: it is no untouched output of sasi, so it may hold labels or edits. "
        "Choose another name, or give `force=True` to replace it"
    )


def _publish(draft: Path, target: Path) -> None:
    """The work is done by now, so neither it nor the person's is thrown away."""
    checked, cleared, new = target in _checked, _checked.pop(target, None), file_digest(draft)
    note_output(new)
    try:
        old = file_digest(target) if target.exists() else None
        if old is None or old in (new, cleared) or is_untouched(target, old):
            draft.replace(target)
            return
        if not checked:
            raise _refusal(target.name)
        why = "which may hold labels or edits"
    except PermissionError:  # Windows replaces no file that is open
        why = "which another program, such as Excel, holds open"
    stem, dot, suffixes = target.name.partition(".")
    names = (target.with_name(f"{stem}-{number}{dot}{suffixes}") for number in count(2))
    draft.replace(aside := next(name for name in names if not os.path.lexists(name)))
    raise SasiError(f"kept {target.name}, {why}; the new output is saved beside it, in {aside}")


@contextmanager
def drafting(path: PathName, publish: Callable[..., object] = Path.replace) -> Iterator[IO[bytes]]:
    """The bare whole-or-nothing write, which by itself suits only sasi's own bookkeeping."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:_NAME_IN_DRAFT]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as stream:
            with suppress(OSError):  # there is no earlier file, or this drive has no modes
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        publish(draft, target)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or error.filename not in (None, str(draft)):
            raise
        raise _failure(path, error) from error
    finally:
        draft.unlink(missing_ok=True)
    # The new name should outlive a power cut, but Windows and some network drives sync no folder.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def remove_drafts(folder: Path, names: Iterable[str]) -> None:
    """Delete what killed runs left of the files with these names."""
    starts = {name[:_NAME_IN_DRAFT] for name in names}
    for path in folder.iterdir():
        if (draft := _DRAFT.fullmatch(path.name)) and draft[1] in starts:
            path.unlink(missing_ok=True)
