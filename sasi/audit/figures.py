"""An audit's figures, as the command, Python, the page and the report all give them."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from sasi.audit.estimator import CONFIDENCE, Estimate, Estimator, Share
from sasi.audit.rows import AuditRows, key_hashes
from sasi.audit.sample import HEAD, NO_ANSWER, Sample
from sasi.data.groups import PERIODS, Groups
from sasi.files.chunks import Record

FEWEST_LABELS = 20  # with fewer, whole strata go unseen
FEWEST_IN_GROUP = 10
FEWEST_IN_TOP = 5
TOO_FEW = "too few labels"

_NAMES = {
    "precision": ("precision", "flagged rows that are positive"),
    "recall": ("recall", "positive rows that were flagged"),
    "false_positive_rate": ("false-positive rate", "negative rows that were flagged"),
    "false_negative_rate": ("false-negative rate", "positive rows that were missed"),
    "prevalence": ("true share", "all rows that are positive"),
    "share_in_file": ("share in this file", "these rows that are positive; not the export's"),
}


@dataclass(frozen=True)
class Audit:
    """`overall` is of every row. The top and the verdicts leave out rows that trained the model."""

    names: list[str]  # of the audited files
    whole: bool
    in_training: int
    skipped: int  # drawn rows with no answer, which widen the intervals
    unused: int  # answers that are not in the sample
    overall: Share
    groups: dict[str, dict[str, Share]]
    top: dict[int, Share] = field(default_factory=dict)  # of a ranking
    sides: dict[str, Share] = field(default_factory=dict)  # the flagged rows, and the others
    rates: dict[str, Estimate] = field(default_factory=dict)
    top_of_page: bool = False  # the top is that of the page's list, not of the audited file
    unscored: int = 0
    positive: Any = None

    @property
    def figures(self) -> dict[str, Estimate]:
        """Those that the rows can show. A ranking's precision is that of its top."""
        shares = [*self.top.values(), *self.sides.values()]
        figures = {"precision": _estimate(shares[0])} if shares and shares[0].rows else {}
        if self.whole:
            return figures | self.rates | {"prevalence": _estimate(self.overall)}
        return figures | ({} if self.top else {"share_in_file": _estimate(self.overall)})

    def figure_rows(self) -> list[Record]:
        """A row for each figure: the share, and the `count` that it stands for among `rows`."""
        of = "the page's list" if self.top_of_page else "the list"
        rows = [
            {"figure": f"precision_top_{size}"}
            | _counted(share, size)
            | {"name": f"precision, top {size:,}", "meaning": f"top rows of {of} that are positive"}
            for size, share in self.top.items()
        ]
        totals = [
            None if s.rows and s.estimate is None else s.rows * (s.estimate or 0)
            for s in self.sides.values()
        ]
        positives = None if None in totals else round(sum(filter(None, totals)))
        judged = sum(side.rows for side in self.sides.values())
        among = {
            "precision": next(iter(self.sides.values())).rows if self.sides else None,
            "recall": positives,
            "false_negative_rate": positives,
            "false_positive_rate": None if positives is None else judged - positives,
        }
        for name, figure in self.figures.items():
            if not (self.top and name == "precision"):
                counts = _counted(
                    figure, among.get(name, self.overall.rows), name not in self.rates
                )
                rows.append(
                    {"figure": name}
                    | counts
                    | dict(zip(("name", "meaning"), _NAMES[name], strict=True))
                )
        return rows

    def group_rows(self, by: str) -> list[Record]:
        return [
            {"group": name, **vars(share), "note": TOO_FEW if share.estimate is None else ""}
            | _counted(share, share.rows)
            for name, share in self.groups[by].items()
        ]

    def summary(self) -> dict[str, Any]:
        """All but the groups, as JSON."""
        names = "whole", "unscored", "in_training", "skipped", "unused", "positive"
        summary: dict[str, Any] = {"rows": self.overall.rows, "labelled": self.overall.labelled}
        summary |= {name: getattr(self, name) for name in names} | {"confidence": CONFIDENCE}
        if self.top:
            summary |= {
                "top": list(map(asdict, self.top.values())),
                "top_of_page": self.top_of_page,
            }
        parts: list[tuple[str, Any]] = [*self.sides.items(), *self.figures.items()]
        return (
            summary | {name: asdict(part) for name, part in parts} | {"table": self.figure_rows()}
        )


def _estimate(share: Share) -> Estimate:
    return Estimate(share.estimate, share.low or 0.0, 1.0 if share.high is None else share.high)


def _counted(share: Share | Estimate, rows: int | None, rows_known: bool = True) -> Record:
    """A share of an estimated number of rows has no interval in rows."""
    shares = {"estimate": share.estimate, "low": share.low, "high": share.high}
    counts = [None if x is None or rows is None else round(x * rows) for x in shares.values()]
    low, high = counts[1:] if rows_known else (None, None)
    return shares | {"rows": rows, "count": counts[0], "count_low": low, "count_high": high}


def audit_of(
    rows: AuditRows, sample: Sample, reached: np.ndarray, said: np.ndarray, ranked: np.ndarray
) -> Audit:
    """`ranked` is the list whose top is measured."""
    answered = sample.drawn[(np.minimum(said, reached) >= 0)[sample.drawn]]
    asked = answered[np.unique(key_hashes(rows.keys[answered]), return_index=True)[1]]
    given, gaps = (
        len(np.unique(key_hashes(rows.keys[x]))) for x in (said >= 0, reached == NO_ANSWER)
    )
    estimator = Estimator(sample.strata, reached, said, asked)
    audit = Audit(
        rows.names,
        rows.whole,
        int(rows.trained.sum()),
        gaps,
        given - len(asked),
        estimator.shares(np.zeros(len(rows), int), 1, FEWEST_LABELS)[0],
        {by: _by_group(estimator, by, groups) for by, groups in rows.groups.items()},
    )
    if rows.flagged is not None:
        codes = np.where(rows.trained, 2, ~rows.flagged)
        sides = zip(
            ("flagged", "unflagged"), estimator.shares(codes, 3, FEWEST_IN_TOP), strict=False
        )
        return replace(audit, sides=dict(sides), rates=estimator.error_rates(codes, FEWEST_IN_TOP))
    top = {}
    sizes = [min(end, len(ranked)) for end, _ in HEAD] + [len(ranked)] * (not rows.whole)
    for size in filter(None, sizes):
        codes = np.ones(len(rows), int)
        codes[ranked[:size]] = 0
        top[size] = estimator.shares(codes, 2, FEWEST_IN_TOP)[0]
    return replace(audit, top=top)


def _by_group(estimator: Estimator, by: str, groups: Groups) -> dict[str, Share]:
    """Periods in their order, and otherwise the best labelled group first."""
    shares = estimator.shares(groups.codes, len(groups.names), FEWEST_IN_GROUP)
    named = [pair for pair in zip(groups.names, shares, strict=True) if pair[1].rows]
    if by not in PERIODS:
        named.sort(key=lambda pair: (-pair[1].labelled, -pair[1].rows, pair[0]))
    return dict(named)
