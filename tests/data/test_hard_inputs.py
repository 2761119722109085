"""Files as other tools write them: each is read right, or refused with the option that helps."""

import datetime
import json
import logging
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from sasi import HybridClassifier
from sasi.data.corpus import read_corpus
from sasi.data.dataset import read_labelled
from sasi.errors import SasiError
from sasi.files.columns import ReadOptions
from sasi.files.inputs import as_inputs, check_named
from sasi.files.reading import read_records
from sasi.files.writing import encoder_for, write_rows, writing
from sasi.training.seed import Seed

DRY = ["Lovely, the umbrella dissolves in rain.", "Such a treat to mop the floor daily."]
FAIR = ["The umbrella folds up small.", "The mop dries within the hour."]
TEXTS, YES = [DRY[0], FAIR[0], DRY[1], FAIR[1]], [1, 0, 1, 0]
NAMES = ["sarcastic" if yes else "plain" for yes in YES]
ROWS = [{"text": text, "label": yes} for text, yes in zip(TEXTS, YES, strict=True)]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "sasi")


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if name.endswith("json") and not isinstance(content, str):
        content = json.dumps(content, indent=1)
    elif isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def table(name="a.csv", /, **columns):
    write_rows(name, pd.DataFrame(columns).to_dict("records"))
    return name


def workbook(*rows, merge=None):
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        if merge:
            sheet.merge_range(merge, "")
        for number, cells in enumerate(rows):
            sheet.write_row(number, 0, cells)
    return "a.xlsx"


def texts(data, **options):
    return [row["text"] for row in read_corpus(data, **options)]


def sarcastic(data, **options):
    """Each text, and whether it counts as the class to find."""
    read = read_labelled(data, **options)
    found = read.scheme.encode(read.labels) == read.scheme.positive
    return {row["text"]: int(yes) for row, yes in zip(read.rows, found, strict=True)}


RIGHT = dict(zip(TEXTS, YES, strict=True))


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        *[(5, 1), (4, 2), (3, 1), (4, 0), (1, -1), ("5E+00", "1E+00"), ("accept", "reject")],
        *[("ironic", "regular"), ("Irony", "literal"), ("snark", "not_sarcastic")],
        *[("joke", "serious"), ("rude", "non-rude"), ("pos", "neg")],
    ],
)
def test_the_names_tell_the_positive_class(yes, no):
    assert sarcastic(table(text=TEXTS, label=[yes, no] * 2)) == RIGHT


@pytest.mark.parametrize(("yes", "no"), [("dry", "wet"), (1, 2), ("ironic", "sarcastic")])
def test_a_tie_asks_but_an_estimator_does_not(yes, no):
    with pytest.raises(SasiError, match="positive="):
        read_labelled(table(text=TEXTS, label=[yes, no] * 2))
    assert sarcastic("a.csv", positive=yes) == RIGHT
    fitted = HybridClassifier().fit(TEXTS, [yes, no] * 2)
    assert fitted.classes_.tolist() == [yes, no]


@pytest.mark.parametrize(
    ("labels", "levels"),
    [([1], [5]), (["no"], [1]), (["plain"], [1]), ([4], [4]), ([1, 5], [1, 5]), ([2, 2], [2, 2])],
)
def test_a_seed_may_hold_one_class(labels, levels):
    seed = read_labelled(table(text=TEXTS[: len(labels)], label=labels), yes_no=True)
    assert seed.scheme.levels(seed.labels).tolist() == levels


@pytest.mark.parametrize("yes_no", [False, True])
@pytest.mark.parametrize(
    "pair", ["ja nein", "Oui non", "x -", "+ -", "✓ x", "WAHR FALSCH", "sarkastisch neutral"]
)
def test_labels_that_are_mostly_yes_are_not_inverted(pair, yes_no):
    yes, no = pair.split()
    found = sarcastic(table(text=TEXTS, label=[yes, no, yes, yes]), yes_no=yes_no)
    assert list(found.values()) == [1, 0, 1, 1]


