"""How the library speaks without printing: notes, progress, and turns of phrase."""

import logging
from collections.abc import Callable, Iterable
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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
