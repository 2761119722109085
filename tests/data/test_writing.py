import csv
import datetime
import errno
import io
import json
import os
import pickle
import random
import re
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from sasi.errors import SasiError
from sasi.files.atomic import check_output, replacing
from sasi.files.cells import Marked
from sasi.files.reading import read_records
from sasi.files.writing import encoder_for, write_rows, writing

PARQUET = pytest.param(
    "parquet", marks=pytest.mark.skipif(not find_spec("pyarrow"), reason="extra")
)
FORMATS = ["jsonl", "json", "csv", "tsv", "txt", "xlsx", "csv.gz", PARQUET]
PIECES = [*"\"',;\t\n =+-@\\£😊\u2028", '""', "word", "1", "null", "<r>", "</r>", "_x0041_"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_any_text_comes_back(tmp_path, suffix):
    draw = random.Random(0)
    for _ in range(20):
        columns = draw.sample(["text", "note", "id"], 3)[: draw.choice([2, 3])]
        rows = [
            {key: "".join(draw.choices(PIECES, k=draw.randint(1, 5))) for key in columns}
            | {"text": "".join(draw.choices(PIECES, k=draw.randint(0, 5))) + draw.choice('a"')}
            for _ in range(15)
        ]
        write_rows(tmp_path / f"a.{suffix}", rows)
        assert list(read_records(tmp_path / f"a.{suffix}")) == rows


def test_csv_opens_in_excel_and_formulas_stay_text(tmp_path):
    rows = [{"text": text, "=n": -1} for text in ["=1+1", "@me", "'=1", "-2", 'a,"b"\n']]
    write_rows(tmp_path / "a.csv", rows)
    expected = io.StringIO()
    guarded = ["'=1+1", "'@me", "''=1", "-2", 'a,"b"\n']
    csv.writer(expected).writerows([["text", "'=n"], *([text, -1] for text in guarded)])
    assert (tmp_path / "a.csv").read_bytes() == expected.getvalue().encode("utf-8-sig")
    assert list(read_records(tmp_path / "a.csv")) == [row | {"=n": "-1"} for row in rows]


def test_workbooks_keep_types_and_hold_no_formula(tmp_path):
    day = datetime.date(2020, 2, 1)
    row = {"text": "=1+1", "n": 42, "x": 0.5, "ok": True, "day": day, "tag": "<r>a&b</r>"}
    write_rows(tmp_path / "a.xlsx", [row | {"id": 2**62}])
    assert repr(list(read_records(tmp_path / "a.xlsx"))) == repr([row | {"id": str(2**62)}])
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    "text", ["a" * 30_000 + "😀" * 3000, "a" * 32_766 + "😀 b" * 9000], ids=len
)
def test_a_text_too_long_for_a_cell_goes_on_in_the_next_and_comes_back_whole(tmp_path, text):
    rows = [{"text": text, "n": 1}, {"text": "short", "n": 2}]
    write_rows(tmp_path / "a.xlsx", rows)
    cells = CalamineWorkbook.from_path(tmp_path / "a.xlsx").get_sheet_by_index(0).to_python()
    assert cells[0][:2] == ["text", "text (continued)"]
    assert all(len(str(cell).encode("utf-16-le")) <= 2 * 32_767 for cell in cells[1])
    assert list(read_records(tmp_path / "a.xlsx")) == rows


MARKED = [
    Marked("Oh great, it <leaks> 😀 again", [(0, 8, "cue"), (10, 22, "complaint")]),
    *(Marked(text, [(0, len(text), "cue")]) for text in ("!", "Hm", "=1+1")),
    Marked("Fine, it broke", [(6, 14, "complaint"), (0, 99, "cue")]),
    Marked("No marks"),
]


@pytest.mark.parametrize("suffix", FORMATS)
def test_marked_texts_and_further_sheets_leave_the_rows_as_they_are(tmp_path, suffix):
    rows = [{"text": text, "n": "a"} for text in pickle.loads(pickle.dumps(MARKED))]
    assert rows[0]["text"].marks == MARKED[0].marks
    write_rows(tmp_path / f"a.{suffix}", rows, sheets={"Summary": [["text", "n"], ["May", 3, 0.5]]})
    assert list(read_records(tmp_path / f"a.{suffix}")) == rows