@pytest.mark.parametrize("labels", [["wet"], ["a", "b", "c"], [1, 2], ["a", "a", "a", "b"]])
def test_a_seed_must_say_sarcastic_or_not(labels):
    with pytest.raises(SasiError, match="positive=|label_column="):
        read_labelled(table(text=TEXTS[: len(labels)], label=labels), yes_no=True)


@pytest.mark.parametrize(
    "columns",
    [
        {"text": TEXTS, "class": ["first", "first", "third", "third"], "sarcastic": YES},
        {"text": TEXTS, "label": NAMES, "is_sarcastic": YES},
        {"headline": TEXTS, "comment": ["ok", "unsure", "ask Jo", "ok"], "label": YES},
        {"review": [5, 1, 2, 4], "body": TEXTS, "label": YES},
        {"review": ["R1X", "R2Y", "R3Z", "R4W"], "content": TEXTS, "label": YES},
        {"text": TEXTS, "label": ["SARCASM"] * 4, "answer": ["accept", "reject"] * 2},
        {"comment": TEXTS, "parent_comment": [text * 3 for text in TEXTS], "label": YES},
        {"rank": YES, "sentence": TEXTS[::-1], "reasons": TEXTS, "body": TEXTS, "label": YES},
        {"review": [5, 1, 2, 4], "opinion": TEXTS, "label": YES},
        {"post": [f"https://a.example/p/{n}" for n in YES], "caption": TEXTS, "label": YES},
        {"reviews.text": TEXTS, "reviews.label": YES},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_columns_are_told_by_name_and_content(columns):
    assert sarcastic(table(**columns)) == sarcastic(pd.DataFrame(columns)) == RIGHT


@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ({"text": TEXTS, "label": [1, 1, 0, 0], "sarcasm": YES}, "label_column="),
        ({"text": TEXTS, "label": [0, 1, 0, 1], "sarcastic": YES}, "label_column="),
        ({"headline": TEXTS, "comment": TEXTS[::-1], "label": YES}, "text_column="),
        ({"opinion": TEXTS, "comment": ["ok"] * 4, "label": YES}, "text_column="),
        ({"headline": ["A fine mop, too"] * 4, "opinion": TEXTS, "label": YES}, "text_column="),
        ({"kind": ["ask", "ask", "review", "ask"], "opinion": TEXTS, "n": YES}, "'opinion'"),
        ({"on": ["toy", "toy", "book", "toy"], "is": ["a", "b", "review", "c"], "x": TEXTS}, "'x'"),
        ({"opinion": TEXTS, "owner_reply": TEXTS[::-1]}, "text_column="),
        ({"review": ["ask", "review"] * 2, "It was all right, I guess": TEXTS}, "no_header=True"),
    ],
    ids=range(9),
)
def test_two_readings_ask(columns, option):
    with pytest.raises(SasiError, match=option):
        read_labelled(table(**columns))


@pytest.mark.parametrize(
    ("headings", "stars"),
    [
        ("review_id,product_title,star_rating,review_headline,TEXT=review_body", "star_rating"),
        ("Id,ProductId,Score,Summary,TEXT=Text", "Score"),
        ("Review Id,Review Stars,Review Title,TEXT=Review Content,Reply Body", "Review Stars"),
        ("reviewId,score,TEXT=content,replyContent", "score"),
        ("name,reviews.rating,reviews.title,TEXT=reviews.text", "reviews.rating"),
        ("id,rating,headline,TEXT=body", "rating"),
        ("id,title,TEXT=selftext", None),
        ("Timestamp,TEXT=What did you make of it?", None),
    ],
)
def test_usual_exports_need_no_option_and_their_columns_are_named(caplog, headings, stars):
    columns = {
        name.removeprefix("TEXT="): TEXTS if "=" in name else ["Fine"] * 4
        for name in headings.split(",")
    }
    rows = list(read_corpus(table(**columns | ({stars: [1, 5, 2, 4]} if stars else {}))))
    assert [row["text"] for row in rows] == TEXTS
    assert rows[1].get("stars") == (5 if stars else None)
    assert caplog.text.count(f"text from {headings.split('=')[1].split(',')[0]!r}") == 1


