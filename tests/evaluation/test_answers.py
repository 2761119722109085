"""Answers made elsewhere, and the published figures, beside sasi's methods."""

import random

import pytest
from sklearn.metrics import f1_score, roc_auc_score

import sasi
from sasi import SasiError
from tests.evaluation.samples import easy_rows, save, seed_rows

CHANCE = random.Random(0)
SCORES = [round(0.3 * (i % 2) + 0.7 * CHANCE.random(), 3) for i in range(60)]
FLAGS = [score >= 0.5 for score in SCORES]
TRUTH = [i % 2 for i in range(60)]


@pytest.mark.parametrize("classes", [(0, 1), ("regular", "ironic"), (1, 5)])
@pytest.mark.parametrize("spelling", [("No.", "yes"), (False, True), (-1, 1), (2, 4), None])
def test_answers_are_read_however_they_are_spelled(classes, spelling):
    rows = easy_rows(classes=classes, llm=lambda i: (spelling or classes)[FLAGS[i]])
    result = sasi.evaluate(rows, "majority", answers="llm", repeats=2)
    assert result["llm"]["f1"] == pytest.approx(f1_score(TRUTH, FLAGS))


def test_a_column_of_scores_is_one_more_row_with_the_paired_tests(sasi):
    save("d.jsonl", easy_rows(llm=SCORES.__getitem__, percent=lambda i: 100 * SCORES[i]))
    command = "eval", "d.jsonl", "--method", "majority", "--answers", "llm", "--answers", "percent"
    run = sasi(*command, "--json", "--predictions", "p.jsonl")
    llm, percent = (run.json["methods"][name] for name in ("llm", "percent"))
    assert llm["f1"] == pytest.approx(f1_score(TRUTH, FLAGS))
    assert llm["roc_auc"] == percent["roc_auc"] == pytest.approx(roc_auc_score(TRUTH, SCORES))
    assert sum(row[1] for row in percent["confusion"]) == 30  # as many flags as positives
    assert run.json["differences"][0]["verdict"].startswith("worse")
    assert "llm is read as probabilities, positive from 0.5" in run.err

    (right, false_alarms), (misses, _) = llm["confusion"]
    assert llm["false_positive_rate"] == pytest.approx(false_alarms / (right + false_alarms))
    assert llm["false_negative_rate"] == pytest.approx(misses / 30)
    rates = sasi(*command, "--details").out.partition("false negative rate")[2]
    assert f"{misses / 30:.3f}"[1:] in rates


def test_only_the_test_file_needs_the_answers_and_many_classes_take_labels():
    rows = easy_rows(90, classes="abc")
    test = [row | {"llm": row["label"].upper()} for row in rows[60:]]
    assert sasi.evaluate(rows[:60], "majority", test=test, answers="llm")["llm"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("cell", "column", "message"),
    [
        (lambda i: "perhaps" if i == 4 else 0.3, "llm", "data:5: the answer 'perhaps' cannot be"),
        (lambda i: None if i == 4 else "yes", "llm", "data:5: 'llm' is empty"),
        (lambda i: "yes", "gpt", "no column 'gpt'"),
        (lambda i: "yes", "Label", "holds the labels"),
        (lambda i: "yes", "majority", "rename that column"),
    ],
)
def test_unusable_answers_are_refused(cell, column, message):
    with pytest.raises(SasiError, match=message):
        sasi.evaluate(easy_rows(llm=cell), "majority", answers=column)


def test_a_function_is_called_once_and_equals_its_saved_answers():
    rows, calls = easy_rows(llm=SCORES.__getitem__), []
    saved = {row["text"]: row["llm"] for row in rows}

    def ask(texts):
        calls.append(texts)
        return (saved[text] for text in texts)

    result = sasi.evaluate(rows, ask, answers="llm", repeats=3)
    assert result["ask"] == result["llm"] and calls == [list(saved)]
    for wrong in (lambda text: "!" in text, lambda texts: [1], str.lower):
        with pytest.raises(SasiError, match="mine: the function failed.* a list of texts"):
            sasi.evaluate(rows, {"mine": wrong})


class ByParent:
    takes_rows = True

    def fit(self, rows, labels):
        self.seen = dict(zip((row["Parent"] for row in rows), labels, strict=True))

    def predict(self, rows):
        assert all({"text", "Parent"} == set(row) for row in rows)
        return [self.seen[row["Parent"]] for row in rows]


def test_an_estimator_may_ask_for_whole_rows_which_lack_the_labels():
    rows = [
        {"text": row["text"], "gold": row["label"], "is_sarcastic": row["label"], "Parent": i % 2}
        for i, row in enumerate(easy_rows())
    ]
    assert sasi.evaluate(rows, ByParent(), label_column="gold")["ByParent"]["f1"] == 1


def test_the_ablation_of_sasi_shows_the_papers_figures_as_from_other_data():
    result = sasi.evaluate(seed_rows()[:240], ablation=True, folds=2)
    table = result.tables()[1]
    assert "from other data" in table.title
    name, here, published = table.rows[2]
    assert here.startswith(f"{result[name]['f1']:.3f}"[1:]) and published == ".812"
    assert table.rows[-1][1:] == ["-", ".827"]
    other = sasi.evaluate(easy_rows(), "enhanced-knn", ablation=True, folds=2)
    assert "published_f1_on_other_data" in result.to_json().keys() - other.to_json().keys()
