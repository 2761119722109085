import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sasi import load
from tests.samples import SEED

TEXT = "Oh great, it leaks. Just what I needed!"


def test_train_records_what_made_the_model(sasi):
    record = sasi("train", SEED, "--out", "m", "--method", "sasi", "--set", "k=3", "--json").json
    assert record["options"]["settings"]["k"] == 3
    assert record["data"]["classes"] == {"0": 505, "1": 80}
    assert record["data"]["names_replaced"] > 0
    assert record["labels"].startswith("levels")
    assert load("m").record_ | {"threshold": load("m").threshold_} == record


@pytest.mark.parametrize(
    ("method", "shown"), [("hybrid", "baseline"), ("sasi", "Nearest"), ("sasi-2010", "shares with")]
)
def test_explain_prints_the_models_own_verdict(sasi, method, shown):
    sasi("train", SEED, "--out", "m", "--method", method)
    score = load("m").predict_proba([TEXT])[0, 1]
    table = sasi("explain", "m", TEXT).out
    for part in (f"score {score:.2f}", "«", "exclamation marks 1", shown):
        assert part in table
    assert sasi("explain", "m", TEXT, "--json").json["score"] == score


def test_markup_and_escape_codes_stay_text(sasi):
    sasi("train", SEED, "--out", "m")
    out = sasi("explain", "m", "great [/bold] \x1b[31m red").out.replace("«", "").replace("»", "")
    assert "[/bold] \\x1b[31m" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "seed.jsonl"], "seed.jsonl"),
        (["--out", "m", "--method", "nope"], "no method 'nope'"),
        (["--out", "m", "--set", "k=3"], "no setting 'k'"),
        (["--out", "m", "--set", "cost=high"], "not 'high'"),
        (["--out", "m", "--use", "colour"], "needs a"),
        (["--out", "m", "--stack", "seed.jsonl"], "not a sasi model"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(sasi, arguments, message):
    shutil.copy(SEED, "seed.jsonl")
    run = sasi("train", "seed.jsonl", *arguments)
    assert (run.code, message in run.err) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["seed.jsonl"]
    assert Path("seed.jsonl").read_bytes() == SEED.read_bytes()


def test_a_narrow_output_encoding_is_no_crash(sasi):
    sasi("train", SEED, "--out", "m")
    command = [sys.executable, "-m", "sasi", "explain", "m", "great 好"]
    run = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True
    )
    assert (run.returncode, b"\\u597d" in run.stdout) == (0, True)


def test_methods_lists_settings(sasi):
    assert sasi("methods", "--json").json["sasi-2010"]["settings"]["k"] == 5
    assert "max_patterns=3000" in sasi("methods").out


def test_satire_does_without_titles(sasi):
    assert (
        "headline words are left out" in sasi("train", SEED, "--out", "m", "--method", "satire").err
    )
    assert sasi("explain", "m", TEXT).code == 0
