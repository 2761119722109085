import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sasi.errors import SasiError
from sasi.files import own_outputs
from sasi.files.atomic import check_output, replacing, saving_labels
from sasi.files.writing import write_rows
from tests.scoring.files import numbered, train, write

SHEET = [{"text": "What a treat.", "label": None}]
SCORED = [{"text": "What a treat.", "predicted": 1}]
FORMATS = ["a.csv", "a.jsonl", "a.json", "a.xlsx"]


@pytest.fixture(autouse=True)
def own_folders(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SASI_CACHE", str(tmp_path_factory.mktemp("cache")))


def job(path, rows, force=False):
    check_output(path, force=force)
    write_rows(path, rows)


def names():
    return sorted(path.name for path in Path().iterdir())


def forget(path):
    """As if another machine had written the file."""
    shutil.rmtree(os.environ["SASI_CACHE"], ignore_errors=True)
    shutil.copyfile(path, "copy")
    Path("copy").replace(path)


@pytest.mark.parametrize("name", [*FORMATS, "a.csv.gz"])
def test_an_untouched_output_is_replaced_wherever_it_went(name):
    job(name, SHEET)
    shutil.copyfile(name, f"copy-{name}")
    for path in (name, f"copy-{name}"):
        before = Path(path).read_bytes()
        job(path, SCORED)
        assert Path(path).read_bytes() != before
    assert names() == [name, f"copy-{name}"]


def test_another_process_knows_the_output():
    job("a.csv", SHEET)
    code = "from sasi.files.atomic import check_output; check_output('a.csv')"
    subprocess.run([sys.executable, "-c", code], check=True, env=with_sasi())


def with_sasi():
    return os.environ | {"PYTHONPATH": str(Path(own_outputs.__file__).parents[2])}


@pytest.mark.parametrize("rows", [SHEET, SCORED, None])
def test_edits_and_other_files_are_kept_unless_forced(rows):
    if rows:
        job("a.csv", rows)
    with Path("a.csv").open("a") as file:
        file.write("My own,1\n")
    for attempt in (check_output, lambda path: write_rows(path, SHEET)):
        with pytest.raises(SasiError, match="labels or edits.*`force=True`"):
            attempt("a.csv")
    assert "My own" in Path("a.csv").read_text() and names() == ["a.csv"]
    job("a.csv", SHEET, force=True)
    assert "My own" not in Path("a.csv").read_text()


@pytest.mark.parametrize("force", [False, True])
def test_an_edit_during_the_job_costs_neither_the_edit_nor_the_result(force):
    job("a.jsonl", SHEET)
    check_output("a.jsonl", force=force)
    with pytest.raises(SasiError, match="kept a.jsonl.*a-2.jsonl"), replacing("a.jsonl") as stream:
        stream.write(b"result")
        Path("a.jsonl").write_text("typed meanwhile")
    assert Path("a.jsonl").read_text() == "typed meanwhile"
    assert Path("a-2.jsonl").read_text() == "result"


def test_labels_that_sasi_saved_for_a_person_are_kept():
    for label in (0, 1):
        with saving_labels("labels.csv"):
            write_rows("labels.csv", [{"text": "What a treat.", "label": label}])
    with pytest.raises(SasiError, match="labels or edits"):
        job("labels.csv", SHEET)
    assert "treat.,1" in Path("labels.csv").read_text()


@pytest.mark.parametrize("name", FORMATS)
def test_without_a_record_only_the_same_bytes_replace_a_table(name):
    job(name, SCORED)
    forget(name)
    job(name, SCORED)
    forget(name)
    before = Path(name).read_bytes()
    with pytest.raises(SasiError, match="kept"):
        job(name, SCORED * 2)
    assert Path(name).read_bytes() == before


def test_models_reports_and_empty_files_are_known_by_their_content(sasi):
    train(sasi)
    write("in.jsonl", numbered(3))
    Path("a.csv").touch()
    assert sasi("score", "model.sasi", "in.jsonl", "--out", "a.csv", "--report", "a.html").code == 0
    for name in ("model.sasi", "a.html"):
        forget(name)
        check_output(name)
    with replacing("a.html") as stream:
        stream.write(Path("a.html").read_bytes())
    Path("a.html").write_text(Path("a.html").read_text().replace("<main>", "<main>My note"))
    with pytest.raises(SasiError, match="labels or edits"):
        check_output("a.html")


def test_a_cache_that_cannot_be_written_stops_nothing(monkeypatch):
    Path("no-folder").touch()
    monkeypatch.setenv("SASI_CACHE", "no-folder/cache")
    job("a.csv", SCORED)
    job("a.csv", SCORED)
    try:
        os.setxattr("no-folder", "user.trial", b"")
    except (OSError, AttributeError):
        pytest.skip("files have no extended attributes here")
    job("a.csv", SHEET)
    assert "label" in Path("a.csv").read_text()


def test_the_record_is_bounded(monkeypatch):
    monkeypatch.setattr(own_outputs, "_NOTES_PER_FOLDER", 1)
    Path("draft").touch()
    for number in range(50):
        own_outputs.note_output(Path("draft"), f"00{number:030}", Path("a.csv"))
    assert sum(path.is_file() for path in own_outputs.cache_root().rglob("*")) == 2


def test_standard_output_may_not_go_into_an_input(sasi):
    train(sasi)
    write("in.jsonl", numbered(3))
    before = Path("in.jsonl").read_bytes()
    with Path("in.jsonl").open("ab") as output:
        command = [sys.executable, "-m", "sasi", "score", "model.sasi", "in.jsonl"]
        run = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, env=with_sasi())
    assert run.returncode == 2 and b"goes into the input" in run.stderr
    assert Path("in.jsonl").read_bytes() == before
