import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from sasi.cli.app import main
from sasi.detector.shipped import ENGLISH, NETWORKS
from sasi.errors import SasiError

SHARED = Path(__file__).parents[2] / "shared"


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SASI_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def sasi(capfd, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        code = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code or 0
        return Run(code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and worked cases, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent: the public corpora are not distributed with sasi")
    return SHARED


@pytest.fixture(scope="session")
def encoder(private_cache):
    """The detector's. Only the lack of a network is a reason to skip, and in CI not even that."""
    try:
        return NETWORKS[ENGLISH].open()
    except SasiError as error:
        if "cannot download" not in str(error) or os.environ.get("CI"):
            raise
        pytest.skip(str(error))
