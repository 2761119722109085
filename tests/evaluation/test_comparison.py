"""`sasi.evaluate` as a researcher uses it."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sasi
from sasi import SasiError
from tests.evaluation.samples import easy_rows, save, seed_rows
from tests.samples import MOODS, REVIEWS, TEXTS

ROWS = seed_rows()[:240]


class Exclaims:
    """No more than fit and predict."""

    def fit(self, texts, labels):
        assert not vars(self) and all(isinstance(text, str) for text in texts)
        self.names = sorted(set(labels))

    def predict(self, texts):
        return [self.names["!" in text] for text in texts]


def on_words(classifier):
    return make_pipeline(TfidfVectorizer(preprocessor=lambda text: text.lower()), classifier)


@pytest.mark.parametrize(
    ("classifier", "scores"),
    [(LogisticRegression, "predict_proba"), (LinearSVC, "decision_function")],
)
@pytest.mark.parametrize("many", [False, True])
def test_an_estimator_gets_the_figures_that_scikit_learn_gives_on_those_folds(
    classifier, scores, many
):
    labels = np.array([m if many or m == "sarcastic" else "sincere" for m in MOODS])
    mine = on_words(classifier(class_weight="balanced", random_state=0))
    frame = pd.DataFrame({"text": TEXTS, "label": labels})
    result = sasi.evaluate(frame, {"base": "majority", "mine": mine}, folds=3, jobs=2)
    table = result.to_frame()
    assert list(table.index) == ["base", "mine"] and not hasattr(mine[-1], "coef_")

    said = cross_val_predict(mine, TEXTS, labels, cv=result.folds)
    assert result.predictions.to_frame()["mine_predicted"].tolist() == said.tolist()
    assert table.loc["mine", "macro_f1"] == pytest.approx(f1_score(labels, said, average="macro"))
    if not many:
        ranked = cross_val_predict(mine, TEXTS, labels, cv=result.folds, method=scores)
        sincere = ranked[:, 1] if ranked.ndim == 2 else ranked
        expected = roc_auc_score(labels == "sincere", sincere)
        assert table.loc["mine", "roc_auc"] == pytest.approx(expected)


def test_an_estimator_that_only_predicts_stands_in_the_report_beside_a_corpus(tmp_path):
    page = tmp_path / "r.html"
    result = sasi.evaluate(ROWS, [Exclaims(), "majority"], corpus=REVIEWS[:20], report=page)
    said = [row["Exclaims_predicted"] for row in result.predictions]
    assert said == [int("!" in row["text"]) for row in ROWS]
    assert "worst mistakes of Exclaims" in page.read_text()
    assert json.loads(json.dumps(result.to_json()))["methods"]["Exclaims"]["method"] == "Exclaims"


def test_an_estimator_of_sasis_own_is_its_method():
    methods = {"name": "sasi", "object": sasi.SasiClassifier(k=9), "fitted": sasi.train(ROWS)}
    result = sasi.evaluate(ROWS, methods | {"hybrid": "hybrid"}, folds=2, set=["k=3", "k=9"])
    assert list(result.to_frame().index) == ["name k=3", "name k=9", "object", "fitted", "hybrid"]
    assert result["object"] == result["name k=9"] != result["name k=3"]
    assert "hybrid" in result and result["fitted"] == result["hybrid"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": {"mine": LogisticRegression()}}, "mine: the estimator failed in fit"),
        ({"methods": {"mine": on_words(LinearRegression())}}, "mine: .* failed in predict"),
        ({"methods": {"mine": LogisticRegression}}, "mine: a method is a name"),
        ({"methods": [3]}, "a method is a name"),
        ({"methods": "hybrid", "method": "sasi"}, "give one of them"),
        ({"methods": Exclaims(), "ablation": True}, "one of sasi's methods"),
        ({"methods": Exclaims(), "use": "title"}, "need a linear method"),
        ({"method": sasi.HybridClassifier(keep_label_tags=True)}, "give evaluate its"),
        ({"matrix": True}, "two labelled corpora"),
        ({"test": 3}, "test"),
        ({"test": []}, "test"),
        ({"out": "t.pdf"}, ".md or .tex"),
    ],
)
def test_wrong_input_is_a_sasi_error(options, message):
    with pytest.raises(SasiError, match=message):
        sasi.evaluate(easy_rows(), **options)


def test_a_comparison_has_paired_differences_with_intervals_and_p_values():
    result = sasi.evaluate(ROWS, {"a": "hybrid", "b": "hybrid", "c": "majority"}, folds=3)
    gap = result.compare("a", "c").to_frame().loc["f1"]
    assert gap["difference"] == pytest.approx(result["a"]["f1"] - result["c"]["f1"])
    assert 0 < gap["low"] < gap["difference"] < gap["high"] and gap["p_value"] < 0.01
    assert result.compare("c", "a")["f1"]["high"] == pytest.approx(-gap["low"])
    assert result.compare("a", "c").to_json() in result.to_json()["differences"]
    same = result.compare("a", "b")["f1"]
    assert (same["difference"], same["low"], same["high"], same["p_value"]) == (0, 0, 0, 1)
    with pytest.raises(SasiError, match="there are 'a', 'b', 'c'"):
        result.compare("a", "d")


class Flags:
    def __init__(self, positives, negatives):
        self.most = {"yes": positives, "no": negatives}

    def fit(self, texts, labels):
        pass

    def predict(self, texts):
        return [int(int(n) < self.most[kind]) for kind, n in map(str.split, texts)]


def test_the_verdict_sees_a_fall_in_f1_that_macro_f1_hides():
    rows = [{"text": f"yes {n}", "label": 1} for n in range(400)]
    rows += [{"text": f"no {n}", "label": 0} for n in range(1600)]
    result = sasi.evaluate(easy_rows(), {"bold": Flags(300, 900), "shy": Flags(40, 150)}, test=rows)
    gap = result.compare("shy", "bold")
    assert gap["f1"]["difference"] < -0.18 and gap["macro_f1"]["p_value"] > 0.05
    assert gap.to_json()["verdict"] == "worse in F1"


def test_repeats_are_averaged():
    mine = on_words(LogisticRegression(class_weight="balanced"))

    def f1(**options):
        return sasi.evaluate(ROWS, method=mine, folds=2, **options)["Pipeline"]["f1"]

    assert f1(repeats=2) == pytest.approx(np.mean([f1(random_state=s) for s in (0, 1)]))


def test_a_test_file_gives_the_same_scores_whole_in_batches_and_streamed(monkeypatch):
    def scores():
        result = sasi.evaluate(ROWS[:160], "hybrid", test=ROWS[160:])
        return [row["hybrid_score"] for row in result.predictions]

    whole = scores()
    for limit in ("_BATCH_TEXTS", "_MOST_KEPT_TEST_TEXTS"):
        monkeypatch.setattr(f"sasi.evaluation.runs.{limit}", 7)
        assert scores() == pytest.approx(whole, abs=1e-5)


def test_each_test_gets_the_figures_that_it_would_get_alone(tmp_path):
    tests = [save(tmp_path / "a.jsonl", ROWS[120:180]), pd.DataFrame(ROWS[180:])]
    methods = ["hybrid", "majority"]
    result = sasi.evaluate(ROWS[:120], methods, test=tests)
    assert list(result.tests) == ["a.jsonl", "test 2"]
    for name, test in zip(result.tests, tests, strict=True):
        alone = sasi.evaluate(ROWS[:120], methods, test=test)
        pd.testing.assert_frame_equal(result.to_frame().loc[name], alone.to_frame())
        assert result.tests[name].compare(*methods).rows == alone.compare(*methods).rows
        assert result.to_json()["tests"][name]["test"] == alone.to_json()["test"]
    assert len(result.compare(*methods).to_frame().loc["test 2"]) == 9


def test_a_matrix_matches_positive_with_positive_and_has_folds_on_its_diagonal():
    levels, others = ROWS[:120], seed_rows()[300:]
    words = [row | {"label": "ironic" if row["label"] > 2 else "regular"} for row in others]
    result = sasi.evaluate({"a": levels, "b": words}, "hybrid", folds=2, matrix=True)
    table = result.to_frame()["f1"].droplevel("method")
    assert list(table.index) == [("a", "a"), ("a", "b"), ("b", "a"), ("b", "b")]
    assert table["b", "b"] == sasi.evaluate(words, "hybrid", folds=2)["hybrid"]["f1"]
    assert result["a", "b"]["hybrid"] == sasi.evaluate(levels, "hybrid", test=others)["hybrid"]
    assert result.to_json()["matrix"]["b"]["a"]["methods"]["hybrid"]["f1"] == table["b", "a"] > 0
    with pytest.raises(SasiError, match="corpora of the same classes"):
        sasi.evaluate([levels, easy_rows(classes="abc")], "hybrid", matrix=True)


def test_tables_keep_a_users_text_as_text(tmp_path):
    name = "=[a|b] <i>5% & $x_1$\n\\input{z}"
    result = sasi.evaluate(easy_rows(), {name: "majority", "all": "all-positive"})
    for suffix in ("csv", "md", "tex"):
        result.save(tmp_path / f"t.{suffix}")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert first["method"] == "'" + name and float(second["f1"]) == result["all"]["f1"]
    markdown, latex = ((tmp_path / n).read_text("utf-8") for n in ("t.md", "t.tex"))
    assert r"| =\[a\|b\] &#60;i&#62;5% &#38; &#36;x\_1&#36; \\input{z} | " in markdown
    assert r"={[}a$|$b{]} $<$i$>$5\% \& \$x\_1\$ \textbackslash{}input\{z\} & " in latex
    assert latex.isascii() and r".667$\pm$" in latex and "<i>" not in result._repr_html_()


@pytest.mark.parametrize("cell", [lambda yes: "so true" if yes else "not so", lambda yes: 9 * yes])
def test_any_column_can_be_used(cell):
    rows = [{"text": t, "label": i % 2, "Parent": cell(i % 2)} for i, t in enumerate(TEXTS[:90])]
    assert sasi.evaluate(rows, "hybrid", folds=2)["hybrid"]["f1"] < 0.7
    assert sasi.evaluate(rows, "hybrid", folds=2, use="parent")["hybrid"]["f1"] > 0.9


@pytest.mark.filterwarnings("error")
def test_many_classes_are_all_learned_though_few_rows_are_held_out():
    def word(n):
        return "".join("klmnopqrst"[int(digit)] * 2 for digit in f"{n:03}")

    rows = [row | {"label": f"c{i % 110}"} for i, row in enumerate(easy_rows(440))]
    rows = [row | {"text": row["text"] + f" {word(i % 110)}" * 3} for i, row in enumerate(rows)]
    assert sasi.evaluate(rows[:330], "hybrid", test=rows[330:])["hybrid"]["accuracy"] > 0.9
