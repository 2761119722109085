"""Models as scikit-learn classifiers of raw texts: what `train` and `load` return."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, Unpack

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sasi.api.keywords import job
from sasi.api.options import TrainKeywords
from sasi.api.planning import open_model
from sasi.api.train import drop_texts, explain, save, train_model
from sasi.data.labels import LAST_IF_TIED, LEVELS
from sasi.errors import SasiError
from sasi.files.atomic import PathName, check_output
from sasi.files.cells import as_list, as_number
from sasi.files.rows import as_rows, frame_records
from sasi.models.explanation import Explanation
from sasi.models.model import Model, Predictions, require_columns


class Unlabelled:
    """A corpus that scikit-learn passes on whole, because it has no length to slice by."""

    def __init__(self, texts: Any) -> None:
        self.texts = frame_records(texts) if hasattr(texts, "columns") else as_list(texts, "texts")

    def __iter__(self) -> Any:
        return iter(self.texts)


@dataclass(repr=False, eq=False, kw_only=True)
class TextClassifier(ClassifierMixin, BaseEstimator):
    """What all estimators share. The options are those of `sasi train`."""

    labels: str | None = None
    positive: Any = None
    prevalence: float | None = None
    use: Sequence[str] = ()
    stack: Sequence[str | os.PathLike[str]] = ()
    strategy: str = "confident"
    teacher: Any = None
    teacher_settings: Mapping[str, Any] | None = None
    budget: int | None = None
    language: str = "en"
    keep_label_tags: bool = False
    with_corpus_texts: bool = False
    entities: Mapping[str, str] | None = None
    random_state: int | None = 0

    def _method(self) -> tuple[str, Mapping[str, Any]]:
        """The method's name and its own settings."""
        raise NotImplementedError

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        twin._is_clone = True  # as in cross-validation; see `fit`
        return twin

    def fit(self, X: Any, y: Any, sample_weight: Any = None, unlabelled: Any = None) -> Self:
        """Learn from texts and labels, and from `unlabelled`: more texts, or a file of them.

        A row with no text is skipped, and a row with no label is left out.
        """
        rows, labels = list(Unlabelled(X)), as_list(y, "labels")
        given = [1] * len(rows) if sample_weight is None else as_list(sample_weight, "weights")
        weights = np.array(list(map(as_number, given)), float)
        if not len(rows) == len(labels) == len(weights):
            raise SasiError(
                f"there are {len(rows):,} texts, {len(labels):,} labels and {weights.size:,} "
                "weights; give one of each for every row"
            )
        if not (weights >= 0).all():
            raise SasiError("a weight is negative or not a number; give weights of 0 or more")
        sized = hasattr(unlabelled, "__len__") and not isinstance(unlabelled, str)
        if sized and len(unlabelled) == len(rows) and "_is_clone" in vars(self):
            raise SasiError(
                "scikit-learn cuts a fit parameter that is as long as X down to the fold's rows; "
                "pass unlabelled=sasi.Unlabelled(texts), which it leaves whole"
            )
        records = [
            {**(row if isinstance(row, Mapping) else {"text": row}), "label": label}
            for row, label in zip(rows, labels, strict=True)
        ]
        method, settings = self._method()
        options = {field.name: getattr(self, field.name) for field in fields(TextClassifier)}
        if self.positive is None:  # scikit-learn's users expect any two classes to fit
            options["positive"] = LAST_IF_TIED
        if unlabelled is None:
            options |= {"teacher": None, "budget": None}
        self.model_: Model = train_model(
            records,
            method,
            unlabelled,
            sample_weight=weights,
            settings=settings,
            label_column="label",
            **options,
        )
        return self

    @property
    def _fitted(self) -> Model:
        if "model_" not in vars(self):
            check_is_fitted(self)
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of `predict_proba`; 0 and 1 for levels."""
        return np.array(self._fitted.scheme.classes)

    @property
    def threshold_(self) -> float | None:
        """The lowest score that is flagged; None among many classes. It may be set."""
        return self._fitted.threshold

    @threshold_.setter
    def threshold_(self, threshold: float) -> None:
        self._fitted.threshold = float(threshold)

    @property
    def record_(self) -> dict[str, Any]:
        """The version, method, options, label scheme and data counts that made the model."""
        return self._fitted.record

    def _predict(self, X: Any) -> Predictions:
        model = self._fitted
        rows = as_rows(X, model.columns)
        require_columns(model.columns, rows)
        return model.predict(rows)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self._predict(X).classes]

    def predict_proba(self, X: Any) -> np.ndarray:
        renumbered = self._fitted.scheme.classes == tuple(range(len(LEVELS)))
        if renumbered and self.labels is None and "_is_clone" in vars(self):
            raise SasiError(
                "cross_val_predict renumbers labels from 0, so these five may be levels 1-5. If "
                "they are, pass y >= 3; if they are five classes, give `labels='classes'`"
            )
        return self._predict(X).probabilities

    def predict_level(self, X: Any) -> np.ndarray:
        """Levels 1-5. Two classes count as levels 1 and 5."""
        levels = self._predict(X).levels
        if levels is None:
            raise SasiError(f"{len(self.classes_)} classes have no levels; use predict")
        return levels

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, with `y` read as the training labels were."""
        right = self._predict(X).classes == self._fitted.scheme.encode(y)
        return float(np.average(right, weights=sample_weight))

    def explain(self, text: str | Mapping[str, Any]) -> Explanation:
        return explain(self._fitted, text)

    @job
    def save(self, path: Any, without_texts: bool = False, force: bool = False) -> None:
        """Write the model to a file or a binary stream; a k-NN's `without_texts` if asked."""
        if isinstance(path, str | os.PathLike):
            check_output(path, (), force)
        elif not hasattr(path, "write"):
            raise SasiError(f"a model is saved to a path or a binary stream, not to {path!r:.80}")
        save(drop_texts(self._fitted) if without_texts else self._fitted, path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        return tags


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
    axis_only: bool | None = None
    patterns: bool | None = None
    punctuation: bool | None = None

    def _method(self) -> tuple[str, Mapping[str, Any]]:
        if _ESTIMATORS.get(self.method) is not SasiClassifier:
            raise SasiError(f"the method is 'sasi' or 'sasi-2010', not {self.method!r}")
        return self.method, _own_settings(self)


@dataclass(repr=False, eq=False)
class HybridClassifier(TextClassifier):
    """Words, characters, patterns and punctuation under a linear model.

    Naming an `encoder` adds its view. A setting that is None has the method's default.
    """

    cost: float | None = None
    evidence: float | None = None
    encoder: str | None = None
    layer: int | None = None
    without: str | None = None

    def _method(self) -> tuple[str, Mapping[str, Any]]:
        return "encoder" if self.encoder else "hybrid", _own_settings(self)


_ESTIMATORS: dict[str, type[TextClassifier]] = {
    "sasi": SasiClassifier,
    "sasi-2010": SasiClassifier,
    "hybrid": HybridClassifier,
    "encoder": HybridClassifier,
}


def _own_settings(estimator: TextClassifier) -> dict[str, Any]:
    """The fields that its class adds, where they are set."""
    shared = {"method", *(field.name for field in fields(TextClassifier))}
    values = {f.name: getattr(estimator, f.name) for f in fields(estimator) if f.name not in shared}
    return {name: value for name, value in values.items() if value not in (None, "")}


@job
def train(
    data: Any, method: str = "hybrid", corpus: Any = None, **options: Unpack[TrainKeywords]
) -> TextClassifier:
    """Train a model on labelled texts and, with a `corpus`, on what it can learn from that.

    The keywords are the options of `sasi train`, such as `use="stars"` or `settings={"k": 9}`.
    """
    return as_estimator(train_model(data, method, corpus, **options))


@job
def load(
    path: Any, encoder: PathName | None = None, prevalence: float | None = None
) -> TextClassifier:
    """Open "builtin", a model file, or a binary stream of one. This runs no code from the file.

    `encoder` says where the model's encoder now is. Only "builtin" takes a `prevalence`.
    """
    return as_estimator(open_model(path, encoder, prevalence))


def as_estimator(model: Model) -> TextClassifier:
    options, scheme, entities = model.record["options"], model.scheme, model.settings.entities
    parameters = (
        options
        | options["settings"]
        | {
            "method": model.record["method"],
            "labels": scheme.kind,
            "entities": entities and entities.names,
            "use": tuple(options["use"]),
            "stack": tuple(options["stack"]),
        }
    )
    if scheme.kind == "classes" and scheme.positive is not None:
        parameters["positive"] = scheme.classes[scheme.positive]
    kind = _ESTIMATORS.get(model.record["method"], MethodClassifier)
    estimator = kind(**{f.name: parameters[f.name] for f in fields(kind) if f.name in parameters})
    estimator.model_ = model
    return estimator