def test_every_column_may_be_named_by_number_or_dotted_name():
    table(a=TEXTS, b=YES, c=[1, 5, 2, 4], d=list("wxyz"), e=list("ppqq"), f=[2, 1, 1, 1])
    nested = [{"r": {key: [{"v": cell}] for key, cell in x.items()}} for x in read_records("a.csv")]
    roles = [f"{role}_column" for role in ("text", "label", "stars", "title", "product", "weight")]
    numbered = read_labelled("a.csv", **dict(zip(roles, range(1, 7), strict=True)))
    dotted = dict(zip(roles, (f"r.{key}.0.v" for key in "abcdef"), strict=True))
    assert numbered.rows == read_labelled(save("a.jsonl", nested), **dotted).rows
    named = {"title": "w", "product": "p", "group": "p"}
    assert numbered.rows[0] == {"text": DRY[0], "stars": 1, "stars_out_of": 5, "weight": 2, **named}


HEADLESS = {
    "a.tsv": "".join(f"{text}\t{yes}\n" for text, yes in RIGHT.items()),
    "a.csv": "".join(f'{name},"{text}"\n' for text, name in zip(TEXTS, NAMES, strict=True)),
    "a.txt": "".join(f"{text};{yes}\n" for text, yes in RIGHT.items()),
}


@pytest.mark.parametrize("name", [*HEADLESS, "a.xlsx"])
def test_no_header_loses_no_row(name):
    workbook(*RIGHT.items()) if name == "a.xlsx" else save(name, HEADLESS[name])
    assert sarcastic(name, no_header=True) == RIGHT
    numbers = {"text_column": 1 + (name == "a.csv"), "label_column": 2 - (name == "a.csv")}
    assert sarcastic(name, no_header=True, **numbers) == RIGHT
    for options in ({}, numbers) if name != "a.txt" else ():
        with pytest.raises(SasiError, match="no_header=True"):
            read_labelled(name, **options)


@pytest.mark.parametrize("sheet", ["next.csv", "next.xlsx"])
def test_a_seed_with_no_header_goes_with_files_that_have_one(sheet):
    table(sheet, column_1=DRY, column_2=[1, 1], place=["c.csv:2"] * 2, source=["suggest"] * 2)
    files = [save("a.tsv", f"{FAIR[0]}\t0\n"), sheet, table("b.csv", label=[0], review=FAIR[1:])]
    assert sarcastic(files, no_header=True) == RIGHT
    assert texts(sheet) == DRY


def test_prose_with_no_header_keeps_its_commas():
    lines = ["Well, it fits", "Yes, it leaks", "No, not really"]
    assert texts(save("a.csv", "\n".join(lines)), no_header=True) == lines


SHAPES = {
    "keyed.json": {f"id_{n}": row for n, row in enumerate(ROWS)},
    "grouped.json": {f"shop {n}": [row] for n, row in enumerate(ROWS)},
    "arrays.json": {"text": TEXTS, "label": YES},
    "wrapped.json": {"data": {"children": [{"kind": "t1", "data": row} for row in ROWS]}},
    "pages.json": [{"page": 1, "items": ROWS[:1]}, {"page": 2, "items": ROWS[1:]}],
    "pages.jsonl": [{"data": ROWS[:3], "meta": {}}, {"data": ROWS[3:]}, {"meta": {"count": 0}}],
    "lists.jsonl": [row | {"label": [name]} for row, name in zip(ROWS, NAMES, strict=True)],
    "studio.json": [
        {"annotations": [{"result": [{"value": {"choices": [name]}}]}], "data": {"text": text}}
        for text, name in zip(TEXTS, NAMES, strict=True)
    ],
    "archive.js": "window.YTD.part0 = " + json.dumps([{"tweet": x} for x in ROWS], indent=1) + ";",
    "joined.jsonl": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "fasttext.txt": "".join(f"__label__{y} {x}\n" for x, y in zip(TEXTS, NAMES, strict=True)),
    **{
        f"pandas-{shape}.json": pd.DataFrame(ROWS).to_json(orient=shape)
        for shape in ("columns", "index", "split", "table")
    },
}


