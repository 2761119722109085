"""The audit's sheet: ids that give nothing away, and the labels as people fill them in."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sasi.data.labels import FIRST_POSITIVE_LEVEL, LEVELS, Key, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.evaluation.verdicts import Verdicts
from sasi.files.cells import is_missing
from sasi.files.columns import find_column, names_for, no_such_column
from sasi.files.reading import PathName, display_name, read_records, text_chunks
from sasi.progress import log

ID_COLUMN = "audit_id"

_ID = re.compile("r[0-9a-f]{12}")  # the letter keeps a spreadsheet from seeing a number
_IDS = 16**12
_STRIDE = 0x9E3779B97F4B  # odd, so it has an inverse


class RowIds:
    """A row's id is its rank, scrambled by a key that the scored file's order does not affect.

    Under another file's key, or mistyped, an id unscrambles to a rank far beyond the last row.
    """

    def __init__(self, verdicts: Verdicts) -> None:
        self._rows = len(verdicts.scores)
        spread = np.quantile(verdicts.scores, np.linspace(0, 1, 21), method="lower")
        marks = [self._rows, int(verdicts.flagged.sum()), verdicts.text_mark]
        summary = repr(marks + [f"{score:.4f}" for score in spread])
        self._key = int.from_bytes(hashlib.sha256(summary.encode()).digest()[:6])

    def of(self, rank: int) -> str:
        return f"r{(rank * _STRIDE + self._key) % _IDS:012x}"

    def rank(self, row_id: str) -> int | None:
        if not _ID.fullmatch(row_id):
            return None
        rank = (int(row_id[1:], 16) - self._key) * pow(_STRIDE, -1, _IDS) % _IDS
        return rank if rank < self._rows else None


@dataclass(frozen=True)
class Entry:
    place: str
    row_id: str
    label: Key | None


def is_filled_in(path: PathName) -> bool:
    """Whether the file is a sheet in which someone has written anything."""
    if not Path(path).is_file():
        return False
    try:
        for record in read_records(path, [ID_COLUMN]):
            if find_column(record, [ID_COLUMN]) is None:
                return False
            if sum(not is_missing(cell) for cell in record.values()) > 2:  # its id and its text
                return True
    except SasiError:  # not a table
        return False
    return False


def _read_entries(path: PathName, label_column: str | None) -> list[Entry]:
    entries = []
    for chunk in text_chunks(path, ID_COLUMN, None):
        if find_column(chunk.headings, [ID_COLUMN]) is None:
            raise SasiError(
                f"{chunk.name} has no column '{ID_COLUMN}'; "
                "name a sheet that `sasi audit --out` wrote, and keep that column in it"
            )
        names = [label_column] if label_column else names_for("label", None)
        if (column := find_column(chunk.headings, names)) is None:
            raise no_such_column(chunk.name, chunk.headings, "label", label_column)
        batch = chunk.read()
        for line, record, row in zip(batch.lines, batch.records, batch.rows, strict=True):
            label = None if is_missing(record.get(column)) else label_key(record[column])
            if row["text"] or label is not None:
                entries.append(Entry(f"{chunk.name}, line {line}", row["text"].strip(), label))
    return entries


def read_answers(
    paths: Sequence[PathName], verdicts: Verdicts, label_column: str | None, kind: str | None
) -> dict[int, bool]:
    """Whether each labelled row, by its rank, is positive. A row on two sheets counts once."""
    if kind not in (None, "levels", "classes"):
        raise SasiError(f"`labels=` is 'levels' or 'classes', not {kind!r}")
    ids = RowIds(verdicts)
    answers: dict[int, bool] = {}
    places: dict[int, str] = {}
    for path in paths:
        name, entries = display_name(path), _read_entries(path, label_column)
        ranks = _ranks(name, entries, ids, verdicts.name)
        meanings = _meanings(name, entries, verdicts, kind)
        for rank, entry in zip(ranks, entries, strict=True):
            if entry.label is None:
                continue
            places.setdefault(rank, entry.place)
            if answers.setdefault(rank, meanings[entry.label]) != meanings[entry.label]:
                raise SasiError(
                    f"{entry.place}: the same row has another label at {places[rank]}; "
                    "make them agree"
                )
    return answers


def _ranks(name: str, entries: list[Entry], ids: RowIds, scored: str) -> list[int]:
    ranks = [ids.rank(entry.row_id.lower()) for entry in entries]
    known = [rank for rank in ranks if rank is not None]
    if entries and not known:
        raise SasiError(
            f"{name} was not drawn from {scored} as it is now. Name the file that it was drawn "
            "from, with the same rows and scores, and the same `positive=` if you gave one"
        )
    if None in ranks:
        entry = entries[ranks.index(None)]
        raise SasiError(
            f"{entry.place}: {entry.row_id!r} is not the id of a row of {scored}; "
            "restore the id, or delete the row"
        )
    return known


def _meanings(
    name: str, entries: list[Entry], verdicts: Verdicts, kind: str | None
) -> dict[Key, bool]:
    """Which of the sheet's labels are positive."""
    labels = list(dict.fromkeys(entry.label for entry in entries if entry.label is not None))
    if not labels:
        raise SasiError(f"{name} has no labels yet; fill in its label column with yes or no")
    read = _read_labels(name, labels, verdicts, kind)
    meanings = {label: meaning for label, meaning in read.items() if meaning is not None}
    for entry in entries:
        if entry.label is not None and entry.label not in meanings:
            raise SasiError(
                f"{entry.place}: cannot tell whether {entry.label!r} is positive. Write yes or no, "
                "or leave it empty; if the whole sheet holds levels 1-5, give `labels='levels'`"
            )
    blank = sum(entry.label is None for entry in entries)
    if blank and all(meanings.values()):
        raise SasiError(
            f"{name} marks positives only and leaves {blank:,} rows empty. An empty label is not "
            "a no: write no in the other rows that you have read, or delete those you have not"
        )
    sides = (
        ", ".join(repr(label) for label in sorted(meanings, key=str) if meanings[label] is side)
        for side in (True, False)
    )
    log.info("{}: positive: {}; negative: {}".format(name, *(side or "none" for side in sides)))
    if blank:
        log.info(f"{name}: {blank:,} of {len(entries):,} rows have no label and are left out")
    return meanings


