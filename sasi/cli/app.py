"""The `sasi` command: its table of subcommands, and how a run ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from sasi import __version__
from sasi.cli import (
    audit,
    console,
    evaluate,
    explain,
    find,
    grow,
    label,
    papers,
    score,
    serve,
    train,
)
from sasi.errors import SasiError

# In the order of a user's work.
COMMANDS: dict[str, Any] = {
    "find": find.command,
    "label": label.command,
    "extract-patterns": grow.extract_patterns,
    "expand": grow.expand,
    "eval": evaluate.command,
    "train": train.train,
    "score": score.command,
    "explain": explain.command,
    "serve": serve.command,
    "suggest": grow.suggest,
    "audit": audit.command,
    "methods": train.methods,
    "lexicon": papers.lexicon,
    "tags": papers.tags,
    "corpora": papers.corpora,
}

# Plain help, since importing rich would triple the time of `sasi --help`.
app = typer.Typer(
    add_completion=False,
    context_settings={"max_content_width": 100},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"sasi {__version__}")
        raise typer.Exit


@contextmanager
def ending_quietly() -> Iterator[None]:
    """A reader that has had enough (`| head`) is no failure."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        console.discard(sys.stdout)  # for Python's last flush


@app.callback()
def sasi(
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find sarcasm in text, and see why it was flagged."""


for name, command in COMMANDS.items():
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(ending_quietly()(command))


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A mistake of the user's exits 2 with one message and no traceback."""
    try:
        with console.reporting():
            app(arguments, prog_name="sasi")
    except (SasiError, OSError) as error:
        console.note(f"error: {error}")
        try:
            sys.stdout.flush()
        except OSError:  # a full disk would be reported again by Python's last flush
            console.discard(sys.stdout)
        sys.exit(2)