@pytest.mark.parametrize("name", SHAPES)
def test_shapes_of_json_and_marked_lines(name):
    assert sarcastic(save(name, SHAPES[name])) == RIGHT


def test_two_lists_of_texts_ask():
    save("a.json", {"train": ROWS[:2], "test": ROWS[2:]})
    with pytest.raises(SasiError, match="'train.text' or in 'test.text'"):
        texts("a.json")
    assert texts("a.json", text_column="test.text") == TEXTS[2:]


def test_an_empty_list_is_no_label_and_two_are_refused():
    assert len(read_labelled([*ROWS, {"text": "Later.", "label": []}]).unlabelled) == 1
    with pytest.raises(SasiError, match="row 5.*one label"):
        read_labelled([*ROWS, {"text": "Both.", "label": [0, 1]}])


def test_cut_tweets_are_read_whole_but_sentences_stay_sentences():
    rows = [
        {"text": FAIR[0], "full_text": " ".join(FAIR)},
        {"text": DRY[0][:9] + "… https://t.co/x", "extended_tweet": {"full_text": DRY[0]}},
        {"text": DRY[1][:9], "full_text": DRY[1]},
        {"text": repr("It’s 🙄".encode())},
    ]
    assert texts(save("a.jsonl", rows)) == texts(rows) == [FAIR[0], *DRY, "It’s 🙄"]


def test_labels_from_the_names_of_files_and_folders():
    save("files/sarcastic.txt", "\n".join(DRY)), save("files/plain.txt", "\n".join(FAIR))
    save("files/README.txt", "No data.")
    for number, (text, name) in enumerate(zip(TEXTS, NAMES, strict=True)):
        save(f"folders/{name}/{number}.txt", text)
    for data in "files", "folders", "folders/*", "folders/*/*.txt", "files/[sp]*":
        assert sarcastic(data) == RIGHT
    save("folders/plain/9.txt", "Two\nlines")
    assert sarcastic("folders") == RIGHT | {"Two\nlines": 0}
    with pytest.raises(SasiError, match="label_column="):
        read_labelled([table("may.csv", text=DRY, gold=[1, 1]), table("june.csv", text=FAIR)])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'text,n\n"A \\"gem\\", so\\\\so",1\n"5\\"",2\n', ['A "gem", so\\so', '5"']),
        ("a.csv", 'text,n\n"in C:\\",1\n"a \\"" b",2\n', ["in C:\\", 'a \\" b']),
        ("a.csv", 'text,n\nOh\r good,1\n"a\rb",2\r\r\n', ["Oh\r good", "a\rb"]),
        ("a.tsv", "text\tn\nOh\r good\t1\n", ["Oh\r good"]),
        ("a.tsv", 'text\tn\nfine\t0\n"a\tb\nc"\t1\n', ["fine", "a\tb\nc"]),
        ("a.csv", 'Id,Q1\nID,Why?\n"{""ImportId"":1}","{""ImportId"":2}"\nR_1,a b c\n', ["a b c"]),
        ("a.csv", "text,n\nAverage,3\nTotal,3\n\n", ["Average"]),
        ("a.csv", "text,top_buyer\nfine,Top Buyer\n", ["fine"]),
        ("a.csv", "text,n\nIt’s fine,1\n".encode() + b"Only \xa39,2\n", ["It’s fine", "Only £9"]),
        ("a.txt", "„Spaß“ « café\xa0»".encode("cp1252"), ["„Spaß“ « café\xa0»"]),
    ],
    ids=range(10),
)
def test_rows_stay_whole(name, content, expected):
    assert texts(save(name, content)) == expected


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("mac-roman", "It’s a café"), ("cp1251", "Зонт тает"), ("shift-jis", "すばらしい傘")],
)
def test_other_encodings_name_the_line_and_the_option(encoding, text):
    save("a.csv", f"text,n\rfine,1\r{text},2\r".encode(encoding))
    with pytest.raises(SasiError, match="line 3.*encoding="):
        texts("a.csv")
    assert texts("a.csv", encoding=encoding) == ["fine", text]
    with pytest.raises(SasiError, match="encoding=.*'rot13'"):
        texts("a.csv", encoding="rot13")


