"""From a job's keywords to plans for fitting, and to the data that they are fitted on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from sasi.api.keywords import LabelOptions, several
from sasi.data.corpus import Corpus, corpus_path, read_corpus, seed_path
from sasi.data.dataset import Data, read_labelled
from sasi.errors import SasiError
from sasi.features.texts import TextSettings, read_entities
from sasi.files.atomic import PathName
from sasi.files.inputs import Input, ReadOptions, as_inputs, check_named
from sasi.models.file import load_model
from sasi.models.methods import METHODS, default_settings, find_method
from sasi.models.model import Model
from sasi.progress import log
from sasi.text.names import Entities
from sasi.training.plan import Plan
from sasi.training.pool import Expansion

BUILTIN = "builtin"  # wherever a saved model is taken


@dataclass(frozen=True)
class TextOptions:
    entities: PathName | Mapping[str, str] | None = None  # a file, or each name's kind
    keep_label_tags: bool = False

    def settings(self) -> TextSettings:
        if isinstance(self.entities, Mapping):
            return TextSettings(self.keep_label_tags, Entities(dict(self.entities)))
        names = read_entities(self.entities) if self.entities else None
        return TextSettings(self.keep_label_tags, names)


@dataclass(frozen=True)
class FitOptions:
    settings: Any = None  # the methods' own: a dict, or strings such as "k=7"
    use: Any = ()  # one column's name, or several
    stack: Any = ()  # models, or their paths
    prevalence: float | None = None
    strategy: str | None = None
    teacher: Any = None  # a method's name, a model, or its path
    teacher_settings: Mapping[str, Any] = field(default_factory=dict)
    budget: int | None = None
    language: str = "en"
    random_state: int = 0
    # Short for two of the settings.
    encoder: PathName | None = None
    slang: PathName | None = None

    def values(self) -> dict[str, list[Any]]:
        """Each setting's values; an evaluation compares several."""
        values = {name: [os.fspath(v)] for name in ("encoder", "slang") if (v := vars(self)[name])}
        if isinstance(self.settings, Mapping):
            return values | {name: several(v) for name, v in self.settings.items() if v is not None}
        for setting in several(self.settings):
            name, equals, value = str(setting).partition("=")
            if not equals:
                raise SasiError(f"`set=` takes NAME=VALUE, such as k=7, not {setting!r}")
            values.setdefault(name.strip().replace("-", "_"), []).append(value.strip())
        return {name: list(dict.fromkeys(given)) for name, given in values.items()}


def files_named(text: TextOptions, fit: FitOptions | None = None) -> list[PathName]:
    """The files that these options name, which no output may replace."""
    fit = fit or FitOptions()
    settings = (value for values in fit.values().values() for value in values)
    named = [text.entities, fit.teacher, *several(fit.stack), *settings]
    return [name for name in named if isinstance(name, str | os.PathLike) and Path(name).is_file()]


def open_model(
    model: Any, encoder: PathName | None = None, prevalence: float | None = None
) -> Model:
    """The built-in detector, a file's model, or a fitted estimator's."""
    is_named = isinstance(model, str | os.PathLike)
    if is_named and os.fspath(model) == BUILTIN:
        from sasi.detector.training import untaught

        plan = Plan(BUILTIN, {"encoder": os.fspath(encoder or "")}, prevalence=prevalence)
        return untaught(plan, TextSettings())
    if prevalence is not None:
        raise SasiError(
            f"only {BUILTIN} takes `prevalence=` here; other models take it in training"
        )
    if is_named or hasattr(model, "read") and not isinstance(model, Model):
        return load_model(model, os.fspath(encoder or ""))
    if encoder:
        raise SasiError("this model is open already; give `encoder=` to sasi.load")
    if not isinstance(found := getattr(model, "model_", model), Model):
        raise SasiError(
            f"expected a model, but got {type(model).__name__}; give what sasi.train or sasi.load "
            "returns, a fitted estimator of sasi's, or the path of a model file"
        )
    return found


