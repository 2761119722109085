"""Rows under canonical keys, from a file's records or from what Python callers pass."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import orjson

from sasi.errors import SasiError
from sasi.files.cells import as_list, as_name, as_number, filled, is_missing
from sasi.files.columns import (
    USUAL_NAMES,
    ReadOptions,
    Sample,
    cell_at,
    choose_texts,
    find_column,
    is_nested,
    is_position,
    sample_of,
    text_roles,
)
from sasi.files.ratings import rating_column, read_rating, scale_of

# `text` always; where present the other keys of _READERS; and under its `kept_key`, any other
# column that a model reads, as a string. `source_text` is the whole text that a sentence came from.
# A row with `stars` has `stars_out_of`, their scale.
Row = dict[str, Any]

MAX_TEXT_CHARACTERS = 2_000_000
SAMPLE_ROWS = 300
# Rows that share the value of one of these keys share a fold.
LINKING_KEYS = ("group", "product_id", "asin", "source_text")
KEPT = "column:"

_PRODUCT_KEYS = ("product", "product_id", "asin")
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("group", *_PRODUCT_KEYS, "company", "book", "author"), as_name),
    "stars": str,  # `rows` reads it, on the file's scale
    **dict.fromkeys(("title", "date", "id", "sentiment", "source_text"), as_name),
    "weight": as_number,
}
# A product has a weight too, so that name alone says nothing.
_KNOWN_BY_NAME = {role: names for role, names in USUAL_NAMES.items() if role != "weight"}
# Where Twitter keeps the whole of a text that it has cut.
_WHOLE_TEXTS = (
    *("extended_tweet.full_text", "note_tweet.text", "retweeted_status.extended_tweet.full_text"),
    *("retweeted_status.full_text", "full_text", "retweeted_status.text"),
)
_CUT = re.compile(r"(?:…|\.\.\.)\s*(?:https?://\S+)?$")
_BYTES = re.compile(r"""b(['"])(?:(?!\1)[ -\[\]-~]|\\[\\'"nrt]|\\x[0-9a-f]{2})*+\1""")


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
    if text[:1] == "b" and _BYTES.fullmatch(text):  # a script wrote b'...' for the text
        return ast.literal_eval(text).decode(errors="backslashreplace").strip()
    if text.startswith(('{"', '[{"')):  # rich text, as in YouTube's and Jira's exports
        with suppress(ValueError, RecursionError):
            parts = _inner_texts(orjson.loads(f"[{text}]"))
            return " ".join(part.strip(" ") for part in parts).strip() or text
    return text


def _inner_texts(value: Any, key: str = "") -> list[str]:
    """The strings in JSON that have a text's usual name, or several words."""
    if isinstance(value, str):
        return [value] if key in USUAL_NAMES["text"] or value.count(" ") > 2 else []
    if isinstance(value, list):
        return [text for x in value for text in _inner_texts(x, key)]
    items = value.items() if isinstance(value, dict) else ()
    return [text for name, x in items for text in _inner_texts(x, name)]


@dataclass(frozen=True)
class Columns:
    """What one file's columns were taken to be."""

    taken: dict[str, str] = field(default_factory=dict)  # headings, by role or by `kept_key`
    absent: tuple[str, ...] = ()  # the roles whose option names no column of this file
    headings: tuple[str, ...] = ()  # with the nested fields
    nested: tuple[str, ...] = ()  # those taken that `rows` adds to each record, as flat keys
    keep: tuple[str, ...] = ()
    wholes: tuple[str, ...] = ()
    scale: int | None = None  # of the stars; None if the first rows have no rating
    unread: str | None = None  # a cell of the stars' column, if none of them is a rating
    ascending: bool = False  # sorted by their stars, the first rows do not show the scale

    @classmethod
    def choose(
        cls,
        source: str,
        headings: Sequence[str],
        options: ReadOptions,
        keep: tuple[str, ...],
        records: Sequence[Mapping[Any, Any]],
        by_content: bool = False,
        within: str = "",
    ) -> "Columns":
        """From a file's first records. `within` is the dotted name of the list that held them."""
        sample = sample_of(records[:SAMPLE_ROWS], headings)
        taken = {}
        for role, name in (options.named | {x: x[len(KEPT) :] for x in keep if KEPT in x}).items():
            name = name.removeprefix(f"{within}.")
            found = find_column(headings if is_position(name) else sample, [name])
            if found is None and any(cell_at(record, name) is not None for record in records):
                found = name  # it has an index, as in `answers.0.text`
            if found is not None:
                taken[role] = found
        absent = tuple(role for role in options.named if role not in taken)
        texts = [taken.pop(role) for role in list(taken) if role.startswith("text")]
        wholes = () if texts else _WHOLE_TEXTS
        taken |= text_roles(texts := texts or choose_texts(source, sample, by_content))
        taken = _usual_columns(sample, texts, taken.get("label")) | taken
        nested = tuple(heading for heading in taken.values() if heading not in headings)
        stars = filled(cell_at(x, taken["stars"]) for x in records) if "stars" in taken else []
        scale = scale_of([*map(str, stars), *(f"0/{x}" for x in sample.get("stars_out_of", ()))])
        unread = str(stars[0]) if stars and not scale else None
        values = [read_rating(str(cell), 100).get("stars", 0) for cell in stars]
        ascending = bool(scale) and values == sorted(values)
        return cls(taken, absent, tuple(sample), nested, keep, wholes, scale, unread, ascending)

    @property
    def texts(self) -> list[str]:
        """The headings whose cells, joined by a blank line, are a row's text."""
        return [heading for role, heading in self.taken.items() if role.startswith("text")]

    def describe(self) -> str:
        unsaid = ("id", "stars") if self.unread else ("id",)
        roles = (*text_roles(self.texts), "label", *_READERS, "source", *self.keep)
        roles = tuple(x for x in roles if x in self.taken and x not in unsaid)
        same = [x for x in roles if self.taken[x] == x.removeprefix(KEPT)]
        same = same if same[1:] else []
        parts = [
            f"{x.removeprefix(KEPT)} from {self.taken[x]!r:.80}" for x in roles if x not in same
        ]
        if self.unread:
            parts.append(f"no stars ({self.taken['stars']!r} holds {self.unread!r:.40})")
        elif self.scale and "stars" in self.taken:
            parts.append(f"stars out of {self.scale}")
        if wholes := [x for x in self.wholes if x in self.headings and x != self.taken["text"]]:
            parts.append(f"cut texts from {' or '.join(map(repr, wholes))}")
        if same:
            parts.insert(0, f"columns {', '.join(repr(self.taken[x]) for x in same)}")
        return ", ".join(parts)

    def rows(self, records: Iterable[Any]) -> Iterator[Row]:
        layout = cache(self._layout)
        for record in records:
            for name in self.nested:
                record[name] = cell_at(record, name)
            texts, wholes, others = layout(tuple(record))
            row: Row = {"text": as_text(record[texts[0]]) if texts else ""}
            if len(texts) > 1:
                row["text"] = as_text("\n\n".join(filled(as_text(record[x]) for x in texts)))
            if wholes:
                row["text"] = _uncut(row["text"], record, wholes)
            for key, heading, read in others:
                cell = record[heading]
                if key not in row and not is_missing(cell) and (value := read(cell)) is not None:
                    row[key] = value
            if "stars" in row:
                row |= read_rating(row.pop("stars"), self.scale, str(record.get("stars_out_of")))
            yield row

    def _layout(self, keys: tuple[Any, ...]) -> tuple[list[Any], list[str], list[Any]]:
        """For records with these keys. In JSON, a column may first appear late in the file."""
        late = [key for key in keys if key not in self.headings]
        names = {key: _KNOWN_BY_NAME.get(key, ()) for key in ("text", *_READERS)}
        names |= {key: (key[len(KEPT) :],) for key in self.keep if KEPT in key}
        found = {
            key: find_column(keys, [self.taken[key]]) if key in self.taken else find_column(late, x)
            for key, x in names.items()
        }
        text = found.pop("text")
        texts = [x for x in (text, *self.texts[1:]) if x in keys]
        others = [(key, x, _READERS.get(key, as_name)) for key, x in found.items() if x is not None]
        if found["group"] is not None:  # it may be finer than the product, on purpose
            others = [each for each in others if each[0] not in _PRODUCT_KEYS[1:]]
        others += [("group", found[x], as_name) for x in _PRODUCT_KEYS if found[x] is not None]
        wholes = [x for x in self.wholes if x != text and x.partition(".")[0] in keys or x in keys]
        return texts, wholes, others


def _usual_columns(sample: Sample, texts: list[str], label: str | None) -> dict[str, str]:
    """Beside `data.text`, `data.stars` is as good as `stars`."""
    prefix = texts[0][: texts[0].rfind(".") + 1] if texts else ""
    # A title that is the text must not count twice, nor stars that are the label give it away.
    flat = [x for x in sample if x not in (*texts, label) and not is_nested(sample[x])]
    usual = {role: _KNOWN_BY_NAME.get(role, ()) for role in _READERS}
    found = {role: find_column(flat, [*x, *(prefix + n for n in x)]) for role, x in usual.items()}
    found["stars"] = found["stars"] or rating_column({x: sample[x] for x in flat})
    return {role: heading for role, heading in found.items() if heading is not None}


def _uncut(text: str, record: Mapping[Any, Any], names: Sequence[str]) -> str:
    marked = _CUT.search(text[-80:]) or str(record.get("truncated")).lower() == "true"
    for whole in filled(cell_at(record, name) for name in names):
        # A first sentence is the start of its whole text too, but it has an end.
        cut = str(whole).startswith(text) and not text.endswith((".", "!", "?"))
        if isinstance(whole, str) and (marked or cut):
            return as_text(whole)
    return text


def as_rows(X: Any, keep: tuple[str, ...] = ()) -> list[str] | list[Row]:
    """Texts as the Python API takes them: all strings, or all rows if any is a mapping."""
    items = frame_records(X) if hasattr(X, "columns") else as_list(X, "texts")
    kinds = set(map(type, items))
    if kinds <= {str} and max(map(len, items), default=0) <= MAX_TEXT_CHARACTERS:
        return items
    found: Iterable[Any] = map(as_text, items)
    if any(issubclass(kind, Mapping) for kind in kinds):
        records = list(map(as_record, items))
        keys = list(dict.fromkeys(key for record in records for key in record))
        columns = Columns.choose("the rows", keys, ReadOptions(), keep, records)
        if keys and "text" not in columns.taken:
            raise SasiError(f"the rows have no 'text', only {keys[:40]}; rename one to 'text'")
        found = columns.rows(records)
    rows: list[Any] = []
    try:
        rows.extend(found)
    except SasiError as error:
        raise SasiError(f"row {len(rows)} (counting from 0): {error}") from None
    return rows


def as_record(item: Any) -> dict[str, Any]:
    """A mapping or a text as a file would hold it: None stands for NaN, NA and NaT."""
    cells = item.items() if isinstance(item, Mapping) else [("text", item)]
    return {str(key): x if isinstance(x, str) or not is_missing(x) else None for key, x in cells}


def frame_records(frame: Any, only: str | None = "text") -> list[dict[str, Any]]:
    """The rows of a pandas or Polars frame. `only` heads an only column, unless it is None."""
    if hasattr(frame, "iter_rows") or type(frame).__name__ == "LazyFrame":
        frame = frame.lazy().collect().fill_nan(None)
        cells = frame.iter_rows()
    elif hasattr(frame, "itertuples"):
        cells = frame.astype(object).where(frame.notna(), None).itertuples(False, None)
    else:
        raise SasiError(f"a {type(frame).__name__} is no pandas or Polars frame; convert it to one")
    headings = [str(heading) for heading in frame.columns]
    if len(set(headings)) < len(headings):
        raise SasiError(f"the frame has two columns of one name, among {headings}; rename one")
    headings = [only] if only and len(headings) == 1 else headings
    return [dict(zip(headings, row, strict=True)) for row in cells]
