"""Tells sasi's own untouched outputs from files that may hold a person's work.

Each output's digest is noted in the cache folder, which so knows the file wherever it is copied.
Where no note can be written, an output is merely taken for someone else's.
"""

import hashlib
import os
import zipfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

_NOTES_PER_FOLDER = 200  # empty files, in each of 256 folders; the oldest go first


def cache_root() -> Path:
    """The cache folder. It is the owner's alone, since its digests can confirm a guessed text."""
    root = Path(os.environ.get("SASI_CACHE") or user_cache_path("sasi"))
    with suppress(OSError):  # the write that follows fails too, and its caller decides
        root.mkdir(0o700, parents=True, exist_ok=True)
        if not os.environ.get("SASI_CACHE"):  # a folder that the user made keeps its mode
            root.chmod(0o700)
    return root


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def note_output(digest: str) -> None:
    note = _note(digest)
    with suppress(OSError):
        for folder in note.parent.parent, note.parent:
            folder.mkdir(0o700, exist_ok=True)
        note.touch(0o600)
        for old in sorted(note.parent.iterdir(), key=os.path.getmtime)[:-_NOTES_PER_FOLDER]:
            old.unlink()


def is_untouched(path: Path, digest: str) -> bool:
    """Whether replacing the file, whose contents have this digest, loses nobody's work."""
    if not path.stat().st_size or os.access(_note(digest), os.F_OK):
        return True
    with suppress(Exception), zipfile.ZipFile(path) as archive, archive.open("model.json") as model:
        return model.read(14) == b'{"sasi_format"'  # nobody edits a model
    return False


def _note(digest: str) -> Path:
    return cache_root() / "outputs" / digest[:2] / digest[2:32]
