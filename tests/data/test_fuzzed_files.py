"""Seeded fuzzing: a sound file loses no row or character, and a damaged one gives a message."""

import csv
import io
import json
import random
from contextlib import suppress
from importlib.util import find_spec

import pytest

from sasi.data.dataset import read_labelled
from sasi.errors import SasiError
from sasi.files.writing import write_rows

ROUNDS = 100
PIECES = [*"\"',;|\t\n\r\\ {}[]:£é😊\u2028\x85\xa0", "\r\n", '""', "review", "text", "1", "null"]
FORMATS = [
    "csv",
    "tsv",
    "jsonl",
    "json",
    "xlsx",
    "csv.gz",
    *["parquet"] * bool(find_spec("pyarrow")),
]


def invent(draw):
    keys = draw.sample(["text", "label", "note"], 3)
    rows = []
    for number in range(draw.randint(2, 9)):
        text, note = ("".join(draw.choices(PIECES, k=draw.randint(0, 6))) for _ in range(2))
        cells = {"text": text + draw.choice('a"'), "label": number % 2, "note": note}
        rows.append({key: cells[key] for key in keys})
    return rows


@pytest.mark.parametrize("delimiter", ",;|")
def test_what_the_csv_module_writes_comes_back(tmp_path, delimiter):
    draw = random.Random(delimiter)
    for _ in range(ROUNDS):
        rows, content = invent(draw), io.StringIO()
        quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.DictWriter(content, list(rows[0]), delimiter=delimiter, quoting=quoting)
        writer.writeheader()
        writer.writerows(rows)
        (tmp_path / "a.csv").write_bytes(
            content.getvalue().encode(draw.choice(["utf-8", "utf-16"]))
        )
        data = read_labelled(tmp_path / "a.csv")
        assert [x["text"].lstrip("'") for x in data.originals] == [
            x["text"].lstrip("'") for x in rows
        ]
        assert data.labels == [row["label"] for row in rows]


@pytest.mark.parametrize("suffix", FORMATS)
def test_what_sasi_writes_comes_back(tmp_path, suffix):
    draw = random.Random(suffix)
    for number in range(ROUNDS // 5):
        write_rows(path := tmp_path / f"{number}.{suffix}", rows := invent(draw))
        data = read_labelled(path)
        assert [x["text"] for x in data.originals] == [x["text"] for x in rows]
        assert data.labels == [row["label"] for row in rows]


@pytest.mark.parametrize("suffix", FORMATS)
def test_damage_gives_rows_or_a_message(tmp_path, suffix):
    draw, path, refused = random.Random(suffix), tmp_path / f"a.{suffix}", 0
    write_rows(path, invent(draw))
    sound = path.read_bytes()
    for _ in range(ROUNDS):
        content = bytearray(sound)
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(content))
            noise = draw.choice([draw.randbytes(1), draw.choice(PIECES).encode()])
            content[at : at + draw.choice([0, 1, 1, 1, 9])] = noise
        path.write_bytes(content)
        try:
            read_labelled(path, no_header=draw.random() < 0.2)
        except SasiError as error:
            assert path.name in str(error)
            refused += 1
    assert refused


def test_any_json_gives_rows_or_a_message(tmp_path):
    draw, read = random.Random(0), 0

    def value(depth):
        kind, size = draw.randrange(4) if depth else 0, draw.randrange(4)
        if kind == 0:
            return draw.choice([None, 0, 1, 2.5, True, "", "yes", "no", "So it goes on."])
        if kind == 1:
            return [value(depth - 1) for _ in range(size)]
        keys = ["text", "label", "data", "columns", "0", "", "a.b", "stars", "full_text", "source"]
        return {key: value(depth - 1) for key in draw.sample(keys, size + 1)}

    for _ in range(ROUNDS * 10):
        path = tmp_path / draw.choice(["a.json", "a.jsonl"])
        path.write_text("\n".join(json.dumps(value(3)) for _ in range(draw.randint(1, 3))))
        with suppress(SasiError):
            column = draw.choice([None, None, "data.text", 1])
            read += len(read_labelled(path, yes_no=True, text_column=column))
    assert read
