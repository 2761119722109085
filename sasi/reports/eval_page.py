"""The page of `sasi eval --report`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sasi.errors import SasiError
from sasi.evaluation.metrics import Figures, Metrics
from sasi.evaluation.results import Evaluation, Measured, verdict
from sasi.evaluation.splits import Folds, Tokenised
from sasi.features.patterns import extract_candidates
from sasi.files.atomic import PathName
from sasi.models.explanation import Explanation
from sasi.patterns.listing import ListedPattern, list_patterns
from sasi.reports import tables
from sasi.reports.page import Quote, file_names, quote, write_page
from sasi.text.copies import copy_groups

_SHOWN = 6


def worst_mistakes(folds: Folds, result: Measured) -> dict[str, list[Quote]]:
    """Those of the first repeat, by kind, and without copies."""
    side, tested, fold_of = folds.testing, folds.tested, folds.assignment[0]
    dataset, reading = side.dataset, side.dataset.reading
    actual, predicted = side.targets.classes[tested], result.predicted[0]
    scores, wrong = result.scores(reading.positive)[0], predicted != actual
    if reading.positive is None:
        kinds = {"Confident and wrong": (wrong, -scores, 2 * _SHOWN)}
    else:
        kinds = {
            "Flagged, but should not be": (wrong & (actual != reading.positive), -scores, _SHOWN),
            "Missed": (wrong & (actual == reading.positive), scores, _SHOWN),
        }

    def quoted(index: int) -> Quote:
        row = tested[index]
        label = f"{'level' if reading.kind == 'levels' else 'labelled'} {dataset.labels[row]}"
        facts = [f"score {scores[index]:.2f}", label, Path(dataset.places[row]).name]
        if reading.positive is None:
            facts.insert(1, f"predicted {reading.classes[predicted[index]]}")
        return quote(dataset.rows[row]["text"], why(index), facts)

    def why(index: int) -> Explanation | None:
        if not result.models:
            return None
        return result.models[fold_of[index]].explain([dataset.rows[tested[index]]])[0]

    found, copies = {}, copy_groups(side.texts.sketches)
    for kind, (chosen, rank, most) in kinds.items():
        ranked = np.flatnonzero(chosen)[np.argsort(rank[chosen], kind="stable")]
        firsts = np.unique(copies[tested[ranked]], return_index=True)[1]
        found[kind] = [quoted(index) for index in ranked[np.sort(firsts)[:most]].tolist()]
    return found


_MOST_CURVES = 8
_MOST_CLASSES_IN_A_GRID = 10
_MOST_CONFUSIONS = 15
_PATTERNS_SHOWN, _PATTERNS_CONSIDERED = 12, 500


@dataclass(frozen=True)
class Bar:
    """A bar with whiskers of one standard error."""

    name: str
    value: float
    interval: tuple[float, float]
    label: str
    faint: bool


def write_report(path: PathName, evaluation: Evaluation, inputs: Iterable[PathName] = ()) -> None:
    """Evaluate with `keep_models=True` to have the mistakes explained."""
    folds, positive, learned = evaluation.folds, evaluation.reading.positive, evaluation.learned
    leader, judged_by = evaluation.best, evaluation.judged_by
    names = tables.class_names(evaluation)
    plotted = {"macro_f1": "Macro-F1"} | (
        {"accuracy": "Accuracy"} if positive is None else {"f1": f"F1 of {names[positive]}"}
    )
    rivals = [name for name in evaluation.results if name != leader]
    rival = max(rivals, key=lambda name: evaluation[name][judged_by[0]], default=None)
    metrics = evaluation[leader]
    support = list(metrics.support.values())
    write_page(
        path,
        "eval.html",
        inputs,
        evaluation=evaluation,
        files=_files(folds.training),
        test_files=_files(folds.testing) if folds.has_test_file else None,
        leader=leader,
        metrics=metrics,
        figure=tables.with_error,
        rival=rival,
        lead=rival and verdict(evaluation.difference(leader, rival), judged_by),
        sought=None if positive is None else names[positive],
        chance=None if positive is None else support[positive] / sum(support),
        plots={title: _estimates(evaluation, figure) for figure, title in plotted.items()},
        main=tables.main_table(evaluation),
        differences=tables.differences_table(evaluation),
        more=[
            tables.published_table(evaluation),
            tables.copies_table(evaluation),
            tables.files_table(evaluation),
            tables.prevalence_table(evaluation),
        ],
        by_class=tables.classes_table(evaluation),
        curves=_curves({name: evaluation[name] for name in learned}),
        confusion=_confusion(metrics.confusion, names),
        expansion=tables.expansion_table(evaluation),
        gains=_gains(evaluation),
        class_names=dict(zip(evaluation.reading.classes, names, strict=True)),
        patterns=_patterns(folds.training),
        mistakes=worst_mistakes(folds, learned[leader]),
    )


def _files(side: Tokenised) -> str:
    return file_names(dict.fromkeys(place.rpartition(":")[0] for place in side.dataset.places))


def _estimate(name: str, figures: Figures, figure: str, faint: bool) -> Bar:
    value, error = figures[figure], figures.error(figure)
    interval = max(value - error, 0), min(value + error, 1)
    return Bar(name, value, interval, tables.with_error(figures, figure), faint)


def _estimates(evaluation: Evaluation, figure: str) -> list[Bar]:
    return [
        _estimate(name, evaluation[name], figure, faint=name not in evaluation.learned)
        for name in evaluation.results
    ]


def _gains(evaluation: Evaluation) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "verdict": verdict(gain, evaluation.judged_by),
            "bars": [
                _estimate("without the corpus", result.unexpanded.metrics, "macro_f1", True),
                _estimate("with it", result.metrics, "macro_f1", False),
            ],
        }
        for name, result in evaluation.results.items()
        if result.had_corpus and result.unexpanded and (gain := result.gain)
    ]


def _curves(metrics: Mapping[str, Metrics]) -> list[dict[str, Any]]:
    """The best methods' curves, as points in a unit square whose origin is at the top left."""
    best = sorted(metrics, key=lambda name: -metrics[name]["macro_f1"])[:_MOST_CURVES]
    return [
        {
            "name": name,
            "points": " ".join(f"{x:.2f},{1 - y:.3f}" for x, y in each.curve),
            "metrics": each,
        }
        for name, each in metrics.items()
        if name in best
    ]


