"""A user's scikit-learn estimator as a method, so that it meets the same folds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone

from sasi.data.labels import LabelReading
from sasi.errors import SasiError
from sasi.features.texts import Texts, TextSettings
from sasi.files.rows import Row
from sasi.models.explanation import Explanation
from sasi.models.model import Model, Predictions
from sasi.text.copies import KnownTexts
from sasi.training.plan import Plan
from sasi.training.pool import Pool
from sasi.training.seed import Seed


@contextmanager
def _failing_in(step: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # it is the user's code, and may raise anything
        raise SasiError(
            f"the estimator failed in {step}, with {type(error).__name__}: {error!s:.500}. It "
            "must be a classifier that takes a list of raw texts, such as "
            "make_pipeline(TfidfVectorizer(), LogisticRegression())"
        ) from error


@dataclass(frozen=True)
class OutsideTrainer:
    estimator: Any
    # It may hold a lambda, which no worker could be sent, and it has its own `n_jobs`.
    threaded: bool = True

    def train(self, plan: Plan, seed: Seed, pool: Pool | None) -> Model:
        reading = replace(seed.targets.reading, kind="classes")  # levels count as 0 and 1
        labels = np.array(reading.classes)[seed.targets.classes]
        with _failing_in("fit"):
            estimator = clone(self.estimator, safe=False)
            estimator.fit(list(seed.texts.strings), labels)
        with _failing_in("naming its classes"):
            known = reading.encode(getattr(estimator, "classes_", np.unique(labels)))
        return OutsideModel(estimator, known, reading, seed.texts.settings)


@dataclass
class OutsideModel:
    estimator: Any
    known: np.ndarray  # for each class of the estimator's, its index in `reading.classes`
    reading: LabelReading
    settings: TextSettings
    record: dict[str, Any] = field(default_factory=dict)
    trained_on: KnownTexts | None = None
    threshold: Any = None  # its own `predict` decides
    threaded: bool = True
    columns: tuple[str, ...] = ()

    def predict(self, rows: Sequence[str | Row] | Texts) -> Predictions:
        texts = list((rows if isinstance(rows, Texts) else Texts(rows)).strings)
        with _failing_in("predict"):
            said = np.reshape(self.estimator.predict(texts), len(texts))
            classes = self.reading.encode(said)
            shares = self._shares(texts, classes)
            if not np.isfinite(shares).all():
                raise ValueError("some of its scores are not numbers")
        positive = self.reading.positive
        scores = shares[np.arange(len(texts)), classes if positive is None else positive]
        return Predictions(shares, np.ones(len(texts), bool), shares, classes, scores, None)

    def _shares(self, texts: list[str], classes: np.ndarray) -> np.ndarray:
        """Probabilities; else margins, brought between 0 and 1; else the bare answers."""
        shares = np.zeros((len(texts), len(self.reading.classes)))
        if hasattr(self.estimator, "predict_proba"):
            shares[:, self.known] = self.estimator.predict_proba(texts)
        elif hasattr(self.estimator, "decision_function"):
            margins = np.reshape(self.estimator.decision_function(texts), (len(texts), -1))
            if margins.shape[1] == 1:
                # Unlike the logistic curve, this keeps large margins apart.
                margins = np.column_stack([np.zeros(len(texts)), np.arcsinh(margins)])
            shares[:, self.known] = softmax(margins.astype(float), axis=1)
        else:
            shares[np.arange(len(texts)), classes] = 1
        return shares

    def explain(self, rows: Sequence[str | Row]) -> list[Explanation | None]:
        return [None] * len(rows)
