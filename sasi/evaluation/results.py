"""What an evaluation found: figures, their differences, and each row's predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from sasi import __version__
from sasi.data.labels import LabelScheme
from sasi.evaluation.metrics import Evaluator, Figures, Metrics, json_number
from sasi.evaluation.splits import Folds
from sasi.files.chunks import Record
from sasi.files.columns import make_room
from sasi.models.methods import BASELINES
from sasi.models.model import Model
from sasi.text.copies import copy_groups
from sasi.training.plan import Plan

FIGURE_NAMES = {"f1": "F1", "macro_f1": "macro-F1"}
_SIGNIFICANT = 0.05
_RARE = 0.4  # under this share of positives, macro-F1 hides what happens to them
_FEWEST_GROUPS = 5  # to resample
# The ablation of Tsur, Davidov & Rappoport (2010), on their own Amazon reviews.
_PUBLISHED_F1 = {
    "punctuation": 0.281,
    "patterns": 0.765,
    "patterns+punctuation": 0.812,
    "punctuation+expansion": 0.395,
    "patterns+expansion": 0.769,
    "patterns+punctuation+expansion": 0.827,
}


def evaluator_for(folds: Folds, random_state: int) -> Evaluator:
    targets = folds.testing.targets.take(folds.tested)
    clusters, scheme = targets.clusters, targets.scheme
    if len(np.unique(clusters)) < _FEWEST_GROUPS:  # too few to resample, so only copies are grouped
        clusters = copy_groups(folds.testing.texts.sketches[folds.tested])
    return Evaluator(targets.classes, clusters, scheme.classes, scheme.positive, random_state)


def verdict(difference: Figures, judged_by: Sequence[str]) -> str:
    """Such as "worse in F1". It names each figure whose difference is more than chance."""
    clear: dict[str, list[str]] = {}
    for figure in judged_by:
        if difference.p_value(figure) < _SIGNIFICANT:
            way = "better" if difference[figure] > 0 else "worse"
            clear.setdefault(way, []).append(FIGURE_NAMES[figure])
    if clear:
        return ", ".join(f"{way} in {' and '.join(names)}" for way, names in clear.items())
    close = "too close to call" if any(difference[figure] for figure in judged_by) else "the same"
    return f"{close} in {FIGURE_NAMES[judged_by[0]]}"


@dataclass(frozen=True)
class Measured:
    """One plan's out-of-fold predictions, and their figures."""

    plan: Plan
    predicted: np.ndarray = field(repr=False)  # repeats x `Folds.tested`, as class indices
    probabilities: np.ndarray = field(repr=False)  # the same x classes
    evaluator: Evaluator = field(repr=False)
    had_corpus: bool
    expansions: list[dict[str, Any]] = field(repr=False)  # each fold's record
    models: list[Model] = field(repr=False)  # the first repeat's, if they were kept
    unexpanded: "Measured | None" = None

    @cached_property
    def metrics(self) -> Metrics:
        return self.evaluator.measure(self.predicted, self.probabilities)

    @cached_property
    def at_prevalence(self) -> Metrics | None:
        if not (share := self.plan.prevalence) or not self.evaluator.support.all():
            return None
        return self.evaluator.measure(self.predicted, self.probabilities, share)

    @property
    def gain(self) -> Figures | None:
        """What the corpus changed, with the paired error."""
        return self.metrics.minus(self.unexpanded.metrics) if self.unexpanded else None

    def only(self, chosen: np.ndarray, evaluator: Evaluator) -> "Measured":
        return replace(
            self,
            predicted=self.predicted[:, chosen],
            probabilities=self.probabilities[:, chosen],
            evaluator=evaluator,
            unexpanded=self.unexpanded and self.unexpanded.only(chosen, evaluator),
        )

    def scores(self, positive: int | None) -> np.ndarray:
        """The probability of the positive class, or among many of the predicted one."""
        if positive is not None:
            return self.probabilities[..., positive]
        return np.take_along_axis(self.probabilities, self.predicted[..., None], 2)[..., 0]

    def figures_json(self) -> dict[str, Any]:
        figures = self.metrics.to_json()
        if self.at_prevalence:
            figures["at_prevalence"] = self.at_prevalence.to_json()
        return figures

    def to_json(self) -> dict[str, Any]:
        entry = self.figures_json()
        if self.unexpanded and (gain := self.gain):
            entry |= {"unexpanded": self.unexpanded.figures_json(), "gain": _paired_json(gain)}
        if self.expansions:
            entry["expansion"] = self.expansions
        return entry | {"method": self.plan.method, "options": self.plan.options()}


