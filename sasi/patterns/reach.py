"""How far each text must be read to match a given number of some components.

The answers to one such question, one for each text, are a row. Equal recipes share a row, so
patterns that begin or end alike cost little. Reading from a text's end is reading its mirror
image, whose codes are shifted by `codes`.
"""

from functools import cached_property, reduce
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sasi.patterns.components import SLOT_CODE, Coded, CodedTexts, chunks

# The rows without a recipe: no token at all; FIRST + code, up to the first such literal.
START, FIRST = 0, 1

# Plain rows are shared more widely than merged ones, but each costs tests of its own.
UNMERGED_ROWS = 2


class PartialMatch(NamedTuple):
    """A way to match some of a run's components."""

    components: int
    has_literal: bool
    row: int


class ReachRecipes:
    """How each row follows from earlier ones. Steps take the odd stages, choices the even."""

    def __init__(self, codes: int) -> None:
        self.codes = codes
        self.steps: dict[tuple[int, int], int] = {}  # (code, row): read on to that component
        self.choices: dict[tuple[int, int], int] = {}  # (row, row): whichever ends earlier
        self.stages = [0] * (FIRST + 2 * codes)  # a row needs only rows of lower stages
        self._parts: dict[tuple[Coded, bool], list[PartialMatch]] = {}

    def parts(self, run: Coded, mirrored: bool) -> list[PartialMatch]:
        """Every way to match some of the run's components in order, from none to all."""
        if not run:
            return [PartialMatch(0, False, START)]
        if (run, mirrored) not in self._parts:
            last = run[-1]
            rows: dict[tuple[int, bool], set[int]] = {}
            for components, has_literal, row in self.parts(run[:-1], mirrored):
                rows.setdefault((components, has_literal), set()).add(row)
                with_last = components + 1, has_literal or last != SLOT_CODE
                rows.setdefault(with_last, set()).add(self._step(row, last, mirrored))
            self._parts[run, mirrored] = [
                PartialMatch(*kind, row)
                for kind in rows
                for row in self._merged(sorted(rows[kind]))
            ]
        return self._parts[run, mirrored]

    def _step(self, row: int, code: int, mirrored: bool) -> int:
        shifted = code + mirrored * self.codes
        if row == START and code != SLOT_CODE:
            return FIRST + shifted
        return self._row(self.steps, (shifted, row), (self.stages[row] + 1) | 1)

    def _merged(self, rows: list[int]) -> list[int]:
        return rows if len(rows) <= UNMERGED_ROWS else [reduce(self._earlier, rows)]

    def _earlier(self, one: int, other: int) -> int:
        stage = (max(self.stages[one], self.stages[other]) | 1) + 1
        return self._row(self.choices, (one, other), stage)

    def _row(self, recipes: dict[tuple[int, int], int], recipe: tuple[int, int], stage: int) -> int:
        if recipe not in recipes:
            recipes[recipe] = len(self.stages)
            self.stages.append(stage)
        return recipes[recipe]


class Reach:
    """Follows finished recipes, a stage at a time."""

    def __init__(self, recipes: ReachRecipes) -> None:
        self._codes = codes = recipes.codes
        # (stage, kind, operand, source, row). An operand is a code, or in a choice the other row.
        work = [
            (recipes.stages[row], "slot" if code % codes == SLOT_CODE else "literal", code, at, row)
            for (code, at), row in recipes.steps.items()
        ]
        work += [(recipes.stages[row], "choice", *two, row) for two, row in recipes.choices.items()]
        work.sort()
        # Rows are stored in the order in which they are worked out; `place` says where.
        self.place = np.arange(len(recipes.stages))
        self.place[[row for *_, row in work]] = range(FIRST + 2 * codes, len(recipes.stages))
        self._stages = []
        for (_, kind), group in groupby(work, key=lambda recipe: recipe[:2]):
            operands, sources, rows = np.array([recipe[2:] for recipe in group]).T.copy()
            if kind == "choice":
                operands = self.place[operands]
            targets = slice(self.place[rows[0]], self.place[rows[-1]] + 1)
            self._stages.append((kind, self.place[sources], operands, targets))

    def tokens_read(self, texts: CodedTexts) -> np.ndarray:
        """Rows x texts, in the narrowest type. With no such alignment: the text's length + 1."""
        reader = _Reader(texts, self._codes, len(self.place))
        read = reader.read
        for kind, sources, operands, targets in self._stages:
            results = read[targets]
            for rows in chunks(len(results), 6 * read[0].nbytes):
                source = read.take(sources[rows], axis=0)
                if kind == "choice":
                    np.minimum(source, read.take(operands[rows], axis=0), out=results[rows])
                elif kind == "slot":
                    reader.to_slot(source, operands[rows], results[rows])
                else:
                    reader.to_literal(source, operands[rows], results[rows])
        return read


