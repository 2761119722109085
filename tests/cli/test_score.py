import io
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from sasi.models.file import load_model
from tests.scoring.files import REVIEWS, SARCASTIC, numbered, read, train, write

TWO = ("Plain", "Plain", "Sarcastic", "Sarcastic", "Sarcastic")
MANY = ("plain", "dry", "dry", "biting", "biting")


@pytest.fixture
def model(sasi):
    return train(sasi)


@pytest.fixture
def reviews(sasi):
    return write("reviews.jsonl", REVIEWS)


def test_keeps_every_row_and_column_and_adds_the_models_verdict(sasi, model, reviews):
    run = sasi("score", model, reviews)
    expected = load_model(model).predict(REVIEWS)
    for row, review in zip(run.rows, REVIEWS, strict=True):
        assert list(row.items())[:-3] == list(review.items())
        assert list(row)[-3:] == ["predicted", "score", "level"]
    assert [row["score"] for row in run.rows] == pytest.approx(expected.scores, abs=1e-6)
    assert [row["predicted"] for row in run.rows] == expected.classes.tolist()
    assert [row["level"] for row in run.rows] == expected.levels.tolist()
    assert f"{len(REVIEWS)} rows: {expected.classes.sum()} flagged" in run.err


@pytest.mark.parametrize("labels", [TWO, MANY])
def test_classes_keep_their_spelling_and_have_no_level(sasi, reviews, labels):
    rows = sasi("score", train(sasi, labels), reviews).rows
    assert {row["predicted"] for row in rows} == set(labels)
    assert list(rows[0])[-2:] == ["predicted", "score"]


def test_a_text_scores_the_same_alone(sasi, model, reviews):
    alone = sasi("score", model, write("one.jsonl", REVIEWS[7:8])).rows
    assert alone == sasi("score", model, reviews).rows[7:8]


def test_empty_texts_keep_their_rows_and_odd_ones_are_scored(sasi, model):
    odd = [{"text": text} for text in ("null", "NA", 42, "zxqv wvqk", "\ud83d", "#sarcasm")]
    path = write("in.jsonl", [{"text": ""}, {"text": None}, {"id": 1}, {"text": " "}, *odd])
    run = sasi("score", model, path)
    assert [(r["predicted"], r["score"], r["level"]) for r in run.rows[:4]] == [(None,) * 3] * 4
    assert all(0 < row["score"] < 1 for row in run.rows[4:]) and len(run.rows) == 10
    assert "4 rows had no text" in run.err
    assert len(sasi("score", model, path, "--top", 20, "--sentences").rows) == len(odd)


def test_scoring_a_scored_file_loses_no_column(sasi, model):
    write("0.jsonl", [{"score": "mine", "text": SARCASTIC, "input_level": "also mine"}])
    for n in range(2):
        sasi("score", model, f"{n}.jsonl", "--out", f"{n + 1}.jsonl")
    (once,), (twice,) = read("1.jsonl"), read("2.jsonl")
    assert (once["input_score"], once["input_level"]) == ("mine", "also mine")
    assert (twice["input_input_score"], twice["input_input_level"]) == ("mine", "also mine")
    assert twice["input_score"] == twice["score"] == once["score"]
    assert len(twice) == len(once) + 4


