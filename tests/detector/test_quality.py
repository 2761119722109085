"""On real feedback. A broken encoder fails here: this test takes no fixture that could skip it."""

import json

from sklearn.metrics import average_precision_score

import sasi


def test_the_list_of_real_airline_tweets_is_mostly_sarcastic(shared):
    lines = (shared / "feedback" / "airlines.jsonl").read_bytes().splitlines()[:1000]
    ranked = list(sasi.find([json.loads(line) for line in lines], all=True))
    judged = [row for row in ranked if row["label"] is not None and row["score"] is not None]
    truth, scores = ([row[key] for row in judged] for key in ("label", "score"))
    assert average_precision_score(truth, scores) > 0.6
    assert sum(row["label"] == 1 for row in ranked[:30]) >= 18
    assert sum(bool(row["cue"]) for row in ranked[:30]) >= 20
