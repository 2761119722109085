"""Training a model, saving it, and asking it why."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from sasi.api.keywords import job, read_options
from sasi.api.options import TrainKeywords
from sasi.api.planning import (
    corpus_inputs,
    files_named,
    make_plan,
    open_model,
    read_seed_and_corpus,
    text_settings,
)
from sasi.api.results import Rows
from sasi.errors import SasiError
from sasi.files.atomic import check_output
from sasi.files.inputs import as_inputs, paths_of
from sasi.files.rows import as_rows
from sasi.models.explanation import Explanation
from sasi.models.file import save_model
from sasi.models.methods import METHODS, default_settings, find_method
from sasi.models.model import Model, require_columns
from sasi.models.pipeline import Pipeline
from sasi.progress import log
from sasi.training import students
from sasi.training.pool import gather_pool
from sasi.training.seed import Seed


@job
def train_model(
    data: Any, method: str = "hybrid", corpus: Any = None, **options: Unpack[TrainKeywords]
) -> Model:
    """`sasi.train` without the estimator around the model, and so without scikit-learn."""
    out, without_texts = options["out"], options["without_texts"]
    plan = make_plan(method, options)
    inputs = as_inputs(data, read_options(options), plan.columns)
    unlabelled = corpus_inputs(corpus, options, plan.columns)
    if plan.expansion.teacher and not unlabelled:
        raise SasiError("`teacher=` labels a corpus; name one with `corpus=`")
    check_output(out, [*paths_of(inputs, unlabelled), *files_named(options)], options["force"])
    yes_no = getattr(plan.recipe(), "takes_one_class", False)
    labelled, texts = read_seed_and_corpus(inputs, unlabelled, options, yes_no)
    seed = Seed.of(labelled, text_settings(options))
    if (sample_weight := options["sample_weight"]) is not None:
        given = sample_weight[[labelled.line(row) - 1 for row in range(len(labelled))]]
        seed = Seed(seed.texts, replace(seed.targets, weights=seed.targets.weights * given))
    pool = gather_pool(texts, seed.texts, plan.expansion, plan.random_state) if texts else None
    model = students.train(plan, seed, pool)
    model.record["data"]["hash"] = labelled.digest
    if without_texts or not options["with_corpus_texts"]:
        model = drop_texts(model, added_only=not without_texts)
    if out is not None:
        save(model, out)
    return model


def drop_texts(model: Model, added_only: bool = False) -> Model:
    return model.without_texts(added_only) if isinstance(model, Pipeline) else model


def save(model: Model, target: Any) -> None:
    """Write a model to a path that has been checked, or to a binary stream."""
    save_model(model, target)
    kept = model.examples if isinstance(model, Pipeline) else None
    if kept and any(kept.texts):
        held = kept.added[[bool(text) for text in kept.texts]]
        corpus = f", {held.sum():,} of them from the corpus" * bool(held.any())
        log.warning(
            f"The model file holds {len(held):,} training texts{corpus}, to show as "
            "neighbours. If they are private, save it with `without_texts=True`."
        )


@job
def explain(model: Any, text: str | Mapping[str, Any]) -> Explanation:
    """Why a model gives one text, or one row with its other columns, its score."""
    fitted = open_model(model)
    rows = as_rows([text], fitted.columns)
    require_columns(fitted.columns, rows)
    if not (rows[0] if isinstance(rows[0], str) else rows[0]["text"]).strip():
        raise SasiError("there is nothing to explain: the text is empty")
    if (why := fitted.explain(rows)[0]) is None:
        raise SasiError(
            f"this {fitted.record['method']} model cannot say why; train hybrid or sasi for that"
        )
    return why


def list_methods() -> Rows:
    """Each method, with its summary and its settings' defaults."""
    methods = {name: find_method(name) for name in METHODS}
    return Rows(
        [
            {
                "method": name,
                "summary": str(method.__doc__).splitlines()[0],
                "settings": default_settings(method),
            }
            for name, method in methods.items()
        ]
    )
