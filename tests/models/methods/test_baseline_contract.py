"""What holds for enhanced-knn, the shallow baselines and the networks alike."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from sasi.models.file import load_model, save_model
from tests.models.methods.topics import fit, predicted, topics, write_topics

SMALL = {"dimensions": 12, "width": 16, "dropout": 0.1, "epochs": 5, "batch": 16, "rate": 0.02}
NETWORKS = dict.fromkeys(("cnn", "lstm", "cnn-lstm", "lstm-cnn"), SMALL)
SETTINGS = {
    "enhanced-knn": {"ngrams": False, "min_share": 0.1},
    "naive-bayes": {},
    "logistic": {},
    "forest": {"trees": 8},
}


@pytest.fixture(params=[*SETTINGS, *NETWORKS])
def method(request):
    if request.param in NETWORKS and not find_spec("torch"):
        pytest.skip("needs torch, from the neural extra")
    return request.param, (SETTINGS | NETWORKS)[request.param]


@pytest.mark.parametrize("classes", [2, 3])
def test_eval_train_score_and_explain(sasi, tmp_path, method, classes):
    name, settings = method
    options = ["--method", name, *(f"--set={key}={value}" for key, value in settings.items())]
    data = write_topics(tmp_path / "data.jsonl", 120, classes)
    new = write_topics(tmp_path / "new.jsonl", 30, classes, seed=1)
    figures = sasi("eval", data, "--test", new, "--jobs", 1, "--json", *options).json
    assert figures["methods"][name]["accuracy"] > 0.85

    assert sasi("train", data, "--out", "m.sasi", *options).code == 0
    rows = sasi("score", "m.sasi", new, "--jobs", 1).rows
    assert np.mean([row["predicted"] == row["label"] for row in rows]) > 0.85

    run = sasi("explain", "m.sasi", "the rain was a cloud", "--json")
    if name == "forest" or name in NETWORKS:
        assert run.code == 2 and "cannot say why" in run.err
        return
    why = run.json
    parts = [n["vote"] for n in why["neighbours"]] or [r["contribution"] for r in why["reasons"]]
    assert why["baseline"] + sum(parts) == pytest.approx(why["decision"], abs=1e-5)
    assert why["predicted"] == "sarcastic"
    assert {"rain", "cloud"} <= {r["feature"] for r in why["reasons"] if r["contribution"] > 0}


def test_a_result_depends_on_neither_batch_nor_saving_nor_run(method, tmp_path):
    name, settings = method
    model = fit(name, *topics(60, 3), **settings)
    texts = ["soup", "rain so", "", "zzz", "<br>", "my desk " * 300, *topics(9, 3, seed=1)[0]]
    together = model.predict(texts).probabilities
    assert np.isfinite(together).all()
    alone = np.vstack([model.predict([text]).probabilities for text in texts])
    np.testing.assert_allclose(alone, together, rtol=0, atol=1e-8)
    assert len(model.predict([]).classes) == 0

    save_model(model, tmp_path / "m.sasi")
    for twin in (load_model(tmp_path / "m.sasi"), fit(name, *topics(60, 3), **settings)):
        np.testing.assert_array_equal(twin.predict(texts).probabilities, together)


def test_heavy_rows_outweigh_many_light_ones(method):
    name, settings = method
    texts, labels = topics(180)
    wrong = np.arange(180) % 6 >= 2
    swapped = {"plain": "sarcastic", "sarcastic": "plain"}
    noisy = [swapped[label] if lies else label for label, lies in zip(labels, wrong, strict=True)]
    model = fit(name, texts, noisy, np.where(wrong, 0.001, 1), **settings)
    texts, labels = topics(30, seed=1)
    assert np.mean(np.array(predicted(model, texts)) == labels) > 0.8


def test_soft_targets_count_beyond_their_likeliest_class(method):
    name, settings = method
    texts, labels = topics(150, 3)
    # Both "sarcastic" and "work" rows lean to the second class, one of them only just.
    shares = np.array([[0.0, 1.0], [0.55, 0.45], [1.0, 0.0]])[np.arange(150) % 3]
    model = fit(name, texts, ["b", "a", "a"] * 50, shares=shares, **settings)
    texts, labels = topics(60, 3, seed=1)
    decisions = model.predict(texts).decisions[:, 0].reshape(-1, 3).mean(axis=0)
    gap = decisions[0] - decisions[2]
    assert decisions[2] + gap / 5 < decisions[1] < decisions[0] - gap / 5


def test_two_rows_are_enough_to_train(method):
    name, settings = method
    model = fit(name, ["good soup", "more rain"], ["plain", "sarcastic"], **settings)
    assert np.isfinite(model.predict(["good soup", "other"]).scores).all()


def test_scoring_imports_neither_scikit_learn_nor_torch(tmp_path):
    for name, settings in SETTINGS.items():
        save_model(fit(name, *topics(40), **settings), tmp_path / name)
    program = (
        "import sys; from sasi.models.file import load_model\n"
        "for path in sys.argv[1:]: load_model(path).predict(['soup'])\n"
        "print(sorted({'sklearn', 'torch'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", program, *(tmp_path / name for name in SETTINGS)]
    assert subprocess.check_output(command, text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("name", "setting"),
    [("cnn", "kernel=2"), ("lstm", "dropout=1"), ("forest", "trees=0"), ("enhanced-knn", "k=0")],
)
def test_a_setting_out_of_range_is_named(sasi, tmp_path, name, setting):
    data = write_topics(tmp_path / "data.jsonl", 20)
    run = sasi("train", data, "--out", "m.sasi", "--method", name, "--set", setting)
    assert run.code == 2 and setting.split("=")[0] in run.err
