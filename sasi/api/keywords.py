"""Checks what Python callers pass, and fills in the defaults of a job's options."""

import difflib
import functools
import inspect
import numbers
import os
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any, ParamSpec, TypeVar

import numpy as np

from sasi.api.options import declared
from sasi.errors import SasiError
from sasi.files.columns import ReadOptions
from sasi.text.sentences import language_code

P = ParamSpec("P")
R = TypeVar("R")
K = TypeVar("K")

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


def job(function: Callable[P, R]) -> Callable[P, R]:
    """Refuse an argument that does not fit its annotation, where that is a plain type.

    If it takes `**options: Unpack[...]`, the function gets every key, and `help` lists them.
    """
    signature = inspect.signature(function)
    *named, last = signature.parameters.values()
    [keywords] = typing.get_args(last.annotation) if last.kind is last.VAR_KEYWORD else [None]

    @functools.wraps(function)
    def checked(*arguments: P.args, **given: P.kwargs) -> R:
        try:
            bound = signature.bind(*arguments, **given)
        except TypeError as error:
            raise SasiError(f"{function.__name__}: {error}; see its help()") from None
        for name, value in bound.arguments.items():
            bound.arguments[name] = _checked(name, value, signature.parameters[name].annotation)
        if keywords:
            bound.arguments[last.name] = with_defaults(keywords, bound.arguments.get(last.name, {}))
        return function(*bound.args, **bound.kwargs)

    if keywords:
        named += [
            inspect.Parameter(name, last.KEYWORD_ONLY, default=default, annotation=kind)
            for name, kind, default, _ in declared(keywords)
        ]
        checked.__signature__ = signature.replace(parameters=named)  # type: ignore[attr-defined]
    return checked


def with_defaults(keywords: type[K], given: Mapping[str, Any]) -> K:
    """Every option, checked. None means the default, unless the option's type includes None."""
    kinds = {name: kind for name, kind, _, _ in declared(keywords)}
    options = {name: default for name, _, default, _ in declared(keywords)}
    for name, value in given.items():
        name = "settings" if name == "set" else name  # as the command's flag is called
        if name not in kinds:
            close = difflib.get_close_matches(name, kinds, 1)
            remedy = f"did you mean {close[0]!r}?" if close else f"it takes {', '.join(kinds)}"
            if "settings" in kinds and not close:
                remedy += f". A method's own go in a dict: settings={{{name!r}: ...}}"
            raise SasiError(f"this job has no keyword {name!r}; {remedy}")
        if value is not None or types.NoneType in typing.get_args(kinds[name]):
            options[name] = _checked(name, value, kinds[name])
    return keywords(**options)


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
    if name == "jobs" and value is not None and value < 1:
        if value == -1:  # "all" to users of scikit-learn
            return None
        raise SasiError(f"`jobs=` is 1 or more, not {value}; leave it out to use all cores")
    if name in _LEAST and isinstance(value, numbers.Real) and value < _LEAST[name]:
        raise SasiError(f"`{name}=` is {_LEAST[name]} or more, not {value}")
    return value.item() if isinstance(value, np.generic) else value


def read_options(options: Mapping[str, Any]) -> ReadOptions:
    return ReadOptions(**{field.name: options[field.name] for field in fields(ReadOptions)})


def several(values: Any) -> list[Any]:
    """One value, or any number of them, as a list."""
    if isinstance(values, str | os.PathLike) or not isinstance(values, Iterable):
        return [] if values is None else [values]
    return list(values)
