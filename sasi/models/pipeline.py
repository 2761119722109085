"""The usual kind of model: views of a text, a learner over them, and a calibration."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sasi.data.labels import LabelScheme
from sasi.features.counts import NAMES, count_punctuation
from sasi.features.metadata import Stacked
from sasi.features.texts import Texts, TextSettings
from sasi.features.view import Block, Clue, Span, View
from sasi.files.rows import Row
from sasi.learners.calibration import Calibration
from sasi.learners.learner import Breakdown, Learner
from sasi.models.explanation import Explanation, Neighbour, Reason, telling_phrases
from sasi.models.model import Calibrated, Predictions
from sasi.stored import Stored
from sasi.text.copies import KnownTexts
from sasi.text.hashing import IdIndex
from sasi.text.ragged import blocks, offsets_of, row_counts
from sasi.text.word_classes import WordClasses

_BATCH_CHARACTERS, _BATCH_TEXTS = 500_000, 6000
# Finding a pattern's words is slow, and hundreds match a little. The rest are summed.
_MOST_NAMED_PATTERNS = 30


@dataclass(eq=False)
class Decider(Stored, name="decider", saves="word_classes views learner"):
    """Texts in, decisions out. It needs no scikit-learn, so the commands start quickly."""

    word_classes: WordClasses
    views: list[View]
    learner: Learner

    def blocks(self, texts: Texts) -> list[Block]:
        texts = texts.with_word_classes(self.word_classes)
        return [Block(view.transform(texts), view.weight) for view in self.views]

    def decide(self, texts: Texts) -> np.ndarray:
        """Texts x scored classes. Rounded, since a product's last bits depend on its batch."""
        texts = texts.with_word_classes(self.word_classes)
        return self.learner.decide_texts(self.views, texts).round(9)


@dataclass
class Examples(Stored, name="examples", saves="texts labels added"):
    """The training rows, which a k-NN shows as neighbours."""

    texts: list[str]
    labels: list[Any]
    added: np.ndarray  # true where expansion, not a person, gave the label


