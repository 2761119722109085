"""Measures several methods on the same folds."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sasi.data.dataset import Data
from sasi.errors import SasiError
from sasi.evaluation.metrics import Yardstick
from sasi.evaluation.results import Evaluation, Result
from sasi.evaluation.runs import FoldResult, Run, fit_folds
from sasi.evaluation.splits import Folds, make_folds
from sasi.features.texts import TextSettings
from sasi.files.rows import Row
from sasi.models.methods import BASELINES
from sasi.training.plan import Plan
from sasi.training.pool import Pool, gather_pool

FEW_POSITIVES = 30


def evaluate(
    plans: Mapping[str, Plan],
    dataset: Data,
    test: Data | None = None,
    corpus: Iterable[Row] | None = None,
    folds: int = 5,
    repeats: int = 1,
    *,
    fold_column: str | None = None,
    settings: TextSettings | None = None,
    random_state: int = 0,
    jobs: int | None = 1,
    optional: Collection[str] = (),
    keep_models: bool = False,
    unexpanded: bool = True,
) -> Evaluation:
    """Cross-validate the named plans, or train them on `dataset` and measure them on `test`.

    With a `corpus`, each plan expands its training rows inside every fold, and unless
    `unexpanded` is off is measured without the corpus too. `jobs=None` uses all cores when
    that pays. A plan named in `optional` is left out, with a note, if it cannot be fitted.
    `keep_models` keeps the first repeat's models, with which a report explains mistakes.
    """
    made = make_folds(dataset, test, folds, repeats, fold_column, settings, random_state)
    yardstick = yardstick_for(made, random_state)
    for plan in plans.values():
        yardstick.check_prevalence(plan.prevalence)
    runs = _runs(plans, made, corpus, optional, unexpanded)
    results: dict[str, Result] = {}
    failures: dict[str, str] = {}
    notes = [*made.notes, *_few_rows(yardstick)]
    for run, outcomes in zip(runs, fit_folds(runs, made, jobs, keep_models), strict=True):
        fits = [outcome for outcome in outcomes if isinstance(outcome, FoldResult)]
        if len(fits) < len(outcomes):
            failures[run.name] = next(why for why in outcomes if isinstance(why, str))
            results.pop(run.name, None)
            continue
        if why := failures.pop(run.name, None):
            notes.append(f"{run.name} has no figures without the corpus: {why}")
        result = _measure(run, fits, made, yardstick)
        if corpus is not None and unexpanded:
            # The run without the corpus came first. A baseline has that one only.
            twin = result if run.plan.method in BASELINES else results.get(run.name)
            result = replace(result, unexpanded=twin)
        results[run.name] = result
        if run.pool is None:
            notes += [note for note in fits[0].notes if all(note in fit.notes for fit in fits)]
        elif len(run.pool.sample) and not run.pool.is_whole:
            notes.append(f"Expansion scores a sample of {len(run.pool.sample):,} {run.pool.unit}.")
    notes += _idle_expansions(results)
    notes += [f"{name} is left out: {why}" for name, why in failures.items()]
    if not results:
        raise SasiError("; ".join(f"{name}: {why}" for name, why in failures.items()))
    return Evaluation(made, results, failures, list(dict.fromkeys(notes)), random_state)


def yardstick_for(folds: Folds, random_state: int = 0) -> Yardstick:
    """Measures any predictions for `folds.tested`, a peer's too, on the resamples `eval` uses."""
    targets = folds.testing.targets.take(folds.tested)
    reading = targets.reading
    return Yardstick(
        targets.classes, targets.clusters, reading.classes, reading.positive, random_state
    )


def _runs(
    plans: Mapping[str, Plan],
    folds: Folds,
    corpus: Iterable[Row] | None,
    optional: Collection[str],
    unexpanded: bool,
) -> list[Run]:
    runs = []
    pools: dict[str, Pool] = {}  # the corpus is read once for all plans that expand alike
    for name, plan in plans.items():
        expands = corpus is not None and plan.method not in BASELINES
        if unexpanded or not expands:
            # A small seed may yield patterns only with the corpus's word frequencies.
            runs.append(Run(name, plan, None, name in optional or expands))
        if corpus is not None and expands:
            if (way := repr((plan.expansion, plan.random_state))) not in pools:
                texts = folds.all_texts()
                pools[way] = gather_pool(corpus, texts, plan.expansion, plan.random_state)
            runs.append(Run(name, plan, pools[way], name in optional))
    return runs


def _measure(run: Run, fits: Sequence[FoldResult], folds: Folds, yardstick: Yardstick) -> Result:
    tested = folds.tested
    predicted = np.empty((folds.repeats, len(tested)), np.intp)
    probabilities = np.empty((*predicted.shape, len(yardstick.names)))
    for index, (split, fit) in enumerate(zip(folds.splits, fits, strict=True)):
        place = index // len(folds.names), tested.searchsorted(split.test)
        predicted[place], probabilities[place] = fit.classes, fit.probabilities
    prevalence = run.plan.prevalence
    return Result(
        run.plan,
        predicted,
        probabilities,
        yardstick.measure(predicted, probabilities),
        yardstick.measure(predicted, probabilities, prevalence) if prevalence else None,
        [fit.expansion for fit in fits if fit.expansion],
        [fit.model for fit in fits if fit.model],
    )


def _idle_expansions(results: Mapping[str, Result]) -> list[str]:
    idle: dict[str, list[str]] = {}  # methods, by how often and why they got no rows
    for name, result in results.items():
        folds = result.expansions if result.plan.expansion.strategy != "none" else []
        for why, count in Counter(f["stopped"] for f in folds if not f["added_rows"]).items():
            where = f" in {count} of {len(folds)} folds" * (len(folds) > 1)
            idle.setdefault(f"{where}: {why}", []).append(name)
    return [f"Expansion added nothing to {', '.join(n)}{why}." for why, n in idle.items()]


def _few_rows(yardstick: Yardstick) -> list[str]:
    rarest = int(yardstick.support.argmin()) if yardstick.positive is None else yardstick.positive
    if (rows := yardstick.support[rarest]) >= FEW_POSITIVES:
        return []
    what = "positives" if yardstick.positive is not None else f"rows of {yardstick.names[rarest]!r}"
    return [
        f"Fewer than {FEW_POSITIVES} {what} are tested ({rows}), so the figures are rough and "
        "even their errors are uncertain. Label more before choosing between methods."
    ]
