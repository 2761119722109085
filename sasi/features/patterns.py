"""The match values of a set of patterns."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sasi.data.folds import link_rows
from sasi.data.targets import Targets
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.features.view import Clue, View
from sasi.patterns.alignment import align
from sasi.patterns.components import ALPHA, GAMMA
from sasi.patterns.extraction import Candidates, extract, select_published, select_varied
from sasi.patterns.matcher import Matcher
from sasi.text.hashing import IdIndex, word_ids


def extract_candidates(texts: Texts, edges: bool) -> Candidates:
    """The patterns that occur for more than one product, or without products in two rows."""
    groups = link_rows(texts.column("group"))
    if not groups.any():  # a seed about one product: nothing to compare across
        groups = np.arange(len(texts))
    stream = texts.stream(edges)
    candidates = extract(stream, groups)
    only_edges = len(stream.hfw_places) == 2 * edges * len(texts)
    if only_edges or not len(candidates):
        raise SasiError(
            f"no pattern occurs in two groups of these {len(texts):,} texts "
            f"({len(texts.tokens.words):,} tokens, {groups.max() + 1:,} groups). Label more texts "
            "about more products, add `corpus=` for word frequencies, or use `method='hybrid'`"
        )
    return candidates


@dataclass
class Patterns(View, name="patterns", saves="published alpha gamma patterns"):
    slow_to_describe = True

    published: bool = False  # the papers' selection, and no [start] or [end] in patterns
    most: int = 3000
    alpha: float = ALPHA
    gamma: float = GAMMA
    patterns: list[str] = field(default_factory=list)

    def fit(self, texts: Texts, targets: Targets) -> None:
        candidates = extract_candidates(texts, edges=not self.published)
        if self.published:
            chosen = select_published(candidates, targets, self.most)
        else:
            chosen = select_varied(candidates, self.most)
        if not chosen:
            raise SasiError(
                f"no pattern is left: all {len(candidates):,} in these {len(texts):,} texts occur "
                "in both classes. Label more texts, or use `method='sasi'`"
            )
        self.patterns = sorted(chosen)

    @cached_property
    def _matcher(self) -> tuple[Matcher, IdIndex]:
        matcher = Matcher(self.patterns, alpha=self.alpha, gamma=self.gamma)
        return matcher, IdIndex(word_ids(matcher.literals))

    def transform(self, texts: Texts) -> np.ndarray:
        stream = texts.stream(edges=not self.published)
        matcher, literals = self._matcher
        return matcher.match_symbols(literals.find(stream.symbols), stream.is_cw, stream.offsets)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        stream = text.stream(edges=not self.published)
        clues = []
        for pattern in (self.patterns[column] for column in columns):
            found = align(pattern, stream.symbols, stream.is_cw, self.alpha, self.gamma)
            spans = stream.spans(found.positions)
            clues.append(Clue("pattern", pattern, spans, found.kind, found.value))
        return clues
