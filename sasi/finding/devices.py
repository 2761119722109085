"""What a sentence has in common with the starter's: its device, and a SASI pattern."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sasi.data.labels import LabelReading
from sasi.data.targets import Targets
from sasi.features.patterns import Patterns, extract_candidates
from sasi.features.texts import Texts
from sasi.finding.starter import Starter, starter_rows
from sasi.learners.calibration import softmax
from sasi.patterns.components import SLOT
from sasi.patterns.listing import ListedPattern, list_patterns
from sasi.text.word_classes import WordClasses

DEVICE_NAMES = {
    "praise": "mock praise",
    "thanks": "mock thanks",
    "perfect": "mock recommendation",
    "question": "rhetorical question",
    "surprise": "mock surprise",
    "understatement": "understatement",
    "hyperbole": "exaggeration",
    "advice": "mock advice",
    "agreement": "mock agreement",
    "selfblame": "mock apology",
    "heroic": "tall tale",
    "jeer": "ridicule",
}
_SHRINKAGE = 0.5
_SURE = 0.8

_PATTERNS_CONSIDERED = 4000
_FEWEST_SARCASTIC, _MOST_SINCERE = 4, 0.15  # texts that match; a share of those
_FEWEST_WORDS = 2


def name_devices(starter: Starter, vectors: np.ndarray) -> list[str]:
    """Each sentence's device, or "" if unsure. The sincere kinds compete with the sarcastic."""
    within = starter.within + _SHRINKAGE * np.eye(len(starter.within))
    weights = np.linalg.solve(within, starter.means.T)
    logits = vectors @ weights - (starter.means.T * weights).sum(axis=0) / 2
    shares = softmax(logits + np.log(starter.counts))
    return [
        DEVICE_NAMES[starter.devices[kind]] if starter.labels[kind] and share >= _SURE else ""
        for kind, share in zip(shares.argmax(axis=1), shares.max(axis=1), strict=True)
    ]


@cache
def _telling_patterns() -> tuple[WordClasses, Patterns, list[ListedPattern]]:
    """Those that sarcastic sentences of the starter share, and sincere ones hardly do."""
    rows = starter_rows()
    texts = Texts([row["text"] for row in rows])
    classes, yes_or_no = texts.word_classes(), LabelReading("classes", (0, 1), 1)
    targets = Targets.of(yes_or_no, [row["label"] for row in rows], np.arange(len(rows)))
    candidates = extract_candidates(texts.with_word_classes(classes), edges=False)
    listed = [
        found
        for found in list_patterns(candidates, targets, False, _PATTERNS_CONSIDERED)
        if found.counts[1] >= _FEWEST_SARCASTIC
        and found.counts[0] <= _MOST_SINCERE * sum(found.counts.values())
        and sum(part != SLOT and part[0].isalpha() for part in found.pattern.split())
        >= _FEWEST_WORDS
    ]
    view = Patterns(published=True, patterns=[found.pattern for found in listed])
    return classes, view, listed


def shared_patterns(sentences: Sequence[str]) -> list[ListedPattern | None]:
    """The most telling pattern that each sentence matches exactly, with the starter's example."""
    classes, view, listed = _telling_patterns()
    exact = view.transform(Texts(sentences).with_word_classes(classes)) == 1
    return [listed[row.argmax()] if row.any() else None for row in exact]
