"""The rows of an audit, each known by its text, stars and title wherever it is saved."""

import hashlib
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from sasi.data.groups import Groups
from sasi.files.cells import group_key
from sasi.files.rows import Row
from sasi.text.hashing import IdIndex, mix

LONGEST_CELL = 30_000  # characters: what the model reads of a text, and an Excel cell holds
KEY_PARTS = 3  # the text, the stars and the title; 0 stands for none
_NOT_ALPHANUMERIC = bytes(set(range(128)) - set((string.ascii_letters + string.digits).encode()))


@dataclass(frozen=True)
class AuditRows:
    """An export and what a model made of it. It holds a few numbers a row, and no text."""

    names: list[str]
    keys: np.ndarray
    ranked: np.ndarray  # every row, the likeliest first
    trained: np.ndarray  # whether each row trained the model
    read: Callable[[Sequence[int]], Iterator[Row]]  # takes rows in ascending order
    groups: dict[str, Groups] = field(default_factory=dict)
    flagged: np.ndarray | None = None  # a ranking has no verdicts
    whole: bool = True  # a part of an export cannot show what was missed

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def name(self) -> str:
        return ", ".join(self.names)

    @property
    def untrained(self) -> np.ndarray:
        return self.ranked[~self.trained[self.ranked]]


def text_id(text: str) -> str:
    """How the folder beside a labels file names a text."""
    spelling = group_key(text.replace("\r\n", "\n")[:LONGEST_CELL])
    return hashlib.blake2b(spelling.encode(errors="backslashreplace"), digest_size=8).hexdigest()


def row_key(row: Row) -> tuple[int, int, int]:
    text, context = _text_hash(row["text"]), row.get("title", "")
    if (source := row.get("source_text")) and _text_hash(source) != text:
        context += source
    stars = round(100 * row["stars"]) + 1 if "stars" in row else 0
    return text, stars, _text_hash(context) if context else 0


def row_keys(rows: Iterable[Row]) -> np.ndarray:
    return np.array(list(map(row_key, rows)), np.uint64).reshape(-1, KEY_PARTS)


def _text_hash(text: str) -> int:
    """Of what survives a spreadsheet, which may change spaces, quotes and emoji, and cut a cell."""
    text = text[:20_000]
    kept = text.encode("ascii", "ignore").translate(None, _NOT_ALPHANUMERIC).lower()
    if 2 * len(kept) < len(text):  # another script
        kept = "".join(text.casefold().split()).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(kept[:5000], digest_size=8).digest())


def key_hashes(keys: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(keys), np.uint64)
    for part in keys.T:
        hashes = mix(hashes + part)
    return hashes


def row_ids(keys: np.ndarray) -> np.ndarray:
    """A distinct hash for each row: rows with one key are numbered in their order."""
    hashes = key_hashes(keys)
    order = hashes.argsort(kind="stable")
    numbers = np.empty(len(keys), np.uint64)
    numbers[order] = np.arange(len(keys)) - hashes[order].searchsorted(hashes[order])
    return mix(hashes + numbers)


def find_answered_rows(answered: Iterable[Row], keys: np.ndarray) -> np.ndarray:
    """A row for each answer, or -1. Answers with one key find the same row."""
    wanted, inverse = np.unique(row_keys(answered), axis=0, return_inverse=True)
    return find_rows(wanted, keys)[inverse.ravel()]


def find_rows(wanted: np.ndarray, keys: np.ndarray, any_match: bool = False) -> np.ndarray:
    """Each wanted key's row, or -1. No row is found twice.

    A key without stars or title, from a file that did not show them, finds its row by the rest.
    If rows of several keys fit, it finds none, unless `any_match` will do.
    """
    near = np.isin(keys[:, 0], wanted[:, 0]).nonzero()[0]
    rows = np.append(near, -1)[IdIndex(row_ids(keys[near])).find(row_ids(wanted))]
    free: dict[int, dict[tuple[int, ...], list[int]]] = defaultdict(dict)
    left = np.setdiff1d(near, rows)[::-1] if (rows < 0).any() else near[:0]
    for row, key in zip(left.tolist(), keys[left].tolist(), strict=True):
        free[key[0]].setdefault(tuple(key), []).append(row)
    for place in (rows < 0).nonzero()[0].tolist():
        key = wanted[place].tolist()
        fits = [
            same_key
            for other, same_key in free.get(key[0], {}).items()
            if same_key and all(a == b or not a or not b for a, b in zip(key, other, strict=True))
        ]
        if len(fits) == 1 or (fits and any_match):
            rows[place] = fits[0].pop()
    return rows
