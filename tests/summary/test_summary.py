import pickle
import random
from dataclasses import replace

import pytest

from sasi.ranking.sentiment import Sentiment
from sasi.reports.page import summary_html
from sasi.summary import tally
from sasi.summary.groups import Group
from sasi.summary.summary import Summary
from sasi.summary.tally import Tally
from tests.summary.samples import findings, model, summary_of

PARCELS = [f"Thanks for losing my parcel {x}" for x in ("again", "twice", "in Leeds", "on Monday")]
REFUNDS = [f"Lovely, {x} weeks and the refunds are missing" for x in ("two", "six", "nine")]


def complaints(texts, **cells):
    return [finding for text in texts for finding in findings(1, 1, text=text, **cells)]


def test_groups_join_spellings_and_keep_each_rating_on_its_scale():
    summary = summary_of(
        findings(10, 2, product="Kettle", stars=10, stars_out_of=10),
        findings(5, 1, product="kettle", stars=2, stars_out_of=10),
        findings(4, 0, stars=85, stars_out_of=100),
    )
    assert summary.headline == "3 of 19 texts were flagged"
    assert summary.groups("product") == [Group("Kettle", 15, 3)]
    assert [g.name for g in summary.groups("stars")] == ["2 of 10", "10 of 10", "80 to 100 of 100"]


def test_a_rise_is_named_with_its_product_and_the_unfinished_month():
    summary = summary_of(
        findings(300, 9, date="2 Jan 2024", product="Toaster"),
        findings(300, 9, date="2024-05-10", product="Toaster"),
        findings(300, 9, date="2024-05-10", product="Kettle"),
        findings(300, 9, date="June 3, 2024", product="Toaster"),
        findings(300, 60, date="2024-06-20 10:00", product="Kettle"),
        findings(6, 0, date="2024-07-01", product="Kettle"),
    )
    assert summary.changes[0] == (
        "The share flagged for Kettle rose from May 2024 to Jun 2024: "
        "from 3.0% of 300 texts to 20% of 300."
    )
    assert not any("Toaster" in change or "Jul" in change for change in summary.changes)
    assert summary.timeline.is_unfinished
    assert [group.rows for group in summary.timeline.shown] == [300, 0, 0, 0, 600, 600, 6]
    assert "higher for Kettle (11%)" in " ".join(summary.takeaways)


