"""From a scored file and its answers, on sheets or from the page, to the audit's figures."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sasi.audit.figures import FEWEST_LABELS, Audit, audit_of
from sasi.audit.frozen import latest_audit, notes_folder, skipped_in
from sasi.audit.rows import find_answered_rows
from sasi.audit.sample import said_of
from sasi.audit.scored import Scored
from sasi.audit.sheet import Answer, SheetIds, read_answers
from sasi.errors import SasiError
from sasi.files.inputs import Input
from sasi.progress import counted, log

# How many questions may be left open for each answer. In a sorted sheet, open ones are alike.
_MOST_OPEN, _MOST_OPEN_IF_SORTED = 0.3, 0.03


def measure(scored: Scored, sheets: Sequence[Input], kind: str | None, random_state: int) -> Audit:
    rows, ids = scored.rows, SheetIds(scored)
    on_sheets: list[tuple[Answer, int]] = []
    on_page: list[tuple[Answer, int]] = []
    folders, in_order = [], True
    for sheet in sheets:
        answers = read_answers(sheet, kind, scored)
        placed, follows_draw = ids.rows_of(sheet.name, [each for each in answers if each.row_id])
        on_sheets, in_order = on_sheets + placed, in_order and follows_draw
        if unnumbered := [each for each in answers if not each.row_id]:
            on_page += _page_rows(sheet.name, unnumbered, scored)
            folders += [notes_folder(Path(os.path.realpath(sheet.path)))] if sheet.path else []
    said = _said(scored, on_sheets + on_page)

    audits = []
    for folder in folders:
        if frozen := latest_audit(folder, rows):
            sample = frozen.sample
            reached = sample.reached(said, skipped_in(folder))
            # A list that has learnt from the audit's answers cannot be measured by them.
            learnt = (rows.trained & (said >= 0))[sample.ranked].any()
            audit = audit_of(
                rows, sample, reached, said, sample.ranked if learnt else rows.untrained
            )
            audits.append(replace(audit, top_of_page=bool(learnt and audit.top)))
    own = None
    if on_sheets or not audits:
        draws = sorted(ids.draws) or [(random_state, False)]
        reached = np.max([ids.sample(*draw).reached(said) for draw in draws], axis=0)
        sample = ids.sample(draws[0][0], False)  # every draw has the same strata
        audits.append(own := audit_of(rows, sample, reached, said, rows.untrained))
    audit = max(audits, key=lambda each: each.overall.labelled - each.skipped)
    names = ", ".join(sheet.name for sheet in sheets)
    if audit is own:
        outside = sum(reached[row] < 0 for _, row in on_sheets or on_page)
        allowed = (_MOST_OPEN if in_order else _MOST_OPEN_IF_SORTED) * len(on_sheets or on_page)
        if audit.skipped + outside > allowed + 2:
            raise _no_random_sample(names, bool(on_sheets))
    if audit.overall.labelled < FEWEST_LABELS and audit.overall.low is None:
        raise SasiError(
            f"{names}: an audit needs {FEWEST_LABELS} labels or more, and there are "
            f"{audit.overall.labelled}; label more rows, from the top down"
        )
    if audit is own and audit.in_training and not (reached[rows.trained] >= 0).any():
        log.info(
            "No labelled row is among those that trained the model, so they are in doubt. Draw "
            "another sheet with `out=`, label its first rows, and give both sheets."
        )
    if audit.unused:
        log.info(f"{names}: {counted(audit.unused, 'answer')} outside the random sample, left out")
    return replace(audit, unscored=scored.unscored, positive=scored.verdicts.positive)


def _page_rows(name: str, answers: list[Answer], scored: Scored) -> list[tuple[Answer, int]]:
    if not scored.rows.whole:  # such as a list without the rows that were answered no
        raise SasiError(
            f"the answers in {name} are a sample of a whole export, and {scored.rows.name} holds "
            "a part of one; audit the output of `sasi find --all`"
        )
    rows = find_answered_rows([each.row for each in answers], scored.rows.keys).tolist()
    if max(rows) < 0:
        raise SasiError(
            f"no answer in {name} is about a row of {scored.rows.name}; name its export"
        )
    return [(answer, row) for answer, row in zip(answers, rows, strict=True) if row >= 0]


def _said(scored: Scored, placed: list[tuple[Answer, int]]) -> np.ndarray:
    first: dict[int, Answer] = {}
    for answer, row in placed:
        if first.setdefault(row, answer).positive != answer.positive:
            raise SasiError(
                f"{answer.place}: the same row has another label at {first[row].place}; "
                "make them agree"
            )
    return said_of(scored.rows.keys, {row: bool(x.positive) for row, x in first.items()})


def _no_random_sample(names: str, on_sheets: bool) -> SasiError:
    if on_sheets:
        return SasiError(
            f"{names}: the labelled rows are no random sample, since the sheet was sorted or many "
            "rows were skipped. Label the others too; or sort it by audit_id, and fill in the gaps "
            "from the top down"
        )
    return SasiError(
        f"{names}: these answers were drawn from another ranking. Name the labels file where it "
        "stands beside its folder, whose name ends in .sasi"
    )
