"""The labels file: an ordinary table that other processes, and people, may change meanwhile.

Each change takes a lock, reads what others wrote, and replaces the file whole. So at any moment,
a kill or a full disk leaves the old file or the new one, in whatever format.
"""

import hashlib
import os
import tempfile
import threading
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sasi.audit.frozen import notes_folder
from sasi.audit.rows import LONGEST_CELL, row_key, text_id
from sasi.audit.sheet import ID_COLUMN
from sasi.data.dataset import read_labelled
from sasi.data.labelled import AUDITED, PICKED
from sasi.data.labels import LabelScheme, label_key
from sasi.errors import SasiError
from sasi.files.atomic import PathName, check_output, drafting, remove_drafts, saving_labels
from sasi.files.cells import as_name, as_whole, is_missing
from sasi.files.chunks import Record, keys_of
from sasi.files.columns import USUAL_NAMES, ReadOptions, find_column
from sasi.files.inputs import Input
from sasi.files.reading import DELIMITER_OF, JSON_LINES, extension
from sasi.files.rows import Row
from sasi.files.writing import encoder_for, write_rows
from sasi.progress import counted, log

_CONTEXT = "stars stars_out_of title product group company book author date id source_text"
_LOCK_SECONDS = 10


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("\r\n", "\n")[:LONGEST_CELL]
    return as_whole(value)


@dataclass(frozen=True)
class Question:
    """A sentence, or in an audit a whole review, and the answer if it has one."""

    row: Row  # `text`, with the review as `source_text`, its stars, title and product
    source: str
    place: str = ""
    sarcastic: bool | None = None
    answered: str = field(default="", compare=False)  # when it first was, in ISO 8601

    @property
    def text(self) -> str:
        return self.row["text"]

    @property
    def review(self) -> str:
        return self.row.get("source_text") or self.text

    @property
    def audited(self) -> bool:
        return self.source == AUDITED

    @cached_property
    def key(self) -> str:
        """In an audit, the same text with other stars or another title is another question."""
        ids = f"{text_id(self.text)}-{text_id(self.review)}"
        if self.audited:
            return "{}-{}-{:x}.{:x}".format(AUDITED, ids, *row_key(self.row)[1:])
        return f"{PICKED}-{ids}"

    def is_among(self, keys: Container[str]) -> bool:
        """An audit's older keys lack the last part."""
        return self.key in keys or self.key.rpartition("-")[0] in keys


@dataclass(frozen=True)
class _Table:
    """The file as last read or written. The two lists are parallel."""

    records: list[Record]
    questions: list[Question]
    headings: tuple[str, ...] = ()
    spellings: tuple[Any, Any] = (0, 1)  # of no and yes, as this file has them

    def labels(self) -> dict[str, Question]:
        """By the time of the answer, so that sorting the file changes nothing."""
        answered = [each for each in self.questions if each.sarcastic is not None]
        return {each.key: each for each in sorted(answered, key=lambda each: each.answered)}

    def heading(self, name: str) -> str:
        return find_column(self.headings, USUAL_NAMES.get(name, [name])) or name


