import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

from sasi import MethodClassifier
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.learners.calibration import per_class, softmax
from sasi.models.file import load_model, save_model
from tests.models.methods.topics import fit, topics


def noisy_topics(classes):
    texts, labels = topics(90, classes)
    labels[:20] = labels[:20][::-1]
    return texts, labels


def presence(model, texts):
    return model.blocks(Texts(texts))[0].matrix


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("method", "peer"),
    [("naive-bayes", MultinomialNB(alpha=0.5)), ("logistic", LogisticRegression(C=3))],
)
def test_the_linear_baselines_agree_with_scikit_learn(method, peer, classes):
    texts, labels = noisy_topics(classes)
    model = fit(method, texts, labels)
    scaled = model.learner.views[0].scaling.apply(presence(model, texts))
    logits, positive = 3 * model.predict(texts).decisions, model.scheme.positive
    ours = softmax(logits if positive is None else per_class(logits / 2, positive))
    np.testing.assert_allclose(ours, peer.fit(scaled, labels).predict_proba(scaled), atol=2e-3)


def test_the_walk_agrees_with_scikit_learn():
    texts, labels = noisy_topics(3)
    model = fit("forest", texts, labels, trees=7)
    forest, new = model.learner, topics(40, 3, seed=1)[0]
    peer = RandomForestRegressor(7, max_features="sqrt", random_state=forest.seed).fit(
        presence(model, texts)[:, forest.columns],
        np.eye(3)[model.scheme.encode(labels)],
        np.ones(len(texts)),
    )
    expected = peer.predict(presence(model, new)[:, forest.columns])
    np.testing.assert_allclose((model.predict(new).decisions + 1) / 2, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("array", "value"),
    [("children", 0), ("children", 10**6), ("roots", -5), ("tests", 10**6), ("columns", 2**25)],
)
def test_a_forest_with_bad_indices_is_refused(tmp_path, array, value):
    model = fit("forest", *topics(30), trees=2)
    getattr(model.learner, array)[0] = value
    save_model(model, tmp_path / "m.sasi")
    with pytest.raises(SasiError, match="damaged"):
        load_model(tmp_path / "m.sasi")


@pytest.mark.parametrize("method", ["naive-bayes", "logistic"])
def test_stars_can_be_added(method):
    stars = [1, 1, 5, 5] * 20
    rows = [{"text": text, "stars": n} for text, n in zip(topics(80)[0], stars, strict=True)]
    model = MethodClassifier(method=method, use=["stars"]).fit(rows, [n == 1 for n in stars])
    asked = [{"text": "the soup", "stars": n} for n in (1, 5)]
    assert model.predict(asked).tolist() == [True, False]
