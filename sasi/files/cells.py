"""Single values: as files and frames hand them over, and as they are written to cells."""

import datetime
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from sasi.errors import SasiError


class Marked(str):
    """A text whose `marks`, each (start, end, "cue" or "complaint"), a workbook highlights."""

    marks: tuple[tuple[int, int, str], ...]

    def __new__(cls, text: str, marks: Iterable[tuple[int, int, str]] = ()) -> "Marked":
        marked = super().__new__(cls, text)
        marked.marks = tuple(marks)
        return marked


def is_missing(value: Any) -> bool:
    """None, NaN, pandas' NA and NaT, and a blank string."""
    if isinstance(value, str):
        return not value or value.isspace()
    if type(value) is int:
        return False
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return type(value).__name__.startswith("float") and math.isnan(value)


def filled(cells: Iterable[Any]) -> list[Any]:
    return [cell for cell in cells if not is_missing(cell)]


def as_list(values: Any, what: str) -> list[Any]:
    """A list, tuple, array, Series or iterator as a list of Python's own values."""
    if isinstance(values, list):
        return values
    if isinstance(values, str | bytes | Mapping):
        raise SasiError(f"expected a list of {what}, but got a single one; put it in a list: [...]")
    if not isinstance(values, Iterable) and not hasattr(values, "__array__"):
        raise SasiError(f"expected a list of {what}, but got {type(values).__name__}")
    if hasattr(values, "__array__"):
        values = values.__array__(object)
        if values.shape[1:] not in ((), (1,)):
            raise SasiError(f"expected a list of {what}, but got a table of shape {values.shape}")
        return values.ravel().tolist()
    return list(values)


def as_name(value: Any) -> str:
    """A name or an id, spelled the same whether the file held 42, 42.0 or "42"."""
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return unicodedata.normalize("NFC", str(value).strip())


def as_whole(value: Any) -> Any:
    """42 for 42.0, which is how a workbook holds it. Anything else stays as it is."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**63
    return int(value) if is_whole else value


def as_number(value: Any) -> float | None:
    """A finite number, also with a decimal comma; None for anything else."""
    try:
        number = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def group_key(name: str) -> str:
    """What all spellings of a group or a product share: `Big  Kettle` and `big kettle`."""
    return " ".join(name.casefold().split())


# Apostrophes in front are guarded too, so that taking one off restores any text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]\d*\.?\d+(?:[eE][-+]?\d+)?")
_FIRST = frozenset("'=+-@\t\r")


def guard(text: str) -> str:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    if text[:1] in _FIRST and _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        return "'" + text
    return text


def unguard(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _jsonable(value: Any) -> Any:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def to_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, _jsonable, orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError:
        # orjson refuses integers past 64 bits, and half of a surrogate pair.
        return json.dumps(value, default=_jsonable, separators=(",", ":")).encode()


def cell_text(value: Any) -> str:
    """A value for a cell that holds only text. Lists and mappings are written as JSON."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    if isinstance(value, bool | list | tuple | dict) or hasattr(value, "tolist"):
        return to_json(value).decode()
    return str(_jsonable(value))
