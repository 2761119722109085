"""Scores files on a Dask cluster, one task a file, with the `dask` extra."""

import logging
import pickle
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import closing
from typing import Any

from sasi import __version__
from sasi.errors import SasiError, import_extra
from sasi.progress import log, track
from sasi.scoring.batch import Totals, score_piece
from sasi.scoring.folder import Task
from sasi.scoring.sources import Job

CONNECT_SECONDS = 10
_RESUME = "run the command again, which skips the finished files"


def score_on_cluster(job: Job, tasks: Sequence[Task], address: str) -> Totals:
    dask = import_extra("dask", "dask", "`scheduler=`")
    distributed = import_extra("distributed", "dask", "`scheduler=`")
    for source in (task.source for task in tasks):  # a worker's note on the columns would be lost
        with closing(source.chunks(strict=source.first)) as chunks:
            next(chunks, None)
    # The model is the one large thing in the graph, and is meant to be there.
    settings = {"distributed.admin.large-graph-warning-threshold": "4GB"}
    quiet = distributed.utils.silence_logging_cmgr(logging.CRITICAL)  # it logs tracebacks
    with dask.config.set(settings), quiet, _connect(distributed, address) as client:
        if not client.nthreads():
            log.info(f"{address} has no worker yet; waiting for one")
        # As a task's result, not scattered: each worker fetches it once, whenever it joins, the
        # scheduler can make it again if its holders die, and it goes when this client does.
        shared = client.submit(pickle.loads, pickle.dumps(job), pure=False)
        futures = client.map(score_file, tasks, job=shared, pure=False)
        totals = Totals.of(job)
        try:
            for future in track(futures, "Scoring files", len(futures)):
                totals.add(future.result())
                future.release()  # or Dask would run it again if its worker died
        except distributed.KilledWorker as error:
            name = tasks[futures.index(future)].source.name
            raise SasiError(
                f"{name}: several workers died on it; see their logs, check that they have "
                f"sasi {__version__} and enough memory, and {_RESUME}"
            ) from error
        except CancelledError as error:
            raise SasiError(f"lost the scheduler at {address}; start it and {_RESUME}") from error
        except ImportError as error:
            raise SasiError(
                f"a worker lacks {error.name}; install it there, and {_RESUME}"
            ) from error
    return totals


def _connect(distributed: Any, address: str) -> Any:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SasiError(
            f"cannot reach a Dask scheduler at {address} ({error}); start one with "
            "`dask scheduler`, and give the address that it shows"
        ) from error


def score_file(task: Task, job: Job) -> Totals:
    """On a worker. It is safe to run twice, as Dask does when a worker dies."""
    if task.recipe["sasi"] != __version__:
        raise SasiError(f"a worker has sasi {__version__}; install {task.recipe['sasi']} there")
    if not task.output.parent.is_dir():
        raise SasiError(
            f"a worker cannot see {task.output.parent}; keep the inputs and `out=` on a file "
            "system that all machines share, under the same paths"
        )
    task = task.with_input_hashed()
    results = (score_piece(job, piece) for piece in task.pieces(job))
    return task.earlier_totals(job) or task.write(job, results)
