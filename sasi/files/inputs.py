"""What a job reads: files, folders, frames and lists, each as a named stream of chunks."""

import glob
import os
import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sasi.errors import SasiError
from sasi.files.cells import as_list
from sasi.files.chunks import Chunk, Record, sliced
from sasi.files.columns import ReadOptions, lacks_header, names_for, no_such_column, sample_of
from sasi.files.reading import display_name, extension, file_chunks
from sasi.files.rows import SAMPLE_ROWS, Columns, as_record, frame_records
from sasi.progress import log

_FILE_TYPES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
_NAMED_AS_FILE = re.compile(rf"(?:{'|'.join(map(re.escape, _FILE_TYPES))})(?:\.gz)?$", re.I)
_NOT_DATA = re.compile(r"[._]|~\$|readme|licen[cs]e", re.I)  # how a name in a folder may start
_LONGEST_PATH = 4096
_ROWS_FOR_A_SCALE = 30


@dataclass(frozen=True)
class Input:
    name: str  # as the user gave it
    path: str | None  # absolute, since a worker may stand in another folder; or "-"
    records: list[Record] | None = field(default=None, repr=False)  # in place of a path
    options: ReadOptions = ReadOptions()
    keep: tuple[str, ...] = ()  # further columns that a model reads, by their keys in a row
    first: bool = True  # the first of several files must have any column that an option names
    in_folder: bool = False  # its folder was given, not the file
    whole: bool = False  # the file is one text
    # What the columns were taken to be, once it has been read. It is said only then.
    seen: list[Columns] = field(default_factory=list, repr=False, compare=False)

    def chunks(self, strict: bool = False, quiet: bool = False) -> Generator[Chunk, None, None]:
        """If it lacks a column that an option names, the usual names apply, unless `strict`."""
        columns = None
        for chunk in self._as_stored():
            if columns is None:
                columns, said = self._choose(chunk), bool(self.seen)
                self.seen[:] = [columns]
                if strict:
                    check_named([self])
                if not (said or quiet):
                    self.announce(columns)
            headings = tuple(dict.fromkeys(chunk.headings + columns.nested))
            yield replace(chunk, headings=headings, columns=columns)

    def announce(self, columns: Columns) -> None:
        absent = [repr(self.options.named[role]) for role in columns.absent if role != "label"]
        if absent:
            log.info(f"{self.name} has no column {' or '.join(absent)}; using {columns.describe()}")
        elif columns.headings != ("text",):
            log.info(f"{self.name}: {columns.describe()}")

    def _as_stored(self) -> Iterator[Chunk]:
        if self.path:
            names = names_for("text", self.options.named.get("text"))
            return file_chunks(self.path, self.name, names, self.options, self.whole)
        return sliced(self.name, range(1, len(self.records or []) + 1), self.records or [])

    def _choose(self, chunk: Chunk) -> Columns:
        asked, records = self.options.named.get("text"), chunk.parse()[1]
        by_content = bool(chunk.headed) or (chunk.headed is None and len(chunk.headings) == 1)
        choose = partial(Columns.choose, self.name, chunk.headings, self.options, self.keep)
        try:
            columns = choose(records, by_content, chunk.within)
            if (text := columns.taken.get("text")) is None:
                raise no_such_column(self.name, columns.headings, "text", asked)
        except SasiError as error:
            advice = ". If it has no header row, give `no_header=True`" * (chunk.headed is False)
            raise SasiError(f"{error}{advice}") from None
        # A number, or prose, finds a column under any first row, and that row would be lost.
        guessed = chunk.headed is False and (not asked or asked.isdigit())
        if guessed and lacks_header(sample_of(records[:SAMPLE_ROWS], chunk.headings), text):
            raise SasiError(
                f"{self.name} seems to have no header: it starts {chunk.headings!r:.200}. "
                "Give `no_header=True`; or if that is its header, give `text_column=` a name"
            )
        if len(records) < _ROWS_FOR_A_SCALE:  # more may follow in a pipe, each on its own scale
            return replace(columns, scale=None) if chunk.drained else columns
        if columns.ascending and (not self.path or Path(self.path).is_file()):
            last = [x for each in deque(self._as_stored(), 2) for x in each.parse()[1]]
            columns = choose(records + last, by_content, chunk.within)
        return columns


