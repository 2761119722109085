"""`sasi serve`, in a process of its own on the loopback address."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

import sasi as library
from sasi.web.service import LARGEST_BODY, MOST_TEXTS
from tests.samples import SEED

MOCK, KEY = "Thanks for losing my parcel.", "k" * 20


@contextmanager
def served(*arguments, **variables):
    command = [sys.executable, "-m", "sasi", "serve", *map(str, arguments), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as process:
        try:
            host = process.stdout.readline().strip().removeprefix("http://")

            def ask(body=None, **headers):
                with closing(http.client.HTTPConnection(host, timeout=60)) as connection:
                    method = ("GET", "/health") if body is None else ("POST", "/score")
                    data = json.dumps(body) if isinstance(body, dict | list) else body
                    connection.request(*method, data, headers)
                    return (answer := connection.getresponse()).status, answer.read()

            yield ask
            process.send_signal(signal.SIGTERM)
            assert process.communicate(timeout=60) == ("", "") and process.returncode == 0
        finally:
            process.kill()


@pytest.fixture(scope="module")
def ask(encoder):
    with served() as ask:
        yield ask


def test_concurrent_clients_get_the_verdicts_of_the_library(ask):
    texts = [MOCK, {"Review": "It boils.", "Rating": 5}, "", {"text": MOCK}]
    with ThreadPoolExecutor(6) as pool:
        answers = set(pool.map(ask, [{"texts": texts}] * 12))
    ((status, body),) = answers
    mock, plain, empty, row = json.loads(body)["results"]
    assert status == 200 and ask()[0] == 200
    assert mock == row and mock["score"] == round(library.detect(MOCK).score, 6)
    assert (mock["predicted"], mock["sentence"]) == (1, MOCK) and "mock thanks" in mock["reasons"]
    assert (plain["predicted"], plain["sentence"]) == (0, "It boils.")
    assert empty["score"] is empty["predicted"] is None


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        ("{", {}, 400),
        (b"\xff", {}, 400),
        ("[" * 100_000, {}, 400),
        ([MOCK], {}, 400),
        ({"texts": MOCK}, {}, 400),
        ({"texts": [1]}, {}, 400),
        ({"texts": [{"colour": "red", "size": 3}]}, {}, 400),
        ({"texts": [""] * (MOST_TEXTS + 1)}, {}, 413),
        ("", {"Content-Length": str(LARGEST_BODY + 1)}, 413),
        ({"texts": []}, {"Host": "example.com"}, 403),
        ({"texts": []}, {"Origin": "https://example.com"}, 403),
        ({"texts": []}, {}, 200),
    ],
    ids=range(12),
)
def test_a_bad_request_is_refused(ask, body, headers, status):
    assert ask(body, **headers)[0] == status


def test_a_saved_model_is_served_to_the_holder_of_the_key(tmp_path):
    library.train(SEED, out=tmp_path / "model.sasi")
    with served(tmp_path / "model.sasi", SASI_KEY=KEY) as ask:
        assert ask({"texts": [MOCK]})[0] == 401
        status, body = ask({"texts": [MOCK]}, Authorization=f"Bearer {KEY}")
        assert status == 200 and json.loads(body)["results"][0]["sentence"] == MOCK


def test_another_address_needs_a_key_and_a_busy_port_is_refused(sasi, encoder, monkeypatch):
    monkeypatch.delenv("SASI_KEY", raising=False)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert "SASI_KEY" in sasi("serve", "--host", "0.0.0.0").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port 0" in sasi("serve", "--port", taken.getsockname()[1]).err
