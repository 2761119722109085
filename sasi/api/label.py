"""A labelling session: ask, learn from each answer, list the findings, and audit them."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Unpack

from sasi.api.audit import Audited, as_sheets
from sasi.api.find import Export, Found
from sasi.api.keywords import job
from sasi.api.options import ExportKeywords
from sasi.api.summary import check_grouping
from sasi.audit.frozen import SKIPPED, SKIPPED_BEFORE, skipped_keys
from sasi.audit.sheet import read_answers
from sasi.data.labelled import AUDITED, PICKED
from sasi.errors import SasiError
from sasi.files.atomic import PathName, check_output
from sasi.files.columns import ReadOptions
from sasi.labelling.auditing import AuditReport, SessionAudit
from sasi.labelling.findings import Filter, FindingsList
from sasi.labelling.learning import BackgroundLearner, Progress
from sasi.labelling.questions import Picker
from sasi.labelling.search import Search, day_of, in_review, readable, searched_text
from sasi.labelling.store import LabelsFile, Question
from sasi.models.file import save_model
from sasi.ranking.ranker import Ranking
from sasi.reports.page import UNSHOWABLE, percent, quote_finding, summary_html
from sasi.summary.summary import Summary, summarise

__all__ = ["FILTERS", "UNSHOWABLE", "Filter", "LabelSession", "Search", "label"]

# For the page's templates.
_FILTERS = day_of, in_review, percent, quote_finding, readable, summary_html
FILTERS = {each.__name__: each for each in _FILTERS}

Answer = Literal["yes", "no", "skip", "remove"]

_LABELS = {"yes": True, "no": False, "skip": None, "remove": None}
_RECENT, _FEW_FINDS = 20, 1


@dataclass(frozen=True)
class AnswerTally:
    labelled: int
    found: int
    skipped: int
    recent: list[bool]  # the latest answers, oldest first
    drying_up: bool | None  # None while there are too few to tell


@dataclass(frozen=True)
class Step:
    """An answer that can be undone. Its `question` has the label that it had before."""

    question: Question
    answer: Answer
    tab: str
    overruled: bool = False  # by a later answer from elsewhere, which an undo leaves alone


class LabelSession:
    """Any thread may call it. An answer is on disk when its call returns, or it raises why not.

    Sentences are asked for their own sake, and train the model. With `audit=True` the questions
    are whole texts, drawn at random; those answers train nothing.
    """

    def __init__(self, export: Export, out: PathName) -> None:
        self.names, self._date_order = export.corpus.names, export.options["date_order"]
        self._export, self._file = export, LabelsFile(out, export.paths)
        self.out, self.notices = self._file.name, self._file.notices
        self._inputs = [*export.paths, self._file.path]
        if not self._file.path.exists():  # whoever deletes the labels means to start again
            for name in (SKIPPED, SKIPPED_BEFORE):
                (self._file.folder / name).unlink(missing_ok=True)
        self._asked: dict[str, Question] = {}
        self._current: Question | None = None
        self._summary: Summary | None = None
        self._steps: list[Step] = []
        self._learner = BackgroundLearner(export.ranker, self._file.training_labels())

    def __enter__(self) -> "LabelSession":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._learner.stop()

    @property
    def progress(self) -> Progress | None:
        """How far the first ranking is; None once it is made."""
        if self._learner.failure:
            raise self._learner.failure
        return None if self._learner.latest else self._learner.progress

    def wait(self) -> None:
        """Until the ranking has learnt from every label."""
        self._state(fresh=True)

    def watch(self) -> None:
        """Block until the session is closed, and raise whatever stops its learning."""
        self._learner.join()
        self._learner.result(fresh=False)

    def question(self, audit: bool = False) -> Question | None:
        """What to judge next: the same until it is answered. None when nothing is left."""
        return next(iter(self.questions(1, audit)), None)

    def questions(self, count: int, audit: bool = False) -> list[Question]:
        """The `question`, and those that would follow it if nothing more were learnt."""
        picker, ranking = self._state()
        with self._file.reading():
            if audit:
                found = self._audit.questions(ranking, self._skipped(), count)
            else:
                closed = {*self._file.labels, *(x for x in self._skipped() if x.startswith(PICKED))}
                found = picker.pick(ranking, closed, count)
                if (current := self._current) and current.key not in closed:
                    found = [current, *(x for x in found if x.key != current.key)][:count]
                self._current = found[0] if found else None
            self._asked |= {each.key: each for each in found}
            return found

    def answer(self, key: str, answer: Answer, tab: str = "") -> bool | None:
        """Answer a question by its key, or change or remove its label. Returns the label it had."""
        if answer not in _LABELS:
            raise SasiError(f"an answer is 'yes', 'no', 'skip' or 'remove', not {answer!r:.40}")
        with self._file.locked():
            if not (question := self._file.labels.get(key) or self._asked.get(key)):
                raise SasiError("that text was not asked about, or its row was deleted")
            if answer == "skip" and question.sarcastic is None:
                self._set_skipped(self._skipped() | {key})
            elif answer != "skip" and question.sarcastic != _LABELS[answer]:
                self._file.put(replace(question, sarcastic=_LABELS[answer]))
            else:
                return question.sarcastic  # another tab was quicker
            self._steps.append(Step(question, answer, tab))
        self._learner.learn(self._file.training_labels())
        return question.sarcastic

    def last_step(self, tab: str = "") -> Step | None:
        return next((step for step in self._steps[::-1] if step.tab == tab), None)

    def undo(self, key: str, tab: str = "") -> Step | None:
        """Take back this session's latest answer to that question, which is then asked again."""
        with self._file.locked():
            own = [n for n, x in enumerate(self._steps) if (x.question.key, x.tab) == (key, tab)]
            if not own:
                return None
            step, known = self._steps[own[-1]], self._file.labels.get(key)
            overruled = (known and known.sarcastic) != _LABELS[step.answer]
            if step.answer == "skip":
                self._set_skipped(self._skipped() - {key})
            elif not overruled:
                self._file.put(step.question)
            del self._steps[own[-1]]
            if not step.question.audited and key not in self._file.labels:
                self._current = step.question
        self._learner.learn(self._file.training_labels())
        return replace(step, overruled=overruled)

    def ask_skipped_again(self) -> None:
        with self._file.locked():
            earlier = skipped_keys(self._file.folder, SKIPPED_BEFORE)
            self._set_skipped(self._skipped() | earlier, SKIPPED_BEFORE)
            self._set_skipped(set())

    def labels(self, search: str = "", skipped: bool = False) -> list[Question]:
        """The answered questions that a search finds, newest first; or the `skipped` ones."""
        self._file.refresh()
        found, sought = list(reversed(self._file.labels.values())), Search(search)
        if skipped:
            every = map(self._state()[0].question_of, sorted(self._skipped()))
            found = [each for each in every if each and each.key not in self._file.labels]
            self._asked |= {each.key: each for each in found}
        return [each for each in found if not search or sought.finds(searched_text(each.row))]

    def tally(self, audit: bool = False) -> AnswerTally:
        said = [bool(q.sarcastic) for q in self._file.labels.values() if q.audited == audit]
        skipped = sum(
            x.startswith(AUDITED) == audit for x in self._skipped() - {*self._file.labels}
        )
        recent = said[-_RECENT:]
        drying_up = sum(recent) <= _FEW_FINDS if len(recent) == _RECENT else None
        return AnswerTally(len(said), sum(said), skipped, recent, drying_up)

    def choices(self) -> dict[str, list[str]]:
        return self._list.choices

    def findings(self, wanted: Filter | None = None, top: int | None = None) -> Found:
        """What `find` lists with these labels as its seed, among the rows that are `wanted`."""
        picker, ranking = self._state(fresh=True)
        ranker, labels = picker.ranker, self._file.labels.values()
        best = self._list.best(ranking, labels, wanted or Filter(), top)
        read = ranker.read_findings(ranking)
        counts = {"rows": len(ranker.entries), "read": len(read), "out_of": len(ranker.entries)}
        counts |= {"flagged": int(ranking.flagged.sum()), "labels": len(ranking.labels)}
        corpus, order = self._export.corpus, self._date_order
        return Found(best, read, ranking.model, counts, corpus, self._inputs, date_order=order)

    def summary(self) -> Summary:
        """Of the whole export, under today's ranking."""
        picker, ranking = self._state(fresh=True)
        if not self._summary or self._summary.model is not ranking.model:
            read, entries = picker.ranker.read_findings(ranking), picker.ranker.entries
            self._summary = summarise(ranking.model, read, entries, self._date_order)
        return self._summary

    def save_model(self, path: PathName, force: bool = False) -> None:
        check_output(path, self._inputs, force)
        save_model(self._state(fresh=True)[1].model, path)

    def begin_audit(self, afresh: bool = False) -> None:
        """Freeze today's ranking for the audit. One that has answers stays, unless `afresh`."""
        _, ranking = self._state(fresh=True)
        with self._file.reading():
            self._audit.begin(ranking, afresh)

    def add_sheet(self, sheet: Any) -> int:
        """Take a filled-in sheet of `audit` as answers to this audit. Returns how many were new.

        An answer that the labels file already has stays as it is.
        """
        _, ranking = self._state(fresh=True)
        with self._file.locked():
            new: dict[str, Question] = {}
            for each in as_sheets(sheet, ReadOptions()):
                given = self._audit.questions_of(each.name, read_answers(each, None))
                new |= {x.key: x for x in given if x.key not in self._file.labels}
            self._audit.begin(ranking)
            self._file.put(*new.values())
        return len(new)

    def audit_report(self) -> AuditReport:
        _, ranking = self._state()
        with self._file.reading():
            return self._audit.report(ranking)

    def audited(self) -> Audited:
        """The same figures as `audit` returns them, to save as a report or a table."""
        return Audited(self.audit_report(), None, self._inputs)

    @cached_property
    def _audit(self) -> SessionAudit:
        seed = self._export.options["random_state"]
        return SessionAudit(self._file, self._state()[0], self.names, seed, self._date_order)

    @cached_property
    def _list(self) -> FindingsList:
        return FindingsList(self._state()[0])

    def _state(self, fresh: bool = False) -> tuple[Picker, Ranking]:
        with self._file.reading():
            self._learner.learn(self._file.training_labels())
        return self._learner.result(fresh)

    def _skipped(self) -> set[str]:
        return skipped_keys(self._file.folder)

    def _set_skipped(self, keys: set[str], note: str = SKIPPED) -> None:
        self._file.write_note(note, "\n".join(sorted(keys)).encode())


@job
def label(
    data: Any, out: PathName, seed: Any = None, **options: Unpack[ExportKeywords]
) -> LabelSession:
    """Open a session on an export, and rank it in the background. Labels go to the file `out`,
    which is continued if it exists. The keywords are those of `find`.
    """
    export = Export.open(data, seed, options)
    if export.seed and os.path.realpath(out) in map(os.path.realpath, export.paths):
        raise SasiError(f"{out} is also an input. Its labels are learnt from without `seed=`")
    check_grouping(export.corpus, None, options["date_order"])
    return LabelSession(export, out)
