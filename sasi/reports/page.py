"""What the reports share: writing the page, and quoting a text with its reasons."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from sasi import __version__
from sasi.detector.own_words import own_words
from sasi.detector.windows import sentence_spans
from sasi.files.atomic import PathName, replacing
from sasi.models.explanation import Explanation
from sasi.progress import beginning, ending, first_few
from sasi.ranking.findings import Finding
from sasi.ranking.rows import marks_of, reasons_of
from sasi.summary.groups import percent
from sasi.summary.summary import Summary
from sasi.summary.tally import Cells

_LONGEST_QUOTE, _LONGEST_NAME, _LEAD_IN, _AROUND = 600, 120, 80, 350
# Control characters, direction overrides and lone surrogates, none of which can be shown.
UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


Pieces = list[tuple[str, str]]  # each with its mark: "cue", "complaint", "match" or ""


@dataclass(frozen=True)
class Quote:
    """A finding as a reader is shown it."""

    pieces: Pieces
    reasons: list[str]
    facts: list[str]
    before: str = ""
    after: str = ""


def quote(
    text: str, why: Explanation | None, facts: list[str], most: int = _LONGEST_QUOTE
) -> Quote:
    """The named sentence, with as much more as holds the complaint, and the text around that."""
    text, marks = (why.text, marks_of(why)) if why else (text, [])
    first, last = why.sentence if why and why.sentence else (0, len(text))
    if why and why.complaint:
        touched = [span for span in sentence_spans(text, "en") if span[1] > why.complaint[0]]
        ends = (end for _, end in touched if end >= why.complaint[1])
        first, last = min(first, touched[0][0]), max(last, next(ends, len(text)))
    before = ending(text[:first].strip(), _AROUND)
    pieces = []
    for start, end, mark in marks:
        pieces += [(text[first:start], ""), (text[start : (first := end)], mark)]
    pieces = [piece for piece in [*pieces, (text[first:last], "")] if piece[0]]
    after = beginning(text[last:].strip(), _AROUND)
    return Quote(_cut_down(pieces, most), reasons_of(why), facts, before, after)


def quote_finding(finding: Finding, most: int = _LONGEST_QUOTE) -> Quote:
    row = finding.entry.row
    quoted = quote(row["text"], finding.why, _facts(finding), most)
    before, sentence, after = own_words(row.get("source_text", "")).partition(row["text"])
    if not sentence:
        return quoted
    before, after = ending(before.strip(), _AROUND), beginning(after.strip(), _AROUND)
    return replace(quoted, before=before, after=after)


def _facts(finding: Finding) -> list[str]:
    entry, why, row = finding.entry, finding.why, finding.entry.row
    facts = [*Cells("day").of([entry], records=False), row.get("product"), row.get("title")]
    if "stars" in row:
        facts.append(f"rated {row['stars']:g} of {row['stars_out_of']:g}")
    facts += [f"id {row['id']}" if "id" in row else "", f"score {finding.score:.2f}"]
    if why and why.threshold is not None and why.predicted != why.towards:
        facts.append("not flagged")
    elif why and why.threshold is None and why.measure != "ranking":
        facts.append(f"predicted {finding.predicted}")
    return [*filter(None, facts), f"{Path(entry.file).name}:{entry.line}"]


def _cut_down(pieces: Pieces, most: int) -> Pieces:
    """A text of any length, cut down to the part around its first marked word."""
    if sum(len(piece) for piece, _ in pieces) > most:
        if len(pieces) > 1 and not pieces[0][1]:
            pieces[0] = ending(pieces[0][0], _LEAD_IN), ""
        room, whole, pieces = most, pieces, []
        for piece, mark in whole:
            pieces.append((clip(piece, room), mark))
            if (room := room - len(piece)) < 0:
                break
    return pieces


def clip(text: object, most: int = _LONGEST_NAME) -> str:
    return beginning(str(text), most)


def file_names(paths: Iterable[PathName]) -> str:
    """Without their folders, since the page is meant to be sent on."""
    names = [Path(path).name if os.fspath(path) != "-" else "standard input" for path in paths]
    return first_few(names, 3)


def write_page(path: PathName, template: str, inputs: Iterable[PathName], /, **values: Any) -> None:
    page = _environment().get_template(template).render(version=__version__, **values)
    with replacing(path, inputs) as file:
        file.write(UNSHOWABLE.sub("\ufffd", page).encode())


def summary_html(summary: Summary) -> str:
    """Escaped markup for another page, with no inline style. Its classes are in `style.css`."""
    markup = _environment().get_template("summary.html").module.show(summary)
    return UNSHOWABLE.sub("\ufffd", markup)


@cache
def _environment() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sasi.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "clip": clip,
        "percent": percent,
        "number": "{:,.0f}".format,
        "place": "{:.2%}".format,  # a coordinate, as a share of the plot's size
        "quoted": quote_finding,
    }
    return environment
