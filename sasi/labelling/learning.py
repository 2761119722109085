"""The background work: the first ranking, and a new one after each label."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import copy_context
from typing import Any

from threadpoolctl import threadpool_limits

from sasi.errors import SasiError
from sasi.labelling.questions import Picker
from sasi.progress import log, tracker
from sasi.ranking.ranker import Label, Ranker, Ranking

_SECONDS_TO_STOP = 10


class Progress(logging.Handler):
    """How far the first ranking is, and the log's latest note."""

    step, done, note = "Opening the export", 0, ""
    total: int | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.note = record.getMessage()


class BackgroundLearner:
    """One thread does all that takes longer than a page may. Others only read its results."""

    def __init__(self, open_ranker: Callable[[], Ranker], labels: Sequence[Label]) -> None:
        self.progress, self._labels, self._stopping = Progress(), labels, False
        self.latest: tuple[Picker, Ranking] | None = None
        self.failure: Exception | None = None
        self._changed = threading.Condition()
        work = copy_context().run
        self._thread = threading.Thread(target=work, args=[self._run, open_ranker], daemon=True)
        self._thread.start()

    def learn(self, labels: Sequence[Label]) -> None:
        with self._changed:
            if labels != self._labels:
                self._labels = labels
                self._changed.notify_all()

    def result(self, fresh: bool) -> tuple[Picker, Ranking]:
        """Waits for the first ranking, and if `fresh` for one that has learnt from every label."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._stopping or (self._is_current() if fresh else self.latest)
            )
        if self.failure or not self.latest:
            raise self.failure or SasiError("the session was closed before its first ranking")
        return self.latest

    def join(self) -> None:
        while self._thread.is_alive():
            self._thread.join(1)  # on Windows, an endless wait would not hear Ctrl-C

    def stop(self, seconds: float = _SECONDS_TO_STOP) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        if seconds:
            self._thread.join(seconds)

    def _is_current(self) -> bool:
        return bool(self.latest and self.latest[1].labels is self._labels)

    def _run(self, open_ranker: Callable[[], Ranker]) -> None:
        outer = tracker.get()
        tracker.set(lambda s, name, n: self._track(outer(s, name, n) if outer else s, name, n))
        log.addHandler(self.progress)
        try:
            picker = Picker(open_ranker())
            tracker.set(None)
            while not self._stopping:
                with threadpool_limits(1, "blas"):  # the page needs a core meanwhile
                    self.latest = picker, picker.ranker.rank(self._labels)
                with self._changed:
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._stopping or not self._is_current())
        except Exception as error:  # handed to whoever waits
            self.failure = error
        finally:
            log.removeHandler(self.progress)
            self.stop(0)

    def _track(self, steps: Iterable[Any], name: str, total: int | None) -> Iterator[Any]:
        for done, step in enumerate(steps):
            if self._stopping:
                raise SystemExit  # which ends only this thread, and in silence
            self.progress.step, self.progress.done, self.progress.total = name, done, total
            yield step
