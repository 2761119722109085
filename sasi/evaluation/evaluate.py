"""Measures several methods on the same folds."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sasi.data.dataset import Data
from sasi.errors import SasiError
from sasi.evaluation.metrics import Evaluator
from sasi.evaluation.outside import Outside
from sasi.evaluation.results import Evaluation, Measured, evaluator_for
from sasi.evaluation.runs import FoldResult, Outcome, Run, fit_folds
from sasi.evaluation.splits import Folds, Splitting, make_folds, refuse_if_most
from sasi.features.texts import TextSettings
from sasi.files.columns import find_column
from sasi.files.rows import Row
from sasi.models.methods import BASELINES
from sasi.training.plan import Plan
from sasi.training.pool import Pool, gather_pool

FEW_POSITIVES = 30


def evaluate(
    plans: Mapping[str, Plan],
    dataset: Data,
    tests: Mapping[str, Data] | None = None,
    corpus: Iterable[Row] | None = None,
    way: Splitting | None = None,
    *,
    settings: TextSettings | None = None,
    jobs: int | None = 1,
    optional: Collection[str] = (),
    keep_models: bool = False,
) -> Evaluation:
    """Cross-validate the named plans, or train them on `dataset` and measure them on `tests`.

    With a `corpus`, each plan expands its training rows inside every fold, and is measured
    without the corpus too. A plan named in `optional` is left out, with a note, if it cannot be
    fitted. `keep_models` keeps the first repeat's models, with which a report explains mistakes.
    """
    way = way or Splitting()
    used = [column for plan in plans.values() for column in plan.use]
    used += [p.source for p in plans.values() if isinstance(p, Outside) and p.method == "answers"]
    if (labels := dataset.columns.get("label")) and find_column([labels], used):
        raise SasiError(f"{labels!r} holds the labels, so no method may use it; leave it out")
    made = make_folds(dataset, tests or {}, way, settings or TextSettings(), plans.values())
    evaluator = evaluator_for(made, way.random_state)
    for plan in plans.values():
        evaluator.check_prevalence(plan.prevalence)
    runs = _runs(plans, made, corpus, optional)
    results: dict[str, Measured] = {}
    failures: dict[str, str] = {}
    notes, known = list(made.notes), np.zeros(len(made.testing.texts), bool)
    for run, outcomes in zip(runs, _outcomes(runs, made, jobs, keep_models), strict=True):
        fits = [outcome for outcome in outcomes if isinstance(outcome, FoldResult)]
        if len(fits) < len(outcomes):
            failures[run.name] = next(why for why in outcomes if isinstance(why, str))
            results.pop(run.name, None)
            continue
        if why := failures.pop(run.name, None):
            notes.append(f"{run.name} has no figures without the corpus: {why}")
        if rows := sorted({row for fit in fits for row in fit.known}):
            known[rows] = True
            refuse_if_most(run.name, known[made.tested])
            notes.append(f"{len(rows):,} rows do not test, since {run.name} had learned them.")
        result = _measure(run, fits, made, evaluator)
        if corpus is not None:
            # The run without the corpus came first. A baseline has that one only.
            alone = results.get(run.name) if _takes_corpus(run.plan) else result
            result = replace(result, unexpanded=alone)
        results[run.name] = result
        if run.pool is None:
            notes += [note for note in fits[0].notes if all(note in fit.notes for fit in fits)]
        elif len(run.pool.sample) and not run.pool.is_whole:
            notes.append(f"Expansion scores a sample of {len(run.pool.sample):,} {run.pool.unit}.")
    notes += _idle_expansions(results)
    notes += [f"{name} is left out: {why}" for name, why in failures.items()]
    if not results:
        raise SasiError("; ".join(f"{name}: {why}" for name, why in failures.items()))
    evaluation = Evaluation(made, results, failures, list(dict.fromkeys(notes)), way.random_state)
    evaluation = evaluation.only(~known) if known.any() else evaluation
    evaluation.notes.extend([*_few_rows(evaluation), *_overlaps(evaluation)])
    return evaluation


def _outcomes(
    runs: list[Run], folds: Folds, jobs: int | None, keep_models: bool
) -> list[Sequence[Outcome]]:
    """Outside methods go first, so that a wrong column fails before the long work."""
    given = {}
    for run in runs:
        try:
            if isinstance(run.plan, Outside):
                given[run.name] = run.plan.predict(run.name, folds)
        except SasiError as error:
            raise SasiError(f"{run.name}: {error}") from error.__cause__
    fitted = iter(fit_folds([r for r in runs if r.name not in given], folds, jobs, keep_models))
    return [given.get(run.name) or next(fitted) for run in runs]


def _overlaps(evaluation: Evaluation) -> Iterator[str]:
    for name, each in evaluation.by_file.items():
        tested, start = len(each.folds.tested), f"{name}: " * (len(evaluation.by_file) > 1)
        note = (
            f"{start}{each.copies:,} of the {tested:,} test texts also stand in the training data"
        )
        if each.copies == tested:
            note += ", as copies or near copies, so the figures show memory and not skill"
        elif each.copies:
            note += ", as copies or near copies; see the figures without them"
        if each.copies or not start:
            yield note + "."
        if each.related:
            yield (
                f"{start}{each.related:,} of the {tested:,} test rows share a product or group "
                "with the training data, which can flatter the figures."
            )


def _takes_corpus(plan: Plan) -> bool:
    return plan.method not in BASELINES and not isinstance(plan, Outside)


def _runs(
    plans: Mapping[str, Plan],
    folds: Folds,
    corpus: Iterable[Row] | None,
    optional: Collection[str],
) -> list[Run]:
    runs = []
    pools: dict[str, Pool] = {}  # the corpus is read once for all plans that expand alike
    for name, plan in plans.items():
        expands = corpus is not None and _takes_corpus(plan)
        # A small seed may yield patterns only with the corpus's word frequencies.
        runs.append(Run(name, plan, None, name in optional or expands))
        if corpus is not None and expands:
            if (way := repr((plan.expansion, plan.random_state))) not in pools:
                texts = folds.training.texts
                texts = texts.extend(folds.testing.texts) if folds.has_test_file else texts
                pools[way] = gather_pool(corpus, texts, plan.expansion, plan.random_state)
            runs.append(Run(name, plan, pools[way], name in optional))
    return runs


def _measure(run: Run, fits: Sequence[FoldResult], folds: Folds, evaluator: Evaluator) -> Measured:
    tested = folds.tested
    predicted = np.empty((folds.repeats, len(tested)), np.intp)
    probabilities = np.empty((*predicted.shape, len(evaluator.names)))
    for index, (split, fit) in enumerate(zip(folds.splits, fits, strict=True)):
        place = index // len(folds.names), tested.searchsorted(split.test)
        predicted[place], probabilities[place] = fit.classes, fit.probabilities
    return Measured(
        run.plan,
        predicted,
        probabilities,
        evaluator,
        run.pool is not None,
        [fit.expansion for fit in fits if fit.expansion],
        [fit.model for fit in fits if fit.model],
    )


def _idle_expansions(results: Mapping[str, Measured]) -> list[str]:
    idle: dict[str, list[str]] = {}  # methods, by how often and why they got no rows
    for name, result in results.items():
        folds = result.expansions if result.plan.expansion.strategy != "none" else []
        for why, count in Counter(f["stopped"] for f in folds if not f["added_rows"]).items():
            where = f" in {count} of {len(folds)} folds" * (len(folds) > 1)
            idle.setdefault(f"{where}: {why}", []).append(name)
    return [f"Expansion added nothing to {', '.join(n)}{why}." for why, n in idle.items()]


def _few_rows(evaluation: Evaluation) -> list[str]:
    evaluator = next(iter(evaluation.results.values())).evaluator
    rarest = int(evaluator.support.argmin()) if evaluator.positive is None else evaluator.positive
    if (rows := evaluator.support[rarest]) >= FEW_POSITIVES:
        return []
    what = "positives" if evaluator.positive is not None else f"rows of {evaluator.names[rarest]!r}"
    return [
        f"Fewer than {FEW_POSITIVES} {what} are tested ({rows}), so the figures are rough and "
        "even their errors are uncertain. Label more before choosing between methods."
    ]
