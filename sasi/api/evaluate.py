"""Measuring methods on labelled texts that they did not train on."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from sasi.api import lineup
from sasi.api.comparison import Comparison, CrossCorpus, check_figures_file
from sasi.api.keywords import job, read_options
from sasi.api.options import EvaluateKeywords
from sasi.api.planning import (
    corpus_inputs,
    files_named,
    read_seed,
    seed_inputs,
    text_settings,
)
from sasi.api.results import check_apart, check_page, check_table
from sasi.data.corpus import read_corpus
from sasi.data.dataset import Data, read_labelled
from sasi.data.labels import LEVELS, LabelScheme, label_key
from sasi.errors import SasiError
from sasi.evaluation.evaluate import evaluate as measure
from sasi.evaluation.results import Evaluation
from sasi.evaluation.splits import Splitting
from sasi.files.columns import ReadOptions
from sasi.files.inputs import Input, as_inputs, check_named, paths_of
from sasi.files.writing import write_rows
from sasi.progress import log

_BUNDLED = "A model wrote the bundled seed: these figures show sasi running, not how good it is."

_Measure = Callable[[Data, Mapping[str, Data]], Evaluation]


@job
def evaluate(
    data: Any = None,
    methods: Any = None,
    folds: int = 5,
    test: Any = None,
    **options: Unpack[EvaluateKeywords],
) -> Comparison | CrossCorpus:
    """Cross-validate methods on the same folds, or train them on `data` and measure on `test`.

    A method is one of sasi's by name, any scikit-learn classifier of raw texts, or a function from
    a list of texts to their labels or scores; `methods` is one, a list, or a dict by the names of
    their rows. `answers` names columns that hold labels or scores made elsewhere. `test` may be
    several, in a list or a dict, and so is `data` with `matrix=True`. The other keywords are the
    options of `sasi eval`.
    """
    method, corpus, force = options["method"], options["corpus"], options["force"]
    matrix, ablation, details = options["matrix"], options["ablation"], options["details"]
    out, predictions, report = options["out"], options["predictions"], options["report"]
    how_to_read = read_options(options)
    if method is not None and methods is not None:
        raise SasiError("`method=` and `methods=` are one option; give one of them")
    if options["teacher"] and data is not None and corpus is None:
        raise SasiError("`teacher=` labels a corpus; name one with `corpus=`")
    named, whole = lineup.named_methods(methods if method is None else method), None
    if ablation:
        plans, whole = lineup.ablation_plans(named, options)
    else:
        plans = lineup.compared_plans(
            named or lineup.named_methods(lineup.DEFAULT_METHODS), options
        )
    optional = [] if named or ablation else [name for name, plan in plans.items() if not plan.use]
    plans = lineup.with_answers(plans, options)
    keep = [key for plan in plans.values() for key in plan.columns]
    if matrix:
        trains = _each_input(data, how_to_read, keep, "data")
    else:
        trains = {"data": seed_inputs(data, options, keep)}
    tests = _each_input(test, how_to_read, keep, "test")
    unlabelled = corpus_inputs(corpus, options, keep, data is None and not matrix)
    inputs = [*trains.values(), *tests.values(), unlabelled]
    read = [*paths_of(*inputs), *files_named(options)]
    if "-" in map(str, (out, predictions, report)):
        raise SasiError("standard output holds the figures; give each other output a file")
    check_apart(out=out, predictions=predictions, report=report)
    check_figures_file(out, read, force)
    check_table(predictions, read, force)
    check_page(report, read, force)
    texts = read_corpus(unlabelled, strict=False) if unlabelled else None
    way = Splitting(folds, options["repeats"], options["fold_column"], options["random_state"])

    def run(training: Data, testing: Mapping[str, Data]) -> Evaluation:
        folded = bool(tests or not testing)  # a matrix has folds in some of its cells only
        found = measure(
            plans,
            training,
            testing,
            texts,
            way if folded else Splitting(random_state=way.random_state),
            settings=text_settings(options),
            jobs=options["jobs"],
            optional=optional,
            keep_models=report is not None,
        )
        return found.as_ablation(whole) if ablation else found

    result: Comparison | CrossCorpus
    if matrix:
        if len(trains) + len(tests) < 2 or not trains:
            raise SasiError("`matrix=True` needs two labelled corpora or more; name each")
        if report:
            raise SasiError("`report=` shows one training set; write a matrix with `out=`")
        sides = [
            {name: read_seed(each, options, strict=False) for name, each in side.items()}
            for side in (trains, tests)
        ]
        check_named(*inputs)
        result = CrossCorpus(*_cross(sides[0], sides[1], run), read, details)
    else:
        training = read_seed(trains["data"], options, strict=not (texts or tests))
        testing = _read_tests(tests, training.scheme) if tests else {}
        check_named(*inputs)  # a column's name may be meant for any one of them
        result = Comparison(run(training, testing), read, details)
        result.notes.extend([_BUNDLED] * (data is None))
    for note in result.notes:
        log.info(note)
    if out:
        result.save(out, force)
        log.info(f"Wrote the figures to {out}.")
    if predictions:
        count = write_rows(predictions, result.prediction_rows())
        log.info(f"Wrote {count:,} predictions to {predictions}.")
    if report and isinstance(result, Comparison):
        from sasi.reports.eval_page import write_report

        write_report(report, result.evaluation)
        log.info(f"Wrote the report to {report}.")
    return result


def _each_input(
    data: Any, how_to_read: ReadOptions, keep: list[str], kind: str
) -> dict[str, list[Input]]:
    """Several sets of labelled rows, each by its name: a dict's key, a file's, or a number."""
    if data is None:
        return {}
    if isinstance(data, Mapping) and data and "text" not in data:  # which would be one table
        return {str(n): as_inputs(each, how_to_read, keep, str(n)) for n, each in data.items()}
    items = list(data) if isinstance(data, list | tuple) else [data]
    is_rows = any(isinstance(item, Mapping) for item in items) or not items
    inputs: dict[str, list[Input]] = {}
    for number, item in enumerate([data] if is_rows else items, 1):
        found = as_inputs(
            item, how_to_read, keep, f"{kind} {number}" if len(items) > 1 and not is_rows else kind
        )
        # A folder is one set, and each file that a pattern matches is another.
        inputs |= {str(item): found} if found[0].in_folder else {x.name: [x] for x in found}
    short = {Path(name).name: each for name, each in inputs.items()}
    return short if len(short) == len(inputs) else inputs


def _read_tests(tests: dict[str, list[Input]], scheme: LabelScheme) -> dict[str, Data]:
    """Together, since files may be labelled by their names. A file for each class is one test."""
    whole = read_labelled([each for test in tests.values() for each in test], scheme=scheme)
    owners = {each.name: name for name, test in tests.items() for each in test}
    if len(owners) < sum(map(len, tests.values())):
        raise SasiError("`test=` names a file twice; give each once")
    rows: dict[str, list[int]] = {name: [] for name in tests}
    for row, place in enumerate(whole.places):
        rows[owners[place.rpartition(":")[0]]].append(row)
    if empty := [name for name in tests if not rows[name]]:
        raise SasiError(f"{empty[0]}: no row has both a text and a label; leave it out of `test=`")
    parts = {name: whole.take(own) for name, own in rows.items()}
    by_class = sum(len(set(part.labels)) for part in parts.values()) == len(set(whole.labels))
    return {", ".join(parts): whole} if by_class else parts


def _cross(
    trains: dict[str, Data], tests: dict[str, Data], run: _Measure
) -> tuple[dict[tuple[str, str], Evaluation], list[str]]:
    """Each corpus against each test; without tests, against the others and its own folds."""
    others = {
        train: {
            name: _relabelled(name, rows, train, training.scheme)
            for name, rows in (tests or trains).items()
            if tests or name != train
        }
        for train, training in trains.items()
    }
    cells: dict[tuple[str, str], Evaluation] = {}
    notes = []
    for train, training in trains.items():
        try:
            runs = [run(training, others[train]), *([] if tests else [run(training, {})])]
        except SasiError as error:
            raise SasiError(f"training on {train}: {error}") from error.__cause__
        cells |= {(train, test): runs[0].by_file.get(test, runs[-1]) for test in tests or trains}
        notes += [f"Trained on {train}: {note}" for each in runs for note in each.notes]
    return cells, list(dict.fromkeys(notes))


def _relabelled(name: str, rows: Data, train: str, scheme: LabelScheme) -> Data:
    """A corpus in another's labels: by their names or, if those differ, positive for positive."""
    own = rows.scheme
    keys = [label_key(label) for label in scheme.classes]
    if own.kind == scheme.kind and {label_key(label) for label in own.classes} <= set(keys):
        if own.kind == "levels":
            return rows
        labels = [scheme.classes[index] for index in scheme.encode(rows.labels)]
    elif own.positive is not None and scheme.positive is not None:
        no, yes = scheme.classes[1 - scheme.positive], scheme.classes[scheme.positive]
        no, yes = (LEVELS[0], LEVELS[-1]) if scheme.kind == "levels" else (no, yes)
        labels = [yes if index == own.positive else no for index in own.encode(rows.labels)]
    else:
        raise SasiError(
            f"{name} has {own.describe()}, but {train} has {scheme.describe()}; give "
            "`matrix=True` corpora of the same classes, or of two classes each"
        )
    return replace(rows, labels=labels, scheme=scheme)
