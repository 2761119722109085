"""Replaces names with the tags [product], [company], [title] and [author]."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sasi.errors import SasiError
from sasi.stored import Stored
from sasi.text import tokens as token
from sasi.text.hashing import MULTIPLIER, IdIndex, hash_spans, word_ids
from sasi.text.ragged import offsets_of, row_counts, spread
from sasi.text.tokeniser import tokenise
from sasi.text.tokens import Tokens

# Later columns win: "Garmin" is the company, though the listing names it too.
NAME_COLUMNS = {
    "product": token.PRODUCT,
    "book": token.TITLE,
    "company": token.COMPANY,
    "author": token.AUTHOR,
}

# Words that stand in many listings and titles, and name nothing by themselves.
_ORDINARY_WORDS = """
a about after all amazing an and any are as at bad be beautiful before best better big book
books but buy by can cd co do does don't dvd easy edition every excellent first for from fun get
go good great had has have he her here his how i i'm if in inc into is it it's its just last
life like little love ltd make me more most much my never new nice no not nothing now of oh on
once one only or our out over perfect read real really see she so some super thank thanks that
the their then there these they this time to too two up us very was we well what when where who
why will with without wonderful worst wow yes you your
"""
_ORDINARY = IdIndex(word_ids(_ORDINARY_WORDS.split()))
_SENTENCE_ENDS = IdIndex(word_ids([".", "!", "?", "...", "!!", "!!!"]))


@dataclass
class Entities(Stored, name="entities", saves="names"):
    """Names that are replaced in every text, where they stand whole."""

    names: dict[str, str]  # each name's kind: a key of NAME_COLUMNS

    def __post_init__(self) -> None:
        for name, kind in self.names.items():
            if kind not in NAME_COLUMNS:
                kinds = ", ".join(NAME_COLUMNS)
                raise SasiError(f"the name {name!r} has the kind {kind!r}; use one of {kinds}")

    @cached_property
    def _by_length(self) -> list[tuple[int, IdIndex, np.ndarray]]:
        names = tokenise(list(self.names))
        ids = hash_spans(names.words, names.offsets[:-1], names.offsets[1:])
        kinds = np.array([NAME_COLUMNS[kind] for kind in self.names.values()], np.uint8)
        return [
            (length, IdIndex(ids[names.lengths == length]), kinds[names.lengths == length])
            for length in sorted(set(names.lengths.tolist()) - {0})
        ]

    def mark(self, tokens: Tokens, tags: np.ndarray) -> None:
        room = tokens.offsets[1:].repeat(tokens.lengths) - np.arange(len(tags))
        for length, index, kinds in self._by_length:
            starts = (room >= length).nonzero()[0]
            found = index.find(hash_spans(tokens.words, starts, starts + length))
            starts, found = starts[found >= 0], found[found >= 0]
            tags[spread(starts, np.full(len(starts), length))] = kinds[found].repeat(length)


def tag_names(
    tokens: Tokens, columns: Mapping[str, Sequence[str]], entities: Entities | None = None
) -> Tokens:
    """Turn each run of name words into one tag. `columns` gives each row's own names."""
    tags = np.zeros(len(tokens.words), np.uint8)
    for column, kind in NAME_COLUMNS.items():
        if column in columns:
            tags[_mentions(tokens, columns[column], any_case=column != "product")] = kind
    if entities:
        entities.mark(tokens, tags)
    return _merge(tokens, tags) if tags.any() else tokens


def _mentions(tokens: Tokens, names: Sequence[str], any_case: bool) -> np.ndarray:
    """The tokens that spell part of their own row's name.

    A listing title never stands whole in a review, so any run of its words counts, from the
    first distinctive one to the last: a word that is not ordinary and is written as a name.
    """
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    listings = tokenise(list(numbers))
    number_of_row = np.array([numbers[name] for name in names], np.uint64)
    keys = listings.words + listings.rows.astype(np.uint64) * MULTIPLIER
    known, first_seen = np.unique(keys, return_index=True)
    found = IdIndex(known).find(tokens.words + number_of_row.repeat(tokens.lengths) * MULTIPLIER)
    at = ((found >= 0) & (tokens.kinds == token.WORD)).nonzero()[0]
    source = first_seen[found[at]]

    opens_text = at == tokens.offsets[tokens.rows[at]]
    run = np.cumsum(opens_text | (np.diff(at, prepend=-2) > 1))
    # Any word is capitalised at the start of a sentence; there only the brand is a name.
    opens_sentence = opens_text | (_SENTENCE_ENDS.find(tokens.words[at - 1]) >= 0)
    is_brand = source == listings.offsets[listings.rows[source]]
    capitalised = tokens.cases[at] != token.LOWER
    as_name = capitalised & (~opens_sentence | is_brand | (np.bincount(run)[run] > 1))
    as_name |= _is_model_number(listings)[source]
    if any_case:  # "dan brown", but not "brown"
        as_name |= capitalised | (np.bincount(run)[run] == listings.lengths[listings.rows[source]])
    long_enough = tokens.ends[at] - tokens.starts[at] > 1
    distinctive = as_name & long_enough & (_ORDINARY.find(tokens.words[at]) < 0)

    _, first, count = np.unique(run[distinctive], return_index=True, return_counts=True)
    starts, lasts = at[distinctive][first], at[distinctive][first + count - 1]
    return spread(starts, lasts - starts + 1)


def _is_model_number(listings: Tokens) -> np.ndarray:
    """Words such as K200, which are names in any case."""
    spans = zip(
        listings.rows.tolist(), listings.starts.tolist(), listings.ends.tolist(), strict=True
    )
    words = (listings.texts[row][start:end] for row, start, end in spans)
    return np.array(
        [word[0].isalpha() and word.isalnum() and not word.isalpha() for word in words], bool
    )


def _merge(tokens: Tokens, tags: np.ndarray) -> Tokens:
    continues = np.zeros(len(tags) + 1, bool)
    continues[1:-1] = (tags[1:] > 0) & (tags[1:] == tags[:-1])
    continues[tokens.offsets] = False
    first, last = ~continues[:-1], ~continues[1:]
    return replace(
        tokens,
        offsets=offsets_of(row_counts(first, tokens.offsets)),
        words=np.where(tags > 0, token.TAG_IDS.take(tags), tokens.words)[first],
        kinds=np.where(tags > 0, tags, tokens.kinds)[first],
        cases=tokens.cases[first],
        starts=tokens.starts[first],
        ends=tokens.ends[last],
    )
