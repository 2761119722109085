"""What every kind of model offers. Commands, estimators and teachers use nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from sasi.data.labels import LabelScheme
from sasi.errors import SasiError
from sasi.features.texts import Texts, TextSettings
from sasi.files.rows import KEPT, Row
from sasi.learners.calibration import Calibration
from sasi.models.explanation import Explanation
from sasi.text.copies import KnownTexts


@dataclass(frozen=True)
class Predictions:
    decisions: np.ndarray  # texts x scored classes
    informed: np.ndarray  # false where a text has no known word, and so got the prior
    probabilities: np.ndarray  # texts x `scheme.classes`
    classes: np.ndarray  # indices into `scheme.classes`
    scores: np.ndarray  # the probability of the positive class, or among many the predicted one
    levels: np.ndarray | None  # None among many classes
    empty: np.ndarray | None = None  # true where a text is nothing but markup, if a model tells

    def take(self, rows: np.ndarray) -> "Predictions":
        return replace(
            self, **{k: part[rows] for k, part in vars(self).items() if part is not None}
        )

    @staticmethod
    def of(decisions: np.ndarray, informed: np.ndarray, calibration: Calibration) -> "Predictions":
        """Of two classes."""
        probabilities = calibration.probabilities(decisions)
        scores, classes = probabilities[:, calibration.positive], calibration.classes(probabilities)
        levels = calibration.levels(scores)
        return Predictions(decisions, informed, probabilities, classes, scores, levels)


@runtime_checkable
class Model(Protocol):
    """A kind that is also `Stored` can be saved."""

    scheme: LabelScheme
    settings: TextSettings
    record: dict[str, Any]  # the version, method, options and data counts that made it

    @property
    def trained_on(self) -> KnownTexts | None:
        """Its labelled texts; a format-1 file does not know them."""

    @property
    def threshold(self) -> float | None:
        """The lowest score that is flagged; None among many classes."""

    @threshold.setter
    def threshold(self, threshold: float) -> None: ...

    @property
    def threaded(self) -> bool:
        """Whether it spreads over the cores by itself, and so should stay in one process."""

    @property
    def columns(self) -> tuple[str, ...]:
        """What it needs of a row besides the text: canonical keys, or any other headings."""

    def predict(self, rows: Sequence[str | Row] | Texts) -> Predictions:
        """Any number of rows in bounded memory, or one batch that is tokenised already."""

    def explain(self, rows: Sequence[str | Row]) -> list[Explanation | None]:
        """None for an empty text, and from a method that cannot say why, such as a network."""


class Calibrated:
    """Gives a `Model` the threshold of its calibration."""

    calibration: Calibration
    scheme: LabelScheme

    @property
    def threshold(self) -> float | None:
        return None if self.scheme.positive is None else self.calibration.threshold

    @threshold.setter
    def threshold(self, threshold: float) -> None:
        self.calibration.threshold = threshold


def require_columns(columns: Sequence[str], rows: Sequence[str | Row]) -> None:
    """Some rows may lack a column that is needed, but if all do, it was left out by mistake."""
    for column in columns:
        if len(rows) and all(value is None for value in Texts(rows).column(column)):
            name = column.removeprefix(KEPT)
            raise SasiError(
                f"this method needs a '{name}' column, and no row has one; add it (for "
                f"`sasi explain`: --column {name}=...), or train a model that does without"
            )


def gives_verdicts(model: Model) -> bool:
    """A `finder` that sasi 0.2 saved with no labels only ranks."""
    return bool(model.record["data"]["rows"]) or model.record["method"] != "finder"


def has_seen(model: Model, texts: Texts) -> np.ndarray:
    """For each text, whether the model learned from its label or from a near copy's."""
    if model.trained_on is None:
        return np.zeros(len(texts), bool)
    return model.trained_on.holds(texts.sketches)
