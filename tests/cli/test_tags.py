import json
from collections import Counter

import pytest

from tests.models.methods.topics import topics

TAGS = {"plain": "#sarcasm", "sarcastic": ":-)", "work": ""}


def write(path, rows):
    rows = [{"text": row} if isinstance(row, str) else row for row in rows]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def tweets(tmp_path):
    pairs = zip(*topics(90, 3), strict=True)
    return write(tmp_path / "tweets.jsonl", [f"{text} {TAGS[topic]}" for text, topic in pairs])


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])
def test_eval_takes_the_file_that_tags_writes(sasi, tweets, out):
    assert sasi("tags", tweets, "--out", out).code == 0
    result = sasi("eval", out, "--method", "enhanced-knn", "--jobs", 1, "--json").json
    figures = result["methods"]["enhanced-knn"]
    assert set(figures["per_class"]) == {"#sarcasm", ":)", "none"}
    assert figures["macro_f1"] > 2 / 3  # twice chance
    assert sasi("tags", out, "--json").json["classes"][":)"]["rows"] == 30


def test_the_rows_keep_their_order_and_lose_their_tags(sasi, tweets):
    rows = sasi("tags", tweets, "--out", "-").rows
    assert [row["text"] for row in rows] == topics(90, 3)[0]
    assert [row["label"] for row in rows[:3]] == ["#sarcasm", ":)", "none"]
    assert rows[1]["place"].endswith("tweets.jsonl:2")


@pytest.mark.parametrize(
    ("options", "labelled"),
    [
        ([], {"a": "#x", "b": "#x", "c": "#y", "f :)": "none"}),
        (["--several", "rarest"], {"a": "#x", "b": "#x", "c": "#y", "d": "#y", "f :)": "none"}),
    ],
)
def test_other_tags_and_several_tags(sasi, tmp_path, options, labelled):
    texts = ["a #x", "b #X #other", "c #y", "d #x #y", "e #other", "f :)", "#x", ""]
    file = write(tmp_path / "t.jsonl", texts)
    run = sasi("tags", file, "--tag", "x", "--tag", "#y", "--out", "-", *options)
    assert {row["text"]: row["label"] for row in run.rows} == labelled
    assert "1 with other tags only" in run.err and "1 with nothing but tags" in run.err


def test_large_classes_are_sampled_by_the_random_state(sasi, tweets):
    first, again, other = (
        sasi("tags", tweets, "--per-class", 5, "--random-state", state, "--out", "-").rows
        for state in (0, 0, 1)
    )
    assert first == again != other
    assert set(Counter(row["label"] for row in first).values()) == {5}


def test_a_column_of_tags_labels_the_texts_and_half_an_emoji_goes(sasi, tmp_path):
    rows = [("We \ufe0f you", "❤️"), ("ha 😂", "😂"), ("plain", "None"), ("unknown", "")]
    file = write(tmp_path / "t.jsonl", [{"text": text, "label": tag} for text, tag in rows])
    written = sasi("tags", file, "--min-count", 1, "--out", "-").rows
    expected = [("We you", "❤"), ("ha", "😂"), ("plain", "none")]
    assert [(row["text"], row["label"]) for row in written] == expected


def test_other_labels_are_passed_over(sasi, tmp_path):
    rows = [{"text": text, "label": "positive"} for text in ("yes :)", "no")]
    file = write(tmp_path / "t.jsonl", rows)
    written = sasi("tags", file, "--min-count", 1, "--out", "-").rows
    assert [row["label"] for row in written] == [":)", "none"]
    run = sasi("tags", file, "--label-column", "label")
    assert run.code == 2 and "line 1" in run.err and "'positive'" in run.err


def test_feature_groups_stand_beside_chance(sasi, tweets):
    result = sasi("tags", tweets, "--eval", "--binary", "--folds", 3, "--json").json
    many, binary = result["multi_class"], result["binary"]
    assert many["chance"]["macro_f1"] == pytest.approx(1 / 3)
    assert many["punctuation"]["macro_f1"] < 0.5 < 0.8 < many["+ words"]["macro_f1"]
    assert set(binary["tags"]) == {"#sarcasm", ":)"} and binary["against"] == "none"
    assert binary["mean_macro_f1"]["+ patterns"] > 0.8


def test_many_tags_get_top_5_accuracy_and_an_advert_is_not_measured(sasi, tmp_path):
    texts = [f"{text} cue{row % 7} #t{row % 7}" for row, text in enumerate(topics(70)[0])]
    file = write(tmp_path / "t.jsonl", texts + ["Buy now #ad"] * 10)
    run = sasi("tags", file, "--eval", "--folds", 2)
    assert "top-5 accuracy" in run.out and ".714" in run.out
    assert "#ad (1)" in run.err


def test_related_tags(sasi, tmp_path):
    tags = {"plain": ("#yum", "#tasty"), "sarcastic": ("#wet",) * 2, "work": ("",) * 2}
    pairs = enumerate(zip(*topics(120, 3), strict=True))
    texts = [f"{text} {tags[topic][row % 2]}" for row, (text, topic) in pairs]
    file = write(tmp_path / "t.jsonl", texts + ["both #wet #yum"] * 5)
    result = sasi("tags", file, "--related", "--json").json
    (pair,) = result["cooccurrence"]
    assert pair["tags"] == ["#yum", "#wet"] and pair["texts"] == 5
    assert pair["times_chance"] == pytest.approx(5 * 125 / (25 * 45))
    assert result["overlap"][0]["tags"] == ["#tasty", "#yum"]
    assert {"soup", "bread"} & set(result["overlap"][0]["examples"])
    assert "Tags whose texts are alike" in sasi("tags", file, "--related").out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--kind", "emoji"], "no tag stands in 10 texts"),
        (["--kind", "faces"], "--kind is one of"),
        (["--tag", "#absent"], "#sarcasm (30)"),
        (["--tag", "two words"], "one hashtag, smiley or emoji"),
        (["--eval", "--folds", 50], "lower --folds"),
        (["--set", "depth=3"], "no setting 'depth'"),
        (["--out", "tweets.jsonl"], "tweets.jsonl"),
    ],
)
def test_mistakes_are_named(sasi, tweets, options, cause):
    before = tweets.read_bytes()
    run = sasi("tags", tweets, *options)
    assert run.code == 2 and cause in run.err
    assert tweets.read_bytes() == before


def test_the_emoji_corpus_keeps_no_trace_of_its_hearts(sasi, shared):
    rows = sasi("tags", shared / "corpora" / "tweets-emoji.jsonl", "--out", "-").rows
    assert len({row["label"] for row in rows}) == 20
    assert not any("\ufe0f" in row["text"] or "  " in row["text"] for row in rows)