def test_a_workbook_has_a_filter_two_styles_of_marks_and_its_further_sheets(tmp_path):
    write_rows(tmp_path / "a.xlsx", [{"text": MARKED[0]}], sheets={"Summary": [["a"], [], [1, 2]]})
    archive = zipfile.ZipFile(tmp_path / "a.xlsx")
    sheet, strings = (archive.read(f"xl/{x}.xml") for x in ("worksheets/sheet1", "sharedStrings"))
    assert b'<autoFilter ref="A1:A2"' in sheet and b'state="frozen"' in sheet
    runs = re.findall("<r>(.*?)<t[^>]*>(.*?)</t>", strings.decode())
    assert [text for style, text in runs if "<b/>" in style] == ["Oh great"]
    assert [text for style, text in runs if "<u/>" in style] == ["it &lt;leaks&gt; 😀"]
    summary = CalamineWorkbook.from_path(tmp_path / "a.xlsx").get_sheet_by_name("Summary")
    assert summary.to_python() == [["a", ""], ["", ""], [1, 2]]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", PARQUET])
def test_a_late_column_and_nested_values_are_not_lost(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    encode = pickle.loads(pickle.dumps(encoder_for(path)))
    with writing(path) as append:
        for rows in [{"text": "a", "id": 1}], [], [{"more": {"k": [1]}, "id": 10**30, "text": "b"}]:
            append(pickle.loads(pickle.dumps(encode(rows))))
    assert [[str(cell or "") for cell in row.values()] for row in read_records(path)] == [
        ["a", "1", ""],
        ["b", str(10**30), '{"k":[1]}'],
    ]


@pytest.mark.parametrize("path", [None, "-", "/dev/stdout"])
def test_standard_output_gets_json_lines(capfd, path):
    day = datetime.date(2020, 2, 1)
    write_rows(path, [{"a": np.float32(0.5), "day": day}, {"a": np.str_("\ud83d"), "n": 10**30}])
    assert list(map(json.loads, capfd.readouterr().out.splitlines())) == [
        {"a": 0.5, "day": "2020-02-01"},
        {"a": "\ud83d", "n": 10**30},
    ]


@pytest.mark.parametrize("suffix", FORMATS)
def test_no_rows(tmp_path, suffix):
    assert write_rows(tmp_path / f"a.{suffix}", []) == 0
    assert list(read_records(tmp_path / f"a.{suffix}")) == []


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "a.csv").write_text("earlier")
    return tmp_path / "a.csv"


def test_an_input_is_never_the_output(earlier, tmp_path):
    (tmp_path / "link.csv").symlink_to(earlier)
    with pytest.raises(SasiError, match="also an input"):
        write_rows(tmp_path / "link.csv", [{"text": "a"}], inputs=[None, earlier])
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize(
    ("failure", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), SasiError)],
)
def test_a_failed_write_leaves_the_earlier_file(earlier, tmp_path, failure, seen):
    def rows():
        yield from [{"text": "a"}] * 3000
        raise failure

    with pytest.raises(seen):
        write_rows(earlier, rows())
    assert list(tmp_path.iterdir()) == [earlier]
    assert earlier.read_text() == "earlier"


def test_a_killed_write_leaves_the_earlier_file(earlier):
    script = (
        "import os, sys; from sasi.files.atomic import replacing\n"
        "with replacing(sys.argv[1]) as file: file.write(b'a' * 99999); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, earlier]).returncode == 9
    assert earlier.read_text() == "earlier"


def test_permissions_and_links_are_kept(earlier, tmp_path):
    write_rows(tmp_path / "new.csv", [{"text": "a"}])
    assert (tmp_path / "new.csv").stat().st_mode == earlier.stat().st_mode
    earlier.chmod(0o600)
    (tmp_path / "link").symlink_to(earlier)
    check_output(tmp_path / "link", force=True)
    with replacing(tmp_path / "link") as file:
        file.write(b"later")
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777) == ("later", 0o600)


def test_a_device_is_written_to_and_not_replaced():
    assert write_rows(os.devnull, [{"text": "a"}]) == 1
    assert Path(os.devnull).is_char_device()


def test_outputs_are_refused_early(tmp_path):
    with pytest.raises(SasiError, match="no folder"):
        check_output(tmp_path / "absent" / "a.csv")
    with pytest.raises(SasiError, match="is a folder"):
        check_output(tmp_path)
    with pytest.raises(SasiError, match=r"\.xls; use"):
        encoder_for("a.xls")
