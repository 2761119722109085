"""What a test has in common with training: near copies, groups, and a saved model's rows."""

from collections.abc import Iterable

import numpy as np

from sasi.errors import SasiError
from sasi.features.metadata import Stacked
from sasi.features.texts import Texts
from sasi.files.cells import group_key
from sasi.files.rows import LINKING_KEYS
from sasi.models.model import Model, has_seen
from sasi.text.copies import KnownTexts
from sasi.training.plan import Plan


def copies_of(known: Texts, texts: Texts) -> np.ndarray:
    """Whether each text is a copy or near copy of a known one."""
    return KnownTexts(known.sketches).holds(texts.sketches)


def shared_groups(known: Texts, texts: Texts) -> np.ndarray:
    """Whether each text is of a product, group or review that a known one is of."""
    shared = np.zeros(len(texts), bool)
    for key in LINKING_KEYS:
        names = {group_key(name) for name in set(known.column(key, ""))} - {""}
        shared |= np.array([group_key(name) in names for name in texts.column(key, "")], bool)
    return shared


def rows_seen(plans: Iterable[Plan], texts: Texts) -> np.ndarray:
    """The texts that the plans' stacked models and saved teachers learned."""
    saved = {
        id(model): (f"the model {name}", model)
        for plan in plans
        for name, model in [
            *plan.stack.items(),
            (plan.expansion.teacher, plan.expansion.teacher_model),
        ]
        if model
    }
    seen = np.zeros(len(texts), bool)
    for name, model in saved.values():
        if not _knows_its_texts(model):
            raise SasiError(
                f"{name} is of format 1, or stacks one that is, so it does not record which texts "
                "it learned and cannot be tested fairly; train it again"
            )
        seen |= has_seen(model, texts)
        refuse_if_most(name, seen)
    return seen


def _knows_its_texts(model: Model) -> bool:
    stacked = (view.model for view in getattr(model, "views", ()) if isinstance(view, Stacked))
    return bool(model.trained_on) and all(map(_knows_its_texts, stacked))


def refuse_if_most(name: str, seen: np.ndarray) -> None:
    if 2 * seen.sum() > len(seen):
        raise SasiError(
            f"{name} was trained on {seen.sum():,} of the {len(seen):,} rows to be tested, so the "
            "figures would not be honest. Leave it out, or test on other texts with `test=`"
        )
