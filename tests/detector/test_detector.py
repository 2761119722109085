"""The detector through the API. The cases are far from any threshold, whatever the rounding."""

import hashlib
import io

import numpy as np
import pytest

import sasi
from recipes.sources import starter
from sasi.detector import labels, model as detector
from sasi.detector.shipped import ENGLISH, FOLDER, Network
from sasi.encoder.download import downloaded
from tests.detector.samples import JEERS, SPANISH, bundled_labels, bundled_reviews, plain_reviews

pytestmark = pytest.mark.usefixtures("encoder")

MOCK, PLAIN = "Thanks for losing my parcel.", "The worst kettle I have ever owned."


def scores(model, rows):
    return model.predict_proba(rows)[:, 1]


def test_a_verdict_needs_no_labels_and_says_what_is_not_meant():
    mock, plain, empty = sasi.detect([f"I ordered it last week. {MOCK}", PLAIN, "<br>"])
    assert mock.sarcastic and mock.sentence == MOCK and mock.device == "mock thanks"
    assert mock.cue.startswith("Thanks") and "losing my parcel" in mock.complaint
    assert mock.reasons[0] == f"mock thanks, «{mock.cue}», about «{mock.complaint}»"
    assert not plain.sarcastic and plain.score < 0.05 and not (plain.cue or plain.device)
    assert plain.reasons == ("the wording sounds sincere",)
    assert (empty.sarcastic, empty.sentence) == (False, "")


def test_a_score_is_the_same_alone_in_any_file_and_to_any_handle():
    alone = sasi.detect(MOCK).score
    ticket = f"Hi team,\n{MOCK}\nRegards,\nAnn\n\nOn 4 May 2026, Help wrote:\n> We are sorry."
    same = [f"@united {MOCK}", f"@JetBlue {MOCK}", MOCK.upper(), ticket]
    among = scores(sasi.load("builtin"), [*plain_reviews(10), *({"text": x} for x in same)])
    assert among[10:].tolist() == [alone] * 4


def test_an_agents_name_does_not_make_thanks_sarcastic():
    said = "I waited two minutes and then {} solved it. Great service."
    found = sasi.detect([said.format(name) for name in ("Emily", "Muhammad", "Jesus", "Moses")])
    assert max(each.score for each in found) < 0.15


def test_a_heading_is_no_part_of_the_sentence():
    said = "Oh great, another password to reset."
    assert sasi.detect(f"[h1]Verdict[/h1][b]{said}[/b]").sentence == said


def test_one_remark_is_found_far_into_a_long_text():
    filler = " ".join(row["text"] for row in plain_reviews(20))
    found = sasi.detect(f"{filler} {JEERS[1]} {filler}")
    assert found.sentence == JEERS[1] and found.score > 5 * sasi.detect(filler).score


def test_the_parts_add_up_and_a_rating_counts_on_its_own_scale():
    rows = [{"text": MOCK, "stars": stars} for stars in (1, "5/5", "10/10", "4/10")]
    low, high, of_ten, low_of_ten = (sasi.explain("builtin", row) for row in rows)
    assert low.score == low_of_ten.score == sasi.detect(MOCK).score > high.score == of_ten.score
    assert high.baseline + sum(r.contribution for r in high.reasons) == pytest.approx(high.decision)
    assert high.score == pytest.approx(1 / (1 + np.exp(-high.decision)))


def test_the_prevalence_moves_the_odds():
    usual, common = (sasi.detect(PLAIN, prevalence=share).score for share in (None, 0.5))
    assert common / (1 - common) == pytest.approx(24 * usual / (1 - usual))


def test_a_stray_foreign_row_sets_off_no_download(monkeypatch, caplog):
    opened, real = [], Network.open
    monkeypatch.setattr(Network, "is_on_machine", lambda *_: False)
    monkeypatch.setattr(Network, "open", lambda self, at: opened.append(self.name) or real(self))
    stray = sasi.detect([MOCK, PLAIN, SPANISH[0]])[-1]
    assert opened == [ENGLISH] and "Spanish" in caplog.text
    assert not stray.sarcastic and stray.reasons == ("not read, since it is in Spanish",)


def test_a_mixed_export_is_read_row_by_row_on_one_scale(caplog):
    russian = "Посылка пришла во вторник, и всё работает как надо."
    listed = list(sasi.find([*SPANISH, MOCK, PLAIN, russian], top=3))
    assert {row["text"] for row in listed} == {*SPANISH[:2], MOCK}
    assert all(row["score"] == round(sasi.detect(row["text"]).score, 6) for row in listed)
    assert "'ru'" in caplog.text


