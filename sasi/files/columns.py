"""Which column is which: by an option, else by its usual names and what it holds."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sasi.errors import SasiError
from sasi.files.cells import as_number, filled

# In order of preference. `review_text`, `Review Text` and `reviewText` are one name.
USUAL_NAMES = {
    role: tuple(names.split())
    for role, names in {
        "text": "text tweet review sentence review_text review_body review_content tweet_text "
        "comment_text full_text comment body content selftext utterance headline message post "
        "texts reviews comments",
        "label": "label sarcastic is_sarcastic sarcasm ironic is_ironic irony level class labels "
        "target annotations.result.value.choices",
        "group": "group group_id",
        "product": "product product_name product_title",
        "product_id": "product_id parent_asin",
        "asin": "asin",
        "company": "company brand",
        "book": "book book_title",
        "author": "author",
        "stars": "stars star_rating rating overall review_stars review_rating",
        "title": "title review_title review_headline summary headline",
        "source_text": "source_text",
        "weight": "weight",
    }.items()
}

Column = Any  # a heading, a dotted name or a number from 1; kept as a string
# Each column's filled cells, in some rows.
Sample = Mapping[str, list[Any]]

_SPACING = re.compile(r"[\s_.?:\ufeff-]+")
# Two characters of a script without spaces, or letters that are no part of an id or a link.
_WORD = re.compile(r"[\u2e80-\u9fff\u0e00-\u0e7f]{2}|(?<![\w/@.])[^\W\d_]+\b(?!\S*[\d/@])")
_WORDS_IN_PROSE = 3  # on average; ids, dates, names and short notes have fewer
_DEEPEST = 6
_MAY_BE_NOTES = ("comment", "comments")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. These are the keywords that every job takes."""

    text_column: Column = None
    label_column: Column = None
    group_column: Column = None
    product_column: Column = None
    stars_column: Column = None
    title_column: Column = None
    weight_column: Column = None
    no_header: bool = False
    sheet: Column = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and name not in ("no_header", "encoding"):
                if not isinstance(value, str | int) or isinstance(value, bool):
                    raise SasiError(f"`{name}=` takes a name or a number from 1, not {value!r:.80}")
                object.__setattr__(self, name, str(value))
        try:
            codecs.getincrementaldecoder(self.encoding or "utf-8")().decode(b"").strip("")
        except (LookupError, TypeError, ValueError):
            raise SasiError(
                f"`encoding=` takes a name such as cp1252, mac-roman or gbk, not {self.encoding!r}"
            ) from None

    @property
    def named(self) -> dict[str, str]:
        """The columns that were asked for, by role."""
        given = {role: getattr(self, f"{role}_column", None) for role in USUAL_NAMES}
        return {role: name for role, name in given.items() if name is not None}


def name_key(heading: Any) -> str:
    return _SPACING.sub("", str(heading)).casefold()


def is_position(name: str | None) -> bool:
    return bool(name and re.fullmatch(r"[0-9]{1,6}", name))


def numbered(headings: Iterable[Any]) -> list[str]:
    """The headings that sasi gave to columns that had none."""
    return [x for x in headings if re.fullmatch(r"column_[0-9]+", str(x))]


def find_column(headings: Iterable[Any], names: Iterable[str]) -> Any:
    """The heading that matches the earliest of the names or numbers, or None."""
    headings = list(headings)
    by_key = {name_key(heading): heading for heading in reversed(headings)}
    for name in names:
        if name in headings:
            return name
        if is_position(name) and 0 < int(name) <= len(headings):
            return headings[int(name) - 1]
        if name_key(name) in by_key:
            return by_key[name_key(name)]
    return None


def names_for(role: str, asked: str | None) -> tuple[str, ...]:
    return (asked, *USUAL_NAMES[role]) if asked else USUAL_NAMES[role]


def no_such_column(source: str, headings: Iterable[Any], role: str, asked: str | None) -> SasiError:
    wanted = f"no column {asked!r}" if asked else f"no {role} column with a usual name"
    shown = ", ".join([repr(str(heading)[:60]) for heading in headings][:40]) or "none"
    return SasiError(
        f"{source} has {wanted}. Its columns are: {shown}. "
        f"Give `{role}_column=` the right one's name, or its number from 1"
    )


def either_column(source: str, role: str, one: str, other: str) -> SasiError:
    return SasiError(
        f"{source}: the {role}s could be in {one!r} or in {other!r}; name one with `{role}_column=`"
    )


def make_room(headings: Sequence[Any], added: Iterable[str]) -> list[Any]:
    """Beside added columns, `score` becomes `input_score`, and that `input_input_score`."""
    moved = set()
    for name in added:
        while name in headings:
            moved.add(name)
            name = f"input_{name}"
    return [f"input_{heading}" if heading in moved else heading for heading in headings]


