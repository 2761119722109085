import csv
from pathlib import Path

import numpy as np
import pytest

from sasi.data.dataset import read_labelled
from sasi.files.writing import write_rows
from sasi.models.file import load_model
from sasi.training.seed import Seed
from tests import samples
from tests.expansion.samples import invent, load, save, unlabelled

CORPUS = unlabelled(invent(700, 2))


def files(names=(0, 1), rows=60):
    corpus = unlabelled(invent(350 * len(names), 2, names))
    return "--seed", save("seed.jsonl", invent(rows, 1, names)), "--corpus", save("c.jsonl", corpus)


def test_the_bundled_data_grow_with_no_option(sasi):
    run = sasi("expand", "--out", "grown.jsonl")
    assert run.code == 0 and "bundled" in run.err and "round" in run.out
    sources = [row["source"] for row in load("grown.jsonl")]
    assert sources[:585] == ["seed"] * 585 and "opening" in sources[585:]


def test_the_opening_strategy_gives_each_hit_its_finders_level(sasi):
    rows = sasi("expand", "--strategy", "opening").rows
    seed = {row["place"]: row for row in rows[:585]}
    assert {row["source"] for row in rows[585:]} == {"opening", "neighbour"}
    assert all(row["label"] == seed[row["seed_row"]]["label"] for row in rows[585:])


def test_seed_rows_are_unchanged_and_added_ones_say_where_they_come_from(sasi):
    summary = sasi("expand", *files(), "--out", "grown.jsonl", "--json").json
    rows = load("grown.jsonl")
    assert [{"text": r["text"], "label": r["label"]} for r in rows[:60]] == load("seed.jsonl")
    assert len(rows) - 60 == summary["added_rows"] > 500
    for row in rows[60:]:
        assert CORPUS[int(row["place"].removeprefix("c.jsonl:")) - 1]["text"] == row["text"]
        assert (row["source"], row["round"], row["weight"]) == ("confident", 2, 1)
        assert 0 < row["score"] < 1


def test_a_pipe_gets_the_rows_and_standard_error_the_summary(sasi):
    run = sasi("expand", *files())
    assert len(run.rows) > 500 and "stopped because" in run.err
    assert sasi("expand", *files()).out == run.out


@pytest.mark.parametrize(
    ("names", "out"), [((0, 1), "g.jsonl"), (("dry", "wet"), "g.csv"), ("abc", "g.xlsx")]
)
def test_the_file_trains_the_model_that_the_corpus_would(sasi, names, out):
    positive = ["--positive", "wet"] * ("wet" in names)
    sasi("expand", *files(names, 45 * len(names)), "--out", out, *positive)
    assert sasi("train", out, "--out", "a", "--json", *positive).json["data"]["added_rows"] > 500
    sasi("train", "seed.jsonl", "--corpus", "c.jsonl", "--out", "b", *positive)
    test = unlabelled(invent(100, 3, names))
    a, b = (load_model(name).predict(test) for name in "ab")
    assert np.abs(a.probabilities - b.probabilities).max() < 0.05
    assert (a.classes == b.classes).mean() > 0.95


def test_a_label_that_a_person_corrects_overrules_its_score(sasi):
    rows = sasi("expand", *files()).rows
    rows[-1]["label"] = 1 - rows[-1]["label"]
    targets = Seed.of(read_labelled([save("g.jsonl", rows)])).targets
    assert targets.shares[-1, rows[-1]["label"]] == 1
    assert targets.shares[-2, 1] == rows[-2]["score"]


def test_added_rows_stand_under_the_seeds_headings_beside_its_other_columns(sasi):
    arguments = files()[2:]
    seed = [
        {"Remark": row["text"], "Verdict": "yes" if row["label"] else "no", "Source": "shop"}
        for row in load("seed.jsonl")
    ]
    named = "--text-column", "remark", "--label-column", "verdict"
    sasi("expand", "--seed", save("s.jsonl", seed), *arguments, *named, "--out", "g.csv")
    with Path("g.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 500 and all(r["Remark"] and r["Verdict"] in ("yes", "no") for r in rows)
    assert (rows[0]["input_Source"], rows[0]["source"]) == ("shop", "seed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--seed seed.jsonl", "add --corpus"),
        ("--seed seed.jsonl --corpus c.jsonl --out c.jsonl", "c.jsonl"),
        ("--seed grown.jsonl --corpus c.jsonl", "grown.jsonl:10"),
        ("--budget 100", "--teacher"),
        ("--teacher hybrid --budget 9999999", "500,000"),
        ("--teacher hybrid --strategy opening", "no use for a teacher"),
        ("--out grown.pdf", ".pdf"),
    ],
)
def test_mistakes_get_a_message(sasi, arguments, message):
    files()
    save("grown.jsonl", [*invent(9, 0), {"text": "Added.", "label": 1, "source": "confident"}])
    run = sasi("expand", *arguments.split())
    assert run.code == 2 and message in run.err
    assert load("c.jsonl") == CORPUS


def test_a_teacher_below_chance_labels_nothing(sasi):
    seed = [row for row in samples.ROWS if row["label"] >= 4][:4]
    seed += [row for row in samples.ROWS if row["label"] == 1][:14]
    write_rows("few.csv", ({"text": row["text"], "label": row["label"] >= 4} for row in seed))
    summary = sasi("expand", "--seed", "few.csv", "--corpus", samples.CORPUS, "--json").json
    assert summary["auc"]["alone"] < summary["auc"]["teacher"] < 0.5
    assert "no gain" in summary["stopped"]
