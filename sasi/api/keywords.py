"""Checks what Python callers pass, and sorts a job's keywords into the groups that take them."""

import difflib
import functools
import inspect
import numbers
import os
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, ParamSpec, TypeVar

import numpy as np

from sasi.errors import SasiError
from sasi.text.sentences import language_code

P = ParamSpec("P")
R = TypeVar("R")

_KINDS: dict[Any, tuple[Any, str]] = {
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    bool: ((bool, np.bool_), "True or False"),
    str: (str, "a string"),
    os.PathLike: (os.PathLike, "a path"),
    Mapping: (Mapping, "a dict"),
    types.NoneType: (types.NoneType, "None"),
}
_LEAST = {"top": 1, "count": 1, "random_state": 0}


@dataclass(frozen=True)
class LabelOptions:
    labels: str | None = None  # "levels" or "classes"
    positive: Any = None


def job(function: Callable[P, R]) -> Callable[P, R]:
    """Refuse an argument that does not fit its annotation, where that is a plain type."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise SasiError(f"{function.__name__}: {error}; see its help()") from None
        for name, value in bound.arguments.items():
            bound.arguments[name] = _checked(name, value, signature.parameters[name].annotation)
        return function(*bound.args, **bound.kwargs)

    return checked


def _checked(name: str, value: Any, annotation: Any) -> Any:
    allowed = (
        typing.get_args(annotation) if isinstance(annotation, types.UnionType) else [annotation]
    )
    kinds = [_KINDS.get(typing.get_origin(kind) or kind) for kind in allowed]
    if all(kinds) and not any(isinstance(value, kind[0]) for kind in kinds if kind):
        wanted = " or ".join(kind[1] for kind in kinds if kind and kind[1] != "None")
        raise SasiError(f"`{name}=` takes {wanted}, not {value!r:.80}")
    if name == "language":
        language_code(value)
    if name in _LEAST and isinstance(value, numbers.Real) and value < _LEAST[name]:
        raise SasiError(f"`{name}=` is {_LEAST[name]} or more, not {value}")
    return value.item() if isinstance(value, np.generic) else value


def sort_keywords(keywords: Mapping[str, Any], *groups: type) -> tuple[Any, ...]:
    """One instance of each dataclass, from the keywords that are its fields."""
    known = {field.name: field.type for group in groups for field in fields(group)}
    given = {}
    for name, value in keywords.items():
        name = "settings" if name == "set" else name  # as the command's option is called
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            remedy = f"did you mean {close[0]!r}?" if close else f"it takes {', '.join(known)}"
            if "settings" in known and not close:
                remedy += f". A method's own go in a dict: settings={{{name!r}: ...}}"
            raise SasiError(f"this job has no keyword {name!r}; {remedy}")
        if value is not None:
            given[name] = _checked(name, value, known[name])
    return tuple(
        group(**{f.name: given[f.name] for f in fields(group) if f.name in given})
        for group in groups
    )


def several(values: Any) -> list[Any]:
    """One value, or any number of them, as a list."""
    if isinstance(values, str | os.PathLike) or not isinstance(values, Iterable):
        return [] if values is None else [values]
    return list(values)
