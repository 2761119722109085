import csv
import io
import json
import logging
from pathlib import Path

import pytest
import xlsxwriter

from sasi import expand, extract_patterns, train
from sasi.data.corpus import read_corpus, seed_path
from sasi.data.dataset import read_labelled
from sasi.data.labels import read_labels
from sasi.errors import SasiError
from sasi.files.chunks import keys_of
from sasi.files.writing import write_rows


@pytest.fixture
def save(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "sasi")

    def run(name, content):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return run


@pytest.fixture(scope="module")
def seed():
    """The bundled seed, with one more row that is not ASCII."""
    records = read_labelled(seed_path()).originals
    return [*records, records[0] | {"text": 'Only £5, señor; it doesn’t "work" — at all.'}]


def table(records, heading=str, cell=str, **dialect):
    text = io.StringIO()
    keys = keys_of(records)
    rows = [
        map(heading, keys),
        *([cell(record.get(key, "")) for key in keys] for record in records),
    ]
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def decimal_comma(value):
    return f"{value},0" if isinstance(value, int) else value


FORMS = {
    "bom.csv": lambda seed: table(seed).encode("utf-8-sig"),
    "windows.csv": lambda seed: table(seed).encode("cp1252"),
    "german.csv": lambda seed: table(seed, cell=decimal_comma, delimiter=";").encode("cp1252"),
    "unicode.txt": lambda seed: table(seed, delimiter="\t").encode("utf-16"),
    "mac.csv": lambda seed: table(seed, lineterminator="\r"),
    "quoted.tsv": lambda seed: table(seed, delimiter="\t", quoting=csv.QUOTE_ALL),
    "sep.csv": lambda seed: "sep=;\r\n" + table(seed, delimiter=";"),
    "title.csv": lambda seed: 'Review,,,,\n"March, final\n,,,,\n' + table(seed),
    "gaps.csv": lambda seed: table(seed, lineterminator="\r\n,,,,\r\n\r\n"),
    "margins.csv": lambda seed: table(seed, lineterminator=",,\r\n"),
    "headings.csv": lambda seed: table(seed, heading=lambda name: name.upper() + " "),
    "powershell.jsonl": lambda seed: "\r\n".join(map(json.dumps, seed)).encode("utf-16"),
}


@pytest.mark.parametrize("name", [*FORMS, "a.xlsx", "a.json", "a.tsv.gz"])
def test_the_seed_as_windows_and_spreadsheets_save_it(save, seed, name):
    write_rows("clean.jsonl", seed)
    if name in FORMS:
        save(name, FORMS[name](seed))
    else:
        write_rows(name, seed)
    clean, other = read_labelled("clean.jsonl"), read_labelled(name)
    assert len(clean) == len(seed)
    assert (other.rows, other.labels, other.digest) == (clean.rows, clean.labels, clean.digest)


