"""The views of irony-svm and satire."""

import numpy as np
import pytest

from sasi.features.counts import Lexicon
from sasi.features.texts import Texts
from sasi.papers.irony_svm import PooledVectors, read_vector_table
from sasi.papers.satire import Profanity, Slang
from sasi.papers.sentiment import WordSentiment, clauses
from sasi.papers.validity import NO_NAMES, Validity, read_name_index
from sasi.papers.word_lists import Phrases


def test_sentiment_counts_sums_and_shifts_stay_within_a_text():
    view = WordSentiment(Lexicon.of({"love": 3, "late": -1, "meh": 0}))
    values = view.transform(Texts(["Love meh love being late, love it", "late", "", "love"]))
    assert values.tolist() == [[3, 1, 4, 8, 1, 1], [0, 1, 1, -1, 0, 0], [0] * 6, [1, 0, 1, 3, 0, 0]]


def test_clauses_end_at_stops_and_before_conjunctions():
    tokens = Texts(["I love it when it rains... Really?! Yes", "", "so, good."]).tokens
    found = [
        tokens.texts[tokens.rows[first]][tokens.starts[first] : tokens.ends[last]]
        for first, last in zip(*clauses(tokens), strict=True)
    ]
    assert found == ["I love it", "when it rains...", "Really?!", "Yes", "so,", "good."]


def test_vectors_are_averaged_or_summed_and_a_changed_file_is_read_again(tmp_path):
    path, texts = tmp_path / "vectors.txt", Texts(["Up up right unknown", "unknown"])
    path.write_text("up 0 1\nright 1 0\n")
    table = read_vector_table(str(path), 10)
    assert PooledVectors(table, summed=True).transform(texts).tolist() == [[1, 2], [0, 0]]
    assert PooledVectors(table).transform(texts)[0] == pytest.approx([1 / 3, 2 / 3])
    path.write_text("up 0 1\n")
    assert len(read_vector_table(str(path), 10).ids) == 1


def test_profanity_is_found_in_whole_words_and_never_in_a_mention():
    flags = Profanity().transform(Texts(["Such BULLSHIT.", "Scunthorpe classes", "@anna hello"]))
    assert flags[:, 0].tolist() == [1, 0, 0]


def test_slang_has_a_share_and_flags_for_unusual_ones():
    view = Slang(Phrases.of(["lol", "my bad"]))
    view.fit(Texts(["lol a b", "lol a b c"]), None)
    values = view.transform(Texts(["My bad, lol!", "a bad b", "lol a b c"]))
    assert values.tolist() == [[1, 1, 0], [0, 0, 1], [0.25, 0, 0]]


def test_validity_counts_other_documents_with_all_the_names(tmp_path):
    articles = [
        "Today Smith flew to Paris.",
        "Today, Smith flew to Paris!",  # a copy is the article itself
        "Paris welcomed Smith and Jones. Nobody else came.",
        "They saw Smith on Mars.",
        "I think I named nobody.",
    ]

    def counts(index, texts):
        view = Validity(index)
        view.fit(Texts(articles), None)
        return np.expm1(view.transform(Texts(texts)))[:, 0].round().tolist()

    assert counts(NO_NAMES, articles) == [1, 1, 0, 0, 0]
    assert counts(NO_NAMES, ["Ask Smith.", "Ask Smith about Venus."]) == [3, 0]
    (tmp_path / "more.txt").write_text(f"Smith left Mars.\n{articles[0]}\n")
    assert counts(read_name_index(str(tmp_path / "more.txt")), articles) == [1, 1, 0, 1, 0]
