"""Findings made by hand, so that the summary's logic is tested without an encoder."""

from functools import cache

from sasi import train
from sasi.api.planning import open_model
from sasi.ranking.findings import Entry, Finding
from sasi.summary.summary import summarise
from tests.evaluation.samples import easy_rows


@cache
def model():
    return open_model(train(easy_rows(classes=(0, 1))), None, None)


def findings(rows, flagged, file="in.csv", text="It came.", **cells):
    """`rows` alike findings, of which the first `flagged` are flagged."""
    row = {"text": text, **cells}
    return [
        Finding(Entry(row, dict(row), file, n), 0.9 if n < flagged else 0.1, int(n < flagged))
        for n in range(rows)
    ]


def summary_of(*parts, **options):
    return summarise(model(), [finding for part in parts for finding in part], **options)
