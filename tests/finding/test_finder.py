"""The model: without labels, with a few and with many."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import sasi as library
from sasi import SasiError
from sasi.files.writing import write_rows
from sasi.finding import labels, training
from sasi.finding.model import StarScale
from sasi.finding.reading import MOST_SENTENCES, PARTS
from sasi.models.file import load_model
from tests.finding.samples import JEERS, SPANISH, bundled_labels, bundled_reviews, plain_reviews

pytestmark = pytest.mark.usefixtures("encoder")


def finder_for(rows, **options):
    return library.find(rows, top=1, **options).finder


@pytest.fixture(scope="module")
def finder(encoder):
    return finder_for(bundled_reviews(40))


def area(model, rows):
    return roc_auc_score([row["label"] for row in rows], model.assess(rows).decisions)


def test_with_no_labels_it_ranks_an_export_that_is_half_sarcastic():
    rows = bundled_labels(50)
    assert area(finder_for(rows), rows) > 0.85


def test_a_score_depends_on_no_batch_and_survives_the_file(tmp_path):
    rows = bundled_reviews(40)
    found = library.find(rows, top=3, seed=bundled_labels(12), save=tmp_path / "m.sasi")
    model = load_model(tmp_path / "m.sasi")
    together = model.predict(rows).scores.tolist()
    assert together == found.finder.predict(rows).scores.tolist()
    assert together[:8] == [model.predict([row]).scores[0] for row in rows[:8]]
    assert next(iter(found))["score"] == round(max(together), 6)


def test_each_part_answers_to_its_own_column(finder):
    plain = "The kettle holds two litres."
    rows = [
        {"text": plain},
        {"text": plain, "source_text": f"{plain} {JEERS[0]}"},
        {"text": plain, "title": JEERS[1]},
        {"text": plain, "stars": 1},
    ]
    alone, *others = finder.assess(rows).parts
    for name, parts in zip(("rest", "title", "stars"), others, strict=True):
        change = dict(zip(PARTS, parts - alone, strict=True))
        assert change.pop(name) > 0.1
        assert list(change.values()) == pytest.approx([0] * 4, abs=1e-9)


def test_one_star_does_not_lift_plain_anger_above_sarcasm(finder):
    anger = {"text": "This kettle leaks and the seller ignored my emails.", "stars": 1}
    angry, jeering = finder.assess([anger, {"text": JEERS[0], "stars": 5}]).decisions
    assert angry < jeering


@pytest.mark.parametrize("times", [2, 20])
def test_stars_count_alike_on_any_scale(times):
    stars = np.array([1, 5, 5, 4, np.nan, 3] * 20 + [999])
    on_five, on_more = (StarScale.of(s).shortfall(s) for s in (stars, stars * times))
    assert on_five == pytest.approx(on_more)
    assert on_five[0] > on_five[4] == 0 > on_five[1]


def test_a_stray_foreign_sentence_is_not_taken_for_sarcasm(finder):
    assert finder.assess([SPANISH[1], "...", ""]).decisions.tolist() == [0, 0, 0]


def test_the_end_of_an_endless_text_is_not_read(finder):
    start = "It works. " * MOST_SENTENCES
    assert finder.assess([start + JEERS[0]]).sentences == ["It works."]


@pytest.mark.parametrize(("label", "sign"), [("yes", 1), ("no", -1)])
def test_one_label_moves_its_like_the_right_way(finder, label, sign):
    like = "Thanks so much for the cable that connects nothing, truly a triumph of design."
    taught = finder_for(bundled_reviews(40), seed=[{"text": JEERS[1], "label": label}])
    texts = [like, "The kettle holds two litres."]
    before, after = (np.subtract(*model.assess(texts).decisions) for model in (finder, taught))
    assert sign * (after - before) > 0.01


def test_enough_labels_overrule_the_starter(monkeypatch, tmp_path):
    monkeypatch.setattr(labels, "_ENOUGH_TO_TUNE", 30)
    flipped = [row | {"label": 1 - row["label"]} for row in bundled_labels(60)]
    library.train(flipped[:80], "finder", out=tmp_path / "m.sasi")
    model = load_model(tmp_path / "m.sasi")
    assert model.ngrams
    assert area(model, flipped[80:]) > 0.85


def test_another_language_needs_labels_and_then_goes_by_them_alone(encoder, monkeypatch):
    with pytest.raises(SasiError, match=r"not in English.*`seed=`"):
        library.find(SPANISH)
    opened = []
    monkeypatch.setattr(training, "load_encoder", lambda name, _: opened.append(name) or encoder)
    seed = [{"text": SPANISH[0], "label": 1}, {"text": SPANISH[2], "label": 0}]
    parts = finder_for(SPANISH, seed=seed).assess(SPANISH).parts
    assert opened == [training.MULTILINGUAL_ENCODER]
    assert not parts[:, :-1].any()
    assert parts[:, -1].argmax() == 0


def test_many_classes_are_refused():
    rows = [row | {"label": "abc"[n % 3]} for n, row in enumerate(plain_reviews(9))]
    with pytest.raises(SasiError, match="classes"):
        library.train(rows, "finder")


def test_it_works_in_eval_train_score_explain_and_as_a_teacher(sasi):
    write_rows("seed.csv", bundled_labels(30))
    write_rows("export.csv", bundled_reviews(80))
    figures = library.evaluate("seed.csv", "finder", folds=2).to_frame()
    assert figures["macro_f1"].item() > 0.7
    assert sasi("train", "seed.csv", "--method", "finder", "--out", "m.sasi").code == 0
    assert len(sasi("score", "m.sasi", "export.csv", "--top", 3, "--out", "-").rows) == 3
    why = sasi("explain", "m.sasi", JEERS[0], "--json").json
    assert why["predicted"] == 1
    added = why["baseline"] + sum(reason["contribution"] for reason in why["reasons"])
    assert added == pytest.approx(why["decision"])
    student = library.train("seed.csv", corpus="export.csv", teacher="finder").model_
    assert student.record["data"]["added_rows"] > 0


def test_the_model_of_a_list_is_an_estimator_that_can_be_saved(tmp_path):
    found = library.find(top=1)
    found.model.save(tmp_path / "finder.sasi")
    (row,) = found
    assert library.load(tmp_path / "finder.sasi").predict_proba([row])[0, 1] == pytest.approx(
        row["score"], abs=1e-5
    )
