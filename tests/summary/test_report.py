"""The summary through `find` and `score`: reports, workbooks, the terminal and Python."""

import subprocess
import sys
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from sasi import SasiError, explain, find, score, train
from sasi.files.writing import write_rows
from sasi.reports.page import quote
from tests.evaluation.samples import easy_rows
from tests.scoring.files import read

TEXTS = [
    "Oh great, thanks so much for losing my parcel again.",
    "Thanks a lot for leaving my parcel in the rain. Just brilliant.",
    "Wow, I just love waiting three weeks for a crushed parcel.",
    "The parcel came on time.",
    "The kettle boils fast. It is quiet.",
    "",
]
EXPORT = [
    {"text": text, "date": f"0{1 + n % 2}/03/2024", "product": "Post", "id": f"T{n}", "mood": mood}
    for n, (text, mood) in enumerate(zip(TEXTS, (0.9, 0.3, None, 0.2, -0.5, 0), strict=True))
]


def page_of(tmp_path, model, rows, **options):
    score(model, rows, report=tmp_path / "r.html", **options)
    return (tmp_path / "r.html").read_text("utf-8")


def test_flags_are_not_passed_off_as_the_true_share(tmp_path):
    rows = [row | {"product": "ab"[n % 2]} for n, row in enumerate(easy_rows())]
    write_rows(path := tmp_path / "in.csv", rows)
    page = page_of(tmp_path, train(rows), path)
    assert f"of {len(rows)} texts were flagged" in page and tmp_path.name not in page
    assert "The share flagged, by group" in page and "sasi audit" in page


def test_many_classes_have_shares_and_flags_only_for_a_named_class(tmp_path):
    model, rows = (
        train(easy_rows(classes="abc")),
        [row["text"] + " z" for row in easy_rows(4, "abc")],
    )
    page = page_of(tmp_path, model, rows)
    assert "2 of 4" in page and "sorted into classes" in page and "lagged" not in page
    assert "1 of 4 texts was flagged" in page_of(tmp_path, model, rows, positive="b")


def test_a_file_without_texts_says_so(tmp_path):
    assert "no text to score" in page_of(tmp_path, train(easy_rows()), ["", " "])


def test_a_long_text_is_cut_around_its_first_marked_word():
    text = "qqq " * 2000 + "yyyy" + " qqq" * 2000
    pieces = quote(text, explain(train(easy_rows()), text), []).pieces
    assert any("yyyy" in piece for piece, marked in pieces if marked)
    assert sum(len(piece) for piece, _ in pieces) < 700


@pytest.mark.parametrize("sentences", [False, True])
def test_python_counts_rows_by_group(encoder, sentences):
    found = find(EXPORT, sentences=sentences)
    frame = found.summary(by="month", date_order="mdy").to_frame()
    assert frame[["group", "rows"]].values.tolist() == [["2024-01", 3], ["2024-02", 2]]
    assert frame["flagged"].sum() == found.summary().to_frame()["flagged"][0] > 0
    assert "VADER" in repr(found.summary())
    with pytest.raises(SasiError, match="day or the month"):
        found.summary(by="month")


def test_the_report_and_the_workbook_hold_the_summary(sasi, encoder):
    write_rows("in.csv", EXPORT)
    run = sasi(
        "find", "in.csv", "--sentiment-column", "mood", "--report", "r.html", "--out", "t.xlsx"
    )
    assert run.code == 0, run.err
    page = Path("r.html").read_text("utf-8")
    assert "3 of 5 texts were flagged" in page and "--date-order dmy" in page
    assert '<mark class="cue">' in page and "id T0" in page and "review" not in page
    sheet = CalamineWorkbook.from_path("t.xlsx").get_sheet_by_name(
        "Summary", load_merged_cells=False
    )
    sheet = sheet.to_python()
    assert sheet[0][0].startswith("3 of 5") and "your sentiment column" in sheet[2][0]
    said = {row["id"]: row["reads_positive"] for row in read("t.xlsx")}
    assert (said["T1"], said["T2"] or None, said["T4"]) == (True, None, False)


def test_by_keeps_the_rows_apart_from_the_table_and_refuses_what_it_cannot_group(sasi, encoder):
    write_rows("in.csv", EXPORT)
    run = sasi("find", "in.csv", "--by", "day", "--date-order", "dmy")
    assert len(run.rows) == 5 and "2024-03-02" in run.err and "theme" not in run.rows[0]
    assert "--date-order" in sasi("find", "in.csv", "--by", "week").err
    assert "no column 'region'" in sasi("find", "in.csv", "--by", "region").err


def test_themes_are_written_for_the_audit_unless_the_export_has_its_own(sasi, encoder):
    write_rows("in.csv", EXPORT)
    assert sasi("find", "in.csv", "--all", "--by", "theme", "--out", "all.xlsx").code == 0
    assert sum("parcel" in row["theme"] for row in read("all.xlsx")) == 4
    sasi("audit", "all.xlsx", "--out", "sheet.csv")
    write_rows("done.csv", [row | {"label": int("!" in row["text"])} for row in read("sheet.csv")])
    audited = sasi("audit", "all.xlsx", "--labelled", "done.csv", "--by", "theme")
    assert "parcel" in audited.out, audited.err
    own = find([row | {"Theme": "post"} for row in EXPORT], by="theme")
    assert [row["group"] for row in own.summary()] == ["post"] and "theme" not in list(own)[0]


def test_a_plain_list_needs_no_scikit_learn(sasi, encoder):
    write_rows("in.csv", EXPORT)
    script = (
        "import sys, sasi; sys.modules['sklearn'] = None; "
        "print(*sasi.find('in.csv').summary().sentences(brief=True))"
    )
    assert b"3 of 5" in subprocess.check_output([sys.executable, "-c", script])
