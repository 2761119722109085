import random

import numpy as np
import pytest

from sasi.evaluation import runs
from sasi.evaluation.evaluate import evaluate, yardstick_for
from sasi.evaluation.splits import make_folds
from sasi.progress import log
from sasi.training.plan import Plan
from sasi.training.pool import Expansion
from tests.evaluation.samples import dataset, easy_rows, seed_rows


def test_random_labels_stay_at_chance_with_copies_and_with_the_test_texts_in_the_corpus(tmp_path):
    chance = random.Random(0)
    rows = [{"text": row["text"], "label": chance.randrange(2)} for row in seed_rows()[:240]]
    data = dataset(tmp_path, rows + [row | {"text": row["text"].upper()} for row in rows] + rows)
    plans = {
        "hybrid": Plan("hybrid"),
        "sasi": Plan("sasi", expansion=Expansion("opening")),
    }
    corpus = [{"text": row["text"], "place": f"corpus:{i}"} for i, row in enumerate(rows)]
    evaluation = evaluate(plans, data, corpus=corpus, folds=2)
    for result in evaluation.results.values():
        assert result.added_rows == [0, 0]
        for metrics in (result.metrics, result.unexpanded.metrics):
            assert 0.38 < metrics["roc_auc"] < 0.62
            assert 0.38 < metrics["accuracy"] < 0.62
    # The same method knows these labels by heart when it is let see them.
    assert evaluate({"hybrid": Plan()}, data, data)["hybrid"]["roc_auc"] > 0.95


def test_a_peer_can_be_measured_on_the_same_folds_and_resamples(tmp_path):
    data = dataset(tmp_path, seed_rows()[:200])
    evaluation = evaluate({"hybrid": Plan()}, data, folds=3, random_state=4)
    folds = make_folds(data, folds=3, random_state=4)
    assert (folds.assignment == evaluation.folds.assignment).all()
    result = evaluation.results["hybrid"]
    again = yardstick_for(folds, 4).measure(result.predicted, result.probabilities)
    assert again.to_json() == result.metrics.to_json()


def test_a_test_file_gives_the_same_scores_whole_in_batches_and_streamed(tmp_path, monkeypatch):
    training = dataset(tmp_path, seed_rows()[:200])
    test = dataset(tmp_path, seed_rows()[200:300], "test.jsonl", reading=training.reading)

    def scores():
        return evaluate({"hybrid": Plan()}, training, test).results["hybrid"].probabilities

    whole = scores()
    for limit in ("_BATCH_TEXTS", "_MOST_KEPT_TEST_TEXTS"):
        monkeypatch.setattr(runs, limit, 7)
        np.testing.assert_allclose(scores(), whole, atol=1e-6)


def test_a_note_of_every_fold_is_given_once_and_others_not_at_all(tmp_path, monkeypatch, caplog):
    train, fits = runs.train, []

    def talkative(*arguments):
        fits.append(arguments)
        log.info("always")
        log.info(f"fit {len(fits)}")
        return train(*arguments)

    monkeypatch.setattr(runs, "train", talkative)
    data = dataset(tmp_path, easy_rows())
    caplog.clear()
    assert evaluate({"majority": Plan("majority")}, data).notes == ["always"]
    assert not caplog.records


def test_repeats_are_averaged(tmp_path):
    data = dataset(tmp_path, seed_rows()[:200])
    plans = {"hybrid": Plan()}
    singles = [evaluate(plans, data, folds=2, random_state=s)["hybrid"]["f1"] for s in (0, 1)]
    both = evaluate(plans, data, folds=2, repeats=2)
    assert both["hybrid"]["f1"] == pytest.approx(np.mean(singles))
