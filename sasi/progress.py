"""The library's log and progress bars, and helpers that word its messages."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_LONG_WORD = 15

log = logging.getLogger("sasi")

Tracker = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield the steps, under a progress bar if the caller has set a `tracker`."""
    show = tracker.get()
    return show(steps, description, total) if show else steps


def beginning(text: str, most: int) -> str:
    """Cut between words, where a space is near."""
    if len(text) <= most:
        return text
    space = text.rfind(" ", max(most - _LONG_WORD, 1), most + 1)
    return text[: space if space > 0 else most] + "…"


def ending(text: str, most: int) -> str:
    return beginning(text[-most - 1 :][::-1], most)[::-1]


def listed(parts: Iterable[str], most: int = 20) -> str:
    shown = list(parts)
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def first_few(names: Sequence[str], most: int = 5) -> str:
    """Such as "a.csv, b.csv and 7 more"."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
