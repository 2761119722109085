"""A labelling session: ask, learn from each answer, list the findings, and audit them."""

import os
from dataclasses import dataclass, replace
from typing import Any, Literal

from sasi.api.audit import Audited, as_sheets
from sasi.api.find import Export
from sasi.api.keywords import job
from sasi.api.results import Rows
from sasi.audit.frozen import SKIPPED, SKIPPED_BEFORE
from sasi.audit.sheet import read_answers
from sasi.data.dataset import AUDITED
from sasi.errors import SasiError
from sasi.files.atomic import PathName, check_output
from sasi.files.inputs import ReadOptions
from sasi.labelling.auditing import AuditReport, SessionAudit
from sasi.labelling.findings import Filter, Hit, hits_of, records_of
from sasi.labelling.learning import BackgroundLearner, Progress
from sasi.labelling.pile import Pile, Standing
from sasi.labelling.store import LabelsFile, Question
from sasi.models.file import save_model
from sasi.reports.page import UNSHOWABLE, Quote, percent

__all__ = ["UNSHOWABLE", "Filter", "LabelSession", "Question", "label", "percent"]

Answer = Literal["yes", "no", "skip"]

_ANSWERS = {"yes": True, "no": False, "skip": None}
_RECENT, _FEW_FINDS = 20, 1
_EXPLAINED_IN_A_FILE = 30  # rows


@dataclass(frozen=True)
class AnswerTally:
    labelled: int
    found: int
    skipped: int
    recent: list[bool]  # the latest answers, oldest first
    drying_up: bool | None  # None while there are too few to tell


@dataclass(frozen=True)
class Step:
    """An answer that can be undone."""

    question: Question
    answer: Answer
    before: bool | None


