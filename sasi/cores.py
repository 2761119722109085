"""Runs a function over pieces, on one core or many. Results and errors come in their order."""

import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from sasi.errors import SasiError
from sasi.progress import tracker

T = TypeVar("T")
R = TypeVar("R")

_WORTH_WORKERS = 1.0  # seconds of work; starting them takes about a third of that
_MOST_LOOKED_AHEAD = 32  # pieces
_QUEUED_PER_WORKER = 3
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Or glibc gives each batch's memory back to the system, and faults it in again for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}

_work: Callable[[Any], Any]  # in a worker


def on_cores(
    work: Callable[[T], R], pieces: Iterable[T], jobs: int | None, threaded: bool = False
) -> Generator[R, None, None]:
    """Like `map`. Each worker gets `work`, and so the model that it holds, only once.

    With `jobs` None, use all cores if the first piece shows that there is enough to do. Work that
    is `threaded` spreads over the cores by itself, and so stays in this process. Nothing is read
    past a piece that is `drained` until its result is out, since its writer may be waiting.
    """
    steps = _with_error_in_turn(pieces)
    with threadpool_limits(1, "blas"):
        if jobs == 1 or (jobs is None and threaded):
            yield from (_take(work, step) for step in steps)
            return
        enough = 2
        if jobs is None:
            started = time.process_time()
            yield from (_take(work, step) for step in islice(steps, 1))
            pace = max(time.process_time() - started, _WORTH_WORKERS / _MOST_LOOKED_AHEAD)
            enough += int(_WORTH_WORKERS / pace)
        ahead: deque[T | SasiError] = deque()
        for step in steps:
            ahead.append(step)
            if _is_drained(step):
                yield from (_take(work, ahead.popleft()) for _ in range(len(ahead)))
            elif len(ahead) == enough:
                break
        workers = 1 if len(ahead) < enough else jobs or _cores()
        steps = chain((ahead.popleft() for _ in range(len(ahead))), steps)
        if workers == 1:
            yield from (_take(work, step) for step in steps)
        else:
            yield from _on_workers(work, steps, workers, threaded)


def _is_drained(step: Any) -> bool:
    return getattr(step, "drained", False)


def _with_error_in_turn(pieces: Iterable[T]) -> Iterator[T | SasiError]:
    """Reading runs ahead, but its error must wait for those of earlier pieces."""
    try:
        yield from pieces
    except SasiError as error:
        yield error


def _take(work: Callable[[T], R], step: T | SasiError) -> R:
    if isinstance(step, SasiError):
        raise step
    return work(step)


def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()


def _on_workers(
    work: Callable[[T], R], steps: Iterator[T | SasiError], workers: int, threaded: bool
) -> Iterator[R]:
    queued: deque[Future[R]] = deque()
    with _pool(work, workers, threaded) as pool:
        try:
            for step in steps:
                queued.append(pool.submit(_take_in_worker, step))
                while len(queued) >= (1 if _is_drained(step) else _QUEUED_PER_WORKER * workers):
                    yield queued.popleft().result()
            while queued:
                yield queued.popleft().result()
        except BrokenExecutor as error:
            raise SasiError(
                "a worker process was killed, perhaps for lack of memory; try fewer `jobs=`"
            ) from error
        finally:
            for future in queued:
                future.cancel()


@contextmanager
def _pool(work: Callable[[Any], Any], workers: int, threaded: bool) -> Iterator[Executor]:
    # joblib's executor, since its `Parallel` runs ahead of a slow writer without bound.
    from joblib.externals.loky import ProcessPoolExecutor

    # Through a file: a model would fill the pipe to each worker, and they would start one by one.
    with tempfile.TemporaryDirectory(prefix="sasi-") as private:
        path = Path(private) / "work"
        path.write_bytes(pickle.dumps(work))
        with ProcessPoolExecutor(
            workers,
            initializer=_start_worker,
            initargs=(path, os.getpid()),
            **_way_to_start(threaded),
        ) as pool:
            yield pool


def _way_to_start(threaded: bool) -> dict[str, Any]:
    """Forking saves each worker half a second of imports, but is not safe everywhere."""
    if sys.platform == "linux" and threading.active_count() == 1 and not threaded:
        return {"context": multiprocessing.get_context("fork")}
    return {"env": _ONE_THREAD | _KEEP_MEMORY}


def _start_worker(path: Path, parent: int) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_end_with, args=(parent, path.parent), daemon=True).start()
    tracker.set(None)
    _work = pickle.loads(path.read_bytes())


def _end_with(parent: int, private: Path) -> None:
    """A parent that is killed cannot stop its workers, which would hold its pipes open."""
    while os.getppid() == parent:
        time.sleep(0.5)
    shutil.rmtree(private, ignore_errors=True)
    os._exit(1)


def _take_in_worker(step: Any) -> Any:
    return _take(_work, step)