def _read_labels(
    name: str, labels: list[Key], verdicts: Verdicts, kind: str | None
) -> dict[Key, bool | None]:
    """Read the labels as the file's own classes, else as levels, else as yes and no."""
    by_class = {label: verdicts.classes.get(label) for label in labels}
    by_answer = {label: yes_or_no(label) for label in labels}
    by_level = {
        label: int(label) >= FIRST_POSITIVE_LEVEL if label in LEVELS else None for label in labels
    }
    if kind == "levels":
        return by_level
    if kind is None and verdicts.has_levels and labels == [1]:
        raise SasiError(
            f"{name}: every label is 1, which may be the lowest level or a yes; "
            "give `labels='levels'` or `labels='classes'`"
        )
    if None not in by_class.values():
        among_many = len(verdicts.classes) > 2
        if kind is None and among_many and set(labels) <= {0, 1} and by_class != by_answer:
            raise SasiError(
                f"{name}: 1 and 0 may be yes and no, or two of the classes; "
                "write yes and no, or give `labels='classes'`"
            )
        return by_class
    # Without a level above 2, a 1 and a 2 could as well be a yes and a no.
    like_levels = kind is None and (verdicts.has_levels or any(by_level.values()))
    if like_levels and None not in by_level.values():
        return by_level
    if None not in by_answer.values():
        return by_answer
    mixed = {label: verdicts.classes.get(label, by_answer[label]) for label in labels}
    # Where a label fits no reading, it is blamed under the one that fits most of the others.
    readings = [mixed, by_level] if like_levels else [mixed]
    return min(readings, key=lambda read: list(read.values()).count(None))
