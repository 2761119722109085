import csv
from pathlib import Path

import numpy as np
import pytest

from sasi.api.audit import audit
from sasi.api.estimators import train
from sasi.api.score import score
from sasi.errors import SasiError
from sasi.files.reading import read_records
from sasi.files.writing import write_rows


def found_rows(rows=1500, seed=0):
    """As `find --all` writes them. A review says whether it is truly sarcastic."""
    random = np.random.default_rng(seed)
    stars = random.choice([1, 3, 5], rows, p=[0.25, 0.15, 0.6])
    truth = random.random(rows) < np.where(stars == 1, 0.25, 0.02)
    scores = random.normal(size=rows) + 2 * truth
    return [
        {"rank": rank, "score": round(scores[row], 1), "sentence": "Hm.", "reasons": "a hint"}
        | {"review_text": f"Hm. {'Oh great' if truth[row] else 'Good'} {row}", "title": "Kettle"}
        | {"Rating": int(stars[row]), "product": f"p{row if row % 2 else 0}", "out_of": rows}
        for rank, row in enumerate(np.argsort(-scores).tolist(), 1)
    ]


def filled(sheet, yes="yes", no="no"):
    return [row | {"label": yes if "Oh" in row["text"] else no} for row in sheet]


def share(rows):
    return np.mean(["Oh" in row["review_text"] for row in rows])


def holds(figure, value):
    return figure["low"] <= value <= figure["high"]


def test_the_sheet_shows_whole_reviews_in_context_and_nothing_of_the_ranking():
    rows = found_rows()
    sheet = list(audit(rows))
    assert {tuple(row) for row in sheet} == {
        ("audit_id", "product", "stars", "title", "text", "label")
    }
    rank = {row["review_text"]: row["rank"] for row in rows}
    ranks = [rank[row["text"]] for row in sheet]
    assert len(set(ranks)) == 200
    assert abs(np.corrcoef(range(200), ranks)[0, 1]) < 0.15


def test_a_list_of_sentences_is_audited_by_sentence():
    rows = [row | {"sentence": f"S {row['rank']}", "sentence_number": 1} for row in found_rows()]
    first = next(iter(audit(rows)))
    assert first["text"].startswith("S ") and first["source_text"].startswith("Hm.")


def test_the_top_the_true_share_and_the_groups():
    rows = found_rows()
    result = audit(rows, filled(audit(rows)), by="stars")
    found = result.to_json()
    assert found["precision"]["estimate"] == pytest.approx(share(rows[:30]))
    assert [top["rows"] for top in found["top"]] == [30, 100]
    assert holds(found["top"][1], share(rows[:100])) and holds(found["prevalence"], share(rows))
    assert "recall" not in found
    assert found["groups"] == list(result)
    assert sorted(group["group"] for group in result) == ["1", "3", "5"]
    for group in result:
        assert holds(group, share([row for row in rows if str(row["Rating"]) == group["group"]]))
    named = filled(audit(rows), "barbed", "plain")
    assert audit(rows, named, positive="barbed").figures == result.figures


def test_the_command_writes_every_group_whatever_the_files_order(sasi):
    rows = found_rows()
    write_rows("found.csv", rows)
    assert sasi("audit", "found.csv", "--out", "sheet.csv").code == 0
    write_rows("filled.xlsx", filled(read_records("sheet.csv")))
    write_rows("sorted.xlsx", sorted(rows, key=lambda row: row["product"]))
    asked = "--labelled", "filled.xlsx", "--by", "product"
    run = sasi("audit", "sorted.xlsx", *asked, "--out", "products.csv")
    assert "precision, top 30" in run.out and "Too few labels to tell in" in run.out
    with Path("products.csv").open(encoding="utf-8-sig") as file:
        first, *others = csv.DictReader(file)
    assert (first["group"], first["rows"], len(others)) == ("p0", "750", 750)
    for row in others:  # each is one review
        assert row["note"] == ("too few labels" if row["labelled"] == "0" else "")
        assert row["low"] == row["estimate"] == row["high"]
    groups = sasi("audit", "found.csv", *asked, "--json").json["groups"]
    assert groups[0]["estimate"] == pytest.approx(float(first["estimate"]))
    assert "no column 'colour'" in sasi("audit", "found.csv", *asked[:3], "colour").err


@pytest.mark.parametrize(
    "part",
    [
        lambda rows: rows[:400][::-1],
        lambda rows: [{**row, "out_of": None} for row in rows if row["Rating"] == 1],
    ],
)
def test_a_part_of_a_list_gives_no_share_of_the_export(part, tmp_path):
    rows = part(found_rows())
    sheet = filled(audit(rows))
    found = audit(rows, sheet, report=tmp_path / "part.html").to_json()
    assert "only a part of the export" in (tmp_path / "part.html").read_text()
    assert "prevalence" not in found and not found["whole"]
    assert found["top"][-1]["rows"] == len(rows) and holds(found["top"][-1], share(rows))
    with pytest.raises(SasiError, match="find --all"):
        audit(rows, sheet, by="stars")


