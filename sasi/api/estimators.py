"""Any named method as a scikit-learn classifier of raw texts."""

import inspect
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sasi.data.corpus import read_corpus
from sasi.data.labels import read_labels
from sasi.errors import SasiError
from sasi.features.texts import Texts, TextSettings
from sasi.files.cells import as_list, is_missing
from sasi.files.rows import Row, as_rows
from sasi.models.explanation import Explanation, explain
from sasi.models.file import load_model, save_model
from sasi.models.model import Model, Predictions
from sasi.progress import log
from sasi.text.names import Entities
from sasi.training.plan import Expansion, Plan
from sasi.training.pool import gather_pool
from sasi.training.seed import prepare
from sasi.training.students import train


class Unlabelled:
    """A corpus that scikit-learn passes on whole, because it has no length to slice by."""

    def __init__(self, texts: Any) -> None:
        self._rows = as_rows(texts)

    def __iter__(self) -> Any:
        return (row if isinstance(row, dict) else {"text": row} for row in self._rows)


@dataclass(repr=False, eq=False, kw_only=True)
class TextClassifier(ClassifierMixin, BaseEstimator):
    """What all estimators share. The options are those of `sasi train`."""

    labels: str | None = None
    positive: Any = None
    prevalence: float | None = None
    use: Sequence[str] = ()
    stack: Sequence[str | os.PathLike[str]] = ()
    strategy: str = "confident"
    teacher: str | None = None
    teacher_settings: Mapping[str, Any] | None = None
    budget: int | None = None
    language: str = "en"
    keep_label_tags: bool = False
    entities: Mapping[str, str] | None = None
    random_state: int | None = 0

    def _method(self) -> tuple[str, Mapping[str, Any]]:
        """The method's name and its own settings."""
        raise NotImplementedError

    def _plan(self) -> Plan:
        return Plan(
            *self._method(),
            use=tuple(_several(self.use)),
            stack={str(path): load_model(path) for path in _several(self.stack)},
            prevalence=self.prevalence,
            expansion=Expansion(
                self.strategy, self.teacher, self.budget, self.language, self.teacher_settings or {}
            ),
            random_state=self.random_state or 0,
        )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, unlabelled: Any = None) -> Self:
        """Learn from texts and labels, and from `unlabelled`: more texts, or a file of them.

        A row with no text is skipped, and a row with no label is left out.
        """
        plan, rows, labels = self._plan(), as_rows(X), as_list(y, "labels")
        weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, float)
        if len(labels) != len(rows) or weights.shape != (len(rows),):
            raise SasiError(
                f"there are {len(rows):,} texts, {len(labels):,} labels and {weights.size:,} "
                "weights; give one of each for every row"
            )
        strings = Texts(rows).strings
        kept = [i for i, text in enumerate(strings) if text.strip() and not is_missing(labels[i])]
        if len(kept) < len(rows):
            log.warning(f"Skipped {len(rows) - len(kept):,} rows with no text or no label.")
        labels = [labels[i] for i in kept]
        texts, targets = prepare(
            [rows[i] for i in kept],
            labels,
            read_labels(labels, self.labels, self.positive),
            TextSettings(
                self.keep_label_tags, Entities(dict(self.entities)) if self.entities else None
            ),
            weights[kept],
        )
        pool = None
        if unlabelled is not None:
            corpus = _as_corpus(unlabelled, len(rows))
            pool = gather_pool(corpus, texts, plan.expansion, plan.random_state)
        self.model_: Model = train(plan, texts, targets, pool)
        return self

    @property
    def _fitted(self) -> Model:
        if "model_" not in vars(self):
            check_is_fitted(self)
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of `predict_proba`; 0 and 1 for levels."""
        return np.array(self._fitted.reading.classes)

    @property
    def threshold_(self) -> float | None:
        """The lowest score that is flagged; None among many classes. It may be set."""
        calibration = self._fitted.calibration
        return None if calibration.positive is None else calibration.threshold

    @threshold_.setter
    def threshold_(self, threshold: float) -> None:
        self._fitted.calibration.threshold = float(threshold)

    @property
    def record_(self) -> dict[str, Any]:
        """The version, method, options, label reading and data counts that made the model."""
        return self._fitted.record

    def _rows(self, X: Any) -> list[str] | list[Row]:
        rows = as_rows(X)
        self._fitted.check_columns(rows)
        return rows

    def _predict(self, X: Any) -> Predictions:
        return self._fitted.predict(self._rows(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self._predict(X).classes]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._predict(X).probabilities

    def predict_level(self, X: Any) -> np.ndarray:
        """Levels 1-5. Two classes count as levels 1 and 5."""
        levels = self._predict(X).levels
        if levels is None:
            raise SasiError(f"{len(self.classes_)} classes have no levels; use predict")
        return levels

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, with `y` read as the training labels were."""
        right = self._predict(X).classes == self._fitted.reading.encode(y)
        return float(np.average(right, weights=sample_weight))

    def explain(self, text: str | Mapping[str, Any]) -> Explanation:
        return explain(self._fitted, self._rows([text])[0])

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(self._fitted, path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        return tags


def _several(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def _as_corpus(unlabelled: Any, rows: int) -> Iterable[Row]:
    if isinstance(unlabelled, str | os.PathLike):
        return read_corpus([Path(unlabelled)])
    if isinstance(unlabelled, Unlabelled):
        return unlabelled
    if hasattr(unlabelled, "__len__") and len(unlabelled) == rows and _in_cross_validation():
        raise SasiError(
            "scikit-learn cuts a fit parameter that is as long as X down to the fold's rows; "
            "pass unlabelled=sasi.Unlabelled(texts), which it leaves whole"
        )
    return Unlabelled(unlabelled)


def _in_cross_validation() -> bool:
    """A list that was cut looks like any other, so only the caller can give it away."""
    return any(
        frame.function in ("_fit_and_score", "_fit_and_predict") for frame in inspect.stack(0)
    )


@dataclass(repr=False, eq=False)
class MethodClassifier(TextClassifier):
    """Any method that `sasi methods` lists, with its settings."""

    method: str = "hybrid"
    settings: Mapping[str, Any] | None = None

    def _method(self) -> tuple[str, Mapping[str, Any]]:
        return self.method, self.settings or {}


@dataclass(repr=False, eq=False)
class SasiClassifier(TextClassifier):
    """Patterns and punctuation under a weighted k-NN: "sasi", or "sasi-2010" as published.

    A setting that is None has the method's default.
    """

    method: str = "sasi"
    k: int | None = None
    alpha: float | None = None
    gamma: float | None = None
    max_patterns: int | None = None

    def _method(self) -> tuple[str, Mapping[str, Any]]:
        if _ESTIMATORS.get(self.method) is not SasiClassifier:
            raise SasiError(f"the method is 'sasi' or 'sasi-2010', not {self.method!r}")
        return self.method, _given(self, "k", "alpha", "gamma", "max_patterns")


@dataclass(repr=False, eq=False)
class HybridClassifier(TextClassifier):
    """Words, characters, patterns and punctuation under a linear model.

    Naming an `encoder` adds its view. A setting that is None has the method's default.
    """

    cost: float | None = None
    evidence: float | None = None
    encoder: str | None = None
    layer: int | None = None

    def _method(self) -> tuple[str, Mapping[str, Any]]:
        settings = _given(self, "cost", "evidence", "encoder", "layer")
        return "encoder" if self.encoder else "hybrid", settings


_ESTIMATORS: dict[str, type[TextClassifier]] = {
    "sasi": SasiClassifier,
    "sasi-2010": SasiClassifier,
    "hybrid": HybridClassifier,
    "encoder": HybridClassifier,
}


def _given(estimator: TextClassifier, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(estimator, name)) is not None}


def load(path: str | PathLike[str]) -> TextClassifier:
    """Open a model that `save` or `sasi train` wrote. This runs no code from the file."""
    model = load_model(path)
    options, reading, entities = model.record["options"], model.reading, model.settings.entities
    parameters = (
        options
        | options["settings"]
        | {
            "method": model.record["method"],
            "labels": reading.kind,
            "entities": entities and entities.names,
            "use": tuple(options["use"]),
            "stack": tuple(options["stack"]),
        }
    )
    if reading.kind == "classes" and reading.positive is not None:
        parameters["positive"] = reading.classes[reading.positive]
    kind = _ESTIMATORS.get(model.record["method"], MethodClassifier)
    estimator = kind(**{f.name: parameters[f.name] for f in fields(kind) if f.name in parameters})
    estimator.model_ = model
    return estimator
