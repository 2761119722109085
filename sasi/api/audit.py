"""Auditing scores or a ranking: a blind sheet to label, and then the figures that it implies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sasi.api.keywords import LabelOptions, job, sort_keywords
from sasi.api.results import Result, Rows, check_table
from sasi.evaluation.audit import Audit, blind_sheet, estimate
from sasi.evaluation.strata import Estimate
from sasi.files.atomic import PathName, check_output, saving_labels
from sasi.files.chunks import Record
from sasi.files.inputs import Input, ReadOptions, as_inputs, paths_of
from sasi.files.rows import kept_key
from sasi.files.writing import write_rows

TOO_FEW = "too few labels"


class Sheet(Rows):
    @job
    def save(self, path: PathName, force: bool = False) -> None:
        """Write the rows. Labels that were put into them are then safe from other jobs."""
        if all(row.get("label") is None for row in self.rows):
            super().save(path, force)
            return
        check_output(path, self.inputs, force)
        with saving_labels(path):
            write_rows(path, self.rows)


@dataclass(repr=False)
class Audited(Result):
    """A row for each figure; with `by`, a row for each group, with its true share."""

    audit: Audit
    by: str | None
    inputs: Sequence[PathName]

    @property
    def figures(self) -> dict[str, Estimate]:
        return self.audit.figures

    def records(self) -> list[Record]:
        return self.group_rows() if self.by else self.figure_rows()

    def figure_rows(self) -> list[Record]:
        tops = {f"precision_top_{size}": share for size, share in self.audit.top.items()}
        rest = {name: f for name, f in self.figures.items() if not (tops and name == "precision")}
        return [
            {"figure": name} | {key: getattr(figure, key) for key in ("estimate", "low", "high")}
            for name, figure in {**tops, **rest}.items()
        ]

    def group_rows(self) -> list[Record]:
        return [
            {"group": name, **vars(share), "note": TOO_FEW if share.estimate is None else ""}
            for name, share in self.audit.groups.items()
        ]

    def to_json(self) -> dict[str, Any]:
        groups = {"by": self.by, "groups": self.group_rows()} if self.by else {}
        return self.audit.summary() | groups


@job
def audit(
    scored: Any,
    labelled: Any = None,
    by: str | int | None = None,
    out: PathName | None = None,
    count: int = 200,
    *,
    random_state: int = 0,
    force: bool = False,
    **options: Any,
) -> Sheet | Audited:
    """Measure the output of `score` or of `find(all=True)` on a blind sample of its rows.

    Without `labelled`, the result is a sheet of `count` rows, whose `label` is to be filled in.
    With one or more such sheets, it is the figures and their 95% intervals, or the true share in
    each group of the column `by`. `out` is where to write the result's rows.
    """
    reading, labels = sort_keywords(options, ReadOptions, LabelOptions)
    by = None if by is None else str(by)
    inputs = as_inputs(scored, reading, [kept_key(by)] if by else [], name="scored")
    sheets = [] if labelled is None else _sheets(labelled, reading)
    read: list[PathName] = [*paths_of(inputs, sheets)]
    read += scored.inputs if isinstance(scored, Result) else []
    if out is not None:
        check_table(out, read, force)
    result: Sheet | Audited
    if labelled is None:
        result = Sheet(blind_sheet(inputs, count, labels.positive, by, random_state), inputs=read)
    else:
        result = Audited(estimate(inputs, sheets, labels.labels, labels.positive, by), by, read)
    if out is not None:
        write_rows(out, result.records(), read)
    return result


def _sheets(labelled: Any, reading: ReadOptions) -> list[Input]:
    """Several sheets may each be a frame or a result."""
    tables = isinstance(labelled, list | tuple) and any(
        hasattr(each, "columns") or isinstance(each, Result | list) for each in labelled
    )
    options = ReadOptions(label_column=reading.label_column, encoding=reading.encoding)
    each = labelled if tables else [labelled]
    return [sheet for given in each for sheet in as_inputs(given, options, name="labelled")]