def test_a_sheet_laid_out_for_people(caplog):
    header, body = ["product", "text", "label"], [[None, *row] for row in RIGHT.items()]
    body[0][0] = "Umbrella"
    workbook(header, *body[:2], header, *body[2:], ["Total", 4, 2], merge="A2:A3")
    assert sarcastic("a.xlsx") == RIGHT
    assert [row.get("product") for row in read_corpus("a.xlsx")] == ["Umbrella"] * 2 + [None] * 2
    assert "a.xlsx, row 7: passed over 1 row of totals" in caplog.text


def test_a_sheet_by_name_or_number():
    with xlsxwriter.Workbook("a.xlsx") as book:
        for title, cells in ("May", DRY), ("June", FAIR):
            book.add_worksheet(title).write_column("A1", ["text", *cells])
    assert texts("a.xlsx", sheet="june") == texts("a.xlsx", sheet=2) == FAIR
    with pytest.raises(SasiError, match="'May', 'June'"):
        texts("a.xlsx", sheet="July")


def test_a_far_cell_and_a_bad_checksum_are_refused():
    workbook(["text"], ["fine"], *[[]] * 9000, [None] * 16000 + ["stray"])
    with pytest.raises(SasiError, match="column WQK and row 9,003"):
        texts("a.xlsx")
    with zipfile.ZipFile(workbook(["text"], ["fine"])) as good, zipfile.ZipFile("b.xlsx", "w") as b:
        for part in good.namelist():
            b.writestr(part, good.read(part))
    with pytest.raises(SasiError, match="damaged"):
        texts(save("b.xlsx", Path("b.xlsx").read_bytes().replace(b"fine", b"fire")))


@pytest.mark.parametrize("split", [1, 2])
def test_times_of_day_survive_a_first_date_at_midnight(split):
    pytest.importorskip("pyarrow")
    times = [datetime.datetime(2020, 2, 1), datetime.datetime(2020, 2, 1, 9, 30)]
    rows = list(read_records(table("a.xlsx", text=DRY, at=pd.Series(times, dtype=object))))
    with writing("a.parquet") as append:
        for part in rows[:split], rows[split:]:
            append(encoder_for("a.parquet")(part))
    assert [row["at"] for row in read_records("a.parquet")] == times


