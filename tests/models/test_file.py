import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from sasi import HybridClassifier, SasiClassifier, SasiError, load
from sasi.models import file
from tests.samples import FLAGS, LEVELS, MOODS, REVIEWS, TEXTS


@pytest.fixture
def saved(tmp_path):
    HybridClassifier().fit(TEXTS[:100], FLAGS[:100]).save(tmp_path / "model.sasi")
    return tmp_path / "model.sasi"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members["model.json"])
    change(header, members)
    members["model.json"] = json.dumps(header)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (HybridClassifier(entities={"kettle": "product"}, prevalence=0.05), LEVELS),
        (HybridClassifier(), MOODS),
        (SasiClassifier(k=3), [bool(flag) for flag in FLAGS]),
        (SasiClassifier("sasi-2010"), LEVELS),
    ],
)
def test_a_model_comes_back_whole(model, labels, tmp_path):
    model.fit(TEXTS, labels).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert type(loaded) is type(model)
    assert loaded.record_ == model.record_
    assert loaded.classes_.dtype == model.classes_.dtype
    assert np.array_equal(loaded.predict_proba(REVIEWS), model.predict_proba(REVIEWS))
    assert loaded.explain(REVIEWS[0]) == model.explain(REVIEWS[0])
    assert np.array_equal(loaded.fit(TEXTS, labels).predict(REVIEWS), model.predict(REVIEWS))


def test_a_stacked_model_travels_inside(saved, tmp_path):
    model = HybridClassifier(stack=[saved]).fit(TEXTS, FLAGS)
    model.save(tmp_path / "outer")
    saved.unlink()
    assert np.array_equal(
        load(tmp_path / "outer").predict_proba(REVIEWS), model.predict_proba(REVIEWS)
    )


def test_another_process_and_hash_seed_write_the_same_file(saved, tmp_path):
    program = (
        "import sys, sasi, tests.samples as s;"
        "sasi.HybridClassifier().fit(s.TEXTS[:100], s.FLAGS[:100]).save(sys.argv[1])"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", program, tmp_path / "again"], env=environment, check=True)
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p: p.write_bytes(p.read_bytes()[:-500]), "cut off"),
        (lambda p: p.write_text("text,label\n"), "not a sasi model"),
        (lambda p: p.unlink(), "no such model"),
        (lambda p: rewrite(p, lambda h, m: h.update(sasi_format=3)), "newer format 3.*format 2"),
        (lambda p: rewrite(p, lambda h, m: h["model"].update({"type": "os.system"})), "os.system"),
        (lambda p: rewrite(p, lambda h, m: m.pop("known_words.npy")), "damaged"),
    ],
)
def test_a_bad_file_says_what_is_wrong(saved, damage, message):
    damage(saved)
    with pytest.raises(SasiError, match=message):
        load(saved)


def test_a_pickled_array_is_refused(saved, tmp_path):
    np.save(tmp_path / "object.npy", np.array([{}], object))
    rewrite(
        saved, lambda h, m: m.update({"known_words.npy": (tmp_path / "object.npy").read_bytes()})
    )
    with pytest.raises(SasiError, match="allow_pickle"):
        load(saved)


def test_contents_past_the_limit_are_refused(saved, monkeypatch):
    model = load(saved)
    monkeypatch.setattr(file, "MAX_MODEL_BYTES", 1000)
    for action in (load, model.save):
        with pytest.raises(SasiError, match="limit is 1,000"):
            action(saved)
