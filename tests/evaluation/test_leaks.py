"""No figure is flattered by what training and test have in common."""

import random
from pathlib import Path

import numpy as np
import pytest

import sasi
from sasi import SasiError
from sasi.models.methods import METHODS
from tests.evaluation.samples import easy_rows, save, seed_rows

OLD_MODELS = Path(__file__).parents[1] / "models/format-1"
DISGUISES = ("RT @bob: {}", "{} #fail", "{} so true")


def random_rows(count=240):
    chance = random.Random(0)
    texts = [row["text"] for row in seed_rows() if len(row["text"].split()) > 9][:count]
    return [{"text": text, "label": chance.randrange(2)} for text in texts]


def disguised(rows):
    return [row | {"text": DISGUISES[i % 3].format(row["text"])} for i, row in enumerate(rows)]


@pytest.mark.parametrize("seed", range(5))
def test_each_repeat_tests_every_fair_row_once_and_trains_on_none_of_its_unit(seed):
    chance = random.Random(seed)
    rows = easy_rows(120, group=lambda i: f"g{chance.randrange(70)}")
    rows += [row | {"text": row["text"].upper(), "group": None} for row in chance.sample(rows, 20)]
    folds = sasi.evaluate(rows, "majority", folds=3, repeats=2, random_state=seed).folds

    for repeat in (folds[:3], folds[3:]):
        assert sorted(np.concatenate([test for _, test in repeat])) == list(range(140))
    assert folds[0][1].tolist() != folds[3][1].tolist()
    for sides in folds:
        train, test = ([rows[i] for i in side] for side in sides)
        assert not {row["text"].lower() for row in train} & {row["text"].lower() for row in test}
        assert {row["group"] for row in train} & {row["group"] for row in test} <= {None}


def test_random_labels_stay_at_chance_with_near_copies_and_with_the_texts_in_the_corpus():
    rows = random_rows()
    corpus = [row["text"] for row in rows]
    result = sasi.evaluate(rows + disguised(rows), ["hybrid", "sasi"], corpus=corpus, folds=2)
    for figures in result.to_json()["methods"].values():
        assert [fold["added_rows"] for fold in figures["expansion"]] == [0, 0]
        assert 0.38 < figures["roc_auc"] < 0.62 and 0.38 < figures["unexpanded"]["roc_auc"] < 0.62


