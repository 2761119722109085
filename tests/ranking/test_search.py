"""The list: what is read, what is shown once, and ranking again as labels come in."""

import numpy as np
import pytest

import sasi
from sasi.api.find import Export
from sasi.api.keywords import with_defaults
from sasi.api.options import ExportKeywords
from sasi.encoder.vectors import Encoder
from sasi.ranking import search
from tests.detector.samples import JEERS, bundled_reviews, plain_reviews

pytestmark = pytest.mark.usefixtures("encoder")


def export(count=40):
    rows = plain_reviews(count)
    for place, jeer in zip((1, count // 2, count), JEERS, strict=True):
        rows.insert(place, {"text": f"I bought it last week. {jeer}"})
    return rows


def column(found, name):
    return [record[name] for record in found]


@pytest.mark.parametrize("count", [2, 40])
def test_the_sarcastic_sentences_lead_the_list_of_an_export_of_any_size(count):
    assert set(column(sasi.find(export(count), top=5), "sentence")) > set(JEERS)


def test_the_order_of_the_export_does_not_matter():
    assert column(sasi.find(export(), top=4), "score") == column(
        sasi.find(export()[::-1], top=4), "score"
    )


def test_near_copies_and_repeated_sentences_appear_once():
    repeats = [f"i bought it last week!! {JEERS[0].upper()}", f"My sister has one too. {JEERS[0]}"]
    found = sasi.find([*export(), *repeats], top=5)
    assert sum("lid melted" in sentence.lower() for sentence in column(found, "sentence")) == 1


@pytest.mark.parametrize("sentences", [False, True])
def test_what_the_seed_holds_is_not_found_again(sentences):
    seed = [{"text": JEERS[0], "label": 1}, {"text": export()[-3]["text"], "label": 1}]
    assert JEERS[2] in seed[1]["text"]
    listed = column(sasi.find(export(), top=3, seed=seed, sentences=sentences), "sentence")
    assert set(listed) & set(JEERS) == {JEERS[1]}


def test_a_large_export_is_read_within_the_budget_and_its_sarcasm_is_still_found(monkeypatch):
    read, vectors = set(), Encoder.vectors

    def counting(self, texts, *options):
        read.update(texts := list(texts))
        return vectors(self, texts, *options)

    monkeypatch.setattr(Encoder, "vectors", counting)
    rows = export(80)
    found = sasi.find(rows, top=3, budget=20)
    assert sum(map(len, read)) < 2200
    assert found.counts["read"] < len(rows) * 0.6
    assert len(set(column(found, "sentence")) & set(JEERS)) >= 2


@pytest.mark.parametrize("sentences", [False, True])
def test_all_ranks_every_row_and_begins_as_the_top_does(sentences):
    rows = [row | {"id": n} for n, row in enumerate([*export(), {"text": ""}, export()[1]])]
    options = {"budget": 15, "sentences": sentences}
    ranked = list(sasi.find(rows, all=True, **options))
    assert {record["id"] for record in ranked} == set(range(len(rows)))
    assert len(ranked) > len(rows) if sentences else len(ranked) == len(rows)
    assert column(ranked, "rank") == [*range(1, len(ranked)), None]
    assert column(ranked[:-1], "score") == sorted(column(ranked[:-1], "score"), reverse=True)
    assert all(record["sentence"] in record["text"] for record in ranked)
    best = next(iter(sasi.find(rows, top=1, **options)))
    assert (best["sentence"], best["score"]) == (ranked[0]["sentence"], ranked[0]["score"])


def test_an_export_of_one_text_many_times_gives_one_finding():
    assert column(sasi.find([JEERS[0]] * 200, top=5, budget=20), "sentence") == [JEERS[0]]


def test_an_export_without_texts_and_an_endless_list_are_refused(monkeypatch):
    with pytest.raises(sasi.SasiError, match="no row has a text"):
        sasi.find([{"text": "", "stars": 1}])
    monkeypatch.setattr(search, "DEFAULT_BUDGET", 10)
    with pytest.raises(sasi.SasiError, match="`all=True`"):
        sasi.find(export(), top=20, budget=10)


def test_the_ranker_agrees_with_find_and_forgets_a_label_taken_back():
    rows = bundled_reviews(40)
    ranker = Export.open(rows, None, with_defaults(ExportKeywords, {})).ranker()
    first = ranker.rank()
    place = int(first.scores.argmax())
    assert first.scores[place] == sasi.find(rows, top=1).findings[0].score
    second = ranker.rank([(rows[place], False)])
    assert second.scores[place] < first.scores[place]
    assert np.array_equal(ranker.rank().scores, first.scores)
    seeded = sasi.find(rows, top=1, seed=[rows[place] | {"label": 0}]).model
    assert seeded.predict_proba(rows)[:, 1] == pytest.approx(second.scores, abs=1e-6)
