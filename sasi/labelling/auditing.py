"""The page's side of the audit: when a ranking is frozen, and which review to ask next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sasi.audit.figures import Audit, audit_of
from sasi.audit.frozen import Frozen, freeze, latest_audit, saved_audits, skipped_in
from sasi.audit.rows import AuditRows, find_answered_rows, row_keys
from sasi.audit.sample import Skipped, said_of
from sasi.audit.sheet import Answer
from sasi.data.groups import Grouper, Groups
from sasi.errors import SasiError
from sasi.labelling.pile import Pile, Standing
from sasi.labelling.store import LabelsFile, Question


@dataclass(frozen=True, kw_only=True)
class AuditReport(Audit):
    lessons: int  # the labels that had trained the audited ranking
    newer_lessons: bool
    newer_rows: int  # added to the export since; they count in the shares, and are in no top
    removed_rows: int


class SessionAudit:
    """Its methods are called by one thread at a time. Another process may share the audit."""

    def __init__(self, file: LabelsFile, pile: Pile, names: list[str], random_state: int) -> None:
        self._file, self._pile, self._random_state = file, pile, random_state
        rows = [entry.row for entry in pile.entries]
        self._rows = AuditRows(
            names,
            row_keys(rows),
            np.arange(len(rows)),
            np.zeros(len(rows), bool),
            lambda places: (rows[place] for place in places),
        )
        self._frozen: Frozen | None = None
        self._stamp: object = None

    def begin(self, standing: Standing, afresh: bool = False) -> None:
        """Freeze this ranking, unless an earlier one has answers or is the same."""
        frozen, saved = self._load(), saved_audits(self._file.folder)
        if frozen and not afresh:
            is_current = frozen.lessons == _lessons(standing) and not (
                frozen.added or frozen.removed
            )
            if is_current or (frozen.sample.reached(self._said(), self._skipped) >= 0).any():
                return
        covered = self._pile.covered(standing, standing.lessons)
        trained = np.isin(self._pile.families, list(covered))
        rows = replace(self._rows, ranked=np.array(standing.rows), trained=trained)
        # Earlier audits are kept if any could have answers, such as those of another export.
        number = max(saved, default=1) + (bool(saved) and bool(self._answers()))
        content = freeze(rows, sorted(_lessons(standing)), self._random_state)
        self._file.write_note(f"audit-{number}.npz" if number > 1 else "audit.npz", content)

    def question(self, standing: Standing, skipped: Collection[str]) -> Question | None:
        sample, said = self._begun(standing).sample, self._said()
        rows = sample.questions(count := len(self._answers()) + len(skipped) + 1)
        for row, answer in zip(rows, sample.answers(said, count).tolist(), strict=True):
            if answer < 0:
                key = (question := self._pile.whole(row)).key
                # Older keys lack the last part, which stands for the stars and the title.
                if key not in skipped and key.rpartition("-")[0] not in skipped:
                    return question
        return None

    def questions_of(self, name: str, answers: Sequence[Answer]) -> list[Question]:
        """A sheet's answers, as if they had been given on the page."""
        given = [each for each in answers if each.positive is not None]
        rows = find_answered_rows([each.row for each in given], self._rows.keys).tolist()
        if 2 * rows.count(-1) > len(rows):
            raise SasiError(
                f"most rows of {name} are not in {self._rows.name}; add a sheet that was drawn "
                "from this export, with its text, stars and title"
            )
        pairs = zip(rows, given, strict=True)
        return [
            replace(self._pile.whole(row), sarcastic=x.positive) for row, x in pairs if row >= 0
        ]

    def report(self, standing: Standing) -> AuditReport:
        frozen, said = self._begun(standing), self._said()
        sample = frozen.sample
        rows = replace(self._rows, groups=self._groups, trained=frozen.trained)
        return AuditReport(
            **vars(
                audit_of(rows, sample, sample.reached(said, self._skipped), said, sample.ranked)
            ),
            lessons=len(frozen.lessons),
            newer_lessons=frozen.lessons != _lessons(standing),
            newer_rows=frozen.added,
            removed_rows=frozen.removed,
        )

    @cached_property
    def _groups(self) -> dict[str, Groups]:
        entries, found = self._pile.entries, {}
        for by in ("stars", "product", "month"):
            grouper = Grouper(by, required=False)
            grouper.add([entry.row for entry in entries], [entry.record for entry in entries])
            found[by] = grouper.groups()
        return {by: groups for by, groups in found.items() if groups}

    @property
    def _skipped(self) -> Skipped:
        return skipped_in(self._file.folder)

    def _answers(self) -> list[Question]:
        return [each for each in self._file.labels.values() if each.audited]

    def _said(self) -> np.ndarray:
        answers = self._answers()
        rows = find_answered_rows([each.row for each in answers], self._rows.keys).tolist()
        said = {row: bool(x.sarcastic) for row, x in zip(rows, answers, strict=True) if row >= 0}
        return said_of(self._rows.keys, said)

    def _begun(self, standing: Standing) -> Frozen:
        if not self._load():
            self.begin(standing)
        if not (frozen := self._load()):
            raise SasiError(f"the audit has gone from {self._file.folder}; try again")
        return frozen

    def _load(self) -> Frozen | None:
        statuses = map(Path.stat, saved_audits(self._file.folder).values())
        if (stamp := [(each.st_mtime_ns, each.st_ino) for each in statuses]) != self._stamp:
            self._frozen, self._stamp = latest_audit(self._file.folder, self._rows), stamp
        return self._frozen


def _lessons(standing: Standing) -> set[str]:
    return {f"{each.key} {each.sarcastic}" for each in standing.lessons}
