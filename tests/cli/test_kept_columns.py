import pytest

from sasi.files.reading import read_records
from sasi.files.writing import write_rows
from tests.samples import CORPUS, ROWS


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("fold", ["eval", "seed.jsonl", "--method", "majority", "--predictions"]),
        ("score", ["expand", "--seed", "seed.jsonl", "--corpus", CORPUS, "--out"]),
    ],
)
def test_no_column_is_lost_when_its_spare_name_is_taken_too(sasi, name, command):
    write_rows("seed.jsonl", (row | {name: "new", f"input_{name}": "old"} for row in ROWS))
    assert sasi(*command, "out.jsonl").code == 0
    first = next(read_records("out.jsonl"))
    assert (first[f"input_{name}"], first[f"input_input_{name}"]) == ("new", "old")
