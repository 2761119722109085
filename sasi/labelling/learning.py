"""The background work: the first ranking, a new one after each label, and reasons on demand."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Any

from sasi.labelling.findings import Hit, explained
from sasi.labelling.pile import Pile, Standing
from sasi.labelling.store import Question
from sasi.progress import log, tracker
from sasi.reports.page import Quote

_EXPLAINED_AT_ONCE = 2  # a new label waits for them
_SECONDS_TO_STOP = 10


@dataclass(frozen=True)
class Progress:
    step: str = "Opening the export"
    done: int = 0
    total: int | None = None
    note: str = ""


class _Stopped(BaseException):
    """Unwinds long work once the session is closed."""


class BackgroundLearner:
    """One thread does all that takes longer than a page may. Others only read its results."""

    def __init__(self, open_pile: Callable[[], Pile], lessons: Sequence[Question]) -> None:
        self.progress = Progress()
        self.pile: Pile | None = None
        self.standing: Standing | None = None
        self.failure: Exception | None = None
        self._lessons = lessons
        self._tried: Sequence[Question] | None = None
        self._wanted: list[Hit] = []
        self._reasons: dict[str, Quote] = {}
        self._stopping = False
        self._changed = threading.Condition()
        work = copy_context().run
        self._thread = threading.Thread(target=work, args=[self._run, open_pile], daemon=True)
        self._thread.start()

    @property
    def behind(self) -> bool:
        return self._lessons is not self._tried

    def learn(self, lessons: Sequence[Question]) -> None:
        with self._changed:
            if lessons != self._lessons:
                self._lessons, self._wanted = lessons, []
                self._changed.notify_all()

    def wait(self, seconds: float | None = None) -> Standing | None:
        """Until the ranking has learnt from every label, or has failed to."""
        with self._changed:
            self._changed.wait_for(lambda: not self.behind or self._stopping, seconds)
        return self.standing

    def reasons(self, hits: list[Hit]) -> list[Quote | None]:
        """Those that are ready. The others are worked out, in place of any asked for before."""
        with self._changed:
            ready = [self._reasons.get(hit.question.key) for hit in hits]
            self._wanted = [hit for hit, why in zip(hits, ready, strict=True) if not why]
            self._changed.notify_all()
        return ready

    def reasons_now(self, standing: Standing, hits: list[Hit]) -> list[Quote]:
        """Worked out in the caller's thread, where they are not ready."""
        known = dict(self._reasons) if standing is self.standing else {}
        missing = [hit for hit in hits if hit.question.key not in known]
        known |= zip((h.question.key for h in missing), explained(standing, missing), strict=True)
        return [known[hit.question.key] for hit in hits]

    def join(self) -> None:
        while self._thread.is_alive():
            self._thread.join(1)  # on Windows, an endless wait would not hear Ctrl-C

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self._thread.join(_SECONDS_TO_STOP)

    def _run(self, open_pile: Callable[[], Pile]) -> None:
        outer, notes = tracker.get(), _ProgressNotes(self)
        tracker.set(lambda s, name, n: self._track(outer(s, name, n) if outer else s, name, n))
        log.addHandler(notes)
        try:
            self.pile = pile = open_pile()
            tracker.set(None)
            while not self._stopping:
                self._step(pile)
        except _Stopped:
            pass
        except Exception as error:  # handed to whoever waits
            self.failure = error
        finally:
            log.removeHandler(notes)
            with self._changed:
                self._stopping = True
                self._changed.notify_all()

    def _step(self, pile: Pile) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.behind or self._wanted or self._stopping)
            lessons, hits = self._lessons, self._wanted[:_EXPLAINED_AT_ONCE]
        if lessons is not self._tried:
            standing = pile.rank(lessons)
            with self._changed:
                self.standing, self._tried, self._reasons = standing, lessons, {}
                self._changed.notify_all()
        elif hits and self.standing:
            found = explained(self.standing, hits)
            with self._changed:
                for hit, why in zip(hits, found, strict=True):
                    self._reasons[hit.question.key] = why
                self._wanted = [h for h in self._wanted if h.question.key not in self._reasons]

    def _track(self, steps: Iterable[Any], name: str, total: int | None) -> Iterator[Any]:
        self.progress = replace(self.progress, step=name, done=0, total=total)
        for done, step in enumerate(steps, 1):
            if self._stopping:
                raise _Stopped
            yield step
            self.progress = replace(self.progress, step=name, done=done, total=total)


class _ProgressNotes(logging.Handler):
    def __init__(self, learner: BackgroundLearner) -> None:
        super().__init__()
        self._learner = learner

    def emit(self, record: logging.LogRecord) -> None:
        self._learner.progress = replace(self._learner.progress, note=record.getMessage())