@dataclass(eq=False)
class Pipeline(
    Calibrated,
    Decider,
    name="pipeline",
    saves="reading:scheme settings calibration known_words examples record trained_on",
):
    scheme: LabelScheme
    settings: TextSettings
    calibration: Calibration
    known_words: np.ndarray | None
    examples: Examples | None
    record: dict[str, Any]
    trained_on: KnownTexts | None = None

    @property
    def threaded(self) -> bool:
        return self.learner.threaded or any(view.threaded for view in self.views)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for view in self.views for column in view.needs)

    def without_texts(self, added_only: bool = False) -> "Pipeline":
        """The same scores, with the neighbours' texts left blank, in stacked models too."""
        views = [
            replace(view, model=view.model.without_texts(added_only))
            if isinstance(view, Stacked) and isinstance(view.model, Pipeline)
            else view
            for view in self.views
        ]
        if kept := self.examples:
            pairs = zip(kept.texts, kept.added, strict=True)
            kept = replace(
                kept, texts=[x if added_only and not added else "" for x, added in pairs]
            )
        return replace(self, views=views, examples=kept)

    def predict(self, rows: Sequence[str | Row] | Texts) -> Predictions:
        parts = [(self.decide(texts), self._informed(texts)) for texts in self._batches(rows)]
        return self._conclude(*map(np.concatenate, zip(*parts, strict=True)))

    def _batches(self, rows: Sequence[str | Row] | Texts) -> Iterator[Texts]:
        if isinstance(rows, Texts):
            yield rows
            return
        whole = Texts(rows, self.settings)
        offsets = offsets_of(np.fromiter(map(len, whole.strings), np.int64, len(rows)))
        if offsets[-1] <= _BATCH_CHARACTERS and len(rows) <= _BATCH_TEXTS:
            yield whole
            return
        for start, stop in blocks(offsets, _BATCH_CHARACTERS, _BATCH_TEXTS):
            yield Texts(rows[start:stop], self.settings)

    @cached_property
    def _known(self) -> IdIndex | None:
        return None if self.known_words is None else IdIndex(self.known_words)

    def _informed(self, texts: Texts) -> np.ndarray:
        if self._known is None:
            return np.ones(len(texts), bool)
        return row_counts(self._known.find(texts.tokens.words) >= 0, texts.tokens.offsets) > 0

    def _conclude(self, decisions: np.ndarray, informed: np.ndarray) -> Predictions:
        calibration, positive = self.calibration, self.scheme.positive
        probabilities = calibration.probabilities(decisions)
        classes = calibration.classes(probabilities)
        if not informed.all():
            probabilities[~informed] = calibration.uninformed()
            classes[~informed] = np.argmax(calibration.uninformed())
            if positive is not None:
                classes = calibration.classes(probabilities)
        chosen = classes if positive is None else positive
        scores = probabilities[np.arange(len(classes)), chosen]
        levels = None if positive is None else calibration.levels(scores)
        return Predictions(decisions, informed, probabilities, classes, scores, levels)

    def explain(self, rows: Sequence[str | Row]) -> list[Explanation | None]:
        """The views and decisions of a whole batch are computed at once."""
        found: list[Explanation | None] = []
        for texts in self._batches(rows):
            views = self.blocks(texts)
            result = self._conclude(self.decide(texts), self._informed(texts))
            for row in range(len(texts)):
                one = np.array([row])
                text = texts.take(one).with_word_classes(self.word_classes)
                found.append(self._explain(text, [view.take(one) for view in views], result, row))
        return self._with_phrases(rows, found)

    def _with_phrases(
        self, rows: Sequence[str | Row], found: list[Explanation | None]
    ) -> list[Explanation | None]:
        """An encoder's features stand nowhere in a text, so its phrase is found by trial."""
        read = [
            (place, why, reason)
            for place, why in enumerate(found)
            for reason in (why.main_reasons() if why else ())
            if why and reason.kind == "encoder"
        ]

        def measure(owners: list[int], versions: list[str]) -> np.ndarray:
            own = [read[owner] for owner in owners]
            changed = [
                text if isinstance(row := rows[place], str) else row | {"text": text}
                for (place, _, _), text in zip(own, versions, strict=True)
            ]
            shares = self.predict(changed).probabilities
            classes = [self.scheme.classes.index(why.predicted) for _, why, _ in own]
            return shares[np.arange(len(own)), classes]

        spans = telling_phrases([why.text for _, why, _ in read], measure) if read else []
        for (place, why, reason), span in zip(read, spans, strict=True):
            if span:
                words = f'the wording as a whole, above all "{why.text[slice(*span)]}"'
                marked = replace(reason, spans=(span,), plain_words=words)
                reasons = tuple(marked if each is reason else each for each in why.reasons)
                found[place] = replace(why, reasons=reasons)
        return found

    def _explain(
        self, text: Texts, views: list[Block], result: Predictions, row: int
    ) -> Explanation | None:
        scheme, calibration = self.scheme, self.calibration
        column = int(result.classes[row]) if scheme.positive is None else 0
        if not text.strings[0].strip() or not (parts := self.learner.break_down(views, column)):
            return None
        has_levels = result.levels is not None and scheme.kind == "levels"
        return Explanation(
            text=text.tokens.texts[0],
            predicted=scheme.classes[result.classes[row]],
            score=float(result.scores[row]),
            level=int(np.asarray(result.levels)[row]) if has_levels else None,
            threshold=self.threshold,
            towards=scheme.classes[column if scheme.positive is None else scheme.positive],
            informed=bool(result.informed[row]),
            decision=float(result.decisions[row, column]),
            baseline=parts.baseline,
            slope=calibration.slope,
            intercept=calibration.intercepts[column] if calibration.intercepts else None,
            measure=parts.measure,
            reasons=self._reasons(text, parts) if len(text.tokens.words) else (),
            neighbours=self._neighbours(parts),
            punctuation=dict(zip(NAMES, count_punctuation(text)[0].tolist(), strict=True)),
        )

    def _reasons(self, text: Texts, parts: Breakdown) -> tuple[Reason, ...]:
        amounts: dict[Clue, float] = defaultdict(float)
        spans: dict[Clue, set[Span]] = defaultdict(set)
        for view, (columns, added) in zip(self.views, parts.contributions, strict=True):
            order = np.argsort(-np.abs(added), kind="stable")
            named = order[:_MOST_NAMED_PATTERNS] if view.slow_to_describe else order
            clues = view.describe(text, columns[named].tolist())
            for clue, amount in zip(clues, added[named].tolist(), strict=True):
                amounts[clue] += amount
                spans[clue].update(clue.spans)
            if len(rest := order[len(named) :]):
                amounts[Clue("rest", "all other patterns that match")] += float(added[rest].sum())
        reasons = (
            Reason(c.kind, c.feature, amount, tuple(sorted(spans[c])), c.match, c.value)
            for c, amount in amounts.items()
        )
        return tuple(sorted(reasons, key=lambda r: (r.kind == "rest", -abs(r.contribution))))

    def _neighbours(self, parts: Breakdown) -> tuple[Neighbour, ...]:
        if not (known := self.examples):
            return ()
        return tuple(
            Neighbour(known.texts[row], known.labels[row], distance, share, bool(known.added[row]))
            for row, distance, share in parts.votes
        )
