"""The one notion of copies and near copies.

Copies have the same letters, whatever their case, spacing, punctuation, emoji, links, mentions,
`RT` and hashtags at either end. Near copies are long enough to differ in a few words as well.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from sasi.stored import Stored
from sasi.text.hashing import IdIndex, mix
from sasi.text.sketches import BITS, FIELDS, KEYS, STEMS, WIDTH

_FEWEST_WORDS = 6  # in a shorter text, any word changes the message
_FEWEST_WHEN_CUT = 8
_DENIAL_MATTERS_BELOW = 14  # words
_LARGEST_FAMILY = 20  # more wordings than this, each a word from the next, are a template's
_NEIGHBOURS = 3  # compared on each side under each key, so that common phrases cost no more
_BLOCK = 1 << 14


def copy_groups(sketches: np.ndarray) -> np.ndarray:
    """A number for each text, from 0 in order of appearance, which near copies share."""
    every = _fields(sketches)
    cores, firsts, wording = np.unique(every["core"], return_index=True, return_inverse=True)
    texts = every[firsts]
    ones, others, added = _Lookup(texts).near(texts)
    # Single linkage would chain a template's texts together. So a large component keeps only the
    # edges where words were added, and if it is still large, it is cut into stars.
    kept = added | ~_in_large_family(len(texts), ones, others)[ones]
    ones, others = ones[kept], others[kept]
    large = _in_large_family(len(texts), ones, others)[ones]
    spokes, centres = _stars(len(texts), ones[large], others[large])
    origins = IdIndex(cores).find(every["alias"])
    tagged = origins >= 0
    groups = _components(
        len(texts),
        np.concatenate([ones[~large], spokes, wording[tagged]]),
        np.concatenate([others[~large], centres, origins[tagged]]),
    )[wording]
    return np.unique(groups, return_index=True)[1].argsort().argsort()[groups]


@dataclass
class KnownTexts(Stored, name="known-texts", saves="sketches"):
    """Texts that can be recognised, as can their near copies, but not read."""

    sketches: np.ndarray

    def holds(self, sketches: np.ndarray) -> np.ndarray:
        """Whether each text is a copy or near copy of a known one."""
        asked = _fields(sketches)
        cores, aliases = self._exact
        held = (cores.find(asked["core"]) >= 0) | (cores.find(asked["alias"]) >= 0)
        held |= aliases.find(asked["core"]) >= 0
        rest = (~held).nonzero()[0]
        rows, known, added = self._lookup.near(asked[rest])
        held[rest[rows[added | ~self._templated[known]]]] = True
        return held

    @cached_property
    def _exact(self) -> list[IdIndex]:
        return [IdIndex(np.unique(_fields(self.sketches)[name])) for name in ("core", "alias")]

    @cached_property
    def _lookup(self) -> "_Lookup":
        known = _fields(self.sketches)
        return _Lookup(known[np.unique(known["core"], return_index=True)[1]])

    @cached_property
    def _templated(self) -> np.ndarray:
        texts = self._lookup.texts
        ones, others, _ = self._lookup.near(texts)
        return _in_large_family(len(texts), ones, others)


def _fields(sketches: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(sketches, "<u8").reshape(-1, WIDTH).view(FIELDS)[:, 0]


class _Lookup:
    """Texts in the order of each of their keys and, where that is equal, of the next."""

    def __init__(self, texts: np.ndarray) -> None:
        self.texts = texts
        self._rows = (texts["size"] >= _FEWEST_WORDS).nonzero()[0]
        self._orders = list(map(self._order, self._places(texts["keys"][self._rows])))
        self._wholes, self._stems = (
            _first_rows(ids, self._rows) for ids in _stem_ids(texts[self._rows])
        )

    def _order(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sorted places, their rows, and the row of the shortest text with the same key."""
        order = places.argsort(kind="stable")
        places, rows = places[order], self._rows[order]
        _, starts, sizes = np.unique(places >> 32, return_index=True, return_counts=True)
        by_length = self.texts["count"][rows].astype(np.int64) << 32 | rows
        return places, rows, np.minimum.reduceat(by_length, starts).repeat(sizes) & 0xFFFFFFFF

    @staticmethod
    def _places(keys: np.ndarray) -> list[np.ndarray]:
        return [keys[:, key].astype(np.uint64) << 32 | keys[:, key - 1] for key in range(KEYS)]

    def near(self, asked: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows of asked texts, rows of their near copies, and whether words were only added."""
        found = [(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0, bool))]
        long = (asked["size"] >= _FEWEST_WORDS).nonzero()[0]
        for start in range(0, len(long) if len(self._rows) else 0, _BLOCK):
            block = long[start : start + _BLOCK]
            texts = asked[block]
            sharing = chain(self._sharing_a_key(texts["keys"]), self._stems_of(texts))
            pairs = np.sort(np.concatenate([rows << 32 | known for rows, known in sharing]))
            rows, known = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], 1 << 32)
            alike, added = _compare(texts.take(rows), self.texts.take(known))
            found.append((block[rows[alike]], known[alike], added[alike]))
        rows, known, added = map(np.concatenate, zip(*found, strict=True))
        return rows, known, added

    def _sharing_a_key(self, keys: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for wanted, (places, known, shortest) in zip(self._places(keys), self._orders, strict=True):
            order = wanted.argsort()  # a search in order stays in the processor's cache
            wanted = wanted[order]
            nearest = places.searchsorted(wanted)
            for step, start in ((1, nearest), (-1, nearest - 1)):
                rows = np.arange(len(order))
                for distance in range(_NEIGHBOURS):
                    at = start[rows] + step * distance
                    same = (places.take(at, mode="clip") ^ wanted[rows]) >> 32 == 0
                    same &= (at >= 0) & (at < len(places))
                    rows = rows[same]
                    yield order[rows], known[at[same]]
                # Among many, the shortest may be the original that the others quote.
                yield order[rows], shortest[at[same]]

    def _stems_of(self, asked: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Texts of which one is the other with words at an end, however many share their keys."""
        for ids, (index, known) in zip(_stem_ids(asked), (self._stems, self._wholes), strict=True):
            found = index.find(ids.ravel()).reshape(ids.shape)
            yield (found >= 0).nonzero()[0], known[found[found >= 0]]


def _stem_ids(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ids of the whole texts and of their stems, each made with the end that a stem keeps."""
    ends = texts["keys"][:, :2].astype(np.uint64) << 32
    kept_end = [int(off_start > 0) for off_start, _ in STEMS]
    return mix(ends | texts["core"][:, None] & 0xFFFF), mix(ends[:, kept_end] | texts["stems"])


def _first_rows(ids: np.ndarray, rows: np.ndarray) -> tuple[IdIndex, np.ndarray]:
    distinct, firsts = np.unique(ids, return_index=True)
    return IdIndex(distinct), rows[firsts // ids.shape[1]]


def _compare(ones: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each two are near copies, and whether the longer merely has words added."""
    flipped = np.bitwise_count(ones["pairs"] ^ others["pairs"]).sum(axis=1)
    # Two pairs that flip one bit hide each other; this allows for it.
    differing = -BITS / 2 * np.log1p(-np.minimum(flipped * 2 / BITS, 0.99))
    longer_by = ones["count"].astype(int) - others["count"]
    extra, size = np.abs(longer_by), np.minimum(ones["size"], others["size"]).astype(int)
    # The shorter text's pairs that the longer lacks: one for each place where words were added,
    # and two for a changed word. The estimate's error grows with the number of added words.
    likely_lost = (differing - extra) / 2
    lost = np.rint(likely_lost - extra / 10)
    alike = lost <= np.minimum((size - 2) // 4, 3 + size // 16)
    alike &= (extra * 3 <= (size - 3) * 2) & (flipped < BITS * 0.35)
    alike &= (size >= _DENIAL_MATTERS_BELOW) | (ones["denials"] == others["denials"]) | (extra > 2)
    cut = np.where(longer_by < 0, ones["cut"], others["cut"]) & (extra > 0)
    cut = (cut > 0) & (size >= _FEWEST_WHEN_CUT) & (ones["opening"] == others["opening"])
    cut &= (ones["keys"][:, 0] == others["keys"][:, 0]) & (lost <= 2)
    added = cut | _is_stem(ones, others) | _is_stem(others, ones)
    added |= (likely_lost < 1.5 + extra // 8) & (extra > 2)
    return (alike | cut) & (ones["core"] != others["core"]), added


def _is_stem(shorter: np.ndarray, longer: np.ndarray) -> np.ndarray:
    fits = (longer["count"] - shorter["count"])[:, None] == np.sum(STEMS, axis=1)
    return (fits & (longer["stems"] == shorter["core"].astype(np.uint16)[:, None])).any(axis=1)


def _components(size: int, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(ones), bool), (ones, others)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def _in_large_family(size: int, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each text."""
    families = _components(size, ones, others)
    return np.bincount(families)[families] > _LARGEST_FAMILY


def _stars(size: int, ones: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Greedy star clustering: the free text of highest degree takes its free neighbours."""
    starts, ends = np.concatenate([ones, others]), np.concatenate([others, ones])
    order = np.lexsort((starts, -np.bincount(starts, minlength=size)[starts]))
    centres: dict[int, int] = {}
    for start, end in zip(starts[order].tolist(), ends[order].tolist(), strict=True):
        if centres.setdefault(start, start) == start:
            centres.setdefault(end, start)
    return np.array(list(centres), np.intp), np.array(list(centres.values()), np.intp)
