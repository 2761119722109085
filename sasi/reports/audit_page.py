"""The audit's report, for a reader who has never seen sasi."""

from collections.abc import Iterable
from typing import Any

from sasi.audit.figures import Audit
from sasi.data.groups import PERIODS
from sasi.data.labels import yes_or_no
from sasi.files.atomic import PathName
from sasi.files.cells import as_number
from sasi.reports.page import file_names, write_page

_MOST_GROUPS, _FEWEST_ROWS = 40, 5


def write_audit_page(path: PathName, audit: Audit, inputs: Iterable[PathName]) -> None:
    figures = {row["figure"]: row for row in audit.figure_rows()}
    is_sarcasm = audit.positive is None or yes_or_no(audit.positive)
    write_page(
        path,
        "audit.html",
        inputs,
        audit=audit,
        files=file_names(audit.names),
        kind="sarcastic" if is_sarcasm else f"“{audit.positive}”",
        texts="reviews" if "stars" in audit.groups else "texts",
        share=figures.pop("prevalence", None),
        figures=figures,
        groupings=[_grouping(audit, by) for by in audit.groups],
    )


def _grouping(audit: Audit, by: str) -> dict[str, Any]:
    groups = audit.group_rows(by)
    told = [group for group in groups if group["estimate"] is not None]
    large = [group for group in told if group["rows"] >= _FEWEST_ROWS]
    shown = sorted(large, key=lambda group: -group["rows"])[:_MOST_GROUPS]
    if by == "stars":
        shown.sort(key=lambda group: as_number(group["group"]) or 0)
    elif by in PERIODS:
        shown.sort(key=told.index)
    return {
        "by": by,
        "shown": shown,
        "more": len(told) - len(shown),
        "few": len(groups) - len(told),
    }