def test_nanoseconds_need_no_pandas():
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    times = {"fine": pa.array([1], "timestamp[ns]"), "round": pa.array([1000], "timestamp[ns]")}
    parquet.write_table(pa.table({"text": ["a"], **times}), "a.parquet")
    script = (
        "import sys; sys.modules['pandas'] = None; from sasi.files.reading import read_records\n"
        "print(*next(read_records('a.parquet')).values(), sep='|')"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert shown == "a|1970-01-01 00:00:00.000000001|1970-01-01 00:00:00.000001\n"


def test_weight_and_source_count_only_in_sasis_own_rows():
    shop = {"text": TEXTS, "label": YES, "weight": ["2 kg", 3, 1, 1], "source": ["teacher"] * 4}
    data = read_labelled(table(**shop, place=["Leeds"] * 4, round=YES))
    assert data.rows == [{"text": text} for text in TEXTS]
    grown = shop | {"weight": [1, 1, 0.5, 0.5], "source": ["seed", "seed", "teacher", "opening"]}
    data = read_labelled(table(**grown, round=[0, 0, 1, 1], place=["c.csv:2"] * 4))
    assert data.sources.tolist() == grown["source"]
    assert [row["weight"] for row in data.rows] == grown["weight"]
    picked = [{"text": name, "label": 1, "source": name} for name in ("suggest", "label", "audit")]
    data = read_labelled(save("a.jsonl", ROWS * 100 + picked))
    assert data.sources[-4:].tolist() == ["seed", "suggest", "suggest", "seed"]


def test_rows_that_share_a_product_or_its_id_share_a_fold():
    table(text=TEXTS, label=YES, asin=["B1", "B1", "B2", "B3"], product=["Mop", "", "mop", ""])
    clusters = Seed.of(read_labelled("a.csv")).targets.clusters
    assert clusters[0] == clusters[1] == clusters[2] != clusters[3]


def test_a_named_column_must_be_in_one_of_a_jobs_files():
    table("seed.csv", text=TEXTS, label=YES), table("corpus.csv", text=TEXTS, shop=YES)

    def read(name):
        seed, corpus = (as_inputs(x, ReadOptions(group_column=name)) for x in ("s*.csv", "c*.csv"))
        read_labelled(seed, strict=False), read_corpus(corpus, strict=False)
        check_named(seed, corpus)

    read("shop")
    with pytest.raises(SasiError, match="no column 'shoq'"):
        read("shoq")


def test_frames_and_mappings_behave_as_files():
    columns = {"Body": [*TEXTS, "Later.", None], "label": [*YES, np.nan, 1], "stars": [np.nan] * 6}
    frame = pd.DataFrame(columns)
    mappings = [row | {"stars": pd.NA} for row in frame.to_dict("records")]
    polars = pl.DataFrame(columns, strict=False)
    expected = read_labelled(table(**columns))
    for data in frame, frame.convert_dtypes(), mappings, polars, polars.lazy():
        read = read_labelled(data)
        assert (read.rows, read.labels, read.skipped) == (expected.rows, YES, 1)
        assert read.unlabelled == [{"text": "Later."}]
        assert read.originals[0]["stars"] is None
    batch = next(as_inputs(pd.DataFrame({"remark": DRY}))[0].chunks()).read()
    assert (batch.records[0], batch.rows[0]) == ({"remark": DRY[0]}, {"text": DRY[0]})


def test_a_list_of_strings_is_texts_or_paths_and_never_both():
    for lines in ["They sent me invoice.csv"], ["...", "-"], ["https://a.example/b.json"], ["."]:
        assert texts(lines) == lines
    assert texts([table(text=DRY), table("b c.csv", text=FAIR)]) == DRY + FAIR
    for paths, message in (["a.csv", "b c"], "'b c' is no file"), (["absent.csv"], "no such file"):
        with pytest.raises(SasiError, match=message):
            texts(paths)


def test_the_flags_reach_the_reader(sasi):
    save("a.tsv", "".join(f"7\t{text} £\t{yes}\n" for text, yes in RIGHT.items()).encode("cp850"))
    flags = ["--no-header", "--encoding", "cp850", "--text-column", "2"]
    run = sasi("train", "a.tsv", *flags, "--label-column", "3", "--out", "model")
    assert "text from 'column_2', label from 'column_3'" in run.err and "1 (positive)" in run.err
    rows = sasi("score", "model", "a.tsv", *flags).rows
    assert [row["column_2"] for row in rows] == [f"{text} £" for text in TEXTS]
