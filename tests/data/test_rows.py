import numpy as np
import pandas as pd
import pytest

from sasi.errors import SasiError
from sasi.files.rows import MAX_TEXT_CHARACTERS, as_rows


def test_a_list_of_strings_passes_through():
    texts = ["a", "b"]
    assert as_rows(texts) is texts


@pytest.mark.parametrize("container", [tuple, iter, pd.Series, lambda x: np.array(x, object)])
def test_containers_and_missing_texts(container):
    assert as_rows(container(["null", None, np.nan, 42])) == ["null", "", "", "42"]


def test_one_column_is_the_texts():
    assert as_rows(np.array([["a"], ["b"]])) == ["a", "b"]
    assert as_rows(pd.DataFrame({"x": ["a", "b"]})) == [{"text": "a"}, {"text": "b"}]


def test_mappings_and_frames_get_canonical_keys():
    records = [{"Review Text": "a", "PRODUCT": 7.0, "Rating": 4, "x": 1}, {"Review Text": None}]
    expected = [{"text": "a", "group": "7", "product": "7", "stars": 4.0}, {"text": ""}]
    expected[0]["stars_out_of"] = 5
    assert as_rows(records) == as_rows(pd.DataFrame(records)) == as_rows(expected) == expected
    assert as_rows(["a", {"text": "b"}]) == [{"text": "a"}, {"text": "b"}]


@pytest.mark.parametrize("stars", [4, "4", "4,0", "4 stars", "4/5", "4.0 out of 5 stars", "★★★★☆"])
def test_stars(stars):
    assert as_rows([{"text": "a", "stars": stars}])[0]["stars"] == 4.0


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one string", "put it in a list"),
        ({"text": "one row"}, "put it in a list"),
        (None, "expected a list"),
        (np.zeros((2, 2)), "shape"),
        ([["a", "token", "list"]], "row 0.*one string"),
        ([{"words": "a"}], "words"),
        (["a", "b" * (MAX_TEXT_CHARACTERS + 1)], "row 1.*limit"),
    ],
    ids=range(7),
)
def test_unusable_input(texts, message):
    with pytest.raises(SasiError, match=message):
        as_rows(texts)
