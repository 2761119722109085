"""A session's audit: a ranking frozen on disk, and blind answers to a random sample of it."""

import io
from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from sasi.errors import SasiError
from sasi.evaluation.sample import HEAD, families_of
from sasi.evaluation.shares import Grouping, RankingAudit, Share
from sasi.labelling.pile import Pile, Standing
from sasi.labelling.store import LabelsFile, Question, product_of

_NOTE = "audit.npz"


@dataclass(frozen=True)
class AuditReport:
    overall: Share
    top: dict[int, Share]  # the precision of the first so many reviews that trained nothing
    groups: dict[str, dict[str, Share]]  # by stars and by product, where the export has them
    lessons: int  # the labels that had trained the audited ranking
    newer_lessons: bool
    newer_rows: int  # added to the export since, and so not covered


class SessionAudit:
    """Its methods are called by one thread at a time. Another process may share the audit."""

    def __init__(self, file: LabelsFile, pile: Pile, random_state: int) -> None:
        self._file, self._pile, self._random_state = file, pile, random_state
        self._frozen: _Frozen | None = None
        self._stamp: tuple[int, int] | None = None

    @property
    def begun(self) -> bool:
        return self._load() is not None

    def begin(self, standing: Standing, skipped: Collection[str], afresh: bool = False) -> None:
        """Freeze this ranking, unless an earlier one has answers."""
        frozen = None if afresh else self._load()
        if frozen and (self._answers(frozen, skipped)[0] or self._is_current(frozen, standing)):
            return
        pile = self._pile
        trained = pile.covered(standing, standing.lessons)
        new = [row for row in standing.rows if pile.families[row] not in trained]
        known = [row for row in standing.rows if pile.families[row] in trained]
        # Rows that trained the model are in no top. They stay in the draw, or the true share
        # would lack all the sarcasm that was found so far.
        head = HEAD[-1][0]
        rows = new[:head] + known + new[head:]
        stars = np.array([pile.entries[row].row.get("stars", np.nan) for row in rows], float)
        content = io.BytesIO()
        np.savez(
            content,
            ids=np.array([pile.ids[row] for row in rows], "S"),
            families=families_of(pile.sketches[rows], stars),
            lessons=np.array(_described(standing), "S"),
            numbers=np.array([len(new), self._random_state % 2**63]),
        )
        if afresh and (earlier := self._file.read_note(_NOTE)):
            self._file.write_note(f"earlier-{_NOTE}", earlier)
        self._file.write_note(_NOTE, content.getvalue())

    def question(self, skipped: Collection[str]) -> Question | None:
        frozen = self._load()
        return self._answers(frozen, skipped)[1] if frozen else None

    def report(self, standing: Standing, skipped: Collection[str]) -> AuditReport | None:
        if not (frozen := self._load()):
            return None
        found = frozen.audit.estimate(self._answers(frozen, skipped)[0], frozen.groupings)
        return AuditReport(
            found.overall,
            {size: share for size, share in found.top.items() if size <= frozen.untrained},
            found.groups,
            len(frozen.lessons),
            frozen.lessons != _described(standing),
            frozen.newer_rows,
        )

    def _is_current(self, frozen: "_Frozen", standing: Standing) -> bool:
        same_rows = not frozen.newer_rows and None not in frozen.rows
        return same_rows and frozen.lessons == _described(standing)

    def _answers(
        self, frozen: "_Frozen", skipped: Collection[str]
    ) -> tuple[dict[int, bool], Question | None]:
        """The answers up to the first open question. Later ones are no random sample yet."""
        said = {q.ids[0]: bool(q.sarcastic) for q in self._file.labels.values() if q.audited}
        answers = {}
        for rank in frozen.audit.order:
            if frozen.ids[rank] in said:
                answers[int(rank)] = said[frozen.ids[rank]]
            elif (row := frozen.rows[rank]) is not None:
                question = self._pile.whole(row)
                if question.key not in skipped:
                    return answers, question
        return answers, None

    def _load(self) -> "_Frozen | None":
        path = self._file.folder / _NOTE
        if not path.is_file():
            return None
        status = path.stat()
        if (stamp := (status.st_mtime_ns, status.st_ino)) != self._stamp:
            try:
                with np.load(path) as saved:
                    self._frozen, self._stamp = _Frozen(dict(saved), self._pile), stamp
            except Exception as error:  # a damaged archive raises any of half a dozen kinds
                raise SasiError(f"{path} is damaged; delete it to begin a new audit") from error
        return self._frozen


class _Frozen:
    """A saved ranking, by rank. `rows` has each one's place in today's export, if it has one."""

    def __init__(self, saved: dict[str, np.ndarray], pile: Pile) -> None:
        self.ids: list[str] = saved["ids"].astype(str).tolist()
        self.lessons: list[str] = saved["lessons"].astype(str).tolist()
        self.untrained, random_state = saved["numbers"].tolist()
        self.audit = RankingAudit(-np.arange(len(self.ids)), None, saved["families"], random_state)
        places: dict[str, deque[int]] = defaultdict(deque)
        for row, id in enumerate(pile.ids):
            places[id].append(row)
        self.rows = [places[id].popleft() if places[id] else None for id in self.ids]
        self.newer_rows = sum(map(len, places.values()))
        rows = [{} if row is None else pile.entries[row].row for row in self.rows]
        columns = {
            "stars": [row.get("stars") for row in rows],
            "product": [product_of(row) for row in rows],
        }
        self.groupings = {
            name: Grouping.of(cells)
            for name, cells in columns.items()
            if any(cell is not None for cell in cells)
        }


def _described(standing: Standing) -> list[str]:
    return [f"{each.key} {each.sarcastic}" for each in standing.lessons]
