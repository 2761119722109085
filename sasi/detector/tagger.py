"""Small heads on the detector's token vectors: a window's cue, its complaint and its device.

Each token gets a score for starting a span, for ending one and for lying in one. A softmax over
all spans of whole words, and over having none, gives the best span and how sure it is.
"""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np
import regex

from sasi.encoder.vectors import Offsets
from sasi.features.view import Span
from sasi.learners.calibration import softmax

DEVICES = {
    "thanks": "mock thanks",
    "praise": "mock praise",
    "enthusiasm": "mock enthusiasm",
    "recommendation": "mock recommendation",
    "advice": "mock advice",
    "apology": "mock apology",
    "surprise": "mock surprise",
    "agreement": "mock agreement",
    "question": "rhetorical question",
    "understatement": "understatement",
    "exaggeration": "exaggeration",
    "quotes": "scare quotes",
    "ridicule": "ridicule",
}
LONGEST_SPAN, CONTEXT = 28, 5  # tokens
_SURE_SPAN, _SURE_DEVICE = 0.5, 0.7
_SURE_IN_ALL = 0.35  # that the text is sarcastic, and the span is right too
_WORD = regex.compile(
    r"""[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{So}]
      | ["“#@$£€]?\w+(?:['’/&-]\w+|(?<=\d)[.,:]\d\w*)*[%"”]?""",
    regex.VERBOSE,
)


@dataclass(frozen=True)
class Tags:
    """Spans of the window as it was read. `focus` is the likeliest cue, however unsure."""

    focus: Span
    cue: Span | None
    complaint: Span | None
    device: str

    @staticmethod
    def of(numbers: np.ndarray, chance: float = 1.0) -> "Tags":
        """From what `Tagger` keeps of a window, and the probability that the text is sarcastic.

        The heads know only sarcasm, and would mark sincere thanks too.
        """
        sure = max(_SURE_SPAN, _SURE_IN_ALL / max(chance, 1e-9))
        cue, complaint, device = numbers[:3].tolist(), numbers[3:6].tolist(), numbers[6:].tolist()
        focus, is_sure = (int(cue[0]), int(cue[1])), cue[2] >= sure
        return Tags(
            focus,
            focus if is_sure else None,
            (int(complaint[0]), int(complaint[1])) if complaint[2] >= sure else None,
            list(DEVICES.values())[int(device[0])] if is_sure and device[1] >= _SURE_DEVICE else "",
        )


def word_edges(text: str, offsets: Offsets) -> tuple[np.ndarray, np.ndarray]:
    """For each token, where the word that it opens starts and the word that it closes ends;
    -1 where it opens or closes none."""
    starts, ends = np.full((2, len(offsets)), -1)
    tokens = np.array(offsets)
    real = np.flatnonzero(tokens[:, 1] > tokens[:, 0])
    words = np.array([word.span() for word in _WORD.finditer(text)], int).reshape(-1, 2)
    if len(real):
        words = words[words[:, 1] <= tokens[real[-1], 1]]
        starts[real[tokens[real, 1].searchsorted(words[:, 0], "right")]] = words[:, 0]
        ends[real[tokens[real, 0].searchsorted(words[:, 1]) - 1]] = words[:, 1]
    return starts, ends


def candidate_spans(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last token of each."""
    first, last = np.flatnonzero(starts >= 0), np.flatnonzero(ends >= 0)
    reach = last - first[:, None]
    rows, columns = ((reach >= 0) & (reach < LONGEST_SPAN)).nonzero()
    return first[rows], last[columns]


@dataclass(eq=False)
class Tagger:
    """The encoder's `TokenHead`. `weights` are named as in recipes/tagger.py."""

    weights: dict[str, np.ndarray]

    width = 8  # start, end and confidence of each span; the device and its confidence

    @cached_property
    def identity(self) -> str:
        return sha256(b"".join(part.tobytes() for part in self.weights.values())).hexdigest()

    def _linear(self, name: str, x: np.ndarray) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def __call__(self, text: str, offsets: Offsets, states: np.ndarray) -> np.ndarray:
        starts, ends = word_edges(text, offsets)
        first, last = candidate_spans(starts, ends)
        if not len(first):
            return np.zeros(self.width)
        narrow = np.maximum(self._linear("narrow", states), 0)
        padded = np.pad(narrow, [(CONTEXT // 2, CONTEXT // 2), (0, 0)])
        around = np.hstack([padded[step : step + len(narrow)] for step in range(CONTEXT)])
        mixed = self._linear("near", around) + self._linear("whole", narrow.mean(axis=0))
        hidden = narrow + np.maximum(mixed, 0)
        opens, closes, inside = np.split(self._linear("spans", hidden), 3, axis=1)
        sums = inside.cumsum(axis=0)
        scores = opens[first] + closes[last] + sums[last] - sums[first] + inside[first]

        cue, sure_cue = _best_span(scores[:, 0], first, last)
        apart = (last < first[cue]) | (first > last[cue])
        complaint, sure_complaint = _best_span(np.where(apart, scores[:, 1], -1e9), first, last)
        pooled = np.append(hidden[first[cue] : last[cue] + 1].mean(axis=0), hidden.mean(axis=0))
        devices = softmax(self._linear("device", pooled)[None])[0]
        return np.array(
            [
                *(starts[first[cue]], ends[last[cue]], sure_cue),
                *(starts[first[complaint]], ends[last[complaint]], sure_complaint),
                *(devices.argmax(), devices.max()),
            ]
        )


def _best_span(scores: np.ndarray, first: np.ndarray, last: np.ndarray) -> tuple[int, float]:
    """The likeliest, and the probability of all spans that share half their tokens with it."""
    chances, best = softmax(np.append(scores, 0)[None])[0, :-1], int(scores.argmax())
    shared = np.minimum(last, last[best]) - np.maximum(first, first[best]) + 1
    joint = np.maximum(last, last[best]) - np.minimum(first, first[best]) + 1
    return best, float(chances[2 * shared >= joint].sum())
