import pytest

from sasi.errors import SasiError
from sasi.features.texts import Texts, TextSettings, read_entities

KETTLE = {"product": "Brewhaven K200 Electric Kettle (Kitchen)"}


@pytest.mark.parametrize(
    ("text", "columns", "expected"),
    [
        ("My Brewhaven K200 is an electric kettle", KETTLE, "my [product] is an electric kettle"),
        ("Brewhaven lied about the k200", KETTLE, "[product] lied about the [product]"),
        ("Kettle broke", KETTLE, "kettle broke"),
        ("Thanks, brewhaven", KETTLE | {"company": "Brewhaven"}, "thanks , [company]"),
        ("Great book", {"book": "Great Expectations"}, "great book"),
        ("I read Salt of the Moon", {"book": "Salt of the Moon"}, "i read [title]"),
        ("ann brown likes brown", {"author": "Ann Brown"}, "[author] likes brown"),
    ],
)
def test_a_row_names_its_own_product(text, columns, expected):
    tokens = Texts([{"text": text} | columns, {"text": text}]).tokens
    assert " ".join(tokens.spellings(0)) == expected
    assert "[" not in "".join(tokens.spellings(1))


def test_an_entities_file_names_whole_phrases(tmp_path):
    (tmp_path / "names.csv").write_text("Name,Kind\nBest Buy,company\nZune,\n")
    settings = TextSettings(entities=read_entities(tmp_path / "names.csv"))
    tokens = Texts(["best buy sold the best zune", "the best", "buy"], settings).tokens
    assert tokens.spellings(0) == ["[company]", "sold", "the", "best", "[product]"]
    assert tokens.names_replaced == 2


def test_entities_may_be_a_plain_list_but_not_of_unknown_kinds(tmp_path):
    (tmp_path / "names.txt").write_text("Zune\nBig Kettle\n")
    assert read_entities(tmp_path / "names.txt").names == dict.fromkeys(
        ["Zune", "Big Kettle"], "product"
    )
    (tmp_path / "names.csv").write_text("name,kind\nZune,gadget\n")
    with pytest.raises(SasiError, match="names.csv.*gadget"):
        read_entities(tmp_path / "names.csv")
