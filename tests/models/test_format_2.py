"""Files that users have saved must keep opening. Never write `format-2` again: add a migration.

Its models were trained on the bundled seed and corpus, and on the recipe's model-written texts.
"""

import json
from pathlib import Path

import pytest

import sasi

FOLDER = Path(__file__).with_name("format-2")
SCORES = json.loads((FOLDER / "scores.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", SCORES["models"])
def test_a_saved_model_keeps_its_scores(name, request):
    if "lstm" in name:
        pytest.importorskip("torch")
    if encoded := name.startswith(("encoder", "finder")):
        request.getfixturevalue("encoder")
    scores = sasi.load(FOLDER / f"{name}.sasi").predict_proba(SCORES["rows"])[:, 1]
    # An encoder's rounding to 8 bits falls differently on another processor.
    assert scores == pytest.approx(SCORES["models"][name], abs=0.12 if encoded else 1e-5)
