"""Fits every plan in every fold, on one core or several, with the same result."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sasi.data.targets import Split, Targets
from sasi.errors import SasiError
from sasi.evaluation.splits import Folds
from sasi.features.texts import Texts
from sasi.models.model import Model, Predictions
from sasi.papers.networks import Network
from sasi.progress import log, track
from sasi.training.plan import Plan
from sasi.training.pool import Pool
from sasi.training.students import train

_BATCH_TEXTS = 6000
# A test file up to this size keeps its features for all methods. A larger one is streamed.
_MOST_KEPT_TEST_TEXTS = 20_000
# Starting workers and sending them the texts takes a second or two, and the first fold,
# by which the others are judged, is the slowest.
_SECONDS_WORTH_WORKERS = 8.0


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
    expansion: dict[str, Any] | None
    notes: list[str]
    model: Model | None


Outcome = FoldResult | str  # or why there is none


@dataclass(frozen=True)
class _Work:
    """All that a worker needs. It leaves the files' other columns behind."""

    runs: Sequence[Run]
    texts: Texts
    targets: Targets
    test_texts: Texts

    def fit(self, run: Run, split: Split, keep_model: bool) -> Outcome:
        texts, targets = self.texts.take(split.train), self.targets.take(split.train)
        try:
            with _holding_notes() as notes:
                model = train(run.plan, texts, targets, run.pool)
                parts = self._predict(model, split.test)
        except SasiError as error:
            if run.optional:
                return str(error)
            raise SasiError(f"{run.name}: {error}") from None
        return FoldResult(
            np.concatenate([part.classes for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
            model.record.get("expansion"),
            notes,
            model if keep_model else None,
        )

    def _predict(self, model: Model, rows: np.ndarray) -> list[Predictions]:
        if self.test_texts is not self.texts and len(rows) > _MOST_KEPT_TEST_TEXTS:
            return [model.predict(self.test_texts.take(rows).rows)]
        batches = np.split(rows, range(_BATCH_TEXTS, len(rows), _BATCH_TEXTS))
        return [model.predict_texts(self.test_texts.take(batch)) for batch in batches]

    def fit_all(self, split: Split, keep_models: bool) -> list[Outcome]:
        with _one_blas_thread():
            return [self.fit(run, split, keep_models) for run in self.runs]


def fit_folds(
    runs: Sequence[Run], folds: Folds, jobs: int | None, keep_models: bool
) -> list[list[Outcome]]:
    """For each run, its outcome in each split. Models are kept from the first repeat only."""
    work = _Work(runs, folds.training.texts, folds.training.targets, folds.testing.texts)
    with _holding_notes():
        learners = [run.plan.recipe().learner for run in runs]
    if any(isinstance(learner, Network) for learner in learners):
        jobs = 1  # PyTorch takes all cores itself, and its result depends on how many it gets
    kept = len(folds.names) * keep_models
    tasks = [(split, index < kept) for index, split in enumerate(folds.splits)]
    outcomes = list(track(_outcomes(work, tasks, jobs), "Fitting", len(tasks) * len(runs)))
    return [outcomes[run :: len(runs)] for run in range(len(runs))]


def _outcomes(work: _Work, tasks: list[tuple[Split, bool]], jobs: int | None) -> Iterator[Outcome]:
    """The first fold runs here. It computes the label-free features, which workers then share."""
    for done, task in enumerate(tasks, 1):
        started = time.process_time()
        with _one_blas_thread():
            yield from (work.fit(run, *task) for run in work.runs)
        rest = tasks[done:]
        if (workers := _workers(jobs, len(rest), time.process_time() - started)) > 1:
            from joblib import Parallel, delayed

            for pool in (run.pool for run in work.runs if run.pool):
                pool.memo.clear()  # it is about this fold, and of no use to a worker
            parallel = Parallel(workers, return_as="generator", mmap_mode="c", batch_size=1)
            for outcomes in parallel(delayed(work.fit_all)(*task) for task in rest):
                yield from outcomes
            return


def _workers(jobs: int | None, tasks: int, seconds_each: float) -> int:
    # Every worker would load an encoder of its own.
    if (
        jobs is None
        and tasks * seconds_each > _SECONDS_WORTH_WORKERS
        and "torch" not in sys.modules
    ):
        from joblib import cpu_count

        jobs = cpu_count(only_physical_cores=True)
    return min(jobs or 1, tasks)


def _one_blas_thread() -> threadpool_limits:
    """The last bits of a matrix product depend on how many threads share it."""
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be held)

    return threadpool_limits(1, "blas")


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
