import json
import pickle

import numpy as np
import pytest

from sasi.data.corpus import corpus_path, seed_path
from sasi.data.dataset import read_corpus, read_labelled
from sasi.training.expansion import expand
from sasi.training.plan import Expansion, Plan
from sasi.training.pool import gather_pool
from sasi.training.students import train
from tests.expansion.samples import invent, prepared, unlabelled

SEED, CORPUS, TEST = invent(60, 1), invent(1200, 2), invent(400, 3)


def pool_for(seed, corpus, plan=None):
    return gather_pool(unlabelled(corpus), prepared(seed)[0], (plan or Plan()).expansion, 0)


def accuracy(model, rows=TEST):
    predicted = np.array(model.reading.classes)[model.predict(unlabelled(rows)).classes]
    return np.mean(predicted == [row["label"] for row in rows])


@pytest.fixture(scope="module")
def pool():
    return pool_for(SEED, CORPUS)


def test_a_corpus_lifts_a_small_seed_and_leaves_a_record(pool):
    model = train(Plan(), *prepared(SEED), pool)
    assert accuracy(model) > accuracy(train(Plan(), *prepared(SEED))) + 0.08
    record = json.loads(json.dumps(model.record["expansion"], allow_nan=False))
    assert record["stopped"] == "the corpus is used up"
    assert sum(r["rows"] for r in record["rounds"]) == model.record["data"]["added_rows"] > 900


def test_many_classes_gain_too():
    seed, corpus, test = (invent(n, n, "abc") for n in (90, 1800, 300))
    grown = train(Plan(), *prepared(seed), pool_for(seed, corpus))
    assert accuracy(grown, test) > accuracy(train(Plan(), *prepared(seed)), test) + 0.08


def test_a_pool_serves_another_seed_and_another_process_as_a_new_one_would(pool):
    flipped = [row | {"label": 1 - row["label"]} for row in SEED]
    train(Plan(), *prepared(SEED), pool)
    scores = [
        train(Plan(), *prepared(flipped), p).predict(unlabelled(TEST)).scores
        for p in (pickle.loads(pickle.dumps(pool)), pool, pool_for(SEED, CORPUS))
    ]
    assert np.array_equal(scores[0], scores[2]) and np.array_equal(scores[1], scores[2])


def test_random_labels_give_no_confidence(pool):
    for draw in range(3):
        labels = np.random.default_rng(draw).permutation([0, 1] * 30).tolist()
        seed = [row | {"label": label} for row, label in zip(SEED, labels, strict=True)]
        scores = train(Plan(), *prepared(seed), pool).predict(unlabelled(TEST)).scores
        assert np.abs(scores - 0.5).mean() < 0.2


@pytest.mark.parametrize(
    "corpus",
    [
        [],
        [{"text": f"Invoice {n}: {n % 7} boxes, due on day {n % 30}"} for n in range(300)],
        [{"text": f"{n} {n} {n}"} for n in range(300)],
    ],
)
def test_a_corpus_that_is_empty_or_off_topic_adds_nothing(corpus):
    assert train(Plan(), *prepared(SEED), pool_for(SEED, corpus)).record["data"]["added_rows"] == 0


def test_positive_labels_follow_the_corpus_not_the_seed():
    corpus = invent(1500, 4, shares=(0.85, 0.15))
    seed = prepared(SEED)
    for plan, most in ((Plan(), 0.25), (Plan(prevalence=0.02), 0.02)):
        added = expand(plan, *seed, pool_for(SEED, corpus)).rounds[-1]
        assert 0 < added.classes.mean() <= most


@pytest.mark.parametrize("method", ["sasi", "sasi-2010"])
def test_a_named_teacher_reads_its_budget_and_teaches_a_weaker_k_nn(method):
    plan = Plan(method, expansion=Expansion(teacher="hybrid", budget=80))
    # The label shows in characters, which only the teacher reads.
    texts = read_labelled([seed_path()]).rows
    seed = prepared([row | {"label": int("ing" in row["text"])} for row in texts])
    pool = gather_pool(read_corpus([corpus_path()]), seed[0], plan.expansion, 0)
    model = train(plan, *seed, pool)
    (only,) = model.record["expansion"]["rounds"]
    assert 40 <= only["sources"]["teacher"] <= 80
    assert model.record["expansion"]["stopped"] == "the budget is used up"
    assert model.examples.added.any()


@pytest.mark.parametrize(
    ("plan", "seed", "why"),
    [
        (Plan("majority"), SEED, "nothing from text"),
        (Plan(expansion=Expansion(teacher="majority")), SEED, "no gain"),
        (Plan(), [{"text": "So good", "label": 1}, {"text": "It broke", "label": 0}], "too small"),
    ],
)
def test_it_stops_and_says_why(plan, seed, why, pool):
    record = train(plan, *prepared(seed), pool).record["expansion"]
    assert record["added_rows"] == 0 and why in record["stopped"]
