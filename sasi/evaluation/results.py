"""What an evaluation found: figures, their differences, and each row's predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from sasi import __version__
from sasi.data.labels import LabelReading
from sasi.evaluation.metrics import Figures, Metrics
from sasi.evaluation.splits import Folds
from sasi.files.chunks import Record
from sasi.files.columns import make_room
from sasi.models.methods import BASELINES
from sasi.models.model import Model
from sasi.training.plan import Plan


@dataclass(frozen=True)
class Result:
    """One plan's out-of-fold predictions, and their figures."""

    plan: Plan
    predicted: np.ndarray = field(repr=False)  # repeats x `Folds.tested`, as class indices
    probabilities: np.ndarray = field(repr=False)  # the same x classes
    metrics: Metrics
    at_prevalence: Metrics | None
    expansions: list[dict[str, Any]] = field(repr=False)  # with a corpus, each fold's breakdown
    models: list[Model] = field(repr=False)  # the first repeat's, if they were kept
    unexpanded: "Result | None" = None

    @property
    def gain(self) -> Figures | None:
        """What the corpus changed, with the paired error."""
        return self.metrics.minus(self.unexpanded.metrics) if self.unexpanded else None

    @property
    def had_corpus(self) -> bool:
        return bool(self.expansions)

    @property
    def added_rows(self) -> list[int]:
        return [expansion["added_rows"] for expansion in self.expansions]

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
            entry |= {"unexpanded": self.unexpanded.figures_json(), "gain": gain.to_json()}
        if self.had_corpus:
            entry["expansion"] = self.expansions
        return entry | {"method": self.plan.method, "options": self.plan.options()}


@dataclass(frozen=True)
class Evaluation:
    folds: Folds = field(repr=False)
    results: dict[str, Result]
    failures: dict[str, str]  # why an optional plan was left out
    notes: list[str]  # what a reader of the figures should know
    random_state: int

    def __getitem__(self, name: str) -> Metrics:
        return self.results[name].metrics

    @property
    def reading(self) -> LabelReading:
        return self.folds.training.dataset.reading

    @property
    def best(self) -> str:
        """The name with the highest macro-F1."""
        return max(self.results, key=lambda name: self[name]["macro_f1"])

    @property
    def learned(self) -> dict[str, Result]:
        """The results apart from the baselines; all of them, if there is no other."""
        results = self.results.items()
        return {n: r for n, r in results if r.plan.method not in BASELINES} or self.results

    def difference(self, name: str, other: str) -> Figures:
        return self[name].minus(self[other])

    def as_ablation(self) -> "Evaluation":
        """Every row without the corpus, and then every row again with it."""
        expanded = {name: result for name, result in self.results.items() if result.had_corpus}
        rows = {name: r.unexpanded if r.had_corpus else r for name, r in self.results.items()}
        rows |= {f"{name}+expansion": result for name, result in expanded.items()}
        return replace(self, results={name: row for name, row in rows.items() if row})

    def to_json(self) -> dict[str, Any]:
        folds, dataset = self.folds, self.folds.training.dataset
        shared = next(iter(self.results.values())).plan.options()
        options = {key: shared[key] for key in ("prevalence", "strategy", "teacher", "budget")} | {
            "folds": None if folds.has_test_file else len(folds.names),
            "repeats": folds.repeats,
            "keep_label_tags": folds.training.texts.settings.keep_label_tags,
            "random_state": self.random_state,
        }
        summary: dict[str, Any] = {
            "rows": len(dataset),
            "tested_rows": len(folds.tested),
            "methods": {name: result.to_json() for name, result in self.results.items()},
        }
        results = self.results.items()
        if twins := {name: r.unexpanded.figures_json() for name, r in results if r.unexpanded}:
            summary["unexpanded"] = twins
        if folds.has_test_file:
            test = folds.testing.dataset
            summary["test"] = {"rows": len(test), "in_training": folds.overlap, "hash": test.digest}
        return summary | {
            "differences": [
                {"method": name, "minus": other, **self.difference(name, other).to_json()}
                for name, other in combinations(self.results, 2)
            ],
            "left_out": self.failures,
            "notes": self.notes,
            "labels": self.reading.describe(),
            "version": __version__,
            "options": options,
            "hash": dataset.digest,
        }

    def predictions(self) -> Iterator[Record]:
        """Each tested row with all its columns, its fold, and every method's verdict and score."""
        folds, classes = self.folds, self.reading.classes
        dataset, actual = folds.testing.dataset, folds.testing.targets.classes
        named = dict(self.results)
        for name, result in self.results.items():
            twin = result.unexpanded
            if twin and result.had_corpus and not name.endswith("+expansion"):
                named[f"{name}_unexpanded"] = twin
        scores = {name: r.scores(self.reading.positive).round(6) for name, r in named.items()}
        for repeat, assignment in enumerate(folds.assignment.tolist()):
            columns = {}
            for name, result in named.items():
                columns[f"{name}_predicted"] = [classes[c] for c in result.predicted[repeat]]
                columns[f"{name}_score"] = scores[name][repeat].tolist()
            for index, row in enumerate(folds.tested.tolist()):
                ours = {"label": dataset.labels[row], "actual": classes[actual[row]]}
                ours |= {"repeat": repeat + 1, "fold": folds.names[assignment[index]]}
                ours |= {heading: column[index] for heading, column in columns.items()}
                yield _beside(dataset.originals[row], ours)


def _beside(record: Record, ours: Record) -> Record:
    """The input's columns and then ours. One with a name of ours is kept as input_<name>."""
    keys = {heading: str(heading).strip().casefold() for heading in record}
    own = [heading for heading, key in keys.items() if key != "label"]
    names = make_room(own, (heading for heading in own if keys[heading] in ours))
    return {name: record[heading] for name, heading in zip(names, own, strict=True)} | ours
