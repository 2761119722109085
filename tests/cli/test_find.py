"""`sasi find`: its outputs and its reasons."""

import re
import sys
from pathlib import Path

import pytest

from sasi import find, load
from sasi.files.writing import write_rows
from sasi.models.explanation import without
from tests.scoring.files import REVIEWS, read

MOCK = "Oh great, it leaks all over the counter. Thanks so much for the ruined carpet."
RISKY = "=1+1 <script>alert(1)</script> \x1b[2J Wow, who needs a lid that closes, anyway?"
EXPORT = [
    {"Review": MOCK, "Rating": 1, "score": 7},
    {"Review": RISKY, "Rating": 2, "score": 8},
    *({"Review": row["text"], "Rating": row["stars"], "score": 9} for row in REVIEWS[:25]),
]


@pytest.fixture(scope="module")
def found(encoder):
    return find(EXPORT, top=8)


@pytest.fixture
def export(sasi, found):
    write_rows("reviews.xlsx", EXPORT)
    return "reviews.xlsx"


def test_the_list_leads_with_rank_sentence_and_reasons_and_keeps_every_column(sasi, export, found):
    run = sasi("find", export, "--top", 8, "--out", "top.xlsx", "--save", "finder.sasi")
    rows = read("top.xlsx")

    assert [row["reasons"] for row in rows] == [row["reasons"] for row in found]
    assert "no probability" in run.err and "%" not in run.err
    assert load("finder.sasi").predict_proba(rows[:1])[0, 1] == pytest.approx(
        rows[0]["score"], abs=1e-6
    )


def test_the_terminal_and_the_page_show_texts_as_text(sasi, export, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda stream: stream is sys.stdout)
    run = sasi("find", export, "--report", "top.html")
    shown = re.sub(r"\x1b\[\d+m", "", run.out)
    assert shown.startswith(" 1. ") and "«" in shown and "\x1b" not in shown and "script" in shown
    page = Path("top.html").read_text(encoding="utf-8")
    assert "<mark>" in page and "ruined carpet" in page
    assert "&lt;/script&gt;" in page and "<script>" not in page


def test_the_parts_add_up_and_the_marked_phrase_raises_the_score(found):
    for why in found.explanations:
        parts = [reason.contribution for reason in why.reasons]
        assert sum(parts) == pytest.approx(why.decision)
        assert list(map(abs, parts)) == sorted(map(abs, parts), reverse=True)
        ((start, end),) = (span for reason in why.main_reasons() for span in reason.spans)
        sentence, offset = why.text[slice(*why.sentence)], why.sentence[0]
        whole, cut = found.finder.assess(
            [sentence, without(sentence, (start - offset, end - offset))]
        ).decisions
        assert cut < whole


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Gee, thanks a lot for the rash, just what I wanted.", "mock thanks"),
        ("Why would anyone want a kettle that holds water?", "rhetorical question"),
        ("Nothing says quality like a handle that snaps off.", 'the pattern "nothing '),
    ],
)
def test_a_clear_case_is_given_its_device_or_its_pattern(found, text, said):
    (why,) = found.finder.explain([text])
    assert said in "; ".join(reason.describe() for reason in why.main_reasons())


def test_a_sincere_text_is_given_neither(found):
    texts = ["Thanks for the quick delivery.", "Does it come with a charger?", "!", ""]
    *whys, empty = found.finder.explain(texts)
    assert empty is None
    assert not {reason.kind for why in whys for reason in why.reasons} & {
        "device",
        "shared pattern",
    }


def test_two_outputs_cannot_share_a_name(sasi, export):
    run = sasi("find", export, "--out", "top.csv", "--save", "top.csv")
    assert run.code == 2 and "--out and --save both name" in run.err
