import pickle

import numpy as np

from sasi import explain
from sasi.reports.page import quote
from sasi.reports.score_page import write_score_report
from sasi.scoring import tally
from sasi.scoring.tally import Tally
from sasi.training.plan import Plan
from sasi.training.seed import Seed
from sasi.training.students import train
from tests.evaluation.samples import dataset, easy_rows


def model_of(folder, **options):
    return train(Plan(), Seed.of(dataset(folder, easy_rows(**options))))


def test_batches_add_up_to_the_whole():
    rows = [{"text": "a", "product": f"p{i % 3}", "stars": 1 + i % 9 / 2} for i in range(90)]
    rows += [{"text": "b"}, {"text": ""}]
    scores = np.append(np.linspace(0, 1, 91), np.nan)
    flagged = scores > 0.79
    parts = [Tally.of(rows[p], scores[p], flagged[p]) for p in (slice(40), slice(40, None))]
    merged, whole = pickle.loads(pickle.dumps(sum(parts, Tally()))), Tally.of(rows, scores, flagged)
    assert (merged.rows, merged.flagged) == (91, 19)
    assert merged.products == whole.products == {f"p{i}": (30, 6) for i in range(3)}
    assert (merged.scores == whole.scores).all()
    assert merged.stars.tolist() == [[10, 20, 20, 20, 20], [2, 4, 4, 4, 4]]


def test_endless_products_keep_the_tally_and_the_page_small(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "MOST_PRODUCTS", 1000)
    total, scores = Tally(), np.linspace(0, 1, 500)
    for batch in range(20):
        rows = [{"text": "a", "product": f"{batch}-{i}" if i % 5 else "big"} for i in range(500)]
        total += Tally.of(rows, scores, scores > 0.5)
    assert total.trimmed and len(total.products) <= 1000
    assert total.products["big"] == (2000, 1000)
    top = [(None, {"text": "long " * 50_000, "score": 0.9, "predicted": 1})] * 100
    write_score_report(tmp_path / "r.html", model_of(tmp_path), total, top, ["/private/in.csv"])
    page = (tmp_path / "r.html").read_text()
    assert len(page) < 60_000 and "private" not in page
    assert "5,000 of 10,000 texts were flagged" in page and "may miss some" in page


def test_many_classes_show_their_shares_and_no_flags(tmp_path):
    model, rows = model_of(tmp_path, classes="abc"), easy_rows(4, "abc", stars=lambda i: 1.0)
    said = model.predict(rows)
    total = Tally.of(rows, said.scores, np.zeros(4, bool), said.classes)
    top = [(explain(model, rows[1]), rows[1] | {"score": said.scores[1], "predicted": "b"})]
    write_score_report(tmp_path / "r.html", model, total, top, ["in.csv"])
    page = (tmp_path / "r.html").read_text()
    assert "2 of 4" in page and "predicted b" in page and "lagged" not in page


def test_a_file_without_texts_says_so(tmp_path):
    write_score_report(tmp_path / "r.html", model_of(tmp_path), Tally(), [], ["-"])
    assert "no text to score" in (tmp_path / "r.html").read_text()


def test_a_long_text_is_cut_around_its_first_marked_word(tmp_path):
    text = "qqq " * 2000 + "yyyy" + " qqq" * 2000
    pieces = quote(text, explain(model_of(tmp_path), text), []).pieces
    assert any("yyyy" in piece for piece, marked in pieces if marked)
    assert sum(len(piece) for piece, _ in pieces) < 700


def test_flags_are_not_passed_off_as_the_true_share(tmp_path):
    model, scores = model_of(tmp_path), np.array([0.2, 0.9])
    total = Tally.of([{"text": "a", "product": "Kettle", "stars": 1.0}] * 2, scores, scores > 0.5)
    write_score_report(tmp_path / "r.html", model, total, [], ["in.csv"])
    page = (tmp_path / "r.html").read_text()
    assert "Share flagged, by product" in page and "sasi audit --by product" in page
    model.record["data"]["rows"] = 0
    write_score_report(tmp_path / "r.html", model, total, [], ["in.csv"])
    page = (tmp_path / "r.html").read_text()
    assert "2 texts were ranked" in page and "lagged" not in page
