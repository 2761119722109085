"""Every job from Python, on paths, frames and lists."""

import inspect
import io
import json
import zipfile
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import cross_val_predict, cross_val_score

import sasi
from sasi.api.estimators import TextClassifier
from tests.expansion.samples import invent
from tests.samples import CORPUS, FLAGS, REVIEWS, ROWS, SEED, TEXTS


@pytest.fixture(scope="module")
def model():
    return sasi.train(SEED)


@pytest.mark.parametrize(
    "make", [list, pd.DataFrame, lambda rows: pl.DataFrame(rows, infer_schema_length=None)]
)
def test_a_file_a_frame_and_a_list_train_the_same_model(model, make):
    twin = sasi.train(make(ROWS))
    assert np.array_equal(twin.predict_proba(REVIEWS), model.predict_proba(REVIEWS))
    assert twin.record_ == model.record_


def test_an_estimator_knows_the_rows_that_expansion_added(tmp_path):
    grown = sasi.expand(strategy="opening")
    grown.save(tmp_path / "grown.csv")
    frame, by_file = grown.to_frame(), sasi.train(tmp_path / "grown.csv")
    fitted = sasi.HybridClassifier().fit(frame.drop(columns="label"), frame["label"])
    assert fitted.record_["data"]["rows"] == 585 < len(frame)
    assert fitted.threshold_ == pytest.approx(by_file.threshold_)


def test_score_gives_sentences_scores_and_reasons_as_a_frame(model):
    frame = sasi.score(
        model, pd.DataFrame({"review": REVIEWS[:20], "n": range(20)}), True
    ).to_frame()
    assert len(frame) > 20 and set(frame["n"]) == set(range(20))
    assert frame["score"].tolist() == pytest.approx(
        model.predict_proba(frame["review"])[:, 1], abs=1e-6
    )
    first = frame.iloc[0]
    why = model.explain(first["review"])
    assert first["reasons"] == "; ".join(reason.describe() for reason in why.main_reasons())


def test_a_result_is_json_a_file_and_a_table_of_plain_text(model, tmp_path):
    top = sasi.score(model, ["<script>x</script> oh great", *REVIEWS[:3]], top=4)
    top.save(tmp_path / "top.jsonl")
    saved = [json.loads(line) for line in (tmp_path / "top.jsonl").read_text().splitlines()]
    assert saved == top.to_json() == json.loads(json.dumps(top.to_json()))
    assert [row["rank"] for row in saved] == [1, 2, 3, 4]
    assert "<script>" not in top._repr_html_() and "&lt;script&gt;" in top._repr_html_()


def test_rows_that_trained_the_model_are_marked_and_not_ranked(model):
    texts = [f"RT @ann: {TEXTS[0]}", TEXTS[1], *REVIEWS[:5]]
    marks = [row.get("in_training", False) for row in sasi.score(model, texts)]
    assert marks == [True, True] + [False] * 5
    assert {row["text"] for row in sasi.score(model, texts, top=7)} == set(REVIEWS[:5])


