import multiprocessing
import os
import threading
from contextlib import closing
from pathlib import Path

import pytest

from sasi import cores
from sasi.errors import SasiError
from tests.scoring.files import numbered, read, train, write


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr("sasi.files.lines.CHUNK_ROWS", 50)


@pytest.mark.parametrize("options", [["--sentences"], ["--top", 10]])
def test_any_number_of_jobs_writes_the_same_bytes(sasi, options):
    model, path = train(sasi), write("in.jsonl", numbered(500) * 2)
    for jobs in (1, 2):
        sasi("score", model, path, "--out", f"{jobs}.csv", "--jobs", jobs, *options)
    assert Path("1.csv").read_bytes() == Path("2.csv").read_bytes()
    assert read("2.csv")[-1].get("source_row") == (None if "--top" in options else "1000")


def test_workers_that_cannot_be_forked_give_the_same_rows(sasi, monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    command = ["score", train(sasi), write("in.jsonl", numbered(200)), "--jobs"]
    assert sasi(*command, 2).rows == sasi(*command, 1).rows


def test_the_first_error_is_reported_and_the_earlier_output_stays(sasi):
    model, path = train(sasi), write("in.jsonl", [*numbered(200), 5])
    Path("later.csv").write_text("no,usual\nname,here\n")
    Path("out.jsonl").write_text("earlier")
    alone, shared = (
        sasi("score", model, path, "later.csv", "--out", "out.jsonl", "--jobs", n, "--force")
        for n in (1, 2)
    )
    assert alone == shared and shared.code == 2 and "in.jsonl, line 201" in shared.err
    assert Path("out.jsonl").read_text() == "earlier" and not list(Path().glob(".*.part"))


def test_a_small_input_starts_no_workers(sasi, monkeypatch):
    monkeypatch.delattr(cores, "_on_workers")
    assert len(sasi("score", train(sasi), write("in.jsonl", numbered(60))).rows) == 60


def test_reading_waits_for_the_writer_and_workers_end_with_it():
    pieces = iter(range(-1, -100, -1))
    others = set(multiprocessing.active_children())
    with closing(cores.on_cores(abs, pieces, 2)) as results:
        assert next(results) == 1
        assert len(set(multiprocessing.active_children()) - others) == 2
    assert len(list(pieces)) > 90
    assert set(multiprocessing.active_children()) <= others


def test_a_worker_that_dies_gives_a_message():
    with pytest.raises(SasiError, match="worker process was killed"):
        list(cores.on_cores(os._exit, [1, 1], 2))
