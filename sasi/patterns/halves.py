"""The largest n: how many of a pattern's components a text holds in order, one being a literal.

A pattern is cut into a head and a tail. A text holds a components of the head and b of the tail
if the tokens read from its start for the one, and from its end for the other, do not overlap.
That test compares two small numbers, whatever the text's length, and many patterns share it.
From there on a text is one bit, and a byte serves eight.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, product

import numpy as np

from sasi.patterns.components import SLOT_CODE, Coded, CodedTexts, chunks
from sasi.patterns.reach import START, Reach, ReachRecipes

TEST_COST = 0.1  # in steps


class Halves:
    """Finds the largest n of every pattern; 0 where it is below 2."""

    def __init__(self, patterns: Sequence[Coded], codes: int) -> None:
        recipes = ReachRecipes(codes)
        proofs = {
            (number, k): tests
            for number, (head, tail) in enumerate(_cut(patterns))
            for k, tests in _proofs(head, tail, recipes).items()
        }
        tests = {test: row for row, test in enumerate(sorted(set(chain(*proofs.values()))))}
        self._reach = Reach(recipes)
        self.rows = len(recipes.stages)
        self._heads = self._reach.place[[head for head, _ in tests]]
        self._tails = self._reach.place[[tail for _, tail in tests]]
        self._at_least = Fold(
            np.bitwise_or, [[tests[test] for test in any_of] for any_of in proofs.values()]
        )

        # As n counts up, its binary digit d flips at each multiple of 2 ** d. The lowest digit
        # starts at 3, since n is never 1.
        place = dict(zip(proofs, self._at_least.place.tolist(), strict=True))
        self._digit_count = max(map(len, patterns), default=1).bit_length()
        flips = [
            [place[number, k] for k in range(2**d if d else 3, len(pattern) + 1, 2**d)]
            for d in range(self._digit_count)
            for number, pattern in enumerate(patterns)
        ]
        self._digits = Fold(np.bitwise_xor, flips)

    def largest_n(self, pieces: Sequence[CodedTexts]) -> Iterator[tuple[slice, np.ndarray]]:
        """A few patterns at a time: which they are, and their n as patterns x texts."""
        texts = sum(len(piece.lengths) for piece in pieces)
        bits = np.empty((self._digits.rows, (texts + 7) // 8), np.uint8)  # one for each text
        for piece in pieces:
            found = self._digits(self._at_least(self._passed(piece)))
            bits[:, piece.first // 8 :][:, : found.shape[1]] = found

        places = self._digits.place.reshape(self._digit_count, -1)
        for patterns in chunks(places.shape[1], 5 * texts):
            *lower, highest = bits.take(places[:, patterns], axis=0)
            while lower and not highest.any():
                highest = lower.pop()
            n = np.unpackbits(highest)
            for digit in reversed(lower):
                n += n
                n += np.unpackbits(digit)
            yield patterns, n.reshape(len(highest), -1)[:, :texts]

    def _passed(self, piece: CodedTexts) -> np.ndarray:
        """For each test, a bit for each text: set if the head's part ends before the tail's."""
        read = self._reach.tokens_read(piece)
        unread = (piece.lengths + 1).astype(read.dtype) - read  # plus 1, to stay unsigned
        if missing := -len(piece.lengths) % 8:
            filler = np.zeros((len(read), missing), read.dtype)
            read, unread = (np.concatenate([rows, filler], axis=1) for rows in (read, unread))
        passed = np.empty((len(self._heads), read.shape[1] // 8), np.uint8)
        for tests in chunks(len(passed), 3 * read[0].nbytes):
            apart = read.take(self._heads[tests], axis=0) < unread.take(self._tails[tests], axis=0)
            passed[tests] = np.packbits(apart).reshape(len(apart), -1)
        return passed


def _cut(patterns: Sequence[Coded]) -> list[tuple[Coded, Coded]]:
    """Each pattern's head and mirrored tail: about equal, and shared with many other patterns."""

    def runs(pattern: Coded, at: int) -> list[tuple[bool, Coded]]:
        """The beginnings of the head and of the tail that take steps to read."""
        halves = (False, pattern[:at]), (True, pattern[at:][::-1])
        return [(side, half[:end]) for side, half in halves for end in range(2, len(half) + 1)]

    # From the middle, each cut moves to where the other patterns' cuts leave it least to do.
    middles = [runs(pattern, (len(pattern) + 1) // 2) for pattern in patterns]
    users = Counter(chain.from_iterable(middles))
    cuts = []
    for pattern, middle in zip(patterns, middles, strict=True):
        users.subtract(middle)
        size = len(pattern)
        near_middle = range(max(1, size // 2 - 1), min(size, (size + 1) // 2 + 1) + 1)
        _, at, chosen = min(
            (
                sum((len(run[1]) - 1) / (1 + users[run]) ** 2 for run in needed)
                + TEST_COST * at * (size - at),
                at,
                needed,
            )
            for at in near_middle
            for needed in [runs(pattern, at)]
        )
        users.update(chosen)
        cuts.append((pattern[:at], pattern[at:][::-1]))
    return cuts


def _proofs(head: Coded, tail: Coded, recipes: ReachRecipes) -> dict[int, list[tuple[int, int]]]:
    """For each k from 2, the pairs of rows that show n >= k if any one of them does not overlap."""
    proofs: dict[int, list[tuple[int, int]]] = {k: [] for k in range(2, len(head + tail) + 1)}
    if set(head + tail) == {SLOT_CODE}:  # no incomplete match, so n is all or nothing
        return dict.fromkeys(proofs, [(max(recipes.parts(head + tail, False)).row, START)])
    for front, back in product(recipes.parts(head, False), recipes.parts(tail, True)):
        k = front.components + back.components
        if k > 1 and (front.has_literal or back.has_literal):
            proofs[k].append((front.row, back.row))
    return proofs


class Fold:
    """Combines the rows named by each of many short lists: all first rows, then all second, ..."""

    def __init__(self, operation: np.ufunc, lists: Sequence[list[int]]) -> None:
        self._operation = operation
        longest_first = np.argsort([-len(rows) for rows in lists], kind="stable")
        columns: list[list[int]] = [[] for _ in range(max(map(len, lists), default=0))]
        for number in longest_first.tolist():
            for column, row in zip(columns, lists[number], strict=False):
                column.append(row)
        self._columns = [np.array(column) for column in columns]
        # The row of the result that each list gets. The empty ones share the last.
        self.rows = 1 + sum(map(bool, lists))
        self.place = np.minimum(longest_first.argsort(), self.rows - 1)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        folded = np.empty((self.rows, rows.shape[1]), rows.dtype)
        folded[-1] = 0
        for column in self._columns[:1]:
            rows.take(column, axis=0, out=folded[:-1], mode="wrap")  # unbuffered in this mode
        for column in self._columns[1:]:
            so_far = folded[: len(column)]
            self._operation(so_far, rows.take(column, axis=0), out=so_far)
        return folded
