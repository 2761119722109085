"""From a command's options to plans for fitting. Commands import this late."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sasi.cli.options import FitOptions, TextOptions
from sasi.errors import SasiError
from sasi.features.texts import TextSettings, read_entities
from sasi.models.file import load_model
from sasi.models.methods import default_settings, find_method
from sasi.training.plan import Expansion, Plan, takes_more_views


def text_settings(options: TextOptions) -> TextSettings:
    entities = read_entities(options.entities) if options.entities else None
    return TextSettings(options.keep_label_tags, entities)


def plans(methods: Sequence[str], options: FitOptions) -> list[Plan]:
    """One plan a method. Each takes the options that it has a use for; one must, for each."""
    given = _settings(options)
    teacher = options.teacher
    known = {
        name: default_settings(find_method(name)) for name in filter(None, [*methods, teacher])
    }
    own = {name: {k: v for k, v in given.items() if k in keys} for name, keys in known.items()}
    for key in given:
        if not any(key in keys for keys in known.values()):
            raise SasiError(f"no setting {key!r} for {', '.join(known)}; see `sasi methods`")
    expansion = Expansion(
        options.strategy or Expansion.strategy,
        teacher,
        options.budget,
        options.language,
        own[teacher] if teacher else {},
    )
    use = tuple(options.use or ())
    stack = {str(path): load_model(path) for path in options.stack or ()}
    takers = [name for name in methods if (use or stack) and takes_more_views(name, own[name])]
    if (use or stack) and not takers:
        raise SasiError("--use and --stack need a linear method; add --method hybrid")
    return [
        Plan(
            name,
            own[name],
            use if name in takers else (),
            stack if name in takers else {},
            options.prevalence,
            expansion,
            options.random_state,
        )
        for name in methods
    ]


def files_read(text: TextOptions, fit: FitOptions) -> list[Path]:
    """The files that these options name, which no output may replace."""
    named = [text.entities, *(fit.stack or ()), *_settings(fit).values()]
    return [Path(name) for name in named if name and Path(name).is_file()]


def _settings(options: FitOptions) -> dict[str, Any]:
    settings = {"encoder": options.encoder, "slang": options.slang}
    for setting in options.settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise SasiError(f"--set takes NAME=VALUE, such as k=7, not {setting!r}")
        settings[name.strip().replace("-", "_")] = value.strip()
    return {name: value for name, value in settings.items() if value is not None}
