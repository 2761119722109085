"""What a sentence has in common with the starter's: its device, and a SASI pattern."""

import re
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
from sasi.text.characters import fold
from sasi.text.hashing import word_ids
from sasi.text.word_classes import WordClasses, WordCounts

# A device is named only where the encoder is sure of it and the sentence has its cue, if it has
# any. Those of the starter that are missing here were wrong too often on real reviews.
_DEVICES = {
    "praise": ("mock praise", ""),
    "question": ("a rhetorical question", ""),
    "jeer": ("ridicule", ""),
    "understatement": (
        "understatement",
        r"\b(?:bit|slight|minor|tad|apart from|not exactly)",
    ),
    "thanks": ("mock thanks", r"thanks|thank you|cheers|kudos|appreciate|grateful"),
    "selfblame": ("a mock apology", r"sorry|my (?:fault|bad|mistake)|(?:silly|of|forgive) me"),
    "surprise": ("mock surprise", r"wow|shock|surpris|who (?:knew|would)|guess|imagine that|gee"),
    "agreement": (
        "mock agreement",
        r"^\W*(?:oh\W+|ah\W+)?(?:yes|yeah|sure|of course|right|because)",
    ),
    "advice": ("mock advice", r"\btip\b|as well|makes? an? |use (?:it|them)|be sure to|go ahead"),
    "perfect": (
        "a mock recommendation",
        r"great|perfect|ideal|recommend|all means|for you|you(?:'ll| will) love|this is (?:it|the)",
    ),
}
_SHRINKAGE = 0.5
# The least share that the encoder gives the device, and the least decision of the sentence.
# A cue is evidence too, and "ridicule" fits much that is only rude.
_IF_CUED, _IF_UNCUED = (
    (0.8, 0.5),
    {"praise": (0.8, 1.0), "question": (0.95, 1.0), "jeer": (0.95, 1.9)},
)

_PATTERNS_CONSIDERED = 20_000
_COMMONEST = 120  # words; a pattern of nothing else, such as `to CW his`, shows a reader nothing
_MOST_SINCERE = 0.15  # of the texts that a pattern matches
_FEWEST_SARCASTIC = {1: 10, 2: 4}  # such texts, by its words; with more, two are enough


def name_devices(
    starter: Starter, sentences: Sequence[str], vectors: np.ndarray, decisions: np.ndarray
) -> list[str]:
    """Each sentence's device, or "" if unsure. The sincere kinds compete with the sarcastic."""
    within = starter.within + _SHRINKAGE * np.eye(len(starter.within))
    weights = np.linalg.solve(within, starter.means.T)
    logits = vectors @ weights - (starter.means.T * weights).sum(axis=0) / 2
    shares = softmax(logits + np.log(starter.counts))
    names = []
    for sentence, decision, own in zip(sentences, decisions, shares, strict=True):
        kind = int(own.argmax())
        device = str(starter.devices[kind]) if starter.labels[kind] else ""
        name, cue = _DEVICES.get(device, ("", ""))
        sure, clear = _IF_UNCUED.get(device, _IF_CUED)
        is_named = own[kind] >= sure and decision >= clear and re.search(cue, fold(sentence))
        names.append(name if is_named else "")
    return names


def _words(pattern: str) -> set[str]:
    return {part for part in pattern.split() if part != SLOT and part[0].isalpha()}


@cache
def _telling_patterns() -> tuple[WordClasses, Patterns, list[ListedPattern]]:
    """Those that sarcastic sentences of the starter share, and sincere ones hardly do."""
    rows = starter_rows()
    texts = Texts([row["text"] for row in rows])
    classes, yes_or_no = texts.word_classes(), LabelReading("classes", (0, 1), 1)
    targets = Targets.of(yes_or_no, [row["label"] for row in rows], np.arange(len(rows)))
    candidates = extract_candidates(texts.with_word_classes(classes), edges=False)
    counts = WordCounts.of(texts.tokens)
    commonest = set(counts.ids[np.argsort(-counts.counts)[:_COMMONEST]].tolist())
    listed = [
        found
        for found in list_patterns(candidates, targets, False, _PATTERNS_CONSIDERED)
        if found.counts[1] >= _FEWEST_SARCASTIC.get(len(_words(found.pattern)), 2)
        and found.counts[0] <= _MOST_SINCERE * sum(found.counts.values())
        and not commonest.issuperset(word_ids(list(_words(found.pattern))).tolist())
    ]
    listed.sort(key=lambda found: -len(_words(found.pattern)))
    view = Patterns(published=True, patterns=[found.pattern for found in listed])
    return classes, view, listed


def shared_patterns(sentences: Sequence[str], phrases: Sequence[str]) -> list[ListedPattern | None]:
    """The fullest such pattern that each sentence matches exactly, with the starter's example.

    Half of its words must stand in the phrase that raised the score. Any other is a coincidence.
    """
    classes, view, listed = _telling_patterns()
    exact = view.transform(Texts(sentences).with_word_classes(classes)) == 1
    marked, shared = Texts(phrases).tokens, []
    for row, matches in enumerate(exact):
        own = set(marked.spellings(row))
        found = (
            (listed[index], _words(listed[index].pattern)) for index in np.flatnonzero(matches)
        )
        shared.append(
            next(
                (p for p, words in found if words & own and 2 * len(words & own) >= len(words)),
                None,
            )
        )
    return shared
