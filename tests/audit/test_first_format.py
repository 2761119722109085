"""Sheets, a labels file and its folder as commit 597ee40 saved them, with the figures it gave."""

import json
import shutil
from pathlib import Path

import pytest

import sasi
from sasi.files.reading import read_records

SAVED = Path(__file__).parent / "first-format"
FIGURES = json.loads((SAVED / "figures.json").read_text())
TRUE_SHARE = 20 / 126


@pytest.mark.parametrize("name", ["found", "seeded", "scored"])
def test_a_sheet_keeps_every_answer(name):
    found = sasi.audit(SAVED / f"{name}.csv", SAVED / f"{name}-sheet.csv").to_json()
    assert (found["labelled"], found["skipped"], found["unused"]) == (50, 0, 0)
    assert found["precision"]["estimate"] == pytest.approx(FIGURES[name]["precision"]["estimate"])
    assert found["prevalence"]["low"] <= TRUE_SHARE <= found["prevalence"]["high"]
    if name == "found":
        assert found["prevalence"]["estimate"] == FIGURES[name]["prevalence"]["estimate"]


def test_a_sheet_drawn_from_the_pages_download_keeps_every_answer():
    rows = [
        row | {"confirmed": row["rank"] == "1" or ""} for row in read_records(SAVED / "found.csv")
    ]
    for row in rows:
        del row["out_of"]
    found = sasi.audit(rows, SAVED / "found-sheet.csv").to_json()
    assert (found["labelled"], found["whole"]) == (50, False)


def test_a_sheet_without_the_training_rows_gives_no_share_until_another_has_some():
    scored, old = SAVED / "seeded.csv", SAVED / "seeded-sheet.csv"
    assert sasi.audit(scored, old).figures["prevalence"].estimate is None
    new = [row | {"label": row["text"][:2] == "Oh"} for row in sasi.audit(scored, count=30)]
    both = sasi.audit(scored, [list(read_records(old)), new])
    assert both.figures["prevalence"].estimate == pytest.approx(TRUE_SHARE, abs=0.06)
    assert both.to_json()["labelled"] > 50


def test_the_command_reads_the_pages_audit():
    found = sasi.audit(SAVED / "seeded.csv", SAVED / "labels.csv").to_json()
    assert (found["labelled"], found["skipped"], found["unused"]) == (60, 1, 0)
    assert found["prevalence"]["estimate"] == pytest.approx(FIGURES["page"]["overall"]["estimate"])


def test_the_page_goes_on(encoder, tmp_path):
    folder = shutil.copytree(SAVED, tmp_path / "saved")
    with sasi.label(folder / "reviews.csv", folder / "labels.csv") as session:
        session.begin_audit()
        report, old = session.audit_report(), FIGURES["page"]
        assert (session.tally().labelled, report.overall.labelled, session.notices) == (12, 60, [])
        assert report.overall.estimate == pytest.approx(old["overall"]["estimate"])
        assert report.top[30].estimate == pytest.approx(old["top"]["estimate"])
        assert (question := session.question(audit=True)).text == old["next"]
        session.answer(question.key, "no")
        assert session.audit_report().overall.labelled == 61
