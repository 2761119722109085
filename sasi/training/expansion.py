"""Grows a seed from a pool, by self-training.

Round 1 adds the opening hits that the teacher agrees with. Round 2 adds the sample, with the
teacher's scores as soft labels. Fitting the teacher again on its own labels only made it worse.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sasi.data.labelled import CONFIDENT, NEIGHBOUR, OPENING, SOFT_SOURCES, TEACHER
from sasi.data.labels import LabelScheme
from sasi.data.targets import Targets
from sasi.features.texts import Texts
from sasi.models.methods import BASELINES, Recipe
from sasi.progress import log
from sasi.training.plan import Plan
from sasi.training.pool import FEWEST_TEXTS, Pool
from sasi.training.seed import Seed
from sasi.training.teacher import Fit, Teacher, find_teacher, validated_method


@dataclass(frozen=True)
class Round:
    """Rows that were added together. The arrays are parallel to the texts."""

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
            targets.scheme, shares, self.weights, self.levels, np.arange(len(self)), added, ~added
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


# Times the weight of the seed row that found it. A soft label needs no such discount.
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
    if (positive := seed.scheme.positive) is not None:
        if seed.prior[positive] <= 0.5:  # a reader of the file may know it only as the rarer class
            positive_share = min(positive_share, 0.5)
        ranked = np.argsort(-scores[:, positive], kind="stable")
        classes[ranked[int(positive_share * len(texts)) :]] = 1 - positive
        highest = np.where(classes == positive, 1, np.nextafter(calibration.threshold, 0))
        levels = calibration.levels(np.minimum(scores[:, positive], highest))
    weight = seed.weights[seed.weights > 0].mean()
    sources, weights, finders = (np.full(len(texts), value) for value in (source, weight, -1))
    return Round(texts, sources, classes, levels, scores, weights, finders)


_MOST_OF_EACH = 1000
# A text is unlike the seed if it is more so than all but this share of the seed's own.
_OUTLYING = 0.05
_IN_SEED = LabelScheme("classes", (0, 1), 1)


def like_seed(sample: Texts, seed: Texts, clusters: np.ndarray, fit: Fit) -> np.ndarray:
    """Train a model to tell the seed from the sample, and flag the texts that pass for the seed."""
    own = np.arange(0, len(seed), 1 + len(seed) // _MOST_OF_EACH)
    others = np.arange(min(len(sample), _MOST_OF_EACH))
    targets = Targets.of(_IN_SEED, [0] * len(others), others).extend(
        Targets.of(_IN_SEED, [1] * len(own), clusters[own])
    )
    judge = fit(sample.take(others).extend(seed.take(own)), targets)
    if judge is None:
        return np.ones(len(sample), bool)
    likeness, rows, held = judge.decide(sample)[:, 0], judge.held.rows, judge.held.decisions[:, 0]
    in_seed = rows >= len(others)
    likeness[rows[~in_seed]] = held[~in_seed]
    return likeness >= np.quantile(held[in_seed], _OUTLYING)


_CHANCE = 0.5
_LEAST_GAIN = 0.005  # of AUC; a student falls about this much short of its teacher


@dataclass
class SelfTraining:
    """One seed's rounds. Each is worked out once, and serves every student."""

    pool: Pool = field(repr=False)
    seed: Texts
    teacher: Teacher
    name: str | None  # of a teacher that the user chose: it reads its budget, and no hits besides
    fit: Fit  # of a quick method
    prevalence: float | None

    def grow(self, alone: Teacher) -> Additions:
        """The rows for a student, given how it does in the seed's folds on its own."""
        pool, teacher = self.pool, self.teacher
        findings: dict[str, Any] = {
            "teacher": self.name,
            "sample": len(pool.sample),
            "auc": {"alone": round(alone.auc, 3), "teacher": round(teacher.auc, 3)},
        }
        if teacher.auc < max(alone.auc, _CHANCE) + _LEAST_GAIN:
            return Additions("the seed's folds show no gain", self._hits, findings=findings)
        if len(self._wanted) < self._fewest:
            stopped = f"fewer than {self._fewest} of the corpus's {pool.unit} are like the seed's"
            return Additions(stopped, self._hits, findings=findings)
        return replace(self._taught, findings=findings | self._taught.findings)

    @property
    def _fewest(self) -> int:
        """A very small budget is the user's own choice."""
        half = (len(self.pool.sample) + 1) // 2
        return FEWEST_TEXTS if self.pool.is_whole else min(FEWEST_TEXTS, half)

    @cached_property
    def _hits(self) -> list[Round]:
        if self.name:
            return []
        return [by_opening(self.pool, self.seed, self.teacher.seed, self.teacher, agreed=True)]

    @cached_property
    def _wanted(self) -> np.ndarray:
        sample = self.pool.sample
        wanted = self.pool.open_to(self.seed, sample)
        for hits in self._hits:
            wanted &= ~np.isin(sample.fingerprints, hits.texts.fingerprints)
        rows = np.flatnonzero(wanted)
        if len(rows) < self._fewest:
            return rows
        return rows[like_seed(sample.take(rows), self.seed, self.teacher.seed.clusters, self.fit)]

    @cached_property
    def _taught(self) -> Additions:
        pool, teacher, share, findings = self.pool, self.teacher, self.prevalence, {}
        if not pool.is_whole:
            log.info(f"Scoring a sample: {len(pool.sample):,} of the {pool.size:,} {pool.unit}.")
        texts = pool.sample.take(self._wanted)
        scores = teacher.score(texts)
        if share is None and teacher.seed.scheme.positive is not None:
            share = findings["estimated_prevalence"] = round(teacher.positive_share(scores), 3)
        scored = by_score(texts, scores, teacher, TEACHER if self.name else CONFIDENT, share or 1)
        read = "corpus" if pool.is_whole else "budget" if self.name else "sample"
        return Additions(
            f"the {read} is used up", [*self._hits, scored], teacher.seed_scores, findings
        )


