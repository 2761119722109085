import numpy as np
import pytest

from sasi import Matcher
from sasi.features.texts import Texts
from sasi.patterns.extraction import extract
from sasi.text.hashing import word_ids
from sasi.text.word_classes import WordClasses, WordCounts
from tests.samples import TEXTS


def patterns_of(texts, hfw_only, band=(), groups=None, fewest_groups=1):
    classes = WordClasses(
        word_ids([*hfw_only, *band]), np.array([False] * len(hfw_only) + [True] * len(band))
    )
    stream = Texts(texts).with_word_classes(classes).stream(edges=False)
    found = extract(stream, np.array(groups or range(len(texts))), fewest_groups)
    return {found.spell(index) for index in range(len(found))}


def test_the_papers_example():
    text = "Garmin apparently does not care much about product quality or customer support."
    found = patterns_of(
        [{"text": text, "company": "Garmin"}], ["does", "not", "much", "about", "or"]
    )
    assert found >= {
        "[company] CW does not CW much",
        "does not CW much about CW CW or",
        "not CW much",
        "about CW CW or CW CW .",
    }


def plain_extraction(words, hfw):
    found = set()
    parts = [word if word in hfw else "CW" for word in words]
    for start in range(len(parts)):
        for stop in range(start + 1, len(parts) + 1):
            run = parts[start:stop]
            slots = run.count("CW")
            if "CW" not in (run[0], run[-1]) and 1 <= slots <= 6 and 2 <= len(run) - slots <= 6:
                found.add(" ".join(run))
    return found


@pytest.mark.parametrize("seed", range(5))
def test_each_text_is_read_with_band_words_as_hfws_and_as_slots(seed):
    chance = np.random.default_rng(seed)
    texts = [list(chance.choice(list("abpqxyz"), chance.integers(30))) for _ in range(8)]
    expected = set().union(*(plain_extraction(t, hfw) for t in texts for hfw in ("ab", "abpq")))
    assert patterns_of([" ".join(t) for t in texts], "ab", "pq") == expected


def test_a_pattern_of_one_product_is_dropped():
    texts = ["a x b", "a y b", "b x a", "b y a"]
    assert patterns_of(texts, "ab", groups=[0, 0, 0, 1], fewest_groups=2) == {"b CW a"}


def test_occurrences_are_the_matchers_exact_matches():
    texts = Texts(TEXTS)
    stream = texts.with_word_classes(texts.word_classes()).stream(edges=False)
    found = extract(stream, np.arange(len(texts)))
    hfw_only = {stream.spell(place) for place in np.flatnonzero(~stream.is_cw)}
    matcher = Matcher([found.spell(index) for index in range(len(found))], hfw_only)
    values = matcher.match([texts.tokens.spellings(row) for row in range(len(texts))])
    assert np.array_equal(found.matches.toarray().T, values == 1)


def test_word_classes_follow_the_thresholds():
    counts = {"common": 2000, "band": 500, "rare": 50, "other": 997_450}
    classes = WordClasses.from_counts(
        WordCounts(word_ids(list(counts)), np.array([*counts.values()]))
    )
    is_hfw, is_cw = classes.classify(Texts(["common band rare unseen ; @user"]).tokens)
    assert is_hfw.tolist() == [True, True, False, False, True, True]
    assert is_cw.tolist() == [False, True, True, True, False, False]
