from collections import Counter

import numpy as np
import pytest

from sasi import explain
from sasi.features.texts import Texts
from tests.models.methods.topics import fit, predicted, topics

WORDS_ONLY = {"ngrams": False, "patterns": False, "punctuation": False}


def test_distances_follow_the_definition():
    texts, labels = topics(60, 3)
    model = fit("enhanced-knn", texts, labels, patterns=False, min_share=0.05, unit_length=False)

    def grams(text):
        words = text.split()
        return {tuple(words[i : i + n]) for n in range(1, 6) for i in range(len(words) - n + 1)}

    counts = Counter(gram for text in texts for gram in grams(text))
    weights = {gram: 1 / count for gram, count in counts.items() if count >= 3}
    per_word = np.mean(list(weights.values())) / max(len(text.split()) for text in texts)

    def distance(one, other):
        apart = [weights.get(gram, 0) for gram in grams(one) ^ grams(other)]
        length = (len(one.split()) - len(other.split())) * per_word
        return np.linalg.norm([*apart, length]) / max(weights.values())

    for text in topics(6, 3, seed=1)[0]:
        sharing = [other for other in texts if grams(text) & grams(other) & set(weights)]
        expected = sorted(distance(text, other) for other in sharing)[:10]
        found = [neighbour.distance for neighbour in explain(model, text).neighbours]
        assert found == pytest.approx(expected, abs=1e-3)


def test_a_pattern_has_at_most_five_slots_and_is_worth_one_over_its_count():
    texts = [f"the x{n} of" for n in range(4)]
    texts += [f"! {' '.join(f'y{n}{m}' for m in range(6))} ?" for n in range(4)]
    model = fit("enhanced-knn", texts, [0, 1] * 4)
    assert model.views[2].patterns == ["the CW of"]
    values = model.blocks(Texts(["the cat of", "the cat dog of"]))[2].matrix
    assert values[:, 0] == pytest.approx([1 / 4, 0.1 / 4])


@pytest.mark.parametrize(
    ("labels", "fallback"),
    [(["#a", "#a", "#b", "none"], "none"), (["x", "y", "y", "z"], "y"), ([1, 1, 1, 0], 0)],
)
def test_a_text_that_shares_no_feature_gets_the_none_class(labels, fallback):
    model = fit("enhanced-knn", ["so good", "so fine", "so bad", "so it is"], labels)
    assert predicted(model, ["Unheard words"]) == [fallback]


def test_far_neighbours_lose_their_vote():
    texts = ["soup"] * 4 + ["soup rain cloud"] * 2
    model = fit("enhanced-knn", texts, list("aaaabb"), **WORDS_ONLY)
    assert [n.label for n in explain(model, "soup").neighbours] == list("aaaa")


@pytest.mark.parametrize("commoner", ["a", "b"])
@pytest.mark.parametrize("third", [[], ["c"]])
def test_a_tie_goes_to_the_commoner_class(commoner, third):
    labels = ["a", "b", commoner, commoner, *third]
    model = fit("enhanced-knn", ["soup", "soup", *["rain"] * (2 + len(third))], labels, k=2)
    assert predicted(model, ["soup"]) == [commoner]


def test_a_feature_in_too_few_rows_is_dropped():
    texts, labels = topics(600)
    texts[:5] = ["rare soup", "rare rain", "often soup", "often rain", "often soup so"]
    model = fit("enhanced-knn", texts, labels, **WORDS_ONLY)
    assert not explain(model, "rare").neighbours
    assert len(explain(model, "often").neighbours) == 3


@pytest.mark.parametrize(("balanced", "answer"), [(False, 0), (True, 1)])
def test_balanced_votes_let_a_rare_class_win(balanced, answer):
    texts, labels = ["soup"] * 2 + ["soup rain"] * 98, [1] * 2 + [0] * 98
    model = fit("enhanced-knn", texts, labels, balanced=balanced, **WORDS_ONLY)
    assert predicted(model, ["soup"]) == [answer]


def test_a_result_does_not_depend_on_its_batch():
    model, texts = fit("enhanced-knn", *topics(200, 3)), topics(20, 3, seed=1)[0]
    alone = np.vstack([model.predict([text]).decisions for text in texts])
    np.testing.assert_array_equal(alone, model.predict(texts).decisions)


def test_unit_length_keeps_short_texts_from_being_everyones_neighbours():
    texts = ["so"] * 2 + ["so soup bread a b c"] * 2
    for unit_length, answer in ((False, "plain"), (True, "sarcastic")):
        labels = ["plain"] * 2 + ["sarcastic"] * 2
        model = fit("enhanced-knn", texts, labels, k=2, unit_length=unit_length, **WORDS_ONLY)
        assert predicted(model, ["so soup bread"]) == [answer]