def test_one_label_moves_its_own_text_most_and_the_model_saves():
    rows = [{"text": text} for text in (JEERS[0], MOCK, PLAIN)]
    taught = sasi.find(rows, seed=[rows[0] | {"label": "no"}]).model
    before, after = (scores(model, rows) for model in (sasi.load("builtin"), taught))
    moved = np.log(after / (1 - after)) - np.log(before / (1 - before))
    assert moved[0] < min(*moved[1:], 0)
    taught.save(stream := io.BytesIO())
    assert scores(sasi.load(io.BytesIO(stream.getvalue())), rows).tolist() == after.tolist()


def test_labels_picked_from_the_top_do_not_set_the_base_rate():
    rows = [*bundled_reviews(60), *plain_reviews(40)]
    seed = [{"text": row["text"], "label": 1} for row in sasi.find(rows, top=8)]
    before, after = (sasi.find(rows, all=True, seed=given) for given in (None, seed))
    assert np.median([row["score"] for row in after]) < 0.05
    assert after.counts["flagged"] >= before.counts["flagged"]
    assert sum(row["in_training"] for row in after) == len(seed)


def test_flipped_labels_are_questioned(caplog):
    flipped = [row | {"label": 1 - row["label"]} for row in bundled_labels(6)]
    with pytest.raises(sasi.SasiError, match="contradict the detector"):
        sasi.find([MOCK, PLAIN], seed=flipped)
    assert next(iter(sasi.find([MOCK, PLAIN], seed=flipped, positive=0)))["text"] == MOCK


def test_the_answers_of_an_audit_train_nothing():
    seed = [{"text": MOCK, "label": 0, "source": "audit", "source_text": MOCK}]
    assert list(sasi.find([MOCK, PLAIN], seed=seed)) == list(sasi.find([MOCK, PLAIN]))


def test_a_review_is_known_by_its_labelled_sentence():
    review = f"I bought it last week. {JEERS[0]}"
    seed = [{"text": JEERS[0], "source_text": review, "label": 1, "source": "label"}]
    rows = list(sasi.score(sasi.find([review, PLAIN], seed=seed).model, [review, PLAIN]))
    assert [row.get("in_training") for row in rows] == [True, None]


def test_many_labels_bring_ngrams_and_a_calibration_of_their_own(monkeypatch):
    monkeypatch.setattr(labels, "_MANY", 20)
    rows = bundled_labels(40)
    model = sasi.train(rows[:60], method="finder")
    assert model.model_.correction.ngrams and model.threshold_ != detector.THRESHOLD
    assert model.score(rows[60:], [row["label"] for row in rows[60:]]) >= 0.8


def test_builtin_is_measured_without_training_and_knows_its_own_texts():
    result = sasi.evaluate(bundled_labels(20), "builtin", folds=2)
    assert result["builtin"]["macro_f1"] > 0.6
    with pytest.raises(sasi.SasiError, match="was trained on"):
        sasi.evaluate(starter()[::200], "builtin", folds=2)


def test_builtin_teaches_hybrid_and_finder_refuses_a_teacher():
    seed, corpus = bundled_labels(15), [*bundled_reviews(100), *plain_reviews(60)]
    assert sasi.train(seed, corpus=corpus, teacher="builtin").record_["data"]["added_rows"]
    with pytest.raises(sasi.SasiError, match="nothing from a teacher"):
        sasi.train(seed, "finder", corpus, teacher="builtin")


def test_a_folder_serves_as_the_encoder_and_another_model_does_not(encoder):
    folder = downloaded(encoder.name)
    assert scores(sasi.load("builtin", encoder=folder), [MOCK]) == sasi.detect(MOCK).score
    with pytest.raises(sasi.SasiError, match="the method `encoder`"):
        sasi.find([MOCK], encoder="sentence-transformers/all-MiniLM-L6-v2")


def test_the_adapters_that_saved_models_name_never_change():
    digests = {
        name: hashlib.sha256((FOLDER / f"{name}.safetensors").read_bytes()).hexdigest()[:12]
        for name in ("roberta-base", "roberta-large", "xlm-roberta-base")
    }
    assert list(digests.values()) == ["6bd5d8a9614c", "0838cf6179e6", "4c12aec41020"]
