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
def draw(sasi):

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
    assert set(FIGURES) & set(run.json) == {"precision"} and run.json["share_in_file"]["estimate"]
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


def numbered(rows):
    last = len(rows)
    return [row | {"scored_row": n if n < last else f"{n} of {n}"} for n, row in enumerate(rows, 1)]


@pytest.mark.parametrize(
    ("kept", "whole"),
    [
        (slice(None, None, -1), True),
        (slice(1, None), False),
        (slice(-1), False),
        (slice(1, None, 2), False),
    ],
)
def test_rows_deleted_from_scores_are_noticed(draw, hand_in, kept, whole):
    found = hand_in(draw(numbered(scored_rows(rows=400))[kept])).json
    assert found["whole"] == ("prevalence" in found) == ("recall" in found) == whole


def test_the_same_text_with_other_stars_is_asked_apart(draw, hand_in):
    twin = {"text": "Just what I needed.", "predicted": 0, "score": 0.1}
    rows = [twin | {"stars": 5}] * 20 + [twin | {"stars": 1}] * 10 + scored_rows(rows=10)
    sheet = [row | {"label": row["stars"] == "1"} for row in draw(rows)]
    assert len(sheet) == 12
    assert hand_in(sheet).json["prevalence"] == {"estimate": 0.25, "low": 0.25, "high": 0.25}


def test_the_report_gives_counts_and_keeps_text_as_text(sasi, draw, hand_in):
    products = "<script>alert(1)</script>", "Kettle"
    rows = [row | {"product": products[n % 2]} for n, row in enumerate(scored_rows())]
    found = hand_in(draw(rows), "--report", "audit.html", "--out", "table.csv").json
    share, page = found["prevalence"], Path("audit.html").read_text()
    count, low, high = (round(2000 * share[end]) for end in ("estimate", "low", "high"))
    assert f"About {count} of 2,000 reviews are sarcastic" in page
    assert f"between {low} and {high}" in page and "By <bdi>product" in page
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert list(read_records("table.csv"))[-1]["count"] == str(count)
    assert (
        "needs answers" in sasi("audit", "scored.csv", "--out", "s.csv", "--report", "a.html").err
    )
    assert ".html" in hand_in(draw(rows), "--report", "audit.pdf").err


def test_groups_by_month_ask_for_the_order_of_doubtful_dates(draw, hand_in):
    sheet = draw([row | {"date": f"05/0{1 + n % 2}/2024"} for n, row in enumerate(scored_rows())])
    assert "--date-order dmy" in hand_in(sheet, "--by", "month").err
    groups = hand_in(sheet, "--by", "month", "--date-order", "dmy").json["groups"]
    assert [(g["group"], g["rows"]) for g in groups] == [("2024-01", 1000), ("2024-02", 1000)]
