"""Reading JSON in its usual shapes, and plain text."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import orjson

from sasi.errors import SasiError
from sasi.files import columns
from sasi.files.chunks import CHUNK_ROWS, Chunk, Parsed, Record, keys_of, sliced
from sasi.files.columns import either_column, find_column, is_nested, sample_of, text_candidates
from sasi.files.rows import SAMPLE_ROWS

_ALL_DIGITS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_DECODER = json.JSONDecoder(strict=False)  # it takes NaN, a raw tab and half of a surrogate pair
_BETWEEN_DOCUMENTS = re.compile(r"[\s;\ufeff]*")
_NAMED_LISTS = 3
LABEL_PREFIX = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")  # as fastText marks a line's label


def _numbered(blocks: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
    first = 1
    for lines in blocks:
        for start in range(0, len(lines), CHUNK_ROWS):
            yield first + start, lines[start : start + CHUNK_ROWS]
        first += len(lines)


def plain_chunks(name: str, blocks: Iterable[list[str]]) -> Iterator[Chunk]:
    for first, lines in _numbered(blocks):
        labelled = "__label__" in "".join(lines)
        headings = ("text", "label") if labelled else ("text",)
        yield Chunk(name, headings, partial(_parse_plain, first, lines, labelled), typed=False)


def _parse_plain(first: int, lines: list[str], labelled: bool) -> Parsed:
    numbers = [number for number, line in enumerate(lines, first) if not line.isspace()]
    records: list[Record] = [{"text": lines[number - first].rstrip("\r\n")} for number in numbers]
    for record in records if labelled else ():
        labels = LABEL_PREFIX.findall(record["text"])
        record["text"] = LABEL_PREFIX.sub("", record["text"])
        record["label"] = labels if len(labels) > 1 else "".join(labels)
    return numbers, records


def json_lines_chunks(
    name: str, blocks: Iterable[list[str]], names: Sequence[str]
) -> Iterator[Chunk]:
    headings: tuple[str, ...] = ()
    within = ""
    for first, lines in _numbered(blocks):
        if not headings:
            within = _list_of_rows(name, _parse_json_lines(name, first, lines, "")[1], names)
        parse = partial(_parse_json_lines, name, first, lines, within)
        if headings := headings or keys_of(parse()[1]):
            yield Chunk(name, headings, parse, within=within)


def _exact_loader(text: str) -> Callable[[str], Any]:
    """orjson, unless it might round an integer past 64 bits to a float."""
    digits = text.encode().translate(_ALL_DIGITS_ZERO)
    return json.loads if b"0" * 20 in digits or b"-" + b"0" * 19 in digits else orjson.loads


def _parse_json_lines(name: str, first: int, lines: list[str], within: str) -> Parsed:
    load = _exact_loader("".join(lines))
    numbers, records = [], []
    for number, line in enumerate(lines, first):
        try:
            values = [load(line)]
        except (ValueError, RecursionError):  # files joined end to end have byte-order marks inside
            values = _load(line.rstrip(), name, number) if line.lstrip("\ufeff").strip() else []
        for value in values:
            numbers.append(number)
            records.append(
                value if type(value) is dict else _record(value, f"{name}, line {number}")
            )
    return _unpacked(numbers, records, within)


def _load(text: str, name: str, first: int) -> list[Any]:
    """The values in a text, of which `jq` and `cat` write several in a row."""
    values: list[Any] = []
    at = 0
    try:
        while (at := _BETWEEN_DOCUMENTS.match(text, at).end()) < len(text) or not values:  # type: ignore[union-attr]
            value, at = _DECODER.raw_decode(text, at)
            values.append(value)
        return values
    except json.JSONDecodeError as error:
        line, cause = first + error.lineno - 1, f"{error.msg}: column {error.colno}"
    except RecursionError:
        line, cause = first, "nested too deeply"
    except ValueError:
        line, cause = first, f"a number has over {sys.get_int_max_str_digits():,} digits"
    raise SasiError(f"{name}, line {line}: not valid JSON ({cause}); correct or remove the row")


def _record(value: Any, place: str) -> Record:
    if isinstance(value, dict):
        return value
    if value is None or isinstance(value, str):
        return {"text": value}
    kind = type(value).__name__
    raise SasiError(f'{place}: the row is of type {kind}; write it as {{"text": "..."}}')


def json_chunks(name: str, text: str, names: Sequence[str]) -> Iterator[Chunk]:
    """A whole file: an array of rows, or an object that holds rows or columns."""
    documents = _load(text, name, 1)
    if len(documents) == 1 and isinstance(documents[0], dict):
        documents = _table(documents[0], names)
    values = [x for each in documents for x in (each if isinstance(each, list) else [each])]
    records = [_record(value, f"{name}, row {number}") for number, value in enumerate(values, 1)]
    within = _list_of_rows(name, records, names)
    records = _unpacked(range(len(records)), records, within)[1]
    return sliced(name, range(1, len(records) + 1), records, within=within)


def _table(whole: Record, names: Sequence[str]) -> list[Any]:
    """The rows of an object that is a table, in the shapes that pandas writes; else itself."""
    parts, rows = list(whole.values()), whole.get("data")
    if isinstance(rows, list) and isinstance(whole.get("columns"), list):
        keys = list(map(str, whole["columns"]))
        return [dict(zip(keys, x, strict=False)) if isinstance(x, list) else x for x in rows]
    if parts and all(isinstance(x, list) for x in parts):
        if len(set(map(len, parts))) == 1 and not any(map(is_nested, parts)):
            return [dict(zip(whole, cells, strict=True)) for cells in zip(*parts, strict=True)]
        # A few lists may be a training set, a test set and the like; many are keyed, as by product.
        if len(parts) > _NAMED_LISTS and all(map(is_nested, filter(None, parts))):
            return [{"key": key, "rows": rows} for key, rows in whole.items()]
    if not parts or not all(isinstance(x, dict) and x.keys() & parts[0].keys() for x in parts):
        return [whole]
    inner = keys_of(parts)
    by_column = find_column(whole, names) and not find_column(inner, names)
    if by_column or all(map(str.isdigit, inner)):
        return [{heading: whole[heading].get(key) for heading in whole} for key in inner]
    if len(parts) == 1 and any(map(_holds_rows, parts[0].values())):
        return [whole]
    return [{"key" if "id" in inner else "id": key} | row for key, row in whole.items()]


def _holds_rows(cell: Any) -> bool:
    return isinstance(cell, list) and is_nested(cell)


def _list_of_rows(name: str, records: list[Record], names: Sequence[str]) -> str:
    """Where records are pages or threads, the dotted name of the list that has the texts."""
    sample = sample_of(records[:SAMPLE_ROWS])
    lists = [x for x in sample if any(map(_holds_rows, sample[x]))]
    if not lists:
        return ""
    flat = [x for x in sample if not is_nested(sample[x])]
    asked = [x for x in flat if find_column([x], names[:1])]
    asked = asked or [x for x in flat if names[0] != "text" and x.endswith(f".{names[0]}")]
    texts = asked or text_candidates(sample)
    if not texts:
        return lists[0] if len(records) == 1 else ""
    holders = [next((x for x in lists if text.startswith(f"{x}.")), "") for text in texts]
    if "" not in holders and len(set(holders)) > 1:
        other = next(x for x in texts if not x.startswith(f"{holders[0]}."))
        raise either_column(name, "text", texts[0], other)
    return "" if "" in holders else holders[0]


def _unpacked(numbers: Sequence[int], records: list[Record], within: str) -> Parsed:
    """Each row in a record's list, with the record's own plain fields, such as its product."""
    if not within:
        return numbers, records
    lines, rows = [], []
    for number, record in zip(numbers, records, strict=True):
        shared = {key: cell for key, cell in record.items() if not isinstance(cell, dict | list)}
        found = columns.cell_at(record, within) or [{}] * bool(text_candidates(sample_of([shared])))
        for row in found if isinstance(found, list) else [found]:
            lines.append(number)
            rows.append(shared | (row if isinstance(row, dict) else {"text": row}))
    return lines, rows