def _confusion(counts: np.ndarray, names: list[str]) -> dict[str, Any]:
    """A grid of (rows, share of the true class); for many classes, the commonest mix-ups."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    if len(names) <= _MOST_CLASSES_IN_A_GRID:
        return {"names": names, "grid": np.dstack([counts, shares]).tolist()}
    wrong = counts - np.diag(counts.diagonal())
    cells = np.argsort(-wrong, axis=None, kind="stable")[:_MOST_CONFUSIONS]
    pairs = [
        (names[true], names[said], counts[true, said], shares[true, said])
        for true, said in zip(*np.unravel_index(cells, wrong.shape), strict=True)
        if wrong[true, said]
    ]
    return {"grid": None, "pairs": pairs}


def _patterns(side: Tokenised) -> list[ListedPattern]:
    """Of two classes, those of the positive one come first, and get most of the room."""
    texts, reading = side.texts, side.targets.reading
    try:
        candidates = extract_candidates(texts.with_word_classes(texts.word_classes()), edges=False)
    except SasiError:  # too few texts for any pattern, which the page says
        return []
    listed = list_patterns(candidates, side.targets, filtered=False, most=_PATTERNS_CONSIDERED)
    # Overlapping patterns match the same texts, and one of them says it all.
    distinct: dict[object, ListedPattern] = {}
    for pattern in listed:
        distinct.setdefault(pattern.example, pattern)
    listed = list(distinct.values())
    if reading.positive is None:
        return listed[:_PATTERNS_SHOWN]
    sought = reading.classes[reading.positive]
    others = [pattern for pattern in listed if pattern.favours != sought][: _PATTERNS_SHOWN // 3]
    return [p for p in listed if p.favours == sought][: _PATTERNS_SHOWN - len(others)] + others
