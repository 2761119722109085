"""A line from a pipe is answered before the next one is written."""

import json
import os
import subprocess
import sys
import threading

import pytest

from sasi.files.inputs import as_inputs
from tests.files.test_overwriting import with_sasi
from tests.scoring.files import train

TEXTS = ["Oh good, it leaks.", "Fine", "It cost $1,000."]


@pytest.mark.parametrize(
    ("header", "line"),
    [("", "{}\n"), ("", '{{"text": "{}"}}\n'), ("n,text\n", '1,"{}"\n'), ("text\tn\n", "{}\t1\n")],
    ids=["plain", "jsonl", "csv", "tsv"],
)
def test_score_answers_each_line_as_it_arrives(sasi, header, line):
    train(sasi)
    command = [sys.executable, "-m", "sasi", "score", "model.sasi", "-", "--jobs", "1"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=with_sasi(), **pipes) as run:
        (watchdog := threading.Timer(60, run.kill)).start()
        try:
            run.stdin.write(header.encode())
            for text in TEXTS:
                run.stdin.write(line.format(text).encode())
                assert json.loads(run.stdout.readline())["text"] == text
            run.stdin.close()
            assert run.stdout.read() == b"" and run.wait() == 0
        finally:
            watchdog.cancel()


@pytest.mark.parametrize(
    "parts",
    [["n,text\n", "1,a\n"], ["[\n", '{"text": "a"}]'], ['{"te', 'xt": "a"}\n'], ["\n", "a\n"]],
)
def test_a_slow_writer_changes_no_reading(monkeypatch, parts):
    source, sink = os.pipe()
    os.write(sink, parts[0].encode())
    threading.Timer(0.2, lambda: (os.write(sink, parts[1].encode()), os.close(sink))).start()
    with os.fdopen(source) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert [row for x in as_inputs("-")[0].chunks() for row in x.read().rows] == [{"text": "a"}]


def test_a_chunk_says_when_the_pipe_has_no_more(monkeypatch):
    source, sink = os.pipe()
    with os.fdopen(source) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        chunks = as_inputs("-")[0].chunks()
        os.write(sink, b"one\n")
        assert next(chunks).drained
        os.write(sink, b"two\n")
        os.close(sink)
        assert [chunk.drained for chunk in chunks] == [False]
