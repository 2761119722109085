"""Everything that decides how a model is fitted, apart from the data."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from sasi.errors import SasiError
from sasi.features.metadata import Stacked, Stars, Titles
from sasi.features.view import View
from sasi.learners.linear import LinearScores
from sasi.models.methods import Recipe, find_method, read_settings
from sasi.models.model import Model

STRATEGIES = ("confident", "opening", "none")
# The student holds all that the teacher has read in memory, at about 20 kB a sentence.
LARGEST_BUDGET = 500_000


@dataclass(frozen=True)
class Expansion:
    strategy: str = "confident"
    teacher: str | None = None  # a method's name
    budget: int | None = None  # corpus sentences that the teacher may read
    language: str = "en"
    teacher_settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.strategy not in STRATEGIES:
            raise SasiError(
                f"the strategy is one of {', '.join(STRATEGIES)}, not {self.strategy!r}"
            )
        if self.teacher and self.strategy != "confident":
            raise SasiError(
                f"the strategy {self.strategy} has no use for a teacher; "
                "leave out --strategy or --teacher"
            )
        if self.budget is not None and not self.teacher:
            raise SasiError("--budget is how much a teacher reads; add --teacher encoder")
        if self.budget is not None and not 1 <= self.budget <= LARGEST_BUDGET:
            raise SasiError(f"the budget is 1 to {LARGEST_BUDGET:,} sentences, not {self.budget:,}")


_ON_REQUEST = {"stars": lambda: Stars(weight=0.3), "title": lambda: Titles(weight=0.6)}
_STACKED_WEIGHT = 0.15


@dataclass(frozen=True)
class Plan:
    method: str = "hybrid"
    settings: Mapping[str, Any] = field(default_factory=dict)  # the method's own
    use: tuple[str, ...] = ()  # columns to learn from besides the text
    stack: Mapping[str, Model] = field(default_factory=dict)  # by the path that each came from
    prevalence: float | None = None
    expansion: Expansion = field(default_factory=Expansion)
    random_state: int = 0

    def __post_init__(self) -> None:
        self.all_settings()
        if self.expansion.teacher:
            find_method(self.expansion.teacher)
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise SasiError(f"the prevalence is a share such as 0.02, not {self.prevalence}")
        if unknown := [column for column in self.use if column not in _ON_REQUEST]:
            raise SasiError(f"--use takes {' or '.join(_ON_REQUEST)}, not {unknown[0]!r}")

    def all_settings(self) -> dict[str, Any]:
        return read_settings(self.method, find_method(self.method), self.settings)

    def recipe(self) -> Recipe:
        """New, unfitted views and learner."""
        recipe = find_method(self.method)(**self.all_settings())
        more: list[View] = [_ON_REQUEST[column]() for column in dict.fromkeys(self.use)]
        more += [
            Stacked(model, Path(name).name, weight=_STACKED_WEIGHT)
            for name, model in self.stack.items()
        ]
        if not more:
            return recipe
        if not takes_more_views(self.method, self.settings):
            raise SasiError(
                f"--use and --stack need a linear method such as hybrid, not {self.method}"
            )
        return Recipe(recipe.views + more, recipe.learner, needs_known_words=False)

    def options(self) -> dict[str, Any]:
        """As plain values, for a model's record and for `eval --json`."""
        return {
            "settings": self.all_settings(),
            "use": list(self.use),
            "stack": list(self.stack),
            "prevalence": self.prevalence,
            **asdict(self.expansion),
            "random_state": self.random_state,
        }


def takes_more_views(method: str, settings: Mapping[str, Any]) -> bool:
    """Whether --use and --stack apply to a method."""
    return isinstance(Plan(method, settings).recipe().learner, LinearScores)
