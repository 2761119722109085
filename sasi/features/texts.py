"""Rows with their tokens, made once and shared by every view, fold and round."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sasi.data.folds import link_rows
from sasi.errors import SasiError
from sasi.files.atomic import PathName
from sasi.files.cells import as_name, is_missing
from sasi.files.columns import find_column
from sasi.files.reading import read_records
from sasi.files.rows import LINKING_KEYS, Row
from sasi.patterns.stream import Stream
from sasi.stored import Stored
from sasi.text.copies import copy_groups
from sasi.text.names import NAME_COLUMNS, Entities, tag_names
from sasi.text.sketches import sketch
from sasi.text.tokeniser import tokenise
from sasi.text.tokens import Tokens
from sasi.text.word_classes import WordClasses, WordCounts

Matrix = Any  # texts x features: a NumPy array, or a SciPy CSR array


@dataclass
class TextSettings(Stored, name="text-settings", saves="keep_label_tags entities"):
    keep_label_tags: bool = False
    entities: Entities | None = None


def first_distinct(sketches: np.ndarray, size: int) -> np.ndarray:
    """The first `size` places that hold no near copy of an earlier one."""
    head = 2 * size + 16
    while True:
        firsts = np.sort(np.unique(copy_groups(sketches[:head]), return_index=True)[1])
        if len(firsts) >= size or head >= len(sketches):
            return firsts[:size]
        head *= 4


class Texts:
    """A batch of texts. A selection or a join of batches reuses what they have computed."""

    classes: WordClasses  # set by `with_word_classes`

    def __init__(
        self,
        rows: Sequence[str | Row],
        settings: TextSettings | None = None,
        sources: Sequence[tuple["Texts", np.ndarray | None]] = (),
    ) -> None:
        self.rows = rows
        self.settings = settings or TextSettings()
        self._sources = sources
        self._remembered: dict[Hashable, Matrix] = {}
        self._streams: dict[bool, Stream] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray) -> "Texts":
        return Texts([self.rows[row] for row in rows.tolist()], self.settings, [(self, rows)])

    def extend(self, more: "Texts") -> "Texts":
        return Texts([*self.rows, *more.rows], self.settings, [(self, None), (more, None)])

    def with_word_classes(self, classes: WordClasses) -> "Texts":
        """The same texts, read with one model's word classes."""
        texts = Texts(self.rows, self.settings, [(self, None)])
        texts.classes = classes
        return texts

    @cached_property
    def _are_strings(self) -> bool:
        return set(map(type, self.rows)) == {str}

    @cached_property
    def strings(self) -> list[str]:
        if self._are_strings:
            return list(self.rows)  # type: ignore[arg-type]
        return [row if isinstance(row, str) else row["text"] for row in self.rows]

    def column(self, name: str, missing: Any = None) -> list[Any]:
        return [missing if isinstance(row, str) else row.get(name, missing) for row in self.rows]

    @cached_property
    def _untagged(self) -> Tokens:
        return tokenise(self.strings, self.settings.keep_label_tags)

    @cached_property
    def tokens(self) -> Tokens:
        if self._sources:
            return Tokens.join(
                [s.tokens if rows is None else s.tokens.take(rows) for s, rows in self._sources]
            )
        records = () if self._are_strings else self.rows
        keys = set().union(*(row for row in records if not isinstance(row, str)))
        names = {name: self.column(name, "") for name in NAME_COLUMNS if name in keys}
        return tag_names(self._untagged, names, self.settings.entities)

    @property
    def fingerprints(self) -> np.ndarray:
        """One id a text, which its copies share."""
        return self.remember("fingerprints", lambda texts: texts._untagged.fingerprints())

    @property
    def sketches(self) -> np.ndarray:
        """A locality-sensitive hash of each text, for finding near copies."""
        return self.remember("sketches", lambda texts: sketch(texts._untagged))

    def clusters(self) -> np.ndarray:
        """A number for each row, shared within a group or a review, and among near copies."""
        return link_rows(copy_groups(self.sketches), *map(self.column, LINKING_KEYS))

    def word_classes(self, background: WordCounts | None = None) -> WordClasses:
        """Word classes from these texts and, if given, an unlabelled corpus's counts."""
        counts = WordCounts.of(self.tokens)
        return WordClasses.from_counts(WordCounts.sum([counts, background or WordCounts()]))

    def stream(self, edges: bool = True) -> Stream:
        if edges not in self._streams:
            self._streams[edges] = Stream.of(self.tokens, self.classes, edges)
        return self._streams[edges]

    def remember(self, key: Hashable, compute: Callable[["Texts"], Matrix]) -> Matrix:
        """Compute something that depends on each text alone, once for all folds and rounds."""
        if not self._sources:
            if key not in self._remembered:
                self._remembered[key] = compute(self)
            return self._remembered[key]
        parts = []
        for source, rows in self._sources:
            whole = source.remember(key, compute)
            parts.append(whole if rows is None else whole[rows])
        if len(parts) == 1:
            return parts[0]
        return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


_NAME, _KIND = ("name", "entity", "text"), ("kind", "type", "tag")


def read_entities(path: PathName) -> Entities:
    """A name without a kind is a product's."""
    names = {}
    for record in read_records(path, _NAME):
        if (column := find_column(record, _NAME)) is None:
            raise SasiError(f"{path} has no 'name' column, only {list(record)}; rename one")
        given = record.get(find_column(record, _KIND))
        kind = "product" if is_missing(given) else str(given).strip(" []").lower()
        if not is_missing(record[column]):
            names[as_name(record[column])] = "book" if kind == "title" else kind
    if not names:
        raise SasiError(f"{path} holds no name; list one a line, or leave out `entities=`")
    try:
        return Entities(names)
    except SasiError as error:
        raise SasiError(f"{path}: {error}") from None
