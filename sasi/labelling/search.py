"""Users' text as the page shows it, and the one search through it."""

import html
import re
from itertools import groupby

from sasi.detector.own_words import own_words
from sasi.files.rows import Row
from sasi.ranking.findings import Entry
from sasi.reports.page import Pieces
from sasi.summary.tally import Cells

_LINE_BREAK = re.compile(r"<(?:br ?/?|/p)>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{2,8};")  # but not the `&reg=2` of a link
_MARKUP = re.compile(r"[<\[*]|&amp;")
_UNSPACED = "\u0e00"  # from Thai on, scripts need not put spaces between words


def readable(text: str) -> str:
    """All of it. Exports spell line breaks and quotes as HTML; a template escapes the result."""
    lines = _ENTITY.sub(lambda found: html.unescape(found[0]), _LINE_BREAK.sub("\n", text))
    return "\n".join(filter(None, map(str.strip, lines.splitlines())))


def in_review(row: Row) -> tuple[str, str, str]:
    """A labelled sentence, and the writer's own words before and after it."""
    sentence, review = own_words(row["text"]) or row["text"], own_words(row.get("source_text", ""))
    before, found, after = review.partition(sentence)
    return (before, found, after) if found else ("", sentence, f"\n{review}".rstrip())


def day_of(row: Row) -> str:
    """As the reports show a date: without its time, and no longer a spreadsheet's number."""
    return Cells("day").of([Entry(row, {}, "", 0)])[0] if "date" in row else ""


def searched_text(row: Row) -> str:
    """What the page shows of a row: with its markup, as the audit does, and without."""
    text = row.get("source_text") or row["text"]
    beside = (row.get(key, "") for key in ("title", "product", "group", "date", "id"))
    plain = own_words(text) if _MARKUP.search(text) else ""
    return readable(" . ".join([text, plain, *beside]))


class Search:
    """Whole words in their order, in any case. Each phrase in quotes is sought by itself."""

    def __init__(self, query: str) -> None:
        phrases = filter(None, map(str.split, re.split('["“”„«»]', query)))
        self.patterns = [re.compile(_pattern(words), re.IGNORECASE) for words in phrases]

    def finds(self, text: str) -> bool:
        return all(pattern.search(text) for pattern in self.patterns)

    def highlighted(self, pieces: Pieces) -> Pieces:
        """With the mark "found" on each match, also where it runs from one piece into the next."""
        text = "".join(piece for piece, _ in pieces)
        if not any(pattern.search(text) for pattern in self.patterns):
            return pieces
        marks = [mark for piece, mark in pieces for _ in piece]
        for found in (each for pattern in self.patterns for each in pattern.finditer(text)):
            marks[found.start() : found.end()] = ["found"] * len(found[0])
        runs = groupby(zip(text, marks, strict=True), key=lambda pair: pair[1])
        return [("".join(letter for letter, _ in run), mark) for mark, run in runs]


def _pattern(words: list[str]) -> str:
    """Between two words may stand a comma or a dash, but not the end of a sentence."""
    inner = r"[^\w.!?]+".join(re.sub("['‘’`´]", "['‘’`´]", re.escape(word)) for word in words)
    start, end = (r"\b" * (x.isalnum() and x < _UNSPACED) for x in (words[0][0], words[-1][-1]))
    return start + inner + end