def check_named(*groups: Iterable[Input] | None) -> None:
    """Once a job's inputs have been opened, refuse a named column that none of them has."""
    opened = [each for group in groups for each in group or () if each.seen]
    for role, name in opened[0].options.named.items() if opened else ():
        if role != "label" and all(role in each.seen[0].absent for each in opened):
            raise no_such_column(opened[0].name, opened[0].seen[0].headings, role, name)


def as_inputs(
    data: Any, options: ReadOptions | None = None, keep: Iterable[str] = (), name: str = "data"
) -> list[Input]:
    """A path, a folder or a pattern, several of those, a frame, or a list of mappings or texts."""
    given = Input(name, None, None, options or ReadOptions(), tuple(keep))
    if hasattr(type(data), "collect") or hasattr(data, "columns"):
        return [replace(given, records=frame_records(data, only=None))]
    if isinstance(data, Mapping):
        raise SasiError(f"{name} is one mapping; give a list of rows, or make a frame of it")
    items: list[Any] = (
        [data] if isinstance(data, str | os.PathLike) else as_list(data, f"rows as {name}")
    )
    if items and all(isinstance(item, Input) for item in items):
        return items
    if not (isinstance(data, str) or _are_paths(items, name)):
        return [replace(given, records=list(map(as_record, items)))]
    found = [match for path in items for match in _matches(os.fspath(path))]
    # Folders of text files, such as one for each class, have a text in each file.
    texts = [path for path, in_folder in found if in_folder and extension(path) == ".txt"]
    wholes = set(texts) if 1 < len({Path(path).parent for path in texts}) < len(texts) else set()
    if wholes:
        log.info(f"Reading each of {len(texts):,} text files in folders as one text.")
    return [
        replace(
            given,
            name=display_name(path),
            path=path if path == "-" else str(Path(path).absolute()),
            first=not index,
            in_folder=in_folder,
            whole=path in wholes,
            seen=[],
        )
        for index, (path, in_folder) in enumerate(found)
    ]


def paths_of(*inputs: Iterable[Input] | None) -> list[str]:
    """The files that are read, which no output may replace."""
    return [each.path for group in inputs for each in group or () if each.path]


def _are_paths(items: list[Any], name: str) -> bool:
    """Strings are texts, unless each one is a file or a folder, or is named like one."""

    def is_path(item: Any) -> bool:
        if not isinstance(item, str) or len(item) > _LONGEST_PATH or "://" in item:
            return isinstance(item, os.PathLike)
        if os.path.exists(item):  # noqa: PTH110 (it never raises)
            return any(map(str.isalnum, item))
        in_folder = os.path.isdir(os.path.dirname(item).rstrip("/"))  # noqa: PTH112, PTH120
        return in_folder or item == "-" or (" " not in item and bool(_NAMED_AS_FILE.search(item)))

    if items and all(map(is_path, items)):
        return True
    for item in items[:SAMPLE_ROWS]:
        named = isinstance(item, str) and _NAMED_AS_FILE.search(item) and os.path.isfile(item)  # noqa: PTH113
        if named or isinstance(item, os.PathLike):
            other = next(each for each in items if not is_path(each))
            raise SasiError(
                f"{name} holds the file {os.fspath(item)!r}, but {other!r:.80} is no file; "
                'correct the name, or give each text as {"text": ...}'
            )
    return False


def _matches(pattern: str) -> list[tuple[str, bool]]:
    """Each file, and whether it was found in a folder."""
    names = [pattern]
    if pattern != "-" and not os.path.exists(pattern):  # noqa: PTH110
        names = sorted(glob.glob(os.path.expanduser(pattern), recursive=True))  # noqa: PTH207, PTH111
        names = [name for name in names if not Path(name).is_dir()] or names
    if not names:
        remedy = "check the name" + ", or put a text in a list: [...]" * (not Path(pattern).suffix)
        raise SasiError(f"cannot read {pattern[:200]}: no such file; {remedy}")
    found = []
    for name in names:
        is_folder = name != "-" and Path(name).is_dir()
        found += [(file, is_folder) for file in (_files_in(name) if is_folder else [name])]
    return found


def _files_in(folder: str) -> list[str]:
    paths = sorted(
        str(path)
        for path in Path(folder).rglob("*")
        if extension(path) in _FILE_TYPES
        and not any(map(_NOT_DATA.match, path.relative_to(folder).parts))
        and path.is_file()
    )
    if not paths:
        raise SasiError(
            f"cannot read {folder}: the folder has no {', '.join(_FILE_TYPES)} file; name its files"
        )
    return paths
