import json

import numpy as np
import pytest

import sasi
from tests.expansion.samples import invent, unlabelled
from tests.samples import CORPUS as REVIEWS, ROWS

SEED, CORPUS, TEST = invent(60, 1), unlabelled(invent(1200, 2)), invent(400, 3)


def accuracy(model, rows=TEST):
    return model.score(unlabelled(rows), [row["label"] for row in rows])


def test_a_corpus_lifts_a_small_seed_and_leaves_a_record():
    model = sasi.train(SEED, corpus=CORPUS)
    assert accuracy(model) > accuracy(sasi.train(SEED)) + 0.08
    record = json.loads(json.dumps(model.record_["expansion"], allow_nan=False))
    assert record["stopped"] == "the corpus is used up"
    assert sum(r["rows"] for r in record["rounds"]) == model.record_["data"]["added_rows"] > 900


def test_many_classes_gain_too():
    seed, corpus, test = (invent(n, n, "abc") for n in (90, 1800, 300))
    grown = sasi.train(seed, corpus=unlabelled(corpus))
    assert accuracy(grown, test) > accuracy(sasi.train(seed), test) + 0.08


def test_random_labels_give_no_confidence():
    for draw in range(3):
        labels = np.random.default_rng(draw).permutation([0, 1] * 30).tolist()
        seed = [row | {"label": label} for row, label in zip(SEED, labels, strict=True)]
        scores = sasi.train(seed, corpus=CORPUS).predict_proba(unlabelled(TEST))
        assert np.abs(scores - 0.5).mean() < 0.2


@pytest.mark.parametrize(
    "corpus",
    [
        [f"Invoice {n}: {n % 7} boxes, due on day {n % 30}" for n in range(300)],
        [f"{n} {n} {n}" for n in range(300)],
    ],
)
def test_a_corpus_that_is_off_topic_adds_nothing(corpus):
    assert sasi.train(SEED, corpus=corpus).record_["data"]["added_rows"] == 0


@pytest.mark.parametrize(("prevalence", "most"), [(None, 0.25), (0.02, 0.02)])
def test_positive_labels_follow_the_corpus_not_the_seed(prevalence, most):
    corpus = unlabelled(invent(1500, 4, shares=(0.85, 0.15)))
    added = [row["label"] for row in sasi.expand(SEED, corpus, prevalence=prevalence)][len(SEED) :]
    assert 0 < np.mean(added) <= most


@pytest.mark.parametrize("method", ["sasi", "sasi-2010"])
def test_a_named_teacher_reads_its_budget_and_teaches_a_weaker_k_nn(method):
    # The label shows in characters, which only the teacher reads.
    seed = [row | {"label": int("ing" in row["text"])} for row in ROWS]
    model = sasi.train(seed, method, REVIEWS, teacher="hybrid", budget=80)
    (only,) = model.record_["expansion"]["rounds"]
    assert 40 <= only["sources"]["teacher"] <= 80
    assert model.record_["expansion"]["stopped"] == "the budget is used up"
    assert model.model_.examples.added.any()


def test_a_saved_model_teaches_whatever_it_calls_its_classes(tmp_path):
    named = [row | {"label": "yes" if row["label"] else "no"} for row in invent(900, 5)]
    sasi.train(named, "naive-bayes", out=tmp_path / "teacher.sasi")
    student = sasi.train(SEED, corpus=CORPUS, teacher=tmp_path / "teacher.sasi")
    assert student.record_["expansion"]["rounds"][0]["sources"]["teacher"] > 900
    assert accuracy(student) > accuracy(sasi.train(SEED)) + 0.1


def test_a_teacher_that_trained_on_the_seed_is_not_judged_on_it():
    labels = np.random.default_rng(0).permutation([0, 1] * 30).tolist()
    seed = [row | {"label": label} for row, label in zip(SEED, labels, strict=True)]
    summary = sasi.expand(seed, CORPUS, teacher=sasi.train(seed)).to_json()
    assert summary["auc"]["teacher"] < 0.75


@pytest.mark.parametrize(
    ("options", "seed", "why"),
    [
        ({"method": "majority"}, SEED, "nothing from text"),
        ({"teacher": "majority"}, SEED, "no gain"),
        ({}, [{"text": "So good", "label": 1}, {"text": "It broke", "label": 0}], "too small"),
    ],
)
def test_it_stops_and_says_why(options, seed, why):
    record = sasi.train(seed, corpus=CORPUS, **options).record_["expansion"]
    assert record["added_rows"] == 0 and why in record["stopped"]