@dataclass(frozen=True)
class Evaluation:
    folds: Folds = field(repr=False)
    results: dict[str, Measured]
    failures: dict[str, str]  # why an optional plan was left out
    notes: list[str]  # what a reader of the figures should know
    random_state: int
    whole: str | None = None  # in an ablation, the row that lacks nothing
    published: dict[str, float] = field(default_factory=dict)  # in an ablation of SASI, by row

    def __getitem__(self, name: str) -> Metrics:
        return self.results[name].metrics

    @property
    def scheme(self) -> LabelScheme:
        return self.folds.training.dataset.scheme

    @cached_property
    def judged_by(self) -> tuple[str, ...]:
        """The figures that a verdict rests on. The first ranks the methods."""
        if self.scheme.positive is None:
            return ("macro_f1",)
        share = np.mean(
            self.folds.testing.targets.classes[self.folds.tested] == self.scheme.positive
        )
        return ("f1", "macro_f1") if 0 < share < _RARE else ("macro_f1", "f1")

    @property
    def learned(self) -> dict[str, Measured]:
        """The results apart from the baselines; all of them, if there is no other."""
        results = self.results.items()
        return {n: r for n, r in results if r.plan.method not in BASELINES} or self.results

    @property
    def best(self) -> str:
        return max(self.learned, key=lambda name: self[name][self.judged_by[0]])

    def difference(self, name: str, other: str) -> Figures:
        return self[name].minus(self[other])

    def only(self, chosen: np.ndarray) -> "Evaluation":
        """Measured again on the marked rows of the test files."""
        folds, among_tested = self.folds.only(chosen), chosen[self.folds.tested]
        evaluator = evaluator_for(folds, self.random_state)
        results = {name: each.only(among_tested, evaluator) for name, each in self.results.items()}
        return replace(self, folds=folds, results=results)

    @cached_property
    def by_file(self) -> "dict[str, Evaluation]":
        if not self.folds.has_test_file:
            return {}
        files = self.folds.files
        names = dict.fromkeys(files[self.folds.tested].tolist())
        return {name: self.only(files == name) if len(names) > 1 else self for name in names}

    @property
    def copies(self) -> int:
        """How many tested rows of a test file are copies or near copies of training texts."""
        return int(self.folds.copied[self.folds.tested].sum()) if self.folds.has_test_file else 0

    @property
    def related(self) -> int:
        """How many of them are of a group that has training rows."""
        return int(self.folds.related[self.folds.tested].sum()) if self.folds.has_test_file else 0

    @cached_property
    def without_copies(self) -> "Evaluation | None":
        return self.only(~self.folds.copied) if 0 < self.copies < len(self.folds.tested) else None

    def as_ablation(self, whole: str | None) -> "Evaluation":
        """Every row without the corpus, and then every row again with it."""
        expanded = {name: result for name, result in self.results.items() if result.had_corpus}
        rows = {name: r.unexpanded if r.had_corpus else r for name, r in self.results.items()}
        rows |= {f"{name}+expansion": result for name, result in expanded.items()}
        kept = {name: row for name, row in rows.items() if row}
        order = sorted(kept, key=lambda name: kept[name].plan.method in BASELINES)
        is_sasi = any(row.plan.method in ("sasi", "sasi-2010") for row in kept.values())
        return replace(
            self,
            results={name: kept[name] for name in order},
            whole=whole if whole in kept else None,
            published=_PUBLISHED_F1 if is_sasi else {},
        )

    def to_json(self) -> dict[str, Any]:
        folds, dataset = self.folds, self.folds.training.dataset
        shared = next(iter(self.results.values())).plan.options()
        options = {key: shared[key] for key in ("prevalence", "strategy", "teacher", "budget")} | {
            "folds": None if folds.has_test_file else len(folds.names),
            "repeats": folds.repeats,
            "keep_label_tags": folds.training.texts.settings.keep_label_tags,
            "random_state": self.random_state,
        }
        summary = {"rows": len(dataset), **self._figures_json()}
        if folds.has_test_file:
            summary["tests"] = {name: each._figures_json() for name, each in self.by_file.items()}
        if self.published:
            summary["published_f1_on_other_data"] = dict(self.published)
        return summary | {
            "left_out": self.failures,
            "notes": self.notes,
            "labels": self.scheme.describe(),
            "version": __version__,
            "options": options,
            "hash": dataset.digest,
        }

    def _figures_json(self) -> dict[str, Any]:
        folds, results = self.folds, self.results.items()
        methods = {name: result.to_json() for name, result in results}
        summary: dict[str, Any] = {"tested_rows": len(folds.tested), "methods": methods}
        if alone := {name: r.unexpanded.figures_json() for name, r in results if r.unexpanded}:
            summary["unexpanded"] = alone
        if folds.has_test_file:
            test = folds.testing.dataset.take(np.flatnonzero(np.isin(folds.files, [*self.by_file])))
            summary["test"] = {
                "rows": len(test),
                "in_training": self.copies,
                "in_training_groups": self.related,
                "hash": test.digest,
            }
        for name, result in self.without_copies.results.items() if self.without_copies else ():
            methods[name]["without_copies"] = result.figures_json()
        differences = [self.difference_json(*pair) for pair in combinations(self.results, 2)]
        return summary | {"differences": differences, "judged_by": list(self.judged_by)}

    def difference_json(self, name: str, other: str) -> dict[str, Any]:
        gap = self.difference(name, other)
        said = verdict(gap, self.judged_by)
        return {"method": name, "minus": other, **_paired_json(gap), "verdict": said}

    def predictions(self) -> Iterator[Record]:
        """Each tested row with all its columns, its fold, and every method's verdict and score."""
        folds, classes = self.folds, self.scheme.classes
        dataset, actual = folds.testing.dataset, folds.testing.targets.classes
        named = dict(self.results)
        for name, result in self.results.items():
            if result.unexpanded and result.had_corpus and not name.endswith("+expansion"):
                named[f"{name}_unexpanded"] = result.unexpanded
        scores = {name: r.scores(self.scheme.positive).round(6) for name, r in named.items()}
        for repeat, assignment in enumerate(folds.assignment.tolist()):
            columns = {}
            if folds.has_test_file:
                columns["test_file"] = folds.files[folds.tested].tolist()
                columns["in_training"] = folds.copied[folds.tested].tolist()
            for name, result in named.items():
                columns[f"{name}_predicted"] = [classes[c] for c in result.predicted[repeat]]
                columns[f"{name}_score"] = scores[name][repeat].tolist()
            for index, row in enumerate(folds.tested.tolist()):
                ours = {"label": dataset.labels[row], "actual": classes[actual[row]]}
                ours |= {"repeat": repeat + 1, "fold": folds.names[assignment[index]]}
                ours |= {heading: column[index] for heading, column in columns.items()}
                yield _beside(dataset.originals[row], ours)


def _paired_json(gap: Figures) -> dict[str, Any]:
    return gap.to_json() | {
        "intervals": {name: list(map(json_number, gap.interval(name))) for name in gap.values},
        "p_values": {name: json_number(gap.p_value(name)) for name in gap.values},
    }


def _beside(record: Record, ours: Record) -> Record:
    """The input's columns and then ours. One with a name of ours is kept as input_<name>."""
    keys = {heading: str(heading).strip().casefold() for heading in record}
    own = [heading for heading, key in keys.items() if key != "label"]
    names = make_room(own, (heading for heading in own if keys[heading] in ours))
    return {name: record[heading] for name, heading in zip(names, own, strict=True)} | ours
