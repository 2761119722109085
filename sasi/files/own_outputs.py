"""Tells sasi's own untouched outputs from files that may hold a person's work.

Each output's digest is noted twice: in the cache folder, which knows the file wherever it is
copied, and in an attribute of the file itself, which outlives the cache. Where neither can be
written, an output is merely taken for someone else's, so such failures are ignored.
"""

import hashlib
import os
import re
import zipfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

_ATTRIBUTE = "user.sasi.sha256"
_NOTES_PER_FOLDER = 200  # empty files, in each of 256 folders; the oldest go first
_END_BYTES = 1 << 16
_OUR_COLUMN = re.compile(rb"""(?:^|[",;\t])(?:predicted|reasons|pattern|place)(?:$|[",;\t\r])""")
_OUR_WORKBOOK = re.compile(rb"<dcterms:modified[^>]*>2000-01-01T")
_OUR_PAGE = re.compile(rb"<footer>Made by sasi .*</html>\s*\Z", re.DOTALL)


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


def note_output(draft: Path, digest: str, target: Path) -> None:
    """Remember the contents of a finished draft, and the place that it is about to take."""
    with suppress(OSError, AttributeError):  # only Linux has the function
        os.setxattr(draft, _ATTRIBUTE, digest.encode())
    with suppress(OSError):
        for note in (_note(digest), _place_note(target)):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
            if len(notes := list(note.parent.iterdir())) > _NOTES_PER_FOLDER:
                for old in sorted(notes, key=os.path.getmtime)[:-_NOTES_PER_FOLDER]:
                    old.unlink()


def is_untouched(path: Path, digest: str) -> bool:
    """Whether replacing the file, whose contents have this digest, loses nobody's work."""
    if not path.stat().st_size or _attribute(path) == digest or _exists(_note(digest)):
        return True
    if _member_start(path, "model.json").startswith(b'{"sasi_format"'):
        return True
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - _END_BYTES, 0))
        return bool(_OUR_PAGE.search(stream.read())) and not was_written(path)


def was_written(path: Path) -> bool:
    """Whether an output once stood here, whatever the file holds now."""
    return bool(_attribute(path)) or _exists(_place_note(path))


def resembles_output(path: Path) -> bool:
    """Whether a table of which there is no record may be an earlier release's or machine's."""
    with path.open("rb") as stream:
        first_row = stream.read(_END_BYTES).removeprefix(b"[\n").partition(b"\n")[0]
    properties = _member_start(path, "docProps/core.xml")
    return bool(_OUR_COLUMN.search(first_row) or _OUR_WORKBOOK.search(properties))


def _note(digest: str) -> Path:
    return cache_root() / "outputs" / digest[:2] / digest[2:32]


def _place_note(path: Path) -> Path:
    return _note(hashlib.sha256(b"place\0" + os.fsencode(path)).hexdigest())


def _exists(note: Path) -> bool:
    return os.access(note, os.F_OK)  # False, and no error, in a folder that cannot be read


def _attribute(path: Path) -> str:
    with suppress(OSError, AttributeError):
        return os.getxattr(path, _ATTRIBUTE).decode(errors="replace")
    return ""


def _member_start(path: Path, name: str) -> bytes:
    """Empty unless the file is a sound zip with that member."""
    with suppress(Exception), zipfile.ZipFile(path) as archive, archive.open(name) as member:
        return member.read(_END_BYTES)
    return b""
