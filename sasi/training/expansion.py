"""Grows a seed from a pool, with whatever models it is handed.

Round 1 adds the opening hits that the teacher agrees with. Round 2 adds the sample, with the
teacher's scores as soft labels. Fitting the teacher again on its own labels only made it worse.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sasi.data.dataset import CONFIDENT, TEACHER
from sasi.data.labels import LabelReading
from sasi.data.targets import Targets
from sasi.features.texts import Texts
from sasi.models.methods import BASELINES, Recipe
from sasi.progress import log
from sasi.training.plan import Plan
from sasi.training.pool import FEWEST_TEXTS, Pool
from sasi.training.rounds import Additions, Round, by_opening, by_score
from sasi.training.seed import Seed
from sasi.training.teacher import Fit, Teacher, find_teacher, validated_method

_MOST_OF_EACH = 1000
# A text is unlike the seed if it is more so than all but this share of the seed's own.
_OUTLYING = 0.05
_IN_SEED = LabelReading("classes", (0, 1), 1)


def like_seed(sample: Texts, seed: Texts, clusters: np.ndarray, fit: Fit) -> np.ndarray:
    """Train a model to tell the seed from the sample, and flag the texts that fool it."""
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
class Loop:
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
        if share is None and teacher.seed.reading.positive is not None:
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
    if (
        lesson := (pool, repr(plan.expansion), plan.prevalence, plan.random_state)
    ) not in seed.lessons:
        seed.lessons[lesson] = _loop(plan, seed, pool)
    loop = seed.lessons[lesson]
    if plan.expansion.strategy == "opening":
        found = by_opening(pool, texts, targets, loop.teacher if loop else None, agreed=False)
        return Additions("the search is done", [found])
    if loop and (alone := validated_method(plan, pool.counts, texts, targets)):
        return loop.grow(alone)
    return Additions("a class of the seed is too small to check a gain")


def _loop(plan: Plan, seed: Seed, pool: Pool) -> Loop | None:
    if not (teacher := find_teacher(plan, seed, pool)):
        return None
    quick = partial(validated_method, Plan(random_state=plan.random_state), pool.counts)
    return Loop(pool, seed.texts, teacher, plan.expansion.teacher, quick, plan.prevalence)
