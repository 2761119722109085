import json
from pathlib import Path

import pytest

from sasi import __version__
from sasi.data.corpus import corpus_path
from tests.evaluation.samples import easy_rows, save, seed_rows

CONTRACT = {"precision", "recall", "f1", "macro_f1", "accuracy"}
PARTS = ("punctuation", "patterns", "patterns+punctuation")
HYBRID = ("--method", "hybrid", "--folds", 2)


@pytest.fixture
def seed(sasi):
    return save("seed.jsonl", seed_rows()[:240])


def read(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_with_no_data_the_default_methods_meet_on_the_bundled_seed_and_corpus(sasi):
    run = sasi("eval", "--folds", 2, "--json")
    assert "bundled seed" in run.err and "bundled corpus" in run.err
    result = run.json
    assert (result["rows"], result["version"], result["options"]["folds"]) == (585, __version__, 2)
    assert list(result["methods"]) == ["sasi", "sasi-2010", "hybrid", "majority", "all-positive"]
    for name, figures in result["methods"].items():
        assert figures.keys() & figures["standard_errors"].keys() >= CONTRACT
        assert figures["unexpanded"] == result["unexpanded"][name]
        assert figures["gain"]["f1"] == pytest.approx(figures["f1"] - figures["unexpanded"]["f1"])
    assert result["methods"]["all-positive"]["precision"] == pytest.approx(80 / 585)
    assert result["methods"]["majority"]["accuracy"] == pytest.approx(505 / 585)
    assert len(result["differences"]) == 10


def test_unexpanded_figures_are_those_of_a_run_without_the_corpus(sasi, seed):
    alone = sasi("eval", seed, *HYBRID, "--json").json
    both = sasi("eval", seed, *HYBRID, "--corpus", corpus_path(), "--json").json
    assert "unexpanded" not in alone and "unexpanded" not in alone["methods"]["hybrid"]
    assert both["unexpanded"]["hybrid"].items() <= alone["methods"]["hybrid"].items()
    assert len(both["methods"]["hybrid"]["expansion"]) == 2
    details = sasi("eval", seed, *HYBRID, "--corpus", corpus_path(), "--details").out
    assert "Without and with the corpus" in details and "By class" in details


def test_the_default_output_fits_one_screen(sasi):
    run = sasi("eval", "--folds", 2)
    assert len((run.err + run.out).splitlines()) <= 24
    assert max(map(len, run.out.splitlines())) <= 100
    assert all(words in run.out for words in ("95% interval", "worse in F1", "with the corpus"))


def test_two_values_of_a_setting_are_two_rows_of_a_table(sasi, seed):
    sasi("eval", seed, "--method", "sasi-2010", "--set", "k=3", "--set", "k=9", "--out", "t.md")
    assert all(f"| sasi-2010 k={k} | ." in Path("t.md").read_text("utf-8") for k in (3, 9))


def test_several_files_get_a_result_each_or_a_matrix(sasi):
    a, b, c = (save(f"{name}.jsonl", seed_rows()[n::3]) for n, name in enumerate("abc"))
    each = sasi("eval", a, "--test", b, "--test", c, *HYBRID).out.splitlines()
    matrix = sasi("eval", a, b, c, "--matrix", *HYBRID).out.splitlines()
    assert matrix[1].split() == ["method", "trained", "on", a, b, c] and len(matrix) == 6
    assert matrix[3].split()[3:] == [line.split()[5] for line in each[3:]]
    given = sasi("eval", a, b, "--test", c, "--matrix", *HYBRID, "--json").json["matrix"]
    assert {train: list(tests) for train, tests in given.items()} == {a: [c], b: [c]}


def test_a_file_for_each_class_is_one_test_and_so_is_a_folder(sasi):
    rows = easy_rows(80, classes=("regular", "ironic"))
    Path("held").mkdir()
    for start, name in enumerate(("regular", "ironic"), 60):
        Path(f"held/{name}.txt").write_text("".join(row["text"] + "\n" for row in rows[start::2]))
    for test in ("held", "held/*.txt"):
        run = sasi("eval", save("d.jsonl", rows[:60]), "--test", test, *HYBRID[:2], "--json")
        assert [each["tested_rows"] for each in run.json["tests"].values()] == [20]


def test_an_idle_expansion_is_summed_up_in_one_note(sasi, seed):
    Path("c.txt").write_text("The lid fell off on the second day of use.\n")
    run = sasi("eval", seed, *HYBRID, "--corpus", "c.txt")
    assert run.err.count("added nothing") == 1 and "to hybrid in 2 of 2 folds: " in run.err


def test_the_figures_follow_from_the_predictions(sasi, seed):
    figures = sasi("eval", seed, *HYBRID, "--predictions", "p.jsonl", "--json").json
    rows = read("p.jsonl")
    assert [row["text"] for row in rows] == [row["text"] for row in read(seed)]
    assert all(row["actual"] == (row["label"] >= 3) for row in rows)
    assert len({(row["product"], row["fold"]) for row in rows}) == len({r["product"] for r in rows})
    hits = sum(row["actual"] and row["hybrid_predicted"] for row in rows)
    f1 = 2 * hits / sum(row["actual"] + row["hybrid_predicted"] for row in rows)
    assert figures["methods"]["hybrid"]["f1"] == pytest.approx(f1)


def test_predictions_keep_an_input_column_that_has_a_name_of_ours(sasi):
    save("d.jsonl", easy_rows(classes=("no", "yes"), Fold=lambda i: f"part {i % 3}"))
    sasi("eval", "d.jsonl", *HYBRID, "--repeats", 2, "--predictions", "p.jsonl")
    rows = read("p.jsonl")
    assert [row["repeat"] for row in rows] == [1] * 60 + [2] * 60
    assert rows[1]["input_Fold"] == "part 1" and rows[1]["hybrid_predicted"] == "yes"
    sasi("eval", "d.jsonl", *HYBRID[:2], "--fold-column", "fold", "--predictions", "p.jsonl")
    assert [row["fold"] for row in read("p.jsonl")] == [f"part {i % 3}" for i in range(60)]


def test_any_number_of_jobs_gives_the_same_output(sasi, seed):
    command = ("eval", seed, "--corpus", corpus_path(), "--folds", 3, "--json")
    outputs = []
    for jobs in (1, 2):
        run = sasi(*command, "--jobs", jobs, "--predictions", "p.csv", "--report", "r.html")
        outputs.append((run.json, run.err, Path("p.csv").read_bytes(), Path("r.html").read_bytes()))
    assert outputs[0] == outputs[1]


def test_a_test_file_is_measured_and_its_overlap_counted(sasi):
    rows = easy_rows(80)
    save("train.jsonl", [*rows[:60], {"text": "no label"}, {"text": "", "label": 1}])
    run = sasi("eval", "train.jsonl", "--test", save("t.jsonl", rows[56:]), *HYBRID[:2], "--json")
    assert (run.json["rows"], run.json["tested_rows"]) == (60, 24)
    assert run.json["test"]["in_training"] == 4 and "4 of the 24 test texts" in run.err
    assert "Fewer than 30 positives" in run.err
    assert run.json["methods"]["hybrid"]["accuracy"] == 1


def test_a_test_file_without_positives_still_gives_a_table_and_a_report(sasi):
    rows = easy_rows(80)
    save("train.jsonl", rows[:60]), save("t.jsonl", rows[60::2])
    command = ("eval", "train.jsonl", "--test", "t.jsonl", *HYBRID[:2], "--report", "r.html")
    assert sasi(*command, "--json").json["methods"]["hybrid"]["average_precision"] is None
    assert "nan" not in sasi(*command).out + Path("r.html").read_text().lower()


def test_prevalence_adds_figures_at_that_share(sasi, seed):
    command = ("eval", seed, "--method", "all-positive", "--prevalence", 0.02)
    figures = sasi(*command, "--json").json["methods"]["all-positive"]
    assert figures["precision"] > 0.1
    assert figures["at_prevalence"]["precision"] == pytest.approx(0.02)
    assert "if 2% of the texts" in sasi(*command).out


def test_using_stars_brings_the_stars_only_baseline(sasi, seed):
    methods = sasi("eval", seed, *HYBRID, "--use", "stars", "--json").json["methods"]
    assert list(methods) == ["hybrid", "stars-only"]
    assert methods["hybrid"]["options"]["use"] == ["stars"]


def test_many_classes_get_macro_means(sasi):
    save("d.jsonl", easy_rows(classes=("a", "b", "\x1b[31m")))
    figures = sasi("eval", "d.jsonl", *HYBRID, "--json").json["methods"]["hybrid"]
    assert figures["f1"] == figures["macro_f1"] > 0.9
    assert len(figures["per_class"]) == 3
    table = sasi("eval", "d.jsonl", *HYBRID).out
    assert "Means over the 3 classes" in table and "\x1b" not in table


def test_a_default_method_that_cannot_fit_is_left_out_but_a_named_one_fails(sasi):
    save("d.jsonl", [{"text": f"word{i}", "label": i % 2} for i in range(20)])
    run = sasi("eval", "d.jsonl", "--json")
    assert "hybrid" in run.json["methods"] and "sasi-2010" in run.json["left_out"]
    assert "sasi-2010 is left out: no pattern" in run.err
    run = sasi("eval", "d.jsonl", "--method", "sasi-2010", "--method", "hybrid")
    assert (run.code, run.out) == (2, "") and "sasi-2010: no pattern" in run.err


def test_the_ablation_has_the_papers_six_rows_and_three_without_a_corpus(sasi, seed):
    command = ("eval", seed, "--ablation", "--folds", 2, "--json")
    three = sasi(*command).json["methods"]
    six = sasi(*command, "--corpus", corpus_path()).json["methods"]
    assert list(three) == [*PARTS, "all-positive"]
    assert list(six) == [*PARTS, *(f"{name}+expansion" for name in PARTS), "all-positive"]
    assert all(six[name] == three[name] for name in PARTS)
    last = six["patterns+punctuation+expansion"]
    assert (last["method"], last["options"]["strategy"]) == ("sasi-2010", "opening")
    whole = sasi("eval", seed, "--method", "sasi-2010", "--folds", 2, "--json").json["methods"]
    assert whole["sasi-2010"]["confusion"] == three["patterns+punctuation"]["confusion"]


@pytest.mark.parametrize(("method", "whole"), [("hybrid", "all"), ("sasi", "patterns+punctuation")])
def test_each_row_of_an_ablation_lacks_a_part_of_the_method(sasi, seed, method, whole):
    command = ("eval", seed, "--method", method, "--folds", 2)
    rows = sasi(*command, "--ablation", "--json").json["methods"]
    assert rows[whole] == sasi(*command, "--json").json["methods"][method]
    assert len({row["average_precision"] for row in rows.values()}) == len(rows) > 5
    assert list(rows)[-1] == "all-positive"
    assert f"differences from {whole}:" in sasi(*command, "--ablation", "--report", "r.html").out


def test_a_model_with_a_part_switched_off_is_saved_and_explains(sasi, seed):
    sasi("train", seed, "--method", "sasi", "--set", "patterns=false", "--out", "m.model")
    run = sasi("explain", "m.model", "Oh GREAT, it broke!!!")
    assert run.code == 0 and "CW" not in run.out


def test_an_expanded_file_is_refused_with_the_right_command(sasi):
    save("grown.jsonl", easy_rows(source=lambda i: "seed" if i < 40 else "confident"))
    run = sasi("eval", "grown.jsonl")
    assert run.code == 2
    assert "grown.jsonl:41" in run.err and "sasi eval SEED --corpus CORPUS" in run.err


def test_suggested_rows_train_but_never_test(sasi):
    save("d.jsonl", easy_rows(source=lambda i: None if i < 40 else "suggest"))
    result = sasi("eval", "d.jsonl", *HYBRID, "--json").json
    assert (result["rows"], result["tested_rows"]) == (60, 40)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--folds 1", "at least 2 folds"),
        ("--folds 31", "fewer rows than the 31 folds"),
        ("--repeats 999", "the limit is 1,000"),
        ("--test d.jsonl --repeats 2", "--repeats"),
        ("--test d.jsonl --fold-column x", "give one of them"),
        ("--method nothing", "no method 'nothing'"),
        ("--ablation --method majority", "no parts to switch off"),
        ("--ablation --method sasi --method hybrid", "--method once"),
        ("--prevalence 2", "a share"),
        ("--teacher hybrid", "--corpus"),
        ("--use stars", "'stars' column"),
        ("--predictions d.jsonl", "also an input"),
        ("--group-column prodcut --corpus d.jsonl", "prodcut"),
        ("--group-column prodcut --test d.jsonl", "prodcut"),
        ("--use Label", "holds the labels"),
        ("--report t.tex", "a web page"),
        ("--out d.jsonl", "also an input"),
        ("--set without=nothing", "without names some"),
        ("--report nowhere/r.html", "no folder"),
        ("--report out --predictions out", "its own file"),
        ("--predictions - --json", "standard output"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(sasi, tmp_path, options, message):
    before = Path(save("d.jsonl", easy_rows())).read_bytes()
    run = sasi("eval", "d.jsonl", *options.split())
    assert (run.code, run.out) == (2, "") and message in run.err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
