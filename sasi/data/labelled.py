"""One labelled file: its rows, and its label column as people fill it in."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sasi.data.labels import LEVELS, are_levels, is_telling, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.files.cells import as_number, filled, is_missing, plain
from sasi.files.chunks import Record, keys_of
from sasi.files.columns import (
    USUAL_NAMES,
    all_named,
    cell_at,
    either_column,
    find_column,
    no_such_column,
    numbered,
    sample_of,
)
from sasi.files.inputs import Input
from sasi.files.rows import Columns, Row
from sasi.progress import log

# Values of the `source` column. A model labelled the soft ones, and its scores are the targets.
SEED, SUGGESTED = "seed", "suggest"
PICKED = "label"  # by the labelling page's model; as SUGGESTED, such rows train but never test
AUDITED = "audit"  # drawn at random and labelled blind; as SEED, ordinary rows
OPENING, NEIGHBOUR, CONFIDENT, TEACHER = "opening", "neighbour", "confident", "teacher"
SOFT_SOURCES = (CONFIDENT, TEACHER)
ADDED_SOURCES = (OPENING, NEIGHBOUR, *SOFT_SOURCES)
_PLACE = re.compile(r"\D:\d+$")  # "reviews.csv:12"

# What R, databases and spreadsheets write in an empty cell, and Prodigy for a skipped text.
_NO_LABEL = {"na", "n/a", "#n/a", "nan", "null", "\\n", "?", "-", "ignore"}


@dataclass
class LabelledFile:
    """One file's rows that have a text. A missing label is None."""

    given: Input
    columns: Columns = field(default_factory=Columns)
    typed: bool = True
    unit: str = "line"
    skipped: int = 0
    lines: list[int] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)

    def where(self, line: int) -> str:
        return f"{self.given.name}, {self.unit} {line}"

    @property
    def distinct(self) -> list[Any]:
        return [label for label in dict.fromkeys(self.labels) if label is not None]

    def cells(self, column: str) -> list[Any]:
        """A column, in whatever case each row spells it. A list of one label is that label."""
        headings = {keys: find_column(keys, [column]) for keys in set(map(tuple, self.records))}
        cells = (plain(cell_at(x, headings[tuple(x)] or column)) for x in self.records)
        return [
            next(iter(x), None) if isinstance(x, list | tuple) and len(set(map(str, x))) < 2 else x
            for x in cells
        ]


def read_file(given: Input) -> LabelledFile:
    file = LabelledFile(given)
    for chunk in given.chunks(quiet=True):
        batch = chunk.read()
        file.columns, file.typed, file.unit = chunk.columns, chunk.typed, chunk.unit
        for line, record, row in zip(batch.lines, batch.records, batch.rows, strict=True):
            if row["text"]:
                file.lines.append(line)
                file.records.append(record)
                file.rows.append(row)
            else:
                file.skipped += 1
    if not (file.columns.taken or given.in_folder):
        raise SasiError(f"{given.name} is empty; it needs a column of texts and one of labels")
    _take_own_columns(file)
    return file


def find_labels(files: list[LabelledFile], strict: bool = True) -> None:
    """Each file's labels: from the column asked for, else a usual one, else the file's name."""
    asked = files[0].given.options.label_column
    columns = [_label_column(file, asked) for file in files]
    if asked and strict and not any(column and column[1] for column in columns):
        raise no_such_column(files[0].given.name, files[0].columns.headings, "label", asked)
    for file, column in zip(files, columns, strict=True):
        if column:
            file.columns = replace(file.columns, taken=file.columns.taken | {"label": column[0]})
            file.given.announce(file.columns)
            _take_labels(file, column[0])
    if bare := [x for x, column in zip(files, columns, strict=True) if not column]:
        _label_by_names(bare, asked)


def _label_column(file: LabelledFile, asked: str | None) -> tuple[str, bool] | None:
    """The column, and whether it is the one asked for."""
    if "label" in file.columns.taken:
        return file.columns.taken["label"], True
    # A file that is labelled in part may have no label among its first rows.
    sample = sample_of(file.records, file.columns.headings)
    if asked and (late := find_column(keys_of(file.records), [asked])):
        return late, True
    text = file.columns.taken.get("text", "")
    siblings = [text[: text.rfind(".") + 1] + name for name in USUAL_NAMES["label"]]
    named = all_named(sample, "label") or filled([find_column(sample, siblings)])
    if {"predicted", "score"} <= set(sample):  # in a scored file, `level` is the model's answer
        named = [x for x in [*named, "input_level"] if x != "level" and x in sample]
    if not named and len(pair := numbered(sample)) == 2 and text in pair:
        named = [x for x in pair if x != text]
    answers = set(map(str, sample.get("answer", [])))
    if ("reject" in answers or (answers and not named)) and answers <= {
        "accept",
        "reject",
        "ignore",
    }:
        # Prodigy's `label` is the question that was put.
        if len(set(map(str, sample.get("label", [])))) > 1:
            raise either_column(file.given.name, "label", "label", "answer")
        return "answer", False
    if not named:
        return None
    first, *others = named
    # A heading that speaks of sarcasm beats a vague one, such as `class`, but not `label`.
    for other in () if is_telling(first) else others:
        rival = is_telling(other) or not find_column([first], ["label", "level"])
        if rival and not _agree(file.cells(first), file.cells(other)):
            raise either_column(file.given.name, "label", first, other)
    return first, False