def expand(plan: Plan, seed: Seed, pool: Pool) -> Additions:
    """The rows to add for the plan's method, and why there are no more."""
    additions = _expand(plan, seed, pool)
    findings = {"strategy": plan.expansion.strategy, "corpus": pool.size, "unit": pool.unit}
    return replace(additions, findings=findings | additions.findings)


def _expand(plan: Plan, seed: Seed, pool: Pool) -> Additions:
    texts, targets, recipe = seed.texts, seed.for_inner_folds(), plan.recipe()
    if plan.expansion.strategy == "none":
        return Additions("the strategy is none")
    if plan.method in BASELINES:
        return Additions("the method learns nothing from text")
    if not isinstance(recipe, Recipe):
        return Additions("the method takes no added rows")
    if targets.added.any():
        return Additions("the seed is expanded already")
    key = pool, repr(plan.expansion), plan.prevalence, plan.random_state
    if key not in seed.expansions:
        seed.expansions[key] = _self_training(plan, seed, pool)
    rounds = seed.expansions[key]
    if plan.expansion.strategy == "opening":
        found = by_opening(pool, texts, targets, rounds.teacher if rounds else None, agreed=False)
        return Additions("the search is done", [found])
    if rounds and (alone := validated_method(plan, pool.counts, texts, targets)):
        return rounds.grow(alone)
    return Additions("a class of the seed is too small to check a gain")


def _self_training(plan: Plan, seed: Seed, pool: Pool) -> SelfTraining | None:
    if not (teacher := find_teacher(plan, seed, pool)):
        return None
    quick = partial(validated_method, Plan(random_state=plan.random_state), pool.counts)
    return SelfTraining(pool, seed.texts, teacher, plan.expansion.teacher, quick, plan.prevalence)