def cell_at(record: Mapping[Any, Any], name: str) -> Any:
    """The cell under a heading or a dotted name. Past a list it is a list, unless of one."""
    if name in record:
        return record[name]
    found: list[Any] = [record]
    for part in name.split("."):
        if is_position(part) and len(found) == 1 and isinstance(found[0], list):
            found = found[0][int(part) :][:1]
        else:
            found = [x[part] for x in _spread(found) if isinstance(x, Mapping) and part in x]
    found = _spread(found)
    return found if len(found) > 1 else next(iter(found), None)


def _spread(values: list[Any]) -> list[Any]:
    return [x for value in values for x in (value if isinstance(value, list) else [value])]


def sample_of(records: Iterable[Mapping[Any, Any]], headings: Iterable[str] = ()) -> Sample:
    """The columns in their order, then the nested fields under dotted names."""
    cells: dict[str, list[Any]] = {heading: [] for heading in headings}
    level = [("", record) for record in records]
    for _ in range(_DEEPEST):
        deeper: list[tuple[str, Mapping[Any, Any]]] = []
        for prefix, record in level:
            for key, cell in record.items():
                column = cells.setdefault(name := f"{prefix}{key}", [])
                column += filled([cell])
                if isinstance(cell, dict | list):
                    deeper += [(f"{name}.", x) for x in _spread([cell])[:3] if isinstance(x, dict)]
        level = deeper
    return cells


def is_nested(cells: Sequence[Any]) -> bool:
    return bool(cells) and all(isinstance(cell, dict | list) for cell in cells)


def all_named(sample: Sample, role: str) -> list[str]:
    """The columns that have one of a role's usual names, the best first."""
    by_key = {name_key(heading): heading for heading in reversed(list(sample))}
    found = (x if x in sample else by_key.get(name_key(x)) for x in USUAL_NAMES[role])
    return list(dict.fromkeys(filter(None, found)))


def text_candidates(sample: Sample) -> list[str]:
    """Failing a usual name, the shallowest fields whose dotted names end in one."""
    flat = {heading: cells for heading, cells in sample.items() if not is_nested(cells)}
    if found := all_named(flat, "text"):
        return found
    ranks = {name_key(name): rank for rank, name in enumerate(USUAL_NAMES["text"])}
    ends = {x: (x.count("."), ranks.get(name_key(x.rpartition(".")[2]))) for x in flat}
    # A sentence that stands in for a missing header may end in ". Review" too.
    found = [x for x in flat if ends[x][1] is not None and " " not in x]
    found.sort(key=ends.__getitem__)
    return [x for x in found if ends[x][0] == ends[found[0]][0]]


def choose_text(source: str, sample: Sample, by_content: bool) -> str | None:
    """The column of texts, where no option names it. With `by_content` it needs no usual name."""
    named = text_candidates(sample)
    if {"rank", "reasons"} <= set(sample):  # `sasi find` quotes a sentence beside the row's text
        named = [x for x in named if x != "sentence"] or named
    worded = [x for x in named if not _are_numbers(sample[x])]
    if worded and name_key(worded[0]) == "text":
        return worded[0]
    texts = {x: {cell for cell in sample[x] if isinstance(cell, str)} for x in sample}
    prose = [x for x in sample if _mean_words(texts[x]) >= _WORDS_IN_PROSE]
    if not named:
        asks = len(prose) == 1 < len(sample) and prose[0].endswith("?")  # as in a survey
        if not (by_content or (asks and not heads_like_data(sample))):
            return None
        own = numbered(sample) if numbered(sample)[1:] else list(sample)
        worded = [x for x in own if x in prose] or [x for x in own if not _are_numbers(sample[x])]
        found = list(sample) if len(sample) == 1 else worded
        return found[0] if len(found) == 1 else None
    first, *others = [x for x in named if x in prose] or [x for x in worded if sample[x]] or named
    notes = name_key(first) in _MAY_BE_NOTES
    codes = sample[first] and _mean_words(texts[first]) < 0.5
    if prose and first not in prose and (notes or codes or heads_like_data(sample)):
        raise either_column(source, "text", first, prose[0])
    for other in others if first in prose else ():
        if sum(map(len, texts[other])) * (3 if notes else 1) > sum(map(len, texts[first])):
            raise either_column(source, "text", first, other)
    return first


def _are_numbers(cells: Sequence[Any]) -> bool:
    return bool(cells) and None not in map(as_number, cells)


def _mean_words(texts: set[str]) -> float:
    return sum(len(_WORD.findall(text[:200])) for text in texts) / max(len(texts), 1)


def heads_like_data(sample: Sample) -> bool:
    """Whether a heading stands in its own column again, or is a number above numbers."""
    if all(is_position(heading) or heading == "column_1" for heading in sample):
        return False  # as pandas numbers columns
    return any(
        heading in map(str, cells) or (len(cells) > 0 and _are_numbers([heading, *cells]))
        for heading, cells in sample.items()
    )