def test_reads_standard_input_files_and_patterns_in_order(sasi, model, monkeypatch):
    write("b/2.jsonl", [{"text": "two"}])
    write("b/1.jsonl", [{"text": "one"}])
    Path("a[1].csv").write_text("Review;id\nzero;7\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"three\n")))
    rows = sasi("score", model, "a[1].csv", "b/*.jsonl", "-").rows
    assert [row.get("text") or row["Review"] for row in rows] == ["zero", "one", "two", "three"]


@pytest.mark.parametrize("name", ["o.csv", "o.tsv", "o.xlsx", "o.json", "o.jsonl.gz"])
def test_the_extension_picks_the_format(sasi, model, name):
    path = write("in.jsonl", [{"text": "=1+1"}, {"text": "", "id": "b"}, {"text": 'a,\n"b"'}])
    counts = sasi("score", model, path, "--out", name, "--json").json
    assert (counts["rows"], counts["empty"]) == (3, 1)
    for row, expected in zip(read(name), sasi("score", model, path).rows, strict=True):
        assert (row["text"] or "") == expected["text"]
        assert float(row["score"] or -1) == (expected["score"] or -1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "reviews.jsonl"], "also an input"),
        (["--out", "model.sasi"], "also an input"),
        (["--out", "."], "holds the input"),
        (["--out", "o.pdf"], "no format"),
        (["gone*.csv"], "gone*.csv: no such file"),
        (["--text-column", "body"], "no column 'body'"),
        (["--report", "model.sasi"], "end its name in .html"),
        (["--report", "nowhere/r.html"], "no folder"),
        (["--jobs", 0], "--jobs is 1 or more"),
        (["--positive", 0], "sasi train"),
        (["--scheduler", "tcp://127.0.0.1:1"], "needs --out FOLDER"),
        (["--top", 3, "--out", "scored/"], "one ranking"),
        (["-", "--out", "scored/"], "read only once"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(sasi, model, reviews, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = sasi("score", model, reviews, *arguments)
    assert (run.code, run.out) == (2, "") and message in run.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_table_with_no_rows_keeps_its_header(sasi, model):
    Path("in.csv").write_text("text,score\n")
    assert sasi("score", model, "in.csv", "--out", "o.csv").code == 0
    assert (
        Path("o.csv").read_text("utf-8-sig")
        == "text,input_score,predicted,score,level,scored_row\n"
    )


def test_sentences_say_where_they_came_from(sasi, model):
    Path("in.csv").write_text('id,Review\na,"It came.\n\nIt broke."\n\nb,\nc,Fine.\n')
    rows = sasi("score", model, "in.csv", "--sentences").rows
    assert [list(row.values())[:5] for row in rows] == [
        ["a", "It came.", "in.csv", 1, 1],
        ["a", "It broke.", "in.csv", 1, 2],
        ["b", "", "in.csv", 2, None],
        ["c", "Fine.", "in.csv", 3, 1],
    ]
    assert rows[2]["score"] is None
    assert rows[1]["score"] == pytest.approx(
        load_model(model).predict(["It broke."]).scores[0], abs=1e-6
    )


def test_a_long_review_beside_its_copy_gives_output_in_proportion(sasi, model):
    text = "It broke on the first day. " * 5000
    path = write("in.jsonl", [{"text": text, "title": text, "id": 1}])
    run = sasi("score", model, path, "--sentences")
    assert [row["sentence_number"] for row in run.rows] == list(range(1, 5001))
    assert run.rows[0]["title"] == text and run.rows[-1]["id"] == 1
    assert len(run.out) < 10 * len(text)


def test_top_is_the_head_of_the_full_ranking_with_reasons_and_context(sasi, model, reviews):
    every = sasi("score", model, reviews, "--sentences").rows
    top = sasi("score", model, reviews, reviews, "--sentences", "--top", 10).rows
    expected = sorted(every, key=lambda row: -row["score"])[:10]
    assert all(own.items() <= row.items() for own, row in zip(expected, top, strict=True))
    assert [row["rank"] for row in top] == list(range(1, 11))
    text_at = {(row["source_row"], row["sentence_number"]): row["text"] for row in every}
    for row in top:
        review, number = row["source_row"], row["sentence_number"]
        assert row["before"] == text_at.get((review, number - 1), "")
        assert row["after"] == text_at.get((review, number + 1), "")
        assert row["reasons"] and "«" in row["marked"]
        assert row["marked"].replace("«", "").replace("»", "") == row["text"]


def test_top_leaves_out_copies_however_many(sasi, model):
    texts = [SARCASTIC, SARCASTIC.upper(), SARCASTIC + "!!"] * 40 + ["It boils.", "It works."]
    rows = sasi("score", model, write("in.jsonl", [{"text": t} for t in texts]), "--top", 5).rows
    assert len(rows) == 3


def test_a_method_that_cannot_explain_still_ranks(sasi, reviews):
    rows = sasi("score", train(sasi, method="majority"), reviews, "--top", 3).rows
    assert [(row["text"], row["reasons"]) for row in rows] == [(r["text"], "") for r in REVIEWS[:3]]


def test_among_many_classes_top_ranks_the_named_one(sasi, reviews):
    model = train(sasi, MANY)
    biting = [row for row in sasi("score", model, reviews).rows if row["predicted"] == "biting"]
    top = sasi("score", model, reviews, "--top", 3, "--positive", "Biting").rows
    assert [row["score"] for row in top] == sorted((r["score"] for r in biting), reverse=True)[:3]
    assert "--positive" in sasi("score", model, reviews, "--top", 3).err


def test_top_is_a_table_on_a_terminal(sasi, model, monkeypatch):
    path = write("in.jsonl", [{"text": "Oh [/bold] \x1b[2J great. Next."}])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "200")
    table = sasi("score", model, path, "--top", 2, "--sentences").out
    assert "reasons" in table and "in.jsonl, row 1" in table and "\x1b[2J" not in table
    assert len(sasi("score", model, path, "--top", 2, "--json").rows) == 1


@pytest.mark.parametrize("options", [[], ["--sentences"], ["--sentences", "--top", 80]])
def test_audit_reads_what_score_writes(sasi, reviews, options):
    sasi("score", train(sasi, TWO), reviews, "--out", "scored.csv", *options)
    rows = read("scored.csv")
    run = sasi("audit", "scored.csv", "--out", "sheet.csv", "--count", 30)
    flagged = Counter(row["predicted"] for row in rows)["Sarcastic"]
    counts = f"{flagged} of {len(rows)} rows are flagged"
    assert ("a ranking of 80 rows" if "--top" in options else counts) in run.err
    assert ("only top" in run.err) == ("--top" in options)
    assert {row["text"] for row in read("sheet.csv")} <= {row["text"] for row in rows}


@pytest.mark.parametrize("labels", [None, MANY])
@pytest.mark.parametrize("options", [["--top", 1], ["--out", "scored/"]])
def test_the_report_covers_the_whole_input(sasi, labels, options):
    rows = [{"words": row["text"]} for row in numbered(137)] + [{"words": ""}]
    command = ["score", train(sasi, labels), write("in.jsonl", rows), "--text-column", "words"]
    second = sasi(*command, "--top", 2).rows[1]
    without = sasi(*command, *options)
    assert sasi(*command, *options, "--report", "r.html").out == without.out
    page = Path("r.html").read_text()
    assert "137" in page and second["words"].split()[-1] in page


def test_a_new_process_agrees_needs_no_scikit_learn_and_ends_quietly_at_a_closed_pipe(sasi, model):
    path = write("in.jsonl", numbered(9000))
    script = "import sys, sasi.cli.app as app; sys.modules['sklearn'] = None; app.main()"
    command = [sys.executable, "-c", script, "score", model, path, "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"PYTHONHASHSEED": "7"}, **pipes) as process:
        first = json.loads(process.stdout.readline())
        process.stdout.close()
        assert process.stderr.read() == b"in.jsonl: text from 'text'\n"
    assert process.returncode == 0
    assert [first] == sasi("score", model, write("one.jsonl", numbered(1))).rows
