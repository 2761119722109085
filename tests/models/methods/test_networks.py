import sys
from importlib.util import find_spec

import numpy as np
import pytest

from sasi.errors import SasiError
from sasi.models.file import load_model, save_model
from sasi.papers.networks import Network
from tests.models.methods.topics import FILLER, fit, predicted, topics, write_topics

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs torch (the neural extra)")
SMALL = {"width": 8, "epochs": 4, "batch": 16, "rate": 0.02}

# No training text has "stew" or "fog": only their vectors can place them.
VECTORS = {
    **dict.fromkeys(("soup", "bread", "Stew"), "3.0 0.0 -3.0"),
    **dict.fromkeys(("rain", "cloud", "fog"), "-3.0 0.0 3.0"),
    **dict.fromkeys(FILLER, "0.0 0.5 0.0"),
}
LINES = [f"{word} {numbers}" for word, numbers in VECTORS.items()]
FILES = {
    "word2vec.txt": "\n".join([f"{len(LINES)} 3", *LINES, ""]),
    "glove.txt": "\n".join([*LINES, ""]),
    "fasttext.vec": f"{len(LINES)} 3\n" + "".join(f"{line} \n" for line in LINES),
}


@needs_torch
@pytest.mark.parametrize("name", FILES)
def test_vectors_place_unseen_words_and_travel_in_the_model(sasi, tmp_path, name):
    (tmp_path / name).write_text(FILES[name])
    data = write_topics(tmp_path / "data.jsonl", 120)
    settings = [f"--set={key}={value}" for key, value in (SMALL | {"vectors": name}).items()]
    run = sasi("train", data, "--out", "m.sasi", "--method", "cnn", *settings)
    assert run.code == 0 and "100% of the training words" in run.err
    (tmp_path / name).unlink()
    model = load_model(tmp_path / "m.sasi")
    assert predicted(model, ["the stew stew today", "the fog fog today"]) == ["plain", "sarcastic"]


@needs_torch
@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "cannot read"), ("sopa 1 2\n", "none of its 1 words"), ("a 1 2\nso 1\n", "line 2")],
)
def test_unusable_vectors_are_refused(tmp_path, content, cause):
    if content:
        (tmp_path / "v.txt").write_text(content)
    with pytest.raises(SasiError, match=cause):
        fit("cnn", *topics(20), vectors=str(tmp_path / "v.txt"))


@needs_torch
@pytest.mark.parametrize("method", ["cnn", "lstm"])
def test_word_order_is_learned(method):
    texts, _ = topics(160)
    texts = [f"{text} {'up down' if row % 4 < 2 else 'down up'}" for row, text in enumerate(texts)]
    labels = [int(row % 4 < 2) for row in range(160)]
    model = fit(method, texts, labels, **SMALL | {"dimensions": 12, "epochs": 8})
    assert predicted(model, ["so rain up down", "so rain down up"]) == [1, 0]


@needs_torch
def test_one_network_is_trained_and_torch_keeps_its_random_state(monkeypatch):
    import torch

    calls, train = [], Network._train
    monkeypatch.setattr(Network, "_train", lambda *given: calls.append(train(*given)))
    before = torch.get_rng_state()
    fit("cnn", *topics(60), dimensions=8, epochs=1).predict(["soup"])
    assert len(calls) == 1
    assert torch.equal(before, torch.get_rng_state())


@needs_torch
def test_weights_of_the_wrong_shape_are_called_damaged(tmp_path):
    model = fit("cnn", *topics(20), dimensions=8, epochs=1)
    model.learner.weights["output.weight"] = np.zeros((2, 3), np.float32)
    save_model(model, tmp_path / "m.sasi")
    with pytest.raises(SasiError, match="damaged"):
        load_model(tmp_path / "m.sasi").predict(["soup"])


def test_without_torch_the_extra_is_named(sasi, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    data = write_topics(tmp_path / "data.jsonl", 20)
    run = sasi("train", data, "--out", "m.sasi", "--method", "lstm")
    assert run.code == 2 and "[neural]" in run.err
