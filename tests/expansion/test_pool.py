import numpy as np
import pytest

from sasi.features.texts import Texts
from sasi.text.hashing import word_ids
from sasi.training import openings as passages
from sasi.training.pool import Expansion, gather_pool
from tests.expansion.samples import invent, unlabelled

OPENING = "Just what I always wanted in"
SEED = [f"{OPENING} a kettle.", "It boils a litre in three minutes."]
POSTS = ["Oh really? You must be the expert on all of this then.", "I doubt it. The data differ."]


def gather(corpus, labelled=SEED, random_state=0, **expansion):
    rows = ({"text": row} if isinstance(row, str) else row for row in corpus)
    return gather_pool(rows, Texts(labelled), Expansion(**expansion), random_state)


def found(pool, seed=SEED, classes=(1, 0)):
    hits, finders = pool.hits.found_by(Texts(seed), np.array(classes))
    return [
        (pool.hits.texts.strings[hit], bool(pool.hits.is_neighbour[hit]), finder)
        for hit, finder in zip(hits, finders, strict=True)
    ]


def test_copies_of_labelled_texts_are_in_nothing():
    pool = gather([f"I like the lid. {SEED[0].upper()}", SEED[1], "I like the lid!"])
    assert pool.sample.strings == ["I like the lid."]
    assert found(pool) == []
    assert not np.isin(word_ids(["kettle", "litre"]), pool.counts.ids).any()


def test_a_seed_of_posts_keeps_rows_whole_but_not_those_that_quote_it():
    quoting = "You must be the expert on all of this then. So he said."
    pool = gather(["Oh really? I had no idea.", quoting, "The data differ."], POSTS)
    assert pool.sample.strings == ["Oh really? I had no idea."]


def test_a_hit_brings_its_neighbours_from_its_own_row():
    review = f"Far off. It leaks. Well, {OPENING.lower()} a lamp! It hums. Far off too."
    assert found(gather(["Another review.", review, f"{OPENING} life."])) == [
        ("It leaks.", True, 0),
        (f"Well, {OPENING.lower()} a lamp!", False, 0),
        ("It hums.", True, 0),
        (f"{OPENING} life.", False, 0),
    ]


def test_an_opening_takes_fifty_different_hits():
    corpus = [f"{OPENING} room {number // 2}." for number in range(200)]
    assert [text for text, *_ in found(gather(corpus))] == corpus[:100:2]


def test_only_a_training_row_of_one_class_finds_anything():
    pool = gather([f"{OPENING} a lamp."])
    assert found(pool, SEED[1:], [0]) == []
    assert found(pool, [SEED[0], f"{OPENING} a pan."], [1, 0]) == []


def test_a_fold_cannot_learn_from_a_product_that_it_holds_out():
    labelled = [{"text": text, "group": name} for text, name in zip(SEED, "AB", strict=True)]
    pool = gather([{"text": f"About item {name} here.", "group": name} for name in "abc"], labelled)
    is_open = pool.open_to(Texts(labelled[:1]), pool.sample)
    assert sorted(np.array(pool.sample.column("group"))[is_open]) == ["a", "c"]
    assert pool.open_to(Texts(labelled), pool.sample).all()


@pytest.mark.parametrize("batch", [300, 100_000])
def test_the_sample_is_nested_and_the_same_in_any_order(batch, monkeypatch):
    corpus = unlabelled(invent(400, 0))
    whole = gather(corpus)
    monkeypatch.setattr(passages, "_BATCH_CHARACTERS", batch)
    part = gather(corpus[::-1] + corpus[:50], teacher="hybrid", budget=30)
    assert whole.is_whole and not part.is_whole
    assert part.sample.strings == whole.sample.strings[:30]
    assert gather(corpus, random_state=1).sample.strings[:30] != part.sample.strings


def test_without_a_strategy_only_words_are_counted():
    pool = gather([f"{OPENING} a lamp."], strategy="none")
    assert (len(pool.sample), len(pool.hits.texts), pool.counts.counts.sum()) == (0, 0, 9)
