import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

import sasi as library
from sasi.files.writing import write_rows
from tests.web.samples import REVIEWS


@pytest.fixture
def folder(tmp_path, monkeypatch, encoder):
    """The working folder, with a small export in it."""
    monkeypatch.chdir(tmp_path)
    write_rows("reviews.jsonl", REVIEWS)
    return tmp_path


@pytest.fixture
def session(folder):
    """Opens sessions, which are closed after the test."""
    opened = []

    def open_one(out="labels.csv", data="reviews.jsonl", **options):
        opened.append(library.label(data, out, **options))
        return opened[-1]

    yield open_one
    for each in opened:
        each.close()


@dataclass
class Server:
    process: subprocess.Popen
    address: str


@pytest.fixture
def server(folder, pytestconfig):
    """Starts the command in a process of its own."""
    started = []

    def start():
        arguments = [
            "-m",
            "sasi",
            "label",
            "reviews.jsonl",
            "--out",
            "labels.csv",
            "--port",
            "0",
            "--no-browser",
        ]
        process = subprocess.Popen(
            [sys.executable, *arguments],
            env=os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)},
            stdout=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return Server(process, process.stdout.readline().strip())

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    api.expect.set_options(timeout=30_000)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def tab(browser):
    """Opens tabs. None may have a script error, break its policy, or load from elsewhere."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(30_000)

    def open_one(address):
        page, origin = context.new_page(), address.partition("?")[0]
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(address)
        page.get_by_role("button", name="Yes").wait_for()
        return page

    yield open_one
    assert context.cookies() == []
    context.close()
    assert faults == []
