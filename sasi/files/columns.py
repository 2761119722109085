"""Which column is which: by an option, else by its usual names and what it holds."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sasi.errors import SasiError
from sasi.files.cells import as_number, filled

# In order of preference. `review_text`, `Review Text` and `reviewText` are one name.
USUAL_NAMES = {
    role: tuple(names.split())
    for role, names in {
        "text": "text tweet review sentence review_text review_body review_content tweet_text "
        "comment_text full_text comment body content selftext utterance headline message post "
        "texts reviews comments feedback",
        "label": "label sarcastic is_sarcastic sarcasm ironic is_ironic irony level class labels "
        "target annotations.result.value.choices",
        "group": "group group_id",
        "product": "product product_name product_title item_name item_title game game_name "
        "game_title app app_name app_title hotel hotel_name movie movie_name movie_title "
        "restaurant restaurant_name business_name",
        "product_id": "product_id parent_asin",
        "asin": "asin",
        "company": "company brand firm",
        "book": "book book_title",
        "author": "author",
        "stars": "stars star_rating rating overall review_stars review_rating overall_rating",
        "title": "title review_title review_headline summary headline",
        "date": "date review_date created_at created_date date_created created_utc created_time "
        "created timestamp timestamp_created datetime review_time unix_review_time at time "
        "published_at date_published posted_at date_posted submitted_at tweet_created date_review",
        "id": "id review_id ticket_id tweet_id comment_id post_id message_id response_id id_str "
        "recommendation_id",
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
_MAY_BE_NOTES = ("comment", "comments", "feedback")
_HEADING_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# The words that head the two halves of a review.
_HALVES = (
    {"pros", "pro", "advantages", "positive", "positives", "like", "liked", "likes"},
    {"cons", "con", "disadvantages", "negative", "negatives", "dislike", "disliked", "dislikes"},
)
_NO_TEXTS = USUAL_NAMES.keys() - {"text", "title"}
_FINDS_COLUMNS = ("sentence", "reasons", "cue", "complaint", "device")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. A scored folder's receipts store these names."""

    text_column: Column = None  # or several, whose texts are joined
    label_column: Column = None
    group_column: Column = None
    product_column: Column = None
    stars_column: Column = None
    title_column: Column = None
    date_column: Column = None
    sentiment_column: Column = None
    weight_column: Column = None
    no_header: bool = False
    sheet: Column = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and name not in ("no_header", "encoding"):
                several = name == "text_column" and isinstance(value, list | tuple)
                parts = value if several else [value]
                if not all(isinstance(x, str | int) and not isinstance(x, bool) for x in parts):
                    raise SasiError(f"`{name}=` takes a name or a number from 1, not {value!r:.80}")
                parts = tuple(dict.fromkeys(map(str, parts)))
                object.__setattr__(self, name, parts if parts[1:] else next(iter(parts), None))
        try:
            codecs.getincrementaldecoder(self.encoding or "utf-8")().decode(b"").strip("")
        except (LookupError, TypeError, ValueError):
            raise SasiError(
                f"`encoding=` takes a name such as cp1252, mac-roman or gbk, not {self.encoding!r}"
            ) from None

    @property
    def named(self) -> dict[str, str]:
        """The columns that were asked for, by role."""
        given = {x.removesuffix("_column"): y for x, y in vars(self).items() if "_column" in x}
        if isinstance(self.text_column, tuple):
            given |= text_roles(self.text_column)
        return {role: name for role, name in given.items() if name is not None}


def text_roles(headings: Iterable[str]) -> dict[str, str]:
    """Several columns of text have the roles `text`, `text 2` and so on."""
    return {f"text {n}" if n > 1 else "text": x for n, x in enumerate(headings, 1)}


def words_of(heading: str) -> set[str]:
    return set(map(str.lower, _HEADING_WORD.findall(heading)))


def name_key(heading: Any) -> str:
    return _SPACING.sub("", str(heading)).casefold()


USUAL_KEYS = {name_key(name) for names in USUAL_NAMES.values() for name in names}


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
        f"Give `{role.split()[0]}_column=` the right one's name, or its number from 1"
    )


