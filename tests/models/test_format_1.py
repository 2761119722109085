"""Files that users have saved must keep opening. Never write `format-1` again: add a migration.

Its models were trained on rows of the bundled seed, with a six-word sentiment lexicon and
a two-word list of profanity.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from sasi import load

FOLDER = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
SCORES = json.loads((FOLDER / "scores.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["hybrid", "sasi", "sasi-2010"])
def test_a_saved_model_gives_the_scores_that_it_gave(name):
    model, texts = load(FOLDER / f"{name}.sasi"), EXPECTED["texts"]
    assert model.predict(texts).tolist() == EXPECTED[name]["predicted"]
    expected = np.array(EXPECTED[name]["probabilities"])
    assert model.predict_proba(texts) == pytest.approx(expected, abs=1e-4)
    assert model.explain(texts[0]).reasons


@pytest.mark.parametrize("name", SCORES["models"])
def test_a_model_of_every_method_keeps_its_scores_also_when_saved_again(name, tmp_path):
    if "cnn" in name or "lstm" in name:
        pytest.importorskip("torch")
    if "encoder" in name and not os.environ.get("SASI_TEST_ENCODER"):
        pytest.skip("it downloads an encoder; set SASI_TEST_ENCODER")
    rows, expected = SCORES["rows"], SCORES["models"][name]
    # The encoders' scores were taken in bfloat16.
    close = {"abs": 5e-3 if "encoder" in name else 1e-5}
    load(FOLDER / f"{name}.sasi").save(tmp_path / "again.sasi")
    for model in map(load, (FOLDER / f"{name}.sasi", tmp_path / "again.sasi")):
        assert model.predict(rows).tolist() == expected["predicted"]
        probabilities = np.array(expected["probabilities"])
        assert model.predict_proba(rows) == pytest.approx(probabilities, **close)
        if "decision" in expected:
            assert model.explain(rows[0]).decision == pytest.approx(expected["decision"], **close)
