"""A failed download names its cause. The hub is a mock on the loopback address."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CODE = """from sasi.encoder import download
download._PAUSES = 0, 0
try:
    print(download.download("FacebookAI/roberta-base", print))
except ValueError as error:
    print(error)"""
FILES = ["config.json", "tokenizer.json", "model.safetensors"]


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        is_listing = self.path.startswith("/api/")
        status = self.server.statuses.pop(0) if is_listing and self.server.statuses else 200
        listing = {"id": "x", "siblings": [{"rfilename": name} for name in FILES]}
        body = json.dumps(listing if is_listing else {}).encode()
        self.send_response(status)
        length = len(body) + 9 * (self.server.cuts and self.path.endswith(FILES[-1]))
        for name, value in {"Content-Length": length, "X-Repo-Commit": "a" * 40}.items():
            self.send_header(name, str(value))
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"

        def download(*statuses, cuts=False, closed=False, **variables):
            server.statuses, server.cuts, server.asked = list(statuses), cuts, []
            if closed:
                server.shutdown()
                server.server_close()
            own = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": address, "no_proxy": "127.0.0.1"}
            code = f"import time; time.sleep = lambda seconds: None\n{CODE}"
            environment = os.environ | own | variables
            run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
            return run.stdout.decode(), server.asked

        yield download
        server.shutdown()


@pytest.mark.parametrize(
    ("statuses", "options", "cause"),
    [
        ([429] * 3, {}, "limits your requests"),
        ([503] * 3, {}, "failing or busy (503)"),
        ([404] * 2, {}, "does not serve it"),
        ([], {"HF_HUB_OFFLINE": "1"}, "HF_HUB_OFFLINE is set"),
        ([], {"cuts": True}, "was cut off"),
        ([], {"closed": True}, "cannot be reached"),
    ],
)
def test_the_message_names_the_cause_and_the_way_round(hub, statuses, options, cause):
    said, _ = hub(*statuses, **options)
    assert cause in said and "`encoder=FOLDER`" in said


def test_a_busy_hub_is_asked_again_for_the_pinned_revision(hub):
    said, asked = hub(503)
    assert "snapshots" in said and "cannot" not in said
    assert all("e2da8e2f" in path for path in asked)


def test_a_mirror_without_that_revision_serves_its_newest(hub):
    said, asked = hub(404)
    assert "cannot" not in said and asked[-1].endswith("/main/model.safetensors")
