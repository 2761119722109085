"""A sentiment lexicon from labelled texts, by two-sided mutual information."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import rel_entr

from sasi.data.labels import label_key, yes_or_no
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.text import tokens as token

_POLAR = re.compile(r"(?:very[ _-]?)?(?:(pos)(?:itive)?|neg(?:ative)?)")


def usual_sides(classes: Sequence[Any]) -> np.ndarray | None:
    """1, -1 or 0 (neutral) for each class, or None if the labels do not say.

    Of numbers, such as stars, those above the middle of the range are positive.
    """
    keys = [label_key(label) for label in classes]
    if not any(isinstance(key, str) for key in keys):
        numbers = np.array(keys, float)
        return np.sign(numbers - (numbers.min() + numbers.max()) / 2).astype(int)
    if None not in (answers := [yes_or_no(label) for label in classes]):
        return np.array([1 if answer else -1 for answer in answers])
    named = [_POLAR.fullmatch(str(key)) for key in keys]
    sides = np.array([(1 if name[1] else -1) if name else 0 for name in named])
    return sides if {1, -1} <= set(sides.tolist()) else None


def find_sides(
    classes: Sequence[Any], positive: Sequence[Any] = (), negative: Sequence[Any] = ()
) -> np.ndarray:
    """The sides that were asked for, else the usual ones. Of two classes, naming one is enough."""
    keys = [label_key(label) for label in classes]
    listed = ", ".join(map(repr, classes[:20]))
    sides = np.zeros(len(keys), int)
    for side, labels in ((1, positive), (-1, negative)):
        for label in labels:
            if label_key(label) not in keys:
                raise SasiError(f"{label!r} is not one of the labels, which are {listed}")
            if sides[keys.index(label_key(label))] == -side:
                raise SasiError(f"{label!r} cannot be both positive and negative; leave one out")
            sides[keys.index(label_key(label))] = side
    if len(keys) == 2:
        sides = np.where(sides, sides, -sides[::-1])
    found = sides if sides.any() else usual_sides(classes)
    if found is None or not {1, -1} <= set(found.tolist()):
        raise SasiError(
            f"of the labels {listed}, name a positive one with `positive=` and a negative one "
            "with `negative=`"
        )
    return found


_WORDLIKE = (token.WORD, token.SMILEY, token.HASHTAG)
SCORINGS = ("winner", "proportional", "normalised")


def _scores(scoring: str, counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """From each word's counts on the positive and the negative side; above 0 if it is positive."""
    if scoring == "normalised":
        rates = counts / totals
        return rates @ [1, -1] / rates.sum(axis=1)
    # P(word, side) log2(P(word, side) / (P(word) P(side)))
    joint, shares = counts / totals.sum(), totals / totals.sum()
    good, bad = (rel_entr(joint, joint.sum(axis=1, keepdims=True) * shares) / np.log(2)).T
    return np.where(good > bad, good, -bad) if scoring == "winner" else good - bad


def build_lexicon(
    texts: Texts, sides: np.ndarray, scoring: str, presence: bool, min_count: int, top: int
) -> list[dict[str, Any]]:
    """The `top` words of each end (0: all), from the most positive to the most negative.

    `sides` has 1, -1 or 0 for each text; neutral texts are left out. With `presence`, a word
    counts once in a text. A row's `weight` counts towards the scores.
    """
    if scoring not in SCORINGS:
        raise SasiError(f"`scoring=` is {', '.join(SCORINGS)}; there is no {scoring!r}")
    tokens = texts.tokens
    at = np.flatnonzero(np.isin(tokens.kinds, _WORDLIKE) & (sides != 0)[tokens.rows])
    ids, first, words = np.unique(tokens.words[at], return_index=True, return_inverse=True)
    rows = tokens.rows[at]
    if presence:
        words, rows = np.divmod(np.unique(words * len(texts) + rows), len(texts))
    weights = np.array(texts.column("weight", 1.0), float)
    cells = 2 * words + (sides < 0)[rows]
    seen = np.bincount(cells, minlength=2 * len(ids)).reshape(-1, 2)
    counts = np.bincount(cells, weights[rows], 2 * len(ids)).reshape(-1, 2)
    if not counts.any(axis=0).all():
        raise SasiError("a lexicon needs words from both positive and negative texts; add some")
    totals = np.array([weights @ (sides > 0), weights @ (sides < 0)])
    kept = np.flatnonzero((seen.sum(axis=1) >= min_count) & counts.any(axis=1))
    # Rounded, so that a word which leans neither way scores exactly 0.
    scores = _scores(scoring, counts[kept], totals if presence else counts.sum(axis=0)).round(12)
    strongest = np.lexsort((first[kept], -seen[kept].sum(axis=1), -np.abs(scores)))
    good, bad = (strongest[sign * scores[strongest] > 0][: top or None] for sign in (1, -1))
    if not len(good) + len(bad):
        raise SasiError(
            f"no word that occurs {min_count} times or more leans to one side; "
            "lower `min_count=`, or label more texts"
        )
    return [
        {
            "word": tokens.spell(at[first[kept[place]]], tagged=False),
            "score": float(f"{scores[place]:.6g}"),
            **dict(zip(("positive", "negative"), seen[kept[place]].tolist(), strict=True)),
        }
        for place in [*good, *bad[::-1]]
    ]
