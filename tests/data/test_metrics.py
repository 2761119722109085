import json

import numpy as np
import pytest
from sklearn import metrics as reference

from sasi.errors import SasiError
from sasi.evaluation.metrics import Evaluator


def guesses(classes, size, seed=1):
    """Predictions and probabilities that are better than chance, with many ties."""
    noise = np.random.default_rng(seed).random((len(classes), size))
    raw = np.round(noise + 0.3 * np.eye(size)[classes], 1) + 0.1
    return raw.argmax(axis=1), raw / raw.sum(axis=1, keepdims=True)


def two_classes(rows, share=0.3):
    return (np.random.default_rng(0).random(rows) < share).astype(int)


def by_scikit_learn(truth, predicted, scores, weights=None):
    weighted = {"sample_weight": weights}
    return {
        "precision": reference.precision_score(truth, predicted, **weighted),
        "recall": reference.recall_score(truth, predicted, **weighted),
        "f1": reference.f1_score(truth, predicted, **weighted),
        "macro_f1": reference.f1_score(truth, predicted, average="macro", **weighted),
        "accuracy": reference.accuracy_score(truth, predicted, **weighted),
        "average_precision": reference.average_precision_score(truth, scores, **weighted),
        "roc_auc": reference.roc_auc_score(truth, scores, **weighted),
        "false_positive_rate": predicted[truth == 0].mean(),
        "false_negative_rate": 1 - predicted[truth == 1].mean(),
    }


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_two_classes_agree_with_scikit_learn(positive, prevalence):
    classes = two_classes(400)
    predicted, probabilities = guesses(classes, 2)
    scorer = Evaluator(classes, np.arange(400), "ab", positive)
    found = scorer.measure(predicted, probabilities, prevalence)
    truth, scores = classes == positive, probabilities[:, positive]
    share = prevalence or truth.mean()
    weights = np.where(truth, share / truth.mean(), (1 - share) / (1 - truth.mean()))
    expected = by_scikit_learn(truth, predicted == positive, scores, weights)
    assert found.values == pytest.approx(expected)
    confusion = reference.confusion_matrix(classes, predicted, sample_weight=weights)
    assert found.confusion == pytest.approx(confusion)
    area = np.mean([precision for _, precision in found.curve])
    assert area == pytest.approx(found["average_precision"], abs=0.01)


def test_many_classes_agree_with_scikit_learn():
    classes = np.random.default_rng(0).integers(0, 7, 500)
    predicted, probabilities = guesses(classes, 7)
    found = Evaluator(classes, np.arange(500), "abcdefg").measure(predicted, probabilities)
    *by_class, support = reference.precision_recall_fscore_support(classes, predicted)
    for name, expected in zip(("precision", "recall", "f1"), by_class, strict=True):
        assert [figures[name] for figures in found.per_class.values()] == pytest.approx(expected)
        assert found[name] == pytest.approx(expected.mean())
    assert list(found.support.values()) == support.tolist()
    truth = np.eye(7)[classes]
    assert found["roc_auc"] == pytest.approx(reference.roc_auc_score(truth, probabilities))
    expected = reference.average_precision_score(truth, probabilities)
    assert found["average_precision"] == pytest.approx(expected)


def test_top_k_accuracy_gives_ties_their_chance():
    classes = np.arange(200) % 10
    scorer = Evaluator(classes, np.arange(200), range(10), top_k=3)
    scores = np.random.default_rng(0).random((200, 10))
    expected = reference.top_k_accuracy_score(classes, scores, k=3)
    assert scorer.measure(classes, scores)["top_3_accuracy"] == pytest.approx(expected)
    assert scorer.measure(classes, np.ones((200, 10)))["top_3_accuracy"] == pytest.approx(0.3)


def test_figures_are_the_mean_over_repeats():
    classes = two_classes(300)
    scorer = Evaluator(classes, np.arange(300), "ab")
    repeats = [guesses(classes, 2, seed) for seed in (1, 2, 3)]
    together = scorer.measure(*map(np.stack, zip(*repeats, strict=True)))
    apart = [scorer.measure(*repeat) for repeat in repeats]
    for name, value in together.values.items():
        assert value == pytest.approx(np.mean([each[name] for each in apart]))
    assert together.confusion.sum() == pytest.approx(300)


@pytest.mark.parametrize("rows", [400, 12_000])
def test_errors_match_the_spread_over_fresh_samples(rows):
    random = np.random.default_rng(0)

    def sample():
        classes = (random.random(rows) < 0.3).astype(int)
        scores = 1 / (1 + np.exp(0.5 - classes - random.normal(size=rows)))
        return classes, scores

    def figures(classes, scores):
        ranked, flagged = classes[np.argsort(-scores)], scores > 0.5
        precision = ranked.cumsum() / np.arange(1, rows + 1)
        f1 = 2 * classes[flagged].sum() / (classes.sum() + flagged.sum())
        return f1, precision[ranked == 1].mean()

    spread = np.std([figures(*sample()) for _ in range(300)], axis=0)
    classes, scores = sample()
    scorer = Evaluator(classes, np.arange(rows), "ab")
    found = scorer.measure(scores > 0.5, np.column_stack([1 - scores, scores]))
    assert [found.error("f1"), found.error("average_precision")] == pytest.approx(spread, rel=0.2)


def test_copies_within_a_unit_do_not_shrink_the_error():
    classes = two_classes(200)
    predicted, probabilities = guesses(classes, 2)
    once = Evaluator(classes, np.arange(200), "ab").measure(predicted, probabilities)
    copies = np.repeat(np.arange(200), 9)
    often = Evaluator(classes[copies], copies, "ab").measure(
        predicted[copies], probabilities[copies]
    )
    assert often.error("f1") == pytest.approx(once.error("f1"))


def test_a_paired_difference_is_surer_than_either_figure():
    classes = two_classes(1000)
    predicted, probabilities = guesses(classes, 2)
    scorer = Evaluator(classes, np.arange(1000), "ab")
    mended = np.where(np.arange(1000) < 50, classes, predicted)
    before, after = (scorer.measure(each, probabilities) for each in (predicted, mended))
    gain = after.minus(before)
    assert gain["accuracy"] == pytest.approx((mended != predicted).mean())
    assert 0 < gain.error("accuracy") < before.error("accuracy") / 2
    assert gain.to_json()["standard_errors"]["roc_auc"] == 0


@pytest.mark.filterwarnings("error")
def test_undefined_figures_are_null_in_json():
    scorer = Evaluator(np.ones(5, int), np.arange(5), ["no", "yes"])
    found = scorer.measure(np.zeros(5), np.full((5, 2), 0.5))
    printed = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert (printed["precision"], printed["roc_auc"]) == (0, None)
    assert printed["per_class"]["yes"]["support"] == 5
    assert printed["confusion"] == [[0, 0], [5, 0]]


@pytest.mark.parametrize(("size", "prevalence"), [(3, 0.1), (2, 2.0)])
def test_an_impossible_prevalence_is_refused(size, prevalence):
    classes = np.arange(30) % size
    with pytest.raises(SasiError, match="prevalence="):
        Evaluator(classes, np.arange(30), range(size)).measure(*guesses(classes, size), prevalence)
