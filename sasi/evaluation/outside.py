"""Other people's methods on the same folds: an estimator, a function, or a column of answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from sasi.data.dataset import Data
from sasi.data.labels import FIRST_POSITIVE_LEVEL, LEVELS, is_telling, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.evaluation.runs import FoldResult
from sasi.evaluation.splits import Folds, column_of
from sasi.files.cells import as_list, as_number
from sasi.files.columns import USUAL_NAMES, name_key
from sasi.learners.calibration import per_class
from sasi.training.plan import Plan

_ESTIMATOR = (
    "It must be a classifier that takes a list of raw texts, such as "
    "make_pipeline(TfidfVectorizer(), LogisticRegression())"
)
_FUNCTION = "It must take a list of texts, and return a list with a label or a score for each"


@dataclass(frozen=True)
class Outside(Plan):
    source: Any = None  # the estimator, the function, or the name of the column

    def all_settings(self) -> dict[str, Any]:
        return {}

    def predict(self, name: str, folds: Folds) -> list[FoldResult]:
        """For each split. A function is called once, however many folds and repeats there are."""
        if hasattr(self.source, "fit"):
            return [self._fit(folds, split.train, split.test) for split in folds.splits]
        tested = folds.testing.dataset.take(folds.tested)
        if isinstance(self.source, str):
            answers = column_of(tested, self.source, "answers")
        else:
            with _failing_in("the function failed", _FUNCTION):
                answers = as_list(self.source(self._inputs(tested)), "answers")
                if len(answers) != len(tested):
                    raise ValueError(f"it gave {len(answers):,} answers for {len(tested):,} texts")
        classes, shares, how = _read_answers(answers, tested, folds.training.targets.prior)
        rows = (folds.tested.searchsorted(split.test) for split in folds.splits)
        return [FoldResult(classes[at], shares[at], [f"{name} is read as {how}."]) for at in rows]

    def _inputs(self, data: Data) -> list[Any]:
        """Raw texts or, if it asks with `takes_rows`, dicts of every column but the labels."""
        if not getattr(self.source, "takes_rows", False):
            return [row["text"] for row in data.rows]
        label = data.columns.get("label", "")
        hidden = set(map(name_key, [*USUAL_NAMES["label"], label, label.partition(".")[0]]))
        return [
            {k: v for k, v in record.items() if not (name_key(k) in hidden or is_telling(k))} | row
            for record, row in zip(data.originals, data.rows, strict=True)
        ]

    def _fit(self, folds: Folds, train: np.ndarray, test: np.ndarray) -> FoldResult:
        from sklearn.base import clone

        training, texts = folds.training, self._inputs(folds.testing.dataset.take(test))
        scheme = replace(training.dataset.scheme, kind="classes")  # levels count as 0 and 1
        labels = np.array(scheme.classes)[training.targets.classes[train]]
        with _failing_in("the estimator failed in fit", _ESTIMATOR):
            estimator = clone(self.source, safe=False)
            estimator.fit(self._inputs(training.dataset.take(train)), labels)
        with _failing_in("the estimator failed in predict", _ESTIMATOR):
            known = scheme.encode(getattr(estimator, "classes_", np.unique(labels)))
            classes = scheme.encode(np.reshape(estimator.predict(texts), len(texts)))
            shares = np.zeros((len(texts), len(scheme.classes)))
            if hasattr(estimator, "predict_proba"):
                shares[:, known] = estimator.predict_proba(texts)
            elif hasattr(estimator, "decision_function"):
                margins = np.reshape(estimator.decision_function(texts), (len(texts), -1))
                if margins.shape[1] == 1:  # unlike the logistic curve, this keeps large ones apart
                    margins = np.column_stack([np.zeros(len(texts)), np.arcsinh(margins)])
                shares[:, known] = softmax(margins.astype(float), axis=1)
            else:
                shares[np.arange(len(texts)), classes] = 1
            if not np.isfinite(shares).all():
                raise ValueError("some of its scores are not numbers")
        return FoldResult(classes, shares, [])


@contextmanager
def _failing_in(step: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # it is the user's code, and may raise anything
        raise SasiError(f"{step}, with {type(error).__name__}: {error!s:.500}. {remedy}") from error


def _read_answers(
    answers: list[Any], data: Data, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray, str]:
    """Each row's class and its score for every class, and how the answers were read."""
    scheme, positive = data.scheme, data.scheme.positive
    names = {label_key(label): index for index, label in enumerate(scheme.classes)}
    # A language model tends to answer "Yes." for yes.
    keys = [label_key(answer) for answer in answers]
    keys = [key if key in names else label_key(str(key).rstrip(".!")) for key in keys]
    numbers = np.array(list(map(as_number, answers)), float)
    if positive is not None and not set(keys) <= set(names) and np.isfinite(numbers).all():
        if np.isin(numbers, LEVELS).all():
            cut, how = float(FIRST_POSITIVE_LEVEL), "levels"
        elif numbers.min() >= 0 and numbers.max() <= 1:
            cut, how = 0.5, "probabilities"
        else:  # the cut that flags about as large a share as the training labels have
            cuts = np.unique(numbers)[1:] if np.ptp(numbers) else np.array([np.inf])
            flagged = 1 - np.sort(numbers).searchsorted(cuts) / len(numbers)
            cut, how = cuts[np.abs(flagged - prior[positive]).argmin()], "scores"
        classes = np.where(numbers >= cut, positive, 1 - positive)
        return classes, per_class(numbers[:, None], positive, 1), f"{how}, positive from {cut:g}"
    if positive is not None:
        said = {key: yes for key in set(keys) if (yes := yes_or_no(key)) is not None}
        names = {key: positive if yes else 1 - positive for key, yes in said.items()} | names
    if unread := [row for row, key in enumerate(keys) if key not in names]:
        row = next((row for row in unread if not np.isfinite(numbers[row])), unread[0])
        raise SasiError(
            f"{data.places[row]}: the answer {answers[row]!r:.80} cannot be read. Give every row "
            f"a label ({scheme.describe()})" + ", or every row a score" * (positive is not None)
        )
    classes = np.array([names[key] for key in keys])
    return classes, np.eye(len(scheme.classes))[classes], "labels"