def test_a_sheet_does_not_fit_the_same_reviews_ranked_again():
    rows = found_rows()
    again = [row | {"rank": len(rows) + 1 - row["rank"]} for row in rows]
    with pytest.raises(SasiError, match="was not drawn from"):
        audit(again, filled(audit(rows)))


def test_rows_that_trained_the_model_are_in_the_share_and_in_no_top():
    rows = [row | {"in_training": row["rank"] <= 40} for row in found_rows(300)]
    found = audit(rows, filled(audit(rows, count=300))).to_json()
    assert (found["rows"], found["in_training"], found["whole"]) == (300, 40, True)
    assert found["precision"]["estimate"] == pytest.approx(share(rows[40:70]))
    assert found["prevalence"]["low"] == found["prevalence"]["high"] == pytest.approx(share(rows))
    assert holds(audit(rows, filled(audit(rows, count=80))).to_json()["prevalence"], share(rows))


def test_a_sorted_sheet_counts_only_if_it_was_labelled_in_the_order_of_its_draw():
    rows = found_rows()
    sheet = filled(audit(rows))
    by_stars = sorted(sheet, key=lambda row: row["stars"])
    for rest in ([], [row | {"label": None} for row in by_stars[100:]]):
        with pytest.raises(SasiError, match="no random sample"):
            audit(rows, by_stars[:100] + rest)
    assert sorted(by_stars, key=lambda row: row["audit_id"]) == sheet
    half = sorted(sheet[:100], key=lambda row: row["stars"])
    assert audit(rows, half).figures == audit(rows, sheet[:100]).figures


def test_a_longer_sheet_goes_on_from_a_shorter_one():
    rows = found_rows()
    short, long = filled(audit(rows, count=50)), filled(audit(rows, count=120))
    assert audit(rows, [short, long[50:]]).figures == audit(rows, long).figures


def test_skipped_rows_widen_the_interval_to_allow_for_either_answer():
    rows = found_rows(200)
    sheet = filled(audit(rows))
    hard = [row for row in sheet[:100] if row["label"] == "yes"][:6]
    found = audit(rows, [row for row in sheet if row not in hard]).to_json()
    assert (found["labelled"], found["skipped"]) == (194, 6)
    assert found["prevalence"]["high"] == pytest.approx(share(rows))
    assert found["prevalence"]["low"] == pytest.approx(share(rows) - 6 / 200)


def test_a_list_with_verdicts_is_a_ranking_and_shows_every_quoted_column():
    rows = [
        {"rank": n + 1, "score": 1 - n / 100, "predicted": int(n < 9) if n < 50 else None}
        | {"sentence": f"{'Up' if n % 2 else 'Down'} {n}", "a": f"Up {n}", "b": f"Down {n}"}
        | {"text": f"A note {n}", "out_of": 100}
        for n in range(100)
    ]
    sheet = filled(audit(rows))
    assert {row["text"] for row in sheet} == {f"Up {n}\n\nDown {n}" for n in range(100)}
    assert [top["rows"] for top in audit(rows, sheet).to_json()["top"]] == [30, 100]


def test_copies_are_shown_once_and_weigh_what_they_do_in_the_file():
    rows = found_rows()
    for row in rows[::3]:
        row |= {"review_text": f"RT @fan{row['rank']}: Oh great, more rain", "Rating": 1}
    sheet = filled(audit(rows))
    assert len(sheet) == 200 and sum("rain" in row["text"] for row in sheet) == 1
    for labels in (sheet, sheet[:60]):
        assert holds(audit(rows, labels).to_json()["prevalence"], share(rows))


def test_results_and_frames_go_in_and_a_labelled_sheet_is_kept(tmp_path):
    pandas = pytest.importorskip("pandas")
    texts = [row["review_text"] for row in found_rows(400)]
    model = train([{"text": text, "label": int("Oh" in text)} for text in texts[:100]])
    scores = score(model, texts, reasons=False)
    sheet = audit(scores, count=50)
    frames = [pandas.DataFrame(filled(audit(scores, count=50, random_state=n))) for n in (0, 1)]
    result = audit(scores.to_frame().sort_values("text"), frames)
    assert result.to_json()["labelled"] > 50
    assert "recall" in set(result.to_frame()["figure"])
    sheet.rows[0]["label"] = "no"
    sheet.save(tmp_path / "sheet.csv")
    with pytest.raises(SasiError, match="force"):
        audit(scores, out=tmp_path / "sheet.csv")


def test_unusual_nested_and_numbered_columns():
    def renamed(row):
        added = {name: row[name] for name in ("rank", "score", "sentence", "reasons", "out_of")}
        return added | {"said": row["review_text"], "shop": {"grade": row["Rating"]}}

    rows = found_rows(400)
    sheet = filled(audit(rows))
    expected = list(audit(rows, sheet, by="stars"))
    assert list(audit(rows, sheet, by=7)) == expected
    others = [renamed(row) for row in rows]
    found = audit(others, filled(audit(others)), by="shop.grade")
    assert {x["group"]: x["rows"] for x in found} == {x["group"]: x["rows"] for x in expected}
