"""The rows of an evaluation: sasi's methods, their ablations, and users' own methods."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from sasi.api.keywords import several, with_defaults
from sasi.api.options import EvaluateKeywords, FitKeywords
from sasi.api.planning import make_plan, make_plans
from sasi.errors import SasiError
from sasi.evaluation.outside import Outside
from sasi.models.methods import find_ablation
from sasi.training.plan import Plan

DEFAULT_METHODS = ("sasi", "sasi-2010", "hybrid", "majority", "all-positive")
PUBLISHED_METHOD, PUBLISHED_STRATEGY = "sasi-2010", "opening"


def named_methods(methods: Any) -> dict[str, Any]:
    """One method, a list or a dict of them, by the name of each one's row."""
    if isinstance(methods, Mapping):
        named = {str(name): method for name, method in methods.items()}
    else:
        named = {}
        for method in [methods] if hasattr(methods, "fit") else several(methods):
            name = method if isinstance(method, str) else _name_of(method)
            taken = name in named and not isinstance(method, str)
            named[f"{name} {len(named) + 1}" if taken else name] = method
    for name, method in named.items():
        usable = hasattr(method, "predict") if hasattr(method, "fit") else callable(method)
        if not isinstance(method, str) and (not usable or isinstance(method, type)):
            raise SasiError(
                f"{name}: a method is a name such as 'hybrid', an estimator object with fit and "
                f"predict, or a function of a list of texts, not {method!r:.80}"
            )
    return named


def _name_of(method: Any) -> str:
    return getattr(method, "__name__", type(method).__name__)


def with_answers(plans: dict[str, Plan], options: EvaluateKeywords) -> dict[str, Plan]:
    """One more row for each column of answers, under the column's name."""
    more = {
        str(column): _outside("answers", str(column), options)
        for column in several(options["answers"])
    }
    if taken := plans.keys() & more.keys():
        raise SasiError(f"a method is called {min(taken)!r} too; rename that column of `answers=`")
    return plans | more


def compared_plans(methods: dict[str, Any], options: EvaluateKeywords) -> dict[str, Plan]:
    names = list(dict.fromkeys(m for m in methods.values() if isinstance(m, str)))
    made = make_plans(names, options)
    rows: list[tuple[str, Plan]] = []
    for name, method in methods.items():
        if not isinstance(method, str):
            rows.append((name, _estimator_plan(name, method, options)))
            continue
        own = ((key, plan) for key, plan in made.items() if plan.method == method)
        rows += [(name + key.removeprefix(method), plan) for key, plan in own]
    plans = dict(rows)
    if len(plans) < len(rows):
        raise SasiError("two rows would have one name; give `methods=` other names")
    if "stars" in several(options["use"]):
        # Given stars, a model may learn little else. This shows how much they give alone.
        plans.setdefault("stars-only", _baseline("stars-only", options))
    return plans


def ablation_plans(
    methods: dict[str, Any], options: FitKeywords
) -> tuple[dict[str, Plan], str | None]:
    """The rows, and the name of the one that is the whole method, if one is."""
    method, *more = methods.values() or [PUBLISHED_METHOD]
    if more or not isinstance(method, str):
        raise SasiError("`ablation=True` takes one of sasi's methods apart; give `method=` once")
    if method == PUBLISHED_METHOD and not (options["strategy"] or options["teacher"]):
        options = options | {"strategy": PUBLISHED_STRATEGY}
    plan = make_plan(method, options)
    rows = find_ablation(method).items()
    plans = {name: replace(plan, settings={**plan.settings, **row}) for name, row in rows}
    whole = (name for name, row in plans.items() if row.all_settings() == plan.all_settings())
    return plans | {"all-positive": _baseline("all-positive", options)}, next(whole, None)


def _shared(options: FitKeywords) -> dict[str, Any]:
    """What holds for every row."""
    return {"prevalence": options["prevalence"], "random_state": options["random_state"]}


def _baseline(method: str, options: FitKeywords) -> Plan:
    return Plan(method, **_shared(options))


def _outside(method: str, source: Any, options: FitKeywords) -> Plan:
    return Outside(method, **_shared(options), source=source)


def _estimator_plan(name: str, estimator: Any, options: EvaluateKeywords) -> Plan:
    from sasi.api.estimators import TextClassifier

    if not isinstance(estimator, TextClassifier) or type(estimator).fit is not TextClassifier.fit:
        kind = type(estimator).__name__ if hasattr(estimator, "fit") else "function"
        return _outside(kind, estimator, options)
    # One of sasi's own becomes the method that it stands for, and so sees groups and levels.
    usual = TextClassifier()
    changed = {
        field.name: value
        for field in fields(usual)
        if (value := getattr(estimator, field.name)) and value != getattr(usual, field.name)
    }
    for option in ("entities", "keep_label_tags"):
        if option in changed and changed[option] != options[option]:
            raise SasiError(f"{name}: all rows read the texts alike; give evaluate its `{option}=`")
    method, settings = estimator._method()
    own = {key: value for key, value in changed.items() if key in FitKeywords.__annotations__}
    try:
        return make_plan(
            method, with_defaults(FitKeywords, {"settings": settings, **_shared(options), **own})
        )
    except SasiError as error:
        raise SasiError(f"{name}: {error}") from None
