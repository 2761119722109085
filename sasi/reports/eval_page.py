"""The page of `sasi eval --report`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sasi.errors import SasiError
from sasi.evaluation.metrics import Figures
from sasi.evaluation.results import Evaluation, Measured, verdict
from sasi.evaluation.splits import Folds, Tokenised
from sasi.features.patterns import extract_candidates
from sasi.files.atomic import PathName
from sasi.patterns.listing import ListedPattern, list_patterns
from sasi.reports import tables
from sasi.reports.page import Quote, file_names, quote, write_page
from sasi.text.copies import copy_groups

_SHOWN = 6


def worst_mistakes(folds: Folds, result: Measured) -> dict[str, list[Quote]]:
    """Those of the first repeat, by kind, and without copies."""
    side, tested, fold_of = folds.testing, folds.tested, folds.assignment[0]
    dataset, scheme, models = side.dataset, side.dataset.scheme, result.models
    actual, predicted = side.targets.classes[tested], result.predicted[0]
    scores, wrong = result.scores(scheme.positive)[0], predicted != actual
    if scheme.positive is None:
        kinds = {"Confident and wrong": (wrong, -scores, 2 * _SHOWN)}
    else:
        kinds = {
            "Flagged, but should not be": (wrong & (actual != scheme.positive), -scores, _SHOWN),
            "Missed": (wrong & (actual == scheme.positive), scores, _SHOWN),
        }

    def quoted(index: int) -> Quote:
        row = tested[index]
        label = f"{'level' if scheme.kind == 'levels' else 'labelled'} {dataset.labels[row]}"
        facts = [f"score {scores[index]:.2f}", label, Path(dataset.places[row]).name]
        if scheme.positive is None:
            facts.insert(1, f"predicted {scheme.classes[predicted[index]]}")
        why = models[fold_of[index]].explain([dataset.rows[row]])[0] if models else None
        return quote(dataset.rows[row]["text"], why, facts)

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


def write_report(path: PathName, evaluation: Evaluation, inputs: Iterable[PathName] = ()) -> None:
    """Evaluate with `keep_models=True` to have the mistakes explained."""
    folds, positive, learned = evaluation.folds, evaluation.scheme.positive, evaluation.learned
    leader, judged_by = evaluation.best, evaluation.judged_by
    names = tables.class_names(evaluation)
    rivals = [name for name in evaluation.results if name != leader]
    support = list(evaluation[leader].support.values())
    write_page(
        path,
        "eval.html",
        inputs,
        evaluation=evaluation,
        tables=tables,
        verdict=verdict,
        bar=_bar,
        bars=lambda f: [_bar(n, evaluation[n], f, n not in learned) for n in evaluation.results],
        files=_files(folds.training),
        test_files=_files(folds.testing) if folds.has_test_file else None,
        rival=max(rivals, key=lambda name: evaluation[name][judged_by[0]], default=None),
        sought=None if positive is None else names[positive],
        chance=None if positive is None else support[positive] / sum(support),
        curves=sorted(learned, key=lambda name: -evaluation[name]["macro_f1"])[:_MOST_CURVES],
        confusion=_confusion(evaluation[leader].confusion, names),
        class_names=dict(zip(evaluation.scheme.classes, names, strict=True)),
        patterns=_patterns(folds.training),
        mistakes=worst_mistakes(folds, learned[leader]),
    )


def _files(side: Tokenised) -> str:
    return file_names(dict.fromkeys(place.rpartition(":")[0] for place in side.dataset.places))


def _bar(name: str, figures: Figures, figure: str, faint: bool) -> dict[str, Any]:
    """With whiskers of one standard error."""
    value, error = figures[figure], figures.error(figure)
    interval = max(value - error, 0), min(value + error, 1)
    label = tables.with_error(figures, figure)
    return {"name": name, "value": value, "interval": interval, "label": label, "faint": faint}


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
    texts, scheme = side.texts, side.targets.scheme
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
    if scheme.positive is None:
        return listed[:_PATTERNS_SHOWN]
    sought = scheme.classes[scheme.positive]
    others = [pattern for pattern in listed if pattern.favours != sought][: _PATTERNS_SHOWN // 3]
    return [p for p in listed if p.favours == sought][: _PATTERNS_SHOWN - len(others)] + others
