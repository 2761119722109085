"""One pass of a network over some rows: each window is read once, and pooled for its row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sasi.detector.shipped import Network
from sasi.detector.tagger import Tagger
from sasi.detector.windows import as_read, window_spans
from sasi.features.view import Span

_NEUTRAL_CHARACTERS = 300  # of tone 0 stand beside every text: one remark says little of its tone
# The tone's weight beside the verdict, and what it adds once a text mocks from start to end.
_TONE_WEIGHT, _SPOOF_WEIGHT, _SPOOF_TONE = 1.25, 2.0, 0.6


@dataclass(frozen=True)
class Reading:
    """What a network made of one row. With no `network`, the row was not read."""

    text: str  # the writer's own words
    language: str
    network: Network | None = None
    verdict: float = 0.0  # of the highest window
    tone: float = 0.0  # the windows' mean by length, weighted to stand beside the verdict
    window: Span = (0, 0)  # the highest
    tags: np.ndarray | None = None  # that window's
    vector: np.ndarray | None = None  # what labels are fitted to


def read_texts(
    network: Network,
    location: str,
    texts: Sequence[tuple[str, str, str]],
    splitting: str,
    cache: bool,
) -> list[Reading]:
    """Each text comes with the review that it was cut from, or "", and with its language.

    A sentence takes its review's tone, and half its verdict from the window that holds it.
    """
    numbers: dict[str, int] = {}
    layouts: dict[str, tuple[list[Span], list[int]]] = {}
    for text in dict.fromkeys(each for *both, _ in texts for each in both if each):
        spans = window_spans(text, splitting)
        windows = (as_read(text[start:end]) for start, end in spans)
        layouts[text] = spans, [numbers.setdefault(window, len(numbers)) for window in windows]
    kept = network.open(location).vectors(numbers, cache, network.tagger)
    vectors, tags = kept[:, : -Tagger.width], kept[:, -Tagger.width :]
    weights, bias = network.head
    # Not a matrix product, whose last bits would depend on the batch.
    verdicts, tones = (np.einsum("nw,w->n", vectors, own, dtype=float) for own in weights)
    verdicts, tones = verdicts + bias[0], tones + bias[1]

    readings = []
    for text, review, language in texts:
        spans, own = layouts[text]
        best = max(range(len(own)), key=lambda place: verdicts[own[place]])
        all_spans, around = layouts[review or text]
        evidence = [own[best]]
        if (start := review.find(text)) >= 0:
            evidence.append(around[sum(end <= start for _, end in all_spans[:-1])])
        lengths = np.array([end - start for start, end in all_spans])
        tone = (lengths * tones[around]).sum() / (lengths.sum() + _NEUTRAL_CHARACTERS)
        tone = _TONE_WEIGHT * tone + _SPOOF_WEIGHT * max(tone - _SPOOF_TONE, 0)
        vector = vectors[own[best]]
        if len(own) + len(evidence) > 2:
            halves = (vectors[some].mean(axis=0, dtype="f4") for some in (evidence, own))
            vector = np.mean(list(halves), axis=0).astype("f2")
        verdict = verdicts[evidence].mean()
        readings.append(
            Reading(text, language, network, verdict, tone, spans[best], tags[own[best]], vector)
        )
    return readings
