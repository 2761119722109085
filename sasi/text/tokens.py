"""A batch of tokenised texts, as flat arrays that every view, fold and round reuses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np

from sasi.text.characters import CAPITAL, fold
from sasi.text.hashing import hash_spans, word_ids
from sasi.text.ragged import lengths_of, offsets_of, row_counts, take_rows

# Kinds of token. From PUNCTUATION on they are always and only HFWs; from LINK on, tags.
WORD, PUNCTUATION, SMILEY, LINK, USER, HASHTAG, PRODUCT, COMPANY, TITLE, AUTHOR = range(10)
TAGS = (
    "",
    "",
    "",
    *["[link]", "[user]", "[hashtag]", "[product]", "[company]", "[title]", "[author]"],
)
TAG_IDS = word_ids(TAGS)

LOWER, CAPITALISED, ALL_CAPITALS = range(3)

# "!!!!!!" is the same token as "!!!".
LONGEST_PUNCTUATION = 3

_fold_word = lru_cache(maxsize=4096)(fold)

_PER_TOKEN = ("words", "kinds", "cases", "starts", "ends")


@dataclass(frozen=True)
class Tokens:
    texts: list[str]  # cleaned
    offsets: np.ndarray  # text i has the tokens offsets[i]:offsets[i + 1]
    words: np.ndarray  # the id of each token's folded spelling; a hashtag keeps its own word
    kinds: np.ndarray
    cases: np.ndarray
    starts: np.ndarray  # where each token stands in its text
    ends: np.ndarray
    characters: np.ndarray  # folded, with the CAPITAL flag; one space between and around words
    character_offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def lengths(self) -> np.ndarray:
        return lengths_of(self.offsets)

    @cached_property
    def rows(self) -> np.ndarray:
        """The text that each token belongs to."""
        return np.arange(len(self)).repeat(self.lengths)

    @cached_property
    def symbols(self) -> np.ndarray:
        """The ids that patterns see, with a tag's id in place of what it stands for."""
        return np.where(self.kinds >= LINK, TAG_IDS.take(self.kinds), self.words)

    @cached_property
    def edged_offsets(self) -> np.ndarray:
        return self.offsets + np.arange(0, 2 * len(self.offsets), 2)

    @cached_property
    def _edged_sources(self) -> np.ndarray:
        """For each place between and at the edges, its token; the edges count as two more."""
        count, offsets = len(self.words), self.edged_offsets
        before = np.arange(1, 2 * len(self), 2).repeat(lengths_of(offsets))
        sources = np.arange(len(before)) - before
        sources[offsets[:-1]], sources[offsets[1:] - 1] = count, count + 1
        return sources

    def with_edges(self, values: np.ndarray, start: object, end: object) -> np.ndarray:
        """One value a token, with `start` before each text and `end` after it."""
        edges = np.array([start, end], values.dtype)
        return np.concatenate([values, edges]).take(self._edged_sources)

    @cached_property
    def capitals(self) -> np.ndarray:
        """The places of the capital letters in `characters`."""
        return (self.characters >= CAPITAL).nonzero()[0]

    @cached_property
    def token_of_character(self) -> np.ndarray:
        """For each of `characters`, its token; a space belongs to the token before it."""
        sizes = [
            1 if kind == LINK else len("".join(self.texts[row][start:end].split()))
            for kind, row, start, end in zip(
                self.kinds, self.rows, self.starts, self.ends, strict=True
            )
        ]
        shown = np.cumsum(self.characters != ord(" "))
        return np.cumsum(sizes).searchsorted(shown).clip(max=len(sizes) - 1)

    @property
    def names_replaced(self) -> int:
        return int(np.count_nonzero(self.kinds >= PRODUCT))

    def spans(self, tokens: Iterable[int]) -> tuple[tuple[int, int], ...]:
        return tuple((int(self.starts[token]), int(self.ends[token])) for token in tokens)

    def fingerprints(self) -> np.ndarray:
        """One id a text, shared by copies that differ in case, punctuation, links or mentions.

        Names count as tags here, so compare tokens that were made without them.
        """
        telling = (self.kinds == WORD) | (self.kinds == HASHTAG)
        telling |= (row_counts(telling, self.offsets) == 0).repeat(self.lengths)
        offsets = offsets_of(row_counts(telling, self.offsets))
        return hash_spans(self.words[telling], offsets[:-1], offsets[1:])

    def spell(self, token: int, tagged: bool = True) -> str:
        """A token as patterns write it or, if not `tagged`, as the word views know it."""
        kind = self.kinds[token]
        if kind >= LINK and (tagged or kind != HASHTAG):
            return TAGS[kind]
        spelling = _fold_word(self.texts[self.rows[token]][self.starts[token] : self.ends[token]])
        if kind == HASHTAG:
            return spelling[1:]
        return spelling[:LONGEST_PUNCTUATION] if kind == PUNCTUATION else spelling

    def spellings(self, row: int) -> list[str]:
        return [self.spell(token) for token in range(*self.offsets[row : row + 2])]

    def take(self, rows: np.ndarray) -> "Tokens":
        tokens, offsets = take_rows(self.offsets, rows)
        characters, character_offsets = take_rows(self.character_offsets, rows)
        return Tokens(
            texts=[self.texts[row] for row in rows.tolist()],
            offsets=offsets,
            characters=self.characters.take(characters),
            character_offsets=character_offsets,
            **{name: getattr(self, name).take(tokens) for name in _PER_TOKEN},
        )

    @staticmethod
    def join(parts: Sequence["Tokens"]) -> "Tokens":
        if len(parts) == 1:
            return parts[0]
        fields = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in (*_PER_TOKEN, "characters")
        }
        for name in ("offsets", "character_offsets"):
            fields[name] = offsets_of(np.concatenate([lengths_of(getattr(p, name)) for p in parts]))
        return Tokens(texts=list(chain.from_iterable(part.texts for part in parts)), **fields)
