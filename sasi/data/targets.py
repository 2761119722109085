"""What a learner is asked to reproduce: weighted, possibly soft, class shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sasi.data.folds import assign_folds
from sasi.data.labels import LabelScheme

INNER_FOLDS = 5
# Validation stops taking folds at this many rows, if the rarest class has its own share.
ENOUGH_ROWS, ENOUGH_OF_EACH_CLASS = 4000, 300
# Each split fits every class again, so among many classes it also stops at so many fits.
ENOUGH_FITS = 100

_PER_ROW = ("shares", "weights", "levels", "clusters", "added", "validates")


@dataclass(frozen=True)
class Targets:
    scheme: LabelScheme
    shares: np.ndarray  # rows x classes; one-hot for a given label
    weights: np.ndarray
    levels: np.ndarray  # 1-5; two classes count as 1 and 5, and many as 0
    clusters: np.ndarray  # rows of one cluster (a group, or copies of a text) share a fold
    added: np.ndarray  # true where expansion gave the label
    validates: np.ndarray  # false for rows that a split may train on but never test
    # Rows x classes: the teacher's out-of-fold scores on an expanded seed's own rows, else NaN.
    teacher_scores: np.ndarray | None = None

    @staticmethod
    def of(
        scheme: LabelScheme,
        labels: Sequence[Any],
        clusters: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> "Targets":
        rows = len(labels)
        return Targets(
            scheme,
            shares=np.eye(len(scheme.classes))[scheme.encode(labels)],
            weights=np.ones(rows) if weights is None else weights,
            levels=np.zeros(rows, int) if scheme.positive is None else scheme.levels(labels),
            clusters=clusters,
            added=np.zeros(rows, bool),
            validates=np.ones(rows, bool),
        )

    def __len__(self) -> int:
        return len(self.shares)

    @cached_property
    def classes(self) -> np.ndarray:
        return self.shares.argmax(axis=1)

    def labels(self) -> list[Any]:
        """Each row's level, or its class in the user's own spelling."""
        if self.scheme.kind == "levels":
            return self.levels.tolist()
        return [self.scheme.classes[index] for index in self.classes]

    @property
    def scored(self) -> list[int]:
        """The classes that get a column of decisions: the positive one of two, or all."""
        positive = self.scheme.positive
        return list(range(self.shares.shape[1])) if positive is None else [positive]

    @cached_property
    def prior(self) -> np.ndarray:
        return self.weights @ self.shares / self.weights.sum()

    @cached_property
    def balanced_shares(self) -> np.ndarray:
        """Rows x classes: weight times share, scaled so that all classes weigh the same."""
        present = self.prior > 0
        boost = np.divide(1 / present.sum(), self.prior, out=present * 0.0, where=present)
        return self.weights[:, None] * self.shares * boost

    def take(self, rows: np.ndarray) -> "Targets":
        taken = {name: getattr(self, name)[rows] for name in _PER_ROW}
        teacher_scores = None if self.teacher_scores is None else self.teacher_scores[rows]
        return Targets(self.scheme, **taken, teacher_scores=teacher_scores)

    def extend(self, more: "Targets") -> "Targets":
        """These rows and then those, whose clusters stay apart from these."""
        more = replace(more, clusters=more.clusters + self.clusters.max() + 1)
        joined = (np.concatenate([getattr(self, n), getattr(more, n)]) for n in _PER_ROW)
        return Targets(self.scheme, *joined)

    def inner_splits(self, random_state: int) -> list["Split"]:
        """Splits that give out-of-fold decisions; none if a class is too small to hold out."""
        rows = np.flatnonzero(self.validates)
        clusters = self.clusters[rows]
        if len(np.unique(clusters)) < INNER_FOLDS:  # too few groups to keep each in one fold
            clusters = rows
        fold_of_row = np.full(len(self), -1)
        fold_of_row[rows] = assign_folds(self.classes[rows], clusters, INNER_FOLDS, random_state)
        splits: list[Split] = []
        held = np.zeros(self.shares.shape[1])
        for fold in range(INNER_FOLDS):
            test = fold_of_row == fold
            related = ~self.validates & np.isin(self.clusters, self.clusters[test])
            train = ~test & ~related
            if test.any() and len(np.unique(self.classes[train])) > 1:
                splits.append(Split(np.flatnonzero(train), np.flatnonzero(test)))
                held += self.shares[test].sum(axis=0)
            enough = held.sum() >= ENOUGH_ROWS and held.min() >= ENOUGH_OF_EACH_CLASS
            if enough or len(splits) * len(held) >= ENOUGH_FITS:
                break
        return splits if np.count_nonzero(held) > 1 else []


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class HeldOut:
    """Decisions on rows that the deciding model had not seen."""

    rows: np.ndarray
    decisions: np.ndarray  # one column for each of `Targets.scored`

    @staticmethod
    def gather(splits: Sequence[Split], decisions: Sequence[np.ndarray]) -> "HeldOut":
        return HeldOut(np.concatenate([split.test for split in splits]), np.concatenate(decisions))
