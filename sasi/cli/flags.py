"""Makes a command's flags from the options that its job declares in `api/options.py`."""

import inspect
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from typer import Argument, Option

from sasi.api.options import CORPUS, Flag, SeedKeywords, declared

Command = TypeVar("Command", bound=Callable[..., None])

# What the jobs take by position, or not at all.
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Data = Annotated[list[Path] | None, Argument(metavar="[DATA]...", help="Labelled texts.")]
Model = Annotated[str, Argument(metavar="MODEL", help="A file from `sasi train`, or builtin.")]
Seeds = Annotated[
    list[Path] | None,
    Option("--seed", metavar="FILE", help="Labelled texts; may be given several times."),
]
Corpora = Annotated[list[Path] | None, Option("--corpus", metavar="FILE", help=CORPUS.help)]


def flags(without: str = "", required: str = "") -> Callable[[Command], Command]:
    """Show Typer a flag for each key of `**options: Unpack[...]`, except those `without`."""

    def expand(command: Command) -> Command:
        *own, options = inspect.signature(command).parameters.values()
        [keywords] = get_args(options.annotation)
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in own]
        # The options for reading files are the same everywhere, and so come last in the help.
        ordered = sorted(declared(keywords), key=lambda x: x[0] in SeedKeywords.__annotations__)
        for name, kind, default, flag in ordered:
            if flag.help and name not in without.split():
                parameters.append(
                    _parameter(name, kind, ... if name == required else default, flag)
                )
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return expand


def _parameter(name: str, kind: Any, default: Any, flag: Flag) -> inspect.Parameter:
    kinds = get_args(kind) or [str if kind is Any else kind]
    usual = list[str] if Sequence in map(get_origin, kinds) else kinds[0]
    parsed = flag.parsed_as or (Path if PathLike[str] in kinds else usual)
    dashed = name.replace("_", "-")
    spelled = flag.spelled or f"--{dashed}" + f"/--no-{dashed}" * (default is True)
    limits: dict[str, Any] = {"min": flag.min, "max": flag.max}
    option = Option(spelled, metavar=flag.metavar, help=flag.help, hidden=flag.hidden, **limits)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=bool(default) if parsed is bool else default,
        annotation=Annotated[parsed, option],
    )