def either_column(source: str, role: str, one: str, other: str) -> SasiError:
    remedy = f"name one with `{role}_column=`" + ", or both to read both" * (role == "text")
    return SasiError(f"{source}: the {role}s could be in {one!r} or in {other!r}; {remedy}")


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


def choose_texts(source: str, sample: Sample, by_content: bool) -> list[str]:
    """The columns of texts, where no option names them. With `by_content`, any words will do."""
    if {"rank", "reasons"} <= set(sample):  # `sasi find` quotes the row's text in its own columns
        others = {x: cells for x, cells in sample.items() if x not in _FINDS_COLUMNS}
        if found := choose_texts(source, others, by_content):
            return found
    texts = {x: {cell for cell in sample[x] if isinstance(cell, str)} for x in sample}
    words = {x: _mean_words(texts[x]) for x in sample}
    titles = all_named(sample, "title")
    context = [x for role in _NO_TEXTS for x in all_named(sample, role)]
    prose = [x for x in sample if words[x] >= _WORDS_IN_PROSE and x not in context]
    candidates = text_candidates(sample)
    # Counts, ids and links are no texts, whatever their heading.
    named = [x for x in candidates if words[x] >= 0.5 or not sample[x]]
    halves = [[x for x in sample if words_of(x) & half and words[x] >= 0.5] for half in _HALVES]
    pair = [x for x in sample if x in halves[0] + halves[1]]
    if all(halves) and pair[1:] and set(pair) & set(prose):
        return [x for x in named if x not in titles + pair and words[x]][:1] + pair
    if candidates and name_key(candidates[0]) == "text" and not _are_numbers(sample[candidates[0]]):
        return candidates[:1]
    if not named:
        found = [x for x in prose if x not in titles] or prose or candidates[:1]
        if by_content and len(found) != 1:
            own = numbered(sample) if numbered(sample)[1:] else list(sample)
            worded = [x for x in own if len(own) == 1 or not _are_numbers(sample[x])]
            found = [x for x in own if x in prose] or worded
        if found[1:] and set(found) <= set(prose):
            raise either_column(source, "text", *found[:2])
        return found if len(found) == 1 else []
    first = next((x for x in named if x in prose), None) or max(named, key=lambda x: words[x] > 0)
    notes = name_key(first) in _MAY_BE_NOTES
    # A title or a column of notes may stand beside the real text, under any heading.
    rivals = prose if first in titles or (notes and first not in prose) else named
    for other in (x for x in rivals if x in prose and x != first):
        if sum(map(len, texts[other])) * (3 if notes else 1) > sum(map(len, texts[first])):
            raise either_column(source, "text", first, other)
    return [first]


def _are_numbers(cells: Sequence[Any]) -> bool:
    return bool(cells) and None not in map(as_number, cells)


def _mean_words(texts: set[str]) -> float:
    return sum(len(_WORD.findall(text[:200])) for text in texts) / max(len(texts), 1)


def heads_like_data(sample: Sample) -> bool:
    """Whether a heading stands in its own column again, but for its digits."""
    shape = partial(re.sub, r"-?\d+(?:[.,]\d+)?", "0")
    if all(is_position(heading) or heading == "column_1" for heading in sample):
        return False  # as pandas numbers columns
    return any(shape(x) in (shape(str(y)[:200]) for y in cells) for x, cells in sample.items())


def lacks_header(sample: Sample, text: str) -> bool:
    """Whether a table's first row, which heads the texts with `text`, may be a row of data."""
    if text in text_candidates(sample):
        return len(sample) > 1 and name_key(text) != "text" and heads_like_data(sample)
    short = len(text.split()) <= 3 and not text.endswith((".", "!"))
    others = {x: cells for x, cells in sample.items() if x != text}
    if not others:
        return not (short and words_of(text) & set(USUAL_NAMES["text"]))
    digit = re.compile(r"\d").search  # a word above dates, ids or numbers is a heading
    above = (y and not digit(x) and all(digit(str(z)) for z in y) for x, y in others.items())
    known = USUAL_KEYS & set(map(name_key, others)) or any(above)
    return heads_like_data(sample) or not (short or known or text.endswith("?"))
