"""`sasi find`: its outputs and its reasons."""

import re
import sys
from pathlib import Path

import pytest

from sasi import find, load
from sasi.files.writing import write_rows
from tests.scoring.files import REVIEWS, read

COLUMNS = [
    "rank",
    "score",
    "predicted",
    "sentence",
    "reasons",
    "cue",
    "complaint",
    "device",
    "reads_positive",
]
MOCK = "Oh great, it leaks all over the counter. Thanks so much for the ruined carpet."
RISKY = "=1+1 <script>alert(1)</script> \x1b[2J Thanks a lot for the lid that never closes."
EXPORT = [
    {"Review": MOCK, "Rating": 1, "score": 7, "id": "A1"},
    {"Review": RISKY, "Rating": 2, "score": 8, "id": "<script>\x1b[2J"},
    *(
        {"Review": row["text"], "Rating": row["stars"], "score": 9, "id": ""}
        for row in REVIEWS[:25]
    ),
]


@pytest.fixture(scope="module")
def found(encoder):
    return find(EXPORT, top=8)


@pytest.fixture
def export(sasi, found):
    write_rows("reviews.xlsx", EXPORT)
    return "reviews.xlsx"


def test_the_list_leads_with_rank_sentence_and_reasons_and_keeps_every_column(sasi, export, found):
    run = sasi("find", export, "--top", 8, "--out", "top.xlsx", "--save", "finder.sasi")
    rows = read("top.xlsx")

    assert [row["reasons"] for row in rows] == [row["reasons"] for row in found]
    assert list(rows[0])[:12] == [*COLUMNS, "Review", "Rating", "input_score"]
    assert "about 4% of texts" in run.err and "flagged" in run.err
    assert load("finder.sasi").predict_proba(rows[:1])[0, 1] == pytest.approx(
        rows[0]["score"], abs=1e-6
    )


def test_the_terminal_and_the_page_show_texts_as_text(sasi, export, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda stream: stream is sys.stdout)
    run = sasi("find", export, "--report", "top.html")
    shown = re.sub(r"\x1b\[\d+m", "", run.out)
    assert shown.startswith(" 1. ") and "«" in shown and "\x1b" not in shown and "script" in shown
    assert "of 27 texts were flagged" in shown
    page = Path("top.html").read_text(encoding="utf-8")
    assert "<mark" in page and "ruined carpet" in page
    assert "&lt;script&gt;" in page and "<script>" not in page


def test_find_and_score_top_write_the_same_rows(sasi, export):
    listed = sasi("find", export, "--top", 8).rows
    assert len(listed) == 8 and listed == sasi("score", "builtin", export, "--top", 8).rows


def test_the_closing_note_counts_the_rows_without_text_apart(sasi, encoder):
    write_rows("few.csv", [{"text": text} for text in (MOCK, "<br />", "It boils.", " ")])
    run = sasi("find", "few.csv")
    assert [row["text"] for row in run.rows] == [MOCK, "It boils."]
    assert "Listed 2 of 2" in run.err
    scored = sasi("score", "builtin", "few.csv").rows
    assert [row["predicted"] for row in scored][:3] == [1, None, 0]


def test_explain_gives_a_verdict_and_the_parts_of_the_score(sasi, encoder):
    run = sasi("explain", "builtin", MOCK, "--column", "stars=3")
    assert "Flagged" in run.out and "a high rating: 3 of 5" in run.out and "baseline" in run.out


def test_two_outputs_cannot_share_a_name(sasi, export):
    run = sasi("find", export, "--out", "top.csv", "--save", "top.csv")
    assert run.code == 2 and "--out and --save both name" in run.err
