"""Findings as the rows that `sasi find`, `sasi score --top` and the page write."""

from collections.abc import Iterable, Iterator
from math import isnan

from sasi.files.cells import Marked
from sasi.files.chunks import Record
from sasi.files.columns import make_room
from sasi.models.explanation import Explanation
from sasi.ranking.findings import Finding
from sasi.ranking.sentiment import Sentiment

SCORE_DECIMALS = 6
IN_TRAINING = "in_training"
ESTIMATED = "a quick estimate: the detector did not read it"


def reasons_of(why: Explanation | None) -> list[str]:
    return [reason.describe() for reason in why.main_reasons()] if why else []


def marks_of(why: Explanation) -> list[tuple[int, int, str]]:
    """In order: the cue and the complaint or, from a model without them, the matched words."""
    if why.cue or why.complaint:
        named = (why.cue, "cue"), (why.complaint, "complaint")
        return sorted((*span, name) for span, name in named if span)
    marks, end = [], 0
    for piece, matched in why.pieces(why.main_reasons()):
        start, end = end, end + len(piece)
        marks += [(start, end, "match")] * matched
    return marks


def marked_text(why: Explanation | None, text: str) -> str:
    return why.marked(why.main_reasons()) if why else text


def _highlighted(why: Explanation) -> Marked:
    first, last = why.sentence or (0, 0)
    inside = (mark for mark in marks_of(why) if mark[2] != "match" and first <= mark[0] < last)
    marks = ((start - first, min(end, last) - first, name) for start, end, name in inside)
    return Marked(why.text[first:last], marks)


def finding_columns(finding: Finding, sentiment: Sentiment | None = None) -> Record:
    """What is said of a row, wherever it is shown. Nothing but a score, unless it was read."""
    why, has_text, was_read = finding.why, not isnan(finding.score), finding.predicted is not None
    sentiment = sentiment or Sentiment.of([finding.entry.row])
    return {
        "score": round(finding.score, SCORE_DECIMALS) if has_text else None,
        "predicted": finding.predicted,
        "sentence": _highlighted(why) if why and why.sentence else finding.sentence,
        "reasons": ESTIMATED if has_text and not was_read else "; ".join(reasons_of(why)),
        "cue": why.quoted(why.cue) if why else "",
        "complaint": why.quoted(why.complaint) if why else "",
        "device": why.device if why else "",
        "reads_positive": sentiment.reads_positive(finding.entry.row) if was_read else None,
    }


def ranked_records(
    findings: Iterable[Finding],
    out_of: int,
    whole: bool = False,
    labelled: bool = False,
    sentiment: Sentiment | None = None,
) -> Iterator[Record]:
    """A `whole` ranking has no marked copy of each text, and says which rows were `labelled`."""
    for rank, finding in enumerate(findings, 1):
        entry = finding.entry
        before: Record = {"rank": None if isnan(finding.score) else rank}
        before |= finding_columns(finding, sentiment)
        after = dict(entry.added)
        if not whole:
            after["marked"] = marked_text(finding.why, entry.row["text"])
        elif labelled:
            after[IN_TRAINING] = finding.in_training
        after["out_of"] = out_of
        headings = make_room(list(entry.record), [*before, *after, IN_TRAINING])
        yield before | dict(zip(headings, entry.record.values(), strict=True)) | after
