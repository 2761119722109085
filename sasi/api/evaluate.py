"""Measuring methods on labelled texts that they did not train on."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sasi.api.keywords import LabelOptions, job, several, sort_keywords
from sasi.api.planning import (
    FitOptions,
    TextOptions,
    corpus_inputs,
    files_named,
    make_plan,
    make_plans,
    seed_inputs,
)
from sasi.api.results import Result, check_page, check_table
from sasi.api.score import usable_jobs
from sasi.data.corpus import read_corpus
from sasi.data.dataset import read_labelled
from sasi.errors import SasiError
from sasi.evaluation import lineup
from sasi.evaluation.evaluate import evaluate as measure
from sasi.evaluation.results import Evaluation
from sasi.files.atomic import PathName
from sasi.files.chunks import Record
from sasi.files.inputs import ReadOptions, as_inputs, paths_of
from sasi.files.writing import write_rows
from sasi.progress import log
from sasi.reports.tables import Table, all_tables
from sasi.training.plan import Plan

_BUNDLED = "A model wrote the bundled seed: these figures show sasi running, not how good it is."


@dataclass(repr=False)
class Comparison(Result):
    evaluation: Evaluation

    def records(self) -> list[Record]:
        return [
            {"method": name, **self.evaluation[name].values} for name in self.evaluation.results
        ]

    def to_json(self) -> dict[str, Any]:
        return self.evaluation.to_json()

    def tables(self) -> list[Table]:
        return all_tables(self.evaluation)


@job
def evaluate(
    data: Any = None,
    methods: Any = None,
    folds: int = 5,
    test: Any = None,
    *,
    corpus: Any = None,
    repeats: int = 1,
    fold_column: str | None = None,
    ablation: bool = False,
    predictions: PathName | None = None,
    report: PathName | None = None,
    jobs: int | None = None,
    force: bool = False,
    **options: Any,
) -> Comparison:
    """Cross-validate methods on the same folds, or train them on `data` and measure on `test`."""
    groups = ReadOptions, LabelOptions, TextOptions, FitOptions
    reading, labels, text, fit = sort_keywords(options, *groups)
    if fit.teacher and data is not None and corpus is None:
        raise SasiError("`teacher=` labels a corpus; name one with `corpus=`")
    plans = _lineup(several(methods), ablation, fit)
    keep = [key for plan in plans.values() for key in plan.columns]
    inputs, unlabelled = (
        seed_inputs(data, reading, keep),
        corpus_inputs(corpus, reading, keep, data is None),
    )
    tests = None if test is None else as_inputs(test, reading, keep, "test")
    read = [*paths_of(inputs, unlabelled, tests), *files_named(text, fit)]
    _check_outputs(predictions, report, read, force)
    labelled = read_labelled(inputs, **vars(labels), strict=not (unlabelled or tests))
    evaluation = measure(
        plans,
        labelled,
        read_labelled(tests, reading=labelled.reading) if tests else None,
        read_corpus(unlabelled, strict=False) if unlabelled else None,
        folds,
        repeats,
        fold_column=fold_column,
        settings=text.settings(),
        random_state=fit.random_state,
        jobs=usable_jobs(jobs),
        optional=() if methods or ablation else [n for n, p in plans.items() if not p.use],
        keep_models=report is not None,
    )
    if ablation:
        evaluation = evaluation.as_ablation()
    if data is None:
        evaluation.notes.append(_BUNDLED)
    for note in evaluation.notes:
        log.info(note)
    if predictions:
        count = write_rows(predictions, evaluation.predictions())
        log.info(f"Wrote {count:,} predictions to {predictions}.")
    if report:
        from sasi.reports.eval_page import write_report

        write_report(report, evaluation)
        log.info(f"Wrote the report to {report}.")
    return Comparison(evaluation)


def _check_outputs(
    predictions: PathName | None, report: PathName | None, read: list[PathName], force: bool
) -> None:
    if "-" in (str(predictions), str(report)):
        raise SasiError(
            "standard output holds the figures; give `predictions=` and `report=` files"
        )
    if predictions and report and Path(predictions).resolve() == Path(report).resolve():
        raise SasiError(f"`predictions=` and `report=` both name {report}; give each its own file")
    check_table(predictions, read, force)
    check_page(report, read, force)


def _lineup(methods: list[str], ablation: bool, fit: FitOptions) -> dict[str, Plan]:
    methods = list(dict.fromkeys(methods))
    if ablation:
        if len(methods) > 1:
            raise SasiError("`ablation=True` takes one method apart; give `method=` once")
        methods = methods or [lineup.PUBLISHED_METHOD]
        if methods == [lineup.PUBLISHED_METHOD] and not (fit.strategy or fit.teacher):
            fit = replace(fit, strategy=lineup.PUBLISHED_STRATEGY)
        return lineup.ablation_plans(make_plan(methods[0], fit))
    methods = methods or list(lineup.DEFAULT_METHODS)
    chosen = make_plans(methods, fit)
    if "stars" in several(fit.use):
        # Given stars, a model may learn little else. This shows how much they give alone.
        chosen["stars-only"] = replace(
            next(iter(chosen.values())), method="stars-only", settings={}, use=(), stack={}
        )
    return chosen
