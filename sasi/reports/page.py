"""What both reports share: writing the page, and quoting a text with its reasons."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sasi import __version__
from sasi.files.atomic import PathName, replacing
from sasi.models.explanation import Explanation
from sasi.progress import beginning, ending

_LONGEST_QUOTE, _LONGEST_NAME, _LEAD_IN, _AROUND = 600, 120, 80, 350
# Control characters, direction overrides and lone surrogates, none of which can be shown.
UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Quote:
    pieces: list[tuple[str, bool]]  # each with whether a reason matched it
    reasons: list[str]
    facts: list[str]
    before: str = ""
    after: str = ""


def quote_in_review(sentence: str, review: str, why: Explanation | None, facts: list[str]) -> Quote:
    """A sentence with its reasons, and more of the review than the next sentences."""
    before, _, after = review.partition(sentence) if sentence in review else ("", "", "")
    reasons = why.main_reasons() if why else []
    pieces = why.pieces(reasons, why.sentence) if why else [(sentence, False)]
    return Quote(
        _cut_down(pieces),
        [reason.describe() for reason in reasons],
        facts,
        ending(before.strip(), _AROUND),
        beginning(after.strip(), _AROUND),
    )


def quote(
    text: str, why: Explanation | None, facts: list[str], before: str = "", after: str = ""
) -> Quote:
    reasons = why.main_reasons() if why else []
    pieces = why.pieces(reasons) if why else [(text, False)]
    described = [reason.describe() for reason in reasons]
    return Quote(_cut_down(pieces), described, facts, ending(before, _LONGEST_NAME), clip(after))


def _cut_down(pieces: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    """A text of any length, cut down to the part around its first marked word."""
    if sum(len(piece) for piece, _ in pieces) > _LONGEST_QUOTE:
        if len(pieces) > 1 and not pieces[0][1]:
            pieces[0] = ending(pieces[0][0], _LEAD_IN), False
        room, whole, pieces = _LONGEST_QUOTE, pieces, []
        for piece, marked in whole:
            pieces.append((clip(piece, room), marked))
            if (room := room - len(piece)) < 0:
                break
    return pieces


def clip(text: object, most: int = _LONGEST_NAME) -> str:
    return beginning(str(text), most)


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def file_names(paths: Iterable[PathName]) -> str:
    """Without their folders, since the page is meant to be sent on."""
    names = [Path(path).name if os.fspath(path) != "-" else "standard input" for path in paths]
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def write_page(path: PathName, template: str, inputs: Iterable[PathName], /, **values: Any) -> None:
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
    }
    page = environment.get_template(template).render(version=__version__, **values)
    with replacing(path, inputs) as file:
        file.write(UNSHOWABLE.sub("\ufffd", page).encode())
