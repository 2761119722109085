"""Match values of many patterns in many texts.

A literal matches that same token, and a slot any token that is not HFW-only. For a pattern of N
components (Tsur, Davidov & Rappoport 2010):

    exact       all N, in order, next to each other                 1
    sparse      all N, in order, other tokens between               alpha
    incomplete  at most n in order, n > 1, one of the n a literal   gamma * n / N
    none        otherwise                                           0

`PatternTree` finds the first kind, and `halves.py` finds n.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, repeat

import numpy as np

from sasi.errors import SasiError
from sasi.patterns.components import (
    ALPHA,
    FIRST_LITERAL,
    GAMMA,
    SLOT,
    SLOT_CODE,
    Coded,
    CodedTexts,
    code_texts,
    split_pattern,
)
from sasi.patterns.halves import Halves

__all__ = ["SLOT", "Matcher"]

WALKS_AT_ONCE = 70_000


class Matcher:
    """Matches a fixed list of patterns, such as `"[company] CW does not"`, against texts."""

    def __init__(
        self,
        patterns: Sequence[str],
        hfw_only: Collection[str] = (),
        alpha: float = ALPHA,
        gamma: float = GAMMA,
    ) -> None:
        if isinstance(patterns, str) or isinstance(hfw_only, str):
            raise SasiError("Matcher takes lists of patterns and of HFW-only words, not a string.")
        if not (0 <= alpha < np.inf and 0 <= gamma < np.inf):
            raise SasiError(f"alpha and gamma must be numbers from 0 up, not {alpha} and {gamma}.")
        self.patterns = list(patterns)
        self.hfw_only = frozenset(hfw_only)
        self.alpha, self.gamma = alpha, gamma
        split = [split_pattern(pattern) for pattern in self.patterns]
        self.literals = list(dict.fromkeys(c for parts in split for c in parts if c != SLOT))
        symbols = {literal: symbol for symbol, literal in enumerate(self.literals)}
        # A token's symbol and, in the lowest bit, whether it fills a slot. Any other token is -1.
        self._tokens = {
            token: symbols.get(token, -1) << 1 | (token not in self.hfw_only)
            for token in chain(self.literals, self.hfw_only)
        }

        coded = [
            tuple(SLOT_CODE if c == SLOT else FIRST_LITERAL + symbols[c] for c in parts)
            for parts in split
        ]
        self._tree = PatternTree(coded)
        self._halves = Halves(coded, FIRST_LITERAL + len(symbols))
        self._sizes = np.array([len(pattern) for pattern in coded], np.uint8)[:, None]
        # The tree reports a pattern that is listed twice under its last number.
        last = {pattern: number for number, pattern in enumerate(coded)}
        self._copies = [(number, last[p]) for number, p in enumerate(coded) if last[p] != number]

        with np.errstate(divide="ignore"):
            self._divisors = (self._sizes / np.float64(gamma)).astype(np.float32)
        # With alpha = gamma, as published, the incomplete value at n = N is the sparse one.
        self._sparse_differs = (self._sizes / self._divisors != np.float32(alpha)).any()

    def match(self, token_lists: Sequence[Sequence[str]]) -> np.ndarray:
        """Match values as float32, texts x patterns."""
        token_lists = list(token_lists)
        if any(issubclass(kind, str | bytes) for kind in set(map(type, token_lists))):
            raise SasiError(
                "match takes a list of tokens for each text, not a string. "
                "For one text, write match([['its', 'tokens']])."
            )
        offsets = np.cumsum([0, *map(len, token_lists)])
        tokens = map(self._tokens.get, chain.from_iterable(token_lists), repeat(-1))
        coded = np.fromiter(tokens, np.int32, offsets[-1])
        return self.match_symbols(coded >> 1, (coded & 1).astype(bool), offsets)

    def match_symbols(
        self, symbols: np.ndarray, fills_slot: np.ndarray, offsets: np.ndarray
    ) -> np.ndarray:
        """The same for texts that lie end to end, text i from `offsets[i]` to `offsets[i + 1]`.

        Each token has its index in `literals` or -1, and whether it fills a slot.
        The result is in column order.
        """
        offsets = np.asarray(offsets, np.intp)
        values = np.empty((len(self.patterns), len(offsets) - 1), np.float32)
        if not values.size:
            return values.T
        cut = list(code_texts(symbols, fills_slot, offsets, self._halves.rows))
        for rows, n in self._halves.largest_n(cut):
            values[rows] = n
            values[rows] /= self._divisors[rows]
            if self._sparse_differs:
                values[rows].put(np.flatnonzero(n == self._sizes[rows]), self.alpha)
        for texts in cut:
            for patterns, found_in in self._tree.matches(texts):
                values.put(patterns * values.shape[1] + found_in + texts.first, 1)
        for copy, original in self._copies:
            values[copy] = values[original]
        return values.T


class PatternTree:
    """Finds exact matches: a prefix tree of the patterns, walked from every token at once.

    It is a double-array trie: `base[node] + code` is a child of `node` if its `parent` says so.
    """

    def __init__(self, patterns: Sequence[Coded]) -> None:
        branches: dict[Coded, set[int]] = {}
        for pattern in patterns:
            for depth, code in enumerate(pattern):
                branches.setdefault(pattern[:depth], set()).add(code)
        bases, cells = _interleave(list(branches.values()))

        # With room for every code at both ends, no look-up leaves the arrays.
        room = max(map(max, patterns), default=0)
        bases, cells = [base + room for base in bases], cells + 2 * room
        self._base = np.zeros(cells, np.intp)
        self._parent = np.full(cells, -1)
        self._pattern = np.full(cells, -1)
        nodes: dict[Coded, int] = {(): 0}
        for (prefix, codes), base in zip(branches.items(), bases, strict=True):
            self._base[nodes[prefix]] = base
            for code in codes:
                nodes[(*prefix, code)] = base + code
                self._parent[base + code] = nodes[prefix]
        self._pattern[[nodes[pattern] for pattern in patterns]] = range(len(patterns))
        self._sizes = set(map(len, patterns))
        # At each depth, the lines of `CodedTexts.codes` that can lead on.
        kinds = [
            {pattern[depth] == SLOT_CODE for pattern in patterns if depth < len(pattern)}
            for depth in range(max(self._sizes, default=0))
        ]
        self._lines = [slice(int(min(kind)), max(kind) + 1) for kind in kinds]

    def matches(self, texts: CodedTexts) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Arrays of pattern numbers and text numbers, with an entry for each occurrence."""
        for first in range(0, len(texts.text_of), WALKS_AT_ONCE):
            at = np.arange(first, min(first + WALKS_AT_ONCE, len(texts.text_of)))
            nodes = np.zeros(len(at), np.intp)
            for size, lines in enumerate(self._lines, 1):
                # A walk forks at a token that is both a literal and fit for a slot.
                children = texts.codes[lines].take(at, axis=1, mode="wrap")
                children += self._base.take(nodes, mode="wrap")
                alive = (self._parent.take(children, mode="wrap") == nodes).ravel().nonzero()[0]
                if not len(alive):
                    break
                nodes, at = children.take(alive, mode="wrap"), at.take(alive, mode="wrap")
                if size in self._sizes:
                    patterns = self._pattern.take(nodes)
                    whole = (patterns >= 0).nonzero()[0]
                    yield patterns.take(whole), texts.text_of.take(at.take(whole))
                at += 1


def _interleave(branches: list[set[int]]) -> tuple[list[int], int]:
    """For each set of codes, the first base at which its cells are free; and the cells needed."""
    bases = []
    taken = 1  # a bit for each cell; cell 0 is the root
    for codes in branches:
        lowest = min(codes)
        clashes = 0  # the cells where the lowest code cannot go
        for code in codes:
            clashes |= taken >> (code - lowest)
        cell = (~clashes & (clashes + 1)).bit_length() - 1
        taken |= sum(1 << (code - lowest) for code in codes) << cell
        bases.append(cell - lowest)
    return bases, taken.bit_length()
