import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from sasi.cli.app import main
from sasi.encoder.vectors import load_encoder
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
    """The default one: the starter's statistics are shipped for no other."""
    try:
        return load_encoder()
    except SasiError as error:
        pytest.skip(f"the default encoder is not to be had: {error}")
