"""The page of `sasi score --report`."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sasi.features.metadata import STARS
from sasi.files.atomic import PathName
from sasi.files.cells import group_key
from sasi.models.model import Model, gives_verdicts
from sasi.ranking.findings import Finding
from sasi.reports.page import file_names, quote_finding, write_page
from sasi.scoring.tally import TOP_IN_REPORT, Count, Tally

_MOST_BARS = 15


@dataclass(frozen=True)
class FlaggedShare:
    name: str
    part: int
    whole: int

    @property
    def value(self) -> float:
        return self.part / self.whole

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        pull = 1.96**2
        centre = (self.part + pull / 2) / (self.whole + pull)
        reach = math.sqrt(pull * (self.part * (1 - self.value) + pull / 4)) / (self.whole + pull)
        return max(centre - reach, 0), min(centre + reach, 1)


def write_score_report(
    path: PathName,
    model: Model,
    tally: Tally,
    top: Sequence[Finding],
    inputs: Iterable[PathName],
) -> None:
    """`top` are the likeliest, explained. `inputs` are the files that were scored."""
    inputs, reading = list(inputs), model.reading
    two = reading.positive is not None
    flags = two and gives_verdicts(model)
    stars = [
        FlaggedShare(f"{stars} star{'s' * (stars > 1)}", flagged, rows)
        for stars, (rows, flagged) in zip(STARS, tally.stars.T.tolist(), strict=True)
        if rows
    ]
    products = _products(tally.products)
    # Ranked by the low end, so that one flagged text of one does not lead the list.
    leading = heapq.nlargest(_MOST_BARS, products, key=lambda s: (s.interval[0], s.whole))
    write_page(
        path,
        "score.html",
        inputs,
        files=file_names(inputs),
        record=model.record,
        threshold=model.threshold if flags else None,
        ranks_only=two and not flags,
        tally=tally,
        histogram=_histogram(tally),
        stars=stars if flags else [],
        products=leading if flags else [],
        product_count=len(products),
        classes=[
            FlaggedShare(str(reading.classes[index]), rows, tally.rows)
            for index, rows in ([] if two else tally.classes.most_common(_MOST_BARS))
        ],
        top=list(map(quote_finding, top[:TOP_IN_REPORT])),
    )


def _products(counts: dict[str, Count]) -> list[FlaggedShare]:
    """`Kettle` and `kettle` are one product, under the spelling that came first."""
    merged: dict[str, FlaggedShare] = {}
    for name, (rows, flagged) in counts.items():
        key = group_key(name)
        old = merged.get(key) or FlaggedShare(name, 0, 0)
        merged[key] = FlaggedShare(old.name, old.part + flagged, old.whole + rows)
    return list(merged.values())


def _histogram(tally: Tally) -> dict[str, Any]:
    """Heights are square roots, or the few high scores would not show beside the rest."""
    tallest = max(int(tally.scores.max()), 1)
    mark = int(float(f"{tallest / 1.5:.1g}"))
    marks = {mark, mark // 4, mark // 20} - {0}
    heights = ((tally.scores / tallest) ** 0.5).T.tolist()
    return {
        "bars": list(zip(tally.scores[0].tolist(), heights, strict=True)),
        "marks": [(mark, math.sqrt(mark / tallest)) for mark in sorted(marks)],
    }
