"""What every learner offers: decisions from the views' matrices, and a breakdown of them."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple
from zlib import crc32

import numpy as np

from sasi.data.targets import HeldOut, Split, Targets
from sasi.features.texts import Texts
from sasi.features.view import Block, View
from sasi.learners.calibration import Calibration
from sasi.stored import Stored

# What contributions add up to: the decision, the linear axis on which neighbours are found, or
# the evidence shared with the neighbours. A "ranking" is a decision without a threshold.
Measure = Literal["decision", "axis", "shared", "ranking"]


class Vote(NamedTuple):
    """A neighbour's part in one text's decision."""

    row: int  # in the training set
    distance: float
    share: float


@dataclass(frozen=True)
class Breakdown:
    """How one text got its decision for one class."""

    # For each block, some columns and what each added.
    contributions: list[tuple[np.ndarray, np.ndarray]]
    baseline: float = 0.0  # with the votes, or else the contributions, it makes the decision
    votes: list[Vote] = field(default_factory=list)
    measure: Measure = "decision"


def unfitted() -> np.ndarray:
    """The default of a field that `fit` fills."""
    return np.zeros(0)


@dataclass
class Learner(Stored):
    shows_neighbours: ClassVar[bool] = False  # the model must then keep its training texts
    threaded: ClassVar[bool] = False  # whether it spreads over the cores by itself
    is_rule: ClassVar[bool] = False  # its decisions are probabilities, and are not validated

    def fit(self, blocks: list[Block], targets: Targets) -> None:
        raise NotImplementedError

    def decide(self, blocks: list[Block]) -> np.ndarray:
        """Texts x `targets.scored`; higher is likelier, on a scale of about -1 to 1."""
        raise NotImplementedError

    def decide_texts(self, views: list[View], texts: Texts) -> np.ndarray:
        """The same from the texts themselves, for which a learner may need no matrices."""
        return self.decide([Block(view.transform(texts), view.weight) for view in views])

    def break_down(self, blocks: list[Block], column: int) -> Breakdown | None:
        """Explain one column of the decision on a batch of one text, if the learner can."""
        return None

    def fixed_calibration(self, targets: Targets) -> Calibration | None:
        return (
            Calibration(targets.scheme.positive, targets.prior.tolist()) if self.is_rule else None
        )

    def fit_and_validate(
        self, blocks: list[Block], targets: Targets, splits: list[Split]
    ) -> HeldOut:
        """Fit on all rows, and decide each split's test rows as if they had been left out."""
        decisions = []
        for split in splits:
            fold = deepcopy(self)
            fold.fit([block.take(split.train) for block in blocks], targets.take(split.train))
            decisions.append(fold.decide([block.take(split.test) for block in blocks]))
        self.fit(blocks, targets)
        return HeldOut.gather(splits, decisions)


def seed_from(split: Split) -> int:
    """A split follows the user's random state, and so does a seed that is taken from it."""
    return crc32(split.test.astype("<i8").tobytes())
