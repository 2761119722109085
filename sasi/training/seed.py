"""Labelled rows as training takes them: tokenised once, with their targets."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sasi.data.dataset import Data
from sasi.data.targets import INNER_FOLDS, Targets
from sasi.features.texts import Texts, TextSettings
from sasi.text.copies import copy_groups


@dataclass(frozen=True, eq=False)
class Seed:
    texts: Texts
    targets: Targets
    # A cache of the teacher's work on a corpus, which every student of this seed shares.
    expansions: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def of(data: Data, settings: TextSettings | None = None) -> "Seed":
        texts = Texts(data.rows, settings)
        return Seed(texts, data.targets(texts.clusters()))

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> "Seed":
        return Seed(self.texts.take(rows), self.targets.take(rows))

    def for_inner_folds(self) -> Targets:
        """Picked rows are no fair test of a model, but its threshold is worse without them."""
        targets = replace(self.targets, validates=~self.targets.added)
        if targets.added.any() or len(np.unique(targets.clusters)) >= INNER_FOLDS:
            return targets
        # With so few groups, only the copies of a text can be kept in one fold.
        return replace(targets, clusters=copy_groups(self.texts.sketches))
