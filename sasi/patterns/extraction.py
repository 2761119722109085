"""Finds the patterns of a set of texts, with their exact matches, and selects among them.

A pattern is a run of tokens with 2-6 HFWs and 1-6 slots that starts and ends with an HFW.
All runs grow together, a token at a time, and one that too few groups share stops growing.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sasi.data.labels import LEVELS
from sasi.data.targets import Targets
from sasi.patterns.components import SLOT
from sasi.patterns.stream import END_ID, START, START_ID, Stream
from sasi.text.hashing import MULTIPLIER, mix

MOST_HFWS = 6
MOST_SLOTS = 6

# A text is read twice: with the band words as HFWs, and with them as slots.
_BAND_AS_HFW, _BAND_AS_SLOT = np.uint8(1), np.uint8(2)


@dataclass(frozen=True)
class Candidates:
    stream: Stream
    matches: sparse.csr_array  # patterns x texts, true at an exact match
    groups: np.ndarray  # how many groups each pattern occurs in
    starts: np.ndarray  # one place in the stream where it occurs,
    lengths: np.ndarray  # its number of components,
    slots: np.ndarray  # and a bit for each that is a slot

    def __len__(self) -> int:
        return len(self.starts)

    def spell(self, pattern: int) -> str:
        start, slots = int(self.starts[pattern]), int(self.slots[pattern])
        return " ".join(
            SLOT if slots >> place & 1 else self.stream.spell(start + place)
            for place in range(self.lengths[pattern])
        )


def extract(stream: Stream, groups: np.ndarray, fewest_groups: int = 2) -> Candidates:
    """The patterns that occur in enough groups. `groups` numbers each text's group."""
    in_band = stream.is_hfw & stream.is_cw
    text_ends = stream.offsets[1:][stream.rows]
    group_count = int(groups.max(initial=0)) + 1

    # One entry for each growing run. A band word splits a run in two, so mixed readings are
    # followed too: they count as matches, though only the two pure readings propose patterns.
    starts = stream.hfw_places
    ids = stream.symbols[starts]
    slots = np.zeros(len(starts), np.uint16)
    readings = np.where(in_band[starts], _BAND_AS_HFW, _BAND_AS_HFW | _BAND_AS_SLOT)

    found = []
    for place in range(1, MOST_HFWS + MOST_SLOTS):
        inside = starts + place < text_ends[starts]
        at = np.where(inside, starts + place, 0)
        slot_count = np.bitwise_count(slots)
        room = inside & (place - slot_count < MOST_HFWS)
        literal = (room & stream.is_hfw[at]).nonzero()[0]
        slot = (room & stream.is_cw[at] & (slot_count < MOST_SLOTS)).nonzero()[0]
        runs = np.concatenate([literal, slot])
        is_slot = np.arange(len(runs)) >= len(literal)
        starts, at, readings = starts[runs], at[runs], readings[runs]
        ids = mix(ids[runs] * MULTIPLIER + stream.symbols[at] * ~is_slot)
        slots = slots[runs] | is_slot.astype(np.uint16) << place
        readings &= np.where(in_band[at], np.where(is_slot, _BAND_AS_SLOT, _BAND_AS_HFW), readings)

        _, example, prefix = np.unique(ids, return_index=True, return_inverse=True)
        rows = stream.rows[starts]
        pairs = np.sort(prefix * group_count + groups[rows])
        spread = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // group_count)
        alive = (spread >= fewest_groups) & (np.bincount(prefix, readings) > 0)
        whole = alive & ~is_slot[example] & (slots[example] > 0)
        hit = whole[prefix]
        matches = sparse.csr_array(
            (np.ones(hit.sum(), bool), ((whole.cumsum() - 1)[prefix[hit]], rows[hit])),
            shape=(whole.sum(), len(stream.tokens)),
        )
        example = example[whole]
        lengths = np.full(len(example), place + 1)
        found.append((matches, spread[whole], starts[example], lengths, slots[example]))
        starts, ids, slots, readings = (a[alive[prefix]] for a in (starts, ids, slots, readings))

    matrices, *columns = zip(*found, strict=True)
    return Candidates(stream, sparse.vstack(matrices, "csr"), *map(np.concatenate, columns))


def contradicted(candidates: Candidates, targets: Targets) -> np.ndarray:
    """The papers' second filter: true for a pattern that occurs at both level 1 and level 5.

    Among many classes, which have no levels, it is one that occurs in every class.
    """
    if targets.scheme.positive is None:
        sides = targets.classes[:, None] == np.unique(targets.classes)
    else:
        sides = targets.levels[:, None] == [LEVELS[0], LEVELS[-1]]
    return (candidates.matches @ sides).all(axis=1)


def select_published(candidates: Candidates, targets: Targets, most: int) -> list[str]:
    """The patterns that pass the papers' filters; of too many, the most widespread."""
    kept = np.flatnonzero(~contradicted(candidates, targets))
    chosen = kept[np.argsort(-candidates.groups[kept], kind="stable")[:most]]
    return list(map(candidates.spell, chosen))


def select_varied(candidates: Candidates, most: int) -> list[str]:
    """The patterns of `sasi`. No label is looked at: their evidence is weighed afterwards."""
    simplest = _word_patterns(candidates.stream, most // 2)
    widespread = map(candidates.spell, _widespread(candidates, most))
    return list(dict.fromkeys([*simplest, *widespread]))[:most]


def _widespread(candidates: Candidates, most: int) -> np.ndarray:
    """Widespread, short patterns that between them cover the HFWs.

    The commonest patterns are all variations on `the CW of`. So each pattern competes only
    with those that have the same rarest word, and a commoner word gets more of them.
    """
    _, words, counts = np.unique(candidates.stream.symbols, return_inverse=True, return_counts=True)
    places = np.arange(MOST_HFWS + MOST_SLOTS)
    is_slot = candidates.slots[:, None] >> places & 1
    is_literal = (places < candidates.lengths[:, None]) & (is_slot == 0)
    parts = words.take(candidates.starts[:, None] + places, mode="clip")
    rarest = np.where(is_literal, counts[parts], counts.sum()).argmin(axis=1)
    word = parts[np.arange(len(parts)), rarest]

    order = np.lexsort((-candidates.groups / (candidates.lengths - 2), word))
    word = word[order]
    rank = np.arange(1, len(word) + 1) - word.searchsorted(word)
    return order[np.argsort(-counts[word] / rank**2, kind="stable")[:most]]


def _word_patterns(stream: Stream, most: int) -> list[str]:
    """`[start] CW word` for the commonest HFWs: a sparse match then says that the word is there."""
    places = stream.hfw_places[~np.isin(stream.symbols[stream.hfw_places], [START_ID, END_ID])]
    _, first, counts = np.unique(stream.symbols[places], return_index=True, return_counts=True)
    commonest = places[first[np.argsort(-counts, kind="stable")[:most]]]
    return [f"{START} {SLOT} {stream.spell(place)}" for place in commonest.tolist()]