class _Reader:
    """Advances from a position in each text to the next token that matches a component."""

    def __init__(self, texts: CodedTexts, codes: int, rows: int) -> None:
        self._texts, self._codes = texts, codes
        self._width = int(texts.lengths.max()) + 2
        self._past = (texts.lengths + 1).astype(np.min_scalar_type(self._width - 1))
        count = len(self._past)
        # For each place, its number in its text, and in the text's mirror image.
        forward = np.arange(len(texts.text_of)) - texts.starts.take(texts.text_of)
        self._numbers = np.empty((2, len(forward)), self._past.dtype)
        self._numbers[0] = forward
        self._numbers[1] = self._past.take(texts.text_of) - self._numbers[0]

        self.read = np.empty((rows, count), self._past.dtype)
        self._firsts = self.read[FIRST : FIRST + 2 * codes]
        self.read[START], self._firsts[:] = 0, self._past
        at = (texts.codes[0] > 0).nonzero()[0]
        cells = texts.codes[0].take(at) * count + texts.text_of.take(at)
        self._cells = np.concatenate([cells, cells + codes * count])  # of `_firsts`
        self._found = self._numbers.take(at, axis=1).ravel()
        np.minimum.at(self._firsts.ravel(), self._cells, self._found)
        self._lasts = self._past - np.concatenate([self._firsts[codes:], self._firsts[:codes]])

    def to_literal(self, source: np.ndarray, codes: np.ndarray, out: np.ndarray) -> None:
        """Mostly the literal's first token is still ahead, or its last is behind."""
        first = self._firsts.take(codes, axis=0)
        behind = first <= source
        np.maximum(first, behind.view(np.uint8) * self._past, out=out)
        behind &= source < self._lasts.take(codes, axis=0)
        if len(between := behind.ravel().nonzero()[0]):
            count = source.shape[1]
            rows = between // count
            keys = (between + (codes.take(rows) - rows) * count) * self._width
            asked = (keys + source.take(between)).astype(self._repeats.dtype)
            found = self._repeats.take(self._repeats.searchsorted(asked, "right"))
            out.put(between, found - keys)

    @cached_property
    def _repeats(self) -> np.ndarray:
        """A literal's tokens after its first in a text, as sorted keys: literal, text, number."""
        again = (self._firsts.take(self._cells) != self._found).nonzero()[0]
        keys = self._cells.take(again) * self._width + self._found.take(again)
        return np.sort(keys.astype(np.min_scalar_type(self._firsts.size * self._width)))

    def to_slot(self, source: np.ndarray, codes: np.ndarray, out: np.ndarray) -> None:
        starts, following = self._slots
        places = starts.take(codes // self._codes, axis=0)
        places += source
        following.take(places, out=out, mode="wrap")  # the fastest mode

    @cached_property
    def _slots(self) -> tuple[np.ndarray, np.ndarray]:
        """For the texts and then their mirror images: where each starts, and what follows a place:
        the number of the next token that fills a slot."""
        texts = self._texts
        fills = texts.codes[1] > 0
        stops = np.concatenate([fills, fills[::-1]])
        numbers = np.concatenate([self._numbers[0], self._numbers[1, ::-1]])
        starts = np.array([texts.starts, len(stops) - 1 - texts.starts - self._past])
        ends = starts + self._past
        stops[ends] = True
        following = numbers.compress(stops).take(stops.cumsum(), mode="clip")
        following[ends] = self._past
        return starts, following
