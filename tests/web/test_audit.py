"""One audit for the page and the command, and one that follows a changing export."""

import shutil
from pathlib import Path

import pytest

import sasi
from sasi.files.writing import write_rows
from tests.web.samples import REVIEWS, answer


def is_sarcastic(row):
    return row["stars"] <= 2


def judge(opened, count=1000):
    asked = []
    while len(asked) < count and (question := opened.question(audit=True)):
        opened.answer(question.key, "yes" if is_sarcastic(question.row) else "no")
        asked.append(question.text)
    return asked


def filled(sheet):
    return [row | {"label": is_sarcastic(row)} for row in sheet]


def share(rows):
    return pytest.approx(sum(map(is_sarcastic, rows)) / len(rows))


def test_the_page_and_the_command_give_one_sample_and_one_figure(session):
    opened = session()
    answer(opened, *["yes", "no"] * 4)
    sasi.find("reviews.jsonl", seed="labels.csv", all=True, out="found.csv")
    sheet = filled(sasi.audit("found.csv", count=30))
    opened.begin_audit()
    assert judge(opened, 30) == [row["text"] for row in sheet]
    page = opened.audited()
    assert page.figures["prevalence"].low < page.figures["prevalence"].high
    shutil.copy("labels.csv", "alone.csv")
    for answers in (sheet, "labels.csv", "alone.csv", [sheet[10:], "labels.csv"]):
        found = sasi.audit("found.csv", answers, by="stars")
        assert found.audit.figure_rows() == page.audit.figure_rows()
        assert found.audit.groups["stars"] == page.audit.groups["stars"]
    later = sasi.find("reviews.jsonl", seed="labels.csv", all=True)
    assert sasi.audit(later, "labels.csv").figures == page.figures


def test_a_sheets_answers_count_on_the_page(session):
    found = sasi.find("reviews.jsonl", all=True)
    sheet, opened = filled(sasi.audit(found, count=31)), session()
    assert (opened.add_sheet(sheet[:30]), opened.add_sheet(sheet[:30])) == (30, 0)
    assert opened.audited().figures == sasi.audit(found, sheet[:30]).figures
    assert opened.question(audit=True).text == sheet[30]["text"]
    with pytest.raises(sasi.SasiError, match="not in reviews.jsonl"):
        opened.add_sheet([row | {"text": "Another export."} for row in sheet])


def test_the_findings_download_gives_no_share(session):
    opened = session()
    answer(opened, "yes", "no", "no")
    judge(opened, 20)
    download = list(opened.findings())
    assert "prevalence" not in sasi.audit(download, filled(sasi.audit(download))).figures
    with pytest.raises(sasi.SasiError, match="find --all"):
        sasi.audit(download, "labels.csv")


def test_the_same_text_with_other_stars_is_asked_apart(session):
    rows = [{"text": "Just what I needed.", "stars": stars} for stars in [5] * 20 + [1] * 10]
    opened = session(data=rows)
    assert len(judge(opened)) == 2
    assert session(data=rows).audit_report().overall.low == share(rows)
    assert session(data=rows[20:]).audit_report().overall.low == 1


def test_the_figures_are_for_the_rows_that_are_there(session):
    write_rows("first.jsonl", REVIEWS[:40])
    judge(first := session(data="first.jsonl"), 10)
    answer(first, "yes")
    judge(first)
    fewer = [row for row in REVIEWS[:40] if row["stars"] < 5]
    report = session(data=fewer).audit_report()
    assert (report.overall.rows, report.overall.low) == (len(fewer), share(fewer))

    more = session(data=REVIEWS[:50])
    more.begin_audit()
    report = more.audit_report()
    assert (report.overall.rows, report.overall.labelled, report.newer_rows) == (50, 40, 10)
    assert report.overall.high - report.overall.low == pytest.approx(10 / 50)
    assert len(judge(more)) == 10 and more.audit_report().overall.low == share(REVIEWS[:50])

    other = session(data=REVIEWS[50:]).audit_report()
    assert (other.overall.rows, other.overall.estimate) == (11, None)
    back = session(data="first.jsonl")
    assert (back.audit_report().training_labels, back.audit_report().newer_labels) == (0, True)
    back.begin_audit(afresh=True)
    assert (back.audit_report().training_labels, back.audit_report().overall.low) == (
        1,
        share(REVIEWS[:40]),
    )


def test_the_figures_stay_when_skipped_reviews_are_asked_again(session):
    opened = session()
    skipped = answer(opened, *["skip"] * 20, audit=True)
    judge(opened, 25)
    before = opened.audit_report()
    opened.ask_skipped_again()
    assert before.overall.estimate is not None and opened.audit_report() == before
    assert opened.question(audit=True) == skipped[0]
    assert sasi.audit(sasi.find(REVIEWS, all=True), "labels.csv").audit.overall == before.overall


def test_a_report_before_any_answer_and_with_every_row_in_training(session):
    opened = session(data=REVIEWS[:3])
    answer(opened, "yes", "no", "no")
    opened.begin_audit()
    opened.audited().save("early.html")
    assert "Too few answers to tell how many of the 3" in Path("early.html").read_text()
    assert len(judge(opened)) == 3 and list(opened.audited().figures) == ["prevalence"]
