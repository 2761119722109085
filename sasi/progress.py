"""How the library speaks without printing: notes, progress, and turns of phrase."""

import logging
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

log = logging.getLogger("sasi")

Tracker = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield the steps, under a progress bar if the caller has set a `tracker`."""
    show = tracker.get()
    return show(steps, description, total) if show else steps


def beginning(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"


def ending(text: str, most: int) -> str:
    return text if len(text) <= most else "…" + text[-most:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
