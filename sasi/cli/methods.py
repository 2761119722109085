"""`sasi methods`."""

from sasi.cli import console
from sasi.cli.options import Json


def command(as_json: Json = False) -> None:
    """List the methods, and the settings that --set can change."""
    from sasi.models.methods import METHODS, default_settings, find_method

    methods = {name: find_method(name) for name in METHODS}
    summaries = {name: str(method.__doc__).splitlines()[0] for name, method in methods.items()}
    settings = {name: default_settings(method) for name, method in methods.items()}
    if as_json:
        console.say_json({n: {"summary": summaries[n], "settings": settings[n]} for n in METHODS})
        return
    console.say_table(
        ("method", "what it is", "settings"),
        [(n, summaries[n], " ".join(f"{k}={v}" for k, v in settings[n].items())) for n in METHODS],
    )
