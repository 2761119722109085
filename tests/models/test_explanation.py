import math

import pytest

from sasi import HybridClassifier, Matcher, MethodClassifier, SasiClassifier
from tests.samples import FLAGS, LEVELS, MOODS, REVIEWS, ROWS, TEXTS

PROBES = [*REVIEWS[:6], "GREAT!!! <b>just</b> what I needed :) http://a.example/x #fun 好", "the"]


def sigmoid(why, decision):
    return 1 / (1 + math.exp(-(why.slope * decision + why.intercept)))


def test_hybrids_contributions_rebuild_the_score():
    model = HybridClassifier().fit(TEXTS, LEVELS)
    for text, probabilities in zip(PROBES, model.predict_proba(PROBES), strict=True):
        why = model.explain(text)
        decision = why.baseline + sum(reason.contribution for reason in why.reasons)
        assert sigmoid(why, decision) == pytest.approx(probabilities[1], abs=1e-5)
        assert why.score == probabilities[1]


def test_contributions_add_up_among_many_classes_and_with_other_views(tmp_path):
    HybridClassifier().fit(TEXTS, FLAGS).save(tmp_path / "flags.sasi")
    rows = [row | {"title": row["product"]} for row in ROWS]
    model = HybridClassifier(use=["stars", "title"], stack=[tmp_path / "flags.sasi"])
    why = model.fit(rows, MOODS).explain(rows[0])
    assert why.towards == why.predicted == model.predict(rows[:1])[0]
    assert why.baseline + sum(r.contribution for r in why.reasons) == pytest.approx(
        why.decision, abs=1e-5
    )
    assert {"stars", "title", "model", "word", "pattern"} <= {r.kind for r in why.reasons}


def test_reasons_point_at_their_words():
    why = (
        HybridClassifier().fit(TEXTS, FLAGS).explain("Oh GREAT,  see http://a.example/x it  broke")
    )
    words = {
        r.feature: {why.text[a:b] for a, b in r.spans} for r in why.reasons if r.kind == "word"
    }
    assert words["great"] == {"GREAT"}
    assert words["broke"] == {"broke"}
    great = [reason for reason in why.reasons if reason.feature == "great"]
    assert why.marked(great).startswith("Oh «GREAT», ")


@pytest.mark.parametrize("method", ["sasi", "sasi-2010"])
def test_the_neighbours_votes_rebuild_the_score(method):
    model = SasiClassifier(method).fit(TEXTS, LEVELS)
    for text, probabilities in zip(PROBES[:-1], model.predict_proba(PROBES[:-1]), strict=True):
        why = model.explain(text)
        decision = why.baseline + sum(neighbour.vote for neighbour in why.neighbours)
        score = decision if why.slope is None else sigmoid(why, decision)
        assert score == pytest.approx(probabilities[1], abs=1e-6)
        distances = [neighbour.distance for neighbour in why.neighbours]
        assert len(distances) == 5 and distances == sorted(distances)
        assert all(LEVELS[TEXTS.index(n.text)] == n.label for n in why.neighbours)


def test_a_training_text_is_its_own_nearest_neighbour_and_its_patterns_match():
    why = SasiClassifier().fit(TEXTS, LEVELS).explain(TEXTS[7])
    assert (why.neighbours[0].text, why.neighbours[0].distance) == (TEXTS[7], 0)
    exact = [reason for reason in why.patterns if reason.match == "exact"]
    assert exact
    for reason in exact:
        pattern = reason.feature.removeprefix("[start] ").removesuffix(" [end]")
        marked = [why.text[start:end].lower() for start, end in reason.spans]
        assert Matcher([pattern]).match([marked])[0, 0] == 1


def test_unknown_words_are_explained_as_the_prior():
    why = MethodClassifier().fit(TEXTS, FLAGS).explain("zzqx vvbn")
    assert not why.informed
    assert why.score == pytest.approx(80 / 585)


def test_no_word_or_mark_is_given_twice_among_the_main_reasons():
    model = HybridClassifier().fit(TEXTS, [text.endswith("?") for text in TEXTS])
    reasons = model.explain("Who would ever want that?").main_reasons()
    spans = [span for reason in reasons for span in reason.spans]
    assert reasons and len(spans) == len(set(spans))
