import csv
from pathlib import Path

import numpy as np
import pytest

from sasi.files.reading import read_records
from sasi.files.writing import write_rows

FIGURES = ("precision", "recall", "false_positive_rate", "false_negative_rate", "prevalence")


def scored_rows(names=(0, 1), rows=2000, seed=0, threshold=0.75, **more):
    """A scored file in which a text says whether it is truly positive."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.1
    scores = np.round(1 / (1 + np.exp(-random.normal(size=rows) - 2 * truth)), 4).tolist()
    return [
        {"text": f"{'Oh great' if true else 'Good'} café {index}", "stars": 3}
        | {"predicted": names[score > threshold], "score": score, **more}
        for index, (true, score) in enumerate(zip(truth, scores, strict=True))
    ]


def filled(path, no="no", yes="yes"):
    return [row | {"label": yes if "Oh" in row["text"] else no} for row in read_records(path)]


@pytest.fixture
def draw(sasi, monkeypatch):
    monkeypatch.setattr("sasi.evaluation.strata.DRAWS", 2000)

    def run(rows, *options, **spelling):
        write_rows("scored.csv", rows)
        drawn = sasi("audit", "scored.csv", "--out", "sheet.csv", *options)
        assert drawn.code == 0, drawn.err
        return filled("sheet.csv", **spelling)

    return run


@pytest.fixture
def hand_in(sasi):
    def run(sheet, *options, name="filled.csv"):
        write_rows(name, sheet)
        return sasi("audit", "scored.csv", "--labelled", name, "--json", *options)

    return run


def figures(run):
    return {name: run.json[name] for name in FIGURES}


def test_the_sheet_is_blind_shuffled_and_repeatable(draw):
    rows = scored_rows(input_label="secret")
    draw(rows)
    sheet = list(read_records("sheet.csv"))
    assert len({row["text"] for row in sheet}) == 200
    assert all(list(row) == ["audit_id", "text", "label"] and not row["label"] for row in sheet)
    score = {row["text"]: row["score"] for row in rows}
    for order in (sheet, sorted(sheet, key=lambda row: row["audit_id"])):
        assert abs(np.corrcoef(range(200), [score[row["text"]] for row in order])[0, 1]) < 0.25
    assert draw(rows) == draw(rows) != draw(rows, "--random-state", 1)


def test_the_estimates_describe_the_whole_file(sasi, draw, hand_in):
    rows = scored_rows()
    blanks = [{"text": "", "stars": 1, "predicted": None, "score": None}] * 7
    found = hand_in(draw(blanks + rows)).json
    truth = np.array(["Oh" in row["text"] for row in rows])
    flagged = np.array([row["predicted"] == 1 for row in rows])
    assert (found["rows"], found["labelled"], found["unscored"]) == (2000, 200, 7)
    assert found["precision"]["low"] < truth[flagged].mean() < found["precision"]["high"]
    assert found["recall"]["low"] < flagged[truth].mean() < found["recall"]["high"]
    assert found["prevalence"]["estimate"] == pytest.approx(truth.mean(), abs=0.04)
    table = sasi("audit", "scored.csv", "--labelled", "filled.csv").out
    assert f"{found['recall']['estimate']:.1%}" in table
    assert "flagged rows that are positive" in table


@pytest.mark.parametrize(
    ("names", "no", "yes"),
    [
        ((0, 1), "0", "1.0"),
        ((0, 1), "N ", "YES"),
        ((0, 1), False, True),
        ((0, 1), 2, 4),
        ((1, 0), 1, 0),
        ((1, 2), 1, 2),
        ((1, 2), 0, 1),
        (("regular", "ironic"), "Regular", "IRONIC"),
        (("regular", "ironic"), "regular", "yes"),
        (("a", "b"), 0, 1),
    ],
)
def test_any_spelling_gives_the_same_figures(draw, hand_in, names, no, yes):
    expected = figures(hand_in(draw(scored_rows())))
    assert figures(hand_in(draw(scored_rows(names), no=no, yes=yes))) == expected


def test_files_as_a_spreadsheet_saves_them(sasi, draw, hand_in):
    rows = scored_rows()
    sheet = draw(rows)
    expected = hand_in(sheet).json
    sheet.sort(key=lambda row: row["text"])
    assert hand_in(sheet, name="filled.xlsx").json == expected

    def save(name, headings, cells):
        with Path(name).open("w", encoding="cp1252", newline="") as file:
            csv.writer(file, delimiter=";").writerows([headings, *cells, [""] * len(headings)])

    save("excel.csv", ["Audit ID", "Text", "Label "], [row.values() for row in sheet])
    by_score = sorted(rows, key=lambda row: -row["score"])
    cells = [[str(cell).replace(".", ",") for cell in row.values()] for row in by_score]
    save("sorted.csv", list(rows[0]), cells)
    assert sasi("audit", "sorted.csv", "--labelled", "excel.csv", "--json").json == expected


def test_fewer_labels_widen_the_intervals_and_a_second_sheet_narrows_them(draw, hand_in):
    def width(run):
        return run.json["precision"]["high"] - run.json["precision"]["low"]

    sheet, second = draw(scored_rows()), draw(scored_rows(), "--random-state", 1)
    write_rows("second.csv", second)
    part = hand_in(sheet[:60] + [row | {"label": ""} for row in sheet[60:]])
    both = hand_in(sheet, "--labelled", "second.csv")
    assert part.json["labelled"] == 60
    assert both.json["labelled"] == len({row["text"] for row in sheet + second})
    assert width(part) > width(hand_in(sheet)) > width(both)


def test_a_sheet_of_one_class(draw, hand_in):
    found = hand_in(draw(scored_rows(), yes="no")).json
    assert found["prevalence"]["estimate"] == 0 < found["prevalence"]["high"] < 0.05
    assert found["recall"]["estimate"] is None
    assert hand_in(draw(scored_rows(), no="yes")).json["precision"]["estimate"] == 1


def test_all_ones_beside_levels_must_be_explained(draw, hand_in):
    sheet = draw(scored_rows(level=1), no=1, yes=1)
    assert "lowest level or a yes" in hand_in(sheet).err
    assert hand_in(sheet, "--labels", "levels").json["precision"]["estimate"] == 0
    assert hand_in(sheet, "--labels", "classes").json["precision"]["estimate"] == 1


def relabel(sheet, index, **cells):
    return [row | cells if position == index else row for position, row in enumerate(sheet)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda sheet: relabel(sheet, 3, label="maybe"), "line 5: cannot tell whether 'maybe'"),
        (lambda sheet: relabel(sheet, 3, audit_id="r0"), "line 5: 'r0' is not the id"),
        (lambda sheet: [r | {"label": 1 + (r["label"] == "no")} for r in sheet], "--labels levels"),
        (lambda sheet: [r | {"label": r["label"].strip("no")} for r in sheet], "is not a no"),
        (lambda sheet: [r | {"label": ""} for r in sheet], "no labels yet"),
        (lambda sheet: [{"text": r["text"], "label": 1} for r in sheet], "no column 'audit_id'"),
        (lambda sheet: [sheet[0] | {"label": x} for x in "yn"], "another label at"),
        (lambda sheet: sheet[:10], "needs 20 labels"),
        (lambda sheet: [r | {"source": "suggest"} for r in sheet], "a model picked"),
        (lambda sheet: [{"text": "a", "label": 1, "source": "label"}], "a model picked"),
    ],
)
def test_a_spoilt_sheet_is_refused(draw, hand_in, spoil, message):
    run = hand_in(spoil(draw(scored_rows())))
    assert run.code == 2
    assert message in run.err


@pytest.mark.parametrize(
    "other",
    [
        scored_rows(seed=1),
        scored_rows(threshold=0.9),
        scored_rows()[:1500],
        [row | {"text": "Other " + row["text"]} for row in scored_rows()],
    ],
)
def test_a_sheet_from_another_file_is_refused(draw, hand_in, other):
    sheet = draw(scored_rows())
    write_rows("scored.csv", other)
    assert "was not drawn from scored.csv" in hand_in(sheet).err


def test_a_filled_in_sheet_is_never_overwritten(sasi, draw):
    draw(scored_rows())
    before = Path("sheet.csv").read_bytes().rstrip() + b"no"
    Path("sheet.csv").write_bytes(before)
    assert "--force" in sasi("audit", "scored.csv", "--out", "sheet.csv").err
    both = sasi("audit", "scored.csv", "--labelled", "sheet.csv", "--out", "sheet.csv", "--force")
    assert "also an input" in both.err
    assert sasi("audit", "scored.csv", "--out", "scored.csv").code == 2
    assert Path("sheet.csv").read_bytes() == before
    assert sasi("audit", "scored.csv", "--out", "sheet.csv", "--force").code == 0


def test_many_classes_are_audited_one_against_the_rest(sasi, draw, hand_in):
    rows = scored_rows(("plain", "irony"))
    rows = [row | {"predicted": "joke"} if n % 5 == 0 else row for n, row in enumerate(rows)]
    sheet = draw(rows, "--positive", "irony", "--count", 2000, no="joke", yes="irony")
    precision = np.mean(["Oh" in row["text"] for row in rows if row["predicted"] == "irony"])
    found = hand_in(sheet, "--positive", "irony").json
    assert found["precision"]["estimate"] == pytest.approx(precision)
    assert "predicts 3 classes" in hand_in(sheet).err
    assert "never predicts 'satire'" in hand_in(sheet, "--positive", "satire").err


@pytest.mark.parametrize(("top", "ranked"), [(100, False), (1000, False), (1000, True)])
def test_a_top_file_says_nothing_of_misses(draw, hand_in, top, ranked):
    rows = sorted(scored_rows(reasons="oh"), key=lambda row: -row["score"])[:top]
    if ranked:
        rows = [row | {"rank": rank} for rank, row in enumerate(rows, 1)]
        rows.sort(key=lambda row: row["text"])
    sheet = draw(rows)
    assert hand_in(sheet, "--by", "stars").code == 2
    run = hand_in(sheet)
    assert set(FIGURES) & set(run.json) == {"precision", "prevalence"}
    assert "without --top" in run.err


def test_a_file_with_nothing_flagged(draw, hand_in):
    found = hand_in(draw(scored_rows(threshold=1))).json
    assert "precision" not in found
    assert found["recall"]["high"] == 0
    sheet = draw(scored_rows("ab", threshold=1), "--positive", "b", no="a", yes="b")
    assert "--positive" in hand_in(sheet).err
    assert hand_in(sheet, "--positive", "b").json["prevalence"] == found["prevalence"]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"text": "a", "label": 1}], ["--out", "s.csv"], "lacks the columns"),
        ([{"text": "a", "predicted": 1, "score": "x"}], ["--out", "s.csv"], "line 2: the score"),
        ([{"text": "a", "predicted": "", "score": ""}], ["--out", "s.csv"], "no row with a pred"),
        (scored_rows(rows=30), ["--out", "s.csv", "--count", 5], "raise --count"),
        (scored_rows(rows=30), [], "either --out"),
    ],
)
def test_a_bad_request_is_refused(sasi, rows, options, message):
    write_rows("scored.csv", rows)
    run = sasi("audit", "scored.csv", *options)
    assert run.code == 2
    assert message in run.err


# The ids that version 0.2 drew from the rows below, each with its row.
OLD_SHEET = """r77defc80aefe:33 r1b897a02bd22:13 r6f0dce15382f:20 r7d5200493dd7:12 r0d4547ceb77a:21
r329edaa23999:18 r245aa86e33f1:26 re278b132a682:45 r12b84b974653:0 r4f273f0a44e9:2 r2d2bd6d9aac0:39
rb0efc550c59e:1 rff01159ab1d2:29 r726bf8b82025:54 r898159579c9c:59 rb9c0f3bc3c6d:14
r86232eb4b4a6:25 r49b43b41b610:23 ra2ab931cbff6:9 r35fd0545218f:52"""


def test_a_sheet_of_version_0_2_gives_the_figures_that_it_gave(hand_in):
    rows = [
        {"text": f"{'Good' if n % 7 else 'Oh great'} {'ab'[n % 2] * (n // 2 + 1)}"}
        | {"stars": 1 + n % 2, "predicted": int(n < 20), "score": 1 - n // 10 / 10}
        for n in range(60)
    ]
    sheet = [
        {"audit_id": row_id, "text": rows[int(n)]["text"], "label": int(int(n) % 7 == 0)}
        for row_id, n in (pair.split(":") for pair in OLD_SHEET.split())
    ]
    write_rows("scored.csv", rows)
    assert [g["labelled"] for g in hand_in(sheet, "--by", "stars").json["groups"]] == [11, 9]
    write_rows("scored.csv", rows[::-1])
    assert hand_in(sheet).json["prevalence"] == {"estimate": 0.1, "low": 0.05, "high": 0.3}
    assert "keeps its first order" in hand_in(sheet, "--by", "stars").err
