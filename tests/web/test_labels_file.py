"""Nothing is lost."""

import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import xlsxwriter

from sasi import SasiError
from sasi.files.reading import read_records
from sasi.files.writing import write_rows
from tests.web.samples import REVIEWS, answer, saved


@pytest.mark.parametrize("name", ["labels.csv", "labels.tsv", "labels.jsonl", "labels.xlsx"])
def test_a_session_resumes_after_rows_were_added(session, name):
    first = session(name, REVIEWS[20:])
    asked = answer(first, "yes", "no", "skip", *["no"] * 38)
    assert len({each.review for each in asked}) == 41
    assert saved(name)[:2] == [(asked[0].text, "1"), (asked[1].text, "0")]
    again = session(name, REVIEWS)
    assert (again.tally().labelled, again.tally().found, again.tally().skipped) == (40, 1, 1)
    later = answer(again, *["no"] * 20)
    assert {each.review for each in later} == {row["text"] for row in REVIEWS[:20]}
    assert len(saved(name)) == 60
    assert not list(Path(f"{name}.sasi").glob("before-*"))


def test_other_commands_read_the_file_and_do_not_replace_it(session, sasi):
    opened = session()
    asked = answer(opened, *["yes", "no"] * 6)
    answer(opened, *["yes", "no"] * 10, audit=True)
    assert sasi("train", "labels.csv", "--out", "model.sasi").code == 0
    assert sasi("eval", "labels.csv", "--method", "logistic", "--folds", 2).code == 0
    found = sasi("find", "reviews.jsonl", "--seed", "labels.csv", "--top", 3, "--positive", 1).rows
    assert len(found) == 3 and not {row["text"] for row in found} & {q.review for q in asked}
    assert sasi("score", "model.sasi", "reviews.jsonl", "--out", "labels.csv").code == 2
    assert len(saved()) == 32


def test_undo_and_a_change_leave_one_row_a_label(session):
    opened = session()
    one, two, three = answer(opened, "yes", "no", "skip")
    assert opened.answer(one.key, "no") is True
    assert saved() == [(one.text, "0"), (two.text, "0")]
    for _ in range(4):
        opened.undo(opened.last_step().question.key)
    assert saved() == [] and opened.last_step() is None and opened.tally().skipped == 0
    assert answer(opened, "yes") == [one]


def test_two_sessions_share_a_file(session):
    both = session(), session()
    with ThreadPoolExecutor() as threads:
        asked = list(threads.map(lambda opened: answer(opened, *["no"] * 15), both))
    assert sorted(text for text, _ in saved()) == sorted({q.text for qs in asked for q in qs})


def test_an_undo_spares_what_another_session_said_since(session):
    first, second = session(), session()
    [asked] = answer(first, "yes")
    second.answer(asked.key, "no")
    first.undo(asked.key)
    assert saved() == [(asked.text, "0")]


def test_a_failed_save_changes_nothing_and_can_be_tried_again(session, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    opened = session()
    answer(opened, "yes")
    before, question = Path("labels.csv").read_bytes(), opened.question()
    with monkeypatch.context() as patch, pytest.raises(SasiError, match="No space left"):
        patch.setattr(os, "fsync", full)
        opened.answer(question.key, "no")
    assert Path("labels.csv").read_bytes() == before and opened.tally().labelled == 1
    assert answer(opened, "no") == [question] and len(saved()) == 2


def test_a_folder_that_cannot_be_synced_fails_no_save(session, monkeypatch):
    def sync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync)
    [asked] = answer(session(), "yes")
    assert saved() == [(asked.text, "1")]


@pytest.mark.parametrize(
    ("name", "torn"), [("labels.csv", b'"Half a\nsent'), ("labels.jsonl", b'{"text": "Half a sent')]
)
def test_a_torn_last_row_is_set_aside(session, name, torn):
    answer(session(name), "yes", "no")
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole + torn)
    assert "cut off" in session(name).notices[0]
    assert Path(name).read_bytes() == whole
    assert [p.read_bytes() for p in Path(f"{name}.sasi").glob("before-*")] == [whole + torn]


def test_a_file_of_the_users_keeps_its_rows_columns_and_spelling(session):
    own = "Sentence;Sarcastic;note\nJust what I needed.;Yes;ask Ana\nIt boils.;No;\n"
    own += "Hm, well.;;later\n"
    Path("labels.csv").write_text(own)
    [asked] = answer(session(), "yes")
    rows = [list(row.values())[:3] for row in read_records("labels.csv")]
    assert rows == [*(line.split(";") for line in own.splitlines()[1:]), [asked.text, "Yes", ""]]
    assert [path.read_text() for path in Path("labels.csv.sasi").glob("before-*")] == [own]


def test_edits_while_it_runs_are_taken_in_and_lost_rows_kept(session):
    opened, path = session("labels.jsonl"), Path("labels.jsonl")
    [one] = answer(opened, "yes")
    stale = path.read_text().replace('"label":1', '"label":"no"')
    answer(opened, "yes", "yes")
    path.write_text(stale + "{not json}\n")
    with pytest.raises(SasiError, match="labels.jsonl, line 2"):
        answer(opened, "yes")
    path.write_text(stale)
    assert [(q.text, q.sarcastic) for q in opened.labels()] == [(one.text, False)]
    [kept] = Path("labels.jsonl.sasi").glob("had-*")
    assert len(saved(kept)) == 3 and "2 labels" in opened.notices[0]
    path.unlink()
    answer(opened, "yes")
    assert len(saved(path)) == 2


@pytest.mark.parametrize("running", [True, False])
def test_a_stale_editor_that_undoes_a_correction_leaves_a_copy_and_a_notice(session, running):
    opened, path = session(), Path("labels.csv")
    one, _ = answer(opened, "yes", "no")
    stale = path.read_bytes()
    opened.answer(one.key, "no")
    assert session().notices == []
    path.write_bytes(stale)
    opened = opened if running else session()
    assert opened.labels()[-1].sarcastic and "changed 1 label" in opened.notices[0]
    [kept] = Path("labels.csv.sasi").glob("had-*")
    assert saved(kept)[0] == (one.text, "0")


def test_sorting_the_file_keeps_the_order_of_the_answers(session):
    opened = session()
    asked = answer(opened, *["no"] * 20, *["yes"] * 5)
    write_rows(
        "sorted.csv", sorted(read_records("labels.csv"), key=lambda row: row["label"] == "0")
    )
    Path("sorted.csv").replace("labels.csv")
    assert [each.text for each in opened.labels()] == [each.text for each in asked[::-1]]
    assert opened.tally().drying_up is False and opened.notices == []


def test_files_that_a_save_would_harm_are_refused(folder, sasi):
    Path("other.csv").write_text("text,stars\nIt boils water fast.,5\n")
    Path("moods.csv").write_text("text,label\nOne.,glad\nTwo.,sad\nThree.,mad\n")
    with xlsxwriter.Workbook("book.xlsx") as book:
        for sheet in (book.add_worksheet(), book.add_worksheet()):
            sheet.write_row(0, 0, ["text", "label"])
    causes = {
        "other.csv": "no labels file",
        "moods.csv": "sarcastic or not",
        "book.xlsx": "2 sheets",
        "reviews.jsonl": "also an input",
        "labels": "name a .csv",
        "absent/labels.csv": "no folder",
    }
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for out, cause in causes.items():
        run = sasi("label", "reviews.jsonl", "--out", out, "--no-browser")
        assert (run.code, run.out) == (2, "") and cause in run.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