class LabelsFile:
    """`labels` has the answered questions by key, oldest first. It is replaced, never changed."""

    def __init__(self, path: PathName, inputs: Sequence[PathName] = ()) -> None:
        self.name, self.path = os.fspath(path), Path(os.path.realpath(path))
        if not extension(path) or extension(path) != extension(self.path):
            raise SasiError(f"cannot keep labels in {path}: name a .csv, .xlsx or .jsonl file")
        encoder_for(path)
        check_output(path, inputs, force=True)
        self.folder = notes_folder(self.path)
        self.labels: dict[str, Question] = {}
        self.notices: list[str] = []
        self._table = _Table([], [])
        self._stamp: tuple[int, ...] | None = None
        self._foreign: bytes | None = None
        self._last_saved = f"last-{self.path.name}"
        self._added: set[str] = set()
        self._threads = threading.RLock()
        self._processes = FileLock(self.folder / "lock", _LOCK_SECONDS)
        self.refresh()  # first, so that a refused file gets no folder
        with self.locked():
            remove_drafts(self.path.parent, [self.path.name])

    @contextmanager
    def locked(self) -> Iterator[None]:
        """No other session writes meanwhile, and `labels` is as the file has it."""
        try:
            with self._threads:
                self.folder.mkdir(exist_ok=True)
                with self._processes:
                    self.refresh()
                    yield
        except Timeout:
            raise SasiError(f"another `sasi label` is busy with {self.name}; try again") from None
        except OSError as error:
            raise SasiError(f"cannot write {self.name}: {error.strerror or error}") from error

    @contextmanager
    def reading(self) -> Iterator[None]:
        """As `locked`, against this process alone; so it works where nothing can be written."""
        with self._threads:
            self.refresh()
            yield

    def refresh(self) -> None:
        """Take in what others have written. If the file is gone, the next save brings it back."""
        with self._threads:
            if not self.path.exists() or (stamp := self._stamp_now()) == self._stamp:
                return
            if not self.path.is_file():
                raise SasiError(f"cannot keep labels in {self.name}: it is no ordinary file")
            with tempfile.TemporaryDirectory() as scratch:
                copy, content = Path(scratch) / self.path.name, self.path.read_bytes()
                table, torn = self._read(copy, content)
                _write(copy, table.records)
                self._foreign = None if content in (b"", copy.read_bytes()) else content
            self._take(table, stamp)
            if content != self.read_note(self._last_saved):
                self._keep_overwritten()
            if torn:
                self._notify(f"The last row of {self.name} was cut off, and is set aside.")
                with self.locked():
                    self._save(self._table)

    def training_labels(self) -> list[tuple[Row, bool]]:
        """As `find` reads them for a seed: in the file's order, and without the audit's."""
        given = (x for x in self._table.questions if x.sarcastic is not None and x.text)
        return [(x.row | {"source": x.source}, bool(x.sarcastic)) for x in given if not x.audited]

    def _keep_overwritten(self) -> None:
        """An editor that was opened earlier saves a stale copy, also while no session runs."""
        with self.locked(), tempfile.TemporaryDirectory() as scratch:
            last, content = self.read_note(self._last_saved), self.path.read_bytes()
            if last == content:  # another session was in the middle of a save
                return
            before: dict[str, Question] = {}
            with suppress(SasiError):
                before = self._read(Path(scratch) / self.path.name, last or b"")[0].labels()
            gone = len(before.keys() - self.labels.keys())
            changed = sum(before.get(k, x).sarcastic != x.sarcastic for k, x in self.labels.items())
            if last and (gone or changed):
                name = f"had-{hashlib.sha256(last).hexdigest()[:8]}-{self.path.name}"
                self.write_note(name, last)
                edits = [f"removed {counted(gone, 'label')}"] * bool(gone)
                edits += [f"changed {counted(changed, 'label')}"] * bool(changed)
                self._notify(
                    f"An edit of {self.name} {' and '.join(edits)}. "
                    f"The file as it was before is {self.folder / name}"
                )
            self._note_last_saved()

    def _note_last_saved(self) -> None:
        try:
            with drafting(self.folder / self._last_saved) as stream:
                stream.write(self.path.read_bytes())
        except SasiError:  # the labels themselves are saved
            (self.folder / self._last_saved).unlink(missing_ok=True)

    def put(self, *answers: Question) -> None:
        """Save answers. None takes one back, but deletes no row that this session did not add."""
        with self.locked():
            table, now = self._table, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            records, questions = list(table.records), list(table.questions)
            for answer in answers:
                key, sarcastic = answer.key, answer.sarcastic
                places = [place for place, each in enumerate(questions) if each.key == key]
                if not places and sarcastic is not None:
                    places = [len(records)]
                    records.append(_record(table, answer, now))
                    questions.append(replace(answer, answered=now))
                    self._added.add(key)
                label = None if sarcastic is None else table.spellings[sarcastic]
                for place in reversed(places):
                    records[place] = records[place] | {table.heading("label"): label}
                    questions[place] = replace(questions[place], sarcastic=sarcastic)
                    if sarcastic is None and key in self._added:
                        del records[place], questions[place]
            self._save(replace(table, records=records, questions=questions))

    def read_note(self, name: str) -> bytes | None:
        """Bookkeeping stands in a folder beside the labels."""
        path = self.folder / name
        return path.read_bytes() if path.is_file() else None

    def write_note(self, name: str, content: bytes) -> None:
        with self.locked(), drafting(self.folder / name) as stream:
            stream.write(content)

    def _notify(self, message: str) -> None:
        self.notices.append(message)
        log.info(message)

    def _save(self, table: _Table) -> None:
        if self._foreign:
            # Rows and columns are kept, but a title above them or a colour would not be.
            name = f"before-{hashlib.sha256(self._foreign).hexdigest()[:8]}-{self.path.name}"
            self.write_note(name, self._foreign)
            log.info(f"{self.name} was written by another program; {self.folder / name} is a copy.")
            self._foreign = None
        _write(self.path, table.records)
        self._note_last_saved()
        self._take(table, self._stamp_now())

    def _take(self, table: _Table, stamp: tuple[int, ...]) -> None:
        self._table, self._stamp, self.labels = table, stamp, table.labels()

    def _stamp_now(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino

    def _read(self, copy: Path, content: bytes) -> tuple[_Table, bool]:
        """The table, and whether it could be read only without an unfinished last row."""
        copy.write_bytes(content)
        try:
            return _read_table(self.name, copy), False
        except SasiError:
            ending = b"\r\n" if b"\r\n" in content else b"\n"
            whole, found, rest = content.rpartition(ending)
            if not (found and rest and self.path.suffix.lower() in (*DELIMITER_OF, *JSON_LINES)):
                raise
            copy.write_bytes(whole + ending)
            return _read_table(self.name, copy), True


def _write(path: Path, records: list[Record]) -> None:
    with saving_labels(path):
        write_rows(path, records)


def _record(table: _Table, question: Question, time: str) -> Record:
    cells = {"text": question.text, "label": None, "source": question.source}
    cells |= {name: question.row[name] for name in _CONTEXT.split() if name in question.row}
    cells |= {"source_text": question.review, "place": question.place, "answered": time}
    blank = dict.fromkeys(() if table.records else table.headings)
    return blank | {table.heading(name): _cell(value) for name, value in cells.items()}


def _read_table(name: str, path: Path) -> _Table:
    _refuse_other_sheets(name, path)
    chunks = list(Input(name, str(path)).chunks(quiet=True))
    batches = [chunk.read() for chunk in chunks]
    records = [record for batch in batches for record in batch.records]
    rows = [row for batch in batches for row in batch.rows]
    table = _Table(records, [], keys_of(records) or (chunks[0].headings if chunks else ()))
    names = "text", "label", "source", "place", "answered", ID_COLUMN
    text, label, source, place, answered, sheet_id = map(table.heading, names)
    if chunks and not {text, label} <= set(table.headings):
        raise SasiError(
            f"{name} is no labels file: it lacks the columns 'text' and 'label'. "
            "Name a new file with `out=`; labels in other columns can be given as `seed=`"
        )
    answers: dict[int, bool] = {}
    if any(
        row["text"] and not is_missing(r.get(label)) for r, row in zip(records, rows, strict=True)
    ):
        given = [Input(name, None, records, ReadOptions(text, label))]
        data = read_labelled(given, yes_no=True)
        said = data.scheme.encode(data.labels) == data.scheme.positive
        answers = {data.line(index) - 1: bool(yes) for index, yes in enumerate(said)}
        table = replace(table, spellings=_spellings(data.scheme))
    questions = [
        Question(
            row,
            AUDITED if record.get(sheet_id) else as_name(record.get(source) or "").casefold(),
            as_name(record.get(place) or ""),
            answers.get(index),
            as_name(record.get(answered) or ""),
        )
        for index, (record, row) in enumerate(zip(records, rows, strict=True))
    ]
    return replace(table, questions=questions)


def _spellings(scheme: LabelScheme) -> tuple[Any, Any]:
    if scheme.kind == "levels":
        return 1, 5
    no, yes = scheme.classes if scheme.positive else scheme.classes[::-1]
    return (0, 1) if label_key(no) == 0 or label_key(yes) == 1 else (no, yes)


def _refuse_other_sheets(name: str, path: Path) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path) if extension(path) == ".xlsx" else None
    except CalamineError:
        return  # reading it says what is wrong
    if book and len(book.sheet_names) > 1:
        raise SasiError(
            f"{name} has {len(book.sheet_names)} sheets, and saving a label would keep only one. "
            "Move the others elsewhere, or give it as `seed=` and name a new file with `out=`"
        )
