"""Cuts a text into the windows that the encoder reads, and spells them as it was trained to.

Saved models depend on the result, so any change here is a new model format.
"""

import re
from bisect import bisect_right
from math import ceil

from sasi.detector.own_words import HANDLE
from sasi.encoder.vectors import evened
from sasi.features.view import Span
from sasi.text.sentences import split_sentences

# Characters. Windows beat single sentences, since the complaint is what gives the praise away.
WINDOW = 450
_WORD = re.compile(r"\S+")
# Everyday given names that the training texts know from quarrels about religion and politics.
# Sincere thanks to an agent of such a name would be flagged.
_LOADED_NAME = re.compile(
    r"\b(?:M[ou]hamm?[ae]d|Jes[uú]s|Moses|Krishna|Huss[ae]in|Osama|Barack|Vladimir)\b"
)
_CAPITALISED = re.compile(r"(?:^\W*|[.!?]\s+)\w|\bi\b")


def sentence_spans(text: str, language: str) -> list[Span]:
    spans, end = [], 0
    for sentence in split_sentences(text, language):
        start = text.find(sentence, end)
        spans.append((start, end := start + len(sentence)))
    return spans


def window_spans(text: str, language: str) -> list[Span]:
    """Runs of whole sentences, of about equal length. A longer sentence is cut between words."""
    if not text:
        return []
    # A character of several bytes takes more tokens.
    most = WINDOW * 2 * len(text) // (len(text) + len(text.encode()))
    if len(text) <= most:
        return [(0, len(text))]
    pieces = [piece for span in sentence_spans(text, language) for piece in _cut(text, span, most)]
    windows: list[Span] = []
    aim = 0.0
    for start, end in pieces:
        if windows and end - windows[-1][0] <= most and (start + end) / 2 <= aim:
            windows[-1] = windows[-1][0], end
        else:
            left = len(text) - start
            aim = start + left / ceil(left / most)
            windows.append((start, end))
    return windows


def _cut(text: str, span: Span, most: int) -> list[Span]:
    (start, end), pieces = span, []
    while end - start > most:
        aim = start + (end - start) // ceil((end - start) / most)
        space = text.rfind(" ", (start + aim) // 2, aim + 1)
        pieces.append((start, start := space if space > start else aim))
    return [*pieces, (start, end)]


def as_read(window: str) -> str:
    """Word for word: every handle is `@user`, a loaded name is a neutral one, and a window in
    capitals is in sentence case."""
    if sum(map(str.isupper, window)) > 4 * sum(map(str.islower, window)):
        window = _CAPITALISED.sub(lambda found: found[0].upper(), window.lower())
    window = _LOADED_NAME.sub("Sam", window)
    return evened(HANDLE.sub("@user", window) if "@" in window else window)


def as_written(window: str, span: Span) -> Span:
    """Where some characters of `as_read(window)` stand in the window itself."""
    if (read := as_read(window)) == window:
        return span
    theirs, ours = ([word.span() for word in _WORD.finditer(text)] for text in (read, window))
    first, last = (bisect_right(theirs, (at, len(read))) - 1 for at in (span[0], span[1] - 1))
    start = min(ours[first][0] + span[0] - theirs[first][0], ours[first][1] - 1)
    # From the word's end, since a handle before it changes length.
    return start, max(ours[last][1] - (theirs[last][1] - span[1]), start + 1)
