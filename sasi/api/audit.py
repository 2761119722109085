"""Auditing scores or a ranking: a blind sheet to label, and then the figures that it implies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from sasi.api.keywords import job, read_options
from sasi.api.options import AuditKeywords
from sasi.api.results import Result, Rows, check_apart, check_page, check_table, is_page
from sasi.audit.estimator import Estimate
from sasi.audit.figures import Audit
from sasi.audit.measure import measure
from sasi.audit.rows import AuditRows
from sasi.audit.scored import read_scored
from sasi.audit.sheet import SheetIds
from sasi.data.groups import Grouper
from sasi.errors import SasiError
from sasi.files.atomic import PathName, check_output, saving_labels
from sasi.files.chunks import Record
from sasi.files.columns import ReadOptions
from sasi.files.inputs import Input, as_inputs, paths_of
from sasi.files.writing import write_rows
from sasi.progress import log
from sasi.reports.audit_page import write_audit_page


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
        return self.audit.group_rows(self.by) if self.by else self.audit.figure_rows()

    def table(self) -> Rows:
        """The figures and all the groups in one table."""
        rows = [{"figure": x["name"], "group": "all"} | x for x in self.audit.figure_rows()]
        for by in self.audit.groups:
            named = {"figure": f"true share by {by}", "meaning": "these rows that are positive"}
            rows += [named | row for row in self.audit.group_rows(by)]
        columns = "group estimate low high count count_low count_high rows labelled meaning note"
        table = [
            {"figure": row.get("name", row["figure"])} | {x: row.get(x) for x in columns.split()}
            for row in rows
        ]
        return Rows(table, inputs=self.inputs)

    def to_json(self) -> dict[str, Any]:
        groups = {"by": self.by, "groups": self.records()} if self.by else {}
        return self.audit.summary() | groups

    @job
    def save(self, path: PathName, force: bool = False) -> None:
        """Write the rows; or, to a name that ends in .html, a report to send or print."""
        if not is_page(path):
            return super().save(path, force)
        check_page(path, self.inputs, force)
        return write_audit_page(path, self.audit, self.inputs)


@job
def audit(
    scored: Any,
    labelled: Any = None,
    by: str | int | None = None,
    out: PathName | None = None,
    count: int = 200,
    **options: Unpack[AuditKeywords],
) -> Sheet | Audited:
    """Measure the output of `score` or of `find(all=True)` on a blind sample of its rows.

    Without `labelled`, the result is a sheet of `count` rows, whose `label` is to be filled in.
    With such sheets, or the labels file of `label`, it is the figures and their 95% intervals.
    `by` adds the true share in each group: `stars`, `product`, `month`, `week`, `day`, `file` or
    a column. `date_order` is "dmy" or "mdy", where the dates leave that open. `out` is where to
    write the result's rows, and `report` a page with the figures.
    """
    report, force, date_order = options["report"], options["force"], options["date_order"]
    how_to_read, random_state = read_options(options), options["random_state"]
    by = None if by is None else str(by)
    inputs = as_inputs(scored, how_to_read, name="scored")
    sheets = [] if labelled is None else as_sheets(labelled, how_to_read)
    read: list[PathName] = [*paths_of(inputs, sheets)]
    read += scored.inputs if isinstance(scored, Result) else []
    if report is not None and labelled is None:
        raise SasiError("a report needs answers; fill in a sheet, and give it as `labelled=`")
    if out is not None:
        check_table(out, read, force)
    check_page(report, read, force)
    check_apart(out=out, report=report)
    usual = ("stars", "product", "month") if report else ()
    groupers = [Grouper(name, date_order, required=bool(by)) for name in ([by] if by else usual)]
    found = read_scored(inputs, options["positive"], groupers)
    _check_whole(found.rows, by)
    result: Sheet | Audited
    if labelled is None:
        result = Sheet(SheetIds(found).blind_sheet(count, random_state), inputs=read)
    else:
        result = Audited(measure(found, sheets, options["labels"], random_state), by, read)
    if out is not None:
        write_rows(out, result.records(), read)
    if report is not None:
        result.save(report, force)
    return result


def _check_whole(rows: AuditRows, by: str | None) -> None:
    if rows.whole:
        return
    remedy = "`sasi find --all`" if rows.flagged is None else "`sasi score` without `top=`"
    part = (
        f"{rows.name} holds only top or selected rows, so it cannot show what was missed, nor any "
        f"share of the export. For those, audit the whole output of {remedy}"
    )
    if by:
        raise SasiError(f"{part}; or leave out `by=`")
    log.info(f"{part}.")


def as_sheets(labelled: Any, how_to_read: ReadOptions) -> list[Input]:
    """Several sheets may each be a frame or a result."""
    tables = isinstance(labelled, list | tuple) and any(
        hasattr(each, "columns") or isinstance(each, Result | list) for each in labelled
    )
    options = ReadOptions(label_column=how_to_read.label_column, encoding=how_to_read.encoding)
    each = labelled if tables else [labelled]
    return [sheet for given in each for sheet in as_inputs(given, options, name="labelled")]
