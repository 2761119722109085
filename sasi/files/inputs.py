"""What a job reads: files, frames and lists, each as a named stream of chunks."""

import glob
import os
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sasi.errors import SasiError
from sasi.files.cells import as_list, is_missing
from sasi.files.chunks import Chunk, Record, sliced
from sasi.files.reading import display_name, extension, text_chunks, with_text_column
from sasi.files.rows import frame_records

_FILE_TYPES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
_LONGEST_PATH = 4096


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. These are the keywords that every job takes."""

    text_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None


@dataclass(frozen=True)
class Input:
    name: str  # as the user gave it
    path: str | None  # absolute, since a worker may stand in another folder; or "-"
    records: list[Record] | None = field(default=None, repr=False)  # in place of a path
    options: ReadOptions = ReadOptions()
    keep: tuple[str, ...] = ()  # further columns that a model reads, by their keys in a row
    first: bool = True  # the first of several files must have any column that an option names

    def chunks(self) -> Generator[Chunk, None, None]:
        asked = self.options.text_column, self.options.group_column
        if self.path:
            chunks = text_chunks(self.path, *asked, self.name)
        else:
            records = self.records or []
            chunks = with_text_column(
                sliced(self.name, range(1, len(records) + 1), records), *asked
            )
        return (replace(chunk, keep=self.keep) for chunk in chunks)


def as_inputs(
    data: Any, options: ReadOptions | None = None, keep: Iterable[str] = (), name: str = "data"
) -> list[Input]:
    """A path or a pattern, several of those, a frame, or a list of mappings or of texts."""
    given = Input(name, None, None, options or ReadOptions(), tuple(keep))
    if hasattr(data, "columns"):
        return [replace(given, records=frame_records(data))]
    if isinstance(data, Mapping):
        raise SasiError(f"{name} is one mapping; give a list of rows, or make a frame of it")
    items: list[Any] = (
        [data] if isinstance(data, str | os.PathLike) else as_list(data, f"rows as {name}")
    )
    if items and all(isinstance(item, Input) for item in items):
        return items
    if items and (isinstance(data, str) or _are_paths(items)):
        found = [match for path in items for match in _matches(os.fspath(path))]
        return [
            replace(given, name=display_name(path), path=_absolute(path), first=not index)
            for index, path in enumerate(found)
        ]
    records = [_with_text_keys(item) for item in items]
    return [replace(given, records=records)]


def paths_of(*inputs: Iterable[Input] | None) -> list[str]:
    """The files that are read, which no output may replace."""
    return [each.path for group in inputs for each in group or () if each.path]


def _with_text_keys(item: Any) -> Record:
    if isinstance(item, Mapping):
        return {str(key): cell for key, cell in item.items()}
    return {"text": None if is_missing(item) else item}


def _are_paths(items: list[Any]) -> bool:
    """Strings are texts, unless each one is a file or is named like one."""

    def is_path(item: Any) -> bool:
        if not isinstance(item, str) or len(item) > _LONGEST_PATH:
            return isinstance(item, os.PathLike)
        is_link = "://" in item
        named_so = extension(item) in _FILE_TYPES and not is_link
        return named_so or item == "-" or os.path.isfile(item)  # noqa: PTH113 (it never raises)

    return all(map(is_path, items))


def _absolute(name: str) -> str:
    return name if name == "-" else str(Path(name).absolute())


def _matches(pattern: str) -> list[str]:
    if os.path.isdir(pattern):  # noqa: PTH112
        files = Path(pattern) / "*"
        raise SasiError(f"cannot read {pattern}: it is a folder; name its files, as in '{files}'")
    if pattern == "-" or os.path.exists(pattern):  # noqa: PTH110
        return [pattern]
    found = glob.glob(os.path.expanduser(pattern), recursive=True)  # noqa: PTH207, PTH111
    if names := sorted(name for name in found if not Path(name).is_dir()):
        return names
    remedy = "check the name" + ", or put a text in a list: [...]" * (not Path(pattern).suffix)
    raise SasiError(f"cannot read {pattern[:200]}: no such file; {remedy}")
