"""The rows that expansion adds to a seed: by a seed row's opening, and by a model's scores."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sasi.data.dataset import NEIGHBOUR, OPENING, SOFT_SOURCES
from sasi.data.targets import Targets
from sasi.features.texts import Texts
from sasi.training.pool import Pool
from sasi.training.teacher import Teacher


@dataclass(frozen=True)
class Round:
    """Rows that were added together. The arrays run in step with the texts."""

    texts: Texts
    sources: np.ndarray
    classes: np.ndarray
    levels: np.ndarray
    scores: np.ndarray  # texts x classes
    weights: np.ndarray
    finders: np.ndarray  # the seed row that found each, or -1

    def __len__(self) -> int:
        return len(self.texts)

    def add_to(self, targets: Targets) -> Targets:
        soft = np.isin(self.sources, SOFT_SOURCES)[:, None]
        shares = np.where(soft, self.scores, np.eye(self.scores.shape[1])[self.classes])
        added = np.ones(len(self), bool)
        more = Targets(
            targets.reading, shares, self.weights, self.levels, np.arange(len(self)), added, ~added
        )
        grown = targets.extend(more)
        # A found row carries its finder's label, so it must leave a fold's training rows with it.
        own = grown.clusters[len(targets) :]
        clusters = np.where(self.finders >= 0, targets.clusters[self.finders], own)
        return replace(grown, clusters=np.concatenate([targets.clusters, clusters]))


@dataclass(frozen=True)
class Additions:
    stopped: str  # why, in words that stay the same from fold to fold
    rounds: list[Round] = field(default_factory=list)
    seed_scores: np.ndarray | None = None  # the teacher's, out of fold
    findings: dict[str, Any] = field(default_factory=dict)

    def grow(self, texts: Texts, targets: Targets) -> tuple[Texts, Targets]:
        for added in filter(len, self.rounds):
            texts, targets = texts.extend(added.texts), added.add_to(targets)
        return texts, targets

    def record(self, class_names: tuple[Any, ...]) -> dict[str, Any]:
        """The audit trail, as plain JSON."""
        rounds = [
            {
                "round": number,
                "rows": len(added),
                "sources": dict(Counter(added.sources.tolist())),
                "classes": {
                    str(name): int((added.classes == index).sum())
                    for index, name in enumerate(class_names)
                },
                "weight": round(float(added.weights.sum()), 1),
            }
            for number, added in enumerate(self.rounds, 1)
        ]
        return {
            **self.findings,
            "rounds": rounds,
            "added_rows": sum(map(len, self.rounds)),
            "stopped": self.stopped,
        }


# Of its finder's weight. A scored row needs no discount: its soft label says how unsure it is.
_AGREED_WEIGHT = 0.3


def by_opening(
    pool: Pool, seed: Texts, targets: Targets, teacher: Teacher | None, agreed: bool
) -> Round:
    """Hits and their neighbours, each at its finder's label; if `agreed`, where the model's too."""
    hits, finders = pool.hits.found_by(seed, targets.classes)
    wanted = pool.open_to(seed, pool.hits.texts)[hits] & (targets.weights[finders] > 0)
    hits, finders = hits[wanted], finders[wanted]
    scores = np.full((len(hits), targets.shares.shape[1]), np.nan)
    if teacher and len(hits):
        scores = teacher.score(pool.hits.texts.take(hits))
        if agreed:
            same = teacher.calibration.classes(scores) == targets.classes[finders]
            hits, finders, scores = hits[same], finders[same], scores[same]
    return Round(
        pool.hits.texts.take(hits),
        np.where(pool.hits.is_neighbour[hits], NEIGHBOUR, OPENING),
        targets.classes[finders],
        targets.levels[finders],
        scores,
        targets.weights[finders] * (_AGREED_WEIGHT if agreed else 1),
        finders,
    )


def by_score(
    texts: Texts, scores: np.ndarray, teacher: Teacher, source: str, positive_share: float
) -> Round:
    """Texts with the teacher's scores, and labels that are positive for at most that share."""
    calibration, seed = teacher.calibration, teacher.seed
    classes, levels = calibration.classes(scores), np.zeros(len(texts), int)
    if (positive := seed.reading.positive) is not None:
        if seed.prior[positive] <= 0.5:  # a reader of the file may know it only as the rarer class
            positive_share = min(positive_share, 0.5)
        ranked = np.argsort(-scores[:, positive], kind="stable")
        classes[ranked[int(positive_share * len(texts)) :]] = 1 - positive
        highest = np.where(classes == positive, 1, np.nextafter(calibration.threshold, 0))
        levels = calibration.levels(np.minimum(scores[:, positive], highest))
    weight = seed.weights[seed.weights > 0].mean()
    sources, weights, finders = (np.full(len(texts), value) for value in (source, weight, -1))
    return Round(texts, sources, classes, levels, scores, weights, finders)
