"""Encoders' vectors on disk. SQLite keeps them whole through a kill, or two runs at once."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from sasi.errors import SasiError
from sasi.files.own_outputs import cache_root

_USUAL_MEGABYTES = 1000
_KEYS_PER_QUERY = 500
_SCHEMA = """
PRAGMA page_size = 16384;  -- ten vectors a page; the usual size would waste a quarter
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS vectors (age INTEGER PRIMARY KEY, key BLOB UNIQUE, vector BLOB);
"""


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).digest()


def cache_folder(name: str) -> Path:
    """The owner's alone: whoever reads the cache can confirm a guessed text."""
    folder = cache_root() / name
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise SasiError(
            f"cannot make the cache {folder}: {error.strerror}. Set SASI_CACHE to another folder"
        ) from error
    return folder


class VectorCache:
    """Half-precision vectors by a hash of encoder and text; the texts themselves are not kept.

    All encoders share one file of at most SASI_CACHE_MB megabytes. The oldest vectors go first.
    """

    def __init__(self, identity: str) -> None:
        megabytes = os.environ.get("SASI_CACHE_MB") or str(_USUAL_MEGABYTES)
        if not megabytes.isdecimal():
            raise SasiError(f"SASI_CACHE_MB is {megabytes!r}; give a whole number of megabytes")
        self._identity, self._most_bytes = identity, int(megabytes) * 10**6
        self.path = cache_folder("vectors") / "vectors.sqlite"
        with suppress(OSError):  # SQLite will name the cause
            self.path.touch(0o600)

    def _key(self, text: str) -> bytes:
        return digest(f"{self._identity}\n{text}")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as database, database:
                if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise SasiError(
                f"cannot use the vector cache {self.path}: {error}. "
                "Delete that file, or set SASI_CACHE to another folder"
            ) from error

    def fill(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """Write the vectors of distinct texts into their rows; say which rows were found."""
        found = np.zeros(len(texts), bool)
        with self._open() as database:
            for start in range(0, len(texts), _KEYS_PER_QUERY):
                some = enumerate(texts[start : start + _KEYS_PER_QUERY], start)
                rows = {self._key(text): row for row, text in some}
                query = (
                    f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(rows))})"
                )
                for key, vector in database.execute(query, list(rows)):
                    vectors[rows[key]], found[rows[key]] = np.frombuffer(vector, "<f2"), True
        return found

    def put(self, texts: Sequence[str], vectors: np.ndarray) -> None:
        rows = zip(map(self._key, texts), map(bytes, vectors.astype("<f2")), strict=True)
        used = """SELECT (page_count - freelist_count) * page_size
                  FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        drop = "DELETE FROM vectors WHERE age < (SELECT min(age) + 200 FROM vectors)"
        with self._open() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?)", rows)
            while database.execute(used).fetchone()[0] > self._most_bytes:
                if not database.execute(drop).rowcount:
                    break
