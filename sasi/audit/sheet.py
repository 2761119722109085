"""The audit's sheet: ids that give nothing away, and the labels as people fill them in."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sasi.audit.figures import FEWEST_LABELS
from sasi.audit.frozen import design_by_rank
from sasi.audit.rows import row_keys
from sasi.audit.sample import Sample
from sasi.audit.scored import Scored, first_format_marks
from sasi.data.labelled import AUDITED, PICKED, SUGGESTED
from sasi.data.labels import FIRST_POSITIVE_LEVEL, LEVELS, Key, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.files.cells import as_name, as_whole, cell_text, is_missing
from sasi.files.chunks import Record, in_batches
from sasi.files.columns import find_column, names_for, no_such_column
from sasi.files.inputs import Input
from sasi.files.rows import Row
from sasi.progress import log

ID_COLUMN = "audit_id"

# The row's number in the sheet, its scrambled rank and the draw's `random_state`. The letter keeps
# a spreadsheet from seeing a number. Sheets of the first format have `r` and no number.
_ID = re.compile(r"(r|a[0-9]+-)([0-9a-f]{12})-([0-9]{1,40})")
_IDS = 16**12
_STRIDE = 0x9E3779B97F4B  # odd, so it has an inverse
_CONTEXT = ("product", "stars", "stars_out_of", "title", "source_text")


@dataclass(frozen=True)
class Answer:
    """A row of a sheet, or an audit's row of a labels file, which has no id."""

    place: str
    row_id: str
    row: Row  # its text is empty if the user has deleted that column
    label: Key | None
    positive: bool | None = None


class SheetIds:
    """A row's id is its rank, scrambled by a key that the scored file's order does not affect.

    Under another file's key, or mistyped, an id unscrambles to a rank far beyond the last row.
    """

    def __init__(self, scored: Scored) -> None:
        self._scored, self._rows = scored, scored.rows
        # Of the sheets that were read: the `random_state`, and whether it has the first format.
        self.draws: set[tuple[int, bool]] = set()
        self._drawn: dict[tuple[int, bool], Sample] = {}

    def sample(self, draw: int, older: bool) -> Sample:
        if (draw, older) not in self._drawn:
            rows = self._rows
            if older:
                ranked = self._older[0]
                flagged = None if rows.flagged is None else int(rows.flagged[ranked].sum())
                sample = Sample(rows, design_by_rank(len(ranked), flagged, draw), ranked, ranked)
            self._drawn[draw, older] = sample if older else Sample.draw(rows, draw)
        return self._drawn[draw, older]

    def blind_sheet(self, count: int, draw: int) -> list[Record]:
        """Rows to label, from the top down."""
        if count < FEWEST_LABELS:
            raise SasiError(
                f"an audit needs {FEWEST_LABELS} rows or more; raise `count=` from {count}"
            )
        sample, (ranked, key) = self.sample(draw, False), self._current
        places = sample.questions(count)
        rows, ranks = [sample.shown[place] for place in places], ranked.argsort()[places].tolist()
        shown = [name for name in _CONTEXT if any(name in row for row in rows)]
        # The usual scale needs no column; nor, beside a model's verdicts, does a constant one.
        values = {name: {row.get(name) for row in rows} for name in shown}
        shown = [name for name in shown if name != "stars_out_of" or values[name] - {5, None}]
        shown = [name for name in shown if self._rows.flagged is None or len(values[name]) > 1]
        return [
            {ID_COLUMN: f"a{number:04}-{(rank * _STRIDE + key) % _IDS:012x}-{draw}"}
            | {name: as_whole(row.get(name)) for name in [*shown, "text"]}
            | {"label": None}
            for number, (rank, row) in enumerate(zip(ranks, rows, strict=True), 1)
        ]

    def rows_of(self, name: str, answers: list[Answer]) -> tuple[list[tuple[Answer, int]], bool]:
        """A sheet's labelled answers with their rows, and whether it keeps its first order."""
        found = [self._read(each.row_id) for each in answers]
        placed = [(each, read[0]) for each, read in zip(answers, found, strict=True) if read]
        if answers and (not placed or self._shows_other_texts(placed)):
            raise SasiError(
                f"{name} was not drawn from {self._rows.name} as it is now. Name the file that "
                "it was drawn from, with the same rows and scores, and the same `positive=` if "
                "you gave one"
            )
        if None in found:
            answer = answers[found.index(None)]
            raise SasiError(
                f"{answer.place}: {answer.row_id!r} is not the id of a row of {self._rows.name}; "
                "restore the id, or delete the row"
            )
        in_order = True
        for draw in {read[1] for read in found if read}:
            self.draws.add(draw)
            sample = self.sample(*draw)
            turns = np.zeros(len(self._rows), int)
            turns[sample.drawn] = np.arange(len(sample.drawn))
            rows = [read[0] for read in found if read and read[1] == draw]
            in_order &= bool((np.diff(turns[rows]) >= 0).all())
        return [pair for pair in placed if pair[0].positive is not None], in_order

    def _read(self, row_id: str) -> tuple[int, tuple[int, bool]] | None:
        if not (parts := _ID.fullmatch(row_id.lower())):
            return None
        ranked, key = self._older if (older := parts[1] == "r") else self._current
        rank = (int(parts[2], 16) - key) * pow(_STRIDE, -1, _IDS) % _IDS
        return (int(ranked[rank]), (int(parts[3]), older)) if rank < len(ranked) else None

    def _shows_other_texts(self, placed: list[tuple[Answer, int]]) -> bool:
        """A spreadsheet may spoil some texts, but a new ranking moves most."""
        shown = [(each.row, row) for each, row in placed if each.row["text"]]
        texts = row_keys(row for row, _ in shown)[:, 0]
        moved = texts != self._rows.keys[[row for _, row in shown], 0]
        return self._rows.flagged is None and 2 * moved.sum() > len(shown)

    @cached_property
    def _current(self) -> tuple[np.ndarray, int]:
        marks = (self._rows.keys[:, 0] >> 32).astype(np.int64)
        return self._rows.ranked, self._key(marks, slice(None))

    @cached_property
    def _older(self) -> tuple[np.ndarray, int]:
        """The first format left out the training rows, and broke ties by the texts' sketches."""
        verdicts, kept = self._scored.verdicts, (~self._rows.trained).nonzero()[0]
        texts = (row["text"] for row in self._rows.read(kept.tolist()))
        cores = [Texts(some).sketches[:, 0].copy() for some in in_batches(texts)]
        order = np.lexsort((np.concatenate(cores), -verdicts.scores[kept], ~verdicts.flagged[kept]))
        return kept[order], self._key(first_format_marks(self._scored.inputs)[kept], kept)

    def _key(self, marks: np.ndarray, kept: Any) -> int:
        scores, flagged = self._scored.verdicts.scores[kept], self._scored.verdicts.flagged[kept]
        if self._rows.flagged is None:  # the same texts in another order are another list
            marks = marks * scores.astype(np.int64) % 2**32
        spread = np.quantile(scores, np.linspace(0, 1, 21), method="lower")
        counts = [len(marks), int(flagged.sum()), int(marks.max())]
        summary = repr(counts + [f"{score:.4f}" for score in spread])
        return int.from_bytes(hashlib.sha256(summary.encode()).digest()[:6])