def _agree(these: list[Any], those: list[Any]) -> bool:
    """Whether one column says no more than the other, as yes and no do beside levels."""
    pairs = {
        tuple(map(label_key, pair))
        for pair in zip(these, those, strict=True)
        if len(filled(pair)) == 2
    }
    if not pairs:
        return not filled(those)
    sides = [set(side) for side in zip(*pairs, strict=True)]
    opposed = all({yes_or_no(a), yes_or_no(b)} == {True, False} for a, b in pairs)
    return len(pairs) == max(map(len, sides)) and not opposed


def _take_labels(file: LabelledFile, column: str) -> None:
    for line, label in zip(file.lines, file.cells(column), strict=True):
        if isinstance(label, list | tuple | dict):
            raise SasiError(f"{file.where(line)}: the label is {label!r:.200}; give one label")
        label = label.strip() if isinstance(label, str) else label
        file.labels.append(None if is_missing(label) else label)
    keys = {label: label_key(label) for label in file.distinct}
    real = {label: key for label, key in keys.items() if key not in _NO_LABEL}
    whole = all(isinstance(key, int) for key in real.values())
    if whole and not file.typed:
        file.labels = [real.get(label) for label in file.labels]
    elif whole or None not in map(yes_or_no, real) or all(map(is_telling, real)):
        file.labels = [label if label in real else None for label in file.labels]


def _label_by_names(files: list[LabelledFile], asked: str | None) -> None:
    """A file or a folder for each class. The names must tell, unless their folder was given."""
    paths = [Path(file.given.path or "-") for file in files]
    stems, folders = [x.name.partition(".")[0] for x in paths], [x.parent.name for x in paths]
    by_folder = len(set(folders)) > 1 and not all(map(is_telling, stems))
    names = folders if by_folder else stems
    plain_texts = all(x.given.in_folder and len(x.columns.headings) < 2 for x in files)
    if len(set(names)) < 2 or not (plain_texts or all(map(is_telling, names))):
        error = no_such_column(files[0].given.name, files[0].columns.headings, "label", asked)
        advice = ". If each class has a file of texts, give their folder" * bool(files[1:])
        raise SasiError(f"{error}{advice}")
    log.info(f"Taking the labels from the names of the {'folders' if by_folder else 'files'}.")
    for file, name in zip(files, names, strict=True):
        file.labels = [name] * len(file.rows)
        if file.rows:
            file.given.announce(file.columns)


def _take_own_columns(file: LabelledFile) -> None:
    """`source` and `weight` are plain columns, except in rows that sasi wrote."""
    keys, taken = keys_of(file.records), dict(file.columns.taken)
    if source := find_column(keys, ["source"]):
        sources = [str(cell).strip().casefold() for cell in file.cells(source)]
        grown = SEED in sources
        for row, name, place in zip(file.rows, sources, file.cells("place"), strict=True):
            ours = grown or name in (SUGGESTED, PICKED, CONFIDENT) or _PLACE.search(str(place))
            if ours and name in (SUGGESTED, PICKED, *ADDED_SOURCES):
                row["source"], taken["source"] = name, source
        expanded = (grown or "source" in taken) and find_column(keys, ["round"])
        if expanded and (weight := find_column(keys, ["weight"])):
            taken.setdefault("weight", weight)
    file.columns = replace(file.columns, taken=taken)
    weights = file.cells(taken["weight"]) if "weight" in taken else []
    for line, row, cell in zip(file.lines, file.rows, weights, strict=False):
        if not is_missing(cell):
            row["weight"] = as_number(cell)
            if row["weight"] is None or row["weight"] < 0:
                raise SasiError(
                    f"{file.where(line)}: the weight {cell!r} is not a number of 0 or more; "
                    "correct it, or leave it empty"
                )


def answers_as_levels(file: LabelledFile) -> None:
    """Beside levels, a file of yes and no means the two ends of the scale."""
    answers = {label: yes_or_no(label) for label in file.distinct}
    if None not in answers.values() and any(label_key(label) != 1 for label in answers):
        log.info(f"{file.given.name}: its two classes are read as levels 1 and 5")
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
