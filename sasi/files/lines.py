"""Reading JSON Lines, JSON arrays and plain text."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import orjson

from sasi.errors import SasiError
from sasi.files.chunks import CHUNK_ROWS, Chunk, Parsed, Record, keys_of, sliced

_ALL_DIGITS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


def _numbered(blocks: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
    first = 1
    for lines in blocks:
        for start in range(0, len(lines), CHUNK_ROWS):
            yield first + start, lines[start : start + CHUNK_ROWS]
        first += len(lines)


def plain_chunks(name: str, blocks: Iterable[list[str]]) -> Iterator[Chunk]:
    for first, lines in _numbered(blocks):
        yield Chunk(name, ("text",), partial(_parse_plain, first, lines), typed=False)


def _parse_plain(first: int, lines: list[str]) -> Parsed:
    numbers = [number for number, line in enumerate(lines, first) if not line.isspace()]
    return numbers, [{"text": lines[number - first].rstrip("\r\n")} for number in numbers]


def json_lines_chunks(name: str, blocks: Iterable[list[str]]) -> Iterator[Chunk]:
    headings: tuple[str, ...] = ()
    for first, lines in _numbered(blocks):
        parse = partial(_parse_json_lines, name, first, lines)
        if headings := headings or keys_of(parse()[1]):
            yield Chunk(name, headings, parse)


def _exact_loader(text: str) -> Callable[[str], Any]:
    """orjson, unless it might round an integer past 64 bits to a float."""
    digits = text.encode().translate(_ALL_DIGITS_ZERO)
    return json.loads if b"0" * 20 in digits or b"-" + b"0" * 19 in digits else orjson.loads


def _parse_json_lines(name: str, first: int, lines: list[str]) -> Parsed:
    load = _exact_loader("".join(lines))
    numbers, records = [], []
    for number, line in enumerate(lines, first):
        try:
            value = load(line)
        except (ValueError, RecursionError):
            # Files joined end to end have byte-order marks inside.
            line = line.lstrip("\ufeff").rstrip()
            if not line:
                continue
            value = _load(line, name, number)
        numbers.append(number)
        records.append(value if type(value) is dict else _record(value, f"{name}, line {number}"))
    return numbers, records


def _load(text: str, name: str, first: int) -> Any:
    """The standard parser, which also takes NaN, a raw tab and half of a surrogate pair."""
    try:
        return json.loads(text, strict=False)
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
    raise SasiError(
        f'{place}: the row is of type {type(value).__name__}; write it as {{"text": "..."}}'
    )


def json_array_chunks(name: str, text: str) -> Iterator[Chunk]:
    """An array of rows, also as the only array in an object: {"reviews": [...]}."""
    values = _load(text, name, 1)
    if isinstance(values, dict):
        arrays = [value for value in values.values() if isinstance(value, list)]
        is_wrapper = len(arrays) == 1 and all(isinstance(row, dict) for row in arrays[0])
        is_wrapper = is_wrapper and not isinstance(values.get("text"), str)
        values = arrays[0] if is_wrapper else [values]
    records = [_record(value, f"{name}, row {number}") for number, value in enumerate(values, 1)]
    return sliced(name, range(1, len(records) + 1), records)