def make_plans(methods: Sequence[str], options: FitOptions) -> dict[str, Plan]:
    """A plan for each method and each choice among its settings' values, by a name for its row.

    A method takes the options that it has a use for; for each option, one must.
    """
    given = options.values()
    expansion = _expansion(options)
    taught = [expansion.teacher] if expansion.teacher and not expansion.teacher_model else []
    known = {name: default_settings(find_method(name)) for name in [*methods, *taught]}
    for key in given:
        if not any(key in keys for keys in known.values()):
            has = ", ".join(dict.fromkeys(k for keys in known.values() for k in keys)) or "none"
            raise SasiError(f"no setting {key!r} for {', '.join(known)}; there are: {has}")
    for name in taught:
        shared = {key: values[0] for key, values in given.items() if key in known[name]}
        expansion = replace(expansion, teacher_settings={**shared, **options.teacher_settings})
    plans = {}
    for method in methods:
        keys = [key for key in given if key in known[method]]
        for values in product(*(given[key] for key in keys)):
            settings = dict(zip(keys, values, strict=True))
            varied = [f"{key}={settings[key]}" for key in keys if len(given[key]) > 1]
            plans[" ".join([method, *varied])] = Plan(
                method,
                settings,
                prevalence=options.prevalence,
                expansion=expansion,
                random_state=options.random_state,
            )
    return _with_more_views(plans, options)


def make_plan(method: str, options: FitOptions) -> Plan:
    plans = make_plans([method], options)
    if len(plans) != 1:
        raise SasiError("a model takes one value of each setting; evaluate them to choose one")
    return plans[method]


def _expansion(options: FitOptions) -> Expansion:
    teacher, saved = options.teacher, None
    if isinstance(teacher, str) and not Path(teacher).suffix and not Path(teacher).is_file():
        find_method(teacher)
    elif teacher is not None and teacher not in list(METHODS):
        teacher, saved = _name_of(teacher), open_model(teacher)
    strategy = options.strategy or Expansion.strategy
    return Expansion(strategy, teacher, options.budget, options.language, teacher_model=saved)


def _name_of(model: Any, number: int = 1) -> str:
    return os.fspath(model) if isinstance(model, str | os.PathLike) else f"model {number}"


def _with_more_views(plans: dict[str, Plan], options: FitOptions) -> dict[str, Plan]:
    use = tuple(map(str, several(options.use)))
    stack = {_name_of(m, n): open_model(m) for n, m in enumerate(several(options.stack), 1)}
    if not (use or stack):
        return plans
    if not (takers := [name for name, plan in plans.items() if plan.takes_more_views]):
        raise SasiError("`use=` and `stack=` need a linear method; add `method='hybrid'`")
    return plans | {name: replace(plans[name], use=use, stack=stack) for name in takers}


def seed_inputs(data: Any, reading: ReadOptions, keep: Sequence[str] = ()) -> list[Input]:
    """The user's labelled data, else the bundled seed."""
    if data is None:
        log.info("No data named: using the bundled seed (model-written and model-labelled).")
    return as_inputs(seed_path() if data is None else data, reading, keep)


def corpus_inputs(
    corpus: Any, reading: ReadOptions, keep: Sequence[str] = (), bundled: bool = False
) -> list[Input] | None:
    """The user's corpus; else the bundled one if `bundled`, which goes with the bundled seed."""
    if corpus is None and bundled:
        log.info("No corpus named: using the bundled corpus (model-written).")
        corpus = corpus_path()
    return None if corpus is None else as_inputs(corpus, reading, keep, "corpus")


def read_seed_and_corpus(
    seed: list[Input], corpus: list[Input] | None, labels: LabelOptions, yes_no: bool = False
) -> tuple[Data, Corpus | None]:
    """A column's name may be meant for the one or the other."""
    data = read_labelled(seed, **vars(labels), yes_no=yes_no, strict=not corpus)
    texts = read_corpus(corpus, strict=False) if corpus else None
    check_named(seed, corpus)
    return data, texts
