"""The templates' filters: users' text made fit to show, and the plot's scale."""

import html
import re
from collections.abc import Iterable
from typing import Any

from sasi.api.label import UNSHOWABLE, Question, percent
from sasi.progress import beginning, counted, ending

_LONGEST_REVIEW = 30_000
_LINE_BREAK = re.compile(r"\s*<(?:br ?/?|/p)>\s*", re.IGNORECASE)
_BLANK_LINES = re.compile(r"\s*\n\s*")
_AXIS_ENDS = (0.02, 0.04, 0.08, 0.12, 0.2, 0.4, 0.6, 0.8)  # each has round quarters


def showable(page: str) -> str:
    return UNSHOWABLE.sub("\ufffd", page)


def _readable(text: str) -> str:
    """Exports spell line breaks and quotes as HTML. The template escapes the result again."""
    return _BLANK_LINES.sub("\n", html.unescape(_LINE_BREAK.sub("\n", text)))


def _around(question: Question, most: int = _LONGEST_REVIEW) -> tuple[str, str]:
    """The review before and after its sentence."""
    before, found, after = question.review.partition(question.text)
    if not found:
        before, after = "", "\n" + question.review
    return ending(_readable(before), most), beginning(_readable(after), most)


def _axis_end(shares: Iterable[Any]) -> float:
    highest = max((share.high for share in shares if share.high is not None), default=0)
    return next((end for end in _AXIS_ENDS if end >= highest), 1)


def _stars(stars: Any) -> str:
    try:
        return f"{float(stars):g} star{'s' * (float(stars) != 1)}"
    except ValueError:
        return str(stars)


FILTERS = {
    "around": _around,
    "axis_end": _axis_end,
    "clip": beginning,
    "counted": counted,
    "number": "{:,}".format,
    "percent": percent,
    "place": "{:.2%}".format,  # a coordinate, as a share of the plot's width
    "readable": _readable,
    "stars": _stars,
}
