"""From a job's keywords to plans for fitting, and to the data that they are fitted on."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from sasi.api.keywords import read_options, several
from sasi.api.options import FitKeywords, LabelKeywords, SeedKeywords
from sasi.data.corpus import Corpus, corpus_path, read_corpus, seed_path
from sasi.data.dataset import Data, read_labelled
from sasi.errors import SasiError
from sasi.features.texts import TextSettings, read_entities
from sasi.files.atomic import PathName
from sasi.files.inputs import Input, as_inputs, check_named
from sasi.models.file import load_model, move_encoder
from sasi.models.methods import METHODS, default_settings, find_method
from sasi.models.model import Model
from sasi.progress import log
from sasi.text.names import Entities
from sasi.training.plan import Plan
from sasi.training.pool import Expansion

BUILTIN = "builtin"  # wherever a saved model is taken


def text_settings(options: SeedKeywords) -> TextSettings:
    entities, keep_label_tags = options["entities"], options["keep_label_tags"]
    if isinstance(entities, Mapping):
        return TextSettings(keep_label_tags, Entities(dict(entities)))
    return TextSettings(keep_label_tags, read_entities(entities) if entities else None)


def setting_values(options: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The values of each of the methods' own settings; an evaluation compares several."""
    settings = options.get("settings")
    values = {name: [os.fspath(v)] for name in ("encoder", "slang") if (v := options.get(name))}
    if isinstance(settings, Mapping):
        return values | {name: several(v) for name, v in settings.items() if v is not None}
    for setting in several(settings):
        name, equals, value = str(setting).partition("=")
        if not equals:
            raise SasiError(f"`set=` takes NAME=VALUE, such as k=7, not {setting!r}")
        values.setdefault(name.strip().replace("-", "_"), []).append(value.strip())
    return {name: list(dict.fromkeys(given)) for name, given in values.items()}


def files_named(options: Mapping[str, Any]) -> list[PathName]:
    """The files that a job's options name, which no output may replace."""
    settings = (value for values in setting_values(options).values() for value in values)
    named = [options["entities"], options.get("teacher"), *several(options.get("stack")), *settings]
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
        model = load_model(model)
    if not isinstance(found := getattr(model, "model_", model), Model):
        raise SasiError(
            f"expected a model, but got {type(model).__name__}; give what sasi.train or sasi.load "
            "returns, a fitted estimator of sasi's, or the path of a model file"
        )
    if encoder and not move_encoder(found, os.fspath(encoder)):
        raise SasiError("this model has no encoder; leave out `encoder=`")
    return found


def make_plans(methods: Sequence[str], options: FitKeywords) -> dict[str, Plan]:
    """A plan for each method and each choice among its settings' values, by a name for its row.

    A method takes the options that it has a use for; for each option, one must.
    """
    given = setting_values(options)
    expansion = _expansion(options)
    stack = {_name_of(m, n): open_model(m) for n, m in enumerate(several(options["stack"]), 1)}
    taught = [expansion.teacher] if expansion.teacher and not expansion.teacher_model else []
    known = {name: default_settings(find_method(name)) for name in [*methods, *taught]}
    if "encoder" in given and not any("encoder" in keys for keys in known.values()):
        # Then it says where a saved teacher's or a stacked model's encoder now is.
        saved = filter(None, [expansion.teacher_model, *stack.values()])
        if sum(move_encoder(model, given["encoder"][0]) for model in saved):
            del given["encoder"]
    for key in given:
        if not any(key in keys for keys in known.values()):
            has = ", ".join(dict.fromkeys(k for keys in known.values() for k in keys)) or "none"
            raise SasiError(f"no setting {key!r} for {', '.join(known)}; there are: {has}")
    for name in taught:
        shared = {key: values[0] for key, values in given.items() if key in known[name]}
        expansion = replace(
            expansion, teacher_settings={**shared, **(options["teacher_settings"] or {})}
        )
    plans = {}
    for method in methods:
        keys = [key for key in given if key in known[method]]
        for values in product(*(given[key] for key in keys)):
            settings = dict(zip(keys, values, strict=True))
            varied = [f"{key}={settings[key]}" for key in keys if len(given[key]) > 1]
            plans[" ".join([method, *varied])] = Plan(
                method,
                settings,
                prevalence=options["prevalence"],
                expansion=expansion,
                random_state=options["random_state"],
            )
    return _with_more_views(plans, tuple(map(str, several(options["use"]))), stack)


def make_plan(method: str, options: FitKeywords) -> Plan:
    plans = make_plans([method], options)
    if len(plans) != 1:
        raise SasiError("a model takes one value of each setting; evaluate them to choose one")
    return plans[method]


def _expansion(options: FitKeywords) -> Expansion:
    teacher, saved = options["teacher"], None
    if isinstance(teacher, str) and not Path(teacher).suffix and not Path(teacher).is_file():
        find_method(teacher)
    elif teacher is not None and teacher not in list(METHODS):
        teacher, saved = _name_of(teacher), open_model(teacher)
    strategy = options["strategy"] or Expansion.strategy
    return Expansion(strategy, teacher, options["budget"], options["language"], teacher_model=saved)


def _name_of(model: Any, number: int = 1) -> str:
    return os.fspath(model) if isinstance(model, str | os.PathLike) else f"model {number}"


def _with_more_views(
    plans: dict[str, Plan], use: tuple[str, ...], stack: dict[str, Model]
) -> dict[str, Plan]:
    if not (use or stack):
        return plans
    if not (takers := [name for name, plan in plans.items() if plan.takes_more_views]):
        raise SasiError("`use=` and `stack=` need a linear method; add `method='hybrid'`")
    return plans | {name: replace(plans[name], use=use, stack=stack) for name in takers}


def seed_inputs(data: Any, options: SeedKeywords, keep: Sequence[str] = ()) -> list[Input]:
    """The user's labelled data, else the bundled seed."""
    if data is None:
        log.info("No data named: using the bundled seed (model-written and model-labelled).")
    return as_inputs(seed_path() if data is None else data, read_options(options), keep)


def corpus_inputs(
    corpus: Any, options: SeedKeywords, keep: Sequence[str] = (), bundled: bool = False
) -> list[Input] | None:
    """The user's corpus; else the bundled one if `bundled`, which goes with the bundled seed."""
    if corpus is None and bundled:
        log.info("No corpus named: using the bundled corpus (model-written).")
        corpus = corpus_path()
    return None if corpus is None else as_inputs(corpus, read_options(options), keep, "corpus")


def read_seed(
    seed: list[Input], options: LabelKeywords, strict: bool, yes_no: bool = False
) -> Data:
    labels, positive = options["labels"], options["positive"]
    return read_labelled(seed, labels=labels, positive=positive, strict=strict, yes_no=yes_no)


def read_seed_and_corpus(
    seed: list[Input], corpus: list[Input] | None, options: LabelKeywords, yes_no: bool = False
) -> tuple[Data, Corpus | None]:
    """A column's name may be meant for the one or the other."""
    data = read_seed(seed, options, yes_no=yes_no, strict=not corpus)
    texts = read_corpus(corpus, strict=False) if corpus else None
    check_named(seed, corpus)
    return data, texts
