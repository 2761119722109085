"""One labelled file: its rows, and its label column as people fill it in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sasi.data.labels import LEVELS, are_levels, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.files.cells import is_missing
from sasi.files.chunks import Record, keys_of
from sasi.files.columns import find_column, names_for, no_such_column
from sasi.files.inputs import Input
from sasi.files.rows import Row
from sasi.progress import log

# What R, databases and spreadsheets write in an empty cell.
_NO_LABEL = {"na", "n/a", "#n/a", "nan", "null", "\\n", "?", "-"}


@dataclass
class LabelledFile:
    """One file's rows that have a text. A missing label is None."""

    name: str
    headings: tuple[str, ...] = ()
    typed: bool = True
    unit: str = "line"
    skipped: int = 0
    lines: list[int] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)

    def where(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    @property
    def distinct(self) -> list[Any]:
        return [label for label in dict.fromkeys(self.labels) if label is not None]


def read_file(given: Input) -> LabelledFile:
    file = LabelledFile(given.name)
    for chunk in given.chunks():
        batch = chunk.read()
        file.typed, file.unit = chunk.typed, chunk.unit
        file.headings = tuple(
            dict.fromkeys(file.headings + chunk.headings + keys_of(batch.records))
        )
        for line, record, row in zip(batch.lines, batch.records, batch.rows, strict=True):
            if row["text"]:
                file.lines.append(line)
                file.records.append(record)
                file.rows.append(row)
            else:
                file.skipped += 1
    if not file.headings:
        raise SasiError(f"{file.name} is empty; it needs a column of texts and one of labels")
    return file


def find_labels(file: LabelledFile, asked: str | None) -> None:
    names: Sequence[str] = names_for("label", asked)
    if asked is None and {"predicted", "score"} <= set(file.headings):
        # In a scored file, `level` is the model's answer.
        names = ["input_level" if name == "level" else name for name in names]
    column = find_column(file.headings, names)
    if column is None:
        raise no_such_column(file.name, file.headings, "label", asked)
    headings = {keys: find_column(keys, [column]) for keys in set(map(tuple, file.records))}
    for line, record in zip(file.lines, file.records, strict=True):
        label = record.get(headings[tuple(record)])
        if isinstance(label, list | dict):
            raise SasiError(f"{file.where(line)}: the label is {label!r}; give one label")
        label = label.strip() if isinstance(label, str) else label
        file.labels.append(None if is_missing(label) else label)
    keys = {label: label_key(label) for label in file.distinct}
    real = {label: key for label, key in keys.items() if key not in _NO_LABEL}
    whole = all(isinstance(key, int) for key in real.values())
    if whole and not file.typed:
        file.labels = [real.get(label) for label in file.labels]
    elif whole or None not in map(yes_or_no, real):
        file.labels = [label if label in real else None for label in file.labels]


def check_weights(file: LabelledFile) -> None:
    column = find_column(file.headings, ["weight"])
    for line, record, row in zip(file.lines, file.records, file.rows, strict=True):
        if not is_missing(record.get(column)) and row.get("weight", -1) < 0:
            raise SasiError(
                f"{file.where(line)}: the weight {record[column]!r} is not a number of 0 or "
                "more; correct it, or rename the column if it is not the row's weight in training"
            )


def answers_as_levels(file: LabelledFile) -> None:
    """Beside levels, a file of yes and no means the two ends of the scale."""
    answers = {label: yes_or_no(label) for label in file.distinct}
    if None not in answers.values() and any(label_key(label) != 1 for label in answers):
        log.info(f"{file.name}: its two classes are read as levels 1 and 5")
        levels = {label: 5 if answer else 1 for label, answer in answers.items()}
        file.labels = [levels.get(label) for label in file.labels]


def refuse_stray_labels(files: list[LabelledFile]) -> None:
    """A slip or a row of totals must not turn levels, or yes and no, into many classes."""
    counts = Counter(label for file in files for label in file.labels if label is not None)
    if len(set(map(label_key, counts))) < 3 or are_levels(counts):
        return
    levels = {label for label in counts if label_key(label) in LEVELS}
    answers = {label for label in counts if yes_or_no(label) is not None}
    if are_levels(levels):
        usual, kind = levels, "levels 1-5"
    elif set(map(yes_or_no, answers)) == {True, False}:
        usual, kind = answers, "two classes"
    else:
        return
    strays = sum(rows for label, rows in counts.items() if label not in usual)
    if strays > max(1, min(counts.total() // 100, 5)):
        return
    for file in files:
        for line, label in zip(file.lines, file.labels, strict=True):
            if label is not None and label not in usual:
                raise SasiError(
                    f"{file.where(line)}: the label is {label!r}, but the others are {kind}; "
                    "correct it or leave it empty, or give `labels='classes'` if it is a class"
                )
