"""What the report keeps of a scored file, in memory that does not grow with the file."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from sasi.features.metadata import STARS
from sasi.files.rows import Row

BINS = 50
TOP_IN_REPORT = 25
MOST_PRODUCTS = 50_000
_LONGEST_PRODUCT = 300

Count = tuple[int, int]  # rows, and the flagged ones among them


@dataclass(frozen=True)
class Tally:
    """`Tally()` is empty, and `a + b` counts both. Each array is [rows, flagged rows]."""

    scores: np.ndarray = field(default_factory=lambda: np.zeros((2, BINS), np.int64))
    stars: np.ndarray = field(default_factory=lambda: np.zeros((2, len(STARS)), np.int64))
    products: dict[str, Count] = field(default_factory=dict)
    classes: Counter[int] = field(default_factory=Counter)
    trimmed: bool = False  # whether small products were forgotten to stay within MOST_PRODUCTS

    @staticmethod
    def of(
        rows: Sequence[str | Row],
        scores: np.ndarray,
        flagged: np.ndarray,
        classes: np.ndarray | None = None,
    ) -> "Tally":
        """Count one batch. A row whose score is NaN had no text, and is passed over.

        Among many classes nothing is flagged: pass the predicted `classes`, as indices.
        """
        scored = ~np.isnan(np.asarray(scores, float))
        scores, flagged = np.asarray(scores, float)[scored], np.asarray(flagged, bool)[scored]
        columns = [{} if isinstance(row, str) else row for row in compress(rows, scored.tolist())]
        stars = np.array([row.get("stars", np.nan) for row in columns], float)
        rated = ~np.isnan(stars)
        products = [row.get("product") or row.get("group") for row in columns]
        names = [product and product[:_LONGEST_PRODUCT] for product in products]
        hits = Counter(compress(names, flagged.tolist()))
        return Tally() + Tally(
            _count(scores * BINS, flagged, BINS),
            _count(stars[rated] + 0.5 - STARS[0], flagged[rated], len(STARS)),
            {name: (count, hits[name]) for name, count in Counter(names).items() if name},
            Counter(() if classes is None else np.asarray(classes)[scored].tolist()),
        )

    def __add__(self, other: "Tally") -> "Tally":
        products = dict(self.products)
        for name, (rows, flagged) in other.products.items():
            old = products.get(name, (0, 0))
            products[name] = old[0] + rows, old[1] + flagged
        if full := len(products) > MOST_PRODUCTS:
            largest = heapq.nlargest(MOST_PRODUCTS // 2, products.items(), key=lambda p: p[1][0])
            products = dict(largest)
        return Tally(
            self.scores + other.scores,
            self.stars + other.stars,
            products,
            self.classes + other.classes,
            self.trimmed or other.trimmed or full,
        )

    @property
    def rows(self) -> int:
        return int(self.scores[0].sum())

    @property
    def flagged(self) -> int:
        return int(self.scores[1].sum())


def _count(values: np.ndarray, flagged: np.ndarray, size: int) -> np.ndarray:
    cells = values.clip(0, size - 1).astype(np.intp)
    return np.array([np.bincount(part, minlength=size) for part in (cells, cells[flagged])])
