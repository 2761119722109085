import re

import pytest

from sasi import explain
from sasi.evaluation.evaluate import evaluate
from sasi.reports.eval_page import worst_mistakes, write_report
from sasi.training.plan import Plan
from tests.evaluation.samples import dataset, easy_rows, seed_rows


def test_a_mistake_is_explained_by_the_model_that_made_it(tmp_path):
    rows = easy_rows(90)
    rows[10]["label"], rows[21]["label"] = 1, 0
    evaluation = evaluate({"hybrid": Plan()}, dataset(tmp_path, rows), keep_models=True)
    result = evaluation.results["hybrid"]
    alarms, misses = worst_mistakes(evaluation.folds, result).values()
    for row, shown in ((21, alarms[0]), (10, misses[0])):
        why = explain(result.models[evaluation.folds.assignment[0, row]], rows[row]["text"])
        assert why.score == pytest.approx(result.scores(1)[0, row])
        assert shown.pieces == why.pieces(why.main_reasons())
        assert shown.facts[-1] == f"data.jsonl:{row + 1}"


def test_the_page_has_every_part_and_needs_nothing_else(sasi, tmp_path):
    sasi("eval", "--folds", 2, "--method", "hybrid", "--prevalence", 0.1, "--report", "r.html")
    page = (tmp_path / "r.html").read_text()
    parts = ("side by side", "<polyline", "confusion matrix", "expansion changed", "if 10% of")
    assert all(part in page for part in (*parts, "telling patterns", " CW", "<mark>"))
    assert not re.search(r"<script|<link|src=|href=|url\(|https?:", page)


def test_many_classes_list_their_commonest_confusions(tmp_path):
    rows = [{"text": row["text"], "label": f"c{i % 12}"} for i, row in enumerate(seed_rows()[:96])]
    write_report(
        tmp_path / "r.html", evaluate({"hybrid": Plan()}, dataset(tmp_path, rows), folds=2)
    )
    page = (tmp_path / "r.html").read_text()
    assert "largest mistakes" in page and "Confident and wrong" in page and "<mark>" not in page
