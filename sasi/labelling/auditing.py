"""The page's side of the audit: when a ranking is frozen, and which review to ask next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from pathlib import Path

import numpy as np

from sasi.audit.figures import Audit, audit_of
from sasi.audit.frozen import Frozen, freeze, latest_audit, saved_audits, skipped_in
from sasi.audit.rows import AuditRows, find_answered_rows, row_keys
from sasi.audit.sample import said_of
from sasi.audit.sheet import Answer
from sasi.data.groups import Grouper, Groups
from sasi.data.labelled import PICKED
from sasi.errors import SasiError
from sasi.labelling.questions import Picker
from sasi.labelling.store import LabelsFile, Question
from sasi.ranking.ranker import Ranking


@dataclass(frozen=True, kw_only=True)
class AuditReport(Audit):
    training_labels: int  # of the audited ranking
    newer_labels: bool
    newer_rows: int  # added to the export since; they count in the shares, and are in no top
    removed_rows: int


class SessionAudit:
    """Its methods are called by one thread at a time. Another process may share the audit."""

    def __init__(
        self, file: LabelsFile, picker: Picker, names: list[str], seed: int, date_order: str | None
    ) -> None:
        self._file, self._picker, self._seed, self._date_order = file, picker, seed, date_order
        rows = [entry.row for entry in picker.ranker.entries]
        ranked, trained = np.arange(len(rows)), np.zeros(len(rows), bool)
        self._rows = AuditRows(
            names, row_keys(rows), ranked, trained, partial(map, rows.__getitem__)
        )
        self._frozen: Frozen | None = None
        self._stamp: object = None

    def begin(self, ranking: Ranking, afresh: bool = False) -> Frozen:
        """Freeze this ranking, unless an earlier one has answers or is the same."""
        frozen, saved, labels = self._load(), saved_audits(self._file.folder), _marks(ranking)
        if frozen and not afresh:
            is_current = frozen.labels == labels and not (frozen.added or frozen.removed)
            if is_current or (self._reached(frozen) >= 0).any():
                return frozen
        rows = replace(self._rows, ranked=ranking.order, trained=ranking.in_training)
        # Earlier audits are kept if any could have answers, such as those of another export.
        number = max(saved, default=1) + (bool(saved) and bool(self._answers()))
        content = freeze(rows, sorted(labels), self._seed)
        self._file.write_note(f"audit-{number}.npz" if number > 1 else "audit.npz", content)
        if not (frozen := self._load()):
            raise SasiError(f"the audit has gone from {self._file.folder}; try again")
        return frozen

    def questions(self, ranking: Ranking, skipped: Collection[str], count: int) -> list[Question]:
        sample = (self._load() or self.begin(ranking)).sample
        rows = sample.questions(most := len(self._answers()) + len(skipped) + count)
        unanswered = compress(rows, sample.answers(self._said(), most) < 0)
        return [x for x in map(self._picker.question, unanswered) if not x.is_among(skipped)][
            :count
        ]

    def questions_of(self, name: str, answers: Sequence[Answer]) -> list[Question]:
        """A sheet's answers, as if they had been given on the page."""
        given = [each for each in answers if each.positive is not None]
        rows = find_answered_rows([each.row for each in given], self._rows.keys).tolist()
        if 2 * rows.count(-1) > len(rows):
            raise SasiError(
                f"most rows of {name} are not in {self._rows.name}; add a sheet that was drawn "
                "from this export, with its text, stars and title"
            )
        pairs = ((row, x) for row, x in zip(rows, given, strict=True) if row >= 0)
        return [replace(self._picker.question(row), sarcastic=x.positive) for row, x in pairs]

    def report(self, ranking: Ranking) -> AuditReport:
        frozen = self._load() or self.begin(ranking)
        rows, sample = (
            replace(self._rows, groups=self._groups, trained=frozen.trained),
            frozen.sample,
        )
        return AuditReport(
            **vars(audit_of(rows, sample, self._reached(frozen), self._said(), sample.ranked)),
            training_labels=len(frozen.labels),
            newer_labels=frozen.labels != _marks(ranking),
            newer_rows=frozen.added,
            removed_rows=frozen.removed,
        )

    @cached_property
    def _groups(self) -> dict[str, Groups]:
        entries, found = self._picker.ranker.entries, {}
        for by in ("stars", "product", "month"):
            grouper = Grouper(by, self._date_order, required=False)
            grouper.add([entry.row for entry in entries], [entry.record for entry in entries])
            found[by] = grouper.groups()
        return {by: groups for by, groups in found.items() if groups}

    def _reached(self, frozen: Frozen) -> np.ndarray:
        return frozen.sample.reached(self._said(), skipped_in(self._file.folder))

    def _answers(self) -> list[Question]:
        return [each for each in self._file.labels.values() if each.audited]

    def _said(self) -> np.ndarray:
        answers = self._answers()
        rows = find_answered_rows([each.row for each in answers], self._rows.keys).tolist()
        said = {row: bool(x.sarcastic) for row, x in zip(rows, answers, strict=True) if row >= 0}
        return said_of(self._rows.keys, said)

    def _load(self) -> Frozen | None:
        statuses = map(Path.stat, saved_audits(self._file.folder).values())
        if (stamp := [(each.st_mtime_ns, each.st_ino) for each in statuses]) != self._stamp:
            self._frozen, self._stamp = latest_audit(self._file.folder, self._rows), stamp
        return self._frozen


def _marks(ranking: Ranking) -> set[str]:
    """Its labels, as a saved audit lists them."""
    return {f"{Question(row, PICKED).key} {sarcastic}" for row, sarcastic in ranking.labels}
