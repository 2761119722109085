"""Fits every plan in every fold, on one core or several, with the same result."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from sasi.cores import on_cores
from sasi.data.targets import Split
from sasi.errors import SasiError
from sasi.evaluation.splits import Folds, copies_of
from sasi.features.texts import Texts
from sasi.models.model import Model, Predictions, has_seen
from sasi.models.pipeline import Pipeline
from sasi.progress import log, track
from sasi.training.plan import Plan
from sasi.training.pool import Pool
from sasi.training.seed import Seed
from sasi.training.students import train

_BATCH_TEXTS = 6000
# A test file up to this size keeps its features for all methods. A larger one is streamed.
_MOST_KEPT_TEST_TEXTS = 20_000


@dataclass(frozen=True)
class Run:
    name: str
    plan: Plan
    pool: Pool | None
    optional: bool  # whether the others go on if this one cannot be fitted


@dataclass(frozen=True)
class FoldResult:
    """What one run made of one fold."""

    classes: np.ndarray
    probabilities: np.ndarray
    notes: list[str]
    expansion: dict[str, Any] | None = None
    model: Model | None = None
    known: Sequence[int] = ()  # test rows that a pretrained model had learned before this fold


Outcome = FoldResult | str  # or why there is none


@dataclass(frozen=True)
class _FoldWork:
    """All that a worker needs. It leaves the files' other columns behind."""

    runs: Sequence[Run]
    seed: Seed
    test_texts: Texts

    def fit(self, run: Run, seed: Seed, split: Split, keep_model: bool) -> Outcome:
        try:
            with _holding_notes() as notes:
                model = train(run.plan, seed, run.pool)
                parts = self._predict(model, split.test)
        except SasiError as error:
            if run.optional:
                return str(error)
            raise SasiError(f"{run.name}: {error}") from error.__cause__
        return FoldResult(
            np.concatenate([part.classes for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
            notes,
            model.record.get("expansion"),
            model if keep_model else None,
            () if isinstance(model, Pipeline) else self._known(model, seed, split.test),
        )

    def _known(self, model: Model, seed: Seed, rows: np.ndarray) -> list[int]:
        texts = self.test_texts.take(rows)
        return rows[has_seen(model, texts) & ~copies_of(seed.texts, texts)].tolist()

    def _predict(self, model: Model, rows: np.ndarray) -> list[Predictions]:
        if self.test_texts is not self.seed.texts and len(rows) > _MOST_KEPT_TEST_TEXTS:
            return [model.predict(self.test_texts.take(rows).rows)]
        batches = np.split(rows, range(_BATCH_TEXTS, len(rows), _BATCH_TEXTS))
        return [model.predict(self.test_texts.take(batch)) for batch in batches]

    def fit_all(self, task: tuple[Split, bool]) -> list[Outcome]:
        seed = self.seed.take(task[0].train)
        return [self.fit(run, seed, *task) for run in self.runs]


def fit_folds(
    runs: Sequence[Run], folds: Folds, jobs: int | None, keep_models: bool
) -> list[list[Outcome]]:
    """For each run, its outcome in each split. Models are kept from the first repeat only."""
    # A product's last bits depend on its threads, and SciPy's BLAS can be limited only once loaded.
    import scipy.linalg  # noqa: F401

    seed = Seed(folds.training.texts, folds.training.targets)
    tasks = [(split, keep_models and n < len(folds.names)) for n, split in enumerate(folds.splits)]
    with _holding_notes():
        # These stay in this process: a network's result depends on how many cores it gets.
        threaded = [run.plan.threaded for run in runs]
    found: dict[int, list[Outcome]] = {}
    for stays in sorted(set(threaded), reverse=True):
        chosen = [index for index, flag in enumerate(threaded) if flag == stays]
        work = _FoldWork([runs[index] for index in chosen], seed, folds.testing.texts)
        steps = on_cores(work.fit_all, tasks, 1 if stays else jobs)
        by_run = zip(*track(steps, "Fitting folds", len(tasks)), strict=True)
        found |= dict(zip(chosen, map(list, by_run), strict=True))
    return [found[index] for index in range(len(runs))]


@contextmanager
def _holding_notes() -> Iterator[list[str]]:
    """Collect the library's notes, which every fold would otherwise repeat."""
    notes: list[str] = []

    def hold(record: logging.LogRecord) -> bool:
        notes.append(record.getMessage())
        return False

    level = log.level
    log.setLevel(logging.INFO)
    log.addFilter(hold)
    try:
        yield notes
    finally:
        log.removeFilter(hold)
        log.setLevel(level)
