"""The table of named methods, and sasi's own.

A method is a function that returns a recipe. Its keyword parameters are its settings, and the
first line of its docstring is its summary.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

from sasi.encoder.vectors import DEFAULT_ENCODER
from sasi.errors import SasiError
from sasi.features.counts import Polarity, Punctuation
from sasi.features.encoded import Encoded
from sasi.features.metadata import Stars
from sasi.features.ngrams import Capitals, Characters, Pairs, Shapes, Skeleton, Words
from sasi.features.patterns import Patterns
from sasi.features.texts import Texts
from sasi.features.view import Clue, View
from sasi.learners.knn import Neighbours
from sasi.learners.learner import Learner
from sasi.learners.linear import Constant, Linear
from sasi.learners.published_knn import PublishedNeighbours
from sasi.patterns.components import ALPHA, GAMMA

_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass
class Recipe:
    views: list[View]
    learner: Learner
    # Whether a text with no word from the training texts gets the prior, not a guess.
    needs_known_words: bool = True

    @property
    def threaded(self) -> bool:
        return self.learner.threaded or any(view.threaded for view in self.views)


# It returns a `Recipe` or, for another kind of model, a `sasi.training.plan.Trainer`.
Method = Callable[..., Any]


def default_settings(method: Method) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(method).parameters.items()}


def read_settings(name: str, method: Method, settings: Mapping[str, Any]) -> dict[str, Any]:
    """All the method's settings. A typed value takes the type of the setting's default."""
    values = default_settings(method)
    for key, value in settings.items():
        if key not in values:
            known = f"it has {', '.join(values)}" if values else "it has none"
            raise SasiError(f"the method {name} has no setting {key!r}; {known}")
        kind = type(values[key])
        try:
            if kind is bool:
                value = _SWITCHES[str(value).lower()]
            values[key] = kind(value)
        except (KeyError, TypeError, ValueError):
            raise SasiError(f"{key} takes a value such as {values[key]}, not {value!r}") from None
    return values


def require(holds: bool, rule: str) -> None:
    """Refuse a setting that is out of range."""
    if not holds:
        raise SasiError(f"a setting is out of range: {rule}")


def _hybrid_views() -> dict[str, View]:
    return {
        "words": Words(),
        "characters": Characters(),
        "capitals": Capitals(weight=0.45),
        "skeleton": Skeleton(weight=0.4),
        "pairs": Pairs(weight=0.4),
        "shapes": Shapes(weight=0.35),
        "punctuation": Punctuation(weight=0.1),
        "polarity": Polarity(weight=0.1),
    }


def hybrid(cost: float = 0.3, evidence: float = 0.5, without: str = "") -> Recipe:
    """Words, characters, patterns and punctuation under a linear model."""
    require(cost > 0, "cost must be above 0")
    require(0 <= evidence <= 1, "evidence must be from 0 to 1")
    views, off = _hybrid_views(), set(without.replace(",", " ").split())
    require(off < set(views), f"without names some, but not all, of {','.join(views)}")
    return Recipe([view for name, view in views.items() if name not in off], Linear(cost, evidence))


HYBRID_ABLATION: dict[str, dict[str, Any]] = {"all": {}} | {
    f"without {name}": {"without": name} for name in _hybrid_views()
}


def encoder(
    encoder: str = DEFAULT_ENCODER, layer: int = 0, cost: float = 0.3, evidence: float = 0.5
) -> Recipe:
    """hybrid plus a frozen pretrained encoder."""
    require(layer >= 0, "layer must be 1 or more, or 0 for a middle one")
    recipe = hybrid(cost, evidence)
    # As heavy as all the other views together.
    views = [*recipe.views, Encoded(encoder, layer, weight=1.6)]
    return Recipe(views, recipe.learner, needs_known_words=False)


MOST_PATTERNS = 50_000


@dataclass
class Blank(View, name="blank"):
    """Keeps the place of a view that is switched off."""

    def transform(self, texts: Texts) -> np.ndarray:
        return np.zeros((len(texts), 0), np.float32)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        return []


def sasi(
    k: int = 5,
    alpha: float = 0.5,
    gamma: float = GAMMA,
    max_patterns: int = 3000,
    axis_only: bool = False,
    patterns: bool = True,
    punctuation: bool = True,
) -> Recipe:
    """Patterns and punctuation under a k-NN, in a space learned from the labels."""
    _check(k, alpha, gamma, max_patterns)
    require(patterns or punctuation, "patterns and punctuation cannot both be off")
    views: list[View] = [
        Patterns(most=max_patterns, alpha=alpha, gamma=gamma) if patterns else Blank(),
        Punctuation() if punctuation else Blank(),
    ]
    return Recipe(views, Neighbours(k, axis_only))


PUBLISHED_ABLATION: dict[str, dict[str, Any]] = {
    "punctuation": {"patterns": False, "punctuation": True},
    "patterns": {"patterns": True, "punctuation": False},
    "patterns+punctuation": {"patterns": True, "punctuation": True},
}
SASI_ABLATION = PUBLISHED_ABLATION | {
    "exact matches only": {"alpha": 0.0, "gamma": 0.0},
    "axis only": {"axis_only": True},
}


def sasi_2010(
    k: int = 5,
    alpha: float = ALPHA,
    gamma: float = GAMMA,
    max_patterns: int = 3000,
    patterns: bool = True,
    punctuation: bool = True,
) -> Recipe:
    """SASI as published by Tsur, Davidov & Rappoport (2010)."""
    _check(k, alpha, gamma, max_patterns)
    require(patterns or punctuation, "patterns and punctuation cannot both be off")
    views: list[View] = []
    if patterns:
        views.append(Patterns(published=True, most=max_patterns, alpha=alpha, gamma=gamma))
    if punctuation:
        views.append(Punctuation(logarithmic=False))
    return Recipe(views, PublishedNeighbours(k, patterns, punctuation), needs_known_words=False)


def _check(k: int, alpha: float, gamma: float, max_patterns: int) -> None:
    require(k >= 1, "k must be 1 or more")
    require(0 <= alpha <= 1 and 0 <= gamma <= 1, "alpha and gamma must be from 0 to 1")
    require(1 <= max_patterns <= MOST_PATTERNS, f"max_patterns must be 1 to {MOST_PATTERNS:,}")


def majority() -> Recipe:
    """Always the commonest class."""
    return Recipe([Punctuation()], Constant(), needs_known_words=False)


def all_positive() -> Recipe:
    """Always the positive class; among many, the rarest."""
    return Recipe([Punctuation()], Constant(positive=True), needs_known_words=False)


def stars_only() -> Recipe:
    """The star rating alone, without the text."""
    return Recipe([Stars()], Linear(), needs_known_words=False)


# Named, not imported, so that a method's code is loaded only when it is asked for.
METHODS = {
    "hybrid": "sasi.models.methods:hybrid",
    "encoder": "sasi.models.methods:encoder",
    "builtin": "sasi.detector.training:builtin",
    "finder": "sasi.detector.training:finder",
    "sasi": "sasi.models.methods:sasi",
    "sasi-2010": "sasi.models.methods:sasi_2010",
    "star-sentiment": "sasi.papers.star_sentiment:star_sentiment",
    "implicit-display": "sasi.papers.implicit_display:implicit_display",
    "bow": "sasi.papers.svm:bow",
    "irony-svm": "sasi.papers.irony_svm:irony_svm",
    "satire": "sasi.papers.satire:satire",
    "enhanced-knn": "sasi.papers.enhanced_knn:enhanced_knn",
    "cnn": "sasi.papers.networks:cnn",
    "lstm": "sasi.papers.networks:lstm",
    "cnn-lstm": "sasi.papers.networks:cnn_lstm",
    "lstm-cnn": "sasi.papers.networks:lstm_cnn",
    "naive-bayes": "sasi.papers.shallow:naive_bayes",
    "logistic": "sasi.papers.shallow:logistic",
    "forest": "sasi.papers.shallow:forest",
    "majority": "sasi.models.methods:majority",
    "all-positive": "sasi.models.methods:all_positive",
    "stars-only": "sasi.models.methods:stars_only",
}

# They learn nothing from texts, so a corpus has nothing to give them.
BASELINES = ("majority", "all-positive", "stars-only", "star-sentiment", "implicit-display")

# What an ablation compares for a method: settings by row name.
ABLATIONS = {
    "hybrid": "sasi.models.methods:HYBRID_ABLATION",
    "sasi": "sasi.models.methods:SASI_ABLATION",
    "sasi-2010": "sasi.models.methods:PUBLISHED_ABLATION",
    "enhanced-knn": "sasi.papers.enhanced_knn:ABLATION",
    "irony-svm": "sasi.papers.irony_svm:ABLATION",
    "satire": "sasi.papers.satire:ABLATION",
}


def find_method(name: str) -> Method:
    if name not in list(METHODS):
        raise SasiError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    return resolve_name(METHODS[name])


def find_ablation(name: str) -> dict[str, dict[str, Any]]:
    if name not in ABLATIONS:
        raise SasiError(
            f"{name} has no parts to switch off for `ablation=True`; give `method=` one of "
            f"{', '.join(ABLATIONS)}. To see what a corpus adds to {name}, give `corpus=` "
            "without `ablation=True`"
        )
    return resolve_name(ABLATIONS[name])