def test_a_short_last_month_is_no_fall():
    dated = {"2024-01-05": 500, "2024-05-20": 500, "2024-06-02": 50}
    summary = summary_of(*(findings(rows, rows // 10, date=day) for day, rows in dated.items()))
    assert summary.changes[0].startswith("Nothing changed") and "(so far)" in summary.changes[0]


def test_many_products_with_one_true_share_seldom_show_a_change():
    draw, alarms = random.Random(0), 0
    for _ in range(20):
        parts = [
            findings(60, sum(draw.random() < 0.2 for _ in range(60)), file, product=f"p{product}")
            for file in ("old.csv", "new.csv")
            for product in range(20)
        ]
        alarms += not summary_of(*parts).changes[0].startswith("Nothing changed")
    assert alarms <= 2


def test_files_are_compared_in_the_order_given():
    summary = summary_of(findings(200, 40, "z.csv"), findings(200, 4, "a.csv"))
    assert "overall fell from z.csv to a.csv" in summary.changes[0]


def test_ambiguous_dates_are_left_out_until_their_order_is_given():
    parts = findings(9, 1, date="03/04/2024"), findings(9, 2, date="03/11/2024")
    unsure = summary_of(*parts)
    assert unsure.timeline is None and "--date-order dmy" in summary_html(unsure)
    months = summary_of(*parts, date_order="dmy").timeline.groups
    assert months == [Group("2024-04", 9, 1), Group("2024-11", 9, 2)]
    assert summary_of(*parts, date_order="mdy").timeline.by == "day"


def test_placeholder_dates_are_no_periods():
    days = "2024-03-04", "2024-03-05", "0001-01-01", "9999-12-31"
    summary = summary_of(*(findings(10, 1, date=day) for day in days))
    assert [group.name for group in summary.timeline.shown] == ["2024-03-04", "2024-03-05"]
    assert "Without a date: 20" in summary_html(summary)


def test_a_partly_read_export_gives_minimums_and_compares_nothing():
    old = findings(500, 40, date="2024-01-09", product="Kettle")
    new = findings(500, 2, date="2024-08-09", product="Toaster")
    summary = summary_of(old[:90], new[:10], export=(finding.entry for finding in old + new))
    assert summary.headline == "At least 42 of 1,000 texts were flagged"
    assert summary.groups("product") == [Group("Kettle", 500, 40), Group("Toaster", 500, 2)]
    page = summary_html(summary)
    assert "only the 100 likeliest" in page and "hare flagged" not in page and not summary.changes


def test_themes_are_named_in_the_writers_words_and_quoted():
    flagged = complaints([*PARCELS, *REFUNDS, "Oh, a zebra."], product="Parcel Pro Max Plus")
    summary = summary_of(flagged, findings(30, 0, text="The parcel is here."), findings(5, 0))
    parcels, refunds = summary.themes
    assert {f.sentence for f in parcels.members} == set(PARCELS) and "parcel" in parcels.name
    assert {f.sentence for f in refunds.members} == set(REFUNDS) and "refunds" in refunds.name
    assert "thanks" not in parcels.name and len({f.sentence for f in parcels.quoted}) == 2
    groups = summary.topics.groups(f.entry for f in flagged + findings(2, 0, text="No refund yet"))
    assert [(group.rows, group.flagged) for group in groups] == [(4, 4), (5, 3), (1, 1)]


@pytest.mark.parametrize(
    "texts", [[], ["Great."], ["Thanks!", "Oh, thanks", "🙃"], PARCELS[:1] * 9]
)
def test_too_little_or_mere_copies_make_no_theme(texts):
    summary = summary_of(complaints(texts), findings(3, 0))
    assert summary.themes == [] and "What they are about" not in summary_html(summary)


def test_another_language_has_no_themes_of_its_function_words():
    ends = "otra vez", "esta semana", "en la calle", "como siempre"
    spanish = complaints(f"Gracias por perder los paquetes que pedí {end}." for end in ends)
    assert "There are no themes" in summary_html(summary_of(spanish))


def test_the_markup_suits_a_strict_policy_and_keeps_text_as_text():
    risky = [f"{text} <script>\u202e" for text in PARCELS]
    page = summary_html(
        summary_of(complaints(risky, product="<img src=x>"), findings(9, 0, product="b"))
    )
    assert "&lt;script&gt;" in page and "&lt;img" in page
    assert not any(part in page for part in ("<script", "<img", "style", "\u202e"))


def test_batches_add_up_in_bounded_memory_whatever_their_size(monkeypatch):
    monkeypatch.setattr(tally, "MOST_GROUPS", 400)
    monkeypatch.setattr(tally, "MOST_FLAGGED", 50)
    read = findings(2000, 500)
    for n, finding in enumerate(read):
        row = {"text": f"Lovely {n}", "product": f"p{n}" if n % 5 else "big"}
        read[n] = replace(finding, entry=replace(finding.entry, row=row))
    totals = Tally(), Tally()
    for total, size in zip(totals, (100, 333), strict=True):
        for start in range(0, len(read), size):
            total.add(pickle.loads(pickle.dumps(Tally.of(read[start : start + size], 1))))
    summary = Summary(model(), totals[0], True)
    assert (summary.rows, summary.flagged) == (2000, 500) and totals[0].sample == totals[1].sample
    assert len(products := summary.groups("product")) <= 400 and Group("big", 400, 100) in products
    assert "a random 50 flagged" in summary.misread and "may miss some" in summary_html(summary)


@pytest.mark.parametrize(
    ("positive", "other"),
    [
        (["Positive", "POS", "very_positive", "positiv"], ["neutral", "NEG", "not positive"]),
        (["POSITIVE (0.6)", "Satisfied", "+"], ["NEGATIVE (0.99)", "Dissatisfied", "Mixed", "-"]),
        (["0.3", "1", "0,2"], ["-0.8", "0", "0.01"]),
        (["0.9", "0.6"], ["0.3", "0.5", "1e-05"]),
        (["4", "5"], ["1", "3"]),
        (["4 stars"], ["1 star", "3 stars"]),
        (["LABEL_2"], ["LABEL_0", "LABEL_1"]),
        (["85%"], ["4%", "40%"]),
    ],
)
def test_a_sentiment_column_is_read_as_tools_spell_it(positive, other):
    rows = [{"text": "Lovely!", "sentiment": cell} for cell in [*positive, *other, "n/a"]]
    rows.append({"text": "Lovely!"})
    said = list(map(Sentiment.of(rows).reads_positive, rows))
    assert said == [True] * len(positive) + [False] * len(other) + [None, None]


def test_the_summary_names_its_source_of_sentiment_and_what_that_cannot_tell():
    own = summary_of(findings(3, 3, sentiment="4"), findings(1, 1, sentiment="1"), findings(2, 2))
    assert "your sentiment column (above 3) takes 3 (75%) for positive" in own.misread
    assert "leaving aside 2" in own.misread
    spanish = findings(1, 1, text="Genial, gracias por perder otra vez mi paquete esta semana.")
    assert "knows only English" in summary_of(spanish).misread
    assert (
        "VADER sentiment lexicon takes 4 (100%)" in summary_of(complaints(REFUNDS[:1] * 4)).misread
    )
