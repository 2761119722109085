"""Finding a column by its usual names, in any letter case."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sasi.errors import SasiError
from sasi.progress import log

# In order of preference. `review_text`, `Review Text` and `reviewText` are one name.
USUAL_NAMES = {
    role: tuple(names.split())
    for role, names in {
        "text": "text tweet review sentence review_text review_body tweet_text comment_text "
        "full_text comment body content headline message post texts reviews",
        "label": "label level class sarcastic is_sarcastic sarcasm ironic irony labels target",
        "group": "group group_id",
        "product": "product product_name product_title",
        "product_id": "product_id asin",
        "company": "company brand",
        "book": "book book_title",
        "author": "author",
        "stars": "stars star_rating rating overall",
        "title": "title review_title review_headline summary",
        "source_text": "source_text",
        "weight": "weight",
    }.items()
}

_SPACING = re.compile(r"[\s_.?:\ufeff-]+")


def name_key(heading: Any) -> str:
    return _SPACING.sub("", str(heading)).casefold()


def find_column(headings: Iterable[Any], names: Iterable[str]) -> Any:
    """The heading that matches the earliest of the names, or None. An exact match wins."""
    headings = list(headings)
    by_key = {name_key(heading): heading for heading in reversed(headings)}
    for name in names:
        if name in headings:
            return name
        if name_key(name) in by_key:
            return by_key[name_key(name)]
    return None


def names_for(role: str, asked: str | None) -> tuple[str, ...]:
    return (asked, *USUAL_NAMES[role]) if asked else USUAL_NAMES[role]


def no_such_column(source: str, headings: Sequence[Any], role: str, asked: str | None) -> SasiError:
    wanted = f"no column {asked!r}" if asked else f"no {role} column with a usual name"
    shown = ", ".join(repr(str(heading)[:40]) for heading in headings[:40]) or "none"
    return SasiError(
        f"{source} has {wanted}. Its columns are: {shown}. "
        f"Name the right one with `{role}_column=`, or head it '{role}'"
    )


def check_asked(
    files: Sequence[tuple[str, Sequence[str]]], role: str, asked: str | None, strict: bool
) -> None:
    """Refuse a named column that none of the files has, if `strict`; note where it is absent."""
    if asked is None:
        return
    lacking = [(name, heads) for name, heads in files if find_column(heads, [asked]) is None]
    if strict and lacking and len(lacking) == len(files):
        raise no_such_column(*lacking[0], role, asked)
    for name, headings in lacking:
        if usual := find_column(headings, USUAL_NAMES[role]):
            log.info(f"{name} has no column {asked!r}; using its column {usual!r}")


def make_room(headings: Sequence[Any], added: Iterable[str]) -> list[Any]:
    """Beside added columns, `score` becomes `input_score`, and that `input_input_score`."""
    moved = set()
    for name in added:
        while name in headings:
            moved.add(name)
            name = f"input_{name}"
    return [f"input_{heading}" if heading in moved else heading for heading in headings]
