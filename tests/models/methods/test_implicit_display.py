import pytest

import sasi
from sasi import SasiError
from sasi.papers.implicit_display import SIGNS
from tests.evaluation.samples import easy_rows

EXPECTATION, PRINCIPLE, ATTITUDE = SIGNS
CASES = [
    ({"text": "Oh great, the lid broke."}, {PRINCIPLE, ATTITUDE}),
    ({"text": "It leaks. Wow, what I wanted, thanks!"}, set(SIGNS)),
    ({"text": "Oh, a great kettle.", "stars": 1}, {PRINCIPLE, ATTITUDE}),
    ({"text": "Oh, a great kettle.", "stars": 5}, {ATTITUDE}),
    ({"text": "It was supposed to boil, and it broke."}, {EXPECTATION}),
    ({"text": "The box was nice. The lid broke. Oh well."}, {PRINCIPLE}),
    ({"text": "The kettle is blue."}, set()),
]


def test_it_flags_two_signs_in_one_sentence_and_names_them(tmp_path):
    sasi.train(easy_rows(), "implicit-display").save(tmp_path / "m.sasi")
    model = sasi.load(tmp_path / "m.sasi")
    rows = [row for row, _ in CASES]
    assert model.predict([*rows, ""]).tolist() == [len(signs) > 1 for _, signs in CASES] + [0]
    assert model.predict([""]).tolist() == [0]
    for row, signs in CASES:
        why = model.explain(row)
        assert {reason.describe() for reason in why.reasons} == signs
        assert why.score == pytest.approx(len(signs) / 3)
    why = model.explain(rows[0])
    assert why.marked(why.main_reasons()) == "«Oh great», the lid broke."


def test_many_classes_are_refused():
    with pytest.raises(SasiError, match="two classes"):
        sasi.train(easy_rows(classes="abc"), "implicit-display")
