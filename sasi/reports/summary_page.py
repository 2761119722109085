"""The report of `sasi find` and `sasi score`, and the same summary as a workbook's sheet."""

from collections.abc import Iterable, Sequence
from typing import Any

from sasi.files.atomic import PathName
from sasi.files.reading import extension
from sasi.files.writing import Sheets
from sasi.ranking.findings import Finding
from sasi.reports.page import file_names, quote_finding, write_page
from sasi.summary.groups import Group
from sasi.summary.summary import Summary

_MOST_CLASSES, _MOST_GROUPS_IN_A_SHEET = 15, 1000


def write_report(
    path: PathName,
    summary: Summary,
    best: Sequence[Finding],
    names: Iterable[PathName],
    inputs: Iterable[PathName],
    of_scores: bool = False,
) -> None:
    """`best` are explained. `names` are the export's, and `inputs` may not be replaced."""
    has_many = summary.model.scheme.positive is None
    commonest = summary.tally.classes.most_common(_MOST_CLASSES if has_many else 0)
    write_page(
        path,
        "report.html",
        inputs,
        title="Scores of" if of_scores else "Likely sarcasm in",
        files=file_names(names),
        summary=summary,
        classes=[Group(str(name), summary.rows, count) for name, count in commonest],
        quotes=list(map(quote_finding, best)),
        are_reviews=all("stars" in finding.entry.row for finding in best),
        spread=of_scores,
    )


def is_workbook(path: PathName | None) -> bool:
    return extension(path or "-") == ".xlsx"


def summary_sheet(summary: Summary) -> Sheets:
    rows: list[list[Any]] = [[summary.headline]]
    if not summary.has_flags:
        return {"Summary": rows}
    notes = [summary.extent, *summary.takeaways, summary.date_problem]
    notes.append("A flag is a model's guess. `sasi audit` estimates the true share.")
    rows += [[note] for note in notes if note]
    if summary.themes:
        sampled = len(summary.tally.sample)
        among = f" among a random {sampled:,} flagged" * (sampled < summary.flagged)
        rows += [[], [f"Themes{among}", "flagged", None, None, "quotations"]]
    for theme in summary.themes:
        pieces = (quote_finding(finding).pieces for finding in theme.quoted)
        quoted = ("".join(piece for piece, _ in own) for own in pieces)
        rows.append([theme.name, len(theme.members), None, None, *quoted])
    tables = {by: summary.groups(by) for by in ("product", "stars", "file")}
    tables["product"] = summary.leading(tables["product"])
    if timeline := summary.timeline:
        tables = {timeline.by: timeline.groups} | tables
    for by, groups in (tables | summary.asked).items():
        if not groups[1:]:
            continue
        shown = groups[:_MOST_GROUPS_IN_A_SHEET]
        title = f"By {by}" + f" ({len(shown):,} of {len(groups):,})" * (shown != groups)
        rows += [[], [title, "flagged", "rows", "% flagged" * summary.is_whole]]
        for group in shown:
            share = round(100 * group.share, 1) if summary.is_whole else None
            rows.append([group.name, group.flagged, group.rows, share])
    return {"Summary": rows}
