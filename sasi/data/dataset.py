"""Labelled files, read whole."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sasi.data.corpus import Corpus, read_corpus
from sasi.data.labelled import (
    LabelledFile,
    answers_as_levels,
    check_weights,
    find_labels,
    read_file,
    refuse_stray_labels,
)
from sasi.data.labels import LabelReading, are_levels, label_key, read_labels
from sasi.errors import SasiError
from sasi.files.cells import group_key, is_missing
from sasi.files.chunks import Record
from sasi.files.columns import check_asked, find_column
from sasi.files.reading import Paths, as_paths
from sasi.files.rows import Row
from sasi.progress import counted, log

__all__ = ["Corpus", "Dataset", "read_corpus", "read_labelled"]


@dataclass(frozen=True)
class Dataset:
    """The rows that have a text and a label. The first four lists run in step.

    A label is a level, or one of `reading.classes`. A place is "name:line".
    """

    rows: list[Row]
    labels: list[Any]
    originals: list[Record]
    places: list[str]
    reading: LabelReading
    unlabelled: list[Row] = field(default_factory=list)
    skipped: int = 0

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def digest(self) -> str:
        """A hash of the rows and labels, the same in whatever format they were saved."""
        content = [
            [row | {"text": " ".join(row["text"].split())}, label_key(label)]
            for row, label in zip(self.rows, self.labels, strict=True)
        ]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]

    def column(self, name: str) -> list[Any]:
        """Any column of the files, by its name in any case; None where a row lacks it."""
        layouts = dict.fromkeys(map(tuple, self.originals))
        headings = {layout: find_column(layout, [name]) for layout in layouts}
        cells = (record.get(headings[tuple(record)]) for record in self.originals)
        return [None if is_missing(cell) else cell for cell in cells]

    def take(self, indices: Iterable[int]) -> "Dataset":
        """Those rows, under the same reading and with the same unlabelled ones."""
        chosen = list(indices)
        return replace(
            self,
            rows=[self.rows[index] for index in chosen],
            labels=[self.labels[index] for index in chosen],
            originals=[self.originals[index] for index in chosen],
            places=[self.places[index] for index in chosen],
        )


def read_labelled(
    paths: Paths,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    labels: str | None = None,
    positive: Any = None,
    reading: LabelReading | None = None,
    strict: bool = True,
) -> Dataset:
    """Read labelled files, each by its own columns. `reading` is a training file's, for a test.

    A file that lacks a named column falls to the usual names. Unless `strict` is off, at least
    one file must have it. A test file need not, since the name may be the training file's.
    """
    files = [read_file(path, text_column, group_column) for path in as_paths(paths)]
    headings = [(file.name, file.headings) for file in files]
    check_asked(headings, "text", text_column, strict and reading is None)
    check_asked(headings, "group", group_column, strict and reading is None)
    check_asked(headings, "label", label_column, reading is None)
    for file in files:
        find_labels(file, label_column)
        check_weights(file)
    names = ", ".join(file.name for file in files)
    if not any(file.distinct for file in files):
        raise SasiError(f"{names}: no row has both a text and a label; fill in the label column")
    kind = reading.kind if reading else labels
    if kind == "levels" or (kind is None and any(are_levels(file.distinct) for file in files)):
        for file in files:
            answers_as_levels(file)
    if kind is None:
        refuse_stray_labels(files)
    if reading is None:
        try:
            reading = read_labels([x for file in files for x in file.labels], labels, positive)
        except SasiError as error:
            raise SasiError(f"{names}: {error}") from None
    dataset = _join(files, reading)
    log.info(f"{names}: {len(dataset):,} labelled rows, read as {reading.describe()}")
    if dataset.skipped:
        log.info(f"{names}: skipped {counted(dataset.skipped, 'row')} with no text")
    if dataset.unlabelled:
        log.info(
            f"{names}: {counted(len(dataset.unlabelled), 'row')} with no label, taken as unlabelled"
        )
    return dataset


def _join(files: list[LabelledFile], reading: LabelReading) -> Dataset:
    dataset = Dataset([], [], [], [], reading, skipped=sum(file.skipped for file in files))
    groups: dict[str, str] = {}
    for row in (row for file in files for row in file.rows if "group" in row):
        # `Kettle` and `kettle` must not fall into different folds.
        row["group"] = groups.setdefault(group_key(row["group"]), row["group"])
    for file in files:
        spellings = {label: _spelling(label, reading, file) for label in file.distinct}
        for index, label in enumerate(file.labels):
            if label is None:
                dataset.unlabelled.append(file.rows[index])
                continue
            dataset.rows.append(file.rows[index])
            dataset.labels.append(spellings[label])
            dataset.originals.append(file.records[index])
            dataset.places.append(f"{file.name}:{file.lines[index]}")
    return dataset


def _spelling(label: Any, reading: LabelReading, file: LabelledFile) -> Any:
    try:
        if reading.kind == "levels":
            return int(reading.levels([label])[0])
        return reading.classes[reading.encode([label])[0]]
    except SasiError as error:
        line = file.lines[file.labels.index(label)]
        raise SasiError(f"{file.where(line)}: {error}") from None
