"""The scikit-learn contract, by hand: `check_estimator` skips estimators of text."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sasi import HybridClassifier, MethodClassifier, SasiClassifier, SasiError, Unlabelled, train
from tests.samples import FLAGS, LEVELS, MOODS, REVIEWS, ROWS, TEXTS

ESTIMATORS = {
    "hybrid": HybridClassifier(),
    "sasi": SasiClassifier(max_patterns=400),
    "sasi-2010": SasiClassifier("sasi-2010"),
}
ODD = ["", "   ", "zzqx vvbn", "🙄" * 3000, "\ud800", "很好吃", "!!!", "so good. " * 2000]


@pytest.fixture(params=ESTIMATORS)
def estimator(request):
    return clone(ESTIMATORS[request.param])


def test_parameters_are_stored_and_cloned(estimator):
    assert is_classifier(estimator)
    twin = clone(estimator.set_params(prevalence=0.1, use=["stars"]))
    assert twin.get_params() == estimator.get_params()
    with pytest.raises(NotFittedError):
        twin.predict(["text"])
    assert not hasattr(twin, "classes_")


@pytest.mark.parametrize(
    ("method", "settings"), [("hybrid", {"without": "words"}), ("sasi", {"axis_only": True})]
)
def test_a_clone_of_a_trained_model_has_its_settings(method, settings):
    rows = [{"text": text, "label": flag} for text, flag in zip(TEXTS, FLAGS, strict=True)]
    twin = clone(train(rows[::4], method, settings=settings))
    assert settings.items() <= twin.get_params().items()


def test_levels(estimator):
    model = estimator.fit(TEXTS, LEVELS)
    predicted, levels = model.predict(REVIEWS + TEXTS), model.predict_level(REVIEWS + TEXTS)
    assert model.classes_.tolist() == [0, 1]
    assert np.array_equal(predicted, levels >= 3)
    assert np.array_equal(predicted, model.predict_proba(REVIEWS + TEXTS)[:, 1] >= model.threshold_)
    assert len(set(levels)) > 2 and set(levels) <= {1, 2, 3, 4, 5}
    assert model.score(TEXTS, LEVELS) == np.mean(predicted[-len(TEXTS) :] == FLAGS)


@pytest.mark.parametrize("labels", [MOODS, ["acid" if flag else "plain" for flag in FLAGS]])
def test_probabilities_follow_the_classes(estimator, labels):
    model = estimator.fit(TEXTS, labels)
    probabilities = model.predict_proba(TEXTS)
    assert model.classes_.tolist() == sorted(set(labels))
    assert probabilities.sum(axis=1) == pytest.approx(1)
    for column, name in enumerate(model.classes_):
        own = np.array(labels) == name
        assert probabilities[own, column].mean() > probabilities[~own, column].mean()


def test_a_result_does_not_depend_on_the_batch(estimator):
    model = estimator.fit(TEXTS, FLAGS)
    texts = REVIEWS[:25] + ODD
    alone = np.vstack([model.predict_proba([text]) for text in texts])
    assert np.isfinite(alone).all()
    assert np.array_equal(alone, model.predict_proba(TEXTS * 6 + texts)[-len(texts) :])
    assert np.array_equal(alone, pickle.loads(pickle.dumps(model)).predict_proba(texts))
    assert model.predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize("labels", [FLAGS, MOODS])
def test_unknown_words_get_the_priors_class(estimator, labels):
    predicted = estimator.fit(TEXTS, labels).predict(["zzqx vvbn", "Greatq perfectq"])
    assert set(predicted) == {max(set(labels), key=labels.count)}


def test_a_weight_of_zero_removes_a_row(estimator):
    weighted = clone(estimator).fit(TEXTS, FLAGS, sample_weight=[1] * 400 + [0] * 185)
    shorter = estimator.fit(TEXTS[:400], FLAGS[:400])
    assert weighted.predict_proba(REVIEWS) == pytest.approx(shorter.predict_proba(REVIEWS))


def test_weights_count():
    texts, labels = [*TEXTS, "the lid is teal", "the lid is teal"], [*FLAGS, 0, 1]
    low, high = (
        HybridClassifier().fit(texts, labels, [1] * len(TEXTS) + pair).predict_proba(texts[-1:])
        for pair in ([20, 0.1], [0.1, 20])
    )
    assert low[0, 1] < 0.5 < high[0, 1]


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        lambda t: pd.Series(t, index=range(len(t), 0, -1)),
        lambda t: pd.DataFrame({"Review": t, "id": 1}),
        lambda t: [{"text": x} for x in t],
    ],
)
def test_forms_of_input(form):
    expected = HybridClassifier().fit(TEXTS, FLAGS).predict_proba(REVIEWS)
    model = HybridClassifier().fit(form(TEXTS), pd.Series(FLAGS))
    assert np.array_equal(model.predict_proba(form(REVIEWS)), expected)


def test_pipelines_searches_and_cross_validation():
    pipeline = make_pipeline(FunctionTransformer(list), HybridClassifier())
    search = GridSearchCV(pipeline, {"hybridclassifier__evidence": [0, 1]}, cv=2, scoring="roc_auc")
    assert search.fit(TEXTS, FLAGS).best_score_ > 0.7
    scores = cross_val_score(ESTIMATORS["sasi"], pd.DataFrame(ROWS), FLAGS, cv=2, scoring="roc_auc")
    assert scores.min() > 0.6


def test_cross_validation_never_shortens_the_corpus():
    texts, labels, more = TEXTS[:200], FLAGS[:200], REVIEWS[:200]
    model = HybridClassifier(strategy="none")
    options = {"cv": 2, "return_estimator": True, "return_indices": True, "error_score": "raise"}
    result = cross_validate(
        model, texts, labels, params={"unlabelled": Unlabelled(more)}, **options
    )
    rows = result["indices"]["train"][0]
    direct = clone(model).fit([texts[i] for i in rows], [labels[i] for i in rows], unlabelled=more)
    assert np.array_equal(result["estimator"][0].predict_proba(more), direct.predict_proba(more))
    with pytest.raises(SasiError, match="Unlabelled"):
        cross_validate(model, texts, labels, params={"unlabelled": more}, **options)
    assert model.fit(texts, labels, unlabelled=more).record_["data"]["rows"] == 200


@pytest.mark.parametrize("name", ["hybrid", "sasi"])
def test_a_rare_class_is_still_predicted(name):
    kept = [i for i, flag in enumerate(FLAGS) if not flag or sum(FLAGS[:i]) < 10]
    model = clone(ESTIMATORS[name]).fit([TEXTS[i] for i in kept], [FLAGS[i] for i in kept])
    assert model.predict([text for i, text in enumerate(TEXTS) if i not in kept]).any()


def test_prevalence_and_threshold_move_the_cut():
    usual = HybridClassifier().fit(TEXTS, FLAGS)
    rare = HybridClassifier(prevalence=0.01).fit(TEXTS, FLAGS)
    assert rare.predict(REVIEWS).sum() < usual.predict(REVIEWS).sum()
    assert (rare.predict_proba(REVIEWS)[:, 1] < usual.predict_proba(REVIEWS)[:, 1]).all()
    usual.threshold_ = 0
    assert usual.predict(REVIEWS).all()


def test_stars_and_titles_count_only_on_request():
    rows = [
        {"text": t, "stars": 5 - 4 * f, "title": "ugh" * f}
        for t, f in zip(TEXTS, FLAGS, strict=True)
    ]
    plain = HybridClassifier().fit(rows[:400], FLAGS[:400])
    assert np.array_equal(plain.predict_proba(rows), plain.predict_proba(TEXTS))
    for column in ("stars", "title"):
        model = HybridClassifier(use=[column]).fit(rows[:400], FLAGS[:400])
        assert f1_score(FLAGS[400:], model.predict(rows[400:])) > 0.95
        with pytest.raises(SasiError, match=column):
            model.predict(TEXTS)
        with pytest.raises(SasiError, match=column):
            model.fit(TEXTS, FLAGS)


def test_two_rows_and_any_script_are_enough_for_hybrid():
    texts = ["味道很好", "太慢了"]
    assert HybridClassifier().fit(texts, ["good", "bad"]).predict(texts).tolist() == ["good", "bad"]


def test_rows_without_text_or_label_are_skipped():
    model = HybridClassifier().fit([*TEXTS, None, " ", "unlabelled"], [*FLAGS, 1, 1, None])
    assert model.record_["data"]["classes"] == {"0": 505, "1": 80}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: HybridClassifier().fit(TEXTS, FLAGS).predict("one string"), "list"),
        (lambda: HybridClassifier().fit(TEXTS, [1] * 585), "one class only .585"),
        (lambda: HybridClassifier().fit(TEXTS, FLAGS[1:]), "585 texts, 584 labels"),
        (lambda: HybridClassifier().fit(TEXTS, FLAGS, [-1] * 585), "negative"),
        (lambda: HybridClassifier(prevalence=2).fit(TEXTS, FLAGS), "share"),
        (lambda: HybridClassifier(prevalence=0.1).fit(TEXTS, MOODS), "two classes"),
        (lambda: SasiClassifier().fit(["red", "blue"], [0, 1]), "no pattern.*2 texts"),
        (lambda: SasiClassifier(k=0).fit(TEXTS, FLAGS), "k must be"),
        (lambda: SasiClassifier(use=["stars"]).fit(ROWS, FLAGS), "linear"),
        (lambda: MethodClassifier("svm").fit(TEXTS, FLAGS), "choose from hybrid"),
    ],
)
def test_mistakes_name_their_cause(call, message):
    with pytest.raises(SasiError, match=message):
        call()
