import errno
import os
import shutil
import stat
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
def test_without_a_record_a_table_is_somebody_elses(name):
    job(name, SCORED)
    forget(name)
    with pytest.raises(SasiError, match="force=True"):
        check_output(name)


def test_models_and_empty_files_are_known_by_their_content(sasi):
    train(sasi)
    forget("model.sasi")
    Path("a.csv").touch()
    check_output("model.sasi")
    job("a.csv", SCORED)
    assert "predicted" in Path("a.csv").read_text()


def test_a_cache_that_cannot_be_written_stops_nothing(monkeypatch):
    Path("no-folder").touch()
    monkeypatch.setenv("SASI_CACHE", "no-folder/cache")
    job("a.csv", SCORED)
    job("a.csv", SHEET, force=True)
    assert "label" in Path("a.csv").read_text()


def test_the_record_is_bounded_and_the_owners_alone(monkeypatch):
    monkeypatch.setenv("SASI_CACHE", "new/cache")
    monkeypatch.setattr(own_outputs, "_NOTES_PER_FOLDER", 2)
    for number in range(50):
        own_outputs.note_output(f"00{number:030}")
    kept = [root := own_outputs.cache_root(), *root.rglob("*")]
    assert sum(path.is_file() for path in kept) == 2
    assert not any(path.stat().st_mode & 0o077 for path in kept)


@pytest.mark.parametrize("readable", [True, False])
def test_an_output_that_excel_holds_open_is_saved_beside_it(monkeypatch, readable):
    def denying(call, place):
        def denied(*arguments, **keywords):
            if Path(arguments[place]).name == "a.csv":
                raise PermissionError(errno.EACCES, "Access is denied", str(arguments[0]))
            return call(*arguments, **keywords)

        return denied

    job("a.csv", SHEET)
    check_output("a.csv")
    monkeypatch.setattr(Path, "replace", denying(Path.replace, 1))
    if not readable:
        monkeypatch.setattr(Path, "open", denying(Path.open, 0))
    with pytest.raises(SasiError, match="Excel.*saved beside it.*a-2.csv"):
        write_rows("a.csv", SCORED)
    assert names() == ["a-2.csv", "a.csv"] and "predicted" in Path("a-2.csv").read_text()


def test_a_folder_that_cannot_be_synced_still_gets_the_file(monkeypatch):
    refused = []

    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            refused.append(descriptor)
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    job("a.csv", SCORED)
    assert refused and names() == ["a.csv"]


@pytest.mark.parametrize("name", [*FORMATS, "a.csv.gz"])
def test_a_full_disk_gives_one_message_and_leaves_nothing(sasi, name):
    resource = pytest.importorskip("resource")
    train(sasi)
    write("in.jsonl", numbered(3000))
    before, command = names(), ["score", "model.sasi", "in.jsonl", "--out", name, "--jobs", "1"]
    run = subprocess.run(
        [sys.executable, "-B", "-m", "sasi", *command],
        capture_output=True,
        env=with_sasi(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    [message] = run.stderr.decode().splitlines()[1:]
    assert run.returncode == 2 and f"cannot write {name}" in message and names() == before


def test_standard_output_may_not_go_into_an_input(sasi):
    train(sasi)
    write("in.jsonl", numbered(3))
    before = Path("in.jsonl").read_bytes()
    with Path("in.jsonl").open("ab") as output:
        command = [sys.executable, "-m", "sasi", "score", "model.sasi", "in.jsonl"]
        run = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, env=with_sasi())
    assert run.returncode == 2 and b"goes into the input" in run.stderr
    assert Path("in.jsonl").read_bytes() == before
