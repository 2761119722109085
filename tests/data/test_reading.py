import gzip
import io
import json
import pickle

import pytest

from sasi.errors import SasiError
from sasi.files import decoding
from sasi.files.chunks import CHUNK_ROWS
from sasi.files.columns import ReadOptions
from sasi.files.inputs import as_inputs
from sasi.files.reading import read_records
from sasi.files.rows import MAX_TEXT_CHARACTERS


def read_chunks(path, **options):
    return as_inputs(path, ReadOptions(**options))[0].chunks(strict=True)


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Save the content under a name, or pipe it in as `-`, and read its records."""
    monkeypatch.chdir(tmp_path)

    def run(name, content, **columns):
        content = content.encode() if isinstance(content, str) else content
        if name == "-":
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        else:
            (tmp_path / name).write_bytes(content)
        chunks = [pickle.loads(pickle.dumps(chunk)) for chunk in read_chunks(name, **columns)]
        return [record for chunk in chunks for record in chunk.read().records]

    return run


def texts(records):
    return [record["text"] for record in records]


@pytest.mark.parametrize(
    "written",
    [
        ['"Great, it broke', "fine"],
        ['"Great, it broke', "fine", 'a screen of 12"'],
        ['"Great" it is not', '"', "fine"],
        ['"Great"', 'a "fine" one'],
    ],
)
@pytest.mark.parametrize("row", ["{label}\t{text}\n", "{text}\t{label}\r\n"])
def test_stray_quotes_in_tsv_stay_in_their_rows(read, written, row):
    lines = [row.format(text="text", label="label")] + [
        row.format(text=t, label=1) for t in written
    ]
    assert texts(read("a.tsv", "".join(lines))) == written


def test_tsv_as_a_spreadsheet_quotes_it(read):
    content = 'label\ttext\n1\t"a, b"\n0\t"say ""hi"""\n1\t"two\nlines"\n0\t"a\ttab"\n'
    assert texts(read("a.tsv", content)) == ["a, b", 'say "hi"', "two\nlines", "a\ttab"]


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.csv", "text,id\n{},1\n"), ("a.tsv", "text\tid\n{}\t1\n"), ("a.txt", "{}\n")]
    + [("a.jsonl", '{{"text": "{}"}}\n')],
)
@pytest.mark.parametrize(
    "text", ["a\u2028b\u2029c\x85d", "null", "NA", "None", "42", "😀" * 20_000]
)
def test_texts_stay_whole_and_stay_text(read, name, template, text):
    assert texts(read(name, template.format(text))) == [text]


def test_quoted_line_breaks_and_long_cells(read):
    long = "word " * 200_000
    assert texts(read("a.csv", f'text,id\n"a\r\n\nb",1\n{long},2\n')) == ["a\r\n\nb", long]


