"""How far scores can be trusted: draw a blind sample, then weigh its labels back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sasi.errors import SasiError
from sasi.evaluation.scored import Scored, read_parts, read_scored
from sasi.evaluation.shares import CONFIDENCE, FEWEST_LABELS, Labels, Share
from sasi.evaluation.sheet import ID_COLUMN, Answer, RowIds, moved, read_answers
from sasi.evaluation.strata import Estimate, verdict_figures
from sasi.files.chunks import Record
from sasi.files.inputs import Input
from sasi.progress import log

_CONTEXT = ("product", "stars", "title", "source_text")


@dataclass(frozen=True)
class VerdictCounts:
    """The flagged rows, or the others: how many the file has, and what the sheet says of them."""

    rows: int
    labelled: int
    positives: int


@dataclass(frozen=True)
class Audit:
    """`figures` leaves out those that the file cannot show. A ranking's precision is its top's."""

    rows: int
    labelled: int
    whole: bool
    unscored: int
    in_training: int
    figures: dict[str, Estimate] = field(default_factory=dict)
    top: dict[int, Share] = field(default_factory=dict)  # of a ranking
    sides: dict[str, VerdictCounts] = field(default_factory=dict)  # of a model's verdicts
    positive: Any = None
    groups: dict[str, Share] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        """All but the groups, as JSON."""
        names = "rows", "labelled", "whole", "unscored", "in_training", "positive"
        counts = {name: getattr(self, name) for name in names} | {"confidence": CONFIDENCE}
        if self.top:
            counts["top"] = [asdict(share) for share in self.top.values()]
        parts = [*self.sides.items(), *self.figures.items()]
        return counts | {name: vars(part).copy() for name, part in parts}


def blind_sheet(
    inputs: Sequence[Input], count: int, positive: Any, by: str | None, random_state: int
) -> list[Record]:
    """Rows to label, from the top down."""
    if count < FEWEST_LABELS:
        raise SasiError(f"an audit needs {FEWEST_LABELS} rows or more; raise `count=` from {count}")
    for each in inputs:
        if each.path and (each.path == "-" or Path(each.path).is_fifo()):
            raise SasiError(
                f"{each.name} can be read only once, and an audit comes back to its rows; "
                "save the scores in a file with `out=`"
            )
    scored = _read(inputs, positive, by)
    ranked, ids = scored.ranked(), RowIds(scored)
    ranks = scored.sample(random_state).order[:count]
    drawn = dict.fromkeys(ranked[ranks].tolist(), Record())
    for index, row in enumerate(
        row for part in read_parts(inputs, quiet=True) for row in part.rows
    ):
        if index in drawn:
            drawn[index] = row
    shown = [key for key in _CONTEXT if scored.is_ranking and any(key in r for r in drawn.values())]
    return [
        {ID_COLUMN: ids.of(rank, random_state)}
        | {key: _plain(row.get(key)) for key in [*shown, "text"]}
        | {"label": None}
        for rank, row in zip(ranks.tolist(), drawn.values(), strict=True)
    ]


def _plain(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def estimate(
    inputs: Sequence[Input],
    sheets: Sequence[Input],
    kind: str | None,
    positive: Any,
    by: str | None,
) -> Audit:
    """The scored rows' figures, from filled-in sheets that were drawn from them."""
    scored = _read(inputs, positive, by)
    labels, ranked = _labels(scored, list(read_answers(sheets, scored, kind)))
    if len(labels.asked) < FEWEST_LABELS and len(labels.drawn) < len(scored):
        raise SasiError(
            f"{', '.join(sheet.name for sheet in sheets)}: an audit needs {FEWEST_LABELS} labels "
            f"or more, and there are {len(labels.asked)}; label more rows, from the top down"
        )
    audit = Audit(
        len(scored),
        len(labels.asked),
        bool(scored.whole),
        scored.unscored,
        scored.in_training,
        positive=scored.verdicts.positive,
        groups=labels.by(scored.grouping.take(ranked)) if scored.grouping else {},
    )
    return _of_ranking(audit, labels) if scored.is_ranking else _of_verdicts(audit, labels)