def read_answers(sheet: Input, kind: str | None, scored: Scored | None = None) -> list[Answer]:
    """The rows of a filled-in sheet, or the audit's answers in the page's labels file."""
    if kind not in (None, "levels", "classes"):
        raise SasiError(f"`labels=` is 'levels' or 'classes', not {kind!r}")
    entries = list(_entries(sheet))
    answers = [
        each
        for each, source in entries
        if source not in (PICKED, SUGGESTED)
        and (each.row_id or (source == AUDITED and each.label is not None))
    ]
    picked = [each for each, source in entries if source in (PICKED, SUGGESTED)]
    if picked and not answers:
        raise SasiError(
            f"{picked[0].place}: a model picked this row, so its label would bias an audit. "
            "Answer on the page's Audit screen, or draw a blind sheet with `out=`"
        )
    if entries and not answers:
        raise SasiError(
            f"{sheet.name} has no column '{ID_COLUMN}'; name a sheet that `sasi audit --out` "
            "wrote, and keep that column in it, or a labels file with answers from the Audit screen"
        )
    if answers and all(each.row_id for each in answers):
        for each, source in entries:
            if each.label is not None and not each.row_id and not source:
                raise SasiError(f"{each.place} has no id; restore the id, or delete the row")
    meanings = _meanings(sheet.name, answers, scored, kind)
    return [replace(x, positive=None if x.label is None else meanings[x.label]) for x in answers]


def _entries(sheet: Input) -> Iterator[tuple[Answer, str]]:
    """Each row, and how it came to be labelled if the file says so."""
    asked = sheet.options.label_column
    by_id = replace(sheet, options=replace(sheet.options, text_column=ID_COLUMN))
    for chunk in by_id.chunks(quiet=True):
        row_id, source = (find_column(chunk.headings, [name]) for name in (ID_COLUMN, "source"))
        text = find_column(chunk.headings, names_for("text", None))
        column = find_column(chunk.headings, [asked] if asked else names_for("label", None))
        if column is None:
            raise no_such_column(chunk.name, chunk.headings, "label", asked)
        batch = chunk.read()
        for line, record, row in zip(batch.lines, batch.records, batch.rows, strict=True):
            label = None if is_missing(record.get(column)) else label_key(record[column])
            name, origin = (as_name(cell_text(record.get(x))) for x in (row_id, source))
            row = row | {"text": cell_text(record.get(text)).strip()}
            yield Answer(f"{chunk.name}, {chunk.unit} {line}", name, row, label), origin.casefold()


def _meanings(
    name: str, entries: list[Answer], scored: Scored | None, kind: str | None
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
    name: str, labels: list[Key], scored: Scored | None, kind: str | None
) -> dict[Key, bool | None]:
    """Read the labels as the file's own classes, else as levels, else as yes and no."""
    classes, has_levels = (scored.verdicts.classes, scored.has_levels) if scored else ({}, False)
    is_ranking = scored and scored.rows.flagged is None
    if is_ranking and len(others := set(labels) - set(classes)) == 1 and classes:
        classes = dict.fromkeys(others, False) | classes  # `positive=` named the one, of two
    by_class = {label: classes.get(label) for label in labels}
    by_answer = {label: yes_or_no(label) for label in labels}
    by_level = {
        label: int(label) >= FIRST_POSITIVE_LEVEL if label in LEVELS else None for label in labels
    }
    if kind == "levels":
        return by_level
    if kind is None and has_levels and labels == [1]:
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
    like_levels = kind is None and (has_levels or any(by_level.values()))
    if like_levels and None not in by_level.values():
        return by_level
    if None not in by_answer.values():
        return by_answer
    mixed = {label: classes.get(label, by_answer[label]) for label in labels}
    # Where a label fits no scheme, the error goes by the one that fits most of the others.
    schemes = [mixed, by_level] if like_levels else [mixed]
    return min(schemes, key=lambda read: list(read.values()).count(None))
