import os
import shutil
from pathlib import Path

import pytest

from tests.scoring.files import numbered, read, train, write


@pytest.fixture
def score(sasi):
    train(sasi)
    for n in range(3):
        write(f"in/{n}.jsonl", numbered(5, start=5 * n))

    def run(*options, files="in/*"):
        return sasi("score", "model.sasi", files, "--out", "scored/", "--json", *options)

    return run


def outputs():
    return sorted(path.name for path in Path("scored").iterdir() if path.name != ".sasi")


def test_each_input_gets_one_output_in_its_own_format(sasi, score):
    Path("in/empty.jsonl").touch()
    Path("in/notes.txt").write_text("One text.\n")
    Path("in/table.csv").write_text("text,id\nAnother.,1\n")
    assert score().json["rows"] == 17
    names = ["0.jsonl", "1.jsonl", "2.jsonl", "empty.jsonl", "notes.txt.jsonl", "table.csv"]
    assert outputs() == names
    for name in names:
        sasi("score", "model.sasi", f"in/{name.replace('.txt.jsonl', '.txt')}", "--out", name)
        assert Path(name).read_bytes() == Path("scored", name).read_bytes()


def test_only_outputs_that_are_still_right_are_skipped(sasi, score):
    first = score().json
    assert score().json == first | {"skipped_files": 3}
    before = Path("in/0.jsonl").stat()
    Path("in/0.jsonl").write_text(Path("in/0.jsonl").read_text().replace("x0", "y0"))
    os.utime("in/0.jsonl", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("scored/1.jsonl").write_text("")
    assert score().json["skipped_files"] == 1
    assert "y0" in read("scored/0.jsonl")[0]["text"] and len(read("scored/1.jsonl")) == 5
    assert score("--sentences").json["skipped_files"] == 0
    train(sasi, method="majority")
    assert score("--sentences").json["skipped_files"] == 0


def test_inputs_of_one_name_keep_their_own_outputs_across_runs(score):
    write("more/a/0.jsonl", numbered(1, start=100))
    write("more/b/0.JSONL", numbered(1, start=200))
    score()
    assert "3 other input" in score(files="more/**/0.*").err
    firsts = {name: read(f"scored/{name}")[0]["id"] for name in outputs()}
    assert firsts == {"0.jsonl": 0, "1.jsonl": 5, "2.jsonl": 10, "0-2.jsonl": 100, "0-3.JSONL": 200}
    assert score(files="more/b/0.JSONL").json["skipped_files"] == 1


def test_a_file_of_the_users_is_not_overwritten(score):
    write("scored/1.jsonl", [{"text": "mine"}])
    for _ in range(2):
        run = score()
        assert run.code == 2 and "kept scored/1.jsonl" in run.err and "--force" in run.err
        assert read("scored/1.jsonl") == [{"text": "mine"}] and len(read("scored/2.jsonl")) == 5
    assert score("--force").json["skipped_files"] == 2 and len(read("scored/1.jsonl")) == 5


def test_an_edited_output_is_kept(sasi, score):
    first = score().json
    edited = [row | {"note": "mine"} for row in read("scored/1.jsonl")]
    write("scored/1.jsonl", edited)
    for options in ([], ["--report", "r.html"]):
        run = score(*options)
        assert "Kept scored/1.jsonl" in run.err and run.json["predicted"] == first["predicted"]
    train(sasi, method="majority")
    run = score()
    assert run.code == 2 and "kept scored/1.jsonl" in run.err
    assert read("scored/1.jsonl") == edited
    assert score("--force").code == 0 and "note" not in read("scored/1.jsonl")[0]


def test_receipts_vouch_for_outputs_that_the_cache_does_not_know(sasi, score, monkeypatch):
    score()
    Path("scored").rename("old")
    shutil.copytree("old", "scored", copy_function=shutil.copyfile)
    monkeypatch.setenv("SASI_CACHE", "another-cache")
    assert score("--sentences").json["skipped_files"] == 0


def test_the_folder_may_be_on_another_drive(score, monkeypatch):
    def relpath(path, start):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    monkeypatch.setattr(os.path, "relpath", relpath)
    assert score().json["rows"] == 15 and score().json["skipped_files"] == 3


def test_a_bad_input_keeps_the_finished_ones_and_leftovers_are_swept(score):
    write("in/2.jsonl", [5])
    assert "in/2.jsonl, line 1" in score().err
    assert outputs() == ["0.jsonl", "1.jsonl"]
    write("in/2.jsonl", numbered(1))
    Path("scored/.2.jsonl.0123abcd.part").touch()
    assert score().json["skipped_files"] == 2
    assert outputs() == ["0.jsonl", "1.jsonl", "2.jsonl"]