def test_a_workbook_with_notes_a_title_and_numbers(save):
    with xlsxwriter.Workbook("a.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet("Labels")
        sheet.write("B1", "March")
        for row, cells in enumerate([["Text", "Label"], [42, 1], [], ["NA", 0]], 2):
            sheet.write_row(row, 1, cells)
    data = read_labelled("a.xlsx")
    assert (data.rows, data.places) == ([{"text": "42"}, {"text": "NA"}], ["a.xlsx:4", "a.xlsx:6"])
    assert repr(data.labels) == "[1, 0]"


def test_skipped_and_unlabelled_rows_are_counted(save, caplog):
    content = "text,label,Note\na,Yes,x\n ,no,\nb,,\nc,NO ,\nd,NA,\ne,yes,y\n"
    data = read_labelled(save("a.csv", content))
    assert (data.labels, data.skipped) == (["Yes", "NO", "Yes"], 1)
    assert data.unlabelled == [{"text": "b"}, {"text": "d"}]
    assert data.column("note") == ["x", None, "y"]
    assert data.column("absent") == [None] * 3
    assert data.take([2, 0]).places == ["a.csv:7", "a.csv:2"]
    assert data.take([2, 0]).digest != data.digest
    for note in "'Yes' (positive)", "skipped 1 row with no text", "2 rows with no label":
        assert note in caplog.text


def test_each_file_has_its_own_columns_and_spellings(save):
    save("a.csv", "words,class,product\na,1.0,Kettle\nb,0,kettle\n")
    save("b.jsonl", '{"Tweet": "c"}\n{"Tweet": "d", "sarcastic": "yes"}')
    save("empty.csv", "text,label\ne,\n")
    data = read_labelled(["a.csv", "b.jsonl", "empty.csv"], text_column="words")
    assert (data.labels, len(data.unlabelled)) == ([1, 0, 1], 2)
    assert [row.get("group") for row in data.rows] == ["Kettle", "Kettle", None]


def test_yes_and_no_beside_levels_are_the_ends_of_the_scale(save):
    save("levels.csv", "text,label\na,1\nb,2\nc,4\n")
    save("answers.csv", "text,label\nd,1\ne,0\n")
    assert read_labelled(["levels.csv", "answers.csv"]).labels == [1, 2, 4, 5, 1]


def test_a_test_file_takes_the_training_reading(save):
    scheme = read_labels(["ham", "spam"])
    assert read_labelled(save("a.csv", "text,label\na,SPAM\n"), scheme=scheme).labels == ["spam"]
    with pytest.raises(SasiError, match="a.csv, line 3: the label 'eggs'"):
        read_labelled(save("a.csv", "text,label\na,ham\nb,eggs\n"), scheme=scheme)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,label\na,1\nb,1\n", {}, "a.csv: .*one class only .2 x 1"),
        ("text,label\na,\n", {}, "no row has both"),
        ("", {}, "empty"),
        ("text,kind\na,1\n", {}, "'text', 'kind'.*label_column="),
        ("text,predicted,score,level\na,1,.9,5\n", {}, "label_column="),
        ("text,label\na,1\n", {"label_column": "gold"}, "no column 'gold'"),
        ("text,label\na,1\n", {"text_column": "body"}, "no column 'body'"),
        ("text,label\na,1\n", {"group_column": "shop"}, "no column 'shop'"),
        ("text,label,weight\na,1,2 kg\n", {"weight_column": "weight"}, "line 2: the weight '2 kg'"),
        ("text,label\na,1\nb,2\nc,5\nd,8\n", {}, "line 5: the label is 8.*levels"),
        ("text,label\na,yes\nb,yse\nc,no\n", {}, "line 3: the label is 'yse'"),
    ],
)
def test_unusable_files(save, content, options, message):
    with pytest.raises(SasiError, match=message):
        read_labelled(save("a.csv", content), **options)


def test_a_corpus_can_be_read_again_even_from_a_pipe(save, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"one\n\ntwo\n")))
    corpus = read_corpus(["-", save("a.csv", "review,rating\n,1\nthree,4 stars\n")])
    expected = [
        {"text": "one", "place": "standard input:1"},
        {"text": "two", "place": "standard input:3"},
        {"text": "three", "stars": 4.0, "stars_out_of": 5, "place": "a.csv:3"},
    ]
    assert list(corpus) == list(corpus) == expected


def test_a_named_column_may_be_the_seeds_or_the_corpuss(save):
    usual, unusual = save("a.csv", "text,label\na,1\nb,0"), save("b.csv", "words,label\na,1\nb,0")
    for seed, corpus in (usual, unusual), (unusual, usual):
        assert expand(seed, corpus, text_column="words").summary["seed_rows"] == 2
    with pytest.raises(SasiError, match="no column 'words'"):
        train(usual, text_column="words")


def test_with_no_files_the_bundled_ones_are_used_and_named(save, caplog):
    assert extract_patterns(top=1).summary["rows"] == 585
    assert "bundled seed" in caplog.text
    assert "bundled corpus" in caplog.text


@pytest.mark.parametrize(
    ("pattern", "rows", "positive"),
    [
        ("upstream/semeval2018/*train-taskA*", 3834, 1),
        ("upstream/semeval2018/*train-taskB*", 3834, None),
        ("upstream/semeval2018/*gold*taskA*", 784, 1),
        ("upstream/semeval2018/*gold*taskB*", 784, None),
        ("upstream/acl2014-irony/*", 1949, 1),
        ("upstream/isarcasm/train.En.csv", 3467, 1),
        ("upstream/isarcasm/train.Ar.csv", 3102, 1),
        ("upstream/isarcasm/*test.csv", 1400, 1),
        ("upstream/sarcasm-v2/GEN*", 6520, "sarc"),
        ("upstream/sarcasm-v2/HYP*", 1164, "sarc"),
        ("upstream/sarcasm-v2/RQ*", 1702, "sarc"),
        ("upstream/waimai/*", 11987, 1),
        ("waimai.jsonl", 11987, "positive"),
        ("offensive.test.jsonl", 860, "offensive"),
    ],
)
def test_published_files_load_with_no_option(shared, pattern, rows, positive):
    found = set()
    for path in (shared / "corpora").glob(pattern):
        data = read_labelled(path)
        found.add((len(data), dict(enumerate(data.scheme.classes)).get(data.scheme.positive)))
    assert found == {(rows, positive)}
