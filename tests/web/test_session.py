"""What a session asks, lists and estimates."""

import numpy as np
import pytest

import sasi
from sasi.api.label import Filter
from sasi.audit.rows import row_keys
from sasi.files.writing import write_rows
from tests.web.samples import LONG_NAME, LOST, REVIEWS, TICKETS, answer, saved


def ranking(opened):
    return [(row["text"], row["score"]) for row in opened.findings()]


def ids(opened, **wanted):
    return [row["id"] for row in opened.findings(Filter(**wanted))]


def test_labels_change_the_ranking_and_undo_restores_it(session):
    opened = session()
    before = ranking(opened)
    answer(opened, "no", "no", "no")
    assert len(ranking(opened)) == len(before) - 3 and not set(ranking(opened)) & set(before)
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
    assert first.review not in dict(ranking(opened))
    assert first.review not in [each.review for each in answer(opened, *["no"] * 10)]


@pytest.mark.parametrize(("data", "budget"), [(REVIEWS + TICKETS, 1000), (REVIEWS, 45)])
def test_the_list_and_the_training_rows_are_those_of_find(session, data, budget):
    opened = session(data=data, budget=budget)
    assert list(opened.findings(top=10)) == list(sasi.find(data, 10, budget=budget))
    asked = answer(opened, *["yes", "yes", "no"] * 3)
    opened.answer(asked[0].key, "no")
    found = sasi.find(data, 12, "labels.csv", budget=budget)
    assert list(opened.findings(top=12)) == list(found)
    whole = sasi.find(data, seed="labels.csv", all=True, budget=budget)
    opened.begin_audit()
    with np.load("labels.csv.sasi/audit.npz") as frozen:
        assert frozen["trained"].tolist() == [row["in_training"] for row in whole]
        assert (frozen["keys"] == row_keys(each.entry.row for each in whole.findings)).all()


def test_the_list_is_that_of_find_also_after_an_audit(session):
    opened = session()
    answer(opened, "yes", "no")
    answer(opened, "yes", "no", audit=True)
    assert list(opened.findings(top=12)) == list(sasi.find(REVIEWS, 12, "labels.csv"))


def test_a_row_that_shares_a_labelled_sentence_has_trained_the_model(session):
    write_rows("labels.csv", [{"text": LOST, "label": 1, "source": "label"}])
    opened = session(data=TICKETS)
    whole = sasi.find(TICKETS, seed="labels.csv", all=True)
    assert sorted(row["id"] for row in whole if row["in_training"]) == ["T1", "T2", "T3"]
    assert opened.audit_report().in_training == 3 and "T3" not in ids(opened)


def test_a_filter_comes_before_copies_are_dropped(session):
    opened = session(data=TICKETS)
    assert len({"T1", "T2", "T3"} & set(ids(opened))) == 1
    assert ids(opened, product=LONG_NAME + "BLUE") == ["T2"]
    assert sorted(ids(opened, product="air")) == ["T3", "T4", "T5"]


def test_a_device_finds_the_rows_that_name_it(session):
    opened = session()
    listed, devices = list(opened.findings()), opened.choices()["device"]
    assert devices
    for device in devices:
        named = [row["text"] for row in listed if row["device"] == device]
        assert [row["text"] for row in opened.findings(Filter(device=device))] == named


def test_a_search_finds_phrases_and_whole_words_as_they_are_shown(session):
    opened = session(data=TICKETS)
    for _ in range(2):  # also once every row is judged
        for search, found in {
            "way to go": ["T4"],
            "“WAY TO GO”": ["T4"],
            "you’ve cancelled my flight again": ["T4"],
            "can't": ["T6"],
            '"the crew" "long way"': ["T5"],
            "go you've": ["T4"],
            "t7": ["T7"],
            "sub": [],
            "(": [],
        }.items():
            assert ids(opened, search=search) == found
            assert {each.row["id"] for each in opened.labels(search)} <= set(found)
        while opened.question():
            answer(opened, "no")
    assert opened.labels("you’ve cancelled") and not ids(opened)
    assert [row["confirmed"] for row in opened.findings(Filter("way to go"))] == ["no"]


def test_the_confirmed_rows_are_a_list_of_their_own(session):
    opened = session()
    yes, _, other = answer(opened, "yes", "no", "yes")
    rows = list(opened.findings(Filter(confirmed=True)))
    assert {row["text"] for row in rows} == {yes.review, other.review}
    assert [(row["rank"], row["out_of"]) for row in rows] == [(1, 61), (2, 61)]
    assert {row["stars"] for row in opened.findings(Filter(stars="2"))} == {2}


def test_skipped_questions_can_be_answered_and_labels_removed_after_a_restart(session):
    yes, skipped = answer(first := session(), "yes", "skip")
    [whole] = answer(first, "skip", audit=True)
    opened = session()
    assert opened.labels(skipped=True) == [whole, skipped]
    opened.answer(skipped.key, "no")
    opened.answer(yes.key, "remove")
    assert saved() == [(yes.text, ""), (skipped.text, "0")] and opened.tally().skipped == 0
    opened.undo(yes.key)
    assert saved() == [(yes.text, "1"), (skipped.text, "0")]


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
    assert ranking(opened) == before
    opened.save_model("model.sasi")
    assert sasi.load("model.sasi").model_.record["data"]["rows"] == 0
