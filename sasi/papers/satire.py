"""The detector of satirical news of Burfoot & Baldwin (2009)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from sasi.data.targets import Targets
from sasi.features.metadata import Titles
from sasi.features.ngrams import Words
from sasi.features.texts import Texts
from sasi.features.view import Clue, View
from sasi.models.methods import Recipe, require
from sasi.papers.svm import Grid, LinearSvm
from sasi.papers.validity import NO_NAMES, Validity, read_name_index
from sasi.papers.word_lists import Phrases, read_phrases
from sasi.progress import log
from sasi.text.ragged import row_counts
from sasi.text.tokens import PUNCTUATION


@dataclass
class Headlines(Titles, name="headlines", saves="hidden"):
    """If one source's articles often lack a title, a model would learn that and not the words.

    So training hides titles until every class lacks them equally often.
    """

    needs = ()  # articles without titles are judged by the other views

    longest: int = 1
    hidden: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))  # fingerprints

    def fit(self, texts: Texts, targets: Targets) -> None:
        titled = np.array([bool(title) for title in texts.column("title")])
        members = [targets.classes == label for label in np.unique(targets.classes)]
        share = min(titled[rows].mean() for rows in members)
        if not share:
            log.info("The headline words are left out, since a class has no row with a 'title'.")
        prints = texts.fingerprints
        # The order of fingerprints is as good as random, and the same in every run.
        self.hidden = np.concatenate(
            [np.sort(prints[rows & titled])[round(share * rows.sum()) :] for rows in members]
        )

    def transform(self, texts: Texts) -> sparse.csr_array:
        titled = np.array([bool(title) for title in texts.column("title")], bool)
        shown = titled & ~np.isin(texts.fingerprints, self.hidden)
        return sparse.diags_array(shown, dtype=np.float32, format="csr") @ super().transform(texts)


_SLANG_NAMES = ("share of slang", "unusually much slang", "unusually little slang")
_UNUSUAL = 2.0  # standard deviations from the training texts' mean


_PROFANITIES = """
arse arsehole ass asses asshole assholes bastard bastards bitch bitches bitching bollocks bugger
bullshit cock cocksucker crap crappy cunt damn damned dammit dick dickhead douche douchebag fuck
fucked fucker fuckers fuckin fucking fucks goddamn goddamned horseshit jackass motherfucker
motherfucking piss pissed pissing prick pussy shit shithead shits shitting shitty slut tits twat
wank wanker whore
"""


@dataclass
class Profanity(View, name="profanity", saves="words"):
    words: Phrases = field(default_factory=lambda: Phrases.of(_PROFANITIES.split()))

    def transform(self, texts: Texts) -> np.ndarray:
        return (self.words.count(texts.tokens) > 0).astype(float)[:, None]

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        spans = self.words.spans(text.tokens)
        return [Clue("style", "profanity" if spans else "no profanity", spans)] * len(columns)


@dataclass
class Slang(View, name="slang", saves="words low high"):
    words: Phrases
    low: float = 0.0
    high: float = 1.0

    def _shares(self, texts: Texts) -> np.ndarray:
        words = row_counts(texts.tokens.kinds != PUNCTUATION, texts.tokens.offsets)
        return self.words.count(texts.tokens) / words.clip(1)

    def fit(self, texts: Texts, targets: Targets) -> None:
        shares = self._shares(texts)
        mean, reach = float(shares.mean()), _UNUSUAL * float(shares.std())
        self.low, self.high = mean - reach, mean + reach

    def transform(self, texts: Texts) -> np.ndarray:
        shares = self._shares(texts)
        return np.column_stack([shares, shares > self.high, shares < self.low])

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        spans = self.words.spans(text.tokens)
        values = self.transform(text)[0].round(4).tolist()
        return [Clue("style", _SLANG_NAMES[c], spans, value=values[c]) for c in columns]


_WEIGHTINGS = ("bin", "bns")
_COSTS = (3.0, 1.0, 10.0, 30.0)
_ADDED = {"": (False, False), "+lex": (True, False), "+val": (False, True), "+all": (True, True)}

ABLATION: dict[str, dict[str, Any]] = {
    weighting.upper() + name: {"weighting": weighting, "lexical": lexical, "validity": validity}
    for weighting in _WEIGHTINGS
    for name, (lexical, validity) in _ADDED.items()
}


def satire(
    weighting: str = "bns",
    lexical: bool = True,
    validity: bool = True,
    slang: str = "",
    documents: str = "",
    cost: float = 0.0,
) -> Recipe:
    """A linear SVM for satirical news: words, headline, profanity, slang and validity."""
    require(weighting in _WEIGHTINGS, "weighting must be bin or bns")
    require(0 <= cost <= 1000, "cost must be up to 1000, or 0 to search for it")
    views: list[View] = [Words(longest=1)]
    if lexical:
        views += [Headlines(weight=0.3), Profanity(weight=0.03)]
        if slang:
            views.append(Slang(read_phrases(slang), weight=0.03))
        else:
            log.info("satire: the slang features are left out; `slang=` gives a list for them.")
    if validity:
        index = read_name_index(documents) if documents else NO_NAMES
        views.append(Validity(index, weight=0.03))
    return Recipe(views, LinearSvm(Grid([cost] if cost else _COSTS), weighting))
