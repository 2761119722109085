"""The one exception that means "the input is wrong", as opposed to "sasi is"."""

from importlib import import_module
from types import ModuleType


class SasiError(ValueError):
    """A mistake of the user's. The message names the place, the cause and the remedy.

    Messages and notes name a setting as Python does, in backticks: `text_column=`, `force=True`
    or `labels='classes'`. The command respells it as a flag.
    """


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module of an optional extra, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise SasiError(
            f"{purpose} needs the '{extra}' extra ({error.name} is not installed). "
            f"In a clone of sasi, run: pip install '.[{extra}]'"
        ) from error