def test_a_model_of_whole_reviews_asks_before_it_scores_sentences():
    rows = [{"text": " ".join(TEXTS[n : n + 6]), "label": n % 12 // 6} for n in range(0, 480, 6)]
    whole = sasi.train(rows)
    with pytest.raises(sasi.SasiError, match="whole texts.*any_length"):
        sasi.score(whole, REVIEWS[:3], sentences=True)
    assert len(sasi.score(whole, REVIEWS[:3], sentences=True, any_length=True)) > 3


@pytest.mark.parametrize("cells", [("a fair point", "what a bargain"), (2, 900)])
def test_use_learns_from_any_column_and_then_needs_it(cells, tmp_path):
    rows = [{"text": t, "Parent": cells[n % 2], "label": n % 2} for n, t in enumerate(TEXTS[:120])]
    sasi.train(rows, use="parent").save(tmp_path / "m.sasi")
    fitted = sasi.load(tmp_path / "m.sasi")
    new = [{"text": "It came on time.", "parent": cell} for cell in cells]
    assert (
        fitted.predict(new).tolist()
        == [row["predicted"] for row in sasi.score(fitted, new)]
        == [0, 1]
    )
    assert "parent" in fitted.explain(new[1]).main_reasons()[0].describe()
    with pytest.raises(sasi.SasiError, match="needs a 'parent' column"):
        fitted.predict(["It came on time."])


def test_a_k_nn_holds_corpus_texts_only_when_asked(tmp_path, caplog):
    models = {}
    for asked in (False, True):
        path = tmp_path / f"{asked}.sasi"
        sasi.train(ROWS, "sasi", CORPUS, strategy="opening", out=path, with_corpus_texts=asked)
        assert ("from the corpus" in caplog.text) == asked
        models[asked] = sasi.load(path)
    assert np.array_equal(*(model.predict_proba(REVIEWS) for model in models.values()))
    kept = models[True].model_.examples
    added = [x for x, late in zip(kept.texts, kept.added, strict=True) if late and x.isascii()]
    sasi.train(ROWS, stack=[tmp_path / "True.sasi"], out=tmp_path / "stacked.sasi")
    for name, holds in ("True", True), ("False", False), ("stacked", False):
        content = zipfile.ZipFile(tmp_path / f"{name}.sasi").read("model.json").decode()
        assert any(text in content for text in added if text not in TEXTS) == holds


def test_a_k_nn_says_that_it_holds_texts_and_can_be_saved_without(tmp_path, caplog):
    fitted = sasi.train(ROWS, "sasi", out=tmp_path / "whole.sasi")
    assert f"holds {len(ROWS)} training texts" in caplog.text
    fitted.save(tmp_path / "bare.sasi", without_texts=True)
    whole, bare = (
        zipfile.ZipFile(tmp_path / f"{n}.sasi").read("model.json") for n in ("whole", "bare")
    )
    plain = next(text for text in TEXTS if text.isascii() and '"' not in text).encode()
    assert plain in whole and plain not in bare
    loaded = sasi.load(tmp_path / "bare.sasi")
    assert np.array_equal(loaded.predict_proba(REVIEWS), fitted.predict_proba(REVIEWS))


def test_a_model_goes_to_a_stream_and_back_with_numpy_settings():
    fitted = sasi.HybridClassifier(random_state=np.int64(3)).fit(TEXTS[:99], FLAGS[:99])
    fitted.save(stream := io.BytesIO())
    assert sasi.load(io.BytesIO(stream.getvalue())).record_ == fitted.record_


def test_a_corpus_as_long_as_the_seed_is_refused_only_where_it_may_have_been_cut():
    X, y, corpus = TEXTS[:100], FLAGS[:100], REVIEWS[:100]
    assert sasi.HybridClassifier().fit(X, y, unlabelled=corpus).record_["expansion"]["corpus"] > 100
    with pytest.raises(sasi.SasiError, match="Unlabelled"):
        cross_val_score(
            sasi.HybridClassifier(), X, y, params={"unlabelled": corpus}, error_score="raise"
        )


def test_levels_that_scikit_learn_has_renumbered_are_not_taken_for_five_classes():
    levels = [row["label"] for row in ROWS]
    with pytest.raises(sasi.SasiError, match="y >= 3"):
        cross_val_predict(sasi.HybridClassifier(), TEXTS, levels, cv=2, method="predict_proba")


def test_a_rare_prevalence_claims_no_score_that_the_labels_cannot_bear_out():
    # One text in twelve is worded like the other class, which no model can see through.
    def noisy(count, seed):
        rows = invent(count, seed)
        return [row | {"label": row["label"] ^ (n % 12 == 0)} for n, row in enumerate(rows)]

    fitted, test = sasi.train(noisy(600, 1), prevalence=0.02), noisy(4000, 2)
    scores, truth = fitted.predict_proba(test)[:, 1], np.array([row["label"] for row in test])
    weights, high = np.where(truth, 0.02, 0.98), scores > np.quantile(scores, 0.9)
    claimed, found = (np.average(x[high], weights=weights[high]) for x in (scores, truth))
    assert claimed < found + 0.05


def test_suggest_picks_the_likeliest_where_positives_are_rare():
    seed, corpus = invent(150, 1, shares=(0.85, 0.15)), invent(1500, 2, shares=(0.95, 0.05))
    truth = {row["text"]: row["label"] for row in corpus}
    found = {
        pick: sum(truth[row["text"]] for row in sasi.suggest(seed, list(truth), 30, pick=pick))
        for pick in (None, "varied")
    }
    assert found[None] > max(15, found["varied"])


def test_dir_lists_the_api():
    assert {"train", "score", "evaluate", "expand", "suggest", "load"} <= set(dir(sasi))
    assert all(getattr(sasi, name) for name in dir(sasi))


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda m: sasi.train(None), "list of rows"),
        (lambda m: sasi.train(42), "list of rows"),
        (lambda m: sasi.train({"text": ["a"]}), "list of rows"),
        (lambda m: sasi.train(["just", "texts"]), "label_column="),
        (lambda m: sasi.train(ROWS, method=3), "`method=` takes a string"),
        (lambda m: sasi.train(ROWS, prevalance=0.1), "did you mean 'prevalence'"),
        (lambda m: sasi.train(ROWS, prevalence="2%"), "takes a number"),
        (lambda m: sasi.train(ROWS, "sasi", k=3), "settings="),
        (lambda m: sasi.train(ROWS, "sasi", settings={"k": [3, 9]}), "one value"),
        (lambda m: sasi.train(ROWS, corpus=REVIEWS, teacher=3), "expected a model"),
        (lambda m: sasi.score(REVIEWS, m), "expected a model"),
        (lambda m: sasi.score(sasi.HybridClassifier(), REVIEWS), "fitted"),
        (lambda m: sasi.score(m, "Oh great"), "in a list"),
        (lambda m: sasi.score(m, REVIEWS, top=0), "1 or more"),
        (lambda m: sasi.score(m, REVIEWS, top="5"), "whole number"),
        (lambda m: sasi.score(m, [[1, 2]]), "one string"),
        (lambda m: sasi.score(m), "data"),
        (lambda m: sasi.expand(ROWS), "corpus="),
        (lambda m: sasi.load(3), "expected a model"),
        (lambda m: m.save(None), "path"),
        (lambda m: m.explain(["a", "b"]), "string"),
    ],
)
def test_wrong_input_names_the_remedy(model, call, remedy):
    with pytest.raises(sasi.SasiError, match=remedy):
        call(model)


def test_help_shows_each_keyword_with_its_type_and_default():
    shown = inspect.signature(sasi.find).parameters
    assert (shown["stars"].annotation, shown["stars"].default) == (bool, True)
    assert {"text_column", "out", "budget"} <= shown.keys() and "options" not in shown


def test_the_estimators_options_are_those_of_train():
    trains = inspect.signature(sasi.train).parameters
    assert {field.name for field in fields(TextClassifier)} <= trains.keys()
