from math import log2
from pathlib import Path

import pytest

from sasi.errors import SasiError
from sasi.files.writing import write_rows
from sasi.papers.word_lists import read_valences, read_word_list

TEXTS = {
    "positive": ["good good day :)", "Good day", "good 42 =)", "day"],
    "negative": ["bad day", "bad day!", "bad good", "awful day"],
    "neutral": ["table day"],
}


@pytest.fixture
def lexicon(sasi):
    def run(*options, names=TEXTS):
        pairs = zip(names, TEXTS.values(), strict=False)
        write_rows("data.csv", ({"text": t, "label": n} for n, texts in pairs for t in texts))
        return sasi("lexicon", "data.csv", "--min-count", 1, *options)

    return run


def scores(run):
    return {entry["word"]: entry["score"] for entry in run.json["words"]}


@pytest.mark.parametrize(
    ("options", "good", "bad"),
    [
        ((), 3 / 8 * log2(1.5), -3 / 8),
        (("--scoring", "proportional"), 3 / 8 * log2(1.5) + 1 / 8, -3 / 8),
        (("--scoring", "normalised"), 0.5, -1),
        (("--scoring", "normalised", "--counts"), (4 / 10 - 1 / 8) / (4 / 10 + 1 / 8), -1),
    ],
)
def test_each_scoring_follows_its_formula(lexicon, options, good, bad):
    found = scores(lexicon("--json", *options))
    assert (found["good"], found["bad"]) == pytest.approx((good, bad), rel=1e-5)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert not {"table", "!"} & set(found)


def test_top_and_min_count_limit_the_words(lexicon):
    assert list(scores(lexicon("--json", "--top", 1))) == ["good", "bad"]
    assert list(scores(lexicon("--json", "--min-count", 2))) == ["good", "bad"]
    assert "lower --min-count" in lexicon("--min-count", 9).err
    assert "good" in lexicon().out


@pytest.mark.parametrize("names", [(1, 0), (5, 1, 3), (1, -1, 0), ("Pos", "NEG", "other")])
def test_usual_labels_need_no_option(lexicon, names):
    assert scores(lexicon("--json", names=names)) == scores(lexicon("--json"))


def test_unusual_labels_are_asked_for(lexicon):
    run = lexicon(names=("happy", "sad"))
    assert run.code == 2 and "--positive" in run.err
    assert scores(lexicon("--json", "--negative", "sad", names=("happy", "sad")))["good"] > 0
    assert "not one of the labels" in lexicon("--positive", "glad").err
    assert "also an input" in lexicon("--out", "data.csv").err


@pytest.mark.parametrize("name", ["out.csv", "out.txt", "out.jsonl", "out.xlsx", "out.tsv.gz"])
def test_the_output_is_read_back_and_feeds_irony_svm(lexicon, sasi, name):
    built = scores(lexicon("--json", "--out", name))
    assert read_valences(name) == built and {"=)", "42"} <= set(built)
    settings = ("--set", f"lexicon={name}", "--set", "k=100", "--set", "cost=1")
    assert sasi("train", "data.csv", "--method", "irony-svm", *settings, "--out", "m").code == 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("afinn.txt", "good\t2\nbad\t-1\nso so\t0\n"),
        ("vader.txt", "good\t2\t0.5\t[2, 2]\nbad\t-1\t0.5\t[-1, -1]\nmeh\t0\t1\t[1, -1]\n"),
        ("bare.csv", "good,2\nbad,-1\n"),
        ("short.txt", "good\t2\nbad\t-1\n"),
        ("spaced.txt", "good 2\nbad -1\n"),
        ("excel.csv", "\ufeffScore;Word\r\n2,0;Good\r\nnegative;bad\r\n"),
        ("other.csv", "Wort,Wert\ngood,2\nbad,-1\n"),
        (
            "mpqa.tff",
            "type=strongsubj len=1 word1=good pos1=adj stemmed1=n m priorpolarity=positive\n"
            "type=weaksubj len=1 word1=bad pos1=adj polarity=negative priorpolarity=weakneg\n"
            "type=weaksubj len=1 word1=feel pos1=verb stemmed1=y priorpolarity=neutral\n",
        ),
    ],
)
def test_lexicons_are_read_as_people_have_them(tmp_path, name, content):
    (tmp_path / name).write_text(content, "utf-8")
    assert read_valences(tmp_path / name) == {"good": 2, "bad": -1}


@pytest.mark.parametrize("content", ["", "good\nbad\n", "word,score\ngood,high\n"])
def test_a_file_without_scores_is_no_lexicon(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(SasiError, match="lexicon"):
        read_valences(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "lol\n\nmy bad\n"),
        ("a.csv", "lol\nmy bad\n"),
        ("a.csv", "Slang,meaning\nlol,laughing\nmy bad,sorry\n"),
    ],
)
def test_a_word_list_keeps_its_first_word(sasi, name, content):
    Path(name).write_text(content)
    assert read_word_list(name) == ["lol", "my bad"]


def test_the_published_mpqa_file_is_read_whole(shared):
    valences = read_valences(shared / "corpora/upstream/mpqa/subjectivity_lexicon.tff")
    assert len(valences) > 6400 and valences["pervasive"] < 0 < valences["superb"]