def test_given_folds_are_kept_but_near_copies_of_their_texts_do_not_train():
    rows = [row | {"Part": ["10", 2, 2.0, 10][i % 4]} for i, row in enumerate(random_rows(12))]
    rows = [row | {"label": i // 4 % 2} for i, row in enumerate(rows)]
    rows.append(disguised(rows)[0] | {"Part": 2})
    result = sasi.evaluate(rows, "majority", fold_column="part")
    assert [row["fold"] for row in result.predictions] == [10, 2, 2, 10] * 3 + [2]
    assert 0 not in result.folds[0][0] and 12 not in result.folds[1][0]
    assert "parts 1 groups" in result.notes[0]


@pytest.mark.parametrize(
    ("fold", "message"),
    [
        (lambda i: None, "no column 'part'"),
        (lambda i: i % 3 or None, r"data:1: 'part' is empty"),
        (lambda i: "a", "one fold only"),
        (lambda i: i % 2, "of one class"),
    ],
)
def test_unusable_given_folds_are_refused(fold, message):
    with pytest.raises(SasiError, match=message):
        sasi.evaluate(easy_rows(12, part=fold), "majority", fold_column="part")


def test_near_copies_in_a_test_file_are_counted_and_the_figures_without_them_shown(sasi):
    rows = random_rows()
    save("train.jsonl", rows[:120]), save("test.jsonl", disguised(rows[:120]) + rows[120:])
    command = ("eval", "train.jsonl", "--method", "hybrid", "--test")
    both = sasi(*command, "test.jsonl", "--json").json
    fresh = sasi(*command, save("fresh.jsonl", rows[120:]), "--json").json["methods"]["hybrid"]
    assert both["test"]["in_training"] == 120
    assert both["methods"]["hybrid"]["macro_f1"] > fresh["macro_f1"] + 0.15
    assert both["methods"]["hybrid"]["without_copies"]["macro_f1"] == fresh["macro_f1"]
    run = sasi(*command, "test.jsonl")
    assert "120 of the 240 test texts" in run.err
    assert "w/o copies" in run.out and f"{fresh['macro_f1']:.3f}"[1:] in run.out
    assert "memory and not skill" in sasi(*command, "train.jsonl").err


def test_products_that_a_test_file_shares_are_counted():
    rows = easy_rows(80, product=lambda i: f"kettle {i // 10}")
    test = [row | {"product": row["product"].upper()} for row in rows[55:]]
    result = sasi.evaluate(rows[:55], "majority", test=test)
    assert result.to_json()["test"]["in_training_groups"] == 5
    assert any("5 of the 25 test rows share a product" in note for note in result.notes)


def test_a_test_on_one_product_still_has_errors():
    rows = [row | {"product": "kettle" if i < 60 else i} for i, row in enumerate(random_rows(160))]
    assert sasi.evaluate(rows[60:], "hybrid", test=rows[:60])["hybrid"]["f1_error"] > 0.03


@pytest.mark.parametrize("use", ["stack", "teacher"])
def test_a_saved_model_is_not_tested_on_what_it_learned(use):
    rows = random_rows()
    options = {"methods": "hybrid", "folds": 2}
    if use == "teacher":
        options["corpus"] = [row["text"] for row in easy_rows()]
    with pytest.raises(SasiError, match="was trained on 240 of the 240 rows"):
        sasi.evaluate(disguised(rows), **options, **{use: sasi.train(rows)})
    result = sasi.evaluate(rows, **options, **{use: sasi.train(rows[:60])})
    assert [row["text"] for row in result.predictions] == [row["text"] for row in rows[60:]]
    assert "60 rows do not test" in result.notes[0] and result["hybrid"]["roc_auc"] < 0.62


def test_an_estimator_cannot_smuggle_in_a_stacked_model():
    rows = random_rows()
    with pytest.raises(SasiError, match="would not be honest"):
        sasi.evaluate(rows, sasi.HybridClassifier(stack=[sasi.train(rows)]))


def test_a_format_1_model_is_refused_since_its_texts_are_unknown():
    old = OLD_MODELS / "bow.sasi"
    for model in (old, sasi.train(easy_rows(), stack=old)):
        with pytest.raises(SasiError, match="does not record which texts"):
            sasi.evaluate(random_rows(), "hybrid", stack=model)


class Pretrained:
    """A trainer that trains nothing, and a model that is no pipeline."""

    threaded = True

    def __init__(self, rows):
        self._model = sasi.train(rows).model_

    def train(self, plan, seed, pool):
        return self

    def __getattr__(self, name):
        return getattr(self._model, name)


def test_a_pretrained_method_is_not_tested_on_what_it_knew(monkeypatch):
    rows = random_rows()
    known = Pretrained(disguised(rows[:60]))
    monkeypatch.setitem(METHODS, "known", f"{Pretrained.__module__}:METHOD")
    monkeypatch.setitem(globals(), "METHOD", lambda: known)
    result = sasi.evaluate(rows, ["known", "majority"], folds=2, repeats=2)
    assert [row["text"] for row in result.predictions] == [row["text"] for row in rows[60:]] * 2
    assert "60 rows do not test" in result.notes[0] and result["known"]["roc_auc"] < 0.62
    assert len(sasi.evaluate(easy_rows(), "known", test=rows).predictions) == 180
    with pytest.raises(SasiError, match="known was trained on 60 of the 100 rows"):
        sasi.evaluate(rows[:100], "known", folds=2)
