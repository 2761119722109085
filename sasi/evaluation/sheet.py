"""The audit's sheet: ids that give nothing away, and the labels as people fill them in."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sasi.data.dataset import PICKED, SUGGESTED
from sasi.data.labels import FIRST_POSITIVE_LEVEL, LEVELS, Key, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.evaluation.scored import Scored
from sasi.features.texts import Texts
from sasi.files.cells import as_name, cell_text, is_missing
from sasi.files.columns import find_column, names_for, no_such_column
from sasi.files.inputs import Input
from sasi.progress import log

ID_COLUMN = "audit_id"

# The letter keeps a spreadsheet from seeing a number. The draw's `random_state` comes last,
# except in sheets of version 0.2.
_ID = re.compile(r"r([0-9a-f]{12})(?:-([0-9]{1,40}))?")
_IDS = 16**12
_STRIDE = 0x9E3779B97F4B  # odd, so it has an inverse


class RowIds:
    """A row's id is its rank, scrambled by a key that the scored file's order does not affect.

    Under another file's key, or mistyped, an id unscrambles to a rank far beyond the last row.
    """

    def __init__(self, scored: Scored) -> None:
        verdicts, self._rows = scored.verdicts, len(scored)
        marks = scored.marks
        if scored.is_ranking:  # the same texts in another order are another list
            marks = marks * verdicts.scores.astype(np.int64) % 2**32
        spread = np.quantile(verdicts.scores, np.linspace(0, 1, 21), method="lower")
        counts = [self._rows, int(verdicts.flagged.sum()), int(marks.max())]
        summary = repr(counts + [f"{score:.4f}" for score in spread])
        self._key = int.from_bytes(hashlib.sha256(summary.encode()).digest()[:6])

    def of(self, rank: int, draw: int) -> str:
        return f"r{(rank * _STRIDE + self._key) % _IDS:012x}-{draw}"

    def read(self, row_id: str) -> tuple[int, int | None] | None:
        """The rank and the draw."""
        if not (parts := _ID.fullmatch(row_id.lower())):
            return None
        rank = (int(parts[1], 16) - self._key) * pow(_STRIDE, -1, _IDS) % _IDS
        return (rank, int(parts[2]) if parts[2] else None) if rank < self._rows else None


@dataclass(frozen=True)
class SheetEntry:
    place: str
    row_id: str
    label: Key | None
    text: str  # empty if the user has deleted that column


@dataclass(frozen=True)
class Answer:
    entry: SheetEntry
    rank: int
    draw: int | None
    positive: bool


def read_answers(sheets: Sequence[Input], scored: Scored, kind: str | None) -> Iterator[Answer]:
    if kind not in (None, "levels", "classes"):
        raise SasiError(f"`labels=` is 'levels' or 'classes', not {kind!r}")
    ids = RowIds(scored)
    for sheet in sheets:
        entries = list(_entries(sheet))
        found = [ids.read(entry.row_id) for entry in entries]
        if entries and (not any(found) or _is_ranked_anew(scored, entries, found)):
            raise SasiError(
                f"{sheet.name} was not drawn from {scored.name} as it is now. Name the file that "
                "it was drawn from, with the same rows and scores, and the same `positive=` if "
                "you gave one"
            )
        if None in found:
            entry = entries[found.index(None)]
            raise SasiError(
                f"{entry.place}: {entry.row_id!r} is not the id of a row of {scored.name}; "
                "restore the id, or delete the row"
            )
        meanings = _meanings(sheet.name, entries, scored, kind)
        for entry, (rank, draw) in zip(entries, filter(None, found), strict=True):
            if entry.label is not None:
                yield Answer(entry, rank, draw, meanings[entry.label])


def moved(scored: Scored, entries: Sequence[SheetEntry], rows: Any) -> np.ndarray:
    """Whether each entry shows another text than that of its row."""
    texts = [entry.text for entry in entries]
    differs = Texts(texts).sketches[:, 0] != scored.sketches[rows, 0]
    return differs & np.array(list(map(bool, texts)))


def _is_ranked_anew(scored: Scored, entries: list[SheetEntry], found: list[Any]) -> bool:
    """A spreadsheet may spoil some texts, but a new ranking moves most."""
    if not scored.is_ranking or None in found:
        return False
    return moved(scored, entries, scored.ranked()[[rank for rank, _ in found]]).mean() > 0.5


def _entries(sheet: Input) -> Iterator[SheetEntry]:
    asked = sheet.options.label_column
    by_id = replace(sheet, options=replace(sheet.options, text_column=ID_COLUMN))
    for chunk in by_id.chunks(quiet=True):
        row_id, source, text = (
            find_column(chunk.headings, [name]) for name in (ID_COLUMN, "source", "text")
        )
        lines, records = chunk.parse()
        for line, record in zip(lines, records, strict=True):
            if record.get(source) in (PICKED, SUGGESTED):
                raise SasiError(
                    f"{chunk.name}, {chunk.unit} {line}: a model picked this row, so its label "
                    "would bias an audit. Draw a blind sheet with `out=`, and label that"
                )
        if row_id is None:
            raise SasiError(
                f"{chunk.name} has no column '{ID_COLUMN}'; "
                "name a sheet that `sasi audit --out` wrote, and keep that column in it"
            )
        column = find_column(chunk.headings, [asked] if asked else names_for("label", None))
        if column is None:
            raise no_such_column(chunk.name, chunk.headings, "label", asked)
        for line, record in zip(lines, records, strict=True):
            label = None if is_missing(record.get(column)) else label_key(record[column])
            name = "" if is_missing(record.get(row_id)) else as_name(record[row_id])
            if name or label is not None:
                shown = cell_text(record.get(text))
                yield SheetEntry(f"{chunk.name}, {chunk.unit} {line}", name, label, shown)


def _meanings(
    name: str, entries: list[SheetEntry], scored: Scored, kind: str | None
) -> dict[Key, bool]:
    """Which of the sheet's labels are positive."""
    labels = list(dict.fromkeys(entry.label for entry in entries if entry.label is not None))
    if not labels:
        raise SasiError(f"{name} has no labels yet; fill in its label column with yes or no")
    read = _read_labels(name, labels, scored, kind)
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
    name: str, labels: list[Key], scored: Scored, kind: str | None
) -> dict[Key, bool | None]:
    """Read the labels as the file's own classes, else as levels, else as yes and no."""
    classes = scored.verdicts.classes
    if scored.is_ranking and len(others := set(labels) - set(classes)) == 1 and classes:
        classes = dict.fromkeys(others, False) | classes  # `positive=` named the one, of two
    by_class = {label: classes.get(label) for label in labels}
    by_answer = {label: yes_or_no(label) for label in labels}
    by_level = {
        label: int(label) >= FIRST_POSITIVE_LEVEL if label in LEVELS else None for label in labels
    }
    if kind == "levels":
        return by_level
    if kind is None and scored.has_levels and labels == [1]:
        raise SasiError(
            f"{name}: every label is 1, which may be the lowest level or a yes; "
            "give `labels='levels'` or `labels='classes'`"
        )
    if None not in by_class.values():
        among_many = len(classes) > 2
        if kind is None and among_many and set(labels) <= {0, 1} and by_class != by_answer:
            raise SasiError(
                f"{name}: 1 and 0 may be yes and no, or two of the classes; "
                "write yes and no, or give `labels='classes'`"
            )
        return by_class
    # Without a level above 2, a 1 and a 2 could as well be a yes and a no.
    like_levels = kind is None and (scored.has_levels or any(by_level.values()))
    if like_levels and None not in by_level.values():
        return by_level
    if None not in by_answer.values():
        return by_answer
    mixed = {label: classes.get(label, by_answer[label]) for label in labels}
    # Where a label fits no reading, it is blamed under the one that fits most of the others.
    readings = [mixed, by_level] if like_levels else [mixed]
    return min(readings, key=lambda read: list(read.values()).count(None))
