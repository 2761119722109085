"""How far a scored file can be trusted: draw a blind sample, then weigh its labels back."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sasi.errors import SasiError
from sasi.evaluation.sheet import ID_COLUMN, RowIds, is_filled_in, read_answers
from sasi.evaluation.strata import CONFIDENCE, Estimate, Strata
from sasi.evaluation.verdicts import Verdicts, read_verdicts, scored_rows
from sasi.files.reading import PathName, Paths, as_paths, display_name
from sasi.files.rows import as_text
from sasi.files.writing import encoder_for, write_rows
from sasi.progress import log

# With fewer, whole strata go unseen and the intervals say nothing.
FEWEST_LABELS = 20


@dataclass(frozen=True)
class VerdictCounts:
    """The flagged rows, or the others: how many the file has, and what the sheet says of them."""

    rows: int
    labelled: int
    positives: int


@dataclass(frozen=True)
class Audit:
    """`figures` leaves out those that the file cannot show."""

    positive: Any
    flagged: VerdictCounts
    unflagged: VerdictCounts
    unscored: int
    figures: dict[str, Estimate]

    @property
    def rows(self) -> int:
        return self.flagged.rows + self.unflagged.rows

    @property
    def labelled(self) -> int:
        return self.flagged.labelled + self.unflagged.labelled

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        figures = fields.pop("figures")
        totals = {"rows": self.rows, "labelled": self.labelled, "confidence": CONFIDENCE}
        return totals | fields | figures


def draw_sheet(
    scored: PathName,
    out: PathName,
    count: int = 200,
    *,
    text_column: str | None = None,
    positive: str | None = None,
    random_state: int = 0,
) -> int:
    """Write a blind sample of a scored file, to be labelled. Returns its number of rows."""
    _check_draw(scored, out, count)
    verdicts = _read(scored, text_column, positive)
    strata, ids = Strata(verdicts.flagged, verdicts.scores), RowIds(verdicts)
    ranks = strata.draw(count, random_state)
    sheet = {
        row: {ID_COLUMN: ids.of(rank), "text": "", "label": None}
        for row, rank in zip(strata.ranked_rows[ranks].tolist(), ranks.tolist(), strict=True)
    }
    predicted = (row for row in scored_rows(scored, text_column) if row.verdict is not None)
    for index, row in enumerate(predicted):
        if index in sheet:
            sheet[index]["text"] = as_text(row.text)
    return write_rows(out, sheet.values(), [scored])


def _check_draw(scored: PathName, out: PathName, count: int) -> None:
    if count < FEWEST_LABELS:
        raise SasiError(f"an audit needs {FEWEST_LABELS} rows or more; raise `count=` from {count}")
    if str(scored) == "-" or Path(scored).is_fifo():
        raise SasiError(
            f"{display_name(scored)} can be read only once, and an audit comes back to its rows; "
            "save the scores with `sasi score --out FILE`"
        )
    encoder_for(out)  # refuses an unknown format before the long read
    if is_filled_in(out):
        raise SasiError(
            f"{out} is a sheet that holds labels. To see the result, give it as `labelled=`; "
            "to draw a new sheet, give `out=` another name"
        )


def audit(
    scored: PathName,
    sheets: Paths,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    labels: str | None = None,
    positive: str | None = None,
) -> Audit:
    """Estimate the whole scored file's figures from filled-in sheets that were drawn from it."""
    verdicts = _read(scored, text_column, positive)
    answers = read_answers(as_paths(sheets), verdicts, label_column, labels)
    if len(answers) < (needed := min(FEWEST_LABELS, len(verdicts.scores))):
        raise SasiError(
            f"{', '.join(map(display_name, as_paths(sheets)))}: an audit needs {needed} labels or "
            f"more, and there are {len(answers)}; label more rows, from the top down"
        )
    strata, ranks = Strata(verdicts.flagged, verdicts.scores), np.array(list(answers))
    labelled, positives = strata.count(ranks), strata.count(ranks[list(answers.values())])
    flagged, unflagged = (
        VerdictCounts(*(int(counts[side].sum()) for counts in (strata.sizes, labelled, positives)))
        for side in (strata.flagged, ~strata.flagged)
    )
    figures = strata.estimate(labelled, positives)
    if verdicts.selection:
        figures = {name: figures[name] for name in ("precision", "prevalence")}
    elif not unflagged.positives and unflagged.labelled < unflagged.rows:
        log.info(
            f"None of the {unflagged.labelled:,} unflagged rows that you labelled is positive, but "
            "rare misses can slip past so few: go by recall's interval, not its estimate."
        )
    if not flagged.rows:
        del figures["precision"]
    return Audit(verdicts.positive, flagged, unflagged, verdicts.unscored, figures)


def _read(scored: PathName, text_column: str | None, positive: str | None) -> Verdicts:
    verdicts = read_verdicts(scored, text_column, positive)
    flagged = "" if verdicts.positive is None else f" as {verdicts.positive!r}"
    log.info(
        f"{verdicts.name}: {verdicts.flagged.sum():,} of {len(verdicts.flagged):,} rows are "
        f"flagged{flagged}"
    )
    if verdicts.unscored:
        log.info(f"{verdicts.name}: rows with no prediction, left out: {verdicts.unscored:,}")
    if verdicts.selection:
        log.info(
            f"{verdicts.name} holds only top or flagged rows, so it cannot show what was missed. "
            "For recall and the error rates, audit a whole file, scored without `top=`."
        )
    return verdicts
