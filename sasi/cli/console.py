"""All printing: results to standard output, notes and bars to standard error."""

import io
import json
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

import typer

from sasi import progress

# Control characters and direction overrides, which a terminal would obey instead of showing.
_COMMANDS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SETTING = re.compile(r"`([a-z_]+)=([^`\n]*)`")
_NUMBER = re.compile(r"[-+±\d.,% ]*")


def printable(text: object) -> str:
    """Users' text as a terminal may be given it: escape codes are spelled out."""
    return _COMMANDS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: str = "") -> None:
    sys.stdout.write(printable(text) + "\n")


def say_styled(text: str, bold: bool = False, dim: bool = False) -> None:
    """The style shows on a terminal only."""
    typer.secho(printable(text), bold=bold or None, dim=dim or None)


def as_flags(message: str) -> str:
    """The library's `labels='classes'` is the command's --labels classes."""

    def flag(found: re.Match[str]) -> str:
        name, value = "--" + found[1].replace("_", "-"), found[2].strip("'")
        return name if value in ("", "True") else f"{name} {value}"

    return _SETTING.sub(flag, message)


def note(text: str) -> None:
    """A reader of the notes that has had enough (`2>&1 | head`) must not stop the work."""
    try:
        _write_note(printable(as_flags(text)))
    except BrokenPipeError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _write_note(text: str) -> None:
    # Only a running bar has imported tqdm, and only then must a note step around one.
    if bars := sys.modules.get("tqdm"):
        bars.tqdm.write(text, file=sys.stderr)
    else:
        sys.stderr.write(text + "\n")


def say_json(result: object) -> None:
    sys.stdout.write(json.dumps(result, indent=2, allow_nan=False) + "\n")


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a table. Columns of numbers are set right; text wraps only on a terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, heading in enumerate(headings):
        numeric = all(_NUMBER.fullmatch(row[column]) for row in cells)
        table.add_column(
            Text(printable(heading)),
            justify="right" if numeric else "left",
            overflow="fold",
            no_wrap=numeric,
        )
    for row in cells:
        table.add_row(*map(Text, row))
    screen = Console(width=None if sys.stdout.isatty() else 10_000)
    with screen.capture() as drawn:
        screen.print(table)
    if title:
        say(title)
    sys.stdout.writelines(line.rstrip() + "\n" for line in drawn.get().splitlines())


class _Notes(logging.Handler):
    """Says each note once, though a method that is fitted again repeats it."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            note(message)


def _bar(steps: Iterable[Any], description: str, total: int | None) -> Iterable[Any]:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would keep `score` from forking workers
    return tqdm(steps, description, total, leave=False, delay=0.5, dynamic_ncols=True)


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes, and its progress if standard error is a terminal."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot hold every script
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = _Notes()
    progress.log.addHandler(handler)
    progress.log.setLevel(logging.INFO)
    token = progress.tracker.set(_bar if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        progress.tracker.reset(token)
        progress.log.removeHandler(handler)
