"""What a pattern is made of, and how the matcher holds patterns and texts as numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sasi.errors import SasiError

SLOT = "CW"
ALPHA = 0.1
GAMMA = 0.1
MAX_COMPONENTS = 64

# A component's code. Literals count up from FIRST_LITERAL, and no component is NO_CODE.
NO_CODE, SLOT_CODE, FIRST_LITERAL = 0, 1, 2
Coded = tuple[int, ...]

# The work is cut into pieces that fit the processor's caches.
PIECE_TEXTS = 256, 1024  # fewer when each text needs many rows
PIECE_CELLS = 1 << 22
PIECE_TOKENS = 60_000
CHUNK_BYTES = 1 << 20


def split_pattern(pattern: str) -> tuple[str, ...]:
    """The pattern's components: literal tokens and slots."""
    components = tuple(pattern.split())
    if not components:
        raise SasiError(f"A pattern is empty. Write tokens and slots, such as 'not {SLOT} much'.")
    if len(components) > MAX_COMPONENTS:
        raise SasiError(
            f"The pattern that starts {' '.join(components[:6])!r} has {len(components):,} "
            f"components, and the limit is {MAX_COMPONENTS}. Shorten it."
        )
    return components


class CodedTexts(NamedTuple):
    """Some texts, end to end, each between two gaps that match nothing."""

    first: int  # the number of the first text
    codes: np.ndarray  # 2 x places: the literal that a token matches, and the slot, or NO_CODE
    text_of: np.ndarray  # for each place
    starts: np.ndarray  # for each text, the place of the gap before it
    lengths: np.ndarray


def code_texts(
    symbols: np.ndarray, fills_slot: np.ndarray, offsets: np.ndarray, rows: int
) -> Iterator[CodedTexts]:
    """Runs of whole texts; in eights, so that a bit for each text fills whole bytes.

    `rows` is how many numbers will be worked out for each text.
    """
    most = min(max(PIECE_TEXTS[0], PIECE_CELLS // rows), PIECE_TEXTS[1])
    first = 0
    while first < len(offsets) - 1:
        fitting = int(offsets.searchsorted(offsets[first] + PIECE_TOKENS, "right")) - 1 - first
        end = min(first + max(8, min(fitting + 7, most) // 8 * 8), len(offsets) - 1)
        tokens = slice(offsets[first], offsets[end])
        lengths = offsets[first + 1 : end + 1] - offsets[first:end]
        numbers = np.arange(end - first)
        text_of = numbers.repeat(lengths + 2)
        starts = offsets[first:end] - offsets[first] + 2 * numbers
        is_token = np.ones(len(text_of), bool)
        is_token[starts] = is_token[starts + lengths + 1] = False
        codes = np.full((2, len(text_of)), NO_CODE)
        codes[0][is_token] = (symbols[tokens] + np.intp(FIRST_LITERAL)) * (symbols[tokens] >= 0)
        codes[1][is_token] = fills_slot[tokens]
        yield CodedTexts(first, codes, text_of, starts, lengths)
        first = end


def chunks(rows: int, row_bytes: int) -> Iterator[slice]:
    """Slices of so few rows that a series of operations on them stays in the cache."""
    step = max(1, CHUNK_BYTES // row_bytes)
    for first in range(0, rows, step):
        yield slice(first, first + step)