def _labels(scored: Scored, answers: list[Answer]) -> tuple[Labels, np.ndarray]:
    """The answers by rank, a row on two sheets counting once, and the row that has each rank."""
    draws = {answer.draw for answer in answers if answer.draw is not None}
    ranked = scored.ranked(ties_by_text=bool(draws))
    if any(answer.draw is None for answer in answers):
        answers = _reranked(scored, answers, ranked)
    first: dict[int, Answer] = {}
    for answer in answers:
        if first.setdefault(answer.rank, answer).positive != answer.positive:
            raise SasiError(
                f"{answer.entry.place}: the same row has another label at "
                f"{first[answer.rank].entry.place}; make them agree"
            )
    asked = {rank: answer.positive for rank, answer in first.items()}
    drawn: dict[int, bool] = {}
    for draw in sorted(draws):
        sample = scored.sample(draw)
        drawn |= sample.with_copies({a.rank: a.positive for a in answers if a.draw == draw})
    return Labels(scored.strata, asked, drawn | asked), ranked


def _reranked(scored: Scored, answers: list[Answer], ranked: np.ndarray) -> list[Answer]:
    """Sheets of version 0.2 took rows of equal score in the file's order."""
    rows, ranks = scored.ranked(ties_by_text=False), ranked.argsort()
    old = [answer for answer in answers if answer.draw is None]
    entries, places = [a.entry for a in old], rows[[a.rank for a in old]]
    if scored.grouping and (lost := moved(scored, entries, places)).any():
        raise SasiError(
            f"{entries[lost.argmax()].place}: this sheet is of an older kind, and its rows' groups "
            f"are known only while {scored.name} keeps its first order; restore that, or leave "
            "out `by=`"
        )
    return [replace(a, rank=int(ranks[rows[a.rank]])) if a.draw is None else a for a in answers]


def _of_ranking(audit: Audit, labels: Labels) -> Audit:
    top = labels.tops() if audit.whole else labels.tops(audit.rows)
    shares = {"precision": next(iter(top.values()))}
    if audit.whole:
        (shares["prevalence"],) = labels.shares(np.zeros(audit.rows, int), 1, FEWEST_LABELS)
    figures = {
        name: Estimate(share.estimate, share.low or 0.0, 1.0 if share.high is None else share.high)
        for name, share in shares.items()
    }
    return replace(audit, figures=figures, top=top)


def _of_verdicts(audit: Audit, labels: Labels) -> Audit:
    strata = labels.strata
    asked, found, drawn, positives = (strata.count(ranks) for ranks in labels.rank_lists())
    is_flagged = strata.ends <= strata.head
    flagged, unflagged = (
        VerdictCounts(*(int(counts[side].sum()) for counts in (strata.sizes, asked, found)))
        for side in (is_flagged, ~is_flagged)
    )
    figures = verdict_figures(strata, drawn, positives)
    if not audit.whole:
        figures = {name: figures[name] for name in ("precision", "prevalence")}
    elif not unflagged.positives and drawn[~is_flagged].sum() < unflagged.rows:
        log.info(
            f"None of the {unflagged.labelled:,} unflagged rows that you labelled is positive, but "
            "rare misses can slip past so few: go by recall's interval, not its estimate."
        )
    if not flagged.rows:
        del figures["precision"]
    return replace(audit, figures=figures, sides={"flagged": flagged, "unflagged": unflagged})


def _read(inputs: Sequence[Input], positive: Any, by: str | None) -> Scored:
    scored = read_scored(inputs, positive, by)
    name, verdicts = scored.name, scored.verdicts
    if scored.is_ranking:
        log.info(f"{name}: a ranking of {len(scored):,} rows")
    else:
        flagged = "" if verdicts.positive is None else f" as {verdicts.positive!r}"
        log.info(f"{name}: {verdicts.flagged.sum():,} of {len(scored):,} rows are flagged{flagged}")
    if scored.unscored:
        log.info(f"{name}: rows with no prediction, left out: {scored.unscored:,}")
    if scored.in_training:
        log.info(f"{name}: rows that trained the model, left out: {scored.in_training:,}")
    if not scored.whole:
        part = (
            f"{name} holds only top or flagged rows, so it cannot show what was missed, nor any "
            "share of the export. For those, audit "
            + (
                "the output of `sasi find --all`"
                if scored.is_ranking
                else "a whole file, scored without `top=`"
            )
        )
        if by:
            raise SasiError(f"{part}; or leave out `by=`")
        log.info(f"{part}.")
    return scored
