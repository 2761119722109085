"""Which tokens of one text a pattern matched, for explanations."""

from typing import Literal, NamedTuple

import numpy as np

from sasi.patterns.components import ALPHA, GAMMA, SLOT, split_pattern
from sasi.text.hashing import word_ids

Kind = tuple[int, bool]  # how many components are matched, and whether one is a literal


class Alignment(NamedTuple):
    """The kind of match, its value, and the positions of the matched tokens."""

    kind: Literal["exact", "sparse", "incomplete", "none"]
    value: float
    positions: tuple[int, ...]


def align(
    pattern: str,
    symbols: np.ndarray,
    fills_slot: np.ndarray,
    alpha: float = ALPHA,
    gamma: float = GAMMA,
) -> Alignment:
    """The pattern's best match among a text's word ids; of equals, the first most compact."""
    components = split_pattern(pattern)
    size = len(components)
    slots = fills_slot.nonzero()[0]
    found: dict[Kind, np.ndarray] = {}
    for component, symbol in zip(components, word_ids(components), strict=True):
        places = slots if component == SLOT else (symbols == symbol).nonzero()[0]
        if len(places):
            found = _with_component(found, places, component != SLOT)

    kinds = [(n, has_literal) for n, has_literal in found if n == size or (n > 1 and has_literal)]
    if not kinds:
        return Alignment("none", 0.0, ())
    lines = found[max(kinds)]
    best = tuple(lines[(lines[:, -1] - lines[:, 0]).argmin()].tolist())
    if len(best) < size:
        return Alignment("incomplete", gamma * len(best) / size, best)
    if best[-1] - best[0] < size:
        return Alignment("exact", 1.0, best)
    return Alignment("sparse", alpha, best)


def _with_component(
    found: dict[Kind, np.ndarray], places: np.ndarray, is_literal: bool
) -> dict[Kind, np.ndarray]:
    """The alignments of each kind, a line of positions each, after one more component."""
    parts = {(1, is_literal): [places[:, None]]}
    for (count, has_literal), lines in found.items():
        following = places.searchsorted(lines[:, -1], "right")
        if going_on := following.searchsorted(len(places)):
            longer = np.concatenate([lines[:going_on], places[following[:going_on], None]], axis=1)
            parts.setdefault((count + 1, has_literal or is_literal), []).append(longer)
    for kind, lines in found.items():
        parts.setdefault(kind, []).append(lines)
    return {kind: _worth_extending(some) for kind, some in parts.items()}


def _worth_extending(parts: list[np.ndarray]) -> np.ndarray:
    """In the order of their ends, the alignments that start later than all before them."""
    if len(parts) == 1:
        return parts[0]
    lines = np.concatenate(parts)
    lines = lines.take(lines[:, -1].argsort(kind="stable"), axis=0)
    later = np.ones(len(lines), bool)
    np.greater(lines[1:, 0], np.maximum.accumulate(lines[:-1, 0]), out=later[1:])
    return lines.compress(later, axis=0)
