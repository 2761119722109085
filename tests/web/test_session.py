"""What a session asks, lists and estimates."""

import pytest

import sasi
from sasi.api.label import Filter
from sasi.files.writing import write_rows
from tests.web.samples import REVIEWS, answer


def ranking(opened):
    return [hit.row for hit in opened.hits()[1]]


def test_labels_change_the_ranking_and_undo_restores_it(session):
    opened = session()
    before = ranking(opened)
    answer(opened, "no", "no", "no")
    assert ranking(opened) != [row for row in before if row in ranking(opened)]
    while step := opened.last_step():
        opened.undo(step.question.key)
    assert ranking(opened) == before


def test_every_review_comes_once_before_its_other_sentences(session):
    rows = [*REVIEWS[:3], REVIEWS[0] | {"text": REVIEWS[0]["text"].upper()}]
    opened, asked = session(data=rows), []
    while opened.question():
        asked += answer(opened, "skip")
    assert len({each.review.lower() for each in asked[:3]}) == 3
    assert len({each.text.lower() for each in asked}) == len(asked) > 3
    opened.ask_skipped_again()
    assert opened.question()


def test_finds_dry_up(session):
    opened = session()
    answer(opened, *["yes"] * 3, *["no"] * 16)
    assert opened.tally().drying_up is None
    answer(opened, "no")
    assert opened.tally().drying_up is False
    answer(opened, "no", "no")
    assert opened.tally().drying_up is True


def test_what_the_seed_holds_is_neither_asked_nor_listed(session):
    first = session("first.csv").question()
    write_rows("seed.csv", [{"text": first.text, "label": "yes"}])
    opened = session(seed="seed.csv")
    assert first.review not in [hit.question.review for some in opened.hits() for hit in some]
    assert first.review not in [each.review for each in answer(opened, *["no"] * 10)]


def test_findings_are_filtered_and_confirmed_ones_come_first(session):
    opened = session(data=REVIEWS[-12:])
    yes, no = answer(opened, "yes", "no")
    rows = list(opened.findings())
    assert list(rows[0])[:5] == ["rank", "score", "sentence", "reasons", "confirmed"]
    assert [row["sentence"] for row in rows if row["confirmed"]] == [yes.text]
    assert rows[0]["confirmed"] and len(rows) == 11 and no.review not in [r["text"] for r in rows]
    device, product = opened.choices()["device"][0], REVIEWS[-2]["product"]
    for wanted, fits in [
        (Filter(stars="1"), lambda row: row["stars"] == 1),
        (Filter(product=product.upper()), lambda row: row["product"] == product),
        (Filter(search="THE it"), lambda row: all(w in str(row).lower() for w in ("the", "it"))),
        (Filter(device=device), lambda row: device in row["reasons"]),
    ]:
        listed = [row["text"] for row in opened.findings(wanted)]
        assert listed and set(listed) <= {row["text"] for row in rows if fits(row)}


def test_a_failure_of_the_first_ranking_reaches_the_caller(session):
    with pytest.raises(sasi.SasiError, match="no row has a text"):
        session(data=[{"text": " "}]).question()


def test_a_whole_audit_gives_the_truth_whatever_was_labelled_before(session):
    opened = session()
    answer(opened, *["yes"] * 10)
    assert opened.audit_report().overall.estimate is None
    while question := opened.question(audit=True):
        opened.answer(question.key, "yes" if question.row["stars"] == 2 else "no")
    report, truth = opened.audit_report(), sum(row["stars"] == 2 for row in REVIEWS) / len(REVIEWS)
    assert (report.overall.low, report.overall.high) == pytest.approx((truth, truth))
    assert report.groups["stars"]["5"].estimate == 0
    assert report.groups["product"][REVIEWS[-1]["product"]].high == 0


def test_reviews_that_trained_the_model_are_not_in_its_top(session):
    opened = session()
    trained = {each.review for each in answer(opened, *["yes"] * 10)}
    opened.begin_audit()
    while question := opened.question(audit=True):
        opened.answer(question.key, "yes" if question.review in trained else "no")
    assert {size: s.estimate for size, s in opened.audit_report().top.items()} == {30: 0, 51: 0}


def test_audit_labels_train_nothing(session):
    opened = session()
    before = ranking(opened)
    answer(opened, *["no"] * 10, audit=True)
    assert ranking(opened) == [row for row in before if row in ranking(opened)]
    opened.save_model("model.sasi")
    assert sasi.load("model.sasi").model_.record["data"]["rows"] == 0