class LabelSession:
    """Any thread may call it. An answer is on disk when its call returns, or it raises why not.

    Sentences are asked for their own sake, and train the model. With `audit=True` the questions
    are whole reviews, drawn at random; those answers train nothing.
    """

    def __init__(self, export: Export, out: PathName) -> None:
        self.names = export.corpus.names
        self._export, self._file = export, LabelsFile(out, export.paths)
        self.out, self.notices = self._file.name, self._file.notices
        if not self._file.path.exists():  # whoever deletes the labels means to start again
            for name in (SKIPPED, SKIPPED_BEFORE):
                (self._file.folder / name).unlink(missing_ok=True)
        self._asked: dict[str, Question] = {}
        self._current: Question | None = None
        self._steps: list[Step] = []
        self._audit: SessionAudit | None = None
        self._devices: list[str] = []
        self._learner = BackgroundLearner(
            lambda: Pile(export.ranker(), export.seed), self._lessons()
        )

    def __enter__(self) -> "LabelSession":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._learner.stop()

    @property
    def progress(self) -> Progress | None:
        """How far the first ranking is; None once it is made."""
        self._raise_failure()
        return None if self._learner.standing else self._learner.progress

    def wait(self) -> None:
        """Until the ranking has learnt from every label."""
        self._state(fresh=True)

    def watch(self) -> None:
        """Block until the session is closed, and raise whatever stops its learning."""
        self._learner.join()
        self._raise_failure()

    def question(self, audit: bool = False) -> Question | None:
        """What to judge next: the same until it is answered. None when nothing is left."""
        pile, standing = self._state()
        with self._file.reading():
            labels, skipped = self._file.labels, self._skipped()
            if audit:
                question = self._audit_of(pile).question(standing, skipped)
            else:
                question = self._current
                if not question or question.key in labels or question.key in skipped:
                    question = self._current = pile.pick(standing, labels.values(), skipped)
            if question:
                self._asked[question.key] = question
            return question

    def answer(self, key: str, answer: Answer) -> bool | None:
        """Answer a question by its key, or change a label. Returns the label that it had."""
        if answer not in _ANSWERS:
            raise SasiError(f"an answer is 'yes', 'no' or 'skip', not {answer!r:.40}")
        with self._file.locked():
            known = self._file.labels.get(key)
            if not (question := known or self._asked.get(key)):
                raise SasiError("that text was not asked about, or its row was deleted")
            before, said = question.sarcastic if known else None, _ANSWERS[answer]
            if known and said in (None, before):
                return before  # another tab was quicker
            if said is None:
                self._set_skipped(self._skipped() | {key})
            else:
                self._file.put(replace(question, sarcastic=said))
            self._steps.append(Step(replace(question, sarcastic=None), answer, before))
        self._learner.learn(self._lessons())
        return before

    def last_step(self, audit: bool = False) -> Step | None:
        return next((s for s in self._steps[::-1] if s.question.audited == audit), None)

    def undo(self, key: str) -> None:
        """Take back this session's latest answer to that question, which is then asked again."""
        with self._file.locked():
            places = [place for place, s in enumerate(self._steps) if s.question.key == key]
            if not places:
                return
            step, known = self._steps[places[-1]], self._file.labels.get(key)
            if step.answer == "skip":
                self._set_skipped(self._skipped() - {key})
            elif known and known.sarcastic == _ANSWERS[step.answer]:  # else changed elsewhere since
                self._file.put(replace(known, sarcastic=step.before))
            del self._steps[places[-1]]
            if not step.question.audited and step.before is None:
                self._current = step.question
        self._learner.learn(self._lessons())

    def ask_skipped_again(self) -> None:
        with self._file.locked():
            self._set_skipped(self._skipped() | self._skipped(SKIPPED_BEFORE), SKIPPED_BEFORE)
            self._set_skipped(set())

    def labels(self, search: str = "") -> list[Question]:
        """Those whose review has all these words, newest first."""
        self._file.refresh()
        words = search.casefold().split()

        def matches(each: Question) -> bool:
            text = f"{each.text} {each.review} {each.row.get('title', '')} {each.product or ''}"
            return all(map(text.casefold().__contains__, words))

        return list(filter(matches, reversed(self._file.labels.values())))

    def tally(self, audit: bool = False) -> AnswerTally:
        said = [bool(q.sarcastic) for q in self._file.labels.values() if q.audited == audit]
        skipped = sum(key.startswith(AUDITED) == audit for key in self._skipped())
        recent = said[-_RECENT:]
        drying_up = sum(recent) <= _FEW_FINDS if len(recent) == _RECENT else None
        return AnswerTally(len(said), sum(said), skipped, recent, drying_up)

    def choices(self) -> dict[str, list[str]]:
        """The values that a `Filter` can usefully take."""
        pile, standing = self._state()
        self._devices = self._devices or sorted(set(standing.devices.values()) - {""})
        return {"product": pile.products, "stars": pile.stars, "device": self._devices}

    def hits(self, wanted: Filter | None = None) -> tuple[list[Hit], list[Hit]]:
        """The confirmed rows, and the ranking of those that have no label."""
        pile, standing = self._state(fresh=True)
        return hits_of(pile, standing, self._file.labels.values(), wanted or Filter())

    def reasons(self, hits: list[Hit]) -> list[Quote | None]:
        """At once: None where they are still being worked out. Ask again."""
        return self._learner.reasons(hits)

    def findings(self, wanted: Filter | None = None) -> Rows:
        """The list as a table, confirmed rows first, with all the export's columns."""
        hits = [hit for some in self.hits(wanted) for hit in some]
        _, standing = self._state()
        whys = self._learner.reasons_now(standing, hits[:_EXPLAINED_IN_A_FILE])
        inputs = [*self._export.paths, self._file.path]
        return Rows(list(records_of(standing, hits, whys)), inputs=inputs)

    def save_model(self, path: PathName, force: bool = False) -> None:
        check_output(path, [*self._export.paths, self._file.path], force)
        save_model(self._state(fresh=True)[1].ranked.model, path)

    def begin_audit(self, afresh: bool = False) -> None:
        """Freeze today's ranking for the audit. One that has answers stays, unless `afresh`."""
        pile, standing = self._state(fresh=True)
        with self._file.reading():
            self._audit_of(pile).begin(standing, afresh)

    def add_sheet(self, sheet: Any) -> int:
        """Take a filled-in sheet of `audit` as answers to this audit. Returns how many were new.

        An answer that the labels file already has stays as it is.
        """
        pile, standing = self._state(fresh=True)
        with self._file.locked():
            audit, new = self._audit_of(pile), dict[str, Question]()
            for each in as_sheets(sheet, ReadOptions()):
                given = audit.questions_of(each.name, read_answers(each, None))
                new |= {x.key: x for x in given if x.key not in self._file.labels}
            audit.begin(standing)
            self._file.put(*new.values())
        return len(new)

    def audit_report(self) -> AuditReport:
        pile, standing = self._state()
        with self._file.reading():
            return self._audit_of(pile).report(standing)

    def audited(self) -> Audited:
        """The same figures as `audit` returns them, to save as a report or a table."""
        return Audited(self.audit_report(), None, [*self._export.paths, self._file.path])

    def _audit_of(self, pile: Pile) -> SessionAudit:
        random_state = self._export.options.random_state
        self._audit = self._audit or SessionAudit(self._file, pile, self.names, random_state)
        return self._audit

    def _state(self, fresh: bool = False) -> tuple[Pile, Standing]:
        """Waits for the first ranking, and if `fresh` for the latest."""
        self._file.refresh()
        self._learner.learn(self._lessons())
        if fresh or not self._learner.standing:
            self._learner.wait()
        self._raise_failure()
        if not (self._learner.pile and self._learner.standing):
            raise SasiError("the session was closed before its first ranking; open another")
        return self._learner.pile, self._learner.standing

    def _raise_failure(self) -> None:
        if self._learner.failure:
            raise self._learner.failure

    def _lessons(self) -> list[Question]:
        return [each for each in self._file.labels.values() if not each.audited]

    def _skipped(self, note: str = SKIPPED) -> set[str]:
        """Kept out of the labels file, where they would be rows without a label."""
        return set((self._file.read_note(note) or b"").decode(errors="replace").split())

    def _set_skipped(self, keys: set[str], note: str = SKIPPED) -> None:
        self._file.write_note(note, "\n".join(sorted(keys)).encode())


@job
def label(data: Any, out: PathName, seed: Any = None, **options: Any) -> LabelSession:
    """Open a session on an export, and rank it in the background. Labels go to the file `out`,
    which is continued if it exists. The keywords are those of `find`.
    """
    export = Export.open(data, seed, options)
    if export.seed and os.path.realpath(out) in map(os.path.realpath, export.paths):
        raise SasiError(f"{out} is also an input. Its labels are learnt from without `seed=`")
    return LabelSession(export, out)
