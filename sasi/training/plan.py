"""Everything that decides how a model is fitted, apart from the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from sasi.errors import SasiError
from sasi.features.metadata import Column, Stacked, Stars, Titles
from sasi.features.view import View
from sasi.learners.linear import LinearScores
from sasi.models.methods import Recipe, default_settings, find_method, read_settings
from sasi.models.model import Model
from sasi.training.pool import Expansion, Pool
from sasi.training.seed import Seed

_STACKED_WEIGHT = 0.15


class Trainer(Protocol):
    """What a method returns if its model is no pipeline of views and a learner."""

    @property
    def threaded(self) -> bool:
        """Whether training spreads over the cores by itself."""

    def train(self, plan: "Plan", seed: Seed, pool: Pool | None) -> Model: ...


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
        if self.expansion.teacher and not self.expansion.teacher_model:
            find_method(self.expansion.teacher)
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise SasiError(f"`prevalence=` is a share such as 0.02, not {self.prevalence}")

    def all_settings(self) -> dict[str, Any]:
        return read_settings(self.method, find_method(self.method), self.settings)

    def recipe(self) -> Recipe | Trainer:
        """New, unfitted views and a learner; or the trainer of another kind of model."""
        recipe = find_method(self.method)(**self.all_settings())
        if not (more := self._more_views()):
            return recipe
        if not _is_linear(recipe):
            raise SasiError(
                f"`use=` and `stack=` need a linear method such as hybrid, not {self.method}"
            )
        return Recipe(recipe.views + more, recipe.learner, needs_known_words=False)

    def _more_views(self) -> list[View]:
        stacked = (
            Stacked(model, Path(name).name, weight=_STACKED_WEIGHT)
            for name, model in self.stack.items()
        )
        return [*map(_column_view, dict.fromkeys(self.use)), *stacked]

    @property
    def takes_more_views(self) -> bool:
        """Whether `use` and `stack` apply to the method."""
        return _is_linear(self.recipe())

    @property
    def columns(self) -> tuple[str, ...]:
        """The keys that rows must keep for `use`, `stack` and a saved teacher."""
        teacher = self.expansion.teacher_model
        own = (key for view in self._more_views() for key in view.needs)
        return *own, *(teacher.columns if teacher else ())

    @property
    def threaded(self) -> bool:
        """Whether fitting spreads over the cores by itself."""
        teacher = self.expansion.teacher_model or self.teacher_plan()
        return self.recipe().threaded or bool(teacher and teacher.threaded)

    def teacher_plan(self) -> "Plan | None":
        """How the teacher is trained or, if it is a saved model, how it was."""
        name, settings = self.expansion.teacher, self.expansion.teacher_settings
        if saved := self.expansion.teacher_model:
            name, settings = saved.record["method"], saved.record["options"]["settings"]
            known = default_settings(find_method(name))  # an old `finder` has a `layer` too
            settings = {key: value for key, value in settings.items() if key in known}
        return Plan(name, settings, random_state=self.random_state) if name else None

    def options(self) -> dict[str, Any]:
        """As plain values, for a model's record and for an evaluation's JSON."""
        return {
            "settings": self.all_settings(),
            "use": list(self.use),
            "stack": list(self.stack),
            "prevalence": self.prevalence,
            **{name: v for name, v in vars(self.expansion).items() if name != "teacher_model"},
            "random_state": self.random_state,
        }


def _column_view(heading: str) -> View:
    if heading == "stars":
        return Stars(weight=0.3)
    return Titles(weight=0.6) if heading == "title" else Column(heading, weight=0.5)


def _is_linear(recipe: Recipe | Trainer) -> TypeGuard[Recipe]:
    return isinstance(recipe, Recipe) and isinstance(recipe.learner, LinearScores)
