"""Rows under canonical keys, from a file's records or from what Python callers pass."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from sasi.errors import SasiError
from sasi.files.cells import as_list, as_name, as_number, as_stars, is_missing
from sasi.files.columns import USUAL_NAMES, find_column, names_for

# `text` always; where present `group`, `product`, `company`, `book`, `author`, `title` and
# `source_text` (the whole text that a sentence came from) as strings; `stars` and `weight` as
# floats; and under its `kept_key`, any other column that a model reads, as a string.
Row = dict[str, Any]

MAX_TEXT_CHARACTERS = 2_000_000
# Rows that share the value of one of these keys share a fold.
LINKING_KEYS = ("group", "source_text")
KEPT = "column:"

_Reader = Callable[[Any], Any]
# Canonical key, role in USUAL_NAMES, reader. Of several for one key, the first with a value wins.
_OPTIONAL: tuple[tuple[str, str, _Reader], ...] = (
    ("group", "group", as_name),
    ("group", "product", as_name),
    ("group", "product_id", as_name),
    ("product", "product", as_name),
    ("company", "company", as_name),
    ("book", "book", as_name),
    ("author", "author", as_name),
    ("stars", "stars", as_stars),
    ("title", "title", as_name),
    ("source_text", "source_text", as_name),
    ("weight", "weight", as_number),
)


def kept_key(heading: str) -> str:
    return KEPT + heading


def as_text(value: Any) -> str:
    """A cell as a text, "" when missing. The caller adds the place to an error."""
    if isinstance(value, str):
        text = value.strip()
    elif isinstance(value, bytes | list | tuple | Mapping):
        raise SasiError(f"the text is of type {type(value).__name__}; give one string")
    else:
        text = "" if is_missing(value) else as_name(value)
    if len(text) > MAX_TEXT_CHARACTERS:
        raise SasiError(
            f"the text has {len(text):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}; "
            "split it into shorter texts"
        )
    return text


@lru_cache(maxsize=256)
def _layout(
    headings: tuple[Any, ...],
    text_column: str | None,
    group_column: str | None,
    keep: tuple[str, ...] = (),
) -> tuple[Any, list[tuple[str, Any, _Reader]]]:
    text = find_column(headings, [text_column] if text_column else USUAL_NAMES["text"])
    optional = []
    for key, role, read in _OPTIONAL:
        heading = find_column(headings, names_for(role, group_column if role == "group" else None))
        # A title that is the text itself must not count twice.
        if heading is not None and (heading != text or key == "group"):
            optional.append((key, heading, read))
    for key in keep:
        if key.startswith(KEPT) and (heading := find_column(headings, [key[len(KEPT) :]])):
            optional.append((key, heading, as_name))
    return text, optional


def canonical_row(
    record: Mapping[Any, Any],
    text_column: str | None = None,
    group_column: str | None = None,
    keep: tuple[str, ...] = (),
) -> Row:
    """The row that a record stands for, whatever its columns are called."""
    text, optional = _layout(tuple(record), text_column, group_column, keep)
    row = {"text": "" if text is None else as_text(record[text])}
    for key, heading, read in optional:
        cell = record[heading]
        if key not in row and not is_missing(cell) and (value := read(cell)) is not None:
            row[key] = value
    return row


def as_rows(X: Any, keep: tuple[str, ...] = ()) -> list[str] | list[Row]:
    """Texts as the Python API takes them: all strings, or all rows if any is a mapping."""
    items = frame_records(X) if hasattr(X, "columns") else as_list(X, "texts")
    kinds = set(map(type, items))
    if kinds <= {str} and max(map(len, items), default=0) <= MAX_TEXT_CHARACTERS:
        return items
    mappings = any(issubclass(kind, Mapping) for kind in kinds)
    if mappings:
        _check_keys([item for item in items if isinstance(item, Mapping)])
    rows: list[Any] = []
    try:
        for item in items:
            if isinstance(item, Mapping):
                rows.append(canonical_row(item, keep=keep))
            else:
                rows.append({"text": as_text(item)} if mappings else as_text(item))
    except SasiError as error:
        raise SasiError(f"row {len(rows)} (counting from 0): {error}") from None
    return rows


def frame_records(frame: Any) -> list[dict[str, Any]]:
    """The rows of a pandas or Polars frame. An only column holds the texts, whatever its name."""
    if hasattr(frame, "collect"):
        frame = frame.collect()
    headings = [str(heading) for heading in frame.columns]
    if len(set(headings)) < len(headings):
        raise SasiError(f"the frame has two columns of one name, among {headings}; rename one")
    if hasattr(frame, "iter_rows"):
        cells = frame.iter_rows()
    else:
        cells = frame.astype(object).where(frame.notna(), None).itertuples(False, None)
    headings = headings if len(headings) != 1 else ["text"]
    return [dict(zip(headings, row, strict=True)) for row in cells]


def _check_keys(records: list[Mapping[Any, Any]]) -> None:
    """A row may lack its text, but not because the texts stand under an unknown name."""
    if any(_layout(tuple(record), None, None)[0] is not None for record in records):
        return
    keys = list(dict.fromkeys(key for record in records for key in record))
    if keys:
        raise SasiError(f"the rows have no 'text', only {keys[:40]}; rename that column to 'text'")
