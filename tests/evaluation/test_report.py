import re

from sasi import evaluate
from tests.evaluation.samples import easy_rows, seed_rows


def test_the_worst_mistakes_are_explained_and_shown_without_near_copies(tmp_path):
    rows = easy_rows(90)
    rows[10]["label"], rows[21]["label"] = 1, 0
    rows.append(rows[10] | {"text": "RT @bob: " + rows[10]["text"]})
    evaluate(rows, "hybrid", report=tmp_path / "r.html")
    alarms, misses = (tmp_path / "r.html").read_text().split("worst mistakes")[1].split("Missed")
    assert "data:22" in alarms and '<mark class="match">' in alarms
    assert ("data:11" in misses) != ("data:91" in misses)


def test_the_page_has_every_part_and_needs_nothing_else(sasi, tmp_path):
    sasi("eval", "--folds", 2, "--method", "hybrid", "--prevalence", 0.1, "--report", "r.html")
    page = (tmp_path / "r.html").read_text()
    parts = ("side by side", "<polyline", "confusion matrix", "expansion changed", "if 10% of")
    assert all(part in page for part in (*parts, "telling patterns", " CW", '<mark class="match">'))
    assert not re.search(r"<script|<link|src=|href=|url\(|https?:", page)


def test_many_classes_list_their_commonest_confusions(tmp_path):
    rows = [{"text": row["text"], "label": f"c{i % 12}"} for i, row in enumerate(seed_rows()[:96])]
    evaluate(rows, "hybrid", folds=2, report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "largest mistakes" in page and "Confident and wrong" in page