@pytest.mark.parametrize(
    "content",
    [
        "a b\nc, d\n",
        'id,text\n1,a b\n2,"c, d"\n',
        "id\ttext\n1\ta b\n2\tc, d\n",
        "text\na b\nc, d\n",
        '{"text": "a b"}\n\n{"text": "c, d"}',
        ' [\n {"text": "a b"},\n {"text": "c, d"}]',
        '["a b", "c, d"]',
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_in_any_format(read, content, pack):
    assert texts(read("-", pack(content.encode()))) == ["a b", "c, d"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Nice, text, whatever", "It broke", "So there"],
        ["Well, review"],
        ["[deleted]", "{sigh} fine"],
        ["Review", "It broke"],
        ["one", "two", "review\tof it", "three"],
    ],
)
def test_prose_is_not_taken_for_a_table(read, lines):
    assert texts(read("a.txt", "\n".join(lines))) == lines


def test_json_documents(read):
    rows = [{"text": "a", "n": 10**30}, {"text": "b \ud83d", "n": -(2**63) - 1}]
    lines = "\n".join(map(json.dumps, rows))
    assert read("a.json", json.dumps({"reviews": rows}, indent=1)) == rows
    assert read("a.json", lines) == read("a.jsonl", lines) == rows
    assert read("a.jsonl", json.dumps(rows[0])) == read("a.json", json.dumps(rows[0])) == rows[:1]


def test_every_column_is_kept(read):
    assert read("a.csv", ",text,note,note,note_2,,\n0,a,b,c,d,,e\n") == [
        {"column_1": "0", "text": "a", "note": "b", "note_3": "c", "note_2": "d", "column_7": "e"}
    ]


def test_a_row_with_no_text_is_kept_but_an_empty_row_is_not(read):
    assert texts(read("a.csv", "text,id\n,1\n,\n\nb\ntext,id\n")) == ["", "b"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'text,label\n"a\nb",1\nGreat, it broke,1\n', "line 4: the row has 3"),
        ("a.csv", "label,text\n1,a\nstray\n", "line 3: the row has 1"),
        ("a.csv", 'text,label\na,1\n"Great,1\nb,0\n', "line 3: a quote"),
        ("a.tsv", "text\tlabel\na\t1\nb\tc\t1\n", "line 3"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b\n', "line 3: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n[1]\n', "line 2: the row is of type list"),
        ("a.jsonl", '{"text": ["a"]}\n', "line 1: the text is of type list"),
        ("a.jsonl", '{"text":' + "[" * 5000, "line 1: not valid JSON"),
        ("a.json", '[{"text": "a"},\n{"text" "b"}]', "line 2: not valid JSON"),
        ("a.csv", "words,kind\na,review\n", "'words', 'kind'.*text_column="),
        ("-", "words,label\na,1\nb,0\n", "'words', 'label'.*text_column="),
        ("a.csv.gz", gzip.compress(b"text\na\n" * 99)[:-9], "cut off"),
        ("a.xlsx", b"PK\x03\x04 not a workbook", "workbook"),
        ("a.csv", bytes(range(256)), "not text"),
        ("a.csv", ("text\n" + "很快，好吃，味道足，量大\n" * 9).encode("gbk"), "save it as UTF-8"),
        ("a.csv", ("text\n" + "Отличный чайник, сломался сразу\n" * 9).encode("cp1251"), "UTF-8"),
    ],
    ids=range(16),
)
def test_bad_files_name_the_place_and_cause(read, name, content, message):
    with pytest.raises(SasiError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.csv", "text,id\n{},1"), ("a.txt", "a\n{}"), ("a.jsonl", '\n{{"text": "{}"}}')],
)
@pytest.mark.parametrize("excess", [1, 100])
def test_a_text_past_the_limit_names_its_row(read, name, template, excess):
    with pytest.raises(SasiError, match="line 2.*limit"):
        read(name, template.format("a" * (MAX_TEXT_CHARACTERS + excess)))


def test_an_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(SasiError, match="line 2: the line is too long"):
        read("a.txt", "a\n" + "b" * 2000)


def test_named_columns(read):
    assert read("a.csv", "Words,id\na,1\n", text_column="words") == [{"Words": "a", "id": "1"}]
    with pytest.raises(SasiError, match="no column 'txt'"):
        read("a.csv", "text,id\na,1\n", text_column="txt")
    with pytest.raises(SasiError, match="cannot read absent.csv"):
        list(read_records("absent.csv"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("block", [61, 62, 63, 64])
def test_blocks_may_end_anywhere(read, monkeypatch, encoding, block):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block + block % 2 * (encoding == "utf-16"))
    smile = "😊" * (encoding != "cp1252")
    lines = ["plain words"] * 20 + [f"It cost £{n}, señor {smile}." for n in range(30)]
    assert texts(read("a.txt", "\r\n".join(lines).encode(encoding))) == lines


@pytest.mark.parametrize(("name", "line"), [("a.txt", "{}"), ("a.jsonl", '{{"text": "{}"}}')])
def test_chunks_are_bounded_and_know_their_lines(tmp_path, name, line):
    (tmp_path / name).write_text("\n".join(line.format(n) for n in range(1, 10_001)))
    batches = [chunk.read() for chunk in read_chunks(tmp_path / name)]
    assert max(len(batch.rows) for batch in batches) <= CHUNK_ROWS
    assert [str(n) for batch in batches for n in batch.lines] == [
        row["text"] for batch in batches for row in batch.rows
    ]


def test_an_early_chunk_comes_before_the_input_is_read(monkeypatch):
    stream = io.BytesIO(b"text,id\n" + b"some words,1\n" * 1_000_000)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
    chunks = read_chunks("-")
    assert next(chunks).read().rows
    assert stream.tell() < 2_000_000
