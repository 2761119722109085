import json
from pathlib import Path

from sasi.files.reading import read_records

NOUNS = [
    "lid",
    "fan",
    "cord",
    "dial",
    "knob",
    "plug",
    "hose",
    "belt",
    "seal",
    "tray",
    "vent",
    "bolt",
]


def write_seed():
    forms = [("thanks for the {} !", 5), ("i like my {} .", 1), ("a {} ?", 5), ("a {} ?", 1)]
    rows = [
        {"text": forms[i % 4][0].format(noun), "label": forms[i % 4][1], "group": f"g{i % 5}"}
        for i, noun in enumerate(NOUNS)
    ]
    rows += [{"text": f"so {word} ;", "label": 3, "group": "one"} for word in ("x", "y", "z")]
    Path("seed.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_both_filters_apply_and_counts_are_listed(sasi):
    write_seed()
    listed = {
        p["pattern"]: p for p in sasi("extract-patterns", "seed.jsonl", "--json").json["patterns"]
    }
    found = listed["thanks for the CW !"]
    assert (found["in_0"], found["in_1"], found["products"], found["favours"]) == (0, 3, 3, 1)
    assert found["example"].startswith("thanks for the")
    assert "so CW ;" not in listed  # one product only
    assert "a CW ?" not in listed  # at both level 1 and level 5
    assert "a CW ?" in sasi("extract-patterns", "seed.jsonl", "--all").out


def test_the_bundled_data_is_the_default_and_the_most_telling_come_first(sasi):
    run = sasi("extract-patterns", "--out", "patterns.csv")
    assert "bundled seed" in run.err and "bundled corpus" in run.err
    evidence = [float(row["evidence"]) for row in read_records("patterns.csv", ["pattern"])]
    assert len(evidence) > 30
    assert evidence == sorted(evidence, reverse=True)
