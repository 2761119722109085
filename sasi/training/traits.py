"""Traits: what the first half of a text tells about its second half. They need no label.

A writer's tone, register and topic hold from the start of a text to its end, while the chance
choice of a word does not. So the few directions in which the two halves of a corpus's texts agree
most are those in which a class is likely to lie, and a hundred labels are enough to weigh them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sasi.features.hashed import HashedView, presence
from sasi.features.ngrams import Characters, Skeleton, Words
from sasi.features.texts import Texts
from sasi.features.view import View
from sasi.learners.scaling import TfIdf
from sasi.text.ragged import lengths_of
from sasi.text.word_classes import WordClasses

_VIEWS = (Words(), Characters(3, 4, weight=0.7), Skeleton(2, 3))
_TRAITS = 12
_FEWEST_TEXTS = 5  # that a feature stands in
_DAMPING = 7e-4  # for each text; keeps rare features from agreeing by chance
_STRENGTH_POWER = 0.75
_WEIGHT = 0.8  # of all traits together, beside a method's own views


@dataclass(eq=False)
class Traits:
    classes: WordClasses
    scalings: list[TfIdf]
    directions: np.ndarray  # features x traits
    strengths: np.ndarray

    @staticmethod
    def learn(sample: Texts, classes: WordClasses) -> "Traits":
        from scipy.sparse.linalg import LinearOperator, eigsh

        texts = sample.with_word_classes(classes)
        scalings, parts = zip(*(_halves(view, texts) for view in _VIEWS), strict=True)
        first, second = (sparse.hstack(part, "csr") for part in zip(*parts, strict=True))
        features = first.shape[1]
        if features <= 4 * _TRAITS:
            return Traits(classes, list(scalings), np.zeros((features, 0)), np.zeros(0))
        energy = (first.power(2).sum(axis=0) + second.power(2).sum(axis=0)) / 2
        scale = ((energy + _DAMPING * len(texts)) ** -0.5).astype(np.float32)

        def covariance(direction: np.ndarray) -> np.ndarray:
            before, after = (half @ (scale * direction) for half in (first, second))
            both = first.T @ (after - after.mean()) + second.T @ (before - before.mean())
            # The shift keeps the search going where texts are all alike, and nothing varies.
            return scale * both + direction

        operator = LinearOperator((features, features), covariance, dtype=np.float32)
        start = np.random.default_rng(0).standard_normal(features, np.float32)
        strengths, directions = eigsh(operator, _TRAITS, which="LA", v0=start, tol=1e-2)
        real = strengths > 1.01
        return Traits(
            classes, list(scalings), scale[:, None] * directions[:, real], strengths[real] - 1
        )

    def measure(self, texts: Texts) -> np.ndarray:
        texts = texts.with_word_classes(self.classes)
        parts = [
            scaling.apply(presence(*view.hashes(texts))) * view.weight
            for view, scaling in zip(_VIEWS, self.scalings, strict=True)
        ]
        return sparse.hstack(parts, "csr") @ self.directions

    def views(self) -> list[View]:
        """One view a trait, so that the stronger ones can weigh more."""
        weights = self.strengths**_STRENGTH_POWER
        weights *= _WEIGHT / (np.linalg.norm(weights) or 1)
        return [_Trait(self, index, weight=weight) for index, weight in enumerate(weights.tolist())]


@dataclass
class _Trait(View):
    traits: Traits
    index: int

    def transform(self, texts: Texts) -> np.ndarray:
        return texts.remember(self.traits, self.traits.measure)[:, [self.index]]


def _halves(view: HashedView, texts: Texts) -> tuple[TfIdf, list[sparse.csr_array]]:
    symbols, offsets = view.symbols(texts)
    # The middle symbol is left out, since next neighbours would agree for no good reason.
    middles = offsets[:-1] + lengths_of(offsets) // 2
    cuts = np.column_stack([offsets[:-1], middles, np.minimum(middles + 1, offsets[1:])])
    cuts = np.append(cuts, offsets[-1])
    pieces = presence(view.blocks(symbols, cuts), cuts)
    halves = pieces[0::3], pieces[2::3]
    scaling = TfIdf.of(halves[0].maximum(halves[1]), _FEWEST_TEXTS)
    return scaling, [scaling.apply(half) * view.weight for half in halves]
