"""Exports as sites write them: several prose columns, any heading, ratings in any spelling."""

import json
import logging

import pandas as pd
import pytest

import sasi
from sasi.api.results import Rows
from sasi.data.corpus import read_corpus
from sasi.files.chunks import CHUNK_ROWS
from sasi.files.rows import as_rows
from tests.data.test_hard_inputs import DRY, FAIR, TEXTS, save, table, texts

JOINED = [f"{pro}\n\n{con}" for pro, con in zip(FAIR, DRY, strict=True)]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "sasi")


def ratings(cells, heading="rating"):
    rows = read_corpus(table(text=["A mop."] * len(cells), **{heading: cells}))
    return [(row["stars"], row["stars_out_of"]) if "stars" in row else None for row in rows]


@pytest.mark.parametrize(
    "pair",
    [
        ("pros", "cons"),
        ("Positive_Review", "Negative_Review"),
        ("What do you like best?", "What do you dislike?"),
    ],
)
def test_both_halves_of_a_review_are_read(pair):
    rows = list(
        read_corpus(table(headline=["A mop, at last"] * 2, **{pair[0]: FAIR, pair[1]: DRY}))
    )
    assert [row["text"] for row in rows] == JOINED and rows[0]["title"] == "A mop, at last"


def test_named_text_columns_are_joined_and_each_must_exist(sasi):
    table(a=[*FAIR, "Alone."], b=[*DRY, ""], label=[0, 1, 0])
    assert texts("a.csv", text_column=["a", 2]) == [*JOINED, "Alone."]
    with pytest.raises(ValueError, match="could be in 'a' or in 'b'"):
        texts("a.csv")
    run = sasi("train", "a.csv", "--text-column", "a", "--text-column", "c", "--out", "model")
    assert run.code == 2 and "no column 'c'" in run.err


@pytest.mark.parametrize(
    "columns",
    [
        {"When": ["1/2/2026"] * 4, "Any trouble?": ["No"] * 4, "Tell us about the new mop": TEXTS},
        {"title": TEXTS, "comments": [3, 0, 12, 1]},
        {"product_name": ["The very best mop there is"] * 4, "Meinung": TEXTS},
        {"Customer feedback": TEXTS},
        {"text": [json.dumps({"parts": [{"type": "run", "text": text}]}) for text in TEXTS]},
        {"text": [",".join(json.dumps({"text": x}) for x in text.split(" ", 1)) for text in TEXTS]},
    ],
    ids=range(6),
)
def test_the_only_prose_is_the_text(columns):
    assert texts(table(**columns)) == TEXTS


@pytest.mark.parametrize(
    ("first", "other"),
    [
        ("Meh,R1", "Such a treat,R2"),
        ("It broke.,Jo", "Such a treat,Al"),
        ("Love it", "Such a treat"),
    ],
)
def test_a_first_row_of_data_is_never_taken_for_the_header(first, other):
    with pytest.raises(sasi.SasiError, match="no_header=True"):
        texts(save("a.csv", "\n".join([first, other, other])))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[(x, (5, 5)) for x in ("⭐ 5.0", "★5", "5★", "FIVE", "Five Stars", "⭐️" * 5, "5 étoiles")],
        *[(x, (4, 5)) for x in ("Rating: 4", "4 stars out of 5", "4,0 von 5 Sternen", "4 - Good")],
        *[("4/10", (4, 10)), ("0/10", (0, 10)), ("80%", (80, 100)), ("★★★½", (3.5, 5))],
        *[(8, (8, 10)), (True, (1, 1)), *[(x, None) for x in (0, -1, 99, "PG-13", "2026-04-05")]],
    ],
)
def test_a_rating_in_any_spelling(cell, expected):
    rows = as_rows([{"text": "A mop.", "stars": cell}])
    assert tuple(rows[0].values())[1:] == (expected or ()) and as_rows(rows) == rows


def test_the_scale_is_the_files_and_placeholders_are_no_rating(caplog):
    assert ratings([1, 0, 99, 5, -1]) == [(1, 5), None, None, (5, 5), None]
    assert ratings([40, 99]) == [(40, 100), (99, 100)]
    assert ratings([0, 1]) == [(0, 1), (1, 1)]
    assert ratings([2, 9], "Overall Rating (1-10)") == [(2, 10), (9, 10)]
    assert "stars out of 10" in caplog.text
    assert ratings([4, 2], "Average Rating") == ratings(["Good", "Poor"]) == [None, None]
    assert "no stars ('rating' holds 'Good')" in caplog.text


def test_a_file_sorted_by_rating_has_the_scale_of_its_last_rows():
    found = ratings([1] * CHUNK_ROWS + [9] * CHUNK_ROWS)
    assert (found[0], found[-1]) == ((1, 10), (9, 10))


def test_dates_and_ids_go_by_name_and_sentiment_only_by_option():
    cells = {"Ticket ID": [7], "created_at": ["2 May"], "due": ["9 May"], "sentiment": ["good"]}
    [row] = read_corpus(table(text=DRY[:1], game_title=["Mop Hero"], **cells))
    assert (row["id"], row["date"], row["product"]) == ("7", "2 May", "Mop Hero")
    [asked] = read_corpus("a.csv", date_column="due", sentiment_column="sentiment")
    assert "sentiment" not in row and asked == row | {"date": "9 May", "sentiment": "good"}


def test_a_result_keeps_the_index_that_it_was_given():
    result = Rows([{"score": 0.5}, {"score": 0.25}])
    result.index = pd.Index(["b", "a"], name="ticket")
    assert result.to_frame()["score"].to_dict() == {"b": 0.5, "a": 0.25}
