"""Against a real scheduler and worker processes, all on loopback."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.scoring.files import numbered, train, write

distributed = pytest.importorskip("distributed", reason="the 'dask' extra is not installed")

_WORKER = """
import asyncio, sys, distributed
async def serve():
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with distributed.Worker(sys.argv[1], nthreads=1, **local) as worker:
        await worker.finished()
asyncio.run(serve())
"""


@pytest.fixture
def cluster(tmp_path_factory):
    """The scheduler's address, and a function that starts a worker in a folder of its own."""
    workers = []

    def start_worker():
        command = [sys.executable, "-c", _WORKER, local.scheduler_address]
        folder = tmp_path_factory.mktemp("worker")
        workers.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        return workers[-1]

    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", **quiet) as local:
        yield local.scheduler_address, start_worker
        for worker in workers:
            worker.kill()
            worker.wait()


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_two_workers_run_the_built_in_detector(sasi, cluster, encoder):
    address, start_worker = cluster
    for name in "abc":
        Path(f"{name}.txt").write_text(f"Thanks for losing parcel {name}.\nIt boils.\n")
    assert not sasi("score", "builtin", "?.txt", "--out", "here/").code
    for _ in range(2):
        start_worker()
    assert not sasi("score", "builtin", "?.txt", "--out", "there/", "--scheduler", address).code
    assert len(contents("here")) == 3 and contents("there") == contents("here")


def test_a_killed_worker_and_a_late_one_give_the_one_core_output(sasi, cluster):
    address, start_worker = cluster
    for n, rows in enumerate([10, 10, 10_000, 10]):
        write(f"in/{n}.jsonl", numbered(rows, start=n))
    command = ["score", train(sasi), "in/*.jsonl", "--sentences", "--json"]
    expected = sasi(*command, "--out", "one/", "--jobs", 1).json

    def replace_in_mid_file(worker):
        while not list(Path("scored").glob(".2.jsonl.*.part")) and worker.poll() is None:
            time.sleep(0.005)
        worker.kill()
        worker.wait()
        left = list(contents("scored"))
        start_worker()
        return left

    command += ["--out", "scored", "--scheduler", address]
    with ThreadPoolExecutor(1) as background:
        worker = start_worker()
        killing = background.submit(replace_in_mid_file, worker)
        try:
            run = sasi(*command)
        finally:
            worker.kill()
    assert "2.jsonl" not in killing.result() and any(".part" in n for n in killing.result())
    assert contents("scored") == contents("one")
    assert run.json | {"skipped_files": 0} == expected  # Dask may run a finished task again

    assert sasi(*command).json == expected | {"skipped_files": 4}
    write("in/1.jsonl", [5])
    run = sasi(*command)
    assert run.code == 2 and "error: in/1.jsonl, line 1" in run.err


def test_an_absent_scheduler_gives_a_message(sasi, monkeypatch):
    monkeypatch.setattr("sasi.scoring.cluster.CONNECT_SECONDS", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        path = write("in.jsonl", numbered(1))
        run = sasi("score", train(sasi), path, "--out", "scored", "--scheduler", address)
    assert run.code == 2 and "cannot reach a Dask scheduler" in run.err
