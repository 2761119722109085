import json
import re
from collections import Counter

from recipes.sources import starter as starter_rows

RUN = 10


def runs(text):
    words = re.findall(r"\w+", text.casefold().replace("'", "").replace("’", ""))
    return zip(*(words[start:] for start in range(RUN)), strict=False)


def test_the_starter_is_large_balanced_and_without_repeats():
    rows = starter_rows()
    labels = Counter(row["label"] for row in rows)
    assert set(labels) == {0, 1}
    assert min(labels.values()) >= 3000
    assert len({row["text"].casefold() for row in rows}) == len(rows)


def test_no_line_shares_ten_words_with_a_public_corpus(shared):
    own = {run: row["text"] for row in starter_rows() for run in runs(row["text"])}
    borrowed = set()
    for path in (shared / "corpora").glob("*.jsonl"):
        for row in map(json.loads, path.read_bytes().splitlines()):
            text = f"{row.get('title') or ''} {row['text']}"
            borrowed |= {own[run] for run in own.keys() & runs(text)}
    assert not borrowed
